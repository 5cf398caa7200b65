//! PowerShell's objects. One that is unknown is text with a hole, which may still carry a file's content.

use std::rc::Rc;

use super::syntax::Block;
use crate::model::{Carried, Content, HOLE, MAX_NESTING, Word};
use crate::world::{Kind, Place};

/// Counts nested members and long text too, so that a list doubled in a loop becomes unknown before it is huge.
const MAX_MEMBERS: usize = 500_000;
const BYTES_PER_MEMBER: usize = 32;
/// Longer text is followed as one unknown line.
const MAX_LINES: usize = 5000;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<Content>),
    List(Rc<[Value]>),
    /// A hashtable or a custom object, with its keys in lower case.
    Table(Rc<[(String, Value)]>),
    Item(Rc<Item>),
    Block(Rc<Block>),
    /// In seconds since 1970.
    Date(f64),
    Type(Rc<str>),
}

/// A `FileInfo` or a `DirectoryInfo`.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub place: Place,
    /// False once it has passed a filter that could not be decided.
    pub certain: bool,
}

/// A literal such as `12`, `0x1F` or `1.5mb`.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    if let Some(hex) = text.strip_prefix("0x") {
        return u64::from_str_radix(hex, 16).ok().map(|number| number as f64);
    }
    let units = ["kb", "mb", "gb", "tb", "pb"].into_iter().zip(1..);
    let scaled = units.into_iter().find_map(|(unit, power)| Some((text.strip_suffix(unit)?, 1024_f64.powi(power))));
    let (digits, scale) = scaled.unwrap_or((text.trim_end_matches(['l', 'd']), 1.0));
    digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number * scale)
}

impl Value {
    pub fn unknown() -> Self {
        Content::unknown().into()
    }

