//! What programs do to data, a module per family.

mod args;
pub mod database;
pub mod git;
pub mod rules;
pub mod scripts;
pub mod windows;

pub use args::Args;

use crate::shell::{Invocation, Outcome, Output, Status};
use crate::world::{Content, Kind, Links, World};

/// Follows a call if `program` is one of the family's. `program` is as [`program_name`] gives it.
type Family = fn(&mut World, &str, &Invocation) -> Option<Outcome>;

const FAMILIES: &[Family] = &[git::run, scripts::run, windows::run, database::run, rules::run];

/// Follows one program call.
pub fn run(world: &mut World, call: &Invocation) -> Outcome {
    let program = program_name(&call.words[0]);
    let outcome =
        FAMILIES.iter().find_map(|family| family(world, &program, call)).unwrap_or_else(|| unknown(world, call));
    if !outcome.read_only {
        world.may_write();
    }
    outcome
}

/// Without its folder and its Windows extension, in lower case.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    [".exe", ".cmd", ".com"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .map_or(name.clone(), str::to_owned)
}

/// A program that we cannot read is left to the checkpoint and the breaker. It is presumed to be a filter: its
/// output carries its input and the files that it was given.
pub fn unknown(world: &mut World, call: &Invocation) -> Outcome {
    world.ran_unknown = true;
    world.may_write();
    let mut carries = call.stdin.carries.clone();
    for arg in call.args().iter().filter(|_| call.output != Output::Ignored) {
        let file = world.find(&call.process, arg, Links::Follow);
        carries.extend(world.node(&file).filter(|_| file.kind == Kind::File));
    }
    Outcome::printing(Status::Unknown, Content::carrying(carries))
}
