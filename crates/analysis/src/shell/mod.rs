//! Shells turn text into invocations. They are followed statement by statement, because what a glob or a test
//! gives depends on what the earlier statements did.

pub mod bash;
pub mod cmd;
mod invocation;
pub mod pattern;
pub mod powershell;
mod process;
mod word;

pub use invocation::{Invocation, Outcome, Output, Status};
pub use process::{Environment, Process};
use serde::{Deserialize, Serialize};
pub use word::{HOLE, Word};

use crate::world::{Content, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    /// PowerShell 7.
    Pwsh,
    /// Windows PowerShell 5.1.
    Powershell,
    Cmd,
}

impl Shell {
    /// The shell that DSH gives an agent on this system.
    pub const NATIVE: Self = if cfg!(windows) { Self::Pwsh } else { Self::Bash };
}

/// Text for a shell or an interpreter, with what it is started with.
#[derive(Clone, Debug)]
pub struct Script<'a> {
    pub text: &'a str,
    /// The file that the text came from, as it was named: `$0`.
    pub file: Option<Word>,
    pub args: &'a [Word],
    pub stdin: Content,
    pub output: Output,
}

impl<'a> Script<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, file: None, args: &[], stdin: Content::default(), output: Output::Ignored }
    }
}

/// Follows `script`, and leaves in `process` the directory and variables that it ends with.
pub fn run(world: &mut World, shell: Shell, script: &Script, process: &mut Process) -> Outcome {
    world.enter_script(script.text, |world| match shell {
        Shell::Bash => bash::run(world, script, process),
        Shell::Pwsh | Shell::Powershell => powershell::run(world, shell, script, process),
        Shell::Cmd => cmd::run(world, script, process),
    })
}
