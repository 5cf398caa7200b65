//! `$name` and all the forms of `${…}`.

use super::expand::Fields;
use super::lexer::{
    Quoting, {self},
};
use super::{Bash, Jump};
use crate::model::Word;
use crate::model::pattern::Pattern;

/// Pattern operators try every position, so a longer value gives an unknown result.
const MAX_MATCHED_CHARS: usize = 2000;

/// A parameter as it is named.
struct Reference<'a> {
    name: &'a str,
    index: Option<&'a str>,
}

impl Reference<'_> {
    /// `Some(joined)` for `$@`, `$*` and whole arrays.
    fn selects_all(&self) -> Option<bool> {
        let selector = self.index.unwrap_or(self.name);
        matches!(selector, "@" | "*").then_some(selector == "*")
    }
}

fn split_reference(text: &str) -> (Reference<'_>, &str) {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let special = usize::from(text.starts_with(['@', '*', '#', '?', '$', '!', '-']));
    let (name, rest) = text.split_at(lexer::name_length(text).max(digits).max(special));
    match rest.strip_prefix('[').and_then(|inner| Some(inner.split_at(lexer::closing(inner, '[', ']')?))) {
        Some((index, rest)) => (Reference { name, index: Some(index) }, &rest[1..]),
        None => (Reference { name, index: None }, rest),
    }
}

impl Bash<'_, '_> {
    pub(super) fn fill_parameter(&mut self, fields: &mut Fields, text: &str, quoted: bool) {
        if let Some(measured) = text.strip_prefix('#').filter(|rest| !rest.is_empty()) {
            let (reference, _) = split_reference(measured);
            let values = self.look_up(&reference);
            let length =
                if reference.selects_all().is_some() { values.len() } else { Word::join(&values, "").chars().count() };
            let known = values.iter().all(Word::is_known);
            return fields.push(&if known { length.to_string().into() } else { Word::unknown() }, quoted);
        }
        if let Some(pointer) = text.strip_prefix('!').filter(|rest| !rest.is_empty()) {
            let (reference, rest) = split_reference(pointer);
            let values = self.look_up(&reference);
            return match (reference.selects_all(), &values[..]) {
                (Some(_), _) => {
                    fields.push_each(&(0..values.len()).map(|at| at.to_string().into()).collect::<Vec<_>>(), quoted)
                }
                (None, [name]) if !name.is_empty() && lexer::name_length(name) == name.len() => {
                    self.fill_parameter(fields, &format!("{name}{rest}"), quoted)
                }
                _ => fields.push(&Word::unknown(), quoted),
            };
        }

        let (reference, operation) = split_reference(text);
        let mut values = self.look_up(&reference);
        let test = operation.strip_prefix(':').unwrap_or(operation);
        if let Some(operator @ ('-' | '=' | '+' | '?')) = test.chars().next() {
            let empty_counts = test.len() < operation.len();
            let absent = values.is_empty() || (empty_counts && values.iter().all(|value| value.is_empty()));
            let quoting = if quoted { Quoting::Double } else { Quoting::None };
            // Within double quotes, the word's own double quotes only group.
            let word =
                if quoted && !test.contains(['(', '`', '\\']) { &test[1..].replace('"', "") } else { &test[1..] };
            match (operator, absent) {
                ('-', true) | ('+', false) => {
                    fields.push("", quoted);
                    return self.fill(fields, &lexer::lex(word, quoting), true);
                }
                ('=', true) => {
                    values = vec![Word(self.expand_whole(word, quoting).text)];
                    self.state.set(reference.name, values.clone());
                }
                ('?', true) => self.jump = Some(Jump::Exit),
                ('+', true) => values.clear(),
                _ => {}
            }
        } else if values.is_empty() && self.state.options.unset_is_error && reference.selects_all().is_none() {
            self.jump = Some(Jump::Exit);
        } else if !operation.is_empty() {
            values = self.transform(&reference, values, operation).unwrap_or_else(|| vec![Word::unknown()]);
        }

        match reference.selects_all() {
            Some(joined) if !(joined && quoted) => fields.push_each(&values, quoted),
            _ => {
                let separator =
                    self.state.get("IFS").map_or(" ".into(), |given| given.chars().take(1).collect::<String>());
                fields.push(&Word::join(&values, &separator), quoted);
            }
        }
    }

