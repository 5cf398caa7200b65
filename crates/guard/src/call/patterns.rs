//! The user's JavaScript regular expressions: unanchored, in any letter case.

use std::ops::Range;
use std::sync::Arc;

use base::config::Fields;
use base::messages::one_line;
use regress::Regex;

#[derive(Clone, Debug, Default)]
pub struct Patterns(Arc<[Regex]>);

impl Patterns {
    /// An invalid pattern is reported under `key`, and skipped.
    pub fn compile(fields: &mut Fields, key: &str, sources: impl IntoIterator<Item = String>) -> Self {
        let compile = |source: String| {
            let report = |error: &regress::Error| {
                fields.report(key, text!(review::bad_pattern, pattern = one_line(&source), cause = error.to_string()));
            };
            Regex::with_flags(&source, "i").inspect_err(report).ok()
        };
        Self(sources.into_iter().filter_map(compile).collect())
    }

    pub fn read(fields: &mut Fields, key: &str) -> Self {
        let sources = fields.strings(key, &[]);
        Self::compile(fields, key, sources)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bytes of every match. One made of look-arounds alone is empty, so it takes the next character.
    pub fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        let matches = self.0.iter().flat_map(|pattern| pattern.find_iter(text));
        matches.map(|found| found.start()..found.end().max(text.ceil_char_boundary(found.start() + 1))).collect()
    }
}

pub fn overlaps_any(span: &Range<usize>, others: &[Range<usize>]) -> bool {
    others.iter().any(|other| other.start < span.end && span.start < other.end)
}
