//! Whether protection is on, and what it has done.

use base::config::{FormValues, RowConfig};
use base::journal::audit;
use base::journal::audit::{Action, Query};
use base::journal::counters::TALLY;
use base::messages::Text;
use guard::{Settings, review};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Asker, Page};

const AUDIT_PAGE: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AuditQuery {
    text: Option<String>,
    actions: Vec<Action>,
    offset: u32,
}

impl Asker<'_> {
    pub(super) fn status(&self) -> Value {
        let data_dir = &self.host.settings.data_dir;
        let usage = self.vault().and_then(|vault| vault.usage());
        let vault_off =
            self.vault_off().or_else(|| Some(text!(web::vault_broken, cause = usage.as_ref().err()?.text())));
        let (review_runs, review_limits) = self.review_state();
        let protection = match (review_runs, &vault_off) {
            (false, Some(_)) => "off",
            (true, None) if review_limits.is_empty() => "on",
            _ => "partial",
        };
        json!({
            "protection": protection,
            "reasons": review_limits.iter().chain(&vault_off).map(|reason| self.say(reason)).collect::<Vec<_>>(),
            "notices": self.host.notices.iter().map(|notice| self.say(notice)).collect::<Vec<_>>(),
            "counters": TALLY.totals(data_dir),
            "vault": usage.ok(),
        })
    }

    /// Why no checkpoint is taken, if none is.
    pub(super) fn vault_off(&self) -> Option<Text> {
        if !self.host.rows.contains_key(Settings::ROW) {
            return Some(text!(web::vault_row_off));
        }
        (!self.host.settings.vault.enabled).then(|| text!(web::vault_off))
    }

    /// Whether commands are reviewed at all, and what keeps that from being complete.
    fn review_state(&self) -> (bool, Vec<Text>) {
        let row = review::Config::ROW;
        let Some(written) = self.host.rows.get(row) else {
            return (false, vec![text!(web::review_row_off, row = row)]);
        };
        let values = FormValues::load(&self.host.settings.data_dir).unwrap_or_default();
        let config = review::Config::read(&values.over(row, written.clone())).config;
        if !config.enabled {
            return (false, vec![text!(web::review_off)]);
        }
        let limits = [
            (!config.presets.is_empty()).then(|| text!(web::review_presets, presets = config.presets.join(", "))),
            (!config.breaker.enabled).then(|| text!(web::breaker_off)),
        ];
        (true, limits.into_iter().flatten().collect())
    }

    pub(super) fn audit(&self, AuditQuery { text, actions, offset }: AuditQuery) -> Answer {
        let query = Query { text, actions, session: None, offset: offset as usize, limit: Some(AUDIT_PAGE as usize) };
        let found = audit::read(&self.host.settings.data_dir, &query)
            .map_err(|cause| text!(web::audit_unreadable, cause = cause))?;
        Ok(json!(Page { items: found.entries, offset, page_size: AUDIT_PAGE, total: found.total as u64 }))
    }
}
