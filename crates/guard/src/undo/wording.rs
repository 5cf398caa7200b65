//! Plans, their outcomes and receipts, in a few lines each.

use std::path::{Path, PathBuf};

use base::messages::{Text, bullets, one_line, paragraph};
use vault::{Applied, Id, Origin, Plan, Record, Skipped, Step};

use crate::call::excerpt;

const LISTED_STEPS: usize = 15;
const LISTED_SKIPS: usize = 5;
const LISTED_COMMAND_CHARS: usize = 80;
/// A file past these costs the agent a read before it can edit it.
const MAX_OBSERVED: usize = 1000;

/// What an undo did.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub text: Text,
    /// Files that the agent may have read before they changed.
    pub changed: Vec<PathBuf>,
    /// Whether anything on the disk changed.
    pub acted: bool,
}

impl Outcome {
    pub fn said(text: Text) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn of(undone: Id, workspace: &Path, applied: &Applied) -> Self {
        let opening = match applied.id.filter(|_| !applied.done.is_empty()) {
            Some(id) if applied.skipped.is_empty() => text!(undo::done, undone = undone, id = id),
            Some(id) => text!(undo::done_in_part, undone = undone, id = id),
            None => text!(undo::done_nothing, undone = undone),
        };
        let lines = [opening].into_iter().chain(steps(&applied.done, workspace)).chain(skips(&applied.skipped));
        let changed = applied.done.iter().filter(|step| is_file(step)).take(MAX_OBSERVED).map(|step| step.path.clone());
        Self { text: paragraph(lines), changed: changed.collect(), acted: !applied.done.is_empty() }
    }

    /// For an undo that the person made.
    pub fn for_agent(&self) -> Option<Text> {
        self.acted.then(|| text!(undo::for_agent, outcome = self.text))
    }
}

/// `closing` says how to carry it out.
pub fn plan(record: &Record, plan: &Plan, closing: Text) -> Text {
    let mut lines = vec![headline(record)];
    lines.extend(record.receipt.as_ref().filter(|receipt| receipt.overlapped).map(|_| text!(undo::note_overlap)));
    lines.push(if plan.steps.is_empty() { text!(undo::plan_empty) } else { text!(undo::plan) });
    lines.extend(steps(&plan.steps, &plan.workspace).into_iter().chain(skips(&plan.skipped)));
    lines.extend((!plan.steps.is_empty()).then_some(closing));
    paragraph(lines)
}

pub fn headline(record: &Record) -> Text {
    let time = record.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%m-%d %H:%M").to_string();
    let command = one_line(&excerpt(record.call.command.as_deref().unwrap_or_default(), &[], LISTED_COMMAND_CHARS));
    let what = match record.origin {
        Origin::Undo(id) => text!(undo::what_undo, id = id),
        Origin::Restore(id) => text!(undo::what_restore, id = id),
        _ => Text::join([one_line(record.call.tool.as_deref().unwrap_or("checkpoint")), command], " "),
    };
    let receipt = record.receipt.as_ref();
    let change = receipt.map_or_else(|| text!(undo::no_receipt), |receipt| receipt.summary());
    let remarks = [
        receipt.and_then(|receipt| receipt.describe_loss()),
        record.undone_by.map(|id| text!(undo::undone_by, id = id)),
    ];
    let change = Text::join([change].into_iter().chain(remarks.into_iter().flatten()), text!(vault::separator));
    text!(undo::headline, id = record.id, time = time, what = what, change = change)
}

fn is_file(step: &Step) -> bool {
    !step.git && !step.folder
}

fn steps(steps: &[Step], workspace: &Path) -> Vec<Text> {
    let workspace = base::paths::real(workspace);
    let has_files = steps.iter().any(is_file);
    let named: Vec<&Step> = steps.iter().filter(|step| !step.git && (!step.folder || !has_files)).collect();
    let line = |step: &&Step| {
        text!(
            undo::step,
            action = step.action.describe(),
            path = step.path.strip_prefix(&workspace).unwrap_or(&step.path)
        )
    };
    let mut lines = first_few(&named, LISTED_STEPS, line);
    let in_git = steps.iter().filter(|step| step.git).count();
    lines.extend(bullets((in_git > 0).then(|| text!(undo::git_steps, count = in_git))));
    lines
}

pub fn skips(skipped: &[Skipped]) -> Vec<Text> {
    let heading = (!skipped.is_empty()).then(|| text!(undo::skipped));
    heading.into_iter().chain(first_few(skipped, LISTED_SKIPS, Skipped::describe)).collect()
}

fn first_few<T>(items: &[T], limit: usize, line: impl Fn(&T) -> Text) -> Vec<Text> {
    let more = (items.len() > limit).then(|| text!(analysis::more, count = items.len() - limit));
    bullets(items.iter().take(limit).map(line).chain(more)).collect()
}
