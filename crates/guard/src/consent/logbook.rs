//! `audit.jsonl` and `trace.log`. A log that cannot be written never changes a decision, so its errors are dropped.

use std::path::PathBuf;

use analysis::Word;
use base::journal::audit::{self, Entry};
use base::journal::{self, Log};
use serde_json::json;

use crate::call::Call;

pub struct Logbook {
    pub data_dir: PathBuf,
    pub audits: bool,
    pub traces: bool,
}

impl Logbook {
    pub fn trace(&self, tag: &str, detail: impl FnOnce() -> String) {
        if self.traces {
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
            command: call.shortened(),
            verdict: call.analysis().map(|analysis| analysis.verdict),
            cwd: Some(Word::from(call.cwd().unwrap_or(&call.workspace).as_path()).to_string()),
            ..Entry::new(call.caller.session.clone(), call.tool.clone(), action)
        }
    }

    pub fn record(&self, entry: &Entry) {
        self.trace("decision", || json!({ "action": entry.action, "answer": entry.answer }).to_string());
        if self.audits {
            audit::append(&self.data_dir, entry).ok();
        }
    }
}
