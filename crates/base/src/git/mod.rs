//! Reads repositories without running any of their hooks, filters or monitors.

mod real;
mod refs;
mod runner;
mod tracked;

use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};
pub use real::{Fingerprint, Opened};
pub use refs::HeadState;
pub use runner::{RunError, run};
use serde::Serialize;
pub use tracked::Tracked;

use crate::paths;

/// What git knows of a file's present bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// A commit, a stash, the index or a remote has them, and still will after the command.
    Held,
    /// The path is tracked, but nothing that outlasts the command has these bytes.
    Modified,
    Untracked,
    Ignored,
    /// Outside any repository.
    Unversioned,
}

/// Where a repository keeps its parts. All paths are resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// Holds `HEAD` and the index.
    pub git_dir: PathBuf,
    /// Holds the objects and refs. It differs from `git_dir` in a linked worktree.
    pub common_dir: PathBuf,
    /// `None` in a bare repository.
    pub work_tree: Option<PathBuf>,
}

impl Location {
    pub fn of(repository: &gix::Repository) -> Self {
        Self {
            git_dir: paths::real(repository.git_dir()),
            common_dir: paths::real(repository.common_dir()),
            work_tree: repository.workdir().map(paths::real),
        }
    }
}

/// Opens a work tree's top folder, a `.git` file or a git directory. `None` if it is not a readable repository.
pub fn open(path: &Path) -> Option<gix::Repository> {
    let mut options = gix::open::Options::default();
    // This process's `GIT_INDEX_FILE` and the like are about some other repository.
    options.permissions.env.git_prefix = gix::sec::Permission::Deny;
    let dot_git = path.join(".git");
    let path = if dot_git.exists() { dot_git } else { path.to_owned() };
    gix::open_opts(path, options.open_path_as_is(true)).ok()
}

/// The innermost repository whose work tree holds the absolute `path`, which need not exist.
pub fn discover(path: &Path) -> Option<gix::Repository> {
    path.ancestors().filter(|dir| dir.join(".git").exists()).find_map(open)
}

/// `path` as the index spells it: relative to `work_tree`, with forward slashes.
pub fn index_path(work_tree: &Path, path: &Path) -> Option<BString> {
    let relative = path.strip_prefix(work_tree).ok()?.as_os_str().as_encoded_bytes();
    Some(if cfg!(windows) { relative.replace("\\", "/").into() } else { relative.into() })
}

/// The reverse of [`index_path`].
pub fn work_tree_path(work_tree: &Path, entry: &BStr) -> PathBuf {
    entry.split_str("/").fold(work_tree.to_owned(), |path, name| path.join(name.to_os_str_lossy()))
}
