//! Families of backups: `NAME.bak`, `NAME.bak-SUFFIX` and `NAME.bak.NUMBER` beside `NAME`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::paths;
use base::stamp::Stamp;
use regex::Regex;

/// After a dot there may be only a number, a timestamp or a version. Anything else is the extension of a real file.
static BACKUP_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^(.+)\.(?i:bak)(?:-[^.]+)?(?:\.[vV]?[0-9][0-9TZ_:+-]*)*$").expect("a fixed pattern")
});

pub struct Family {
    pub original: PathBuf,
    /// Regular files, newest first.
    pub members: Vec<PathBuf>,
}

/// The name of the file that `name` is a backup of.
pub fn original_name(name: &str) -> Option<&str> {
    Some(BACKUP_NAME.captures(name)?.get(1)?.as_str())
}

/// The families that `files` are originals or members of. Only their own folders are read.
pub fn families_of<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Family> {
    let mut wanted: HashMap<&Path, HashSet<&str>> = HashMap::new();
    for file in files {
        if let Some((folder, name)) = file.parent().zip(file.file_name().and_then(|name| name.to_str())) {
            wanted.entry(folder).or_default().insert(original_name(name).unwrap_or(name));
        }
    }
    let mut families: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for (folder, originals) in wanted {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let original = name.to_str().and_then(original_name).and_then(|name| spelling_in(folder, name, &originals));
            if let Some(original) = original.filter(|_| entry.file_type().is_ok_and(|kind| kind.is_file())) {
                families.entry(folder.join(original)).or_default().push(entry.path());
            }
        }
    }
    let family = |(original, mut members): (PathBuf, Vec<PathBuf>)| {
        // An original that is a link may have its only content in one of them.
        let content = paths::real(&original);
        members.retain(|member| *member != content);
        members.sort_by_cached_key(|path| Reverse((Stamp::of(path).map(|stamp| stamp.modified), name_order(path))));
        Family { original, members }
    };
    families.into_iter().map(family).collect()
}

/// `name` as `originals` has it. Another letter case counts only where the disk takes it for the same file.
fn spelling_in<'a>(folder: &Path, name: &str, originals: &HashSet<&'a str>) -> Option<&'a str> {
    if let Some(exact) = originals.get(name) {
        return Some(exact);
    }
    let same = |other: &&str| same_file::is_same_file(folder.join(name), folder.join(other)).unwrap_or(false);
    originals.iter().copied().filter(|other| other.eq_ignore_ascii_case(name)).find(same)
}

/// Sorts runs of digits by their value, so that `-10` is newer than `-9`.
fn name_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let runs = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}
