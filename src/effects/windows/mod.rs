//! Programs of Windows: its shells, robocopy and their kin.

use crate::shell::{Invocation, Outcome};
use crate::world::World;

pub(super) fn run(_world: &mut World, _program: &str, _call: &Invocation) -> Option<Outcome> {
    None
}
