//! Pipelines, and the calls in them: of functions, script blocks and script files.

use super::binding::{Call, Formal, Given};
use super::statements::ignoring;
use super::syntax::{Action, Arg, Block, Expr, Redirect, Stage, Stop};
use super::value::{
    Value, {self},
};
use super::{Flow, PowerShell, cmdlets};
use crate::model::{Content, HOLE, MAX_NESTING, Output, Status, Word};
use crate::world::{Kind, Links, Place, ScriptFile};

pub type Input = Option<Vec<Value>>;

impl PowerShell<'_, '_> {
    /// Each stage runs to its end before the next begins, which shows only where two stages share a file.
    pub(super) fn pipeline(&mut self, stages: &[Stage]) -> Flow {
        let mut sinks = Vec::new();
        for stage in stages {
            self.world.begin_statement(stage.source.text(), stage.source.span.clone());
            sinks.push(self.open_redirects(&stage.redirects)?);
        }
        let streaming = self.streaming.len();
        let mut input = None;
        let mut flow = Ok(());
        let mut status = Status::Success;
        for (index, (stage, sink)) in stages.iter().zip(sinks).enumerate() {
            let output = match sink {
                Some(Some(_)) => Output::Stored,
                Some(None) => Output::Ignored,
                None if index + 1 < stages.len() => Output::Read,
                None => self.output,
            };
            let (ended, mut values) = self.capture(output, |shell| shell.stage(stage, input.take()));
            if let Some(file) = sink.as_ref().and_then(Option::as_ref) {
                self.world.fill(&file.path, value::as_lines(&values));
            }
            values.truncate(if sink.is_some() { 0 } else { usize::MAX });
            flow = flow.and(ended);
            status = status.and(self.status);
            // What was put out before an error has already gone down the pipeline.
            let is_over = flow.is_err() && values.is_empty();
            input = Some(Value::list(values).elements());
            if is_over {
                break;
            }
        }
        self.streaming.truncate(streaming);
        self.status = status;
        let is_wanted = self.output != Output::Ignored;
        self.out.extend(input.into_iter().flatten().filter(|_| is_wanted));
        flow
    }

    /// Files are emptied before any stage runs. If the output is redirected, gives the file that takes it, if any.
    fn open_redirects(&mut self, redirects: &[Redirect]) -> Flow<Option<Option<Place>>> {
        let mut sink = None;
        for Redirect { takes_output, appends, target } in redirects {
            let target = self.evaluate(target)?.text();
            let file = if target.is_empty() { None } else { Some(self.one_place(&target, false, Links::Follow)?) };
            if let Some(file) = &file {
                let opened =
                    if *appends { self.world.append(file, "".into()) } else { self.world.write(file, "".into()) };
                if opened == Status::Failure {
                    return Err(Stop::Error);
                }
            }
            if *takes_output {
                sink = Some(file);
            } else if let Some(file) = file {
                self.world.fill(&file.path, Content::unknown());
            }
        }
        Ok(sink)
    }

    fn stage(&mut self, stage: &Stage, input: Input) -> Flow {
        let name_statement =
            |shell: &mut Self| shell.world.begin_statement(stage.source.text(), stage.source.span.clone());
        match &stage.action {
            Action::Value(expr) => {
                name_statement(self);
                let value = self.evaluate(expr)?;
                self.status = Status::Success;
                let is_silent = match expr {
                    Expr::Increment(..) | Expr::Member(_, _, Some(_)) | Expr::Cast(..) => {
                        value == Value::Null || matches!(expr, Expr::Increment(..))
                    }
                    _ => false,
                };
                if !is_silent {
                    self.emit(value);
                }
                Ok(())
            }
            Action::Command { name, args, dotted } => {
                let name = self.evaluate(name)?;
                let args = self.arguments(args)?;
                name_statement(self);
                self.status = Status::Success;
                self.command(&name, args, input, *dotted)
            }
        }
    }

    fn arguments(&mut self, args: &[Arg]) -> Flow<Vec<Given>> {
        let mut given = Vec::new();
        for arg in args {
            match arg {
                Arg::Parameter(name, value) => {
                    given.push(Given::Parameter(
                        name.clone(),
                        value.as_ref().map(|value| self.evaluate(value)).transpose()?,
                    ));
                }
                Arg::Value(expr @ (Expr::Text(_) | Expr::Joined(_))) => given.push(Given::Quoted(self.evaluate(expr)?)),
                Arg::Value(expr) => given.push(Given::Value(self.evaluate(expr)?)),
                Arg::Verbatim(text) => given.push(Given::Verbatim(text.clone())),
                Arg::Splat(name) => match self.variable(name) {
                    Value::Table(entries) => {
                        given.extend(entries.iter().map(|(name, value)| match name.contains(HOLE) {
                            true => Given::Anything,
                            false => Given::Parameter(name.clone(), Some(value.clone())),
                        }))
                    }
                    value if value.is_vague() => given.push(Given::Anything),
                    value if name == "args" => {
                        given.extend(value.elements().iter().map(|arg| Given::from_word(&arg.text())))
                    }
                    value => given.extend(value.elements().into_iter().map(Given::Value)),
                },
            }
        }
        Ok(given)
    }

