//! The vault's subcommands.

mod browse;
mod give_back;
mod look_back;
mod verify;

use std::io;
use std::path::{Path, PathBuf};

use analysis::{Process, Shell};
use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vault::{Audience, Call, Forget, Request, Vault};

use super::{Context, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(about = text!(vault::cli_checkpoint))]
    Checkpoint(CheckpointArguments),
    #[command(about = text!(vault::cli_list))]
    List(browse::List),
    #[command(about = text!(vault::cli_show))]
    Show(browse::Show),
    #[command(about = text!(vault::cli_undo))]
    Undo(give_back::Undo),
    #[command(about = text!(history::rewind_description))]
    Rewind(give_back::Rewind),
    #[command(about = text!(history::redo_description))]
    Redo(give_back::Redo),
    #[command(about = text!(history::diff_description))]
    Diff(look_back::Diff),
    #[command(about = text!(history::history_description))]
    History(look_back::History),
    #[command(about = text!(history::status_description))]
    Status(look_back::Status),
    #[command(about = text!(vault::cli_restore))]
    Restore(give_back::Restore),
    #[command(about = text!(vault::cli_gc))]
    Gc,
    #[command(about = text!(vault::cli_verify))]
    Verify(verify::Verify),
    #[command(about = text!(vault::cli_forget))]
    Forget {
        #[arg(value_name = "PATH|ID", help = text!(vault::cli_forget_what))]
        what: String,
    },
}

#[derive(clap::Args)]
pub struct CheckpointArguments {
    #[arg(long, value_name = "DIR", default_value = ".", help = text!(cli::cwd))]
    cwd: PathBuf,
    #[arg(long, help = text!(cli::shell))]
    shell: Option<Shell>,
    #[arg(long = "for", value_name = "COMMAND", allow_hyphen_values = true, help = text!(vault::cli_for))]
    command: Option<String>,
}

/// Where a subcommand is meant.
#[derive(clap::Args)]
struct Place {
    #[arg(long, value_name = "DIR", default_value = ".", help = text!(cli::cwd))]
    cwd: PathBuf,
}

impl Place {
    /// The innermost one with checkpoints, whose interrupted calls get their receipts now. It may have been deleted.
    fn workspace(&self, vault: &Vault) -> Result<PathBuf, Box<dyn std::error::Error + Send + Sync>> {
        let workspace = vault.workspace_around(&std::path::absolute(&self.cwd)?)?;
        // What else the vault holds must stay within reach.
        vault.finish_interrupted(Some(&workspace)).ok();
        Ok(workspace)
    }

    /// From inside the workspace, paths are relative to where one stands; from elsewhere, as `show` prints them.
    fn absolute(&self, paths: &[PathBuf], workspace: &Path) -> io::Result<Vec<PathBuf>> {
        let resolve = |path: &PathBuf| {
            if path.is_absolute() {
                return Ok(path.clone());
            }
            let cwd = base::paths::real(&std::path::absolute(&self.cwd)?);
            let from_here = base::paths::normalize(&cwd.join(path));
            let is_inside = cwd.starts_with(workspace) || from_here.starts_with(workspace);
            Ok(if is_inside { from_here } else { workspace.join(path) })
        };
        paths.iter().map(resolve).collect()
    }
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        if let Self::Status(arguments) = &self
            && !context.settings.vault.vault_dir().exists()
        {
            return arguments.run(None, context);
        }
        let vault = Vault::open(&context.settings.vault)?;
        let outcome = match self {
            Self::Checkpoint(arguments) => arguments.run(&vault, context),
            Self::List(arguments) => arguments.run(&vault, context),
            Self::Show(arguments) => arguments.run(&vault, context),
            Self::Undo(arguments) => arguments.run(&vault, context),
            Self::Rewind(arguments) => arguments.run(&vault, context),
            Self::Redo(arguments) => arguments.run(&vault, context),
            Self::Diff(arguments) => arguments.run(&vault, context),
            Self::History(arguments) => arguments.run(&vault, context),
            Self::Status(arguments) => arguments.run(Some(&vault), context),
            Self::Restore(arguments) => arguments.run(&vault, context),
            Self::Gc => gc(&vault, context),
            Self::Verify(arguments) => return arguments.run(&vault, context),
            Self::Forget { what } => forget(&what, &vault, context),
        };
        // A vault that cannot give its notices has failed the command too.
        let said = outcome.as_ref().err().map(ToString::to_string);
        let notices = vault.take_notices(Audience::CommandLine).unwrap_or_default();
        for notice in notices.iter().map(ToString::to_string).filter(|notice| Some(notice) != said.as_ref()) {
            eprintln!("dsh-safekeep: {notice}");
        }
        outcome
    }
}

