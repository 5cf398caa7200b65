//! What a variable can hold while code is followed.

use std::cell::RefCell;
use std::rc::Rc;

use super::syntax::Function;
use super::{Scope, sqlite};
use crate::model::{Content, HOLE, Node, Word};
use crate::world::{Links, Place};

/// More are folded into one, so that adding to them stays cheap.
const MAX_SOURCES: usize = 64;

/// Longer text is unknown, and a longer list is cut short and left open.
const MAX_TEXT_BYTES: usize = 256 << 10;
pub const MAX_ITEMS: usize = 50_000;
const MAX_MERGED_ITEMS: usize = 1000;

pub type Shared = Rc<RefCell<Table>>;

#[derive(Clone)]
pub enum Value {
    /// With the files that it derives from. What is stored into it later counts too.
    Unknown(Rc<RefCell<Vec<Node>>>),
    None,
    Bool(bool),
    Number(f64),
    Text(Rc<Content>),
    /// A `pathlib` path, a directory entry or a `stat` result, which is asked about with links followed or not.
    Path(Word, Links),
    List(Shared),
    /// A dictionary, an object or a local module.
    Map(Shared),
    Class(Shared),
    Function(Rc<Closure>),
    /// A module, function or constant that is not local, by its dotted name.
    Library(Rc<str>),
    Handle(Rc<Handle>),
}

#[derive(Clone, Default)]
pub struct Table {
    /// Empty in a list.
    pub keys: Vec<Rc<str>>,
    pub values: Vec<Value>,
    /// Its entries may be more or fewer than these.
    pub open: bool,
}

#[derive(Clone)]
pub struct Closure {
    pub function: Rc<Function>,
    pub scope: Rc<Scope>,
    pub this: Option<Value>,
}

pub enum Handle {
    File {
        name: Word,
        place: Place,
        writable: bool,
    },
    /// Standard input.
    Input,
    TempDir(Word),
    Archive(Place),
    Walk {
        top: Word,
        top_down: bool,
    },
    Database(Rc<sqlite::Connection>),
    Prepared(Rc<sqlite::Connection>, Word),
    Pattern(regress::Regex),
    /// In this text.
    Match(Value),
    ArgumentParser(RefCell<Vec<super::Arguments>>),
    /// A time or a random token, with the name that it gives a file.
    Stamp(Word),
}

impl Table {
    pub fn get(&self, key: &str) -> Option<Value> {
        self.keys.iter().position(|known| **known == *key).map(|at| self.values[at].clone())
    }

    /// Stores or removes an entry, and gives back the old one.
    pub fn put(&mut self, key: &Rc<str>, value: Option<Value>) -> Option<Value> {
        match (self.keys.iter().position(|known| known == key), value) {
            (Some(at), Some(value)) => return Some(std::mem::replace(&mut self.values[at], value)),
            (Some(at), None) => {
                self.keys.remove(at);
                return Some(self.values.remove(at));
            }
            (None, Some(value)) => {
                self.keys.push(key.clone());
                self.values.push(value);
            }
            (None, None) => {}
        }
        None
    }

    pub fn entries(&self) -> Vec<(Rc<str>, Value)> {
        self.keys.iter().cloned().zip(self.values.iter().cloned()).collect()
    }
}

impl Value {
    pub fn unknown() -> Self {
        Self::Unknown(Rc::default())
    }

