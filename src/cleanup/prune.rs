//! Deletes excess backups, behind four gates.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Cleanup, TurnEnd};
use crate::config::Settings;

#[derive(Default)]
pub struct Pruning {
    /// With their sizes.
    pub deleted: BTreeMap<PathBuf, u64>,
    /// With the reason, for the log.
    pub failed: Vec<(PathBuf, String)>,
    pub capped: bool,
}

impl Cleanup {
    /// Deletes up to `room` of `excess`, which pairs each backup with its original.
    pub(super) fn prune(&self, settings: &Settings, end: &TurnEnd, excess: &[(&Path, &Path)], room: usize) -> Pruning {
        let mut pruning = Pruning::default();
        let mut doomed = Vec::new();
        for &(backup, original) in excess {
            match self.pass_gates(end, backup, original) {
                Err(reason) => pruning.failed.push((backup.to_owned(), reason.to_owned())),
                Ok(_) if doomed.len() == room => pruning.capped = true,
                Ok(size) => doomed.push((backup.to_owned(), size)),
            }
        }
        for (backup, size) in doomed {
            if settings.vault.enabled {
                pruning.failed.push((backup, "not-in-vault".to_owned()));
                continue;
            }
            match fs::remove_file(&backup) {
                Ok(()) => drop(pruning.deleted.insert(backup, size)),
                Err(error) => pruning.failed.push((backup, error.to_string())),
            }
        }
        pruning
    }

    /// The backup's size, if it may go.
    fn pass_gates(&self, end: &TurnEnd, backup: &Path, original: &Path) -> Result<u64, &'static str> {
        if !original.is_file() {
            return Err("no-original");
        }
        let found = fs::symlink_metadata(backup).ok().filter(fs::Metadata::is_file).ok_or("not-a-file")?;
        let resolved = end.sandbox.may_write(backup).map_err(|_| "sandbox")?;
        if !self.config.covers(&end.caller.workspace, &resolved) {
            return Err("protected");
        }
        Ok(found.len())
    }
}
