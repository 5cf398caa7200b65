//! Decides what stays. Versions get room in the order of their worth, and what does not fit is given up:
//!
//! 1. what running calls have promised;
//! 2. losses, the newest first;
//! 3. copies of files that still exist, the small first;
//! 4. other earlier versions, the newest first;
//! 5. guessed build output, and the agent's mid-turn versions.
//!
//! It reads every listing that stays before anything is erased, and fails if one is unreadable.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::messages::Text;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::stock::Stock;
use crate::index::{self, Index};
use crate::node::{Body, Digest, Listing, Node, Part};
use crate::rewrite::{self, Edit, Rewriter};
use crate::snapshot::Snapshot;
use crate::space::{self, Demand, Levels, SMALL_FILE_BYTES};
use crate::store::Writer;
use crate::{Change, Error, Id, Reason, Result, Settings, database, locks, sys};

pub const HOUR: i64 = 60 * 60 * 1000;
/// After this long, a running call is a job, and no longer keeps the files that it has left alone from being displaced.
const JOB_AFTER: i64 = HOUR / 6;
/// The copies of a workspace that has not been used for this long count as earlier versions.
const IDLE_AFTER: i64 = 24 * HOUR;
/// A call that lost less than this fraction of the quota keeps it longest: dropping it would free nothing.
const SLIGHT_LOSS_PER_QUOTA: u64 = 1000;
/// What a receipt's entry takes in the index, and a checkpoint there and in the journal, roughly.
const ENTRY_BYTES: u64 = 200;
const CHECKPOINT_BYTES: u64 = 2000;
/// The values of `entries.worth`.
const PASSING: u8 = 0;
const ONLY_COPY: u8 = 2;
const NAMED_IN_A_NOTICE: usize = 3;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Routine,
    /// The user has asked for space.
    Thorough,
    Room(&'a Demand),
    /// No limit is applied, and every byte that nothing names is erased.
    Forget,
}

/// What one call lost, and the vault gave up before its age.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DroppedLoss {
    pub id: Id,
    pub files: u64,
    pub bytes: u64,
    pub example: String,
}

impl DroppedLoss {
    pub fn describe_all(all: &[Self]) -> Option<Text> {
        let name = |loss: &Self| text!(vault::dropped_one, id = loss.id, path = Path::new(&loss.example));
        let more =
            (all.len() > NAMED_IN_A_NOTICE).then(|| text!(vault::dropped_more, count = all.len() - NAMED_IN_A_NOTICE));
        let examples = Text::join(all.iter().take(NAMED_IN_A_NOTICE).map(name).chain(more), text!(vault::separator));
        let count: u64 = all.iter().map(|loss| loss.files).sum();
        let size = ByteSize(all.iter().map(|loss| loss.bytes).sum());
        (count > 0).then(|| text!(vault::dropped, count = count, size = size, examples = examples))
    }
}

#[derive(Default)]
pub struct Decision {
    pub kept: HashSet<Part>,
    /// The links among them that count against no quota yet.
    pub spared: HashSet<Part>,
    /// What the vault should weigh at most once it is swept.
    pub goal: u64,
    pub has_running_calls: bool,
    pub evicted_checkpoints: Vec<Id>,
    pub dropped_losses: Vec<DroppedLoss>,
    evicted_caches: Vec<Digest>,
    dropped_entries: Vec<(Id, PathBuf)>,
    /// Stat caches, each with the same snapshot less the copies that were given up.
    rewritten: Vec<(Option<Id>, Digest, Digest)>,
    gone_changes: Vec<(Part, Option<Reason>)>,
}

/// A checkpoint, or without an id a workspace's stat cache.
struct Holder {
    id: Option<Id>,
    before: Digest,
    after: Option<Digest>,
    age: i64,
    rows: u64,
    state: State,
    has_loss: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Cache,
    Running,
    /// Its process died before the receipt, so what it lost is not on record.
    Interrupted,
    /// It was found by a repair, so nobody knows what in it is a loss.
    Recovered,
    Finished,
}

#[derive(Clone, Copy)]
struct Version {
    part: Part,
    size: u64,
}

impl Version {
    fn of(node: &Node) -> Option<Self> {
        Some(Self { part: node.part()?, size: node.stat.size })
    }
}

