//! What git holds once the command has run.

use std::path::PathBuf;

use super::Standing;
use crate::world::World;

/// Records the history that the command loses. `doomed` are git directories, `.git` files and paths within git
/// directories that are removed or overwritten and survive nowhere. Called once, before [`standings`].
pub(super) fn settle(_world: &mut World, _doomed: &[PathBuf]) {}

/// The standing of each original in `files`, which are sorted and resolved.
pub(super) fn standings(_world: &mut World, files: &[PathBuf]) -> Vec<Standing> {
    vec![Standing::Unversioned; files.len()]
}
