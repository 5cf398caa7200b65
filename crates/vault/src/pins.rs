//! Git's immutable files, which a store holds by hard links, and the blobs in them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::ZlibDecoder;
use gix::bstr::ByteSlice;
use gix::hash::Kind;
use gix::odb::pack;
use gix::{ObjectId, oid};

use super::node::{self, Key};
use super::{index, sys};

/// The extension of a pinned loose object.
pub const LOOSE: &str = "loose";
/// Each of these ends in a checksum of the rest.
const PACK_EXTENSIONS: [&str; 5] = ["pack", "idx", "rev", "bitmap", "mtimes"];

/// The extension of the pin for a path within a git directory, or `None` if git may change that file.
pub fn extension(path: &Path) -> Option<&'static str> {
    object_id(path)?;
    let packed = PACK_EXTENSIONS.into_iter().find(|known| path.extension() == Some(known.as_ref()));
    if path.parent()?.ends_with("pack") { packed } else { path.extension().is_none().then_some(LOOSE) }
}

/// The hash in the name of a loose object or a pack.
fn object_id(path: &Path) -> Option<ObjectId> {
    let folder = path.parent()?;
    let stem = path.file_stem()?.to_str()?;
    let hex = match folder.file_name()?.to_str()? {
        _ if !folder.parent()?.ends_with("objects") => return None,
        "pack" if !stem.starts_with('.') => stem.rsplit('-').next()?.to_owned(),
        prefix => format!("{prefix}{stem}"),
    };
    ObjectId::from_hex(hex.as_bytes()).ok()
}

/// A pack and its index share a key.
pub fn key(path: &Path) -> Key {
    let digest = node::digest(&index::path_blob(&path.with_extension("")));
    Key::from_be_bytes(*digest.first_chunk().expect("a digest is longer than a key"))
}

/// Checks a pin against the hash that git gave it. `path` is where it was in the git directory.
pub fn is_sound(pin: &Path, path: &Path) -> bool {
    let check = || -> Option<bool> {
        let id = object_id(path)?;
        let mut file = sys::open(pin).ok()?;
        let mut hashed = gix::hash::io::Write::new(io::sink(), id.kind());
        let mut expected = Vec::new();
        if extension(path)? == LOOSE {
            io::copy(&mut ZlibDecoder::new(file), &mut hashed).ok()?;
            expected.extend(id.as_bytes());
        } else {
            let length = file.metadata().ok()?.len().checked_sub(id.as_bytes().len() as u64)?;
            io::copy(&mut (&mut file).take(length), &mut hashed).ok()?;
            file.read_to_end(&mut expected).ok()?;
        }
        Some(hashed.hash.try_finalize().ok()?.as_bytes() == expected)
    };
    check().unwrap_or(false)
}

pub fn loose_blob(pin: &Path) -> Option<Vec<u8>> {
    let mut object = Vec::new();
    ZlibDecoder::new(File::open(pin).ok()?).read_to_end(&mut object).ok()?;
    let header = object.find_byte(0)?;
    Some(object.split_off(header + 1))
}

pub struct Pack(pack::Bundle);

impl Pack {
    pub fn open(pin: &Path, kind: Kind) -> Option<Self> {
        let bundle = pack::Bundle::at(pin, kind).ok()?;
        (bundle.pack.checksum() == bundle.index.pack_checksum()).then_some(Self(bundle))
    }

    pub fn has(&self, id: &oid) -> bool {
        self.0.index.lookup(id).is_some()
    }

    pub fn blob(&self, id: &oid) -> Option<Vec<u8>> {
        let mut buffer = Vec::new();
        let (object, _) = self.0.find(id, &mut buffer, &mut Default::default(), &mut pack::cache::Never).ok()??;
        Some(object.data.to_owned())
    }
}

/// The ids under which git could hold these bytes: as they are, and with LF for CRLF if that can be reversed.
pub fn blob_ids(bytes: &[u8], kind: Kind) -> impl Iterator<Item = (ObjectId, bool)> {
    [false, true].into_iter().filter_map(move |crlf| {
        let hash = |bytes: &[u8]| Some((gix::objs::compute_hash(kind, gix::objs::Kind::Blob, bytes).ok()?, crlf));
        if !crlf {
            return hash(bytes);
        }
        let converted = bytes.replace("\r\n", "\n");
        hash(&converted).filter(|_| converted != bytes && converted.replace("\n", "\r\n") == bytes)
    })
}