    pub(super) fn command(&mut self, name: &Value, args: Vec<Given>, input: Input, dotted: bool) -> Flow {
        let scoped = |shell: &mut Self, run: Box<dyn FnOnce(&mut Self) -> Flow + '_>| {
            if dotted { run(shell) } else { shell.in_new_scope(run) }
        };
        if let Value::Block(block) = name {
            return scoped(self, Box::new(|shell| shell.invoke(block, args, input)));
        } else if name.is_vague() {
            self.unknown_code();
            return Ok(());
        }
        let written = name.text();
        let lower = written.to_lowercase();
        let name = self.full_name(&lower);
        if let Some(function) = self.functions.get(&lower).or(self.functions.get(&name)).cloned() {
            return scoped(self, Box::new(|shell| shell.invoke(&function, args, input)));
        } else if cmdlets::exists(&name) {
            return cmdlets::run(self, &name, args, input);
        } else if let Some(file) = self.script_file(&written) {
            return scoped(self, Box::new(|shell| shell.run_file(&file, args, input)));
        }
        let program = if self.aliases.contains_key(&lower) { Word(name) } else { written };
        self.native(program, &args, input)
    }

    /// A path may leave out the `.ps1`.
    fn script_file(&mut self, name: &str) -> Option<Place> {
        let process = self.state.process.clone();
        let name = self.expand_home(name);
        if name.to_lowercase().ends_with(".ps1") && !name.contains("node_modules") {
            return Some(self.system.find(self.world, &process, &name, Links::Follow));
        }
        let (_, last) = name.rsplit_once(['/', '\\'])?;
        (!last.contains('.') && !name.contains("node_modules") && self.world.may_look()).then_some(())?;
        let file = self.system.find(self.world, &process, &format!("{name}.ps1"), Links::Follow);
        (file.kind == Kind::File).then_some(file)
    }

    pub(super) fn run_file(&mut self, file: &Place, args: Vec<Given>, input: Input) -> Flow {
        // A virtual environment's activation script only sets variables.
        if file.name().eq_ignore_ascii_case("activate.ps1") {
            self.world.may_write();
            return Ok(());
        }
        match self.world.read_script(file) {
            ScriptFile::Text(text) => {
                let outer = ["psscriptroot", "pscommandpath"].map(|name| (name, self.variable(name)));
                self.enter_file(&file.word());
                let flow = ignoring(Stop::Exit, self.run_text(&text, args, input));
                outer.into_iter().for_each(|(name, value)| self.set_local(name, value));
                flow
            }
            ScriptFile::Missing => Err(Stop::Error),
            ScriptFile::Opaque => {
                self.emit(Value::unknown());
                Ok(())
            }
        }
    }

    /// Follows more code in this same session.
    pub(super) fn run_text(&mut self, text: &str, args: Vec<Given>, input: Input) -> Flow {
        let Some(caller) = self.world.begin_script(text) else { return Ok(()) };
        let flow = self.parse(text).map_or(Ok(()), |block| self.invoke(&block, args, input));
        self.world.end_script(caller);
        flow
    }

    /// Runs a block in the current scope, with its parameters bound.
    pub(super) fn invoke(&mut self, block: &Block, args: Vec<Given>, input: Input) -> Flow {
        self.deeper(|shell| {
            shell.bind_parameters(block, args)?;
            shell.run_body(&block.begin)?;
            if let Some(process) = &block.process {
                let Some(input) = input.clone() else { return shell.run_body(process).and(shell.run_body(&block.end)) };
                shell.for_each(input, |shell, value| {
                    for param in block.params.iter().filter(|param| param.from_pipeline) {
                        shell.set_local(&param.name, value.clone());
                    }
                    shell.with_current(value, |shell| ignoring(Stop::Return, shell.run_body(process)))
                })?;
            }
            shell.set_local("input", Value::list(input.unwrap_or_default()));
            shell.run_body(&block.end)
        })
    }

    fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.depth >= MAX_NESTING {
            self.too_nested();
            return Ok(());
        } else if self.depth > 0 && !self.world.step() {
            return Ok(());
        }
        self.depth += 1;
        let flow = run(self);
        self.depth -= 1;
        ignoring(Stop::Return, flow)
    }

    fn bind_parameters(&mut self, block: &Block, args: Vec<Given>) -> Flow {
        let formals = block.params.iter().map(|param| {
            let is_switch = param.types.iter().any(|name| name == "switch");
            Formal { names: &param.name, is_switch, is_positional: !is_switch }
        });
        let passed_on = args.iter().flat_map(Given::as_values).collect();
        let mut call = Call::bind_function(&formals.collect::<Vec<_>>(), args);
        if call.has("whatif") && block.source.text().to_lowercase().contains("supportsshouldprocess") {
            self.set_local("whatifpreference", true.into());
        }
        for param in &block.params {
            let value = match (call.get(&param.name), &param.default) {
                (Some(value), _) => value.clone(),
                _ if call.open => Value::unknown(),
                (None, Some(default)) => self.evaluate(default)?,
                // PowerShell would ask for it, and has nobody to ask.
                _ if param.is_mandatory() && !param.from_pipeline => return Err(Stop::Error),
                _ => Value::Null,
            };
            let value = param.types.iter().fold(value, |value, name| self.cast(name, value));
            self.assign(&param.name, value)?;
        }
        self.set_local(
            "args",
            Value::list(if block.params.is_empty() { passed_on } else { std::mem::take(&mut call.rest) }),
        );
        if !block.params.is_empty() {
            self.set_local("psboundparameters", Value::table(call.values));
        }
        Ok(())
    }

    /// Runs a script block for one object, in the current scope, as `ForEach-Object` does.
    pub(super) fn run_for(&mut self, block: &Value, current: Value) -> Flow {
        let Value::Block(block) = block else {
            self.unknown_code();
            return Ok(());
        };
        self.with_current(current, |shell| {
            shell.deeper(|shell| shell.run_body(block.process.as_ref().unwrap_or(&block.end)))
        })
    }

    pub(super) fn apply(&mut self, block: &Value, current: Value) -> Flow<Value> {
        self.collect(|shell| shell.run_for(block, current)).map(Value::collected)
    }
}
