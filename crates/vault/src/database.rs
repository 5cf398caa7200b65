//! A SQLite database and its journal make sense only together.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::node::{self, Body, Listing, Node};
use super::{Reason, sys};

const JOURNALS: [&str; 2] = ["-wal", "-journal"];
const SIDECARS: [&str; 3] = ["-wal", "-journal", "-shm"];
pub const HEADER: &[u8; 16] = b"SQLite format 3\0";

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}

pub fn sidecars(database: &Path) -> impl Iterator<Item = PathBuf> {
    SIDECARS.iter().map(|suffix| with_suffix(database, suffix))
}

/// The database that `path` would belong to, going by its name.
pub fn owner(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    SIDECARS.iter().find_map(|suffix| name.strip_suffix(suffix)).map(|owner| path.with_file_name(owner))
}

/// False for `-shm`, which SQLite rebuilds.
pub fn is_content(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().ends_with(b"-shm")
}

/// Whether a database or sidecar has content of its own.
pub fn holds_rows(path: &Path) -> bool {
    is_content(path) && sys::look(path).is_ok_and(|found| found.stat.size > 0)
}

/// A cheap test that every database passes.
pub fn has_whole_pages(node: &Node) -> bool {
    node.stat.size > 0 && node.stat.size.is_multiple_of(512)
}

pub fn is_sqlite(path: &Path) -> bool {
    let mut header = [0; HEADER.len()];
    sys::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok() && header == *HEADER
}

/// Files that all stood still from before the first was read until now are what a crash would have left, and SQLite
/// recovers from that. Any other set is given up.
pub fn drop_torn(dir: &Path, entries: &mut Listing) {
    let is_journal = |name: &OsString| JOURNALS.iter().any(|end| name.as_encoded_bytes().ends_with(end.as_bytes()));
    let journals = entries.iter().filter(|(name, _)| is_journal(name));
    for database in journals.filter_map(|(name, _)| owner(name.as_ref())).collect::<Vec<_>>() {
        let members = [""; 1].iter().chain(&JOURNALS).map(|suffix| with_suffix(&database, suffix).into_os_string());
        let members: Vec<OsString> = members.collect();
        let trouble = |name: &OsString| {
            let node = node::find(entries, name)?;
            let still = sys::look(&dir.join(name)).is_ok_and(|now| now.stat.same_version(&node.stat));
            node.skipped().or((!still).then_some(Reason::Changing))
        };
        if let Some(reason) = members.iter().find_map(trouble).filter(|_| is_sqlite(&dir.join(&database))) {
            let torn = entries.iter_mut().filter(|(name, node)| members.contains(name) && !node.is_folder());
            torn.for_each(|(_, node)| node.body = Body::Skipped(reason));
        }
    }
}
