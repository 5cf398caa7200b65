//! Folders of content. There is one for each volume in use, so that reflinks and hard links work.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::paths;
use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};
use tempfile::TempPath;

use super::error::At;
use super::index::{self, Index};
use super::node::{self, Blob, Body, Digest, Key, Node};
use super::{Reason, Result, Vault, pins, sys};
use crate::Settings;

/// Begins the name of every store but the default one. No checkpoint looks into such a folder.
pub const STORE_PREFIX: &str = ".dsh-safekeep-store-";
/// The extension of a provisional link.
pub const WORKING_FILE: &str = "file";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store(pub PathBuf);

impl Store {
    pub fn object(&self, digest: &Digest) -> PathBuf {
        self.sharded("objects", &hex::encode(digest))
    }

    pub fn link(&self, key: Key, extension: &str) -> PathBuf {
        self.sharded("links", &format!("{key:016x}.{extension}"))
    }

    fn sharded(&self, area: &str, name: &str) -> PathBuf {
        self.0.join(area).join(&name[..2]).join(name)
    }

    pub fn staging(&self) -> PathBuf {
        self.0.join("tmp")
    }

    /// A name that nothing has yet. Whatever gets it is removed unless it is placed.
    pub fn stage(&self) -> io::Result<TempPath> {
        TempPath::try_from_path(self.staging().join(format!("{:032x}", fastrand::u128(..))))
    }

    /// Reflinks or copies a file to a staged name.
    pub fn stage_copy(&self, source: &Path) -> io::Result<TempPath> {
        let staged = self.stage()?;
        if reflink_copy::reflink(paths::verbatim(source), &staged).is_err() {
            io::copy(&mut sys::open(source)?, &mut File::create(&staged)?)?;
        }
        Ok(staged)
    }

    /// Windows refuses to replace a file that another thread is placing or reading, which is fine if it is sound.
    pub fn place_object(&self, staged: TempPath, digest: &Digest) -> io::Result<()> {
        let object = self.object(digest);
        place(staged, &object)
            .or_else(|error| if hash_file(&object).ok() == Some(*digest) { Ok(()) } else { Err(error) })
    }

    fn prepare(&self) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        sys::make_private(&self.0)?;
        fs::write(self.0.join(".gitignore"), "*\n")?;
        fs::create_dir_all(self.staging())?;
        fs::create_dir_all(self.0.join("objects"))
    }

    pub fn is_present(&self) -> bool {
        self.0.join("objects").is_dir() && self.staging().is_dir()
    }
}

/// Runs `create`, making the folder of `path` if that is what it lacks.
pub fn in_folder(path: &Path, create: impl Fn() -> io::Result<()>) -> io::Result<()> {
    create().or_else(|error| match (error.kind(), path.parent()) {
        (io::ErrorKind::NotFound, Some(parent)) => fs::create_dir_all(parent).and_then(|()| create()),
        _ => Err(error),
    })
}

pub fn place(mut staged: TempPath, path: &Path) -> io::Result<()> {
    in_folder(path, || sys::replace(&staged, path))?;
    staged.disable_cleanup(true);
    Ok(())
}

pub fn hash_file(path: &Path) -> io::Result<Digest> {
    copy_hashing(sys::open(path)?, io::sink())
}

/// Copies to the end, and returns the SHA-256 of what passed.
fn copy_hashing(mut from: impl Read, mut to: impl Write) -> io::Result<Digest> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = from.read(&mut buffer)?;
        if length == 0 {
            return Ok(hasher.finalize().into());
        }
        hasher.update(&buffer[..length]);
        to.write_all(&buffer[..length])?;
    }
}

/// Every folder that holds a part of the vault, for the rule against wiping it. It creates no vault.
pub fn known_stores(settings: &Settings) -> Vec<PathBuf> {
    let dir = settings.vault_dir();
    let listed = || -> rusqlite::Result<Vec<PathBuf>> {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let sql = rusqlite::Connection::open_with_flags(dir.join(index::INDEX_FILE), flags)?;
        sql.prepare("SELECT dir FROM stores")?.query_map([], |row| index::get_path(row, "dir"))?.collect()
    };
    let mut stores = listed().unwrap_or_default();
    stores.retain(|store| *store != dir);
    stores.insert(0, dir);
    stores
}

impl Index {
    pub fn stores(&self) -> Result<Vec<Store>> {
        self.rows("SELECT dir FROM stores", [], |row| index::get_path(row, "dir").map(Store))
    }
}

impl Vault {
    /// The default store lies beside the index, so it has come along if DSH's home was moved or copied.
    pub(crate) fn follow_move(&self) -> Result<()> {
        let index = self.index()?;
        for old in index.stores()?.iter().filter(|store| store.0.ends_with("vault") && store.0 != self.dir) {
            let old = index::path_blob(&old.0);
            let new = index::path_blob(&self.dir);
            index.sql().execute("DELETE FROM caches WHERE store = ?", [&old])?;
            index.sql().execute("UPDATE OR REPLACE stores SET dir = ? WHERE dir = ?", [&new, &old])?;
        }
        Ok(())
    }

