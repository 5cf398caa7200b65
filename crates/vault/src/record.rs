//! What the index says of a checkpoint and its receipt. The serialised forms are what `--json` prints.

use std::path::PathBuf;

use base::journal::Verdict;
use base::messages::Text;
use bytesize::ByteSize;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Id, Reason, Uncovered};

/// The call that a checkpoint comes before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Call {
    /// `None` on the command line.
    pub session: Option<String>,
    /// The session that a subagent works for. It may be left out for a root session.
    pub root_session: Option<String>,
    /// The turn of the root session.
    pub turn: Option<u32>,
    pub tool: Option<String>,
    pub call_id: Option<String>,
    /// Only its first 4,000 characters are stored.
    pub command: Option<String>,
    pub verdict: Option<Verdict>,
}

/// Why a checkpoint was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "kind", content = "of")]
pub enum Origin {
    /// Before a command: the workspace and the command's targets.
    Workspace,
    /// Before a file tool: its paths alone.
    Paths,
    /// Before undoing that receipt.
    Undo(Id),
    /// Before restoring that checkpoint.
    Restore(Id),
}

impl Origin {
    pub(crate) fn gives_back(self) -> bool {
        matches!(self, Self::Undo(_) | Self::Restore(_))
    }
}

/// A checkpoint, with its receipt once the call has finished.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: Id,
    pub time: Timestamp,
    #[serde(serialize_with = "base::paths::serialize")]
    pub workspace: PathBuf,
    pub origin: Origin,
    pub call: Call,
    /// The files and links that it holds, and their size before deduplication.
    pub files: u64,
    pub bytes: u64,
    pub uncovered: Uncovered,
    pub receipt: Option<Receipt>,
    /// The latest undo that reversed all of this receipt that the vault holds, and has not itself been undone.
    pub undone_by: Option<Id>,
}

/// What changed on disk while a call ran. Counts are of files and links outside git directories.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Receipt {
    pub id: Id,
    pub vanished: u64,
    pub changed: u64,
    pub appeared: u64,
    /// All its entries, with folders and the files of git directories.
    pub entries: u64,
    /// Irreplaceable files that vanished, or were emptied, reverted or knowingly overwritten, and survive nowhere.
    pub lost: u64,
    pub lost_bytes: u64,
    /// The first few of them, for display.
    pub lost_examples: Vec<String>,
    /// A repository, a branch or a stash went that nothing else holds.
    pub lost_history: bool,
    /// The entries whose earlier state the vault does not hold, and folders that could not be compared.
    pub uncovered: Uncovered,
    /// Another call ran in this workspace meanwhile, so some entries may be its doing.
    pub overlapped: bool,
    pub overlapped_other_session: bool,
}

impl Receipt {
    pub fn has_loss(&self) -> bool {
        self.lost > 0 || self.lost_history
    }

    /// The counts in a few words.
    pub fn summary(&self) -> Text {
        match (self.entries, self.vanished + self.changed + self.appeared) {
            (0, _) => text!(vault::summary_nothing),
            (_, 0) => text!(vault::summary_no_files),
            _ => text!(vault::summary, vanished = self.vanished, changed = self.changed, appeared = self.appeared),
        }
    }

    /// What was lost, in a few words, or `None` without a loss.
    pub fn describe_loss(&self) -> Option<Text> {
        let more = (self.lost > self.lost_examples.len() as u64).then_some("…");
        let examples = Text::join(self.lost_examples.iter().map(String::as_str).chain(more), ", ");
        let files = text!(vault::lost_files, count = self.lost, size = ByteSize(self.lost_bytes), examples = examples);
        let parts = [(self.lost > 0).then_some(files), self.lost_history.then(|| text!(vault::lost_history))];
        self.has_loss().then(|| Text::join(parts.into_iter().flatten(), text!(vault::separator)))
    }
}

/// The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Vanished = 0,
    Changed = 1,
    Appeared = 2,
}

impl Change {
    pub fn describe(self) -> Text {
        match self {
            Self::Vanished => text!(vault::change_vanished),
            Self::Changed => text!(vault::change_changed),
            Self::Appeared => text!(vault::change_appeared),
        }
    }
}

/// One path of a receipt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Its place in the receipt, from 0. Losses come first, then other files, folders, and git's files.
    pub id: u32,
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub change: Change,
    /// The earlier size, or the size of what appeared.
    pub bytes: u64,
    pub lost: bool,
    pub folder: bool,
    /// Inside a git directory.
    pub git: bool,
    /// Build output, a log or scratch.
    pub regenerable: bool,
    /// It appeared with content that was there before: by a move, an undo or a restore.
    pub moved: bool,
    /// Why its earlier state cannot be brought back.
    pub uncovered: Option<Reason>,
}
