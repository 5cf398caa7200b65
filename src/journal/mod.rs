//! What the plugin writes down about itself: rotating logs without secrets, the audit log and its counters.

pub mod audit;
pub mod counters;
mod log;
mod secrets;

pub use log::Log;
pub use secrets::mask_secrets;

/// The present as the logs spell it: ISO 8601 in UTC, with milliseconds.
pub fn timestamp() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
