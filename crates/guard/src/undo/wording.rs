//! Calls, turns, versions and the steps of a plan, in a line each.

use std::path::Path;

use base::messages::{Text, bullets, one_line, paragraph};
use base::paths::with_slashes;
use bytesize::ByteSize;
use vault::{Action, Losses, Origin, Record, Skipped, Step, Turn, Vault, Version, local_time, shown};

use super::words::quote;
use crate::call::excerpt;

const LISTED_COMMAND_CHARS: usize = 80;
const LISTED_CALLS: usize = 10;

/// Where a person types commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    Chat,
    CommandLine,
}

impl Surface {
    /// `words` is a command without its prefix.
    pub fn command(self, words: &str) -> String {
        match self {
            Self::Chat => one_line(&format!("/{words}")),
            Self::CommandLine => one_line(&format!("{} {words}", base::messages::cli())),
        }
    }

    /// How many files a plan names.
    fn listed_paths(self) -> usize {
        if self == Self::Chat { 15 } else { 40 }
    }
}

fn short_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%m-%d %H:%M").to_string()
}

/// The tool with its command, or what was taken back.
pub fn what(record: &Record) -> Text {
    let command = one_line(&excerpt(record.call.command.as_deref().unwrap_or_default(), &[], LISTED_COMMAND_CHARS));
    match (record.origin, &record.call.tool) {
        (Origin::Undo(id), _) => text!(undo::what_undo, id = id),
        (Origin::Restore(id), _) => text!(undo::what_restore, id = id),
        (Origin::Rewind(id), _) => text!(history::what_rewind, id = id),
        (_, None) if command.is_empty() => text!(vault::cli_by_hand),
        (_, tool) => Text::join(tool.as_deref().map(one_line).into_iter().chain([command]), " "),
    }
}

/// What a call lost, and how that stands now. `None` without a loss.
pub fn describe_loss(vault: &Vault, record: &Record) -> vault::Result<Option<Text>> {
    let Some(loss) = record.receipt.as_ref().and_then(|receipt| receipt.describe_loss()) else { return Ok(None) };
    let losses = vault.losses(std::slice::from_ref(record))?;
    Ok(Some(match losses.mended {
        _ if losses.is_mended() => text!(history::loss_mended, loss = loss),
        0 => text!(vault::cli_lost, what = loss),
        back => text!(history::loss_partly_mended, loss = loss, back = back, count = back + losses.open.len() as u64),
    }))
}

pub fn headline(vault: &Vault, record: &Record) -> vault::Result<Text> {
    let receipt = record.receipt.as_ref();
    let remarks = [
        Some(receipt.map_or_else(|| text!(undo::no_receipt), |receipt| receipt.summary())),
        receipt.filter(|receipt| receipt.background).map(|_| text!(history::was_job)),
        receipt.filter(|receipt| receipt.interrupted).map(|_| text!(history::was_interrupted)),
        describe_loss(vault, record)?,
        record.undone_by.map(|id| text!(undo::undone_by, id = id)),
    ];
    let change = Text::join(remarks.into_iter().flatten(), text!(vault::separator));
    Ok(text!(undo::headline, id = record.id, time = short_time(record.time), what = what(record), change = change))
}

pub fn turn_headline(turn: &Turn) -> Text {
    let number = turn.number.map_or_else(|| "?".to_owned(), |number| number.to_string());
    let prompt = one_line(&excerpt(turn.prompt.as_deref().unwrap_or("…"), &[], LISTED_COMMAND_CHARS));
    let line = text!(history::turn, number = number, time = short_time(turn.time), prompt = prompt);
    turn.rewound_by.map_or(line.clone(), |id| text!(history::turn_rewound, line = line, id = id))
}

