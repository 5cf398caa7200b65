//! Windows and macOS: one recursive watch, through `notify`.
//!
//! Events arrive on another thread, some time later. To catch up, it makes a cookie and waits for that event. The
//! cookies are in the temp folder, so that nothing is ever written to the user's project.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use super::{Watcher, reports_changes};
use crate::inbox::{Change, Inbox, Lapse, Unwatched};

const COOKIE_FOLDER: &str = "dsh-safekeep-cookies";
const COOKIE_PATIENCE: Duration = Duration::from_secs(2);
const COOKIE_BACKLOG: usize = 64;
/// Windows holds back a folder's events while its last batch waits for the watcher's thread. The first cookie comes
/// after that batch, and so the second after those that were held back.
const COOKIE_ROUNDS: usize = if cfg!(windows) { 2 } else { 1 };
/// Under load, FSEvents may send a cookie ahead of earlier events. So after a burst it is not believed.
const MAX_ORDERED_EVENTS: usize = if cfg!(target_os = "macos") { 500 } else { usize::MAX };

struct Recursive {
    _watcher: RecommendedWatcher,
    shared: Arc<Shared>,
    cookies_seen: Mutex<Receiver<OsString>>,
}

/// With the watcher's thread.
struct Shared {
    inbox: Arc<Inbox>,
    cookie_dir: PathBuf,
    /// Other watchers and processes use the same folder.
    cookie_prefix: String,
    events_since_cookie: AtomicUsize,
}

pub fn start(inbox: Arc<Inbox>) -> Result<Box<dyn Watcher>, Unwatched> {
    if !reports_changes(inbox.root()) {
        return Err(Unwatched::Volume);
    }
    Ok(Box::new(Recursive::new(inbox).map_err(|_| Unwatched::Unresponsive)?))
}

impl Recursive {
    fn new(inbox: Arc<Inbox>) -> notify::Result<Self> {
        let cookie_dir = base::paths::real(&env::temp_dir()).join(COOKIE_FOLDER);
        fs::create_dir_all(&cookie_dir)?;
        let cookie_prefix = format!("{:016x}-", fastrand::u64(..));
        let shared = Arc::new(Shared { inbox, cookie_dir, cookie_prefix, events_since_cookie: 0.into() });
        let (seen, cookies_seen) = mpsc::sync_channel(COOKIE_BACKLOG);
        // Once the watcher is dropped, the events that are still on their way mark nothing.
        let receiver = Arc::downgrade(&shared);
        let handle = move |event| {
            if let Some(shared) = receiver.upgrade() {
                shared.receive(event, &seen);
            }
        };
        let mut watcher = RecommendedWatcher::new(handle, notify::Config::default().with_follow_symlinks(false))?;
        watcher.watch(&shared.cookie_dir, RecursiveMode::NonRecursive)?;
        watcher.watch(shared.inbox.root(), RecursiveMode::Recursive)?;
        Ok(Self { _watcher: watcher, shared, cookies_seen: Mutex::new(cookies_seen) })
    }

    fn await_cookie(&self) -> Result<(), Unwatched> {
        let seen = self.cookies_seen.lock();
        seen.try_iter().for_each(drop);
        let name = OsString::from(format!("{}{:016x}", self.shared.cookie_prefix, fastrand::u64(..)));
        let cookie = self.shared.cookie_dir.join(&name);
        // A folder, which no virus scanner opens. If the temp folder was cleared, a new watcher will do.
        fs::create_dir(&cookie).map_err(|_| Unwatched::Resting)?;
        let deadline = Instant::now() + COOKIE_PATIENCE;
        let next = || seen.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        let arrived = std::iter::from_fn(next).any(|seen| seen == name);
        // One that stays is an empty folder among temp files.
        fs::remove_dir(&cookie).ok();
        if arrived { Ok(()) } else { Err(Unwatched::Unresponsive) }
    }
}

impl Watcher for Recursive {
    fn cover(&self, dir: &Path) -> io::Result<()> {
        // FSEvents does not cross into a mounted volume. On Windows that is a link, which is never entered.
        if cfg!(target_os = "macos") && !reports_changes(dir) && dir.exists() {
            self.shared.inbox.report(Lapse::Ended(Unwatched::Volume));
        }
        Ok(())
    }

    fn catch_up(&self) {
        let Shared { inbox, events_since_cookie, .. } = &*self.shared;
        if let Err(reason) = (0..COOKIE_ROUNDS).try_for_each(|_| self.await_cookie()) {
            inbox.report(Lapse::Ended(reason));
        }
        if events_since_cookie.swap(0, Relaxed).checked_sub(MAX_ORDERED_EVENTS).is_some() {
            inbox.report(Lapse::Overflow);
        }
    }
}

impl Shared {
    fn receive(&self, event: notify::Result<Event>, cookies_seen: &SyncSender<OsString>) {
        let event = match event {
            Ok(event) if event.need_rescan() => return self.inbox.report(Lapse::Overflow),
            Ok(event) => event,
            Err(_) => return self.inbox.report(Lapse::Ended(Unwatched::Resting)),
        };
        let change = match event.kind {
            EventKind::Access(_) => return,
            EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)) => Change::Written,
            _ => Change::Replaced,
        };
        for path in &event.paths {
            if path == self.inbox.root() && change == Change::Replaced {
                self.inbox.report(Lapse::Ended(Unwatched::Resting));
            }
            match path.file_name().filter(|name| name.as_encoded_bytes().starts_with(self.cookie_prefix.as_bytes())) {
                // If there is no room, nobody is waiting.
                Some(cookie) => _ = cookies_seen.try_send(cookie.to_owned()),
                None => _ = self.events_since_cookie.fetch_add(1, Relaxed),
            }
            self.inbox.mark(path, change);
        }
    }
}
