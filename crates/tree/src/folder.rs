//! One generation of one folder.

use std::any::Any;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::sys::{Found, Kind, Stat};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: Arc<OsStr>,
    pub found: Found,
}

impl Entry {
    /// A folder's size and times are left out: they move with its content, which is its own generation's business.
    pub(crate) fn new(name: Arc<OsStr>, mut found: Found) -> Self {
        if matches!(found.kind, Kind::Folder | Kind::Placeholder { folder: true }) {
            found.stat = Stat { file_id: found.stat.file_id, mode: found.stat.mode, ..Stat::default() };
        }
        Self { name, found }
    }
}

/// `entries` are sorted by name.
pub fn find<'a>(entries: &'a [Entry], name: &OsStr) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok().map(|place| &entries[place])
}

/// What one reading of a folder found.
#[derive(Clone)]
pub(crate) struct Reading {
    pub entries: Arc<[Entry]>,
    /// The folder's own stat, unless that was too recent for a further change to move it.
    pub stamp: Option<Stat>,
}

/// A subfolder. It is read when somebody first enters it, so nobody pays for `node_modules`.
pub(crate) struct Child {
    pub name: Arc<OsStr>,
    pub entered: OnceLock<Arc<Folder>>,
}

/// A change in it, or in any entered folder below it, makes a new one. Generations share all other folders.
pub struct Folder {
    path: PathBuf,
    entries: Arc<[Entry]>,
    children: Box<[Child]>,
    stamp: Mutex<Option<Stat>>,
    notes: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Folder {
    pub(crate) fn new(path: PathBuf, reading: Reading) -> Self {
        let subfolders = reading.entries.iter().filter(|entry| entry.found.kind == Kind::Folder);
        let children = subfolders.map(|entry| Child { name: entry.name.clone(), entered: OnceLock::new() }).collect();
        Self { path, entries: reading.entries, children, stamp: Mutex::new(reading.stamp), notes: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Sorted by name.
    pub fn entries(&self) -> &Arc<[Entry]> {
        &self.entries
    }

    /// Keeps what a reader has worked out about this folder and all below it, until any of that changes. There is
    /// one note of each type.
    pub fn remember<T: Any + Send + Sync>(&self, note: Arc<T>) {
        let mut notes = self.notes.lock();
        notes.retain(|known| !known.is::<T>());
        notes.push(note);
    }

    pub fn recall<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.notes.lock().iter().find_map(|note| note.clone().downcast().ok())
    }

    pub(crate) fn children(&self) -> &[Child] {
        &self.children
    }

    pub(crate) fn child(&self, name: &OsStr) -> Option<&Child> {
        self.children.binary_search_by(|child| (*child.name).cmp(name)).ok().map(|place| &self.children[place])
    }

    /// A subfolder, if somebody has entered it.
    pub fn entered(&self, name: &OsStr) -> Option<&Arc<Self>> {
        self.child(name)?.entered.get()
    }

    /// The entry at a relative path, if the folders that lead there have been entered.
    pub(crate) fn entry_at(&self, path: &Path) -> Option<&Entry> {
        let parent = path.parent()?.iter().try_fold(self, |folder, name| folder.entered(name).map(Arc::as_ref))?;
        find(&parent.entries, path.file_name()?)
    }

    pub(crate) fn reading(&self) -> Reading {
        Reading { entries: self.entries.clone(), stamp: *self.stamp.lock() }
    }

    /// The next generation, or this one if nothing differs. `children` has the next generation of each child, in
    /// order, or `None` for one that has to be entered anew.
    pub(crate) fn revised(self: &Arc<Self>, mut reading: Reading, children: Vec<Option<Arc<Self>>>) -> Arc<Self> {
        let is_same = |(old, new): (&Child, &Option<Arc<Self>>)| {
            old.entered.get().map(Arc::as_ptr) == new.as_ref().map(Arc::as_ptr)
        };
        if Arc::ptr_eq(&reading.entries, &self.entries) || reading.entries == self.entries {
            if self.children.iter().zip(&children).all(is_same) {
                *self.stamp.lock() = reading.stamp;
                return self.clone();
            }
            reading.entries = self.entries.clone();
        }
        let next = Self::new(self.path.clone(), reading);
        for (old, folder) in self.children.iter().zip(children) {
            if let Some((child, folder)) = next.child(&old.name).zip(folder) {
                child.entered.get_or_init(|| folder);
            }
        }
        Arc::new(next)
    }
}
