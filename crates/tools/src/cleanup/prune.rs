//! Deletes excess backups, behind four gates and through the vault.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use base::config::RowConfig;
use guard::Settings;
use vault::{Call, Id, Intent, Reason, Vault};

use super::{Cleanup, TurnEnd};

#[derive(Default)]
pub struct Pruning {
    /// With their sizes.
    pub deleted: BTreeMap<PathBuf, u64>,
    /// With the reason, for the log.
    pub failed: Vec<(PathBuf, String)>,
    pub capped: bool,
    /// What `undo` takes to bring them back.
    pub receipt: Option<Id>,
}

impl Cleanup {
    /// Deletes up to `room` of `excess`, which pairs each backup with its original.
    pub(super) fn prune(&self, settings: &Settings, end: &TurnEnd, excess: &[(&Path, &Path)], room: usize) -> Pruning {
        let mut pruning = Pruning::default();
        let mut doomed = BTreeMap::new();
        for &(backup, original) in excess {
            match self.pass_gates(end, backup, original) {
                Err(reason) => pruning.failed.push((backup.to_owned(), reason.to_owned())),
                Ok(_) if doomed.len() == room => pruning.capped = true,
                Ok(size) => drop(doomed.insert(backup.to_owned(), size)),
            }
        }
        if !settings.vault.enabled {
            pruning.delete(std::mem::take(&mut doomed));
        } else if !doomed.is_empty()
            && let Err(error) = pruning.delete_once_kept(settings, end, &mut doomed)
        {
            self.log_failure(end, "vault-failed", error);
        }
        pruning.failed.extend(doomed.into_keys().map(|backup| (backup, "not-in-vault".to_owned())));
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

impl Pruning {
    /// Leaves in `doomed` the files that the vault could not take.
    fn delete_once_kept(
        &mut self,
        settings: &Settings,
        end: &TurnEnd,
        doomed: &mut BTreeMap<PathBuf, u64>,
    ) -> vault::Result<()> {
        let session = Some(end.caller.session.clone());
        let tool = Some(super::Config::ROW.to_owned());
        let call = Call { session, tool, turn: Some(end.turn), ..Call::default() };
        let vault = Vault::open(&settings.vault)?;
        let checkpoint =
            vault.checkpoint_paths(&end.caller.workspace, &Vec::from_iter(doomed.keys().cloned()), call)?;
        // A hard link is enough for a file that is only deleted.
        let linked = checkpoint.uncovered.gaps.iter().filter(|gap| gap.reason == Reason::LinkedOnly);
        let mut kept: HashSet<PathBuf> = linked.map(|gap| gap.path.clone()).collect();
        kept.extend(vault.held(checkpoint.id)?.into_iter().map(|file| file.path));
        vault.declare(&checkpoint, &Intent { disposable: doomed.keys().cloned().collect(), ..Intent::default() })?;
        self.delete(doomed.extract_if(.., |backup, _| kept.contains(backup)));
        self.receipt = Some(vault.finish(checkpoint)?.id);
        Ok(())
    }

    fn delete(&mut self, files: impl IntoIterator<Item = (PathBuf, u64)>) {
        for (backup, size) in files {
            match fs::remove_file(&backup) {
                Ok(()) => drop(self.deleted.insert(backup, size)),
                Err(error) => self.failed.push((backup, error.to_string())),
            }
        }
    }
}
