//! Puts one file's content into a store, or says why not.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::error::At;
use super::index::{Index, Loan};
use super::node::{self, Body, Digest, Node, Stat};
use super::pack::{Kind, MAX_PIECE_BYTES};
use super::pinned::Pinned;
use super::pins;
use super::space::{self, Levels};
use super::store::{self, Area, Content, Store, Terms, WORKING_FILE, Writer};
use super::{Reason, Result, Settings, sys};

/// A file up to this size is read whole, and may be left to git.
pub const SMALL_BYTES: u64 = 8 << 20;
const READ_ATTEMPTS: usize = 3;
const SECOND: i64 = 1_000_000_000;
/// How long a file system may give writes the same time: on FAT and the like, and on the rest.
const COARSE_TICK: i64 = 2 * SECOND;
const FINE_TICK: i64 = SECOND / 40;
/// A large file that has not changed for this long is cloned where the disk can. Chunks suit one that changes.
const COLD_AFTER: i64 = 24 * 60 * 60 * SECOND;

type Outcome<T> = std::result::Result<T, Reason>;

/// What a file's copy is worth, which decides how far it may fill the vault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// An undo is about to replace it, or has just written it.
    Unconditional,
    Target,
    NewSmallFile,
    Bulk,
    Guess,
}

/// One file to be copied.
pub struct Order<'a> {
    pub path: &'a Path,
    pub claim: Claim,
    /// The last copy of that path, which may be the same or share most of its chunks.
    pub earlier: Option<&'a Node>,
    /// There was no room for this very version before.
    pub was_refused: bool,
    pub is_borrowed: bool,
    pub pinned: Option<&'a Pinned>,
    /// Asked while a large file is being read.
    pub must_stop: &'a (dyn Fn() -> bool + Sync),
}

pub struct Copier<'a> {
    pub content: Content,
    pub writer: Writer<'a>,
    /// For what a call borrows from outside its roots.
    pub borrower: Writer<'a>,
    index: &'a Index,
    settings: &'a Settings,
    room: OnceLock<Room>,
    first_copy: OnceLock<Instant>,
    added: AtomicU64,
    /// The part of `added` that is in files of its own.
    pub added_outside_packs: AtomicU64,
    unsynced_folders: Mutex<BTreeSet<PathBuf>>,
}

/// As it was before anything was added.
struct Room {
    used: u64,
    above_floor: u64,
}

impl<'a> Copier<'a> {
    pub fn new(index: &'a Index, settings: &'a Settings, store: Store, loan: Option<Loan>) -> Result<Self> {
        Ok(Self {
            content: Content::new(index)?,
            borrower: Writer::apart(index, store.clone(), loan),
            writer: Writer::new(index, store),
            index,
            settings,
            room: OnceLock::new(),
            first_copy: OnceLock::new(),
            added: 0.into(),
            added_outside_packs: 0.into(),
            unsynced_folders: Mutex::default(),
        })
    }

    pub fn store(&self) -> &Store {
        self.writer.store()
    }

    pub fn has_worked_for(&self, time: Duration) -> bool {
        self.first_copy.get().is_some_and(|first| first.elapsed() > time)
    }

    /// Counts bytes that will be written whatever the limits say.
    pub fn set_aside(&self, bytes: u64) {
        self.added.fetch_add(bytes, Relaxed);
    }

    /// Sets the node's body, and its stat to that of the bytes that were kept.
    pub fn copy(&self, order: &Order, node: &mut Node) {
        self.first_copy.get_or_init(Instant::now);
        for _ in 0..READ_ATTEMPTS {
            let began = Timestamp::now().as_nanosecond() as i64;
            let copied = self.attempt(order, node, began);
            // A borrowed copy may be gone by the time that a later checkpoint would rely on it.
            node.racy = copied.is_ok() && (order.is_borrowed || is_racy(&node.stat, began));
            node.body = copied.unwrap_or_else(Body::Skipped);
            if node.skipped() != Some(Reason::Changing) {
                return;
            }
        }
    }

    /// Whether the file still has the bytes of its node, and the vault would give them back.
    pub fn is_current(&self, path: &Path, node: &Node) -> bool {
        sys::open(path).is_ok_and(|file| self.content.equals(path, node, file))
    }

    /// Holds an immutable file of git by a hard link, or by a copy if it must. `None` leaves it an ordinary file.
    pub fn pin(&self, path: &Path, stat: &Stat, copy_as: Option<Claim>, must_copy: bool) -> Option<Body> {
        let key = pins::key(path);
        let pin = self.store().link(key, pins::extension(path)?);
        let is_pinned = match sys::look(&pin) {
            // An older pin is never replaced by what may be a damaged file.
            Ok(old) if old.stat.size != stat.size => return None,
            Ok(old) if old.stat.file_id != stat.file_id && !pins::is_sound(path, path) => return None,
            Ok(old) => !must_copy || old.stat.file_id != stat.file_id,
            Err(_) => !must_copy && self.store().hard_link(path, &pin).is_ok(),
        };
        self.sync_later(&pin);
        if is_pinned {
            return Some(Body::Pinned(key));
        }
        let copy = |claim| {
            self.admit(claim, space::on_disk(stat.size))?;
            let staged = self.store().stage()?;
            let file = sys::open(path)?;
            if reflink(&file, path, &staged).is_err() {
                io::copy(&mut &*file, &mut File::create(&staged)?)?;
            }
            self.added_outside_packs.fetch_add(space::on_disk(stat.size), Relaxed);
            self.store().place(staged, &pin)
        };
        Some(copy(copy_as?).map_or_else(|error| Body::Skipped(reason_for(error)), |()| Body::Pinned(key)))
    }

