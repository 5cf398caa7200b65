//! Keeps the vault within its limits. Checkpoints are weighed in order of worth, and what does not fit goes.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Serialize;

use super::checkpoint::used_bytes;
use super::index::{self, Index};
use super::node::{Body, Digest, Key};
use super::store::Store;
use super::{Error, Id, Query, Result, Vault, keep, sys};

const HOUR: i64 = 60 * 60 * 1000;
/// How often retention runs while the vault is nearly full.
const URGENT_INTERVAL: i64 = 60 * 1000;
/// Growing by this share of the quota since the last run cuts that wait short.
const GROWTH_PERCENT: u64 = 10;
/// Retention starts at the first share of the quota, and stops at the second.
const FULL_PERCENT: u64 = 90;
const TARGET_PERCENT: u64 = 75;
/// The last hour's losses have at least this share, even where the workspace alone fills the quota.
const RECENT_PERCENT: u64 = 25;
/// What a listing's entry or a receipt's entry takes in the index, roughly.
const ROW_BYTES: u64 = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// Content and index. A hard link counts once the vault alone holds its file.
    pub bytes: u64,
    pub quota: u64,
    pub checkpoints: u64,
    pub stores: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Collected {
    pub removed_checkpoints: u64,
    pub freed_bytes: u64,
}

/// Something that snapshots refer to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Listing(Digest),
    Object(Digest),
    Link(Key),
}

/// A checkpoint or a stat cache.
struct Holder {
    /// `None` for a cache.
    id: Option<Id>,
    snapshots: Vec<Digest>,
    entries: u64,
    age: i64,
    rank: Rank,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Stays whatever it weighs.
    Needed,
    /// A loss of the last hour, which the user may not have noticed yet.
    Recent,
    Precious,
    Ordinary,
}

impl Vault {
    pub fn usage(&self) -> Result<Usage> {
        let index = self.index()?;
        let stores = index.stores()?.iter().map(|store| store.0.to_string_lossy().into_owned()).collect();
        let bytes = used_bytes(&index)?;
        let checkpoints = self.count(&Query::default())?;
        Ok(Usage { bytes, quota: self.settings.quota, checkpoints, stores })
    }

    /// Runs retention now.
    pub fn gc(&self) -> Result<Collected> {
        let _alone = self.exclude_others(true)?;
        self.collect(&self.index()?, true)
    }

    /// Runs retention if an hour has passed, and nobody is using the vault. Call it when idle, as after a turn.
    pub fn retain_if_due(&self) -> Result<Option<Collected>> {
        self.collect_after(&self.index()?, HOUR)
    }

    /// Before a checkpoint: runs retention if space is short, or if nobody has for a day.
    pub(crate) fn make_room(&self, index: &Index) -> Result<()> {
        let used = used_bytes(index)?;
        let percent = self.settings.quota / 100;
        let full = used > percent * FULL_PERCENT;
        let interval = if full && used > self.retained.load(Ordering::Relaxed) + percent * GROWTH_PERCENT {
            0
        } else if full || self.missing_free_space(&index.stores()?) > 0 {
            URGENT_INTERVAL
        } else {
            24 * HOUR
        };
        self.collect_after(index, interval).map(drop)
    }

    /// Removes what a killed process was writing, and makes retention due for the rest that it left.
    pub(crate) fn clear_leftovers(&self) -> Result<()> {
        let index = self.index()?;
        let stores = index.stores()?;
        let leftovers = || stores.iter().flat_map(|store| children(&store.staging()));
        if leftovers().next().is_some()
            && let Ok(_alone) = self.exclude_others(false)
        {
            leftovers().for_each(|path| drop(sys::remove(&path)));
            index.sql().execute("UPDATE retention SET ran = 0", [])?;
        }
        Ok(())
    }

    fn collect_after(&self, index: &Index, interval: i64) -> Result<Option<Collected>> {
        let ran: i64 = index.sql().query_row("SELECT ran FROM retention", [], |row| row.get(0))?;
        if (index::now() - ran).abs() < interval {
            return Ok(None);
        }
        match self.exclude_others(false) {
            Err(Error::Busy) => Ok(None),
            alone => alone.and_then(|_alone| self.collect(index, true)).map(Some),
        }
    }

