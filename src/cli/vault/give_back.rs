//! `undo`, `rewind`, `redo` and `restore`: show the plan, ask, apply.

use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use base::messages::{Text, one_line, paragraph};
use guard::undo::{self, Proposal, Surface};
use serde_json::json;
use vault::{Applied, Call, Id, Moment, Obstacle, Origin, Query, Reason, Selection, Skipped, Vault};

use super::{Place, with_progress};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub struct Undo {
    #[arg(value_name = "ID", help = text!(vault::cli_undo_id))]
    first: Option<String>,
    #[arg(value_name = "PATH", help = text!(vault::cli_paths))]
    paths: Vec<PathBuf>,
    #[arg(long, help = text!(history::cli_only_lost))]
    lost: bool,
    #[arg(long, help = text!(vault::cli_force))]
    force: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Rewind {
    #[arg(value_name = "N", default_value = "1", help = text!(history::cli_turns))]
    count: NonZero<u32>,
    #[arg(long, value_name = "ID", conflicts_with_all = ["count", "session"], help = text!(history::cli_rewind_to))]
    to: Option<Id>,
    #[arg(long, value_name = "ID", help = text!(history::cli_session))]
    session: Option<String>,
    #[arg(long, help = text!(vault::cli_force))]
    force: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Redo {
    #[arg(long, help = text!(vault::cli_force))]
    force: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Restore {
    #[arg(value_name = "ID", help = text!(history::cli_restore_id))]
    first: String,
    #[arg(value_name = "PATH", help = text!(vault::cli_paths))]
    paths: Vec<PathBuf>,
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, help = text!(history::cli_at))]
    at: Option<String>,
    #[arg(long, value_name = "DIR", help = text!(vault::cli_to))]
    to: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    place: Place,
    #[arg(long, help = text!(vault::cli_dry_run))]
    dry_run: bool,
    #[arg(short, long, help = text!(vault::cli_yes))]
    yes: bool,
}

/// Reads a first argument that may be an id, or else the first of `paths`.
pub fn id_or_path<T: FromStr>(first: Option<String>, paths: &mut Vec<PathBuf>) -> Result<Option<T>, Text> {
    match first {
        Some(word) if undo::is_meant_as_id(&word) => word
            .trim_start_matches('#')
            .parse()
            .map(Some)
            .map_err(|_| text!(history::not_an_id, word = one_line(&word))),
        path => {
            paths.splice(..0, path.map(PathBuf::from));
            Ok(None)
        }
    }
}

impl Undo {
    pub fn run(mut self, vault: &Vault, context: &Context) -> Outcome {
        let id: Option<Id> = id_or_path(self.first, &mut self.paths)?;
        let workspace = self.common.place.workspace(vault)?;
        let record = match id {
            Some(id) => vault.record(id)?,
            None => {
                let latest = vault.latest_loss(&Query { workspace: Some(&workspace), ..Query::default() })?;
                latest.ok_or_else(|| text!(vault::cli_no_loss, path = workspace))?
            }
        };
        let paths = self.common.place.absolute(&self.paths, &record.workspace)?;
        if self.lost {
            Proposal::require_loss(&record)?;
        }
        let only_lost = self.lost || (id.is_none() && record.is_unattended());
        let selection = Selection { paths: &paths, only_lost, force: self.force, ..Selection::default() };
        self.common.carry_out(with_progress(|_| Proposal::undo(vault, &record, &selection))?, vault, context)
    }
}

impl Rewind {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let workspace = self.common.place.workspace(vault)?;
        let selection = Selection { force: self.force, ..Selection::default() };
        let latest_session = || {
            let turns = vault.turns(&Query { workspace: Some(&workspace), limit: Some(1), ..Query::default() })?;
            Ok::<_, vault::Error>(turns.into_iter().next().map(|turn| turn.session))
        };
        let session = self.session.map_or_else(latest_session, |session| Ok(Some(session)))?;
        let rewind = with_progress(|_| match (self.to, session) {
            (Some(id), _) => vault.plan_rewind_to(id, &selection).map(Some),
            (None, Some(session)) => vault.plan_rewind(&session, self.count.get(), &selection),
            (None, None) => Ok(None),
        })?;
        self.common.carry_out(
            Proposal::rewind(rewind.ok_or_else(|| text!(history::nothing_to_rewind))?),
            vault,
            context,
        )
    }
}

