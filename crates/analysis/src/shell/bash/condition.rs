//! `[[ … ]]` and pattern matches.

use rable::{Node, NodeKind};
use regex::RegexBuilder;

use super::Bash;
use super::expand::raw;
use super::lexer::Quoting;
use crate::model::pattern::Pattern;
use crate::model::{Status, Word};
use crate::shell::test;

const REMATCH: &str = "BASH_REMATCH";
const MAX_REGEX_BYTES: usize = 1 << 20;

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
                    "=~" => bash.search(&left, raw(right)),
                    _ => {
                        let right = bash.expand_text(raw(right));
                        test::binary(bash.world, &bash.state.process, &left, op, &right).into()
                    }
                }
            }
            _ => Status::Unknown,
        })
    }

    /// `=~`, which leaves the groups in `BASH_REMATCH`.
    fn search(&mut self, subject: &Word, raw_regex: &str) -> Status {
        let written = self.expand_regex(raw_regex);
        let regex = written.known().and_then(translate).and_then(|translated| {
            let ignores_case = self.state.options.match_any_case;
            RegexBuilder::new(&translated).case_insensitive(ignores_case).size_limit(MAX_REGEX_BYTES).build().ok()
        });
        let Some((regex, subject)) = regex.zip(subject.known()) else {
            self.state.set(REMATCH, vec![Word::unknown()]);
            return Status::Unknown;
        };
        let found = regex.captures(subject);
        let groups = found.iter().flat_map(|found| found.iter());
        self.state.set(REMATCH, groups.map(|group| group.map_or("", |group| group.as_str()).into()).collect());
        found.is_some().into()
    }

    pub(super) fn matches(&mut self, subject: &Word, raw_pattern: &str) -> Status {
        let pattern = Word(self.expand_whole(raw_pattern, Quoting::None).pattern);
        if pattern.as_str() == "*" {
            return Status::Success;
        }
        let compiled =
            pattern.known().map(|known| Pattern::new(known).ignoring_case(self.state.options.match_any_case));
        compiled.zip(subject.known()).map(|(pattern, subject)| pattern.matches(subject)).into()
    }
}

/// A POSIX extended expression in the syntax of `regex`. There `\d` is the letter, and no repetition is lazy.
/// `None` for a back reference, and for what is malformed.
fn translate(mut rest: &str) -> Option<String> {
    let mut translated = String::new();
    let mut after_repetition = false;
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match first {
            '\\' => {
                let escaped = rest.chars().next().filter(|escaped| !escaped.is_ascii_digit())?;
                let (letter, after) = rest.split_at(escaped.len_utf8());
                let is_gnu_class = "wWsSbB<>".contains(escaped);
                translated.push_str(&if is_gnu_class { format!("\\{letter}") } else { regex::escape(letter) });
                rest = after;
            }
            '[' => rest = translate_set(rest, &mut translated)?,
            '?' if after_repetition => {}
            '?' if translated.ends_with('(') && !translated.ends_with("\\(") => return None,
            _ => translated.push(first),
        }
        after_repetition = matches!(first, '*' | '+' | '?' | '}');
    }
    Some(translated)
}

/// Translates what follows a `[`, and returns what follows the set. A backslash in it is a member like any other.
fn translate_set<'a>(text: &'a str, translated: &mut String) -> Option<&'a str> {
    let members = text.strip_prefix('^').unwrap_or(text);
    translated.push_str(if members.len() < text.len() { "[^" } else { "[" });
    let mut rest = members;
    loop {
        if let Some((class, after)) = rest.strip_prefix("[:").and_then(|named| named.split_once(":]")) {
            translated.push_str(&match class {
                "alpha" => r"\p{Alphabetic}".to_owned(),
                "alnum" => r"\p{Alphabetic}0-9".to_owned(),
                _ => format!("[:{class}:]"),
            });
            rest = after;
            continue;
        }
        let member = rest.chars().next()?;
        let closes = member == ']' && rest.len() < members.len();
        rest = &rest[member.len_utf8()..];
        translated.extend((!closes && r"\[]&~^".contains(member)).then_some('\\'));
        translated.push(member);
        if closes {
            return Some(rest);
        }
    }
}
