//! The lines of `logFile`.

use std::fmt::Display;
use std::path::Path;

use base::journal;
use base::journal::Log;

use super::ledger::Event;
use super::notice::quoted;
use super::prune::Pruning;
use super::{Cleanup, Owner, SteerMode, TurnEnd};

impl Cleanup {
    pub fn log_start(&self, process_dir: &Path) {
        self.log(process_dir, if self.config.enabled { "loaded" } else { "disabled" });
    }

    pub fn log_report(&self, caller: &Owner, turn: u32, files: usize, bytes: u64) {
        self.log(
            &caller.workspace,
            &format!("report session={} turn={turn} files={files} bytes={bytes}", caller.session),
        );
    }

    pub(super) fn log_notice(&self, caller: &Owner, turn: u32, mode: SteerMode, temps: &[String], backups: &[String]) {
        let mut fields = Vec::new();
        if !temps.is_empty() {
            fields.push(format!("files={} paths={}", temps.len(), self.paths(temps)));
        }
        if !backups.is_empty() {
            let keep = self.config.retention.keep;
            fields.push(format!("backups={} keep={keep} paths={}", backups.len(), self.paths(backups)));
        }
        let word = if mode == SteerMode::Steer { "steer" } else { "followup" };
        self.log_turn(caller, turn, word, &fields.join(" "));
    }

    pub(super) fn log_pruning(&self, caller: &Owner, turn: u32, pruning: &Pruning) {
        let keep = self.config.retention.keep;
        let limit = self.config.retention.max_prune;
        let deleted = pruning.deleted.len();
        if deleted > 0 {
            let bytes: u64 = pruning.deleted.values().sum();
            let paths = self.paths(&pruning.deleted.keys().map(|path| caller.spell(path)).collect::<Vec<_>>());
            let undo = pruning.receipt.map(|id| format!(" undo={id}")).unwrap_or_default();
            self.log_turn(
                caller,
                turn,
                "prune",
                &format!("deleted={deleted} bytes={bytes} keep={keep} paths={paths}{undo}"),
            );
        }
        if !pruning.failed.is_empty() {
            let items = pruning.failed.iter().map(|(path, why)| format!("{} ({why})", quoted(&caller.spell(path))));
            let fields = format!("failed={} keep={keep} items={}", items.len(), self.list(items));
            self.log_turn(caller, turn, "prune-failed", &fields);
        }
        if pruning.capped {
            self.log_turn(caller, turn, "prune-limit", &format!("limit={limit} deleted={deleted}"));
        }
    }

    pub(super) fn log_auto(&self, caller: &Owner, event: &Event) {
        let count = event.pre_cleaned_count();
        let bytes = event.pre_cleaned_bytes();
        let pruned = event.pruned.len();
        self.log_turn(caller, event.turn, "auto", &format!("preCleaned={count} bytes={bytes} pruned={pruned}"));
    }

    pub(super) fn log_failure(&self, end: &TurnEnd, word: &str, reason: impl Display) {
        self.log_turn(&end.caller, end.turn, word, &format!("reason={reason}"));
    }

    fn log_turn(&self, caller: &Owner, turn: u32, word: &str, fields: &str) {
        let Owner { session, workspace } = caller;
        self.log(workspace, &format!("{word} session={session} turn={turn} cwd={} {fields}", workspace.display()));
    }

    fn paths(&self, paths: &[String]) -> String {
        self.list(paths.iter().map(|path| quoted(path)))
    }

    fn list(&self, items: impl ExactSizeIterator<Item = String>) -> String {
        let more = items.len().saturating_sub(self.config.max_log_paths);
        let shown = items.take(self.config.max_log_paths).chain((more > 0).then(|| format!("+{more}")));
        format!("[{}]", shown.collect::<Vec<_>>().join(", "))
    }

    fn log(&self, base: &Path, line: &str) {
        if let Some(file) = &self.config.log_file {
            // A log that cannot be written is no reason to fail a turn, and there is nowhere else to say so.
            let _ = Log::new(base.join(file)).append(&format!("{} {line}", journal::timestamp()));
        }
    }
}
