//! What the overlay is made of.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use super::{MAX_SCRIPT_BYTES, Word};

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
    pub carries: Vec<Node>,
}

impl Content {
    pub fn unknown() -> Self {
        Word::unknown().into()
    }

    pub fn carrying(carries: Vec<Node>) -> Self {
        Self { text: Word::unknown(), carries }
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
        if self.carries.len() > 64 {
            self.carries = vec![Node::File(Rc::new(Self::carrying(std::mem::take(&mut self.carries))))];
        }
    }
}

impl<T: Into<Word>> From<T> for Content {
    fn from(text: T) -> Self {
        Self { text: text.into(), carries: Vec::new() }
    }
}
