//! Cmdlets that filter, map and order the objects of a pipeline.

use std::cmp::Ordering;

use super::super::operators::order;
use super::{Call, Cmdlet, Flow, PowerShell, Value};
use crate::model::Content;

const COMPARISONS: &str = "eq ne gt ge lt le like notlike match notmatch contains notcontains in notin is isnot ceq cne \
    clike cnotlike cmatch cnotmatch";

pub const CMDLETS: &[Cmdlet] = &[
    Cmdlet("write-output", "; inputobject noenumerate?", |shell, call| {
        call.input_or("inputobject").into_iter().chain(call.rest.iter().cloned()).for_each(|value| shell.emit(value));
        Ok(())
    }),
    Cmdlet(
        "foreach-object",
        "process|membername; begin end parallel throttlelimit inputobject argumentlist",
        for_each_object,
    ),
    Cmdlet(
        "where-object",
        "property|filterscript value; inputobject not? eq|ieq? ne|ine? gt? ge? lt? le? like|ilike? notlike? match|imatch? \
            notmatch? contains? notcontains? in? notin? is? isnot? ceq? cne? clike? cnotlike? cmatch? cnotmatch?",
        where_object,
    ),
    Cmdlet(
        "select-object",
        "property; inputobject expandproperty excludeproperty first last skip skiplast index unique?",
        select_object,
    ),
    Cmdlet("sort-object", "property; inputobject descending? unique? top bottom", sort_object),
];

fn for_each_object(shell: &mut PowerShell, call: &Call) -> Flow {
    let action = call.get("process").or(call.get("parallel")).cloned().unwrap_or_default();
    let input = call.input.clone().unwrap_or_else(|| vec![call.get("inputobject").cloned().unwrap_or_default()]);
    if matches!(action, Value::Text(_)) && !action.is_vague() {
        let name = action.text().to_lowercase();
        let args = [call.elements("argumentlist"), call.rest.clone()].concat();
        return shell.for_each(input, |shell, object| {
            let is_method =
                !args.is_empty() || ["delete", "trim", "tostring", "tolower", "toupper"].contains(&name.as_str());
            let result = if is_method { shell.method(&object, &name, &args)? } else { shell.property(&object, &name) };
            shell.emit(result);
            Ok(())
        });
    }
    // Of several blocks without names, the first is -Begin and the third -End.
    let (begin, process, end) = match call.rest.as_slice() {
        [process, end @ ..] => (Some(&action), process, end.first()),
        [] => (call.get("begin"), &action, call.get("end")),
    };
    begin.iter().try_for_each(|block| shell.run_for(block, Value::Null))?;
    shell.for_each(input, |shell, object| shell.run_for(process, object))?;
    end.iter().try_for_each(|block| shell.run_for(block, Value::Null))
}

/// A property by its name, or what a script block or a calculated property makes of the object.
fn project(shell: &mut PowerShell, object: &Value, selector: &Value) -> Flow<Value> {
    match selector.entry("expression").or(selector.entry("e")).unwrap_or(selector) {
        block @ Value::Block(_) => shell.apply(block, object.clone()),
        name if name.is_vague() => Ok(Value::unknown()),
        name => Ok(shell.property(object, &name.text().to_lowercase())),
    }
}

fn where_object(shell: &mut PowerShell, call: &Call) -> Flow {
    let selector = call.get("property").cloned().unwrap_or_else(Value::unknown);
    let operator = COMPARISONS.split(' ').find(|operator| call.has(operator));
    for object in call.input_or("inputobject") {
        let mut value = project(shell, &object, &selector)?;
        if let Some(operator) = operator {
            value = shell.operate(operator, &value, &call.get("value").cloned().unwrap_or_default());
        }
        match value.truth().map(|holds| holds != call.has("not")).filter(|_| !call.misnamed) {
            Some(true) => shell.out.push(object),
            Some(false) => {}
            None => shell.out.push(object.doubted()),
        }
    }
    Ok(())
}

/// The first or last few lines of a file do not keep that file.
pub fn first_and_last(values: Vec<Value>, first: Option<usize>, last: Option<usize>) -> Vec<Value> {
    let head = first.unwrap_or(0);
    let tail = values.len().saturating_sub(last.unwrap_or(0));
    if first.or(last).is_none() || head >= tail {
        return values;
    } else if values.iter().any(Value::is_vague) {
        return values.iter().map(Value::doubted).collect();
    }
    let kept = values[..head].iter().chain(&values[tail..]);
    kept.map(
        |value| if let Value::Text(line) = value { Content::from(line.text.clone()).into() } else { value.clone() },
    )
    .collect()
}

fn select_object(shell: &mut PowerShell, call: &Call) -> Flow {
    let mut values = call.input_or("inputobject");
    let count = |name: &str| call.get(name).and_then(Value::number).map(|count| count as usize);
    let is_unknown = |name: &&str| call.get(name).is_some() && count(name).is_none();
    if call.get("index").is_some()
        || ["first", "last", "skip", "skiplast"].iter().any(is_unknown)
        || values.iter().any(Value::is_vague)
    {
        values = values.iter().map(Value::doubted).collect();
    } else {
        values.truncate(values.len().saturating_sub(count("skiplast").unwrap_or(0)));
        values.drain(..count("skip").unwrap_or(0).min(values.len()));
        values = first_and_last(values, count("first"), count("last"));
    }
    let selectors = call.elements("property");
    for object in values {
        if let Some(name) = call.get("expandproperty") {
            let value = project(shell, &object, name)?;
            shell.emit(value);
        } else if selectors.is_empty() || object.is_vague() || selectors.iter().any(|name| name.text().contains('*')) {
            shell.out.push(object);
        } else {
            let entry = |selector: &Value| {
                let name = ["name", "n", "label", "l"].iter().find_map(|key| selector.entry(key)).unwrap_or(selector);
                Ok((name.text().0, project(shell, &object, selector)?))
            };
            let table = Value::table(selectors.iter().map(entry).collect::<Flow<Vec<_>>>()?);
            shell.out.push(table);
        }
    }
    Ok(())
}

fn sort_object(shell: &mut PowerShell, call: &Call) -> Flow {
    let selectors = call.elements("property");
    let mut keyed = Vec::new();
    for object in call.input_or("inputobject") {
        let key = selectors.first().map_or(Ok(object.clone()), |selector| project(shell, &object, selector))?;
        keyed.push((key, object));
    }
    let is_like_first = |key: &Value| std::mem::discriminant(key) == std::mem::discriminant(&keyed[0].0);
    let is_decided = keyed.iter().all(|(key, _)| is_like_first(key) && order(key, key, false).is_some());
    if is_decided && !selectors.iter().any(|selector| matches!(selector, Value::Table(_))) {
        let direction = if call.has("descending") { Ordering::reverse } else { std::convert::identity };
        keyed.sort_by(|(left, _), (right, _)| direction(order(left, right, false).unwrap_or(Ordering::Equal)));
    } else {
        keyed.iter_mut().for_each(|(_, object)| *object = object.doubted());
    }
    let count = |name: &str| call.get(name).and_then(Value::number).map(|count| count as usize);
    shell.out.extend(first_and_last(
        keyed.into_iter().map(|(_, object)| object).collect(),
        count("top"),
        count("bottom"),
    ));
    Ok(())
}
