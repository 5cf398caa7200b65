//! Cmdlets for the session's own state: its location, variables and aliases, and the clock.

use std::time::SystemTime;

use super::super::members::date;
use super::super::operators::time_span;
use super::{Call, Cmdlet, Flow, PowerShell, Value};
use crate::model::{Status, Word};
use crate::world::{Kind, Links};

const LOCATION: &str = "path; literalpath|pspath|lp passthru? stackname";

pub const CMDLETS: &[Cmdlet] = &[
    Cmdlet("set-location", LOCATION, |shell, call| {
        let path = call.input_or("path").first().map(Value::text).or(call.text("literalpath"));
        set_location(shell, call, &path.unwrap_or("~".into()))
    }),
    Cmdlet("cd..", "", |shell, call| set_location(shell, call, "..")),
    Cmdlet("cd\\", "", |shell, call| set_location(shell, call, "\\")),
    Cmdlet("push-location", LOCATION, |shell, call| {
        shell.locations.push(shell.state.process.cwd.clone());
        set_location(shell, call, &call.text("path").or(call.text("literalpath")).unwrap_or(".".into()))
    }),
    Cmdlet("pop-location", "", |shell, _| {
        if let Some(dir) = shell.locations.pop() {
            shell.state.process.cwd = dir;
        }
        Ok(())
    }),
    Cmdlet("get-location", "", |shell, _| {
        shell.emit(shell.location());
        Ok(())
    }),
    Cmdlet("set-variable new-variable", "name value; scope option force?", |shell, call| {
        set_variable(
            shell,
            call,
            call.get("value").cloned().unwrap_or_else(|| Value::collected(call.input_or("value"))),
        )
    }),
    Cmdlet("remove-variable clear-variable", "name; scope force?", |shell, call| {
        set_variable(shell, call, Value::Null)
    }),
    Cmdlet("set-alias new-alias", "name value; scope option force?", |shell, call| {
        let [name, value] = ["name", "value"].map(|parameter| call.text(parameter).unwrap_or_default().to_lowercase());
        shell.aliases.insert(name, value);
        Ok(())
    }),
    Cmdlet("get-date", "date; format uformat year month day", get_date),
    Cmdlet("new-timespan", "start end; days hours minutes seconds", |shell, call| {
        let units = [("days", 86400.0), ("hours", 3600.0), ("minutes", 60.0), ("seconds", 1.0)];
        let parts =
            units.iter().map(|(name, unit)| call.get(name).map_or(Some(0.0), |amount| Some(amount.number()? * unit)));
        shell.emit(parts.sum::<Option<f64>>().filter(|_| call.get("start").is_none()).map(time_span));
        Ok(())
    }),
    Cmdlet("new-guid", "", |shell, _| {
        let name = shell.world.fresh_name();
        shell.emit(name);
        Ok(())
    }),
    Cmdlet("get-random", "maximum; minimum inputobject count", |shell, call| {
        let is_number = call.input.is_none() && call.values.is_empty();
        let name = is_number.then(|| shell.world.fresh_name());
        shell.emit(name);
        Ok(())
    }),
    Cmdlet("write-error", "message", |shell, call| shell.fail(call)),
];

fn set_location(shell: &mut PowerShell, call: &Call, path: &str) -> Flow {
    let path = if matches!(path, "-" | "+") { Word::unknown() } else { path.into() };
    let places = shell.places(&path, call.get("literalpath").is_some());
    let dir = match places.as_slice() {
        [place] => shell.world.follow(place),
        _ => shell.place("", Links::Keep),
    };
    if dir.is(Kind::Dir) != Some(false) && !call.misnamed {
        shell.world.note_directory(&dir.path);
        shell.state.process.cwd = dir.path.clone();
    }
    // While screening, a missing folder is no surprise: whoever relies on the directory checks that it exists.
    if shell.world.screening() {
        shell.status = Status::Unknown;
        return Ok(());
    }
    shell.report(call, dir.is(Kind::Dir).into())
}

fn set_variable(shell: &mut PowerShell, call: &Call, value: Value) -> Flow {
    for name in call.elements("name").iter().map(|name| name.text().to_lowercase()) {
        if call.has("force") || call.get("scope").is_some() {
            shell.update(&name, value.clone());
        } else if shell.assign(&name, value.clone()).is_err() {
            shell.fail(call)?;
        }
    }
    Ok(())
}

fn get_date(shell: &mut PowerShell, call: &Call) -> Flow {
    let has_any = |names: &[&str]| names.iter().any(|name| call.get(name).is_some());
    let value = match call.get("date") {
        _ if has_any(&["format", "uformat"]) => shell.world.fresh_name().into(),
        _ if has_any(&["year", "month", "day"]) => Value::unknown(),
        Some(given) => given.date().map(Value::Date).into(),
        None => date(SystemTime::now()),
    };
    shell.emit(value);
    Ok(())
}
