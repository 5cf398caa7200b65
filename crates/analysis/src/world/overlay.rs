//! The virtual tree over the real disk. Paths here are already resolved, and nothing here reads the disk.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::model::{Dir, Node};

#[derive(Clone)]
pub struct Overlay {
    /// Its children are the roots: `/`, or the drives and shares.
    top: Node,
    /// What was put somewhere under a name that is not known.
    pub unplaced: Vec<Node>,
}

impl Default for Overlay {
    fn default() -> Self {
        Self { top: Node::Disk(PathBuf::new()), unplaced: Vec::new() }
    }
}

fn steps(path: &Path) -> impl Iterator<Item = &OsStr> {
    let names = path.components().filter(is_name).map(Component::as_os_str);
    path.ancestors().last().map(Path::as_os_str).into_iter().chain(names)
}

impl Overlay {
    /// A [`Node::Disk`] result may name something that the real disk does not have.
    pub fn get(&self, path: &Path) -> Option<Node> {
        let mut node = &self.top;
        let mut steps = steps(path);
        let base = loop {
            match node {
                Node::Disk(base) => break base.clone(),
                Node::Dir(dir) => {
                    let Some(name) = steps.next() else { return Some(node.clone()) };
                    match dir.children.get(name) {
                        Some(child) => node = child.as_ref()?,
                        None => break dir.base.as_ref()?.join(name),
                    }
                }
                _ => return steps.next().is_none().then(|| node.clone()),
            }
        };
        Some(Node::Disk(steps.fold(base, |path, name| path.join(name))))
    }

    /// Missing parents come into being.
    pub fn set(&mut self, path: &Path, new: Option<Node>) {
        let steps: Vec<&OsStr> = steps(path).collect();
        let Some((last, parents)) = steps.split_last() else { return };
        let mut dir = open(&mut self.top);
        for name in parents {
            let from_disk = dir.base.as_ref().map(|base| Node::Disk(base.join(name)));
            let child = dir.children.entry(name.into()).or_insert(from_disk);
            dir = open(child.get_or_insert_with(|| Node::Dir(Rc::default())));
        }
        dir.children.insert(last.into(), new);
    }

    pub fn survivors(&self) -> Survivors {
        let mut by_root: HashMap<PathBuf, Vec<HashSet<OsString>>> = HashMap::new();
        for Span { root, except } in Span::of(self.unplaced.iter().chain([&self.top])) {
            by_root.entry(root).or_default().push(except);
        }
        Survivors(by_root)
    }
}

impl Node {
    /// A new folder that holds each member at its path, taken as relative.
    pub fn tree<'a>(members: impl IntoIterator<Item = (&'a Path, Node)>) -> Self {
        let root = Path::new("/");
        let mut tree = Overlay { top: Self::Dir(Rc::default()), unplaced: Vec::new() };
        for (path, node) in members {
            tree.set(&root.join(path.components().filter(is_name).collect::<PathBuf>()), Some(node));
        }
        tree.get(root).unwrap_or_else(|| Self::Dir(Rc::default()))
    }
}

fn is_name(part: &Component) -> bool {
    matches!(part, Component::Normal(_))
}

fn open(node: &mut Node) -> &mut Dir {
    match node {
        Node::Dir(_) => {}
        Node::Disk(base) => {
            *node = Node::Dir(Rc::new(Dir { base: Some(std::mem::take(base)), children: Default::default() }))
        }
        _ => *node = Node::Dir(Rc::default()),
    }
    let Node::Dir(dir) = node else { unreachable!("every other kind has just become a folder") };
    Rc::make_mut(dir)
}

/// The originals at and below `root`, but for some of its direct children.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub root: PathBuf,
    pub except: HashSet<OsString>,
}

impl Span {
    /// All the originals that `nodes` hold.
    pub fn of<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Vec<Span> {
        let mut pending: Vec<&Node> = nodes.into_iter().collect();
        let mut seen = HashSet::new();
        let mut spans = Vec::new();
        while let Some(node) = pending.pop() {
            match node {
                Node::Disk(root) => spans.push(Span { root: root.clone(), except: HashSet::new() }),
                Node::Dir(dir) if seen.insert(Rc::as_ptr(dir).addr()) => {
                    spans.extend(
                        dir.base.clone().map(|root| Span { root, except: dir.children.keys().cloned().collect() }),
                    );
                    pending.extend(dir.children.values().flatten());
                }
                Node::File(content) if seen.insert(Rc::as_ptr(content).addr()) => {
                    pending.extend(content.carries.iter())
                }
                _ => {}
            }
        }
        spans
    }
}

/// The originals that the overlay holds, in their own place or any other.
pub struct Survivors(HashMap<PathBuf, Vec<HashSet<OsString>>>);

impl Survivors {
    /// For a folder: whether all of it survives.
    pub fn hold(&self, original: &Path) -> bool {
        let whole = self.0.get(original).is_some_and(|spans| spans.iter().any(HashSet::is_empty));
        whole
            || original.ancestors().any(|step| {
                let (parent, name) = match (step.parent(), step.file_name()) {
                    (Some(parent), Some(name)) => (parent, name),
                    _ => (Path::new(""), step.as_os_str()),
                };
                self.0.get(parent).is_some_and(|spans| spans.iter().any(|except| !except.contains(name)))
            })
    }
}
