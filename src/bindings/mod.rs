//! The addon's exports. Nothing outside this module knows about Node.

pub mod cleanup;
pub mod files;
pub mod review;
pub mod settings;
pub mod turns;
pub mod vault;
pub mod web;

use std::fmt::Display;

use base::messages::Text;
use napi_derive::napi;

/// A message in both languages.
#[napi(object)]
#[derive(Clone)]
pub struct Message {
    pub zh: String,
    pub en: String,
}

/// A command for the person.
#[napi(object)]
pub struct SlashCommand {
    pub name: String,
    pub hint: String,
    pub description: Message,
    /// It may change files, so no turn may start while it runs.
    pub holds_turns: bool,
}

/// A tool for the agent.
#[napi(object)]
pub struct ToolOffer {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: serde_json::Value,
    /// The JSON Schema of its result, unless that is text.
    pub result: Option<serde_json::Value>,
}

impl From<Text> for Message {
    fn from(Text { zh, en }: Text) -> Self {
        Self { zh, en }
    }
}

pub fn messages(texts: impl IntoIterator<Item = Text>) -> Vec<Message> {
    texts.into_iter().map(Message::from).collect()
}

/// Runs disk work off the event loop. An error or a panic becomes a rejected promise.
pub async fn blocking<T: Send + 'static, E: Display>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> napi::Result<T> {
    off_thread(|| work().map_err(js_error)).await?
}

/// As [`blocking`], for work that has no error of its own.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> napi::Result<T> {
    // `block_in_place` would move from thread to thread, and the allocator keeps freed memory for each.
    tokio::task::spawn_blocking(work).await.map_err(js_error)
}

pub fn js_error(error: impl Display) -> napi::Error {
    napi::Error::from_reason(error.to_string())
}

/// The shim refuses an addon of another version than its own.
#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs the command line, and returns its exit code.
#[napi(catch_unwind)]
pub fn run_cli(args: Vec<String>) -> i32 {
    crate::cli::run(args)
}

/// Has hints start the command line with these words.
#[napi]
pub fn set_cli(words: String) {
    base::messages::set_cli(words);
}
