//! Reads the real disk within a budget of time and entries, and remembers what it read.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{
    FileType, {self},
};
use std::io::{
    Read, {self},
};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Kind;

const ENTRIES_BETWEEN_CLOCK_CHECKS: usize = 256;

pub type Listing = Rc<[(OsString, Kind)]>;

pub struct Disk {
    deadline: Instant,
    entries_left: u64,
    kinds: HashMap<PathBuf, Kind>,
    listings: HashMap<PathBuf, Option<Listing>>,
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        _ if file_type.is_symlink() => Kind::Link,
        _ if file_type.is_dir() => Kind::Dir,
        _ if file_type.is_file() => Kind::File,
        _ => Kind::Special,
    }
}

impl Disk {
    pub(super) fn new(deadline: Instant, entries: u64) -> Self {
        Self { deadline, entries_left: entries, kinds: HashMap::new(), listings: HashMap::new() }
    }

    pub fn out_of_time(&self) -> bool {
        self.overdue_by(Duration::ZERO)
    }

    pub fn overdue_by(&self, grace: Duration) -> bool {
        Instant::now() > self.deadline + grace
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Tops the budget up, so that one stage that used it all cannot blind the next.
    pub fn ensure_budget(&mut self, time: Duration, entries: u64) {
        self.deadline = self.deadline.max(Instant::now() + time);
        self.entries_left = self.entries_left.max(entries);
        self.listings.retain(|_, listing| listing.is_some());
    }

    /// Of the path itself, not of a link's target. It works past the budget: a wipe is known by its path.
    pub fn kind(&mut self, path: &Path) -> Kind {
        if let Some(&kind) = self.kinds.get(path) {
            return kind;
        }
        let kind = match fs::symlink_metadata(path) {
            Ok(metadata) => kind_of(metadata.file_type()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Kind::Unknown,
            Err(_) => Kind::Missing,
        };
        self.kinds.insert(path.to_owned(), kind);
        kind
    }

    /// Sorted by name. `None` if the folder is unreadable or the budget is spent.
    pub fn list(&mut self, dir: &Path) -> Option<Listing> {
        if let Some(listing) = self.listings.get(dir) {
            return listing.clone();
        }
        let (mut entries, complete) = self.scan(dir, |entry, kind| (entry.file_name(), kind));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let listing: Option<Listing> = complete.then(|| entries.into());
        self.listings.insert(dir.to_owned(), listing.clone());
        listing
    }

    /// The entries that the budget allows, unsorted and not remembered, and whether those are all.
    pub fn scan<T>(&mut self, dir: &Path, describe: impl Fn(&fs::DirEntry, Kind) -> T) -> (Vec<T>, bool) {
        let mut found = Vec::new();
        let Ok(entries) = fs::read_dir(dir) else { return (found, false) };
        for entry in entries {
            if self.entries_left == 0 || (found.len() % ENTRIES_BETWEEN_CLOCK_CHECKS == 0 && self.out_of_time()) {
                return (found, false);
            }
            self.entries_left -= 1;
            let Ok(entry) = entry else { return (found, false) };
            found.push(describe(&entry, entry.file_type().map_or(Kind::Unknown, kind_of)));
        }
        (found, true)
    }

    /// A regular file of at most `limit` bytes.
    pub fn read(&mut self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        if self.kind(path) != Kind::File || self.out_of_time() {
            return None;
        }
        let mut bytes = Vec::new();
        base::reading::open(path).ok()?.take(limit as u64 + 1).read_to_end(&mut bytes).ok()?;
        (bytes.len() <= limit).then_some(bytes)
    }

    /// How the disk spells an existing entry. A disk that ignores letter case can be mounted on any system.
    pub(super) fn spelling(&mut self, dir: &Path, name: &OsStr) -> OsString {
        let written = name.to_string_lossy();
        let upper = written.to_uppercase();
        let other_case = if upper == written { written.to_lowercase() } else { upper };
        let aliases = cfg!(windows) || (other_case != written && self.kind(&dir.join(other_case)) != Kind::Missing);
        if !aliases {
            return name.to_owned();
        }
        let path = dir.join(name);
        if cfg!(windows) && self.kind(&path) != Kind::Link {
            // This also undoes short names and trailing dots.
            let real = dunce::canonicalize(&path).unwrap_or(path);
            return real.file_name().unwrap_or(name).to_owned();
        }
        let listing = self.list(dir).unwrap_or_default();
        let names = || listing.iter().map(|(entry, _)| entry);
        let folded = written.to_lowercase();
        let found = names().find(|entry| *entry == name);
        let found = found.or_else(|| names().find(|entry| entry.to_string_lossy().to_lowercase() == folded));
        found.map_or(name, OsString::as_os_str).to_owned()
    }
}
