//! The person's `/undo` and `/checkpoints`.

use std::path::{Path, PathBuf};

use base::messages::{Text, bullets, one_line, paragraph};
use base::paths::with_slashes;
use vault::{Id, Obstacle, Origin, Query, Record, SILENT, Selection, Vault};

use super::recorded_call;
use super::wording::{self, Outcome};
use crate::call::Caller;

const LISTED_RECORDS: u32 = 20;

#[derive(Default)]
struct Arguments {
    id: Option<Id>,
    paths: Vec<String>,
    yes: bool,
    force: bool,
}

impl Arguments {
    fn parse(input: &str) -> Result<Self, Text> {
        let input = with_slashes(input);
        // A Chinese input method types wide spaces, and lists show an id after a `#`.
        let input = input.replace('\u{3000}', " ").replace('#', "\\#");
        let mut parsed = Self::default();
        for word in shlex::split(&input).ok_or_else(|| text!(undo::open_quote))? {
            let word = word.replace("\\#", "#");
            match (word.as_str(), word.trim_start_matches('#').parse()) {
                ("--yes" | "-y", _) => parsed.yes = true,
                ("--force", _) => parsed.force = true,
                (flag, _) if flag.starts_with(['-', '—']) => {
                    return Err(text!(undo::unknown_flag, flag = one_line(flag)));
                }
                (_, Ok(id)) if parsed.id.is_none() && parsed.paths.is_empty() => parsed.id = Some(id),
                _ => parsed.paths.push(word),
            }
        }
        Ok(parsed)
    }

    /// What to type to go through with this.
    fn confirmation(&self, id: Id) -> String {
        let paths = self.paths.iter().map(|path| shlex::try_quote(path).unwrap_or_default().into_owned());
        let words = [format!("/undo {id}")].into_iter().chain(paths).chain(self.force.then(|| "--force".to_owned()));
        one_line(&words.chain(["--yes".to_owned()]).collect::<Vec<_>>().join(" "))
    }
}

/// `/undo [ID] [PATH…] [--force] [--yes]`. While the agent is at work, `is_idle` is false and only the plan is shown.
pub fn undo_command(
    vault: &Vault,
    caller: &Caller,
    workspace: &Path,
    input: &str,
    is_idle: bool,
) -> Result<Outcome, Text> {
    let arguments = Arguments::parse(input)?;
    let failed = |error: vault::Error| error.text();
    let own = Query { session: Some(&caller.root_session), ..Query::default() };
    let meant = match arguments.id {
        Some(id) => Some(vault.record(id).map_err(failed)?),
        None => vault.latest_loss(&own).map_err(failed)?,
    };
    let is_guess = meant.is_none();
    let record = match meant {
        Some(record) => record,
        None => guess(vault, own, workspace).map_err(failed)?.ok_or_else(|| text!(undo::nothing_to_undo))?,
    };
    let home = std::env::home_dir().unwrap_or_default();
    let paths: Vec<PathBuf> =
        arguments.paths.iter().map(|path| workspace.join(base::paths::expand_home(path, &home))).collect();
    let selection = Selection { paths: &paths, force: arguments.force, ..Selection::default() };
    let plan = vault.plan_undo(record.id, &selection).map_err(failed)?;
    let has_conflict = plan.skipped.iter().any(|skipped| skipped.obstacle == Obstacle::Conflict);
    let hint = has_conflict.then(|| text!(undo::force_hint));

    if !arguments.yes || is_guess {
        let shown = wording::plan(&record, &plan, text!(undo::confirm, command = arguments.confirmation(record.id)));
        let opening = is_guess.then(|| text!(undo::guessed));
        return Ok(Outcome::said(paragraph([opening, Some(shown), hint].into_iter().flatten())));
    }
    if !is_idle {
        return Err(text!(undo::busy));
    }
    let applied = vault.apply(plan, recorded_call(caller, "/undo"), SILENT).map_err(failed)?;
    let mut outcome = Outcome::of(record.id, workspace, &applied);
    outcome.text = paragraph([Some(outcome.text), hint].into_iter().flatten());
    Ok(outcome)
}

/// With no loss in this session: its latest change, or else the latest loss in the workspace.
fn guess(vault: &Vault, own: Query, workspace: &Path) -> vault::Result<Option<Record>> {
    let changes = vault.list(&Query { changed: true, not_undone: true, limit: Some(LISTED_RECORDS), ..own })?;
    match changes.into_iter().find(|record| !matches!(record.origin, Origin::Undo(_))) {
        None => vault.latest_loss(&Query { workspace: Some(workspace), ..Query::default() }),
        found => Ok(found),
    }
}

/// `/checkpoints`: the latest calls that changed something in the workspace.
pub fn checkpoints_command(vault: &Vault, caller: &Caller, workspace: &Path) -> vault::Result<Text> {
    let query = Query { workspace: Some(workspace), changed: true, limit: Some(LISTED_RECORDS), ..Query::default() };
    let records = vault.list(&query)?;
    if records.is_empty() {
        return Ok(text!(undo::no_checkpoints));
    }
    let line = |record: &Record| {
        let line = wording::headline(record);
        let is_own = record.call.root_session.as_ref() == Some(&caller.root_session);
        if is_own { line } else { text!(undo::from_elsewhere, line = line) }
    };
    let heading = text!(undo::checkpoints, shown = records.len(), total = vault.count(&query)?);
    Ok(paragraph([heading].into_iter().chain(bullets(records.iter().map(line))).chain([text!(undo::checkpoints_hint)])))
}
