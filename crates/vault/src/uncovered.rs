//! What undo cannot bring back, and why.

use std::path::{Path, PathBuf};

use base::messages::Text;
use serde::{Deserialize, Serialize};

const MAX_NAMED: usize = 200;
const NAMED_IN_A_LINE: usize = 3;

/// The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// A dependency tree, build output or scratch. No checkpoint counts it as a gap.
    Regenerable = 0,
    Excluded = 1,
    TooLarge = 2,
    OutOfTime = 3,
    Quota = 4,
    DiskFull = 5,
    Unreadable = 6,
    /// It changed while it was being read.
    Changing = 7,
    /// A large file that keeps changing.
    Throttled = 8,
    /// A FIFO, socket or device.
    Special = 9,
    /// A cloud file that is not on this disk.
    Placeholder = 10,
    /// Past the limit of depth or of entries.
    TooMany = 11,
    Forgotten = 12,
    /// Held by a hard link alone, which survives a deletion but no overwrite.
    LinkedOnly = 13,
    /// Not among what the checkpoint looked at.
    Outside = 14,
    Remote = 15,
    /// The vault's copy is missing or corrupt, or could not be written.
    Damaged = 16,
    /// Retention gave the copy up, to stay within the quota.
    Dropped = 17,
}

impl Reason {
    pub(crate) fn from_code(code: u64) -> Option<Self> {
        use Reason::*;
        #[rustfmt::skip]
        let all = [
            Regenerable, Excluded, TooLarge, OutOfTime, Quota, DiskFull, Unreadable, Changing, Throttled, Special,
            Placeholder, TooMany, Forgotten, LinkedOnly, Outside, Remote, Damaged, Dropped,
        ];
        all.into_iter().find(|reason| *reason as u64 == code)
    }

    pub fn describe(self) -> Text {
        match self {
            Self::Regenerable => text!(vault::reason_regenerable),
            Self::Excluded => text!(vault::reason_excluded),
            Self::TooLarge => text!(vault::reason_too_large),
            Self::OutOfTime => text!(vault::reason_out_of_time),
            Self::Quota => text!(vault::reason_quota),
            Self::DiskFull => text!(vault::reason_disk_full),
            Self::Unreadable => text!(vault::reason_unreadable),
            Self::Changing => text!(vault::reason_changing),
            Self::Throttled => text!(vault::reason_throttled),
            Self::Special => text!(vault::reason_special),
            Self::Placeholder => text!(vault::reason_placeholder),
            Self::TooMany => text!(vault::reason_too_many),
            Self::Forgotten => text!(vault::reason_forgotten),
            Self::LinkedOnly => text!(vault::reason_linked_only),
            Self::Outside => text!(vault::reason_outside),
            Self::Remote => text!(vault::reason_remote),
            Self::Dropped => text!(vault::reason_dropped),
            Self::Damaged => text!(vault::reason_damaged),
        }
    }
}

/// A file, or a whole folder, that the vault does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub reason: Reason,
}

impl Gap {
    pub fn describe(&self) -> Text {
        text!(vault::path_because, path = self.path, reason = self.reason.describe())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uncovered {
    pub count: u64,
    /// The first 200.
    pub gaps: Vec<Gap>,
}

impl Uncovered {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// One line that names the first few, or `None` when all is covered.
    pub fn describe(&self) -> Option<Text> {
        let examples = Text::join(self.gaps.iter().take(NAMED_IN_A_LINE).map(Gap::describe), text!(vault::separator));
        match self.count {
            0 => None,
            count if count <= NAMED_IN_A_LINE as u64 => Some(text!(vault::uncovered, examples = examples)),
            count => Some(text!(vault::uncovered_many, count = count, examples = examples)),
        }
    }

    pub(crate) fn add(&mut self, path: &Path, reason: Reason) {
        self.count += 1;
        if self.gaps.len() < MAX_NAMED {
            self.gaps.push(Gap { path: path.to_owned(), reason });
        }
    }
}
