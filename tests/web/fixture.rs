use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use dsh_safekeep::web;
use dsh_safekeep::web::Host;
use guard::Settings;
use serde_json::{Value, json};
use tempfile::TempDir;
use vault::{Call, Id, Vault};

pub const SESSION: &str = "session";

/// A process keeps only a few plans, so tests that run side by side would push out each other's.
pub static PLANNING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

/// `None` is no file.
type Content<'a> = Option<&'a [u8]>;

pub struct Fixture {
    pub host: Host,
    pub workspace: PathBuf,
    _root: TempDir,
}

impl Fixture {
    /// `rows` is the YAML config of each running row.
    pub fn new(rows: Value) -> Self {
        let root = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(root.path()).unwrap();
        let workspace = base.join("project");
        fs::create_dir(&workspace).unwrap();
        let host = Host {
            settings: Arc::new(Settings::read_in(base.join("data"), &json!({ "vaultMinFreeMb": 0 })).config),
            rows: rows.as_object().cloned().unwrap_or_default(),
            notices: Vec::new(),
            workspace: None,
            ledger: None,
            inherited: Vec::new(),
            agent_is_busy: false,
            busy_in: Vec::new(),
        };
        Self { host, workspace, _root: root }
    }

    pub fn ask(&self, mut request: Value) -> Result<Value, String> {
        request["language"] = json!("en");
        let mut body = web::answer(request, &self.host).body;
        body["error"].as_str().map(str::to_owned).map_or_else(|| Ok(body["value"].take()), Err)
    }

    /// Plans what `subject` names, and confirms it.
    pub fn carry_out(&self, mut subject: Value) -> Result<Value, String> {
        let _alone = PLANNING.lock();
        subject["method"] = json!("plan-undo");
        let plan = self.ask(subject)?;
        self.ask(json!({ "method": "confirm-undo", "token": plan["token"], "session": SESSION }))
    }

    /// Records a call that turns each file from one content into another.
    pub fn call<N: AsRef<str>>(&self, files: &[(N, Content, Content)]) -> Id {
        let paths: Vec<PathBuf> = files.iter().map(|(name, ..)| self.workspace.join(name.as_ref())).collect();
        let put = |path: &PathBuf, content: Content| {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::remove_file(path).ok();
            if let Some(content) = content {
                fs::write(path, content).unwrap();
            }
        };
        paths.iter().zip(files).for_each(|(path, (_, before, _))| put(path, *before));
        let vault = Vault::open(&self.host.settings.vault).unwrap();
        let call = Call { session: Some(SESSION.into()), ..Call::default() };
        let checkpoint = vault.checkpoint_paths(&self.workspace, &paths, call).unwrap();
        paths.iter().zip(files).for_each(|(path, (.., after))| put(path, *after));
        vault.finish(checkpoint).unwrap().id
    }
}
