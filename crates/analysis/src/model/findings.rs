//! What following a command can find: effects, doubts and losses.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use base::messages::Text;
use serde::Serialize;

use super::HOLE;

const MAX_STATEMENT_CHARS: usize = 300;

/// The simple command behind an effect or a doubt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statement {
    /// Its beginning. It may come from a script that the command runs.
    pub text: Arc<str>,
    /// The bytes of the analysed command that lead to it.
    pub span: Range<usize>,
}

impl Statement {
    pub(crate) fn new(text: &str, span: Range<usize>) -> Self {
        let end = text.char_indices().nth(MAX_STATEMENT_CHARS).map_or(text.len(), |(at, _)| at);
        Self { text: text[..end].replace(HOLE, "…").into(), span }
    }
}

impl Serialize for Statement {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EffectKind {
    Delete,
    Overwrite,
    Create,
    /// A change in place that keeps the content, such as an append or `sed -i`.
    Edit,
    Move,
    Copy,
    /// Git moves between states that it holds itself, as in a branch switch. Files may come and go.
    SwitchGitState,
    DiscardGitState,
    ChangeDatabase,
    Remote,
}

impl EffectKind {
    pub fn describe(self) -> Text {
        match self {
            Self::Delete => text!(cli::effect_delete),
            Self::Overwrite => text!(cli::effect_overwrite),
            Self::Create => text!(cli::effect_create),
            Self::Edit => text!(cli::effect_edit),
            Self::Move => text!(cli::effect_move),
            Self::Copy => text!(cli::effect_copy),
            Self::SwitchGitState => text!(cli::effect_switch),
            Self::DiscardGitState => text!(cli::effect_discard),
            Self::ChangeDatabase => text!(cli::effect_database),
            Self::Remote => text!(cli::effect_remote),
        }
    }

    pub fn is_destructive(self) -> bool {
        matches!(self, Self::Delete | Self::Overwrite | Self::DiscardGitState | Self::ChangeDatabase | Self::Remote)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Effect {
    pub kind: EffectKind,
    /// What it acts on: a resolved path, a ref, a table or a host.
    pub subject: String,
    pub statement: Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DoubtKind {
    /// The text is not valid in its language.
    Unparsed,
    /// A limit of size, depth or steps was reached.
    Limit,
    /// Code is run that cannot be read beforehand.
    UnknownCode,
    /// One file, unknown, is deleted or overwritten.
    UnknownTarget,
    /// A whole tree is deleted that is unknown, unreadable or too large to measure.
    UnknownTree,
    /// Data on another machine or in a server, which undo never covers.
    Remote,
    /// A disk, a partition or the system's own state, which undo never covers.
    Device,
    /// The analysis itself failed, so the command could do anything.
    Failed,
}

impl DoubtKind {
    /// Whether it is put to a person where no model weighs it.
    pub fn is_grave(self) -> bool {
        matches!(self, Self::UnknownTree | Self::Remote | Self::Device | Self::Failed)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// Stored data is destroyed for certain, although it cannot be measured: a database, a volume, a disk.
    pub certain: bool,
    pub reason: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safer: Option<Text>,
    pub statement: Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LossKind {
    /// Commits, stashes or staged content of a local repository.
    History,
    /// Commits of another repository, which undo does not cover.
    RemoteHistory,
    /// Rows of a local database.
    Rows,
}

/// A measured loss that is not a whole file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Loss {
    pub kind: LossKind,
    /// The git directory or the database file.
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub description: Text,
}
