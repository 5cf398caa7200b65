//! The files that are likeliest to change with no event: through `mmap`, through a hard link elsewhere, or while a
//! program holds them open, which Windows and macOS report late. Every exact look stats them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::folder::Entry;
use crate::sys::Kind;

/// The length of each list.
pub const LIMIT: usize = 256;
const DATABASE_ENDINGS: &[&str] = &[".db", ".sqlite", ".sqlite3", ".duckdb", ".mdb", "-wal", ".wal", "-journal"];

#[derive(Default)]
pub struct Suspects {
    recent: Mutex<Newest>,
    /// Databases, and files that have changed unreported before. A checkout cannot crowd these out.
    elusive: Mutex<Newest>,
}

impl Suspects {
    pub fn offer(&self, dir: &Path, entries: &[Entry]) {
        if is_in_git(dir) {
            return;
        }
        let mut recent = self.recent.lock();
        for Entry { name, found } in entries.iter().filter(|entry| entry.found.kind == Kind::File) {
            if is_database(name) {
                self.elusive.lock().offer(found.stat.modified, || dir.join(&**name));
            } else {
                recent.offer(found.stat.modified, || dir.join(&**name));
            }
        }
    }

    pub fn add_elusive(&self, file: PathBuf, modified: i64) {
        self.elusive.lock().offer(modified, || file);
    }

    /// Before a full walk, which offers every file again.
    pub fn forget_recent(&self) {
        *self.recent.lock() = Newest::default();
    }

    /// Shows each of them, and drops those for which `keep` is false.
    pub fn retain(&self, mut keep: impl FnMut(&Path) -> bool) {
        for list in [&self.recent, &self.elusive] {
            let mut list = list.lock();
            list.trim();
            list.files.retain(|file, _| keep(file));
        }
    }
}

pub fn is_in_git(dir: &Path) -> bool {
    dir.iter().any(|name| name == ".git")
}

fn is_database(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let ends_in =
        |ending: &&str| name[name.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes());
    DATABASE_ENDINGS.iter().any(ends_in)
}

/// The files that were modified last.
#[derive(Default)]
struct Newest {
    files: HashMap<PathBuf, i64>,
    /// The time of the newest file that has been dropped for lack of room.
    floor: Option<i64>,
}

impl Newest {
    fn offer(&mut self, modified: i64, file: impl FnOnce() -> PathBuf) {
        if Some(modified) > self.floor || self.files.len() < LIMIT {
            self.files.insert(file(), modified);
        }
        if self.files.len() >= 2 * LIMIT {
            self.trim();
        }
    }

    fn trim(&mut self) {
        if self.files.len() > LIMIT {
            let mut files: Vec<(PathBuf, i64)> = self.files.drain().collect();
            let (_, (_, newest_dropped), _) = files.select_nth_unstable_by_key(LIMIT, |(_, time)| Reverse(*time));
            self.floor = Some(*newest_dropped);
            self.files.extend(files.into_iter().take(LIMIT));
        }
    }
}
