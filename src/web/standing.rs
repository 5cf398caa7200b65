//! How a call or a turn stands now: what it changed, what it lost, and how much of that is back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use vault::{Change, Entry, EntryQuery, Losses, Record, Result, Selection, Vault};

use super::Asker;

/// Files and links that changed without being lost. The lost ones are counted apart, as an approval counts them.
#[derive(Default, Serialize)]
pub struct Counts {
    pub vanished: u64,
    pub changed: u64,
    pub appeared: u64,
}

impl Counts {
    pub fn of(&mut self, change: Change) -> &mut u64 {
        match change {
            Change::Vanished => &mut self.vanished,
            Change::Changed => &mut self.changed,
            Change::Appeared => &mut self.appeared,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Undone {
    #[default]
    No,
    Partly,
    Wholly,
}

/// How far a call has been taken back.
#[derive(Default)]
pub struct Reversal {
    pub undone: Undone,
    /// How many files a partial undo has left, and the first few.
    pub left: u64,
    pub examples: Vec<String>,
}

/// Chosen files, conflicts and later undos leave some of a call standing, so the disk is asked.
pub fn reversal(vault: &Vault, record: &Record, losses: &Losses) -> Result<Reversal> {
    let has_loss = record.receipt.as_ref().is_some_and(|receipt| receipt.has_loss());
    let is_any_mended = has_loss && (losses.mended > 0 || losses.is_mended());
    if !is_any_mended && !vault.was_gone_back_on(record.id)? {
        return Ok(Reversal::default());
    }
    let taken = vault.taken_back(record)?;
    let left = taken.files - taken.back;
    let is_whole = left == 0 && losses.open_in_git.is_empty() && !has_more_than_files_left(vault, record, taken.files)?;
    Ok(match taken.back {
        _ if is_whole => Reversal { undone: Undone::Wholly, ..Reversal::default() },
        0 => Reversal::default(),
        _ => Reversal { undone: Undone::Partly, left, examples: taken.remaining },
    })
}

/// Git's state, or the folders of a call that changed nothing else.
fn has_more_than_files_left(vault: &Vault, record: &Record, files: u64) -> Result<bool> {
    if record.receipt.as_ref().is_some_and(|receipt| receipt.entries == files) {
        return Ok(false);
    }
    let plan = vault.plan_undo(record.id, &Selection::default())?;
    Ok(match files {
        0 => plan.steps.iter().any(|step| step.about.is_some() || !step.is_bookkeeping()) || !plan.skipped.is_empty(),
        _ => plan.steps.iter().any(|step| step.about.is_some()),
    })
}

pub fn lost_entries(vault: &Vault, record: &Record) -> Result<Vec<Entry>> {
    match record.receipt.as_ref().map_or(0, |receipt| receipt.lost) {
        0 => Ok(Vec::new()),
        // Losses come first.
        lost => vault.entries(record.id, &EntryQuery { limit: lost.try_into().ok(), ..EntryQuery::default() }),
    }
}

pub fn lost_paths(vault: &Vault, calls: &[Record]) -> Result<HashSet<PathBuf>> {
    let mut paths = HashSet::new();
    for call in calls {
        paths.extend(lost_entries(vault, call)?.into_iter().map(|entry| entry.path));
    }
    Ok(paths)
}

impl Asker<'_> {
    /// Null if none of `calls` lost anything.
    pub(super) fn describe_losses(&self, calls: &[Record], losses: &Losses, workspace: &Path) -> Value {
        let has_loss = |call: &&Record| call.receipt.as_ref().is_some_and(|receipt| receipt.has_loss());
        let Some(first) = calls.iter().find(has_loss) else { return Value::Null };
        let open = losses.open.iter().map(|loss| loss.call).chain(losses.open_in_git.iter().map(|(id, _)| *id)).next();
        json!({
            "receipt": open.unwrap_or(first.id),
            "missing": losses.open.len(),
            "back": losses.mended,
            "inGit": !losses.open_in_git.is_empty(),
            "unrecoverable": losses.describe_unrecoverable(workspace).map(|loss| self.say(loss)),
            "recoverable": losses.describe_recoverable(workspace).map(|loss| self.say(loss)),
        })
    }
}
