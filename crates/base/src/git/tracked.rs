//! Whether git tracks a path, whatever its present content.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{index_path, open};
use crate::stamp::Stamp;

const REMEMBERED_INDEXES: usize = 8;

/// Reading a large index costs more than a whole checkpoint's walk or turn-end check, so it is kept while unchanged.
static RECENT: Mutex<VecDeque<Arc<Index>>> = Mutex::new(VecDeque::new());

/// Answers for any number of repositories, nested ones too, as each was when first asked about.
#[derive(Default)]
pub struct Tracked {
    folders: HashMap<PathBuf, Folder>,
}

enum Folder {
    Plain,
    WorkTree(Arc<Index>),
    Unreadable,
}

struct Index {
    file: PathBuf,
    stamp: Option<Stamp>,
    ignores_case: bool,
    /// Sorted, and in lower case if case is ignored.
    paths: Vec<Vec<u8>>,
}

impl Tracked {
    /// Whether the innermost repository's index has the resolved `path` or anything below it. An index that cannot
    /// be read counts as having everything.
    pub fn contains(&mut self, path: &Path) -> bool {
        for dir in path.ancestors() {
            match self.folders.entry(dir.to_owned()).or_insert_with(|| Folder::at(dir)) {
                Folder::Plain => {}
                Folder::Unreadable => return true,
                Folder::WorkTree(index) => return index.contains(&index_path(dir, path).unwrap_or_default()),
            }
        }
        false
    }
}

impl Folder {
    fn at(dir: &Path) -> Self {
        if dir.join(".git").exists() { Index::of(dir).map_or(Self::Unreadable, Self::WorkTree) } else { Self::Plain }
    }
}

impl Index {
    fn of(work_tree: &Path) -> Option<Arc<Self>> {
        let repository = open(work_tree)?;
        let file = repository.index_path();
        let stamp = Stamp::of(&file);
        let ignores_case = repository.config_snapshot().boolean("core.ignoreCase").unwrap_or(false);
        let is_current =
            |known: &&Arc<Self>| known.file == file && (known.stamp, known.ignores_case) == (stamp, ignores_case);
        if let Some(known) = RECENT.lock().iter().find(is_current) {
            return Some(known.clone());
        }
        let state = repository.index_or_empty().ok()?;
        let mut paths = Vec::from_iter(state.entries().iter().map(|entry| fold(entry.path(&state), ignores_case)));
        paths.sort();
        let index = Arc::new(Self { file, stamp, ignores_case, paths });
        let mut recent = RECENT.lock();
        recent.retain(|known| known.file != index.file);
        recent.push_front(index.clone());
        recent.truncate(REMEMBERED_INDEXES);
        Some(index)
    }

    fn contains(&self, name: &[u8]) -> bool {
        let name = fold(name, self.ignores_case);
        let folder = if name.is_empty() { Vec::new() } else { [&name[..], b"/"].concat() };
        let next = self.paths.get(self.paths.partition_point(|entry| *entry < folder));
        self.paths.binary_search(&name).is_ok() || next.is_some_and(|entry| entry.starts_with(&folder))
    }
}

fn fold(name: &[u8], ignores_case: bool) -> Vec<u8> {
    if ignores_case { name.to_ascii_lowercase() } else { name.to_owned() }
}
