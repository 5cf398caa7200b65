//! The person's slash commands.

use std::path::Path;
use std::sync::Arc;

use base::messages::{Text, paragraph};
use vault::{Id, Moment, Query, Record, SILENT, Selection, Vault, shown};

use super::diff::Patch;
use super::proposal::{Outcome, Proposal};
use super::status::Status;
use super::when::parse_time;
use super::wording::{self, Surface};
use super::words::{Words, quote};
use super::{recorded_call, vault_for};
use crate::Settings;
use crate::call::Caller;

const LISTED_TURNS: u32 = 10;
const MAX_LISTED_TURNS: u32 = 1000;
const LISTED_VERSIONS: u32 = 20;
const DIFFED_FILES: usize = 20;
/// How many of a session's latest calls are tried for one that can be undone.
const GUESSED_AMONG: u32 = 20;

pub struct SlashCommand {
    pub name: &'static str,
    pub hint: &'static str,
    pub description: fn() -> Text,
    /// It may change files, so no turn may start while it runs.
    pub holds_turns: bool,
    answer: fn(&Asking, Words) -> Result<Outcome, Text>,
}

pub const COMMANDS: &[SlashCommand] = &[
    SlashCommand {
        name: "undo",
        hint: "[ID] [PATH…] [--lost] [--force] [--yes]",
        description: || text!(undo::undo_description),
        holds_turns: true,
        answer: undo,
    },
    SlashCommand {
        name: "rewind",
        hint: "[N] [--to ID] [--force] [--yes]",
        description: || text!(history::rewind_description),
        holds_turns: true,
        answer: rewind,
    },
    SlashCommand {
        name: "redo",
        hint: "[--force] [--yes]",
        description: || text!(history::redo_description),
        holds_turns: true,
        answer: redo,
    },
    SlashCommand {
        name: "restore",
        hint: "[ID] PATH… [--at TIME] [--yes]",
        description: || text!(history::restore_description),
        holds_turns: true,
        answer: restore,
    },
    SlashCommand {
        name: "diff",
        hint: "[ID] [PATH…]",
        description: || text!(history::diff_description),
        holds_turns: false,
        answer: diff,
    },
    SlashCommand {
        name: "history",
        hint: "PATH",
        description: || text!(history::history_description),
        holds_turns: false,
        answer: history,
    },
    SlashCommand {
        name: "checkpoints",
        hint: "[N]",
        description: || text!(undo::checkpoints_description),
        holds_turns: false,
        answer: checkpoints,
    },
    SlashCommand {
        name: "safekeep",
        hint: "",
        description: || text!(history::status_description),
        holds_turns: false,
        answer: status,
    },
];

/// Where a command was typed.
pub struct Asking<'a> {
    pub settings: &'a Arc<Settings>,
    pub caller: &'a Caller,
    pub workspace: &'a Path,
    /// While the agent is at work, only plans are shown.
    pub is_idle: bool,
}

impl SlashCommand {
    pub fn run(&self, asking: &Asking, input: &str) -> Result<Outcome, Text> {
        let usage = format!("/{} {}", self.name, self.hint).trim_end().to_owned();
        (self.answer)(asking, Words::parse(input, usage)?)
    }
}

impl Asking<'_> {
    fn vault(&self) -> Result<Arc<Vault>, Text> {
        vault_for(self.settings, self.workspace)?.ok_or_else(|| text!(undo::no_checkpoints))
    }

    fn in_session(&self) -> Query<'_> {
        Query { session: Some(&self.caller.root_session), ..Query::default() }
    }

    fn in_workspace(&self) -> Query<'_> {
        Query { workspace: Some(self.workspace), ..Query::default() }
    }

    /// Shows the plan with `command`, which confirms exactly it, or carries it out if that is what was typed.
    fn propose(
        &self,
        vault: &Vault,
        proposal: Proposal,
        command: Vec<String>,
        words: &Words,
        is_meant: bool,
    ) -> Result<Outcome, Text> {
        let tool = format!("/{}", command[0]);
        if !words.has("--yes") || !is_meant || proposal.plan.steps.is_empty() {
            let flags = words.has("--force").then_some("--force").into_iter().chain(["--yes"]);
            let typed: Vec<&str> = command.iter().map(String::as_str).chain(flags).collect();
            return Ok(proposal.show(vault, text!(undo::confirm, command = Surface::Chat.command(&typed.join(" ")))));
        }
        if !self.is_idle {
            return Err(text!(undo::busy));
        }
        let origin = proposal.plan.origin;
        let workspace = proposal.plan.workspace.clone();
        let by_person = vault::Call { turn: None, prompt: None, ..recorded_call(self.caller, &tool) };
        Ok(Outcome::of(vault, origin, &workspace, &vault.apply(proposal.plan, by_person, SILENT)?))
    }
}

