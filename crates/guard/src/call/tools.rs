//! What is known of a tool from its name and arguments alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::paths;
use regex::Regex;
use serde_json::Value;

/// A call's arguments by name. One that is no text is given as JSON.
pub type Arguments = BTreeMap<String, String>;

/// DSH's tools that write no files themselves. What an agent started by one of them does is a call of its own.
#[rustfmt::skip]
const HOST_READ_ONLY: &[&str] = &[
    "read", "read_image", "glob", "grep", "web_fetch", "web_search", "skill", "present", "working_directory",
    "ask_user_question", "exit_plan_mode", "todo_write", "create_goal", "get_goal", "update_goal",
    "job_kill", "job_list", "job_output", "terminal_close", "terminal_list", "terminal_read", "terminal_signal",
    "schedule_create", "schedule_delete", "schedule_list", "schedule_update",
    "subagent", "subagent_fork", "ralph", "spawn_teammate", "list_subagent_models", "list_agents", "wait_agent",
    "interrupt_agent", "send_message", "structured_output", "report",
    "team_task_create", "team_task_get", "team_task_list", "team_task_update",
    "session_event_read", "session_event_search", "session_event_trace", "session_search", "session_trace",
    "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
    "cordis_inspect_list", "cordis_inspect_query",
];
/// Ours take their own checkpoints, and ask for themselves.
const OWN_PREFIXES: &[&str] = &["fsx_", "safekeep_", "brain_write", "report_temp_cleanup"];
/// An argument whose name has one of these in it is meant as a path.
const PATH_WORDS: &[&str] = &["path", "file", "dir", "folder", "source", "dest", "target", "uri"];
const QUERY_ARGUMENTS: &[&str] = &["query", "statement"];
const MAX_PATH_BYTES: usize = 4096;
const MAX_NAMED_PATHS: usize = 1000;

pub fn needs_no_guard(tool: &str) -> bool {
    HOST_READ_ONLY.contains(&tool) || OWN_PREFIXES.iter().any(|prefix| tool.starts_with(prefix))
}

/// What a tool's name says that it does with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Unstated,
    Overwrite,
    Delete,
    /// It runs the SQL that it is given.
    Query,
}

impl Intent {
    /// Only a verb alone, or with a file or folder as its object, counts: `delete_branch` takes a path too.
    pub fn of(tool: &str) -> Self {
        static DESTROYS: LazyLock<Regex> = LazyLock::new(|| {
            let file = "(?:_?(?:text|binary))?_?files?";
            let object = format!("(?:{file}|_?(?:paths?|dirs?|director(?:y|ies)|folders?))?");
            let overwrites = format!("(?:write|overwrite){object}|(?:create|save){file}");
            let deletes = format!("(?:delete|remove|rm|rmdir|unlink){object}");
            Regex::new(&format!("(?i)(?:^|_)(?:({overwrites})|{deletes})$")).expect("it is fixed")
        });
        match DESTROYS.captures(tool) {
            None => Self::Unstated,
            Some(verb) if verb.get(1).is_some() => Self::Overwrite,
            Some(_) => Self::Delete,
        }
    }
}

/// The SQL that a database tool is given. Search tools take a `query` too, so there the tool's name must agree.
pub fn sql_of<'a>(tool: &str, arguments: &'a Arguments) -> Option<&'a String> {
    static DATABASE_TOOL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i)sql|postgres|database|db(?:_|$)|migration|(?:query|execute)$").expect("it is fixed")
    });
    let in_other_words = || QUERY_ARGUMENTS.iter().find_map(|name| arguments.get(*name));
    arguments.get("sql").or_else(|| in_other_words().filter(|_| DATABASE_TOOL.is_match(tool)))
}

/// Every piece of text among the arguments that could be a path.
pub fn possible_paths(arguments: &Arguments) -> Vec<String> {
    texts_of(arguments.values())
}

/// Those of the arguments whose names say that they are paths.
pub fn declared_paths(arguments: &Arguments) -> Vec<String> {
    let is_path = |name: &str| PATH_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    texts_of(arguments.iter().filter(|(name, _)| is_path(name)).map(|(_, value)| value))
}

fn texts_of<'a>(values: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut texts = Vec::new();
    for value in values {
        match value.starts_with(['[', '{']).then(|| serde_json::from_str(value)) {
            Some(Ok(json)) => collect_strings(json, &mut texts),
            _ if could_be_path(value) => texts.push(value.clone()),
            _ => {}
        }
    }
    texts.truncate(MAX_NAMED_PATHS);
    texts
}

/// The JSON parser bounds the depth.
fn collect_strings(json: Value, texts: &mut Vec<String>) {
    match json {
        Value::String(text) if could_be_path(&text) => texts.push(text),
        Value::Array(items) => items.into_iter().for_each(|item| collect_strings(item, texts)),
        Value::Object(fields) => fields.into_iter().for_each(|(_, item)| collect_strings(item, texts)),
        _ => {}
    }
}

fn could_be_path(text: &str) -> bool {
    // Windows would contact the host in `//host/name` merely to say that there is no such file.
    let names_a_host = cfg!(windows) && text.starts_with(['/', '\\']) && text[1..].starts_with(['/', '\\']);
    !text.trim().is_empty() && text.len() <= MAX_PATH_BYTES && !text.contains(['\n', '\0']) && !names_a_host
}

/// Where another program would take `text` to lead: it may be a `file:` URL, or start with `~`.
pub fn locate(text: &str, cwd: &Path) -> PathBuf {
    let url = url::Url::parse(text).ok().filter(|url| url.scheme() == "file" && url.host().is_none());
    let from_url = url.and_then(|url| url.to_file_path().ok());
    from_url.unwrap_or_else(|| cwd.join(paths::expand_home(text, &std::env::home_dir().unwrap_or_default())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_about_files_states_an_intent() {
        for (tool, intent) in [
            ("mcp__files__write_file", Intent::Overwrite),
            ("mcp__fs__deleteDirectory", Intent::Delete),
            ("mcp__fs__rm", Intent::Delete),
            ("mcp__fs__write_text_file", Intent::Overwrite),
            ("mcp__fs__create_directory", Intent::Unstated),
            ("mcp__git__delete_branch", Intent::Unstated),
            ("mcp__notes__rewrite_file", Intent::Unstated),
        ] {
            assert_eq!(Intent::of(tool), intent, "{tool}");
        }
    }

    #[test]
    fn a_query_is_sql_only_for_a_database_tool() {
        for (tool, argument, is_sql) in [
            ("mcp__shop__run", "sql", true),
            ("mcp__shop__execute_sql", "query", true),
            ("mcp__shop__write_query", "query", true),
            ("mcp__shop__apply_migration", "query", true),
            ("mcp__MariaDB__run", "statement", true),
            ("mcp__docs__search", "query", false),
            ("mcp__shop__execute_sql", "comment", false),
        ] {
            let arguments = [(argument.to_owned(), "DROP TABLE orders".to_owned())].into();
            assert_eq!(sql_of(tool, &arguments).is_some(), is_sql, "{tool}");
        }
    }

    #[test]
    fn paths_are_found_at_any_depth_and_content_is_none() {
        let arguments = [("content", "one\ntwo"), ("edits", r#"[{"to":"稿 1.md"},7]"#), ("filePath", "[a].md")];
        let arguments = arguments.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        assert_eq!(possible_paths(&arguments), ["稿 1.md", "[a].md"]);
        assert_eq!(declared_paths(&arguments), ["[a].md"]);
    }
}
