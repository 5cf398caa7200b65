//! The tools that the agent gets, `fsx_*` and `brain_write`, and the check at the end of a turn.

#[macro_use]
extern crate base;

pub mod cleanup;
pub mod files;
