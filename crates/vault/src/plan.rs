//! What an undo, a rewind or a restore would do. Making a plan changes nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::messages::Text;
use serde::Serialize;

use super::node::Node;
use super::{Author, Id, Origin, Reason, database, pins};

/// Narrows a plan. The default is everything that the agent did.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// Absolute. A folder stands for all that is in it, and the new name of a move for the old one too.
    pub paths: &'a [PathBuf],
    /// Ids of the receipt's entries, which count as `paths`.
    pub entries: &'a [u32],
    /// For an undo of a call that lost files: only those.
    pub only_lost: bool,
    /// Also replace what has changed again since, and what somebody else may have written meanwhile.
    pub force: bool,
    /// Only bring back what is missing, whoever removed it, and touch nothing that exists.
    pub only_missing: bool,
    /// With `only_missing`: files that are rolled back although they exist. Sorted.
    pub also: &'a [PathBuf],
    /// For a restore: write under this folder instead. Paths outside the workspace go under its `_outside`.
    pub to: Option<&'a Path>,
    /// Whether the caller may write this resolved path.
    pub may_write: Option<&'a (dyn Fn(&Path) -> bool + Sync)>,
}

/// The plan of an undo, a rewind or a restore.
#[derive(Clone, Debug, Serialize)]
pub struct Rollback {
    pub origin: Origin,
    #[serde(serialize_with = "base::paths::serialize")]
    pub workspace: PathBuf,
    /// Sorted by path.
    pub steps: Vec<Step>,
    pub skipped: Vec<Skipped>,
    /// The first receipt that it reverses, unless it was narrowed to some paths.
    #[serde(skip)]
    pub(crate) undoes: Option<Id>,
    /// What gives the steps their meaning, and so is saved with them: the rest of a database or of git's state.
    #[serde(skip)]
    pub(crate) context: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Bring back something that is missing.
    Create,
    /// Put the earlier state in place of the present one, which is saved first.
    Replace,
    /// Remove something, after saving it.
    Remove,
    SetMode,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub action: Action,
    pub bytes: u64,
    pub folder: bool,
    /// Inside a git directory. Those without `about` are best shown as one line.
    pub git: bool,
    /// What it does to a branch, `HEAD`, the stashes or the index, to show in place of the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<Text>,
    /// Somebody else changed it between the agent's changes, so it goes back only as far as their version.
    pub partial: bool,
    #[serde(skip)]
    pub(crate) want: Option<Node>,
    /// What the plan saw there.
    #[serde(skip)]
    pub(crate) seen: Option<Node>,
    /// The steps of a group are all taken, or none is.
    #[serde(skip)]
    pub(crate) group: Option<PathBuf>,
}

/// Why a path is left as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "obstacle", content = "cause")]
pub enum Obstacle {
    /// It changed again after the receipt, or after the plan was made.
    Conflict,
    /// It changed during the call, but not by the agent for certain.
    Foreign(Author),
    /// The vault does not hold its earlier state.
    Uncovered(Reason),
    /// Its present state could not be saved first.
    Unsaved(Reason),
    NotAllowed,
    /// A database that another process has open.
    InUse,
    /// A folder above it is now a file or a link.
    Blocked,
    Failed(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    #[serde(flatten)]
    pub obstacle: Obstacle,
    /// As in [`Step`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<Text>,
    /// For a conflict, the later call of an agent that left the path as it is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later: Option<Id>,
}

/// The words that explain it do not count.
impl PartialEq for Skipped {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.obstacle == other.obstacle
    }
}

impl Rollback {
    /// Leaves out the context that no step is about.
    pub(crate) fn trimmed(mut self) -> Self {
        let groups: HashSet<&PathBuf> = self.steps.iter().filter_map(|step| step.group.as_ref()).collect();
        let changes_git = self.steps.iter().any(|step| step.git);
        let is_in_git = |path: &Path| path.ancestors().skip(1).any(|dir| dir.join("HEAD").is_file());
        self.context.retain(|path| {
            groups.contains(&database::owner(path).unwrap_or_else(|| path.clone())) || (changes_git && is_in_git(path))
        });
        self
    }
}

impl Action {
    pub fn describe(self) -> Text {
        match self {
            Self::Create => text!(vault::action_create),
            Self::Replace => text!(vault::action_replace),
            Self::Remove => text!(vault::action_remove),
            Self::SetMode => text!(vault::action_set_mode),
        }
    }
}

impl Step {
    pub fn is_file(&self) -> bool {
        !self.git && !self.folder
    }

    /// A part of git's state that goes with a step which has an `about`: a reflog, a packed ref or an object.
    pub fn is_bookkeeping(&self) -> bool {
        self.git && (self.group.is_some() || self.folder || pins::extension(&self.path).is_some())
    }
}

impl Obstacle {
    pub fn describe(&self) -> Text {
        match self {
            Self::Conflict => text!(vault::obstacle_conflict),
            Self::Foreign(Author::Unknown) => text!(history::obstacle_unknown),
            Self::Foreign(_) => text!(history::obstacle_person),
            Self::Uncovered(reason) => text!(vault::obstacle_uncovered, reason = reason.describe()),
            Self::Unsaved(reason) => text!(vault::obstacle_unsaved, reason = reason.describe()),
            Self::NotAllowed => text!(vault::obstacle_not_allowed),
            Self::InUse => text!(vault::obstacle_in_use),
            Self::Blocked => text!(vault::obstacle_blocked),
            Self::Failed(cause) => text!(vault::obstacle_failed, cause = cause),
        }
    }
}

impl Skipped {
    pub fn new(path: PathBuf, obstacle: Obstacle) -> Self {
        Self { path, obstacle, about: None, later: None }
    }

    pub fn reason(&self) -> Text {
        self.later.map_or_else(|| self.obstacle.describe(), |id| text!(history::obstacle_later_call, id = id))
    }

    /// With the path relative to `workspace`, where it is inside.
    pub fn describe(&self, workspace: &Path) -> Text {
        match &self.about {
            Some(about) => text!(vault::path_because, path = about, reason = self.reason()),
            None => text!(vault::path_because, path = shown(&self.path, workspace), reason = self.reason()),
        }
    }
}

/// `path` as a person knows it: relative to the workspace, where it is inside.
pub fn shown<'a>(path: &'a Path, workspace: &Path) -> &'a Path {
    path.strip_prefix(workspace).ok().filter(|relative| *relative != Path::new("")).unwrap_or(path)
}

/// The state that a path should get, before the disk is looked at.
#[derive(Clone, Default)]
pub(crate) struct Wish {
    pub path: PathBuf,
    pub want: Option<Node>,
    /// What the last call left there.
    pub left: Option<Node>,
    pub expect: Expect,
    pub git: bool,
    pub group: Option<PathBuf>,
    /// It is given up without a word, and without holding its group back.
    pub optional: bool,
    pub about: Option<Text>,
    pub partial: bool,
}

/// What may be at a path without being a conflict.
#[derive(Clone, Default)]
pub(crate) enum Expect {
    #[default]
    Anything,
    /// What the calls found or left there.
    OneOf(Vec<Option<Node>>),
    /// It is settled that the path stays as it is.
    Refused(Obstacle),
}

impl Wish {
    pub fn new(path: PathBuf, want: Option<Node>, git: bool) -> Self {
        Self { path, want, git, ..Self::default() }
    }
}
