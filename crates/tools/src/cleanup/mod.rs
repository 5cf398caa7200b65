//! Finds what an agent left behind at the end of a turn, and asks it once to clean up.

mod activity;
mod backups;
mod check;
mod config;
pub mod ledger;
pub mod live;
mod log;
mod notice;
mod prune;
mod receipts;
mod scratch;

use std::path::{Path, PathBuf};

pub use activity::{Activity, Claim};
use base::paths::with_slashes;
pub use check::TurnEnd;
pub use config::{Config, RetentionMode, SteerMode};
use guard::Settings;
use ledger::Ledger;
pub use notice::Notice;

/// The row as one config sets it up. What sessions did is in [`Activity`], which outlives a change of config.
pub struct Cleanup {
    pub config: Config,
    /// `None` with `stats: false`. With `enabled: false` it is only read.
    pub ledger: Option<Ledger>,
}

impl Cleanup {
    pub fn new(config: Config, settings: &Settings, process_dir: &Path) -> Self {
        let named = || Some(config.log_file.as_ref()?.with_file_name(ledger::FILE_NAME));
        let named = config.stats_file.clone().or_else(named).map(|file| process_dir.join(file));
        let ledger = config.stats.then(|| Ledger::new(named, &settings.data_dir));
        Self { config, ledger }
    }
}

/// A person's session. A subagent's calls count as those of the session that started it.
#[derive(Clone, Debug)]
pub struct Owner {
    pub session: String,
    /// Resolved.
    pub workspace: PathBuf,
}

impl Owner {
    pub fn new(session: String, cwd: &Path) -> Self {
        Self { session, workspace: base::paths::real(cwd) }
    }

    /// The path as the notice, the log and the ledger spell it: with forward slashes, and relative if it is inside.
    fn spell(&self, path: &Path) -> String {
        let text = path.strip_prefix(&self.workspace).unwrap_or(path).to_string_lossy();
        with_slashes(&text)
    }
}
