//! `list` and `show`.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use base::messages::{Text, one_line};
use bytesize::ByteSize;
use serde_json::json;
use vault::{Entry, EntryQuery, Gap, Id, Origin, Query, Record, Usage, Vault};

use super::{Place, lines};
use crate::cli::{Context, Outcome};

const MAX_COMMAND_CHARS: usize = 60;
const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();

#[derive(clap::Args)]
pub struct List {
    #[arg(long, value_name = "DIR", help = text!(vault::cli_only_workspace))]
    cwd: Option<PathBuf>,
    #[arg(long, value_name = "ID", help = text!(vault::cli_only_session))]
    session: Option<String>,
    #[arg(long, help = text!(vault::cli_only_lost))]
    lost: bool,
    #[arg(long, value_name = "N", default_value_t = 50, help = text!(vault::cli_limit))]
    limit: u32,
}

#[derive(clap::Args)]
pub struct Show {
    #[arg(help = text!(vault::cli_id))]
    id: Id,
    #[arg(long, help = text!(vault::cli_files))]
    files: bool,
    #[arg(long, value_name = "N", default_value_t = 200, help = text!(vault::cli_limit))]
    limit: u32,
}

impl List {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let workspace = self.cwd.map(|cwd| Place { cwd }.workspace(vault)).transpose()?;
        if workspace.is_none() {
            // One that cannot be finished is listed without a receipt.
            vault.finish_interrupted(None).ok();
        }
        let session = self.session.as_deref();
        let workspace = workspace.as_deref();
        let limit = Some(self.limit);
        let query = Query { session, workspace, lost: self.lost, limit, ..Query::default() };
        let records = vault.list(&query)?;
        let total = vault.count(&query)?;
        let usage = vault.usage()?;
        context.print(&json!({ "checkpoints": records, "total": total, "usage": usage }), || {
            let group = |group: &[Record]| {
                let heading = format!("{BOLD}{}{BOLD:#}", one_line(&group[0].workspace.to_string_lossy()));
                lines([heading].into_iter().chain(group.iter().map(|record| headline(vault, record))))
            };
            let groups = records.chunk_by(|one, other| one.workspace == other.workspace).map(group);
            let end = [
                (total == 0).then(|| text!(vault::cli_none)),
                more(total, records.len()),
                Some(describe_usage(&usage)),
            ];
            lines(groups.chain(end.into_iter().flatten().map(|text| text.to_string())))
        })
    }
}

impl Show {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let record = vault.record(self.id)?;
        let entries = vault.entries(self.id, &EntryQuery { limit: Some(self.limit), ..EntryQuery::default() })?;
        let lists_files = self.files || record.receipt.is_none();
        let mut held = if lists_files { vault.held(self.id)? } else { Vec::new() };
        let held_count = held.len() as u64;
        held.sort_by_key(|file| file.git);
        held.truncate(self.limit as usize);
        let mut json = serde_json::to_value(&record)?;
        json["entries"] = json!(entries);
        json["held"] = json!(lists_files.then_some(&held));
        context.print(&json, || {
            let workspace = &record.workspace;
            let size = ByteSize(record.bytes);
            let mut out = vec![headline(vault, &record)];
            out.push(text!(vault::cli_holds, path = workspace, count = record.files, size = size).to_string());
            out.extend(
                record.call.command.as_deref().filter(|command| command.len() > MAX_COMMAND_CHARS).map(one_line),
            );
            out.extend(entries.iter().map(|entry| entry_line(entry, workspace)));
            if let Some(receipt) = &record.receipt {
                let overlap = receipt.overlapped.then(|| text!(vault::cli_overlapped));
                out.extend(
                    more(receipt.entries, entries.len()).into_iter().chain(overlap).map(|text| text.to_string()),
                );
            }
            out.extend(
                held.iter().map(|file| format!("  {:>10}  {}", ByteSize(file.bytes), shown(&file.path, workspace))),
            );
            out.extend(more(held_count, held.len()).map(|text| text.to_string()));
            let gaps = &record.uncovered;
            out.extend((!gaps.is_empty()).then(|| format!("{BOLD}{}{BOLD:#}", text!(vault::cli_not_covered))));
            let gap_lines = gaps.gaps.iter().map(Gap::describe).chain(more(gaps.count, gaps.gaps.len()));
            lines(out.into_iter().chain(gap_lines.map(|text| format!("  {text}"))))
        })
    }
}

pub fn describe_usage(usage: &Usage) -> Text {
    text!(vault::cli_usage, used = ByteSize(usage.bytes), quota = ByteSize(usage.quota))
}

fn more(total: u64, shown: usize) -> Option<Text> {
    (total > shown as u64).then(|| text!(analysis::more, count = total - shown as u64))
}

/// Relative to the workspace where it is inside, and on one line.
fn shown(path: &Path, workspace: &Path) -> String {
    one_line(&vault::shown(path, workspace).to_string_lossy())
}

fn headline(vault: &Vault, record: &Record) -> String {
    let time = vault::local_time(record.time);
    let what = match (record.origin, record.call.command.as_ref().or(record.call.tool.as_ref())) {
        (Origin::Undo(id), _) => text!(vault::cli_undo_of, id = id).to_string(),
        (Origin::Restore(id), _) => text!(vault::cli_restore_of, id = id).to_string(),
        (Origin::Rewind(id), _) => text!(history::what_rewind, id = id).to_string(),
        (_, Some(command)) => one_line(&command.chars().take(MAX_COMMAND_CHARS).collect::<String>()),
        (_, None) => text!(vault::cli_by_hand).to_string(),
    };
    let outcome = record.receipt.as_ref().map_or_else(|| text!(vault::cli_no_receipt), |receipt| receipt.summary());
    let loss = guard::undo::describe_loss(vault, record).unwrap_or_else(|error| Some(error.text()));
    let undone = record.undone_by.map(|id| format!("  {}", text!(vault::cli_undone_by, id = id)));
    let style = if undone.is_none() { RED } else { Style::new() };
    let note: String = loss.map(|loss| format!("  {style}{loss}{style:#}")).into_iter().chain(undone).collect();
    format!("{BOLD}{:>5}{BOLD:#}  {time}  {what}  [{outcome}]{note}", record.id)
}

fn entry_line(entry: &Entry, workspace: &Path) -> String {
    let style = if entry.lost { RED } else { Style::new() };
    let slash = if entry.folder { std::path::MAIN_SEPARATOR_STR } else { "" };
    let gap = entry.uncovered.map(|reason| format!("  ({})", reason.describe())).unwrap_or_default();
    format!("  {style}{:<8}{style:#}  {}{slash}{gap}", entry.change.describe(), shown(&entry.path, workspace))
}
