//! Whether the quota or the disk keeps the vault from copying, as things stand now.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::index::{self, Index};
use super::node::{Body, Digest};
use super::space::{self, FULL_DISK_BYTES, Levels};
use super::upkeep::visit;
use super::{Reason, Result, Vault, scope};

/// Files that have no copy for want of room, with their sizes.
type Waiting = Arc<Vec<(PathBuf, u64)>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// [`Reason::Quota`] or [`Reason::DiskFull`].
    pub reason: Reason,
    /// Those that have no copy, and would still not fit. Empty if it is only about what is written next.
    pub files: Vec<PathBuf>,
    /// What is free on the disk that takes the copies.
    pub free: u64,
}

impl Vault {
    /// For `workspace`, or else for the one that was used last.
    pub fn shortages(&self, workspace: Option<&Path>) -> Result<Vec<Shortage>> {
        let index = self.index()?;
        let key = workspace.map(|dir| index::path_blob(&scope::resolve(&base::paths::real(dir))));
        // Retention notes the copies that it gives up in the stat cache, and not in the record of a checkpoint.
        let query = "SELECT store, snapshot FROM caches WHERE ?1 IS NULL OR workspace = ?1 ORDER BY used DESC LIMIT 1";
        let cache = index.rows(query, [key], |row| Ok((index::get_path(row, "store")?, row.get("snapshot")?)))?.pop();
        let (store, snapshot) = cache.unzip();
        let waiting = snapshot.map(|top| waiting_in(&index, top)).transpose()?.unwrap_or_default();
        let needed: u64 = waiting.iter().map(|(_, size)| size).sum();

        let place = store.as_deref().or(self.settings.store_dir.as_deref()).or(workspace);
        let free = space::free(place.unwrap_or(&self.dir));
        let on_disk = free.saturating_sub(self.settings.min_free.max(FULL_DISK_BYTES));
        let used = space::used(&index)?.counted;
        let levels = Levels::of(self.settings.quota);
        let limits = [
            (Reason::DiskFull, on_disk == 0, on_disk),
            (Reason::Quota, used >= levels.urgent, levels.bulk.saturating_sub(used)),
        ];
        let describe = |(reason, is_reached, room)| {
            let files: Vec<PathBuf> = waiting.iter().filter(|_| needed > room).map(|(path, _)| path.clone()).collect();
            (is_reached || !files.is_empty()).then_some(Shortage { reason, files, free })
        };
        Ok(limits.into_iter().filter_map(describe).collect())
    }
}

/// An open page asks every few seconds, so the last answer is kept.
fn waiting_in(index: &Index, top: Digest) -> Result<Waiting> {
    static LAST: Mutex<Option<(Digest, Waiting)>> = Mutex::new(None);
    if let Some((_, waiting)) = LAST.lock().as_ref().filter(|(known, _)| *known == top) {
        return Ok(waiting.clone());
    }
    let mut waiting = Vec::new();
    visit(index, top, &mut HashSet::new(), &mut |dir, listing| {
        for (name, node) in listing.iter().filter(|(_, node)| !node.regenerable) {
            if let Body::Skipped(reason) | Body::Linked(_, reason) = node.body
                && matches!(reason, Reason::Quota | Reason::DiskFull)
            {
                waiting.push((dir.join(name), node.stat.size));
            }
        }
    })?;
    waiting.sort();
    Ok(LAST.lock().insert((top, Arc::new(waiting))).1.clone())
}
