//! What captures of one process share, so that one in the background can go on with what a call had no time for.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lru::LruCache;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::node::{Node, Stat};

const REMEMBERED_COPIES: NonZeroUsize = NonZeroUsize::new(256).expect("it is not zero");
const POLL: Duration = Duration::from_millis(20);

pub struct Backlog {
    /// The workspaces that a thread is working on.
    pub workspaces: Mutex<HashSet<PathBuf>>,
    calls: AtomicUsize,
    /// Held while the background has small files that it has not committed.
    small_files: Mutex<()>,
    large_files: Mutex<LargeFiles>,
    copied: Condvar,
}

struct LargeFiles {
    being_copied: HashSet<PathBuf>,
    /// By file id and size, which a move or a new link leaves as they are. No snapshot need name them.
    copies: LruCache<(u64, u64), Copied>,
}

/// A large file as it was last copied.
#[derive(Clone)]
pub struct Copied {
    pub path: PathBuf,
    pub node: Node,
}

/// Runs its function when it is dropped.
pub struct Until<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Until<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl Default for Backlog {
    fn default() -> Self {
        let large_files = LargeFiles { being_copied: HashSet::new(), copies: LruCache::new(REMEMBERED_COPIES) };
        Self {
            workspaces: Mutex::default(),
            calls: 0.into(),
            small_files: Mutex::default(),
            large_files: Mutex::new(large_files),
            copied: Condvar::new(),
        }
    }
}

impl Backlog {
    /// For a call's capture: has the background commit its small files, and pause.
    pub fn take_over(&self, wait: Duration) -> impl Drop {
        self.calls.fetch_add(1, Ordering::SeqCst);
        drop(self.small_files.try_lock_for(wait));
        Until(|| {
            self.calls.fetch_sub(1, Ordering::SeqCst);
        })
    }

    pub fn call_is_waiting(&self) -> bool {
        self.calls.load(Ordering::SeqCst) > 0
    }

    /// Always sleeps a little, which lets retention have its lock.
    pub fn give_way(&self) {
        std::thread::sleep(POLL);
        while self.call_is_waiting() {
            std::thread::sleep(POLL);
        }
    }

    pub fn work_on_small_files(&self) -> MutexGuard<'_, ()> {
        self.small_files.lock()
    }

    /// Waits while another capture is copying that file. `None` once `must_stop`.
    pub fn work_on_large_file(&self, path: &Path, must_stop: &dyn Fn() -> bool) -> Option<impl Drop + use<'_>> {
        let mut large_files = self.large_files.lock();
        while !large_files.being_copied.insert(path.to_owned()) {
            if must_stop() {
                return None;
            }
            self.copied.wait_for(&mut large_files, POLL);
        }
        let path = path.to_owned();
        Some(Until(move || {
            self.large_files.lock().being_copied.remove(&path);
            self.copied.notify_all();
        }))
    }

    pub fn remember_copy(&self, path: &Path, node: &Node) {
        let copied = Copied { path: path.to_owned(), node: node.clone() };
        self.large_files.lock().copies.put((node.stat.file_id, node.stat.size), copied);
    }

    /// What is probably a copy of the file with this stat. Comparing with it is faster than storing that again.
    pub fn likely_copy(&self, stat: &Stat) -> Option<Copied> {
        self.large_files.lock().copies.get(&(stat.file_id, stat.size)).cloned()
    }
}
