//! The second half of a capture: copies what the walk found new, the most precious first, and writes the listings.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use base::git;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::backlog::Copied;
use super::capture::{Capture, Mode};
use super::copier::{self, Claim, Order};
use super::node::{self, Body, Digest, Key, Node};
use super::pinned::Pinned;
use super::pins;
use super::repository::WorkTrees;
use super::space::{Demand, SMALL_FILE_BYTES};
use super::store::{self, Writer};
use super::walk::{self, Draft, PENDING, Walk};
use super::{Reason, Result, Uncovered, database, rewrite, sys};

const MAX_THREADS: usize = 16;
const STACK_BYTES: usize = 8 << 20;
/// Files are handed to the threads in runs of this many, which keeps them nearly in order.
const RUN_LENGTH: usize = 16;
/// The share of the time budget after which git's index is read to tell what is urgent.
const UNORDERED_SHARE: f32 = 0.3;
const MAX_LINKS: usize = 200_000;
/// Linked files that this leaves no time to sample are told from their successors by size and time alone.
const SAMPLE_TIME: Duration = Duration::from_secs(2);
/// A larger file that keeps changing between calls is copied at most once in that many seconds.
const THROTTLED_BYTES: u64 = 32 << 20;
const THROTTLE_SECONDS: u32 = 600;
/// What a file takes in its folder's listing, roughly.
const LISTED_BYTES: u64 = 100;

static THREADS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, MAX_THREADS));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.expect("the system can start threads")
});

#[derive(Default)]
pub struct Captured {
    pub top: Digest,
    pub files: u64,
    pub bytes: u64,
    pub uncovered: Uncovered,
    /// The provisional links, each with the path that it holds.
    pub links: Vec<(PathBuf, Key)>,
    pub demand: Demand,
    pub left: Left,
}

/// How many files there was no time for.
#[derive(Clone, Copy, Default)]
pub struct Left {
    pub small: u64,
    pub large: u64,
}

/// A file of a draft.
struct Item<'a> {
    dir: &'a Path,
    name: &'a std::ffi::OsStr,
    work_tree: Option<&'a Arc<Path>>,
    node: &'a mut Node,
    /// What the last snapshot has at that path.
    previous: Option<Box<Node>>,
    is_target: bool,
    /// Git probably holds it, so it can wait.
    unmodified: bool,
    /// The size of all that is to be copied in its folder. A crowd of files is more likely to be bulk data.
    crowd: u64,
}

impl Item<'_> {
    fn path(&self) -> PathBuf {
        self.dir.join(self.name)
    }

    fn is_pending(&self) -> bool {
        self.node.body == PENDING
    }

    fn is_large(&self) -> bool {
        self.node.stat.size > copier::SMALL_BYTES
    }

    fn is_immutable(&self) -> bool {
        self.node.git && pins::extension(&self.path()).is_some()
    }

    /// Why the last snapshot has no copy of this same version. One that is marked racy has yet to ask for room.
    fn earlier_refusal(&self) -> Option<Reason> {
        let previous = self.previous.as_ref().filter(|previous| previous.stat.same_version(&self.node.stat))?;
        match previous.body {
            Body::Skipped(reason) | Body::Linked(_, reason) if !previous.racy => Some(reason),
            _ => None,
        }
    }

    fn had_no_room(&self) -> bool {
        matches!(self.earlier_refusal(), Some(Reason::Quota | Reason::DiskFull))
    }
}

