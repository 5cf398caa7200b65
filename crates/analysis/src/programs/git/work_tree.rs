//! Compares the working files with git's entries, and changes them through the world.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use base::git::{Fingerprint, work_tree_path};

use super::context::{Git, OrStop, Step, Stop, refuse_if};
use super::pathspec::Pathspec;
use super::untracked::has_below;
use crate::model::{Content, DoubtKind, Node};
use crate::world::git::{Entry, Flag, Mode, Tree, differing};
use crate::world::{Kind, Links, Place};

/// What a path is to become. `None` removes it.
pub type Change = (String, Option<Entry>);

/// The changes that turn `from` into `to`.
pub fn changes(from: &Tree, to: &Tree) -> Vec<Change> {
    differing(from, to).into_iter().map(|path| (to.get(&path).copied(), path)).map(|(new, path)| (path, new)).collect()
}

pub fn apply_to(tree: &mut Tree, changes: impl IntoIterator<Item = Change>) {
    for (path, entry) in changes {
        match entry {
            Some(entry) => tree.insert(path, entry),
            None => tree.remove(&path),
        };
    }
}

impl Git<'_, '_> {
    pub fn place(&mut self, path: &str) -> Step<Place> {
        Ok(self.world.at(&work_tree_path(&self.top()?, path.into()), Links::Keep))
    }

