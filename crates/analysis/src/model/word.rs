//! Text of which some parts may be unknown until the command runs.

use std::fmt::{
    Display, {self},
};
use std::ops::Deref;
use std::path::Path;

/// Stands for any unknown stretch of text. It is a Unicode noncharacter, so joining, splitting and path
/// handling carry it along with no special case.
pub const HOLE: char = '\u{FFFF}';

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(pub String);

impl Word {
    pub fn unknown() -> Self {
        Self(HOLE.to_string())
    }

    pub fn is_known(&self) -> bool {
        !self.0.contains(HOLE)
    }

    pub fn known(&self) -> Option<&str> {
        self.is_known().then_some(&self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join<'a>(words: impl IntoIterator<Item = &'a Word>, separator: &str) -> Self {
        Self(words.into_iter().map(Word::as_str).collect::<Vec<_>>().join(separator))
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// For people: an unknown stretch shows as an ellipsis.
impl Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.replace(HOLE, "…"))
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl From<String> for Word {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&Path> for Word {
    fn from(path: &Path) -> Self {
        Self(path.to_string_lossy().into_owned())
    }
}
