//! The results of `brain_write`, as programs and the model see them.

use std::io;
use std::path::Path;

use base::messages::{Text, one_line};
use serde::{Deserialize, Serialize};

use crate::files::failure;
use crate::files::failure::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteMode {
    Anchor,
    Full,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Written {
        #[serde(flatten)]
        attempt: Attempt,
        bytes: u64,
        sha256: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        backup: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        undo_id: Option<u32>,
    },
    Fallback {
        #[serde(flatten)]
        attempt: Attempt,
        reason: String,
        suggestion: String,
        block: String,
    },
    Conflict {
        path: String,
        expected: String,
        actual: String,
        message: String,
    },
    Error(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub mode: WriteMode,
    pub path: String,
    pub level: u8,
    pub level_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<PathRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sys_code: Option<String>,
    /// Where an ambiguous anchor occurs, or where the nearest match of a missing one starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    BadArgs,
    BadEncoding,
    ForbiddenPath,
    NotFound,
    AnchorNotFound,
    AnchorAmbiguous,
    Ereadonly,
    Unknown,
    #[serde(rename = "disk-full")]
    DiskFull,
    #[serde(rename = "busy")]
    Busy,
    #[serde(rename = "verify-failed")]
    VerifyFailed,
    #[serde(rename = "other")]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PathRule {
    Registry,
    Traversal,
    SystemDir,
    Sensitive,
    OutsideWorkspace,
}

impl Code {
    fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

impl Failure {
    pub fn new(code: Code, message: Text) -> Self {
        Self { code, message: message.to_string(), path: None, rule: None, sys_code: None, lines: Vec::new() }
    }

    pub fn bad_args(message: Text) -> Self {
        Self::new(Code::BadArgs, message)
    }

    pub fn forbidden(rule: PathRule, reason: Text) -> Self {
        Self { rule: Some(rule), ..Self::new(Code::ForbiddenPath, text!(brain::forbidden, reason = reason)) }
    }

    pub fn outside(reason: Text) -> Self {
        Self::forbidden(PathRule::OutsideWorkspace, reason)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let code = match Cause::of(&error) {
            Cause::DiskFull => Code::DiskFull,
            Cause::Busy => Code::Busy,
            Cause::Unverified => Code::VerifyFailed,
            Cause::Denied | Cause::Other => Code::Other,
        };
        let message = text!(brain::write_failed, code = code.name(), cause = failure::explain(&error));
        Self { sys_code: failure::errno_name(&error).map(str::to_owned), ..Self::new(code, message) }
    }
}

impl Outcome {
    /// What the model reads.
    pub fn render(&self) -> String {
        match self {
            Self::Written { attempt, bytes, sha256, backup, undo_id } => {
                let mode = if attempt.mode == WriteMode::Anchor { "anchor" } else { "full" };
                let path = Path::new(&attempt.path);
                let written = text!(brain::written, path = path, mode = mode, bytes = bytes, hash = sha256);
                let backup = match backup {
                    Some(backup) => text!(brain::backed_up, path = Path::new(backup)),
                    None => text!(brain::no_backup),
                };
                let undo = undo_id.as_ref().map(|id| text!(files::undo_id, id = id));
                Text::join([written, backup].into_iter().chain(undo), "\n").to_string()
            }
            Self::Fallback { reason, block, .. } => format!("{reason}\n{block}"),
            Self::Conflict { message, .. } => message.clone(),
            Self::Error(Failure { code, message, path, .. }) => {
                let unnamed = path.as_deref().map(one_line).filter(|path| !message.contains(path));
                format!("[{}] {}{message}", code.name(), unnamed.map(|path| path + ": ").unwrap_or_default())
            }
        }
    }
}

/// A markdown code block that nothing in `text` can close.
pub fn fenced(text: &str) -> String {
    let longest_run = |mark: char| text.split(|other| other != mark).map(str::len).max().unwrap_or(0);
    let fence = if longest_run('`') < 3 { "```".to_owned() } else { "~".repeat(longest_run('~').max(2) + 1) };
    format!("{fence}\n{text}\n{fence}")
}
