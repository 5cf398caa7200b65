//! From what a command dropped to what would really be lost.

mod git;
mod measure;
mod report;
mod wipe;

use std::path::PathBuf;

use base::git::Standing;
use base::replaceable::Replaceable;
pub use measure::measure;
use serde::Serialize;
pub use wipe::{Wipe, WipeKind};

use crate::model::Loss;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileStake {
    pub path: PathBuf,
    pub bytes: u64,
    pub standing: Standing,
}

/// The irreplaceable files under one resolved target of the command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub files: u64,
    pub bytes: u64,
}

/// The irreplaceable things that a command would destroy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stakes {
    /// Sorted by path.
    pub files: Vec<FileStake>,
    /// The same files by target, largest count first.
    pub groups: Vec<Group>,
    pub losses: Vec<Loss>,
    /// Measuring stopped early or met something unreadable, so the counts are lower bounds.
    pub partial: bool,
}

impl Stakes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.losses.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}
