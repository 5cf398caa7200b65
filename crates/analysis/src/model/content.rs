//! What the overlay is made of.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::rc::Rc;

use super::{MAX_SCRIPT_BYTES, Word, with_stack};

const MAX_CARRIED: usize = 64;

/// A file, folder or link, wherever it has been moved or copied to. Cheap to clone.
#[derive(Clone, Debug)]
pub enum Node {
    /// Exactly what is on the real disk at this resolved path: an original.
    Disk(PathBuf),
    Dir(Rc<Dir>),
    File(Rc<Content>),
    Link(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Dir {
    /// The real folder that shows through wherever `children` has no entry.
    pub base: Option<PathBuf>,
    /// `None` marks a removed entry.
    pub children: BTreeMap<OsString, Option<Node>>,
}

/// The bytes of a pipe or of a file that the command wrote.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub text: Word,
    /// What lives on in these bytes, edited, packed or converted. None of it is lost while they exist.
    pub carries: Carried,
}

/// Each edit wraps the content before it, so a chain is as long as the script, and freeing it may need more stack.
#[derive(Clone, Debug, Default)]
pub struct Carried(Vec<Node>);

impl Drop for Carried {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            with_stack(0, || self.0.clear());
        }
    }
}

/// Each move can put a folder one level deeper.
impl Drop for Dir {
    fn drop(&mut self) {
        with_stack(0, || self.children.clear());
    }
}

impl Deref for Carried {
    type Target = Vec<Node>;

    fn deref(&self) -> &Vec<Node> {
        &self.0
    }
}

impl DerefMut for Carried {
    fn deref_mut(&mut self) -> &mut Vec<Node> {
        &mut self.0
    }
}

impl From<Vec<Node>> for Carried {
    fn from(nodes: Vec<Node>) -> Self {
        Self(nodes)
    }
}

impl IntoIterator for Carried {
    type Item = Node;
    type IntoIter = std::vec::IntoIter<Node>;

    fn into_iter(mut self) -> Self::IntoIter {
        std::mem::take(&mut self.0).into_iter()
    }
}

impl Content {
    pub fn unknown() -> Self {
        Word::unknown().into()
    }

    pub fn carrying(carries: impl Into<Carried>) -> Self {
        Self { text: Word::unknown(), carries: carries.into() }
    }

    pub fn append(&mut self, more: Content) {
        let room = self.text.len() + more.text.len() <= MAX_SCRIPT_BYTES;
        if room {
            self.text.0.push_str(&more.text);
        } else {
            self.text = Word::unknown();
        }
        self.carries.extend(more.carries);
        // Folding keeps a file that is doubled in a loop from doubling this list.
        if self.carries.len() > MAX_CARRIED {
            *self.carries = vec![Node::File(Rc::new(Self::carrying(std::mem::take(&mut self.carries))))];
        }
    }
}

impl<T: Into<Word>> From<T> for Content {
    fn from(text: T) -> Self {
        Self { text: text.into(), carries: Carried::default() }
    }
}
