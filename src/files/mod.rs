//! The file tools, and the path policy that they share with undo and pruning.

pub mod brain;
mod failure;
mod folder;
pub mod fsx;
mod keeping;
mod policy;
pub mod resolve;
mod tool;
mod verify;

pub use keeping::Caller;
pub use policy::{Mode, Refusal, Rule, Sandbox};
pub use tool::Tool;
