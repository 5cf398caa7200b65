//! What the command has put anywhere in the world, as far as git cares.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Id, Store};
use crate::model::{Content, Node};
use crate::world::{Kind, Place, World};

#[derive(Default)]
pub struct Survey {
    /// The blobs that some file is or carries.
    pub blobs: HashSet<Id>,
    /// Originals that exist somewhere other than in their own place.
    pub copies: HashSet<PathBuf>,
    contents: HashSet<usize>,
}

impl Survey {
    pub fn of(world: &World) -> Self {
        let repositories = world.repositories.all.iter().map(|repository| &repository.place);
        let known = repositories.chain([&world.request.workspace]).chain(&world.record.directories);
        let drives: BTreeSet<&Path> = known.filter_map(|path| path.ancestors().last()).collect();
        let mut survey = Self::default();
        for drive in drives {
            let root = world.node(&Place { path: drive.to_owned(), kind: Kind::Dir });
            survey.include(&world.repositories.store, root.map(|node| (node, drive.to_owned())).into_iter().collect());
        }
        survey
    }

    /// Takes in nodes, each with its path. One that has no place in the world has an empty path.
    pub fn include(&mut self, store: &Store, mut pending: Vec<(Node, PathBuf)>) {
        let mut folders = HashSet::new();
        while let Some((node, path)) = pending.pop() {
            match &node {
                Node::Disk(original) if *original != path => _ = self.copies.insert(original.clone()),
                Node::Dir(dir) if folders.insert(Rc::as_ptr(dir).addr()) => pending
                    .extend(dir.children.iter().filter_map(|(name, child)| Some((child.clone()?, path.join(name))))),
                Node::File(content) if self.contents.insert(Rc::as_ptr(content).addr()) => {
                    self.blobs.extend(store.id_of(&node));
                    pending.extend(content.carries.iter().map(|carried| (carried.clone(), PathBuf::new())));
                }
                _ => {}
            }
        }
    }

    pub fn has(&self, content: &Rc<Content>) -> bool {
        self.contents.contains(&Rc::as_ptr(content).addr())
    }

    pub fn has_copy_of(&self, original: &Path) -> bool {
        !self.copies.is_empty() && original.ancestors().any(|path| self.copies.contains(path))
    }
}
