//! The config of the row `safekeep`, which the other rows and the command line also go by.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use analysis::{Analysis, Process, Request, Shell};
use base::config::{Fields, FormValues, Read, RowConfig, default_data_dir, read_globs};
use base::messages::Language;
use base::replaceable::Overrides;
use globset::GlobSet;
use parking_lot::RwLock;
use serde_json::Value;

/// Holds the row's YAML config as DSH last applied it, for the command line to use while DSH is stopped.
const SAVED_CONFIG: &str = "applied-config.json";

static CURRENT: LazyLock<RwLock<Arc<Settings>>> =
    LazyLock::new(|| RwLock::new(Arc::new(Settings::read_in(default_data_dir(), &Value::Null).config)));

#[derive(Clone, Debug)]
pub struct Settings {
    /// `<DSH home>/safekeep`.
    pub data_dir: PathBuf,
    /// `None` follows the web app.
    pub language: Option<Language>,
    /// Whether changes may be found by a file watcher, in place of a full walk.
    pub watch: bool,
    /// The names of further tools that write nothing.
    pub read_only_tools: GlobSet,
    pub analysis: analysis::Settings,
    pub vault: vault::Settings,
}

impl RowConfig for Settings {
    const ROW: &'static str = "safekeep";

    fn from_fields(fields: &mut Fields) -> Self {
        let language = fields.choice("language", &Language::CHOICES);
        let overrides = Overrides::from_fields(fields);
        let analysis = analysis::Settings::from_fields(fields, PathBuf::new(), overrides.clone());
        let vault = vault::Settings::from_fields(fields, PathBuf::new(), overrides);
        let read_only_tools = read_globs(fields, "readOnlyTools");
        let watch = fields.bool("watch", tree::WATCHES_BY_DEFAULT);
        Self { data_dir: PathBuf::new(), language, watch, read_only_tools, analysis, vault }
    }
}

impl Settings {
    pub fn read_in(data_dir: PathBuf, raw: &Value) -> Read<Self> {
        let mut read = Self::read(raw);
        read.config.set_data_dir(data_dir);
        read
    }

    pub fn set_data_dir(&mut self, dir: PathBuf) {
        self.analysis.data_dir.clone_from(&dir);
        self.vault.data_dir.clone_from(&dir);
        self.data_dir = dir;
    }

    /// The scratch folder of the row `turn-cleanup`, relative to the workspace.
    pub fn cleanup_dir(&self) -> &Path {
        &self.analysis.overrides.cleanup_dir
    }

    pub fn set_cleanup_dir(&mut self, dir: PathBuf) {
        self.analysis.overrides.cleanup_dir.clone_from(&dir);
        self.vault.overrides.cleanup_dir = dir;
    }

    /// Analyses a command, knowing where the vault is.
    pub fn analyse(&self, request: Request) -> Analysis {
        analysis::analyse(&Request { vault_folders: &|| self.vault_folders(), ..request }, &self.analysis)
    }

    /// Analyses a JavaScript program of `run_code`.
    pub fn analyse_program(&self, request: Request) -> Analysis {
        analysis::analyse_program(&Request { vault_folders: &|| self.vault_folders(), ..request }, &self.analysis)
    }

    /// Measures removing `paths` for good.
    pub fn analyse_removal(&self, paths: &[PathBuf], workspace: PathBuf) -> Analysis {
        let request = Request::new("", Shell::NATIVE, Process::inherited(workspace.clone()), workspace);
        analysis::analyse_removal(
            paths,
            &Request { vault_folders: &|| self.vault_folders(), ..request },
            &self.analysis,
        )
    }

    /// Reads the SQL that is handed to a database tool.
    pub fn analyse_sql(&self, tool: &str, sql: &str, workspace: PathBuf) -> Analysis {
        let request = Request::new(sql, Shell::NATIVE, Process::inherited(workspace.clone()), workspace);
        analysis::analyse_sql(tool, &request, &self.analysis)
    }

    fn vault_folders(&self) -> Vec<PathBuf> {
        vault::known_stores(&self.vault)
            .into_iter()
            .flat_map(|store| vault::CONTENT_FOLDERS.map(|name| store.join(name)))
            .collect()
    }

    /// The settings in force in this process. Only `bindings` and `cli` ask; everything else is handed them.
    pub fn current() -> Arc<Self> {
        CURRENT.read().clone()
    }

    pub fn make_current(self) {
        Language::choose(self.language);
        tree::allow_watching(self.watch);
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
