//! `if`, `for` and `call`, and what becomes of the state when a condition is unknown.

use super::parse::{
    Command, unquote, {self},
};
use super::{Cmd, Flow, Jump};
use crate::model::{HOLE, MAX_NESTING, Output, Script, Shell, Word, with_stack};
use crate::shell;
use crate::world::windows::{System, Wildcard, unknown_in};
use crate::world::{Kind, Links};

/// cmd's own limit for `for /f`.
const MAX_TOKENS: usize = 31;

/// A longer count is followed once, with an unknown number.
const MAX_COUNTED_ROUNDS: i64 = 1000;

impl Cmd<'_, '_> {
    pub(super) fn postpone(&mut self, flow: Flow) {
        if let Err(Jump::Label(label)) = flow {
            self.postponed.push((label, self.process.clone()));
        }
    }

    /// Follows a command that may not run at all.
    pub(super) fn possibly(&mut self, command: &Command) {
        let before = self.process.clone();
        let flow = self.execute(command);
        if flow.is_ok() {
            return self.process.merge(&before);
        }
        self.postpone(flow);
        self.process = before;
    }

    pub(super) fn choose(&mut self, words: &[String], then: &Command, otherwise: Option<&Command>) -> Flow {
        let words: Vec<String> = words.iter().map(|word| self.expand_late(word)).collect();
        let ignores_case = words[0] == "/i";
        let negated = words[usize::from(ignores_case)] == "not";
        let holds = self.test(&words[usize::from(ignores_case) + usize::from(negated)..], ignores_case);
        match holds.map(|holds| holds != negated) {
            Some(true) => self.execute(then),
            Some(false) => otherwise.map_or(Ok(()), |command| self.execute(command)),
            None => {
                [Some(then), otherwise].into_iter().flatten().for_each(|command| self.possibly(command));
                Ok(())
            }
        }
    }

