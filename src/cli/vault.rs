//! The vault's subcommands.

use super::{Context, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &Context) -> Outcome {
        match self {}
    }
}
