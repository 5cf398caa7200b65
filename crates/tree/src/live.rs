//! The tree below one root, and when its watcher can be believed.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::RwLock;

use crate::audit::Unreported;
use crate::folder::{Entry, Folder};
use crate::inbox::{Bell, Change, Inbox, Lapse, Marks, Unwatched};
use crate::refresh::{Reader, Refresh, Walk, stamp_of};
use crate::suspects::Suspects;
use crate::sys;
use crate::watch::{Start, Watcher};

/// A change shows on the disk a moment before its event is sent.
const EVENT_LAG: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// With every change that was made before now.
    Exact,
    /// With every change that was made before then. Readers that come one after another share one walk this way.
    Since(Instant),
    /// Cheap enough to repeat. It may lack the last moment's changes, and without a watcher it sees no overwrites.
    Glance,
}

pub struct Tree {
    pub(crate) inbox: Arc<Inbox>,
    start: Start,
    suspects: Suspects,
    /// The next exact look checks the watcher by a full walk.
    audit_due: AtomicBool,
    /// Entering a folder takes it for reading. So a mark is either followed after that, or was made before it.
    state: RwLock<State>,
}

struct State {
    top: Option<Arc<Folder>>,
    watcher: Result<Box<dyn Watcher>, Unwatched>,
    /// Which folder the watcher was started on.
    root_id: u64,
    /// There was a time without events since the last full walk.
    has_gap: bool,
    /// When the last exact look began.
    exact_at: Option<Instant>,
}

impl Tree {
    pub(crate) fn new(root: PathBuf, start: Start) -> Self {
        let state = State { top: None, watcher: Err(Unwatched::Resting), root_id: 0, has_gap: true, exact_at: None };
        Self {
            inbox: Arc::new(Inbox::new(root)),
            start,
            suspects: Suspects::default(),
            audit_due: false.into(),
            state: RwLock::new(state),
        }
    }

    pub fn root(&self) -> &Path {
        self.inbox.root()
    }

    /// The root's present generation. Folders that a walk has not reached within `patience` are read when they are
    /// next entered.
    pub fn look(&self, freshness: Freshness, patience: Duration) -> io::Result<Arc<Folder>> {
        let mut state = self.state.write();
        let began = Instant::now();
        let is_exact = match freshness {
            Freshness::Exact => true,
            Freshness::Since(then) => state.exact_at.is_none_or(|exact_at| exact_at < then),
            Freshness::Glance => false,
        };
        // Until it is put back, a failure leaves nothing behind that could be stale.
        let known = state.top.take();
        self.tend_watcher(&mut state, is_exact)?;
        let marks = self.collect_marks(&mut state, is_exact);
        let is_audited = is_exact && self.audit_due.swap(false, Relaxed);

        let refresh = Refresh::new(self.reader(&state), began + patience);
        let is_believed = state.watcher.is_ok() && !state.has_gap;
        let refreshed = known.and_then(|top| match (is_believed, is_exact) {
            (true, true) => self.follow_exactly(&state, &refresh, &top, &marks, is_audited),
            (true, false) => refresh.follow(&top, &marks),
            (false, true) => self.walk(&refresh, &top),
            (false, false) => refresh.walk_all(&top, Walk::Names),
        });
        let has_gap = !is_exact && (state.has_gap || refresh.wrote_through_link());
        let top = refreshed.map_or_else(|| self.read(&state, self.root().to_owned()), Ok)?;

        state.has_gap = has_gap;
        state.top = Some(top.clone());
        if is_exact {
            state.exact_at = Some(began);
        }
        Ok(top)
    }

    /// A subfolder of any generation of this tree. It is read if nobody has entered it yet.
    pub fn enter(&self, parent: &Folder, name: &OsStr) -> io::Result<Arc<Folder>> {
        let child = parent.child(name).ok_or(ErrorKind::NotFound)?;
        if let Some(folder) = child.entered.get() {
            return Ok(folder.clone());
        }
        let state = self.state.read();
        let folder = self.read(&state, parent.path().join(name))?;
        Ok(child.entered.get_or_init(|| folder).clone())
    }

    /// Rings `bell`, for as long as it lives, whenever something may have changed. Only a watched tree does.
    pub fn ring_on_change(&self, bell: &Arc<Bell>) {
        self.inbox.subscribe(bell);
    }

    pub fn is_watched(&self) -> bool {
        self.unwatched().is_none()
    }

    pub(crate) fn unwatched(&self) -> Option<Unwatched> {
        self.state.read().watcher.as_ref().err().copied()
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.state.read().top.is_some()
    }

