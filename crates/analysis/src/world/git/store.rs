//! Git objects: those of every opened repository, and those that the command would make. An id means the same
//! content everywhere, so one store serves all repositories.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use base::git;
use base::git::{Fingerprint, Opened};
use gix::bstr::ByteSlice;

use super::{Entry, Flag, Id, Mode, Tree};
use crate::model::{Content, MAX_SCRIPT_BYTES, Node};

/// How much text of checked-out blobs is read, in case the command goes on to run one.
const TEXT_BUDGET_BYTES: usize = 4 << 20;
const MADE_PREFIX: [u8; 12] = [0xff; 12];

/// The top of a real work tree, and its repository.
pub type Owner = (Rc<Path>, Rc<Opened>);

pub struct Commit {
    pub parents: Vec<Id>,
    pub time: i64,
    /// `None` for a commit that the command makes.
    pub tree: Option<Id>,
}

/// A file that the command writes with git's content in it.
pub enum Export {
    /// Each path with its entry before and after.
    Patch(Vec<(String, Option<Entry>, Option<Entry>)>),
    Bundle(Vec<Id>),
}

#[derive(Default)]
pub struct Store {
    pub deadline: Option<Instant>,
    pub exports: Vec<(Rc<Content>, Export)>,
    opened: Vec<Rc<Opened>>,
    opened_at: HashMap<PathBuf, Option<Rc<Opened>>>,
    owners: HashMap<PathBuf, Option<Owner>>,
    commits: HashMap<Id, Option<Rc<Commit>>>,
    trees: HashMap<Id, Rc<Tree>>,
    nodes: HashMap<Id, Node>,
    /// By the address of a content in `nodes`.
    content_ids: HashMap<usize, Id>,
    original_ids: HashMap<PathBuf, Id>,
    fingerprints: HashMap<PathBuf, Fingerprint>,
    made: u64,
    text_read: usize,
}

/// Whether the object would be made by the command, so that no disk has it.
pub fn is_made(id: Id) -> bool {
    id.as_slice().starts_with(&MADE_PREFIX)
}

impl Store {
    pub fn deadline(&self) -> Instant {
        self.deadline.unwrap_or_else(Instant::now)
    }

    /// `None` once the time is up.
    pub fn in_time(&self) -> Option<()> {
        (Instant::now() < self.deadline()).then_some(())
    }

    /// Opens a real git directory or `.git` file, once.
    pub fn open(&mut self, path: &Path) -> Option<Rc<Opened>> {
        if let Some(known) = self.opened_at.get(path) {
            return known.clone();
        }
        let opened = git::open(path).map(Opened::new).map(|new| {
            let known = self.opened.iter().find(|known| known.location.git_dir == new.location.git_dir).cloned();
            known.unwrap_or_else(|| {
                let new = Rc::new(new);
                self.opened.push(new.clone());
                new
            })
        });
        self.opened_at.insert(path.to_owned(), opened.clone());
        opened
    }

    /// The innermost real work tree that holds the folder `dir`.
    pub fn owner(&mut self, dir: &Path) -> Option<Owner> {
        if let Some(known) = self.owners.get(dir) {
            return known.clone();
        }
        let dot_git = dir.join(".git");
        let own = dot_git.exists().then(|| self.open(&dot_git)).flatten().map(|opened| (dir.into(), opened));
        let owner = own.or_else(|| self.owner(dir.parent()?));
        self.owners.insert(dir.to_owned(), owner.clone());
        owner
    }

    pub fn fingerprint(&mut self, original: &Path) -> Fingerprint {
        if let Some(known) = self.known_fingerprint(original) {
            return known;
        }
        let owner = original.parent().and_then(|dir| self.owner(dir));
        let indexed = owner.as_ref().and_then(|(top, opened)| Some((&**top, opened.index()?)));
        let opened = owner.as_ref().map(|(_, opened)| opened).or(self.opened.first());
        let hash = opened.map_or(gix::hash::Kind::Sha1, |opened| opened.repository.object_hash());
        let fingerprint = Fingerprint::of(original, indexed, hash, self.deadline());
        if fingerprint != Fingerprint::Unreadable {
            self.fingerprints.insert(original.to_owned(), fingerprint);
        }
        fingerprint
    }

    pub fn known_fingerprint(&self, original: &Path) -> Option<Fingerprint> {
        self.fingerprints.get(original).copied()
    }

