//! Starting other programs from code.

use std::path::PathBuf;

use super::value::{Handle, Value};
use super::{Arguments, Flow, Machine};
use crate::model::{Environment, Invocation, Outcome, Output, Status, Word};
use crate::programs;
use crate::programs::scripts::system_shell;
use crate::world::Links;

impl Machine<'_, '_> {
    /// Follows `words`, or with `in_shell` the line that they make. `options` may give `cwd`, `env`, `input` and `stdout`.
    pub(super) fn spawn(&mut self, words: Vec<Word>, in_shell: bool, options: &Arguments) -> Flow<Outcome> {
        let mut call = Invocation::new(words, &self.process);
        if let Some(cwd) = options.option("cwd").filter(|cwd| !cwd.is_none()) {
            let dir = self.place(&cwd.word(), Links::Follow);
            self.check(dir.exists())?;
            call.process.cwd = PathBuf::from(dir.word().0);
        }
        match options.option("env") {
            Some(Value::Map(env)) => {
                if !env.borrow().open {
                    call.process.env = Environment::default();
                }
                env.borrow().entries().iter().for_each(|(name, value)| call.process.env.set(name, value.word()));
            }
            Some(Value::Unknown(_)) => call.process.env.open = true,
            _ => {}
        }
        call.stdin = options.option("input").map(|input| input.content()).unwrap_or_default();
        call.output = Output::Read;
        let outcome = match call.words.first() {
            None => Outcome::quiet(false),
            Some(_) if in_shell => system_shell(self.world, &Word::join(&call.words, " "), &call),
            Some(_) => programs::run(self.world, &call),
        };
        if let Some(Handle::File { place, .. }) = options.option("stdout").as_ref().and_then(Value::as_handle) {
            self.append(place, &Value::Text(outcome.stdout.clone().into()));
        }
        Ok(outcome)
    }

    pub(super) fn words(&mut self, command: &Value) -> Flow<Vec<Word>> {
        Ok(match command {
            Value::None | Value::Map(_) | Value::Function(_) => Vec::new(),
            Value::List(_) => self.items(command)?.values.iter().map(Value::word).collect(),
            _ => vec![command.word()],
        })
    }

    /// What the program printed. Raises if it failed.
    pub(super) fn checked_output(&mut self, outcome: Outcome) -> Flow {
        self.check(outcome.status)?;
        Ok(Value::Text(outcome.stdout.into()))
    }
}

pub fn exit_code(status: Status) -> Value {
    if status == Status::Success { Value::Number(0.0) } else { Value::unknown() }
}

pub fn completed(outcome: Outcome) -> Value {
    let code = exit_code(outcome.status);
    Value::map([("returncode", code.clone()), ("status", code), ("stdout", Value::Text(outcome.stdout.into()))], true)
}

pub fn exit_status(code: &Value) -> Status {
    match code {
        Value::None | Value::Number(0.0) => Status::Success,
        Value::Number(_) | Value::Text(_) => Status::Failure,
        _ => Status::Unknown,
    }
}
