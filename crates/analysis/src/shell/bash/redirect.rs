//! Redirections. A file is emptied before its command starts, which is why `sort a > a` loses `a`.

use rable::{Node, NodeKind};

use super::Bash;
use super::expand::raw;
use super::lexer::Quoting;
use crate::model::{Content, Output, Status, Word};
use crate::world::{Kind, Links, Place};

#[derive(Default)]
struct Streams {
    stdin: Option<Content>,
    /// `Some(None)` sends the output somewhere that keeps nothing.
    stdout: Option<Option<Place>>,
}

impl Bash<'_, '_> {
    /// Runs `command` under `redirects`, unless one of them fails.
    pub(super) fn redirected(&mut self, redirects: &[Node], command: impl FnOnce(&mut Self) -> Status) -> Status {
        let mut streams = Streams::default();
        for redirect in redirects {
            if self.stopped() || self.open(redirect, &mut streams).is_none() {
                return Status::Failure;
            }
        }
        let outer_stdin = streams.stdin.map(|stdin| std::mem::replace(&mut self.stdin, stdin));
        let status = match streams.stdout {
            None => command(self),
            Some(None) => self.capture(Output::Ignored, command).0,
            Some(Some(file)) => {
                let (status, printed) = self.capture(Output::Stored, command);
                self.world.fill(&file.path, printed);
                status
            }
        };
        if let Some(stdin) = outer_stdin {
            self.stdin = stdin;
        }
        status
    }

    fn open(&mut self, redirect: &Node, streams: &mut Streams) -> Option<()> {
        let (operator, target, descriptor) = match &redirect.kind {
            NodeKind::HereDoc { content, quoted: true, .. } => {
                streams.stdin = Some(self.program.unmask(content).into_owned().into());
                return Some(());
            }
            NodeKind::HereDoc { content, .. } => {
                streams.stdin = Some(self.expand_whole(content, Quoting::Heredoc).text.into());
                return Some(());
            }
            NodeKind::Redirect { op, target, fd, .. } => (op.as_str(), raw(target), *fd),
            _ => return Some(()),
        };
        if operator == "<<<" {
            let text = Word(self.expand_text(target).0 + "\n");
            streams.stdin = Some(Content { text, carries: self.state.substituted.clone().into() });
            return Some(());
        }
        let is_stdout = matches!(descriptor, -1 | 1);
        let duplicates = operator.ends_with('-')
            || operator == "<&"
            || (operator == ">&" && target.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit()));
        if duplicates {
            if is_stdout && operator.starts_with('>') && target != "1" {
                streams.stdout = Some(None);
            }
            return Some(());
        }

        // A target that expands to no word, or to several, is an error.
        let [name] = <[Word; 1]>::try_from(self.expand(target)).ok().filter(|_| !self.stopped())?;
        if operator.starts_with('<') {
            let file = self.world.find(&self.state.process, &name, Links::Follow);
            if operator == "<>" {
                self.world.append(&file, Content::unknown());
            }
            if descriptor <= 0 {
                streams.stdin =
                    Some(if name.as_str() == "/dev/null" { Content::default() } else { self.world.read(&file) });
            }
            return (file.exists() != Some(false) || operator == "<>" || self.world.ran_unknown).then_some(());
        }
        let file = if matches!(name.as_str(), "/dev/null" | "/dev/stderr") {
            None
        } else {
            Some(self.open_for_writing(&name, operator, is_stdout)?)
        };
        if is_stdout && name.as_str() != "/dev/stdout" {
            streams.stdout = Some(file);
        }
        Some(())
    }

    fn open_for_writing(&mut self, name: &Word, operator: &str, is_stdout: bool) -> Option<Place> {
        let mut file = self.world.find(&self.state.process, name, Links::Follow);
        if file.kind == Kind::Unreachable && self.world.ran_unknown {
            // An unread program may have made the folder, and then the command does run.
            file.kind = Kind::Missing;
        }
        let first = if is_stdout { Content::default() } else { Content::unknown() };
        let status = match operator {
            ">>" | "&>>" => self.world.append(&file, first),
            ">" | "&>" if self.state.options.no_clobber && file.kind == Kind::File => Status::Failure,
            _ => self.world.write(&file, first),
        };
        (status != Status::Failure).then_some(file)
    }
}
