//! Lists, pipelines, branches and loops. Where a condition cannot be told, every path is followed.

use std::rc::Rc;

use rable::{CasePattern, ListItem, ListOperator, Node, NodeKind};

use super::expand::raw;
use super::program::Program;
use super::{Bash, Jump};
use crate::model::{Holds, Output, Status, Word};
use crate::world::{Caveat, CopyMark};

/// A `while` loop that reads no input is followed exactly for this many rounds, then as one of unknown length.
const EXACT_ROUNDS: usize = 256;

impl Bash<'_, '_> {
    pub(super) fn run(&mut self, node: &Node) -> Status {
        let status = self.nested(Status::Unknown, |bash| bash.dispatch(node));
        self.state.status = status;
        let can_fail = matches!(
            node.kind,
            NodeKind::Command { .. }
                | NodeKind::Pipeline { .. }
                | NodeKind::Subshell { .. }
                | NodeKind::ConditionalExpr { .. }
        );
        if can_fail && status == Status::Failure && self.state.options.exit_on_error && !self.tested {
            self.jump.get_or_insert(Jump::Exit);
        }
        status
    }

    fn dispatch(&mut self, node: &Node) -> Status {
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                self.begin_statement(self.program.bytes_of(&node.span));
                self.run_command(assignments, words, redirects)
            }
            NodeKind::List { items } => {
                let is_last = self.program.nodes.last().is_some_and(|last| std::ptr::eq(last, node));
                self.run_list(items, is_last && self.depth == 1)
            }
            NodeKind::Pipeline { commands, .. } => self.run_pipeline(commands),
            NodeKind::Negation { pipeline } => !self.test(pipeline),
            NodeKind::Time { pipeline, .. } => self.run(pipeline),
            NodeKind::Coproc { command, .. } => self.subshell(|bash| bash.run(command)),
            NodeKind::Function { name, body } => self.define(name, body),
            NodeKind::Subshell { redirects, .. }
            | NodeKind::BraceGroup { redirects, .. }
            | NodeKind::If { redirects, .. }
            | NodeKind::While { redirects, .. }
            | NodeKind::Until { redirects, .. }
            | NodeKind::For { redirects, .. }
            | NodeKind::Select { redirects, .. }
            | NodeKind::ForArith { redirects, .. }
            | NodeKind::Case { redirects, .. }
            | NodeKind::ConditionalExpr { redirects, .. }
            | NodeKind::ArithmeticCommand { redirects, .. } => {
                let end = self.program.bytes_of(&node.span).end;
                self.begin_statement(
                    redirects.first().map_or(end, |first| self.program.bytes_of(&first.span).start.min(end))..end,
                );
                self.redirected(redirects, |bash| bash.run_compound(node))
            }
            _ => Status::Success,
        }
    }

    fn run_compound(&mut self, node: &Node) -> Status {
        match &node.kind {
            NodeKind::Subshell { body, .. } => self.subshell(|bash| bash.run(body)),
            NodeKind::BraceGroup { body, .. } => self.run(body),
            NodeKind::If { condition, then_body, else_body, .. } => {
                let start = self.world.copy_mark();
                let condition = self.test(condition);
                self.world.trust_copies(start);
                self.branch(
                    condition,
                    |bash| bash.run(then_body),
                    |bash| else_body.as_ref().map_or(Status::Success, |body| bash.run(body)),
                )
            }
            NodeKind::While { condition, body, .. } => self.repeat(|bash| bash.test(condition), body, ""),
            NodeKind::Until { condition, body, .. } => self.repeat(|bash| !bash.test(condition), body, ""),
            NodeKind::ForArith { init, cond, incr, body, .. } => {
                self.calculate(init);
                self.repeat(
                    |bash| if cond.trim().is_empty() { Status::Success } else { bash.is_nonzero(cond) },
                    body,
                    incr,
                )
            }
            NodeKind::For { var, words, body, .. } | NodeKind::Select { var, words, body, .. } => {
                let values: Vec<Word> = words.iter().flatten().flat_map(|word| self.expand(raw(word))).collect();
                self.run_for(var, values, body)
            }
            NodeKind::Case { word, patterns, .. } => {
                let subject = self.expand_text(raw(word));
                self.run_case(&subject, patterns)
            }
            NodeKind::ConditionalExpr { body, .. } => self.condition(body),
            NodeKind::ArithmeticCommand { raw_content, .. } => self.is_nonzero(raw_content),
            _ => Status::Success,
        }
    }

    pub(super) fn is_nonzero(&mut self, expression: &str) -> Status {
        self.calculate(expression).map(|value| value != 0).into()
    }

    fn test(&mut self, node: &Node) -> Status {
        let outer = std::mem::replace(&mut self.tested, true);
        let status = self.run(node);
        self.tested = outer;
        status
    }

    /// With `ends_script`, the status of the list is that of the whole script.
    fn run_list(&mut self, items: &[ListItem], ends_script: bool) -> Status {
        // rable nests a list to the left, as deep as it is long.
        let mut steps: Vec<(&Node, Option<ListOperator>)> = Vec::new();
        let mut level = items;
        let mut after = None;
        while let Some((first, others)) = level.split_first() {
            let start = steps.len();
            steps.extend(others.iter().rev().map(|item| (&item.command, item.operator)));
            let NodeKind::List { items: inner } = &first.command.kind else {
                steps.push((&first.command, first.operator));
                steps[start].1 = steps[start].1.or(after);
                break;
            };
            if let Some(last) = steps.get_mut(start) {
                last.1 = last.1.or(after);
            }
            (level, after) = (inner, first.operator.or(after.filter(|_| others.is_empty())));
        }

        let mut status = Status::Success;
        let mut joint = None;
        let mut chain = self.world.copy_mark();
        // Where the copies begin that have happened only if the chain of `&&` got this far.
        let mut conditional: Option<CopyMark> = None;
        // The script succeeds only if each of its last steps that `&&` joins has run.
        let joined_by_and = steps.iter().skip(1).take_while(|(_, operator)| *operator == Some(ListOperator::And));
        let in_background = steps.first().is_some_and(|(_, operator)| *operator == Some(ListOperator::Background));
        let proven_by_success = if ends_script && !in_background { joined_by_and.count() } else { 0 };
        for (from_end, (node, operator)) in steps.into_iter().enumerate().rev() {
            let holds = if from_end < proven_by_success { Holds::IfSucceeded } else { Holds::Probably };
            if self.stopped() {
                break;
            }
            let run = |bash: &mut Self| match operator {
                Some(ListOperator::And | ListOperator::Or) => bash.test(node),
                Some(ListOperator::Background) => bash.run_in_background(node),
                _ => bash.run(node),
            };
            if joint == Some(ListOperator::And) && status != Status::Failure {
                if self.world.trust_copies(chain) {
                    conditional = Some(chain);
                } else if status == Status::Unknown {
                    conditional.get_or_insert(self.world.copy_mark());
                }
            }
            let handles_failure = joint == Some(ListOperator::Or) && self.gives_up(node);
            let before = self.world.copy_mark();
            status = match (joint, status) {
                (Some(ListOperator::And), Status::Failure) | (Some(ListOperator::Or), Status::Success) => status,
                (Some(ListOperator::And), Status::Unknown) => status.and(self.presume(holds, run)),
                // A program that we follow can still fail, on a wrong option or a full disk.
                (Some(ListOperator::And), Status::Success) if holds == Holds::IfSucceeded => {
                    let before = self.state.clone();
                    let status = run(self);
                    self.state.presume_since(&before, holds);
                    status
                }
                (Some(ListOperator::Or), Status::Unknown) => status.or(self.perhaps(run)),
                _ => run(self),
            };
            if handles_failure
                || (joint == Some(ListOperator::Or) && self.world.copy_mark() != before && before != chain)
            {
                // After a failure the script leaves, or makes its copy in another way.
                self.world.trust_copies(chain);
                conditional = None;
            }
            if !matches!(operator, Some(ListOperator::And | ListOperator::Or)) {
                if let Some(start) = conditional.take() {
                    self.world.doubt_copies(start, Caveat::MayFail);
                }
                chain = self.world.copy_mark();
            }
            joint = operator;
        }
        status
    }

    /// What it copies is still under way for the commands after it, unless the script waits.
    fn run_in_background(&mut self, node: &Node) -> Status {
        let start = self.world.copy_mark();
        self.subshell(|bash| bash.run(node));
        if self.world.copy_mark() != start && !self.program.text.contains("wait") {
            self.world.doubt_copies(start, Caveat::MayFail);
        }
        Status::Success
    }

    /// Whether the handler of a failure keeps what comes after it from running.
    fn gives_up(&self, handler: &Node) -> bool {
        let text = &self.program.text[self.program.bytes_of(&handler.span)];
        let mut words = text.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| matches!(word, "exit" | "return" | "continue" | "break" | "die" | "fail"))
    }

    /// Follows what comes after `unknown &&`. It most likely runs, so its variables and directory stand.
    fn presume(&mut self, holds: Holds, path: impl FnOnce(&mut Self) -> Status) -> Status {
        let before = self.state.clone();
        let status = path(self);
        if self.jump.take().is_some() {
            self.state = before;
            self.may_have_jumped = true;
            return status;
        }
        self.world.record.presumes |= self.state.presume_since(&before, holds);
        if self.world.screening() {
            let cwd = self.state.process.cwd.clone();
            self.state.merge(&before);
            self.state.process.cwd = cwd;
        }
        status
    }

    /// Follows a path that may not be taken.
    fn perhaps(&mut self, path: impl FnOnce(&mut Self) -> Status) -> Status {
        let mut status = Status::Unknown;
        self.branch(
            Status::Unknown,
            |bash| {
                status = path(bash);
                status
            },
            |_| Status::Success,
        );
        status
    }

    fn branch(
        &mut self,
        condition: Status,
        yes: impl FnOnce(&mut Self) -> Status,
        no: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        match condition {
            _ if self.stopped() => return condition,
            Status::Success => return yes(self),
            Status::Failure => return no(self),
            Status::Unknown => {}
        }
        let before = self.state.clone();
        let printed = self.stdout.text.len();
        let start = self.world.copy_mark();
        yes(self);
        let between = self.world.copy_mark();
        let after_yes = std::mem::replace(&mut self.state, before);
        let yes_jump = self.jump.take();
        no(self);
        let copied_on_one_path = (start == between) != (between == self.world.copy_mark());
        if copied_on_one_path && yes_jump.is_none() && self.jump.is_none() {
            self.world.doubt_copies(start, Caveat::MayFail);
        }
        match (yes_jump, self.jump.take()) {
            (None, None) => self.state.merge(&after_yes),
            (None, Some(_)) => (self.state, self.may_have_jumped) = (after_yes, true),
            (Some(_), None) => self.may_have_jumped = true,
            (Some(first), Some(second)) if first == second => self.jump = Some(first),
            _ => self.may_have_jumped = true,
        }
        // Either path's output could be the real one.
        if self.stdout.text.len() > printed && self.stdout.text.is_char_boundary(printed) {
            self.stdout.text.0.replace_range(printed.., &format!("{}\n", Word::unknown().as_str()));
        }
        Status::Unknown
    }

    fn run_pipeline(&mut self, stages: &[Node]) -> Status {
        // A tested status, as that of `grep -q`, depends on the text too.
        let mut outputs = vec![self.output; stages.len()];
        for index in (1..stages.len()).rev() {
            let needed = if self.tested && index + 1 == stages.len() { Output::Read } else { outputs[index] };
            outputs[index - 1] = match &stages[index].kind {
                NodeKind::Command { words, redirects, .. } if !words.is_empty() => self
                    .programs
                    .input_use(raw(&words[0]), if redirects.is_empty() { needed } else { needed.max(Output::Stored) }),
                _ => Output::Read,
            };
        }
        let outer_stdin = self.stdin.clone();
        let mut status = Status::Success;
        for (stage, output) in stages.iter().zip(outputs) {
            let (ended, printed) = self.capture(output, |bash| bash.subshell(|bash| bash.run(stage)));
            self.stdin = printed;
            status = if self.state.options.pipefail { status.and(ended) } else { ended };
        }
        let printed = std::mem::replace(&mut self.stdin, outer_stdin);
        self.print(printed);
        status
    }

    fn run_for(&mut self, name: &str, values: Vec<Word>, body: &Node) -> Status {
        let mut status = Status::Success;
        for value in values {
            if self.stopped() || !self.world.step() {
                break;
            }
            // An unknown word may be any number of them, none included.
            let certain = value.is_known();
            self.state.set(name, vec![value]);
            status = if certain { self.run(body) } else { self.perhaps(|bash| bash.run(body)) };
            if self.leaves_loop() {
                break;
            }
        }
        status
    }

    fn repeat(&mut self, mut condition: impl FnMut(&mut Self) -> Status, body: &Node, increment: &str) -> Status {
        let outer = std::mem::replace(&mut self.may_have_jumped, false);
        let mut rounds = 0;
        let mut uncertain_rounds = 0;
        // After one uncertain round, whatever the body changes is unknown, so a second stands for all the rest.
        while uncertain_rounds < 2 && !self.stopped() && self.world.step() {
            let unread = self.stdin.text.len();
            let mut holds = condition(self);
            if self.stdin.text.len() == unread {
                rounds += 1;
                if holds == Status::Success && (rounds > EXACT_ROUNDS || self.may_have_jumped) {
                    holds = Status::Unknown;
                }
                uncertain_rounds += usize::from(holds == Status::Unknown);
            }
            if holds == Status::Failure {
                break;
            }
            let mut left = false;
            let round = |bash: &mut Self| {
                let status = bash.run(body);
                left = bash.leaves_loop();
                bash.calculate(increment);
                status
            };
            self.branch(holds, round, |_| Status::Success);
            if left {
                break;
            }
        }
        self.may_have_jumped |= outer;
        Status::Unknown
    }

    /// Takes a `break` or `continue` that is meant for this loop.
    fn leaves_loop(&mut self) -> bool {
        let leaves = !matches!(self.jump, None | Some(Jump::Continue(1)));
        self.jump = match self.jump {
            Some(Jump::Break(1) | Jump::Continue(1)) => None,
            Some(Jump::Break(levels)) => Some(Jump::Break(levels - 1)),
            Some(Jump::Continue(levels)) => Some(Jump::Continue(levels - 1)),
            other => other,
        };
        leaves
    }

    fn run_case(&mut self, subject: &Word, clauses: &[CasePattern]) -> Status {
        let mut status = Status::Success;
        let mut falls_through = false;
        let mut may_have_matched = false;
        for clause in clauses {
            let matches = clause
                .patterns
                .iter()
                .fold(falls_through.into(), |any: Status, pattern| any.or(self.matches(subject, raw(pattern))));
            let body = |bash: &mut Self| clause.body.as_ref().map_or(Status::Success, |body| bash.run(body));
            match matches {
                _ if self.stopped() => break,
                Status::Failure => continue,
                Status::Success if !may_have_matched => status = body(self),
                _ => (status, may_have_matched) = (self.perhaps(body).and(Status::Unknown).or(Status::Unknown), true),
            }
            falls_through = clause.terminator == ";&";
            if matches == Status::Success && clause.terminator == ";;" {
                break;
            }
        }
        status
    }

    /// The body is parsed again from its text: a copy of its tree would recurse as deep as its lists are long.
    fn define(&mut self, name: &str, body: &Node) -> Status {
        let span = self.program.bytes_of(&body.span);
        match Program::parse(&self.program.text[span.clone()], self.program.offset + span.start) {
            Ok(program) => drop(Rc::make_mut(&mut self.state.functions).insert(name.to_owned(), Rc::new(program))),
            Err((kind, reason)) => self.world.doubt(kind, reason),
        }
        Status::Success
    }
}
