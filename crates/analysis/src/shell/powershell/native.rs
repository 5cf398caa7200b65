//! Starts a program. Up to version 7.2, PowerShell always builds its command line without escaping quotes. Later
//! versions do so for cmd and batch files.

use super::binding::Given;
use super::commands::Input;
use super::value::{
    Value, {self},
};
use super::{Flow, PowerShell};
use crate::model::{Invocation, Outcome, Status, Word, command_line, is_batch_file, program_name};
use crate::world::windows::{System, Wildcard};
use crate::world::{Kind, Links};

impl PowerShell<'_, '_> {
    pub(super) fn native(&mut self, program: Word, args: &[Given], input: Input) -> Flow {
        let program = self.program_path(&program);
        let name = program_name(&program);
        let block = args.iter().position(|arg| matches!(arg, Given::Value(Value::Block(_))));
        if let Some(at) = block.filter(|_| matches!(name.as_str(), "pwsh" | "powershell")) {
            // A script block reaches another PowerShell whole, so no quoting applies.
            let code = Value::collected(args[at].as_values()).text();
            let call = Invocation::new(vec![program, "-Command".into(), code], &self.state.process);
            let outcome = self.programs.run(self.world, &Invocation { output: self.output, ..call });
            self.finish_program(outcome);
            return Ok(());
        }
        let reads_own_line = name == "cmd" || is_batch_file(&program);
        let passing = self.variable("psnativecommandargumentpassing").text();
        let is_legacy = self.legacy || reads_own_line || passing.eq_ignore_ascii_case("legacy");
        let mut words = vec![program];
        let mut line = Vec::new();
        for arg in args {
            if let Given::Verbatim(text) = arg {
                let text = self.expand_percents(text);
                words.extend(command_line::split(&text));
                line.push(text);
                continue;
            }
            for word in self.native_words(arg, !reads_own_line) {
                line.push(command_line::quote_legacy(&word, !self.legacy));
                words.push(word);
            }
        }
        let call = Invocation::new(words, &self.state.process);
        let call = Invocation { stdin: value::as_lines(&input.unwrap_or_default()), output: self.output, ..call };
        // Which version 7 it is cannot be told, and `\"` is how a quote is written for the early ones.
        if !is_legacy && passing.is_empty() && call.args().iter().any(|word| word.contains("\\\"")) {
            self.programs.start(self.world, &call, &line.join(" "));
        }
        let outcome = if is_legacy {
            self.programs.start(self.world, &call, &line.join(" "))
        } else {
            self.programs.run(self.world, &call)
        };
        self.finish_program(outcome);
        Ok(())
    }

    fn finish_program(&mut self, outcome: Outcome) {
        self.status = outcome.status;
        self.surprises += usize::from(outcome.status != Status::Success);
        self.update("lastexitcode", (outcome.status == Status::Success).then_some(0.0).into());
        self.out.extend(Value::lines(outcome.stdout));
    }

    /// A path may use backslashes anywhere, and on Windows leave out a batch file's extension.
    fn program_path(&mut self, program: &str) -> Word {
        let path = self.expand_home(program).replace('\\', "/");
        let lacks_extension = path.rsplit_once('/').is_some_and(|(_, name)| !name.contains('.'));
        if lacks_extension && self.system == System::Windows && !path.contains("node_modules") {
            for file in [format!("{path}.bat"), format!("{path}.cmd")] {
                if self.place(&file, Links::Follow).kind == Kind::File {
                    return file.into();
                }
            }
        }
        path.into()
    }

    fn native_words(&mut self, arg: &Given, may_expand: bool) -> Vec<Word> {
        let values = arg.as_values().into_iter().flat_map(|value| value.elements()).flat_map(|value| value.elements());
        let mut words = Vec::new();
        for value in values {
            match value {
                Value::Text(_) if may_expand && matches!(arg, Given::Value(_)) => words.extend(self.glob(value.text())),
                _ => words.push(value.text()),
            }
        }
        words
    }

    /// Outside Windows, PowerShell expands wildcards and `~` for programs that expect a shell to have done so.
    fn glob(&mut self, word: Word) -> Vec<Word> {
        let word = if self.legacy { word } else { Word(self.expand_home(&word)) };
        if self.system == System::Windows || word.contains('\\') || Wildcard::powershell(&word).literal().is_some() {
            return vec![word];
        }
        let process = self.state.process.clone();
        let options = crate::world::GlobOptions { ignore_case: true, ..Default::default() };
        Some(self.world.glob(&process, &word, options)).filter(|found| !found.is_empty()).unwrap_or(vec![word])
    }

    /// After `--%`, only `%NAME%` is expanded.
    fn expand_percents(&self, text: &str) -> String {
        let mut parts = text.split('%').peekable();
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        while let Some(name) = parts.next() {
            match self.variable(&format!("env:{name}")) {
                value if value == Value::Null || parts.peek().is_none() => expanded.extend(["%", name]),
                value => expanded.extend([&value.text(), parts.next().unwrap_or_default()]),
            }
        }
        expanded
    }
}