impl Holder {
    fn key(&self) -> (Option<Id>, Digest) {
        (self.id, self.before)
    }

    fn snapshots(&self) -> impl Iterator<Item = Digest> + use<> {
        [self.before].into_iter().chain(self.after)
    }

    /// Whether later captures take its word for what is stored.
    fn is_stat_cache(&self) -> bool {
        matches!(self.state, State::Cache | State::Running)
    }
}

struct Scales<'a> {
    index: &'a Index,
    stock: &'a Stock,
    decision: Decision,
    weight: u64,
    staying: HashSet<(Option<Id>, Digest)>,
    /// The listings that stay.
    listings: HashSet<Digest>,
    /// The listings whose versions have had their turn, or are waiting for it in `passing`.
    offered: HashSet<Digest>,
    refused: HashSet<Part>,
    /// What comes last, in order, and as a set.
    passing: Vec<Version>,
    is_passing: HashSet<Part>,
}

pub fn decide(index: &Index, settings: &Settings, stock: &Stock, purpose: Purpose) -> Result<Decision> {
    let holders = holders(index)?;
    let rows: u64 = holders.iter().map(|holder| holder.rows).sum();
    let mut scales = Scales {
        index,
        stock,
        decision: Decision::default(),
        weight: space::bookkeeping_bytes(index.dir()).saturating_sub(rows),
        staying: HashSet::new(),
        listings: HashSet::new(),
        offered: HashSet::new(),
        refused: HashSet::new(),
        passing: Vec::new(),
        is_passing: HashSet::new(),
    };
    scales.decision.has_running_calls = holders.iter().any(|holder| holder.state == State::Running);
    let no_demand = Demand::default();
    match purpose {
        Purpose::Forget => scales.keep_earlier_versions(&Vec::from_iter(&holders), u64::MAX)?,
        Purpose::Room(demand) => scales.apply_limits(&holders, settings, demand)?,
        Purpose::Routine | Purpose::Thorough => scales.apply_limits(&holders, settings, &no_demand)?,
    }
    scales.conclude(&holders)
}

