//! What a work tree's index and ignore rules say of a path. Neither proves that git holds a file's bytes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::git;
use base::git::Standing;
use gix::worktree::stack::state::ignore::Source;
use parking_lot::Mutex;

use super::node::Stat;
use super::sys;

/// Parsing a large index costs more than all the rest of a call that only wrote a log, so the last one is kept.
static LAST_INDEX: Mutex<Option<(Stat, gix::worktree::Index)>> = Mutex::new(None);

/// Opens each work tree when it is first asked about.
#[derive(Default)]
pub struct WorkTrees(HashMap<PathBuf, Option<WorkTree>>);

struct WorkTree {
    repository: gix::Repository,
    index: gix::worktree::Index,
    ignores: gix::worktree::Stack,
}

impl WorkTrees {
    /// Any tracked file is `Modified`, and so is a file of a repository that cannot be read.
    pub fn standing(&mut self, top: Option<&Path>, path: &Path) -> Standing {
        let Some(top) = top else { return Standing::Unversioned };
        let ask = |tree: &mut WorkTree| {
            let name = git::index_path(top, path).filter(|name| tree.index.entry_range(name.as_ref()).is_none())?;
            let rules = tree.ignores.at_entry(gix::bstr::BStr::new(&name), None, &tree.repository.objects).ok()?;
            Some(if rules.is_excluded() { Standing::Ignored } else { Standing::Untracked })
        };
        self.open(top).and_then(ask).unwrap_or(Standing::Modified)
    }

    pub fn looks_unmodified(&mut self, top: &Path, path: &Path, stat: &Stat) -> bool {
        let Some((tree, name)) = self.open(top).zip(git::index_path(top, path)) else { return false };
        tree.index.entry_by_path(name.as_ref()).is_some_and(|entry| {
            u64::from(entry.stat.size) == stat.size && i64::from(entry.stat.mtime.secs) == stat.modified / 1_000_000_000
        })
    }

    fn open(&mut self, top: &Path) -> Option<&mut WorkTree> {
        let open = || {
            let repository = git::open(top)?;
            let index = read_index(&repository)?;
            let ignores = repository.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped).ok()?.detach();
            Some(WorkTree { repository, index, ignores })
        };
        self.0.entry(top.to_owned()).or_insert_with(open).as_mut()
    }
}

/// Git replaces its index by a new file, so the stat tells whether it is still the same.
fn read_index(repository: &gix::Repository) -> Option<gix::worktree::Index> {
    let path = repository.index_path();
    let Ok(sys::Found { stat, .. }) = sys::look(&path) else { return repository.index_or_empty().ok() };
    if let Some((_, index)) = LAST_INDEX.lock().as_ref().filter(|(seen, index)| *seen == stat && index.path() == path) {
        return Some(index.clone());
    }
    let index = repository.index_or_empty().ok()?;
    *LAST_INDEX.lock() = Some((stat, index.clone()));
    Some(index)
}
