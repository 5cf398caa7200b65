//! Works out what a command would destroy, from its text and the disk. Nothing of the command is ever run.

#[macro_use]
extern crate base;

mod analysis;
pub mod effects;
mod settings;
pub mod shell;
pub mod stakes;
pub mod world;

pub use analysis::{Analysis, Request, analyse, analyse_removal, on_deep_stack};
pub use base::journal::Verdict;
pub use effects::rules::problems as rule_problems;
pub use settings::Settings;
pub use shell::{Process, Shell, Word};
pub use stakes::{LossKind, Stakes, WipeKind};
pub use world::{Doubt, DoubtKind, Effect, EffectKind};
