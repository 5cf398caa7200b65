//! What an unknown program merely mentions outside the roots is borrowed: it has packs of its own, which go when the
//! call ends. Only what the call changed stays.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::error::At;
use super::index::{self, Index, Loan};
use super::node::{Digest, Node, Part};
use super::rewrite::{self, Edit, Rewriter};
use super::scope::Scope;
use super::snapshot::{self, Difference, Snapshot};
use super::store::{Store, Writer};
use super::{Id, Result, database, pack, sys};

/// The caller holds the lock on content. Without an `after`, the call never ran.
pub fn settle(index: &Index, id: Id, scope: &Scope, loan: Loan) -> Result<()> {
    let (before, after) = index.snapshots(id)?;
    let comparison = snapshot::compare(index, &before, &after.unwrap_or(before))?;
    let differences = comparison.differences.iter().filter(|difference| scope.borrows(&difference.path));
    let (folders, files): (Vec<_>, Vec<_>) = differences
        .partition(|difference| [&difference.before, &difference.after].into_iter().flatten().any(Node::is_folder));
    // These stay with all that is in them: a database with its journals, and a folder that could not be compared.
    let mut whole: HashSet<PathBuf> = comparison.unknown.gaps.iter().map(|gap| gap.path.clone()).collect();
    for difference in files.into_iter().filter(|difference| database::is_content(&difference.path)) {
        let database = database::owner(&difference.path).unwrap_or_else(|| difference.path.clone());
        whole.extend(database::sidecars(&database).chain([database.clone()]));
    }
    let was_replaced = |difference: &&&Difference| {
        [&difference.before, &difference.after].into_iter().any(|side| !side.as_ref().is_some_and(Node::is_folder))
    };
    whole.extend(folders.iter().filter(was_replaced).map(|difference| difference.path.clone()));
    whole.retain(|path| scope.borrows(path));
    let query = "SELECT name, coalesce(store, ?) AS dir FROM packs WHERE loan = ?";
    let packs: Vec<(Store, pack::Name)> = index.rows(query, (index::path_blob(index.dir()), loan), |row| {
        Ok((Store(index::get_path(row, "dir")?), row.get("name")?))
    })?;
    if let Some((store, _)) = packs.first().filter(|_| !whole.is_empty()) {
        let mut parts = HashSet::new();
        for top in [before].into_iter().chain(after) {
            let mut snapshot = Snapshot::new(index, top);
            whole.iter().try_for_each(|path| snapshot.visit(path, &mut |_, node| parts.extend(node.part())))?;
        }
        let writer = Writer::new(index, store.clone());
        for part in parts {
            if let Part::Bytes(digest) = part
                && !index.places(&digest).at(&store.0)?.is_empty()
            {
                writer.adopt(&digest).at(&store.0)?;
            }
        }
        writer.commit(|_| Ok(()))?;
    }

    let changed = whole.iter().chain(folders.iter().map(|difference| &difference.path));
    let on_the_way: HashSet<&Path> = changed.flat_map(|path| path.ancestors()).collect();
    let decide = |path: &Path, _: &Node| match scope.borrows(path) {
        true if whole.contains(path) => Edit::Keep,
        true if on_the_way.contains(path) => Edit::Enter,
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
