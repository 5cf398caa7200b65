//! Branches, loops and exceptions, known or not.

use std::collections::HashMap;
use std::rc::Rc;

use super::syntax::Expr;
use super::value::{Handle, Shared, Table, Value};
use super::{Exit, Flow, Machine};

/// After this many rounds and calls in one program, what is left of a loop is followed in one round.
const MAX_ROUNDS: usize = 30_000;
const MAX_WHILE_ROUNDS: usize = 1000;

type Body<'b, M> = &'b mut dyn FnMut(&mut M, Value) -> Flow;

impl Machine<'_, '_> {
    pub(super) fn hurried(&self) -> bool {
        self.run.rounds > MAX_ROUNDS
    }

    pub(super) fn pay(&mut self) -> bool {
        self.run.rounds += 1;
        self.world.step()
    }

    pub(super) fn truth(&self, value: &Value) -> Option<bool> {
        match value {
            Value::Unknown(_) | Value::Library(_) => None,
            Value::None => Some(false),
            Value::Bool(truth) => Some(*truth),
            Value::Number(number) => Some(*number != 0.0),
            Value::Text(content) if content.text.chars().any(|letter| letter != crate::model::HOLE) => Some(true),
            Value::Text(content) => content.text.known().map(|_| false),
            Value::List(table) | Value::Map(table) if self.is_python() => {
                Some(table.borrow()).filter(|table| !table.open).map(|table| !table.values.is_empty())
            }
            _ => Some(true),
        }
    }

    /// Follows `count` branches of which one is taken, each from the same variables, and merges what they leave.
    pub(super) fn any_of(&mut self, count: usize, branch: &mut dyn FnMut(&mut Self, usize) -> Flow) -> Flow {
        let mut changes: HashMap<_, (Shared, Vec<Value>)> = HashMap::new();
        let mut results = Vec::new();
        let mut exits = Vec::new();
        for index in 0..count {
            let mark = self.run.trail.len();
            self.run.guesses += 1;
            let flow = branch(self, index);
            self.run.guesses -= 1;
            let goes_on = matches!(flow, Ok(_) | Err(Exit::Break | Exit::Continue));
            let mut last = HashMap::new();
            for (table, key, old) in self.run.trail.split_off(mark).into_iter().rev() {
                let new = table.borrow_mut().put(&key, old);
                last.entry((Rc::as_ptr(&table), key)).or_insert((table, new));
            }
            for (slot, (table, new)) in last.into_iter().filter(|_| goes_on) {
                changes.entry(slot).or_insert((table, Vec::new())).1.extend(new);
            }
            match flow {
                Ok(value) => results.push(value),
                Err(Exit::Halt) => return Err(Exit::Halt),
                Err(exit) => exits.push(exit),
            }
        }
        let going_on = results.len() + exits.iter().filter(|exit| matches!(exit, Exit::Break | Exit::Continue)).count();
        for ((_, key), (table, mut values)) in changes {
            if values.len() < going_on {
                values.extend(table.borrow().get(&key));
            }
            if let Some(merged) = values.into_iter().reduce(Value::merge) {
                self.store(&table, &key, merged);
            }
        }
        // Of several jumps, the one that skips the least is taken.
        exits.sort_by_key(|exit| match exit {
            Exit::Continue => 0,
            Exit::Break => 1,
            Exit::Return(_) => 2,
            Exit::Raise => 3,
            Exit::Quit(_) | Exit::Halt => 4,
        });
        let flow = results.into_iter().reduce(Value::merge).ok_or_else(|| exits.remove(0));
        for exit in exits {
            self.run.guessed_exits += 1;
            match exit {
                Exit::Return(value) => {
                    self.run.guessed_return = self.run.guessed_return.take().into_iter().chain([value]).reduce(either);
                }
                Exit::Raise => self.run.risks += 1,
                _ => {}
            }
        }
        flow
    }

    pub(super) fn perhaps(&mut self, follow: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        self.any_of(2, &mut |machine, index| if index == 0 { follow(machine) } else { Ok(Value::None) })
    }

    pub(super) fn branch(&mut self, [condition, branches @ ..]: &[Expr; 3]) -> Flow {
        let condition = self.evaluate(condition)?;
        match self.truth(&condition) {
            Some(truth) => self.evaluate(&branches[usize::from(!truth)]),
            None => self.any_of(2, &mut |machine, index| machine.evaluate(&branches[index])),
        }
    }

