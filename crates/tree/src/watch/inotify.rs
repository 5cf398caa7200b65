//! Linux: a watch on each folder that the tree holds. An event is queued before its system call returns, so catching
//! up is reading the queue, which `notify` has no call for.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{fs, io, thread};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token, Waker};
use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, Event, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{Watcher, reports_changes};
use crate::inbox::{Change, Inbox, Lapse, Unwatched};
use crate::sys;

const QUEUE: Token = Token(0);
const STOP: Token = Token(1);
const BUFFER_BYTES: usize = 32 << 10;
/// Lets events gather, so that a busy program does not wake us for each one.
const GATHER: Duration = Duration::from_millis(1);
/// A program that writes faster than we read must not hold up a look for ever.
const MAX_EVENTS_AT_ONCE: usize = 100_000;
/// The kernel's smallest default.
const FEWEST_WATCHES: usize = 8192;
/// Editors and dev servers draw on the same limit, so we take a third of it at most.
const SHARE_DIVISOR: usize = 3;

static OUR_SHARE: LazyLock<usize> = LazyLock::new(|| {
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
    limit.and_then(|text| text.trim().parse().ok()).unwrap_or(FEWEST_WATCHES) / SHARE_DIVISOR
});
/// By all trees together.
static WATCHES_USED: AtomicUsize = AtomicUsize::new(0);

struct Inotify {
    queue: Arc<Queue>,
    stop: Waker,
}

struct Queue {
    descriptor: OwnedFd,
    inbox: Arc<Inbox>,
    /// Where each watched folder was last seen. It stays locked from reading an event until that is marked.
    folders: Mutex<HashMap<i32, PathBuf>>,
}

pub fn start(inbox: Arc<Inbox>) -> Result<Box<dyn Watcher>, Unwatched> {
    if !reports_changes(inbox.root()) {
        return Err(Unwatched::Volume);
    }
    // Each step can only run out of something: instances, descriptors or threads.
    Ok(Box::new(Inotify::new(inbox).map_err(|_| Unwatched::Exhausted)?))
}

impl Inotify {
    fn new(inbox: Arc<Inbox>) -> io::Result<Self> {
        let descriptor = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let poll = Poll::new()?;
        poll.registry().register(&mut SourceFd(&descriptor.as_raw_fd()), QUEUE, Interest::READABLE)?;
        let stop = Waker::new(poll.registry(), STOP)?;
        let queue = Arc::new(Queue { descriptor, inbox, folders: Mutex::default() });
        let shared = queue.clone();
        thread::Builder::new().name("safekeep-watch".into()).spawn(move || shared.drain_until_stopped(poll))?;
        Ok(Self { queue, stop })
    }
}

impl Drop for Inotify {
    fn drop(&mut self) {
        // Without their folders, the events that are still on their way mark nothing.
        let folders = std::mem::take(&mut *self.queue.folders.lock());
        WATCHES_USED.fetch_sub(folders.len(), Relaxed);
        self.stop.wake().expect("an eventfd that is written once has room");
    }
}

impl Watcher for Inotify {
    fn cover(&self, dir: &Path) -> io::Result<()> {
        let Queue { descriptor, inbox, folders } = &*self.queue;
        let give_up = |reason| {
            inbox.report(Lapse::Ended(reason));
            Ok(())
        };
        if WATCHES_USED.load(Relaxed) >= *OUR_SHARE {
            return give_up(Unwatched::Exhausted);
        }
        // `CLOSE_WRITE` is the only sign of a write through `mmap`.
        let writes = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CLOSE_WRITE;
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MOVE_SELF;
        let options = WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
        let mut folders = folders.lock();
        let watch = match inotify::add_watch(descriptor, dir, writes | names | options) {
            Err(Errno::NOSPC | Errno::NOMEM) => return give_up(Unwatched::Exhausted),
            other => other?,
        };
        let earlier = folders.insert(watch, dir.to_owned());
        WATCHES_USED.fetch_add(usize::from(earlier.is_none()), Relaxed);
        drop(folders);
        let is_trusted = match earlier {
            // Another file system may be mounted here. A folder that is gone by now is no reason to think so.
            None => reports_changes(dir) || !dir.exists(),
            Some(earlier) => earlier == dir || !is_mounted_twice(&earlier, dir),
        };
        if is_trusted { Ok(()) } else { give_up(Unwatched::Volume) }
    }

    fn catch_up(&self) {
        self.queue.drain();
    }
}

/// A folder has one watch, so its events would be marked in only one of its places.
fn is_mounted_twice(one: &Path, other: &Path) -> bool {
    let id = |dir| sys::look(dir).ok().map(|found| found.stat.file_id);
    id(one).is_some_and(|own| Some(own) == id(other)) && base::paths::real(one) != base::paths::real(other)
}

impl Queue {
    fn drain_until_stopped(&self, mut poll: Poll) {
        let mut events = Events::with_capacity([QUEUE, STOP].len());
        loop {
            match poll.poll(&mut events, None) {
                Ok(()) if events.iter().any(|event| event.token() == STOP) => return,
                Ok(()) => self.drain(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(_) => return self.inbox.report(Lapse::Ended(Unwatched::Unresponsive)),
            }
            thread::sleep(GATHER);
        }
    }

    fn drain(&self) {
        let mut folders = self.folders.lock();
        let mut buffer = [MaybeUninit::uninit(); BUFFER_BYTES];
        let mut reader = inotify::Reader::new(&self.descriptor, &mut buffer);
        for count in 0.. {
            if count >= MAX_EVENTS_AT_ONCE && reader.is_buffer_empty() {
                return self.inbox.report(Lapse::Overflow);
            }
            match reader.next() {
                Ok(event) => self.mark(&event, &mut folders),
                Err(Errno::AGAIN) => return,
                Err(Errno::INTR) => {}
                Err(_) => return self.inbox.report(Lapse::Ended(Unwatched::Unresponsive)),
            }
        }
    }

    fn mark(&self, event: &Event, folders: &mut HashMap<i32, PathBuf>) {
        let kinds = event.events();
        if kinds.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
            return self.inbox.report(Lapse::Overflow);
        }
        let Some(dir) = folders.get(&event.wd()) else { return };
        if let Some(name) = event.file_name() {
            let is_write = kinds.intersects(ReadFlags::MODIFY | ReadFlags::ATTRIB | ReadFlags::CLOSE_WRITE);
            let change = if is_write { Change::Written } else { Change::Replaced };
            return self.inbox.mark(&dir.join(OsStr::from_bytes(name.to_bytes())), change);
        }
        // What happens to any other folder is reported by its parent.
        if dir == self.inbox.root() {
            self.inbox.report(Lapse::Overflow);
        }
        if kinds.contains(ReadFlags::IGNORED) {
            folders.remove(&event.wd());
            WATCHES_USED.fetch_sub(1, Relaxed);
        }
    }
}
