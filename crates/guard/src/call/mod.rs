//! One tool call that may change files. Review, the breaker and the vault share it, so it is analysed once.

mod excerpt;
mod forecast;
mod launch;
mod patterns;
mod rules;
mod spans;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use analysis::{Analysis, Process, Request, Shell};
use base::paths;
pub(crate) use excerpt::excerpt;
pub use forecast::forecast;
pub use launch::{Launch, PersistentShell};
pub use rules::Rules;

use crate::Settings;

const COMMAND_ARGUMENTS: &[&str] = &["command", "cmd", "script", "commandLine", "command_line", "commandText"];
/// How the lines of `apply_patch` that name a file begin.
const PATCH_HEADERS: &[&str] = &["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Who makes a call.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub session: String,
    /// The session of the person behind a subagent, or else `session`.
    pub root_session: String,
    /// The turn of the root session.
    pub turn: Option<u32>,
    pub call_id: Option<String>,
}

/// A call as DSH presents it.
#[derive(Default)]
pub struct Input {
    pub caller: Caller,
    pub tool: String,
    /// Those that are text.
    pub arguments: HashMap<String, String>,
    pub workspace: PathBuf,
    /// Where the session stands, which relative paths start from.
    pub cwd: PathBuf,
    pub launch: Launch,
}

pub enum Action {
    Shell {
        shell: Shell,
        process: Process,
        persistent: Option<PersistentShell>,
    },
    /// Code or keystrokes that are not analysed, and may do anything.
    Program,
    /// A stock tool that writes these files and no others.
    Write(Vec<PathBuf>),
}

pub struct Call {
    pub caller: Caller,
    pub tool: String,
    /// The command, the program, or the names of the files written.
    pub text: String,
    pub action: Action,
    pub workspace: PathBuf,
    pub settings: Arc<Settings>,
    rules: Arc<Rules>,
    /// `None` inside if the analysis failed, after which the command counts as an unknown program.
    analysis: OnceLock<Option<Analysis>>,
    approved: AtomicBool,
}

impl Call {
    /// `None` for a tool that we do not follow. It touches no disk.
    pub fn new(input: Input, rules: Arc<Rules>, settings: Arc<Settings>) -> Option<Self> {
        let Input { caller, tool, arguments, workspace, cwd, launch } = input;
        let argument = |name: &str| arguments.get(name).filter(|value| !value.trim().is_empty()).map(String::as_str);
        let writes = |names: Vec<&str>| {
            (names.join(" "), Action::Write(names.iter().map(|name| paths::normalize(&cwd.join(name))).collect()))
        };
        let (text, action) = match tool.as_str() {
            name if rules.is_shell_tool(name) => {
                let command = COMMAND_ARGUMENTS.iter().find_map(|name| argument(name))?;
                let workdir = ["workdir", "cwd"].into_iter().find_map(argument).filter(|_| launch.persistent.is_none());
                let process = launch.process(paths::normalize(&cwd.join(workdir.unwrap_or_default())));
                let shell = launch::shell_of(name, launch.pwsh_path.as_deref());
                (command.to_owned(), Action::Shell { shell, process, persistent: launch.persistent })
            }
            "run_code" => (argument("code")?.to_owned(), Action::Program),
            "terminal_send" => (argument("text")?.to_owned(), Action::Program),
            "write" | "edit" => writes(vec![argument("file_path")?]),
            "str_replace_editor" if argument("command")? != "view" => writes(vec![argument("path")?]),
            "apply_patch" => writes(patched_files(argument("input")?)),
            _ => return None,
        };
        Some(Self {
            caller,
            tool,
            text,
            action,
            workspace,
            settings,
            rules,
            analysis: OnceLock::new(),
            approved: AtomicBool::new(false),
        })
    }

