//! A folder as a verbatim path and a handle that pins it: Windows renames neither a folder that is open without
//! `FILE_SHARE_DELETE` nor any folder above it. cap-std drops the `\\?\`, and with it shares and reserved names.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::ptr::null;

use base::paths::verbatim;
use cap_std::fs::{Metadata, Permissions};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_READ, FILE_SHARE_WRITE,
    REPLACEFILE_IGNORE_MERGE_ERRORS, ReplaceFileW,
};

use super::Open;

pub struct Folder {
    _pin: File,
    path: PathBuf,
}

impl Folder {
    pub(super) fn root(path: &Path) -> io::Result<Self> {
        let path = verbatim(path);
        let open = |read| {
            let mut options = OpenOptions::new();
            options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
            options.share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
            if read { options.read(true).open(&path) } else { options.access_mode(0).open(&path) }
        };
        // We may be allowed to pass through a folder that we cannot list.
        let pin = open(true).or_else(|_| open(false))?;
        if !pin.metadata()?.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        Ok(Self { _pin: pin, path })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        Self::root(&self.path.join(name))
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Metadata> {
        fs::symlink_metadata(self.path.join(name)).map(Metadata::from_just_metadata)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name())).collect()
    }

    pub fn file(&self, name: &OsStr, how: Open) -> io::Result<File> {
        // Opening the reparse point itself would also bypass the filters of cloud and deduplicated files.
        let path = self.path.join(name);
        if path.is_symlink() {
            return Err(ErrorKind::InvalidInput.into());
        }
        let mut options = OpenOptions::new();
        options.read(true).write(how != Open::Read).create(how == Open::Ensure).create_new(how == Open::New);
        options.open(path)
    }

    pub fn create_dir(&self, name: &OsStr) -> io::Result<()> {
        fs::create_dir(self.path.join(name))
    }

    pub fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_dir(self.path.join(name))
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        let path = self.path.join(name);
        if fs::symlink_metadata(&path)?.file_type().is_symlink_dir() {
            fs::remove_dir(path)
        } else {
            fs::remove_file(path)
        }
    }

    pub fn rename(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        fs::rename(self.path.join(name), to.path.join(new_name))
    }

    /// Puts the file `draft` in the place of the file `name`, whose ACL, attributes and streams it takes over.
    #[allow(unsafe_code)]
    pub fn replace(&self, draft: &OsStr, name: &OsStr) -> io::Result<()> {
        let wide = |name| self.path.join(name).as_os_str().encode_wide().chain([0]).collect::<Vec<u16>>();
        let old = wide(name);
        let new = wide(draft);
        // SAFETY: both strings end in NUL and outlive the call; the other pointers may be null.
        if unsafe { ReplaceFileW(old.as_ptr(), new.as_ptr(), null(), REPLACEFILE_IGNORE_MERGE_ERRORS, null(), null()) }
            != 0
        {
            return Ok(());
        }
        // A failed call may already have taken the old file away. We could write the file a moment ago, so a denial
        // now means that a program holds it open.
        self.rename(draft, self, name).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => ErrorKind::ResourceBusy.into(),
            _ => error,
        })
    }

    pub fn hard_link(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        fs::hard_link(self.path.join(name), to.path.join(new_name))
    }

    /// Makes a link with the same target as the link `name`.
    pub fn copy_link(&self, name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        let link = self.path.join(name);
        let copy = to.path.join(new_name);
        let target = fs::read_link(&link)?;
        if junction::exists(&link).unwrap_or(false) {
            junction::create(target, copy)
        } else if fs::symlink_metadata(&link)?.file_type().is_symlink_dir() {
            symlink_dir(target, copy)
        } else {
            symlink_file(target, copy)
        }
    }

    pub fn set_permissions(&self, name: &OsStr, permissions: Permissions) -> io::Result<()> {
        let path = self.path.join(name);
        let mut attributes = fs::symlink_metadata(&path)?.permissions();
        attributes.set_readonly(permissions.readonly());
        fs::set_permissions(path, attributes)
    }

    /// The permissions that an entry needs before it can be removed, if it lacks them.
    pub fn permissions_to_remove(metadata: &Metadata) -> Option<Permissions> {
        let mut permissions = metadata.permissions();
        let locked = permissions.readonly() && !metadata.is_symlink();
        permissions.set_readonly(false);
        locked.then_some(permissions)
    }
}

/// Gives `to` the attributes of `from`, as far as the file system can.
pub fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    let _ = to.set_permissions(from.metadata()?.permissions());
    Ok(())
}
