//! What each turn of a conversation did to files.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use vault::{Change, Result, Turn, Vault};

use super::standing::{Counts, Undone, lost_paths};
use super::{Answer, Asker};

impl Asker<'_> {
    /// Differs whenever a page that shows calls should ask again.
    pub(super) fn revision(&self) -> Answer {
        let last_change = self.vault_if_any()?.map(|vault| vault.last_change()).transpose()?;
        Ok(json!(format!("{:?} {}", last_change.flatten(), self.vault_off().is_some())))
    }

    /// By number. A turn that changed nothing is left out.
    pub(super) fn turn_summaries(&self, session: &str, numbers: &[u32]) -> Answer {
        let Some(vault) = self.vault_if_any()? else { return Ok(json!({})) };
        let mut summaries = BTreeMap::new();
        for number in numbers {
            if let Some(turn) = vault.turn(self.owner_of_turn(session, *number), Some(*number))? {
                summaries.insert(number, self.summarize(&vault, &turn)?);
            }
        }
        Ok(json!(summaries))
    }

    /// A branch goes on counting where the session that it came from left off.
    pub(super) fn owner_of_turn<'a>(&'a self, session: &'a str, number: u32) -> &'a str {
        let ancestors = self.host.inherited.iter().take_while(|turns| number <= turns.through);
        ancestors.last().map_or(session, |turns| &turns.session)
    }

    fn summarize(&self, vault: &Vault, turn: &Turn) -> Result<Value> {
        let lost = lost_paths(vault, &turn.calls)?;
        let mut counts = Counts::default();
        // A file that the person edited meanwhile comes twice.
        for stretches in vault.changes(&turn.calls)?.chunk_by(|one, other| one.path == other.path) {
            let change = match (stretches[0].change, stretches[stretches.len() - 1].change) {
                (_, Change::Vanished) => Change::Vanished,
                (first, _) => first,
            };
            *counts.of(change) += u64::from(!lost.contains(&stretches[0].path));
        }
        let rewound = match turn.rewound_by {
            None => Undone::No,
            Some(_) if turn.rewound_in_part => Undone::Partly,
            Some(_) => Undone::Wholly,
        };
        Ok(json!({
            "id": turn.id,
            "latest": turn.calls.last().map(|call| call.id),
            "counts": counts,
            "loss": self.describe_losses(&turn.calls, &vault.losses(&turn.calls)?, &turn.calls[0].workspace),
            "rewound": rewound,
            "rewoundBy": turn.rewound_by,
        }))
    }
}