    /// Analyses a shell command the first time it is asked, which may touch the disk.
    pub fn analysis(&self) -> Option<&Analysis> {
        let Action::Shell { shell, process, .. } = &self.action else { return None };
        let analyse = || {
            let patterns = self.rules.allowed.clone();
            let find = move |text: &str| patterns.find_all(text);
            let request = Request::new(&self.text, *shell, process.clone(), self.workspace.clone());
            self.settings.analyse(Request { allowed: Some(&find), ..request })
        };
        self.analysis.get_or_init(|| catch_unwind(AssertUnwindSafe(analyse)).ok()).as_ref()
    }

    pub fn may_write(&self) -> bool {
        self.analysis().is_none_or(|analysis| !analysis.read_only)
    }

    /// Whether it has been analysed already, and leaves no trace: not on disk, nor in a shell that lives on.
    pub fn is_known_inert(&self) -> bool {
        matches!(self.action, Action::Shell { persistent: None, .. })
            && matches!(self.analysis.get(), Some(Some(analysis)) if analysis.read_only)
    }

    /// Whether it may change files that nobody can name beforehand.
    pub fn runs_programs(&self) -> bool {
        !matches!(self.action, Action::Write(_)) && self.may_write()
    }

    /// Where a shell command starts.
    pub fn cwd(&self) -> Option<&PathBuf> {
        if let Action::Shell { process, .. } = &self.action { Some(&process.cwd) } else { None }
    }

    /// Whether what the call destroys has been agreed to: by a person, or as the agent's own files.
    pub fn is_approved(&self) -> bool {
        self.approved.load(Ordering::Relaxed)
    }

    pub fn approve(&self) {
        self.approved.store(true, Ordering::Relaxed);
    }

    /// Notes where the call left a persistent shell. `output` is `None` if the call failed.
    pub fn ran(&self, output: Option<&str>) {
        if let (Action::Shell { process, persistent: Some(shell), .. }, Some(analysis)) =
            (&self.action, self.analysis())
        {
            shell.advance(process, &analysis.process_after, output);
        }
    }
}

fn patched_files(patch: &str) -> Vec<&str> {
    let named =
        patch.lines().filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header)));
    named.map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use base::config::{Fields, RowConfig};
    use serde_json::Value;

    use super::*;

    fn action(tool: &str, argument: (&str, &str), pwsh_path: Option<&str>) -> Option<Action> {
        let input = Input {
            tool: tool.into(),
            arguments: [(argument.0.into(), argument.1.into())].into(),
            cwd: "/project".into(),
            launch: Launch { pwsh_path: pwsh_path.map(str::to_owned), ..Launch::default() },
            ..Input::default()
        };
        let settings = Arc::new(Settings::read(&Value::Null).config);
        Some(
            Call::new(input, Arc::new(Fields::read("review", &Value::Null, Rules::from_fields).config), settings)?
                .action,
        )
    }

    #[test]
    fn the_shell_follows_from_the_tool_and_the_program_behind_it() {
        let old = Some(r"C:\Windows\System32\WindowsPowerShell\v1.0\PowerShell.EXE");
        for (tool, path, expected) in [
            ("win_bash", old, Shell::Bash),
            ("pwsh", Some(r"C:\Program Files\PowerShell\7\pwsh.exe"), Shell::Pwsh),
            ("pwsh", old, Shell::Powershell),
            ("run_CMD", None, Shell::Cmd),
            ("exec", None, Shell::NATIVE),
        ] {
            let found = action(tool, ("command", "x"), path);
            assert!(matches!(found, Some(Action::Shell { shell, .. }) if shell == expected), "{tool}");
        }
    }

    #[test]
    fn a_patch_names_every_file_that_it_touches_and_a_view_writes_none() {
        let patch = "*** Begin Patch\r\n*** Update File: a b.md\r\n*** Move to: sub/../c.md\r\n+*** Add File: no\r\n*** Delete File: 稿.md\r\n";
        let Some(Action::Write(files)) = action("apply_patch", ("input", patch), None) else { panic!("no write") };
        assert_eq!(files, ["a b.md", "c.md", "稿.md"].map(|name| PathBuf::from("/project").join(name)));
        assert!(action("str_replace_editor", ("command", "view"), None).is_none());
    }
}
