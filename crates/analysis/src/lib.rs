//! Works out what a command would destroy, from its text and the disk. Nothing of the command is ever run.
//!
//! Each module uses only those before it: `model` is the vocabulary, `world` the disk under what the command has done
//! so far, `stakes` what would really be lost, `shell` the three shells, and `programs` all that they start.

#[macro_use]
extern crate base;

mod analysis;
mod model;
mod programs;
mod shell;
mod stakes;
mod world;

pub use analysis::{Analysis, analyse, analyse_program, analyse_removal, analyse_sql};
pub use base::journal::Verdict;
pub use model::{
    Doubt, DoubtKind, Effect, EffectKind, LossKind, MAX_SCRIPT_BYTES, Process, Request, Settings, Shell, Word,
};
pub use programs::rule_problems;
pub use stakes::{Stakes, WipeKind};
