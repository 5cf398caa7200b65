//! Keeps writers of one file apart, across processes and whatever DSH home they use.

use std::ffi::{OsStr, OsString};
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::thread;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::files::folder::{Folder, Identity, Open, optional};

const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(5);
/// Windows denies opening a file in the moment between its deletion and the closing of its last handle.
const DENIALS_TOLERATED: u32 = if cfg!(windows) { 20 } else { 0 };

/// A locked file beside the target, which is itself replaced and so cannot carry the lock. The system releases it if
/// we are killed, and the next writer takes over what we left.
pub struct Lock<'a> {
    folder: &'a Folder,
    name: OsString,
    _held: File,
}

impl<'a> Lock<'a> {
    pub fn acquire(folder: &'a Folder, target: &OsStr) -> io::Result<Self> {
        let name = companion(target, "lock");
        let deadline = Instant::now() + PATIENCE;
        let mut denials = 0;
        loop {
            match Self::attempt(folder, &name, deadline) {
                Ok(Some(held)) => return Ok(Self { folder, name, _held: held }),
                Ok(None) if Instant::now() < deadline => {}
                Ok(None) => return Err(ErrorKind::ResourceBusy.into()),
                Err(error) if error.kind() == ErrorKind::PermissionDenied && denials != DENIALS_TOLERATED => {
                    denials += 1;
                    thread::sleep(POLL);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// `None` if the last holder removed the file while we waited for it.
    fn attempt(folder: &Folder, name: &OsStr, deadline: Instant) -> io::Result<Option<File>> {
        let file = folder.file(name, Open::Ensure)?;
        wait_until(&file, deadline)?;
        let Some(named) = optional(folder.file(name, Open::Read))? else { return Ok(None) };
        Ok((Identity::of(&named)?.id == Identity::of(&file)?.id).then_some(file))
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // The lock ends with its handle, so a file that stays blocks nobody.
        let _ = self.folder.remove_file(&self.name);
    }
}

/// Locks an open file until it is closed.
pub fn lock_file(file: &File) -> io::Result<()> {
    wait_until(file, Instant::now() + PATIENCE)
}

fn wait_until(file: &File, deadline: Instant) -> io::Result<()> {
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => return Err(ErrorKind::ResourceBusy.into()),
            Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => return Err(error),
            // Some network file systems have no locks. Writes there are still atomic.
            _ => return Ok(()),
        }
    }
}

/// The fixed name of a helper file of `target`: short however long that is, and the same in any letter case.
pub fn companion(target: &OsStr, role: &str) -> OsString {
    let digest = Sha256::digest(target.to_string_lossy().to_lowercase());
    format!(".safekeep-{}.{role}", hex::encode(&digest[..8])).into()
}
