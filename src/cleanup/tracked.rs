//! Remembers what git tracks for as long as its index is unchanged, since reading that costs more than the whole check.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::stamp::Stamp;
use crate::git::{self, Tracked};

const MAX_REPOSITORIES: usize = 8;

/// By the top folder of each work tree.
#[derive(Default)]
pub struct Indexes(HashMap<PathBuf, Index>);

#[derive(Default)]
struct Index {
    file: PathBuf,
    stamp: Option<Stamp>,
    tracked: Tracked,
}

impl Indexes {
    /// Takes the tracked ones out of the resolved `paths`.
    pub fn drop_tracked(&mut self, paths: &mut Vec<PathBuf>) {
        let mut tops: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        paths.retain(|path| {
            let folder = path.parent().unwrap_or(path);
            let top = tops.entry(folder.to_owned()).or_insert_with(|| self.refresh_above(folder));
            !top.as_ref().and_then(|top| self.0.get_mut(top)).is_some_and(|index| index.tracked.contains(path))
        });
        if self.0.len() > MAX_REPOSITORIES {
            self.0.clear();
        }
    }

    fn refresh_above(&mut self, folder: &Path) -> Option<PathBuf> {
        let top = folder.ancestors().find(|dir| dir.join(".git").exists())?;
        let index = self.0.entry(top.to_owned()).or_default();
        if index.stamp.is_none() || index.stamp != Stamp::of(&index.file) {
            let file = git::open(top).map(|repository| repository.index_path()).unwrap_or_default();
            *index = Index { stamp: Stamp::of(&file), file, tracked: Tracked::default() };
        }
        Some(top.to_owned())
    }
}
