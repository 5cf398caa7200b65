//! git, followed against the repository.

use crate::shell::{Invocation, Outcome};
use crate::world::World;

/// The repositories that the command touches, as they would be part-way through it.
#[derive(Debug, Default)]
pub struct Repositories {}

pub(super) fn run(_world: &mut World, _program: &str, _call: &Invocation) -> Option<Outcome> {
    None
}
