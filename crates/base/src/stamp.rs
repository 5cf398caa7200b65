//! Enough of a file's metadata to tell that it changed.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<SystemTime>,
}

impl Stamp {
    /// Of a file or a link, which is not followed. `None` for a folder, or if nothing can be seen there.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok().filter(|metadata| !metadata.is_dir())?;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok() })
    }
}

/// `None` if the disk will not say.
pub fn is_gone(path: &Path) -> Option<bool> {
    match fs::symlink_metadata(path) {
        Ok(_) => Some(false),
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory).then_some(true),
    }
}
