//! Undo inside DSH. A call's checkpoint and receipt are in `review::call`, since both rows share that.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use base::config::RowConfig;
use base::messages::Text;
use guard::review::Config;
use guard::undo::Outcome;
use guard::{Settings, undo};
use napi_derive::napi;
use serde_json::Value;
use vault::Vault;

use super::files::SessionSandbox;
use super::review::call::{CallInput, CallerInput, ShellState, ToolCall};
use super::review::{CommandReply, off_thread};
use super::{Message, blocking};

/// The vault under the settings in force. It does disk work.
pub fn current_vault() -> vault::Result<Arc<Vault>> {
    undo::shared_vault(&Settings::current())
}

fn with_vault<T>(work: impl FnOnce(&Vault) -> Result<T, Text>) -> Result<T, Text> {
    work(&*current_vault().map_err(|error| error.text())?)
}

pub(super) fn path_texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

/// For an undo that a person made.
impl From<Outcome> for CommandReply {
    fn from(outcome: Outcome) -> Self {
        let to_agent = outcome.for_agent().map(|text| text.to_string());
        Self { ok: true, to_user: outcome.text.to_string(), to_agent, changed: path_texts(&outcome.changed) }
    }
}

#[napi(object)]
pub struct UndoTexts {
    /// False with `vault: false`, when there is nothing new to undo.
    pub enabled: bool,
    pub undo_command: String,
    pub checkpoints_command: String,
    pub tool: String,
    pub tool_id: String,
    pub tool_paths: String,
    pub tool_apply: String,
}

#[napi(catch_unwind)]
pub fn undo_texts() -> UndoTexts {
    UndoTexts {
        enabled: Settings::current().vault.enabled,
        undo_command: text!(undo::undo_description).to_string(),
        checkpoints_command: text!(undo::checkpoints_description).to_string(),
        tool: text!(undo::tool_description).to_string(),
        tool_id: text!(undo::tool_id).to_string(),
        tool_paths: text!(undo::tool_paths).to_string(),
        tool_apply: text!(undo::tool_apply).to_string(),
    }
}

/// Like `Reviewer.describe`, for when that row is not loaded.
#[napi(catch_unwind)]
pub fn describe_call(input: CallInput, shell: Option<&ShellState>) -> Option<ToolCall> {
    static DEFAULTS: LazyLock<Config> = LazyLock::new(|| Config::read(&Value::Null).config);
    ToolCall::new(input, shell, &DEFAULTS)
}

/// `/undo`. Unless the agent is idle it only shows the plan.
#[napi]
pub async fn undo_command(caller: CallerInput, input: String, is_idle: bool) -> napi::Result<CommandReply> {
    let workspace = PathBuf::from(&caller.workspace);
    let undo = move || with_vault(|vault| undo::undo_command(vault, &caller.into(), &workspace, &input, is_idle));
    Ok(blocking(undo).await?.into())
}

/// `/checkpoints`.
#[napi]
pub async fn checkpoints_command(caller: CallerInput) -> napi::Result<CommandReply> {
    let workspace = caller.workspace.clone();
    let list = move || undo::checkpoints_command(&*current_vault()?, &caller.into(), Path::new(&workspace));
    Ok(Outcome::said(blocking(list).await?).into())
}

#[napi(object)]
pub struct UndoReport {
    /// For the agent.
    pub text: String,
    /// The files that it changed.
    pub changed: Vec<String>,
}

/// `safekeep_undo`. `args` is JSON text.
#[napi]
pub async fn undo_tool(caller: CallerInput, sandbox: SessionSandbox, args: String) -> napi::Result<UndoReport> {
    let undo = move || with_vault(|vault| undo::undo_tool(vault, &caller.into(), &sandbox.into(), &args));
    let outcome = blocking(undo).await?;
    Ok(UndoReport { text: outcome.text.to_string(), changed: path_texts(&outcome.changed) })
}

/// The first-use notice, or null once it has been given.
#[napi]
pub async fn introduce_vault() -> napi::Result<Option<Message>> {
    off_thread(|| undo::introduce(&Settings::current()).map(Message::from)).await
}

/// Starts copying the workspace ahead of its calls, if that is due, and gives what the user has yet to be told.
#[napi]
pub async fn vault_on_prompt(session: String, workspace: String) -> napi::Result<Vec<Message>> {
    let notices = blocking(move || undo::on_prompt(&Settings::current(), &session, Path::new(&workspace))).await?;
    Ok(notices.into_iter().map(Message::from).collect())
}

/// Runs retention if it is due.
#[napi]
pub async fn retain_vault() -> napi::Result<()> {
    blocking(|| undo::retain(&Settings::current())).await
}
