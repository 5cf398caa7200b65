//! Everything a user or the model reads, in both languages. The texts are in `locales/`.

use std::fmt::{self, Display};
use std::sync::OnceLock;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

/// Looks up `locales/<area>.json`: `text!(config::unknown_key, row = row, key = key)`.
#[macro_export]
macro_rules! text {
    ($area:ident :: $key:ident $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::messages::catalogue::$area::$key { $($name: &$value),* }.text()
    };
}

#[allow(non_camel_case_types, clippy::all)]
#[doc(hidden)]
pub mod catalogue {
    use super::{Fill, Text};
    include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));
}

static CHOSEN: RwLock<Option<Language>> = RwLock::new(None);
static OF_THE_APP: RwLock<Option<Language>> = RwLock::new(None);
static CLI: OnceLock<String> = OnceLock::new();

/// Names the words that start the command line on this machine, since installing does not put it on `PATH`.
pub fn set_cli(words: String) {
    CLI.get_or_init(|| words);
}

/// What `{cli}` stands for in any message.
pub fn cli() -> &'static str {
    CLI.get().map_or("dsh-safekeep", String::as_str)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Zh,
    En,
}

impl Language {
    /// For a config key.
    pub const CHOICES: [(&str, Option<Self>); 3] = [("auto", None), ("zh", Some(Self::Zh)), ("en", Some(Self::En))];

    /// The language in which a [`Text`] is displayed and serialised.
    pub fn current() -> Self {
        CHOSEN.read().or(*OF_THE_APP.read()).unwrap_or_default()
    }

    /// With `None`, the app's language applies.
    pub fn choose(language: Option<Self>) {
        *CHOSEN.write() = language;
    }

    /// DSH's server does not know what its pages are shown in, so they tell us.
    pub fn note_as_the_apps(self) {
        *OF_THE_APP.write() = Some(self);
    }
}

/// A message in both languages, so that the choice can be made where it is shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Text {
    pub zh: String,
    pub en: String,
}

impl Text {
    pub fn get(&self, language: Language) -> &str {
        match language {
            Language::Zh => &self.zh,
            Language::En => &self.en,
        }
    }

    pub fn join<T: Fill>(parts: impl IntoIterator<Item = T>, separator: impl Fill) -> Self {
        let parts: Vec<T> = parts.into_iter().collect();
        let joined = |language| {
            parts.iter().map(|part| part.written(language)).collect::<Vec<_>>().join(&separator.written(language))
        };
        Self { zh: joined(Language::Zh), en: joined(Language::En) }
    }

    fn fill(zh: &str, en: &str, values: &[(&str, &dyn Fill)]) -> Self {
        let cli = cli();
        let values = &[values, &[("cli", &cli)]].concat();
        Self { zh: substitute(zh, values, Language::Zh), en: substitute(en, values, Language::En) }
    }
}

/// One pass over the template, so a value that looks like a placeholder stays text.
fn substitute(template: &str, values: &[(&str, &dyn Fill)], language: Language) -> String {
    let mut pieces = template.split('{');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let placeholder =
            piece.split_once('}').and_then(|(name, rest)| Some((values.iter().find(|(key, _)| *key == name)?.1, rest)));
        match placeholder {
            Some((value, rest)) => result.extend([value.written(language).as_str(), rest]),
            None => result.extend(["{", piece]),
        }
    }
    result
}

impl Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.get(Language::current()))
    }
}

impl std::error::Error for Text {}

impl Serialize for Text {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<Text> for clap::builder::StyledStr {
    fn from(text: Text) -> Self {
        text.to_string().into()
    }
}

/// A value for a placeholder.
pub trait Fill {
    fn written(&self, language: Language) -> String;
}

impl Fill for Text {
    fn written(&self, language: Language) -> String {
        self.get(language).to_owned()
    }
}

impl<T: Fill + ?Sized> Fill for &T {
    fn written(&self, language: Language) -> String {
        (**self).written(language)
    }
}

impl Fill for std::path::Path {
    fn written(&self, _: Language) -> String {
        one_line(&dunce::simplified(self).to_string_lossy())
    }
}

impl Fill for std::path::PathBuf {
    fn written(&self, language: Language) -> String {
        self.as_path().written(language)
    }
}

macro_rules! fill_by_display {
    ($($type:ty),*) => {
        $(impl Fill for $type {
            fn written(&self, _: Language) -> String {
                self.to_string()
            }
        })*
    };
}
fill_by_display!(str, String, std::borrow::Cow<'_, str>, u32, u64, usize, i32, i64, std::io::Error, bytesize::ByteSize);

pub fn paragraph(lines: impl IntoIterator<Item = Text>) -> Text {
    Text::join(lines, "\n")
}

pub fn bullets(lines: impl IntoIterator<Item = Text>) -> impl Iterator<Item = Text> {
    lines.into_iter().map(|line| Text::join([Text::default(), line], "- "))
}

/// Escapes control and line-breaking characters, so that a name cannot forge a line or drive a terminal.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_looks_like_a_placeholder_stays_text() {
        let text = Text::fill("{a}和{b} {\"c\"}", "{a} and {b}", &[("a", &"{b}"), ("b", &2_u32)]);
        assert_eq!((text.zh.as_str(), text.en.as_str()), ("{b}和2 {\"c\"}", "{b} and 2"));
    }

    #[test]
    fn a_path_cannot_forge_a_line() {
        assert_eq!(std::path::Path::new("草稿\n- b\u{1b}").written(Language::En), "草稿\\n- b\\u{1b}");
    }
}
