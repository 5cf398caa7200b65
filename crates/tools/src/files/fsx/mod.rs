//! The `fsx_*` tools: what DSH's own file tools cannot do.

mod consent;
mod copy;
mod delete;
mod list;
mod relocate;
mod remove;

use std::path::{Path, PathBuf};

use base::config::{Fields, RowConfig};
use base::messages::Text;
pub use consent::{Question, Token, Unanswered};
use serde_json::Value;

use super::folder::{Folder, locate};
use super::resolve::{self, LastLink};
use super::tool::{Kind, Tool};
use super::{Mode, Sandbox, ToolContext, failure};

/// Deeper trees are not entered, since each level holds a folder open.
const MAX_DEPTH: usize = 500;
/// How many paths a result lists.
const MAX_NAMED: usize = 20;
/// How many of the changed files are named for the host, which stats each.
const MAX_OBSERVED: usize = 1000;

/// The row `fs-extra` has nothing to set, but says so about keys that it is given.
pub struct Config;

impl RowConfig for Config {
    const ROW: &'static str = "fs-extra";

    fn from_fields(fields: &mut Fields) -> Self {
        fields.bool("allowSystemPaths", false);
        if fields.has("allowSystemPaths") {
            fields.report("allowSystemPaths", text!(files::allow_system_paths));
        }
        Self
    }
}

#[derive(Debug)]
pub enum Reply {
    /// `failed` may follow changes too: then the text says what was left, and how to undo the rest.
    Done { text: Text, failed: bool, changed: Vec<PathBuf> },
    /// Nothing has changed. If a person agrees, call again with the question's token.
    Ask(Question),
}

impl From<Text> for Reply {
    fn from(text: Text) -> Self {
        Self::Done { text, failed: false, changed: Vec::new() }
    }
}

pub fn tools() -> Vec<Tool> {
    let path = || Kind::RequiredText.named("path", text!(files::about_path));
    let dry_run = Kind::Flag.named("dryRun", text!(files::about_dry_run));
    let from = Kind::RequiredText.named("from", text!(files::about_path));
    let to = Kind::RequiredText.named("to", text!(files::about_to));
    let offset = Kind::Count(0..=u32::MAX.into()).named("offset", text!(files::about_offset));
    let limit = Kind::Count(1..=list::MAX_PAGE).named("limit", text!(files::about_limit, usual = list::PAGE));
    vec![
        Tool { name: "fsx_delete", description: text!(files::about_delete), parameters: vec![path(), dry_run] },
        Tool { name: "fsx_mkdir", description: text!(files::about_mkdir), parameters: vec![path()] },
        Tool { name: "fsx_move", description: text!(files::about_move), parameters: vec![from, to] },
        Tool { name: "fsx_list", description: text!(files::about_list), parameters: vec![path(), offset, limit] },
        Tool { name: "fsx_policy", description: text!(files::about_policy), parameters: Vec::new() },
    ]
}

/// Answers one call of one of the [`tools`], given its arguments as JSON.
pub fn run(name: &str, arguments: &str, caller: &ToolContext, approved: Option<Token>) -> Reply {
    let tool = tools().into_iter().find(|tool| tool.name == name).expect("only the listed tools are registered");
    let reply = tool.read(arguments).and_then(|arguments| dispatch(name, &arguments, caller, approved));
    reply.unwrap_or_else(|text| Reply::Done { text, failed: true, changed: Vec::new() })
}

fn dispatch(name: &str, arguments: &Value, caller: &ToolContext, approved: Option<Token>) -> Result<Reply, Text> {
    let sandbox = &caller.sandbox;
    let path = |name: &str| resolve::absolute(arguments[name].as_str().unwrap_or_default(), &sandbox.cwd);
    match name {
        "fsx_delete" if arguments["dryRun"] == true => delete::dry_run(&writable(&path("path")?, sandbox)?, caller),
        "fsx_delete" => delete::run(&writable(&path("path")?, sandbox)?, caller, approved),
        "fsx_mkdir" => make_folder(&writable(&path("path")?, sandbox)?).map(Reply::from),
        "fsx_move" => relocate::run(&path("from")?, &path("to")?, caller, approved),
        "fsx_list" => {
            let offset = arguments["offset"].as_u64();
            let limit = arguments["limit"].as_u64();
            list::run(&readable(&path("path")?, sandbox)?, offset, limit).map(Reply::from)
        }
        _ => Ok(describe_policy(sandbox).into()),
    }
}

fn writable(path: &Path, sandbox: &Sandbox) -> Result<PathBuf, Text> {
    sandbox.may_write(path).map_err(|refusal| refusal.reason)
}

fn readable(path: &Path, sandbox: &Sandbox) -> Result<PathBuf, Text> {
    let real = resolve::resolve(path, LastLink::Follow).map_err(failure::at(path))?;
    // A workspace may be a whole drive.
    if real != base::paths::real(&sandbox.workspace) {
        sandbox.refuse_system(&real).map_err(|refusal| refusal.reason)?;
    }
    Ok(real)
}

fn make_folder(path: &Path) -> Result<Text, Text> {
    match locate(path).map_err(failure::at(path))? {
        Some(_) if path.is_dir() => Ok(text!(files::exists, path = path)),
        Some(_) => Ok(text!(files::exists_as_file, path = path)),
        None => {
            resolve::check_creatable(path)?;
            Folder::create(path).map_err(failure::at(path))?;
            Ok(text!(files::created, path = path))
        }
    }
}

fn describe_policy(sandbox: &Sandbox) -> Text {
    let conclusion = match sandbox.mode {
        Mode::ReadOnly => text!(files::policy_read_only),
        Mode::FullAccess => text!(files::policy_full),
        Mode::WorkspaceWrite | Mode::Unknown => {
            text!(files::policy_confined, roots = Text::join(sandbox.roots(), ", "))
        }
    };
    text!(files::policy, mode = sandbox.mode.name(), root = sandbox.workspace, conclusion = conclusion)
}
