//! The command lines of cmd, PowerShell and WSL, and their script files.

use base64::Engine;

use crate::model::{DoubtKind, Invocation, Outcome, Script, Shell, Word, spelling};
use crate::world::windows::System;
use crate::world::{Links, ScriptFile, World};
use crate::{programs, shell};

/// The options of powershell.exe and pwsh that take a value: each with the shortest abbreviation that it accepts.
const VALUED_OPTIONS: &[(&str, &str)] = &[
    ("executionpolicy", "ex"),
    ("ep", "ep"),
    ("windowstyle", "w"),
    ("inputformat", "inp"),
    ("if", "if"),
    ("outputformat", "o"),
    ("of", "of"),
    ("version", "v"),
    ("configurationname", "config"),
    ("settingsfile", "settings"),
    ("psconsolefile", "psc"),
];

fn follow(world: &mut World, shell: Shell, call: &Invocation, script: Script) -> Outcome {
    let script = Script { stdin: call.stdin.clone(), output: call.output, ..script };
    programs::run_script(world, shell, &script, &mut call.process.clone())
}

fn follow_file(world: &mut World, shell: Shell, call: &Invocation, name: &str, args: &[Word]) -> Option<Outcome> {
    let name = cfg!(windows).then(|| spelling::from_posix(name)).flatten().unwrap_or_else(|| name.to_owned());
    let file = System::Windows.find(world, &call.process, &name, Links::Follow);
    match world.read_script(&file) {
        ScriptFile::Text(text) => {
            Some(follow(world, shell, call, Script { file: Some(file.word()), args, ..Script::new(&text) }))
        }
        ScriptFile::Missing => None,
        ScriptFile::Opaque => Some(Outcome::unknown()),
    }
}

fn unknown_code(world: &mut World) -> Outcome {
    world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
    Outcome::unknown()
}

/// A batch file's arguments keep their quotes, so it gets them as one word.
pub fn batch_file(world: &mut World, call: &Invocation, line: &str) -> Option<Outcome> {
    follow_file(world, Shell::Cmd, call, &call.words[0], &[line.into()])
}

pub fn cmd(world: &mut World, call: &Invocation, line: &str) -> Outcome {
    let lower = line.to_ascii_lowercase();
    let Some(at) = ["/c", "/k", "/r"].iter().filter_map(|switch| lower.find(switch)).min() else {
        return follow(world, Shell::Cmd, call, Script::new(&call.stdin.text));
    };
    let command = strip_outer_quotes(line[at + 2..].trim_start(), lower[..at].contains("/s"));
    let prelude = if lower[..at].contains("/v") && !lower[..at].contains("/v:off") { shell::cmd::DELAYED } else { "" };
    follow(world, Shell::Cmd, call, Script::new(&format!("{prelude}{command}")))
}

/// cmd drops a leading quote and the last one, wherever that is, unless the two enclose a program's name.
fn strip_outer_quotes(command: &str, always: bool) -> String {
    let Some((inner, after)) = command.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) else {
        return command.trim_start_matches('"').to_owned();
    };
    let first_word = inner.split(' ').next().unwrap_or_default();
    let is_program = |name: &str| [".exe", ".bat", ".cmd"].iter().any(|end| name.to_lowercase().ends_with(end));
    let names_program = is_program(inner)
        && first_word.contains(['\\', '/'])
        && !is_program(first_word)
        && !inner.contains(['"', '&', '<', '>', '(', ')', '@', '^', '|']);
    if names_program && !always { command.to_owned() } else { format!("{inner}{after}") }
}

pub fn powershell_file(world: &mut World, call: &Invocation) -> Outcome {
    follow_file(world, Shell::Pwsh, call, &call.words[0], call.args()).unwrap_or_else(|| Outcome::quiet(false))
}

pub fn powershell(world: &mut World, program: &str, call: &Invocation) -> Outcome {
    let edition = if program == "pwsh" { Shell::Pwsh } else { Shell::Powershell };
    let mut call = call.clone();
    let args = call.args().to_vec();
    let mut rest = args.as_slice();
    // A first operand is a file to pwsh, and a command to powershell.exe.
    let mut is_file = edition == Shell::Pwsh;
    while let [first, tail @ ..] = rest {
        let is_switch =
            first.starts_with('-') || first.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']));
        let name = first.trim_start_matches(['-', '/']).to_lowercase();
        if !is_switch || name.is_empty() {
            break;
        }
        let is = |full: &str, shortest: &str| full.starts_with(&name) && name.starts_with(shortest);
        rest = tail;
        if is("command", "c") || is("file", "f") || is("commandwithargs", "commandw") || is("cwa", "cwa") {
            is_file = name.starts_with('f');
            break;
        } else if is("encodedcommand", "e") || is("ec", "ec") {
            return match tail.first().and_then(|encoded| decode(encoded)) {
                Some(text) => follow(world, edition, &call, Script::new(&text)),
                None => unknown_code(world),
            };
        } else if let [dir, tail @ ..] = tail
            && (is("workingdirectory", "wo") || is("wd", "wd"))
        {
            call.process.cwd = System::Windows.find(world, &call.process, dir, Links::Follow).path;
            rest = tail;
        } else if VALUED_OPTIONS.iter().any(|(full, shortest)| is(full, shortest)) {
            rest = tail.get(1..).unwrap_or_default();
        }
    }
    match rest.split_first().filter(|(first, _)| first.as_str() != "-") {
        None => follow(world, edition, &call, Script::new(&call.stdin.text)),
        Some((file, args)) if is_file => {
            follow_file(world, edition, &call, file, args).unwrap_or_else(|| Outcome::quiet(false))
        }
        Some(_) => follow(world, edition, &call, Script::new(&Word::join(rest, " "))),
    }
}

fn decode(encoded: &str) -> Option<String> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded.trim()).ok()?;
    Some(encoding_rs::UTF_16LE.decode(&bytes).0.into_owned())
}

/// The working directory is shared with Linux. Its home and its variables are not.
pub fn wsl(world: &mut World, call: &Invocation) -> Outcome {
    let mut call = call.clone();
    call.process.env = crate::model::Environment::default();
    call.process.env.open = true;
    for name in ["HOME", "USERPROFILE"] {
        call.process.env.set(name, Word::unknown());
    }
    let args = call.args().to_vec();
    let mut rest = args.as_slice();
    while let [option, tail @ ..] = rest {
        match (option.as_str(), tail) {
            ("-e" | "--exec", [_, ..]) => return programs::run(world, &call.with_words(tail.to_vec())),
            ("--cd", [dir, tail @ ..]) => {
                let dir = spelling::from_posix(dir).unwrap_or_else(|| dir.0.clone());
                let dir = if dir.starts_with(['/', '~']) { Word::unknown() } else { Word(dir) };
                call.process.cwd = System::Windows.find(world, &call.process, &dir, Links::Follow).path;
                rest = tail;
            }
            ("-d" | "--distribution" | "-u" | "--user" | "--shell-type", [_, tail @ ..]) => rest = tail,
            ("~", _) => {
                call.process.cwd = Word::unknown().0.into();
                rest = tail;
            }
            ("--", _) => {
                rest = tail;
                break;
            }
            _ if option.starts_with('-') => return programs::unknown(world, &call),
            _ => break,
        }
    }
    let line = if rest.is_empty() { call.stdin.text.0.clone() } else { crate::model::command_line::join(rest) };
    follow(world, Shell::Bash, &call, Script::new(&line))
}
