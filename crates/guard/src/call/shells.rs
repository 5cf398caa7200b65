//! The shells of one agent that live from call to call.

use std::collections::HashMap;
use std::sync::Arc;

use analysis::Process;
use parking_lot::Mutex;

use super::PersistentShell;

/// Ctrl-C and Ctrl-U, which discard the line that is being typed.
const LINE_ERASERS: [char; 2] = ['\u{3}', '\u{15}'];

/// By the name of a persistent shell's tool, or by a terminal's id.
#[derive(Clone, Default)]
pub struct Shells(Arc<Mutex<HashMap<String, LiveShell>>>);

#[derive(Default)]
struct LiveShell {
    state: PersistentShell,
    /// Typed into a terminal, and not yet entered.
    line: String,
}

/// What a terminal makes of some keystrokes.
#[derive(Debug, PartialEq, Eq)]
pub struct Typing {
    /// The lines that are entered, with what was typed before.
    pub entered: String,
    /// What then waits on the line.
    pub pending: String,
}

impl Shells {
    pub(super) fn named(&self, name: &str) -> PersistentShell {
        self.0.lock().entry(name.to_owned()).or_default().state.clone()
    }

    pub(super) fn open_terminal(&self, id: &str, process: Process) {
        self.0.lock().insert(id.to_owned(), LiveShell { state: PersistentShell::at(process), line: String::new() });
    }

    /// Changes nothing, since the call may yet be refused.
    pub(super) fn typing(&self, id: &str, keys: &str, submit: bool) -> Typing {
        let earlier = self.0.lock().get(id).map(|shell| shell.line.clone()).unwrap_or_default();
        let typed = format!("{earlier}{keys}{}", if submit { "\n" } else { "" }).replace("\r\n", "\n");
        let after_erasing = |line: &str| line.rsplit(LINE_ERASERS).next().unwrap_or_default().to_owned();
        let mut lines: Vec<String> = typed.split(['\n', '\r']).map(after_erasing).collect();
        let pending = lines.pop().unwrap_or_default();
        Typing { entered: lines.join("\n"), pending }
    }

    pub(super) fn leave_on_line(&self, id: &str, pending: &str) {
        pending.clone_into(&mut self.0.lock().entry(id.to_owned()).or_default().line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_typed_in_pieces_is_read_whole_unless_it_was_erased() {
        let shells = Shells::default();
        let typing = |entered: &str, pending: &str| Typing { entered: entered.into(), pending: pending.into() };
        assert_eq!(shells.typing("pty-1", "ls\rrm -rf ", false), typing("ls", "rm -rf "));
        shells.leave_on_line("pty-1", "rm -rf ");
        assert_eq!(shells.typing("pty-1", "notes", true), typing("rm -rf notes", ""));
        assert_eq!(shells.typing("pty-1", "\u{3}ls", true), typing("ls", ""));
        assert_eq!(shells.typing("pty-2", "notes", true), typing("notes", ""));
    }
}