    fn object(&self, id: Id) -> Option<gix::Object<'_>> {
        let mut databases = self.opened.iter().map(|opened| &opened.repository);
        databases.find_map(|database| (database.object_hash() == id.kind()).then(|| database.find_object(id).ok())?)
    }

    fn make_id(&mut self) -> Id {
        self.made += 1;
        Id::from_bytes_or_panic(&[&MADE_PREFIX[..], &self.made.to_be_bytes()].concat())
    }

    /// `None` for another kind of object, and past the edge of a shallow clone.
    pub fn commit(&mut self, id: Id) -> Option<Rc<Commit>> {
        if !self.commits.contains_key(&id) {
            let commit = self.object(id).and_then(|object| {
                let commit = object.try_into_commit().ok()?;
                let parents = commit.parent_ids().map(gix::Id::detach).collect();
                let time = commit.time().map_or(0, |time| time.seconds);
                Some(Rc::new(Commit { parents, time, tree: Some(commit.tree_id().ok()?.detach()) }))
            });
            self.commits.insert(id, commit);
        }
        self.commits[&id].clone()
    }

    pub fn parents(&mut self, commit: Id) -> Vec<Id> {
        self.commit(commit).map(|commit| commit.parents.clone()).unwrap_or_default()
    }

    /// The first line of a real commit's message.
    pub fn subject(&self, commit: Id) -> String {
        let commit = self.object(commit).and_then(|object| object.try_into_commit().ok());
        commit.and_then(|commit| Some(commit.message().ok()?.summary().to_string())).unwrap_or_default()
    }

    pub fn make_commit(&mut self, tree: Rc<Tree>, parents: Vec<Id>) -> Id {
        let id = self.make_id();
        let time = i64::from(u32::MAX) + self.made.cast_signed();
        self.commits.insert(id, Some(Rc::new(Commit { parents, time, tree: None })));
        self.trees.insert(id, tree);
        id
    }

    /// Of a commit or a tree. A branch with no commit has the empty tree.
    pub fn tree(&mut self, of: Option<Id>) -> Option<Rc<Tree>> {
        let Some(id) = of else { return Some(Rc::default()) };
        if !self.trees.contains_key(&id) {
            let mut files = Vec::new();
            self.visit(id, &mut HashSet::new(), false, &mut |path, entry| files.push((path.to_owned(), entry)))?;
            self.trees.insert(id, Rc::new(files.into_iter().collect()));
        }
        self.trees.get(&id).cloned()
    }

    /// Calls `found` for the files of a commit or a tree. With `once`, folders that are in `seen` are passed over.
    pub fn visit(
        &mut self,
        id: Id,
        seen: &mut HashSet<Id>,
        once: bool,
        found: &mut dyn FnMut(&str, Entry),
    ) -> Option<()> {
        if is_made(id) {
            self.trees.get(&id)?.iter().for_each(|(path, entry)| found(path, *entry));
            return Some(());
        }
        let mut pending = vec![(String::new(), self.commit(id).and_then(|commit| commit.tree).unwrap_or(id))];
        while let Some((mut path, tree)) = pending.pop() {
            if once && !seen.insert(tree) {
                continue;
            }
            self.in_time()?;
            let folder = path.len();
            for entry in self.object(tree)?.try_into_tree().ok()?.decode().ok()?.entries {
                path.truncate(folder);
                path.push_str(&entry.filename.to_str_lossy());
                let mode = match entry.mode {
                    mode if mode.is_tree() => {
                        pending.push((format!("{path}/"), entry.oid.to_owned()));
                        continue;
                    }
                    mode if mode.is_link() => Mode::Link,
                    mode if mode.is_commit() => Mode::Submodule,
                    _ => Mode::File,
                };
                found(&path, Entry { id: entry.oid.to_owned(), mode, flag: Flag::None });
            }
        }
        Some(())
    }

    /// What a real commit has at `path`.
    pub fn blob_at(&self, commit: Id, path: &str) -> Option<Id> {
        let tree = self.object(commit)?.peel_to_tree().ok()?;
        let entry = tree.lookup_entry_by_path(path).ok()??;
        Some(entry.object_id())
    }

    /// A real blob, unless it is large or binary.
    pub fn text(&self, blob: Id) -> Option<String> {
        let mut databases = self.opened.iter().filter(|opened| opened.repository.object_hash() == blob.kind());
        let header = databases.find_map(|opened| opened.repository.find_header(blob).ok())?;
        let object = (header.size() <= MAX_SCRIPT_BYTES as u64).then(|| self.object(blob))??;
        (!object.data.contains(&0)).then(|| object.data.to_str_lossy().into_owned())
    }

    /// What checking `entry` out puts in the work tree. A file that the command stored comes back as itself.
    pub fn node(&mut self, entry: Entry) -> Node {
        if let Some(node) = self.nodes.get(&entry.id) {
            return node.clone();
        }
        if entry.mode == Mode::Link {
            return Node::Link(self.text(entry.id).unwrap_or_default().into());
        }
        let text = (self.text_read < TEXT_BUDGET_BYTES).then(|| self.text(entry.id)).flatten();
        self.text_read += text.as_ref().map_or(0, String::len).max(4096);
        let node = Node::File(Rc::new(text.map_or_else(Content::unknown, Content::from)));
        self.register(entry.id, node.clone());
        node
    }

    /// Makes a blob of a working file. Nothing is hashed: the blob stands for the node.
    pub fn add(&mut self, node: Node, mode: Mode) -> Entry {
        let id = self.id_of(&node).unwrap_or_else(|| self.make_id());
        self.register(id, node);
        Entry { id, mode, flag: Flag::None }
    }

    fn register(&mut self, id: Id, node: Node) {
        match &node {
            Node::File(content) => _ = self.content_ids.insert(Rc::as_ptr(content).addr(), id),
            Node::Disk(original) => _ = self.original_ids.insert(original.clone(), id),
            Node::Dir(_) | Node::Link(_) => {}
        }
        self.nodes.insert(id, node);
    }

    /// The blob that a node was checked out from or stored as.
    pub fn id_of(&self, node: &Node) -> Option<Id> {
        match node {
            Node::File(content) => self.content_ids.get(&Rc::as_ptr(content).addr()).copied(),
            Node::Disk(original) => self.original_ids.get(original).copied(),
            Node::Dir(_) | Node::Link(_) => None,
        }
    }

    /// What a blob that the command made stands for.
    pub fn made_node(&self, blob: Id) -> Option<Node> {
        is_made(blob).then(|| self.nodes.get(&blob).cloned())?
    }

    /// Whether a working file has the content of `entry`. `None` if it cannot be read.
    pub fn equals(&mut self, node: &Node, entry: Entry) -> Option<bool> {
        Some(match node {
            _ if self.id_of(node) == Some(entry.id) => true,
            Node::Disk(original) => match self.fingerprint(original) {
                Fingerprint::Unreadable => return None,
                fingerprint => fingerprint.ids().contains(&entry.id),
            },
            Node::Link(target) => matches!(self.node(entry), Node::Link(stored) if stored == *target),
            Node::File(_) | Node::Dir(_) => false,
        })
    }
}