impl Capture<'_> {
    /// Stores the content and the listings, for the caller to commit.
    pub fn run(&self, cache: Option<Digest>, listings: &Writer) -> Result<Captured> {
        let mut walk = Walk::new(self, false);
        let mut draft = THREADS.install(|| walk.run(cache));
        // Files that stayed with the old packs would keep those in the vault for ever.
        let repacked = walk.repacked.load(Relaxed);
        if repacked && !self.is_past(UNORDERED_SHARE / 2.0) {
            walk = Walk::new(self, true);
            draft = THREADS.install(|| walk.run(cache));
        }
        let mut captured =
            Captured { files: walk.files.into_inner(), bytes: walk.bytes.into_inner(), ..Captured::default() };
        let mut items = Vec::new();
        self.collect(&mut draft, cache, &mut items, repacked);
        self.copy_all(&mut items, repacked)?;
        self.take_stock(&mut items, &mut captured);
        self.link_the_rest(&mut items);
        drop(items);
        captured.top = seal(draft, listings, &mut captured)?;
        Ok(captured)
    }

    fn collect<'d>(&self, draft: &'d mut Draft, cached: Option<Digest>, items: &mut Vec<Item<'d>>, repacked: bool) {
        let cached = cached.map(|id| self.index.cached_listing(&id)).unwrap_or_default();
        let cached_folder =
            |(place, _): &(usize, Draft)| node::find(&cached, &draft.entries[*place].0)?.listing().copied();
        let cached_folders: Vec<Option<Digest>> = draft.folders.iter().map(cached_folder).collect();
        let dir = draft.path.as_path();
        let work_tree = draft.work_tree.as_ref();
        let pending = draft.entries.iter().filter(|(_, node)| node.body == PENDING);
        let crowd = pending.map(|(_, node)| node.stat.size).filter(|size| *size < SMALL_FILE_BYTES).sum();
        for (name, node) in &mut draft.entries {
            if node.body == PENDING || (repacked && matches!(node.body, Body::InGit(..))) {
                let previous = node::find(&cached, name).cloned().map(Box::new);
                let is_target = self.scope.foresees(&dir.join(&name));
                items.push(Item { dir, name, work_tree, node, previous, is_target, unmodified: false, crowd });
            }
        }
        for ((_, folder), cached) in draft.folders.iter_mut().zip(cached_folders) {
            self.collect(folder, cached, items, repacked);
        }
    }

    fn copy_all(&self, items: &mut [Item], repacked: bool) -> Result<()> {
        self.settle_regenerable(items);
        self.copier.set_aside(items.len() as u64 * LISTED_BYTES);
        items.sort_by_key(|item| match item.node.stat.size {
            size @ SMALL_FILE_BYTES.. => (size, 0, Reverse(0)),
            _ => (0, item.crowd, Reverse(item.node.stat.modified)),
        });
        let repositories: HashMap<Arc<Path>, OnceLock<Option<Pinned>>> =
            items.iter().filter_map(|item| Some((item.work_tree?.clone(), OnceLock::new()))).collect();
        let pinned = |item: &Item| {
            let top = item.work_tree.filter(|_| self.mode != Mode::Safety)?;
            let open = || {
                let repository = git::open(top)?;
                let common_dir = git::Location::of(&repository).common_dir;
                Some(Pinned::new(self.copier.store(), &common_dir, repository.object_hash()))
            };
            repositories[top].get_or_init(open).as_ref()
        };
        let done = AtomicU64::new(0);
        let total = items.iter().filter(|item| item.is_pending()).count() as u64;
        let count = |item: &Item| {
            if !item.is_pending() {
                (self.progress)(done.fetch_add(1, Relaxed) + 1, total);
            }
        };
        let small_ones = |items: &mut [Item], share: f32, wanted: &(dyn Fn(&Item) -> bool + Sync)| {
            let is_due =
                |item: &Item| item.is_pending() && !item.is_large() && wanted(item) && self.is_due(item, share);
            in_parallel(items, &is_due, &|item| {
                self.copy(item, item.previous.clone().as_deref(), pinned(item));
                count(item);
            });
        };
        let all = |items: &mut [Item], wanted: &(dyn Fn(&Item) -> bool + Sync)| -> Result<()> {
            small_ones(items, 1.0, wanted);
            for item in items.iter_mut().filter(|item| item.is_pending() && item.is_large() && wanted(item)) {
                self.copy_large(item)?;
                count(item);
            }
            Ok(())
        };
        let is_work = |item: &Item| !item.node.regenerable && !item.is_immutable() && !item.had_no_room();

        // Git's objects come first, since other files are left to them.
        for may_copy in [false, true] {
            let has_time = || if may_copy { !self.is_past(0.6) } else { !self.has_spent(0.6) };
            in_parallel(items, &|item| item.is_pending() && item.node.git && has_time(), &|item| {
                self.pin(item, may_copy);
                count(item);
            });
        }
        all(items, &|item| item.is_target && is_work(item))?;
        small_ones(items, UNORDERED_SHARE, &is_work);
        if !self.mode.is_ahead() {
            let mut trees = WorkTrees::default();
            for item in items.iter_mut().filter(|item| item.is_pending() && !item.is_large()) {
                let unmodified = |top: &Arc<Path>| trees.looks_unmodified(top, &item.path(), &item.node.stat);
                item.unmodified = item.work_tree.is_some_and(unmodified);
            }
        }
        all(items, &|item| item.is_target)?;
        all(items, &|item| !item.unmodified && is_work(item))?;
        all(items, &|item| !item.node.regenerable && !item.had_no_room())?;
        all(items, &|item| !item.node.regenerable)?;
        all(items, &|_| true)?;

        in_parallel(items, &|item| repacked && matches!(item.node.body, Body::InGit(..)), &|item| {
            if let Body::InGit(digest, blob) = item.node.body {
                let moved = pinned(item).and_then(|pinned| pinned.locate(blob.id, blob.crlf));
                item.node.body = Body::InGit(digest, moved.unwrap_or(blob));
            }
        });
        Ok(())
    }

    /// After a call, what there was no time for before it is left to the background and to the next call.
    fn is_due(&self, item: &Item, share: f32) -> bool {
        let is_backlog = self.mode == Mode::After && item.earlier_refusal() == Some(Reason::OutOfTime);
        !is_backlog && !self.is_past(share)
    }

    /// Asks git about the files whose names suggest build output or logs.
    fn settle_regenerable(&self, items: &mut [Item]) {
        let mut trees = WorkTrees::default();
        for item in items.iter_mut().filter(|item| item.node.regenerable && item.is_pending()) {
            let path = item.path();
            let standing = trees.standing(item.work_tree.map(|top| &**top), &path);
            item.node.regenerable = self.replaceable.is_file(&path, standing);
            let is_asked_for = self.copies_named && self.scope.names(&path);
            if self.replaceable.is_proven(&path) && !is_asked_for {
                item.node.body = Body::Skipped(Reason::Regenerable);
            }
        }
    }

    fn claim(&self, item: &Item) -> Claim {
        if self.gives_back {
            Claim::Unconditional
        } else if item.is_target && self.mode == Mode::Before {
            Claim::Target
        } else if item.node.regenerable {
            Claim::Guess
        } else if item.node.stat.size < SMALL_FILE_BYTES && !item.had_no_room() {
            Claim::NewSmallFile
        } else {
            Claim::Bulk
        }
    }

    fn pin(&self, item: &mut Item, may_copy: bool) {
        let path = item.path();
        // A link would share the fate of an object that the command overwrites.
        let is_named = self.mode == Mode::Before && self.scope.names(&path);
        let copy_as = may_copy.then(|| self.claim(item));
        item.node.body = self.copier.pin(&path, &item.node.stat, copy_as, is_named).unwrap_or(PENDING);
    }

    fn copy(&self, item: &mut Item, earlier: Option<&Node>, pinned: Option<&Pinned>) {
        let path = &item.path();
        let may_stop = self.is_resident && !item.is_target && !self.mode.is_ahead();
        let order = Order {
            path,
            claim: self.claim(item),
            earlier: earlier.filter(|earlier| matches!(earlier.body, Body::Stored(_)) || earlier.copied_at > 0),
            was_refused: item.had_no_room(),
            is_borrowed: self.scope.borrows(path),
            pinned,
            must_stop: &|| may_stop && self.is_past(1.0),
        };
        self.copier.copy(&order, item.node);
    }

    /// One at a time, since half of each of two files would protect neither.
    fn copy_large(&self, item: &mut Item) -> Result<()> {
        let path = &item.path();
        if self.throttles(item) {
            item.node.body = Body::Skipped(Reason::Throttled);
            return Ok(());
        } else if item.node.stat.size > self.limits.max_file {
            item.node.body = Body::Skipped(Reason::TooLarge);
            return Ok(());
        }
        let is_target = item.is_target;
        let must_stop = || if is_target { self.has_spent(1.0) } else { self.is_past(1.0) };
        let may_read = self.mode != Mode::AheadSmall && self.is_due(item, 1.0);
        let turn = may_read.then(|| self.backlog.work_on_large_file(path, &must_stop)).flatten();
        let remembered = self.backlog.likely_copy(&item.node.stat);
        let is_as_remembered = |copy: &&Copied| {
            let is_unchanged = copy.path == *path && !copy.node.racy && copy.node.stat == item.node.stat;
            is_unchanged && self.copier.content.lacks(path, &copy.node).is_none()
        };
        if let Some(copy) = remembered.as_ref().filter(|_| !is_target && !self.gives_back).filter(is_as_remembered) {
            *item.node = Node { regenerable: item.node.regenerable, ..copy.node.clone() };
        } else if turn.is_some() {
            let earlier = remembered.map(|copy| copy.node).or_else(|| item.previous.as_deref().cloned());
            self.copy(item, earlier.as_ref(), None);
            if item.node.digest().is_none() {
                return Ok(());
            }
            if self.mode == Mode::AheadLarge {
                self.copier.sync()?;
                self.copier.writer.commit(|_| Ok(()))?;
            }
            self.backlog.remember_copy(path, item.node);
        }
        Ok(())
    }

    /// Also notes in the node since when the file has been changing between calls.
    fn throttles(&self, item: &mut Item) -> bool {
        let is_exempt = item.is_target || item.node.git || item.node.stat.size <= THROTTLED_BYTES;
        let changed = item.previous.as_ref().filter(|previous| !previous.stat.same_version(&item.node.stat));
        let Some(previous) = changed.filter(|_| !is_exempt) else { return false };
        let now = Timestamp::now().as_second() as u32;
        let is_churning = (previous.copied_at..previous.copied_at.saturating_add(THROTTLE_SECONDS)).contains(&now);
        item.node.copied_at = match self.mode {
            _ if is_churning => previous.copied_at,
            Mode::After => 0,
            _ => now,
        };
        is_churning
    }

    fn take_stock(&self, items: &mut [Item], captured: &mut Captured) {
        for item in items {
            let size = item.node.stat.size;
            match (item.node.skipped(), self.claim(item)) {
                (Some(Reason::OutOfTime), _) if item.is_large() => captured.left.large += 1,
                (Some(Reason::OutOfTime), _) => captured.left.small += 1,
                (Some(Reason::Quota), claim) => {
                    match claim {
                        Claim::Target => captured.demand.targets.push(size),
                        Claim::Bulk if !item.had_no_room() => captured.demand.bulk.push(size),
                        _ => {}
                    }
                    let is_new_and_small = size < SMALL_FILE_BYTES && claim != Claim::Guess && !item.had_no_room();
                    captured.demand.small_files |= is_new_and_small;
                    // After a call, its own checkpoint keeps retention from displacing anything, so the next one asks.
                    let asks_again = self.may_make_room || self.mode == Mode::After;
                    item.node.racy = asks_again && claim != Claim::Guess && !item.had_no_room();
                }
                _ => {}
            }
        }
    }

    fn link_the_rest(&self, items: &mut [Item]) {
        if !matches!(self.mode, Mode::Before | Mode::Safety) {
            return;
        }
        let deserves_link = |item: &Item| match item.node.skipped() {
            Some(Reason::TooLarge | Reason::Throttled | Reason::OutOfTime) => true,
            // These last, and a crowd of them would be linked again before every call.
            Some(Reason::Quota | Reason::DiskFull) => item.is_target || item.is_large(),
            Some(Reason::Unreadable) => item.is_target,
            _ => false,
        };
        items.sort_by_key(|item| (!deserves_link(item), !item.is_target, item.unmodified, item.node.regenerable));
        let count = items.len().min(MAX_LINKS);
        in_parallel(&mut items[..count], &|item| deserves_link(item) && !self.has_spent(1.0), &|item| {
            if let Some(reason) = item.node.skipped() {
                self.copier.link(&item.path(), item.node, reason);
            }
        });
        let is_linked = |item: &Item| matches!(item.node.body, Body::Linked(..));
        items.sort_by_key(|item| (!is_linked(item), !item.is_target, Reverse(item.node.stat.size)));
        let deadline = Instant::now() + SAMPLE_TIME;
        in_parallel(items, &|item| is_linked(item) && Instant::now() < deadline, &|item| {
            item.node.sample = sys::open(&item.path()).and_then(|file| store::sample(&file, item.node.stat.size)).ok();
        });
    }
}

/// On threads of its own, since in a pool one capture's long pass would hold up another's.
fn in_parallel(items: &mut [Item], wanted: &(dyn Fn(&Item) -> bool + Sync), work: &(dyn Fn(&mut Item) + Sync)) {
    let Some(first) = items.iter().position(wanted) else { return };
    let runs = items[first..].chunks_mut(RUN_LENGTH);
    let helpers = runs.len().min(THREADS.current_num_threads()) - 1;
    let runs = Mutex::new(runs);
    let next_run = || runs.lock().next();
    let work_off = || std::iter::from_fn(next_run).flatten().filter(|item| wanted(item)).for_each(work);
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // Without it, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, work_off);
        }
        work_off();
    });
}

fn seal(mut draft: Draft, listings: &Writer, captured: &mut Captured) -> Result<Digest> {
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
            *listing = seal(folder, listings, captured)?;
        }
    }
    let (files, bytes) = walk::held(&draft.entries);
    captured.files += files;
    captured.bytes += bytes;
    rewrite::put_listing(listings, &draft.entries)
}
