//! The files that one census has and a later one lacks, leaving out those that only moved.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::census::Census;

/// The clock that dates files runs up to one kernel tick behind ours.
const CLOCK_LAG: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Difference {
    left: Vec<(u64, PathBuf)>,
    arrived: Vec<(u64, PathBuf)>,
}

impl Difference {
    pub fn add_tree(&mut self, path: &Path, before: &Census, now: &Census) {
        if before.is_same(now) || matches!(before, Census::Uncounted) || matches!(now, Census::Uncounted) {
            return;
        }
        let before = before.folder();
        let now = now.folder();
        for file in before.iter().flat_map(|folder| folder.files.iter()) {
            if now.is_none_or(|folder| folder.file(&file.name).is_none()) {
                self.left.push((file.identity, path.join(&*file.name)));
            }
        }
        for file in now.iter().flat_map(|folder| folder.files.iter()) {
            if before.and_then(|folder| folder.file(&file.name)).is_none_or(|old| old.identity != file.identity) {
                self.arrived.push((file.identity, path.join(&*file.name)));
            }
        }
        for (name, old) in before.iter().flat_map(|folder| &folder.folders) {
            self.add_tree(&path.join(&**name), old, now.map_or(&Census::Missing, |folder| folder.child(name)));
        }
        for (name, new) in now.iter().flat_map(|folder| &folder.folders) {
            if before.is_none_or(|folder| matches!(folder.child(name), Census::Missing)) {
                self.add_tree(&path.join(&**name), &Census::Missing, new);
            }
        }
    }

    /// `since` is when the earlier census was taken.
    pub fn gone(mut self, since: SystemTime) -> Vec<PathBuf> {
        // One watched tree may lie within another.
        self.left.sort_unstable_by(|a, b| a.1.as_os_str().cmp(b.1.as_os_str()));
        self.left.dedup();
        let mut arrivals: HashMap<u64, Vec<PathBuf>> = HashMap::new();
        for (identity, path) in self.arrived {
            arrivals.entry(identity).or_default().push(path);
        }
        // A new file often gets the inode of one that was just deleted, so its age has to agree too.
        let is_older = |path: PathBuf| {
            let born = fs::symlink_metadata(path).and_then(|file| file.created().or_else(|_| file.modified()));
            born.ok().is_none_or(|born| born + CLOCK_LAG < since)
        };
        let mut moved = |identity: &u64| arrivals.get_mut(identity).and_then(Vec::pop).is_some_and(is_older);
        self.left.into_iter().filter(|(identity, _)| !moved(identity)).map(|(_, path)| path).collect()
    }
}