    fn test(&mut self, words: &[String], ignores_case: bool) -> Option<bool> {
        match words {
            [test, name] if test.eq_ignore_ascii_case("exist") => {
                let found = System::Windows.expand(self.world, &self.process, &unquote(name), Wildcard::dos);
                let is_folder_test =
                    name.to_lowercase().ends_with("\\nul") || name.trim_end_matches('"').ends_with('*');
                found.first().map_or((!is_folder_test).then_some(false), |place| place.exists())
            }
            [test, name] if test.eq_ignore_ascii_case("defined") => {
                self.variable(name).map_or(Some(false), |value| (value != Word::unknown()).then_some(true))
            }
            [test, level] if test.eq_ignore_ascii_case("errorlevel") && level == "1" => (!self.status).known(),
            [left, operator, right] if !left.contains(HOLE) && !right.contains(HOLE) => {
                let order = match (left.parse::<i64>(), right.parse::<i64>()) {
                    (Ok(left), Ok(right)) => left.cmp(&right),
                    _ if ignores_case => left.to_lowercase().cmp(&right.to_lowercase()),
                    _ => left.cmp(right),
                };
                match operator.to_lowercase().as_str() {
                    "equ" => Some(order.is_eq()),
                    "neq" => Some(order.is_ne()),
                    "lss" => Some(order.is_lt()),
                    "leq" => Some(order.is_le()),
                    "gtr" => Some(order.is_gt()),
                    "geq" => Some(order.is_ge()),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn repeat(&mut self, options: &[String], variable: char, set: &str, body: &Command) -> Flow {
        let has = |switch: &str| options.iter().any(|option| option.eq_ignore_ascii_case(switch));
        let operand = options.iter().find(|option| !option.starts_with('/')).map(|option| self.expand_late(option));
        let operand = unquote(&operand.unwrap_or_default());
        let set = self.expand_late(set);
        let rows: Vec<Vec<String>> = if has("/f") {
            self.fields(&operand, set.trim())
        } else {
            let values =
                if has("/l") { count(&set) } else { self.names(&set, has("/r").then_some(&operand), has("/d")) };
            values.into_iter().map(|value| vec![value]).collect()
        };
        for row in rows {
            if !self.world.step() {
                break;
            }
            let outer = self.loop_variables.len();
            let may_be_absent = row.iter().any(|value| value.contains(HOLE));
            self.loop_variables.extend((variable..=char::MAX).zip(row));
            let flow = if may_be_absent {
                self.possibly(body);
                Ok(())
            } else {
                self.execute(body)
            };
            self.loop_variables.truncate(outer);
            flow?;
        }
        Ok(())
    }

    fn names(&mut self, set: &str, below: Option<&String>, wants_dirs: bool) -> Vec<String> {
        let mut prefixes = vec![String::new()];
        if let Some(root) = below {
            let root = if root.is_empty() { "." } else { root };
            let root = System::Windows.find(self.world, &self.process, root, Links::Follow);
            let below = self.world.descendants(&root).unwrap_or_else(|| vec![unknown_in(&root, "*")]);
            let dirs = [&root].into_iter().chain(below.iter().filter(|place| place.is(Kind::Dir) != Some(false)));
            prefixes = dirs.map(|dir| format!("{}/", dir.word().as_str())).collect();
        }
        let mut names = Vec::new();
        for prefix in &prefixes {
            for item in parse::words(set) {
                if !item.contains(['*', '?']) {
                    names.push(if prefix.is_empty() { item.to_owned() } else { format!("{prefix}{}", unquote(item)) });
                    continue;
                }
                let pattern = format!("{prefix}{}", unquote(item));
                let folder = &pattern[..pattern.rfind(['/', '\\']).map_or(0, |at| at + 1)];
                for place in System::Windows.expand(self.world, &self.process, &pattern, Wildcard::dos) {
                    let fits = self.world.follow(&place).is(Kind::Dir) != Some(!wants_dirs);
                    if fits && !System::Windows.is_hidden(self.world, &place) {
                        names.push(format!("{folder}{}", place.name().as_str()));
                    }
                }
            }
        }
        names.iter().map(|name| name.replace('/', "\\")).collect()
    }

    /// The rounds of `for /f`, each with the tokens that were asked for.
    fn fields(&mut self, options: &str, set: &str) -> Vec<Vec<String>> {
        let option = |name: &str| options.to_ascii_lowercase().find(name).map(|at| &options[at + name.len()..]);
        let first_word = |rest: &str| rest.split(' ').next().unwrap_or_default().to_owned();
        let (runs, quotes) = if option("usebackq").is_some() { ('`', '\'') } else { ('\'', '"') };
        let enclosed = |quote: char| set.strip_prefix(quote)?.strip_suffix(quote);
        let text = if let Some(command) = enclosed(runs) {
            let script = Script { output: Output::Read, ..Script::new(command) };
            shell::run(self.world, self.programs, Shell::Cmd, &script, &mut self.process.clone()).stdout.text
        } else {
            enclosed(quotes).map_or_else(|| self.concatenate(&parse::words(set)).text, Word::from)
        };
        let delimiters: Vec<char> = match option("delims=") {
            Some(rest) if rest.contains('=') && rest.contains(' ') => first_word(rest).chars().collect(),
            rest => rest.unwrap_or(" \t").chars().collect(),
        };
        let tokens = option("tokens=").map_or("1".to_owned(), first_word);
        let ranges = tokens.trim_end_matches('*').split(',').filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse::<u8>().ok()?..=last.parse().ok()?)
        });
        let wanted: Vec<usize> = ranges.flatten().take(MAX_TOKENS).map(usize::from).collect();
        let skipped = option("skip=").and_then(|rest| first_word(rest).parse().ok()).filter(|_| text.is_known());
        let lines = text.lines().skip(skipped.unwrap_or(0)).filter(|line| !line.is_empty() && !line.starts_with(';'));
        let row = |line: &str| {
            let parts: Vec<&str> = line.split(delimiters.as_slice()).filter(|part| !part.is_empty()).collect();
            let absent = if line.contains(HOLE) { HOLE.to_string() } else { String::new() };
            let part = |number: &usize| parts.get(number.wrapping_sub(1)).map_or(absent.clone(), |part| (*part).into());
            let rest = parts
                .get(wanted.last().copied().unwrap_or(0))
                .map_or(absent.clone(), |part| line[part.as_ptr().addr() - line.as_ptr().addr()..].to_owned());
            wanted.iter().map(part).chain(tokens.ends_with('*').then_some(rest)).collect()
        };
        lines.map(row).collect()
    }

    pub(super) fn call(&mut self, text: &str) -> Flow {
        if self.calls >= MAX_NESTING {
            self.world.doubt_too_nested();
            return Ok(());
        } else if !self.world.step() {
            return Ok(());
        }
        let text = self.expand(text.trim_start(), '%');
        self.calls += 1;
        let flow = match text.strip_prefix(':') {
            Some(text) => self.subroutine(&parse::words(text)),
            None => with_stack(0, || self.simple(&text)),
        };
        self.calls -= 1;
        flow
    }

    fn subroutine(&mut self, words: &[&str]) -> Flow {
        let Some(&start) = words.first().and_then(|label| self.labels.get(&label.to_lowercase())) else {
            return Ok(());
        };
        let script = self.args.iter().flatten().take(1).cloned();
        let args = script.chain(words[1..].iter().map(|word| (*word).to_owned())).collect();
        let outer = self.args.as_mut().map(|outer| std::mem::replace(outer, args));
        let locals = self.locals.len();
        let flow = self.run_from(start);
        if let Some(before) = self.locals.drain(locals.min(self.locals.len())..).next() {
            (self.process, self.delayed) = before;
        }
        self.args = outer;
        flow
    }
}

/// The numbers of `for /l`.
fn count(set: &str) -> Vec<String> {
    let numbers: Option<Vec<i32>> = parse::words(set).iter().map(|number| number.parse().ok()).collect();
    let Some(&[start, step, end]) = numbers.as_deref() else { return vec![HOLE.into()] };
    let start = i64::from(start);
    let step = i64::from(step);
    let end = i64::from(end);
    match (end - start).checked_div(step).filter(|rounds| *rounds < MAX_COUNTED_ROUNDS) {
        Some(rounds) => (0..=rounds).map(|round| (start + round * step).to_string()).collect(),
        None => vec![HOLE.into()],
    }
}
