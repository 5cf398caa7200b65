//! A tool call, as the rows `destructive-command-review` and `safekeep` share it.

use std::collections::HashMap;
use std::sync::Arc;

use napi_derive::napi;

use super::off_thread;
use crate::config::Settings;
use crate::messages::Text;
use crate::review::{Call, Caller, Config, Input, Launch, PersistentShell, Safety};

#[napi(object)]
pub struct CallInput {
    pub session: String,
    pub root_session: String,
    /// The turn of the root session.
    pub turn: Option<u32>,
    pub call_id: String,
    pub tool: String,
    /// Those that are text.
    pub arguments: HashMap<String, String>,
    pub workspace: String,
    /// The `DSH_*` variables that a shell would get.
    pub variables: HashMap<String, String>,
    pub pwsh_path: Option<String>,
}

/// What we know of one persistent shell.
#[napi]
#[derive(Default)]
pub struct ShellState(PersistentShell);

#[napi]
impl ShellState {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }
}

#[napi]
pub struct ToolCall {
    pub(crate) call: Arc<Call>,
}

struct NoVault;

impl Safety for NoVault {
    fn loses_only_own_files(&self) -> bool {
        false
    }

    fn cover(&self) -> Vec<Text> {
        Vec::new()
    }
}

impl ToolCall {
    pub(crate) fn new(input: CallInput, shell: Option<&ShellState>, config: &Config) -> Option<Self> {
        let CallInput { session, root_session, turn, call_id, tool, arguments, workspace, variables, pwsh_path } =
            input;
        let input = Input {
            caller: Caller { session, root_session, turn, call_id },
            launch: Launch { variables, pwsh_path, persistent: shell.map(|shell| shell.0.clone()) },
            workspace: workspace.into(),
            tool,
            arguments,
        };
        Some(Self { call: Arc::new(Call::new(input, config, Settings::current())?) })
    }

    pub(super) fn safety(&self) -> Box<dyn Safety> {
        Box::new(NoVault)
    }
}

#[napi]
impl ToolCall {
    /// Whether a person has agreed to what it destroys.
    #[napi(getter, catch_unwind)]
    pub fn approved(&self) -> bool {
        self.call.is_approved()
    }

    /// Comes just before the tool runs. False if the call is proven to write nothing.
    #[napi]
    pub async fn begin(&self) -> napi::Result<bool> {
        let call = self.call.clone();
        off_thread(move || call.may_write()).await
    }

    /// Comes when the tool, or its background job, has ended. `output` is that of a persistent shell, unless it
    /// failed. Returns a line for the agent if there is something to say.
    #[napi]
    pub async fn end(&self, output: Option<String>) -> napi::Result<Option<String>> {
        let call = self.call.clone();
        off_thread(move || {
            call.ran(output.as_deref());
            None
        })
        .await
    }
}
