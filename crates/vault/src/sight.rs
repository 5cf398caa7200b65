//! The walk's view of the in-memory tree, and what it notes there so as not to come back.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tree::sys::Found;
use tree::{Folder, Freshness, Tree};

use super::node::Digest;
use super::scope::{Reach, Scope};

/// One folder, as the tree had it when the walk began.
#[derive(Clone)]
pub struct Sight {
    tree: Arc<Tree>,
    folder: Arc<Folder>,
}

/// Says that a folder and all below it are exactly what a stored listing holds. The tree drops it at any change there.
pub struct Settled {
    pub listing: Digest,
    /// The [`Vault`](super::Vault) that found it so, since one with other settings may not.
    pub opening: u64,
    pub entries: u64,
    /// The files held, and their size.
    pub files: u64,
    pub bytes: u64,
    /// The dependency trees that were skipped. Their markers may go unseen, so those are checked each time.
    pub skipped: Vec<PathBuf>,
}

impl Sight {
    /// Brings the tree of each of the scope's roots up to date. A root that cannot be read is left to the walk.
    pub fn of_roots(workspace: &Path, scope: &Scope, patience: Duration) -> HashMap<PathBuf, Self> {
        let mut sights = HashMap::new();
        let mut pending = vec![(PathBuf::new(), scope)];
        while let Some((dir, scope)) = pending.pop() {
            match scope.reach {
                Reach::Itself => pending.extend(scope.children.iter().map(|(name, child)| (dir.join(name), child))),
                Reach::Foreseen => {}
                Reach::Tree => {
                    let tree = tree::of(workspace, &dir);
                    sights.extend(tree.look(Freshness::Exact, patience).map(|folder| (dir, Self { tree, folder })));
                }
            }
        }
        sights
    }

    pub fn enter(&self, name: &OsStr) -> Option<Self> {
        Some(Self { tree: self.tree.clone(), folder: self.tree.enter(&self.folder, name).ok()? })
    }

    /// Sorted by name.
    pub fn list(&self) -> Vec<(OsString, Found)> {
        self.folder.entries().iter().map(|entry| (entry.name.to_os_string(), entry.found)).collect()
    }

    pub fn settled(&self) -> Option<Arc<Settled>> {
        self.folder.recall()
    }

    /// Reads nothing from the disk.
    pub fn settled_child(&self, name: &OsStr) -> Option<Arc<Settled>> {
        self.folder.entered(name)?.recall()
    }

    pub fn settle(&self, settled: Settled) {
        self.folder.remember(Arc::new(settled));
    }
}
