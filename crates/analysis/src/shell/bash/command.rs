//! A simple command: its assignments, its words, and who runs it.

use std::ops::Range;
use std::rc::Rc;

use rable::Node;

use super::expand::raw;
use super::program::Program;
use super::{Bash, Jump, lexer};
use crate::model::{Invocation, Output, Status, Word, program_name};
use crate::world::Caveat;

impl Bash<'_, '_> {
    pub(super) fn begin_statement(&mut self, span: Range<usize>) {
        let offset = self.program.offset;
        self.world.begin_statement(&self.program.text[span.clone()], offset + span.start..offset + span.end);
        self.statement = span;
    }

    pub(super) fn run_command(&mut self, assignments: &[Node], words: &[Node], redirects: &[Node]) -> Status {
        self.state.substituted.clear();
        if let Some((name, operands)) = words.split_first()
            && matches!(raw(name), "export" | "local" | "declare" | "typeset" | "readonly")
        {
            return self.redirected(redirects, |bash| bash.declare(raw(name), operands));
        }
        let expanded: Vec<Word> = words.iter().flat_map(|word| self.expand(raw(word))).collect();
        if expanded.is_empty() {
            let substitutes = assignments.iter().any(|assignment| raw(assignment).contains(['(', '`']));
            assignments.iter().for_each(|assignment| self.assign(raw(assignment)));
            let status = if substitutes { self.state.status } else { Status::Success };
            return self.redirected(redirects, |_| status);
        }
        for word in words.iter().filter(|_| !self.state.carried.is_empty()) {
            let named = raw(word)
                .split('$')
                .skip(1)
                .map(|after| after.trim_start_matches('{'))
                .map(|after| &after[..lexer::name_length(after)]);
            let carried = named.filter_map(|name| self.state.carried.get(name)).flatten().cloned().collect::<Vec<_>>();
            self.state.substituted.extend(carried);
        }
        self.redirected(redirects, |bash| {
            if assignments.is_empty() {
                return bash.call(expanded);
            }
            let names = assignments.iter().map(raw).map(|assignment| &assignment[..lexer::name_length(assignment)]);
            let before: Vec<_> = names.map(|name| (name, bash.state.get_all(name))).collect();
            for (assignment, (name, _)) in assignments.iter().zip(&before) {
                bash.assign(raw(assignment));
                bash.state.export(name);
            }
            let status = bash.call(expanded);
            before.into_iter().for_each(|(name, values)| bash.state.restore(name, values));
            status
        })
    }

    fn call(&mut self, words: Vec<Word>) -> Status {
        if self.stopped() {
            return Status::Failure;
        }
        match self.function(&words[0]) {
            Some(body) => self.call_function(body, words),
            None => self.call_program(words),
        }
    }

    /// A builtin or an external program, passing over any function of that name.
    pub(super) fn call_program(&mut self, words: Vec<Word>) -> Status {
        if let Some(status) = self.builtin(&words) {
            return status;
        }
        let prints_words = matches!(words[0].as_str(), "echo" | "printf");
        // A program inherits the shell's input, but few read it, so it is left for the next `read`.
        let call =
            Invocation { words, process: self.state.process.clone(), stdin: self.stdin.clone(), output: self.output };
        let start = self.world.copy_mark();
        let programs = self.programs;
        let caveat = garbles_switches(&call).then_some(Caveat::MayFail);
        let mut outcome = self.world.copying(caveat, |world| programs.run(world, &call));
        // A failure ends the script, or the script looks at the status itself.
        let copied = self.world.copy_mark() != start;
        if copied && ((self.state.options.exit_on_error && !self.tested) || self.program.text.contains("$?")) {
            self.world.trust_copies(start);
        }
        if prints_words && self.output != Output::Ignored {
            outcome.stdout.carries.append(&mut self.state.substituted);
        }
        self.print(outcome.stdout);
        outcome.status
    }

    fn call_function(&mut self, body: Rc<Program>, mut words: Vec<Word>) -> Status {
        if !self.world.step() {
            return Status::Unknown;
        }
        let outer =
            (std::mem::replace(&mut self.state.args, words.split_off(1)), std::mem::take(&mut self.state.shadowed));
        let may_have_jumped = std::mem::replace(&mut self.may_have_jumped, false);
        let status = self.run_program(body);
        self.jump.take_if(|jump| *jump == Jump::Return);
        for (name, values) in std::mem::replace(&mut self.state.shadowed, outer.1).into_iter().rev() {
            self.state.restore(&name, values);
        }
        self.state.args = outer.0;
        // An earlier `return` that may have been taken had a status of its own.
        let uncertain = self.may_have_jumped;
        self.may_have_jumped |= may_have_jumped;
        if uncertain { Status::Unknown } else { status }
    }
}

/// Git Bash hands a Windows program `E:/` for `/E`, unless the slash is doubled or conversion is off. WSL never does.
fn garbles_switches(call: &Invocation) -> bool {
    let is_switch = |word: &Word| word.strip_prefix('/').is_some_and(|name| !name.contains('/'));
    let is_off = |name: &&str| call.process.env.contains(name);
    call.args().iter().any(is_switch)
        && matches!(program_name(&call.words[0]).as_str(), "robocopy" | "xcopy" | "cmd")
        && !["MSYS_NO_PATHCONV", "MSYS2_ARG_CONV_EXCL", "WSL_DISTRO_NAME"].iter().any(is_off)
}
