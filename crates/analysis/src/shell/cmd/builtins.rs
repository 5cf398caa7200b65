//! One command: cmd's own, or a program.

use super::parse::{
    is_delimiter, unquote, {self},
};
use super::{Cmd, Flow, Jump, spelling};
use crate::model::spelling::is_drive_root;
use crate::model::{Content, DoubtKind, HOLE, Invocation, Status, Word, is_batch_file};
use crate::world::windows::System;
use crate::world::{Kind, Links};

const HARMLESS: &[&str] = &["", "cls", "color", "title", "pause", "prompt", "ver", "vol", "verify", "break", "timeout"];

impl Cmd<'_, '_> {
    pub(super) fn simple(&mut self, text: &str) -> Flow {
        // A built-in's name needs no space after it: `rd/s`, `cd..`, `echo.`.
        let (name, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(text.len()));
        let name = name.to_ascii_lowercase();
        let glued = if matches!(name.as_str(), "cd" | "chdir" | "echo" | "goto" | "call") { "/.\\:(\"" } else { "/\"" };
        let ends =
            rest.chars().next().is_none_or(|next| is_delimiter(next) || (!name.is_empty() && glued.contains(next)));
        let lower = rest.trim().to_lowercase();
        self.status = match if ends { name.as_str() } else { "program" } {
            "echo" => {
                if !matches!(lower.as_str(), "on" | "off") {
                    self.stdout.append(format!("{}\r\n", rest.get(1..).unwrap_or(rest)).into());
                }
                // It leaves ERRORLEVEL as it was, yet `&&` goes on after it.
                self.status.or(Status::Unknown)
            }
            "cd" | "chdir" => self.change_directory(rest, false),
            "pushd" => {
                let before = self.process.cwd.clone();
                let status = self.change_directory(rest, true);
                self.directories.extend((status != Status::Failure).then_some(before));
                status
            }
            "popd" => self.directories.pop().map(|dir| self.process.cwd = dir).is_some().into(),
            "set" => self.set(rest.trim_start()),
            "setlocal" => {
                self.locals.push((self.process.clone(), self.delayed));
                self.delayed = lower.contains("enabledelayed") || (self.delayed && !lower.contains("disabledelayed"));
                Status::Success
            }
            "endlocal" => self.locals.pop().map(|outer| (self.process, self.delayed) = outer).is_some().into(),
            "shift" => {
                if let Some(args) = self.args.as_mut().filter(|args| args.len() > 1) {
                    args.remove(1);
                }
                self.status
            }
            "goto" => {
                let label = parse::words(lower.trim_start_matches(':')).first().map_or("", |label| label).to_owned();
                return Err(if label == "eof" { Jump::Return } else { Jump::Label(label) });
            }
            "exit" => {
                if let Some(code) = parse::words(lower.trim_start_matches("/b")).first() {
                    self.status = code.parse::<i64>().ok().map(|code| code == 0).into();
                }
                return Err(if lower.starts_with("/b") { Jump::Return } else { Jump::Exit });
            }
            "call" => return self.call(rest),
            "start" => self.start(rest),
            name if HARMLESS.contains(&name) => self.status.or(Status::Unknown),
            name => self.file_command(name, rest).unwrap_or_else(|| self.program(text)),
        };
        Ok(())
    }

    fn change_directory(&mut self, text: &str, changes_drive: bool) -> Status {
        let text = text.trim();
        let has_switch = text.get(..3).is_some_and(|switch| switch.eq_ignore_ascii_case("/d "));
        let name = unquote(if has_switch { text[3..].trim() } else { text });
        if name.is_empty() {
            self.stdout.append(format!("{}\r\n", self.process.cwd.display()).into());
            return Status::Success;
        }
        let dir = System::Windows.find(self.world, &self.process, &name, Links::Follow);
        if dir.is(Kind::Dir) == Some(false) {
            return Status::Failure;
        }
        // Without `/d`, cmd only remembers a directory on another drive, and stays where it is.
        let [here, there] = [".", &name].map(|path| System::Windows.full_path(&self.process, path).root);
        if !changes_drive && !has_switch && here != there && is_drive_root(&here) && is_drive_root(&there) {
            return Status::Success;
        }
        self.world.note_directory(&dir.path);
        self.process.cwd = dir.path.clone();
        dir.is(Kind::Dir).into()
    }

    fn set(&mut self, text: &str) -> Status {
        let switch = text.get(..2).filter(|switch| switch.starts_with('/'));
        let text = text[switch.map_or(0, str::len)..].trim_start();
        let text = text.strip_prefix('"').map_or(text, |rest| rest.rsplit_once('"').map_or(rest, |(inner, _)| inner));
        match text.split_once('=') {
            Some((name, _)) if switch.is_some() => {
                let name = spelling(&self.process, name.trim_end_matches([' ', '+', '-', '*', '/']));
                self.process.env.set(&name, Word::unknown());
            }
            Some((name, "")) => self.process.env.unset(&spelling(&self.process, name)),
            Some((name, value)) => self.process.env.set(&spelling(&self.process, name), value.into()),
            None => self.stdout.append(Content::unknown()),
        }
        Status::Success
    }

    /// A first argument in quotes is the window's title.
    fn start(&mut self, text: &str) -> Status {
        let outer = self.process.clone();
        let mut titled = false;
        let mut words = parse::words(text).into_iter();
        while let Some(word) = words.next() {
            if word.eq_ignore_ascii_case("/d") {
                self.change_directory(words.next().unwrap_or_default(), true);
            } else if word.starts_with('"') && !titled {
                titled = true;
            } else if !word.starts_with('/') {
                // It runs in a window of its own, so its `exit` or `goto` does not reach this script.
                let _ = self.call(&text[word.as_ptr().addr() - text.as_ptr().addr()..]);
                break;
            }
        }
        self.process = outer;
        Status::Unknown
    }

    fn program(&mut self, text: &str) -> Status {
        let word = parse::words(text).first().copied().unwrap_or_default();
        let line = text.split_once(word).map_or("", |(_, line)| line);
        let mut name = unquote(word);
        if name.trim_matches(HOLE).is_empty() {
            self.world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
            return Status::Unknown;
        } else if is_drive_root(&name) {
            return self.change_directory(&name, true);
        }
        // cmd looks in the working directory first, and tries the extensions of batch files.
        if self.world.may_look() && !name.contains("node_modules") {
            for file in ["", ".bat", ".cmd"].map(|extension| format!("{name}{extension}")) {
                let place = System::Windows.find(self.world, &self.process, &file, Links::Follow);
                if place.kind == Kind::File && is_batch_file(&place.word()) {
                    name = place.word().0;
                    break;
                }
            }
        }
        let call = Invocation::new(vec![Word(name)], &self.process);
        let outcome = self.programs.start(
            self.world,
            &Invocation { stdin: self.stdin.clone(), output: self.output, ..call },
            line,
        );
        self.stdout.append(outcome.stdout);
        outcome.status
    }
}