    /// The file or link at `path`. Links on the way are not resolved, which keeps a large index quick to check.
    pub fn working(&mut self, path: &str) -> Step<Option<Node>> {
        if path.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Stop::Unknown);
        }
        let path = work_tree_path(self.top.as_ref().or_refuse()?, path.into());
        Ok(self.world.node(&Place { path, kind: Kind::File }).filter(|node| match node {
            Node::Disk(original) => self.store().fingerprint(original) != Fingerprint::Absent,
            other => !matches!(other, Node::Dir(_)),
        }))
    }

    /// Whether the working file is `entry`. `None` if there is no such file.
    pub fn is_current(&mut self, path: &str, entry: Entry) -> Step<Option<bool>> {
        if entry.mode == Mode::Submodule {
            return Ok(Some(true));
        }
        self.working(path)?.map(|node| self.store().equals(&node, entry).or_unknown()).transpose()
    }

    /// The entry that adding the working file would make.
    pub fn stage(&mut self, path: &str) -> Step<Option<Entry>> {
        let Some(node) = self.working(path)? else { return Ok(None) };
        if let Some(committed) = self.head_tree()?.get(path).copied()
            && self.store().equals(&node, committed).or_unknown()?
        {
            return Ok(Some(committed));
        }
        let mode = if matches!(node, Node::Link(_)) { Mode::Link } else { Mode::File };
        Ok(Some(self.store().add(node, mode)))
    }

    /// What `git add -u` would change in the index.
    pub fn unstaged(&mut self, pathspec: &Pathspec) -> Step<Vec<Change>> {
        let mut found = Vec::new();
        for (path, entry) in self.index()?.iter().filter(|(path, _)| pathspec.matches(path)) {
            let changed = match entry.flag {
                Flag::AssumeUnchanged | Flag::SkipWorktree => false,
                Flag::IntentToAdd | Flag::Unmerged => true,
                Flag::None => self.is_current(path, *entry)? != Some(true),
            };
            if changed {
                found.push((path.clone(), self.stage(path)?));
            }
        }
        Ok(found)
    }

    pub fn staged(&mut self) -> Step<Vec<Change>> {
        Ok(changes(&*self.head_tree()?, &*self.index()?))
    }

    pub fn is_dirty(&mut self) -> Step<bool> {
        Ok(!self.staged()?.is_empty() || !self.unstaged(&Pathspec::default())?.is_empty())
    }

    /// Makes the working files so, whatever is in the way.
    pub fn write_files(&mut self, changes: &[Change]) -> Step {
        let top = self.top()?;
        let mut emptied = BTreeSet::new();
        for (path, _) in changes.iter().filter(|(_, entry)| entry.is_none()) {
            self.store().in_time().or_unknown()?;
            let place = self.place(path)?;
            if matches!(place.kind, Kind::File | Kind::Link) && place.path.starts_with(&top) {
                self.remove(&place);
                emptied.extend(place.path.ancestors().skip(1).take_while(|dir| *dir != top).map(Path::to_owned));
            }
        }
        for dir in emptied.iter().rev() {
            let dir = self.world.at(dir, Links::Keep);
            self.world.remove_empty_dir(&dir);
        }
        for (path, entry) in changes.iter().filter_map(|(path, entry)| Some((path, (*entry)?))) {
            if self.is_current(path, entry)? != Some(true) {
                self.store().in_time().or_unknown()?;
                self.write_file(&top, path, entry);
            }
        }
        Ok(())
    }

    fn write_file(&mut self, top: &Path, path: &str, entry: Entry) {
        let mut place = Place { path: top.to_owned(), kind: Kind::Dir };
        for name in path.split('/') {
            // Git never writes through a link or a file that stands where it needs a folder.
            if matches!(place.kind, Kind::File | Kind::Link) {
                self.remove(&place);
                place.kind = Kind::Missing;
            }
            place = self.world.child(&place, name);
        }
        let node = self.store().node(entry);
        match (self.vague, place.exists()) {
            (true, Some(false)) => {}
            (true, _) => _ = self.world.doubt_place(&place, DoubtKind::UnknownTarget),
            (false, _) => _ = self.world.replace(&place, node),
        }
    }

    pub fn remove(&mut self, place: &Place) {
        match (self.vague, place.kind) {
            (false, _) => self.world.remove(place),
            (true, Kind::Dir) => self.world.doubt_place(place, DoubtKind::UnknownTree),
            (true, _) => self.world.doubt_place(place, DoubtKind::UnknownTarget),
        };
    }

    /// Makes the index and the tracked files equal `tree`, as `reset --hard` does.
    pub fn force_tree(&mut self, tree: Rc<Tree>) -> Step {
        let index = self.index()?;
        let removed = index.keys().filter(|path| !tree.contains_key(*path)).map(|path| (path.clone(), None));
        let mut files: Vec<Change> = removed.collect();
        let mut new_index = tree.as_ref().clone();
        for (path, entry) in &mut new_index {
            if let Some(old) =
                index.get(path).filter(|old| matches!(old.flag, Flag::SkipWorktree | Flag::AssumeUnchanged))
            {
                entry.flag = old.flag;
            }
            if entry.flag != Flag::SkipWorktree && self.is_current(path, *entry)? != Some(true) {
                files.push((path.clone(), Some(*entry)));
            }
        }
        self.write_files(&files)?;
        self.set_index(new_index);
        Ok(())
    }

    /// Refuses if making `changes` would overwrite an unstaged change or an untracked file. An ignored one is
    /// overwritten without a word.
    pub fn check_overwrites(&mut self, changes: &[Change]) -> Step {
        let index = self.index()?;
        for (path, new) in changes {
            let in_the_way = match index.get(path) {
                Some(staged) => self.is_current(path, *staged)? == Some(false),
                None if new.is_none() => false,
                None => match self.place(path)?.kind {
                    Kind::File | Kind::Link => !self.is_ignored(path)?,
                    Kind::Dir => {
                        !has_below(&index, path)
                            && new.is_some_and(|new| new.mode != Mode::Submodule)
                            && !self.is_ignored(path)?
                    }
                    _ => false,
                },
            };
            refuse_if(in_the_way)?;
        }
        Ok(())
    }

    /// Makes `changes` to the index and the working files alike.
    pub fn apply(&mut self, changes: Vec<Change>) -> Step {
        let mut index = self.index_copy()?;
        let is_present = |(path, _): &&Change| index.get(path).is_none_or(|entry| entry.flag != Flag::SkipWorktree);
        let tracked = changes.iter().filter(is_present).filter(|(path, new)| new.is_some() || index.contains_key(path));
        self.write_files(&tracked.cloned().collect::<Vec<_>>())?;
        apply_to(&mut index, changes);
        self.set_index(index);
        Ok(())
    }

    /// Goes from the tree of `HEAD` to another, and takes local changes along or refuses.
    pub fn switch_tree(&mut self, to: &Tree) -> Step {
        let from = self.head_tree()?;
        let index = self.index()?;
        let mut needed = changes(&from, to);
        needed.retain(|(path, new)| index.get(path) != new.as_ref());
        refuse_if(needed.iter().any(|(path, _)| index.get(path) != from.get(path)))?;
        self.check_overwrites(&needed)?;
        self.apply(needed)
    }

    /// What merging `theirs` changes in `ours`. A file that both have changed holds the work of both.
    pub fn merge_trees(&mut self, base: &Tree, ours: &Tree, theirs: &Tree) -> Vec<Change> {
        let mut merged = Vec::new();
        for (path, new) in changes(base, theirs) {
            match (ours.get(&path).copied(), new) {
                (own, _) if own == new => {}
                (own, _) if own.as_ref() == base.get(&path) => merged.push((path, new)),
                (Some(own), Some(new)) => {
                    let both = Content::carrying(vec![self.store().node(own), self.store().node(new)]);
                    merged.push((path, Some(self.store().add(Node::File(Rc::new(both)), own.mode))));
                }
                // Of a change and a deletion, the change stays.
                (None, _) => merged.push((path, new)),
                (Some(_), None) => {}
            }
        }
        merged
    }
}
