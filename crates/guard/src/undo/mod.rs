//! The vault as a session meets it: a checkpoint and a receipt around each call, and the ways to take one back.

mod commands;
mod cover;
mod diff;
mod notices;
mod proposal;
mod recorder;
mod status;
mod tool;
mod turns;
mod when;
mod wording;
mod words;

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use base::messages::Text;
pub use commands::{Asking, COMMANDS, calls_to_diff, describe_versions};
pub use cover::{Cover, brief_cover, past_quota};
pub use diff::{Diff, Patch};
pub use notices::on_prompt;
use parking_lot::Mutex;
pub use proposal::{Outcome, Proposal, advice, verdict};
pub use recorder::Recorder;
pub use status::{Report, Status, Unprotected};
pub use tool::TOOLS;
pub use turns::{note_prompt, prompt_of, turn_summary};
use vault::Vault;
pub use when::parse_time;
pub use wording::{Surface, describe_loss, open_losses, skips};
pub use words::{is_meant_as_id, quote};

use crate::Settings;
use crate::call::Caller;

/// Its presence says that the user has been told what the vault copies.
const INTRODUCED: &str = "vault-notice-shown";

/// The vault of this process, opened again whenever the settings have changed.
pub fn shared_vault(settings: &Arc<Settings>) -> vault::Result<Arc<Vault>> {
    static OPEN: Mutex<Option<(Arc<Settings>, Arc<Vault>)>> = Mutex::new(None);
    let mut open = OPEN.lock();
    match &*open {
        // The user may have deleted its folder.
        Some((known, vault)) if Arc::ptr_eq(known, settings) && exists(settings) => Ok(vault.clone()),
        _ => Ok(open.insert((settings.clone(), Vault::open_resident(&settings.vault)?)).1.clone()),
    }
}

/// The vault, once the calls in `workspace` that DSH did not survive have their receipts. It never creates one.
pub fn vault_for(settings: &Arc<Settings>, workspace: &Path) -> vault::Result<Option<Arc<Vault>>> {
    let vault = exists(settings).then(|| shared_vault(settings)).transpose()?;
    if let Some(vault) = &vault {
        // What else the vault holds must stay within reach. The next use tries again.
        vault.finish_interrupted(Some(workspace)).ok();
    }
    Ok(vault)
}

/// Drops what is too old or over the quota, if that is due. It never creates a vault.
pub fn retain(settings: &Arc<Settings>) -> vault::Result<()> {
    if exists(settings) { shared_vault(settings)?.retain_if_due().map(drop) } else { Ok(()) }
}

/// The first-use notice, for the first caller in any process.
pub fn introduce(settings: &Settings) -> Option<Text> {
    if !settings.vault.enabled {
        return None;
    }
    fs::create_dir_all(&settings.data_dir).and_then(|()| File::create_new(settings.data_dir.join(INTRODUCED))).ok()?;
    let place = match &settings.vault.store_dir {
        Some(dir) => text!(undo::place_given, path = dir),
        None => text!(undo::place_default, path = settings.vault.vault_dir()),
    };
    Some(text!(undo::first_use, place = place, quota = bytesize::ByteSize(settings.vault.quota)))
}

fn exists(settings: &Settings) -> bool {
    settings.vault.vault_dir().exists()
}

/// How the vault records that `caller` used `tool`.
fn recorded_call(caller: &Caller, tool: &str) -> vault::Call {
    vault::Call {
        session: Some(caller.session.clone()),
        root_session: Some(caller.root_session.clone()),
        turn: caller.turn,
        prompt: prompt_of(&caller.root_session, caller.turn),
        tool: Some(tool.to_owned()),
        call_id: caller.call_id.clone(),
        ..vault::Call::default()
    }
}
