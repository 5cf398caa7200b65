//! The vault's keys of the row `safekeep`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::config::{Fields, read_globs};
use base::paths;
use base::replaceable::Overrides;
use globset::GlobSet;

const MEGABYTE: u64 = 1 << 20;
const MAX_MEGABYTES: u64 = 1 << 30;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Settings {
    /// `<DSH home>/safekeep`.
    pub data_dir: PathBuf,
    pub overrides: Overrides,
    pub enabled: bool,
    /// Where content goes, in place of a store on each volume.
    pub store_dir: Option<PathBuf>,
    pub quota: u64,
    pub max_age: Duration,
    /// The age for receipts with a loss.
    pub max_loss_age: Duration,
    pub min_free: u64,
    pub max_file: u64,
    pub exclude: GlobSet,
    /// The time that one checkpoint may take.
    pub budget: Duration,
}

impl Settings {
    pub fn from_fields(fields: &mut Fields, data_dir: PathBuf, overrides: Overrides) -> Self {
        Self {
            data_dir,
            overrides,
            enabled: fields.bool("vault", true),
            store_dir: read_dir(fields),
            quota: fields.int("vaultQuotaMb", 5120, 1..=MAX_MEGABYTES) * MEGABYTE,
            max_age: DAY * fields.int("vaultKeepDays", 7, 1..=3650) as u32,
            max_loss_age: DAY * fields.int("vaultKeepLossDays", 30, 1..=3650) as u32,
            min_free: fields.int("vaultMinFreeMb", 1024, 0..=MAX_MEGABYTES) * MEGABYTE,
            max_file: fields.int("vaultMaxFileMb", 1024, 1..=MAX_MEGABYTES) * MEGABYTE,
            exclude: read_globs(fields, "vaultExclude"),
            budget: Duration::from_millis(fields.int("vaultBudgetMs", 10_000, 100..=3_600_000)),
        }
    }

    /// A glob that matches the workspace itself does so by a folder above it, which the user did not mean.
    pub fn excludes(&self, path: &Path, workspace: &Path) -> bool {
        let globs = &self.exclude;
        let by_absolute = || globs.is_match(path) && !(path.starts_with(workspace) && globs.is_match(workspace));
        !globs.is_empty()
            && (path.strip_prefix(workspace).is_ok_and(|relative| globs.is_match(relative)) || by_absolute())
    }

    /// The most that losses can keep of the quota.
    pub fn room_for_losses(&self) -> u64 {
        super::space::Levels::of(self.quota).urgent
    }

    /// Holds the index and the default store.
    pub fn vault_dir(&self) -> PathBuf {
        paths::real(&self.data_dir).join("vault")
    }
}

fn read_dir(fields: &mut Fields) -> Option<PathBuf> {
    let dir = paths::expand_home(fields.string("vaultDir")?.trim(), &std::env::home_dir().unwrap_or_default());
    if dir.is_relative() {
        fields.report("vaultDir", text!(vault::relative_dir));
    }
    dir.is_absolute().then_some(dir)
}
