//! Answers the web pages. A request names only what the vault has recorded. `client/answers.d.ts` has the shapes.

mod audit;
mod cleanup;
mod diff;
mod explain;
mod files;
mod form;
mod retry;
mod standing;
mod status;
mod timeline;
mod turns;
mod undo;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::messages::{Fill, Language, Text};
use guard::Settings;
use guard::undo::{Outcome, shared_vault, vault_for};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tools::cleanup::ledger::Ledger;
use vault::{Inherited, Query, Vault};

/// What the running DSH knows.
pub struct Host {
    pub settings: Arc<Settings>,
    /// The YAML config of each row that is running.
    pub rows: Map<String, Value>,
    pub notices: Vec<Text>,
    /// The folder of the session that the request names.
    pub workspace: Option<PathBuf>,
    /// What that session took over as a branch of others.
    pub inherited: Vec<Inherited>,
    pub ledger: Option<Ledger>,
    /// The agent of that session is at work, so no undo may run.
    pub agent_is_busy: bool,
    /// The projects in which any agent is at work.
    pub busy_in: Vec<PathBuf>,
}

pub struct Reply {
    /// `{value}`, or `{error, canRetry}` in the language of the page.
    pub body: Value,
    /// The values of the form may have changed, here or in another process.
    pub refresh_rows: bool,
    /// What the agent must hear of an undo.
    pub undone: Option<Outcome>,
}

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case")]
enum Request {
    AppLanguage,
    Status,
    Project,
    Spending,
    Audit(audit::Filter),
    Explain(explain::Question),
    Settings,
    ChangeSetting(form::Change),
    CleanupStats(cleanup::StatsQuery),
    CleanupPage { session: Option<String> },
    Turns { session: String },
    Revision,
    TurnSummaries { session: String, turns: Vec<u32> },
    Timeline(timeline::Filter),
    Entries(timeline::EntryPage),
    Diff(diff::OfEntry),
    FindFiles(files::Search),
    Versions { path: PathBuf },
    CompareVersions(diff::OfVersions),
    PlanUndo(undo::Wish),
    ConfirmUndo { token: String, session: Option<String> },
    UndoProgress { token: String },
}

type Answer = Result<Value, Text>;

/// The host, and the language of the page that asks, which need not be the plugin's.
struct Asker<'a> {
    host: &'a Host,
    language: Language,
}

/// Part of a list.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    items: Vec<T>,
    offset: u32,
    page_size: u32,
    total: u64,
}

pub fn answer(request: Value, host: &Host) -> Reply {
    let asker = Asker { host, language: Language::deserialize(&request["language"]).unwrap_or(Language::current()) };
    let request = Request::deserialize(request).map_err(|error| text!(web::bad_request, cause = error.to_string()));
    let refresh_rows = matches!(request, Ok(Request::Status | Request::Settings | Request::ChangeSetting(_)));
    let mut undone = None;
    let body = match request.and_then(|request| asker.dispatch(request, &mut undone)) {
        Ok(value) => json!({ "value": value }),
        Err(error) => json!({ "error": asker.say(&error), "canRetry": retry::may_pass(&error) }),
    };
    Reply { body, refresh_rows, undone }
}

impl Asker<'_> {
    fn dispatch(&self, request: Request, undone: &mut Option<Outcome>) -> Answer {
        match request {
            Request::AppLanguage => Ok(self.follow_language()),
            Request::Status => Ok(self.status()),
            Request::Project => self.project(),
            Request::Spending => self.spending(),
            Request::Audit(query) => self.audit(query),
            Request::Explain(question) => self.explain(&question),
            Request::Settings => self.form(),
            Request::ChangeSetting(change) => self.change_setting(change),
            Request::CleanupStats(query) => self.cleanup_stats(&query),
            Request::CleanupPage { session } => self.cleanup_page(session.as_deref()),
            Request::Turns { session } => self.turns(&session),
            Request::Revision => self.revision(),
            Request::TurnSummaries { session, turns } => self.turn_summaries(&session, &turns),
            Request::Timeline(filter) => self.timeline(&filter),
            Request::Entries(page) => self.entries(&page),
            Request::Diff(subject) => self.diff(&subject),
            Request::FindFiles(search) => self.find_files(&search),
            Request::Versions { path } => self.versions(&path),
            Request::CompareVersions(subject) => self.compare_versions(&subject),
            Request::PlanUndo(wish) => self.plan_undo(&wish),
            Request::ConfirmUndo { token, session } => self.confirm_undo(&token, session, undone),
            Request::UndoProgress { token } => Ok(undo::progress(&token)),
        }
    }

    fn say(&self, text: impl Fill) -> String {
        text.written(self.language)
    }

    /// Relative to the workspace if it is inside.
    fn path(&self, path: &Path, workspace: &Path) -> String {
        self.say(path.strip_prefix(workspace).ok().filter(|inner| inner.file_name().is_some()).unwrap_or(path))
    }

    /// With the vault off, only one that is there from before.
    fn vault(&self) -> vault::Result<Arc<Vault>> {
        match self.host.settings.vault.enabled {
            true => shared_vault(&self.host.settings),
            false => self.vault_if_any()?.ok_or(vault::Error::Disabled),
        }
    }

    /// It never creates one.
    fn vault_if_any(&self) -> vault::Result<Option<Arc<Vault>>> {
        let settings = &self.host.settings;
        match &self.host.workspace {
            Some(workspace) => vault_for(settings, workspace),
            None => settings.vault.vault_dir().exists().then(|| shared_vault(settings)).transpose(),
        }
    }

    /// The calls that a session's chat shows.
    fn conversation<'a>(&'a self, session: &'a str) -> Query<'a> {
        Query { session: Some(session), inherited: &self.host.inherited, ..Query::default() }
    }
}
