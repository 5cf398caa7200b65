//! Keeps what nothing else holds, and gives it back. `docs/vault.md` describes the stored format.
//!
//! Every method of [`Vault`] does disk work, and is safe beside other threads and processes.
//!
//! | To | Call |
//! | --- | --- |
//! | guard a command | [`Vault::checkpoint`], [`Vault::coverage`], [`Vault::refresh`] after a wait |
//! | guard a file tool | [`Vault::checkpoint_paths`], then read [`Checkpoint::uncovered`] |
//! | end either | [`Vault::finish`] for the receipt, or [`Vault::discard`] if the call never ran |
//! | give back | [`Vault::plan_undo`] or [`Vault::plan_restore`], then [`Vault::apply`] |
//! | ask who made a file | [`Vault::own_files`], [`Vault::appeared`] |
//! | browse | [`Vault::list`], [`Vault::record`], [`Vault::entries`], [`Vault::earlier_bytes`], [`Vault::held`] |
//! | maintain | [`Vault::retain_if_due`], [`Vault::gc`], [`Vault::forget`], [`Vault::usage`], [`Vault::health`] |

#[macro_use]
extern crate base;

mod apply;
mod authorship;
mod browse;
mod capture;
mod checkpoint;
mod codec;
mod database;
mod error;
mod forecast;
mod forget;
mod git_state;
mod health;
mod index;
mod keep;
mod loss;
mod node;
mod pins;
mod plan;
mod planner;
mod receipt;
mod record;
mod repository;
mod retention;
mod scope;
mod settings;
mod snapshot;
mod store;
mod uncovered;
mod walk;

use std::path::PathBuf;
use std::sync::atomic::AtomicU64;

pub use apply::Applied;
pub use authorship::Appeared;
pub use browse::{EarlierBytes, EntryQuery, HeldFile, Query};
pub use checkpoint::{Checkpoint, Request};
pub use error::{Error, Result};
pub use forecast::Forecast;
pub use forget::{Forget, Forgotten};
pub use health::Health;
use parking_lot::Mutex;
pub use plan::{Action, Obstacle, Plan, Selection, Skipped, Step};
pub use record::{Call, Change, Entry, Origin, Receipt, Record};
pub use retention::{Collected, Usage};
pub use settings::Settings;
pub use store::known_stores;
use tree::sys;
pub use uncovered::{Gap, Reason, Uncovered};

/// Names a checkpoint, and the receipt that it ends in. Ids grow and are never used twice.
pub type Id = u32;

/// Told how many files are done, and of how many. It is called from several threads.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// For callers that show no progress.
pub const SILENT: Progress<'static> = &|_, _| {};

/// Cheap to open, and `Send + Sync`. It goes by the settings it was opened with.
pub struct Vault {
    settings: Settings,
    /// `<data dir>/vault`, which holds the index and the default store.
    dir: PathBuf,
    /// The bytes in use when retention last ran here.
    retained: AtomicU64,
    /// SQLite folds its log into the database whenever the last connection closes, so one stays open.
    _idle: Mutex<rusqlite::Connection>,
}

impl Vault {
    /// Creates the vault if there is none. With `vault: false` it can be read and undone from, but takes no checkpoint.
    pub fn open(settings: &Settings) -> Result<Self> {
        let dir = settings.vault_dir();
        let vault = Self { _idle: Mutex::new(index::open(&dir)?), settings: settings.clone(), dir, retained: 0.into() };
        vault.follow_move()?;
        vault.clear_leftovers()?;
        Ok(vault)
    }
}
