//! What each session's calls have written, and which throwaway files are its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::paths;
use base::stamp::{Stamp, is_gone};
use serde_json::Value;

use super::scratch::Listing;
use super::{Config, Owner};

/// So many own files of a session are measured around each of its calls. Further ones are known by name only.
const MAX_WATCHED: usize = 2_000;
const MAX_CLAIMS: usize = 10_000;
const MAX_CLAIMED_BYTES: f64 = 1e12;

/// The sessions of this process.
#[derive(Default)]
pub struct Activity {
    sessions: HashMap<String, Session>,
    /// By the path of each scratch folder. Sessions in one workspace share it.
    listings: HashMap<PathBuf, Listing>,
}

#[derive(Default)]
pub(super) struct Session {
    workspace: PathBuf,
    open_calls: usize,
    /// Files that a running call may write, as they were before it.
    intents: HashMap<PathBuf, Option<Stamp>>,
    pub turn: Turn,
    /// Named in a notice, which happens once for each file.
    pub listed: Listed,
    /// The turn that last pruned, and how many files.
    pub pruned: (u32, usize),
    /// Whether it has made a call since the last check.
    pub has_called: bool,
    /// Whether the ledger is known to hold nothing that awaits a check by this session.
    pub verified: bool,
}

/// Files as they were when a notice named them.
pub(super) type Listed = HashMap<PathBuf, Option<Stamp>>;

/// What has happened since the last check.
#[derive(Default)]
pub(super) struct Turn {
    /// When its first call did.
    pub began: Option<SystemTime>,
    /// Throwaway files that appeared during this session's calls, as its last call left them.
    pub own: BTreeMap<PathBuf, Option<Stamp>>,
    pub written: BTreeSet<PathBuf>,
    /// Throwaway files that were seen or said to be deleted, with their sizes.
    pub deleted: BTreeMap<PathBuf, u64>,
}

/// The agent's word that it deleted a file.
pub struct Claim {
    path: PathBuf,
    bytes: Option<u64>,
}

impl Claim {
    /// An entry of `files` in `report_temp_cleanup`. `None` if it has no path.
    pub fn read(entry: &Value) -> Option<Self> {
        let path = entry["path"].as_str().map(str::trim).filter(|path| !path.is_empty())?;
        let bytes = entry["bytes"].as_f64().filter(|bytes| (0.0..=MAX_CLAIMED_BYTES).contains(bytes));
        Some(Self { path: path.into(), bytes: bytes.map(|bytes| bytes as u64) })
    }
}

impl Activity {
    /// `named` are the files that the call's arguments say it may write.
    pub fn begin_call(&mut self, config: &Config, caller: &Owner, named: &[PathBuf]) {
        self.look_at_scratch(config, caller);
        let session = self.session(caller);
        session.disown_changed();
        session.open_calls += 1;
        session.has_called = true;
        session.turn.began.get_or_insert_with(SystemTime::now);
        named.iter().for_each(|path| self.intend_write(caller, path));
    }

    /// To be called during a call, before the file changes.
    pub fn intend_write(&mut self, caller: &Owner, path: &Path) {
        let path = paths::real(&caller.workspace.join(path));
        self.session(caller).intents.entry(path).or_insert_with_key(|path| Stamp::of(path));
    }

    pub fn end_call(&mut self, config: &Config, caller: &Owner) {
        self.look_at_scratch(config, caller);
        let session = self.session(caller);
        session.open_calls = session.open_calls.saturating_sub(1);
        if session.open_calls == 0 {
            session.settle_intents(config);
            session.measure_own();
        }
    }

    /// Notes a deletion for the freed-space figure, and returns its size. `None` if it cannot be taken.
    pub fn claim_deleted(&mut self, caller: &Owner, claim: &Claim) -> Option<u64> {
        let path = paths::real(&caller.workspace.join(&claim.path));
        let deleted = &mut self.session(caller).turn.deleted;
        let bytes = deleted.get(&path).copied().or(claim.bytes).or_else(|| Some(Stamp::of(&path)?.size)).unwrap_or(0);
        (deleted.len() < MAX_CLAIMS).then(|| *deleted.entry(path).or_insert(bytes))
    }