    /// The store for a workspace, ready for writing.
    pub(crate) fn store_for(&self, index: &Index, workspace: &Path) -> Result<Store> {
        let known = index.stores()?;
        let ready = |dir: PathBuf| -> Result<Store> {
            let store = Store(dir);
            if !known.contains(&store) || !store.is_present() {
                let dir = index::path_blob(&store.0);
                // If the store was removed, its stat caches promise content that is gone.
                index.sql().execute("DELETE FROM caches WHERE store = ?", [&dir])?;
                store.prepare().at(&store.0)?;
                index.sql().execute("INSERT OR REPLACE INTO stores (dir) VALUES (?)", [&dir])?;
            }
            Ok(store)
        };
        // Retention removes what its index does not know, so two indexes never share a store.
        let name = format!("{STORE_PREFIX}{}", hex::encode(&node::digest(&index::path_blob(&self.dir))[..4]));
        if let Some(dir) = &self.settings.store_dir {
            return ready(paths::real(dir).join(name));
        }
        let volume = |path: &Path| sys::identity(path).ok().map(|identity| identity.volume);
        let wanted = volume(workspace).filter(|wanted| Some(*wanted) != volume(&self.dir));
        let mut above: Vec<&Path> =
            workspace.ancestors().skip(1).take_while(|dir| wanted.is_some() && volume(dir) == wanted).collect();
        above.reverse();
        above.iter().find_map(|dir| ready(dir.join(&name)).ok()).map_or_else(|| ready(self.dir.clone()), Ok)
    }
}

/// Reads content from whichever store has it.
pub struct Content {
    stores: Vec<Store>,
    packs: Mutex<HashMap<Key, Option<Arc<pins::Pack>>>>,
}

impl Content {
    pub fn new(index: &Index) -> Result<Self> {
        Ok(Self { stores: index.stores()?, packs: Mutex::default() })
    }

    /// Why the node at `path` cannot be brought back, as far as one can tell without reading it.
    pub fn lacks(&self, path: &Path, node: &Node) -> Option<Reason> {
        match node.body {
            Body::Skipped(reason) | Body::SkippedFolder(reason) => Some(reason),
            Body::Folder { .. } | Body::Link { .. } | Body::Literal(_) => None,
            _ if node.stat.size == 0 || self.file_of(path, node).is_some() => None,
            Body::Linked(_, reason) => Some(reason),
            _ => Some(Reason::Damaged),
        }
    }

    /// The file of a store that holds the node's content, alone or in a pack.
    pub fn file_of(&self, path: &Path, node: &Node) -> Option<PathBuf> {
        self.stores.iter().find_map(|store| {
            let file = match &node.body {
                Body::Stored(digest) => store.object(digest),
                Body::InGit(_, blob) => store.link(blob.pin, if blob.packed { "pack" } else { pins::LOOSE }),
                Body::Pinned(key) => store.link(*key, pins::extension(path)?),
                Body::Linked(key, _) => store.link(*key, WORKING_FILE),
                _ => return None,
            };
            let stat = sys::look(&file).ok()?.stat;
            let intact = match node.body {
                Body::InGit(..) => true,
                Body::Linked(..) => stat.same_version(&node.stat),
                _ => stat.size == node.stat.size,
            };
            intact.then_some(file)
        })
    }

    /// Writes a file's bytes. After `InvalidData`, what was written is corrupt and must be thrown away.
    pub fn copy(&self, path: &Path, node: &Node, mut to: impl Write) -> io::Result<()> {
        let file = || self.file_of(path, node).ok_or(io::ErrorKind::InvalidData);
        let sound = match &node.body {
            Body::Literal(bytes) => return to.write_all(bytes),
            _ if node.stat.size == 0 => true,
            Body::Stored(digest) => copy_hashing(File::open(file()?)?, to)? == *digest,
            Body::InGit(digest, blob) => {
                let bytes = self.blob(&file()?, blob).filter(|bytes| node::digest(bytes) == *digest);
                bytes.map(|bytes| to.write_all(&bytes)).transpose()?.is_some()
            }
            _ => {
                let file = file()?;
                io::copy(&mut File::open(&file)?, &mut to)?;
                matches!(node.body, Body::Linked(..)) || pins::is_sound(&file, path)
            }
        };
        if sound { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    pub fn read(&self, path: &Path, node: &Node) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(path, node, &mut bytes).ok().map(|()| bytes)
    }

    /// The first `limit` bytes, which are verified only if they are all.
    pub fn head(&self, path: &Path, node: &Node, limit: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; limit.min(node.stat.size as usize)];
        let copied = self.copy(path, node, &mut bytes[..]);
        copied.err().is_none_or(|error| error.kind() == io::ErrorKind::WriteZero).then_some(bytes)
    }

    fn blob(&self, pin: &Path, blob: &Blob) -> Option<Vec<u8>> {
        let bytes = if blob.packed {
            let open = || pins::Pack::open(pin, blob.id.kind()).map(Arc::new);
            let pack = self.packs.lock().entry(blob.pin).or_insert_with(open).clone()?;
            pack.blob(&blob.id)?
        } else {
            pins::loose_blob(pin)?
        };
        Some(if blob.crlf { gix::bstr::ByteSlice::replace(&bytes[..], "\n", "\r\n") } else { bytes })
    }
}