fn undo(asking: &Asking, mut words: Words) -> Result<Outcome, Text> {
    let id: Option<Id> = words.number()?;
    let typed_paths = words.quoted();
    let paths = words.paths(asking.workspace);
    let vault = &vault_for(asking.settings, asking.workspace)?.ok_or_else(|| text!(undo::nothing_to_undo))?;
    let meant = match id {
        Some(id) => Some(vault.record(id)?),
        None => vault.latest_loss(&asking.in_session())?,
    };
    let is_meant = meant.is_some();
    let record = match meant {
        Some(record) => record,
        None => guess(vault, asking)?.ok_or_else(|| text!(undo::nothing_to_undo))?,
    };
    if words.has("--lost") {
        Proposal::require_loss(&record)?;
    }
    let only_lost = words.has("--lost") || (id.is_none() && record.is_unattended());
    let selection = Selection { paths: &paths, only_lost, force: words.has("--force"), ..Selection::default() };
    let mut proposal = Proposal::undo(vault, &record, &selection)?;
    if !is_meant {
        proposal.subject.insert(0, text!(undo::guessed));
    }
    let flags = Vec::from_iter(only_lost.then(|| "--lost".to_owned()));
    let command = [vec!["undo".to_owned(), record.id.to_string()], typed_paths, flags].concat();
    asking.propose(vault, proposal, command, &words, is_meant)
}

/// With no open loss in this session: its latest change that still stands, or else the latest loss in the workspace.
fn guess(vault: &Vault, asking: &Asking) -> vault::Result<Option<Record>> {
    for record in vault.list(&Query { changed: true, limit: Some(GUESSED_AMONG), ..asking.in_session() })? {
        let is_candidate = !record.origin.gives_back() && !record.is_unattended();
        if is_candidate && !vault.plan_undo(record.id, &Selection::default())?.steps.is_empty() {
            return Ok(Some(record));
        }
    }
    vault.latest_loss(&asking.in_workspace())
}

fn rewind(asking: &Asking, mut words: Words) -> Result<Outcome, Text> {
    let to: Option<Id> = words.number_after("--to")?;
    let count: Option<std::num::NonZero<u32>> = if to.is_none() { words.number()? } else { None };
    words.end()?;
    let vault = &asking.vault()?;
    let selection = Selection { force: words.has("--force"), ..Selection::default() };
    let rewind = match to {
        Some(id) => Some(vault.plan_rewind_to(id, &selection)?),
        None => vault.plan_rewind(&asking.caller.root_session, count.map_or(1, u32::from), &selection)?,
    };
    let rewind = rewind.ok_or_else(|| text!(history::nothing_to_rewind))?;
    let arguments = to.map(|id| format!("--to {id}")).or(count.map(|count| count.to_string()));
    let command = ["rewind".to_owned()].into_iter().chain(arguments).collect();
    asking.propose(vault, Proposal::rewind(rewind), command, &words, true)
}

fn redo(asking: &Asking, words: Words) -> Result<Outcome, Text> {
    words.end()?;
    let vault = &asking.vault()?;
    let record = vault.latest_take_back(&asking.in_session())?.ok_or_else(|| text!(history::nothing_to_redo))?;
    let proposal = Proposal::undo(vault, &record, &Selection { force: words.has("--force"), ..Selection::default() })?;
    asking.propose(vault, proposal, vec!["redo".to_owned()], &words, true)
}

fn restore(asking: &Asking, mut words: Words) -> Result<Outcome, Text> {
    let moment: Option<Moment> = if words.has("--at") { None } else { words.number()? };
    let typed_paths = words.quoted();
    let paths = words.paths(asking.workspace);
    let selection = Selection { paths: &paths, ..Selection::default() };
    let vault = &asking.vault()?;
    let (plan, which) = match (moment, words.value("--at")) {
        _ if paths.is_empty() => return Err(words.incomplete()),
        (Some(moment), _) => (vault.plan_restore(moment, &selection)?, moment.to_string()),
        (None, Some(typed)) => {
            let time = parse_time(typed, &jiff::ZonedDateTime::now())?;
            (vault.plan_restore_at(time, &selection)?, format!("--at {}", quote(&vault::local_time(time))))
        }
        (None, None) => return Err(words.incomplete()),
    };
    let command = [vec!["restore".to_owned(), which], typed_paths].concat();
    asking.propose(vault, Proposal::about_call(vault, plan)?, command, &words, true)
}

