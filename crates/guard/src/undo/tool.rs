//! The agent's tools. It may look at the whole workspace's history, and undo only its own session's calls, within its
//! sandbox and never by force.

use std::path::{Path, PathBuf};

use base::messages::{Text, one_line, paragraph};
use base::sandbox::{Sandbox, resolve};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vault::{Entry, EntryQuery, Id, Query, Record, SILENT, Selection, Vault, shown};

use super::commands::{describe_turns, describe_versions};
use super::proposal::{Outcome, Proposal};
use super::{recorded_call, wording};
use crate::call::Caller;

const UNDO: &str = "safekeep_undo";
const LISTED_TURNS: u32 = 10;
const LISTED_VERSIONS: u32 = 20;
const LISTED_ENTRIES: u32 = 50;
const MAX_LISTED: u32 = 200;

pub struct AgentTool {
    pub name: &'static str,
    pub description: fn() -> Text,
    /// The properties of its JSON Schema.
    pub properties: fn() -> Value,
    /// The last argument is JSON text.
    pub run: fn(&Vault, &Caller, &Sandbox, &str) -> Result<Outcome, Text>,
}

pub const TOOLS: &[AgentTool] = &[
    AgentTool {
        name: UNDO,
        description: || text!(undo::tool_description),
        properties: || {
            json!({
                "id": { "type": "integer", "description": text!(undo::tool_id) },
                "paths": { "type": "array", "items": { "type": "string" }, "description": text!(undo::tool_paths) },
                "all": { "type": "boolean", "description": text!(history::tool_all) },
                "apply": { "type": "boolean", "description": text!(undo::tool_apply) },
            })
        },
        run: undo,
    },
    AgentTool {
        name: "safekeep_history",
        description: || text!(history::tool_description),
        properties: || {
            json!({
                "path": { "type": "string", "description": text!(history::tool_path) },
                "id": { "type": "integer", "description": text!(history::tool_id) },
                "limit": { "type": "integer", "description": text!(history::tool_limit) },
            })
        },
        run: history,
    },
];

fn read<T: DeserializeOwned>(arguments: &str, complaint: fn(String) -> Text) -> Result<T, Text> {
    serde_json::from_str(arguments).map_err(|error| complaint(one_line(&error.to_string())))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UndoArguments {
    id: Option<Id>,
    paths: Option<Vec<String>>,
    all: Option<bool>,
    apply: Option<bool>,
}

fn undo(vault: &Vault, caller: &Caller, sandbox: &Sandbox, arguments: &str) -> Result<Outcome, Text> {
    let UndoArguments { id, paths, all, apply } = read(arguments, |cause| text!(undo::bad_arguments, cause = cause))?;
    let record = match id {
        Some(id) => vault.record(id)?,
        None => {
            let latest = vault.latest_loss(&Query { session: Some(&caller.session), ..Query::default() })?;
            latest.ok_or_else(|| text!(undo::no_loss_of_yours))?
        }
    };
    if !is_callers(&record, caller) {
        return Err(text!(undo::not_yours, id = record.id));
    }
    let paths = paths.iter().flatten().map(|path| resolve::absolute(path, &sandbox.cwd));
    let paths: Vec<PathBuf> = paths.collect::<Result<_, _>>()?;
    let may_write = |path: &Path| sandbox.may_write(path).is_ok();
    let only_lost = all != Some(true);
    let selection = Selection { paths: &paths, only_lost, may_write: Some(&may_write), ..Selection::default() };
    let proposal = Proposal::undo(vault, &record, &selection)?;
    if apply != Some(true) {
        return Ok(proposal.show(vault, text!(undo::confirm_tool, id = record.id)));
    }
    let origin = proposal.plan.origin;
    let applied = vault.apply(proposal.plan, recorded_call(caller, UNDO), SILENT)?;
    Ok(Outcome::of(vault, origin, &record.workspace, &applied))
}

/// What a person brought back, the agent may not take away again.
fn is_callers(record: &Record, caller: &Caller) -> bool {
    let call = &record.call;
    let by_agent = !record.origin.gives_back() || call.tool.as_deref() == Some(UNDO);
    by_agent && [&call.session, &call.root_session].into_iter().flatten().any(|session| *session == caller.session)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HistoryArguments {
    path: Option<String>,
    id: Option<Id>,
    limit: Option<std::num::NonZero<u32>>,
}

fn history(vault: &Vault, caller: &Caller, sandbox: &Sandbox, arguments: &str) -> Result<Outcome, Text> {
    let HistoryArguments { path, id, limit } = read(arguments, |cause| text!(history::bad_arguments, cause = cause))?;
    let workspace = &base::paths::real(&sandbox.workspace);
    let limit = |default| limit.map_or(default, u32::from).min(MAX_LISTED);
    let lines = match (path, id) {
        (Some(path), _) => {
            let path = resolve::absolute(&path, &sandbox.cwd)?;
            if !base::paths::real(&path).starts_with(workspace) {
                return Err(text!(history::not_in_workspace, what = path));
            }
            describe_versions(vault, &path, workspace, &vault.versions(&path, limit(LISTED_VERSIONS))?)?
        }
        (None, Some(id)) => describe_call(vault, id, workspace, limit(LISTED_ENTRIES))?,
        (None, None) => describe_turns(vault, workspace, limit(LISTED_TURNS), &caller.root_session)?,
    };
    Ok(Outcome::said(paragraph(lines.into_iter().chain([text!(history::tool_hint)]))))
}

fn describe_call(vault: &Vault, id: Id, workspace: &Path, limit: u32) -> Result<Vec<Text>, Text> {
    let record = vault.record(id)?;
    if record.workspace != workspace {
        return Err(text!(history::not_in_workspace, what = format!("#{id}")));
    }
    let mut entries = vault.entries(id, &EntryQuery::default())?;
    entries.retain(|entry| !entry.git && !entry.folder);
    let line =
        |entry: &Entry| text!(undo::step, action = entry.change.describe(), path = shown(&entry.path, workspace));
    Ok([wording::headline(vault, &record)?]
        .into_iter()
        .chain(wording::first_few(&entries, limit as usize, line))
        .collect())
}
