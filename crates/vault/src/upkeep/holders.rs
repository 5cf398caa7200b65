//! The checkpoints and stat caches that content is kept for, and which of their versions are losses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crate::index::{self, Index};
use crate::node::{Digest, Listing, Node};
use crate::receipt::Worth;
use crate::snapshot::Snapshot;
use crate::{Id, Result, database, locks, sys};

/// What a receipt's entry takes in the index, and a checkpoint there and in the journal, roughly.
const ENTRY_BYTES: u64 = 200;
const CHECKPOINT_BYTES: u64 = 2000;

/// A checkpoint, or without an id a workspace's stat cache.
pub struct Holder {
    pub id: Option<Id>,
    pub before: Digest,
    pub after: Option<Digest>,
    pub age: i64,
    pub rows: u64,
    pub state: State,
    pub has_loss: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Cache,
    Running,
    /// Its process died before the receipt, so what it lost is not on record.
    Interrupted,
    /// It was found by a repair, so nobody knows what in it is a loss.
    Recovered,
    Finished,
}

/// The newest first.
pub fn all(index: &Index) -> Result<Vec<Holder>> {
    let now = index::now();
    let query = "SELECT id, before, after, entries, coalesce(recovered, ended, began) AS time,
            recovered IS NOT NULL AS is_recovered, receipt IS NULL AS is_open,
            session IS NOT NULL OR origin ->> 'of' IS NOT NULL AS is_call,
            loss OR origin ->> 'of' IS NOT NULL
                OR EXISTS (SELECT 1 FROM entries WHERE checkpoint = checkpoints.id AND worth = ?) AS has_loss
        FROM checkpoints";
    let mut holders = index.rows(query, [Worth::OnlyCopy as u8], |row| {
        let id = row.get("id")?;
        let is_open: bool = row.get("is_open")?;
        let state = if is_open && locks::is_running(index.dir(), id) {
            State::Running
        } else if row.get("is_recovered")? {
            State::Recovered
        } else if is_open && row.get("is_call")? {
            State::Interrupted
        } else {
            State::Finished
        };
        Ok(Holder {
            id: Some(id),
            before: row.get("before")?,
            after: row.get("after")?,
            age: now - row.get::<_, i64>("time")?,
            rows: CHECKPOINT_BYTES + index::get_count(row, "entries")? * ENTRY_BYTES,
            has_loss: row.get("has_loss")? || matches!(state, State::Recovered | State::Interrupted),
            state,
        })
    })?;
    holders.extend(index.rows("SELECT snapshot, used FROM caches", [], |row| {
        let age = now - row.get::<_, i64>("used")?;
        Ok(Holder {
            id: None,
            before: row.get("snapshot")?,
            after: None,
            age,
            rows: 0,
            state: State::Cache,
            has_loss: false,
        })
    })?);
    holders.sort_by_key(|holder| (holder.age, Reverse(holder.id)));
    Ok(holders)
}

impl Holder {
    pub fn key(&self) -> (Option<Id>, Digest) {
        (self.id, self.before)
    }

    pub fn snapshots(&self) -> impl Iterator<Item = Digest> + use<> {
        [self.before].into_iter().chain(self.after)
    }

    /// Whether later captures take its word for what is stored.
    pub fn is_stat_cache(&self) -> bool {
        matches!(self.state, State::Cache | State::Running)
    }

    /// `seen` has the folders that a newer holder without a record of its losses has answered for.
    pub fn losses(&self, index: &Index, seen: &mut HashSet<Digest>) -> Result<Vec<(PathBuf, Node)>> {
        let mut lost = BTreeMap::new();
        if self.state != State::Finished {
            for top in self.snapshots() {
                visit(index, top, seen, &mut |dir, listing| {
                    let files = listing.iter().map(|(name, node)| (dir.join(name), node));
                    let missing = files.filter(|(path, node)| node.part().is_some() && is_off_the_disk(path, node));
                    lost.extend(missing.map(|(path, node)| ((path, top), node.clone())));
                })?;
            }
        }
        let query = "SELECT path FROM entries JOIN checkpoints ON checkpoint = checkpoints.id
            WHERE checkpoint = ? AND (worth = ? OR origin ->> 'of' IS NOT NULL) AND entries.uncovered IS NULL";
        let mut before = Snapshot::new(index, self.before);
        let mut needs_git = false;
        for path in index.rows(query, (self.id, Worth::OnlyCopy as u8), |row| index::get_path(row, "path"))? {
            let Some(node) = before.get(&path)? else { continue };
            needs_git |= node.git;
            let database = database::owner(&path).unwrap_or_else(|| path.clone());
            for member in database::sidecars(&database).chain([database.clone()]) {
                lost.extend(before.get(&member)?.map(|node| ((member, self.before), node)));
            }
        }
        if needs_git {
            // A ref is of no use without its objects.
            visit(index, self.before, &mut HashSet::new(), &mut |dir, listing| {
                let in_git = listing.iter().filter(|(_, node)| node.git);
                lost.extend(in_git.map(|(name, node)| ((dir.join(name), self.before), node.clone())));
            })?;
        }
        Ok(lost.into_iter().map(|((path, _), node)| (path, node)).collect())
    }

    pub fn files(&self, index: &Index, wanted: &dyn Fn(&Path, &Node) -> bool) -> Result<Vec<(PathBuf, Node)>> {
        let mut files = Vec::new();
        let mut seen = HashSet::new();
        for top in self.snapshots() {
            visit(index, top, &mut seen, &mut |dir, listing| {
                let held = listing.iter().filter(|(_, node)| node.part().is_some());
                files.extend(
                    held.map(|(name, node)| (dir.join(name), node.clone())).filter(|(path, node)| wanted(path, node)),
                );
            })?;
        }
        Ok(files)
    }
}

pub fn is_off_the_disk(path: &Path, node: &Node) -> bool {
    !node.regenerable && !sys::look(path).is_ok_and(|found| found.stat.same_version(&node.stat))
}

/// Shows each folder of a snapshot that is not among `seen`, and adds it.
pub fn visit(
    index: &Index,
    top: Digest,
    seen: &mut HashSet<Digest>,
    show: &mut dyn FnMut(&Path, &Listing),
) -> Result<()> {
    let mut pending = vec![(PathBuf::new(), top)];
    while let Some((dir, id)) = pending.pop() {
        if seen.insert(id) {
            let listing = index.listing(&id)?;
            pending.extend(listing.iter().filter_map(|(name, node)| Some((dir.join(name), *node.listing()?))));
            show(&dir, &listing);
        }
    }
    Ok(())
}
