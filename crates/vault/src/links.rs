//! The hard links that hold what could not be copied: how long they last, and what becomes of them after a call.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::index::Index;
use super::node::{Body, Digest, Key, Node, Part};
use super::rewrite::{Edit, Rewriter};
use super::snapshot::Snapshot;
use super::store::{self, Content, Store, WORKING_FILE};
use super::{Checkpoint, Forecast, Id, Result, Vault, space, sys};

impl Vault {
    /// Whether a command's stakes are more than the quota can keep, so that links hold them for only an hour.
    pub fn holds_briefly(&self, checkpoint: &Checkpoint, forecast: &Forecast) -> Result<bool> {
        let index = self.index()?;
        let mut snapshot = Snapshot::new(&index, index.snapshots(checkpoint.id)?.0);
        let mut linked = HashMap::new();
        let mut copied = HashMap::new();
        let mut note = |node: &Node| match node.body {
            Body::Linked(key, _) | Body::Pinned(key) => drop(linked.insert(key, node.stat.size)),
            Body::Stored(digest) if node.part().is_some() => drop(copied.insert(digest, node.stat.size)),
            _ => {}
        };
        for path in &forecast.doomed_files {
            snapshot.get(path)?.iter().for_each(&mut note);
        }
        for tree in forecast.removed_repositories.iter().chain(&forecast.unmeasured_trees) {
            snapshot.visit(tree, &mut |_, node| {
                if !node.regenerable {
                    note(node);
                }
            })?;
        }
        let linked_bytes: u64 = linked.values().sum();
        let Some(room) = self.settings.room_for_losses().checked_sub(linked_bytes) else { return Ok(true) };
        // Copies have found room already, and take no more than their size.
        if linked.is_empty() || copied.values().sum::<u64>() <= room {
            return Ok(false);
        }
        Ok(packed_bytes(&index, &copied) > room)
    }

    /// A link is of no use once its file has survived the call or been overwritten in place. That of a file which
    /// the call was to destroy stays, since a process that it left behind may do so yet.
    pub(crate) fn settle_links(&self, index: &Index, checkpoint: &Checkpoint, after: Digest) -> Result<()> {
        if checkpoint.links.is_empty() {
            return Ok(());
        }
        let stores = index.stores()?;
        let content = Content::new(index)?;
        let mut earlier = Snapshot::new(index, index.snapshots(checkpoint.id)?.0);
        let mut later = Snapshot::new(index, after);
        let mut needless = Vec::new();
        let mut moved_on = HashMap::new();
        let mut linked_alone = 0;
        for (path, key) in &checkpoint.links {
            let Some(was) = earlier.get(path)? else { continue };
            let has_survived = later.get(path)?.is_some_and(|is| is.stat.file_id == was.stat.file_id);
            let is_intact = later.get(path)?.is_some_and(|is| is.stat.same_version(&was.stat));
            if !has_survived {
                // Unless it only grew, a call that may write could have destroyed it before removing it.
                let is_wanted = |_: &Node| checkpoint.subject.only_deletes || content.lacks(path, &was).is_none();
                let last = later_version(&stores, &was).filter(is_wanted);
                linked_alone += space::on_disk(last.as_ref().unwrap_or(&was).stat.size) as i64;
                moved_on.extend(last.map(|last| (path.clone(), last)));
            } else if !(is_intact && checkpoint.subject.doomed.contains(path)) {
                needless.push(*key);
            }
        }
        if linked_alone > 0 {
            // Only the sum over the stores matters, until retention counts each again.
            let update = "UPDATE stores SET spared = spared + ? WHERE rowid = (SELECT max(rowid) FROM stores)";
            index.sql().execute(update, [linked_alone])?;
        }
        if !moved_on.is_empty() {
            self.amend_before(index, checkpoint.id, &moved_on)?;
        }
        drop_links(index, needless.into_iter())
    }

    /// Makes a checkpoint hold files as they were when its call removed them.
    fn amend_before(&self, index: &Index, id: Id, nodes: &HashMap<PathBuf, Node>) -> Result<()> {
        let _in_use = self.use_content()?;
        let on_the_way: HashSet<&Path> = nodes.keys().flat_map(|path| path.ancestors()).collect();
        let decide = |path: &Path, found: &Node| match nodes.get(path) {
            Some(node) if node.body == found.body => Edit::Amend(node.clone()),
            _ if on_the_way.contains(path) => Edit::Enter,
            _ => Edit::Keep,
        };
        let mut rewriter = Rewriter::new(index, &decide);
        let before = rewriter.snapshot(index.snapshots(id)?.0)?;
        let update = "UPDATE checkpoints SET before = ? WHERE id = ?";
        rewriter.writer.commit(|sql| Ok(sql.execute(update, (before, id))?)).map(drop)
    }
}

pub fn drop_links(index: &Index, keys: impl Iterator<Item = Key>) -> Result<()> {
    let stores = index.stores()?;
    for link in keys.flat_map(|key| stores.iter().map(move |store| store.link(key, WORKING_FILE))) {
        // Only one store has it, and retention removes one that stays.
        let _ = sys::remove(&link);
    }
    Ok(())
}

/// What a link holds now, if it has been written to since it was made.
fn later_version(stores: &[Store], was: &Node) -> Option<Node> {
    let Some(Part::Link(key)) = was.part() else { return None };
    let mut links = stores.iter().map(|store| store.link(key, WORKING_FILE));
    let (stat, link) = links.find_map(|link| Some((sys::look(&link).ok()?.stat, link)))?;
    let sample = || sys::open(&link).and_then(|file| store::sample(&file, stat.size)).ok();
    (!stat.same_version(&was.stat)).then(|| Node { stat, sample: sample(), ..was.clone() })
}

/// What files take of the store, compressed and with shared pieces counted once.
fn packed_bytes(index: &Index, sizes: &HashMap<Digest, u64>) -> u64 {
    let mut pieces = HashMap::new();
    for (digest, size) in sizes {
        let length = |piece: Digest| Some((piece, index.places(&piece).ok()?.first()?.length));
        let packed = index.pieces_of_file(digest, *size).ok();
        let lengths: Option<Vec<_>> = packed.and_then(|packed| packed.into_iter().map(length).collect());
        pieces.extend(lengths.unwrap_or_else(|| vec![(*digest, *size)]));
    }
    pieces.values().sum()
}
