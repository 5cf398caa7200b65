//! Follows Windows PowerShell 5.1 and PowerShell 7.

mod binding;
mod cmdlets;
mod commands;
mod dotnet;
mod expressions;
mod members;
mod native;
mod operators;
mod parse;
mod paths;
mod statements;
mod syntax;
mod value;
mod variables;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use self::binding::Given;
use self::syntax::{Block, Stop};
use self::value::Value;
use self::variables::State;
use super::Programs;
use crate::model::{DoubtKind, Holds, Outcome, Output, Process, Script, Shell, Status, deeper};
use crate::world::World;
use crate::world::windows::System;

type Flow<T = ()> = Result<T, Stop>;

struct PowerShell<'w, 'a> {
    world: &'w mut World<'a>,
    programs: &'w dyn Programs,
    /// Windows PowerShell 5.1.
    legacy: bool,
    system: System,
    state: State,
    /// .NET resolves relative paths here: `Set-Location` does not move the process.
    start_directory: PathBuf,
    locations: Vec<PathBuf>,
    functions: HashMap<String, Rc<Block>>,
    aliases: HashMap<String, String>,
    /// What the running pipeline stage or block has put out so far, and what will become of it.
    out: Vec<Value>,
    output: Output,
    /// `$?`
    status: Status,
    /// How many `try` blocks are waiting for an error.
    trying: usize,
    /// Counts what may have raised an error or left a loop without our knowing.
    surprises: usize,
    /// The state before the first statement that a surprise could have kept from running.
    settled: Option<State>,
    depth: usize,
    /// Files that an earlier stage of the running pipeline has yet to read.
    streaming: Vec<PathBuf>,
    /// Files that 5.1 has decoded with the wrong code page.
    misread: Vec<PathBuf>,
    regexes: HashMap<String, Option<regex::Regex>>,
}

pub(super) fn run(
    world: &mut World,
    programs: &dyn Programs,
    edition: Shell,
    script: &Script,
    process: &mut Process,
) -> Outcome {
    let legacy = edition == Shell::Powershell;
    let mut shell = PowerShell {
        world,
        programs,
        legacy,
        system: if legacy || cfg!(windows) { System::Windows } else { System::Unix },
        state: State::restore(process),
        start_directory: process.cwd.clone(),
        locations: Vec::new(),
        functions: HashMap::new(),
        aliases: HashMap::new(),
        out: Vec::new(),
        output: script.output,
        status: Status::Success,
        trying: 0,
        surprises: 0,
        settled: None,
        depth: 0,
        streaming: Vec::new(),
        misread: Vec::new(),
        regexes: HashMap::new(),
    };
    let Some(block) = shell.parse(script.text) else { return Outcome::unknown() };
    if let Some(file) = &script.file {
        shell.enter_file(file);
    }
    let args = script.args.iter().map(Given::from_word).collect();
    let input = Some(Value::lines(script.stdin.clone())).filter(|lines| !lines.is_empty());
    let flow = shell.invoke(&block, args, input);
    let status = if matches!(flow, Err(Stop::Error | Stop::Throw)) { Status::Failure } else { shell.status };
    let mut end = shell.state.save();
    // An error that we did not foresee may have ended the script early.
    if let Some(settled) = shell.settled {
        end.presume_between(&settled.save(), &end.clone(), Holds::IfSucceeded);
    }
    *process = end;
    Outcome::printing(status, value::as_lines(&shell.out)).read_only()
}

impl PowerShell<'_, '_> {
    fn parse(&mut self, text: &str) -> Option<Block> {
        match parse::script(text) {
            Ok(block) => return Some(block),
            Err(parse::Error::Syntax) => {
                self.world.doubt(DoubtKind::Unparsed, text!(analysis::unparsed, language = "PowerShell"));
            }
            Err(parse::Error::TooNested) => self.too_nested(),
        }
        None
    }

    fn too_nested(&mut self) {
        self.world.doubt_too_nested();
    }

    /// Runs one level of the syntax deeper, unless that is past the limit.
    fn nested<T>(&mut self, too_deep: impl FnOnce() -> T, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        deeper(|| run(self)).unwrap_or_else(|| {
            self.too_nested();
            Ok(too_deep())
        })
    }

    fn unknown_code(&mut self) {
        self.world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
        self.emit(Value::unknown());
    }

    /// A method that we do not follow may write to the files that it is given.
    fn unknown_method(&mut self, args: &[Value]) {
        self.world.may_write();
        let process = Process { cwd: self.start_directory.clone(), env: self.state.process.env.clone() };
        self.world.mention_files(&process, &args.iter().map(Value::text).collect::<Vec<_>>());
    }

    /// A list goes down a pipeline one member at a time.
    fn emit(&mut self, value: impl Into<Value>) {
        match value.into() {
            Value::List(values) => self.out.extend_from_slice(&values),
            value => self.out.push(value),
        }
    }

    fn capture(&mut self, output: Output, run: impl FnOnce(&mut Self) -> Flow) -> (Flow, Vec<Value>) {
        let outer = (std::mem::take(&mut self.out), std::mem::replace(&mut self.output, output));
        let flow = run(self);
        self.output = outer.1;
        (flow, std::mem::replace(&mut self.out, outer.0))
    }

    fn collect(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow<Vec<Value>> {
        let (flow, values) = self.capture(Output::Read, run);
        flow.map(|()| values)
    }
}
