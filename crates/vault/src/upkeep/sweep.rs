//! Erases what retention has not kept. It needs next to no free space for that.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::time::Instant;

use super::decision::{Decision, Purpose};
use super::stock::{Pack, Stock};
use crate::error::At;
use crate::index::{self, Index, Place};
use crate::node::Part;
use crate::store::{Area, Store, Terms, Writer, children};
use crate::{Error, Result, locks, pack, space, sys};

/// A pack is rewritten once this share of it is dead: in passing, and when the user asks.
const ROUTINE_DEAD_SHARE: f64 = 0.25;
const THOROUGH_DEAD_SHARE: f64 = 0.01;
/// Packs under this size are merged once a store has that many.
const SMALL_PACK_BYTES: u64 = 256 << 10;
const MAX_SMALL_PACKS: usize = 32;
/// How much of the files of format 1 is packed before they are removed.
const PACKING_STEP_BYTES: u64 = 16 << 20;

/// Returns the bytes that it freed. The caller must be alone.
pub fn run(index: &Index, stock: &Stock, decision: &Decision, purpose: Purpose) -> Result<u64> {
    let mut freed = 0;
    for store in &stock.stores {
        freed += sweep_files(index, store, stock, decision, purpose)?;
    }
    for store in &stock.stores {
        freed += sweep_packs(index, store, stock, decision, purpose)?;
    }
    let is_stale = "NOT EXISTS (SELECT 1 FROM packs WHERE id = pack AND offset < bytes)";
    index.sql().execute(&format!("DELETE FROM records WHERE {is_stale}"), [])?;
    for marker in children(&locks::running_folder(index.dir())) {
        let id = marker.file_name().and_then(|name| name.to_str()?.parse().ok());
        if id.is_some_and(|id| !locks::is_running(index.dir(), id)) {
            // It takes no space, and the next run tries again.
            let _ = sys::remove(&marker);
        }
    }
    Ok(freed)
}

/// All but the packs that the index knows.
fn sweep_files(index: &Index, store: &Store, stock: &Stock, decision: &Decision, purpose: Purpose) -> Result<u64> {
    let mut freed = 0;
    let mut counted = 0;
    let mut spared = 0;
    // Windows may refuse while a scanner has the file open. The next run tries again, unless it must be gone now.
    let remove = |path: &std::path::Path| match sys::remove(path) {
        Err(error) if matches!(purpose, Purpose::Forget) && error.kind() != ErrorKind::NotFound => Err(error).at(path),
        removed => Ok(removed.is_ok()),
    };
    for file in stock.files.iter().filter(|file| file.store == *store) {
        if decision.spared.contains(&file.part) {
            spared += file.bytes;
        } else if decision.kept.contains(&file.part) || !remove(&file.path)? {
            counted += file.bytes;
        } else {
            freed += file.bytes;
        }
    }
    let known: HashSet<pack::Name> =
        index.rows("SELECT name FROM packs", [], |row| row.get("name"))?.into_iter().collect();
    let abandoned = store.packs().filter(|(_, name)| !known.contains(name)).map(|(path, _)| path);
    for path in abandoned.chain(children(&store.staging())) {
        let bytes = sys::look(&path).map_or(0, |found| found.stat.size);
        freed += if remove(&path)? { bytes } else { 0 };
    }
    let update =
        "INSERT INTO stores (dir, bytes, spared) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET bytes = ?2, spared = ?3";
    index.sql().execute(update, (index::path_blob(&store.0), counted as i64, spared as i64))?;
    Ok(freed)
}

struct Candidate<'a> {
    pack: &'a Pack,
    live: Vec<&'a Place>,
    dead_bytes: u64,
}

impl Candidate<'_> {
    fn dead_share(&self) -> f64 {
        if self.live.is_empty() { 1.0 } else { self.dead_bytes as f64 / self.pack.bytes as f64 }
    }
}

