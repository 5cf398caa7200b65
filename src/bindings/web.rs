//! The web pages' one entry point.

use std::path::PathBuf;

use base::messages::Text;
use guard::Settings;
use napi_derive::napi;
use serde_json::{Map, Value};

use super::review::CommandReply;
use super::{Message, off_thread};
use crate::web;
use crate::web::Host;

/// What only DSH knows.
#[napi(object)]
pub struct WebHost {
    /// The YAML config of each row that is running.
    pub rows: Map<String, Value>,
    pub notices: Vec<Message>,
    /// The folder of the session that the request names.
    pub workspace: Option<String>,
    pub inherited: Option<Vec<InheritedTurns>>,
    pub agent_is_busy: bool,
    /// The projects in which any agent is at work.
    pub busy_in: Option<Vec<String>>,
}

/// The turns that a branched conversation took over from another session.
#[napi(object)]
pub struct InheritedTurns {
    pub session: String,
    pub through: u32,
}

#[napi(object)]
pub struct WebReply {
    /// `{ value }` or `{ error }`.
    pub body: Value,
    /// The rows must look at the values of the form again.
    pub refresh_rows: bool,
    /// What the agent must hear of an undo.
    pub undone: Option<CommandReply>,
}

#[napi]
pub async fn answer_web(request: Value, host: WebHost) -> napi::Result<WebReply> {
    let inherited = |InheritedTurns { session, through }| vault::Inherited { session, through };
    let host = Host {
        settings: Settings::current(),
        rows: host.rows,
        notices: host.notices.into_iter().map(|Message { zh, en }| Text { zh, en }).collect(),
        workspace: host.workspace.map(PathBuf::from),
        ledger: tools::cleanup::live::ledger(),
        inherited: host.inherited.into_iter().flatten().map(inherited).collect(),
        agent_is_busy: host.agent_is_busy,
        busy_in: host.busy_in.into_iter().flatten().map(PathBuf::from).collect(),
    };
    off_thread(move || {
        let web::Reply { body, refresh_rows, undone } = web::answer(request, &host);
        WebReply { body, refresh_rows, undone: undone.map(CommandReply::from) }
    })
    .await
}
