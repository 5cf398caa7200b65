//! What the vault takes on the disk, and how its quota is shared out.

use std::fs::{self, File};
use std::path::Path;

use fs4::FileExt;

use super::index::{self, INDEX_FILE, Index};
use super::store::Store;
use super::{Result, journal};

/// Space that is kept in hand, so that retention can run on a full disk.
const RESERVE_FILE: &str = "index.sqlite-reserve";
const MIN_RESERVE_BYTES: u64 = 1 << 20;
/// The reserve grows by this fraction of the index, up to that fraction of the quota.
const RESERVE_PER_INDEX: u64 = 4;
const RESERVE_PER_QUOTA: u64 = 16;
/// A disk with less free counts as full.
pub const FULL_DISK_BYTES: u64 = 4 << 20;
/// A file under this size always finds room.
pub const SMALL_FILE_BYTES: u64 = 1 << 20;
/// What the index's log grows to between two of SQLite's checkpoints.
const USUAL_LOG_BYTES: u64 = 512 << 10;
const BLOCK_BYTES: u64 = 4096;

/// The levels up to which each kind of content may fill the vault.
#[derive(Clone, Copy)]
pub struct Levels {
    /// Guessed build output. Retention cuts old versions back to this too.
    pub guesses: u64,
    pub bulk: u64,
    /// A call's targets, and new small files. The rest of the quota is for listings and the index to grow in.
    pub urgent: u64,
    /// What one capture may add in new small files above `bulk`.
    pub small_files: u64,
}

impl Levels {
    pub fn of(quota: u64) -> Self {
        let percent = |share: u64| quota / 100 * share;
        let small_files = percent(5).max(SMALL_FILE_BYTES.min(percent(50)));
        Self { guesses: percent(75), bulk: percent(90), urgent: percent(97), small_files }
    }
}

/// The sizes of the files that a capture had no room for.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// Whether a new small file is among them.
    pub small_files: bool,
    pub targets: Vec<u64>,
    pub bulk: Vec<u64>,
}

impl Demand {
    pub fn is_empty(&self) -> bool {
        !self.small_files && self.targets.is_empty() && self.bulk.is_empty()
    }
}

#[derive(Clone, Copy)]
pub struct Used {
    /// What counts against the quota.
    pub counted: u64,
    /// Deleted files that only a hard link holds, during their first hour.
    pub spared: u64,
}

/// A store on a drive that is unplugged does not count, since nothing could be freed there.
pub fn used(index: &Index) -> Result<Used> {
    let mut used = Used { counted: bookkeeping_bytes(index.dir()), spared: 0 };
    let query = "SELECT
        (SELECT coalesce(sum(bytes), 0) FROM packs WHERE store IS ?1) + coalesce(sum(bytes), 0) AS counted,
        coalesce(sum(spared), 0) AS spared FROM stores WHERE dir = ?2";
    for store in index.stores()?.into_iter().filter(Store::is_present) {
        index.rows(query, (store.column(index), index::path_blob(&store.0)), |row| {
            used.counted += index::get_count(row, "counted")?;
            used.spared += index::get_count(row, "spared")?;
            Ok(())
        })?;
    }
    Ok(used)
}

/// The index with its log, the journal and the reserve.
pub fn bookkeeping_bytes(dir: &Path) -> u64 {
    let files = [INDEX_FILE, "index.sqlite-shm", journal::FILE, RESERVE_FILE];
    let log = size(&dir.join("index.sqlite-wal")).max(USUAL_LOG_BYTES);
    log + files.into_iter().map(|name| size(&dir.join(name))).sum::<u64>()
}

/// The space that a file of this size counts for.
pub fn on_disk(size: u64) -> u64 {
    size.next_multiple_of(BLOCK_BYTES)
}

/// Unlimited if the system will not say.
pub fn free(dir: &Path) -> u64 {
    fs4::available_space(dir).unwrap_or(u64::MAX)
}

pub fn keep_reserve(dir: &Path, quota: u64) {
    let wanted = (MIN_RESERVE_BYTES + size(&dir.join(INDEX_FILE)) / RESERVE_PER_INDEX).min(quota / RESERVE_PER_QUOTA);
    let path = dir.join(RESERVE_FILE);
    if !(wanted / 2..=on_disk(wanted * 2)).contains(&size(&path)) && free(dir) > wanted + FULL_DISK_BYTES {
        // A file system that cannot allocate ahead goes without.
        let _ = File::create(path).and_then(|file| file.allocate(wanted).and_then(|()| file.set_len(wanted)));
    }
}

pub fn release_reserve_if_full(dir: &Path) {
    let path = dir.join(RESERVE_FILE);
    if free(dir) < FULL_DISK_BYTES + size(&path) {
        // There may be none.
        let _ = fs::remove_file(path);
    }
}

/// Gives the index's free pages and its log back to the disk. The log stays if somebody is reading it.
pub fn shrink_index(index: &Index) -> Result<()> {
    index.rows("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
    index.rows("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).map(drop)
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| on_disk(metadata.len()))
}
