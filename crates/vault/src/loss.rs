//! Tells which of a receipt's files were lost: edits, moves and what git still has are not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::git;
use gix::ObjectId;

use super::node::{Body, Digest, Key, Node};
use super::snapshot::Difference;
use super::store::Content;
use super::{Reason, keep, pins};

/// How many commits are searched for a file's earlier bytes.
const MAX_TIPS: usize = 64;

pub struct Survivors<'a> {
    content: &'a Content,
    doomed: &'a HashSet<PathBuf>,
    earlier: Versions,
    later: Versions,
    /// The top of the work tree that each folder is in.
    tops: HashMap<PathBuf, Option<PathBuf>>,
    histories: HashMap<PathBuf, Option<History>>,
}

/// The content on one side of the differences.
#[derive(Default)]
struct Versions {
    digests: HashSet<Digest>,
    files: HashSet<(u64, u64, i64)>,
    pins: HashSet<Key>,
}

impl Versions {
    fn of<'a>(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let mut versions = Self::default();
        for node in nodes.filter(|node| !node.is_folder() && node.stat.size > 0) {
            versions.digests.extend(node.digest());
            if let Body::Pinned(key) = node.body {
                versions.pins.insert(key);
            }
            versions.files.insert((node.stat.file_id, node.stat.size, node.stat.modified));
        }
        versions
    }

    fn has(&self, node: &Node) -> bool {
        node.digest().is_some_and(|digest| self.digests.contains(&digest))
            || self.files.contains(&(node.stat.file_id, node.stat.size, node.stat.modified))
    }
}

impl<'a> Survivors<'a> {
    pub fn new(content: &'a Content, differences: &[Difference], doomed: &'a HashSet<PathBuf>) -> Self {
        let earlier = Versions::of(differences.iter().filter_map(|difference| difference.before.as_ref()));
        let later = Versions::of(differences.iter().filter_map(|difference| difference.after.as_ref()));
        Self { content, doomed, earlier, later, tops: HashMap::new(), histories: HashMap::new() }
    }

    /// Whether the content of a file that appeared was under another name before.
    pub fn was_there(&self, node: &Node) -> bool {
        self.earlier.has(node)
    }

    pub fn is_lost(&mut self, difference: &Difference) -> bool {
        let Difference { path, before: Some(before), after } = difference else { return false };
        if before.git || before.regenerable || before.is_link() || before.skipped() == Some(Reason::Special) {
            return false;
        }
        if before.is_folder() {
            return after.is_none() && before.skipped().is_some();
        }
        let discarded = after.as_ref().is_none_or(|after| {
            let replaced = after.is_folder() || after.is_link() || after.stat.size == 0;
            // An edit that the same call committed is in an object that appeared.
            let reverted = matches!(after.body, Body::InGit(_, blob) if !self.later.pins.contains(&blob.pin));
            replaced
                || reverted
                || self.doomed.contains(path)
                || (self.earlier.has(after) && !before.same_content(after))
        });
        discarded && before.stat.size > 0 && !self.later.has(before) && !self.git_has(path, before)
    }

    fn git_has(&mut self, path: &Path, node: &Node) -> bool {
        let Some(dir) = path.parent() else { return false };
        let find_top = || dir.ancestors().find(|dir| dir.join(".git").exists()).map(Path::to_owned);
        let Some(top) = self.tops.entry(dir.to_owned()).or_insert_with(find_top) else { return false };
        let Some(history) = self.histories.entry(top.clone()).or_insert_with(|| History::open(top)) else {
            return false;
        };
        let ids: Vec<ObjectId> = match node.body {
            Body::InGit(_, blob) => vec![blob.id],
            Body::Stored(_) if node.stat.size <= keep::SMALL_BYTES => {
                let bytes = self.content.read(path, node).unwrap_or_default();
                pins::blob_ids(&bytes, history.repository.object_hash()).map(|(id, _)| id).collect()
            }
            _ => Vec::new(),
        };
        ids.into_iter().any(|id| history.has(top, path, id))
    }
}

/// The index and the nearest commits of a repository.
struct History {
    repository: gix::Repository,
    trees: Vec<ObjectId>,
    /// The folder last asked about, the blobs found in it so far, and how many of `trees` were read for it.
    folder: (PathBuf, HashSet<ObjectId>, usize),
}

impl History {
    fn open(top: &Path) -> Option<Self> {
        let repository = git::open(top)?;
        let nearest = ["HEAD", "HEAD^", "HEAD@{1}", "refs/stash", "refs/stash^2", "refs/stash^3"];
        let mut tips: Vec<ObjectId> =
            nearest.iter().filter_map(|name| Some(repository.rev_parse_single(*name).ok()?.detach())).collect();
        tips.extend(super::git_state::tips(&repository).into_iter().take(MAX_TIPS));
        let trees = tips.iter().filter_map(|id| Some(repository.find_commit(*id).ok()?.tree_id().ok()?.detach()));
        Some(Self { trees: trees.collect(), repository, folder: Default::default() })
    }

    /// An object that nothing refers to does not count: git will prune it.
    fn has(&mut self, top: &Path, path: &Path, id: ObjectId) -> bool {
        let dir = path.parent().and_then(|dir| dir.strip_prefix(top).ok()).unwrap_or(path);
        if self.folder.0 != dir {
            self.folder = (dir.to_owned(), HashSet::new(), 0);
        }
        if !self.folder.1.contains(&id) && !self.repository.has_object(id) {
            return false;
        }
        while !self.folder.1.contains(&id) && self.folder.2 < self.trees.len() {
            let blobs = self.blobs(self.trees[self.folder.2], dir);
            self.folder.1.extend(blobs.into_iter().flatten());
            self.folder.2 += 1;
        }
        let staged = || {
            let index = self.repository.index_or_empty().ok()?;
            index.entry_by_path(git::index_path(top, path)?.as_ref()).map(|entry| entry.id)
        };
        self.folder.1.contains(&id) || staged() == Some(id)
    }

    fn blobs(&self, root: ObjectId, dir: &Path) -> Option<Vec<ObjectId>> {
        let mut tree = self.repository.find_tree(root).ok()?;
        if dir != Path::new("") {
            tree = self.repository.find_tree(tree.lookup_entry_by_path(dir).ok()??.object_id()).ok()?;
        }
        Some(tree.iter().flatten().map(|entry| entry.object_id()).collect())
    }
}
