//! What people were asked and have allowed: denials that `/allow` lifts, and the logs of every decision.

mod denials;
mod logbook;

pub use denials::{DENIALS, Fingerprint, Reply, allow_command};
pub use logbook::Logbook;
