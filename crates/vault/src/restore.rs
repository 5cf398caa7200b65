//! Plans the return to an earlier moment, later edits included.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::choice::Choice;
use super::git_state::{self, Repositories};
use super::index::{self, Index};
use super::node::Node;
use super::plan::Wish;
use super::planner::Planner;
use super::snapshot::{self, Snapshot};
use super::store::Content;
use super::{Error, Id, Moment, Origin, Reason, Result, Rollback, Selection, Vault, database, scope, tables};

impl Vault {
    /// Files created since stay, unless they are in a folder that has taken a file's place.
    pub fn plan_restore(&self, moment: impl Into<Moment>, selection: &Selection) -> Result<Rollback> {
        self.plan_restore_over(&self.index()?, moment.into(), &[], selection)
    }

    /// Returns `selection.paths`, which is not empty, to how they were at `time` as far as the vault saw.
    pub fn plan_restore_at(&self, time: Timestamp, selection: &Selection) -> Result<Rollback> {
        let index = self.index()?;
        let path = scope::resolve(selection.paths.first().map_or(Path::new(""), PathBuf::as_path));
        let nothing_then = || Error::NothingThen { path: path.clone(), time };
        let versions = if selection.paths.len() == 1 { self.versions(&path, u32::MAX)? } else { Vec::new() };
        if !versions.is_empty() {
            let version = versions.iter().find(|version| version.time <= time).ok_or_else(nothing_then)?;
            return self.plan_restore_over(&index, version.id, &[], selection);
        }
        // The calls since the last look at the whole workspace saw only their own files.
        let workspace = index::path_blob(&self.workspace_around(&path)?);
        let query = "SELECT id, origin = ?3 AS is_whole, ended <= ?2 IS 1 AS has_ended FROM checkpoints
            WHERE workspace = ?1 AND began <= ?2 ORDER BY id DESC";
        let parameters = (workspace, time.as_millisecond(), index::json(&Origin::Workspace));
        let earlier = index.rows(query, parameters, |row| {
            Ok((Moment { id: row.get("id")?, is_after: row.get("has_ended")? }, row.get::<_, bool>("is_whole")?))
        })?;
        let base = earlier.iter().position(|(_, is_whole)| *is_whole).ok_or_else(nothing_then)?;
        let since = earlier[..base].iter().rev().filter(|(moment, _)| moment.is_after).map(|(moment, _)| moment.id);
        self.plan_restore_over(&index, earlier[base].0, &since.collect::<Vec<_>>(), selection)
    }

    /// `since` are later calls whose changes count too.
    fn plan_restore_over(
        &self,
        index: &Index,
        moment: Moment,
        since: &[Id],
        selection: &Selection,
    ) -> Result<Rollback> {
        let id = moment.id;
        let workspace = index.record(id)?.workspace;
        let content = &Content::new(index)?;
        let mut snapshot = Snapshot::new(index, index.snapshot_at(moment)?);
        let mut nodes = BTreeMap::new();
        snapshot.visit_all(&mut |path, node| drop(nodes.insert(path.to_owned(), node.clone())))?;
        for later in since {
            let (before, after) = index.snapshots(*later)?;
            for difference in snapshot::compare(index, &before, &after.ok_or(Error::NoReceipt(*later))?)?.differences {
                nodes.remove(&difference.path);
                nodes.extend(difference.after.map(|node| (difference.path, node)));
            }
        }
        let wanted = nodes.into_iter().filter(|(_, node)| node.skipped() != Some(Reason::Regenerable));
        let mut wishes: Vec<Wish> = wanted.map(|(path, node)| Wish::new(path, Some(node.clone()), node.git)).collect();
        let mut context = Vec::new();
        if selection.to.is_none() {
            git_state::end_later_operations(&mut wishes);
            let repositories = Repositories::restored_by(&wishes, &mut snapshot, content)?;
            repositories.restore_refs(&mut wishes, &mut snapshot)?;
            context.extend(repositories.context());
        }
        let entries = selection.entries.iter().map(|entry| Ok(index.entry(id, *entry)?.path)).collect::<Result<_>>()?;
        context.extend(group_databases(content, &mut wishes));
        let mut choice = Choice::narrow(&mut wishes, id, selection.paths, entries)?;
        if let Some(to) = selection.to.map(|to| scope::resolve(&base::paths::real(to))) {
            let relocate = |path: &Path| relocate(path, &workspace, &to);
            wishes.retain(|wish| wish.path == workspace || !wish.want.as_ref().is_some_and(Node::is_partial));
            for wish in &mut wishes {
                wish.path = relocate(&wish.path);
                wish.group = wish.group.as_deref().map(relocate);
            }
            choice = choice.map(relocate);
        }
        let (steps, skipped) = Planner { content, selection, choice: &choice, forceful: true }.plan(wishes);
        Ok(Rollback { origin: Origin::Restore(id), workspace, steps, skipped, undoes: None, context }.trimmed())
    }
}

/// A database gets the journals that it had, and no others. Returns the members of all.
fn group_databases(content: &Content, wishes: &mut Vec<Wish>) -> Vec<PathBuf> {
    let is_database =
        |wish: &&Wish| wish.want.as_ref().is_some_and(|node| tables::is_database(content, &wish.path, node));
    let databases: HashSet<PathBuf> = wishes.iter().filter(is_database).map(|wish| wish.path.clone()).collect();
    let members: Vec<PathBuf> = databases.iter().flat_map(|database| tables::members(database)).collect();
    let mut absent: HashSet<&PathBuf> = members.iter().collect();
    for wish in wishes.iter() {
        absent.remove(&wish.path);
    }
    wishes.extend(absent.into_iter().map(|path| Wish::new(path.clone(), None, false)));
    for wish in wishes.iter_mut().filter(|wish| !databases.is_empty() && !wish.git) {
        let database = database::owner(&wish.path).unwrap_or_else(|| wish.path.clone());
        wish.group = databases.contains(&database).then_some(database);
    }
    members
}

fn relocate(path: &Path, workspace: &Path, to: &Path) -> PathBuf {
    let mut new = to.to_owned();
    match path.strip_prefix(workspace) {
        Ok(relative) => new.extend(relative),
        Err(_) => {
            let mut names = snapshot::names(path);
            let drive = names.next().unwrap_or_default().to_string_lossy().replace(['/', '\\', ':', '?'], "");
            new.extend(["_outside".into(), drive.into()].into_iter().chain(names).filter(|name| !name.is_empty()));
        }
    }
    new
}
