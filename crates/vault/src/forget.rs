//! Erases a checkpoint, or every version of a path, for good.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::Serialize;

use super::index::{self, Index};
use super::node::{Body, Digest, Node};
use super::{Error, Id, Reason, Result, Vault, scope, snapshot};

#[derive(Clone, Debug)]
pub enum Forget {
    Checkpoint(Id),
    /// An absolute path; a folder with all that was in it.
    Path(PathBuf),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forgotten {
    /// The checkpoints that were removed, or that held the path.
    pub checkpoints: u64,
    pub freed_bytes: u64,
}

impl Vault {
    /// Content stays if another path or checkpoint has the same bytes, or if git's history does.
    pub fn forget(&self, what: &Forget) -> Result<Forgotten> {
        let index = self.index()?;
        let _alone = self.exclude_others(true)?;
        index.sql().pragma_update(None, "secure_delete", true)?;
        let checkpoints = match what {
            Forget::Checkpoint(id) => {
                let (before, after) = index.snapshots(*id)?;
                if self.is_running(*id) {
                    return Err(Error::Busy);
                }
                index.sql().execute("DELETE FROM caches WHERE snapshot IN (?, ?)", (before, after))?;
                index.sql().execute("DELETE FROM checkpoints WHERE id = ?", [id])? as u64
            }
            Forget::Path(path) => forget_path(&index, scope::resolve(path))?,
        };
        let freed_bytes = self.collect(&index, false)?.freed_bytes;
        index.rows("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        Ok(Forgotten { checkpoints, freed_bytes })
    }
}

fn forget_path(index: &Index, path: PathBuf) -> Result<u64> {
    let names: Vec<OsString> = snapshot::names(&path).collect();
    let mut rewriter = Rewriter { index, done: HashMap::new() };
    let mut checkpoints = 0;
    // A running call reads its snapshot from the index again, so it too may be rewritten.
    for id in index.rows("SELECT id FROM checkpoints", [], |row| row.get::<_, Id>(0))? {
        let old = index.snapshots(id)?;
        let new = (rewriter.rewrite(old.0, &names)?, old.1.map(|after| rewriter.rewrite(after, &names)).transpose()?);
        if new != old {
            index.sql().execute("UPDATE checkpoints SET before = ?, after = ? WHERE id = ?", (new.0, new.1, id))?;
            checkpoints += 1;
        }
    }
    for old in index.rows("SELECT snapshot FROM caches", [], |row| row.get::<_, Digest>(0))? {
        let new = rewriter.rewrite(old, &names)?;
        index.sql().execute("UPDATE caches SET snapshot = ? WHERE snapshot = ?", (new, old))?;
    }
    let below = index::path_blob(&path.join(""));
    let mark =
        "UPDATE entries SET uncovered = ?1 WHERE change != 2 AND (path = ?2 OR substr(path, 1, length(?3)) = ?3)";
    index.sql().execute(mark, (Reason::Forgotten as u8, index::path_blob(&path), below))?;
    Ok(checkpoints)
}

struct Rewriter<'a> {
    index: &'a Index,
    /// By listing and the number of names left to follow.
    done: HashMap<(Digest, usize), Digest>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, id: Digest, names: &[OsString]) -> Result<Digest> {
        if let Some(new) = self.done.get(&(id, names.len())) {
            return Ok(*new);
        }
        let mut listing = self.index.listing(&id)?;
        if let Some((_, node)) = listing.iter_mut().find(|(name, _)| Some(name) == names.first()) {
            match (&mut node.body, &names[1..]) {
                (Body::Folder { listing, .. }, rest @ [_, ..]) => *listing = self.rewrite(*listing, rest)?,
                (_, []) => erase(node),
                _ => {}
            }
        }
        let new = index::add_listing(&self.index.sql(), &listing)?;
        self.done.insert((id, names.len()), new);
        Ok(new)
    }
}

fn erase(node: &mut Node) {
    node.body =
        if node.is_folder() { Body::SkippedFolder(Reason::Forgotten) } else { Body::Skipped(Reason::Forgotten) };
}
