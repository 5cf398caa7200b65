//! The config of the row `destructive-command-review`.

use std::time::Duration;

use serde::Serialize;

use super::patterns::Patterns;
use crate::breaker;
use crate::config::{Fields, RowConfig};

const SHELL_TOOLS: &[&str] = &["bash", "win_bash", "pwsh", "shell", "exec", "terminal", "cmd"];
const SHELL_TOOL_PATTERN: &str = "(bash|shell|pwsh|powershell|exec|terminal|cmd)$";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Judge {
    Model,
    Facts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureMode {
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
    pub enabled: bool,
    pub presets: Vec<String>,
    pub skip_when_auto_preset: bool,
    pub shell_tools: Vec<String>,
    pub shell_tool_pattern: Patterns,
    pub allowed: Patterns,
    pub dangerous: Patterns,
    pub judge: Judge,
    /// The provider and the model, if both are set.
    pub route: Option<(String, String)>,
    pub timeout_ms: u32,
    pub failure_mode: FailureMode,
    pub on_destructive: OnDestructive,
    pub cache_ttl: Duration,
    pub max_command_chars: usize,
    pub audit: bool,
    pub trace: bool,
    pub system_prompt: Option<String>,
    pub prompt_append: Option<String>,
    pub breaker: breaker::Config,
}

impl RowConfig for Config {
    const ROW: &'static str = "destructive-command-review";

    fn from_fields(fields: &mut Fields) -> Self {
        let on_destructive =
            [("auto", OnDestructive::Auto), ("ask", OnDestructive::Ask), ("deny", OnDestructive::Deny)];
        Self {
            enabled: fields.bool("enabled", true),
            presets: fields.strings("presets", &[]),
            skip_when_auto_preset: fields.bool("skipWhenAutoPreset", true),
            shell_tools: shell_tools(fields),
            shell_tool_pattern: shell_tool_pattern(fields),
            allowed: Patterns::read(fields, "allowPatterns"),
            dangerous: Patterns::read(fields, "extraDangerousPatterns"),
            judge: fields.choice("judge", &[("model", Judge::Model), ("facts", Judge::Facts)]),
            route: route(fields),
            timeout_ms: fields.int("timeoutMs", 25_000, 1000..=120_000) as u32,
            failure_mode: fields.choice("failureMode", &[("allow", FailureMode::Allow), ("deny", FailureMode::Deny)]),
            on_destructive: fields.choice("onDestructive", &on_destructive),
            cache_ttl: Duration::from_millis(fields.int("cacheTtlMs", 300_000, 0..=3_600_000)),
            max_command_chars: fields.int("maxCommandChars", 12_000, 200..=200_000) as usize,
            audit: fields.bool("audit", true),
            trace: fields.bool("trace", false),
            system_prompt: fields.string("systemPrompt"),
            prompt_append: fields.string("promptAppend"),
            breaker: breaker::Config::from_fields(fields),
        }
    }
}

impl Config {
    pub fn is_shell_tool(&self, name: &str) -> bool {
        self.shell_tools.iter().any(|tool| tool == name) || !self.shell_tool_pattern.find_all(name).is_empty()
    }

    /// Whether review and the breaker act under this permission preset.
    pub fn acts_under(&self, preset: Option<&str>) -> bool {
        let is_listed = self.presets.is_empty() || self.presets.iter().any(|listed| Some(listed.trim()) == preset);
        is_listed && !(self.skip_when_auto_preset && preset == Some("auto"))
    }
}

fn shell_tools(fields: &mut Fields) -> Vec<String> {
    let given = fields.strings("shellTools", SHELL_TOOLS);
    if given.is_empty() { SHELL_TOOLS.iter().map(|&tool| tool.to_owned()).collect() } else { given }
}

fn shell_tool_pattern(fields: &mut Fields) -> Patterns {
    const KEY: &str = "shellToolPattern";
    let source = fields.string(KEY);
    let given = Patterns::compile(fields, KEY, source);
    if given.is_empty() { Patterns::compile(fields, KEY, [SHELL_TOOL_PATTERN.to_owned()]) } else { given }
}

fn route(fields: &mut Fields) -> Option<(String, String)> {
    let (provider, model) = (fields.string("provider"), fields.string("model"));
    if provider.is_some() != model.is_some() {
        fields.report(if provider.is_some() { "provider" } else { "model" }, text!(review::half_a_route));
    }
    provider.zip(model)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_rests_under_the_preset_auto_unless_told_otherwise() {
        let acts = |config| ["auto", "other"].map(|preset| Config::read(&config).config.acts_under(Some(preset)));
        assert_eq!(acts(json!({})), [false, true]);
        assert_eq!(acts(json!({ "skipWhenAutoPreset": false, "presets": ["auto"] })), [true, false]);
    }
}
