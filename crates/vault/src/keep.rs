//! Puts one file's content into a store, or says why not.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use base::paths::verbatim;
use jiff::Timestamp;

use super::node::{self, Body, Digest, Key, Node, Stat};
use super::pins::{self, Pinned};
use super::store::{self, Store, WORKING_FILE};
use super::{Reason, sys};

/// A file up to this size is read whole, and may be left to git.
pub const SMALL_BYTES: u64 = 8 << 20;
const THROTTLED_BYTES: u64 = 32 << 20;
const THROTTLE_SECONDS: i64 = 600;
const BLOCK_BYTES: u64 = 4096;
const READ_ATTEMPTS: usize = 3;
const SECOND: i64 = 1_000_000_000;
/// How long a file system may give writes the same time: on FAT and the like, and on the rest.
const COARSE_TICK: i64 = 2 * SECOND;
const FINE_TICK: i64 = SECOND / 40;

type Kept<T> = Result<T, Reason>;

pub struct Keeper {
    pub store: Store,
    /// The bytes that the quota and the free-space floor still allow.
    pub quota_room: u64,
    pub disk_room: u64,
    pub max_file: u64,
    /// Write an object even if the store has one of that name, which could be corrupt.
    pub rewrite: bool,
    pub added: AtomicU64,
}

impl Keeper {
    /// Sets the node's body, and its stat to that of the bytes that were kept.
    pub fn keep(&self, path: &Path, node: &mut Node, pinned: Option<&Pinned>) {
        for _ in 0..READ_ATTEMPTS {
            let began = Timestamp::now();
            let kept = match node.stat.size {
                0 => Ok(Body::Stored(node::digest(&[]))),
                size if size > self.max_file => Err(Reason::TooLarge),
                1..=SMALL_BYTES => self.keep_small(path, &mut node.stat, pinned),
                _ => self.keep_large(path, &mut node.stat),
            };
            node.racy = kept.is_ok() && is_racy(&node.stat, began.as_nanosecond() as i64);
            if kept.is_ok() && node.stat.size > THROTTLED_BYTES {
                node.copied_at = began.as_second() as u32;
            }
            node.body = kept.unwrap_or_else(Body::Skipped);
            if node.skipped() != Some(Reason::Changing) {
                return;
            }
        }
    }

    /// Holds an immutable file of git by a hard link, or by a copy if it must. `None` leaves it an ordinary file.
    pub fn pin(&self, path: &Path, stat: &Stat, may_copy: bool, must_copy: bool) -> Option<Body> {
        let key = pins::key(path);
        let pin = self.store.link(key, pins::extension(path)?);
        let link = || store::in_folder(&pin, || fs::hard_link(verbatim(path), &pin));
        let held = match sys::look(&pin) {
            // An older pin is never replaced by what may be a damaged file.
            Ok(old) if old.stat.size != stat.size => return None,
            Ok(old) if old.stat.file_id != stat.file_id && !pins::is_sound(path, path) => return None,
            Ok(old) => !must_copy || old.stat.file_id != stat.file_id,
            Err(_) => !must_copy && link().is_ok(),
        };
        let copy = || {
            self.reserve(stat.size)?;
            self.store.stage_copy(path).and_then(|staged| store::place(staged, &pin)).map_err(write_failure)
        };
        match held {
            true => Some(Body::Pinned(key)),
            false if may_copy => Some(copy().map_or_else(Body::Skipped, |()| Body::Pinned(key))),
            false => None,
        }
    }

    /// Makes a provisional hard link.
    pub fn link(&self, path: &Path) -> Option<Key> {
        let key = fastrand::u64(..);
        let link = self.store.link(key, WORKING_FILE);
        store::in_folder(&link, || fs::hard_link(verbatim(path), &link)).ok().map(|()| key)
    }

