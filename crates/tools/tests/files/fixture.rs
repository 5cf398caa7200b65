use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::RowConfig;
use base::sandbox::{Mode, Sandbox};
use guard::Settings;
use serde_json::{Value, json};
use tempfile::TempDir;
use tools::files::brain::{Brain, Config};
use tools::files::fsx::{Reply, Token};
use tools::files::{ToolContext, fsx};
use vault::Call;

/// A workspace beside a home folder and a folder `outside`. Paths are relative to the workspace.
pub struct Project {
    pub root: PathBuf,
    pub caller: ToolContext,
    pub brain: Brain,
    _folder: TempDir,
}

impl Project {
    pub fn new(mode: Mode) -> Self {
        let folder = TempDir::new().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        for name in ["work", "home", "outside"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let caller = ToolContext {
            sandbox: Sandbox::new(mode, root.join("work")),
            settings: Arc::new(Settings::read_in(root.join("data"), &Value::Null).config),
            vault_row_runs: false,
            call: Call { session: Some("session".into()), turn: Some(1), ..Call::default() },
        };
        let brain = Brain::new(Config::read(&json!({ "warn": false })).config, root.join("home"));
        Self { root, caller, brain, _folder: folder }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new(Mode::FullAccess);
        files.iter().for_each(|(name, content)| project.put(name, content));
        project
    }

    pub fn configure(&mut self, config: Value) {
        self.brain = Brain::new(Config::read(&config).config, self.root.join("home"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        base::paths::normalize(&self.root.join("work").join(name))
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// Every file and link below a folder.
    pub fn tree(&self, name: &str) -> Vec<String> {
        let root = self.path(name);
        let relative = |path: &Path| path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| relative(entry.path())).collect()
    }

    pub fn write(&self, arguments: Value) -> Value {
        json!(self.brain.write(&arguments.to_string(), &self.caller).0)
    }

    pub fn edit(&self, name: &str, anchor: &str, replacement: &str) -> Value {
        self.write(json!({ "path": name, "anchor": anchor, "replacement": replacement }))
    }

    pub fn reply(&self, tool: &str, arguments: &Value, token: Option<Token>) -> Reply {
        fsx::run(tool, &arguments.to_string(), &self.caller, token)
    }

    /// The English result or error, with a person who agrees to anything.
    pub fn fsx(&self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = match self.reply(tool, &arguments, None) {
            Reply::Ask(question) => self.reply(tool, &arguments, Some(question.token)),
            done => done,
        };
        match reply {
            Reply::Done { text, failed: false, .. } => Ok(text.en),
            Reply::Done { text, .. } => Err(text.en),
            Reply::Ask(question) => panic!("asked twice: {}", question.text.en),
        }
    }

    pub fn delete(&self, name: &str) -> Result<String, String> {
        self.fsx("fsx_delete", json!({ "path": name }))
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<String, String> {
        self.fsx("fsx_move", json!({ "from": from, "to": to }))
    }

    /// The English question that deleting `name` brings up, if any.
    pub fn question(&self, name: &str) -> Option<String> {
        match self.reply("fsx_delete", &json!({ "path": name }), None) {
            Reply::Ask(question) => Some(question.text.en),
            Reply::Done { .. } => None,
        }
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in {:?}", text.as_ref());
}
