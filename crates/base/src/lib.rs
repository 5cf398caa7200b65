//! What every other crate builds on: paths, messages, config fields, logs, reading git, what is replaceable, and
//! where a session may write.

#[macro_use]
pub mod messages;

pub mod config;
pub mod git;
pub mod journal;
pub mod paths;
pub mod reading;
pub mod replaceable;
pub mod sandbox;
pub mod stamp;
