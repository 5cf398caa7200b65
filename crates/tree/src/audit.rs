//! What a walk found that the watcher had not reported.

use std::path::PathBuf;
use std::sync::Arc;

use crate::folder::{Folder, find};

#[derive(Default)]
pub struct Unreported {
    /// Names that came or went. Every watcher must report these.
    pub names: Vec<PathBuf>,
    /// Files whose content changed, each with its time. No watcher sees every way of doing that.
    pub writes: Vec<(PathBuf, i64)>,
}

impl Unreported {
    pub fn between(believed: &Arc<Folder>, found: &Arc<Folder>) -> Self {
        let mut unreported = Self::default();
        unreported.add(believed, found);
        unreported
    }

    fn add(&mut self, believed: &Arc<Folder>, found: &Arc<Folder>) {
        if Arc::ptr_eq(believed, found) {
            return;
        }
        let gone = believed.entries().iter().filter(|entry| find(found.entries(), &entry.name).is_none());
        self.names.extend(gone.map(|entry| found.path().join(&*entry.name)));
        for entry in found.entries().iter() {
            let path = || found.path().join(&*entry.name);
            match find(believed.entries(), &entry.name) {
                None => self.names.push(path()),
                Some(old) if old.found.stat.same_version(&entry.found.stat) => {}
                Some(_) => self.writes.push((path(), entry.found.stat.modified)),
            }
            if let Some((old, new)) = believed.entered(&entry.name).zip(found.entered(&entry.name)) {
                self.add(old, new);
            }
        }
    }
}
