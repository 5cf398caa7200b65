//! Why an operation of the vault failed as a whole. What it skips on the way is part of its result.

use std::io;
use std::path::{Path, PathBuf};

use base::messages::Text;

use super::Id;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error("{}", self.text())]
pub enum Error {
    /// `vault: false`.
    Disabled,
    NewerFormat {
        path: PathBuf,
        format: u32,
    },
    /// Another process kept the vault locked.
    Busy,
    UnknownId(Id),
    /// The checkpoint's call never finished, or it was taken by hand.
    NoReceipt(Id),
    /// The checkpoint is not part of a turn that changed something.
    NoTurn(Id),
    UnknownEntry {
        id: Id,
        entry: u32,
    },
    /// A chosen path is not in the checkpoint or the receipt.
    UnknownPath {
        id: Id,
        path: PathBuf,
    },
    /// The vault saw nothing of this path by then.
    NothingThen {
        path: PathBuf,
        time: jiff::Timestamp,
    },
    /// The vault has no sound copy of this file.
    NotHeld(PathBuf),
    DamagedIndex,
    /// The stores may hold what the index does not know.
    LostIndex,
    /// Windows lets nobody set a damaged index aside while a process has it open.
    IndexInUse,
    Io {
        path: PathBuf,
        source: io::Error,
    },
    Index(#[source] rusqlite::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::DamagedIndex,
            _ => Self::Index(error),
        }
    }
}

impl Error {
    pub fn text(&self) -> Text {
        match self {
            Self::Disabled => text!(vault::error_disabled),
            Self::NewerFormat { path, format } => text!(vault::error_newer_format, path = path, format = format),
            Self::Busy => text!(vault::error_busy),
            Self::UnknownId(id) => text!(vault::error_unknown_id, id = id),
            Self::NoReceipt(id) => text!(vault::error_no_receipt, id = id),
            Self::NoTurn(id) => text!(history::error_no_turn, id = id),
            Self::UnknownEntry { id, entry } => text!(vault::error_unknown_entry, id = id, entry = entry),
            Self::UnknownPath { id, path } => text!(vault::error_unknown_path, id = id, path = path),
            Self::NothingThen { path, time } => {
                text!(history::error_nothing_then, path = path, time = super::local_time(*time))
            }
            Self::NotHeld(path) => text!(vault::error_not_held, path = path),
            Self::DamagedIndex => text!(vault::error_damaged_index),
            Self::IndexInUse => text!(vault::error_index_in_use),
            Self::LostIndex => text!(vault::error_lost_index),
            Self::Io { path, source } => text!(vault::error_io, path = path, cause = source),
            Self::Index(source) => text!(vault::error_index, cause = source.to_string()),
        }
    }
}

/// Adds the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}

impl From<Error> for Text {
    fn from(error: Error) -> Self {
        error.text()
    }
}
