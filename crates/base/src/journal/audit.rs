//! `audit.jsonl`: one line for each decision about a destructive command.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Log;
use crate::journal::Verdict;

pub const MAX_PAGE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Allow,
    Ask,
    Deny,
    /// A remembered verdict was reused, whether or not the user was then asked.
    DenyCached,
    AllowOnError,
    DenyOnError,
    /// The breaker tripped.
    Abort,
    /// The user let a command go on after the breaker tripped.
    Resume,
}

/// How a question ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    AllowedOnce,
    Rejected,
    Cancelled,
    /// There was nobody to ask.
    Unavailable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub at: String,
    pub session: String,
    pub tool: String,
    pub command: String,
    /// `None` when the review failed.
    pub destructive: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason_rewritten_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub action: Action,
    pub ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// Only where the breaker tripped: whether the command was stopped and not run again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<bool>,
    /// Only where a trip was refused: how many of its files came back, and how many did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restored: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<u64>,
}

/// What became of a call, which its action alone does not say. An entry can be in several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Allowed,
    Asked,
    Denied,
    Breaker,
    /// The review failed.
    Failed,
}

impl Entry {
    /// Dated now, with nothing else filled in.
    pub fn new(session: String, tool: String, action: Action) -> Self {
        Self {
            at: super::timestamp(),
            session,
            tool,
            command: String::new(),
            destructive: None,
            reason: None,
            reason_rewritten_from: None,
            error: None,
            action,
            ms: 0,
            verdict: None,
            cwd: None,
            answer: None,
            stopped: None,
            restored: None,
            missing: None,
        }
    }

    pub fn groups(&self) -> Vec<Group> {
        let outcome = match (self.action, self.answer) {
            (_, Some(Answer::AllowedOnce)) | (Action::Allow | Action::AllowOnError | Action::Resume, _) => {
                Some(Group::Allowed)
            }
            (_, Some(Answer::Rejected)) => Some(Group::Denied),
            (Action::Abort, _) => (self.stopped == Some(true)).then_some(Group::Denied),
            // DSH put the question itself, so we never heard the answer.
            (Action::Ask, None) => None,
            (Action::Ask | Action::Deny | Action::DenyCached | Action::DenyOnError, _) => Some(Group::Denied),
        };
        let was_asked = self.answer.map_or(self.action == Action::Ask, |answer| answer != Answer::Unavailable);
        let is_trip = self.stopped.is_some() || matches!(self.action, Action::Abort | Action::Resume);
        let has_failed = self.error.is_some() || matches!(self.action, Action::AllowOnError | Action::DenyOnError);
        let others = [(was_asked, Group::Asked), (is_trip, Group::Breaker), (has_failed, Group::Failed)];
        outcome.into_iter().chain(others.into_iter().filter_map(|(applies, group)| applies.then_some(group))).collect()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Query {
    /// Looked for in the command, the reason, the error and the folder, in any letter case.
    pub text: Option<String>,
    /// Empty for all.
    pub actions: Vec<Action>,
    pub group: Option<Group>,
    /// A session's id, or its beginning.
    pub session: Option<String>,
    pub offset: usize,
    /// At most [`MAX_PAGE`], which is also the default.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Page {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// How many entries match, on all pages.
    pub total: usize,
}

fn log(data_dir: &Path) -> Log {
    Log::new(data_dir.join("audit.jsonl"))
}

pub fn append(data_dir: &Path, entry: &Entry) -> io::Result<()> {
    log(data_dir).append_json(serde_json::to_value(entry)?)
}

/// Lines that cannot be read are skipped.
pub fn read(data_dir: &Path, query: &Query) -> io::Result<Page> {
    let limit = query.limit.map_or(MAX_PAGE, |limit| limit.min(MAX_PAGE));
    let text = query.text.as_ref().map(|text| text.to_lowercase());
    let matches = |entry: &Entry| {
        let fields = [&entry.reason, &entry.error, &entry.cwd].into_iter().flatten().chain([&entry.command]);
        (query.actions.is_empty() || query.actions.contains(&entry.action))
            && query.group.is_none_or(|group| entry.groups().contains(&group))
            && query.session.as_ref().is_none_or(|session| entry.session.starts_with(session))
            && text
                .as_ref()
                .is_none_or(|text| fields.map(|field| field.to_lowercase()).any(|field| field.contains(text)))
    };
    let mut page = Page::default();
    log(data_dir).read_back(|line| {
        let Some(entry) = serde_json::from_str(line).ok().filter(matches) else { return };
        if page.total >= query.offset && page.entries.len() < limit {
            page.entries.push(entry);
        }
        page.total += 1;
    })?;
    Ok(page)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn entries_are_filtered_and_paged_newest_first_past_a_broken_line() {
        let dir = tempfile::tempdir().unwrap();
        assert_eq!(read(dir.path(), &Query::default()).unwrap().total, 0);
        for number in 0..10 {
            let action = if number % 2 == 0 { "deny" } else { "allow" };
            let entry = json!({
                "at": "", "session": "s", "tool": "bash", "command": format!("TOKEN=abc RM {number}"),
                "destructive": null, "action": action, "ms": 0,
            });
            append(dir.path(), &serde_json::from_value(entry).unwrap()).unwrap();
            log(dir.path()).append("{broken").unwrap();
        }
        let query = Query {
            text: Some("rm".into()),
            actions: vec![Action::Deny],
            offset: 1,
            limit: Some(2),
            ..Query::default()
        };
        let page = read(dir.path(), &query).unwrap();
        let commands: Vec<&str> = page.entries.iter().map(|entry| entry.command.as_str()).collect();
        assert_eq!((commands, page.total), (vec!["TOKEN=*** RM 6", "TOKEN=*** RM 4"], 5));
    }
}
