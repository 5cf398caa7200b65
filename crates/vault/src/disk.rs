//! What is at a path now.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use base::paths::verbatim;

use super::node::{Body, Node};
use super::sys::{self, Found, Kind};
use super::{Reason, pins, store};

/// Remembers which folders are really folders now, so that nothing is read or written through a link.
#[derive(Default)]
pub struct RealFolders(HashMap<PathBuf, Option<PathBuf>>);

impl RealFolders {
    /// The outermost path above `path` that is there but is no folder.
    pub fn blocker(&mut self, path: &Path) -> Option<PathBuf> {
        let dir = path.parent()?;
        if let Some(known) = self.0.get(dir) {
            return known.clone();
        }
        let itself = || sys::look(dir).is_ok_and(|found| found.kind != Kind::Folder).then(|| dir.to_owned());
        let blocker = self.blocker(dir).or_else(itself);
        self.0.insert(dir.to_owned(), blocker.clone());
        blocker
    }
}

/// The present state of a path. A file is read only if it could equal one of `known` and its stat does not tell.
pub fn observe(path: &Path, known: &[Option<&Node>]) -> Option<Node> {
    let Found { kind, stat } = sys::look(path).ok()?;
    let comparable = || known.iter().flatten().filter(|node| node.digest().is_some() && node.stat.size == stat.size);
    let was_pinned = |node: &&Node| matches!(node.body, Body::Pinned(_)) && node.stat.modified != stat.modified;
    let body = match kind {
        Kind::File if known.iter().flatten().any(was_pinned) && !pins::is_sound(path, path) => hashed(path),
        Kind::Folder | Kind::Placeholder { folder: true } => Some(Body::Folder { listing: [0; 32], partial: true }),
        Kind::Link(kind) => fs::read_link(verbatim(path)).ok().map(|target| Body::Link { kind, target }),
        Kind::File => match comparable().find(|node| node.stat == stat && !node.racy) {
            Some(same) => Some(same.body.clone()),
            None => comparable().next().and_then(|_| hashed(path)),
        },
        Kind::Special | Kind::Placeholder { folder: false } => None,
    };
    Some(Node::new(stat, body.unwrap_or(Body::Skipped(Reason::Unreadable))))
}

fn hashed(path: &Path) -> Option<Body> {
    store::hash_file(path).ok().map(Body::Stored)
}