impl CheckpointArguments {
    fn run(self, vault: &Vault, context: &Context) -> Outcome {
        // This process looks only once.
        tree::allow_watching(false);
        let workspace = super::existing_folder(&self.cwd)?;
        let process = Process::inherited(workspace.clone());
        let analysis = self.command.as_deref().map(|command| {
            let shell = self.shell.unwrap_or(Shell::NATIVE);
            context.settings.analyse(analysis::Request::new(command, shell, process.clone(), workspace.clone()))
        });
        let analysis = analysis.as_ref();
        let forecast = &analysis.map(guard::call::forecast).unwrap_or_default();
        let call = Call { command: self.command, verdict: analysis.map(|found| found.verdict), ..Call::default() };
        let checkpoint = with_progress(|progress| {
            vault.checkpoint(Request {
                workspace: &workspace,
                user_dirs: &process.user_dirs(),
                forecast,
                call,
                progress,
            })
        })?;
        let record = vault.record(checkpoint.id)?;
        let stakes = analysis.map(|_| vault.coverage(&checkpoint, forecast)).transpose()?;
        let mut json = serde_json::to_value(&record)?;
        json["uncoveredStakes"] = serde_json::to_value(&stakes)?;
        context.print(&json, || {
            let gaps = stakes.as_ref().filter(|stakes| !stakes.is_empty()).unwrap_or(&record.uncovered);
            let taken = text!(vault::cli_taken, id = record.id, count = record.files, size = ByteSize(record.bytes));
            lines([taken].into_iter().chain(gaps.describe()))
        })
    }
}

fn gc(vault: &Vault, context: &Context) -> Outcome {
    let collected = with_progress(|_| vault.gc())?;
    let usage = vault.usage()?;
    let mut json = serde_json::to_value(&collected)?;
    json["usage"] = serde_json::to_value(&usage)?;
    context.print(&json, || {
        let count = collected.removed_checkpoints;
        let freed = ByteSize(collected.freed_bytes);
        lines([text!(vault::cli_collected, count = count, freed = freed), browse::describe_usage(&usage)])
    })
}

fn forget(what: &str, vault: &Vault, context: &Context) -> Outcome {
    let what = match what.parse() {
        Ok(id) => Forget::Checkpoint(id),
        Err(_) => Forget::Path(std::path::absolute(what)?),
    };
    let forgotten = with_progress(|_| vault.forget(&what))?;
    let count = forgotten.checkpoints;
    let freed = ByteSize(forgotten.freed_bytes);
    let report = match &what {
        Forget::Checkpoint(id) => vec![text!(vault::cli_forgot_checkpoint, id = id, freed = freed)],
        Forget::Path(path) if count == 0 => return Err(text!(vault::cli_never_held, path = path).into()),
        Forget::Path(path) => {
            let done = text!(vault::cli_forgot_path, path = path, count = count, freed = freed);
            [done].into_iter().chain(path.exists().then(|| text!(vault::cli_still_on_disk))).collect()
        }
    };
    let unreached = forgotten.unreached.iter().map(|store| text!(vault::cli_forget_unreached, path = store.as_str()));
    context.print(&forgotten, || lines(report.into_iter().chain(unreached)))
}

/// Draws on standard error while `work` runs, if that is a terminal.
fn with_progress<T>(work: impl FnOnce(vault::Progress) -> T) -> T {
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let counted = ProgressStyle::with_template("{spinner} {wide_bar} {pos}/{len}").expect("the template is valid");
    if bar.is_hidden() {
        return work(vault::SILENT);
    }
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    work(&|_, total| {
        if bar.length() != Some(total) {
            bar.set_style(counted.clone());
            bar.set_length(total);
        }
        bar.inc(1);
    })
}

fn lines(lines: impl IntoIterator<Item = impl ToString>) -> String {
    lines.into_iter().map(|line| line.to_string()).collect::<Vec<_>>().join("\n")
}
