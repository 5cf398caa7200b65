//! Whether git tracks a path, whatever its present content.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::{index_path, open};

/// Answers for any number of repositories, nested ones too. Each index is read once.
#[derive(Default)]
pub struct Tracked {
    /// `None` for a folder that is not the top of a work tree.
    indexes: HashMap<PathBuf, Option<Index>>,
}

enum Index {
    Read { paths: BTreeSet<Vec<u8>>, ignores_case: bool },
    Unreadable,
}

impl Tracked {
    /// Whether the innermost repository's index has the resolved `path` or anything below it. An index that cannot
    /// be read counts as having everything.
    pub fn contains(&mut self, path: &Path) -> bool {
        for dir in path.ancestors() {
            match self.indexes.entry(dir.to_owned()).or_insert_with(|| Index::of(dir)) {
                None => {}
                Some(Index::Unreadable) => return true,
                Some(Index::Read { paths, ignores_case }) => {
                    let name = fold(&index_path(dir, path).unwrap_or_default(), *ignores_case);
                    let folder = if name.is_empty() { Vec::new() } else { [&name[..], b"/"].concat() };
                    let next = paths.range(folder.clone()..).next();
                    return paths.contains(&name) || next.is_some_and(|entry| entry.starts_with(&folder));
                }
            }
        }
        false
    }
}

impl Index {
    fn of(dir: &Path) -> Option<Self> {
        dir.join(".git").exists().then(|| Self::read(dir).unwrap_or(Self::Unreadable))
    }

    fn read(work_tree: &Path) -> Option<Self> {
        let repository = open(work_tree)?;
        let index = repository.index_or_empty().ok()?;
        let ignores_case = repository.config_snapshot().boolean("core.ignoreCase").unwrap_or(false);
        let paths = index.entries().iter().map(|entry| fold(entry.path(&index), ignores_case)).collect();
        Some(Self::Read { paths, ignores_case })
    }
}

fn fold(name: &[u8], ignores_case: bool) -> Vec<u8> {
    if ignores_case { name.to_ascii_lowercase() } else { name.to_owned() }
}
