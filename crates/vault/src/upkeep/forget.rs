//! Erases a checkpoint, or every version of a path, for good.

use std::path::{Path, PathBuf};

use rusqlite::named_params;
use serde::Serialize;

use super::decision::Purpose;
use crate::index::{self, Index};
use crate::node::{Body, Digest, Node};
use crate::rewrite::{self, Edit, Rewriter};
use crate::{Change, Error, Id, Reason, Result, Vault, database, locks, scope, setup};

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
    /// The stores in which nothing could be erased, such as one on an unplugged drive.
    pub unreached: Vec<String>,
}

impl Vault {
    /// Content stays if another path or checkpoint has the same bytes, or if git's history does.
    pub fn forget(&self, what: &Forget) -> Result<Forgotten> {
        let index = self.index()?;
        let _alone = locks::exclude_others(&self.dir, locks::PATIENCE)?;
        if setup::is_lost(&self.dir) {
            return Err(Error::LostIndex);
        }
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
            Forget::Path(path) => forget_path(&index, &scope::resolve(path))?,
        };
        let freed_bytes = self.collect(&index, Purpose::Forget)?.freed_bytes;
        let reached = index.sweepable_stores()?;
        let unreached = index.stores()?.into_iter().filter(|store| !reached.contains(store));
        let unreached = unreached.map(|store| store.0.to_string_lossy().into_owned()).collect();
        Ok(Forgotten { checkpoints, freed_bytes, unreached })
    }
}

fn forget_path(index: &Index, forgotten: &Path) -> Result<u64> {
    // A database's rows are in its journals too.
    let members: Vec<PathBuf> = database::sidecars(forgotten).chain([forgotten.to_owned()]).collect();
    let decide = |path: &Path, node: &Node| match members.iter().any(|member| member == path) {
        true if node.is_folder() => Edit::Replace(Body::SkippedFolder(Reason::Forgotten)),
        true => Edit::Replace(Body::Skipped(Reason::Forgotten)),
        false if forgotten.starts_with(path) => Edit::Enter,
        false => Edit::Keep,
    };
    let mut rewriter = Rewriter::new(index, &decide);
    // A running call reads its snapshot from the index again, so it too may be rewritten.
    let mut checkpoints = Vec::new();
    for id in index.rows("SELECT id FROM checkpoints", [], |row| row.get::<_, Id>("id"))? {
        let (before, after) = index.snapshots(id)?;
        let new = (rewriter.snapshot(before)?, after.map(|after| rewriter.snapshot(after)).transpose()?);
        checkpoints.extend((new != (before, after)).then_some((id, new)));
    }
    let mut caches = Vec::new();
    for old in index.rows("SELECT snapshot FROM caches", [], |row| row.get::<_, Digest>("snapshot"))? {
        caches.push((old, rewriter.snapshot(old)?));
    }
    rewriter.writer.commit(|sql| {
        for (id, (before, after)) in &checkpoints {
            sql.execute("UPDATE checkpoints SET before = ?, after = ? WHERE id = ?", (before, after, id))?;
        }
        caches.iter().try_for_each(|(old, new)| rewrite::move_caches(sql, old, new))?;
        let mark = "UPDATE entries SET uncovered = :reason
            WHERE change != :appeared AND (path = :path OR substr(path, 1, length(:below)) = :below)";
        for member in &members {
            let values = named_params! {
                ":reason": Reason::Forgotten as u8,
                ":appeared": Change::Appeared as u8,
                ":path": index::path_blob(member),
                ":below": index::path_blob(&member.join("")),
            };
            sql.execute(mark, values)?;
        }
        Ok(checkpoints.len() as u64)
    })
}