    pub fn derived<'v>(from: impl IntoIterator<Item = &'v Self>) -> Self {
        Self::Unknown(Rc::new(sources(from).into()))
    }

    pub fn text(text: impl Into<Word>) -> Self {
        Self::Text(Rc::new(Content::from(text)))
    }

    pub fn text_from<'v>(text: impl Into<Word>, from: impl IntoIterator<Item = &'v Self>) -> Self {
        let text = Some(text.into()).filter(|text| text.len() <= MAX_TEXT_BYTES).unwrap_or_else(Word::unknown);
        Self::Text(Rc::new(Content { text, carries: sources(from).into() }))
    }

    pub fn path(path: impl Into<Word>) -> Self {
        Self::Path(Self::text_from(path, []).word(), Links::Follow)
    }

    pub fn list(values: impl IntoIterator<Item = Self>) -> Self {
        Self::open_list(values.into_iter().collect(), false)
    }

    pub fn open_list(mut values: Vec<Self>, open: bool) -> Self {
        let open = open || values.len() > MAX_ITEMS;
        if values.len() > MAX_ITEMS {
            let rest = values.split_off(MAX_ITEMS - 1);
            values.extend(rest.into_iter().reduce(Self::merge));
        }
        Self::List(Rc::new(Table { keys: Vec::new(), values, open }.into()))
    }

    pub fn map<K: Into<Rc<str>>>(entries: impl IntoIterator<Item = (K, Self)>, open: bool) -> Self {
        let mut table = Table { open, ..Table::default() };
        for (key, value) in entries {
            table.put(&key.into(), Some(value));
        }
        Self::Map(Rc::new(table.into()))
    }

    pub fn handle(handle: Handle) -> Self {
        Self::Handle(Rc::new(handle))
    }

    pub fn maybe(truth: Option<bool>) -> Self {
        truth.map_or_else(Self::unknown, Self::Bool)
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn or(self, default: Self) -> Self {
        if self.is_none() { default } else { self }
    }

    pub fn as_handle(&self) -> Option<&Handle> {
        if let Self::Handle(handle) = self { Some(handle) } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// As a path, an argument or a part of a string.
    pub fn word(&self) -> Word {
        match self {
            Self::Text(content) => content.text.clone(),
            Self::Path(path, _) => path.clone(),
            Self::Number(number) => number.to_string().into(),
            _ => {
                if let Some(Handle::Stamp(name)) = self.as_handle() {
                    name.clone()
                } else {
                    Word::unknown()
                }
            }
        }
    }

    /// What making this value costs, in loop rounds.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(content) => content.text.len() / 2048,
            Self::List(list) => list.borrow().values.len() / 64,
            _ => 0,
        }
    }

    pub fn content(&self) -> Content {
        Content { text: self.word(), carries: sources([self]).into() }
    }

    /// A value that stands for either of the two. Texts keep the beginning and the end that they share.
    pub fn merge(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Text(_), Self::Text(_)) => Self::text_from(common(&self.word(), &other.word()), [&self, &other]),
            (Self::Path(a, links), Self::Path(b, _)) => Self::Path(common(a, b), *links),
            (Self::List(a), Self::List(b)) | (Self::Map(a), Self::Map(b)) if Rc::ptr_eq(a, b) => self,
            (Self::List(a), Self::List(b)) => {
                let a = a.borrow();
                let b = b.borrow();
                let merge_flat = |(a, b): (&Self, &Self)| {
                    if matches!(a, Self::List(_)) { Self::derived([a, b]) } else { a.clone().merge(b.clone()) }
                };
                match a.values.len() + b.values.len() {
                    _ if a.values.len() == b.values.len() => {
                        Self::open_list(a.values.iter().zip(&b.values).map(merge_flat).collect(), a.open || b.open)
                    }
                    ..=MAX_MERGED_ITEMS => Self::open_list([&a.values[..], &b.values[..]].concat(), true),
                    _ => Self::derived([&self, &other]),
                }
            }
            // A fallback for a failed import or a failed open is not what the later code acts on.
            (Self::Library(_) | Self::Handle(_) | Self::Function(_) | Self::Class(_), _) => self,
            (Self::None, Self::Library(_) | Self::Handle(_)) => other,
            (Self::None, Self::Text(_) | Self::Path(..)) => other,
            (Self::Text(_) | Self::Path(..), Self::None) => self,
            _ if self.equals(&other) == Some(true) => self,
            _ => Self::derived([&self, &other]),
        }
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Unknown(_) | Self::Library(_), _) | (_, Self::Unknown(_) | Self::Library(_)) => None,
            (Self::None, _) | (_, Self::None) => Some(self.is_none() == other.is_none()),
            (Self::Bool(a), Self::Bool(b)) => Some(a == b),
            (Self::Number(a), Self::Number(b)) => Some(a == b),
            (Self::Text(_), Self::Text(_)) | (Self::Path(..), Self::Path(..)) => {
                Some(self.word().known()? == other.word().known()?)
            }
            _ => None,
        }
    }
}

fn common(a: &str, b: &str) -> Word {
    if a == b {
        return a.into();
    }
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(a, b)| a == b && *a != HOLE).map(|(a, _)| a.len_utf8()).sum()
    };
    let head = shared(&mut a.chars().zip(b.chars()));
    let tail = shared(&mut a[head..].chars().rev().zip(b[head..].chars().rev()));
    format!("{}{HOLE}{}", &a[..head], &a[a.len() - tail..]).into()
}

/// The files that live on in any of `values`, each once.
pub fn sources<'v>(values: impl IntoIterator<Item = &'v Value>) -> Vec<Node> {
    let mut found = Vec::new();
    let mut seen = std::collections::HashSet::new();
    let mut pending: Vec<Value> = values.into_iter().cloned().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::Unknown(nodes) => add_sources(&mut found, &nodes.borrow()),
            Value::Text(content) => add_sources(&mut found, &content.carries),
            Value::List(table) | Value::Map(table) if seen.insert(Rc::as_ptr(&table)) => {
                pending.extend(table.borrow().values.iter().cloned());
            }
            _ => {}
        }
    }
    found
}

pub fn add_sources(known: &mut Vec<Node>, more: &[Node]) {
    let same = |a: &Node, b: &Node| match (a, b) {
        (Node::Disk(a), Node::Disk(b)) => a.as_os_str() == b.as_os_str(),
        (Node::File(a), Node::File(b)) => Rc::ptr_eq(a, b),
        _ => false,
    };
    for node in more {
        if !known.iter().any(|known| same(known, node)) {
            known.push(node.clone());
        }
    }
    if known.len() > MAX_SOURCES {
        *known = vec![Node::File(Rc::new(Content::carrying(std::mem::take(known))))];
    }
}
