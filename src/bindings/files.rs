//! The file tools, and the session's sandbox as the shim reports it.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use base::config::RowConfig;
use base::messages::Text;
use base::sandbox::{Mode, Sandbox};
use guard::Settings;
use napi_derive::napi;
use serde_json::{Value, json};
use tools::files::brain::{Brain, Code, Failure, Outcome, Report};
use tools::files::fsx::{Question, Reply, Token, Unanswered};
use tools::files::{Tool, ToolContext, brain, fsx};
use vault::Call;

use super::{Message, ToolOffer, js_error, messages, off_thread};

/// Read anew for every call.
#[napi(object)]
pub struct SessionSandbox {
    pub mode: Option<String>,
    pub cwd: String,
    pub workspace_root: Option<String>,
    pub additional_writable_roots: Vec<String>,
}

impl From<SessionSandbox> for Sandbox {
    fn from(session: SessionSandbox) -> Self {
        Self {
            mode: Mode::named(&session.mode.unwrap_or_default()),
            workspace: session.workspace_root.as_ref().unwrap_or(&session.cwd).into(),
            cwd: session.cwd.into(),
            extra_roots: session.additional_writable_roots.into_iter().map(PathBuf::from).collect(),
        }
    }
}

#[napi(object)]
pub struct FileToolCall {
    pub tool: String,
    /// As JSON text, so that parsing it, however large or deep, happens off the event loop.
    pub arguments: String,
    pub sandbox: SessionSandbox,
    /// Whether the row `safekeep` is enabled.
    pub vault_row_runs: bool,
    pub session: Option<String>,
    pub root_session: Option<String>,
    pub turn: Option<u32>,
    pub call_id: Option<String>,
    /// The session's project.
    pub workspace: Option<String>,
}

impl FileToolCall {
    fn into_parts(self) -> (String, String, ToolContext) {
        let Self { tool, arguments, sandbox, vault_row_runs, session, root_session, turn, call_id, .. } = self;
        let prompt = root_session.as_deref().and_then(|root| guard::undo::prompt_of(root, turn));
        let call = Call { session, root_session, turn, prompt, call_id, tool: Some(tool.clone()), ..Call::default() };
        (tool, arguments, ToolContext { sandbox: sandbox.into(), settings: Settings::current(), vault_row_runs, call })
    }
}

impl From<Tool> for ToolOffer {
    fn from(tool: Tool) -> Self {
        Self {
            name: tool.name.into(),
            description: tool.description.to_string(),
            parameters: tool.schema(),
            result: None,
        }
    }
}

#[napi(object)]
pub struct FsxReply {
    /// The result, the error or the question.
    pub text: Message,
    pub failed: bool,
    pub changed: Vec<String>,
    /// Present if `text` is a question. Call again with it once a person has agreed.
    pub consent: Option<FsxConsent>,
}

#[napi(object)]
pub struct FsxConsent {
    pub token: String,
    pub command: String,
}

impl FsxConsent {
    fn token(&self) -> napi::Result<Token> {
        hex::FromHex::from_hex(&self.token).map_err(js_error)
    }
}

#[napi(catch_unwind)]
pub fn fsx_tools() -> Vec<ToolOffer> {
    fsx::tools().into_iter().map(ToolOffer::from).collect()
}

#[napi(catch_unwind)]
pub fn fsx_schema() -> Value {
    fsx::Config::read(&Value::Null).schema
}

#[napi(catch_unwind)]
pub fn fsx_notices(config: Value) -> Vec<Message> {
    messages(fsx::Config::read(&config).notices)
}

