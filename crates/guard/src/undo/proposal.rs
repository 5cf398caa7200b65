//! A plan as it is put to a person or the agent, and what is said once it has been carried out.

use std::path::{Path, PathBuf};

use base::messages::{Text, paragraph};
use vault::{Applied, Id, Obstacle, Origin, Record, Rewind, Rollback, Selection, Skipped, Vault};

use super::wording::{self, Surface};

/// A file past these costs the agent a read before it can edit it.
const MAX_OBSERVED: usize = 1000;
const LISTED_TURNS: usize = 10;

pub struct Proposal {
    /// The call or the turns that it takes back.
    pub subject: Vec<Text>,
    pub plan: Rollback,
}

impl Proposal {
    pub fn undo(vault: &Vault, record: &Record, selection: &Selection) -> vault::Result<Self> {
        Self::about_call(vault, vault.plan_undo(record.id, selection)?)
    }

    /// For `--lost`, which must not come to mean everything.
    pub fn require_loss(record: &Record) -> Result<(), Text> {
        let has_loss = record.receipt.as_ref().is_some_and(|receipt| receipt.has_loss());
        if has_loss { Ok(()) } else { Err(text!(vault::cli_no_loss, path = format!("#{}", record.id))) }
    }

    /// For an undo or a restore.
    pub fn about_call(vault: &Vault, plan: Rollback) -> vault::Result<Self> {
        let record = plan.origin.subject().map(|id| vault.record(id)).transpose()?;
        let subject = record.map(|record| wording::headline(vault, &record)).transpose()?;
        Ok(Self { subject: Vec::from_iter(subject), plan })
    }

    pub fn rewind(Rewind { turns, plan }: Rewind) -> Self {
        let heading = text!(history::rewind_heading, count = turns.len());
        let turns = wording::first_few(&turns, LISTED_TURNS, wording::turn_headline);
        Self { subject: [heading].into_iter().chain(turns).collect(), plan }
    }

    /// The subject, the steps, and what is left.
    pub fn lines(&self, vault: &Vault, surface: Surface) -> Vec<Text> {
        let Rollback { origin, workspace, steps, skipped, .. } = &self.plan;
        let mut lines = self.subject.clone();
        lines.extend((!steps.is_empty()).then(|| text!(undo::plan)));
        lines.extend(wording::steps(steps, workspace, surface));
        lines.extend(wording::skips(skipped, workspace, surface));
        lines.extend(advice(vault, *origin, skipped, surface));
        lines
    }

    /// The chat may show no more than the first line, so that is `confirmation`.
    pub fn show(&self, vault: &Vault, confirmation: Text) -> Outcome {
        let opening = match &self.plan {
            plan if !plan.steps.is_empty() => confirmation,
            plan if plan.skipped.is_empty() => text!(undo::plan_empty),
            plan => text!(
                history::plan_stuck,
                count = plan.skipped.len(),
                first = plan.skipped[0].describe(&plan.workspace)
            ),
        };
        Outcome::said(paragraph([opening].into_iter().chain(self.lines(vault, Surface::Chat))))
    }
}

/// How to get past the conflicts: by a rewind where the agent's later calls caused them, and only otherwise by force.
pub fn advice(vault: &Vault, origin: Origin, skipped: &[Skipped], surface: Surface) -> Option<Text> {
    let conflicts: Vec<&Skipped> = skipped.iter().filter(|one| one.obstacle == Obstacle::Conflict).collect();
    let id = origin.subject().filter(|_| !conflicts.is_empty() && !matches!(origin, Origin::Restore(_)))?;
    let Some(later) = conflicts.iter().filter_map(|conflict| conflict.later).max() else {
        let words = if origin == Origin::Undo(id) { format!("undo {id}") } else { format!("rewind --to {id}") };
        return Some(text!(undo::force_hint, command = surface.command(&format!("{words} --force"))));
    };
    let session = |id: Id| vault.record(id).ok().filter(Record::is_by_agent)?.call.family().map(str::to_owned);
    Some(if origin == Origin::Undo(id) && session(id).is_some() && session(id) == session(later) {
        text!(history::rewind_hint, later = later, command = surface.command(&format!("rewind --to {id}")))
    } else {
        text!(history::undo_later_hint, later = later, command = surface.command(&format!("undo {later}")))
    })
}

/// What an undo, a rewind or a restore did.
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

    /// `origin` and `workspace` are those of the plan.
    pub fn of(vault: &Vault, origin: Origin, workspace: &Path, applied: &Applied) -> Self {
        let mut lines = vec![verdict(vault, origin, applied, Surface::Chat)];
        lines.extend(wording::steps(&applied.done, workspace, Surface::Chat));
        lines.extend(wording::skips(&applied.skipped, workspace, Surface::Chat));
        lines.extend(advice(vault, origin, &applied.skipped, Surface::Chat));
        let changed =
            applied.done.iter().filter(|step| step.is_file()).take(MAX_OBSERVED).map(|step| step.path.clone());
        Self { text: paragraph(lines), changed: changed.collect(), acted: !applied.done.is_empty() }
    }

    /// For what the person took back.
    pub fn for_agent(&self) -> Option<Text> {
        self.acted.then(|| text!(undo::for_agent, outcome = self.text))
    }
}

/// One line that says how far it went. For an undo the disk is asked, since a plan may have been of some files only.
pub fn verdict(vault: &Vault, origin: Origin, applied: &Applied, surface: Surface) -> Text {
    let undone = origin.subject().unwrap_or_default();
    let Some(id) = applied.id.filter(|_| !applied.done.is_empty()) else {
        return text!(undo::done_nothing, undone = undone);
    };
    let files = applied.done.iter().filter(|step| step.is_file()).count();
    let left = applied.skipped.len();
    let redo = surface.command("redo");
    match origin {
        Origin::Rewind(_) if left == 0 => text!(history::rewound, count = files, id = id, redo = redo),
        Origin::Rewind(_) => text!(history::rewound_in_part, count = files, left = left, id = id, redo = redo),
        Origin::Restore(_) => text!(history::restored, count = files, left = left, id = id),
        _ => {
            let taken_back = vault.record(undone).and_then(|record| vault.taken_back(&record)).unwrap_or_default();
            let is_whole = || {
                let is_foreign = |skipped: &Skipped| matches!(skipped.obstacle, Obstacle::Foreign(_));
                let has_git_left = |plan: Rollback| plan.steps.iter().any(|step| step.about.is_some());
                applied.skipped.iter().all(is_foreign)
                    && !vault.plan_undo(undone, &Selection::default()).is_ok_and(has_git_left)
            };
            if taken_back.back < taken_back.files {
                let more = (taken_back.files - taken_back.back > taken_back.remaining.len() as u64).then_some("…");
                let remaining = Text::join(taken_back.remaining.iter().map(String::as_str).chain(more), ", ");
                text!(
                    history::done_some,
                    undone = undone,
                    back = taken_back.back,
                    count = taken_back.files,
                    remaining = remaining,
                    id = id
                )
            } else if is_whole() {
                text!(undo::done, undone = undone, id = id)
            } else {
                text!(undo::done_in_part, undone = undone, id = id)
            }
        }
    }
}
