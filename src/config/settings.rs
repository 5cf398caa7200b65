//! The config of the row `safekeep`, which the other rows and the command line also go by.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{env, fs};

use parking_lot::RwLock;
use serde_json::Value;

use super::{Fields, FormValues, Read, RowConfig};
use crate::messages::Language;
use crate::stakes::Overrides;
use crate::vault::Limits;

/// Holds the row's YAML config as DSH last applied it, for the command line to use while DSH is stopped.
const SAVED_CONFIG: &str = "applied-config.json";

static CURRENT: LazyLock<RwLock<Arc<Settings>>> =
    LazyLock::new(|| RwLock::new(Arc::new(Settings::read_in(default_data_dir(), &Value::Null).config)));

#[derive(Clone, Debug)]
pub struct Settings {
    /// `<DSH home>/safekeep`.
    pub data_dir: PathBuf,
    /// The scratch folder of the row `turn-cleanup`, relative to the workspace.
    pub cleanup_dir: PathBuf,
    pub language: Language,
    pub overrides: Overrides,
    /// The user's own rule packs: files, or folders of them.
    pub rule_packs: Vec<PathBuf>,
    pub measure_time: Duration,
    pub measure_entries: u64,
    pub vault: Limits,
}

impl RowConfig for Settings {
    const ROW: &'static str = "safekeep";

    fn from_fields(fields: &mut Fields) -> Self {
        Self {
            data_dir: PathBuf::new(),
            cleanup_dir: PathBuf::from(".agent-tmp"),
            language: fields.choice("language", &[("zh", Language::Zh), ("en", Language::En)]),
            overrides: Overrides::from_fields(fields),
            rule_packs: fields.strings("rulePacks", &[]).into_iter().map(PathBuf::from).collect(),
            measure_time: Duration::from_millis(fields.int("measureBudgetMs", 3000, 100..=60_000)),
            measure_entries: fields.int("measureMaxEntries", 300_000, 100..=10_000_000),
            vault: Limits::from_fields(fields),
        }
    }
}

impl Settings {
    pub fn read_in(data_dir: PathBuf, raw: &Value) -> Read<Self> {
        let mut read = Self::read(raw);
        read.config.data_dir = data_dir;
        read
    }

    /// Holds the vault's index and its default store.
    pub fn vault_dir(&self) -> PathBuf {
        crate::paths::real(&self.data_dir).join("vault")
    }

    /// The settings in force in this process. Only `bindings` and `cli` ask; everything else is handed them.
    pub fn current() -> Arc<Self> {
        CURRENT.read().clone()
    }

    pub fn make_current(self) {
        self.language.make_current();
        *CURRENT.write() = Arc::new(self);
    }

    pub fn change_current(change: impl FnOnce(&mut Self)) {
        change(Arc::make_mut(&mut CURRENT.write()));
    }

    /// The config that DSH last applied, with the values of the web form on top.
    pub fn saved_config(data_dir: &Path) -> Value {
        let bytes = fs::read(data_dir.join(SAVED_CONFIG)).unwrap_or_default();
        let written = serde_json::from_slice(&bytes).unwrap_or_default();
        FormValues::load(data_dir).unwrap_or_default().over(Self::ROW, written)
    }

    pub fn save_config(data_dir: &Path, raw: &Value) -> io::Result<()> {
        fs::create_dir_all(data_dir)?;
        let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
        file.write_all(raw.to_string().as_bytes())?;
        file.persist(data_dir.join(SAVED_CONFIG))?;
        Ok(())
    }
}

/// Where data lives when no running DSH says so. DSH's home is `DSH_HOME`, else `~/.dsh`.
pub fn default_data_dir() -> PathBuf {
    let home = env::home_dir().unwrap_or_default();
    let given = env::var("DSH_HOME").ok().filter(|dir| !dir.trim().is_empty());
    let dsh_home = given.map_or_else(|| home.join(".dsh"), |dir| crate::paths::expand_home(&dir, &home));
    std::path::absolute(&dsh_home).unwrap_or(dsh_home).join("safekeep")
}
