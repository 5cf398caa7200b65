//! Evaluates expressions, and assigns to them.

use super::syntax::{Action, Expr, Stage, Statement};
use super::value::{
    Value, {self},
};
use super::{Flow, PowerShell};
use crate::model::{Status, Word};

impl PowerShell<'_, '_> {
    /// What a statement gives where a value is wanted. A lone expression is not taken apart as output is.
    pub(super) fn value_of(&mut self, statement: &Statement) -> Flow<Value> {
        match statement {
            Statement::Assign(target, operator, source) => return self.assignment(target, operator, source),
            Statement::Pipeline(stages) => {
                if let [Stage { action: Action::Value(expr), redirects, source }] = stages.as_slice()
                    && redirects.is_empty()
                {
                    self.world.begin_statement(source.text(), source.span.clone());
                    return self.evaluate(expr);
                }
            }
            _ => {}
        }
        self.collect(|shell| shell.statement(statement)).map(Value::collected)
    }

    pub(super) fn evaluate_all(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        self.nested(Value::unknown, |shell| shell.evaluate_here(expr))
    }

    fn evaluate_here(&mut self, expr: &Expr) -> Flow<Value> {
        Ok(match expr {
            Expr::Number(number) => Value::Number(*number),
            Expr::Text(text) => text.as_str().into(),
            Expr::Joined(pieces) => value::join(&self.evaluate_all(pieces)?, "").into(),
            Expr::Bare(word) => {
                let word = self.evaluate(word)?;
                word.number().map(Value::Number).filter(|number| number.text() == word.text()).unwrap_or(word)
            }
            Expr::Variable(name) => self.variable(name),
            Expr::List(members) => Value::list(self.evaluate_all(members)?),
            Expr::Table(entries) => {
                let entry =
                    |(key, value): &(Expr, Statement)| Ok((self.evaluate(key)?.text().0, self.value_of(value)?));
                Value::table(entries.iter().map(entry).collect::<Flow<Vec<_>>>()?)
            }
            Expr::Block(block) => Value::Block(block.clone()),
            Expr::Group(statement) => self.value_of(statement)?,
            Expr::Output(body) => Value::collected(self.collect(|shell| shell.run_body(body))?),
            Expr::Array(body) => Value::list(self.collect(|shell| shell.run_body(body))?),
            Expr::Type(name) => Value::Type(name.as_str().into()),
            Expr::Cast(name, operand) => {
                let value = self.evaluate(operand)?;
                self.cast(name, value)
            }
            Expr::Unary(operator, operand) => {
                let value = self.evaluate(operand)?;
                match operator.as_str() {
                    "not" => value.truth().map(|truth| !truth).into(),
                    "" => value.number().map(|number| -number).into(),
                    "+" => value.number().into(),
                    "join" => value::join(&value.elements(), "").into(),
                    _ => Value::made_from([&value]),
                }
            }
            Expr::Increment(target, amount) => {
                let before = self.evaluate(target)?;
                self.store(target, before.number().map(|number| number + amount).into())?;
                before
            }
            Expr::Binary(first, rest) => {
                let first = self.evaluate(first)?;
                rest.iter().try_fold(first, |left, (operator, right)| self.binary(left, operator, right))?
            }
            Expr::Ternary(parts) => {
                let [condition, then, otherwise] = parts.as_ref();
                match self.evaluate(condition)?.truth() {
                    Some(holds) => self.evaluate(if holds { then } else { otherwise })?,
                    None => Value::made_from(&self.evaluate_all(&parts[1..])?),
                }
            }
            Expr::Member(owner, name, args) => {
                let object = self.evaluate(owner)?;
                let name = self.evaluate(name)?.text().to_lowercase();
                let Some(args) = args else { return Ok(self.property(&object, &name)) };
                let args = self.evaluate_all(args)?;
                if let Some(changed) = changed_collection(&object, &name, &args) {
                    return self.store_change(owner, changed).map(|()| Value::Null);
                }
                self.method(&object, &name, &args)?
            }
            Expr::Index(owner, index) => {
                let object = self.evaluate(owner)?;
                let index = self.evaluate(index)?;
                Value::collected(index.elements().iter().map(|index| element(&object, index)).collect())
            }
        })
    }

    fn binary(&mut self, left: Value, operator: &str, right: &Expr) -> Flow<Value> {
        let truth = Status::from(left.truth());
        Ok(match (operator, truth) {
            ("and", Status::Failure) | ("or", Status::Success) => truth.known().into(),
            ("and", _) => truth.and(self.evaluate(right)?.truth().into()).known().into(),
            ("or", _) => truth.or(self.evaluate(right)?.truth().into()).known().into(),
            _ => {
                let right = self.evaluate(right)?;
                self.operate(operator, &left, &right)
            }
        })
    }

