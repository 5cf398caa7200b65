//! Follows cmd, on a command line and in batch files.

mod builtins;
mod control;
mod expand;
mod files;
mod parse;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

pub(super) use self::expand::spelling;
use self::parse::{Command, Mode, Redirect};
use super::Programs;
use crate::model::{Content, DoubtKind, Outcome, Output, Process, Script, Status, Word, deeper};
use crate::world::windows::System;
use crate::world::{Links, World};

/// The line that does what `cmd /v` does.
pub const DELAYED: &str = "setlocal enabledelayedexpansion\n";

/// Where the script goes on instead of the next command.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Jump {
    Label(String),
    Return,
    Exit,
}

type Flow = Result<(), Jump>;

struct Cmd<'w, 'a> {
    world: &'w mut World<'a>,
    programs: &'w dyn Programs,
    process: Process,
    lines: Rc<[(Range<usize>, String)]>,
    labels: BTreeMap<String, usize>,
    /// `%0` and the arguments. `None` on a command line.
    args: Option<Vec<String>>,
    loop_variables: Vec<(char, String)>,
    delayed: bool,
    status: Status,
    directories: Vec<PathBuf>,
    locals: Vec<(Process, bool)>,
    /// Jumps that may or may not be taken, to be followed once the other way has ended.
    postponed: Vec<(String, Process)>,
    calls: usize,
    span: Range<usize>,
    stdin: Content,
    stdout: Content,
    output: Output,
}

pub(super) fn run(world: &mut World, programs: &dyn Programs, script: &Script, process: &mut Process) -> Outcome {
    let mut start = 0;
    let lines = script.text.split_inclusive('\n').map(|line| {
        start += line.len();
        (start - line.len()..start, line.replace(['\r', '\n'], ""))
    });
    let lines: Rc<[(Range<usize>, String)]> = lines.collect();
    let label = |line: &str| Some(parse::words(line.trim_start().strip_prefix(':')?).first()?.to_lowercase());
    let labels = lines.iter().enumerate().rev().filter_map(|(at, (_, line))| Some((label(line)?, at))).collect();
    let line = Word::join(script.args, " ");
    let args = script.file.as_ref().map(|file| [file.as_str()].into_iter().chain(parse::words(&line)));
    let mut cmd = Cmd {
        world,
        programs,
        process: process.clone(),
        lines,
        labels,
        args: args.map(|args| args.map(str::to_owned).collect()),
        loop_variables: Vec::new(),
        delayed: false,
        status: Status::Success,
        directories: Vec::new(),
        locals: Vec::new(),
        postponed: Vec::new(),
        calls: 0,
        span: 0..0,
        stdin: script.stdin.clone(),
        stdout: Content::default(),
        output: script.output,
    };
    // However the script leaves, it has ended.
    let _ = cmd.run_from(0);
    *process = cmd.locals.into_iter().next().filter(|_| cmd.args.is_some()).map_or(cmd.process, |(outer, _)| outer);
    Outcome::printing(cmd.status, cmd.stdout).read_only()
}

impl Cmd<'_, '_> {
    /// Follows the script or a subroutine to its end, by every way that it may take.
    fn run_from(&mut self, start: usize) -> Flow {
        let outer = std::mem::take(&mut self.postponed);
        let mut visited = Visits::default();
        let mut flow = self.run_lines(start, &mut visited);
        while let Some((label, process)) = self.postponed.pop() {
            let other = std::mem::replace(&mut self.process, process);
            if let Some(start) = self.jump_to(&label, &mut visited) {
                flow = flow.or(self.run_lines(start, &mut visited));
            }
            self.process.merge(&other);
        }
        self.postponed = outer;
        flow
    }

    fn run_lines(&mut self, mut next: usize, visited: &mut Visits) -> Flow {
        let lines = self.lines.clone();
        while let Some((span, line)) = lines.get(next).filter(|_| !self.world.halted()) {
            next += 1;
            let first = self.expand(line, '%');
            let command = parse::line(&first, &mut || {
                next += 1;
                Some(self.expand(&lines.get(next - 1)?.1, '%'))
            });
            self.span = span.start..lines[next.min(lines.len()) - 1].0.end;
            let command = match command {
                Ok(command) => command,
                Err(error) => {
                    self.world.begin_statement(line, self.span.clone());
                    match error {
                        parse::Error::TooNested => self.world.doubt_too_nested(),
                        parse::Error::Syntax => {
                            self.world.doubt(DoubtKind::Unparsed, text!(analysis::unparsed, language = "cmd"))
                        }
                    }
                    continue;
                }
            };
            match self.execute(&command) {
                Ok(()) => {}
                Err(Jump::Exit) => return Err(Jump::Exit),
                Err(Jump::Return) => break,
                Err(Jump::Label(label)) => next = self.jump_to(&label, visited).unwrap_or(lines.len()),
            }
        }
        Ok(())
    }

