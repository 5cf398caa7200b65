//! Reads content from whichever store has it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};

use super::folder::{Area, Store, WORKING_FILE};
use crate::index::{self, Index};
use crate::node::{self, Blob, Body, Digest, Key, Node};
use crate::{Reason, Result, pins, sys};

const BUFFER_BYTES: usize = 128 << 10;
const SAMPLES: u64 = 256;
const SAMPLE_BYTES: u64 = 4096;

pub struct Content {
    index: Index,
    stores: Vec<Store>,
    git_packs: Mutex<HashMap<Key, Option<Arc<pins::Pack>>>>,
}

impl Content {
    pub fn new(index: &Index) -> Result<Self> {
        Ok(Self { index: index.clone(), stores: index.stores()?, git_packs: Mutex::default() })
    }

    /// Why the node at `path` cannot be brought back, as far as one can tell without reading it.
    pub fn lacks(&self, path: &Path, node: &Node) -> Option<Reason> {
        match node.body {
            Body::Skipped(reason) | Body::SkippedFolder(reason) => Some(reason),
            Body::Folder { .. } | Body::Link { .. } | Body::Literal(_) => None,
            _ if node.stat.size == 0 => None,
            Body::Stored(digest) if self.is_packed(&digest, node.stat.size) => None,
            _ if self.file_of(path, node).is_some() => None,
            Body::Linked(_, reason) => Some(self.given_up(node).unwrap_or(reason)),
            _ => Some(self.given_up(node).unwrap_or(Reason::Damaged)),
        }
    }

    /// Why the vault knowingly no longer holds it.
    pub fn given_up(&self, node: &Node) -> Option<Reason> {
        let query = "SELECT reason FROM gone WHERE part = ?";
        let reasons = self.index.rows(query, [node.part()?.bytes()], |row| index::get_count(row, "reason"));
        Reason::from_code(reasons.ok()?.pop()?)
    }

    /// The file of a store that holds the node's content, if that is none of the vault's own packs.
    pub fn file_of(&self, path: &Path, node: &Node) -> Option<PathBuf> {
        let candidates = |store: &Store| match &node.body {
            Body::Stored(digest) => [Area::Objects, Area::Clones].map(|area| store.whole_file(area, digest)).into(),
            Body::InGit(_, blob) => vec![store.link(blob.pin, if blob.packed { "pack" } else { pins::LOOSE })],
            Body::Pinned(key) => Vec::from_iter(pins::extension(path).map(|extension| store.link(*key, extension))),
            Body::Linked(key, _) => vec![store.link(*key, WORKING_FILE)],
            _ => Vec::new(),
        };
        self.stores.iter().flat_map(candidates).find(|file| {
            sys::look(file).is_ok_and(|found| match node.body {
                Body::InGit(..) => true,
                Body::Linked(..) => {
                    is_unwritten(file, &found.stat, node) || is_orphan_that_grew(file, &found.stat, node)
                }
                _ => found.stat.size == node.stat.size,
            })
        })
    }

    /// Writes a file's bytes. After `InvalidData`, what was written is corrupt and must be thrown away.
    pub fn copy(&self, path: &Path, node: &Node, mut to: impl Write) -> io::Result<()> {
        let file = || self.file_of(path, node).ok_or(ErrorKind::InvalidData);
        let sound = match &node.body {
            Body::Literal(bytes) => return to.write_all(bytes),
            _ if node.stat.size == 0 => true,
            Body::Stored(digest) => {
                let mut hashing = Hashing { hasher: Sha256::new(), to };
                self.copy_stored(path, node, digest, &mut hashing)?;
                hashing.hasher.finalize()[..] == *digest
            }
            Body::InGit(digest, blob) => {
                let bytes = self.blob(&file()?, blob).filter(|bytes| node::digest(bytes) == *digest);
                bytes.map(|bytes| to.write_all(&bytes)).transpose()?.is_some()
            }
            _ => {
                let source = file()?;
                io::copy(&mut buffered(sys::open(&source)?), &mut to)?;
                // A link may have been written through meanwhile.
                if matches!(node.body, Body::Linked(..)) { file().is_ok() } else { pins::is_sound(&source, path) }
            }
        };
        if sound { Ok(()) } else { Err(ErrorKind::InvalidData.into()) }
    }

