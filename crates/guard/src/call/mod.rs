//! One tool call that may change files. Review, the breaker and the vault share it, so it is analysed once.

mod action;
mod excerpt;
mod forecast;
mod launch;
mod patterns;
mod rules;
mod shells;
mod spans;
mod tools;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Component, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub use action::Action;
use action::{Reader, Reading, TerminalChange};
use analysis::{Analysis, Process, Request, Shell};
use base::paths;
pub(crate) use excerpt::excerpt;
pub use forecast::forecast;
pub use launch::{Launch, PersistentShell};
pub use rules::Rules;
pub use shells::Shells;
pub use tools::Arguments;
use tools::Intent;

use crate::Settings;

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
    pub arguments: Arguments,
    /// The session's project.
    pub workspace: PathBuf,
    /// Where the session stands, which relative paths start from. It may be outside the project.
    pub cwd: PathBuf,
    pub launch: Launch,
    pub shells: Shells,
}

pub struct Call {
    pub caller: Caller,
    pub tool: String,
    /// The command, the program, or the names of the files.
    pub text: String,
    pub action: Action,
    pub workspace: PathBuf,
    pub settings: Arc<Settings>,
    session_dir: PathBuf,
    intent: Intent,
    subjects: Vec<PathBuf>,
    terminal: Option<TerminalChange>,
    shells: Shells,
    rules: Arc<Rules>,
    start: OnceLock<Process>,
    analysis: OnceLock<Analysis>,
    approved: AtomicBool,
}

impl Call {
    /// `None` for a tool that is known to need no guard. It touches no disk.
    pub fn new(input: Input, rules: Arc<Rules>, settings: Arc<Settings>) -> Option<Self> {
        let Input { caller, tool, arguments, workspace, cwd, launch, shells } = input;
        if tools::needs_no_guard(&tool) || settings.read_only_tools.is_match(&tool) {
            return None;
        }
        let reader = Reader { tool: &tool, arguments: &arguments, cwd: &cwd, launch: &launch, shells: &shells };
        let Reading { text, action, intent, subjects, terminal } = reader.read(&rules)?;
        Some(Self {
            caller,
            tool,
            text,
            action,
            workspace,
            settings,
            session_dir: cwd,
            intent,
            subjects,
            terminal,
            shells,
            rules,
            start: OnceLock::new(),
            analysis: OnceLock::new(),
            approved: AtomicBool::new(false),
        })
    }

    /// Analyses a command or a program the first time it is asked, which may touch the disk.
    pub fn analysis(&self) -> Option<&Analysis> {
        let process = self.process()?;
        let analyse = || {
            let patterns = self.rules.allowed.clone();
            let find = move |text: &str| patterns.find_all(text);
            let request = |shell| Request {
                allowed: Some(&find),
                ..Request::new(&self.text, shell, process.clone(), self.workspace.clone())
            };
            match self.action {
                Action::Shell { shell, .. } => self.settings.analyse(request(shell)),
                _ => self.settings.analyse_program(request(Shell::NATIVE)),
            }
        };
        let survive = || catch_unwind(AssertUnwindSafe(analyse)).unwrap_or_else(|_| Analysis::failed(process.clone()));
        Some(self.analysis.get_or_init(survive))
    }

    /// The directory and the variables that a command or a program starts with. It may touch the disk.
    pub fn process(&self) -> Option<&Process> {
        let (Action::Shell { process, .. } | Action::Code { process }) = &self.action else { return None };
        Some(self.start.get_or_init(|| {
            let climbs = process.cwd.components().any(|part| part == Component::ParentDir);
            Process { cwd: if climbs { paths::real(&process.cwd) } else { process.cwd.clone() }, ..process.clone() }
        }))
    }

    /// Where a command or a program starts.
    pub fn cwd(&self) -> Option<&PathBuf> {
        self.process().map(|process| &process.cwd)
    }

