//! Rule packs for programs whose effects cannot be measured here.

use crate::shell::{Invocation, Outcome};
use crate::world::World;

pub(super) fn run(_world: &mut World, _program: &str, _call: &Invocation) -> Option<Outcome> {
    None
}