    fn missing_free_space(&self, stores: &[Store]) -> u64 {
        let free = stores.iter().filter_map(|store| fs4::available_space(&store.0).ok());
        free.map(|free| self.settings.min_free.saturating_sub(free)).max().unwrap_or(0)
    }

    /// Removes what nothing refers to, after applying the limits if `evict`. The caller must be alone.
    pub(crate) fn collect(&self, index: &Index, evict: bool) -> Result<Collected> {
        let limits = &self.settings;
        let stores = index.stores()?;
        let files: Vec<Vec<(PathBuf, Option<Part>, u64)>> = stores.iter().map(inventory).collect();
        let mut weights: HashMap<Part, u64> = HashMap::new();
        for (_, part, bytes) in files.iter().flatten() {
            if let Some(part) = part {
                *weights.entry(*part).or_default() += bytes;
            }
        }
        let mut room = limits.quota / 100 * TARGET_PERCENT;
        // Something else has filled the disk, so losses are not given up for it.
        let mut room_on_disk = match self.missing_free_space(&stores) {
            0 => u64::MAX,
            missing => weights.values().sum::<u64>().saturating_sub(missing),
        };
        let recent_share = limits.quota / 100 * RECENT_PERCENT;
        let mut recent_room = None;
        let mut live = HashSet::new();
        let mut evicted = Vec::new();
        for holder in self.holders(index)? {
            let (max_age, allowed) = match holder.rank {
                Rank::Precious if evict => (limits.max_loss_age, room),
                Rank::Ordinary if evict => (limits.max_age, room.min(room_on_disk)),
                _ => (Duration::MAX, u64::MAX),
            };
            let expired = Duration::from_millis(holder.age.max(0) as u64) > max_age;
            let mut weighed = (!expired).then(|| weigh(index, &holder, &live, &weights, allowed)).flatten();
            if evict && holder.rank == Rank::Recent {
                let left = recent_room.get_or_insert(room.max(recent_share));
                match weighed {
                    // The largest losses matter most, and might never fit. They neither go nor push the others out.
                    Some((_, weight)) if weight > recent_share => {}
                    Some((_, weight)) if weight <= *left => *left -= weight,
                    _ => weighed = None,
                }
            }
            match weighed {
                Some((parts, weight)) => {
                    live.extend(parts);
                    (room, room_on_disk) = (room.saturating_sub(weight), room_on_disk.saturating_sub(weight));
                }
                None => evicted.push(holder),
            }
        }

        // The index forgets first, so that a kill never leaves it promising content that is gone.
        forget_unreferenced(index, &evicted, &live)?;
        let removed_checkpoints = evicted.iter().filter(|holder| holder.id.is_some()).count() as u64;
        let mut collected = Collected { removed_checkpoints, freed_bytes: 0 };
        for (store, files) in stores.iter().zip(files).filter(|(store, _)| store.is_present()) {
            let mut kept = 0;
            for (path, part, bytes) in files {
                let stays = part.is_some_and(|part| live.contains(&part)) || sys::remove(&path).is_err();
                *(if stays { &mut kept } else { &mut collected.freed_bytes }) += bytes;
            }
            index
                .sql()
                .execute("UPDATE stores SET bytes = ? WHERE dir = ?", (kept as i64, index::path_blob(&store.0)))?;
        }
        let is_dead = |marker: &PathBuf| name(marker).parse().is_ok_and(|id| !self.is_running(id));
        children(&self.dir.join("running")).filter(is_dead).for_each(|marker| drop(sys::remove(&marker)));
        index.rows("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.retained.store(used_bytes(index)?, Ordering::Relaxed);
        Ok(collected)
    }

    /// In the order in which they get room.
    fn holders(&self, index: &Index) -> Result<Vec<Holder>> {
        let now = index::now();
        let query = "SELECT id, before, after, began, ended IS NULL, loss, entries, origin ->> 'of' IS NOT NULL FROM checkpoints";
        let mut holders = index.rows(query, [], |row| {
            let (id, age): (Id, i64) = (row.get(0)?, now - row.get::<_, i64>(3)?);
            // What an undo replaced may be nowhere else.
            let precious = row.get(5)? || row.get(7)?;
            let rank = match precious {
                _ if row.get(4)? && self.is_running(id) => Rank::Needed,
                true if age < HOUR => Rank::Recent,
                true => Rank::Precious,
                false => Rank::Ordinary,
            };
            let snapshots = [row.get::<_, Option<Digest>>(1)?, row.get(2)?].into_iter().flatten().collect();
            Ok(Holder { id: Some(id), snapshots, entries: index::get_count(row, "entries")?, age, rank })
        })?;
        holders.extend(index.rows("SELECT snapshot, used FROM caches", [], |row| {
            let age = now - row.get::<_, i64>(1)?;
            // A workspace in use would only be copied again.
            let rank = if age < HOUR { Rank::Needed } else { Rank::Ordinary };
            Ok(Holder { id: None, snapshots: vec![row.get(0)?], entries: 0, age, rank })
        })?);
        holders.sort_by_key(|holder| (holder.rank, holder.age, std::cmp::Reverse(holder.id)));
        Ok(holders)
    }
}

/// The parts that `holder` adds to `live`, and their weight. `None` as soon as that passes `allowed`.
fn weigh(
    index: &Index,
    holder: &Holder,
    live: &HashSet<Part>,
    weights: &HashMap<Part, u64>,
    allowed: u64,
) -> Option<(HashSet<Part>, u64)> {
    let mut parts = HashSet::new();
    let mut weight = holder.entries * ROW_BYTES;
    let mut pending: Vec<Part> = holder.snapshots.iter().copied().map(Part::Listing).collect();
    while let Some(part) = pending.pop().filter(|_| weight <= allowed) {
        if live.contains(&part) || !parts.insert(part) {
            continue;
        }
        weight += weights.get(&part).unwrap_or(&0);
        let Part::Listing(id) = part else { continue };
        let listing = index.cached_listing(&id);
        weight += listing.len() as u64 * ROW_BYTES / 2;
        pending.extend(listing.iter().filter_map(|(_, node)| match node.body {
            Body::Folder { listing, .. } => Some(Part::Listing(listing)),
            Body::Stored(digest) => Some(Part::Object(digest)),
            Body::InGit(_, blob) => Some(Part::Link(blob.pin)),
            Body::Pinned(key) | Body::Linked(key, _) => Some(Part::Link(key)),
            _ => None,
        }));
    }
    (weight <= allowed).then_some((parts, weight))
}

fn forget_unreferenced(index: &Index, evicted: &[Holder], live: &HashSet<Part>) -> Result<()> {
    let listings: Vec<Digest> = index.rows("SELECT id FROM folders", [], |row| row.get(0))?;
    let mut sql = index.sql();
    let transaction = index::write(&mut sql)?;
    for holder in evicted {
        match holder.id {
            Some(id) => transaction.execute("DELETE FROM checkpoints WHERE id = ?", [id])?,
            None => transaction.execute("DELETE FROM caches WHERE snapshot = ?", [holder.snapshots[0]])?,
        };
    }
    for id in listings.into_iter().filter(|id| !live.contains(&Part::Listing(*id))) {
        transaction.prepare_cached("DELETE FROM folders WHERE id = ?")?.execute([id])?;
    }
    transaction.execute("UPDATE retention SET ran = ?", [index::now()])?;
    Ok(transaction.commit()?)
}

/// Each file of a store, with the part that it is and the bytes that it counts for.
fn inventory(store: &Store) -> Vec<(PathBuf, Option<Part>, u64)> {
    let sharded = |area: &str| children(&store.0.join(area)).flat_map(|shard| children(&shard));
    let size = |path: &Path| sys::look(path).map_or(0, |found| keep::on_disk(found.stat.size));
    let objects = sharded("objects").map(|path| {
        let digest = hex::decode(name(&path)).ok().and_then(|bytes| bytes.try_into().ok());
        (digest.map(Part::Object), size(&path), path)
    });
    let links = sharded("links").map(|path| {
        let key = Key::from_str_radix(name(&path), 16).ok();
        let alone = sys::identity(&path).is_ok_and(|identity| identity.links <= 1);
        (key.map(Part::Link), if alone { size(&path) } else { 0 }, path)
    });
    let staged = children(&store.staging()).map(|path| (None, size(&path), path));
    objects.chain(links).chain(staged).map(|(part, bytes, path)| (path, part, bytes)).collect()
}

fn name(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
