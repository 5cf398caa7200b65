//! What an I/O error means to the person who must fix it.

use std::io::{self, ErrorKind};
use std::path::Path;

use base::messages::Text;

/// Windows' sharing violation, lock violation and mapped file, for which std has no kind.
const WINDOWS_BUSY: [i32; 3] = [32, 33, 1224];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    DiskFull,
    Busy,
    Denied,
    /// What was read back is not what was written.
    Unverified,
    Other,
}

impl Cause {
    pub fn of(error: &io::Error) -> Self {
        match error.kind() {
            _ if cfg!(windows) && error.raw_os_error().is_some_and(|code| WINDOWS_BUSY.contains(&code)) => Self::Busy,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::DiskFull,
            ErrorKind::ResourceBusy | ErrorKind::ExecutableFileBusy => Self::Busy,
            ErrorKind::PermissionDenied => Self::Denied,
            ErrorKind::InvalidData => Self::Unverified,
            _ => Self::Other,
        }
    }
}

/// The error's name as Node spells it on every system.
pub fn errno_name(error: &io::Error) -> Option<&'static str> {
    Some(match error.kind() {
        _ if Cause::of(error) == Cause::Busy => "EBUSY",
        ErrorKind::StorageFull => "ENOSPC",
        ErrorKind::QuotaExceeded => "EDQUOT",
        ErrorKind::PermissionDenied => "EACCES",
        ErrorKind::NotFound => "ENOENT",
        ErrorKind::AlreadyExists => "EEXIST",
        ErrorKind::IsADirectory => "EISDIR",
        ErrorKind::NotADirectory => "ENOTDIR",
        ErrorKind::ReadOnlyFilesystem => "EROFS",
        ErrorKind::FileTooLarge => "EFBIG",
        ErrorKind::InvalidFilename => "ENAMETOOLONG",
        ErrorKind::InvalidInput => "EINVAL",
        ErrorKind::TooManyLinks => "EMLINK",
        _ => return None,
    })
}

pub fn explain(error: &io::Error) -> Text {
    if let Some(ours) = error.get_ref().and_then(|inner| inner.downcast_ref::<Text>()) {
        return ours.clone();
    }
    match Cause::of(error) {
        Cause::DiskFull => text!(files::disk_full),
        Cause::Busy => text!(files::busy),
        Cause::Denied => text!(files::denied),
        _ if error.kind() == ErrorKind::NotADirectory => text!(files::not_a_folder),
        _ => Text::join([error], ""),
    }
}

/// For `map_err`: names the path that an operation failed on.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Text {
    move |error| text!(files::failed_at, path = path, cause = explain(&error))
}
