//! Variables and their scopes, and what becomes of them when a condition is unknown.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::syntax::Stop;
use super::value::Value;
use super::{Flow, PowerShell};
use crate::model::{Process, Status, Word};
use crate::world::windows::System;

/// Assigning to one of these fails, and the script goes on with the old value.
const READ_ONLY: &[&str] = &[
    "home",
    "host",
    "pid",
    "pshome",
    "true",
    "false",
    "error",
    "executioncontext",
    "psculture",
    "psuiculture",
    "psedition",
    "psversiontable",
    "shellid",
    "?",
];

/// Set by PowerShell itself, to values that we do not know.
const AUTOMATIC: &[&str] = &["profile", "myinvocation", "pscmdlet", "psstyle", "outputencoding", "lastexitcode"];

type Scope = Rc<BTreeMap<String, Value>>;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The global scope comes first.
    pub scopes: Vec<Scope>,
    pub process: Process,
}

impl State {
    /// A persistent shell's variables travel from call to call in its environment, each under `$` and its name.
    pub fn restore(process: &Process) -> Self {
        let mut state = Self { scopes: vec![Scope::default()], process: process.clone() };
        for (saved, text) in process.env.iter() {
            if let Some(name) = saved.strip_prefix('$') {
                state.set(0, name, text.clone().into());
                state.process.env.unset(saved);
            }
        }
        state
    }

    pub fn save(mut self) -> Process {
        for (name, value) in self.scopes[0].iter().filter(|(name, _)| !["args", "input", "_"].contains(&name.as_str()))
        {
            let is_text = matches!(value, Value::Text(_) | Value::Item(_));
            self.process.env.set(&format!("${name}"), if is_text { value.text() } else { Word::unknown() });
        }
        self.process
    }

    fn set(&mut self, scope: usize, name: &str, value: Value) {
        Rc::make_mut(&mut self.scopes[scope]).insert(name.to_owned(), value);
    }

    /// Forgets whatever differs from the `other` way that the script may have gone.
    fn merge(&mut self, other: &Self) {
        for (mine, theirs) in
            self.scopes.iter_mut().zip(&other.scopes).filter(|(mine, theirs)| !Rc::ptr_eq(mine, theirs))
        {
            let merged = mine.keys().chain(theirs.keys()).map(|name| {
                let value = match (mine.get(name), theirs.get(name)) {
                    (Some(left), Some(right)) if left == right => left.clone(),
                    (left, right) => Value::made_from(left.into_iter().chain(right)),
                };
                (name.clone(), value)
            });
            *mine = Rc::new(merged.collect());
        }
        self.process.merge(&other.process);
    }
}

impl PowerShell<'_, '_> {
    fn environment_name(&self, name: &str) -> String {
        let ignores_case = self.system == System::Windows;
        if ignores_case { crate::shell::cmd::spelling(&self.state.process, name) } else { name.to_owned() }
    }

    pub(super) fn variable(&self, name: &str) -> Value {
        let process = &self.state.process;
        if let Some(name) = name.strip_prefix("env:") {
            return process.env.get(&self.environment_name(name)).map_or(Value::Null, Value::from);
        }
        let name = unscoped(name);
        if let Some(value) = self.state.scopes.iter().rev().find_map(|scope| scope.get(name)) {
            return value.clone();
        }
        match name {
            "true" | "false" => Value::Bool(name == "true"),
            "null" | "psscriptroot" | "whatifpreference" => Value::Null,
            "home" => process.home().into(),
            "pwd" => self.location(),
            "?" => self.status.known().into(),
            "iswindows" if !self.legacy => cfg!(windows).into(),
            "islinux" if !self.legacy => cfg!(target_os = "linux").into(),
            "ismacos" if !self.legacy => cfg!(target_os = "macos").into(),
            "erroractionpreference" => "Continue".into(),
            _ if process.env.open || READ_ONLY.contains(&name) || AUTOMATIC.contains(&name) => Value::unknown(),
            _ => Value::Null,
        }
    }

    pub(super) fn location(&self) -> Value {
        Word::from(self.state.process.cwd.as_path()).into()
    }

    pub(super) fn assign(&mut self, name: &str, value: Value) -> Flow {
        if let Some(name) = name.strip_prefix("env:") {
            let name = self.environment_name(name);
            let env = &mut self.state.process.env;
            match value.text() {
                text if text.is_empty() => env.unset(&name),
                text => env.set(&name, text),
            }
        } else if READ_ONLY.contains(&unscoped(name)) {
            return Err(Stop::Error);
        } else if name.starts_with("global:") || name.starts_with("script:") {
            self.update(name, value);
        } else if name != "null" {
            self.set_local(unscoped(name), value);
        }
        Ok(())
    }

    pub(super) fn set_local(&mut self, name: &str, value: Value) {
        self.state.set(self.state.scopes.len() - 1, name, value);
    }

    /// Changes a variable in the scope that has it, as a change to its object does.
    pub(super) fn update(&mut self, name: &str, value: Value) {
        let name = unscoped(name);
        let scope = self.state.scopes.iter().rposition(|scope| scope.contains_key(name));
        self.state.set(scope.unwrap_or(0), name, value);
    }

    pub(super) fn enter_file(&mut self, file: &Word) {
        let folder = Path::new(file.as_str()).parent().map(Word::from);
        let command = Value::table(["path", "definition", "source"].map(|key| (key.to_owned(), file.clone().into())));
        self.set_local("psscriptroot", folder.into());
        self.set_local("pscommandpath", file.clone().into());
        self.set_local(
            "myinvocation",
            Value::table([("mycommand".to_owned(), command), ("".to_owned(), Value::unknown())]),
        );
    }

    pub(super) fn in_new_scope<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.state.scopes.push(Scope::default());
        let result = run(self);
        self.state.scopes.pop();
        result
    }

    /// Follows both ways when `condition` is unknown. The script then goes on unless both of them stop it.
    pub(super) fn branch(
        &mut self,
        condition: Option<bool>,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if let Some(holds) = condition {
            return if holds { then(self) } else { otherwise(self) };
        }
        let before = self.state.clone();
        let first = then(self);
        let after_first = std::mem::replace(&mut self.state, before);
        let second = otherwise(self);
        let leaves = |flow: Flow| flow.is_err_and(|stop| stop >= Stop::Throw);
        if leaves(second) {
            self.state = after_first;
        } else if !leaves(first) {
            self.state.merge(&after_first);
        }
        self.surprises += usize::from(first != second);
        self.status = Status::Unknown;
        first.or_else(|first| second.map_err(|second| first.min(second)))
    }

    pub(super) fn possibly(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.branch(None, run, |_| Ok(()))
    }
}

fn unscoped(name: &str) -> &str {
    match name.rsplit(':').next().unwrap_or(name) {
        "psitem" => "_",
        name => name,
    }
}