fn sweep_packs(index: &Index, store: &Store, stock: &Stock, decision: &Decision, purpose: Purpose) -> Result<u64> {
    let is_forgetting = matches!(purpose, Purpose::Forget);
    let mut candidates = Vec::new();
    for pack in stock.packs.iter().filter(|pack| pack.store == *store) {
        if pack.is_loan && decision.has_running_calls && !is_forgetting {
            continue;
        }
        cut_off(pack, pack.bytes)?;
        let live: Vec<&Place> =
            pack.records.iter().filter(|place| decision.kept.contains(&Part::Bytes(place.digest))).collect();
        let dead_bytes = pack.bytes.saturating_sub(live.iter().map(|place| place.length).sum());
        candidates.push(Candidate { pack, live, dead_bytes });
    }
    // The emptiest first, which frees the space that the others need.
    candidates.sort_by(|one, other| other.dead_share().total_cmp(&one.dead_share()));
    let is_small = |candidate: &Candidate| candidate.pack.bytes < SMALL_PACK_BYTES;
    let merges = candidates.iter().filter(|candidate| is_small(candidate)).count() > MAX_SMALL_PACKS;
    let worthwhile_share = if matches!(purpose, Purpose::Thorough) { THOROUGH_DEAD_SHARE } else { ROUTINE_DEAD_SHARE };
    let used = space::used(index)?.counted;
    let writer = Writer::apart(index, store.clone(), None);
    let mut freed = 0;
    for candidate in candidates {
        let must_shrink = is_forgetting || used.saturating_sub(freed) > decision.goal;
        let is_due = candidate.dead_share() >= worthwhile_share
            || (must_shrink && candidate.dead_bytes > 0)
            || (merges && is_small(&candidate));
        if is_due && empty_pack(index, &writer, candidate.pack, &candidate.live, is_forgetting)? {
            freed += candidate.dead_bytes;
        }
    }
    Ok(freed)
}

/// Moves the live records out from the end, as many at a time as the disk has room for, and cuts the pack short after
/// each step. A pack with damage in a live record is left for a repair to look at, unless it `must_go`.
fn empty_pack(index: &Index, writer: &Writer, pack: &Pack, live: &[&Place], must_go: bool) -> Result<bool> {
    let path = pack::path(&pack.store.0, pack.name);
    let mut records = Vec::new();
    for place in live {
        match index.record_at(place) {
            Ok(record) => records.push((*place, record)),
            Err(error) if error.kind() != ErrorKind::InvalidData => return Err(error).at(&path),
            Err(_) if must_go => index.distrust(place),
            Err(_) => {
                index.distrust(place);
                return Ok(false);
            }
        }
    }
    index.close_packs();
    loop {
        let mut room = space::free(&pack.store.0) / 4;
        while let Some((place, record)) = records.pop_if(|(place, _)| place.length <= room || !writer.has_written()) {
            writer.append(&record, Terms::UNLIMITED).at(&pack.store.0)?;
            room = room.saturating_sub(place.length);
        }
        let Some((last, _)) = records.last() else { break };
        writer
            .commit(|sql| Ok(sql.execute("UPDATE packs SET bytes = ? WHERE id = ?", (last.end() as i64, pack.id))?))?;
        cut_off(pack, last.end())?;
        space::shrink_index(index)?;
    }
    writer.commit(|sql| Ok(sql.execute("DELETE FROM packs WHERE id = ?", [pack.id])?))?;
    match sys::remove(&path) {
        Err(error) if must_go && error.kind() != ErrorKind::NotFound => Err(error).at(&path),
        // The index no longer knows it, so the next run tries again.
        _ => Ok(true),
    }
}

fn cut_off(pack: &Pack, bytes: u64) -> Result<()> {
    let path = pack::path(&pack.store.0, pack.name);
    if fs::metadata(&path).is_ok_and(|metadata| metadata.len() > bytes) {
        File::options().write(true).open(&path).and_then(|file| file.set_len(bytes)).at(&path)?;
    }
    Ok(())
}

/// Moves the whole files of format 1 into packs, as far as time and free space allow. Others may use the vault meanwhile.
pub fn pack_objects(index: &Index, deadline: Option<Instant>) -> Result<()> {
    for store in index.sweepable_stores()? {
        let mut objects = store.files(Area::Objects).peekable();
        while objects.peek().is_some() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let _in_use = locks::use_content(index.dir())?;
            let writer = Writer::new(index, store.clone());
            let mut packed = Vec::new();
            let mut bytes = 0;
            let room = space::free(&store.0).saturating_sub(space::FULL_DISK_BYTES) / 2;
            while bytes < PACKING_STEP_BYTES.min(room / 2).max(1)
                && let Some((path, part)) = objects.next()
            {
                let Ok(file) = File::open(&path) else { continue };
                let size = space::on_disk(file.metadata().at(&path)?.len());
                // One that is too large for now, or corrupt, stays where it is.
                if bytes + size <= room && Part::Bytes(writer.put_stream(file, Terms::UNLIMITED).at(&path)?) == part {
                    packed.push(path);
                    bytes += size;
                }
            }
            let update = "UPDATE stores SET bytes = max(bytes - ?, 0) WHERE dir = ?";
            writer
                .commit(|sql| sql.execute(update, (bytes as i64, index::path_blob(&store.0))).map_err(Error::from))?;
            // One that cannot be removed is packed again, at no cost. So is an empty folder tried again.
            packed
                .iter()
                .for_each(|path| drop(sys::remove(path).and_then(|()| path.parent().map_or(Ok(()), fs::remove_dir))));
        }
    }
    Ok(())
}
