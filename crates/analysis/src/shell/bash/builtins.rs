//! The builtins that change the shell itself. Those that only print or test are ordinary programs to us.

use std::path::PathBuf;

use base::paths;

use super::{Bash, Jump};
use crate::model::{Args, HOLE, Output, Status, Word};
use crate::world::{Kind, Links, ScriptFile};

/// Files that only set an environment up. Following them would drown a command in their own unknowns.
const SETUP_FILES: &[&str] = &[
    "/activate",
    "/conda.sh",
    "/mamba.sh",
    "/nvm.sh",
    "/sdkman-init.sh",
    "/.cargo/env",
    "/.bashrc",
    "/.bash_profile",
    "/.profile",
    "/.zshrc",
    "/etc/profile",
];
/// The same for programs whose output is evaluated, as in `eval "$(pyenv init -)"`.
const SETUP_WORDS: &[&str] =
    &[" init", " hook", " env", "shellenv", "ssh-agent", "completion", " activate", "dircolors"];

impl Bash<'_, '_> {
    pub(super) fn builtin(&mut self, words: &[Word]) -> Option<Status> {
        let args = &words[1..];
        let number = args.first().and_then(|first| first.parse::<u32>().ok());
        Some(match words[0].as_str() {
            "cd" => {
                let args = Args::parse_leading(args, "");
                self.change_directory(args.operands.first(), if args.has("P") { Links::Follow } else { Links::Keep })
            }
            "pushd" => {
                let left = self.state.process.cwd.clone();
                let target = args.first().cloned().unwrap_or_else(Word::unknown);
                let status = self.change_directory(Some(&target), Links::Keep);
                self.state.directory_stack.extend((status != Status::Failure).then_some(left));
                status
            }
            "popd" => self.state.directory_stack.pop().map(|cwd| self.state.process.cwd = cwd).is_some().into(),
            "exit" | "return" => {
                self.jump = Some(if words[0].as_str() == "exit" { Jump::Exit } else { Jump::Return });
                if args.is_empty() { self.state.status } else { number.map(|code| code == 0).into() }
            }
            "break" | "continue" => {
                let levels = number.unwrap_or(1).max(1);
                self.jump =
                    Some(if words[0].as_str() == "break" { Jump::Break(levels) } else { Jump::Continue(levels) });
                Status::Success
            }
            "set" => self.set(args),
            "shopt" => self.shopt(&Args::parse(args, "")),
            "shift" => self.shift(number.unwrap_or(1) as usize),
            "unset" => {
                Args::parse(args, "").operands.iter().for_each(|name| self.state.unset(name));
                Status::Success
            }
            "read" => self.read(args),
            "mapfile" | "readarray" => self.read_array(args),
            "getopts" if !self.state.args.first().is_some_and(|first| first.starts_with(['-', HOLE])) => {
                self.state.set("OPTIND", vec!["1".into()]);
                Status::Failure
            }
            "getopts" => {
                for name in ["OPTARG", "OPTIND"].into_iter().chain(args.get(1).map(Word::as_str)) {
                    self.state.set(name, vec![Word::unknown()]);
                }
                Status::Unknown
            }
            "printf" if args.len() > 1 && args[0].as_str() == "-v" => {
                let call = [&words[..1], &args[2..]].concat();
                let (status, printed) = self.capture(Output::Read, |bash| bash.call_program(call));
                self.state.set(&args[1], vec![printed.text]);
                status
            }
            "let" => args.iter().fold(Status::Failure, |_, expression| self.is_nonzero(expression)),
            "eval" => self.evaluate_text(&Word::join(args, " ")),
            "source" | "." => self.source(args),
            "trap" => self.trap(&Args::parse_leading(args, "").operands),
            "command" if args.first().is_some_and(|flag| flag.eq_ignore_ascii_case("-v")) => {
                self.call_program([&["which".into()], &args[1..]].concat())
            }
            "command" | "builtin" | "exec" => {
                let call = Args::parse_leading(args, "a").operands;
                let replaces_shell = words[0].as_str() == "exec" && !call.is_empty();
                let status = if call.is_empty() {
                    Status::Success
                } else {
                    self.nested(Status::Unknown, |bash| bash.call_program(call))
                };
                self.jump = self.jump.or(replaces_shell.then_some(Jump::Exit));
                status
            }
            "wait" | "alias" | "unalias" | "hash" | "umask" | "ulimit" | "disown" | "jobs" | "dirs" => Status::Success,
            _ => return None,
        })
    }

    fn change_directory(&mut self, operand: Option<&Word>, links: Links) -> Status {
        let target = match operand.map(Word::as_str) {
            None => self.state.get("HOME").unwrap_or_default(),
            Some("-") => self.state.get("OLDPWD").unwrap_or_else(Word::unknown),
            Some(target) => target.into(),
        };
        if target.is_empty() {
            return Status::Success;
        }
        // bash takes `..` off the path as written, not off where its links lead, except under `-P`.
        let logical = if target.starts_with(HOLE) {
            PathBuf::from(target.as_str())
        } else if links == Links::Follow {
            self.world.find(&self.state.process, &target, links).path
        } else {
            paths::normalize(&self.world.join(&self.state.process, &target))
        };
        let logical = if logical.as_os_str().is_empty() { Word::unknown().0.into() } else { logical };
        let place = self.world.at(&logical, Links::Follow);
        // An unread program may have made the folder. If the script stops otherwise, nothing is lost by presuming so.
        let checked = self.tested || self.state.options.exit_on_error;
        let status = match place.kind {
            Kind::Dir => Status::Success,
            Kind::Unknown => Status::Unknown,
            Kind::Missing | Kind::Unreachable if checked && self.world.ran_unknown => {
                self.world.make_dir(&place).and(Status::Unknown)
            }
            _ => Status::Failure,
        };
        if status != Status::Failure {
            self.world.note_directory(&place.path);
            let left = std::mem::replace(&mut self.state.process.cwd, logical);
            self.state.set("OLDPWD", vec![left.as_path().into()]);
        }
        status
    }

