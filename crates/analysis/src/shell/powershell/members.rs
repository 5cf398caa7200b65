//! The properties and methods of objects.

use std::time::{SystemTime, UNIX_EPOCH};

use super::binding::Given;
use super::value::{Item, Value};
use super::{Flow, PowerShell};
use crate::model::{HOLE, MAX_SCRIPT_BYTES, Word};
use crate::world::{Kind, Links};

/// Methods that change nothing outside the session, whatever object they are called on.
const PURE_PREFIXES: &[&str] = &[
    "to",
    "get",
    "trim",
    "split",
    "substring",
    "replace",
    "contains",
    "startswith",
    "endswith",
    "indexof",
    "lastindexof",
    "pad",
    "equals",
    "compareto",
    "add",
    "match",
    "ismatch",
    "read",
    "normalize",
    "insert",
    "close",
    "dispose",
];

pub fn date(time: SystemTime) -> Value {
    time.duration_since(UNIX_EPOCH).ok().map(|since| Value::Date(since.as_secs_f64())).into()
}

/// A table with an unknown key, or with the empty one, has more entries than we know of.
pub fn entry(table: &Value, key: &str) -> Value {
    let is_partial =
        matches!(table, Value::Table(entries) if entries.iter().any(|(key, _)| key.is_empty() || key.contains(HOLE)));
    table.entry(key).cloned().unwrap_or_else(|| if is_partial { Value::unknown() } else { Value::Null })
}

impl PowerShell<'_, '_> {
    pub(super) fn property(&mut self, object: &Value, name: &str) -> Value {
        match (object, name) {
            (Value::Type(owner), _) => self.static_property(owner, name),
            (Value::Table(_), _) if object.entry(name).is_some() => entry(object, name),
            (Value::Table(entries), "keys") => Value::list(entries.iter().map(|(key, _)| key.as_str().into())),
            (Value::Table(entries), "values") => Value::list(entries.iter().map(|(_, value)| value.clone())),
            (Value::Table(entries), "count") => (entries.len() as f64).into(),
            (Value::Table(_), _) => entry(object, name),
            (_, "count") | (Value::List(_) | Value::Null, "length") => {
                (!object.is_vague()).then(|| object.elements().len() as f64).into()
            }
            (Value::Null, _) => Value::Null,
            (Value::List(values), _) => {
                Value::collected(values.iter().flat_map(|value| self.property(value, name).elements()).collect())
            }
            (Value::Item(item), _) => self.item_property(item, name),
            (Value::Text(content), "length") => {
                content.text.known().map(|text| text.encode_utf16().count() as f64).into()
            }
            // `$PWD` and what `Resolve-Path` gives are followed as text.
            (Value::Text(_), "path" | "providerpath") => object.clone(),
            (Value::Date(seconds), "date") => Value::Date(seconds - seconds % 86400.0),
            _ => Value::made_from([object]),
        }
    }

    fn item_property(&mut self, item: &Item, name: &str) -> Value {
        let place = &self.refresh(&item.place);
        let is_dir = self.world.follow(place).is(Kind::Dir);
        let full_name = place.name();
        let parent = place.path.parent();
        let dot = full_name.rfind('.').filter(|_| full_name.is_known()).unwrap_or(full_name.len());
        let as_certain =
            |text: &str| Value::from(if item.certain { text.to_owned() } else { Word::unknown().0 + text });
        match name {
            "fullname" | "pspath" => Value::Item(item.clone().into()).text().into(),
            "name" | "pschildname" => as_certain(&full_name),
            "basename" => as_certain(if is_dir == Some(true) { &full_name } else { &full_name[..dot] }),
            "extension" => full_name.known().map(|name| &name[dot..]).into(),
            "directoryname" | "psparentpath" => parent.map(Word::from).into(),
            "directory" | "parent" => parent.map(|parent| self.world.at(parent, Links::Keep)).into(),
            "psiscontainer" => is_dir.into(),
            "exists" => place.exists().into(),
            "length" if is_dir == Some(true) => 1.0.into(),
            "length" => self.world.size(place).map(|size| size as f64).into(),
            "lastwritetime" | "lastwritetimeutc" => self.world.modified(place).map(date).into(),
            "creationtime" | "creationtimeutc" => {
                self.world.metadata(place).and_then(|data| data.created().ok()).map(date).into()
            }
            "linktype" if place.is(Kind::Link) == Some(false) => Value::Null,
            _ => Value::unknown(),
        }
    }

