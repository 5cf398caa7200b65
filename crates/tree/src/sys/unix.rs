use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use base::reading::{self, Reader};
use rustix::fs::OFlags;
use rustix::process::{Flock, FlockType, fcntl_getlk, geteuid};

use super::{Found, Identity, Kind, LinkKind, Stat};

/// The mode of a file that a plan makes up.
pub const PLAIN_MODE: u32 = 0o644;

pub fn encode(name: &OsStr) -> Cow<'_, [u8]> {
    name.as_bytes().into()
}

pub fn decode(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

pub fn look(path: &Path) -> io::Result<Found> {
    fs::symlink_metadata(path).map(|metadata| found(&metadata))
}

pub fn look_at(file: &File) -> io::Result<Found> {
    file.metadata().map(|metadata| found(&metadata))
}

pub fn list(dir: &Path) -> io::Result<Vec<(OsString, Found)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        match entry.metadata() {
            Ok(metadata) => entries.push((entry.file_name(), found(&metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

fn found(metadata: &Metadata) -> Found {
    let nanos = |seconds: i64, nanos: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
    let kind = match metadata.file_type() {
        kind if reading::is_placeholder(metadata) => Kind::Placeholder { folder: kind.is_dir() },
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link(LinkKind::Symbolic),
        _ => Kind::Special,
    };
    let stat = Stat {
        size: metadata.len(),
        modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
        changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        file_id: metadata.ino(),
        mode: metadata.mode() & 0o7777,
    };
    Found { kind, stat }
}

pub fn identity(path: &Path) -> io::Result<Identity> {
    fs::symlink_metadata(path).map(|metadata| Identity { volume: metadata.dev(), links: metadata.nlink() })
}

/// Does not wait, should the file have just become a FIFO.
pub fn open(path: &Path) -> io::Result<Reader> {
    let flags = OFlags::NONBLOCK | OFlags::NOFOLLOW;
    reading::open_with(path, || File::options().read(true).custom_flags(flags.bits() as i32).open(path))
}

/// The bytes that a file takes on the disk, if it has holes.
pub fn sparse_size(file: &File) -> Option<u64> {
    const BLOCK_BYTES: u64 = 512;
    let metadata = file.metadata().ok()?;
    Some(metadata.blocks() * BLOCK_BYTES).filter(|allocated| *allocated < metadata.len())
}

/// Lets what is skipped in writing `file` stay a hole.
pub fn allow_holes(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Makes the names in a folder durable.
pub fn sync_folder(dir: &Path) -> io::Result<()> {
    match File::open(dir)?.sync_all() {
        // Some network and FUSE file systems cannot, and keep their names without.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        synced => synced,
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// The mode under which its owner can add to a folder.
pub fn writable_folder(mode: u32) -> u32 {
    mode | 0o700
}

pub fn make_link(path: &Path, _: LinkKind, target: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Removes a file or a link.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Replaces a file or a link.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

/// Shuts everyone else out of a folder. One that somebody else made is refused.
pub fn make_private(dir: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(dir)?;
    if metadata.uid() != geteuid().as_raw() || !metadata.is_dir() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    set_mode(dir, 0o700)
}

/// Whether another process has a database open. An idle one may hold no lock, and then only Linux can tell.
pub fn in_use(path: &Path) -> bool {
    reading::descriptors::release();
    let lock = Flock::from(FlockType::WriteLock);
    let descriptors = || {
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes.flat_map(|process| fs::read_dir(process.path().join("fd")).into_iter().flatten().flatten())
    };
    open(path).is_ok_and(|file| fcntl_getlk(&*file, &lock).is_ok_and(|holder| holder.is_some()))
        || descriptors().any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|target| target == path))
}
