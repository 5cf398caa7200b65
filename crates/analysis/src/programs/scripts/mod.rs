//! Programs that run other code: interpreters, package scripts and make.

mod code;
mod interpreters;
mod make;
mod one_liners;
mod packages;
mod tools;

pub use code::run_hosted;

use crate::model::{Invocation, Outcome, Script, Shell, Word};
use crate::programs;
use crate::world::{Kind, Links, World};

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let unversioned = program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    match unversioned {
        "python" | "pythonw" | "pypy" | "py" => interpreters::python(world, call),
        "node" | "nodejs" | "tsx" | "ts-node" | "deno" => interpreters::javascript(world, unversioned, call),
        "perl" | "ruby" => one_liners::run(world, unversioned, call),
        "npm" | "pnpm" | "yarn" | "bun" => packages::run(world, unversioned, call),
        "make" | "gmake" | "mingw32-make" => Some(make::run(world, call)),
        _ => tools::run(world, program, call),
    }
}

/// Follows a line in the shell that `system()` and npm use.
fn system_shell(world: &mut World, line: &str, call: &Invocation) -> Outcome {
    run_line(world, if cfg!(windows) { Shell::Cmd } else { Shell::Bash }, line, call)
}

fn run_line(world: &mut World, shell: Shell, line: &str, call: &Invocation) -> Outcome {
    let script = Script { stdin: call.stdin.clone(), output: call.output, ..Script::new(line) };
    programs::run_script(world, shell, &script, &mut call.process.clone())
}

/// As one word for [`system_shell`].
fn quote(word: &str) -> String {
    if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\"\""))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Follows `words` as the program that a wrapper starts.
fn run_wrapped(world: &mut World, call: &Invocation, words: &[Word]) -> Option<Outcome> {
    (!words.is_empty()).then(|| programs::run(world, &call.with_words(words.to_vec())))
}

/// `call` as it would be in the folder `name`. `None` if there is certainly no such folder.
fn in_directory(world: &mut World, call: &Invocation, name: &str) -> Option<Invocation> {
    let dir = world.find(&call.process, name, Links::Follow);
    let mut moved = call.clone();
    world.note_directory(&dir.path);
    moved.process.cwd = dir.path.clone();
    (dir.is(Kind::Dir) != Some(false)).then_some(moved)
}
