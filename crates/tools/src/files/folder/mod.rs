//! An open folder. Everything that changes the disk goes through one, by plain names, so that a link swapped in
//! after the policy's check cannot redirect it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::MetadataExt;
pub use cap_std::fs::Metadata;
pub use platform::{Folder, copy_attributes};

/// How to open a file. A link is never followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Open {
    Read,
    /// For reading and writing.
    Update,
    /// As `Update`, creating it if it is missing.
    Ensure,
    /// As `Update`, failing if it exists.
    New,
}

impl Folder {
    /// Opens a resolved path, and fails if any part of it has become a link since.
    pub fn open(real: &Path) -> io::Result<Self> {
        Self::walk(real, |folder, name| folder.child(name))
    }

    /// As [`Self::open`], creating what is missing.
    pub fn create(real: &Path) -> io::Result<Self> {
        Self::walk(real, |folder, name| match folder.child(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => match folder.create_dir(name) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                _ => folder.child(name),
            },
            opened => opened,
        })
    }

    fn walk(real: &Path, step: impl Fn(&Self, &OsStr) -> io::Result<Self>) -> io::Result<Self> {
        let root = real.ancestors().last().unwrap_or(real);
        real.iter().skip(root.iter().count()).try_fold(Self::root(root)?, |folder, name| step(&folder, name))
    }

    /// The entry itself, or `None` if there is none.
    pub fn find(&self, name: &OsStr) -> io::Result<Option<Metadata>> {
        optional(self.stat(name))
    }

    pub fn path_of(&self, name: &OsStr) -> PathBuf {
        dunce::simplified(&self.path().join(name)).to_owned()
    }
}

/// The folder and the name of a resolved path that is not a root.
pub fn split(real: &Path) -> (&Path, &OsStr) {
    (real.parent().unwrap_or(real), real.file_name().unwrap_or_default())
}

/// The open folder of a resolved path and what it holds under that name, or `None` if there is no such entry.
pub fn locate(real: &Path) -> io::Result<Option<(Folder, Metadata)>> {
    let (parent, name) = split(real);
    let Some(folder) = optional(Folder::open(parent))? else { return Ok(None) };
    Ok(folder.find(name)?.map(|metadata| (folder, metadata)))
}

/// Turns "not found" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Which file an open handle is, and how many names it has.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    pub id: (u64, u64),
    pub links: u64,
}

impl Identity {
    pub fn of(file: &File) -> io::Result<Self> {
        let metadata = Metadata::from_file(file)?;
        Ok(Self { id: (metadata.dev(), metadata.ino()), links: metadata.nlink() })
    }
}

/// Enough to notice that someone else saved a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.len(), metadata.modified().ok().map(|time| time.into_std()))
    }
}
