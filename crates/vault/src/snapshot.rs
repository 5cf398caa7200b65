//! Reads snapshots. One is a tree of listings from the file system's root down, named by its top listing.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::index::Index;
use super::node::{self, Body, Digest, Listing, Node};
use super::{Change, Reason, Result, Uncovered};

const MAX_REMEMBERED_LISTINGS: usize = 2048;

/// The names that lead to an absolute path. The first is `/`, or a drive such as `C:\`.
pub fn names(path: &Path) -> impl Iterator<Item = OsString> {
    let root = path.ancestors().last().map(|root| root.as_os_str().to_owned());
    let below = path.components().filter(|part| matches!(part, Component::Normal(_)));
    root.into_iter().chain(below.map(|part| part.as_os_str().to_owned()))
}

pub struct Snapshot<'a> {
    index: &'a Index,
    top: Digest,
    read: HashMap<Digest, Listing>,
}

impl<'a> Snapshot<'a> {
    pub fn new(index: &'a Index, top: Digest) -> Self {
        Self { index, top, read: HashMap::new() }
    }

    /// For reading several snapshots with [`Snapshot::at`].
    pub fn unset(index: &'a Index) -> Self {
        Self::new(index, Digest::default())
    }

    /// Turns to another snapshot. The listings that they share are read once.
    pub fn at(&mut self, top: Digest) -> &mut Self {
        if self.top != top && self.read.len() > MAX_REMEMBERED_LISTINGS {
            self.read.clear();
        }
        self.top = top;
        self
    }

    pub fn get_each(&mut self, paths: &[PathBuf]) -> Result<Vec<Option<Node>>> {
        paths.iter().map(|path| self.get(path)).collect()
    }

    pub fn get(&mut self, path: &Path) -> Result<Option<Node>> {
        Ok(self.locate(path)?.ok())
    }

    /// The node at `path`, or else why the snapshot does not have it.
    pub fn locate(&mut self, path: &Path) -> Result<std::result::Result<Node, Reason>> {
        let mut node = Node::new(Default::default(), Body::Folder { listing: self.top, partial: true });
        for name in names(path) {
            let Some(id) = node.listing() else { return Ok(Err(node.skipped().unwrap_or(Reason::Outside))) };
            if !self.read.contains_key(id) {
                self.read.insert(*id, self.index.listing(id)?);
            }
            let Some(child) = node::find(&self.read[id], &name) else { return Ok(Err(Reason::Outside)) };
            node = child.clone();
        }
        Ok(Ok(node))
    }

    /// Shows `path` and all below it, folders first.
    pub fn visit(&mut self, path: &Path, show: &mut dyn FnMut(&Path, &Node)) -> Result<()> {
        let Some(node) = self.get(path)? else { return Ok(()) };
        show(path, &node);
        node.listing().map_or(Ok(()), |id| visit_below(self.index, path, id, show))
    }

    pub fn visit_all(&self, show: &mut dyn FnMut(&Path, &Node)) -> Result<()> {
        visit_below(self.index, Path::new(""), &self.top, show)
    }
}

fn visit_below(index: &Index, dir: &Path, id: &Digest, show: &mut dyn FnMut(&Path, &Node)) -> Result<()> {
    for (name, node) in index.listing(id)? {
        let path = dir.join(name);
        show(&path, &node);
        if let Some(id) = node.listing() {
            visit_below(index, &path, id, show)?;
        }
    }
    Ok(())
}

/// A path whose state differs between two snapshots.
#[derive(Clone)]
pub struct Difference {
    pub path: PathBuf,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

impl Difference {
    pub fn change(&self) -> Change {
        Change::between(self.before.is_some(), self.after.is_some())
    }

    /// The id of the file, if both sides are the same one. Folders, and files on some disks, have none.
    pub fn rewritten_file(&self) -> Option<u64> {
        let [before, after] = [&self.before, &self.after].map(|side| side.as_ref().map(|node| node.stat.file_id));
        before.filter(|id| *id != 0 && before == after)
    }

    /// The earlier node, or else the later.
    pub fn node(&self) -> &Node {
        self.before.as_ref().or(self.after.as_ref()).expect("a difference has a side")
    }
}

#[derive(Default)]
pub struct Comparison {
    /// Sorted by path.
    pub differences: Vec<Difference>,
    /// Folders that only one of the snapshots could look into.
    pub unknown: Uncovered,
}

/// Reads only the folders that differ.
pub fn compare(index: &Index, before: &Digest, after: &Digest) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    comparison.add_folder(index, Path::new(""), Some(before), Some(after))?;
    Ok(comparison)
}

/// The differences below one folder.
pub fn compare_within(index: &Index, dir: &Path, before: Digest, after: Digest) -> Result<Vec<Difference>> {
    let mut snapshot = Snapshot::unset(index);
    let old = snapshot.at(before).get(dir)?;
    let new = snapshot.at(after).get(dir)?;
    let mut comparison = Comparison::default();
    comparison.add_folder(index, dir, old.as_ref().and_then(Node::listing), new.as_ref().and_then(Node::listing))?;
    Ok(comparison.differences)
}

impl Comparison {
    fn add_folder(&mut self, index: &Index, dir: &Path, old: Option<&Digest>, new: Option<&Digest>) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let read = |id: Option<&Digest>| id.map_or(Ok(Vec::new()), |id| index.listing(id));
        let old = read(old)?;
        let new = read(new)?;
        let mut names: Vec<&OsString> = old.iter().chain(&new).map(|(name, _)| name).collect();
        names.sort();
        names.dedup();
        for name in names {
            let before = node::find(&old, name);
            let after = node::find(&new, name);
            if before == after {
                continue;
            }
            let path = dir.join(name);
            if !node::same_state(before, after) {
                self.differences.push(Difference {
                    path: path.clone(),
                    before: before.cloned(),
                    after: after.cloned(),
                });
            }
            let folders = before.zip(after).filter(|(before, after)| before.is_folder() && after.is_folder());
            match folders.and_then(|(before, after)| before.skipped().or(after.skipped())) {
                Some(Reason::Regenerable | Reason::Excluded) => {}
                Some(reason) => self.unknown.add(&path, reason),
                None => self.add_folder(index, &path, before.and_then(Node::listing), after.and_then(Node::listing))?,
            }
        }
        Ok(())
    }
}
