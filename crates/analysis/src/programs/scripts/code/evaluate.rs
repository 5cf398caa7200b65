//! Expressions, and reading fields and items.

use std::rc::Rc;

use super::syntax::Expr;
use super::value::{Closure, Handle, Table, Value};
use super::{Exit, Flow, Machine, operators};
use crate::model::{Word, deeper};

impl Machine<'_, '_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Flow {
        let value = deeper(|| self.evaluate_here(expr)).unwrap_or_else(|| {
            self.world.doubt_too_nested();
            Ok(Value::unknown())
        })?;
        // A loop can nest tables without end. Knots are emptied one by one, so freeing them does not recurse.
        if let Value::List(table) | Value::Map(table) = &value
            && Rc::strong_count(table) == 1
            && table.borrow().values.iter().any(|inner| matches!(inner, Value::List(_) | Value::Map(_)))
        {
            self.run.knots.push(table.clone());
        }
        Ok(value)
    }

    fn evaluate_here(&mut self, expr: &Expr) -> Flow {
        self.world.halt_if_overdue();
        if self.world.halted() {
            return Err(Exit::Halt);
        }
        let value = match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Variable(name) => self.lookup(name).unwrap_or_else(|| {
                self.run.globals.insert(name.clone());
                self.library_value(name)
            }),
            Expr::Opaque(parts) => Value::derived(&self.evaluate_all(parts)?.values),
            Expr::TooNested => {
                self.world.doubt_too_nested();
                Value::unknown()
            }
            Expr::Template(parts) => operators::concatenate(&self.evaluate_all(parts)?.values, ""),
            Expr::List(parts) => {
                let Table { values, open, .. } = self.evaluate_all(parts)?;
                Value::open_list(values, open)
            }
            Expr::Map(pairs) => self.build_map(pairs)?,
            Expr::Spread(inner) | Expr::Keyword(_, inner) | Expr::Defaulted(_, inner) => self.evaluate(inner)?,
            Expr::Member(object, name) => {
                let object = self.evaluate(object)?;
                self.member(&object, name)?
            }
            Expr::Index(object, key) => {
                let object = self.evaluate(object)?;
                let key = self.evaluate(key)?;
                self.index(&object, &key)?
            }
            Expr::Slice(parts) => {
                let [whole, from, to] = &**parts;
                operators::slice(&self.evaluate(whole)?, &self.evaluate(from)?, &self.evaluate(to)?)
            }
            Expr::Call { callee, args, span } => self.follow_call(callee, args, span)?,
            Expr::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Expr::Not(inner) => {
                let inner = self.evaluate(inner)?;
                Value::maybe(self.truth(&inner).map(|truth| !truth))
            }
            Expr::Assign { target, value, declares } => {
                let value = self.evaluate(value)?;
                self.bind(target, value.clone(), *declares)?;
                value
            }
            Expr::Function(function) => {
                Value::Function(Rc::new(Closure { function: function.clone(), scope: self.scope.clone(), this: None }))
            }
            Expr::Class { bases, body } => self.define_class(bases, body)?,
            Expr::Block(parts) => parts.iter().try_fold(Value::None, |_, part| self.evaluate(part))?,
            Expr::Scoped(body) => {
                let scope = self.new_scope(&self.scope.clone(), false);
                self.within(scope, |machine| machine.evaluate(body))?
            }
            Expr::If(parts) => self.branch(parts)?,
            Expr::For { target, items, body } => self.for_loop(target, items, body)?,
            Expr::While { condition, body } => self.while_loop(condition, body)?,
            Expr::Try { body, handlers, otherwise, finally } => {
                let flow = self.attempt(body, handlers, otherwise);
                self.evaluate(finally).and(flow)?
            }
            Expr::With(resource, block) => self.with(resource, block)?,
            Expr::Enter(inner) => self.enter(inner)?,
            Expr::Collect(body) => self.collect(&mut |machine| machine.evaluate(body))?,
            Expr::Yield(inner) => {
                let value = self.evaluate(inner)?;
                self.give(value)
            }
            Expr::Return(inner) => return Err(Exit::Return(self.evaluate(inner)?)),
            Expr::Raise(inner) => return self.evaluate(inner).and(Err(Exit::Raise)),
            Expr::Break => return Err(Exit::Break),
            Expr::Continue => return Err(Exit::Continue),
        };
        if matches!(expr, Expr::Template(_) | Expr::List(_) | Expr::Slice(_) | Expr::Binary(..) | Expr::Call { .. }) {
            self.run.rounds += value.weight();
        }
        Ok(value)
    }

    pub(super) fn evaluate_all<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Flow<Table> {
        let mut table = Table::default();
        for part in parts {
            let value = self.evaluate(part)?;
            if matches!(part, Expr::Spread(_)) {
                let items = self.items(&value)?;
                table.values.extend(items.values);
                table.open |= items.open;
            } else {
                table.values.push(value);
            }
        }
        Ok(table)
    }

    /// The list of what `follow` gives through [`Self::give`].
    pub(super) fn collect(&mut self, follow: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        self.run.yields.push(Table::default());
        let flow = follow(self);
        let Table { values, open, .. } = self.run.yields.pop().unwrap_or_default();
        match flow {
            Ok(_) | Err(Exit::Return(_)) => Ok(Value::open_list(values, open)),
            exit => exit,
        }
    }

    pub(super) fn give(&mut self, value: Value) -> Value {
        if let Some(table) = self.run.yields.last_mut() {
            table.values.push(value);
            table.open |= self.run.guesses > 0;
        }
        Value::unknown()
    }

    fn build_map(&mut self, pairs: &[(Expr, Expr)]) -> Flow {
        let mut entries = Vec::new();
        let mut open = false;
        for (key_syntax, value) in pairs {
            let key = self.evaluate(key_syntax)?;
            if let Value::Map(spread) = key {
                entries.extend(spread.borrow().entries());
                open |= spread.borrow().open;
            } else {
                open |= !key.word().is_known();
                let value = if matches!(key_syntax, Expr::Spread(_)) { key.clone() } else { self.evaluate(value)? };
                entries.push((key.word().as_str().into(), value));
            }
        }
        Ok(Value::map(entries, open))
    }

    fn binary(&mut self, operator: &str, left: &Expr, right: &Expr) -> Flow {
        let left = self.evaluate(left)?;
        let settled = match operator {
            "and" | "&&" => self.truth(&left).map(|truth| !truth),
            "or" | "||" => self.truth(&left),
            "??" => left.equals(&Value::None).map(|missing| !missing),
            _ => return Ok(operators::apply(operator, &left, &self.evaluate(right)?)),
        };
        match settled {
            Some(true) => Ok(left),
            Some(false) => self.evaluate(right),
            None => {
                let mut second = Value::None;
                self.perhaps(&mut |machine| machine.evaluate(right).inspect(|value| second = value.clone()))?;
                let decides = matches!(
                    (operator, &second),
                    ("and" | "&&", Value::Bool(false)) | ("or" | "||", Value::Bool(true))
                );
                Ok(if decides { second } else { Value::derived([&left, &second]) })
            }
        }
    }

    pub(super) fn member(&mut self, object: &Value, name: &str) -> Flow {
        Ok(match (object, object.as_handle()) {
            (Value::Library(module), _) if is_environment(module) && !self.is_python() => self.variable(name),
            (Value::Library(module), _) => self.library_value(&format!("{module}.{name}")),
            (Value::Map(table) | Value::Class(table), _) => {
                let found = table.borrow().get(name);
                match found {
                    Some(Value::Function(closure)) => {
                        Value::Function(Rc::new(Closure { this: Some(object.clone()), ..Closure::clone(&closure) }))
                    }
                    Some(value) => value,
                    None if self.is_python() => self.submodule(table, name)?,
                    None if table.borrow().open => Value::derived([object]),
                    None => Value::None,
                }
            }
            (Value::List(_) | Value::Text(_), _) if matches!(name, "length" | "size") => operators::length(object),
            (Value::Path(path, links), _) => self.path_property(path, *links, name),
            (_, Some(Handle::File { name: path, .. } | Handle::TempDir(path))) if name == "name" => {
                Value::text(path.clone())
            }
            (_, Some(Handle::Stamp(stamp))) if name == "hex" => Value::text(stamp.clone()),
            (Value::Unknown(_), _) => object.clone(),
            _ => Value::derived([object]),
        })
    }

    pub(super) fn index(&mut self, object: &Value, key: &Value) -> Flow {
        let name = key.word();
        Ok(match (object, key.number()) {
            (Value::List(list), Some(at)) if !list.borrow().open => {
                let values = &list.borrow().values;
                let at = if at < 0.0 { at + values.len() as f64 } else { at };
                match values.get(at as usize) {
                    Some(value) => value.clone(),
                    None if self.is_python() => return Err(Exit::Raise),
                    None => Value::None,
                }
            }
            (Value::List(list), _) => {
                list.borrow().values.iter().cloned().reduce(Value::merge).unwrap_or_else(Value::unknown)
            }
            (Value::Text(_), Some(at)) => {
                operators::slice(object, key, &if at == -1.0 { Value::None } else { Value::Number(at + 1.0) })
            }
            (Value::Library(module), _) if is_environment(module) => match self.variable(&name) {
                Value::None if self.is_python() => return Err(Exit::Raise),
                value => value,
            },
            (Value::Map(_) | Value::Library(_) | Value::Unknown(_), _) if name.is_known() => {
                self.member(object, &name)?
            }
            _ => Value::derived([object]),
        })
    }

    pub(super) fn variable(&self, name: &str) -> Value {
        if !Word::from(name).is_known() {
            return Value::unknown();
        }
        let value = |word: Word| if word == Word::unknown() { Value::unknown() } else { Value::text(word) };
        self.process.env.get(name).map_or(Value::None, value)
    }
}

pub(super) fn is_environment(name: &str) -> bool {
    matches!(name, "os.environ" | "process.env" | "Bun.env")
}