    pub(super) fn set(&mut self, args: &[Word]) -> Status {
        let mut rest = args.iter();
        while let Some(arg) = rest.next() {
            let Some(letters) = arg.strip_prefix(['-', '+']).filter(|letters| *letters != "-") else {
                self.state.args = (arg.as_str() != "--").then_some(arg).into_iter().chain(rest).cloned().collect();
                break;
            };
            for letter in letters.chars() {
                let options = &mut self.state.options;
                let name = if letter == 'o' { rest.next().map_or("", Word::as_str) } else { "" };
                *match (letter, name) {
                    ('e', _) | (_, "errexit") => &mut options.exit_on_error,
                    ('u', _) | (_, "nounset") => &mut options.unset_is_error,
                    ('C', _) | (_, "noclobber") => &mut options.no_clobber,
                    ('f', _) | (_, "noglob") => &mut options.no_glob,
                    ('a', _) | (_, "allexport") => &mut options.export_all,
                    (_, "pipefail") => &mut options.pipefail,
                    _ => continue,
                } = arg.starts_with('-');
            }
        }
        Status::Success
    }

    fn shopt(&mut self, args: &Args) -> Status {
        let Some(switch) = args.last_of("s u") else { return Status::Unknown };
        if switch == "s" && args.operands.iter().any(|name| name.as_str() == "extglob") {
            self.enable_extglob();
        }
        for name in &args.operands {
            let options = &mut self.state.options;
            *match name.as_str() {
                "nocasematch" => &mut options.match_any_case,
                "dotglob" => &mut options.glob.dotfiles,
                "globstar" => &mut options.glob.globstar,
                "nocaseglob" => &mut options.glob.ignore_case,
                "nullglob" => &mut options.null_glob,
                "failglob" => &mut options.fail_glob,
                _ => continue,
            } = switch == "s";
        }
        Status::Success
    }

    /// bash reads a whole line before it runs any of it, so a pattern on this same line is a syntax error.
    fn enable_extglob(&mut self) {
        let may_be_on = self.state.process.env.get("BASHOPTS").is_some();
        if !may_be_on && self.program.line_needs_extglob(self.statement.start) {
            self.jump = Some(Jump::Exit);
        } else {
            // There it lasts to a persistent shell's next command.
            self.state.process.env.set("BASHOPTS", Word::unknown());
        }
    }

    fn shift(&mut self, count: usize) -> Status {
        let args = &mut self.state.args;
        // An unknown word may be any number of them, so it is never used up.
        let known = args.iter().take(count).take_while(|arg| arg.is_known()).count();
        if known == args.len() && count > known {
            return Status::Failure;
        }
        args.drain(..known);
        Status::Success
    }

    fn trap(&mut self, operands: &[Word]) -> Status {
        let Some((action, signals)) = operands.split_first() else { return Status::Success };
        if signals.iter().any(|signal| signal.eq_ignore_ascii_case("EXIT") || signal.as_str() == "0") {
            self.state.exit_trap = (action.as_str() != "-").then(|| action.clone());
        } else if signals.iter().any(|signal| matches!(signal.as_str(), "ERR" | "DEBUG" | "RETURN"))
            && action.as_str() != "-"
        {
            // Any unread program may fail, so the handler counts as run.
            let earlier = self.state.exit_trap.take().unwrap_or_default();
            self.state.exit_trap = Some(Word::join([action, &earlier], "\n"));
        }
        Status::Success
    }

    fn evaluate_text(&mut self, text: &Word) -> Status {
        let statement = &self.program.text[self.statement.clone()];
        if text.trim() == Word::unknown().as_str() {
            if SETUP_WORDS.iter().any(|word| statement.contains(word)) && !statement.contains("://") {
                return self.set_up_environment();
            }
            self.state.process.env.open = true;
        }
        self.run_nested(text)
    }

    fn set_up_environment(&mut self) -> Status {
        self.world.may_write();
        self.state.process.env.open = true;
        Status::Unknown
    }

    fn source(&mut self, args: &[Word]) -> Status {
        let Some((name, args)) = args.split_first() else { return Status::Failure };
        if SETUP_FILES.iter().any(|ending| format!("/{}", name.as_str()).ends_with(ending)) {
            return self.set_up_environment();
        }
        let file = self.world.find(&self.state.process, name, Links::Follow);
        let file = if matches!(name.as_str(), "/dev/stdin" | "-") {
            return self.evaluate_text(&self.stdin.text.clone());
        } else {
            file
        };
        if matches!(self.world.node(&file), Some(crate::model::Node::File(content)) if content.text == Word::unknown())
        {
            return self.evaluate_text(&Word::unknown());
        }
        let text = match self.world.read_script(&file) {
            ScriptFile::Text(text) => text,
            ScriptFile::Missing => return Status::Failure,
            ScriptFile::Opaque => return self.set_up_environment(),
        };
        let outer_args = (!args.is_empty()).then(|| std::mem::replace(&mut self.state.args, args.to_vec()));
        let outer_source = self.state.source_name.replace(name.clone());
        let status = self.run_nested(&text);
        self.jump.take_if(|jump| *jump == Jump::Return);
        self.state.source_name = outer_source;
        self.state.args = outer_args.unwrap_or_else(|| std::mem::take(&mut self.state.args));
        status
    }
}
