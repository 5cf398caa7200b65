//! The row `turn-cleanup`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::RowConfig;
use guard::Settings;
use napi_derive::napi;
use serde_json::{Value, json};
use tools::cleanup::ledger::total;
use tools::cleanup::live::{self, ACTIVITY, TurnClock};
use tools::cleanup::{Claim, Cleanup, Config, Owner, SteerMode, TurnEnd};

use super::files::SessionSandbox;
use super::{Message, ToolOffer, js_error, messages, off_thread};

/// A person's session; for a subagent, the one that started it.
#[napi(object)]
pub struct CleanupSession {
    pub id: String,
    pub cwd: String,
}

#[napi(object)]
pub struct CleanupTurn {
    pub turn: u32,
    pub sandbox: SessionSandbox,
    /// An earlier notice has not reached the model yet.
    pub notice_queued: bool,
    pub headless: bool,
    /// Whether the row `safekeep` is enabled.
    pub vault_row_runs: bool,
}

#[napi(object)]
pub struct CleanupNotice {
    pub text: String,
    pub summary: String,
    /// Whether it starts a new turn, rather than adding a step to this one.
    pub follow_up: bool,
}

/// The result of `report_temp_cleanup`.
#[napi(object)]
pub struct CleanupReport {
    pub accepted: u32,
    pub ignored: u32,
    pub bytes: f64,
}

/// The row under one config.
#[napi]
pub struct TurnCleanup {
    cleanup: Arc<Cleanup>,
    notices: Vec<Message>,
}