    pub(super) fn for_loop(&mut self, target: &Expr, items: &Expr, body: &Expr) -> Flow {
        let items = self.evaluate(items)?;
        let guesses = self.run.guesses;
        self.each(&items, &mut |machine, item| {
            if machine.run.guesses > guesses {
                machine.forget_counters(body);
            }
            machine.bind(target, item, true)?;
            machine.evaluate(body)
        })
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &Expr) -> Flow {
        let guessed_exits = self.run.guessed_exits;
        for _ in 0..MAX_WHILE_ROUNDS {
            let condition = self.evaluate(condition)?;
            match self.truth(&condition) {
                Some(false) => return Ok(Value::None),
                Some(true) if !self.hurried() && self.run.guessed_exits == guessed_exits => {}
                _ => break,
            }
            if !self.round(Value::None, &mut |machine, _| machine.evaluate(body))? {
                return Ok(Value::None);
            }
        }
        self.each(&Value::unknown(), &mut |machine, _| {
            machine.forget_counters(body);
            machine.evaluate(body)
        })
    }

    /// One round stands for many, so the counters and flags that `body` sets may have any value.
    fn forget_counters(&mut self, body: &Expr) {
        let mut names = Vec::new();
        body.assigned(&mut names);
        for name in names {
            if matches!(self.lookup(&name), Some(Value::Number(_) | Value::Bool(_) | Value::None)) {
                self.set_variable(&name, Value::unknown(), false);
            }
        }
    }

    /// Whether the loop goes on.
    fn round(&mut self, item: Value, body: Body<Self>) -> Flow<bool> {
        match self.pay().then(|| body(self, item)) {
            Some(Ok(_) | Err(Exit::Continue)) => Ok(true),
            None | Some(Err(Exit::Break)) => Ok(false),
            Some(Err(exit)) => Err(exit),
        }
    }

    pub(super) fn each(&mut self, items: &Value, body: Body<Self>) -> Flow {
        if let Some(Handle::Walk { top, top_down }) = items.as_handle() {
            self.walk(top, *top_down, &mut |machine, item| machine.round(item, body))?;
            return Ok(Value::None);
        }
        let Table { values, open, .. } = self.items(items)?;
        let mut values = values.into_iter();
        while let Some(mut item) = values.next() {
            let hurried = self.hurried();
            if hurried {
                item = values.by_ref().fold(item, Value::merge);
            }
            if open || hurried {
                self.perhaps(&mut |machine| machine.round(item.clone(), body).map(|_| Value::None))?;
            } else if !self.round(item, body)? {
                break;
            }
        }
        Ok(Value::None)
    }

    /// What iterating gives. For something unknown that is one unknown item, in an open table.
    pub(super) fn items(&mut self, value: &Value) -> Flow<Table> {
        let unknown = || Table { keys: Vec::new(), values: vec![Value::derived([value])], open: true };
        Ok(match (value, value.as_handle()) {
            (Value::List(list), _) if !(list.borrow().open && list.borrow().values.is_empty()) => list.borrow().clone(),
            (Value::Map(map), _) if !map.borrow().open => {
                Table { values: map.borrow().keys.iter().map(|key| Value::text(&**key)).collect(), ..Table::default() }
            }
            (_, Some(Handle::File { place, .. })) => {
                let lines = super::texts::lines(&self.read_place(place), true);
                self.items(&lines)?
            }
            (_, Some(Handle::Input)) => self.items(&super::texts::lines(&self.input(), true))?,
            (_, Some(Handle::Walk { .. })) => {
                let mut table = Table::default();
                self.each(value, &mut |_, item| {
                    table.values.push(item);
                    Ok(Value::None)
                })?;
                table
            }
            _ => unknown(),
        })
    }

    pub(super) fn attempt(&mut self, body: &Expr, handlers: &[Expr], otherwise: &Expr) -> Flow {
        let risks = self.run.risks;
        let flow = self.evaluate(body);
        if matches!(flow, Err(Exit::Raise)) && !handlers.is_empty() {
            return self.any_of(handlers.len(), &mut |machine, index| machine.evaluate(&handlers[index]));
        }
        let may_have_raised = self.run.risks > risks && !matches!(flow, Err(Exit::Halt));
        let mut flow = Some(flow);
        let mut finish = |machine: &mut Self, index: usize| match flow.take() {
            Some(flow) => flow.and_then(|_| machine.evaluate(otherwise)),
            None => machine.evaluate(&handlers[index - 1]),
        };
        if may_have_raised { self.any_of(1 + handlers.len(), &mut finish) } else { finish(self, 0) }
    }
}

/// Merges two results of a function, of which a caller may well test for `None`.
pub(super) fn either(a: Value, b: Value) -> Value {
    if a.is_none() != b.is_none() { Value::derived([&a, &b]) } else { a.merge(b) }
}
