//! `undo` and `restore`: show the plan, ask, apply.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use vault::{Applied, Call, Id, Obstacle, Plan, Query, Reason, Selection, Skipped, Step, Vault};

use super::browse::{headline, more, shown, workspace_around};
use super::{lines, with_progress};
use crate::cli::{Context, Outcome};

const MAX_LINES: usize = 40;

#[derive(clap::Args)]
pub struct Undo {
    #[arg(value_name = "ID", help = text!(vault::cli_undo_id))]
    first: Option<String>,
    #[arg(value_name = "PATH", help = text!(vault::cli_paths))]
    paths: Vec<PathBuf>,
    #[arg(long, help = text!(vault::cli_force))]
    force: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Restore {
    #[arg(help = text!(vault::cli_id))]
    id: Id,
    #[arg(value_name = "PATH", help = text!(vault::cli_paths))]
    paths: Vec<PathBuf>,
    #[arg(long, value_name = "DIR", help = text!(vault::cli_to))]
    to: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    #[arg(long, value_name = "DIR", default_value = ".", help = text!(cli::cwd))]
    cwd: PathBuf,
    #[arg(long, help = text!(vault::cli_dry_run))]
    dry_run: bool,
    #[arg(short, long, help = text!(vault::cli_yes))]
    yes: bool,
}

impl Undo {
    pub fn run(mut self, vault: &Vault, context: &Context) -> Outcome {
        let id = match self.first.as_deref().map(str::parse) {
            Some(Ok(id)) => id,
            _ => {
                self.paths.extend(self.first.map(PathBuf::from));
                let workspace = workspace_around(vault, &self.common.cwd)?;
                let latest = vault.latest_loss(&Query { workspace: Some(&workspace), ..Query::default() })?;
                latest.ok_or_else(|| text!(vault::cli_no_loss, path = workspace))?.id
            }
        };
        let paths = self.common.absolute(&self.paths, &vault.record(id)?.workspace)?;
        let selection = Selection { paths: &paths, force: self.force, ..Selection::default() };
        self.common.carry_out(id, with_progress(|_| vault.plan_undo(id, &selection))?, vault, context)
    }
}

impl Restore {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let paths = self.common.absolute(&self.paths, &vault.record(self.id)?.workspace)?;
        let to = self.to.map(std::path::absolute).transpose()?;
        let selection = Selection { paths: &paths, to: to.as_deref(), ..Selection::default() };
        self.common.carry_out(self.id, with_progress(|_| vault.plan_restore(self.id, &selection))?, vault, context)
    }
}

impl Common {
    /// From inside the workspace, paths are relative to where one stands; from elsewhere, as `show` prints them.
    fn absolute(&self, paths: &[PathBuf], workspace: &Path) -> io::Result<Vec<PathBuf>> {
        let resolve = |path: &PathBuf| {
            if path.is_absolute() {
                return Ok(path.clone());
            }
            let cwd = base::paths::real(&std::path::absolute(&self.cwd)?);
            let from_here = base::paths::normalize(&cwd.join(path));
            Ok(if cwd.starts_with(workspace) || from_here.starts_with(workspace) {
                from_here
            } else {
                workspace.join(path)
            })
        };
        paths.iter().map(resolve).collect()
    }

    fn carry_out(&self, id: Id, plan: Plan, vault: &Vault, context: &Context) -> Outcome {
        let described = format!("{}\n{}", headline(&vault.record(id)?), describe(&plan));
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
        let workspace = plan.workspace.clone();
        let foreseen = plan.skipped.len();
        let applied = with_progress(|progress| vault.apply(plan, Call::default(), progress))?;
        (json["applied"], json["id"], json["skipped"]) = (json!(true), json!(applied.id), json!(applied.skipped));
        context.print(&json, || {
            let failures = skipped_lines(&applied.skipped[foreseen..], &workspace);
            lines(failures.into_iter().chain([outcome(&applied)]))
        })?;
        // What a checkpoint said that it does not cover is no failure.
        let is_known_gap =
            |skipped: &&Skipped| matches!(skipped.obstacle, Obstacle::Uncovered(why) if why != Reason::Damaged);
        match applied.skipped.iter().filter(|skipped| !is_known_gap(skipped)).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            ref left => Err(text!(vault::cli_left_alone, count = left.len(), first = left[0].describe()).into()),
        }
    }
}

fn confirmed() -> io::Result<bool> {
    eprint!("{} ", text!(vault::cli_confirm));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes" | "是"))
}

fn outcome(applied: &Applied) -> String {
    match applied.id.filter(|_| !applied.done.is_empty()) {
        Some(id) => text!(vault::cli_applied, count = applied.done.len(), id = id).to_string(),
        None => text!(vault::cli_nothing_changed).to_string(),
    }
}

fn describe(plan: &Plan) -> String {
    // A ref that moves back takes later commits with it, so it is named like a file.
    let has_part = |step: &Step, name: &str| step.path.components().any(|part| part.as_os_str() == name);
    let moves_ref =
        |step: &Step| step.action != vault::Action::Create && has_part(step, "refs") && !has_part(step, "logs");
    let (git, mut files): (Vec<&Step>, Vec<&Step>) = plan.steps.iter().partition(|step| step.git && !moves_ref(step));
    // What replaces or removes present work must not be among the lines that are cut.
    files.sort_by_key(|step| (step.action == vault::Action::Create, step.folder));
    let line = |step: &&Step| {
        let slash = if step.folder { std::path::MAIN_SEPARATOR_STR } else { "" };
        format!("  {:<10}  {}{slash}", step.action.describe(), shown(&step.path, &plan.workspace))
    };
    let mut out: Vec<String> = files.iter().take(MAX_LINES).map(line).collect();
    let git = (!git.is_empty()).then(|| text!(vault::cli_git_steps, count = git.len()));
    out.extend(more(files.len() as u64, out.len()).into_iter().chain(git).map(|text| format!("  {text}")));
    out.extend(skipped_lines(&plan.skipped, &plan.workspace));
    let conflicts = plan.skipped.iter().any(|skipped| skipped.obstacle == Obstacle::Conflict);
    out.extend(conflicts.then(|| text!(vault::cli_force_hint).to_string()));
    if out.is_empty() { text!(vault::cli_already_so).to_string() } else { lines(out) }
}

fn skipped_lines(skipped: &[Skipped], workspace: &Path) -> Vec<String> {
    let line = |one: &Skipped| {
        let path = shown(&one.path, workspace);
        format!(
            "  {:<10}  {}",
            text!(vault::cli_skip),
            text!(vault::path_because, path = path, reason = one.obstacle.describe())
        )
    };
    let rest = more(skipped.len() as u64, MAX_LINES).map(|text| format!("  {text}"));
    skipped.iter().take(MAX_LINES).map(line).chain(rest).collect()
}
