//! Methods of lists, maps and handles, under the names of either language.

use super::evaluate::is_environment;
use super::texts::{join, lines, search, text_method};
use super::value::{Handle, Shared, Table, Value};
use super::{Arguments, Flow, Machine, operators};
use crate::model::Word;

impl Machine<'_, '_> {
    pub(super) fn call_method(&mut self, object: &Value, name: &str, args: &Arguments) -> Flow {
        let known = match object {
            Value::Library(module) if is_environment(module) && name == "get" => {
                Some(self.variable(&args.at(0).word()).or(args.at(1)))
            }
            Value::Library(_) | Value::Class(_) => return self.call_member(object, name, args),
            Value::Map(map)
                if matches!(map.borrow().get(name), Some(Value::Function(_) | Value::Library(_) | Value::Class(_))) =>
            {
                return self.call_member(object, name, args);
            }
            // A promise is its own result.
            _ if matches!(name, "then" | "finally") && !self.is_python() => {
                Some(self.call_with(&args.at(0), [object.clone()])?)
            }
            _ if name == "catch" => Some(object.clone()),
            Value::Text(_) => text_method(object, name, args, self.is_python()),
            Value::Number(_) if name == "toString" => Some(Value::text_from(object.word(), [])),
            Value::Path(path, links) => self.path_method(path, *links, name, args)?,
            Value::Map(map) => self.map_method(object, map, name, args),
            Value::List(list) => self.list_method(object, list, name, args)?,
            Value::Handle(handle) => self.handle_method(object, handle, name, args)?,
            Value::Unknown(_)
                if matches!(name, "unlink" | "write_text" | "write_bytes") && args.positional.len() < 2 =>
            {
                // With an argument, `unlink` is not pathlib's.
                let is_path = name != "unlink" || args.positional.is_empty();
                is_path
                    .then(|| self.path_method(&Word::unknown(), crate::world::Links::Follow, name, args))
                    .transpose()?
                    .flatten()
            }
            // An executor or a pool.
            Value::Unknown(_) if self.is_python() && matches!(args.at(0), Value::Function(_) | Value::Library(_)) => {
                match name {
                    "submit" => Some(Value::derived([&self.call(&args.at(0), &args.after(1))?])),
                    "map" if args.positional.len() == 2 => self.iterate(&args.at(1), name, args)?,
                    _ => None,
                }
            }
            Value::Unknown(_) if args.callback().is_some() && !self.is_python() => self.iterate(object, name, args)?,
            _ => None,
        };
        Ok(known.unwrap_or_else(|| self.call_unknown(object, name, args)))
    }

    fn call_member(&mut self, object: &Value, name: &str, args: &Arguments) -> Flow {
        let callee = self.member(object, name)?;
        self.call(&callee, args)
    }

    fn handle_method(&mut self, object: &Value, handle: &Handle, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        Ok(match (handle, name) {
            (Handle::File { place, writable, .. }, _) => Some(self.file_method(object, place, *writable, name, args)),
            (Handle::Input, "readlines") => Some(lines(&self.input(), true)),
            (Handle::Input, "read") => Some(self.input()),
            (Handle::TempDir(path), "cleanup") => Some(self.remove_anything(path)?),
            (Handle::Archive(archive), _) => self.archive_method(archive, name, args)?,
            (Handle::Database(connection), _) => self.database_method(object, connection, name, args),
            (Handle::Prepared(connection, sql), _) => {
                Some(self.execute(connection, sql, &Value::list(args.positional.clone())))
            }
            (Handle::Pattern(pattern), "test" | "search" | "exec") => Some(search(pattern, &args.at(0), false)),
            (Handle::Pattern(pattern), "match") => Some(search(pattern, &args.at(0), true)),
            (Handle::Match(text), _) => Some(Value::derived([text])),
            (Handle::ArgumentParser(declared), _) => self.parser_method(object, declared, name, args),
            (Handle::Stamp(_), "timestamp") => Some(Value::Number(super::paths::now())),
            (Handle::Stamp(_), "getTime") => Some(Value::Number((super::paths::now() * 1000.0).floor())),
            (Handle::Stamp(_), "date" | "astimezone") => Some(object.clone()),
            (Handle::Stamp(name), "strftime" | "isoformat" | "toISOString" | "toString") => {
                Some(Value::text(name.clone()))
            }
            _ => None,
        })
    }

    pub(super) fn map_method(&mut self, object: &Value, map: &Shared, name: &str, args: &Arguments) -> Option<Value> {
        let entries = map.borrow().entries();
        let open = map.borrow().open;
        let listed = |part: &dyn Fn(Value, Value) -> Value| {
            let items = entries.iter().map(|(key, value)| part(Value::text(&**key), value.clone()));
            Some(Value::open_list(items.collect(), open))
        };
        match name {
            "items" | "entries" => listed(&|key, value| Value::list([key, value])),
            "keys" => listed(&|key, _| key),
            "values" => listed(&|_, value| value),
            "get" => map.borrow().get(args.at(0).word().known()?).or_else(|| (!open).then(|| args.at(1))),
            "copy" => Some(Value::map(entries, open)),
            _ => {
                let given = Value::derived(args.all().chain(map.borrow().get(&Word::unknown()).as_ref()));
                self.set_entry(object, &Value::unknown(), given);
                None
            }
        }
    }