    /// Something unknown that was made from `sources`.
    pub fn made_from<'a>(sources: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut content = Content::unknown();
        for source in sources {
            content.append(Content { text: Word::default(), carries: source.carries() });
        }
        content.into()
    }

    pub fn list(values: impl IntoIterator<Item = Value>) -> Self {
        Self::List(values.into_iter().collect()).bounded()
    }

    pub fn table(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self::Table(entries.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect()).bounded()
    }

    fn bounded(self) -> Self {
        if self.members(0) > MAX_MEMBERS { Self::unknown() } else { self }
    }

    /// What nests too deep counts as too many.
    fn members(&self, depth: usize) -> usize {
        match self {
            _ if depth > MAX_NESTING => MAX_MEMBERS,
            Self::List(values) => values.iter().map(|value| value.members(depth + 1)).sum::<usize>() + 1,
            Self::Table(entries) => entries.iter().map(|(_, value)| value.members(depth + 1)).sum::<usize>() + 1,
            Self::Text(content) => 1 + content.text.len() / BYTES_PER_MEMBER,
            _ => 1,
        }
    }

    /// What a pipeline's output becomes when it is kept: nothing, one object, or a list.
    pub fn collected(mut values: Vec<Value>) -> Self {
        if values.len() > 1 { Self::list(values) } else { values.pop().unwrap_or_default() }
    }

    pub fn lines(content: Content) -> Vec<Value> {
        if content.text.lines().nth(MAX_LINES).is_some() {
            return vec![Content::carrying(content.carries).into()];
        }
        let line = |text: &str| Content { text: text.into(), carries: content.carries.clone() }.into();
        content.text.lines().map(line).collect()
    }

    /// The members of a list, none for `$null`, and otherwise the object itself.
    pub fn elements(&self) -> Vec<Value> {
        match self {
            Self::Null => Vec::new(),
            Self::List(values) => values.to_vec(),
            other => vec![other.clone()],
        }
    }

    /// Whether it may stand for no object, or for several.
    pub fn is_vague(&self) -> bool {
        match self {
            Self::Text(content) => content.text.trim_matches(HOLE).is_empty() && !content.text.is_empty(),
            Self::Item(item) => !item.certain || item.place.kind == Kind::Unknown,
            Self::List(values) => values.iter().any(Self::is_vague),
            _ => false,
        }
    }

    pub fn content(&self) -> Content {
        match self {
            Self::Null => Content::default(),
            Self::Bool(truth) => if *truth { "True" } else { "False" }.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Text(content) => content.as_ref().clone(),
            Self::List(values) => join(values, " "),
            Self::Table(entries) => Self::made_from(entries.iter().map(|(_, value)| value)).content(),
            Self::Item(item) if item.certain => item.place.word().into(),
            Self::Item(item) => format!("{}{HOLE}", item.place.word().as_str()).into(),
            Self::Block(block) => block.source.text().into(),
            Self::Date(_) | Self::Type(_) => Content::unknown(),
        }
    }

    pub fn text(&self) -> Word {
        self.content().text
    }

    pub fn known_text(&self) -> Option<String> {
        Some(self.text()).filter(Word::is_known).map(|text| text.0)
    }

    fn carries(&self) -> Carried {
        if let Self::Text(content) = self { content.carries.clone() } else { self.content().carries }
    }

    /// Text that was made from this value, and so carries what it carries.
    pub fn edited(&self, text: impl Into<Word>) -> Self {
        let mut content = Content { text: Word::default(), carries: self.carries() };
        content.append(text.into().into());
        content.into()
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Null => Some(0.0),
            Self::Bool(truth) => Some(f64::from(*truth)),
            Self::Number(number) => Some(*number),
            Self::Text(content) => parse_number(&content.text),
            _ => None,
        }
    }

    pub fn date(&self) -> Option<f64> {
        if let Self::Date(seconds) = self {
            return Some(*seconds);
        }
        let civil: jiff::civil::DateTime = self.text().replace('/', "-").parse().ok()?;
        Some(jiff::tz::TimeZone::system().to_timestamp(civil).ok()?.as_second() as f64)
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Bool(truth) => Some(*truth),
            Self::Number(number) => Some(*number != 0.0),
            Self::List(values) if values.len() == 1 => values[0].truth(),
            _ if self.is_vague() => None,
            Self::Text(content) => Some(!content.text.is_empty()),
            Self::List(values) => Some(!values.is_empty()),
            _ => Some(true),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Value> {
        let Self::Table(entries) = self else { return None };
        entries.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The same object, after a filter that it may not have passed.
    pub fn doubted(&self) -> Self {
        match self {
            Self::Item(item) => Self::Item(Rc::new(Item { place: item.place.clone(), certain: false })),
            other => other.clone(),
        }
    }
}

pub fn join(values: &[Value], separator: &str) -> Content {
    let mut joined = Content::default();
    for (index, value) in values.iter().enumerate() {
        joined.append(if index == 0 { "" } else { separator }.into());
        joined.append(value.content());
    }
    joined
}

/// Objects as a file or a program receives them.
pub fn as_lines(values: &[Value]) -> Content {
    let mut lines = join(values, "\n");
    lines.append(if values.is_empty() { "" } else { "\n" }.into());
    lines
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(left), Self::Number(right)) | (Self::Date(left), Self::Date(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => {
                left.text == right.text && left.carries.is_empty() == right.carries.is_empty()
            }
            (Self::List(left), Self::List(right)) => Rc::ptr_eq(left, right) || left == right,
            (Self::Table(left), Self::Table(right)) => left == right,
            (Self::Item(left), Self::Item(right)) => left == right,
            (Self::Block(left), Self::Block(right)) => Rc::ptr_eq(left, right),
            (Self::Type(left), Self::Type(right)) => left == right,
            _ => false,
        }
    }
}

impl From<Content> for Value {
    fn from(content: Content) -> Self {
        Self::Text(Rc::new(content))
    }
}

impl From<Word> for Value {
    fn from(text: Word) -> Self {
        Content::from(text).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Word::from(text).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Word(text).into()
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        if number.is_finite() { Self::Number(number) } else { Self::unknown() }
    }
}

impl From<Place> for Value {
    fn from(place: Place) -> Self {
        Self::Item(Rc::new(Item { place, certain: true }))
    }
}

/// `None` is unknown.
impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Self::unknown, Into::into)
    }
}