    pub(super) fn cast(&mut self, name: &str, value: Value) -> Value {
        match name {
            "void" => Value::Null,
            "string" => value.content().into(),
            "bool" | "boolean" | "switch" => value.truth().into(),
            "int" | "long" | "int32" | "int64" => value.number().map(f64::round_ties_even).into(),
            "double" | "decimal" | "float" => value.number().into(),
            "datetime" => value.date().map(Value::Date).into(),
            "char" => value.number().map_or(value.clone(), |code| char::from_u32(code as u32).map(String::from).into()),
            "io.fileinfo" | "io.directoryinfo" => self.dotnet_place(&value).into(),
            "pscustomobject" | "psobject" | "ordered" | "hashtable" | "object" | "regex" | "scriptblock" => value,
            _ if super::dotnet::is_collection(name) => Value::list(value.elements()),
            // An attribute, not a type.
            _ if name.ends_with(')') => value,
            _ => Value::made_from([&value]),
        }
    }

    pub(super) fn assignment(&mut self, target: &Expr, operator: &str, source: &Statement) -> Flow<Value> {
        self.status = Status::Success;
        let mut value = self.value_of(source)?;
        if !operator.is_empty() {
            let before = self.evaluate(target)?;
            value = self.operate(operator, &before, &value);
        }
        self.store(target, value.clone()).map(|()| value)
    }

    fn store(&mut self, target: &Expr, value: Value) -> Flow {
        match target {
            Expr::Variable(name) => self.assign(name, value),
            Expr::Cast(name, target) => {
                let value = self.cast(name, value);
                self.store(target, value)
            }
            Expr::List(targets) => {
                let mut values = value.elements().into_iter();
                targets.iter().enumerate().try_for_each(|(index, target)| {
                    let share = values.by_ref().take(if index + 1 == targets.len() { usize::MAX } else { 1 });
                    let share = Value::collected(share.collect());
                    self.store(target, if value.is_vague() { Value::made_from([&value]) } else { share })
                })
            }
            Expr::Member(owner, key, None) | Expr::Index(owner, key) => {
                let object = self.evaluate(owner)?;
                let key = self.evaluate(key)?;
                let changed = match &object {
                    Value::Table(entries) => with_entry(entries, &key, value),
                    Value::Type(name) if name.contains("environment") => {
                        self.start_directory = value.text().0.into();
                        return Ok(());
                    }
                    Value::Type(_) => return Ok(()),
                    Value::Item(_) => {
                        self.world.may_write();
                        return Ok(());
                    }
                    _ => {
                        self.world.may_write();
                        Value::made_from([&object, &value])
                    }
                };
                self.store_change(owner, changed)
            }
            _ => Ok(()),
        }
    }

    /// Objects are values here, so a change to one is written back to where it came from.
    fn store_change(&mut self, owner: &Expr, changed: Value) -> Flow {
        match owner {
            Expr::Variable(name) => {
                self.update(name, changed);
                Ok(())
            }
            Expr::Member(outer, ..) | Expr::Index(outer, _) if is_plain(outer) => self.store(owner, changed),
            _ => Ok(()),
        }
    }
}

/// Whether evaluating it again costs little and runs nothing.
fn is_plain(expr: &Expr) -> bool {
    match expr {
        Expr::Member(owner, key, None) => is_plain(owner) && is_plain(key),
        _ => matches!(expr, Expr::Variable(_) | Expr::Text(_)),
    }
}

fn with_entry(entries: &[(String, Value)], key: &Value, value: Value) -> Value {
    let key = key.text().to_lowercase();
    let others = entries.iter().filter(|(name, _)| *name != key).cloned();
    Value::table(others.chain([(key.clone(), value)]))
}

/// What a list or a table is after one of the methods that change it.
fn changed_collection(object: &Value, method: &str, args: &[Value]) -> Option<Value> {
    Some(match (object, method, args) {
        (Value::List(values), "add" | "push" | "enqueue", [value]) => {
            Value::list(values.iter().chain([value]).cloned())
        }
        (Value::List(values), "addrange", [more]) => Value::list(values.iter().cloned().chain(more.elements())),
        (Value::Table(entries), "add", [key, value]) => with_entry(entries, key, value.clone()),
        (Value::List(_) | Value::Table(_), "insert" | "remove" | "removeat" | "removerange" | "clear", _) => {
            Value::made_from(args.iter().chain([object]))
        }
        _ => return None,
    })
}

fn element(object: &Value, index: &Value) -> Value {
    let at =
        |length: usize| index.number().map(|at| if at < 0.0 { (length as f64 + at).max(0.0) } else { at } as usize);
    let found = match object {
        Value::Null => Some(Value::Null),
        Value::Table(_) => index.known_text().map(|key| super::members::entry(object, &key.to_lowercase())),
        Value::Text(content) => content.text.known().and_then(|text| {
            let character = text.chars().nth(at(text.chars().count())?);
            Some(character.map_or(Value::Null, |character| Word(character.into()).into()))
        }),
        _ if object.is_vague() => None,
        Value::List(values) => at(values.len()).map(|at| values.get(at).cloned().unwrap_or_default()),
        _ => at(1).map(|at| if at == 0 { object.clone() } else { Value::Null }),
    };
    found.unwrap_or_else(|| Value::made_from([object]))
}
