//! What git holds once the command has run.

mod erase;
mod history;
mod remains;
mod standing;

use std::path::{Path, PathBuf};

pub(super) use standing::standings;

use crate::model::DoubtKind;
use crate::world::World;
use crate::world::git::Repositories;

/// Records the history that the command loses. `doomed` are git directories, `.git` files and paths within git
/// directories that are removed or overwritten and survive nowhere. Called once, before [`standings`].
pub(super) fn settle(world: &mut World, doomed: &[PathBuf]) {
    Repositories::budget(world);
    for path in doomed {
        erase::apply(world, path);
    }
    if !world.repositories.all.is_empty() {
        history::record_losses(world);
    }
}

fn doubt_unmeasured(world: &mut World, repository: &Path) {
    world.doubt(DoubtKind::UnknownTree, text!(git::unmeasured, repository = repository));
}
