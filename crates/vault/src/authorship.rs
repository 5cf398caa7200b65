//! Which files a session made, answered from its receipts.

use std::path::{Path, PathBuf};

use super::index::{self, Index};
use super::node::{self, Node};
use super::receipt::read_entry;
use super::snapshot::Snapshot;
use super::{Change, Id, Receipt, Result, Vault, planner, scope, sys};

/// A file or link that appeared during a call, and is still there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Appeared {
    pub path: PathBuf,
    pub receipt: Id,
    /// Its content was there before, under another name or until a deletion that was undone.
    pub moved: bool,
    pub regenerable: bool,
    /// Another session's call ran meanwhile, and may have made it.
    pub overlapped: bool,
}

impl Vault {
    /// Those of `paths` that appeared during one of the session's calls, with no other session's call overlapping,
    /// and have changed only during its calls since. A file that it moved or restored is not its own.
    pub fn own_files(&self, session: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let index = self.index()?;
        let mut own = Vec::new();
        for path in paths {
            own.extend(is_own(&index, session, &scope::resolve(path))?.then(|| path.clone()));
        }
        Ok(own)
    }

    /// What appeared during the calls of a session and of its subagents, in one turn or in all. Sorted by path.
    pub fn appeared(&self, session: &str, turn: Option<u32>) -> Result<Vec<Appeared>> {
        let query = "SELECT entries.*, receipt ->> 'overlappedOtherSession' AS overlapped
            FROM checkpoints JOIN entries ON checkpoint = checkpoints.id
            WHERE (family = ?1 OR session = ?1) AND (?2 IS NULL OR turn = ?2) AND change = ?3 ORDER BY checkpoint DESC";
        let rows = self.index()?.rows(query, (session, turn, Change::Appeared as u8), |row| {
            Ok((read_entry(row)?, row.get("checkpoint")?, row.get("overlapped")?))
        })?;
        let files =
            rows.into_iter().filter(|(entry, ..)| !entry.folder && !entry.git && sys::look(&entry.path).is_ok());
        let mut appeared: Vec<Appeared> = files
            .map(|(entry, receipt, overlapped)| Appeared {
                path: entry.path,
                receipt,
                moved: entry.moved,
                regenerable: entry.regenerable,
                overlapped,
            })
            .collect();
        appeared.sort_by(|one, other| one.path.cmp(&other.path));
        appeared.dedup_by(|later, first| later.path == first.path);
        Ok(appeared)
    }
}

/// Follows the file back through its receipts. Each must begin where the one before it ended.
fn is_own(index: &Index, session: &str, path: &Path) -> Result<bool> {
    let query = "SELECT entries.*, session, receipt FROM entries JOIN checkpoints ON checkpoint = checkpoints.id
        WHERE path = ? ORDER BY checkpoint DESC";
    let history = index.rows(query, [index::path_blob(path)], |row| {
        let (receipt, by): (Receipt, Option<String>) = (index::get_json(row, "receipt")?, row.get("session")?);
        Ok((read_entry(row)?, receipt.id, by.as_deref() == Some(session) && !receipt.overlapped_other_session))
    })?;
    let mut next: Option<Node> = None;
    for (entry, id, by_session) in history {
        let (before, after) = index.snapshots(id)?;
        let left = after.map(|after| Snapshot::new(index, after).get(path)).transpose()?.flatten();
        let found = next.or_else(|| planner::observe(path, &[left.as_ref()]));
        if !by_session || entry.folder || left.is_none() || !node::same_state(left.as_ref(), found.as_ref()) {
            return Ok(false);
        }
        if entry.change == Change::Appeared {
            return Ok(!entry.moved);
        }
        next = Snapshot::new(index, before).get(path)?;
    }
    Ok(false)
}
