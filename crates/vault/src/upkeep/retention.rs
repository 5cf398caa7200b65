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
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use super::decision::{Decision, DroppedLoss, Purpose, Rewritten};
use super::holders::{self, Holder, State, is_off_the_disk, visit};
use super::stock::Stock;
use crate::index::{self, HOUR, Index};
use crate::node::{Body, Digest, Node, Part};
use crate::receipt::Worth;
use crate::rewrite::{Edit, Rewriter};
use crate::snapshot::Snapshot;
use crate::space::{self, Demand, Levels, SMALL_FILE_BYTES};
use crate::store::Writer;
use crate::{Change, Error, Id, Reason, Result, Settings};

/// After this long, a running call is a job, and no longer keeps the files that it has left alone from being displaced.
const JOB_AFTER: i64 = HOUR / 6;
/// The copies of a workspace that has not been used for this long count as earlier versions.
const IDLE_AFTER: i64 = 24 * HOUR;
/// A call that lost less than this fraction of the quota keeps it longest: dropping it would free nothing.
const SLIGHT_LOSS_PER_QUOTA: u64 = 1000;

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
    /// What lies on a disk that is under `vaultMinFreeMb`, and how much more of it may stay.
    on_short_disks: HashMap<Part, u64>,
    room_on_short_disks: u64,
    /// What comes last, in order, and as a set.
    passing: Vec<Version>,
    is_passing: HashSet<Part>,
}

pub fn decide(index: &Index, settings: &Settings, stock: &Stock, purpose: Purpose) -> Result<Decision> {
    let holders = holders::all(index)?;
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
        on_short_disks: HashMap::new(),
        room_on_short_disks: 0,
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
        self.note_short_disks(settings.min_free);
        self.keep_earlier_versions(&holders, levels.guesses.saturating_sub(wanted).max(half_of_the_rest))?;
        self.decision.goal = ceiling.min(self.weight + ceiling.saturating_sub(self.weight) / 2);
        Ok(())
    }

    /// Something else has filled those disks, so only the earlier versions that lie on them are given up.
    fn note_short_disks(&mut self, min_free: u64) {
        for store in &self.stock.stores {
            let missing @ 1.. = min_free.saturating_sub(space::free(&store.0)) else { continue };
            let optional: HashMap<Part, u64> =
                self.stock.parts_in(store).filter(|(part, _)| !self.decision.kept.contains(part)).collect();
            self.room_on_short_disks += optional.values().sum::<u64>().saturating_sub(missing);
            self.on_short_disks.extend(optional);
        }
    }

    fn keep_promises(&mut self, in_use: &[&Holder]) -> Result<()> {
        for holder in in_use {
            self.keep_listings(holder, u64::MAX)?;
            if holder.state == State::Running {
                let is_job = holder.age > JOB_AFTER && holder.after.is_none();
                let intent = self.index.intent(holder.id.unwrap_or_default())?.unwrap_or_default();
                let is_promised =
                    |path: &Path, node: &Node| !is_job || intent.names(path) || is_off_the_disk(path, node);
                for (_, node) in holder.files(self.index, &is_promised)? {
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
            let mut lost = holder.losses(self.index, &mut seen)?;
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
                    Some(version) if worth == Worth::Passing as u8 => self.put_off(version),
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
            rewritten.extend((new != cache.before).then_some(Rewritten { id: cache.id, old: cache.before, new }));
        }
        rewriter.writer.commit(|_| Ok(()))?;
        drop(rewriter);
        for Rewritten { new, .. } in &rewritten {
            // They may be listings that the store had, and that nothing else names.
            let (_, parts) = self.new_listings([*new].into_iter())?;
            self.decision.kept.extend(parts);
        }
        self.decision.rewritten = rewritten;
        Ok(())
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
        let parts = self.parts(version)?;
        let new = parts.iter().flatten().filter(|part| !self.decision.kept.contains(part));
        let on_short_disks: u64 = new.filter_map(|part| self.on_short_disks.get(part)).sum();
        let is_kept =
            on_short_disks <= self.room_on_short_disks && parts.is_some_and(|parts| self.take(parts, 0, limit));
        if is_kept {
            self.room_on_short_disks -= on_short_disks;
        } else {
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