    fn keep_small(&self, path: &Path, stat: &mut Stat, pinned: Option<&Pinned>) -> Kept<Body> {
        let mut file = sys::open(path).map_err(|_| Reason::Unreadable)?;
        let mut bytes = vec![0; stat.size as usize];
        let read = file.read_exact(&mut bytes);
        confirm(&file, stat)?;
        read.map_err(|_| Reason::Unreadable)?;
        let digest = node::digest(&bytes);
        if let Some(blob) = pinned.and_then(|pinned| pinned.find(&bytes)) {
            return Ok(Body::InGit(digest, blob));
        }
        if !self.has(&digest, stat.size) {
            self.reserve(stat.size)?;
            let staged = self.store.stage().map_err(write_failure)?;
            let written = fs::write(&staged, bytes).and_then(|()| self.store.place_object(staged, &digest));
            written.map_err(write_failure)?;
        }
        Ok(Body::Stored(digest))
    }

    fn keep_large(&self, path: &Path, stat: &mut Stat) -> Kept<Body> {
        let file = sys::open(path).map_err(|_| Reason::Unreadable)?;
        let reserved = self.reserve(stat.size)?;
        let copy = |stat: &mut Stat| {
            let staged = self.store.stage_copy(path).map_err(write_failure)?;
            confirm(&file, stat)?;
            let digest = store::hash_file(&staged).map_err(write_failure)?;
            let new = !self.has(&digest, stat.size);
            new.then(|| self.store.place_object(staged, &digest)).transpose().map_err(write_failure)?;
            Ok((digest, new))
        };
        let copied = copy(stat);
        if !matches!(copied, Ok((_, true))) {
            self.added.fetch_sub(reserved, Relaxed);
        }
        copied.map(|(digest, _)| Body::Stored(digest))
    }

    fn has(&self, digest: &Digest, size: u64) -> bool {
        !self.rewrite && sys::look(&self.store.object(digest)).is_ok_and(|object| object.stat.size == size)
    }

    fn reserve(&self, size: u64) -> Kept<u64> {
        let bytes = on_disk(size);
        let room = self.quota_room.min(self.disk_room);
        let add = |added: u64| Some(added + bytes).filter(|total| *total <= room);
        let reason = if self.disk_room < self.quota_room { Reason::DiskFull } else { Reason::Quota };
        self.added.try_update(Relaxed, Relaxed, add).map(|_| bytes).map_err(|_| reason)
    }
}

/// The space that a file of this size counts for.
pub fn on_disk(size: u64) -> u64 {
    size.next_multiple_of(BLOCK_BYTES)
}

/// Checks that an open file is still as `stat` says, and updates `stat` if not.
fn confirm(file: &File, stat: &mut Stat) -> Kept<()> {
    let now = sys::look_at(file).ok().filter(|now| now.kind == sys::Kind::File).ok_or(Reason::Unreadable)?.stat;
    if std::mem::replace(stat, now) == now { Ok(()) } else { Err(Reason::Changing) }
}

fn write_failure(error: io::Error) -> Reason {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => Reason::DiskFull,
        _ => Reason::Damaged,
    }
}

fn is_racy(stat: &Stat, read_at: i64) -> bool {
    let tick = if stat.modified % SECOND == 0 && stat.changed % (SECOND / 100) == 0 { COARSE_TICK } else { FINE_TICK };
    [stat.modified, stat.changed].iter().any(|time| (read_at - tick..read_at + COARSE_TICK).contains(time))
}

/// When the last version was copied, if the file changed again soon after that version was written. Otherwise 0.
pub fn churning_since(last: &Node, stat: &Stat) -> u32 {
    let is_new = last.digest().is_none() || !last.stat.same_version(stat);
    let soon = stat.modified.saturating_sub(last.stat.modified) < THROTTLE_SECONDS * SECOND;
    if is_new && soon { last.copied_at } else { 0 }
}

pub fn is_throttled(node: &Node) -> bool {
    let waited = Timestamp::now().as_second() - i64::from(node.copied_at);
    !node.git && node.stat.size > THROTTLED_BYTES && waited < THROTTLE_SECONDS
}