    /// Empty when unset.
    fn look_up(&mut self, reference: &Reference) -> Vec<Word> {
        let args = &self.state.args;
        let values = match reference.name {
            "@" | "*" => return args.clone(),
            "#" if args.iter().all(Word::is_known) => vec![args.len().to_string().into()],
            "?" => vec![
                self.state.status.known().map_or_else(Word::unknown, |success| if success { "0" } else { "1" }.into()),
            ],
            "0" => vec![self.state.script_name.clone()],
            "BASH_SOURCE" => vec![self.state.source_name.as_ref().unwrap_or(&self.state.script_name).clone()],
            "$" | "BASHPID" => vec!["90700000".into()],
            "RANDOM" | "SRANDOM" | "EPOCHSECONDS" => vec![self.world.fresh_name().into()],
            "#" | "!" | "-" | "" | "_" | "SECONDS" | "LINENO" | "PIPESTATUS" | "OSTYPE" | "UID" | "EUID"
            | "HOSTNAME" | "BASH_VERSION" | "PPID" => return vec![Word::unknown()],
            name => match name.parse::<usize>() {
                Ok(position) => args.get(position.wrapping_sub(1)).cloned().into_iter().collect(),
                Err(_) => self.state.get_all(name),
            },
        };
        if reference.selects_all().is_some() {
            return values;
        }
        let index = reference.index.map_or(Some(0), |index| self.calculate(index));
        match index.filter(|&index| index == 0 || values.iter().all(Word::is_known)) {
            Some(index) => values.get(from_either_end(index, values.len())).cloned().into_iter().collect(),
            None => vec![Word::unknown()],
        }
    }

    fn transform(&mut self, reference: &Reference, mut values: Vec<Word>, operation: &str) -> Option<Vec<Word>> {
        if let Some(range) = operation.strip_prefix(':') {
            let (offset, length) =
                range.split_once(':').map_or((range, None), |(offset, length)| (offset, Some(length)));
            let offset = self.calculate(offset)?;
            let length = if let Some(length) = length { Some(self.calculate(length)?) } else { None };
            if reference.selects_all().is_none() {
                let characters: Vec<char> = Word::join(&values, "").known()?.chars().collect();
                return Some(vec![Word(slice(&characters, offset, length).iter().collect())]);
            }
            if reference.index.is_none() {
                values.insert(0, self.state.script_name.clone());
            }
            return Some(slice(&values, offset, length).to_vec());
        }
        let operators = ["##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ","];
        let operator = operators.into_iter().find(|operator| operation.starts_with(operator))?;
        let operand = &operation[operator.len()..];
        let slash = lexer::closing(operand, '/', '/').filter(|_| operator.starts_with('/'));
        let (pattern, replacement) = slash.map_or((operand, ""), |at| (&operand[..at], &operand[at + 1..]));
        let pattern = Pattern::new(Word(self.expand_whole(pattern, Quoting::None).pattern).known()?);
        let replacement = self.expand_text(replacement);
        let apply = |value: &Word| {
            let characters: Vec<char> = value.known()?.chars().collect();
            (characters.len() <= MAX_MATCHED_CHARS).then(|| Word(edit(operator, &characters, &pattern, &replacement)))
        };
        values.iter().map(apply).collect()
    }
}

fn from_either_end(index: i64, length: usize) -> usize {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).unwrap_or(usize::MAX)
}

fn slice<T>(items: &[T], offset: i64, length: Option<i64>) -> &[T] {
    let start = from_either_end(offset, items.len()).min(items.len());
    let end = match length {
        Some(length) if length < 0 => from_either_end(length, items.len()),
        Some(length) => start.saturating_add(length as usize).min(items.len()),
        None => items.len(),
    };
    items.get(start..end).unwrap_or_default()
}

fn edit(operator: &str, text: &[char], pattern: &Pattern, replacement: &str) -> String {
    let string = |characters: &[char]| characters.iter().collect::<String>();
    let prefixes = |from: usize| pattern.prefix_lengths(&text[from..]);
    let mut suffixes = (0..=text.len()).filter(|&from| prefixes(from).contains(&(text.len() - from)));
    let (first, rest) = text.split_at(text.len().min(1));
    match operator {
        "#" => string(&text[prefixes(0).first().copied().unwrap_or(0)..]),
        "##" => string(&text[prefixes(0).last().copied().unwrap_or(0)..]),
        "%" => string(&text[..suffixes.next_back().unwrap_or(text.len())]),
        "%%" => string(&text[..suffixes.next().unwrap_or(text.len())]),
        "/#" => prefixes(0).last().map_or(string(text), |&end| replacement.to_owned() + &string(&text[end..])),
        "/%" => suffixes.next().map_or(string(text), |start| string(&text[..start]) + replacement),
        "^^" => string(text).to_uppercase(),
        ",," => string(text).to_lowercase(),
        "^" => string(first).to_uppercase() + &string(rest),
        "," => string(first).to_lowercase() + &string(rest),
        _ => {
            let mut result = String::new();
            let mut at = 0;
            while at < text.len() {
                let Some(&length) = prefixes(at).last().filter(|&&length| length > 0) else {
                    result.push(text[at]);
                    at += 1;
                    continue;
                };
                result.push_str(replacement);
                at += length;
                if operator == "/" || result.len() > crate::model::MAX_SCRIPT_BYTES {
                    break;
                }
            }
            result + &string(&text[at..])
        }
    }
}
