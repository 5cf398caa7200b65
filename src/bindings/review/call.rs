//! A tool call, as the rows `destructive-command-review` and `safekeep` share it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use guard::Settings;
use guard::call::{Call, Caller, Input, Launch, Shells};
use guard::review::Config;
use guard::undo::Recorder;
use napi_derive::napi;

use super::off_thread;
use crate::bindings::blocking;

#[napi(object)]
pub struct CallerInput {
    pub session: String,
    pub root_session: String,
    /// The turn of the root session.
    pub turn: Option<u32>,
    pub call_id: Option<String>,
    pub workspace: String,
}

impl From<CallerInput> for Caller {
    fn from(CallerInput { session, root_session, turn, call_id, .. }: CallerInput) -> Self {
        Self { session, root_session, turn, call_id }
    }
}

#[napi(object)]
pub struct CallInput {
    pub caller: CallerInput,
    /// Whether the row `safekeep` is loaded.
    pub has_vault: bool,
    /// Where the session stands. Default: its workspace.
    pub cwd: Option<String>,
    pub tool: String,
    /// One that is no text is given as JSON.
    pub arguments: BTreeMap<String, String>,
    /// The `DSH_*` variables that a shell would get.
    pub variables: HashMap<String, String>,
    pub pwsh_path: Option<String>,
    /// The tool keeps one shell from call to call.
    pub persistent: Option<bool>,
    /// The host leaves `..` in a path to the file system.
    pub follows_links_first: Option<bool>,
}

/// What we know of one agent's persistent shells and terminals.
#[napi]
#[derive(Default)]
pub struct ShellState(Shells);

#[napi]
impl ShellState {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }
}

#[napi]
pub struct ToolCall {
    pub(super) call: Arc<Call>,
    pub(super) recorder: Arc<Recorder>,
}

impl ToolCall {
    pub(crate) fn new(input: CallInput, shell: Option<&ShellState>, config: &Config) -> Option<Self> {
        let CallInput {
            caller,
            cwd,
            tool,
            arguments,
            variables,
            pwsh_path,
            persistent,
            follows_links_first,
            has_vault,
        } = input;
        let launch = Launch {
            variables,
            pwsh_path,
            is_persistent: persistent.unwrap_or_default(),
            follows_links_first: follows_links_first.unwrap_or_default(),
        };
        let shells = shell.map(|known| known.0.clone()).unwrap_or_default();
        let workspace = PathBuf::from(&caller.workspace);
        let cwd = cwd.map_or_else(|| workspace.clone(), PathBuf::from);
        let input = Input { caller: caller.into(), workspace, cwd, tool, arguments, launch, shells };
        let call = Arc::new(Call::new(input, config.rules.clone(), Settings::current())?);
        Some(Self {
            recorder: Arc::new(Recorder::new(call.clone(), has_vault, tools::cleanup::live::was_listed)),
            call,
        })
    }
}

#[napi]
impl ToolCall {
    /// Whether `begin` and `end` are known to have nothing to do. Each trip to another thread has its cost.
    #[napi(getter, catch_unwind)]
    pub fn inert(&self) -> bool {
        self.call.is_known_inert() && self.recorder.holds_nothing()
    }

    /// Takes the checkpoint, just before the tool runs. Returns why it must not run after all.
    #[napi]
    pub async fn begin(&self) -> napi::Result<Option<String>> {
        let recorder = self.recorder.clone();
        off_thread(move || recorder.begin().map(|refusal| refusal.to_string())).await
    }

    /// After `begin`: what its checkpoint leaves unprotected, the first time that a session meets it.
    #[napi(catch_unwind)]
    pub fn unprotected(&self) -> Option<String> {
        self.recorder.unprotected().map(|text| text.to_string())
    }

    /// Notes that it goes on as a job.
    #[napi]
    pub async fn detach(&self) -> napi::Result<()> {
        let recorder = self.recorder.clone();
        off_thread(move || recorder.detach()).await
    }

    /// Drops the checkpoint of a call that never ran.
    #[napi]
    pub async fn abandon(&self) -> napi::Result<()> {
        let recorder = self.recorder.clone();
        blocking(move || recorder.abandon()).await
    }

    /// Writes the receipt, once the tool or its job has ended. `output` is that of a persistent shell, unless it
    /// failed. Returns a line for the agent if there is something to say.
    #[napi]
    pub async fn end(&self, output: Option<String>) -> napi::Result<Option<String>> {
        let call = self.call.clone();
        let recorder = self.recorder.clone();
        off_thread(move || {
            if !recorder.has_withheld() {
                call.ran(output.as_deref());
            }
            recorder.finish().map(|note| note.to_string())
        })
        .await
    }
}
