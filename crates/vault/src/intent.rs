//! What a call is about to do, noted as it starts, and the receipt of a call whose process did not survive it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::checkpoint::Subject;
use super::index::{self, Index};
use super::node::Digest;
use super::scope::{Reach, Scope};
use super::{Checkpoint, Id, Result, Uncovered, Vault, database};

/// The default stands for a program of which nothing is known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Intent {
    /// The resolved files and folders that it is known to change, make or remove.
    #[serde(serialize_with = "lossy")]
    pub named: BTreeSet<PathBuf>,
    /// It writes nothing else.
    pub is_complete: bool,
    /// Leftovers and surplus backups, whose removal is no loss.
    #[serde(serialize_with = "lossy")]
    pub disposable: BTreeSet<PathBuf>,
    /// It goes on as a job, while the person and the agent do other things.
    pub background: bool,
}

fn lossy<S: Serializer>(paths: &BTreeSet<PathBuf>, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

impl Intent {
    /// Whether `path` is named, or is in a named folder, leads to something named, or is a named database's journal.
    pub(crate) fn names(&self, path: &Path) -> bool {
        let leads_there = || self.named.range(path.to_owned()..).next().is_some_and(|named| named.starts_with(path));
        path.ancestors().any(|path| self.named.contains(path))
            || leads_there()
            || database::owner(path).is_some_and(|database| self.named.contains(&database))
    }
}

impl Vault {
    /// Notes that the call starts now, or has become a job. From here on it gets a receipt even if this process dies.
    pub fn declare(&self, checkpoint: &Checkpoint, intent: &Intent) -> Result<()> {
        let update = "UPDATE checkpoints SET intent = ? WHERE id = ?";
        self.index()?.sql().prepare_cached(update)?.execute((index::json(intent), checkpoint.id))?;
        Ok(())
    }

    /// Writes the receipts of the calls that began in or around `dir` and whose process died. `None` is everywhere.
    pub fn finish_interrupted(&self, dir: Option<&Path>) -> Result<()> {
        let index = self.index()?;
        let dir = dir.map(base::paths::real);
        let query = "SELECT id, workspace FROM checkpoints WHERE intent IS NOT NULL";
        let under_way = index.rows(query, [], |row| Ok((row.get("id")?, index::get_path(row, "workspace")?)))?;
        for (id, workspace) in under_way {
            let is_near = dir.as_ref().is_none_or(|dir| dir.starts_with(&workspace) || workspace.starts_with(dir));
            if is_near
                && !self.is_running(id)
                && let Some(checkpoint) = self.take_over(&index, id)?
            {
                self.conclude(&index, checkpoint, true)?;
            }
        }
        Ok(())
    }

    /// `None` if another thread or process has got there first.
    fn take_over(&self, index: &Index, id: Id) -> Result<Option<Checkpoint>> {
        let Ok(running) = self.mark_running(id) else { return Ok(None) };
        if index.intent(id)?.is_none() {
            self.release(index, id, running);
            return Ok(None);
        }
        let record = index.record(id)?;
        let (before, _) = index.snapshots(id)?;
        let mut scope = Scope::default();
        add_what_was_seen(index, Path::new(""), &before, &mut scope)?;
        let subject = Subject::of_paths(&record.workspace, scope, record.origin);
        Ok(Some(Checkpoint { id, uncovered: Uncovered::default(), subject, before, links: Vec::new(), running }))
    }
}

impl Index {
    /// `None` before the call has started, and once it has its receipt.
    pub fn intent(&self, id: Id) -> Result<Option<Intent>> {
        let query = "SELECT intent FROM checkpoints WHERE id = ?";
        Ok(self.rows(query, [id], |row| index::get_json(row, "intent"))?.pop().flatten())
    }
}

/// A snapshot tells its own scope: partial folders lead to what was looked at in full.
fn add_what_was_seen(index: &Index, dir: &Path, listing: &Digest, scope: &mut Scope) -> Result<()> {
    for (name, node) in index.listing(listing)? {
        let path = dir.join(name);
        match node.listing().filter(|_| node.is_partial()) {
            Some(listing) => {
                scope.add(&path, Reach::Itself);
                add_what_was_seen(index, &path, listing, scope)?;
            }
            None => scope.add(&path, Reach::Tree),
        }
    }
    Ok(())
}
