//! Whether git still has a version of a file.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::git;
use gix::ObjectId;

use super::node::{Body, Node};
use super::store::Content;
use super::{copier, git_refs, pins};

/// How many commits are searched for a file's earlier bytes.
const MAX_TIPS: usize = 64;
const NEAREST: [&str; 5] = ["HEAD^", "HEAD@{1}", "refs/stash", "refs/stash^2", "refs/stash^3"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InGit {
    Nowhere,
    Staged,
    Committed,
}

/// Opens each repository when it is first asked about.
#[derive(Default)]
pub struct GitCopies {
    /// The top of the work tree that each folder is in.
    tops: HashMap<PathBuf, Option<PathBuf>>,
    histories: HashMap<PathBuf, Option<History>>,
}

impl GitCopies {
    pub fn find(&mut self, content: &Content, path: &Path, node: &Node) -> InGit {
        let Some(dir) = path.parent() else { return InGit::Nowhere };
        let find_top = || dir.ancestors().find(|dir| dir.join(".git").exists()).map(Path::to_owned);
        let Some(top) = self.tops.entry(dir.to_owned()).or_insert_with(find_top) else { return InGit::Nowhere };
        let Some(history) = self.histories.entry(top.clone()).or_insert_with(|| History::open(top)) else {
            return InGit::Nowhere;
        };
        let ids: Vec<ObjectId> = match node.body {
            Body::InGit(_, blob) => vec![blob.id],
            Body::Stored(_) if node.stat.size <= copier::SMALL_BYTES => {
                let bytes = content.read(path, node).unwrap_or_default();
                pins::blob_ids(&bytes, history.repository.object_hash()).map(|(id, _)| id).collect()
            }
            _ => Vec::new(),
        };
        ids.into_iter().map(|id| history.find(top, path, id)).max().unwrap_or(InGit::Nowhere)
    }
}

/// The index and the nearest commits of a repository.
struct History {
    repository: gix::Repository,
    head: Option<ObjectId>,
    /// Most files are found in `head`, so the other refs are read only when needed.
    other_tips: OnceCell<Vec<ObjectId>>,
    folder: Searched,
}

/// The folder last asked about.
#[derive(Default)]
struct Searched {
    dir: PathBuf,
    blobs: HashSet<ObjectId>,
    commits_read: usize,
}

impl History {
    fn open(top: &Path) -> Option<Self> {
        let repository = git::open(top)?;
        let head = repository.head_id().ok().map(gix::Id::detach);
        Some(Self { repository, head, other_tips: OnceCell::new(), folder: Searched::default() })
    }

    fn commit(&self, place: usize) -> Option<ObjectId> {
        let others = || {
            let nearest =
                NEAREST.iter().filter_map(|name| Some(self.repository.rev_parse_single(*name).ok()?.detach()));
            nearest.chain(git_refs::tips(&self.repository).into_iter().take(MAX_TIPS)).collect()
        };
        let other_tips = std::iter::once_with(|| self.other_tips.get_or_init(others)).flatten().copied();
        self.head.into_iter().chain(other_tips).nth(place)
    }

    /// An object that nothing refers to does not count: git will prune it.
    fn find(&mut self, top: &Path, path: &Path, id: ObjectId) -> InGit {
        let dir = path.parent().and_then(|dir| dir.strip_prefix(top).ok()).unwrap_or(path);
        if self.folder.dir != dir {
            self.folder = Searched { dir: dir.to_owned(), ..Searched::default() };
        }
        if !self.folder.blobs.contains(&id) && !self.repository.has_object(id) {
            return InGit::Nowhere;
        }
        while !self.folder.blobs.contains(&id) {
            let Some(commit) = self.commit(self.folder.commits_read) else {
                return if self.staged(top, path) == Some(id) { InGit::Staged } else { InGit::Nowhere };
            };
            let blobs = self.blobs(commit, dir);
            self.folder.blobs.extend(blobs.into_iter().flatten());
            self.folder.commits_read += 1;
        }
        InGit::Committed
    }

    fn staged(&self, top: &Path, path: &Path) -> Option<ObjectId> {
        let index = self.repository.index_or_empty().ok()?;
        index.entry_by_path(git::index_path(top, path)?.as_ref()).map(|entry| entry.id)
    }

    fn blobs(&self, commit: ObjectId, dir: &Path) -> Option<Vec<ObjectId>> {
        let mut tree = self.repository.find_commit(commit).ok()?.tree().ok()?;
        if dir != Path::new("") {
            tree = self.repository.find_tree(tree.lookup_entry_by_path(dir).ok()??.object_id()).ok()?;
        }
        Some(tree.iter().flatten().map(|entry| entry.object_id()).collect())
    }
}
