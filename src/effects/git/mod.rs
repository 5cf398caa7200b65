//! git, followed against the repository.

pub mod state;

pub use state::Repositories;

use crate::shell::{Invocation, Outcome};
use crate::world::World;

pub(super) fn run(_world: &mut World, _program: &str, _call: &Invocation) -> Option<Outcome> {
    None
}
