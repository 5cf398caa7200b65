//! `diff`, `history` and `status`.

use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use base::messages::{Text, paragraph};
use guard::undo::{self, Patch, Surface};
use serde_json::json;
use vault::{Id, Query, Vault};

use super::give_back::id_or_path;
use super::{Place, lines};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub struct Diff {
    #[arg(value_name = "ID", help = text!(history::cli_diff_id))]
    first: Option<String>,
    #[arg(value_name = "PATH", help = text!(vault::cli_paths))]
    paths: Vec<PathBuf>,
    #[arg(long, value_name = "N", default_value_t = 200, help = text!(vault::cli_limit))]
    limit: usize,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub struct History {
    #[arg(help = text!(history::cli_history_path))]
    path: PathBuf,
    #[arg(long, value_name = "N", default_value_t = 50, help = text!(vault::cli_limit))]
    limit: u32,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    place: Place,
}

impl Diff {
    pub fn run(mut self, vault: &Vault, context: &Context) -> Outcome {
        let id: Option<Id> = id_or_path(self.first, &mut self.paths)?;
        let here = self.place.workspace(vault)?;
        let (heading, calls) = undo::calls_to_diff(vault, id, &Query { workspace: Some(&here), ..Query::default() })?;
        let workspace = &calls[0].workspace;
        let patch = Patch::of(vault, &calls, &self.place.absolute(&self.paths, workspace)?, self.limit)?;
        context.print(&patch, || {
            lines([heading.to_string()].into_iter().chain(patch.lines(workspace).iter().map(coloured)))
        })
    }
}

fn coloured(line: &Text) -> String {
    let line = line.to_string();
    let style = match line.as_bytes() {
        [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => Style::new().bold(),
        [b'-', ..] => AnsiColor::Red.on_default(),
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'@', ..] => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    format!("{style}{line}{style:#}")
}

impl History {
    pub fn run(self, vault: &Vault, context: &Context) -> Outcome {
        let workspace = self.place.workspace(vault)?;
        let path = self.place.absolute(std::slice::from_ref(&self.path), &workspace)?.remove(0);
        let versions = vault.versions(&path, self.limit.max(1))?;
        let described = undo::describe_versions(vault, &path, &workspace, &versions)?;
        let json =
            json!({ "path": path.to_string_lossy(), "exists": path.symlink_metadata().is_ok(), "versions": versions });
        let command =
            Surface::CommandLine.command(&format!("restore ID {}", undo::quote(&self.path.to_string_lossy())));
        context.print(&json, || lines(described.into_iter().chain([text!(history::history_hint, command = command)])))
    }
}

impl Status {
    /// Looking creates no vault.
    pub fn run(&self, vault: Option<&Vault>, context: &Context) -> Outcome {
        let here = crate::cli::existing_folder(&self.place.cwd)?;
        let workspace = vault.map_or(Ok(here), |vault| self.place.workspace(vault))?;
        let status = undo::Status::of(&context.settings, &workspace)?;
        context.print(&status, || paragraph(status.lines(Surface::CommandLine)).to_string())
    }
}
