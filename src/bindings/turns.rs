//! Tells a workspace's tree when the agent is at work there.

use std::path::Path;

use base::paths;
use napi_derive::napi;

use super::off_thread;

/// Has the workspace walked in full, while the model is thinking. `session` is a person's, not a subagent's.
#[napi]
pub async fn begin_turn(session: String, workspace: String) -> napi::Result<()> {
    off_thread(move || tree::begin_turn(&session, &paths::real(Path::new(&workspace)))).await
}

/// The watcher is released soon after.
#[napi(catch_unwind)]
pub fn end_turn(session: String) {
    tree::end_turn(&session);
}
