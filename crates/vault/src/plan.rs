//! What an undo or a restore would do. Making a plan changes nothing.

use std::path::{Path, PathBuf};

use base::messages::Text;
use serde::Serialize;

use super::index::Index;
use super::node::Node;
use super::planner::Planner;
use super::snapshot::{self, Snapshot};
use super::store::Content;
use super::{Error, Id, Origin, Reason, Result, Vault, git_state, scope};

/// Narrows a plan. The default is everything.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// Absolute. A folder stands for all that is in it.
    pub paths: &'a [PathBuf],
    /// Ids of the receipt's entries, which count as `paths`.
    pub entries: &'a [u32],
    /// For an undo: also replace what has changed again since.
    pub force: bool,
    /// Only bring back what is missing, and touch nothing that exists.
    pub only_missing: bool,
    /// For a restore: write under this folder instead. Paths outside the workspace go under its `_outside`.
    pub to: Option<&'a Path>,
    /// Whether the caller may write this resolved path.
    pub may_write: Option<&'a (dyn Fn(&Path) -> bool + Sync)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// `Undo` or `Restore`, with the id.
    pub origin: Origin,
    #[serde(serialize_with = "base::paths::serialize")]
    pub workspace: PathBuf,
    /// Sorted by path.
    pub steps: Vec<Step>,
    pub skipped: Vec<Skipped>,
    /// The receipt that it reverses, unless it was narrowed to some paths.
    #[serde(skip)]
    pub(crate) undoes: Option<Id>,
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
    /// Inside a git directory. These are best shown as one line.
    pub git: bool,
    #[serde(skip)]
    pub(crate) want: Option<Node>,
    /// What the plan saw there.
    #[serde(skip)]
    pub(crate) seen: Option<Node>,
}

