//! The agent's `safekeep_undo`: its own session's receipts, within its sandbox, and never by force.

use std::path::{Path, PathBuf};

use base::messages::{Text, one_line};
use base::sandbox::{Sandbox, resolve};
use serde::Deserialize;
use vault::{Id, Origin, Query, Record, SILENT, Selection, Vault};

use super::recorded_call;
use super::wording::{self, Outcome};
use crate::call::Caller;

const TOOL_NAME: &str = "safekeep_undo";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    id: Option<Id>,
    paths: Option<Vec<String>>,
    apply: Option<bool>,
}

/// `arguments` is JSON text.
pub fn undo_tool(vault: &Vault, caller: &Caller, sandbox: &Sandbox, arguments: &str) -> Result<Outcome, Text> {
    let misread = |error: serde_json::Error| text!(undo::bad_arguments, cause = one_line(&error.to_string()));
    let Arguments { id, paths, apply } = serde_json::from_str(arguments).map_err(misread)?;
    let failed = |error: vault::Error| error.text();
    let record = match id {
        Some(id) => vault.record(id).map_err(failed)?,
        None => {
            let latest = vault.latest_loss(&Query { session: Some(&caller.session), ..Query::default() });
            latest.map_err(failed)?.ok_or_else(|| text!(undo::no_loss_of_yours))?
        }
    };
    if !is_callers(&record, caller) {
        return Err(text!(undo::not_yours, id = record.id));
    }
    let paths = paths.iter().flatten().map(|path| resolve::absolute(path, &sandbox.cwd));
    let paths: Vec<PathBuf> = paths.collect::<Result<_, _>>()?;
    let may_write = |path: &Path| sandbox.may_write(path).is_ok();
    let selection = Selection { paths: &paths, may_write: Some(&may_write), ..Selection::default() };
    let plan = vault.plan_undo(record.id, &selection).map_err(failed)?;
    if apply != Some(true) {
        return Ok(Outcome::said(wording::plan(&record, &plan, text!(undo::confirm_tool, id = record.id))));
    }
    let applied = vault.apply(plan, recorded_call(caller, TOOL_NAME), SILENT).map_err(failed)?;
    Ok(Outcome::of(record.id, &sandbox.workspace, &applied))
}

/// What a person brought back, the agent may not take away again.
fn is_callers(record: &Record, caller: &Caller) -> bool {
    let call = &record.call;
    let by_agent =
        matches!(record.origin, Origin::Workspace | Origin::Paths) || call.tool.as_deref() == Some(TOOL_NAME);
    by_agent && [&call.session, &call.root_session].into_iter().flatten().any(|session| *session == caller.session)
}
