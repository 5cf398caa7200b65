//! Copies a workspace ahead of its calls, and goes on with what a call had no time for.

use std::path::Path;
use std::sync::{Arc, Weak};

use base::replaceable::UserDirs;

use super::backlog::Until;
use super::capture::Mode;
use super::checkpoint::Subject;
use super::{Forecast, Origin, Result, SILENT, Settings, Vault, index, scope};

/// After this many rounds that leave no less to do, files are appearing faster than they are copied.
const MAX_FRUITLESS_ROUNDS: u32 = 20;

impl Vault {
    /// As [`Vault::open`], for a process that lives on between calls, and so can copy in the background.
    pub fn open_resident(settings: &Settings) -> Result<Arc<Self>> {
        let vault = Self::open(settings)?;
        Ok(Arc::new_cyclic(|this| Self { this: Some(this.clone()), ..vault }))
    }

    /// Whether a checkpoint of all of this workspace has been taken, and is still kept.
    pub fn knows(&self, workspace: &Path) -> Result<bool> {
        let workspace = index::path_blob(&scope::resolve(&base::paths::real(workspace)));
        let query = "SELECT 1 FROM checkpoints WHERE workspace = ? AND origin = ? LIMIT 1";
        Ok(!self.index()?.rows(query, (workspace, index::json(&Origin::Workspace)), |_| Ok(()))?.is_empty())
    }

    /// Starts copying a workspace in the background, unless that is under way. It takes no checkpoint and no id.
    pub fn copy_ahead(&self, workspace: &Path, user_dirs: &UserDirs) {
        let Some(this) = self.this.clone().filter(|_| self.settings.enabled) else { return };
        let subject = Subject::of_command(&self.settings, workspace, user_dirs, &Forecast::default());
        let workspace = subject.workspace.clone();
        if !self.backlog.workspaces.lock().insert(workspace.clone()) {
            return;
        }
        let backlog = self.backlog.clone();
        let under_way = Until(move || {
            backlog.workspaces.lock().remove(&workspace);
        });
        // Whatever stops it, the next call does the work itself, and reports it.
        let _ = std::thread::Builder::new().name("safekeep-vault".into()).spawn(move || {
            let _under_way = under_way;
            work_off(&this, &subject)
        });
    }

    /// Whether the background is at work on any workspace.
    pub fn is_copying(&self) -> bool {
        !self.backlog.workspaces.lock().is_empty()
    }
}

fn work_off(this: &Weak<Vault>, subject: &Subject) -> Result<()> {
    let mut mode = Mode::AheadSmall;
    let mut least_left = u64::MAX;
    let mut fruitless_rounds = 0;
    while let Some(vault) = this.upgrade().filter(|_| fruitless_rounds < MAX_FRUITLESS_ROUNDS) {
        vault.backlog.give_way();
        let _small_files = (mode == Mode::AheadSmall).then(|| vault.backlog.work_on_small_files());
        // Opening the index would bring back a vault that the user has deleted.
        if !vault.dir.exists() {
            break;
        }
        let (captured, ()) = vault.capture(&vault.index()?, subject, mode, None, SILENT, |_, _| Ok(()))?;
        let left = captured.left.small + captured.left.large;
        if left == 0 {
            break;
        }
        mode = if captured.left.small == 0 { Mode::AheadLarge } else { Mode::AheadSmall };
        fruitless_rounds = if left < least_left { 0 } else { fruitless_rounds + 1 };
        least_left = least_left.min(left);
    }
    Ok(())
}
