//! The row `destructive-command-review`.

pub mod breaker;
pub mod call;

use std::sync::Arc;

use base::config::RowConfig;
use base::journal::audit::{Action, Answer, Entry};
use base::journal::counters::TALLY;
use guard::judge::{Case, Situation, Step};
use guard::review::Config;
use guard::{Settings, consent, review};
use napi_derive::napi;
use parking_lot::Mutex;
use serde_json::Value;

use self::call::{CallInput, ShellState, ToolCall};
use super::{Message, SlashCommand, blocking, messages, off_thread};

/// DSH's word for how a question ended. One that we do not know is no answer.
fn read_answer(outcome: String) -> Answer {
    serde_json::from_value(Value::String(outcome)).unwrap_or(Answer::Unavailable)
}

#[napi(catch_unwind)]
pub fn review_schema() -> Value {
    Config::read(&Value::Null).schema
}

/// What is due next in a review.
#[napi]
pub enum ReviewStep {
    /// `note` is for the end of the tool result.
    Pass {
        note: Option<String>,
    },
    Consult {
        system: String,
        prompt: String,
    },
    Ask {
        question: Message,
    },
    Deny {
        text: String,
        reason: String,
    },
}

impl From<Step> for ReviewStep {
    fn from(step: Step) -> Self {
        match step {
            Step::Pass => Self::Pass { note: None },
            Step::PassNoting(note) => Self::Pass { note: Some(note.to_string()) },
            Step::Consult(prompt) => Self::Consult { system: prompt.system, prompt: prompt.user },
            Step::Ask(question) => Self::Ask { question: question.into() },
            Step::Deny { message, reason } => Self::Deny { text: message.to_string(), reason: reason.to_string() },
        }
    }
}

#[napi(object)]
pub struct ReviewOptions {
    pub enabled: bool,
    /// Set together, or not at all.
    pub provider: Option<String>,
    pub model: Option<String>,
    pub timeout_ms: u32,
    pub allow_command: SlashCommand,
}

/// The answer to a slash command.
#[napi(object)]
pub struct CommandReply {
    pub ok: bool,
    pub to_user: String,
    pub to_agent: Option<String>,
    /// The files that it changed.
    pub changed: Vec<String>,
}

impl From<consent::Reply> for CommandReply {
    fn from(reply: consent::Reply) -> Self {
        let to_agent = reply.to_agent.map(|text| text.to_string());
        Self { ok: reply.ok, to_user: reply.to_user.to_string(), to_agent, changed: Vec::new() }
    }
}

/// The row with one config.
#[napi]
pub struct Reviewer {
    inner: Arc<review::Reviewer>,
    notices: Vec<Message>,
}

#[napi]
impl Reviewer {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Value) -> Self {
        let read = Config::read(&config);
        let inner = Arc::new(review::Reviewer::new(read.config, Settings::current().data_dir.clone()));
        Self { inner, notices: messages(read.notices) }
    }

    #[napi(getter, catch_unwind)]
    pub fn options(&self) -> ReviewOptions {
        let config = &self.inner.config;
        let (provider, model) = config.judge.route.clone().unzip();
        ReviewOptions {
            enabled: config.enabled,
            provider,
            model,
            timeout_ms: config.judge.timeout_ms,
            allow_command: SlashCommand {
                name: "allow".into(),
                hint: "[ID]".into(),
                description: text!(review::allow_description).into(),
                holds_turns: false,
            },
        }
    }

    /// One for each config value that was not used as written.
    #[napi(getter, catch_unwind)]
    pub fn notices(&self) -> Vec<Message> {
        self.notices.clone()
    }

    /// Writes `loaded.json`, and returns a notice if it cannot.
    #[napi]
    pub async fn announce(&self, has_llm: bool, has_approval: bool) -> napi::Result<Option<Message>> {
        let reviewer = self.inner.clone();
        let path = Settings::current().data_dir.clone();
        let failure = off_thread(move || reviewer.announce(has_llm, has_approval).err()).await?;
        Ok(failure.map(|cause| text!(review::logs_unwritable, path = path, cause = cause).into()))
    }

    /// A notice if `presets` names none that DSH has, since the row would then never act.
    #[napi(catch_unwind)]
    pub fn check_presets(&self, known: Vec<String>) -> Option<Message> {
        let config = &self.inner.config;
        let mut possible = known.iter().map(String::as_str).chain(["custom", "auto"]);
        let never_acts = config.enabled && !possible.any(|preset| config.acts_under(Some(preset)));
        never_acts.then(|| text!(review::no_such_preset, known = known.join(", ")).into())
    }

    #[napi(catch_unwind)]
    pub fn acts_under(&self, preset: Option<String>) -> bool {
        self.inner.config.acts_under(preset.as_deref())
    }

    /// Null for a tool that changes no files, as far as we know.
    #[napi(catch_unwind)]
    pub fn describe(&self, input: CallInput, shell: Option<&ShellState>) -> Option<ToolCall> {
        ToolCall::new(input, shell, &self.inner.config)
    }

    /// `file_tools` are those of `fsx_delete` and `fsx_move` that the agent has.
    #[napi(catch_unwind)]
    pub fn review(&self, call: &ToolCall, never_asks: bool, file_tools: Vec<String>) -> Review {
        let situation = Situation { never_asks, file_tools };
        Review(Arc::new(Mutex::new(Case::new(
            self.inner.judge.clone(),
            call.call.clone(),
            situation,
            call.recorder.clone(),
        ))))
    }

    /// Logs a fault of our own after which the person was `asked`, or else the call ran. `tag` is for `trace.log`.
    #[napi]
    pub async fn log_fault(
        &self,
        tag: String,
        session: String,
        tool: String,
        error: String,
        asked: Option<bool>,
    ) -> napi::Result<()> {
        let reviewer = self.inner.clone();
        let action = if asked == Some(true) { Action::Ask } else { Action::AllowOnError };
        off_thread(move || reviewer.log.record_fault(&tag, Entry::new(session, tool, action), error)).await
    }
}

/// The review of one call.
#[napi]
pub struct Review(Arc<Mutex<Case>>);

#[napi]
impl Review {
    #[napi]
    pub async fn open(&self) -> napi::Result<ReviewStep> {
        self.step(Case::open).await
    }

    /// Takes the model's reply, or else why there is none.
    #[napi]
    pub async fn judged(&self, reply: Option<String>, error: Option<String>) -> napi::Result<ReviewStep> {
        self.step(|case| case.judged(reply.ok_or(error.unwrap_or_default()))).await
    }

    #[napi]
    pub async fn answered(&self, outcome: String) -> napi::Result<ReviewStep> {
        self.step(|case| case.answered(read_answer(outcome))).await
    }
}

impl Review {
    async fn step(&self, take: impl FnOnce(&mut Case) -> Step + Send + 'static) -> napi::Result<ReviewStep> {
        let case = self.0.clone();
        off_thread(move || take(&mut case.lock()).into()).await
    }
}

/// `/allow [ID]`.
#[napi(catch_unwind)]
pub fn allow_command(root_session: String, input: String) -> CommandReply {
    consent::allow_command(&root_session, input.trim()).into()
}

/// Adds what this process has counted to the stored totals.
#[napi]
pub async fn save_counters() -> napi::Result<()> {
    blocking(|| TALLY.save(&Settings::current().data_dir)).await
}