    pub(crate) fn request_audit(&self) {
        self.audit_due.store(true, Relaxed);
    }

    /// Lets go of the watcher. Whatever kept one from starting is tried again, unless it has been caught missing events.
    pub(crate) fn rest(&self) {
        let mut state = self.state.write();
        let lapse = self.inbox.take().lapse;
        let missed = lapse == Some(Lapse::Ended(Unwatched::Missed)) || matches!(state.watcher, Err(Unwatched::Missed));
        self.stop_watcher(&mut state, if missed { Unwatched::Missed } else { Unwatched::Resting });
    }

    #[cfg(test)]
    pub(crate) fn catch_up(&self) {
        self.state.read().watcher.iter().for_each(|watcher| watcher.catch_up());
    }

    pub(crate) fn unload(&self) {
        self.state.write().top = None;
    }

    fn tend_watcher(&self, state: &mut State, may_start: bool) -> io::Result<()> {
        let root_id = stamp_of(self.root()).map(|stamp| stamp.file_id);
        if state.watcher.is_ok() && root_id.as_ref().ok() != Some(&state.root_id) {
            self.stop_watcher(state, Unwatched::Resting);
        }
        state.root_id = root_id?;
        if may_start && matches!(state.watcher, Err(Unwatched::Resting | Unwatched::Disabled)) {
            // What is left is the last watcher's.
            self.inbox.take();
            state.watcher = (self.start)(self.inbox.clone());
            state.has_gap = true;
        }
        Ok(())
    }

    fn stop_watcher(&self, state: &mut State, reason: Unwatched) {
        state.watcher = Err(reason);
        state.has_gap = true;
        self.inbox.ring();
    }

    fn collect_marks(&self, state: &mut State, is_exact: bool) -> Marks {
        let Ok(watcher) = &state.watcher else { return Marks::default() };
        if is_exact {
            watcher.catch_up();
        }
        let news = self.inbox.take();
        match news.lapse {
            None => {}
            Some(Lapse::Overflow) => state.has_gap = true,
            Some(Lapse::Ended(reason)) => self.stop_watcher(state, reason),
        }
        news.marks
    }

    fn follow_exactly(
        &self,
        state: &State,
        refresh: &Refresh,
        top: &Arc<Folder>,
        marks: &Marks,
        is_audited: bool,
    ) -> Option<Arc<Folder>> {
        let followed = refresh.follow(top, marks)?;
        if refresh.wrote_through_link() {
            return self.walk(refresh, &followed);
        }
        if !is_audited {
            return refresh.follow(&followed, &self.changed_suspects(&followed));
        }
        let walked = self.walk(refresh, &followed)?;
        self.judge_watcher(state, Unreported::between(&followed, &walked));
        Some(walked)
    }

    fn walk(&self, refresh: &Refresh, top: &Arc<Folder>) -> Option<Arc<Folder>> {
        self.suspects.forget_recent();
        let walked = refresh.walk_all(top, Walk::Full)?;
        // NTFS lists an open file as it once was.
        refresh.follow(&walked, &self.changed_suspects(&walked))
    }

    /// Marks for the suspects that are no longer as `top` has them.
    fn changed_suspects(&self, top: &Folder) -> Marks {
        let mut marks = Marks::default();
        self.suspects.retain(|file| {
            let below = file.strip_prefix(self.root()).unwrap_or(file);
            let Some(known) = top.entry_at(below) else { return false };
            if !sys::look(file).is_ok_and(|found| Entry::new(known.name.clone(), found) == *known) {
                marks.add(below, Change::Replaced);
            }
            true
        });
        marks
    }

    fn judge_watcher(&self, state: &State, unreported: Unreported) {
        for (file, modified) in unreported.writes {
            self.suspects.add_elusive(file, modified);
        }
        let (Ok(watcher), false) = (&state.watcher, unreported.names.is_empty()) else { return };
        // They may have changed during the walk.
        std::thread::sleep(EVENT_LAG);
        watcher.catch_up();
        let is_explained = |path: &PathBuf| self.inbox.explains(path.strip_prefix(self.root()).unwrap_or(path));
        if !unreported.names.iter().all(is_explained) {
            self.inbox.report(Lapse::Ended(Unwatched::Missed));
        }
    }

    fn reader<'a>(&'a self, state: &'a State) -> Reader<'a> {
        Reader { watcher: state.watcher.as_deref().ok(), suspects: &self.suspects }
    }

    fn read(&self, state: &State, dir: PathBuf) -> io::Result<Arc<Folder>> {
        let reading = self.reader(state).read(&dir)?;
        Ok(Arc::new(Folder::new(dir, reading)))
    }
}
