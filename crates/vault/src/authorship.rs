//! Who made a change, and which versions are the agent's own.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::browse::read_entry;
use super::index::{self, Index};
use super::node::{self, Digest, Node};
use super::snapshot::{Difference, Snapshot};
use super::{Author, Call, Change, Id, Intent, Origin, Record, Result, Vault, database, disk, scope, sys};

const BRIEF_JOB_MILLIS: i64 = 3000;
/// How far the clock that dates a disk's files may run behind ours.
const CLOCK_LAG: SignedDuration = SignedDuration::from_secs(5);

/// A file or link that appeared during a call, and is still there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Appeared {
    pub path: PathBuf,
    pub receipt: Id,
    /// Its content was there before, under another name or until a deletion that was undone.
    pub moved: bool,
    pub regenerable: bool,
    /// Another session's call ran meanwhile, and may have made it.
    pub overlapped: bool,
}

/// How far a version is the agent's alone. Each call hands it on, so no question goes further back than one entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ownership {
    /// The session made the file, and nobody else has changed it.
    pub own_file: bool,
    /// It was written in this turn, and carries nothing that the person had and that is nowhere else.
    pub fresh: bool,
}

impl Ownership {
    /// Of a version that takes in both.
    pub fn and(self, other: Self) -> Self {
        Self { own_file: self.own_file && other.own_file, fresh: self.fresh && other.fresh }
    }
}

/// How much of a difference the calls that ran meanwhile have answered for in their own receipts.
pub enum Claim {
    Nothing,
    /// They left the path as it is, but the earlier version had gone before they came to it.
    LaterVersion,
    Whole,
}

impl Vault {
    /// Those of `paths` that appeared during a call of the session or its subagents, and have changed only during
    /// their calls since. A file of the person's that it moved or restored is not its own.
    pub fn own_files(&self, session: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        self.own_versions(&Call { session: Some(session.to_owned()), ..Call::default() }, paths)
    }

    /// The own files among `paths`, and those whose present version the agent wrote in the turn of `call` without
    /// taking in anything of the person's that is nowhere else.
    pub fn own_versions(&self, call: &Call, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let index = self.index()?;
        let mut snapshot = Snapshot::unset(&index);
        let mut is_own = |path: &Path| -> Result<bool> {
            let Some((ownership, left)) = last_written(&index, &mut snapshot, call, Id::MAX, path)? else {
                return Ok(false);
            };
            Ok(!left.is_folder()
                && (ownership.own_file || ownership.fresh)
                && node::same_state(Some(&left), disk::observe(path, &[Some(&left)]).as_ref()))
        };
        let mut own = Vec::new();
        for path in paths {
            let resolved = scope::resolve(path);
            let mut all_parts = is_own(&resolved)?;
            for journal in database::sidecars(&resolved).filter(|sidecar| database::holds_rows(sidecar)) {
                all_parts &= is_own(&journal)?;
            }
            own.extend(all_parts.then(|| path.clone()));
        }
        Ok(own)
    }

    /// What appeared during the calls of a session and of its subagents, in one turn or in all. Sorted by path.
    pub fn appeared(&self, session: &str, turn: Option<u32>) -> Result<Vec<Appeared>> {
        let query = "SELECT entries.*, receipt ->> 'overlappedOtherSession' AS overlapped
            FROM checkpoints JOIN entries ON checkpoint = checkpoints.id
            WHERE (family = ?1 OR session = ?1) AND (?2 IS NULL OR turn = ?2) AND change = ?3 ORDER BY checkpoint DESC";
        let rows = self.index()?.rows(query, (session, turn, Change::Appeared as u8), |row| {
            Ok((read_entry(row)?, row.get("checkpoint")?, row.get("overlapped")?))
        })?;
        let files =
            rows.into_iter().filter(|(entry, ..)| !entry.folder && !entry.git && sys::look(&entry.path).is_ok());
        let mut appeared: Vec<Appeared> = files
            .map(|(entry, receipt, overlapped)| Appeared {
                path: entry.path,
                receipt,
                moved: entry.moved,
                regenerable: entry.regenerable,
                overlapped,
            })
            .collect();
        appeared.sort_by(|one, other| one.path.cmp(&other.path));
        appeared.dedup_by(|later, first| later.path == first.path);
        Ok(appeared)
    }