impl Redo {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let workspace = self.common.place.workspace(vault)?;
        let latest = vault.latest_take_back(&Query { workspace: Some(&workspace), ..Query::default() })?;
        let record = latest.ok_or_else(|| text!(history::nothing_to_redo))?;
        let selection = Selection { force: self.force, ..Selection::default() };
        self.common.carry_out(with_progress(|_| Proposal::undo(vault, &record, &selection))?, vault, context)
    }
}

impl Restore {
    pub fn run(mut self, vault: &Vault, context: &Context) -> Outcome {
        let place = &self.common.place;
        let here = place.workspace(vault)?;
        let to = self.to.map(std::path::absolute).transpose()?;
        let everything = Selection { to: to.as_deref(), ..Selection::default() };
        let plan = if let Some(typed) = &self.at {
            let time = undo::parse_time(typed, &jiff::ZonedDateTime::now())?;
            self.paths.insert(0, self.first.into());
            let paths = place.absolute(&self.paths, &here)?;
            with_progress(|_| vault.plan_restore_at(time, &Selection { paths: &paths, ..everything }))?
        } else {
            let moment: Option<Moment> = id_or_path(Some(self.first), &mut self.paths)?;
            let moment = moment.ok_or_else(|| text!(history::cli_restore_needs))?;
            let paths = place.absolute(&self.paths, &vault.record(moment.id)?.workspace)?;
            with_progress(|_| vault.plan_restore(moment, &Selection { paths: &paths, ..everything }))?
        };
        self.common.carry_out(Proposal::about_call(vault, plan)?, vault, context)
    }
}

impl Common {
    fn carry_out(&self, proposal: Proposal, vault: &Vault, context: &Context) -> Outcome {
        let mut described = proposal.lines(vault, Surface::CommandLine);
        let plan = proposal.plan;
        described.extend((plan.steps.is_empty() && plan.skipped.is_empty()).then(|| text!(vault::cli_already_so)));
        let described = paragraph(described).to_string();
        let mut json = json!({ "plan": plan, "applied": false, "id": null, "skipped": plan.skipped });
        let settled = self.yes || plan.steps.is_empty();
        if self.dry_run || (!settled && (context.json || !io::stdin().is_terminal())) {
            context.print(&json, || described)?;
            return if self.dry_run { Ok(()) } else { Err(text!(vault::cli_needs_yes).into()) };
        }
        if !context.json {
            writeln!(anstream::stdout(), "{described}")?;
        }
        if !settled && !confirmed()? {
            return Err(text!(vault::cli_declined).into());
        }
        let origin = plan.origin;
        let workspace = plan.workspace.clone();
        let foreseen = plan.skipped.len();
        let applied = with_progress(|progress| vault.apply(plan, Call::default(), progress))?;
        json["applied"] = json!(true);
        json["id"] = json!(applied.id);
        json["skipped"] = json!(applied.skipped);
        context.print(&json, || report(vault, origin, &workspace, &applied, foreseen))?;
        // What a checkpoint said that it does not cover is no failure, nor is leaving what is not the agent's.
        let is_as_promised = |skipped: &&Skipped| match skipped.obstacle {
            Obstacle::Uncovered(reason) => reason != Reason::Damaged,
            _ => matches!(skipped.obstacle, Obstacle::Foreign(_)),
        };
        match applied.skipped.iter().filter(|skipped| !is_as_promised(skipped)).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            ref left => {
                Err(text!(vault::cli_left_alone, count = left.len(), first = left[0].describe(&workspace)).into())
            }
        }
    }
}

fn confirmed() -> io::Result<bool> {
    eprint!("{} ", text!(vault::cli_confirm));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes" | "是"))
}

/// The plan has named the first `foreseen` of what was skipped.
fn report(vault: &Vault, origin: Origin, workspace: &Path, applied: &Applied, foreseen: usize) -> String {
    let mut lines = undo::skips(&applied.skipped[foreseen..], workspace, Surface::CommandLine);
    match applied.id.filter(|_| !applied.done.is_empty()) {
        Some(id) => lines.extend([
            undo::verdict(vault, origin, applied, Surface::CommandLine),
            text!(history::cli_reverse, id = id),
        ]),
        None => lines.push(text!(vault::cli_nothing_changed)),
    }
    paragraph(lines).to_string()
}
