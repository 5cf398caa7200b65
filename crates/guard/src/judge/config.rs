//! The judge's keys of the row `destructive-command-review`.

use std::time::Duration;

use base::config::Fields;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JudgeKind {
    Model,
    /// A person, for every measured loss.
    Facts,
    /// A person, only for what undo would not bring back.
    Undo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureMode {
    /// Decide as `judge: facts` would.
    Ask,
    /// Decide as `judge: undo` would.
    Allow,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OnDestructive {
    Auto,
    Ask,
    Deny,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub kind: JudgeKind,
    /// The provider and the model, if both are set.
    pub route: Option<(String, String)>,
    pub timeout_ms: u32,
    pub failure_mode: FailureMode,
    pub on_destructive: OnDestructive,
    pub cache_ttl: Duration,
    pub system_prompt: Option<String>,
    pub prompt_append: Option<String>,
}

impl Config {
    pub fn from_fields(fields: &mut Fields) -> Self {
        let judges = [("model", JudgeKind::Model), ("facts", JudgeKind::Facts), ("undo", JudgeKind::Undo)];
        let failure_modes = [("ask", FailureMode::Ask), ("allow", FailureMode::Allow), ("deny", FailureMode::Deny)];
        let on_destructive =
            [("auto", OnDestructive::Auto), ("ask", OnDestructive::Ask), ("deny", OnDestructive::Deny)];
        Self {
            kind: fields.choice("judge", &judges),
            route: route(fields),
            timeout_ms: fields.int("timeoutMs", 25_000, 1000..=120_000) as u32,
            failure_mode: fields.choice("failureMode", &failure_modes),
            on_destructive: fields.choice("onDestructive", &on_destructive),
            cache_ttl: Duration::from_millis(fields.int("cacheTtlMs", 300_000, 0..=3_600_000)),
            system_prompt: fields.string("systemPrompt"),
            prompt_append: fields.string("promptAppend"),
        }
    }
}

fn route(fields: &mut Fields) -> Option<(String, String)> {
    let provider = fields.string("provider");
    let model = fields.string("model");
    if provider.is_some() != model.is_some() {
        fields.report(if provider.is_some() { "provider" } else { "model" }, text!(review::half_a_route));
    }
    provider.zip(model)
}