    /// Ends a turn that gets no notice. Its scratch files wait for the next check; its other files are let be.
    pub fn abandon_turn(&mut self, config: &Config, session: &str) {
        let Some(Session { turn, workspace, .. }) = self.sessions.get_mut(session) else { return };
        turn.own.retain(|path, _| config.is_scratch(workspace, path));
        turn.written.clear();
    }

    /// Whether a notice told the session to delete this file, and it has not changed since.
    pub fn was_listed(&self, session: &str, path: &Path) -> bool {
        let listed = self.sessions.get(session).and_then(|session| *session.listed.get(path)?);
        listed.is_some() && listed == Stamp::of(path)
    }

    pub fn forget(&mut self, session: &str) {
        self.sessions.remove(session);
        self.listings.retain(|folder, _| self.sessions.values().any(|other| folder.starts_with(&other.workspace)));
    }

    pub(super) fn session(&mut self, caller: &Owner) -> &mut Session {
        let session = self.sessions.entry(caller.session.clone()).or_default();
        session.workspace.clone_from(&caller.workspace);
        session
    }

    /// New files belong to a session if it alone had a call running since the last look.
    fn look_at_scratch(&mut self, config: &Config, caller: &Owner) {
        let Some(scratch) = &config.scratch else { return };
        let listing = self.listings.entry(caller.workspace.join(scratch)).or_default();
        let appeared = listing.refresh(&caller.workspace, scratch, config);
        let mut busy = self.sessions.values_mut().filter(|one| one.open_calls > 0 && one.workspace == caller.workspace);
        if let (Some(session), None) = (busy.next(), busy.next()) {
            // A file that is older than the turn was moved here, and may be the user's.
            let start = session.turn.began.map(|began| began - config.mtime_tolerance);
            let born = |path: &PathBuf| fs::symlink_metadata(path).and_then(|found| found.created()).ok();
            let is_new = |path: &PathBuf| start.zip(born(path)).is_none_or(|(start, born)| born >= start);
            appeared.into_iter().filter(is_new).for_each(|path| session.adopt(path));
        }
    }
}

impl Session {
    /// Hands over all that happened since the last check.
    pub fn take_turn(&mut self) -> Turn {
        self.disown_changed();
        take(&mut self.turn)
    }

    fn adopt(&mut self, path: PathBuf) {
        self.listed.remove(&path);
        self.turn.own.entry(path).or_default();
    }

    fn settle_intents(&mut self, config: &Config) {
        for (path, before) in take(&mut self.intents) {
            let after = Stamp::of(&path);
            if after == before {
                continue;
            }
            if before.is_none() && config.is_temporary(&self.workspace, &path) {
                self.adopt(path.clone());
            }
            self.turn.written.insert(path);
        }
    }

    fn measure_own(&mut self) {
        let mut gone = Vec::new();
        for (index, (path, stamp)) in self.turn.own.iter_mut().enumerate() {
            let before = std::mem::replace(stamp, if index < MAX_WATCHED { Stamp::of(path) } else { None });
            if index < MAX_WATCHED && stamp.is_none() && is_gone(path) == Some(true) {
                gone.push((path.clone(), before.map_or(0, |stamp| stamp.size)));
            }
        }
        for (path, size) in gone {
            self.turn.own.remove(&path);
            self.turn.deleted.insert(path, size);
        }
    }

    /// A file that changed while none of this session's calls ran is someone else's work.
    fn disown_changed(&mut self) {
        if self.open_calls == 0 {
            self.turn.own.retain(|path, stamp| stamp.is_none() || *stamp == Stamp::of(path));
        }
    }
}
