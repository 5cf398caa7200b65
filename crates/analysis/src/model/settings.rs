//! The analysis's keys of the row `safekeep`.

use std::path::PathBuf;
use std::time::Duration;

use base::config::Fields;
use base::replaceable::Overrides;

#[derive(Clone, Debug)]
pub struct Settings {
    /// `<DSH home>/safekeep`, which relative rule packs start from.
    pub data_dir: PathBuf,
    pub overrides: Overrides,
    /// The user's own rule packs: files, or folders of them.
    pub rule_packs: Vec<PathBuf>,
    pub measure_time: Duration,
    pub measure_entries: u64,
}

impl Settings {
    pub fn from_fields(fields: &mut Fields, data_dir: PathBuf, overrides: Overrides) -> Self {
        Self {
            data_dir,
            overrides,
            rule_packs: fields.strings("rulePacks", &[]).into_iter().map(PathBuf::from).collect(),
            measure_time: Duration::from_millis(fields.int("measureBudgetMs", 3000, 100..=60_000)),
            measure_entries: fields.int("measureMaxEntries", 300_000, 100..=10_000_000),
        }
    }
}
