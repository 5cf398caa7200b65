//! A session's receipts, and the files of one.

use base::journal::mask_secrets;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vault::{Entry, EntryQuery, Error, Id, Query, Record, Result, TakenBack, Vault};

use super::{Answer, Asker, Page};

const RECEIPT_PAGE: u32 = 30;
const ENTRY_PAGE: u32 = 50;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Filter {
    session: String,
    #[serde(default)]
    losses_only: bool,
    #[serde(default)]
    offset: u32,
    /// In place of `offset`: the page that has this receipt.
    around: Option<Id>,
}

#[derive(Deserialize)]
pub struct EntryPage {
    id: Id,
    #[serde(default)]
    offset: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Undone {
    No,
    Partly,
    Wholly,
}

/// Chosen files, conflicts and gaps leave some of a receipt standing, so the disk is asked.
pub fn undone(vault: &Vault, record: &Record) -> Result<Undone> {
    let TakenBack { files, back, .. } = vault.taken_back(record)?;
    Ok(match back {
        0 if files > 0 || record.undone_by.is_none() => Undone::No,
        _ if back < files => Undone::Partly,
        _ => Undone::Wholly,
    })
}

impl Asker<'_> {
    pub(super) fn timeline(&self, filter: &Filter) -> Answer {
        let vault = self.vault()?;
        let query =
            Query { session: Some(&filter.session), changed: true, lost: filter.losses_only, ..Query::default() };
        let total = vault.count(&query)?;
        let offset = match filter.around {
            Some(id) => {
                let from_it_back = vault.count(&Query { before: id.checked_add(1), ..query })?;
                total.saturating_sub(from_it_back) as u32 / RECEIPT_PAGE * RECEIPT_PAGE
            }
            None => filter.offset,
        };
        let records = vault.list(&Query { limit: Some(offset.saturating_add(RECEIPT_PAGE)), ..query })?;
        let describe = |record| self.receipt(&vault, record, &filter.session);
        let items = records.into_iter().skip(offset as usize).map(describe).collect::<Result<_>>()?;
        let mut page = json!(Page { items, offset, page_size: RECEIPT_PAGE, total });
        page["vaultOff"] = json!(self.vault_off().map(|reason| self.say(reason)));
        Ok(page)
    }

    fn receipt(&self, vault: &Vault, record: Record, session: &str) -> Result<Value> {
        let undone = undone(vault, &record)?;
        let Record { id, time, origin, call, receipt, .. } = record;
        let receipt = receipt.ok_or(Error::NoReceipt(id))?;
        Ok(json!({
            "id": id,
            "time": time,
            "origin": origin,
            "turn": call.turn,
            "tool": call.tool,
            "command": call.command.as_deref().map(mask_secrets),
            "verdict": call.verdict,
            "bySubagent": call.session.is_some_and(|caller| caller != session),
            "vanished": receipt.vanished,
            "changed": receipt.changed,
            "appeared": receipt.appeared,
            "loss": receipt.describe_loss().map(|loss| self.say(loss)),
            "uncovered": receipt.uncovered.describe().map(|gaps| self.say(gaps)),
            "overlapped": receipt.overlapped,
            "undone": undone,
        }))
    }

    pub(super) fn entries(&self, &EntryPage { id, offset }: &EntryPage) -> Answer {
        let vault = self.vault()?;
        let record = vault.record(id)?;
        let total = record.receipt.ok_or(Error::NoReceipt(id))?.entries;
        let describe = |entry: Entry| {
            json!({
                "id": entry.id,
                "path": self.path(&entry.path, &record.workspace),
                "change": entry.change,
                "bytes": entry.bytes,
                "lost": entry.lost,
                "folder": entry.folder,
                "git": entry.git,
                "uncovered": entry.uncovered.map(|reason| self.say(reason.describe())),
            })
        };
        let entries = vault.entries(id, &EntryQuery { from: offset, limit: Some(ENTRY_PAGE), change: None })?;
        Ok(json!(Page { items: entries.into_iter().map(describe).collect(), offset, page_size: ENTRY_PAGE, total }))
    }
}
