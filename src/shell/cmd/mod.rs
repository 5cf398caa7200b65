//! Follows cmd.

use super::{Outcome, Process, Script};
use crate::world::{DoubtKind, World};

pub(super) fn run(world: &mut World, _script: &Script, _process: &mut Process) -> Outcome {
    world.doubt(DoubtKind::Unparsed, text!(analysis::unparsed, language = "cmd"));
    Outcome::unknown()
}
