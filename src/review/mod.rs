//! Decides whether a command may run, from its measured stakes and, where those leave a doubt, the model's word.

mod call;
mod case;
mod config;
mod excerpt;
mod launch;
mod memory;
mod patterns;
mod prompt;
pub mod undo;
pub mod wording;

use std::path::PathBuf;
use std::{fs, io};

pub use call::{Action, Call, Caller, Input};
pub use case::{Case, Situation, Step};
pub use config::Config;
pub use launch::{Launch, PersistentShell};
pub use memory::{DENIALS, Fingerprint};
use serde_json::json;

use crate::journal::audit::{self, Entry};
use crate::journal::{self, Log};
use crate::shell::Word;

/// The row as it is loaded: its config, the verdicts it remembers, and its logs. A log that cannot be written never
/// changes a decision.
pub struct Reviewer {
    pub config: Config,
    data_dir: PathBuf,
    verdicts: memory::Verdicts,
}

impl Reviewer {
    pub fn new(config: Config, data_dir: PathBuf) -> Self {
        Self { config, data_dir, verdicts: memory::Verdicts::default() }
    }

    /// Rewrites `loaded.json`, by which users check that the row is running.
    pub fn announce(&self, has_llm: bool, has_approval: bool) -> io::Result<()> {
        let config = &self.config;
        let loaded = json!({
            "at": journal::timestamp(),
            "pid": std::process::id(),
            "version": env!("CARGO_PKG_VERSION"),
            "enabled": config.enabled,
            "shellTools": config.shell_tools,
            "failureMode": config.failure_mode,
            "onDestructive": config.on_destructive,
            "hasLlm": has_llm,
            "hasApproval": has_approval,
            "judge": config.judge,
            "presets": config.presets,
            "guardDeletions": config.breaker.enabled,
        });
        fs::create_dir_all(&self.data_dir)?;
        let file = tempfile::NamedTempFile::new_in(&self.data_dir)?;
        serde_json::to_writer_pretty(&file, &loaded)?;
        file.persist(self.data_dir.join("loaded.json"))?;
        Ok(())
    }

    pub fn trace(&self, tag: &str, detail: impl FnOnce() -> String) {
        if self.config.trace {
            self.write_trace(tag, &detail());
        }
    }

    /// A fault of our own is traced even while `trace` is off.
    pub fn record_fault(&self, tag: &str, entry: Entry, error: String) {
        self.write_trace(tag, &format!("{} {error}", entry.tool));
        self.record(&Entry { error: Some(error), ..entry });
    }

    fn write_trace(&self, tag: &str, detail: &str) {
        Log::new(self.data_dir.join("trace.log")).append(&format!("{} {tag} {detail}", journal::timestamp())).ok();
    }

    /// A line for the audit log, with no judgement in it yet.
    pub fn entry(&self, call: &Call, action: audit::Action) -> Entry {
        Entry {
            command: self.shorten(call),
            verdict: call.analysis().map(|analysis| analysis.verdict),
            cwd: Some(Word::from(call.cwd().unwrap_or(&call.workspace).as_path()).to_string()),
            ..Entry::new(call.caller.session.clone(), call.tool.clone(), action)
        }
    }

    pub fn record(&self, entry: &Entry) {
        self.trace("decision", || json!({ "action": entry.action, "answer": entry.answer }).to_string());
        if self.config.audit {
            audit::append(&self.data_dir, entry).ok();
        }
    }

    fn shorten(&self, call: &Call) -> String {
        excerpt::excerpt(&call.text, &case::dangerous_spans(self, call), self.config.max_command_chars)
    }
}
