//! make's variables and functions. A function that is not modelled gives a hole.

use super::{Make, run_line};
use crate::model::{DoubtKind, HOLE, MAX_SCRIPT_BYTES, Output, Shell};
use crate::world::{GlobOptions, Links};

/// Of the product of its arguments' lengths.
const MAX_FUNCTION_COST: usize = 1 << 28;

const MAX_EXPANSIONS: usize = 200_000;

/// In the order in which one wins over another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    File,
    CommandLine,
    Override,
}

#[derive(Clone)]
pub struct Variable {
    /// Expanded at each use. The value of a `:=` is kept with its dollars doubled.
    text: String,
    is_simple: bool,
    origin: Origin,
    pub exported: bool,
}

/// Splits at the first `separator` that is neither escaped nor within brackets.
pub fn split_outside_references(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0usize;
    for (at, letter) in text.char_indices() {
        match letter {
            _ if letter == separator && depth == 0 && !text[..at].ends_with('\\') => {
                return Some((&text[..at], &text[at + 1..]));
            }
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// What the `%` of `wildcard` stands for in `name`.
pub fn stem<'n>(wildcard: &str, name: &'n str) -> Option<&'n str> {
    let (head, tail) = wildcard.split_once('%')?;
    name.strip_prefix(head)?.strip_suffix(tail)
}

fn each_word(text: &str, change: impl FnMut(&str) -> Option<String>) -> String {
    text.split_whitespace().filter_map(change).collect::<Vec<_>>().join(" ")
}

fn substitute(from: &str, to: &str, text: &str) -> String {
    let whole = |word: &str| if word == from { to } else { word }.to_owned();
    each_word(text, |word| Some(stem(from, word).map_or_else(|| whole(word), |stem| to.replacen('%', stem, 1))))
}

/// The functions that only compute.
fn compute(function: &str, args: &[&str]) -> Option<String> {
    let name_at = |word: &str| word.rfind('/').map_or(0, |at| at + 1);
    let extension_at = |word: &str| word.rfind('.').filter(|at| *at >= name_at(word)).unwrap_or(word.len());
    Some(match (function, args) {
        ("subst", [from, to, text]) if !from.is_empty() => text.replace(from, to),
        ("patsubst", [from, to, text]) => substitute(from.trim(), to.trim(), text),
        ("strip", [text]) => each_word(text, |word| Some(word.into())),
        ("findstring", [part, text]) if !text.contains(HOLE) => if text.contains(part) { part } else { "" }.into(),
        ("filter" | "filter-out", [wildcards, text]) => each_word(text, |word| {
            let matches =
                wildcards.split_whitespace().any(|wildcard| wildcard == word || stem(wildcard, word).is_some());
            (word.contains(HOLE) || matches == (function == "filter")).then(|| word.into())
        }),
        ("sort", [text]) => {
            Vec::from_iter(text.split_whitespace().collect::<std::collections::BTreeSet<_>>()).join(" ")
        }
        ("addprefix", [prefix, text]) => each_word(text, |word| Some(format!("{prefix}{word}"))),
        ("addsuffix", [suffix, text]) => each_word(text, |word| Some(format!("{word}{suffix}"))),
        ("dir", [text]) => {
            each_word(text, |word| Some(if word.contains('/') { &word[..name_at(word)] } else { "./" }.into()))
        }
        ("notdir", [text]) => each_word(text, |word| Some(word[name_at(word)..].into())),
        ("basename", [text]) => each_word(text, |word| Some(word[..extension_at(word)].into())),
        ("suffix", [text]) => each_word(text, |word| Some(word[extension_at(word)..].into())),
        ("firstword", [text]) => text.split_whitespace().next().unwrap_or_default().into(),
        ("lastword", [text]) => text.split_whitespace().last().unwrap_or_default().into(),
        ("word", [number, text]) => {
            text.split_whitespace().nth(number.trim().parse::<usize>().ok()?.checked_sub(1)?).unwrap_or_default().into()
        }
        ("info" | "warning", _) => String::new(),
        _ => return None,
    })
}

impl Make<'_, '_> {
    pub(super) fn define(&mut self, name: &str, operator: &str, value: &str, origin: Origin) {
        let inherited = || {
            let text = self.call.process.env.get(name)?.0;
            Some(Variable { text, is_simple: false, origin: Origin::File, exported: true })
        };
        let old = self.variables.get(name).cloned().or_else(inherited);
        if old.as_ref().is_some_and(|old| old.origin > origin || operator == "?=") {
            return;
        }
        let is_simple =
            operator.contains([':', '!']) || (operator == "+=" && old.as_ref().is_some_and(|old| old.is_simple));
        let mut text = match operator {
            "!=" => self.expand(&format!("$(shell {value})")).replace('$', "$$"),
            _ if is_simple => self.expand(value).replace('$', "$$"),
            _ => value.to_owned(),
        };
        if let Some(old) = old.as_ref().filter(|old| operator == "+=" && !old.text.is_empty()) {
            text = format!("{} {text}", old.text);
        }
        let exported = origin == Origin::CommandLine || old.is_some_and(|old| old.exported);
        self.variables.insert(name.to_owned(), Variable { text, is_simple, origin, exported });
    }

    pub(super) fn value(&mut self, name: &str) -> String {
        match self.variables.get(name) {
            Some(variable) => self.expand(&variable.text.clone()),
            None if name.contains(HOLE) => HOLE.into(),
            None => self.call.process.env.get(name).unwrap_or_default().0,
        }
    }

    pub(super) fn expand(&mut self, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let Some(first) = after.chars().next() else { return expanded };
            let (single, after) = after.split_at(first.len_utf8());
            let reference;
            (reference, rest) = match first {
                '(' => split_outside_references(after, ')').unwrap_or((after, "")),
                '{' => split_outside_references(after, '}').unwrap_or((after, "")),
                _ => (single, after),
            };
            self.expansions += 1;
            if self.expansions > MAX_EXPANSIONS || expanded.len() > MAX_SCRIPT_BYTES {
                self.world.doubt(DoubtKind::Limit, text!(analysis::too_many_steps));
                self.stopped = true;
                return String::new();
            }
            expanded.push_str(&if first == '$' {
                "$".into()
            } else {
                self.nested(|make| make.reference(reference)).unwrap_or_default()
            });
        }
        expanded + rest
    }

    fn reference(&mut self, reference: &str) -> String {
        let is_function =
            |(name, _): &(&str, &str)| name.bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'-');
        if let Some((function, rest)) = reference.split_once([' ', '\t']).filter(is_function) {
            return self.function(function, rest.trim_start()).unwrap_or_else(|| HOLE.into());
        }
        let reference = self.expand(reference);
        match reference.split_once(':').and_then(|(name, change)| Some((name, change.split_once('=')?))) {
            Some((name, (from, to))) if from.contains('%') => substitute(from, to, &self.value(name)),
            Some((name, (from, to))) => substitute(&format!("%{from}"), &format!("%{to}"), &self.value(name)),
            None => self.value(&reference),
        }
    }

    fn function(&mut self, function: &str, whole: &str) -> Option<String> {
        let mut args = Vec::new();
        let mut rest = whole;
        while let Some((arg, after)) = split_outside_references(rest, ',') {
            args.push(arg);
            rest = after;
        }
        args.push(rest);
        Some(match (function, &args[..]) {
            ("if", [condition, branches @ ..]) => {
                let condition = Some(self.expand(condition)).filter(|condition| !condition.contains(HOLE))?;
                self.expand(branches.get(usize::from(condition.trim().is_empty())).unwrap_or(&""))
            }
            ("or", _) => {
                args.iter().map(|arg| self.expand(arg.trim())).find(|value| !value.is_empty()).unwrap_or_default()
            }
            ("foreach", [name, words, body]) => each_word(&self.expand(words), |word| {
                Some(self.with_variables(vec![(name.trim().into(), word.into())], body))
            }),
            ("call", [name, given @ ..]) => {
                let bound = given.iter().zip(1..).map(|(arg, at)| (format!("{at}"), self.expand(arg))).collect();
                self.with_variables(bound, &format!("$({})", name.trim()))
            }
            ("eval", _) => {
                let text = self.expand(whole);
                self.read(&text);
                String::new()
            }
            ("error", _) => {
                // Under a condition that is not known it may not be reached, so it only stops a makefile without holes.
                self.stopped |= !self.variables.values().any(|variable| variable.text.contains(HOLE));
                String::new()
            }
            ("shell", _) => {
                let line = self.expand(whole);
                let mut call = self.call.clone();
                call.output = Output::Read;
                run_line(self.world, Shell::Bash, &line, &call).stdout.text.trim_end_matches('\n').replace('\n', " ")
            }
            ("wildcard", _) => each_word(&self.expand(whole), |wildcard| {
                let found = self.world.glob(&self.call.process, wildcard, GlobOptions::default());
                (!found.is_empty()).then(|| crate::model::Word::join(&found, " ").0)
            }),
            ("abspath" | "realpath", _) => each_word(&self.expand(whole), |name| {
                let links = if function == "realpath" { Links::Follow } else { Links::Keep };
                Some(self.world.find(&self.call.process, name, links).word().replace('\\', "/"))
            }),
            _ => {
                let args: Vec<String> = args.iter().map(|arg| self.expand(arg)).collect();
                // A function multiplies the sizes of its arguments at most.
                args.iter().try_fold(1usize, |size, arg| {
                    size.checked_mul(arg.len().max(1)).filter(|size| *size < MAX_FUNCTION_COST)
                })?;
                compute(function, &args.iter().map(String::as_str).collect::<Vec<_>>())?
            }
        })
    }

    fn with_variables(&mut self, bound: Vec<(String, String)>, text: &str) -> String {
        let outer: Vec<_> = bound.iter().map(|(name, _)| (name.clone(), self.variables.remove(name))).collect();
        bound.iter().for_each(|(name, value)| self.define(name, ":=", &value.replace('$', "$$"), Origin::Override));
        let expanded = self.expand(text);
        for (name, variable) in outer {
            self.variables.remove(&name);
            self.variables.extend(variable.map(|variable| (name, variable)));
        }
        expanded
    }
}
