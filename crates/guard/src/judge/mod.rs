//! Decides whether a call may run, from its measured stakes and, where those leave a doubt, the model's word.

mod case;
mod config;
mod facts;
mod prompt;
mod verdicts;
mod wording;

use std::sync::Arc;

pub use case::{Case, Situation, Step};
pub use config::Config;

use crate::consent::Logbook;

/// What all cases under one config share.
pub struct Judge {
    config: Config,
    log: Arc<Logbook>,
    verdicts: verdicts::Verdicts,
}

impl Judge {
    pub fn new(config: Config, log: Arc<Logbook>) -> Self {
        Self { config, log, verdicts: verdicts::Verdicts::default() }
    }
}