    /// Holds a file by a provisional hard link, if the disk allows.
    pub fn link(&self, path: &Path, node: &mut Node, reason: Reason) {
        let key = fastrand::u64(..);
        let link = self.store().link(key, WORKING_FILE);
        if self.store().hard_link(path, &link).is_ok() {
            self.sync_later(&link);
            node.body = Body::Linked(key, reason);
        }
    }

    /// Makes all that it has stored durable.
    pub fn sync(&self) -> Result<()> {
        self.writer.sync()?;
        self.borrower.sync()?;
        let mut folders = std::mem::take(&mut *self.unsynced_folders.lock());
        folders.retain(|folder| folder.exists());
        self.store().sync_folders(&folders).at(&self.store().0)
    }

    fn sync_later(&self, file: &Path) {
        self.unsynced_folders.lock().extend(file.parent().map(Path::to_owned));
    }

    fn attempt(&self, order: &Order, node: &mut Node, now: i64) -> Outcome<Body> {
        static EMPTY: LazyLock<Digest> = LazyLock::new(|| node::digest(&[]));
        let size = node.stat.size;
        if size == 0 {
            // A listing can be behind: NTFS shows a file that is being written as empty.
            let now = sys::look(order.path).map_or(node.stat, |found| found.stat);
            return if std::mem::replace(&mut node.stat, now) == now {
                Ok(Body::Stored(*EMPTY))
            } else {
                Err(Reason::Changing)
            };
        } else if size > self.settings.max_file {
            return Err(Reason::TooLarge);
        } else if order.was_refused && size <= SMALL_BYTES {
            self.require_room(order.claim, size)?;
        }
        let mut file = sys::open(order.path).map_err(|_| Reason::Unreadable)?;
        let writer = if order.is_borrowed { &self.borrower } else { &self.writer };
        let is_large = size > MAX_PIECE_BYTES as u64;
        let allocated = is_large.then(|| sys::sparse_size(&file)).flatten();
        node.sparse = allocated.is_some();
        if let Some(earlier) = order.earlier.filter(|earlier| is_large && earlier.stat.size == size)
            && let Body::Stored(digest) = earlier.body
            && (writer.holds_file(&digest, size) || self.content.file_of(order.path, earlier).is_some())
        {
            if self.content.equals(order.path, earlier, &*file) {
                return confirm(&file, &mut node.stat).map(|()| Body::Stored(digest));
            }
            file.rewind().map_err(|_| Reason::Unreadable)?;
        }

        let admit = |bytes| self.admit(order.claim, bytes);
        let terms = Terms { admit: &admit, verify: matches!(order.claim, Claim::Unconditional | Claim::Target) };
        // Half a copy would only take the room from others.
        let require_room = || match order.earlier {
            None if is_large => self.require_room(order.claim, allocated.unwrap_or(size)),
            _ => Ok(()),
        };
        if size > SMALL_BYTES {
            require_room()?;
            let is_cold = now.saturating_sub(node.stat.modified) > COLD_AFTER && !order.is_borrowed;
            let digest = match is_cold.then(|| self.clone_file(order, &file, size)).flatten() {
                Some(digest) => digest,
                None => {
                    let source = Interruptible { file: (&*file).take(size), must_stop: order.must_stop };
                    writer.put_stream(source, terms).map_err(reason_for)?
                }
            };
            return confirm_large(&file, node).map(|()| Body::Stored(digest));
        }

        let mut bytes = vec![0; size as usize];
        let read = file.read_exact(&mut bytes);
        confirm(&file, &mut node.stat)?;
        read.map_err(|_| Reason::Unreadable)?;
        let digest = node::digest(&bytes);
        if let Some(blob) = order.pinned.and_then(|pinned| pinned.find(&bytes)) {
            return Ok(Body::InGit(digest, blob));
        }
        require_room().or_else(|reason| if writer.holds_file(&digest, size) { Ok(()) } else { Err(reason) })?;
        writer.put_hashed(Kind::File, digest, &bytes, terms).map_err(reason_for)?;
        Ok(Body::Stored(digest))
    }

