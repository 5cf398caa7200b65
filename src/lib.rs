//! The addon: its exports to Node, the command line, and the answers to the web pages.
//! `docs/architecture.md` shows how the crates fit together.

#[macro_use]
extern crate base;

pub mod bindings;
mod cli;
mod doctor;
pub mod web;
