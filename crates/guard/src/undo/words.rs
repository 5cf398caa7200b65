//! The arguments of a slash command.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use base::messages::{Text, one_line};
use base::paths::with_slashes;

/// Those that are followed by a value.
const VALUE_FLAGS: [&str; 2] = ["--to", "--at"];

/// What was typed after a command. Each part is taken out as it is read, and [`Words::end`] refuses the rest.
pub struct Words {
    /// Such as `/undo [ID] [--yes]`. The flags in it are those that the command has.
    usage: String,
    flags: HashMap<String, String>,
    plain: Vec<String>,
}

impl Words {
    pub fn parse(input: &str, usage: String) -> Result<Self, Text> {
        // A Chinese input method types wide spaces, and lists show an id after a `#`.
        let input = with_slashes(input).replace('\u{3000}', " ").replace('#', "\\#");
        let typed = shlex::split(&input).ok_or_else(|| text!(undo::open_quote))?;
        let mut typed = typed.into_iter().map(|word| word.replace("\\#", "#"));
        let mut words = Self { usage, flags: HashMap::new(), plain: Vec::new() };
        while let Some(word) = typed.next() {
            if !word.starts_with(['-', '—']) {
                words.plain.push(word);
                continue;
            }
            let flag = if word == "-y" { "--yes".to_owned() } else { word };
            if !words.usage.split(['[', ']', ' ']).any(|known| known == flag) {
                return Err(text!(undo::unknown_flag, flag = one_line(&flag), usage = words.usage));
            }
            let value = if VALUE_FLAGS.contains(&flag.as_str()) { typed.next() } else { Some(String::new()) };
            words.flags.insert(flag, value.ok_or_else(|| words.incomplete())?);
        }
        Ok(words)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(String::as_str)
    }

    pub fn number_after<T: FromStr>(&self, flag: &str) -> Result<Option<T>, Text> {
        let read = |word: &str| word.trim_start_matches('#').parse().map_err(|_| self.not_understood(word));
        self.value(flag).map(read).transpose()
    }

    /// The first word, if it is meant as a number.
    pub fn number<T: FromStr>(&mut self) -> Result<Option<T>, Text> {
        let Some(word) = self.plain.first().filter(|word| is_meant_as_id(word)) else { return Ok(None) };
        let number = word.trim_start_matches('#').parse().map_err(|_| self.not_understood(word))?;
        self.plain.remove(0);
        Ok(Some(number))
    }

    /// The remaining words as they would be typed again.
    pub fn quoted(&self) -> Vec<String> {
        self.plain.iter().map(|word| quote(word)).collect()
    }

    /// The remaining words, as absolute paths.
    pub fn paths(&mut self, workspace: &Path) -> Vec<PathBuf> {
        let home = std::env::home_dir().unwrap_or_default();
        self.plain.drain(..).map(|path| workspace.join(base::paths::expand_home(&path, &home))).collect()
    }

    pub fn end(&self) -> Result<(), Text> {
        self.plain.first().map_or(Ok(()), |word| Err(self.not_understood(word)))
    }

    pub fn incomplete(&self) -> Text {
        text!(history::incomplete, usage = self.usage)
    }

    pub fn not_understood(&self, word: &str) -> Text {
        text!(history::not_understood, word = one_line(word), usage = self.usage)
    }
}

/// An id, or an attempt at several such as `17-22`. A file of such a name is written `./17-22`.
pub fn is_meant_as_id(word: &str) -> bool {
    word.contains(|character: char| character.is_ascii_digit())
        && !word.starts_with('.')
        && word.chars().all(|character| character.is_numeric() || "#+-–~,，、.:".contains(character))
}

pub fn quote(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_alphanumeric() || "./_-+@".contains(character));
    if is_plain { word.to_owned() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}
