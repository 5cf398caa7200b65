//! The config of the row `brain-kit`.

use std::env;
use std::path::{self, PathBuf};

use base::config::{Fields, RowConfig};
use base::paths;

use super::Level;

const POLICIES: &[(&str, Option<Level>)] = &[
    ("auto", None),
    ("force-l0", Some(Level::L0)),
    ("l0", Some(Level::L0)),
    ("readonly", Some(Level::L0)),
    ("force-l1", Some(Level::L1)),
    ("l1", Some(Level::L1)),
    ("workspace", Some(Level::L1)),
    ("force-l2", Some(Level::L2)),
    ("l2", Some(Level::L2)),
    ("full", Some(Level::L2)),
];

#[derive(Clone, Debug)]
pub struct Config {
    /// The level that `policy` puts in place of the probes.
    pub forced: Option<Level>,
    /// One root for all sessions, instead of each one's own.
    pub workspace: Option<PathBuf>,
    pub state_path: Option<PathBuf>,
    pub warn: bool,
    pub restrict_to_workspace: bool,
    pub scaffold: bool,
}

impl RowConfig for Config {
    const ROW: &'static str = "brain-kit";

    fn from_fields(fields: &mut Fields) -> Self {
        let home = env::home_dir().unwrap_or_default();
        let mut path = |key| fields.string(key).map(|text| paths::expand_home(text.trim(), &home));
        let workspace = path("workspace");
        let state_path = path("statePath");
        // dsh-brain-kit's description had two more spellings, which users' config may hold.
        let by_other_spellings = fields.bool("estrictToWorkspace", true) & !fields.bool("allowOutside", false);
        Self {
            forced: fields.choice("policy", POLICIES),
            workspace: workspace.and_then(|workspace| path::absolute(workspace).ok()),
            state_path,
            warn: fields.bool("warn", true),
            restrict_to_workspace: fields.bool("restrictToWorkspace", by_other_spellings),
            scaffold: fields.bool("scaffold", false),
        }
    }
}
