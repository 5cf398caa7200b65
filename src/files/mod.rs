//! The file tools, and the path policy that they share with undo and pruning.

mod policy;
pub mod resolve;

pub use policy::{Mode, Refusal, Rule, Sandbox};
