//! A conversation's receipts, and the files of one.

use base::journal::mask_secrets;
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{Entry, EntryQuery, Error, Id, Query, Receipt, Record, Result, Vault};

use super::standing::{Counts, lost_entries, reversal};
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
    /// Only paths that have this, in any letter case.
    #[serde(default)]
    text: String,
}

impl Asker<'_> {
    pub(super) fn timeline(&self, filter: &Filter) -> Answer {
        let nothing = Page { items: Vec::new(), offset: 0, page_size: RECEIPT_PAGE, total: 0 };
        let mut page = json!(self.vault_if_any()?.map_or(Ok(nothing), |vault| self.receipts(&vault, filter))?);
        page["vaultOff"] = json!(self.vault_off().map(|reason| self.say(reason)));
        Ok(page)
    }

    fn receipts(&self, vault: &Vault, filter: &Filter) -> Result<Page<Value>> {
        let query = Query { changed: true, lost: filter.losses_only, ..self.conversation(&filter.session) };
        let total = vault.count(&query)?;
        let offset = match filter.around {
            Some(id) => {
                let from_it_back = vault.count(&Query { before: id.checked_add(1), ..query })?;
                total.saturating_sub(from_it_back) as u32 / RECEIPT_PAGE * RECEIPT_PAGE
            }
            None => filter.offset,
        };
        let records = vault.list(&Query { limit: Some(offset.saturating_add(RECEIPT_PAGE)), ..query })?;
        let items = records.iter().skip(offset as usize).map(|record| self.receipt(vault, record));
        Ok(Page { items: items.collect::<Result<_>>()?, offset, page_size: RECEIPT_PAGE, total })
    }

    fn receipt(&self, vault: &Vault, record: &Record) -> Result<Value> {
        let Record { id, time, origin, call, receipt, workspace, .. } = record;
        let receipt = receipt.as_ref().ok_or(Error::NoReceipt(*id))?;
        let mut counts = Counts { vanished: receipt.vanished, changed: receipt.changed, appeared: receipt.appeared };
        for entry in lost_entries(vault, record)?.iter().filter(|entry| !entry.folder) {
            let count = counts.of(entry.change);
            *count = count.saturating_sub(1);
        }
        let calls = std::slice::from_ref(record);
        let losses = vault.losses(calls)?;
        let reversal = reversal(vault, record, &losses)?;
        Ok(json!({
            "id": id,
            "time": time,
            "origin": origin,
            "turn": call.turn,
            "prompt": call.prompt,
            "tool": call.tool,
            "command": call.command.as_deref().map(mask_secrets),
            "verdict": call.verdict,
            "bySubagent": call.session.as_deref() != call.family(),
            "counts": counts,
            "loss": self.describe_losses(calls, &losses, workspace),
            "uncovered": receipt.uncovered.describe().map(|gaps| self.say(gaps)),
            "overlapped": receipt.overlapped,
            "undone": reversal.undone,
            "left": { "total": reversal.left, "examples": reversal.examples },
        }))
    }

    pub(super) fn entries(&self, &EntryPage { id, offset, ref text }: &EntryPage) -> Answer {
        let vault = self.vault()?;
        let record = vault.record(id)?;
        let listed = count_listed(&vault, id, record.receipt.as_ref().ok_or(Error::NoReceipt(id))?)?;
        let read = |from: u32, limit: u32| vault.entries(id, &EntryQuery { from, limit: Some(limit), change: None });
        let name = |entry: &Entry| self.path(&entry.path, &record.workspace);
        let (entries, total): (Vec<Entry>, u64) = if text.is_empty() {
            (read(offset, listed.saturating_sub(offset).min(ENTRY_PAGE))?, listed.into())
        } else {
            let folded = |text: &str| text.to_lowercase().replace('\\', "/");
            let text = folded(text);
            let mut found = read(0, listed)?;
            found.retain(|entry| folded(&name(entry)).contains(&text));
            let total = found.len() as u64;
            (found.into_iter().skip(offset as usize).take(ENTRY_PAGE as usize).collect(), total)
        };
        let are_back = vault.are_back(id, &entries)?;
        let may_be_undone = are_back.contains(&true) && vault.was_gone_back_on(id)?;
        let describe = |(entry, is_back): (&Entry, bool)| {
            json!({
                "id": entry.id,
                "path": name(entry),
                "change": entry.change,
                "bytes": entry.bytes,
                "lost": entry.lost,
                "back": is_back && (entry.lost || may_be_undone),
                "folder": entry.folder,
                "uncovered": entry.uncovered.map(|reason| self.say(reason.describe())),
            })
        };
        let items = entries.iter().zip(are_back).map(describe).collect();
        Ok(json!(Page { items, offset, page_size: ENTRY_PAGE, total }))
    }
}

/// How many entries a list has: the files and whatever else was lost, or else the folders. They come first.
fn count_listed(vault: &Vault, id: Id, receipt: &Receipt) -> Result<u32> {
    let files = (receipt.vanished + receipt.changed + receipt.appeared) as u32;
    // A lost folder is one that the vault could not look into.
    let limit = (files > 0).then_some(receipt.uncovered.count as u32);
    let rest = vault.entries(id, &EntryQuery { from: files, limit, change: None })?;
    let is_listed = |entry: &&Entry| !entry.git && (files == 0 || entry.lost || !entry.folder);
    Ok(files + rest.iter().take_while(is_listed).count() as u32)
}
