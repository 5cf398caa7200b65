//! Which files a tree holds. A folder is read again only when its time has changed, so a quiet look costs one stat
//! per folder.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::system::{Parent, Stamp, identity};

const MAX_DEPTH: usize = 200;
const REMEMBERED_TREES: usize = 8;
/// A second change within one tick of the file system's clock leaves the folder's time as it was.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);

/// The last census of recently watched trees, so that a call does not begin with a full walk.
static RECENT: Mutex<VecDeque<(PathBuf, Scope, Census)>> = Mutex::new(VecDeque::new());

/// What a census leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// Names of folders that are skipped at any depth.
    pub ignored: Vec<String>,
    /// Folders visited per tree; the rest go uncounted.
    pub budget: u64,
}

#[derive(Clone, Debug, Default)]
pub enum Census {
    /// Unreadable or past the budget: nothing is known about it.
    #[default]
    Uncounted,
    Missing,
    Counted(Arc<Folder>),
}

/// Never changed once made: two censuses share each folder under which nothing happened.
#[derive(Debug)]
pub struct Folder {
    /// `None` if the time was too recent to vouch for the listing.
    stamp: Option<Stamp>,
    /// Regular files, sorted by name.
    pub files: Arc<[File]>,
    /// Sorted by name.
    pub folders: Vec<(Arc<OsStr>, Census)>,
}

#[derive(Debug)]
pub struct File {
    pub name: Box<OsStr>,
    /// Survives a move, and costs no stat.
    pub identity: u64,
}

impl Census {
    /// Counts the tree at `root`, starting from what an earlier call found.
    pub fn take(root: &Path, scope: &Scope) -> Self {
        let recent =
            RECENT.lock().iter().find(|known| known.0 == root && known.1 == *scope).map(|known| known.2.clone());
        recent.unwrap_or_default().retake(root, scope)
    }

    pub fn retake(&self, root: &Path, scope: &Scope) -> Self {
        let mut walk = Walk { scope, budget: scope.budget, began: SystemTime::now() };
        let top = Parent::of(Path::new(""), 0);
        let root_name = root.as_os_str();
        let changed = (!self.is_quiet(&top, root_name)).then(|| walk.visit(self, &top, root_name, 0)).flatten();
        let census = changed.unwrap_or_else(|| self.clone());
        let mut recent = RECENT.lock();
        recent.retain(|known| known.0 != root);
        recent.push_front((root.to_owned(), scope.clone(), census.clone()));
        recent.truncate(REMEMBERED_TREES);
        census
    }

    /// The usual case, told on all cores. The walk cannot be, since it spends its budget in order.
    fn is_quiet(&self, parent: &Parent, name: &OsStr) -> bool {
        let Some(Folder { stamp: stamp @ Some(_), folders, .. }) = self.folder() else { return false };
        give_way();
        let below = || {
            let path = parent.path.join(name);
            let parent = Parent::of(&path, folders.len());
            folders.par_iter().all(|(name, census)| census.is_quiet(&parent, name))
        };
        parent.stamp(name).is_ok_and(|now| now == *stamp) && (folders.is_empty() || below())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Counted(one), Self::Counted(other)) => Arc::ptr_eq(one, other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn folder(&self) -> Option<&Folder> {
        if let Self::Counted(folder) = self { Some(folder) } else { None }
    }
}

impl Folder {
    pub fn child(&self, name: &OsStr) -> &Census {
        let found = self.folders.binary_search_by(|(known, _)| (**known).cmp(name));
        found.map_or(&Census::Missing, |at| &self.folders[at].1)
    }

    pub fn file(&self, name: &OsStr) -> Option<&File> {
        self.files.binary_search_by(|file| (*file.name).cmp(name)).ok().map(|at| &self.files[at])
    }
}

/// With every core busy here, the host's event loop would wait a whole time slice for one.
fn give_way() {
    /// About half a millisecond's worth.
    const FOLDERS_PER_TURN: u32 = 256;
    thread_local!(static SEEN: Cell<u32> = const { Cell::new(0) });
    SEEN.set((SEEN.get() + 1) % FOLDERS_PER_TURN);
    if SEEN.get() == 0 {
        std::thread::yield_now();
    }
}

struct Walk<'a> {
    scope: &'a Scope,
    budget: u64,
    began: SystemTime,
}

impl Walk<'_> {
    /// The census of the folder `name`, or `None` if `before` still holds.
    fn visit(&mut self, before: &Census, parent: &Parent, name: &OsStr, depth: usize) -> Option<Census> {
        let changed = |now: Census| (!now.is_same(before)).then_some(now);
        if self.budget == 0 || depth > MAX_DEPTH {
            return changed(Census::Uncounted);
        }
        self.budget -= 1;
        let stamp = match parent.stamp(name) {
            Ok(Some(stamp)) => stamp,
            Ok(None) => return changed(Census::Missing),
            Err(error) => return changed(failed(error.kind())),
        };
        let path = || parent.path.join(name);
        let folder = match before.folder().filter(|folder| folder.stamp == Some(stamp)) {
            Some(unchanged) if unchanged.folders.is_empty() => return None,
            Some(unchanged) => self.descend(&path(), unchanged, depth)?,
            None => match self.read(&path(), stamp, before.folder()) {
                Ok(read) => self.descend(&path(), &read, depth).unwrap_or(read),
                Err(error) => return changed(failed(error.kind())),
            },
        };
        Some(Census::Counted(Arc::new(folder)))
    }

    /// A copy of `folder` with its subfolders brought up to date, or `None` if they all are.
    fn descend(&mut self, path: &Path, folder: &Folder, depth: usize) -> Option<Folder> {
        let parent = Parent::of(path, folder.folders.len());
        let mut folders = None;
        for (at, (name, before)) in folder.folders.iter().enumerate() {
            if let Some(now) = self.visit(before, &parent, name, depth + 1) {
                folders.get_or_insert_with(|| folder.folders.clone())[at].1 = now;
            }
        }
        Some(Folder { stamp: folder.stamp, folders: folders?, files: folder.files.clone() })
    }

    fn read(&self, path: &Path, stamp: Stamp, before: Option<&Folder>) -> std::io::Result<Folder> {
        let mut files = Vec::new();
        let mut folders = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            if kind.is_file() {
                files.push(File { name: name.into(), identity: identity(&entry) });
            } else if kind.is_dir() && !self.scope.ignored.iter().any(|ignored| name == ignored.as_str()) {
                let known = before.map(|folder| folder.child(&name).clone()).unwrap_or_default();
                folders.push((Arc::<OsStr>::from(name), known));
            }
        }
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        folders.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let is_coarse = stamp.0.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let settled = stamp.0 + if is_coarse { COARSE_TICK } else { FINE_TICK } < self.began;
        Ok(Folder { stamp: settled.then_some(stamp), files: files.into(), folders })
    }
}

fn failed(kind: ErrorKind) -> Census {
    if matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory) { Census::Missing } else { Census::Uncounted }
}
