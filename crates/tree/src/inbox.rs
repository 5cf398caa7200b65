//! What a watcher has reported since the tree last looked. It only says where to look.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// With more paths than this, a walk is no slower than looking at each.
pub const MAX_MARKS: usize = 100_000;
/// No reader goes deeper.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Its content or its metadata.
    Written,
    /// It was made, removed or renamed, so nothing that was known below it holds.
    Replaced,
}

/// The marks on one path, and on those below it.
#[derive(Default)]
pub struct Marks {
    pub written: bool,
    pub replaced: bool,
    pub below: HashMap<OsString, Marks>,
}

impl Marks {
    /// Returns how many paths are new.
    pub fn add(&mut self, path: &Path, change: Change) -> usize {
        let mut added = 0;
        let mut marks = self;
        for name in path.iter().take(MAX_DEPTH) {
            added += usize::from(!marks.below.contains_key(name));
            marks = marks.below.entry(name.to_owned()).or_default();
        }
        match change {
            Change::Written => marks.written = true,
            Change::Replaced => marks.replaced = true,
        }
        added
    }

    fn covers(&self, path: &Path) -> bool {
        let mut marks = self;
        for name in path {
            match marks.below.get(name) {
                Some(next) if next.replaced => return true,
                Some(next) => marks = next,
                None => return false,
            }
        }
        true
    }
}

/// Why a tree has no watcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unwatched {
    /// It has not started yet, or was released. The next exact look starts one.
    Resting,
    Disabled,
    /// A network drive, or another file system that may change without saying so.
    Volume,
    /// The system has no more watches, or we have used our share.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only inotify has watches to run out of"))]
    Exhausted,
    Unresponsive,
    /// A walk found a change that it should have reported.
    Missed,
}

/// How events were lost. The later, the graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lapse {
    /// Some were dropped, and the watcher goes on.
    Overflow,
    /// The watcher is of no more use.
    Ended(Unwatched),
}

#[derive(Default)]
pub struct News {
    pub marks: Marks,
    count: usize,
    pub lapse: Option<Lapse>,
}

pub struct Inbox {
    root: PathBuf,
    news: Mutex<News>,
    bells: Mutex<Vec<Weak<Bell>>>,
}

impl Inbox {
    pub fn new(root: PathBuf) -> Self {
        Self { root, news: Mutex::default(), bells: Mutex::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path outside the root is ignored.
    pub fn mark(&self, path: &Path, change: Change) {
        let Ok(below) = path.strip_prefix(&self.root) else { return };
        let mut news = self.news.lock();
        if news.count < MAX_MARKS {
            news.count += news.marks.add(below, change);
        } else {
            news.lapse = news.lapse.max(Some(Lapse::Overflow));
        }
        drop(news);
        self.ring();
    }

    pub fn report(&self, lapse: Lapse) {
        let mut news = self.news.lock();
        news.lapse = news.lapse.max(Some(lapse));
        drop(news);
        self.ring();
    }

    pub fn take(&self) -> News {
        std::mem::take(&mut self.news.lock())
    }

    /// Whether the news that are waiting account for a change of this relative path.
    pub fn explains(&self, path: &Path) -> bool {
        let news = self.news.lock();
        news.lapse.is_some() || news.marks.covers(path)
    }

    pub fn subscribe(&self, bell: &Arc<Bell>) {
        let mut bells = self.bells.lock();
        bells.retain(|known| known.strong_count() > 0);
        bells.push(Arc::downgrade(bell));
    }

    pub fn ring(&self) {
        self.bells.lock().iter().filter_map(Weak::upgrade).for_each(|bell| bell.ring());
    }
}

/// Wakes one thread. A ring that finds nobody waiting is heard by the next wait.
#[derive(Default)]
pub struct Bell {
    rung: Mutex<bool>,
    waiting: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.rung.lock() = true;
        self.waiting.notify_all();
    }

    /// False if it has not rung within `patience`.
    pub fn wait(&self, patience: Duration) -> bool {
        let mut rung = self.rung.lock();
        self.waiting.wait_while_for(&mut rung, |rung| !*rung, patience);
        std::mem::take(&mut rung)
    }
}