    /// `None` if the label is missing, or if coming back to it could show nothing new.
    fn jump_to(&mut self, label: &str, visited: &mut Visits) -> Option<usize> {
        if label.contains(crate::model::HOLE) {
            self.postponed.extend(self.labels.keys().map(|label| (label.clone(), self.process.clone())));
        }
        let line = *self.labels.get(label)?;
        let state = format!("{:?}{:?}", self.process, self.args);
        (visited.insert((line, state)) && self.world.step()).then_some(line)
    }

    fn execute(&mut self, command: &Command) -> Flow {
        deeper(|| self.execute_here(command)).unwrap_or_else(|| {
            self.world.doubt_too_nested();
            Ok(())
        })
    }

    fn execute_here(&mut self, command: &Command) -> Flow {
        if self.world.halted() {
            return Err(Jump::Exit);
        }
        match command {
            Command::Simple(text, redirects) => {
                let text = self.expand_late(text);
                self.world.begin_statement(text.trim(), self.span.clone());
                self.redirected(redirects, |cmd| cmd.simple(&text))
            }
            Command::Group(commands, redirects) => self.redirected(redirects, |cmd| cmd.sequence("&", commands)),
            Command::List("|", commands) => self.pipeline(commands),
            Command::List(operator, commands) => self.sequence(operator, commands),
            Command::If { words, then, otherwise } => self.choose(words, then, otherwise.as_deref()),
            Command::For { options, variable, set, body } => self.repeat(options, *variable, set, body),
        }
    }

    fn sequence(&mut self, operator: &str, commands: &[Command]) -> Flow {
        for (index, command) in commands.iter().enumerate() {
            let before = self.status;
            match (operator, before) {
                _ if index == 0 => self.execute(command)?,
                ("&&", Status::Failure) | ("||", Status::Success) => break,
                ("||", Status::Unknown) => {
                    self.possibly(command);
                    self.status = before.or(self.status);
                }
                ("&&", Status::Unknown) => {
                    let start = self.process.clone();
                    let flow = self.execute(command);
                    self.postpone(flow);
                    self.world.record.presumes |= self.process != start;
                    self.status = before.and(self.status);
                }
                _ => self.execute(command)?,
            }
        }
        Ok(())
    }

    /// Each part runs in a process of its own.
    fn pipeline(&mut self, commands: &[Command]) -> Flow {
        let process = self.process.clone();
        let stdin = self.stdin.clone();
        for (index, command) in commands.iter().enumerate() {
            let output = if index + 1 < commands.len() { Output::Read } else { self.output };
            self.stdin = self.capture(output, |cmd| cmd.execute(command)).1;
            self.process = process.clone();
        }
        self.stdout.append(std::mem::replace(&mut self.stdin, stdin));
        Ok(())
    }

    fn capture(&mut self, output: Output, run: impl FnOnce(&mut Self) -> Flow) -> (Flow, Content) {
        let outer = (std::mem::take(&mut self.stdout), std::mem::replace(&mut self.output, output));
        let flow = run(self);
        self.output = outer.1;
        (flow, std::mem::replace(&mut self.stdout, outer.0))
    }

    fn redirected(&mut self, redirects: &[Redirect], run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let stdin = self.stdin.clone();
        let mut sink = None;
        for redirect in redirects {
            let target = parse::unquote(&self.expand_late(&redirect.target));
            let file = System::Windows.find(self.world, &self.process, &target, Links::Follow);
            let opened = match redirect.mode {
                Mode::Read => {
                    self.stdin = self.world.read(&file);
                    continue;
                }
                Mode::Write => self.world.write(&file, Content::default()),
                Mode::Append => self.world.append(&file, Content::default()),
            };
            if opened == Status::Failure {
                self.status = opened;
                return Ok(());
            } else if redirect.takes_output {
                sink = Some(file.path);
            }
        }
        let flow = if let Some(file) = sink {
            let (flow, content) = self.capture(Output::Stored, run);
            self.world.fill(&file, content);
            flow
        } else {
            run(self)
        };
        self.stdin = stdin;
        flow
    }
}

type Visits = HashSet<(usize, String)>;
