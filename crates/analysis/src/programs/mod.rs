//! What programs do to data, a module per family.

mod archives;
mod copiers;
mod database;
mod downloads;
mod files;
mod find;
mod git;
mod inspect;
mod requests;
mod rsync;
mod rules;
mod scripts;
mod shells;
mod text;
mod transfer;
mod windows;
mod wrappers;

pub use database::send_sql;
pub use rules::problems as rule_problems;
pub use scripts::run_hosted;

use crate::model::{
    Content, DoubtKind, HOLE, Invocation, MAX_NESTING, Outcome, Output, Process, Script, Shell, Status, deeper,
    program_name,
};
use crate::shell;
use crate::world::{Kind, Links, World};

/// Follows a call if `program` is one of the family's. `program` is as [`program_name`] gives it.
type Family = fn(&mut World, &str, &Invocation) -> Option<Outcome>;

const FAMILIES: &[Family] = &[
    // Rules only add to what the others find, and see through interpreters themselves, so they go first.
    rules::run,
    shells::run_file,
    inspect::run,
    text::run,
    files::run,
    transfer::run,
    find::run,
    wrappers::run,
    shells::run,
    git::run,
    archives::run,
    rsync::run,
    downloads::run,
    requests::run,
    scripts::run,
    windows::run,
    database::run,
];

/// The families, as the shells are handed them.
struct Known;

impl shell::Programs for Known {
    fn run(&self, world: &mut World, call: &Invocation) -> Outcome {
        run(world, call)
    }

    fn start(&self, world: &mut World, call: &Invocation, line: &str) -> Outcome {
        windows::start(world, call, line)
    }

    fn input_use(&self, program: &str, output: Output) -> Output {
        text::input_use(program, output)
    }
}

/// Follows `script` in `shell`, and leaves in `process` the directory and variables that it ends with.
pub fn run_script(world: &mut World, shell: Shell, script: &Script, process: &mut Process) -> Outcome {
    shell::run(world, &Known, shell, script, process)
}

/// Follows one program call.
pub fn run(world: &mut World, call: &Invocation) -> Outcome {
    let program = program_name(&call.words[0]);
    if program.contains(HOLE) {
        world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
        return unknown(world, call);
    }
    world.call_depth += 1;
    let within_limit = world.call_depth <= MAX_NESTING;
    let follow = || {
        let caveat = copiers::caveat(world, &program, call);
        world.copying(caveat, |world| FAMILIES.iter().find_map(|family| family(world, &program, call)))
    };
    let followed = within_limit.then(|| deeper(follow)).flatten();
    world.call_depth -= 1;
    let Some(modelled) = followed else {
        world.doubt_too_nested();
        return Outcome::unknown();
    };
    let Some(outcome) = modelled else { return unknown(world, call) };
    if !outcome.read_only {
        world.may_write();
        world.mention_files(&call.process, call.args());
    } else if inspect::has_side_effects(&program, call) {
        // Its status and its output are now those of whatever it started.
        let unread = unknown(world, call);
        return Outcome::printing(Status::Unknown, Content { carries: outcome.stdout.carries, ..unread.stdout });
    }
    outcome
}

/// Follows the calls that one program makes, and joins their output.
fn run_each(world: &mut World, calls: impl IntoIterator<Item = Invocation>) -> Outcome {
    let mut all = Outcome::quiet(true).read_only();
    for call in calls {
        if !world.step() {
            return Outcome::unknown();
        }
        let outcome = run(world, &call);
        all.status = all.status.and(outcome.status);
        all.stdout.append(outcome.stdout);
    }
    all
}

/// A program that we cannot read is left to the checkpoint and the breaker. It is presumed to be a filter: its
/// output carries its input and the files that it was given.
pub fn unknown(world: &mut World, call: &Invocation) -> Outcome {
    world.ran_unknown = true;
    world.may_write();
    world.mention(&call.process, call.args());
    let mut carries = call.stdin.carries.clone();
    for arg in call.args().iter().filter(|_| call.output != Output::Ignored) {
        let file = world.find(&call.process, arg, Links::Follow);
        carries.extend(world.node(&file).filter(|_| file.kind == Kind::File));
    }
    Outcome::printing(Status::Unknown, Content::carrying(carries))
}
