//! The files by which several processes share a vault. A lock lasts until its file is dropped or its process dies.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::error::At;
use super::{Error, Id, Result};

pub const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(5);
const CONTENT: &str = "content.lock";

/// Keeps retention from removing anything.
pub fn use_content(dir: &Path) -> Result<File> {
    lock(&dir.join(CONTENT), File::try_lock_shared, PATIENCE)
}

/// Keeps everyone else from adding or giving back content.
pub fn exclude_others(dir: &Path, wait: Duration) -> Result<File> {
    lock(&dir.join(CONTENT), File::try_lock, wait)
}

/// For creating or migrating the index.
pub fn set_up(dir: &Path) -> Result<File> {
    lock(&dir.join("setup.lock"), File::try_lock, PATIENCE)
}

pub fn running_folder(dir: &Path) -> PathBuf {
    dir.join("running")
}

/// A running call holds a lock on this file, which tells it from one whose process died.
pub fn running_marker(dir: &Path, id: Id) -> PathBuf {
    running_folder(dir).join(id.to_string())
}

pub fn mark_running(dir: &Path, id: Id) -> Result<File> {
    // The folder is mostly empty, so a vault that was copied here may have come without it.
    fs::create_dir_all(running_folder(dir)).at(dir)?;
    lock(&running_marker(dir, id), File::try_lock, Duration::from_secs(1))
}

pub fn is_running(dir: &Path, id: Id) -> bool {
    File::open(running_marker(dir, id)).is_ok_and(|file| file.try_lock_shared().is_err())
}

fn lock(path: &Path, take: fn(&File) -> std::result::Result<(), TryLockError>, wait: Duration) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
    let deadline = Instant::now() + wait;
    loop {
        match take(&file) {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).at(path),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Err(Error::Busy),
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
        }
    }
}
