//! The format of a rule pack, and the check of its examples.

use base::messages::{Text, one_line};
use regex::Regex;
use serde::{Deserialize, Deserializer};

use super::host::HostSources;
use super::local::Local;
use super::pattern::{Pattern, is_like, option_values};
use crate::model::{Word, program_name};

const VERSION: u32 = 1;
const HELP: [&str; 5] = ["--help", "-help", "/?", "--version", "-whatif"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    /// A number, or the same in quotes.
    version: serde_json::Value,
    pub rules: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    pub id: String,
    pub programs: Vec<String>,
    #[serde(default)]
    when: Vec<Pattern>,
    #[serde(default)]
    unless: Vec<Pattern>,
    input: Option<Input>,
    /// With this the rule raises no doubt, and needs no wording.
    pub local: Option<Local>,
    #[serde(default)]
    pub kind: RuleKind,
    certain: Option<Certain>,
    #[serde(default)]
    pub host: HostSources,
    #[serde(default, deserialize_with = "wording")]
    pub reason: Text,
    #[serde(default, deserialize_with = "wording")]
    pub safer: Text,
    r#match: Vec<String>,
    not_match: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    #[default]
    Remote,
    Device,
}

/// Which of the commands that a rule matches destroy stored data for certain.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Certain {
    All(bool),
    When(Vec<Pattern>),
}

/// Code that the program is given: on standard input, as the value of `options`, as any argument, or in `files`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    #[serde(deserialize_with = "regex")]
    pattern: Regex,
    /// If there are any, only a command that matches one of them takes code.
    #[serde(default)]
    when: Vec<Pattern>,
    #[serde(default)]
    arguments: bool,
    #[serde(default)]
    options: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
}

impl Input {
    fn is_found(&self, args: &[Word], stdin: &str, mut read: impl FnMut(&str) -> Word) -> bool {
        if !self.when.is_empty() && !self.when.iter().any(|pattern| pattern.matches(args)) {
            return false;
        }
        let values = self.options.iter().flat_map(|option| option_values(args, option));
        let arguments = args.iter().filter(|_| self.arguments).map(Word::as_str);
        let mut named = args.iter().filter(|word| self.files.iter().any(|file| is_like(file, word)));
        values.chain(arguments).chain([stdin]).any(|code| self.pattern.is_match(code))
            || named.any(|file| self.pattern.is_match(&read(file)))
    }
}

fn regex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    Regex::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

/// One text serves for both languages.
fn wording<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Text, D::Error> {
    let written = serde_json::Value::deserialize(deserializer)?;
    let in_language = |first: &str, second: &str| {
        let text = written.as_str().or(written[first].as_str()).or(written[second].as_str());
        text.map(|text| one_line(text.trim())).ok_or_else(|| serde::de::Error::custom(text!(rules::needs_wording)))
    };
    Ok(Text { zh: in_language("zh", "en")?, en: in_language("en", "zh")? })
}

impl Pack {
    pub fn parse(yaml: &str) -> Result<Self, Text> {
        let mut pack: Self = serde_saphyr::from_str(yaml).map_err(|error| {
            let cause = one_line(error.to_string().lines().next().unwrap_or_default());
            text!(rules::not_a_pack, cause = cause)
        })?;
        pack.rules.iter_mut().flat_map(|rule| &mut rule.programs).for_each(|name| *name = program_name(name));
        let quoted = pack.version.as_str().and_then(|version| version.parse().ok());
        let is_current = pack.version == VERSION || quoted == Some(VERSION);
        if is_current { Ok(pack) } else { Err(text!(rules::other_version, version = VERSION)) }
    }
}

impl Rule {
    pub fn covers(&self, program: &str) -> bool {
        self.programs.iter().any(|name| is_like(name, program))
    }

    /// `read` gives the text of a file that the command names.
    pub fn matches(&self, args: &[Word], stdin: &str, read: impl FnMut(&str) -> Word) -> bool {
        let asks_help = args.iter().any(|word| HELP.iter().any(|help| word.eq_ignore_ascii_case(help)));
        if asks_help || self.unless.iter().any(|pattern| pattern.matches(args)) {
            return false;
        }
        self.when.iter().any(|pattern| pattern.matches(args))
            || self.input.as_ref().is_some_and(|input| input.is_found(args, stdin, read))
    }

    /// For a command that the rule matches.
    pub fn is_certain(&self, args: &[Word]) -> bool {
        match &self.certain {
            None => false,
            Some(Certain::All(certain)) => *certain,
            Some(Certain::When(patterns)) => patterns.iter().any(|pattern| pattern.matches(args)),
        }
    }

    #[cfg(test)]
    pub fn is_classified(&self) -> bool {
        self.certain.is_some()
    }

    /// What is wrong with the rule, going by its examples.
    pub fn problem(&self) -> Option<Text> {
        let id = one_line(&self.id);
        if self.r#match.is_empty() || self.not_match.is_empty() {
            return Some(text!(rules::needs_examples, id = id));
        }
        if self.local.is_none() && (self.reason.en.is_empty() || self.safer.en.is_empty()) {
            return Some(text!(rules::needs_reason, id = id));
        }
        let missed = self.r#match.iter().find(|example| !self.matches_example(example));
        let caught = self.not_match.iter().find(|example| self.matches_example(example));
        let missed = missed.map(|example| text!(rules::misses_example, id = id, example = one_line(example)));
        missed.or(caught.map(|example| text!(rules::matches_example, id = id, example = one_line(example))))
    }

    fn matches_example(&self, example: &str) -> bool {
        let (command, stdin) = example.split_once(" <<< ").unwrap_or((example, ""));
        let words: Vec<Word> = shlex::split(command).unwrap_or_default().into_iter().map(Word).collect();
        let Some((program, args)) = words.split_first() else { return false };
        let program = program_name(program);
        let launched = super::launched(&program, args);
        [(program, args)].into_iter().chain(launched).any(|(program, args)| {
            let has_path = self.local.as_ref().is_none_or(|local| !local.paths(args).is_empty());
            has_path && self.covers(&program) && self.matches(args, stdin, |_| Word::default())
        })
    }
}
