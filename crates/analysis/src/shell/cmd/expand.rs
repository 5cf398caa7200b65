//! `%NAME%`, `!NAME!`, a batch file's arguments and the variables of `for`.

use super::Cmd;
use super::parse::unquote;
use crate::model::{HOLE, Process, Word};
use crate::world::windows::System;

/// cmd refuses a longer line.
const MAX_LINE_BYTES: usize = 4 * 8191;
const MODIFIERS: &str = "fdpnxsatz";

impl Cmd<'_, '_> {
    pub(super) fn variable(&mut self, name: &str) -> Option<Word> {
        let built_in = match name.to_lowercase().as_str() {
            "cd" => Some(self.process.cwd.as_path().into()),
            "userprofile" => Some(self.process.home()),
            "random" | "time" | "date" => Some(self.world.fresh_name().into()),
            "errorlevel" => Some(if self.status.known() == Some(true) { "0".into() } else { Word::unknown() }),
            _ => None,
        };
        built_in.or_else(|| self.process.env.get(&spelling(&self.process, name)))
    }

    /// `NAME`, `NAME:old=new` or `NAME:~start,length`.
    fn reference(&mut self, reference: &str) -> Option<String> {
        let (name, edit) = reference.split_once(':').unwrap_or((reference, ""));
        let value = self.variable(name)?;
        if let Some(range) = edit.strip_prefix('~') {
            let is_clock = ["date", "time"].contains(&name.to_lowercase().as_str());
            return Some(if is_clock { value.0 } else { substring(&value, range).unwrap_or(HOLE.into()) });
        }
        Some(match edit.split_once('=') {
            Some((old, _)) if old.starts_with('*') => HOLE.into(),
            Some((old, new)) if !old.is_empty() => value.replace(old, new),
            _ => value.0,
        })
    }

    /// An unset variable is empty in a batch file, and stays as written on a command line.
    pub(super) fn expand(&mut self, text: &str, sign: char) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once(sign) {
            expanded.push_str(before);
            if expanded.len() > MAX_LINE_BYTES {
                return expanded + &HOLE.to_string();
            }
            let argument = self.args.as_ref().filter(|_| sign == '%').and_then(|args| match after.chars().next()? {
                '%' => Some(("%".to_owned(), &after[1..])),
                '*' => Some((args[1..].join(" "), &after[1..])),
                _ => self.parameter(after, |digit| Some(args.get(digit.to_digit(10)? as usize).map_or("", |arg| arg))),
            });
            let found = argument.or_else(|| {
                let (reference, after) = after.split_once(sign)?;
                let value = self.reference(reference).or_else(|| self.args.is_some().then(String::new))?;
                Some((value, after))
            });
            let kept = if self.args.is_some() { String::new() } else { sign.to_string() };
            let value;
            (value, rest) = found.unwrap_or((kept, after));
            expanded.push_str(&value);
        }
        expanded + rest
    }

    /// What cmd does to a command's text just before it runs it.
    pub(super) fn expand_late(&mut self, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('%').filter(|_| expanded.len() <= MAX_LINE_BYTES) {
            let bound = |name| self.loop_variables.iter().rfind(|(known, _)| *known == name).map(|(_, value)| &**value);
            let value;
            (value, rest) = self.parameter(after, bound).unwrap_or(("%".to_owned(), after));
            expanded.extend([before, &value]);
        }
        expanded.push_str(rest);
        if self.delayed { self.expand(&expanded, '!') } else { expanded }
    }

    /// The value of the `1`, `i` or `~dp0` that `text` begins with, and what follows it.
    fn parameter<'t, 'v>(&self, text: &'t str, bound: impl Fn(char) -> Option<&'v str>) -> Option<(String, &'t str)> {
        let Some(text) = text.strip_prefix('~') else {
            let name = text.chars().next()?;
            return Some((bound(name)?.to_owned(), &text[name.len_utf8()..]));
        };
        let letters = text.chars().take_while(|letter| MODIFIERS.contains(letter.to_ascii_lowercase())).count();
        let names: Vec<(usize, char)> = text.char_indices().take(letters.min(MODIFIERS.len()) + 1).collect();
        let (at, name, value) = names.into_iter().rev().find_map(|(at, name)| Some((at, name, bound(name)?)))?;
        Some((self.modify(&unquote(value), &text[..at].to_lowercase()), &text[at + name.len_utf8()..]))
    }

    fn modify(&self, value: &str, modifiers: &str) -> String {
        if modifiers.is_empty() || value.is_empty() {
            return value.to_owned();
        } else if modifiers.contains(['a', 't', 'z']) {
            return HOLE.into();
        }
        let full = System::Windows.full_path(&self.process, value).text();
        let (folder, name) = full.rsplit_once('/').unwrap_or(("", &full));
        let (drive, folder) = folder.split_at(if folder.get(1..2) == Some(":") { 2 } else { 0 });
        let stem = name.rfind('.').unwrap_or(name.len());
        let parts = [('d', drive), ('p', &format!("{folder}/")), ('n', &name[..stem]), ('x', &name[stem..])];
        let wanted = |letter: char| modifiers.contains(letter) || !modifiers.contains(['d', 'p', 'n', 'x']);
        parts.iter().filter(|(letter, _)| wanted(*letter)).map(|(_, part)| part.replace('/', "\\")).collect()
    }
}

fn substring(value: &Word, range: &str) -> Option<String> {
    let characters: Vec<char> = value.known()?.chars().collect();
    let count = characters.len() as i64;
    let (start, length) = range.split_once(',').unwrap_or((range, "9999"));
    let start = i64::from(start.parse::<i32>().ok()?);
    let length = i64::from(length.parse::<i32>().ok()?);
    let start = if start < 0 { count + start } else { start }.clamp(0, count);
    let end = if length < 0 { count + length } else { start + length }.clamp(start, count);
    Some(characters[start as usize..end as usize].iter().collect())
}

/// A variable's name as the environment spells it, since letter case does not matter on Windows.
pub fn spelling(process: &Process, name: &str) -> String {
    let mut known = process.env.iter().map(|(known, _)| known);
    known.find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name).to_owned()
}
