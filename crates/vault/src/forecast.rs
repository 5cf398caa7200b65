//! What a call is expected to do, as plain paths.

use std::path::PathBuf;

/// The default stands for a program of which nothing is known.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// Folders beside the workspace that are kept as it is, since the call works there.
    pub further_roots: Vec<PathBuf>,
    /// Files and folders that it changes, moves or removes. They are kept first.
    pub targets: Vec<PathBuf>,
    /// The final names of what it moves. They are looked at afterwards, wherever they are.
    pub moved_to: Vec<PathBuf>,
    /// Existing paths among the arguments of a program or tool that is not known. They are kept within a budget.
    pub mentioned: Vec<PathBuf>,
    /// Files whose content it was measured to destroy, wholly or in part.
    pub doomed_files: Vec<PathBuf>,
    /// Git directories that it was measured to destroy history in.
    pub doomed_repositories: Vec<PathBuf>,
    /// Those of them that it removes whole.
    pub removed_repositories: Vec<PathBuf>,
    /// Folders that it removes, and whose files were not all counted.
    pub unmeasured_trees: Vec<PathBuf>,
    /// What it destroys on other machines.
    pub remote: Vec<PathBuf>,
    /// It writes into no file that exists, so a hard link is as good as a copy.
    pub only_deletes: bool,
}

impl Forecast {
    pub(crate) fn doomed(&self) -> impl Iterator<Item = &PathBuf> {
        self.doomed_repositories.iter().chain(&self.doomed_files)
    }
}
