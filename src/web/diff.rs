//! A file of a receipt as it was before the call, against what is on disk now.

use guard::undo::Diff;
use serde_json::json;
use vault::{EntryQuery, Error, Id};

use super::{Answer, Asker};

impl Asker<'_> {
    pub(super) fn diff(&self, id: Id, entry: u32) -> Answer {
        let vault = self.vault()?;
        let found = vault.entries(id, &EntryQuery { from: entry, limit: Some(1), change: None })?.pop();
        let entry = found.filter(|found| found.id == entry).ok_or(Error::UnknownEntry { id, entry })?;
        let Diff { hunks, note } = match entry.git {
            true => Diff { hunks: Vec::new(), note: Some(text!(web::diff_secret)) },
            false => Diff::between(&vault, &entry.path, id.into(), None),
        };
        Ok(json!({ "hunks": hunks, "note": note.map(|note| self.say(note)) }))
    }
}
