//! Tells the files that git itself took away, as in a branch switch, from those that something else deleted.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

/// FAT keeps times to within this.
const COARSE_TICK_SECONDS: i64 = 2;

/// Those of `gone` that a commit checked out since `since` holds, and that git has dropped from its index, has
/// written at their present size, or is changing now. `foreseen` says that the command is known to switch.
pub fn taken_by_git(gone: &[PathBuf], since: SystemTime, foreseen: bool) -> Vec<PathBuf> {
    let mut by_work_tree: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for siblings in gone.chunk_by(|a, b| a.parent() == b.parent()) {
        if let Some(work_tree) = siblings[0].ancestors().skip(1).find(|dir| dir.join(".git").exists()) {
            by_work_tree.entry(work_tree).or_default().extend(siblings.iter().map(PathBuf::as_path));
        }
    }
    let since = seconds(since);
    let taken = by_work_tree.into_iter().filter_map(|(work_tree, files)| within(work_tree, files, since, foreseen));
    taken.flatten().collect()
}

fn seconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64)
}

fn within(work_tree: &Path, files: Vec<&Path>, since: i64, foreseen: bool) -> Option<Vec<PathBuf>> {
    let repository = base::git::open(work_tree)?;
    // In this order, a switch that ends meanwhile shows in one of the three.
    let switching = foreseen || repository.git_dir().join("index.lock").exists();
    let index_written = fs::metadata(repository.index_path()).and_then(|index| index.modified()).map(seconds);
    // Reading a large repository takes long enough for a deletion to get far.
    if !switching && index_written.is_ok_and(|written| written + COARSE_TICK_SECONDS < since) {
        return None;
    }
    let index = repository.index_or_empty().ok()?;
    let head = repository.head().ok()?;
    let mut commits: HashSet<gix::ObjectId> = head.id().map(gix::Id::detach).into_iter().collect();
    if let Ok(Some(log)) = head.log_iter().rev() {
        let recent = log.map_while(Result::ok).take_while(|line| line.signature.time.seconds >= since);
        commits.extend(recent.map(|line| line.previous_oid));
    }
    let tree_of = |commit: gix::ObjectId| repository.find_commit(commit).ok()?.tree().ok();
    let listings = commits.into_iter().filter_map(|commit| tree_of(commit)?.traverse().breadthfirst.files().ok());
    let committed: HashSet<gix::bstr::BString> = listings.flatten().map(|entry| entry.filepath).collect();
    let is_taken = |file: &&Path| {
        let name = base::git::index_path(work_tree, file).filter(|name| committed.contains(name));
        let has_size = |size: u32| fs::symlink_metadata(file).is_ok_and(|now| now.len() == u64::from(size));
        name.is_some_and(|name| {
            switching || index.entry_by_path(name.as_ref()).is_none_or(|own| has_size(own.stat.size))
        })
    };
    Some(files.into_iter().filter(is_taken).map(Path::to_owned).collect())
}
