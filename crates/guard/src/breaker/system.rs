//! The cheapest way that each system has to tell that a folder changed, and that two names are one file.

use std::time::SystemTime;

pub use platform::{Parent, identity};

/// When a folder last changed, and which folder it is.
pub type Stamp = (SystemTime, u64);

#[cfg(unix)]
mod platform {
    use std::ffi::OsStr;
    use std::fs::DirEntry;
    use std::io;
    use std::os::fd::OwnedFd;
    use std::path::Path;
    use std::time::{Duration, UNIX_EPOCH};

    use rustix::fs::{AtFlags, FileType, Mode, OFlags};

    /// With fewer, opening the folder costs more than it saves.
    const MIN_SUBFOLDERS: usize = 4;

    /// A folder held open, so that the system need not resolve the whole path of each folder in it.
    pub struct Parent<'a> {
        pub path: &'a Path,
        handle: Option<OwnedFd>,
    }

    impl<'a> Parent<'a> {
        pub fn of(path: &'a Path, subfolders: usize) -> Self {
            let open = || rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok();
            Self { path, handle: (subfolders >= MIN_SUBFOLDERS).then(open).flatten() }
        }

        /// `None` if `name` is no folder. It goes by the change time, since rsync and tar set the other one back.
        #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
        pub fn stamp(&self, name: &OsStr) -> io::Result<Option<super::Stamp>> {
            let stat = match &self.handle {
                Some(handle) => rustix::fs::statat(handle, name, AtFlags::SYMLINK_NOFOLLOW),
                None => rustix::fs::lstat(self.path.join(name)),
            }?;
            let changed = UNIX_EPOCH + Duration::new((stat.st_ctime as i64).max(0) as u64, stat.st_ctime_nsec as u32);
            Ok(FileType::from_raw_mode(stat.st_mode).is_dir().then_some((changed, stat.st_ino as u64)))
        }
    }

    pub fn identity(entry: &DirEntry) -> u64 {
        std::os::unix::fs::DirEntryExt::ino(entry)
    }
}

#[cfg(windows)]
mod platform {
    use std::ffi::OsStr;
    use std::fs::{self, DirEntry};
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    use std::io;
    use std::os::windows::fs::MetadataExt;
    use std::path::Path;

    /// The times in a parent's listing lag behind here, so each folder is asked for its own.
    pub struct Parent<'a> {
        pub path: &'a Path,
    }

    impl<'a> Parent<'a> {
        pub fn of(path: &'a Path, _: usize) -> Self {
            Self { path }
        }

        /// `None` if `name` is no folder.
        pub fn stamp(&self, name: &OsStr) -> io::Result<Option<super::Stamp>> {
            let folder = fs::symlink_metadata(self.path.join(name))?;
            Ok(folder.is_dir().then_some((folder.modified()?, folder.creation_time())))
        }
    }

    /// A listing has no file ids here, but it does have times and sizes.
    pub fn identity(entry: &DirEntry) -> u64 {
        let marks = entry.metadata().ok().map(|file| (file.creation_time(), file.last_write_time(), file.file_size()));
        BuildHasherDefault::<DefaultHasher>::default().hash_one(marks)
    }
}
