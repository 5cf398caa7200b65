//! Keeps what nothing else holds, and gives it back. `docs/format.md` describes what it stores.
//!
//! Every method of [`Vault`] does disk work, and is safe beside other threads and processes.
//!
//! | To | Call |
//! | --- | --- |
//! | guard a command | [`Vault::checkpoint`], [`Vault::coverage`], [`Vault::refresh`] after a wait |
//! | guard a file tool | [`Vault::checkpoint_paths`], then read [`Checkpoint::uncovered`] |
//! | end either | [`Vault::finish`] for the receipt, or [`Vault::discard`] if the call never ran |
//! | start either | [`Vault::declare`], after [`Vault::finish_interrupted`] for calls that died |
//! | give back | [`Vault::plan_undo`], [`Vault::plan_rewind`] or [`Vault::plan_restore`], then [`Vault::apply`] |
//! | ask who made a file | [`Vault::own_versions`], [`Vault::appeared`] |
//! | ask what is still missing | [`Vault::losses`], [`Vault::latest_loss`], [`Vault::taken_back`] |
//! | follow turns and files | [`Vault::turns`], [`Vault::changes`], [`Vault::versions`], [`Vault::contents`] |
//! | browse | [`Vault::list`], [`Vault::record`], [`Vault::entries`], [`Vault::held`] |
//! | maintain | [`Vault::retain_if_due`], [`Vault::gc`], [`Vault::forget`], [`Vault::usage`], [`Vault::take_notices`] |
//! | ask about space | [`Vault::shortages`], [`Vault::spending`] |
//! | check and mend | [`Vault::health`], [`Vault::verify`], [`Vault::repair`] |

#[macro_use]
extern crate base;

mod apply;
mod authorship;
mod background;
mod backlog;
mod browse;
mod capture;
mod checkpoint;
mod choice;
mod codec;
mod copier;
mod copying;
mod database;
mod disk;
mod error;
mod forecast;
mod git_copies;
mod git_loss;
mod git_refs;
mod git_state;
mod index;
mod intent;
mod journal;
mod likeness;
mod links;
mod loan;
mod locks;
mod loss;
mod mending;
mod node;
mod pack;
mod pinned;
mod pins;
mod plan;
mod planner;
mod receipt;
mod record;
mod repository;
mod restore;
mod rewrite;
mod scope;
mod settings;
mod setup;
mod shortage;
mod sight;
mod snapshot;
mod space;
mod standby;
mod store;
mod tables;
mod take_back;
mod trail;
mod turns;
mod uncovered;
mod upkeep;
mod versions;
mod walk;

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

pub use apply::Applied;
pub use authorship::Appeared;
pub use browse::{EntryQuery, HeldFile, Query};
pub use checkpoint::{Checkpoint, Request};
pub use error::{Error, Result};
pub use forecast::Forecast;
pub use intent::Intent;
pub use mending::{Losses, OpenLoss, TakenBack};
pub use plan::{Action, Obstacle, Rollback, Selection, Skipped, Step, shown};
pub use record::{Author, Call, Change, Entry, GitLoss, GitLossKind, Inherited, Origin, Receipt, Record, local_time};
pub use settings::Settings;
pub use shortage::Shortage;
pub use store::{CONTENT_FOLDERS, known_stores};
use tree::sys;
pub use turns::{BREAKER, Rewind, Turn};
pub use uncovered::{Gap, Reason, Uncovered};
pub use upkeep::{Audience, Collected, Depth, DroppedLoss, Findings, Forget, Forgotten, Health, Spending, Usage};
pub use versions::{Contents, FileChange, KnownPath, Moment, Version};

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
    /// Random.
    opening: u64,
    standby: standby::Standby,
    backlog: Arc<backlog::Backlog>,
    /// For the background to hold on to, in a process that lives on between calls.
    this: Option<Weak<Self>>,
}

impl Vault {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Creates the vault if there is none. With `vault: false` only an existing one opens, to read and undo from.
    pub fn open(settings: &Settings) -> Result<Self> {
        let dir = settings.vault_dir();
        if !settings.enabled && !dir.exists() {
            return Err(Error::Disabled);
        }
        let standby = standby::Standby::default();
        match upkeep::tidy_at_start(&standby.index(&dir)?) {
            // Repairing a vault takes opening it.
            Ok(()) | Err(Error::DamagedIndex) => {}
            Err(error) => return Err(error),
        }
        Ok(Self {
            settings: settings.clone(),
            dir,
            retained: 0.into(),
            opening: fastrand::u64(..),
            standby,
            backlog: Arc::default(),
            this: None,
        })
    }

    fn index(&self) -> Result<index::Index> {
        self.standby.index(&self.dir)
    }

    fn use_content(&self) -> Result<File> {
        locks::use_content(&self.dir)
    }

    fn mark_running(&self, id: Id) -> Result<File> {
        locks::mark_running(&self.dir, id)
    }

    fn is_running(&self, id: Id) -> bool {
        locks::is_running(&self.dir, id)
    }
}