    pub(super) fn method(&mut self, object: &Value, name: &str, args: &[Value]) -> Flow<Value> {
        let known = match (object, name, args) {
            (Value::Type(owner), ..) => return self.static_method(owner, name, args),
            (_, "foreach" | "where", [test, ..]) => {
                let cmdlet = format!("{name}-object");
                let args = vec![Given::Value(test.clone())];
                let run = |shell: &mut Self| super::cmdlets::run(shell, &cmdlet, args, Some(object.elements()));
                return self.collect(run).map(Value::list);
            }
            (Value::Null, ..) => return Err(super::syntax::Stop::Error),
            (Value::Block(_), "invoke" | "invokereturnasis", _) => {
                let args = args.iter().cloned().map(Given::Value).collect();
                return self.collect(|shell| shell.command(object, args, None, false)).map(Value::collected);
            }
            (Value::List(_), "contains", [wanted]) => Some(self.operate("ccontains", object, wanted)),
            (Value::List(_), "toarray" | "clone" | "getenumerator", []) => Some(object.clone()),
            (Value::List(values), ..) => {
                let results = values.iter().map(|value| self.method(value, name, args)).collect::<Flow<Vec<_>>>()?;
                Some(Value::collected(results.iter().flat_map(Value::elements).collect()))
            }
            (Value::Table(_), "containskey" | "contains", [key]) => {
                key.known_text().map(|key| object.entry(&key.to_lowercase()).is_some().into())
            }
            (Value::Table(entries), "getenumerator", []) => Some(Value::list(entries.iter().map(|(key, value)| {
                let key = Value::from(key.as_str());
                Value::table([("key".into(), key.clone()), ("name".into(), key), ("value".into(), value.clone())])
            }))),
            (Value::Date(_), "tostring", _) => Some(self.world.fresh_name().into()),
            (Value::Date(seconds), _, [amount]) => {
                seconds_in(name).zip(amount.number()).map(|(unit, amount)| Value::Date(seconds + unit * amount))
            }
            (_, "tostring", _) if args.is_empty() || matches!(object, Value::Text(_)) => Some(object.content().into()),
            (_, "downloadfile", [_, file]) => {
                return self.static_method("io.file", "create", std::slice::from_ref(file));
            }
            _ if matches!(object, Value::Item(_)) || object.is_vague() => self.item_method(object, name, args)?,
            _ => text_method(object, name, args),
        };
        if known.is_none() && !PURE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            self.unknown_method(args);
        }
        self.surprises += usize::from(known.is_none());
        Ok(known.unwrap_or_else(|| Value::made_from(args.iter().chain([object]))))
    }

    /// An object that is unknown could be a file too.
    fn item_method(&mut self, item: &Value, name: &str, args: &[Value]) -> Flow<Option<Value>> {
        let is_dir = matches!(item, Value::Item(item) if item.place.kind == Kind::Dir);
        let owner = if is_dir || (name == "delete" && !args.is_empty()) { "io.directory" } else { "io.file" };
        let args = [std::slice::from_ref(item), args].concat();
        let is_known = matches!(item, Value::Item(_));
        Ok(Some(match name {
            "delete" => self.static_method(owner, name, &args)?,
            "moveto" | "copyto" if is_known => self.static_method(owner, &name[..4], &args)?,
            "create" | "createtext" | "openwrite" if is_known => self.static_method(owner, name, &args)?,
            "getfiles" | "getdirectories" | "enumeratefiles" | "enumeratedirectories" if is_known => {
                let paths = self.static_method(owner, name, &args)?.elements();
                Value::list(paths.iter().map(|path| self.dotnet_place(path).into()))
            }
            _ => return Ok(None),
        }))
    }
}

fn seconds_in(method: &str) -> Option<f64> {
    const DAY: f64 = 86400.0;
    let units = [
        ("seconds", 1.0),
        ("minutes", 60.0),
        ("hours", 3600.0),
        ("days", DAY),
        ("months", 30.44 * DAY),
        ("years", 365.25 * DAY),
    ];
    units.into_iter().find(|(unit, _)| method.strip_prefix("add") == Some(unit)).map(|(_, seconds)| seconds)
}

fn text_method(object: &Value, name: &str, args: &[Value]) -> Option<Value> {
    let text = object.text();
    let words = args.iter().flat_map(Value::elements).map(|arg| arg.known_text()).collect::<Option<Vec<String>>>()?;
    let is_listed = |character: char| {
        if words.is_empty() { character.is_whitespace() } else { words.iter().any(|word| word.contains(character)) }
    };
    Some(match (name, words.as_slice()) {
        ("trim", _) => object.edited(text.trim_matches(is_listed)),
        ("trimstart", _) => object.edited(text.trim_start_matches(is_listed)),
        ("trimend", _) => object.edited(text.trim_end_matches(is_listed)),
        ("tolower" | "tolowerinvariant", []) => object.edited(text.to_lowercase()),
        ("toupper" | "toupperinvariant", []) => object.edited(text.to_uppercase()),
        _ if !text.is_known() => return None,
        ("replace", [old, new]) if !old.is_empty() && text.len().saturating_mul(new.len()) <= MAX_SCRIPT_BYTES => {
            object.edited(text.replace(old, new))
        }
        ("split", [_] | []) => Value::list(text.split(is_listed).map(|part| object.edited(part))),
        ("startswith", [start]) => text.starts_with(start).into(),
        ("endswith", [end]) => text.ends_with(end).into(),
        ("contains", [part]) => text.contains(part).into(),
        ("equals", [other]) => (text.0 == *other).into(),
        ("substring", [start, length @ ..]) => {
            let length = length.first().map_or(Some(usize::MAX), |length| length.parse().ok())?;
            object.edited(text.chars().skip(start.parse().ok()?).take(length).collect::<String>())
        }
        _ => return None,
    })
}

/// The folder, the name and the extension of a path, by its text alone.
pub fn split_path(text: &str) -> (&str, &str, &str) {
    let text = text.trim_end_matches(['/', '\\']);
    let (folder, name) = match text.rsplit_once(['/', '\\']) {
        // A root keeps its separator.
        Some((folder, name)) if folder.is_empty() || folder.ends_with(':') => (&text[..=folder.len()], name),
        Some(parts) => parts,
        None => (if text.contains(HOLE) { text } else { "" }, text),
    };
    (folder, name, &name[name.rfind('.').unwrap_or(name.len())..])
}