    /// The other calls that ran, or still run, in an overlapping workspace since this one began.
    pub(crate) fn bystanders(&self, index: &Index, record: &Record) -> Result<Vec<Bystander>> {
        let query = "SELECT id, workspace, family, intent, ended IS NULL AS is_open FROM checkpoints
            WHERE id != ? AND (ended IS NULL OR ended > ?)";
        let others = index.rows(query, (record.id, record.time.as_millisecond()), |row| {
            let bystander = Bystander {
                id: row.get("id")?,
                is_other_session: row.get::<_, Option<String>>("family")?.as_deref() != record.call.family(),
                intent: index::get_json(row, "intent")?,
            };
            let dir = index::get_path(row, "workspace")?;
            let is_near = dir.starts_with(&record.workspace) || record.workspace.starts_with(&dir);
            let is_open: bool = row.get("is_open")?;
            Ok((is_near && (!is_open || self.is_running(bystander.id))).then_some(bystander))
        })?;
        Ok(others.into_iter().flatten().collect())
    }
}

/// The version that the latest call before `before` left at `path`, if that was this session's and the agent's own.
fn last_written(
    index: &Index,
    snapshot: &mut Snapshot,
    call: &Call,
    before: Id,
    path: &Path,
) -> Result<Option<(Ownership, Node)>> {
    let query = "SELECT own_file, fresh AND turn IS ?4 AND ?4 IS NOT NULL AS is_fresh, after,
            family IS ?3 OR session IS ?3 AS is_ours
        FROM entries JOIN checkpoints ON checkpoint = checkpoints.id
        WHERE path = ?1 AND checkpoint < ?2 ORDER BY checkpoint DESC LIMIT 1";
    let latest = index.rows(query, (index::path_blob(path), before, call.family(), call.turn), |row| {
        let ownership = Ownership { own_file: row.get("own_file")?, fresh: row.get("is_fresh")? };
        let is_own = row.get("is_ours")? && ownership != Ownership::default();
        Ok(row.get::<_, Option<Digest>>("after")?.filter(|_| is_own).map(|after| (ownership, after)))
    })?;
    let Some((ownership, after)) = latest.into_iter().flatten().next() else { return Ok(None) };
    Ok(snapshot.at(after).get(path)?.map(|left| (ownership, left)))
}

/// Another call that ran at the same time.
pub struct Bystander {
    id: Id,
    pub is_other_session: bool,
    /// While it runs.
    intent: Option<Intent>,
}

impl Bystander {
    fn may_write(&self, path: &Path) -> bool {
        self.intent.as_ref().is_none_or(|intent| !intent.is_complete || intent.names(path))
    }
}

/// Tells whose doing the differences of one call are.
pub struct Attribution<'a> {
    pub index: &'a Index,
    pub record: &'a Record,
    pub intent: &'a Intent,
    pub bystanders: &'a [Bystander],
    /// The ids of the named files that were written in place, and so changed under their other names too.
    pub rewritten: HashSet<u64>,
    /// Its process died, and nobody knows when.
    pub interrupted: bool,
}