#[napi]
impl TurnCleanup {
    /// Puts the config in force.
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Value) -> Self {
        let read = Config::read(&config);
        Settings::change_current(|settings| settings.set_cleanup_dir(read.config.scratch.clone().unwrap_or_default()));
        let cleanup = Arc::new(Cleanup::new(read.config, &Settings::current(), &process_dir()));
        live::load(cleanup.clone());
        Self { cleanup, notices: messages(read.notices) }
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        live::unload(&self.cleanup);
    }

    #[napi(getter, catch_unwind)]
    pub fn enabled(&self) -> bool {
        self.cleanup.config.enabled
    }

    /// One for each config value that was not used as written.
    #[napi(getter, catch_unwind)]
    pub fn notices(&self) -> Vec<Message> {
        self.notices.clone()
    }

    /// The section for the system prompt.
    #[napi(catch_unwind)]
    pub fn guidance(&self) -> String {
        self.cleanup.guidance()
    }

    #[napi]
    pub async fn log_start(&self) -> napi::Result<()> {
        self.run(|cleanup| cleanup.log_start(&process_dir())).await
    }

    /// Whether files that appear during a call of this tool can be the agent's.
    #[napi(catch_unwind)]
    pub fn watches(&self, tool: String) -> bool {
        live::watches(&tool)
    }

    #[napi(catch_unwind)]
    pub fn begin_turn(&self, session_id: String) {
        live::begin_turn(&session_id);
    }

    #[napi(catch_unwind)]
    pub fn notice_arrived(&self, session_id: String) {
        live::notice_arrived(&session_id);
    }

    /// `named` are the files that the call's arguments say it may write.
    #[napi]
    pub async fn begin_call(&self, session: CleanupSession, named: Vec<String>) -> napi::Result<()> {
        let named: Vec<PathBuf> = named.into_iter().map(PathBuf::from).collect();
        self.run(move |cleanup| ACTIVITY.lock().begin_call(&cleanup.config, &session.into(), &named)).await
    }

    #[napi]
    pub async fn intend_write(&self, session: CleanupSession, path: String) -> napi::Result<()> {
        self.run(move |_| ACTIVITY.lock().intend_write(&session.into(), Path::new(&path))).await
    }

    #[napi]
    pub async fn end_call(&self, session: CleanupSession) -> napi::Result<()> {
        self.run(|cleanup| ACTIVITY.lock().end_call(&cleanup.config, &session.into())).await
    }

    #[napi]
    pub async fn finish_turn(&self, session: CleanupSession, turn: CleanupTurn) -> napi::Result<Option<CleanupNotice>> {
        self.run(move |cleanup| {
            let mut settings = Settings::current();
            if !turn.vault_row_runs {
                Arc::make_mut(&mut settings).vault.enabled = false;
            }
            let TurnClock { since, had_notice } = live::clock(&session.id);
            let CleanupTurn { turn, sandbox, notice_queued, headless, .. } = turn;
            let end = TurnEnd {
                caller: session.into(),
                sandbox: sandbox.into(),
                since,
                turn,
                had_notice,
                notice_queued,
                headless,
            };
            let notice = cleanup.finish_turn(&ACTIVITY, &settings, &end);
            live::restart_clock(&end.caller.session);
            let notice = notice?;
            let follow_up = notice.mode == SteerMode::Followup;
            Some(CleanupNotice { text: notice.text, summary: notice.summary, follow_up })
        })
        .await
    }

    /// For a turn that was cancelled or failed.
    #[napi]
    pub async fn abandon_turn(&self, session_id: String) -> napi::Result<()> {
        live::restart_clock(&session_id);
        self.run(move |cleanup| ACTIVITY.lock().abandon_turn(&cleanup.config, &session_id)).await
    }

    #[napi]
    pub async fn forget(&self, session_id: String) -> napi::Result<()> {
        self.run(move |_| live::forget(&session_id)).await
    }

    #[napi(catch_unwind)]
    pub fn tool(&self) -> ToolOffer {
        let path = json!({ "type": "string", "description": self.cleanup.say(text!(cleanup::tool_path)) });
        let bytes = json!({ "type": "number", "description": self.cleanup.say(text!(cleanup::tool_bytes)) });
        let file = json!({ "type": "object", "properties": { "path": path, "bytes": bytes }, "required": ["path"] });
        let files = json!({ "type": "array", "items": file });
        let count = json!({ "type": "number" });
        ToolOffer {
            name: "report_temp_cleanup".into(),
            description: self.cleanup.say(text!(cleanup::tool_description)),
            parameters: json!({ "type": "object", "properties": { "files": files }, "required": ["files"] }),
            result: Some(
                json!({ "type": "object", "properties": { "accepted": count, "ignored": count, "bytes": count } }),
            ),
        }
    }

    /// Runs `report_temp_cleanup` on arguments that nothing has checked.
    #[napi]
    pub async fn report(&self, session: Option<CleanupSession>, turn: u32, args: Value) -> napi::Result<CleanupReport> {
        let Some(files) = args["files"].as_array().cloned() else {
            return Err(js_error(self.cleanup.say(text!(cleanup::tool_bad_files))));
        };
        self.run(move |cleanup| {
            let mut sizes = Vec::new();
            if let Some(caller) = session.map(Owner::from) {
                let claims = files.iter().filter_map(Claim::read);
                sizes.extend(claims.filter_map(|claim| ACTIVITY.lock().claim_deleted(&caller, &claim)));
                cleanup.log_report(&caller, turn, sizes.len(), total(sizes.clone()));
            }
            let accepted = sizes.len() as u32;
            let ignored = (files.len() - sizes.len()) as u32;
            CleanupReport { accepted, ignored, bytes: total(sizes) as f64 }
        })
        .await
    }

    /// The result of `report_temp_cleanup` as the model reads it.
    #[napi(catch_unwind)]
    pub fn describe_report(&self, report: CleanupReport) -> String {
        let CleanupReport { accepted, ignored, bytes } = report;
        self.cleanup.say(text!(cleanup::tool_result, accepted = accepted, ignored = ignored, bytes = bytes as u64))
    }
}

impl TurnCleanup {
    async fn run<T: Send + 'static>(&self, work: impl FnOnce(&Cleanup) -> T + Send + 'static) -> napi::Result<T> {
        let cleanup = self.cleanup.clone();
        off_thread(move || work(&cleanup)).await
    }
}

impl From<CleanupSession> for Owner {
    fn from(session: CleanupSession) -> Self {
        Self::new(session.id, Path::new(&session.cwd))
    }
}

#[napi(catch_unwind)]
pub fn cleanup_schema() -> Value {
    Config::read(&Value::Null).schema
}

fn process_dir() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}
