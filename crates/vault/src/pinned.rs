//! Finds a file's bytes among the objects of its repository that a store has pinned.

use std::fs;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::hash::Kind;

use super::node::{Blob, Key};
use super::pins::{LOOSE, Pack, blob_ids, extension, is_sound, key};
use super::store::Store;
use super::sys;

/// The objects of one repository that a store has pinned.
pub struct Pinned {
    store: Store,
    objects: PathBuf,
    kind: Kind,
    packs: Vec<(Key, Pack)>,
}

impl Pinned {
    pub fn new(store: &Store, common_dir: &Path, kind: Kind) -> Self {
        let objects = common_dir.join("objects");
        let files = fs::read_dir(objects.join("pack")).into_iter().flatten().flatten().map(|entry| entry.path());
        let open = |path: PathBuf| Some((key(&path), Pack::open(&store.link(key(&path), "pack"), kind)?));
        let packs = files.filter(|path| extension(path) == Some("pack")).filter_map(open).collect();
        Self { store: store.clone(), objects, kind, packs }
    }

    pub fn find(&self, bytes: &[u8]) -> Option<Blob> {
        blob_ids(bytes, self.kind).find_map(|(id, crlf)| self.locate(id, crlf))
    }

    pub fn locate(&self, id: ObjectId, crlf: bool) -> Option<Blob> {
        if let Some((pin, _)) = self.packs.iter().find(|(_, pack)| pack.has(&id)) {
            return Some(Blob { id, pin: *pin, packed: true, crlf });
        }
        let hex = id.to_string();
        let path = self.objects.join(&hex[..2]).join(&hex[2..]);
        let pin = key(&path);
        (sys::look(&path).is_ok() && is_sound(&self.store.link(pin, LOOSE), &path)).then_some(Blob {
            id,
            pin,
            packed: false,
            crlf,
        })
    }
}
