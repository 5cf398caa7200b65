//! Storing a value into a variable, a pattern, a field or an item.

use super::evaluate::is_environment;
use super::syntax::Expr;
use super::value::{Handle, Table, Value, add_sources, sources};
use super::{Flow, Machine};

impl Machine<'_, '_> {
    pub(super) fn bind(&mut self, target: &Expr, value: Value, declares: bool) -> Flow<()> {
        match target {
            Expr::Variable(name) => self.set_variable(name, value, declares),
            Expr::Defaulted(target, default) => {
                let value = if value.is_none() { self.evaluate(default)? } else { value };
                self.bind(target, value, declares)?;
            }
            Expr::List(targets) => {
                let Table { values, open, .. } = self.items(&value)?;
                let mut values = values.into_iter();
                for (at, target) in targets.iter().enumerate() {
                    let part = match target {
                        _ if open => Value::derived([&value]),
                        Expr::Spread(_) => {
                            let count = values.len().saturating_sub(targets.len() - at - 1);
                            Value::list(values.by_ref().take(count))
                        }
                        _ => values.next().unwrap_or(Value::None),
                    };
                    self.bind(target, part, declares)?;
                }
            }
            Expr::Spread(target) => self.bind(target, value, declares)?,
            Expr::Map(pairs) => {
                for (key, target) in pairs {
                    let key = self.evaluate(key)?;
                    let part = self.member(&value, &key.word())?;
                    self.bind(target, part, declares)?;
                }
            }
            Expr::Member(object, name) => {
                let object = self.evaluate(object)?;
                self.set_entry(&object, &Value::text(&**name), value);
            }
            Expr::Index(object, key) => {
                let object = self.evaluate(object)?;
                let key = self.evaluate(key)?;
                self.set_entry(&object, &key, value);
            }
            Expr::Slice(parts) => match (self.evaluate(&parts[0])?, &parts[1..]) {
                (Value::List(list), [Expr::Literal(Value::None), Expr::Literal(Value::None)]) => {
                    let items = self.items(&value)?;
                    self.run.knots.push(list.clone());
                    list.replace(items);
                }
                (object, _) => self.set_entry(&object, &Value::unknown(), value),
            },
            _ => {}
        }
        Ok(())
    }

    pub(super) fn set_entry(&mut self, object: &Value, key: &Value, value: Value) {
        match object {
            Value::Map(table) | Value::Class(table) => {
                self.run.knots.push(table.clone());
                table.borrow_mut().open |= !key.word().is_known() || self.run.guesses > 0;
                self.store(table, &key.word().as_str().into(), value);
            }
            Value::List(list) => {
                self.run.knots.push(list.clone());
                let mut list = list.borrow_mut();
                let at = key.number().filter(|at| *at >= 0.0 && !list.open && self.run.guesses == 0);
                match at.and_then(|at| list.values.get_mut(at as usize)) {
                    Some(slot) => *slot = value,
                    None => {
                        list.values.push(value);
                        list.open = true;
                    }
                }
            }
            Value::Unknown(nodes) => {
                let more = sources([&value]);
                add_sources(&mut nodes.borrow_mut(), &more);
            }
            Value::Library(module) if is_environment(module) => self.process.env.set(&key.word(), value.word()),
            Value::Handle(handle) => {
                if let Handle::Database(connection) = handle.as_ref() {
                    connection.configure(&key.word(), &value);
                }
            }
            _ => {}
        }
    }
}
