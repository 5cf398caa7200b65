//! Follows a bash script as bash would run it. rable parses the commands; words are lexed here, because its
//! word trees lose the quoting and stop two substitutions deep.

mod arithmetic;
mod braces;
mod builtins;
mod command;
mod condition;
mod control;
mod expand;
mod lexer;
mod parameter;
mod program;
mod redirect;
mod state;
mod variables;

use std::rc::Rc;

use program::Program;
use state::State;

use super::Programs;
use crate::model::{Content, DoubtKind, Holds, Outcome, Output, Process, Script, Status, Word, deeper};
use crate::world::World;

/// How much text may be parsed again in search of the lines ahead of a syntax error.
const MAX_RETRIED_BYTES: usize = 4 << 20;

/// Why the statements after the current one are skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Jump {
    Break(u32),
    Continue(u32),
    Return,
    Exit,
}

struct Bash<'w, 'a> {
    world: &'w mut World<'a>,
    programs: &'w dyn Programs,
    state: State,
    program: Rc<Program>,
    /// Where the current simple command is in `program`.
    statement: std::ops::Range<usize>,
    stdin: Content,
    stdout: Content,
    output: Output,
    jump: Option<Jump>,
    /// A branch that may not be taken has jumped, so the loop around it may have ended.
    may_have_jumped: bool,
    /// The status of the current command is tested, so `set -e` does not act on it.
    tested: bool,
    depth: usize,
}

/// `options` are as `set` takes them, such as the `-e` of `bash -e script`.
pub fn run(
    world: &mut World,
    programs: &dyn Programs,
    script: &Script,
    process: &mut Process,
    options: &[Word],
) -> Outcome {
    let mut bash = Bash {
        world,
        programs,
        state: State::new(process.clone(), script),
        program: Rc::default(),
        statement: 0..0,
        stdin: script.stdin.clone(),
        stdout: Content::default(),
        output: script.output,
        jump: None,
        may_have_jumped: false,
        tested: false,
        depth: 0,
    };
    bash.set(options);
    let start = bash.state.clone();
    let status = bash.run_text(script.text, 0);
    if bash.may_have_jumped {
        bash.state.presume_since(&start, Holds::Probably);
    }
    bash.run_exit_trap();
    *process = bash.state.into_process();
    Outcome::printing(status, bash.stdout).read_only()
}

impl Bash<'_, '_> {
    /// `offset` is where `text` begins in the script that the world was last told of.
    fn run_text(&mut self, text: &str, offset: usize) -> Status {
        match Program::parse(text, offset) {
            Ok(program) => self.run_program(Rc::new(program)),
            Err((kind, reason)) => {
                // bash runs each line before it reads the next, so those ahead of a syntax error do run.
                let ends = text.rmatch_indices('\n').take(if kind == DoubtKind::Unparsed {
                    MAX_RETRIED_BYTES / text.len()
                } else {
                    0
                });
                let in_time = ends.take_while(|_| !self.world.disk.out_of_time());
                if let Some(head) = in_time.filter_map(|(end, _)| Program::parse(&text[..end], offset).ok()).next() {
                    self.run_program(Rc::new(head));
                }

                self.world.begin_statement(text, offset..offset + text.len());
                self.world.doubt(kind, reason);
                Status::Unknown
            }
        }
    }

    fn run_program(&mut self, program: Rc<Program>) -> Status {
        let outer = (std::mem::replace(&mut self.program, program.clone()), self.statement.clone());
        let status =
            program.nodes.iter().fold(Status::Success, |last, node| if self.stopped() { last } else { self.run(node) });
        (self.program, self.statement) = outer;
        status
    }

    /// Runs text in this shell, as `eval`, `source` and traps do.
    fn run_nested(&mut self, text: &str) -> Status {
        let Some(entered) = self.world.begin_script(text) else { return Status::Unknown };
        let status = self.run_text(text, 0);
        self.world.end_script(entered);
        status
    }

    fn run_exit_trap(&mut self) {
        if let Some(trap) = self.state.exit_trap.take() {
            self.jump = None;
            self.run_nested(&trap);
        }
    }

    fn stopped(&self) -> bool {
        self.jump.is_some() || self.world.halted()
    }

    fn print(&mut self, content: Content) {
        if self.output != Output::Ignored {
            self.stdout.append(content);
        }
    }

    /// Runs `inner` one level deeper, unless that is past the limit.
    fn nested<T>(&mut self, too_deep: T, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = deeper(|| inner(self));
        self.depth -= 1;
        result.unwrap_or_else(|| {
            self.world.doubt_too_nested();
            too_deep
        })
    }

    fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = self.state.clone();
        self.state.exit_trap = None;
        let status = inner(self);
        self.run_exit_trap();
        self.state = outer;
        self.jump = None;
        status
    }

    /// Runs `inner` and takes what it prints.
    fn capture(&mut self, output: Output, inner: impl FnOnce(&mut Self) -> Status) -> (Status, Content) {
        let outer = (std::mem::take(&mut self.stdout), std::mem::replace(&mut self.output, output));
        let status = inner(self);
        self.output = outer.1;
        (status, std::mem::replace(&mut self.stdout, outer.0))
    }
}
