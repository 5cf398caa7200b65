//! The files of a commit or an index.

use std::collections::BTreeMap;

pub type Id = gix::ObjectId;
/// Every file by its path from the top, as in the index.
pub type Tree = BTreeMap<String, Entry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File,
    Link,
    Submodule,
}

/// What an index says of an entry, beyond its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    None,
    AssumeUnchanged,
    SkipWorktree,
    IntentToAdd,
    Unmerged,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub id: Id,
    pub mode: Mode,
    pub flag: Flag,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && (self.flag == Flag::Unmerged) == (other.flag == Flag::Unmerged)
    }
}

/// The paths at which two trees differ, sorted.
pub fn differing(a: &Tree, b: &Tree) -> Vec<String> {
    let changed = a.iter().filter(|(path, entry)| b.get(*path) != Some(entry)).map(|(path, _)| path);
    let mut paths: Vec<String> = changed.chain(b.keys().filter(|path| !a.contains_key(*path))).cloned().collect();
    paths.sort();
    paths
}
