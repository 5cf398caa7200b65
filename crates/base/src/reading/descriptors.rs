//! Closing any descriptor of a file drops every POSIX lock that the process holds on it, and we share DSH's process
//! with plugins that have SQLite databases open. So a descriptor is parked instead, and used again, for as long as
//! the process has another one for that file.
//!
//! One race remains: a thread that opens and locks a file in the microseconds between our last look and our close.

// The standard library neither asks about locks nor looks at a descriptor by its number.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::Seek;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long a look at the process's descriptors serves for files that nobody has locked.
const LOOK_LASTS: Duration = Duration::from_millis(200);

/// Device and inode.
type Identity = (u64, u64);

struct Descriptors {
    parked: Vec<(Identity, File)>,
    /// The files that the process had open at the last look, apart from the parked descriptors.
    open: Vec<Identity>,
    looked: Option<Instant>,
}

static DESCRIPTORS: Mutex<Descriptors> = Mutex::new(Descriptors { parked: Vec::new(), open: Vec::new(), looked: None });

/// A parked descriptor of that file, at its start.
pub fn reuse(path: &Path) -> Option<File> {
    if DESCRIPTORS.lock().parked.is_empty() {
        return None;
    }
    let wanted = fs::symlink_metadata(path).map(|metadata| (metadata.dev(), metadata.ino())).ok()?;
    let mut descriptors = DESCRIPTORS.lock();
    let place = descriptors.parked.iter().position(|(identity, _)| *identity == wanted)?;
    descriptors.parked[place].1.rewind().ok()?;
    Some(descriptors.parked.swap_remove(place).1)
}

/// Closes `file`, now or once that is harmless.
pub fn close(file: File) {
    let Some(identity) = identify(file.as_raw_fd()) else { return };
    let locked = is_locked(&file);
    let mut descriptors = DESCRIPTORS.lock();
    let is_stale = descriptors.looked.is_none_or(|looked| looked.elapsed() > LOOK_LASTS);
    // Without this, a caller that cannot reuse descriptors would park one after another.
    let is_spare = !locked && descriptors.parked.iter().any(|(parked, _)| *parked == identity);
    if !is_spare && (locked || is_stale || descriptors.open.contains(&identity)) {
        descriptors.parked.push((identity, file));
        descriptors.look();
    }
}

/// Closes the parked descriptors of files that the process no longer has open.
pub fn release() {
    DESCRIPTORS.lock().look();
}

impl Descriptors {
    fn look(&mut self) {
        self.looked = Some(Instant::now());
        let Ok(listing) = fs::read_dir("/dev/fd") else {
            self.parked.retain(|(_, file)| is_locked(file));
            return;
        };
        let numbers = listing.flatten().filter_map(|entry| entry.file_name().to_str()?.parse::<RawFd>().ok());
        let others = numbers.filter(|number| self.parked.iter().all(|(_, file)| file.as_raw_fd() != *number));
        self.open = others.filter_map(identify).collect();
        self.parked.retain(|(identity, _)| self.open.contains(identity));
    }
}

/// `None` for anything but a regular file.
#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
fn identify(descriptor: RawFd) -> Option<Identity> {
    let mut stat = MaybeUninit::<libc::stat>::uninit();
    // SAFETY: the call only fills in the buffer, and fails for a number that has been closed meanwhile.
    let stat = unsafe { (libc::fstat(descriptor, stat.as_mut_ptr()) == 0).then(|| stat.assume_init())? };
    (stat.st_mode & libc::S_IFMT == libc::S_IFREG).then_some((stat.st_dev as u64, stat.st_ino as u64))
}

/// Unlike `F_GETLK`, this also sees the locks of our own process.
fn is_locked(file: &File) -> bool {
    // SAFETY: the struct is plain integers, whose zeros stand for the whole file, and it outlives the call.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_WRLCK as _;
        let answered = libc::fcntl(file.as_raw_fd(), libc::F_OFD_GETLK, &raw mut lock) == 0;
        answered && lock.l_type != libc::F_UNLCK as libc::c_short
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading;

    #[test]
    fn reading_a_file_keeps_the_lock_on_it_and_piles_up_no_descriptors() {
        let holder = tempfile::NamedTempFile::new().unwrap();
        fs::write(holder.path(), "rows").unwrap();
        // SAFETY: as in `is_locked`.
        unsafe {
            let mut lock: libc::flock = std::mem::zeroed();
            lock.l_type = libc::F_WRLCK as _;
            assert_eq!(libc::fcntl(holder.as_raw_fd(), libc::F_SETLK, &raw mut lock), 0);
        }
        let identity = identify(holder.as_raw_fd()).unwrap();
        let parked = || DESCRIPTORS.lock().parked.iter().filter(|(parked, _)| *parked == identity).count();
        for _ in 0..3 {
            assert_eq!(reading::read(holder.path()).unwrap(), b"rows");
        }
        assert!(is_locked(&reading::open(holder.path()).unwrap()));
        assert_eq!(parked(), 1);
        let _name = holder.into_temp_path();
        release();
        assert_eq!(parked(), 0);
    }
}
