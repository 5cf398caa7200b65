//! What the plugin writes down about itself: rotating logs without secrets, the audit log and its counters.

pub mod audit;
pub mod counters;
mod log;
mod secrets;

pub use log::Log;
pub use secrets::mask_secrets;
use serde::{Deserialize, Serialize};

/// What the analysis made of a command. The audit log and the vault both store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No effect destroys anything irreplaceable.
    Safe,
    /// A destructive effect has a target that cannot be resolved or inspected.
    Unsure,
    /// A measured loss, or a wipe.
    Loses,
}

/// The present as the logs spell it: ISO 8601 in UTC, with milliseconds.
pub fn timestamp() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
