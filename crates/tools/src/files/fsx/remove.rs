//! Removes as much of a tree as can be removed, and names the rest. No link is followed.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use base::messages::Text;

use super::{MAX_DEPTH, MAX_NAMED, MAX_OBSERVED};
use crate::files::failure;
use crate::files::folder::{Folder, Metadata};

/// Says why a file or link must stay, if it must.
pub type Objection<'a> = &'a dyn Fn(&Path, &Metadata) -> Option<Text>;

#[derive(Default)]
pub struct Removal {
    /// The first of the files and links that went.
    pub removed: Vec<PathBuf>,
    left: usize,
    reasons: Vec<Text>,
}

impl Removal {
    pub fn of(folder: &Folder, name: &OsStr) -> Self {
        Self::unless(folder, name, &|_, _| None)
    }

    pub fn unless(folder: &Folder, name: &OsStr, objection: Objection) -> Self {
        let mut removal = Self::default();
        removal.visit(folder, name, objection, 0);
        removal
    }

    /// A line for each entry that stayed, or `None` if all went.
    pub fn leftovers(&self) -> Option<Text> {
        let more = (self.left > MAX_NAMED).then(|| text!(analysis::more, count = self.left - MAX_NAMED));
        (self.left > 0).then(|| Text::join(self.reasons.iter().cloned().chain(more), "\n"))
    }

    fn visit(&mut self, folder: &Folder, name: &OsStr, objection: Objection, depth: usize) {
        match self.remove(folder, name, objection, depth) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                self.left += 1;
                self.reasons.extend((self.left <= MAX_NAMED).then(|| failure::at(&folder.path_of(name))(error)));
            }
            _ => {}
        }
    }

    fn remove(&mut self, folder: &Folder, name: &OsStr, objection: Objection, depth: usize) -> io::Result<()> {
        let path = folder.path_of(name);
        let metadata = folder.stat(name)?;
        if let Some(reason) = (!metadata.is_dir()).then(|| objection(&path, &metadata)).flatten() {
            return Err(io::Error::other(reason));
        }
        let unlock =
            || Folder::permissions_to_remove(&metadata).is_some_and(|new| folder.set_permissions(name, new).is_ok());
        let left_before = self.left;
        let (unlocked, result) = if metadata.is_dir() {
            (unlock(), self.remove_folder(folder, name, objection, depth))
        } else {
            // Unlocking a file also changes its other hard links, so it is the last resort.
            match folder.remove_file(name) {
                Err(_) if unlock() => (true, folder.remove_file(name)),
                result => (false, result),
            }
        };
        if unlocked && (result.is_err() || self.left > left_before) {
            // The failure to remove it is what gets reported.
            let _ = folder.set_permissions(name, metadata.permissions());
        }
        if result.is_ok() && !metadata.is_dir() && self.removed.len() < MAX_OBSERVED {
            self.removed.push(path);
        }
        result
    }

    fn remove_folder(&mut self, parent: &Folder, name: &OsStr, objection: Objection, depth: usize) -> io::Result<()> {
        check_depth(depth)?;
        let folder = parent.child(name)?;
        let left_before = self.left;
        for entry in folder.names()? {
            self.visit(&folder, &entry, objection, depth + 1);
        }
        drop(folder);
        if self.left > left_before { Ok(()) } else { parent.remove_dir(name) }
    }
}

pub fn check_depth(depth: usize) -> io::Result<()> {
    if depth > MAX_DEPTH { Err(io::Error::other(text!(files::too_deep, limit = MAX_DEPTH))) } else { Ok(()) }
}
