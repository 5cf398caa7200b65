//! A folder as a descriptor, used through the `*at` calls.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt as _, fchown};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions, Permissions, PermissionsExt};
use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};

use super::Open;

/// Linux's limit for one extended attribute, and for the list of their names.
const XATTR_BYTES: usize = 64 << 10;

pub struct Folder {
    dir: Dir,
    path: PathBuf,
}

impl Folder {
    pub(super) fn root(path: &Path) -> io::Result<Self> {
        Ok(Self { dir: Dir::open_ambient_dir(path, cap_std::ambient_authority())?, path: path.to_owned() })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self { dir: self.dir.open_dir_nofollow(name)?, path: self.path.join(name) })
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Metadata> {
        self.dir.symlink_metadata(name)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.dir.entries()?.map(|entry| Ok(entry?.file_name())).collect()
    }

    pub fn file(&self, name: &OsStr, how: Open) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).write(how != Open::Read).create(how == Open::Ensure).create_new(how == Open::New);
        // Without `nonblock`, opening a named pipe would wait for ever.
        Ok(self.dir.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std())
    }

    pub fn create_dir(&self, name: &OsStr) -> io::Result<()> {
        self.dir.create_dir(name)
    }

    pub fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
        self.dir.remove_dir(name)
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        self.dir.remove_file(name)
    }

    pub fn rename(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        self.dir.rename(name, &to.dir, new_name)
    }

    /// Puts the file `draft` in the place of the file `name`.
    pub fn replace(&self, draft: &OsStr, name: &OsStr) -> io::Result<()> {
        self.rename(draft, self, name)
    }

    pub fn hard_link(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        self.dir.hard_link(name, &to.dir, new_name)
    }

    /// Makes a link with the same target as the link `name`.
    pub fn copy_link(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        to.dir.symlink_contents(self.dir.read_link_contents(name)?, new_name)
    }

    pub fn set_permissions(&self, name: &OsStr, permissions: Permissions) -> io::Result<()> {
        self.dir.set_permissions(name, permissions)
    }

    /// The permissions that an entry needs before it can be removed, if it lacks them.
    pub fn permissions_to_remove(metadata: &Metadata) -> Option<Permissions> {
        let mode = metadata.permissions().mode();
        (metadata.is_dir() && mode & 0o700 != 0o700).then(|| Permissions::from_mode(mode | 0o700))
    }
}

/// Gives `to` the owner, group, mode and extended attributes of `from`, as far as we may and the file system can.
pub fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    let metadata = from.metadata()?;
    let _ = fchown(to, Some(metadata.uid()), Some(metadata.gid())).or_else(|_| fchown(to, None, Some(metadata.gid())));
    let mut names = vec![0; XATTR_BYTES];
    let mut value = vec![0; XATTR_BYTES];
    let listed = flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..listed].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        if let Ok(length) = fgetxattr(from, name, &mut value[..]) {
            let _ = fsetxattr(to, name, &value[..length], XattrFlags::empty());
        }
    }
    let _ = to.set_permissions(metadata.permissions());
    Ok(())
}
