//! From a tool's name and arguments to what the call does. Nothing here touches the disk.

use std::path::{Path, PathBuf};

use analysis::{Process, Shell};
use base::paths;

use super::tools::{self, Arguments, Intent};
use super::{Launch, PersistentShell, Rules, Shells, launch};

const COMMAND_ARGUMENTS: &[&str] = &["command", "cmd", "script", "commandLine", "command_line", "commandText"];
const DIRECTORY_ARGUMENTS: &[&str] = &["workdir", "cwd"];

pub enum Action {
    Shell {
        shell: Shell,
        process: Process,
        persistent: Option<PersistentShell>,
    },
    /// A JavaScript program of `run_code`.
    Code {
        process: Process,
    },
    /// A stock tool that writes these files and no others.
    Write(Vec<PathBuf>),
    /// Any other tool, which may do anything. These are the paths that its arguments could mean.
    Unknown {
        named: Vec<PathBuf>,
    },
}

/// What a call changes about a terminal, once it has run.
pub(super) enum TerminalChange {
    Opens(Process),
    Types { id: String, pending: String },
}

pub(super) struct Reading {
    /// The command, the program, or the names of the files.
    pub text: String,
    pub action: Action,
    /// What a tool that is no shell is known to do to `subjects`.
    pub intent: Intent,
    pub subjects: Vec<PathBuf>,
    pub terminal: Option<TerminalChange>,
}

impl Reading {
    fn of(text: impl Into<String>, action: Action) -> Self {
        Self { text: text.into(), action, intent: Intent::Unstated, subjects: Vec::new(), terminal: None }
    }
}

pub(super) struct Reader<'a> {
    pub tool: &'a str,
    pub arguments: &'a Arguments,
    /// Where the session stands.
    pub cwd: &'a Path,
    pub launch: &'a Launch,
    pub shells: &'a Shells,
}

impl Reader<'_> {
    /// `None` for a call that writes nothing, since the host will refuse it or it only looks.
    pub fn read(&self, rules: &Rules) -> Option<Reading> {
        Some(match self.tool {
            tool if rules.is_shell_tool(tool) && self.first_of(COMMAND_ARGUMENTS).is_some() => self.shell_command()?,
            "run_code" => Reading::of(self.argument("code")?, Action::Code { process: self.process_in(None) }),
            "terminal_open" => self.terminal_open(),
            "terminal_send" => self.terminal_send()?,
            "write" => self.write(self.argument("file_path")?, Intent::Overwrite),
            "edit" => self.write(self.argument("file_path")?, Intent::Unstated),
            "str_replace_editor" if self.argument("command")? == "view" => return None,
            "str_replace_editor" => self.write(self.argument("path")?, Intent::Unstated),
            _ => self.unknown_tool(),
        })
    }

    fn shell_command(&self) -> Option<Reading> {
        let shell = launch::shell_of(self.tool, self.launch.pwsh_path.as_deref());
        let persistent = self.launch.is_persistent.then(|| self.shells.named(self.tool));
        let process = match &persistent {
            Some(shell) => shell.process().unwrap_or_else(|| self.process_in(None)),
            None if shell == Shell::Bash => self.process_in(self.first_of(DIRECTORY_ARGUMENTS)),
            None => self.launch.process(self.lexical(self.first_of(DIRECTORY_ARGUMENTS).unwrap_or_default())),
        };
        Some(Reading::of(self.first_of(COMMAND_ARGUMENTS)?, Action::Shell { shell, process, persistent }))
    }

    fn terminal_open(&self) -> Reading {
        let process = self.launch.process(self.lexical(self.argument("cwd").unwrap_or_default()));
        Reading { terminal: Some(TerminalChange::Opens(process)), ..Reading::of("", Action::Write(Vec::new())) }
    }

    fn terminal_send(&self) -> Option<Reading> {
        let id = self.argument("sessionId")?;
        let typing = self.shells.typing(id, self.arguments.get("text")?, self.argument("submit") != Some("false"));
        let state = self.shells.named(id);
        let process = state.process().unwrap_or_else(|| {
            let mut lost = self.process_in(None);
            lost.forget();
            lost
        });
        let shell = launch::terminal_shell(self.launch.pwsh_path.as_deref());
        let reading = Reading::of(typing.entered, Action::Shell { shell, process, persistent: Some(state) });
        Some(Reading {
            terminal: Some(TerminalChange::Types { id: id.to_owned(), pending: typing.pending }),
            ..reading
        })
    }

    fn write(&self, name: &str, intent: Intent) -> Reading {
        let file = self.as_host_resolves(name);
        Reading { intent, subjects: vec![file.clone()], ..Reading::of(name, Action::Write(vec![file])) }
    }

    fn unknown_tool(&self) -> Reading {
        let locate = |texts: &[String]| texts.iter().map(|text| tools::locate(text, self.cwd)).collect();
        let declared = tools::declared_paths(self.arguments);
        let action = Action::Unknown { named: locate(&tools::possible_paths(self.arguments)) };
        if let Some(sql) = tools::sql_of(self.tool, self.arguments) {
            return Reading { intent: Intent::Query, ..Reading::of(sql, action) };
        }
        Reading {
            intent: Intent::of(self.tool),
            subjects: locate(&declared),
            ..Reading::of(declared.join(" "), action)
        }
    }

    fn process_in(&self, directory: Option<&str>) -> Process {
        self.launch.process(self.as_host_resolves(directory.unwrap_or_default()))
    }

    /// A `..` stays where the host leaves it to the file system, which follows a link before it.
    fn as_host_resolves(&self, path: &str) -> PathBuf {
        let leaves_to_system = self.launch.follows_links_first && !cfg!(windows);
        if leaves_to_system { self.cwd.join(path).components().collect() } else { self.lexical(path) }
    }

    fn lexical(&self, path: &str) -> PathBuf {
        paths::normalize(&self.cwd.join(path))
    }

    fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name).filter(|value| !value.trim().is_empty()).map(String::as_str)
    }

    fn first_of(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.argument(name))
    }
}
