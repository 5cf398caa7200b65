//! All that differs between Unix and Windows. Nothing here follows a link in a path's last part.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stat {
    pub size: u64,
    pub modified: i64,
    /// When content or metadata last changed. Unlike `modified`, programs do not set it back.
    pub changed: i64,
    pub file_id: u64,
    /// Permission bits, or on Windows the read-only, hidden and system attributes.
    pub mode: u32,
}

impl Stat {
    /// Making a hard link moves `changed`, so this leaves it out.
    pub fn same_version(&self, other: &Self) -> bool {
        (self.size, self.modified, self.file_id) == (other.size, other.modified, other.file_id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Symbolic = 0,
    /// Windows tells a link to a folder from a link to a file.
    SymbolicFolder = 1,
    Junction = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link(LinkKind),
    Special,
    /// A cloud file or folder, which reading would download.
    Placeholder {
        folder: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub kind: Kind,
    pub stat: Stat,
}

/// What only an open handle tells on Windows.
pub struct Identity {
    pub volume: u64,
    pub links: u64,
}