/// Each turn with its calls, and between them what a person took back. Newest first.
pub fn timeline(vault: &Vault, turns: &[Turn], by_hand: &[Record], own_session: &str) -> vault::Result<Vec<Text>> {
    let mut blocks = Vec::new();
    for turn in turns {
        let line = turn_headline(turn);
        let heading = if turn.session == own_session { line } else { text!(undo::from_elsewhere, line = line) };
        // A loss is never among the calls that are left out.
        let has_loss = |record: &Record| record.receipt.as_ref().is_some_and(|receipt| receipt.has_loss());
        let listed =
            turn.calls.iter().rev().enumerate().filter(|(place, call)| *place < LISTED_CALLS || has_loss(call));
        let mut calls = listed.map(|(_, call)| headline(vault, call)).collect::<vault::Result<Vec<_>>>()?;
        calls.extend(more(turn.calls.len(), calls.len()));
        blocks.push((turn.id, paragraph([heading].into_iter().chain(bullets(calls)))));
    }
    for record in by_hand {
        blocks.push((record.id, headline(vault, record)?));
    }
    blocks.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
    Ok(blocks.into_iter().map(|(_, block)| block).collect())
}

pub fn version(version: &Version) -> Text {
    let remarks =
        [
            Some(version.call.map_or_else(
                || version.by.describe(),
                |id| text!(history::in_call, by = version.by.describe(), id = id),
            )),
            version.removed_by.map(|id| text!(history::removed_by, id = id)),
            version.uncovered.map(|reason| text!(vault::obstacle_uncovered, reason = reason.describe())),
        ];
    let remarks = Text::join(remarks.into_iter().flatten(), text!(vault::separator));
    let columns = format!("{:<5} {}  {:>9}", version.id, local_time(version.time), ByteSize(version.bytes));
    Text::join([Text::join([columns], ""), remarks], "  ")
}

/// What is still missing, the unrecoverable first. Empty if nothing is.
pub fn open_losses(losses: &Losses, workspace: &Path, surface: Surface) -> Vec<Text> {
    const LISTED_UNDOS: usize = 5;
    let undos = losses.mendable_calls().into_iter().rev().map(|id| format!("undo {id}"));
    let restores = losses.open.iter().filter(|loss| loss.needs_restore && loss.uncovered.is_none()).map(|loss| {
        format!("restore {} {}", loss.call, quote(&with_slashes(&shown(&loss.path, workspace).to_string_lossy())))
    });
    let mut commands = undos.chain(restores).map(|words| surface.command(&words));
    let listed: Vec<String> = commands.by_ref().take(LISTED_UNDOS).collect();
    let commands = Text::join(listed.into_iter().chain(commands.next().map(|_| "…".to_owned())), ", ");
    let gone = losses.describe_unrecoverable(workspace).map(|loss| text!(history::open_unrecoverable, loss = loss));
    let held = losses.describe_recoverable(workspace);
    gone.into_iter()
        .chain(held.map(|loss| text!(history::open_recoverable, loss = loss, commands = commands)))
        .collect()
}

pub fn steps(steps: &[Step], workspace: &Path, surface: Surface) -> Vec<Text> {
    let limit = surface.listed_paths();
    let has_files = steps.iter().any(Step::is_file);
    let mut named: Vec<&Step> = steps.iter().filter(|step| !step.git && (!step.folder || !has_files)).collect();
    // What replaces or removes present work must not be among the lines that are cut.
    named.sort_by_key(|step| step.action == Action::Create);
    let line = |step: &&Step| {
        let line = text!(undo::step, action = step.action.describe(), path = shown(&step.path, workspace));
        if step.partial { text!(history::step_partial, line = line) } else { line }
    };
    let mut lines = first_few(&named, limit, line);
    let in_git: Vec<&Text> = steps.iter().filter_map(|step| step.about.as_ref()).collect();
    lines.extend(first_few(&in_git, limit, |about| (*about).clone()));
    let is_unexplained = |step: &&Step| step.git && (in_git.is_empty() || !step.is_bookkeeping());
    let others = steps.iter().filter(is_unexplained).count();
    lines.extend(bullets((others > 0).then(|| text!(undo::git_steps, count = others))));
    lines
}

pub fn skips(skipped: &[Skipped], workspace: &Path, surface: Surface) -> Vec<Text> {
    let heading = (!skipped.is_empty()).then(|| text!(undo::skipped));
    heading.into_iter().chain(first_few(skipped, surface.listed_paths(), |one| one.describe(workspace))).collect()
}

pub fn first_few<T>(items: &[T], limit: usize, line: impl Fn(&T) -> Text) -> Vec<Text> {
    bullets(items.iter().take(limit).map(line).chain(more(items.len(), limit))).collect()
}

fn more(total: usize, listed: usize) -> Option<Text> {
    (total > listed).then(|| text!(analysis::more, count = total - listed))
}