    pub fn read(&self, path: &Path, node: &Node) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(path, node, &mut bytes).ok().map(|()| bytes)
    }

    /// The first `limit` bytes, which are verified only if they are all.
    pub fn head(&self, path: &Path, node: &Node, limit: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; limit.min(node.stat.size as usize)];
        let copied = self.copy(path, node, &mut bytes[..]);
        copied.err().is_none_or(|error| error.kind() == ErrorKind::WriteZero).then_some(bytes)
    }

    /// Whether the vault would give back exactly what `file` holds. Comparing is faster than hashing.
    pub fn equals(&self, path: &Path, node: &Node, file: impl Read) -> bool {
        let mut comparing = Comparing(BufReader::with_capacity(BUFFER_BYTES.min(node.stat.size as usize + 1), file));
        let copied = match &node.body {
            Body::Stored(digest) if node.stat.size > 0 => self.copy_stored(path, node, digest, &mut comparing),
            _ => self.copy(path, node, &mut comparing),
        };
        copied.is_ok() && comparing.0.fill_buf().is_ok_and(<[u8]>::is_empty)
    }

    fn is_packed(&self, digest: &Digest, size: u64) -> bool {
        let is_present = |piece: &Digest| {
            self.index.places(piece).is_ok_and(|places| places.iter().any(|place| self.index.is_present(place)))
        };
        self.index.pieces_of_file(digest, size).is_ok_and(|pieces| pieces.iter().all(is_present))
    }

    fn copy_stored(&self, path: &Path, node: &Node, digest: &Digest, to: &mut dyn Write) -> io::Result<()> {
        let whole = || self.file_of(path, node).and_then(|file| File::open(file).ok());
        // A whole file that cannot be opened may just have been packed.
        match (!self.is_packed(digest, node.stat.size)).then(whole).flatten() {
            Some(file) => io::copy(&mut buffered(file), to).map(drop),
            None => self.index.stream(digest, to),
        }
    }

    fn blob(&self, pin: &Path, blob: &Blob) -> Option<Vec<u8>> {
        let bytes = if blob.packed {
            let open = || pins::Pack::open(pin, blob.id.kind()).map(Arc::new);
            let pack = self.git_packs.lock().entry(blob.pin).or_insert_with(open).clone()?;
            pack.blob(&blob.id)?
        } else {
            pins::loose_blob(pin)?
        };
        Some(if blob.crlf { gix::bstr::ByteSlice::replace(&bytes[..], "\n", "\r\n") } else { bytes })
    }
}

/// Removing a name moves the change time, and a program can set the other back, so the content is sampled too.
fn is_unwritten(link: &Path, stat: &node::Stat, node: &Node) -> bool {
    stat.same_version(&node.stat) && (node.sample.is_none() || begins_as_sampled(link, node))
}

/// A program that has a file open goes on appending after its removal. It is given back with all of that.
fn is_orphan_that_grew(link: &Path, stat: &node::Stat, node: &Node) -> bool {
    stat.size > node.stat.size
        && sys::identity(link).is_ok_and(|identity| identity.links <= 1)
        && begins_as_sampled(link, node)
}

/// Whether `file` begins with what a linked node held, as far as its sample tells.
pub fn begins_as_sampled(file: &Path, node: &Node) -> bool {
    let now = || sys::open(file).and_then(|file| sample(&file, node.stat.size));
    node.sample.is_some_and(|taken| now().is_ok_and(|now| now == taken))
}

/// A hash of all of a file of up to 1 MB, or else of as much in blocks from its start to its end.
pub fn sample(mut file: &File, size: u64) -> io::Result<NonZeroU64> {
    let mut hashing = Hashing { hasher: Sha256::new(), to: io::sink() };
    if size <= SAMPLES * SAMPLE_BYTES {
        io::copy(&mut file.take(size), &mut hashing)?;
    } else {
        for number in 0..SAMPLES {
            let offset = u128::from(size - SAMPLE_BYTES) * u128::from(number) / u128::from(SAMPLES - 1);
            file.seek(SeekFrom::Start(offset as u64))?;
            io::copy(&mut file.take(SAMPLE_BYTES), &mut hashing)?;
        }
    }
    let digest: Digest = hashing.hasher.finalize().into();
    Ok(NonZeroU64::MIN | u64::from_le_bytes(*digest.first_chunk().expect("a digest is longer than a number")))
}

pub fn hash_file(path: &Path) -> io::Result<Digest> {
    let mut hashing = Hashing { hasher: Sha256::new(), to: io::sink() };
    io::copy(&mut buffered(sys::open(path)?), &mut hashing)?;
    Ok(hashing.hasher.finalize().into())
}

fn buffered<R: Read>(source: R) -> BufReader<R> {
    BufReader::with_capacity(BUFFER_BYTES, source)
}

struct Hashing<W> {
    hasher: Sha256,
    to: W,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.to.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// Takes only the bytes that it reads itself.
struct Comparing<R>(BufReader<R>);

impl<R: Read> Write for Comparing<R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let expected = self.0.fill_buf()?;
        let length = expected.len().min(bytes.len());
        let matched = if expected[..length] == bytes[..length] { length } else { 0 };
        self.0.consume(matched);
        Ok(matched)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
