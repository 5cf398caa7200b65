//! What the analysis is asked.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Process;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    /// PowerShell 7.
    Pwsh,
    /// Windows PowerShell 5.1.
    Powershell,
    Cmd,
}

impl Shell {
    /// The shell that DSH gives an agent on this system.
    pub const NATIVE: Self = if cfg!(windows) { Self::Pwsh } else { Self::Bash };
}

/// Finds the byte ranges of a script that the user's allow patterns match.
pub type AllowPatterns = dyn Fn(&str) -> Vec<Range<usize>> + Sync;

/// Lists the vault's folders. It reads the disk, so it is called only for a command that clears a folder.
pub type VaultFolders<'a> = dyn Fn() -> Vec<PathBuf> + Sync + 'a;

pub struct Request<'a> {
    pub command: &'a str,
    pub shell: Shell,
    /// The directory and variables that the command starts with.
    pub process: Process,
    pub workspace: PathBuf,
    /// A simple command that overlaps a match is exempt, short of a wipe.
    pub allowed: Option<&'a AllowPatterns>,
    /// Removing one of these is a wipe.
    pub vault_folders: &'a VaultFolders<'a>,
}

impl<'a> Request<'a> {
    /// With no allow patterns and no vault.
    pub fn new(command: &'a str, shell: Shell, process: Process, workspace: PathBuf) -> Self {
        Self { command, shell, process, workspace, allowed: None, vault_folders: &Vec::new }
    }
}