#[napi]
pub async fn run_fsx(call: FileToolCall, given: Option<FsxConsent>) -> napi::Result<FsxReply> {
    let (tool, arguments, caller) = call.into_parts();
    let approved = given.as_ref().map(FsxConsent::token).transpose()?;
    Ok(match off_thread(move || fsx::run(&tool, &arguments, &caller, approved)).await? {
        Reply::Done { text, failed, changed } => {
            let changed = changed.iter().map(|path| path.to_string_lossy().into_owned()).collect();
            FsxReply { text: text.into(), failed, changed, consent: None }
        }
        Reply::Ask(Question { text, token, command }) => {
            let consent = Some(FsxConsent { token: hex::encode(token), command });
            FsxReply { text: text.into(), failed: false, changed: Vec::new(), consent }
        }
    })
}

/// What the agent is told when `question` got no yes. `can_allow` says whether the command `/allow` exists.
#[napi(catch_unwind)]
pub fn refuse_fsx(
    call: FileToolCall,
    question: Message,
    consent: FsxConsent,
    was_asked: bool,
    can_allow: bool,
) -> napi::Result<Message> {
    let text = Text { zh: question.zh, en: question.en };
    let question = Question { text, token: consent.token()?, command: consent.command };
    let why = if was_asked { Unanswered::Rejected } else { Unanswered::NobodyToAsk { can_allow } };
    Ok(question.refuse(why, &call.into_parts().2).into())
}

#[napi(object)]
pub struct BrainReport {
    pub log_line: String,
    pub banner: Option<Message>,
}

impl From<Report> for BrainReport {
    fn from(Report { log_line, banner }: Report) -> Self {
        Self { log_line, banner: banner.map(Message::from) }
    }
}

#[napi(object)]
pub struct BrainReply {
    pub result: Value,
    pub report: Option<BrainReport>,
}

#[napi]
pub struct BrainKit {
    brain: Arc<Brain>,
    notices: Vec<Text>,
}

#[napi]
impl BrainKit {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Value) -> Self {
        let read = brain::Config::read(&config);
        Self { brain: Arc::new(Brain::new(read.config, env::home_dir().unwrap_or_default())), notices: read.notices }
    }

    #[napi(catch_unwind)]
    pub fn notices(&self) -> Vec<Message> {
        messages(self.notices.clone())
    }

    /// Whether `enter` is due. Most prompts find the session as the last one did, and need no trip to another thread.
    #[napi(catch_unwind)]
    pub fn is_new_place(&self, sandbox: SessionSandbox) -> bool {
        self.brain.is_new_place(&sandbox.into())
    }

    #[napi]
    pub async fn load(&self, started_in: String) -> napi::Result<Option<BrainReport>> {
        let brain = self.brain.clone();
        off_thread(move || brain.load(started_in.as_ref()).map(BrainReport::from)).await
    }

    #[napi]
    pub async fn enter(&self, sandbox: SessionSandbox) -> napi::Result<Option<BrainReport>> {
        let brain = self.brain.clone();
        off_thread(move || brain.enter(&sandbox.into()).map(BrainReport::from)).await
    }

    #[napi]
    pub async fn write(&self, call: FileToolCall) -> BrainReply {
        let (brain, (_, arguments, caller)) = (self.brain.clone(), call.into_parts());
        let (outcome, report) = off_thread(move || brain.write(&arguments, &caller)).await.unwrap_or_else(|panic| {
            (Outcome::Error(Failure::new(Code::Unknown, text!(brain::crashed, cause = panic.to_string()))), None)
        });
        BrainReply { result: json!(outcome), report: report.map(BrainReport::from) }
    }
}

#[napi(catch_unwind)]
pub fn brain_tool() -> ToolOffer {
    let properties = json!({ "status": { "type": "string" } });
    let result =
        json!({ "type": "object", "properties": properties, "required": ["status"], "additionalProperties": true });
    ToolOffer { result: Some(result), ..brain::tool().into() }
}

#[napi(catch_unwind)]
pub fn brain_schema() -> Value {
    brain::Config::read(&Value::Null).schema
}

/// The text that the model reads for a result of `brain_write`.
#[napi(catch_unwind)]
pub fn render_brain_result(result: Value) -> napi::Result<String> {
    Ok(serde_json::from_value::<Outcome>(result).map_err(js_error)?.render())
}
