//! What `brain-kit` does once for a workspace: the log line, the banner, the state file and the skeleton.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::{env, fs};

use base::messages::{Text, one_line};
use base::sandbox::resolve::{LastLink, resolve};
use base::sandbox::{Mode, Sandbox};
use base::{journal, paths};
use serde_json::{Map, Value};

use super::lock::Lock;
use super::store::Slot;
use super::{Brain, Level};
use crate::files::folder::{Folder, Open, split};

const STATE_FILE: &str = ".dsh-brain-state.json";
const LOAD_LOG: &str = "dsh-brain-kit-load.log";
const MAX_LOAD_LOG_BYTES: u64 = 256 << 10;
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Report {
    pub log_line: String,
    pub banner: Option<Text>,
}

impl Brain {
    /// Sets up a configured workspace. The folder that DSH started in may be no session's, so it is only reported on.
    pub fn load(&self, started_in: &Path) -> Option<Report> {
        let sandbox = Sandbox::new(Mode::FullAccess, started_in.to_owned());
        match self.config.workspace {
            Some(_) => self.enter(&sandbox),
            None => Some(Report { log_line: self.log(&sandbox), banner: None }),
        }
    }

    /// Whether a session is to be set up that stands elsewhere than the one before. It touches no disk.
    pub fn is_new_place(&self, sandbox: &Sandbox) -> bool {
        let is_per_session = self.config.scaffold && self.config.workspace.is_none();
        is_per_session && self.last_place.lock().replace(sandbox.clone()).as_ref() != Some(sandbox)
    }

    /// Sets up the session's workspace, unless that was last done at the same level.
    pub fn enter(&self, sandbox: &Sandbox) -> Option<Report> {
        let workspace = self.workspace(sandbox);
        let level = self.level(sandbox);
        let mut entered = self.entered.lock();
        if entered.iter().any(|(known, at)| known == workspace && *at == level) {
            return None;
        }
        entered.retain(|(known, _)| known != workspace);
        entered.push((workspace.to_owned(), level));
        // None of this is worth failing a write for. A banner that cannot be recorded is shown again.
        if self.config.scaffold && level == Level::L2 {
            let _ = scaffold(workspace, sandbox);
        }
        let mut banner_due = self.config.warn && level == Level::L2;
        if banner_due || level != Level::L2 {
            let _ = self.change_state(sandbox, |state| {
                let (key, time_key, value) = match level {
                    Level::L2 => ("lastWarnedVersion", "lastWarnedAt", Value::from(VERSION)),
                    _ => ("lastLevel", "lastLevelAt", Value::from(level as u8)),
                };
                let is_news = state.get(key) != Some(&value);
                state.extend([(key.to_owned(), value), (time_key.to_owned(), journal::timestamp().into())]);
                banner_due &= is_news;
                is_news
            });
        }
        let banner = banner_due.then(|| text!(brain::banner, workspace = workspace));
        Some(Report { log_line: self.log(sandbox), banner })
    }

    /// Saves the state if `change` returns true. Keys that are not ours stay.
    fn change_state(&self, sandbox: &Sandbox, change: impl FnOnce(&mut Map<String, Value>) -> bool) -> io::Result<()> {
        let workspace = self.workspace(sandbox);
        let path = match &self.config.state_path {
            Some(chosen) => resolve(&workspace.join(chosen), LastLink::Follow)?,
            None => sandbox.may_write(&workspace.join(STATE_FILE)).map_err(io::Error::other)?,
        };
        let saved = if path.is_file() { fs::read_to_string(&path).unwrap_or_default() } else { String::new() };
        let mut state = serde_json::from_str(super::document::without_bom(&saved)).unwrap_or_default();
        if !change(&mut state) {
            return Ok(());
        }
        let (parent, name) = split(&path);
        let folder = if self.config.state_path.is_some() { Folder::create(parent) } else { Folder::open(parent) }?;
        let slot = Slot { folder: &folder, name };
        let _lock = Lock::acquire(&folder, name)?;
        slot.recover()?;
        slot.put([&serde_json::to_vec_pretty(&state)?, b"\n", &[]])
    }

    fn log(&self, sandbox: &Sandbox) -> String {
        let workspace = self.workspace(sandbox);
        let (source, probes) = if sandbox.mode == Mode::ReadOnly {
            ("sandbox", "skipped".to_owned())
        } else if self.config.forced.is_some() {
            ("policy", "skipped".to_owned())
        } else {
            let probed = self.probes.of(workspace);
            ("probe", format!("workspace:{},home:{}", probed.workspace, probed.home))
        };
        let level = self.level(sandbox).name();
        let workspace = one_line(&workspace.to_string_lossy());
        let line = format!("[dsh-brain-kit] permission={level} workspace={workspace} probes={probes} source={source}");
        let _ = append_to_load_log(&line);
        line
    }
}

/// The temp folder may be shared, so a link there is not followed.
fn append_to_load_log(line: &str) -> io::Result<()> {
    let mut log = Folder::open(&paths::real(&env::temp_dir()))?.file(LOAD_LOG.as_ref(), Open::Ensure)?;
    if log.metadata()?.len() > MAX_LOAD_LOG_BYTES {
        log.set_len(0)?;
    }
    log.seek(SeekFrom::End(0))?;
    log.write_all(format!("{} {line}\n", journal::timestamp()).as_bytes())
}

fn scaffold(workspace: &Path, sandbox: &Sandbox) -> io::Result<()> {
    for (name, skeleton) in [("README.md", text!(brain::readme)), ("METHODOLOGY.md", text!(brain::methodology))] {
        let path = sandbox.may_write(&workspace.join(name)).map_err(io::Error::other)?;
        let (parent, name) = split(&path);
        let folder = Folder::open(parent)?;
        if folder.find(name)?.is_none() {
            folder.file(name, Open::New)?.write_all(skeleton.to_string().as_bytes())?;
        }
    }
    Ok(())
}
