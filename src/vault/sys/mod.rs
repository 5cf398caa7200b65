//! All that differs between Unix and Windows. Nothing here follows a link in a path's last part.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use super::node::{LinkKind, Stat};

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
