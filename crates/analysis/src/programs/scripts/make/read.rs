//! Reads a makefile into variables and rules.

use super::Make;
use super::expand::{Origin, split_outside_references, stem};
use crate::model::HOLE;
use crate::world::{Links, ScriptFile};

#[derive(Clone, Default)]
pub struct Rule {
    pub target: String,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<String>,
    pub stem: String,
    /// Written with `::`.
    pub is_double: bool,
}

impl Rule {
    pub fn with_stem(&self, stem: &str) -> Self {
        let prerequisites = self.prerequisites.iter().map(|name| name.replacen('%', stem, 1)).collect();
        Self { prerequisites, stem: stem.to_owned(), ..self.clone() }
    }
}

/// One `ifeq` and its `else` branches. Where a condition is unknown, the later branches are read as well.
struct Conditional {
    is_read: bool,
    is_settled: bool,
}

/// Lines, each with those that a backslash joins to it.
pub fn logical_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines() {
        match lines.last_mut().filter(|last| (last.len() - last.trim_end_matches('\\').len()) % 2 == 1) {
            Some(last) => last.extend(["\n", line.strip_prefix('\t').unwrap_or(line)]),
            None => lines.push(line.to_owned()),
        }
    }
    lines
}

/// The name, the operator and the value, if `line` is an assignment.
fn assignment(line: &str) -> Option<(&str, &str, &str)> {
    let (before, value) = split_outside_references(line, '=')?;
    let name = before.trim_end_matches([':', '?', '+', '!']);
    split_outside_references(name, ':')
        .is_none()
        .then(|| (name.trim(), &line[name.len()..=before.len()], value.trim_start()))
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

impl Make<'_, '_> {
    /// Whether the file exists.
    pub(super) fn read_file(&mut self, name: &str) -> bool {
        let file = self.world.find(&self.call.process, name, Links::Follow);
        let text = match self.world.read_script(&file) {
            ScriptFile::Text(text) => text,
            ScriptFile::Missing => return false,
            ScriptFile::Opaque => return true,
        };
        self.define("MAKEFILE_LIST", "+=", name, Origin::File);
        if self.world.step() {
            self.nested(|make| make.read(&text));
        }
        true
    }

    pub(super) fn read(&mut self, text: &str) {
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut current = 0..0;
        let mut lines = logical_lines(text).into_iter();
        while let Some(raw) = lines.next().filter(|_| !self.stopped) {
            let is_read = conditionals.iter().all(|conditional| conditional.is_read);
            if let Some(command) = raw.strip_prefix('\t').filter(|_| !current.is_empty()) {
                self.rules[current.clone()]
                    .iter_mut()
                    .filter(|_| is_read)
                    .for_each(|rule| rule.recipe.push(command.to_owned()));
                continue;
            }
            let joined = raw.split("\\\n").map(str::trim_start).collect::<Vec<_>>().join(" ");
            let line = split_outside_references(&joined, '#').map_or(joined.as_str(), |(line, _)| line);
            match first_word(line) {
                ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                    let holds = if is_read { self.condition(line) } else { Some(false) };
                    conditionals.push(Conditional {
                        is_read: holds != Some(false),
                        is_settled: holds == Some(true) || !is_read,
                    });
                }
                ("else", condition) => {
                    if let Some(last) = conditionals.last_mut() {
                        let holds = if last.is_settled { Some(false) } else { self.condition(condition) };
                        *last = Conditional {
                            is_read: holds != Some(false),
                            is_settled: last.is_settled || holds == Some(true),
                        };
                    }
                }
                ("endif", _) => drop(conditionals.pop()),
                ("define", header) => {
                    let body: Vec<String> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                    let (name, operator, _) = assignment(header).unwrap_or((header.trim(), "=", ""));
                    if is_read {
                        self.define(name, operator, &body.join("\n"), Origin::File);
                    }
                }
                _ if !is_read || line.trim().is_empty() => {}
                ("include" | "-include" | "sinclude", names) => {
                    for name in self.expand(&format!("$(wildcard {names})")).split_whitespace() {
                        self.read_file(name);
                    }
                }
                ("override", rest) => drop(self.assign(rest, Origin::Override)),
                ("export", rest) => self.export(rest),
                _ if self.assign(line, Origin::File).is_some() => current = 0..0,
                _ => {
                    let start = self.rules.len();
                    self.add_rules(line);
                    current = start..self.rules.len();
                }
            }
        }
    }

    /// The variable's name, if `line` is an assignment.
    pub(super) fn assign(&mut self, line: &str, origin: Origin) -> Option<String> {
        let (name, operator, value) = assignment(line)?;
        let name = self.expand(name);
        self.define(&name, operator, value, origin);
        Some(name)
    }

    fn export(&mut self, rest: &str) {
        self.exports_all |= rest.trim().is_empty();
        for name in self.assign(rest, Origin::File).unwrap_or_else(|| self.expand(rest)).split_whitespace() {
            self.define(name, "?=", "", Origin::File);
            self.variables.entry(name.to_owned()).and_modify(|variable| variable.exported = true);
        }
    }

    fn condition(&mut self, line: &str) -> Option<bool> {
        let (keyword, rest) = first_word(line);
        let (left, right) = match keyword {
            "ifdef" | "ifndef" => (self.expand(&format!("$({})", rest.trim())), String::new()),
            "ifeq" | "ifneq" => {
                let quoted = || {
                    rest.trim()
                        .trim_matches(['"', '\''])
                        .split_once(['"', '\''])
                        .map(|(left, right)| (left, right.trim_start().get(1..).unwrap_or_default()))
                };
                let bracketed = rest
                    .trim()
                    .strip_prefix('(')
                    .and_then(|rest| split_outside_references(rest.strip_suffix(')')?, ','));
                let (left, right) = bracketed.or_else(quoted)?;
                (self.expand(left.trim_end()), self.expand(right.trim_start()))
            }
            _ => return Some(true),
        };
        (!left.contains(HOLE) && !right.contains(HOLE)).then(|| (left == right) == matches!(keyword, "ifeq" | "ifndef"))
    }

    fn add_rules(&mut self, line: &str) {
        let Some((targets, rest)) = split_outside_references(line, ':') else {
            // Such a line is there for what `$(eval …)` or `$(shell …)` does.
            self.expand(line);
            return;
        };
        let (is_double, rest) = rest.strip_prefix(':').map_or((false, rest), |rest| (true, rest));
        let (rest, recipe) = split_outside_references(rest, ';')
            .map_or((rest, None), |(rest, command)| (rest, Some(command.to_owned())));
        let targets = self.expand(targets);
        if assignment(rest).is_some() {
            return self
                .target_settings
                .extend(targets.split_whitespace().map(|target| (target.to_owned(), rest.to_owned())));
        }
        let rest = self.expand(rest);
        let (wildcard, names) = rest.split_once(": ").unwrap_or(("", &rest));
        let prerequisites = names.split_whitespace().filter(|name| *name != "|").map(str::to_owned).collect();
        let rule = Rule { prerequisites, recipe: recipe.into_iter().collect(), is_double, ..Rule::default() };
        for target in targets.split_whitespace() {
            if !target.contains('%') && (!target.starts_with('.') || target.contains('/')) {
                self.define(".DEFAULT_GOAL", "?=", target, Origin::File);
            }
            let rule = stem(wildcard.trim(), target).map_or(rule.clone(), |stem| rule.with_stem(stem));
            self.rules.push(Rule { target: target.to_owned(), ..rule });
        }
    }
}
