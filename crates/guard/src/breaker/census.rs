//! The breaker's view of a workspace's tree: one root, without the ignored folders, and within a budget.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tree::sys::Kind;
use tree::{Entry, Folder, Freshness, Tree};

const MAX_DEPTH: usize = 200;
const PATIENCE: Duration = Duration::from_secs(10);

/// What a census leaves out.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Names of folders that are skipped at any depth.
    pub ignored: Arc<[String]>,
    /// Folders visited per root; the rest go uncounted.
    pub budget: u64,
}

impl Filter {
    pub fn ignores(&self, name: &OsStr) -> bool {
        self.ignored.iter().any(|ignored| name == ignored.as_str())
    }
}

/// A watched folder, and the tree that holds it.
pub struct Root {
    pub path: PathBuf,
    pub tree: Arc<Tree>,
}

impl Root {
    pub fn new(workspace: &Path, path: &Path) -> Self {
        let top = if path.starts_with(workspace) { workspace } else { path };
        Self { path: path.to_owned(), tree: tree::of(workspace, top) }
    }

    pub fn census(&self, filter: &Filter, freshness: Freshness) -> Census {
        let tree = &*self.tree;
        let mut way_down = self.path.iter().skip(tree.root().iter().count());
        let descend = |top| way_down.try_fold(top, |folder: Arc<Folder>, name| tree.enter(&folder, name));
        let folder = tree.look(freshness, PATIENCE).and_then(descend);
        Visit { tree, filter, budget: filter.budget }.count(folder, 0)
    }
}

#[derive(Clone)]
pub enum Census {
    /// Unreadable or past the budget: nothing is known about it.
    Uncounted,
    Missing,
    Counted(Arc<Counted>),
}

/// The tree keeps it with its folder, so two censuses share each folder below which nothing happened.
pub struct Counted {
    pub entries: Arc<[Entry]>,
    /// Sorted by name.
    pub folders: Vec<(Arc<OsStr>, Census)>,
    ignored: Arc<[String]>,
    /// How many folders it stands for. `None` if some of them are not counted.
    size: Option<u64>,
}

impl Census {
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Counted(one), Self::Counted(other)) => Arc::ptr_eq(one, other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn counted(&self) -> Option<&Counted> {
        if let Self::Counted(counted) = self { Some(counted) } else { None }
    }

    pub fn entries(&self) -> &[Entry] {
        self.counted().map_or(&[], |counted| &counted.entries)
    }

    pub fn folders(&self) -> &[(Arc<OsStr>, Census)] {
        self.counted().map_or(&[], |counted| &counted.folders)
    }

    pub fn folder(&self, name: &OsStr) -> &Self {
        let found = self.folders().binary_search_by(|(known, _)| (**known).cmp(name));
        found.map_or(&Self::Missing, |place| &self.folders()[place].1)
    }
}

struct Visit<'a> {
    tree: &'a Tree,
    filter: &'a Filter,
    budget: u64,
}

impl Visit<'_> {
    fn count(&mut self, folder: io::Result<Arc<Folder>>, depth: usize) -> Census {
        match folder {
            Ok(folder) => Census::Counted(self.recall(&folder).unwrap_or_else(|| self.count_anew(&folder, depth))),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Census::Missing,
            Err(_) => Census::Uncounted,
        }
    }

    fn recall(&mut self, folder: &Folder) -> Option<Arc<Counted>> {
        let known = folder.recall::<Counted>().filter(|known| known.ignored == self.filter.ignored)?;
        self.budget = self.budget.checked_sub(known.size?)?;
        Some(known)
    }

    fn count_anew(&mut self, folder: &Folder, depth: usize) -> Arc<Counted> {
        self.budget -= 1;
        let mut folders = Vec::new();
        for Entry { name, found } in folder.entries().iter() {
            if found.kind != Kind::Folder || self.filter.ignores(name) {
                continue;
            }
            let has_room = self.budget > 0 && depth < MAX_DEPTH;
            let census =
                if has_room { self.count(self.tree.enter(folder, name), depth + 1) } else { Census::Uncounted };
            folders.push((name.clone(), census));
        }
        let below: Option<u64> = folders.iter().map(|(_, census)| census.counted()?.size).sum();
        let ignored = self.filter.ignored.clone();
        let size = below.map(|below| below + 1);
        let counted = Arc::new(Counted { entries: folder.entries().clone(), folders, ignored, size });
        folder.remember(counted.clone());
        counted
    }
}
