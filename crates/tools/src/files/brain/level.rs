//! How much `brain_write` may do: found by trying, since permissions cannot be read off reliably.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::files::failure::Cause;

const CACHE_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Refuses.
    L0,
    /// Returns the text for the user to paste.
    L1,
    /// Writes.
    L2,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["L0", "L1", "L2"][self as usize]
    }
}

/// Which of the two folders took a new file.
#[derive(Clone, Copy, Debug)]
pub struct Probed {
    pub workspace: bool,
    pub home: bool,
}

impl Probed {
    pub fn level(self) -> Level {
        match (self.workspace, self.home) {
            (true, true) => Level::L2,
            (true, false) => Level::L1,
            (false, _) => Level::L0,
        }
    }
}

pub struct Probes {
    home: PathBuf,
    cache: Mutex<HashMap<PathBuf, (Instant, Probed)>>,
}

impl Probes {
    pub fn new(home: PathBuf) -> Self {
        Self { home, cache: Mutex::default() }
    }

    pub fn of(&self, workspace: &Path) -> Probed {
        let mut cache = self.cache.lock();
        cache.retain(|_, (at, _)| at.elapsed() < CACHE_TIME);
        let probe = || (Instant::now(), Probed { workspace: is_writable(workspace), home: is_writable(&self.home) });
        cache.entry(workspace.to_owned()).or_insert_with(probe).1
    }

    pub fn forget(&self) {
        self.cache.lock().clear();
    }
}

/// A full or busy disk is no lack of permission: the write that follows will name it.
fn is_writable(folder: &Path) -> bool {
    match tempfile::Builder::new().prefix(".brain-probe-").suffix(".tmp").tempfile_in(folder) {
        Ok(_) => true,
        Err(error) => matches!(Cause::of(&error), Cause::DiskFull | Cause::Busy),
    }
}
