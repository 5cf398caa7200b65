//! Makes a snapshot that differs from another in some nodes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::error::At;
use super::index::Index;
use super::node::{Body, Digest, Listing, Node};
use super::pack::Kind;
use super::store::{Terms, Writer};
use super::{Result, codec};

pub enum Edit {
    Keep,
    /// Keep it, and if it is a folder, ask about what is in it.
    Enter,
    Replace(Body),
    /// The same name, with all else new.
    Amend(Node),
    Remove,
}

/// Its user holds the lock on content.
pub struct Rewriter<'a> {
    index: &'a Index,
    pub writer: Writer<'a>,
    decide: &'a dyn Fn(&Path, &Node) -> Edit,
    done: HashMap<(PathBuf, Digest), Digest>,
}

impl<'a> Rewriter<'a> {
    pub fn new(index: &'a Index, decide: &'a dyn Fn(&Path, &Node) -> Edit) -> Self {
        Self { index, writer: Writer::new(index, index.default_store()), decide, done: HashMap::new() }
    }

    /// The new snapshot can be read once the writer has committed.
    pub fn snapshot(&mut self, top: Digest) -> Result<Digest> {
        self.folder(Path::new(""), top)
    }

    fn folder(&mut self, dir: &Path, id: Digest) -> Result<Digest> {
        if let Some(new) = self.done.get(&(dir.to_owned(), id)) {
            return Ok(*new);
        }
        let old = self.index.listing(&id)?;
        let mut new = Listing::with_capacity(old.len());
        for (name, node) in &old {
            let path = dir.join(name);
            let body = match ((self.decide)(&path, node), &node.body) {
                (Edit::Remove, _) => continue,
                (Edit::Amend(amended), _) => {
                    new.push((name.clone(), amended));
                    continue;
                }
                (Edit::Replace(body), _) => body,
                (Edit::Enter, Body::Folder { listing, partial }) => {
                    Body::Folder { listing: self.folder(&path, *listing)?, partial: *partial }
                }
                (Edit::Keep | Edit::Enter, body) => body.clone(),
            };
            new.push((name.clone(), Node { body, ..node.clone() }));
        }
        let new_id = if new == old { id } else { put_listing(&self.writer, &new)? };
        self.done.insert((dir.to_owned(), id), new_id);
        Ok(new_id)
    }
}

pub fn put_listing(writer: &Writer, listing: &Listing) -> Result<Digest> {
    writer.put(Kind::Listing, &codec::encode(listing), Terms::UNLIMITED).at(&writer.store().0)
}

/// Points the stat caches that are at one snapshot to another.
pub fn move_caches(sql: &Connection, old: &Digest, new: &Digest) -> Result<()> {
    Ok(sql.execute("UPDATE caches SET snapshot = ? WHERE snapshot = ?", (new, old)).map(drop)?)
}