fn diff(asking: &Asking, mut words: Words) -> Result<Outcome, Text> {
    let id: Option<Id> = words.number()?;
    let paths = words.paths(asking.workspace);
    let vault = &asking.vault()?;
    let (heading, calls) = calls_to_diff(vault, id, &asking.in_session())?;
    let lines = Patch::of(vault, &calls, &paths, DIFFED_FILES)?.lines(&calls[0].workspace);
    Ok(Outcome::said(paragraph([heading].into_iter().chain(lines))))
}

/// That call, or else those of the latest turn among these, with a line that says which. Never none.
pub fn calls_to_diff(vault: &Vault, id: Option<Id>, among: &Query) -> Result<(Text, Vec<Record>), Text> {
    if let Some(id) = id {
        let record = vault.record(id)?;
        return Ok((wording::headline(vault, &record)?, vec![record]));
    }
    let turn = vault.turns(&Query { limit: Some(1), ..*among })?.pop().ok_or_else(|| text!(history::no_turn))?;
    Ok((wording::turn_headline(&turn), turn.calls))
}

fn history(asking: &Asking, mut words: Words) -> Result<Outcome, Text> {
    let typed = words.quoted();
    if let Some(extra) = typed.get(1) {
        return Err(words.not_understood(extra));
    }
    let path = words.paths(asking.workspace).pop().ok_or_else(|| words.incomplete())?;
    let vault = &asking.vault()?;
    let versions = vault.versions(&path, LISTED_VERSIONS)?;
    let command = Surface::Chat.command(&format!("restore ID {}", typed[0]));
    let lines = describe_versions(vault, &path, asking.workspace, &versions)?;
    Ok(Outcome::said(paragraph(lines.into_iter().chain([text!(history::history_hint, command = command)]))))
}

/// A heading and a line for each. With none, the error names the files that may have been meant.
pub fn describe_versions(
    vault: &Vault,
    path: &Path,
    workspace: &Path,
    versions: &[vault::Version],
) -> Result<Vec<Text>, Text> {
    const SUGGESTIONS: usize = 10;
    let workspace = base::paths::real(workspace);
    let resolved = base::paths::real(path);
    let name = shown(&resolved, &workspace);
    if versions.is_empty() {
        let alike = vault.find_paths(&workspace, &name.to_string_lossy(), SUGGESTIONS + 1)?;
        let names = alike.iter().take(SUGGESTIONS).map(|known| Text::join([shown(&known.path, &workspace)], ""));
        let opening = if alike.is_empty() {
            text!(history::no_versions, path = name)
        } else {
            text!(history::no_versions_but, path = name)
        };
        return Err(paragraph([opening].into_iter().chain(base::messages::bullets(names))));
    }
    let heading = match path.symlink_metadata() {
        Ok(_) => text!(history::versions, path = name, count = versions.len()),
        Err(_) => text!(history::versions_of_deleted, path = name, count = versions.len()),
    };
    Ok([heading].into_iter().chain(versions.iter().map(wording::version)).collect())
}

fn checkpoints(asking: &Asking, mut words: Words) -> Result<Outcome, Text> {
    let count: Option<std::num::NonZero<u32>> = words.number()?;
    words.end()?;
    let Some(vault) = &vault_for(asking.settings, asking.workspace)? else {
        return Ok(Outcome::said(text!(undo::no_checkpoints)));
    };
    let lines =
        describe_turns(vault, asking.workspace, count.map_or(LISTED_TURNS, u32::from), &asking.caller.root_session)?;
    let hint = (lines.len() > 1).then(|| text!(undo::checkpoints_hint));
    Ok(Outcome::said(paragraph(lines.into_iter().chain(hint))))
}

/// A heading, and the latest `count` turns of all sessions in a workspace.
pub(super) fn describe_turns(
    vault: &Vault,
    workspace: &Path,
    count: u32,
    own_session: &str,
) -> vault::Result<Vec<Text>> {
    let query = Query { workspace: Some(workspace), changed: true, ..Query::default() };
    let turns = vault.turns(&Query { limit: Some(count.min(MAX_LISTED_TURNS)), ..query })?;
    let Some(oldest) = turns.last() else { return Ok(vec![text!(undo::no_checkpoints)]) };
    let mut by_hand = vault.list(&Query { after: Some(oldest.id), ..query })?;
    by_hand.retain(|record| !record.is_by_agent());
    let heading = text!(undo::checkpoints, shown = turns.len(), total = vault.count_turns(&query)?);
    Ok([heading].into_iter().chain(wording::timeline(vault, &turns, &by_hand, own_session)?).collect())
}

fn status(asking: &Asking, words: Words) -> Result<Outcome, Text> {
    words.end()?;
    Ok(Outcome::said(paragraph(Status::of(asking.settings, asking.workspace)?.lines(Surface::Chat))))
}
