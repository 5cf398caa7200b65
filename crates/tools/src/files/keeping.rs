//! The file tools' use of the vault.

use std::path::PathBuf;
use std::sync::Arc;

use analysis::Analysis;
use base::messages::Text;
use guard::Settings;
use guard::undo::{Cover, brief_cover, shared_vault};
use vault::{Call, Checkpoint, Receipt, Vault};

use super::Sandbox;

/// Who calls a tool.
#[derive(Clone)]
pub struct ToolContext {
    pub sandbox: Sandbox,
    pub settings: Arc<Settings>,
    /// Whether the row `safekeep` is enabled.
    pub vault_row_runs: bool,
    /// For the receipt.
    pub call: Call,
}

impl ToolContext {
    pub fn has_vault(&self) -> bool {
        self.vault_row_runs && self.settings.vault.enabled
    }
}

/// The checkpoint before a change. Dropped unfinished, it is discarded, since the change was not made.
pub struct PendingChange {
    vault: Arc<Vault>,
    checkpoint: Option<Checkpoint>,
}

impl PendingChange {
    /// Keeps `paths`, which need not exist yet, or says why it cannot.
    pub fn before(command: &str, paths: &[PathBuf], caller: &ToolContext) -> Result<Self, Text> {
        if !caller.has_vault() {
            return Err(text!(files::vault_off));
        }
        let call = Call { command: Some(command.to_owned()), ..caller.call.clone() };
        let vault = shared_vault(&caller.settings).map_err(|error| error.text())?;
        let checkpoint =
            vault.checkpoint_paths(&caller.sandbox.workspace, paths, call).map_err(|error| error.text())?;
        // It only lets the call have a receipt if DSH dies.
        vault.declare(&checkpoint, &vault::Intent::default()).ok();
        Ok(Self { vault, checkpoint: Some(checkpoint) })
    }

    /// The part of a measured loss that undo would not bring back, or not for long, if any.
    pub fn lacks(&self, loss: &Analysis) -> Option<Text> {
        match Cover::of(&self.vault, self.checkpoint.as_ref()?, &guard::call::forecast(loss)) {
            Ok(Cover::Partial(uncovered)) => uncovered.describe(),
            Ok(Cover::Brief { quota }) => Some(brief_cover(quota)),
            Ok(_) => None,
            Err(error) => Some(text!(files::no_undo, reason = error.text())),
        }
    }

    /// The receipt, if there is anything to undo.
    pub fn finish(mut self) -> Option<Receipt> {
        self.vault.finish(self.checkpoint.take()?).ok().filter(|receipt| receipt.entries > 0)
    }
}

impl Drop for PendingChange {
    fn drop(&mut self) {
        // Retention removes one that stays.
        let _ = self.checkpoint.take().map(|checkpoint| self.vault.discard(checkpoint));
    }
}
