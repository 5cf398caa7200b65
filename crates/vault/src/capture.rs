//! Takes a snapshot: walks, keeps what is new with the most precious first, and writes the listings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use base::git;
use base::replaceable::Replaceable;
use rayon::prelude::*;
use rusqlite::Connection;

use super::index::{self, Index};
use super::keep::{self, Keeper};
use super::node::{Body, Digest, Key, Node};
use super::pins::{self, Pinned};
use super::repository::WorkTrees;
use super::scope::Scope;
use super::walk::{self, Draft, PENDING, Walk};
use super::{Progress, Reason, Result, Settings, Uncovered, database};

const MAX_THREADS: usize = 16;
const STACK_BYTES: usize = 32 << 20;
/// The share of the time budget after which git's index is read to tell what is urgent.
const UNORDERED_SHARE: f32 = 0.3;
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Before,
    /// Before an undo or a restore: everything is copied afresh, whatever the quota and the exclusions say.
    Safety,
    After,
}

pub struct Capture<'a> {
    pub index: &'a Index,
    pub scope: &'a Scope,
    pub mode: Mode,
    pub limits: &'a Settings,
    pub replaceable: Replaceable<'a>,
    pub workspace: &'a Path,
    pub vault_dir: &'a Path,
    /// Files that the caller names are kept even if they are regenerable.
    pub keeps_named: bool,
    pub keeper: Keeper,
    pub began: Instant,
    pub budget: Option<Duration>,
    pub progress: Progress<'a>,
}

#[derive(Default)]
pub struct Captured {
    pub top: Digest,
    pub files: u64,
    pub bytes: u64,
    pub uncovered: Uncovered,
    /// The provisional links, each with the path that it holds.
    pub links: Vec<(PathBuf, Key)>,
}

/// A file of a draft.
struct Item<'a> {
    dir: &'a Path,
    name: &'a std::ffi::OsStr,
    work_tree: Option<&'a Arc<Path>>,
    node: &'a mut Node,
    /// Git probably holds it, so it can wait.
    unmodified: bool,
}

impl Item<'_> {
    fn path(&self) -> PathBuf {
        self.dir.join(self.name)
    }
}

