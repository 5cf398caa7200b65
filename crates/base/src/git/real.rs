//! A repository as it is on the disk, and which blob a working file equals.

use std::cell::OnceCell;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::Instant;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::index::entry::{Stat, stat};

use super::{Location, index_path};

/// Larger files are hashed as they are, with no allowance for line endings.
const MAX_TEXT_BYTES: u64 = 32 << 20;
const CHUNK_BYTES: u64 = 1 << 20;
/// Stricter than git's own comparison. A mismatch only costs a hash.
const STAT: stat::Options = stat::Options { trust_ctime: true, check_stat: true, use_nsec: true, use_stdev: false };

pub struct Opened {
    pub repository: gix::Repository,
    pub location: Location,
    index: OnceCell<Option<gix::worktree::Index>>,
}

impl Opened {
    pub fn new(mut repository: gix::Repository) -> Self {
        repository.object_cache_size_if_unset(4 << 20);
        Self { location: Location::of(&repository), repository, index: OnceCell::new() }
    }

    /// `None` if it is damaged. A missing one is empty.
    pub fn index(&self) -> Option<&gix::index::State> {
        let file: &gix::index::File = self.index.get_or_init(|| self.repository.index_or_empty().ok()).as_ref()?;
        Some(file)
    }
}

/// What a working file is to git.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fingerprint {
    /// Nothing is there, or a folder.
    Absent,
    Unreadable,
    /// Untouched since git made this blob of it, through a filter if it has one.
    Indexed(ObjectId),
    /// The blob of its bytes, and that of its bytes with LF for CRLF.
    Hashed([ObjectId; 2]),
}

impl Fingerprint {
    /// `indexed` is the work tree that the file is in, with its index. Flags such as assume-unchanged are not heeded.
    pub fn of(
        file: &Path,
        indexed: Option<(&Path, &gix::index::State)>,
        hash: gix::hash::Kind,
        deadline: Instant,
    ) -> Self {
        if Instant::now() > deadline {
            return Self::Unreadable;
        }
        let metadata = match gix::index::fs::Metadata::from_path_no_follow(file) {
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => metadata,
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return Self::Unreadable,
            _ => return Self::Absent,
        };
        let untouched = indexed.and_then(|(work_tree, index)| {
            let entry = index.entry_by_path(index_path(work_tree, file)?.as_bstr())?;
            let trusted = entry.stage_raw() == 0 && !entry.stat.is_racy(index.timestamp(), STAT);
            (trusted && entry.stat.matches(&Stat::from_fs(&metadata).ok()?, STAT)).then_some(entry.id)
        });
        untouched.map_or_else(|| Self::by_content(file, hash, deadline), Self::Indexed)
    }

    pub fn by_content(file: &Path, hash: gix::hash::Kind, deadline: Instant) -> Self {
        hash_file(file, hash, deadline).map_or(Self::Unreadable, Self::Hashed)
    }

    pub fn ids(&self) -> &[ObjectId] {
        match self {
            Self::Absent | Self::Unreadable => &[],
            Self::Indexed(id) => std::slice::from_ref(id),
            Self::Hashed(ids) => ids,
        }
    }
}

fn hash_file(file: &Path, hash: gix::hash::Kind, deadline: Instant) -> Option<[ObjectId; 2]> {
    let blob = |bytes: &[u8]| gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes).ok();
    let metadata = fs::symlink_metadata(file).ok().filter(|_| Instant::now() < deadline)?;
    if metadata.is_symlink() {
        return Some([blob(fs::read_link(file).ok()?.as_os_str().as_encoded_bytes())?; 2]);
    }
    if metadata.len() <= MAX_TEXT_BYTES {
        let bytes = crate::reading::read(file).ok()?;
        let exact = blob(&bytes)?;
        let converts = bytes.contains_str("\r\n") && !bytes.contains(&0);
        return Some([exact, if converts { blob(&bytes.replace("\r\n", "\n"))? } else { exact }]);
    }
    let mut hasher = gix::hash::hasher(hash);
    hasher.update(&gix::objs::encode::loose_header(gix::objs::Kind::Blob, metadata.len()));
    let file = crate::reading::open(file).ok()?;
    let mut chunk = Vec::new();
    while (&*file).take(CHUNK_BYTES).read_to_end(&mut chunk).ok().filter(|_| Instant::now() < deadline)? > 0 {
        hasher.update(&chunk);
        chunk.clear();
    }
    Some([hasher.try_finalize().ok()?; 2])
}