impl Attribution<'_> {
    pub fn author(&self, difference: &Difference) -> Author {
        let path = &difference.path;
        if self.record.origin.gives_back() && !self.interrupted {
            return if self.record.is_by_agent() { Author::Agent } else { Author::Person };
        }
        let is_other_name = difference.rewritten_file().is_some_and(|file| self.rewritten.contains(&file));
        if self.record.origin == Origin::Paths || self.intent.names(path) || is_other_name {
            return Author::Agent;
        }
        let mut suspects = self.bystanders.iter().filter(|other| other.may_write(path));
        // A job that was cut off with DSH has been dead for all but an unknown part of the time.
        if self.intent.is_complete || (self.interrupted && self.intent.background) {
            return if suspects.next().is_some() { Author::Unknown } else { Author::Person };
        }
        if self.is_unattended() || suspects.any(|other| other.is_other_session) {
            Author::Unknown
        } else {
            Author::Agent
        }
    }

    /// Who changed `path` between the call before this one and this one.
    pub fn author_between_calls(&self, path: &Path) -> Author {
        let was_running = |other: &Bystander| other.id < self.record.id && other.may_write(path);
        if self.bystanders.iter().any(was_running) { Author::Unknown } else { Author::Person }
    }

    /// Whether the person may have gone on with a file that the call names, while it ran unwatched or lay dead.
    pub fn leaves_time_for_edits(&self) -> bool {
        let is_brief = index::now() - self.record.time.as_millisecond() < BRIEF_JOB_MILLIS;
        let is_plain = self.intent.is_complete && self.bystanders.is_empty() && is_brief;
        self.interrupted || (self.intent.background && !is_plain)
    }

    pub fn is_unattended(&self) -> bool {
        self.intent.background || self.interrupted
    }

    /// Whether a file that appeared is older than the turn, and so was moved here. Unpacking keeps the time of the
    /// last write too, but not that of the file's making.
    pub fn predates_turn(&self, path: &Path, node: &Node) -> Result<bool> {
        let record = self.record;
        if node.is_folder() || i128::from(node.stat.modified) > (record.time - CLOCK_LAG).as_nanosecond() {
            return Ok(false);
        }
        let made = fs::symlink_metadata(base::paths::verbatim(path)).and_then(|file| file.created());
        let Some(made) = made.ok().and_then(|made| Timestamp::try_from(made).ok()) else { return Ok(false) };
        let is_before = |millis: i64| made.as_millisecond() < millis - CLOCK_LAG.as_millis() as i64;
        if !is_before(record.time.as_millisecond()) || sys::identity(path).is_ok_and(|file| file.links > 1) {
            return Ok(false);
        }
        let query = "SELECT began FROM checkpoints WHERE family = ? AND turn = ? ORDER BY id LIMIT 1";
        let began = self.index.rows(query, (record.call.family(), record.call.turn), |row| row.get("began"))?;
        Ok(began.into_iter().all(is_before))
    }

    pub fn claim(&self, snapshot: &mut Snapshot, difference: &Difference) -> Result<Claim> {
        // A program and the calls that it makes share their changes.
        if !self.bystanders.iter().any(|other| self.is_unattended() || other.is_other_session) {
            return Ok(Claim::Nothing);
        }
        let path = &difference.path;
        let query = "SELECT entries.*, before, after, origin ->> 'of' IS NOT NULL AS gives_back
            FROM entries JOIN checkpoints ON checkpoint = checkpoints.id
            WHERE path = ? AND checkpoint >= ? AND ended >= ? ORDER BY checkpoint";
        let oldest = self.bystanders.iter().map(|other| other.id).min();
        let parameters = (index::path_blob(path), oldest, self.record.time.as_millisecond());
        let claims = self.index.rows(query, parameters, |row| {
            let entry = read_entry(row)?;
            let answers = entry.author == Author::Agent || entry.lost || row.get("gives_back")?;
            Ok((row.get::<_, Digest>("before")?, row.get::<_, Option<Digest>>("after")?.filter(|_| answers)))
        })?;
        let (Some((first, _)), Some((_, Some(last)))) = (claims.first(), claims.last()) else {
            return Ok(Claim::Nothing);
        };
        let mut has = |top: &Digest, state: &Option<Node>| -> Result<bool> {
            Ok(node::same_state(snapshot.at(*top).get(path)?.as_ref(), state.as_ref()))
        };
        if !has(last, &difference.after)? {
            return Ok(Claim::Nothing);
        }
        // What changed beside a job that does not name it is most likely the person's own editing.
        let is_suspected = self.intent.names(path) || !self.is_unattended();
        Ok(if is_suspected && !has(first, &difference.before)? { Claim::LaterVersion } else { Claim::Whole })
    }

    /// How far the version that the call found at `path` was the agent's alone.
    pub fn inherited(&self, snapshot: &mut Snapshot, path: &Path, found: &Node) -> Result<Ownership> {
        let written = last_written(self.index, snapshot, &self.record.call, self.record.id, path)?;
        Ok(written.filter(|(_, left)| left.same_state(found)).map(|(ownership, _)| ownership).unwrap_or_default())
    }
}
