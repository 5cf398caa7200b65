//! The files that one census has and a later one lacks or has gutted, leaving out those that only moved.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tree::Entry;
use tree::sys::{Kind, Stat};

use super::census::Census;

/// The clock that dates files runs up to one kernel tick behind ours.
const CLOCK_LAG: Duration = Duration::from_millis(10);

/// A file that is left with less than one part in this many of its size is gutted.
const GUTTED_PARTS: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Deleted,
    /// Emptied, or nearly.
    Gutted,
}

#[derive(Default)]
pub struct Difference {
    left: Vec<(PathBuf, Stat, Harm)>,
    arrived: Vec<(PathBuf, Stat)>,
}

impl Difference {
    pub fn add_tree(&mut self, path: &Path, before: &Census, now: &Census) {
        if before.is_same(now) || matches!(before, Census::Uncounted) || matches!(now, Census::Uncounted) {
            return;
        }
        if !std::ptr::eq(before.entries(), now.entries()) {
            self.add_files(path, before.entries(), now.entries());
        }
        for (name, old) in before.folders() {
            let new = now.folder(name);
            if !old.is_same(new) {
                self.add_tree(&path.join(&**name), old, new);
            }
        }
        for (name, new) in now.folders().iter().filter(|(name, _)| matches!(before.folder(name), Census::Missing)) {
            self.add_tree(&path.join(&**name), &Census::Missing, new);
        }
    }

    fn add_files(&mut self, dir: &Path, before: &[Entry], now: &[Entry]) {
        let mut earlier = before.iter().filter(is_file).peekable();
        let deleted = |old: &Entry| (dir.join(&*old.name), old.found.stat, Harm::Deleted);
        for file in now.iter().filter(is_file) {
            self.left.extend(std::iter::from_fn(|| earlier.next_if(|old| old.name < file.name)).map(deleted));
            let old = earlier.next_if(|old| old.name == file.name);
            if old.is_none_or(|old| identity(&old.found.stat) != identity(&file.found.stat)) {
                self.arrived.push((dir.join(&*file.name), file.found.stat));
            }
            let is_gutted = |old: &&Entry| file.found.stat.size.saturating_mul(GUTTED_PARTS) < old.found.stat.size;
            self.left.extend(old.filter(is_gutted).map(|old| (dir.join(&*old.name), old.found.stat, Harm::Gutted)));
        }
        self.left.extend(earlier.map(deleted));
    }

    /// Sorted. `since` is when the earlier census was taken.
    pub fn gone(mut self, since: SystemTime) -> Vec<(PathBuf, Harm)> {
        // One watched root may lie within another.
        self.left.sort_unstable_by(|one, other| one.0.as_os_str().cmp(other.0.as_os_str()));
        self.left.dedup();
        let mut arrivals: HashMap<_, Vec<_>> = HashMap::new();
        for (path, stat) in self.arrived {
            arrivals.entry(identity(&stat)).or_default().push((path, stat));
        }
        // A new file often gets the inode of one that was just deleted, so its version or its age has to agree too.
        let is_older = |path: &Path| {
            let born = fs::symlink_metadata(path).and_then(|file| file.created().or_else(|_| file.modified()));
            born.ok().is_none_or(|born| born + CLOCK_LAG < since)
        };
        let mut has_moved = |old: &Stat| {
            let arrival = arrivals.get_mut(&identity(old)).and_then(Vec::pop);
            arrival.is_some_and(|(path, new)| new.same_version(old) || is_older(&path))
        };
        self.left.into_iter().filter(|(_, stat, _)| !has_moved(stat)).map(|(path, _, harm)| (path, harm)).collect()
    }
}

fn is_file(entry: &&Entry) -> bool {
    matches!(entry.found.kind, Kind::File | Kind::Placeholder { folder: false })
}

/// What a file keeps when it is moved. On FAT and on some shares, Windows gives it no lasting id.
fn identity(stat: &Stat) -> (u64, i64) {
    if cfg!(windows) { (stat.size, stat.modified) } else { (stat.file_id, 0) }
}
