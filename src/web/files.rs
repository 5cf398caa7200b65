//! A file's history: finding a path in any project, and its versions.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::journal::mask_secrets;
use base::messages::Text;
use serde::Deserialize;
use serde_json::{Value, json};
use vault::{EntryQuery, Id, KnownPath, Query, Result, Vault, Version};

use super::{Answer, Asker};

const LISTED_FILES: usize = 50;
const LISTED_VERSIONS: u32 = 100;
const RECENT_CALLS: u32 = 50;

#[derive(Deserialize)]
pub struct Search {
    /// One of those that an earlier answer listed. By default the session's, or else the one used last.
    project: Option<PathBuf>,
    /// Empty for the files that changed lately.
    #[serde(default)]
    text: String,
}

/// Newest first, and never none: so no request reaches a path that the vault has not recorded.
pub fn known_versions(vault: &Vault, path: &Path, limit: u32) -> std::result::Result<Vec<Version>, Text> {
    let versions = if path.is_absolute() { vault.versions(path, limit)? } else { Vec::new() };
    if versions.is_empty() { Err(text!(history::no_versions, path = path)) } else { Ok(versions) }
}

impl Asker<'_> {
    pub(super) fn find_files(&self, Search { project, text }: &Search) -> Answer {
        let vault_off = self.vault_off().map(|reason| self.say(reason));
        let nothing = json!({ "projects": [], "project": null, "files": [], "hasMore": false, "vaultOff": vault_off });
        let Some(vault) = self.vault_if_any()? else { return Ok(nothing) };
        let projects = vault.workspaces()?;
        let of_session = self.host.workspace.as_deref().map(|dir| vault.workspace_around(dir)).transpose()?;
        let wanted = project.iter().chain(&of_session).find(|dir| projects.contains(dir));
        let Some(project) = wanted.or(projects.first()) else { return Ok(nothing) };
        let found = match text.trim() {
            "" => recently_changed(&vault, project)?,
            text => vault.find_paths(project, text, LISTED_FILES + 1)?,
        };
        let describe = |KnownPath { path, exists }: &KnownPath| json!({ "path": path.to_string_lossy(), "name": self.path(path, project), "exists": exists });
        Ok(json!({
            "projects": projects.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>(),
            "project": project.to_string_lossy(),
            "files": found.iter().take(LISTED_FILES).map(describe).collect::<Vec<_>>(),
            "hasMore": found.len() > LISTED_FILES,
            "vaultOff": vault_off,
        }))
    }

    pub(super) fn versions(&self, path: &Path) -> Answer {
        let vault = self.vault()?;
        let versions = known_versions(&vault, path, LISTED_VERSIONS + 1)?;
        let describe = |version: &Version| {
            json!({
                "id": version.id,
                "time": version.time,
                "bytes": version.bytes,
                "by": version.by,
                "writtenIn": describe_call(&vault, version.call),
                "removedIn": describe_call(&vault, version.removed_by),
                "uncovered": version.uncovered.map(|reason| self.say(reason.describe())),
            })
        };
        Ok(json!({
            "versions": versions.iter().take(LISTED_VERSIONS as usize).map(describe).collect::<Vec<_>>(),
            "hasMore": versions.len() > LISTED_VERSIONS as usize,
        }))
    }
}

fn describe_call(vault: &Vault, id: Option<Id>) -> Option<Value> {
    let record = vault.record(id?).ok()?;
    let command = record.call.command.as_deref().map(mask_secrets);
    Some(json!({ "id": record.id, "origin": record.origin, "prompt": record.call.prompt, "command": command }))
}

/// The latest first.
fn recently_changed(vault: &Vault, project: &Path) -> Result<Vec<KnownPath>> {
    let calls = Query { workspace: Some(project), changed: true, limit: Some(RECENT_CALLS), ..Query::default() };
    let first_few = EntryQuery { limit: Some(LISTED_FILES as u32 + 1), ..EntryQuery::default() };
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for call in vault.list(&calls)? {
        let mut entries = vault.entries(call.id, &first_few)?;
        entries.retain(|entry| !entry.git && !entry.folder && !entry.regenerable && seen.insert(entry.path.clone()));
        let known = |path: PathBuf| KnownPath { exists: path.symlink_metadata().is_ok(), path };
        found.extend(entries.into_iter().map(|entry| known(entry.path)));
        if found.len() > LISTED_FILES {
            break;
        }
    }
    Ok(found)
}