/// Why a path is left as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "obstacle", content = "cause")]
pub enum Obstacle {
    /// It changed again after the receipt, or after the plan was made.
    Conflict,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    #[serde(flatten)]
    pub obstacle: Obstacle,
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

impl Obstacle {
    pub fn describe(&self) -> Text {
        match self {
            Self::Conflict => text!(vault::obstacle_conflict),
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
    pub fn describe(&self) -> Text {
        text!(vault::path_because, path = self.path, reason = self.obstacle.describe())
    }
}

/// The state that a path should get, before the disk is looked at.
pub(crate) struct Wish {
    pub path: PathBuf,
    pub want: Option<Node>,
    pub expect: Expect,
    pub git: bool,
}

/// What may be at a path without being a conflict.
pub(crate) enum Expect {
    Anything,
    /// What the call left there.
    Left(Option<Node>),
    Conflict,
}

impl Vault {
    /// Reverses one receipt. Build output that the call made is left alone.
    pub fn plan_undo(&self, id: Id, selection: &Selection) -> Result<Plan> {
        let index = self.index()?;
        let (before, after) = index.snapshots(id)?;
        let after = after.ok_or(Error::NoReceipt(id))?;
        let content = Content::new(&index)?;
        let mut differences = snapshot::compare(&index, &before, &after)?.differences;
        differences.retain(|difference| difference.node().skipped() != Some(Reason::Regenerable));
        differences.retain(|difference| difference.before.is_some() || !difference.node().regenerable);
        let wish = |difference: snapshot::Difference| {
            let git = difference.node().git;
            Wish { path: difference.path, want: difference.before, expect: Expect::Left(difference.after), git }
        };
        let mut wishes: Vec<Wish> = differences.into_iter().map(wish).collect();
        let mut before = Snapshot::new(&index, before);
        let mut after = Snapshot::new(&index, after);
        git_state::settle_refs(&mut wishes, &content, &mut before, Some(&mut after))?;
        let chosen = self.choose(&index, id, selection, &mut wishes)?;
        let planner = Planner { content: &content, selection, chosen: &chosen, forceful: selection.force };
        let (steps, skipped) = planner.plan(wishes, Some(&mut before))?;
        let undoes = chosen.is_empty().then_some(id);
        Ok(Plan { origin: Origin::Undo(id), workspace: self.record(id)?.workspace, steps, skipped, undoes })
    }

    /// Rolls back to a checkpoint, later edits included. Files created since stay, unless they are in a folder that
    /// has taken a file's place.
    pub fn plan_restore(&self, id: Id, selection: &Selection) -> Result<Plan> {
        let index = self.index()?;
        let workspace = self.record(id)?.workspace;
        let content = Content::new(&index)?;
        let mut before = Snapshot::new(&index, index.snapshots(id)?.0);
        let mut wishes = Vec::new();
        before.visit_all(&mut |path, node| {
            if node.skipped() != Some(Reason::Regenerable) {
                wishes.push(Wish {
                    path: path.to_owned(),
                    want: Some(node.clone()),
                    expect: Expect::Anything,
                    git: node.git,
                });
            }
        })?;
        if selection.to.is_none() {
            git_state::end_later_operations(&mut wishes);
            git_state::settle_refs(&mut wishes, &content, &mut before, None)?;
        }
        let mut chosen = self.choose(&index, id, selection, &mut wishes)?;
        if let Some(to) = selection.to.map(|to| scope::resolve(&base::paths::real(to))) {
            wishes.retain(|wish| wish.path == workspace || !wish.want.as_ref().is_some_and(Node::is_partial));
            let paths = wishes.iter_mut().map(|wish| &mut wish.path).chain(&mut chosen);
            paths.for_each(|path| *path = relocate(path, &workspace, &to));
        }
        let planner = Planner { content: &content, selection, chosen: &chosen, forceful: true };
        let (steps, skipped) = planner.plan(wishes, selection.to.is_none().then_some(&mut before))?;
        Ok(Plan { origin: Origin::Restore(id), workspace, steps, skipped, undoes: None })
    }

    /// Keeps the wishes at, below and above the chosen paths, and returns those paths, sorted.
    fn choose(&self, index: &Index, id: Id, selection: &Selection, wishes: &mut Vec<Wish>) -> Result<Vec<PathBuf>> {
        wishes.sort_by(|one, other| one.path.cmp(&other.path));
        let has = |path: &PathBuf| {
            let next = wishes.partition_point(|wish| wish.path < *path);
            wishes.get(next).is_some_and(|wish| wish.path.starts_with(path))
        };
        let mut chosen = Vec::new();
        for path in selection.paths {
            // Where a folder has become a link, the resolved path is no longer the one that was recorded.
            let spellings = [base::paths::normalize(path), scope::resolve(path)];
            chosen.push(spellings.into_iter().find(has).ok_or_else(|| Error::UnknownPath { id, path: path.clone() })?);
        }
        for entry in selection.entries {
            chosen.push(index.entry(id, *entry)?.path);
        }
        chosen.sort();
        let leads_to_chosen = |path: &PathBuf| {
            chosen.get(chosen.partition_point(|chosen| chosen < path)).is_some_and(|chosen| chosen.starts_with(path))
        };
        wishes.retain(|wish| is_chosen(&chosen, &wish.path) || leads_to_chosen(&wish.path));
        Ok(chosen)
    }
}

pub(crate) fn is_chosen(chosen: &[PathBuf], path: &Path) -> bool {
    chosen.is_empty() || path.ancestors().any(|path| chosen.binary_search_by(|one| one.as_path().cmp(path)).is_ok())
}

fn relocate(path: &Path, workspace: &Path, to: &Path) -> PathBuf {
    let mut new = to.to_owned();
    match path.strip_prefix(workspace) {
        Ok(relative) => new.extend(relative),
        Err(_) => {
            let mut names = snapshot::names(path);
            let drive = names.next().unwrap_or_default().to_string_lossy().replace(['/', '\\', ':', '?'], "");
            new.extend(["_outside".into(), drive.into()].into_iter().chain(names).filter(|name| !name.is_empty()));
        }
    }
    new
}
