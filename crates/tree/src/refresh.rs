//! Makes a folder's next generation: from the watcher's marks, or by walking it.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::folder::{Child, Entry, Folder, Reading, find};
use crate::inbox::Marks;
use crate::suspects::{Suspects, is_in_git};
use crate::sys::{self, Kind, Stat};
use crate::watch::Watcher;

/// A second change within one tick of the file system's clock leaves a folder's time as it was.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(3);
const MAX_THREADS: usize = 16;
const STACK_BYTES: usize = 32 << 20;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let threads = thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, MAX_THREADS));
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    builder.build().expect("the system can start threads")
});

/// Reads folders from the disk, and tells the watcher of each first, so that no change falls between the two.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub watcher: Option<&'a dyn Watcher>,
    pub suspects: &'a Suspects,
}

impl Reader<'_> {
    pub fn read(&self, dir: &Path) -> io::Result<Reading> {
        if let Some(watcher) = self.watcher {
            watcher.cover(dir)?;
        }
        let stamp = Some(stamp_of(dir)?).filter(is_settled);
        let mut found = sys::list(dir)?;
        found.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let entries: Arc<[Entry]> = found.into_iter().map(|(name, found)| Entry::new(name.into(), found)).collect();
        self.offer(dir, &entries);
        Ok(Reading { entries, stamp })
    }

    fn offer(&self, dir: &Path, entries: &[Entry]) {
        if self.watcher.is_some() {
            self.suspects.offer(dir, entries);
        }
    }
}

/// Fails for anything but a folder, so that no link is followed.
pub fn stamp_of(dir: &Path) -> io::Result<Stat> {
    let found = sys::look(dir)?;
    if found.kind == Kind::Folder { Ok(found.stat) } else { Err(ErrorKind::NotADirectory.into()) }
}

fn is_settled(stamp: &Stat) -> bool {
    let time = Duration::from_nanos(stamp.changed.max(stamp.modified).max(0) as u64);
    let tick = if time.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    UNIX_EPOCH + time + tick < SystemTime::now()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Walk {
    /// Every folder is read.
    Full,
    /// Only folders whose own time has moved. That finds deletions at one stat a folder, but no overwrites.
    Names,
}

/// Wherever it returns `None`, the folder is forgotten: it is gone, unreadable, or was not reached in time. Whoever
/// enters it next reads it afresh.
pub struct Refresh<'a> {
    reader: Reader<'a>,
    deadline: Instant,
    wrote_through_link: AtomicBool,
}

impl<'a> Refresh<'a> {
    pub fn new(reader: Reader<'a>, deadline: Instant) -> Self {
        Self { reader, deadline, wrote_through_link: false.into() }
    }

    /// Whether a marked file has other names, which have changed with it and were not marked.
    pub fn wrote_through_link(&self) -> bool {
        self.wrote_through_link.load(Relaxed)
    }

    /// Walks on all cores.
    pub fn walk_all(&self, top: &Arc<Folder>, walk: Walk) -> Option<Arc<Folder>> {
        // The caller holds the tree's lock. Were it a worker of another pool, it would take on jobs while it waited
        // for this one, and one of them might want that lock.
        let walked = thread::scope(|scope| scope.spawn(|| POOL.install(|| self.walk(top, walk))).join());
        walked.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn walk(&self, old: &Arc<Folder>, walk: Walk) -> Option<Arc<Folder>> {
        if Instant::now() > self.deadline {
            return None;
        }
        let known = old.reading();
        let is_quiet = walk == Walk::Names && known.stamp == Some(stamp_of(old.path()).ok()?);
        let reading = if is_quiet { known } else { self.reader.read(old.path()).ok()? };
        let next = |child: &Child| self.walk(still_there(child, &reading)?, walk);
        let children = if POOL.current_thread_index().is_some() {
            give_way();
            old.children().par_iter().map(next).collect()
        } else {
            old.children().iter().map(next).collect()
        };
        Some(old.revised(reading, children))
    }

    /// Looks only where the marks say.
    pub fn follow(&self, old: &Arc<Folder>, marks: &Marks) -> Option<Arc<Folder>> {
        if marks.below.is_empty() {
            return Some(old.clone());
        }
        let dir = old.path();
        let strangers: Vec<&OsString> = marks.below.keys().filter(|name| find(old.entries(), name).is_none()).collect();
        let patched = strangers.is_empty().then(|| self.patch(old, marks)).flatten();
        let reading = patched.or_else(|| self.reader.read(dir).ok())?;
        self.notice_links(dir, marks, &reading);
        // An event may spell a folder otherwise than the listing does: by its short name, or in other letter case.
        let is_alias = |name: &&OsString| find(&reading.entries, name).is_none() && stamp_of(&dir.join(name)).is_ok();
        let has_alias = strangers.iter().any(is_alias);
        let next = |child: &Child| {
            let folder = still_there(child, &reading)?;
            let is_another = find(old.entries(), &child.name) != find(&reading.entries, &child.name);
            match marks.below.get(&*child.name) {
                _ if has_alias || is_another => self.walk(folder, Walk::Full),
                Some(marks) if marks.replaced => self.walk(folder, Walk::Full),
                Some(marks) => self.follow(folder, marks),
                None => Some(folder.clone()),
            }
        };
        let children = old.children().iter().map(next).collect();
        Some(old.revised(reading, children))
    }

    /// The old listing with each marked name looked at again. `None` if the disk would not say what is there.
    fn patch(&self, old: &Folder, marks: &Marks) -> Option<Reading> {
        let is_marked = |marks: &Marks| marks.written || marks.replaced;
        if !marks.below.values().any(is_marked) {
            return Some(old.reading());
        }
        let mut entries = Vec::with_capacity(old.entries().len());
        for entry in old.entries().iter() {
            if !marks.below.get(&*entry.name).is_some_and(is_marked) {
                entries.push(entry.clone());
                continue;
            }
            match sys::look(&old.path().join(&*entry.name)) {
                Ok(found) => {
                    let now = Entry::new(entry.name.clone(), found);
                    self.reader.offer(old.path(), std::slice::from_ref(&now));
                    entries.push(now);
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(_) => return None,
            }
        }
        Some(Reading { entries: entries.into(), stamp: None })
    }

    /// Git's objects are left out: the vault links to them, and git only ever touches their times.
    fn notice_links(&self, dir: &Path, marks: &Marks, reading: &Reading) {
        let is_linked = |(name, marks): (&OsString, &Marks)| {
            marks.written
                && find(&reading.entries, name).is_some_and(|entry| entry.found.kind == Kind::File)
                && sys::identity(&dir.join(name)).is_ok_and(|identity| identity.links > 1)
        };
        if !is_in_git(dir) && marks.below.iter().any(is_linked) {
            self.wrote_through_link.store(true, Relaxed);
        }
    }
}

/// The child's last generation, if it was entered and is still a folder.
fn still_there<'a>(child: &'a Child, reading: &Reading) -> Option<&'a Arc<Folder>> {
    let is_folder = || find(&reading.entries, &child.name).is_some_and(|entry| entry.found.kind == Kind::Folder);
    child.entered.get().filter(|_| is_folder())
}

/// With every core busy here, the host's event loop would wait a whole time slice for one.
fn give_way() {
    const FOLDERS_PER_TURN: u32 = 128;
    thread_local!(static SEEN: Cell<u32> = const { Cell::new(0) });
    SEEN.set((SEEN.get() + 1) % FOLDERS_PER_TURN);
    if SEEN.get() == 0 {
        thread::yield_now();
    }
}
