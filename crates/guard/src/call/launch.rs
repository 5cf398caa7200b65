//! The shell, the directory and the variables that DSH will really give a command.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use analysis::{Analysis, Process, Shell};
use parking_lot::Mutex;

/// DSH withholds a variable whose name has one of these in it, or begins with `DSH_`.
const WITHHELD: &[&str] = &["KEY", "PASSWORD", "SECRET", "TOKEN"];
const ADDED: &[(&str, &str)] = &[("NO_COLOR", "1"), ("TERM", "dumb"), ("PAGER", "cat"), ("GIT_PAGER", "cat")];
/// What DSH's persistent shells append to their output.
const RESET_NOTE: &str = " shell was reset; the next ";
/// The last line starts with one of these and gives the exit code. The first is left out for 0.
const EXIT_NOTES: [&str; 2] = ["[exit code: ", "[Command finished with exit code "];

#[derive(Default)]
pub struct Launch {
    /// The `DSH_*` variables of this call.
    pub variables: HashMap<String, String>,
    /// The program behind DSH's `pwsh` tool, which falls back to Windows PowerShell.
    pub pwsh_path: Option<String>,
    /// The tool keeps one shell from call to call.
    pub is_persistent: bool,
    /// The host leaves `..` in a path to the file system, as DSH 0.2 does.
    pub follows_links_first: bool,
}

impl Launch {
    pub(super) fn process(&self, cwd: PathBuf) -> Process {
        let inherited = Process::inherited(cwd);
        let is_passed_on = |name: &str| {
            let name = name.to_uppercase();
            !name.starts_with("DSH_") && !WITHHELD.iter().any(|word| name.contains(word))
        };
        let kept =
            inherited.env.iter().filter(|(name, _)| is_passed_on(name)).map(|(name, value)| (name, value.as_str()));
        let given = self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let variables = kept.chain(ADDED.iter().copied()).chain(given);
        Process {
            env: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            cwd: inherited.cwd,
        }
    }
}

pub(super) fn shell_of(tool: &str, pwsh_path: Option<&str>) -> Shell {
    let tool = tool.to_lowercase();
    let endings =
        [("bash", Shell::Bash), ("pwsh", Shell::Pwsh), ("powershell", Shell::Powershell), ("cmd", Shell::Cmd)];
    let shell = endings.iter().find(|(ending, _)| tool.ends_with(ending)).map_or(Shell::NATIVE, |(_, shell)| *shell);
    let is_old = pwsh_path.is_some_and(|path| path.to_lowercase().trim_end_matches(".exe").ends_with("powershell"));
    if shell == Shell::Pwsh && is_old { Shell::Powershell } else { shell }
}

/// DSH's terminals run PowerShell on Windows, and bash elsewhere.
pub(super) fn terminal_shell(pwsh_path: Option<&str>) -> Shell {
    shell_of(if cfg!(windows) { "pwsh" } else { "bash" }, pwsh_path)
}

/// Where a shell stands that lives from call to call. It is empty while the shell is new.
#[derive(Clone, Default)]
pub struct PersistentShell(Arc<Mutex<Option<Process>>>);

impl PersistentShell {
    pub(super) fn at(process: Process) -> Self {
        Self(Arc::new(Mutex::new(Some(process))))
    }

    pub(super) fn process(&self) -> Option<Process> {
        self.0.lock().clone()
    }

    /// Takes over what the analysis knows of the shell, given how the command ended. A terminal tells no exit code.
    pub(super) fn advance(&self, before: &Process, analysis: &Analysis, output: Option<&str>, is_terminal: bool) {
        let Some(output) = output.filter(|output| !output.contains(RESET_NOTE)) else {
            *self.0.lock() = None;
            return;
        };
        let is_confirmed = !is_terminal && succeeded(output);
        let mut after = if is_confirmed { &analysis.process_after_success } else { &analysis.process_after }.clone();
        // Code that was not read may have set more variables.
        after.env.open = true;
        if after.cwd != before.cwd && !after.cwd.is_dir() {
            after.forget();
        }
        *self.0.lock() = Some(after);
    }
}

fn succeeded(output: &str) -> bool {
    let last_line = output.trim_end().lines().next_back().unwrap_or_default();
    EXIT_NOTES.iter().find_map(|note| last_line.strip_prefix(note)).is_none_or(|code| code == "0]")
}
