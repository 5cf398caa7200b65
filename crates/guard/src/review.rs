//! The row `destructive-command-review`: its config, and the judge and the logs that go by it.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use base::config::{Fields, RowConfig};
use base::journal;
use serde_json::json;

use crate::call::Rules;
use crate::consent::Logbook;
use crate::judge::Judge;
use crate::{breaker, judge};

#[derive(Clone, Debug)]
pub struct Config {
    pub enabled: bool,
    pub presets: Vec<String>,
    pub skip_when_auto_preset: bool,
    pub rules: Arc<Rules>,
    pub judge: judge::Config,
    pub audit: bool,
    pub trace: bool,
    pub breaker: breaker::Config,
}

impl RowConfig for Config {
    const ROW: &'static str = "destructive-command-review";

    fn from_fields(fields: &mut Fields) -> Self {
        Self {
            enabled: fields.bool("enabled", true),
            presets: fields.strings("presets", &[]),
            skip_when_auto_preset: fields.bool("skipWhenAutoPreset", true),
            rules: Arc::new(Rules::from_fields(fields)),
            judge: judge::Config::from_fields(fields),
            audit: fields.bool("audit", true),
            trace: fields.bool("trace", false),
            breaker: breaker::Config::from_fields(fields),
        }
    }
}

impl Config {
    /// Whether review and the breaker act under this permission preset.
    pub fn acts_under(&self, preset: Option<&str>) -> bool {
        let is_listed = self.presets.is_empty() || self.presets.iter().any(|listed| Some(listed.trim()) == preset);
        is_listed && !(self.skip_when_auto_preset && preset == Some("auto"))
    }
}

/// The row as it is loaded.
pub struct Reviewer {
    pub config: Config,
    pub log: Arc<Logbook>,
    pub judge: Arc<Judge>,
}

impl Reviewer {
    pub fn new(config: Config, data_dir: PathBuf) -> Self {
        let log = Arc::new(Logbook { data_dir, audits: config.audit, traces: config.trace });
        Self { judge: Arc::new(Judge::new(config.judge.clone(), log.clone())), log, config }
    }

    /// Rewrites `loaded.json`, by which users check that the row is running.
    pub fn announce(&self, has_llm: bool, has_approval: bool) -> io::Result<()> {
        let config = &self.config;
        let loaded = json!({
            "at": journal::timestamp(),
            "pid": std::process::id(),
            "version": env!("CARGO_PKG_VERSION"),
            "enabled": config.enabled,
            "shellTools": config.rules.shell_tools,
            "failureMode": config.judge.failure_mode,
            "onDestructive": config.judge.on_destructive,
            "hasLlm": has_llm,
            "hasApproval": has_approval,
            "judge": config.judge.kind,
            "presets": config.presets,
            "guardDeletions": config.breaker.enabled,
        });
        fs::create_dir_all(&self.log.data_dir)?;
        let file = tempfile::NamedTempFile::new_in(&self.log.data_dir)?;
        serde_json::to_writer_pretty(&file, &loaded)?;
        file.persist(self.log.data_dir.join("loaded.json"))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_rests_under_the_preset_auto_unless_told_otherwise() {
        let acts = |config| ["auto", "other"].map(|preset| Config::read(&config).config.acts_under(Some(preset)));
        assert_eq!(acts(json!({})), [false, true]);
        assert_eq!(acts(json!({ "skipWhenAutoPreset": false, "presets": ["auto"] })), [true, false]);
    }
}
