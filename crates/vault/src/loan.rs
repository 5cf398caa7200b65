//! What an unknown program merely mentions outside the roots is borrowed: it has packs of its own, which go when the
//! call ends. Only what the call changed stays.

use std::collections::HashSet;
use std::path::Path;

use super::error::At;
use super::index::{self, Index, Loan};
use super::node::{Body, Digest, Node};
use super::rewrite::{self, Edit, Rewriter};
use super::scope::Scope;
use super::snapshot;
use super::store::{Store, Writer};
use super::{Id, Result, pack, sys};

/// The caller holds the lock on content. Without an `after`, the call never ran.
pub fn settle(index: &Index, id: Id, scope: &Scope, loan: Loan) -> Result<()> {
    let (before, after) = index.snapshots(id)?;
    let mut differences = snapshot::compare(index, &before, &after.unwrap_or(before))?.differences;
    differences.retain(|difference| scope.borrows(&difference.path));
    let query = "SELECT name, coalesce(store, ?) AS dir FROM packs WHERE loan = ?";
    let packs: Vec<(Store, pack::Name)> = index.rows(query, (index::path_blob(index.dir()), loan), |row| {
        Ok((Store(index::get_path(row, "dir")?), row.get("name")?))
    })?;
    if let Some((store, _)) = packs.first().filter(|_| !differences.is_empty()) {
        let writer = Writer::new(index, store.clone());
        for node in differences.iter().flat_map(|difference| [&difference.before, &difference.after]).flatten() {
            if let (Body::Stored(digest), 1..) = (&node.body, node.stat.size)
                && !index.places(digest).at(&store.0)?.is_empty()
            {
                writer.adopt(digest).at(&store.0)?;
            }
        }
        writer.commit(|_| Ok(()))?;
    }

    let changed: HashSet<&Path> = differences.iter().flat_map(|difference| difference.path.ancestors()).collect();
    let decide = |path: &Path, _: &Node| match scope.borrows(path) {
        true if changed.contains(path) => Edit::Enter,
        true => Edit::Remove,
        false if scope.leads_to_borrowed(path) => Edit::Enter,
        false => Edit::Keep,
    };
    let mut rewriter = Rewriter::new(index, &decide);
    let new_before = rewriter.snapshot(before)?;
    let new_after: Option<Digest> = after.map(|after| rewriter.snapshot(after)).transpose()?;
    rewriter.writer.commit(|sql| {
        sql.execute("UPDATE checkpoints SET before = ?, after = ? WHERE id = ?", (new_before, new_after, id))?;
        rewrite::move_caches(sql, &after.unwrap_or(before), &new_after.unwrap_or(new_before))?;
        Ok(sql.execute("DELETE FROM packs WHERE loan = ?", [loan])?)
    })?;
    index.close_packs();
    for (store, name) in packs {
        if sys::remove(&pack::path(&store.0, name)).is_err() {
            // A scanner has it open. Retention removes a pack that the index does not know.
            index.sql().execute("UPDATE retention SET ran = 0", [])?;
        }
    }
    Ok(())
}
