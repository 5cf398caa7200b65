//! Notices a mass deletion while a call runs. It counts files that existed before the call and are gone or gutted.

mod armed;
mod case;
mod census;
mod count;
mod difference;
mod remit;
mod switching;
#[cfg(test)]
mod tests;
mod trip;
mod vigil;

use std::time::Duration;

pub use armed::{Pause, Whose};
use base::config::Fields;
pub use case::{Case, Step};
use census::Filter;

const IGNORED_FOLDERS: &[&str] = &[
    "node_modules",
    ".git",
    "dist",
    "build",
    "out",
    "target",
    "coverage",
    ".next",
    ".nuxt",
    ".cache",
    "__pycache__",
    ".venv",
    "venv",
    ".turbo",
];

/// The breaker's keys of the row `destructive-command-review`.
#[derive(Clone, Debug)]
pub struct Config {
    pub enabled: bool,
    pub threshold: usize,
    interval: Duration,
    filter: Filter,
    paths: Vec<String>,
}

impl Config {
    pub fn from_fields(fields: &mut Fields) -> Self {
        Self {
            enabled: fields.bool("guardDeletions", true),
            threshold: fields.int("deletionThreshold", 200, 1..=100_000) as usize,
            interval: Duration::from_millis(fields.int("guardIntervalMs", 250, 50..=5000)),
            filter: Filter {
                budget: fields.int("guardScanBudget", 20_000, 100..=500_000),
                ignored: fields.strings("guardIgnore", IGNORED_FOLDERS).into(),
            },
            paths: fields.strings("guardPaths", &[]),
        }
    }
}