    /// `None` if the disk has no reflinks, or anything else stands in the way.
    fn clone_file(&self, order: &Order, file: &File, size: u64) -> Option<Digest> {
        let staged = self.store().stage().ok()?;
        reflink(file, order.path, &staged).ok()?;
        let digest = store::hash_file(&staged).ok()?;
        self.admit(order.claim, size).ok()?;
        let clone = self.store().whole_file(Area::Clones, &digest);
        self.store().place(staged, &clone).ok()?;
        self.added_outside_packs.fetch_add(size, Relaxed);
        self.sync_later(&clone);
        Some(digest)
    }

    fn require_room(&self, claim: Claim, bytes: u64) -> Outcome<()> {
        let (limit, excess) = self.limit(claim);
        if self.added.load(Relaxed) + bytes <= limit { Ok(()) } else { Err(excess) }
    }

    fn admit(&self, claim: Claim, bytes: u64) -> io::Result<()> {
        let (limit, excess) = self.limit(claim);
        let add = |added: u64| Some(added + bytes).filter(|total| *total <= limit);
        self.added.try_update(Relaxed, Relaxed, add).map(drop).map_err(|_| refuse(excess))
    }

    /// How much may have been added in all, and the reason to refuse more.
    fn limit(&self, claim: Claim) -> (u64, Reason) {
        let room = self.room.get_or_init(|| Room {
            // The commit will fail too, and say why.
            used: space::used(self.index).map_or(0, |used| used.counted),
            above_floor: space::free(&self.store().0)
                .saturating_sub(self.settings.min_free.max(space::FULL_DISK_BYTES)),
        });
        let levels = Levels::of(self.settings.quota);
        let level = match claim {
            Claim::Unconditional => u64::MAX,
            Claim::Target => levels.urgent,
            Claim::NewSmallFile => levels.urgent.min(levels.bulk.max(room.used + levels.small_files)),
            Claim::Bulk => levels.bulk,
            Claim::Guess => levels.guesses,
        };
        match level.saturating_sub(room.used) {
            within_quota if within_quota <= room.above_floor => (within_quota, Reason::Quota),
            _ => (room.above_floor, Reason::DiskFull),
        }
    }
}

/// The library would open and close the file itself, which drops this process's locks on it.
#[cfg(target_os = "linux")]
fn reflink(file: &File, _: &Path, to: &Path) -> io::Result<()> {
    Ok(rustix::fs::ioctl_ficlone(File::create_new(to)?, file)?)
}

#[cfg(not(target_os = "linux"))]
fn reflink(_: &File, path: &Path, to: &Path) -> io::Result<()> {
    reflink_copy::reflink(base::paths::verbatim(path), to)
}

/// Passes one of our own reasons through code that knows only I/O errors.
#[derive(Debug, thiserror::Error)]
#[error("{0:?}")]
struct Refusal(Reason);

fn refuse(reason: Reason) -> io::Error {
    io::Error::other(Refusal(reason))
}

fn reason_for(error: io::Error) -> Reason {
    match (error.kind(), error.downcast()) {
        (_, Ok(Refusal(reason))) => reason,
        (ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge, _) => Reason::DiskFull,
        _ => Reason::Damaged,
    }
}

struct Interruptible<'a, R> {
    file: R,
    must_stop: &'a (dyn Fn() -> bool + Sync),
}

impl<R: Read> Read for Interruptible<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.must_stop)() {
            return Err(refuse(Reason::OutOfTime));
        }
        self.file
            .read(buffer)
            .map_err(|error| if error.kind() == ErrorKind::Interrupted { error } else { refuse(Reason::Unreadable) })
    }
}

/// Checks that an open file is still as `stat` says, and updates `stat` if not.
fn confirm(file: &File, stat: &mut Stat) -> Outcome<()> {
    let now = sys::look_at(file).ok().filter(|now| now.kind == sys::Kind::File).ok_or(Reason::Unreadable)?.stat;
    if std::mem::replace(stat, now) == now { Ok(()) } else { Err(Reason::Changing) }
}

/// A call may have linked the file during the long read. Its old change time stays, so it will be compared again.
fn confirm_large(file: &File, node: &mut Node) -> Outcome<()> {
    let was = node.stat;
    let confirmed = confirm(file, &mut node.stat);
    if confirmed == Err(Reason::Changing) && was.same_version(&node.stat) {
        node.stat.changed = was.changed;
        return Ok(());
    }
    confirmed
}

fn is_racy(stat: &Stat, read_at: i64) -> bool {
    let tick = if stat.modified % SECOND == 0 && stat.changed % (SECOND / 100) == 0 { COARSE_TICK } else { FINE_TICK };
    [stat.modified, stat.changed].iter().any(|time| (read_at - tick..read_at + COARSE_TICK).contains(time))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_with_coarse_times_and_no_change_time_gets_the_long_window() {
        let on_fat = Stat { modified: 100 * SECOND, changed: 0, ..Stat::default() };
        assert!(is_racy(&on_fat, 101 * SECOND));
        assert!(!is_racy(&Stat { modified: 100 * SECOND + 1, ..on_fat }, 101 * SECOND));
    }
}
