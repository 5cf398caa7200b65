//! What a power failure would leave of a folder: only what was synced. The test program brings its own `fsync`, which
//! the standard library and SQLite then call. In no test does it wait for the disk.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

/// Where this process keeps a copy of what it syncs.
pub static PLATTER: OnceLock<PathBuf> = OnceLock::new();

/// Each name of a folder, with its identity and whether it is a folder.
type Names = BTreeMap<String, (String, bool)>;

#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: c_int) -> c_int {
    if let Some(platter) = PLATTER.get() {
        keep(Path::new(&format!("/proc/self/fd/{descriptor}")), platter);
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    fsync(descriptor)
}

/// Inodes are used again, so the time of birth is part of it.
fn identity(metadata: &Metadata) -> String {
    let born = metadata.created().map_or(0, |time| time.duration_since(UNIX_EPOCH).unwrap().as_nanos());
    format!("{}-{born}", metadata.ino())
}

fn names(dir: &Path) -> Names {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((entry.file_name().into_string().unwrap(), (identity(&metadata), metadata.is_dir())))
    };
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(describe).collect()
}

fn keep(path: &Path, platter: &Path) {
    let metadata = fs::metadata(path).unwrap();
    let state =
        if metadata.is_dir() { serde_json::to_vec(&names(path)).unwrap() } else { base::reading::read(path).unwrap() };
    let draft = platter.join(format!("draft-{}", fastrand::u64(..)));
    fs::write(&draft, state).and_then(|()| fs::rename(&draft, platter.join(identity(&metadata)))).unwrap();
}

pub fn sync_all(dir: &Path, platter: &Path) {
    fs::create_dir_all(platter).unwrap();
    walkdir::WalkDir::new(dir).into_iter().for_each(|entry| keep(entry.unwrap().path(), platter));
}

/// Writes to `to` what is left of `dir`. With `names_got_through`, every creation, renaming and removal reached the
/// disk, and only the content did not.
pub fn aftermath(dir: &Path, platter: &Path, names_got_through: bool, to: &Path) {
    rebuild(dir, &identity(&fs::metadata(dir).unwrap()), platter, names_got_through, to);
}

fn rebuild(dir: &Path, id: &str, platter: &Path, names_got_through: bool, to: &Path) {
    fs::create_dir_all(to).unwrap();
    let synced = |id: &str| fs::read(platter.join(id)).unwrap_or_default();
    let left: Names =
        if names_got_through { names(dir) } else { serde_json::from_slice(&synced(id)).unwrap_or_default() };
    for (name, (id, is_folder)) in left {
        if is_folder {
            rebuild(&dir.join(&name), &id, platter, names_got_through, &to.join(&name));
        } else if name.ends_with(".file") {
            // A provisional link is the user's own file, whose content is not ours to sync.
            fs::hard_link(dir.join(&name), to.join(&name)).ok();
        } else {
            fs::write(to.join(&name), synced(&id)).unwrap();
        }
    }
}
