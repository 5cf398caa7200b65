//! Whether protection is on, what it leaves out, and what the vault's space is spent on.

use base::config::RowConfig;
use base::journal::counters::TALLY;
use base::messages::Text;
use bytesize::ByteSize;
use guard::undo::{Report, Status, Surface};
use guard::{Settings, review};
use serde_json::{Value, json};
use vault::{Reason, Shortage, Usage};

use super::{Answer, Asker};

impl Asker<'_> {
    /// An open page asks every few seconds, so this looks at no project.
    pub(super) fn status(&self) -> Value {
        let vault = self.vault().and_then(|vault| Ok((vault.usage()?, vault.shortages(None)?)));
        let (vault_runs, vault_limits) = match (self.vault_off(), &vault) {
            (Some(reason), _) => (false, vec![reason]),
            (None, Err(error)) => (false, vec![text!(web::vault_broken, cause = error.text())]),
            (None, Ok((usage, shortages))) => (true, shortages.iter().map(|one| self.shortage(one, usage)).collect()),
        };
        let (review_runs, review_limits) = self.review_state();
        let reasons = [review_limits, vault_limits].concat();
        let protection = match review_runs || vault_runs {
            false => "off",
            true if reasons.is_empty() => "on",
            true => "partial",
        };
        json!({
            "protection": protection,
            "reasons": self.say_each(&reasons),
            "notices": self.say_each(&self.host.notices),
            "counters": TALLY.totals(&self.host.settings.data_dir),
            "vault": vault.ok().map(|(usage, _)| usage),
        })
    }

    /// What `/safekeep` says in the session that the request names.
    pub(super) fn project(&self) -> Answer {
        let Some(workspace) = &self.host.workspace else { return Ok(Value::Null) };
        let Report { verdict, gaps, losses, remarks } =
            Status::of(&self.host.settings, workspace)?.report(Surface::Chat);
        Ok(json!({
            "verdict": self.say(verdict),
            "gaps": self.say_each(&gaps),
            "losses": self.say_each(&losses),
            "remarks": self.say_each(&remarks),
        }))
    }

    pub(super) fn spending(&self) -> Answer {
        let vault = self.vault()?;
        // Retention may sweep a listing away meanwhile, which only looks like damage.
        let spending = vault.spending().or_else(|_| vault.spending())?;
        let mut answer = json!(spending);
        answer["largest"] =
            spending.largest.iter().map(|(path, bytes)| json!({ "path": self.say(path), "bytes": bytes })).collect();
        Ok(answer)
    }

    /// Why no checkpoint is taken, if none is.
    pub(super) fn vault_off(&self) -> Option<Text> {
        if !self.host.rows.contains_key(Settings::ROW) {
            return Some(text!(web::vault_row_off));
        }
        (!self.host.settings.vault.enabled).then(|| text!(web::vault_off))
    }

    fn shortage(&self, Shortage { reason, files, free }: &Shortage, usage: &Usage) -> Text {
        let effect = match files.as_slice() {
            [] => text!(web::short_for_new),
            [path] => text!(web::short_for_file, path = path),
            [path, ..] => text!(web::short_for_files, count = files.len(), path = path),
        };
        let floor = ByteSize(self.host.settings.vault.min_free);
        match reason {
            Reason::DiskFull => text!(web::short_of_disk, free = ByteSize(*free), floor = floor, effect = effect),
            _ => {
                let (used, quota) = (ByteSize(usage.bytes), ByteSize(usage.quota));
                text!(web::short_of_quota, used = used, quota = quota, effect = effect)
            }
        }
    }

    /// Whether commands are reviewed at all, and what keeps that from being complete.
    fn review_state(&self) -> (bool, Vec<Text>) {
        let Some(config) = self.config_in_force::<review::Config>() else {
            return (false, vec![text!(web::review_row_off, row = review::Config::ROW)]);
        };
        if !config.enabled {
            return (false, vec![text!(web::review_off)]);
        }
        let limits = [
            (!config.presets.is_empty()).then(|| text!(web::review_presets, presets = config.presets.join(", "))),
            (!config.breaker.enabled).then(|| text!(web::breaker_off)),
        ];
        (true, limits.into_iter().flatten().collect())
    }

    fn say_each(&self, texts: &[Text]) -> Vec<String> {
        texts.iter().map(|text| self.say(text)).collect()
    }
}