/// The newest first.
fn holders(index: &Index) -> Result<Vec<Holder>> {
    let now = index::now();
    let query = "SELECT id, before, after, entries, coalesce(recovered, ended, began) AS time,
            recovered IS NOT NULL AS is_recovered, receipt IS NULL AS is_open, session IS NOT NULL AS is_call,
            loss OR origin ->> 'of' IS NOT NULL
                OR EXISTS (SELECT 1 FROM entries WHERE checkpoint = checkpoints.id AND worth = ?) AS has_loss
        FROM checkpoints";
    let mut holders = index.rows(query, [ONLY_COPY], |row| {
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

/// The sum of those of `sizes` that fit in `room`, the smallest first.
fn fitting(sizes: &[u64], room: u64) -> u64 {
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable();
    sizes.into_iter().fold(0, |sum, size| if sum + size <= room { sum + size } else { sum })
}

impl Scales<'_> {
    fn apply_limits(&mut self, holders: &[Holder], settings: &Settings, demand: &Demand) -> Result<()> {
        let levels = Levels::of(settings.quota);
        let is_current = |holder: &&Holder| {
            let max_age = if holder.has_loss { settings.max_loss_age } else { settings.max_age };
            holder.state == State::Running || Duration::from_millis(holder.age.max(0) as u64) <= max_age
        };
        let holders: Vec<&Holder> = holders.iter().filter(is_current).collect();
        // Another project's copies are not to keep the one in hand from getting any.
        let idle_after = if demand.is_empty() { IDLE_AFTER } else { HOUR };
        let is_in_use =
            |holder: &&Holder| holder.state == State::Running || (holder.is_stat_cache() && holder.age < idle_after);
        let in_use: Vec<&Holder> = holders.iter().copied().filter(is_in_use).collect();
        // A sweep leaves some dead bytes, and a copy takes a little more than its file.
        let margin = settings.quota / 100;

        self.keep_promises(&in_use)?;
        let mut wanted = if demand.small_files { levels.small_files + margin } else { 0 };
        self.keep_losses(&holders, levels.urgent.saturating_sub(wanted), settings.quota / SLIGHT_LOSS_PER_QUOTA)?;
        if let targets @ 1.. = fitting(&demand.targets, levels.urgent.saturating_sub(self.weight + wanted + margin)) {
            wanted += targets + margin;
        }
        let mut ceiling = levels.urgent.saturating_sub(wanted);
        self.keep_present_files(&in_use, ceiling)?;
        if let bulk @ 1.. = fitting(&demand.bulk, levels.bulk.saturating_sub(self.weight + wanted + margin)) {
            wanted += bulk + margin;
            ceiling = levels.bulk.saturating_sub(wanted);
        }

        // However much the rest takes, earlier versions get half of what it leaves.
        let half_of_the_rest = self.weight + ceiling.saturating_sub(self.weight) / 2;
        let mut limit = levels.guesses.saturating_sub(wanted).max(half_of_the_rest);
        // Something else has filled the disk, so only earlier versions are given up for it.
        let shortfall = self.stock.stores.iter().map(|store| settings.min_free.saturating_sub(space::free(&store.0)));
        if let Some(missing @ 1..) = shortfall.max() {
            ceiling = ceiling.min(space::used(self.index)?.counted.saturating_sub(missing));
            limit = limit.min(ceiling);
        }
        self.keep_earlier_versions(&holders, limit)?;
        self.decision.goal = ceiling.min(self.weight + ceiling.saturating_sub(self.weight) / 2);
        Ok(())
    }

    fn keep_promises(&mut self, in_use: &[&Holder]) -> Result<()> {
        for holder in in_use {
            self.keep_listings(holder, u64::MAX)?;
            if holder.state == State::Running {
                let is_job = holder.age > JOB_AFTER && holder.after.is_none();
                for (_, node) in self.files_of(holder, &|path, node| !is_job || is_off_the_disk(path, node))? {
                    if matches!(node.body, Body::Linked(..)) {
                        self.spare(&node);
                    }
                    self.keep_node(&node, u64::MAX)?;
                }
            }
        }
        Ok(())
    }

    fn keep_losses(&mut self, holders: &[&Holder], limit: u64, slight: u64) -> Result<()> {
        let mut seen = HashSet::new();
        let mut calls = Vec::new();
        for holder in holders.iter().filter(|holder| holder.has_loss && holder.state != State::Running) {
            let mut lost = self.losses_of(holder, &mut seen)?;
            lost.retain(|(_, node)| Version::of(node).is_some_and(|version| self.is_held(version)));
            lost.sort_by_key(|(_, node)| (node.git, node.stat.size));
            calls.push((holder, lost));
        }
        calls.sort_by_cached_key(|(_, lost)| lost.iter().map(|(_, node)| node.stat.size).sum::<u64>() > slight);
        for (holder, lost) in calls {
            let id = holder.id.unwrap_or_default();
            let stays = self.keep_listings(holder, limit)?;
            let mut dropped: Option<DroppedLoss> = None;
            for (path, node) in lost {
                if holder.age < HOUR {
                    self.spare(&node);
                }
                if !stays || !self.keep_node(&node, limit)? {
                    let example = path.to_string_lossy().into_owned();
                    let dropped = dropped.get_or_insert(DroppedLoss { id, files: 0, bytes: 0, example });
                    dropped.files += 1;
                    dropped.bytes += node.stat.size;
                    self.decision.dropped_entries.push((id, path));
                }
            }
            self.decision.dropped_losses.extend(dropped);
        }
        Ok(())
    }

    /// `seen` has the folders that a newer holder without a record of its losses has answered for.
    fn losses_of(&self, holder: &Holder, seen: &mut HashSet<Digest>) -> Result<Vec<(PathBuf, Node)>> {
        let mut lost = BTreeMap::new();
        if holder.state != State::Finished {
            for top in holder.snapshots() {
                visit(self.index, top, seen, &mut |dir, listing| {
                    let files = listing.iter().map(|(name, node)| (dir.join(name), node));
                    let missing = files.filter(|(path, node)| node.part().is_some() && is_off_the_disk(path, node));
                    lost.extend(missing.map(|(path, node)| ((path, top), node.clone())));
                })?;
            }
        }
        let query = "SELECT path FROM entries JOIN checkpoints ON checkpoint = checkpoints.id
            WHERE checkpoint = ? AND (worth = ? OR origin ->> 'of' IS NOT NULL) AND entries.uncovered IS NULL";
        let mut before = Snapshot::new(self.index, holder.before);
        let mut needs_git = false;
        for path in self.index.rows(query, (holder.id, ONLY_COPY), |row| index::get_path(row, "path"))? {
            let Some(node) = before.get(&path)? else { continue };
            needs_git |= node.git;
            let database = database::owner(&path).unwrap_or_else(|| path.clone());
            for member in database::sidecars(&database).chain([database.clone()]) {
                lost.extend(before.get(&member)?.map(|node| ((member, holder.before), node)));
            }
        }
        if needs_git {
            // A ref is of no use without its objects.
            visit(self.index, holder.before, &mut HashSet::new(), &mut |dir, listing| {
                let in_git = listing.iter().filter(|(_, node)| node.git);
                lost.extend(in_git.map(|(name, node)| ((dir.join(name), holder.before), node.clone())));
            })?;
        }
        Ok(lost.into_iter().map(|((path, _), node)| (path, node)).collect())
    }

    /// A crowd of small files in one folder is more likely to be bulk data than a few.
    fn keep_present_files(&mut self, in_use: &[&Holder], limit: u64) -> Result<()> {
        let mut present = Vec::new();
        let mut guesses = Vec::new();
        for top in in_use.iter().flat_map(|holder| holder.snapshots()) {
            visit(self.index, top, &mut self.offered, &mut |_, listing| {
                let sizes = listing.iter().filter(|(_, node)| node.part().is_some()).map(|(_, node)| node.stat.size);
                let crowd: u64 = sizes.filter(|size| *size < SMALL_FILE_BYTES).sum();
                for (node, version) in listing.iter().filter_map(|(_, node)| Some((node, Version::of(node)?))) {
                    match version.size {
                        _ if node.regenerable => guesses.push(version),
                        size @ SMALL_FILE_BYTES.. => present.push(((size, 0, Reverse(0)), version)),
                        _ => present.push(((0, crowd, Reverse(node.stat.modified)), version)),
                    }
                }
            })?;
        }
        guesses.into_iter().for_each(|version| self.put_off(version));
        present.sort_by_key(|(order, _)| *order);
        present.into_iter().try_for_each(|(_, version)| self.keep(version, limit).map(drop))
    }

    fn keep_earlier_versions(&mut self, holders: &[&Holder], limit: u64) -> Result<()> {
        for holder in holders {
            if !self.keep_listings(holder, limit)? {
                continue;
            }
            let mut before = Snapshot::new(self.index, holder.before);
            let query = "SELECT path, worth FROM entries WHERE checkpoint = ? AND change != ?";
            let replaced = self.index.rows(query, (holder.id, Change::Appeared as u8), |row| {
                Ok((index::get_path(row, "path")?, row.get::<_, u8>("worth")?))
            })?;
            for (path, worth) in replaced {
                match before.get(&path)?.as_ref().and_then(Version::of) {
                    Some(version) if worth == PASSING => self.put_off(version),
                    Some(version) => drop(self.keep(version, limit)?),
                    None => {}
                }
            }
            let mut others = Vec::new();
            for top in holder.snapshots() {
                visit(self.index, top, &mut self.offered, &mut |_, listing| {
                    others.extend(listing.iter().filter_map(|(_, node)| Some((Version::of(node)?, node.regenerable))));
                })?;
            }
            for (version, is_guess) in others {
                if is_guess || self.is_passing.contains(&version.part) {
                    self.put_off(version);
                } else {
                    self.keep(version, limit)?;
                }
            }
        }
        std::mem::take(&mut self.passing).into_iter().try_for_each(|version| self.keep(version, limit).map(drop))
    }

    fn conclude(mut self, holders: &[Holder]) -> Result<Decision> {
        self.refused.retain(|part| !self.decision.kept.contains(part));
        let (staying, evicted): (Vec<&Holder>, Vec<&Holder>) =
            holders.iter().partition(|holder| self.staying.contains(&holder.key()));
        for holder in evicted {
            match holder.id {
                Some(id) => self.decision.evicted_checkpoints.push(id),
                None => self.decision.evicted_caches.push(holder.before),
            }
        }
        if !self.refused.is_empty() {
            self.declare_gaps(staying.into_iter().filter(|holder| holder.is_stat_cache()))?;
        }
        let gone = &self.stock.gone;
        let is_settled = |part: &&Part| !self.refused.contains(part);
        let cleared = gone.keys().filter(is_settled).map(|part| (*part, None));
        let added =
            self.refused.iter().filter(|part| !gone.contains_key(part)).map(|part| (*part, Some(Reason::Dropped)));
        self.decision.gone_changes = cleared.chain(added).collect();
        Ok(self.decision)
    }

    /// A stat cache must not go on saying that a file is held.
    fn declare_gaps<'h>(&mut self, caches: impl Iterator<Item = &'h Holder>) -> Result<()> {
        let refused = &self.refused;
        let decide = |_: &Path, node: &Node| match node.part() {
            Some(part) if refused.contains(&part) => Edit::Replace(Body::Skipped(Reason::Quota)),
            _ => Edit::Enter,
        };
        let mut rewriter = Rewriter::new(self.index, &decide);
        // The packs that were counted are about to be swept.
        rewriter.writer = Writer::apart(self.index, self.index.default_store(), None);
        let mut rewritten = Vec::new();
        for cache in caches {
            let new = rewriter.snapshot(cache.before)?;
            rewritten.extend((new != cache.before).then_some((cache.id, cache.before, new)));
        }
        rewriter.writer.commit(|_| Ok(()))?;
        drop(rewriter);
        for (_, _, new) in &rewritten {
            // They may be listings that the store had, and that nothing else names.
            let (_, parts) = self.new_listings([*new].into_iter())?;
            self.decision.kept.extend(parts);
        }
        self.decision.rewritten = rewritten;
        Ok(())
    }

    fn files_of(&self, holder: &Holder, wanted: &dyn Fn(&Path, &Node) -> bool) -> Result<Vec<(PathBuf, Node)>> {
        let mut files = Vec::new();
        let mut seen = HashSet::new();
        for top in holder.snapshots() {
            visit(self.index, top, &mut seen, &mut |dir, listing| {
                let held = listing.iter().filter(|(_, node)| node.part().is_some());
                files.extend(
                    held.map(|(name, node)| (dir.join(name), node.clone())).filter(|(path, node)| wanted(path, node)),
                );
            })?;
        }
        Ok(files)
    }

    /// Whether the holder stays.
    fn keep_listings(&mut self, holder: &Holder, limit: u64) -> Result<bool> {
        if self.staying.contains(&holder.key()) {
            return Ok(true);
        }
        let (listings, parts) = self.new_listings(holder.snapshots())?;
        if !self.take(parts, holder.rows, limit) {
            return Ok(false);
        }
        self.listings.extend(listings);
        self.staying.insert(holder.key());
        Ok(true)
    }

    /// The listings of these snapshots that do not stay yet, and the records that they are made of.
    fn new_listings(&self, tops: impl Iterator<Item = Digest>) -> Result<(HashSet<Digest>, Vec<Part>)> {
        let mut listings = HashSet::new();
        let mut parts = Vec::new();
        let mut pending: Vec<Digest> = tops.collect();
        while let Some(id) = pending.pop() {
            if !self.listings.contains(&id) && listings.insert(id) {
                pending.extend(self.index.listing(&id)?.iter().filter_map(|(_, node)| node.listing()));
                parts.extend(self.index.pieces(&id).map_err(|_| Error::DamagedIndex)?.into_iter().map(Part::Bytes));
            }
        }
        Ok((listings, parts))
    }

    /// A deleted file that only a hard link holds takes no more of the disk than it did.
    fn spare(&mut self, node: &Node) {
        if let (Body::Linked(..) | Body::Pinned(_), Some(part)) = (&node.body, node.part())
            && self.decision.kept.insert(part)
        {
            self.decision.spared.insert(part);
        }
    }

    fn put_off(&mut self, version: Version) {
        if self.is_passing.insert(version.part) {
            self.passing.push(version);
        }
    }

    fn keep_node(&mut self, node: &Node, limit: u64) -> Result<bool> {
        Version::of(node).map_or(Ok(true), |version| self.keep(version, limit))
    }

    fn is_held(&self, version: Version) -> bool {
        matches!(self.parts(version), Ok(Some(_)) | Err(_)) && self.stock.weights.contains_key(&version.part)
    }

    fn keep(&mut self, version: Version, limit: u64) -> Result<bool> {
        if self.decision.kept.contains(&version.part) {
            return Ok(true);
        }
        let is_kept = self.parts(version)?.is_some_and(|parts| self.take(parts, 0, limit));
        if !is_kept {
            self.refused.insert(version.part);
        }
        Ok(is_kept)
    }

    /// `None` if it was given up, and not all of it is left.
    fn parts(&self, version: Version) -> Result<Option<Vec<Part>>> {
        let is_there = |part: &Part| self.stock.weights.contains_key(part);
        let was_given_up = self.stock.gone.contains_key(&version.part);
        let parts = match version.part {
            Part::Bytes(digest) if self.stock.packed.contains(&digest) => {
                match self.index.pieces_of_file(&digest, version.size) {
                    Ok(pieces) => pieces.into_iter().map(Part::Bytes).collect(),
                    Err(_) if was_given_up => return Ok(None),
                    // Its chunks would look as if nothing needed them.
                    Err(_) => return Err(Error::DamagedIndex),
                }
            }
            part => vec![part],
        };
        Ok((!was_given_up || parts.iter().all(is_there)).then_some(parts))
    }

    /// All or nothing. What adds no weight always fits.
    fn take(&mut self, parts: Vec<Part>, rows: u64, limit: u64) -> bool {
        let new: HashMap<Part, u64> = (parts.into_iter().filter(|part| !self.decision.kept.contains(part)))
            .map(|part| (part, self.stock.weights.get(&part).copied().unwrap_or(0)))
            .collect();
        let added = rows + new.values().sum::<u64>();
        let fits = added == 0 || self.weight + added <= limit;
        if fits {
            self.weight += added;
            self.decision.kept.extend(new.into_keys());
        }
        fits
    }
}

fn is_off_the_disk(path: &Path, node: &Node) -> bool {
    !node.regenerable && !sys::look(path).is_ok_and(|found| found.stat.same_version(&node.stat))
}

/// Shows each folder of a snapshot that is not among `seen`, and adds it.
fn visit(index: &Index, top: Digest, seen: &mut HashSet<Digest>, show: &mut dyn FnMut(&Path, &Listing)) -> Result<()> {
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

impl Decision {
    /// Makes the index forget what goes, durably, and leaves each of `audiences` a notice of the dropped losses.
    pub fn record(&self, index: &Index, audiences: &[String]) -> Result<()> {
        const NOTICES_LAST: i64 = 30 * 24 * HOUR;
        let now = index::now();
        index.commit_durably(|sql| {
            for id in &self.evicted_checkpoints {
                sql.prepare_cached("DELETE FROM checkpoints WHERE id = ?")?.execute([id])?;
            }
            for snapshot in &self.evicted_caches {
                sql.execute("DELETE FROM caches WHERE snapshot = ?", [snapshot])?;
            }
            for (id, old, new) in &self.rewritten {
                match id {
                    Some(id) => drop(sql.execute("UPDATE checkpoints SET before = ? WHERE id = ?", (new, id))?),
                    None => rewrite::move_caches(sql, old, new)?,
                }
            }
            for (id, path) in &self.dropped_entries {
                let mark = "UPDATE entries SET uncovered = ? WHERE checkpoint = ? AND path = ? AND change != ?";
                let row = (Reason::Dropped as u8, id, index::path_blob(path), Change::Appeared as u8);
                sql.prepare_cached(mark)?.execute(row)?;
            }
            for (part, reason) in &self.gone_changes {
                match reason {
                    Some(reason) => sql
                        .prepare_cached("INSERT INTO gone (part, reason) VALUES (?, ?)")?
                        .execute((part.bytes(), *reason as u8))?,
                    None => sql.prepare_cached("DELETE FROM gone WHERE part = ?")?.execute([part.bytes()])?,
                };
            }
            sql.execute("DELETE FROM notices WHERE time < ?", [now - NOTICES_LAST])?;
            for dropped in &self.dropped_losses {
                for audience in audiences {
                    let insert = "INSERT INTO notices (audience, time, dropped) VALUES (?, ?, ?)";
                    sql.prepare_cached(insert)?.execute((audience, now, index::json(dropped)))?;
                }
            }
            Ok(sql.execute("UPDATE retention SET ran = ?, stopped = 0", [now]).map(drop)?)
        })
    }
}
