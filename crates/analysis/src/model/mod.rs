//! The vocabulary of the analysis: words, processes, calls and findings. Nothing here reads the disk.

mod args;
pub mod command_line;
mod content;
pub mod escapes;
mod findings;
mod invocation;
mod limits;
pub mod pattern;
mod process;
mod request;
mod settings;
pub mod spelling;
mod tables;
mod word;

pub use args::Args;
pub use content::{Carried, Content, Dir, Node};
pub use findings::{Doubt, DoubtKind, Effect, EffectKind, Loss, LossKind, Statement};
pub use invocation::{Invocation, Outcome, Output, Script, Status, is_batch_file, program_name};
pub use limits::{MAX_NESTING, MAX_SCRIPT_BYTES, MAX_SCRIPT_DEPTH, deeper, with_stack};
pub use process::{Environment, Holds, Process};
pub use request::{Request, Shell};
pub use settings::Settings;
pub use tables::{Driver, PROGRAMS, SERVERS};
pub use word::{HOLE, Word};
