//! The core of dsh-safekeep. `docs/architecture.md` shows how the modules fit together.

#[macro_use]
pub mod messages;

pub mod analysis;
pub mod bindings;
pub mod breaker;
pub mod cleanup;
pub mod cli;
pub mod config;
pub mod doctor;
pub mod effects;
pub mod files;
pub mod git;
pub mod journal;
pub mod paths;
pub mod review;
pub mod shell;
pub mod stakes;
mod stamp;
pub mod vault;
pub mod web;
pub mod world;
