use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use base::config::RowConfig;
use base::sandbox::{Mode, Sandbox};
use filetime::FileTime;
use guard::Settings;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tools::cleanup::ledger::{Event, answers};
use tools::cleanup::{Activity, Cleanup, Config, Owner, TurnEnd};

/// A workspace with one session in it, and the vault off.
pub struct Project {
    pub root: TempDir,
    pub cleanup: Cleanup,
    pub settings: Settings,
    pub activity: Mutex<Activity>,
    pub caller: Owner,
    pub mode: Mode,
    turn: Cell<u32>,
    since: Cell<Timestamp>,
}

impl Project {
    pub fn new(mut config: Value) -> Self {
        let root = tempfile::tempdir().unwrap();
        let workspace = root.path().join("我的 project");
        fs::create_dir(&workspace).unwrap();
        let settings = Settings::read_in(root.path().join("dsh/safekeep"), &json!({ "vault": false })).config;
        config.as_object_mut().unwrap().entry("messageLocale").or_insert("en".into());
        let cleanup = Cleanup::new(Config::read(&config).config, &settings, root.path());
        let caller = Owner::new("one".into(), &workspace);
        Self {
            root,
            cleanup,
            settings,
            activity: Mutex::default(),
            caller,
            mode: Mode::WorkspaceWrite,
            turn: 0.into(),
            since: Cell::default(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.caller.workspace.join(name)
    }

    /// Writes a file outside any call, as the user would.
    pub fn put(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Each is a second newer than the one before.
    pub fn put_in_order(&self, names: &[&str]) {
        for (name, second) in names.iter().zip(1_700_000_000..) {
            self.put(name, name);
            self.set_time(name, second);
        }
    }

    pub fn set_time(&self, name: &str, second: i64) {
        filetime::set_file_mtime(self.path(name), FileTime::from_unix_time(second, 0)).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn git(&self, args: &[&str]) {
        let mut git = Command::new("git");
        git.args(args).current_dir(&self.caller.workspace).env("HOME", self.root.path());
        assert!(git.output().unwrap().status.success());
    }

    pub fn call_by(&self, caller: &Owner, named: &[&str], work: impl FnOnce()) {
        let named: Vec<PathBuf> = named.iter().map(PathBuf::from).collect();
        self.activity.lock().begin_call(&self.cleanup.config, caller, &named);
        work();
        self.activity.lock().end_call(&self.cleanup.config, caller);
    }

    /// A call that does not say what it writes.
    pub fn shell(&self, work: impl FnOnce()) {
        self.call_by(&self.caller, &[], work);
    }

    /// A call of a file tool.
    pub fn write(&self, names: &[&str]) {
        self.call_by(&self.caller, names, || names.iter().for_each(|name| self.put(name, "by the agent")));
    }

    pub fn next_turn(&self) -> TurnEnd {
        self.turn.set(self.turn.get() + 1);
        TurnEnd {
            caller: self.caller.clone(),
            sandbox: Sandbox::new(self.mode, self.caller.workspace.clone()),
            turn: self.turn.get(),
            since: self.since.get(),
            had_notice: false,
            notice_queued: false,
            headless: false,
        }
    }

    /// The text of the notice; empty if there is none.
    pub fn finish(&self, end: &TurnEnd) -> String {
        let notice = self.cleanup.finish_turn(&self.activity, &self.settings, end);
        self.since.set(Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap());
        notice.map(|notice| notice.text).unwrap_or_default()
    }

    /// Ends a turn of the user's, and returns the items of its notice.
    pub fn listed(&self) -> Vec<String> {
        items(&self.finish(&self.next_turn()))
    }

    /// Ends the turn that a notice started.
    pub fn finish_followup(&self) {
        assert_eq!(self.finish(&TurnEnd { had_notice: true, ..self.next_turn() }), "");
    }

    pub fn events(&self) -> Vec<Event> {
        self.cleanup.ledger.as_ref().unwrap().events().unwrap()
    }

    pub fn summary(&self) -> Value {
        answers::summary(&self.events(), None)
    }
}

pub const NOTHING: [&str; 0] = [];

pub fn items(notice: &str) -> Vec<String> {
    notice.lines().filter_map(|line| line.strip_prefix("- ")).map(str::to_owned).collect()
}

#[track_caller]
pub fn assert_fields(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "{key} of {actual}");
    }
}