    fn list_method(&mut self, object: &Value, list: &Shared, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        let guessing = self.run.guesses > 0;
        let added = match name {
            "append" | "push" | "add" => Table { values: args.positional.clone(), open: args.open, keys: Vec::new() },
            "extend" | "update" => self.items(&args.at(0))?,
            "insert" | "unshift" | "splice" => {
                Table { values: args.after(usize::from(name != "unshift")).positional, open: true, keys: Vec::new() }
            }
            "includes" | "has" => return Ok(Some(Value::maybe(operators::contains(object, &args.at(0))))),
            "join" => return Ok(Some(join(object, &args.at(0).or(Value::text(","))))),
            "slice" | "copy" => return Ok(Some(operators::slice(object, &args.at(0), &args.at(1)))),
            "concat" => {
                return Ok(Some(args.all().fold(object.clone(), |all, more| operators::apply("+", &all, more))));
            }
            "at" => return self.index(object, &args.at(0)).map(Some),
            "sort" | "reverse" => {
                let sorted = if name == "sort" { self.sorted(object, args)? } else { reversed(list.borrow().clone()) };
                list.replace(self.items(&sorted)?);
                return Ok(Some(object.clone()));
            }
            "remove" | "discard" | "delete" if !guessing => {
                let wanted = args.at(0);
                list.borrow_mut().values.retain(|item| item.equals(&wanted) != Some(true));
                return Ok(Some(Value::None));
            }
            "pop" | "shift" if !guessing && !list.borrow().open && args.positional.is_empty() => {
                let values = &mut list.borrow_mut().values;
                let at = if name == "pop" { values.len().checked_sub(1) } else { values.first().map(|_| 0) };
                return Ok(Some(at.map_or(Value::None, |at| values.remove(at))));
            }
            _ => {
                let result = self.iterate(object, name, args)?;
                list.borrow_mut().open |= result.is_none() && !matches!(name, "index" | "indexOf" | "count");
                return Ok(result);
            }
        };
        self.run.knots.push(list.clone());
        let mut items = list.take();
        items.values.extend(added.values);
        let grown = Value::open_list(items.values, items.open || added.open || guessing);
        if let Value::List(grown) = grown {
            list.swap(&grown);
        }
        Ok(Some(Value::None))
    }

    /// The methods that call a function for each item.
    pub(super) fn iterate(&mut self, items: &Value, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        if !matches!(name, "forEach" | "map" | "flatMap" | "filter" | "some" | "every" | "find") {
            return Ok(None);
        }
        let function = args.at(0);
        let mut count = 0.0;
        let results = self.collect(&mut |machine| {
            machine.each(items, &mut |machine, item| {
                let position = if machine.run.guesses > 0 { Value::unknown() } else { Value::Number(count) };
                count += 1.0;
                let takes_position = !machine.is_python() && matches!(function, Value::Function(_));
                let result = machine
                    .call_with(&function, [item.clone()].into_iter().chain(takes_position.then_some(position)))?;
                match (name, machine.truth(&result)) {
                    ("filter", Some(false)) => Ok(Value::None),
                    ("filter", Some(true)) => Ok(machine.give(item)),
                    ("filter", None) => machine.perhaps(&mut |machine| Ok(machine.give(item.clone()))),
                    ("flatMap", _) if matches!(result, Value::List(_)) => {
                        machine.each(&result, &mut |machine, item| Ok(machine.give(item)))
                    }
                    _ => Ok(machine.give(result)),
                }
            })
        })?;
        Ok(Some(match name {
            "some" | "every" => self.quantify(&results, name == "some")?,
            "find" => Value::derived([items]),
            _ => results,
        }))
    }

    /// Whether some item is true, or else whether all are.
    pub(super) fn quantify(&mut self, items: &Value, some: bool) -> Flow {
        let items = self.items(items)?;
        let answers = items.values.iter().map(|item| self.truth(item).map(|truth| truth == some));
        Ok(Value::maybe(operators::any(answers).filter(|_| !items.open).map(|found| found == some)))
    }

    /// In an order that is not known, any item may be in any position.
    pub(super) fn sorted(&mut self, items: &Value, args: &Arguments) -> Flow {
        let mut table = self.items(items)?;
        let by_text = table.values.iter().all(|item| item.number().is_none() && item.word().is_known());
        table.open |= !by_text || args.option("key").is_some() || args.callback().is_some();
        table.values.sort_by_cached_key(Value::word);
        Ok(if args.flag("reverse") { reversed(table) } else { Value::open_list(table.values, table.open) })
    }
}

pub fn reversed(table: Table) -> Value {
    Value::open_list(table.values.into_iter().rev().collect(), table.open)
}
