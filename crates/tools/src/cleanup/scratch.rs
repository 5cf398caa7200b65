//! Notices files that appear in the scratch folder, which checkpoints never walk.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::stamp::is_gone;

use super::Config;

const MAX_ENTRIES: usize = 200_000;
const MAX_FOLDERS: usize = 5_000;

/// The names in one scratch folder when it was last looked at.
#[derive(Default)]
pub struct Listing {
    folders: HashMap<PathBuf, Folder>,
    /// Whether a folder missing from `folders` did not exist.
    looked: bool,
}

#[derive(Default)]
struct Folder {
    /// Its time, if that was old enough for any later change to show as another one.
    settled: Option<SystemTime>,
    /// `None` if it is unreadable or past the limits.
    names: Option<Names>,
}

#[derive(Default)]
struct Names {
    files: HashSet<OsString>,
    folders: Vec<OsString>,
}

impl Listing {
    /// Looks again, and returns the files and links that were certainly not there last time.
    pub fn refresh(&mut self, workspace: &Path, scratch: &Path, config: &Config) -> Vec<PathBuf> {
        let mut before = std::mem::take(&mut self.folders);
        let mut appeared = Vec::new();
        let mut room = MAX_ENTRIES;
        let is_folder = |part: &Path| fs::symlink_metadata(workspace.join(part)).is_ok_and(|found| found.is_dir());
        let reached_without_links = scratch.ancestors().all(is_folder);
        let mut pending = Vec::from_iter(reached_without_links.then(|| (workspace.join(scratch), 1, self.looked)));
        // Whatever a link led to was not seen, and may take the link's place later.
        self.looked = reached_without_links || is_gone(&workspace.join(scratch)) == Some(true);

        while let Some((path, level, parent_was_known)) = pending.pop() {
            if self.folders.len() >= MAX_FOLDERS {
                self.folders.insert(path, Folder::default());
                continue;
            }
            let old = before.remove(&path);
            let was_known = old.as_ref().map_or(parent_was_known, |old| old.names.is_some());
            let modified = fs::symlink_metadata(&path).and_then(|found| found.modified()).ok();
            let folder = match old {
                Some(old) if old.settled.is_some() && old.settled == modified => old,
                old => {
                    let settled = modified.filter(|time| time.elapsed().is_ok_and(|age| age > config.mtime_tolerance));
                    let names = Names::read(&path, room, config);
                    if let Some(names) = names.as_ref().filter(|_| was_known) {
                        let old_files = old.and_then(|old| old.names).unwrap_or_default().files;
                        appeared.extend(names.files.difference(&old_files).map(|name| path.join(name)));
                    }
                    Folder { settled, names }
                }
            };
            if let Some(names) = &folder.names {
                room = room.saturating_sub(names.files.len() + names.folders.len());
                if level < config.scan_depth {
                    pending.extend(names.folders.iter().map(|name| (path.join(name), level + 1, was_known)));
                }
            }
            self.folders.insert(path, folder);
        }
        appeared
    }
}

impl Names {
    fn read(folder: &Path, room: usize, config: &Config) -> Option<Self> {
        let mut names = Self::default();
        for (count, entry) in fs::read_dir(folder).ok()?.enumerate() {
            let entry = entry.ok().filter(|_| count < room)?;
            match entry.file_name() {
                name if config.protects(&name) => {}
                name if entry.file_type().is_ok_and(|kind| kind.is_dir()) => names.folders.push(name),
                name => drop(names.files.insert(name)),
            }
        }
        Some(names)
    }
}
