//! `[[ … ]]` and pattern matches.

use rable::{Node, NodeKind};

use super::Bash;
use super::expand::raw;
use super::lexer::Quoting;
use crate::model::pattern::Pattern;
use crate::model::{Status, Word};
use crate::shell::test;

impl Bash<'_, '_> {
    pub(super) fn condition(&mut self, node: &Node) -> Status {
        self.nested(Status::Unknown, |bash| match &node.kind {
            NodeKind::CondAnd { left, right } => match bash.condition(left) {
                Status::Failure => Status::Failure,
                left => left.and(bash.condition(right)),
            },
            NodeKind::CondOr { left, right } => match bash.condition(left) {
                Status::Success => Status::Success,
                left => left.or(bash.condition(right)),
            },
            NodeKind::CondNot { operand } => !bash.condition(operand),
            NodeKind::CondParen { inner } => bash.condition(inner),
            NodeKind::UnaryTest { op, operand } => {
                let operand = bash.expand_text(raw(operand));
                match op.as_str() {
                    "-v" => bash.state.get(&operand).map_or(Some(false), |value| value.known().map(|_| true)),
                    _ => test::unary(bash.world, &bash.state.process, op, &operand),
                }
                .into()
            }
            NodeKind::BinaryTest { op, left, right } => {
                let left = bash.expand_text(raw(left));
                match op.as_str() {
                    "==" | "=" => bash.matches(&left, raw(right)),
                    "!=" => !bash.matches(&left, raw(right)),
                    "=~" => {
                        let regex = Word(bash.expand_whole(&raw(right).replace("\\.", "[.]"), Quoting::None).pattern);
                        let regex = regex.known().and_then(|regex| regex::Regex::new(regex).ok());
                        regex.zip(left.known()).map(|(regex, text)| regex.is_match(text)).into()
                    }
                    _ => {
                        let right = bash.expand_text(raw(right));
                        test::binary(bash.world, &bash.state.process, &left, op, &right).into()
                    }
                }
            }
            _ => Status::Unknown,
        })
    }

    pub(super) fn matches(&mut self, subject: &Word, raw_pattern: &str) -> Status {
        let pattern = Word(self.expand_whole(raw_pattern, Quoting::None).pattern);
        if pattern.as_str() == "*" {
            return Status::Success;
        }
        pattern.known().zip(subject.known()).map(|(pattern, subject)| Pattern::new(pattern).matches(subject)).into()
    }
}