impl Capture<'_> {
    /// Stores the content. The listings are written by [`Sealing::write`], in the caller's transaction.
    pub fn run(&self, cache: Option<Digest>) -> Sealing {
        let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, MAX_THREADS));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        pool.expect("the system can start threads").install(|| {
            let mut walk = Walk::new(self, false);
            let mut draft = walk.run(cache);
            // Files that stayed with the old packs would keep those in the vault for ever.
            let repacked = walk.repacked.load(Relaxed);
            if repacked && !self.has_spent(UNORDERED_SHARE / 2.0) {
                walk = Walk::new(self, true);
                draft = walk.run(cache);
            }
            self.keep_all(&mut draft, repacked);
            Sealing { draft, files: walk.files.into_inner(), bytes: walk.bytes.into_inner() }
        })
    }

    pub fn has_spent(&self, share: f32) -> bool {
        self.budget.is_some_and(|budget| self.began.elapsed() > budget.mul_f32(share))
    }

    pub fn excludes(&self, path: &Path) -> bool {
        let globs = &self.limits.exclude;
        let by_absolute =
            || globs.is_match(path) && !(path.starts_with(self.workspace) && globs.is_match(self.workspace));
        !globs.is_empty()
            && self.mode != Mode::Safety
            && (path.strip_prefix(self.workspace).is_ok_and(|relative| globs.is_match(relative)) || by_absolute())
    }

    /// DSH writes to its home during every call, so that is entered only when it is `asked` for.
    pub fn never_enters(&self, dir: &Path, asked: bool) -> bool {
        let dir = dir.as_os_str();
        let mut ours = self.vault_dir.ancestors().take(if asked { 2 } else { 3 });
        ours.any(|own| own.as_os_str() == dir) || SYSTEM_FOLDERS.iter().any(|system| dir == *system)
    }

    fn keep_all(&self, draft: &mut Draft, repacked: bool) {
        let mut items = Vec::new();
        collect(draft, &mut items, repacked);
        self.settle_regenerable(&mut items);
        let pools: HashMap<Arc<Path>, OnceLock<Option<Pinned>>> =
            items.iter().filter_map(|item| Some((item.work_tree?.clone(), OnceLock::new()))).collect();
        let pinned = |item: &Item| {
            let top = item.work_tree.filter(|_| self.mode != Mode::Safety)?;
            let open = || {
                let repository = git::open(top)?;
                let common_dir = git::Location::of(&repository).common_dir;
                Some(Pinned::new(&self.keeper.store, &common_dir, repository.object_hash()))
            };
            pools[top].get_or_init(open).as_ref()
        };
        let done = AtomicU64::new(0);
        let total = items.iter().filter(|item| item.node.body == PENDING).count() as u64;
        let pass = |items: &mut [Item], share: f32, work: &(dyn Fn(&mut Item) + Sync)| {
            items.par_iter_mut().filter(|item| item.node.body == PENDING && !self.has_spent(share)).for_each(|item| {
                work(item);
                if item.node.body != PENDING {
                    (self.progress)(done.fetch_add(1, Relaxed) + 1, total);
                }
            });
        };
        let keep_if = |item: &mut Item, wanted: bool| {
            if wanted && !is_immutable(item) {
                self.keep(item, pinned(item));
            }
        };
        let small = |item: &Item| item.node.stat.size <= keep::SMALL_BYTES;

        // Git's objects come first, since other files are left to them.
        pass(&mut items, 0.6, &|item| self.pin(item, false));
        pass(&mut items, 0.6, &|item| self.pin(item, true));
        pass(&mut items, UNORDERED_SHARE, &|item| keep_if(item, small(item)));
        if items.iter().any(|item| item.node.body == PENDING && small(item) && item.work_tree.is_some()) {
            let mut trees = WorkTrees::default();
            for item in items.iter_mut().filter(|item| item.node.body == PENDING) {
                let unmodified = |top: &Arc<Path>| trees.looks_unmodified(top, &item.path(), &item.node.stat);
                item.unmodified = item.work_tree.is_some_and(unmodified);
            }
        }
        pass(&mut items, 1.0, &|item| keep_if(item, !item.unmodified && self.scope.foresees(&item.path())));
        pass(&mut items, 1.0, &|item| keep_if(item, !item.unmodified && small(item)));
        pass(&mut items, 1.0, &|item| keep_if(item, !item.unmodified));
        pass(&mut items, 1.0, &|item| self.keep(item, pinned(item)));

        items.par_iter_mut().for_each(|item| match item.node.body {
            Body::InGit(digest, blob) if repacked => {
                let moved = pinned(item).and_then(|pinned| pinned.locate(blob.id, blob.crlf));
                item.node.body = Body::InGit(digest, moved.unwrap_or(blob));
            }
            Body::Skipped(reason) if self.deserves_link(item, reason) => {
                let key = self.keeper.link(&item.path());
                item.node.body = key.map_or(Body::Skipped(reason), |key| Body::Linked(key, reason));
            }
            _ => {}
        });
    }

    /// Asks git about the files whose names suggest build output or logs.
    fn settle_regenerable(&self, items: &mut [Item]) {
        let mut trees = WorkTrees::default();
        for item in items.iter_mut().filter(|item| item.node.regenerable && item.node.body == PENDING) {
            let path = item.path();
            let standing = trees.standing(item.work_tree.map(|top| &**top), &path);
            item.node.regenerable = self.replaceable.is_file(&path, standing);
            let is_asked_for = self.keeps_named && self.scope.names(&path);
            if self.replaceable.is_proven(&path) && !is_asked_for {
                item.node.body = Body::Skipped(Reason::Regenerable);
            }
        }
    }

    fn pin(&self, item: &mut Item, may_copy: bool) {
        if item.node.git {
            let path = item.path();
            // A link would share the fate of an object that the command overwrites.
            let named = self.mode == Mode::Before && self.scope.names(&path);
            item.node.body = self.keeper.pin(&path, &item.node.stat, may_copy, named).unwrap_or(PENDING);
        }
    }

    fn keep(&self, item: &mut Item, pinned: Option<&Pinned>) {
        let path = item.path();
        if keep::is_throttled(item.node) && !self.scope.foresees(&path) {
            item.node.body = Body::Skipped(Reason::Throttled);
        } else {
            self.keeper.keep(&path, item.node, pinned);
        }
    }

    fn deserves_link(&self, item: &Item, reason: Reason) -> bool {
        match reason {
            _ if self.mode == Mode::After => false,
            Reason::TooLarge | Reason::Throttled => true,
            Reason::OutOfTime | Reason::Quota | Reason::DiskFull | Reason::Unreadable => {
                !item.unmodified && self.scope.foresees(&item.path())
            }
            _ => false,
        }
    }
}

fn is_immutable(item: &Item) -> bool {
    item.node.git && pins::extension(&item.path()).is_some()
}

fn collect<'a>(draft: &'a mut Draft, items: &mut Vec<Item<'a>>, with_git_held: bool) {
    let dir = draft.path.as_path();
    let work_tree = draft.work_tree.as_ref();
    for (name, node) in &mut draft.entries {
        if node.body == PENDING || (with_git_held && matches!(node.body, Body::InGit(..))) {
            items.push(Item { dir, name, work_tree, node, unmodified: false });
        }
    }
    draft.folders.iter_mut().for_each(|(_, folder)| collect(folder, items, with_git_held));
}

/// A snapshot whose content is stored, and whose listings are not yet.
pub struct Sealing {
    draft: Draft,
    files: u64,
    bytes: u64,
}

impl Sealing {
    pub fn write(self, sql: &Connection) -> Result<Captured> {
        let mut captured = Captured { files: self.files, bytes: self.bytes, ..Captured::default() };
        captured.top = seal(self.draft, sql, &mut captured)?;
        Ok(captured)
    }
}

fn seal(mut draft: Draft, sql: &Connection, captured: &mut Captured) -> Result<Digest> {
    database::drop_torn(&draft.path, &mut draft.entries);
    for (name, node) in &draft.entries {
        if let Body::Linked(key, _) = node.body {
            captured.links.push((draft.path.join(name), key));
        }
        if let Some(reason) = node.gap() {
            captured.uncovered.add(&draft.path.join(name), reason);
        }
    }
    for (place, folder) in draft.folders {
        if let Body::Folder { listing, .. } = &mut draft.entries[place].1.body {
            *listing = seal(folder, sql, captured)?;
        }
    }
    let (files, bytes) = walk::held(&draft.entries);
    (captured.files, captured.bytes) = (captured.files + files, captured.bytes + bytes);
    index::add_listing(sql, &draft.entries)
}
