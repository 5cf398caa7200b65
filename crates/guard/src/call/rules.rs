//! The keys of the row `destructive-command-review` that say how a call is read.

use base::config::Fields;

use super::patterns::Patterns;

const SHELL_TOOLS: &[&str] = &["bash", "win_bash", "pwsh", "shell", "exec", "terminal", "cmd"];
const SHELL_TOOL_PATTERN: &str = "(bash|shell|pwsh|powershell|exec|terminal|cmd|command|process|execute)$";

#[derive(Clone, Debug)]
pub struct Rules {
    pub shell_tools: Vec<String>,
    shell_tool_pattern: Patterns,
    pub(super) allowed: Patterns,
    pub(super) dangerous: Patterns,
    pub(super) max_command_chars: usize,
}

impl Rules {
    pub fn from_fields(fields: &mut Fields) -> Self {
        Self {
            shell_tools: shell_tools(fields),
            shell_tool_pattern: shell_tool_pattern(fields),
            allowed: Patterns::read(fields, "allowPatterns"),
            dangerous: Patterns::read(fields, "extraDangerousPatterns"),
            max_command_chars: fields.int("maxCommandChars", 12_000, 200..=200_000) as usize,
        }
    }

    pub fn is_shell_tool(&self, name: &str) -> bool {
        self.shell_tools.iter().any(|tool| tool == name) || !self.shell_tool_pattern.find_all(name).is_empty()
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
