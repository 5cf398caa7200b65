//! `brain_write`: changes a text file without ever losing or garbling it.

mod anchor;
mod config;
mod document;
mod level;
mod lock;
mod outcome;
mod request;
mod rules;
mod state;
mod store;
mod write;

use std::path::{Path, PathBuf};

pub use config::Config;
use level::{Level, Probes};
pub use outcome::{Attempt, Code, Failure, Outcome, PathRule, WriteMode};
use parking_lot::Mutex;
use request::Request;
pub use request::tool;
pub use state::Report;
pub use store::MAX_FILE_BYTES;

use super::{Mode, Sandbox, ToolContext};

/// The row `brain-kit`, for as long as its config stays the same.
pub struct Brain {
    config: Config,
    probes: Probes,
    /// The workspaces that have been set up, each with its latest level.
    entered: Mutex<Vec<(PathBuf, Level)>>,
    last_place: Mutex<Option<Sandbox>>,
}

impl Brain {
    pub fn new(config: Config, home: PathBuf) -> Self {
        Self { config, probes: Probes::new(home), entered: Mutex::default(), last_place: Mutex::default() }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Answers one call, given its arguments as JSON. The report is for the user, on a workspace's first use.
    pub fn write(&self, arguments: &str, caller: &ToolContext) -> (Outcome, Option<Report>) {
        let sandbox = &caller.sandbox;
        let prepared = Request::read(arguments).and_then(|request| {
            let base = self.config.workspace.as_ref().unwrap_or(&sandbox.cwd);
            let limit = self.config.restrict_to_workspace.then(|| self.workspace(sandbox));
            Ok((rules::target(&request.path, base, limit, sandbox)?, request))
        });
        let (path, request) = match prepared {
            Ok(prepared) => prepared,
            Err(failure) => return (Outcome::Error(failure), None),
        };
        let job = write::Job { request: &request, path: &path, caller };
        let level = self.level(sandbox);
        let outcome = job.run(level).unwrap_or_else(|failure| {
            Outcome::Error(Failure { path: Some(path.to_string_lossy().into_owned()), ..failure })
        });
        // Afterwards, so that a skeleton never takes the place of the file that is being created.
        let report = self.enter(sandbox);
        if level == Level::L2
            && matches!(outcome, Outcome::Fallback { .. } | Outcome::Error(Failure { sys_code: Some(_), .. }))
        {
            self.probes.forget();
        }
        (outcome, report)
    }

    fn workspace<'a>(&'a self, sandbox: &'a Sandbox) -> &'a Path {
        self.config.workspace.as_ref().unwrap_or(&sandbox.workspace)
    }

    fn level(&self, sandbox: &Sandbox) -> Level {
        match sandbox.mode {
            Mode::ReadOnly => Level::L0,
            _ => self.config.forced.unwrap_or_else(|| self.probes.of(self.workspace(sandbox)).level()),
        }
    }
}
