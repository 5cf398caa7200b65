//! Control flow.

use super::syntax::{Body, Expr, Loop, Statement, Stop};
use super::value::Value;
use super::{Flow, PowerShell};
use crate::model::{Holds, Status};

/// After this many rounds a loop's condition counts as unknown.
const MAX_KNOWN_ROUNDS: usize = 1000;
/// Enough for what one round changes to be unknown in the next.
const UNKNOWN_ROUNDS: usize = 3;

impl PowerShell<'_, '_> {
    pub(super) fn run_body(&mut self, body: &[Statement]) -> Flow {
        let traps = || {
            body.iter().filter_map(|statement| if let Statement::Trap(trap) = statement { Some(trap) } else { None })
        };
        let flow = body.iter().try_for_each(|statement| match self.statement(statement) {
            Err(Stop::Error | Stop::Throw) if traps().next().is_some() => Ok(()),
            Err(Stop::Error) if self.trying == 0 && !is_stop(&self.variable("erroractionpreference")) => {
                self.status = Status::Failure;
                Ok(())
            }
            flow => flow,
        });
        traps().try_for_each(|trap| self.possibly(|shell| shell.run_body(trap))).and(flow)
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> Flow {
        self.nested(|| (), |shell| shell.statement_here(statement))
    }

    fn statement_here(&mut self, statement: &Statement) -> Flow {
        if self.surprises > 0 && self.settled.is_none() {
            self.settled = Some(self.state.clone());
        }
        if self.world.halted() {
            return Err(Stop::Exit);
        }
        match statement {
            Statement::Pipeline(stages) => self.pipeline(stages),
            Statement::Chain(first, links) => {
                self.statement(first)?;
                links.iter().try_for_each(|(on_success, link)| self.link(*on_success, link))
            }
            Statement::Assign(target, operator, source) => self.assignment(target, operator, source).map(drop),
            Statement::If(clauses, otherwise) => self.choose(clauses, otherwise),
            Statement::ForEach(name, source, body) => {
                let values = self.value_of(source)?.elements();
                ignoring(
                    Stop::Break,
                    self.for_each(values, |shell, value| {
                        shell.assign(name, value)?;
                        ignoring(Stop::Continue, shell.run_body(body))
                    }),
                )
            }
            Statement::Loop(repeat) => ignoring(Stop::Break, self.repeat(repeat)),
            Statement::Switch(operator, subject, clauses) => {
                let values = match self.value_of(subject)? {
                    Value::Null => vec![Value::Null],
                    subject => subject.elements(),
                };
                ignoring(
                    Stop::Break,
                    self.for_each(values, |shell, value| {
                        let flow = shell.with_current(value, |shell| shell.switch(operator, clauses));
                        ignoring(Stop::Continue, flow)
                    }),
                )
            }
            Statement::Try { body, catches, finally } => {
                let flow = self.attempt(body, catches);
                self.run_body(finally).and(flow)
            }
            Statement::Function(name, block) => {
                self.functions.insert(name.clone(), block.clone());
                Ok(())
            }
            Statement::Jump(Stop::Return, value) => self.run_body(value).and(Err(Stop::Return)),
            Statement::Jump(stop, value) => {
                let code = Value::collected(self.collect(|shell| shell.run_body(value))?);
                self.status = code.number().map(|code| code == 0.0).into();
                Err(*stop)
            }
            // The methods of a class are not followed.
            Statement::Declaration => {
                self.world.may_write();
                Ok(())
            }
            Statement::Trap(_) => Ok(()),
        }
    }

    fn link(&mut self, on_success: bool, link: &Statement) -> Flow {
        let before = self.status;
        match before.known() {
            Some(succeeded) if succeeded != on_success => return Ok(()),
            None if !on_success => self.possibly(|shell| shell.statement(link))?,
            None => {
                let start = self.state.clone();
                // Whatever stops the link may never run, so the script goes on.
                let _stop = self.statement(link);
                if self.state.process != start.process || self.state.scopes != start.scopes {
                    self.world.record.presumes = true;
                    let end = self.state.clone().save();
                    self.state.process.presume_between(&start.save(), &end, Holds::Probably);
                }
            }
            Some(_) => self.statement(link)?,
        }
        self.status = if on_success { before.and(self.status) } else { before.or(self.status) };
        Ok(())
    }

    fn choose(&mut self, clauses: &[(Statement, Body)], otherwise: &[Statement]) -> Flow {
        let [(condition, body), rest @ ..] = clauses else { return self.run_body(otherwise) };
        let holds = self.value_of(condition)?.truth();
        self.branch(
            holds,
            |shell| shell.run_body(body),
            |shell| shell.nested(|| (), |shell| shell.choose(rest, otherwise)),
        )
    }

    /// A vague value may not be there at all, so its round may not run.
    pub(super) fn for_each(&mut self, values: Vec<Value>, mut round: impl FnMut(&mut Self, Value) -> Flow) -> Flow {
        for value in values {
            if !self.world.step() {
                break;
            }
            self.branch((!value.is_vague()).then_some(true), |shell| round(shell, value), |_| Ok(()))?;
        }
        Ok(())
    }

    /// Runs with `value` as `$_`.
    pub(super) fn with_current<T>(&mut self, value: Value, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variable("_");
        self.set_local("_", value);
        let result = run(self);
        self.set_local("_", outer);
        result
    }

    fn repeat(&mut self, repeat: &Loop) -> Flow {
        let round = |shell: &mut Self| {
            ignoring(Stop::Continue, shell.run_body(&repeat.body))?;
            shell.run_body(&repeat.advance)
        };
        let goes_on = |shell: &mut Self| match repeat.condition.first() {
            Some(condition) => Ok(shell.value_of(condition)?.truth().map(|holds| holds != repeat.until)),
            None => Ok(Some(true)),
        };
        self.run_body(&repeat.start)?;
        if repeat.runs_first {
            round(self)?;
        }
        for _ in 0..MAX_KNOWN_ROUNDS {
            let before = self.state.clone();
            let surprises = self.surprises;
            match goes_on(self)? {
                Some(true) if self.world.step() => round(self)?,
                Some(_) => return Ok(()),
                None => break,
            }
            // A loop that waits for something unknown could not show anything new.
            if self.surprises != surprises && self.state == before {
                break;
            }
        }
        for _ in 0..UNKNOWN_ROUNDS {
            let before = self.state.clone();
            if self.world.step() {
                self.possibly(|shell| round(shell).and_then(|()| goes_on(shell).map(drop)))?;
            }
            if self.state == before {
                break;
            }
        }
        Ok(())
    }

    fn switch(&mut self, operator: &str, clauses: &[(Option<Expr>, Body)]) -> Flow {
        let mut matched = Status::Failure;
        for (pattern, body) in clauses.iter().filter_map(|(pattern, body)| Some((pattern.as_ref()?, body))) {
            let current = self.variable("_");
            let holds = match self.evaluate(pattern)? {
                test @ Value::Block(_) => self.apply(&test, current)?.truth(),
                pattern => self.operate(operator, &current, &pattern).truth(),
            };
            matched = matched.or(holds.into());
            self.branch(holds, |shell| shell.run_body(body), |_| Ok(()))?;
        }
        let default = clauses.iter().find(|(pattern, _)| pattern.is_none()).map_or(&[][..], |(_, body)| body);
        self.branch(matched.known(), |_| Ok(()), |shell| shell.run_body(default))
    }

    fn attempt(&mut self, body: &[Statement], catches: &[Body]) -> Flow {
        let surprises = self.surprises;
        self.trying += 1;
        let flow = self.run_body(body);
        self.trying -= 1;
        let failed = matches!(flow, Err(Stop::Error | Stop::Throw)) && !catches.is_empty();
        let handle =
            |shell: &mut Self, catch: &Body| shell.with_current(Value::unknown(), |shell| shell.run_body(catch));
        if let [catch] = catches
            && failed
        {
            return handle(self, catch);
        } else if !failed && self.surprises == surprises && !self.world.screening() {
            return flow;
        }
        catches.iter().try_for_each(|catch| self.possibly(|shell| handle(shell, catch)))?;
        if catches.is_empty() { flow } else { Ok(()) }
    }
}

pub fn ignoring(ignored: Stop, flow: Flow) -> Flow {
    flow.or_else(|stop| if stop == ignored { Ok(()) } else { Err(stop) })
}

/// Whether an error action turns an error into a terminating one.
pub fn is_stop(action: &Value) -> bool {
    let action = action.text().to_lowercase();
    action == "1" || (action.len() > 1 && "stop".starts_with(&action))
}
