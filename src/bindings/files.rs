//! The file tools, and the session's sandbox as the shim reports it.

use std::path::PathBuf;

use napi_derive::napi;

use crate::files::{Mode, Sandbox};

/// `{ ...sandboxOf(ctx, session), cwd }`, read anew for every call.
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
