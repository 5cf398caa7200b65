//! Undo inside DSH. A call's checkpoint and receipt are in `review::call`, since both rows share that.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use base::config::RowConfig;
use guard::review::Config;
use guard::undo::{Asking, Outcome, Surface};
use guard::{Settings, undo};
use napi_derive::napi;
use serde_json::{Value, json};
use vault::Vault;

use super::files::FileToolCall;
use super::review::CommandReply;
use super::review::call::{CallInput, CallerInput, ShellState, ToolCall};
use super::{Message, SlashCommand, ToolOffer, blocking, messages, off_thread};

/// The vault under the settings in force. It does disk work.
pub fn current_vault() -> vault::Result<Arc<Vault>> {
    undo::shared_vault(&Settings::current())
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

/// What the row registers.
#[napi(object)]
pub struct UndoOffer {
    /// False with `vault: false`, when there is nothing new to undo.
    pub enabled: bool,
    pub commands: Vec<SlashCommand>,
    pub tools: Vec<ToolOffer>,
}

#[napi(catch_unwind)]
pub fn undo_offer() -> UndoOffer {
    let enabled = Settings::current().vault.enabled;
    let commands = undo::COMMANDS.iter().map(|command| SlashCommand {
        name: command.name.into(),
        hint: command.hint.into(),
        description: (command.description)().into(),
        holds_turns: command.holds_turns,
    });
    let tools = undo::TOOLS.iter().filter(|_| enabled).map(|tool| ToolOffer {
        result: None,
        name: tool.name.into(),
        description: (tool.description)().to_string(),
        parameters: json!({ "type": "object", "properties": (tool.properties)(), "additionalProperties": false }),
    });
    UndoOffer { enabled, commands: commands.collect(), tools: tools.collect() }
}

/// Like `Reviewer.describe`, for when that row is not loaded.
#[napi(catch_unwind)]
pub fn describe_call(input: CallInput, shell: Option<&ShellState>) -> Option<ToolCall> {
    static DEFAULTS: LazyLock<Config> = LazyLock::new(|| Config::read(&Value::Null).config);
    ToolCall::new(input, shell, &DEFAULTS)
}

/// Runs one of the offer's commands. Unless the agent is idle it changes nothing.
#[napi]
pub async fn undo_command(
    name: String,
    caller: CallerInput,
    input: String,
    is_idle: bool,
) -> napi::Result<CommandReply> {
    let command = undo::COMMANDS.iter().find(|command| command.name == name).ok_or_else(|| not_offered(&name))?;
    let workspace = base::paths::normalize(Path::new(&caller.workspace));
    let run = move || {
        command.run(
            &Asking { settings: &Settings::current(), caller: &caller.into(), workspace: &workspace, is_idle },
            &input,
        )
    };
    Ok(blocking(run).await?.into())
}

fn not_offered(name: &str) -> napi::Error {
    napi::Error::from_reason(format!("{name} is not offered"))
}

#[napi(object)]
pub struct UndoReport {
    /// For the agent.
    pub text: String,
    /// The files that it changed.
    pub changed: Vec<String>,
}

/// Runs one of the offer's tools.
#[napi]
pub async fn undo_tool(call: FileToolCall) -> napi::Result<UndoReport> {
    let FileToolCall { tool: name, arguments, sandbox, session, root_session, turn, call_id, workspace, .. } = call;
    let tool = undo::TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| not_offered(&name))?;
    let (Some(session), Some(root_session), Some(workspace)) = (session, root_session, workspace) else {
        return Err(napi::Error::from_reason(format!("{name} needs a session")));
    };
    let caller = guard::call::Caller { session, root_session, turn, call_id };
    let run = move || {
        let vault = undo::vault_for(&Settings::current(), Path::new(&workspace))?;
        (tool.run)(&*vault.ok_or_else(|| text!(undo::no_checkpoints))?, &caller, &sandbox.into(), &arguments)
    };
    let outcome = blocking(run).await?;
    Ok(UndoReport { text: outcome.text.to_string(), changed: path_texts(&outcome.changed) })
}

/// Remembers what the person asked for, for the records of that turn. It touches no disk.
#[napi(catch_unwind)]
pub fn note_prompt(root_session: String, turn: u32, text: String) {
    undo::note_prompt(&root_session, turn, &text);
}

/// What the caller's turn lost that is still missing, or null if nothing is.
#[napi]
pub async fn turn_summary(caller: CallerInput) -> napi::Result<Option<String>> {
    let summarise = move || {
        let vault = undo::vault_for(&Settings::current(), Path::new(&caller.workspace))?;
        let Some((vault, turn)) = vault.zip(caller.turn) else { return Ok(None) };
        undo::turn_summary(&vault, &caller.root_session, turn, Surface::CommandLine)
    };
    Ok(blocking(summarise).await?.map(|summary| summary.to_string()))
}

/// Starts copying the workspace ahead of its calls, if that is due, and gives what the user has yet to be told.
#[napi]
pub async fn vault_on_prompt(session: String, workspace: String) -> napi::Result<Vec<Message>> {
    let due = move || {
        let settings = Settings::current();
        let introduction = undo::introduce(&settings);
        // A vault that cannot be opened is reported by the first call that needs it.
        let others = undo::on_prompt(&settings, &session, Path::new(&workspace)).unwrap_or_default();
        messages(introduction.into_iter().chain(others))
    };
    off_thread(due).await
}

/// Runs retention if it is due.
#[napi]
pub async fn retain_vault() -> napi::Result<()> {
    blocking(|| undo::retain(&Settings::current())).await
}
