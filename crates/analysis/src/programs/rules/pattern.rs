//! The patterns by which a rule knows a command line. `docs/rule-packs.md` describes them.

use serde::Deserialize;

use crate::model::Word;
use crate::model::pattern::Pattern as Glob;

const ANY_WORDS: &str = "...";
/// A longer word with one dash is a long option, as in `-destroy`.
const MAX_CLUSTER: usize = 4;

#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    /// In order, from the first operand on.
    commands: Vec<String>,
    /// Each anywhere.
    options: Vec<String>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        let (options, commands) = text.split_whitespace().map(str::to_owned).partition(|term| term.starts_with('-'));
        Self { commands, options }
    }
}

impl Pattern {
    pub fn matches(&self, args: &[Word]) -> bool {
        let given = |term: &String| term.split('|').any(|option| has_option(args, option));
        self.has_commands(args) && self.options.iter().all(given)
    }

    /// Which options take a value is not known, so a word after one is tried both as its value and as a command.
    fn has_commands(&self, args: &[Word]) -> bool {
        let skips = |at: usize| self.commands.get(at).is_some_and(|term| term == ANY_WORDS);
        let mut reached = vec![0];
        let mut may_be_value = false;
        for word in args {
            if word.starts_with('-') && word.len() > 1 {
                may_be_value = !word.contains('=');
                continue;
            }
            let mut next = Vec::new();
            for &at in &reached {
                let term = at + usize::from(skips(at));
                let Some(choices) = self.commands.get(term) else { return true };
                next.extend(choices.split('|').any(|choice| is_like(choice, word)).then_some(term + 1));
                next.extend((may_be_value || skips(at)).then_some(at));
            }
            next.sort_unstable();
            next.dedup();
            (reached, may_be_value) = (next, false);
        }
        reached.contains(&self.commands.len())
    }
}

/// Letter case is ignored, and `*` stands for any text.
pub fn is_like(pattern: &str, word: &str) -> bool {
    match pattern.contains(['*', '?']) {
        true => Glob::new(pattern).ignoring_case(true).matches(word),
        false => pattern.eq_ignore_ascii_case(word),
    }
}

/// The values of `option`, written as `--name VALUE`, `--name=VALUE`, `-n VALUE`, `-nVALUE` or `-abn VALUE`.
pub fn option_values<'a>(args: &'a [Word], option: &str) -> impl Iterator<Item = &'a str> {
    let letter = option.strip_prefix('-').filter(|name| name.len() == 1);
    args.iter().enumerate().filter_map(move |(at, word)| {
        let stands_alone = match letter {
            Some(letter) => cluster(word).is_some_and(|letters| letters.ends_with(letter)),
            None => word.eq_ignore_ascii_case(option),
        };
        let attached = word.strip_prefix(option).filter(|rest| !rest.is_empty());
        match attached {
            Some(rest) => rest.strip_prefix('=').or(letter.map(|_| rest)),
            None => args.get(at + 1).filter(|_| stands_alone).map(Word::as_str),
        }
    })
}

/// The letters of a group of one-letter options.
fn cluster(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|letters| letters.len() <= MAX_CLUSTER && letters.chars().all(char::is_alphanumeric))
}

fn has_option(args: &[Word], option: &str) -> bool {
    match option.split_once('=') {
        Some((name, wanted)) => {
            args.iter().any(|word| is_like(option, word))
                || option_values(args, name).any(|value| is_like(wanted, value))
        }
        None => args.iter().any(|word| is_option(option, word)),
    }
}

fn is_option(option: &str, word: &str) -> bool {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    if matches!(value, "false" | "none") {
        false
    } else if option.len() == 2 {
        cluster(name).is_some_and(|letters| letters.contains(&option[1..]))
    } else {
        is_like(option, name)
    }
}
