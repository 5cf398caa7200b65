//! What the index says of a checkpoint and its receipt. The serialised forms are what `--json` prints.

use std::path::PathBuf;

use base::journal::Verdict;
use base::messages::{Text, one_line};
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
    /// The turn of the root session. `None` for what a person does.
    pub turn: Option<u32>,
    /// The start of what the person asked for in that turn.
    pub prompt: Option<String>,
    pub tool: Option<String>,
    pub call_id: Option<String>,
    /// Only its first 4,000 characters are stored.
    pub command: Option<String>,
    pub verdict: Option<Verdict>,
    /// For a rewind in a branched conversation, which may reach into those turns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<Inherited>,
}

/// The turns that a branched conversation took over from another session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inherited {
    pub session: String,
    /// The number of the last one.
    pub through: u32,
}

impl Call {
    /// The session of the person: it and its subagents are one author.
    pub fn family(&self) -> Option<&str> {
        self.root_session.as_deref().or(self.session.as_deref())
    }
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
    /// Before rewinding a session's turns, back to and including the one that began with that call.
    Rewind(Id),
}

impl Origin {
    pub fn gives_back(self) -> bool {
        self.subject().is_some()
    }

    /// The call that it goes back on.
    pub fn subject(self) -> Option<Id> {
        match self {
            Self::Workspace | Self::Paths => None,
            Self::Undo(id) | Self::Restore(id) | Self::Rewind(id) => Some(id),
        }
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

impl Record {
    pub fn is_by_agent(&self) -> bool {
        self.call.session.is_some() && (!self.origin.gives_back() || self.call.turn.is_some())
    }

    /// A job, or a call that was cut off. Much of its receipt may be the person's doing.
    pub fn is_unattended(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.background || receipt.interrupted)
    }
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
    /// Files that the person had, that vanished, were reverted or lost most of their content, and survive nowhere.
    pub lost: u64,
    pub lost_bytes: u64,
    /// The first few of them, for display.
    pub lost_examples: Vec<String>,
    /// A repository, a branch or a stash went that nothing else holds.
    pub lost_history: bool,
    /// Which. Receipts of format 1 do not say.
    pub lost_in_git: Vec<GitLoss>,
    /// The entries whose earlier state the vault does not hold, and folders that could not be compared.
    pub uncovered: Uncovered,
    /// Another call ran in this workspace meanwhile, so some entries may be its doing.
    pub overlapped: bool,
    pub overlapped_other_session: bool,
    /// It ran as a job.
    pub background: bool,
    /// DSH did not survive it, so this was written later.
    pub interrupted: bool,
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
        let files = (self.lost > 0).then(|| describe_files(self.lost, self.lost_bytes, &self.lost_examples));
        let unnamed = (self.lost_history && self.lost_in_git.is_empty()).then(|| text!(vault::lost_history));
        let parts = files.into_iter().chain(describe_git(&self.lost_in_git)).chain(unnamed);
        self.has_loss().then(|| Text::join(parts, text!(vault::separator)))
    }
}

/// How many files or branches a line names.
pub(crate) const EXAMPLES: usize = 3;

pub(crate) fn describe_files(count: u64, bytes: u64, examples: &[String]) -> Text {
    let more = (count > examples.len() as u64).then_some("…");
    let examples = Text::join(examples.iter().map(String::as_str).chain(more), ", ");
    text!(vault::lost_files, count = count, size = ByteSize(bytes), examples = examples)
}

pub(crate) fn describe_git(losses: &[GitLoss]) -> Option<Text> {
    let more = (losses.len() > EXAMPLES).then(|| text!(analysis::more, count = losses.len() - EXAMPLES));
    (!losses.is_empty()).then(|| Text::join(losses.iter().take(EXAMPLES).map(GitLoss::describe).chain(more), ", "))
}

/// Something of a repository's that nothing else holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GitLoss {
    pub kind: GitLossKind,
    #[serde(serialize_with = "base::paths::serialize")]
    pub git_dir: PathBuf,
    /// The branch's name, or the stash's message.
    pub name: String,
    /// The commit that must be reachable again for it to be mended.
    pub commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GitLossKind {
    Repository,
    /// A branch went, or was set back.
    Branch,
    Stash,
    Staged,
    /// Reflogs, tags or unreachable objects.
    Other,
}

impl GitLoss {
    pub fn describe(&self) -> Text {
        let name = one_line(&self.name);
        let commit = self.commit.as_deref().map(short_id).unwrap_or_default();
        match self.kind {
            GitLossKind::Repository => text!(history::lost_repository, path = self.git_dir),
            GitLossKind::Branch => text!(history::lost_branch, name = name, commit = commit),
            GitLossKind::Stash => text!(history::lost_stash, name = name),
            GitLossKind::Staged => text!(history::lost_staged),
            GitLossKind::Other => text!(vault::lost_history),
        }
    }
}

/// On the user's clock.
pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// A commit as git abbreviates it.
pub(crate) fn short_id(id: &str) -> &str {
    const DIGITS: usize = 7;
    id.get(..DIGITS).unwrap_or(id)
}

/// Who made a change. The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    Agent = 0,
    Person = 1,
    /// A job or another session's call was running, so it may have been anybody.
    Unknown = 2,
}

impl Author {
    pub(crate) fn from_code(code: u8) -> Self {
        [Self::Agent, Self::Person].into_iter().find(|author| *author as u8 == code).unwrap_or(Self::Unknown)
    }

    pub fn describe(self) -> Text {
        match self {
            Self::Agent => text!(history::by_agent),
            Self::Person => text!(history::by_person),
            Self::Unknown => text!(history::by_unknown),
        }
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
    pub(crate) fn between(was_there: bool, is_there: bool) -> Self {
        match (was_there, is_there) {
            (false, _) => Self::Appeared,
            (_, false) => Self::Vanished,
            _ => Self::Changed,
        }
    }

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
    #[serde(rename = "by")]
    pub author: Author,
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
    /// Why its earlier state cannot be brought back. For one that appeared: it was moved here from an unseen place.
    pub uncovered: Option<Reason>,
}
