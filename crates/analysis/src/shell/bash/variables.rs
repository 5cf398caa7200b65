//! Assignments, and the builtins that set variables.

use std::rc::Rc;

use rable::{Node, NodeKind};

use super::expand::raw;
use super::program::Program;
use super::{Bash, lexer};
use crate::model::{Args, HOLE, Status, Word};

const EXPORTED_FUNCTION: &str = "BASH_FUNC_";
const MAX_ARRAY_LENGTH: usize = 200_000;

impl Bash<'_, '_> {
    /// `name=value`, `name+=value`, `name[index]=value` or `name=(words)`, as written.
    pub(super) fn assign(&mut self, assignment: &str) {
        let (name, rest) = assignment.split_at(lexer::name_length(assignment));
        let Some((target, value)) = rest.split_once('=') else { return };
        let appends = target.ends_with('+');
        let mut values = self.state.get_all(name);
        if let Some(list) = value.strip_prefix('(').and_then(|list| list.strip_suffix(')')) {
            values.retain(|_| appends);
            values.extend(self.expand_list(list));
        } else {
            let value = self.expand_text(value);
            let index =
                target.strip_prefix('[').and_then(|index| index.rsplit_once(']')).map_or(Some(0), |(index, _)| {
                    // Without `declare -A`, which is not tracked, a key cannot be told from a sum.
                    index.parse().ok().filter(|&index| index <= values.len())
                });
            match index {
                Some(index) if index == values.len() => values.push(value),
                Some(index) if appends => values[index].0.push_str(&value),
                Some(index) => values[index] = value,
                None => values = vec![Word::unknown()],
            }
        }
        let oversized = values.len() > MAX_ARRAY_LENGTH
            || values.iter().map(|value| value.len()).sum::<usize>() > crate::model::MAX_SCRIPT_BYTES;
        self.state.set(name, if oversized { vec![Word::unknown()] } else { values });
        let read = std::mem::take(&mut self.state.substituted);
        if !read.is_empty() || self.state.carried.contains_key(name) {
            Rc::make_mut(&mut self.state.carried).insert(name.to_owned(), read);
        }
    }

    fn expand_list(&mut self, list: &str) -> Vec<Word> {
        let lines = list
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .map(|line| line.split(" # ").next().unwrap_or(line));
        let parsed = rable::parse(&format!(": {}", lines.collect::<Vec<_>>().join(" ")), true).unwrap_or_default();
        match parsed.first().map(|node| &node.kind) {
            Some(NodeKind::Command { words, .. }) if !list.contains("]=") => {
                words[1..].iter().flat_map(|word| self.expand(raw(word))).collect()
            }
            _ => vec![Word::unknown()],
        }
    }

    /// `export`, `local`, `declare` and their kin, whose operands are assignments before they are words.
    pub(super) fn declare(&mut self, builtin: &str, operands: &[Node]) -> Status {
        let has_flag = |letter| operands.iter().map(raw).any(|flag| flag.starts_with('-') && flag.contains(letter));
        if has_flag('f') {
            return self.export_functions(operands);
        }
        let exports = builtin == "export" || has_flag('x');
        for operand in operands.iter().map(raw).filter(|operand| !operand.starts_with(['-', '+'])) {
            let (name, rest) = operand.split_at(lexer::name_length(operand));
            if !name.is_empty() && rest.starts_with(['=', '+', '[']) {
                self.declare_one(builtin, name, exports, |bash| {
                    bash.assign(operand);
                    // A reference to another variable is not followed.
                    if has_flag('n') {
                        bash.state.set(name, vec![Word::unknown()]);
                    }
                });
                continue;
            }
            for word in self.expand(operand) {
                let (name, value) =
                    word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
                self.state.process.env.open |= name.contains(HOLE);
                self.declare_one(builtin, name, exports, |bash| match value {
                    Some(value) => bash.state.set(name, vec![value.into()]),
                    None if builtin == "local" => bash.state.unset(name),
                    None => {}
                });
            }
        }
        Status::Success
    }

    /// bash hands functions to its children as variables, and so do we.
    fn export_functions(&mut self, names: &[Node]) -> Status {
        for name in names.iter().map(raw) {
            if let Some(body) = self.state.functions.get(name) {
                self.state.process.env.set(&format!("{EXPORTED_FUNCTION}{name}"), body.text.as_str().into());
            }
        }
        Status::Success
    }

    /// The body of a function that this shell defined or inherited.
    pub(super) fn function(&self, name: &str) -> Option<Rc<Program>> {
        let inherited = || {
            let text = self.state.process.env.get(&format!("{EXPORTED_FUNCTION}{name}")).filter(Word::is_known)?;
            Some(Rc::new(Program::parse(&text, 0).ok()?))
        };
        self.state.functions.get(name).cloned().or_else(inherited)
    }

    fn declare_one(&mut self, builtin: &str, name: &str, exports: bool, assign: impl FnOnce(&mut Self)) {
        if matches!(builtin, "local" | "declare" | "typeset") {
            self.state.shadowed.push((name.to_owned(), self.state.get_all(name)));
        }
        assign(self);
        if exports {
            self.state.export(name);
        }
    }

    pub(super) fn read(&mut self, words: &[Word]) -> Status {
        let args = Args::parse_leading(words, "a d i n N p t u");
        let delimiter = args.value("d").map_or('\n', |given| given.chars().next().unwrap_or('\0'));
        let input = &mut self.stdin.text.0;
        let (line, status) = match input.find(delimiter) {
            _ if args.has("u n N") => (Word::unknown(), Status::Unknown),
            Some(end) => (
                input
                    .drain(..end + delimiter.len_utf8())
                    .filter(|&character| character != delimiter)
                    .collect::<String>()
                    .into(),
                Status::Success,
            ),
            None => (Word(std::mem::take(input)), Status::Failure),
        };
        let status = if line.is_known() { status } else { Status::Unknown };
        let separators = self.state.get("IFS").unwrap_or_else(|| " \t\n".into());
        let blank = |character: char| character.is_whitespace() && separators.contains(character);
        let mut rest = line.trim_matches(blank);
        if let Some(array) = args.value("a") {
            let items = rest.split(|character| separators.contains(character)).filter(|item| !item.is_empty());
            self.state.set(array, items.map(Word::from).collect());
            return status;
        }
        let names = if args.operands.is_empty() { vec!["REPLY".into()] } else { args.operands };
        for (index, name) in names.iter().enumerate() {
            let split = rest.split_once(|character| separators.contains(character)).filter(|_| index + 1 < names.len());
            // An unknown stretch may hold any number of fields.
            let (value, after) = split.unwrap_or((rest, rest.rfind(HOLE).map_or("", |at| &rest[at..])));
            self.state.set(name, vec![value.into()]);
            rest = after.trim_start_matches(blank);
        }
        status
    }

    pub(super) fn read_array(&mut self, words: &[Word]) -> Status {
        let args = Args::parse_leading(words, "d n O s u C c");
        let delimiter = args.value("d").map_or('\n', |given| given.chars().next().unwrap_or('\0'));
        let input = std::mem::take(&mut self.stdin.text);
        let lines = input
            .split_inclusive(delimiter)
            .map(|line| line.trim_end_matches(|end| end == delimiter && (args.has("t") || end == '\0')));
        self.state.set(args.operands.first().map_or("MAPFILE", Word::as_str), lines.map(Word::from).collect());
        Status::Success
    }
}
