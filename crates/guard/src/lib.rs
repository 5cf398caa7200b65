//! Stands around each tool call: decides whether it may run, keeps a checkpoint, and stops a mass deletion.
//!
//! Each module uses only those before it: `settings`, `call`, then `consent` and `undo`, then `judge` and `breaker`,
//! and last `review`, the row that holds those two.

#[macro_use]
extern crate base;

pub mod breaker;
pub mod call;
pub mod consent;
pub mod judge;
pub mod review;
mod settings;
pub mod undo;

pub use settings::Settings;