    /// The existing files and folders that a tool without a command is known to overwrite or delete.
    pub fn destroyed_paths(&self) -> Vec<PathBuf> {
        let subjects = self.subjects.iter();
        match self.intent {
            Intent::Unstated | Intent::Query => Vec::new(),
            Intent::Overwrite => subjects.filter(|path| path.is_file()).map(|path| paths::real(path)).collect(),
            // Deleting a link loses nothing that it points to.
            Intent::Delete => {
                subjects.filter(|path| path.exists() && !path.is_symlink()).map(|path| paths::real(path)).collect()
            }
        }
    }

    /// Whether it hands its text to a database tool, as SQL.
    pub fn is_query(&self) -> bool {
        self.intent == Intent::Query
    }

    pub fn may_write(&self) -> bool {
        match &self.action {
            Action::Write(files) => !files.is_empty(),
            _ => !self.runs_as_read() || self.analysis().is_none_or(|analysis| !analysis.read_only),
        }
    }

    /// Whether the analysis can know all that it does. Keys may go to a program that is running in the terminal, and
    /// an MCP server has a shell and a folder of its own.
    pub fn runs_as_read(&self) -> bool {
        self.terminal.is_none() && !self.is_mcp()
    }

    /// Whether it has been analysed already, and leaves no trace: not on disk, nor in a shell that lives on.
    pub fn is_known_inert(&self) -> bool {
        matches!(self.action, Action::Shell { persistent: None, .. })
            && !self.is_mcp()
            && self.analysis.get().is_some_and(|analysis| analysis.read_only)
    }

    fn is_mcp(&self) -> bool {
        self.tool.starts_with("mcp__")
    }

    /// Whether it may change files that nobody can name beforehand.
    pub fn runs_programs(&self) -> bool {
        !matches!(self.action, Action::Write(_)) && self.may_write()
    }

    /// Whether what the call destroys has been agreed to: by a person, by the config, or as the agent's own files.
    pub fn is_approved(&self) -> bool {
        self.approved.load(Ordering::Relaxed)
    }

    pub fn approve(&self) {
        self.approved.store(true, Ordering::Relaxed);
    }

    /// Notes where the call left a shell that lives on. `output` is what that shell printed, or a new terminal's id.
    /// It is `None` if the call failed.
    pub fn ran(&self, output: Option<&str>) {
        match (&self.terminal, output) {
            (Some(TerminalChange::Opens(process)), Some(id)) => self.shells.open_terminal(id, process.clone()),
            (Some(TerminalChange::Types { id, pending }), _) => self.shells.leave_on_line(id, pending),
            _ => {}
        }
        if let (Action::Shell { process, persistent: Some(shell), .. }, Some(analysis)) =
            (&self.action, self.analysis())
        {
            shell.advance(process, analysis, output, self.terminal.is_some());
        }
    }
}

#[cfg(test)]
mod tests {
    use analysis::Shell;
    use base::config::{Fields, RowConfig};
    use serde_json::{Value, json};

    use super::*;

    fn action(tool: &str, argument: (&str, &str), pwsh_path: Option<&str>) -> Option<Action> {
        let input = Input {
            tool: tool.into(),
            arguments: [(argument.0.into(), argument.1.into())].into(),
            cwd: "/project".into(),
            launch: Launch { pwsh_path: pwsh_path.map(str::to_owned), ..Launch::default() },
            ..Input::default()
        };
        let settings = Arc::new(Settings::read(&json!({ "readOnlyTools": ["mcp__notes__read_*"] })).config);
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
            ("mcp__desktop__execute_command", None, Shell::NATIVE),
        ] {
            let found = action(tool, ("command", "x"), path);
            assert!(matches!(found, Some(Action::Shell { shell, .. }) if shell == expected), "{tool}");
        }
    }

    #[test]
    fn every_tool_may_write_unless_it_is_known_not_to() {
        let Some(Action::Unknown { named }) = action("mcp__notes__tidy", ("in", r#"["a b.md"]"#), None) else {
            panic!("an unknown tool is not followed")
        };
        assert_eq!(named, [PathBuf::from("/project").join("a b.md")]);
        for tool in ["grep", "fsx_delete", "mcp__Notes__read_note", "str_replace_editor"] {
            assert!(action(tool, ("command", "view"), None).is_none(), "{tool}");
        }
    }
}
