//! Shells turn text into invocations. They are followed statement by statement, because what a glob or a test
//! gives depends on what the earlier statements did.

pub mod bash;
pub mod cmd;
mod powershell;
pub mod test;

use crate::model::{Invocation, Outcome, Output, Process, Script, Shell};
use crate::world::World;

/// The programs that a shell starts. Some of them start a shell in turn.
pub trait Programs {
    /// Follows one program call.
    fn run(&self, world: &mut World, call: &Invocation) -> Outcome;

    /// Starts the program of `call` as Windows does, with the one `line` for its arguments.
    fn start(&self, world: &mut World, call: &Invocation, line: &str) -> Outcome;

    /// What a pipeline's stage makes of its input, given what becomes of its own output.
    fn input_use(&self, program: &str, output: Output) -> Output;
}

/// Follows `script`, and leaves in `process` the directory and variables that it ends with.
pub fn run(
    world: &mut World,
    programs: &dyn Programs,
    shell: Shell,
    script: &Script,
    process: &mut Process,
) -> Outcome {
    world.enter_script(script.text, |world| match shell {
        Shell::Bash => bash::run(world, programs, script, process, &[]),
        Shell::Pwsh | Shell::Powershell => powershell::run(world, programs, shell, script, process),
        Shell::Cmd => cmd::run(world, programs, script, process),
    })
}
