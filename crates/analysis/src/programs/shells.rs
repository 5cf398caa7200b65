//! Starting a POSIX shell, and running a file by its path.

use crate::model::{Args, Content, Invocation, Outcome, Script, Word, program_name};
use crate::shell::bash;
use crate::world::{Links, ScriptFile, World};

/// Launchers that packages install. They are known by their name, and their text says nothing.
const INSTALLED_IN: &[&str] = &["/usr/", "/bin/", "/sbin/", "/opt/", "/snap/", "/nix/"];
const LAUNCHER_FOLDERS: &[&str] =
    &["node_modules/.bin/", "env/bin/", "env/Scripts/", "/shims/", ".local/bin/", ".cargo/bin/", "vendor/bin/"];
const BUILD_WRAPPERS: &[&str] = &["gradlew", "mvnw", "configure"];

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    matches!(program, "sh" | "bash" | "dash" | "zsh" | "ksh" | "ash" | "fish").then(|| start(world, call))
}

fn start(world: &mut World, call: &Invocation) -> Outcome {
    let args = Args::parse_leading(call.args(), "o O rcfile init-file");
    if args.has("n version help") {
        return Outcome::unknown().read_only();
    }
    let (text, file, operands, stdin) = match args.operands.split_first() {
        Some((text, rest)) if args.has("c") => {
            (text.0.clone(), rest.first().cloned(), rest.get(1..).unwrap_or_default(), call.stdin.clone())
        }
        Some((name, rest)) if !args.has("s") && !matches!(name.as_str(), "-" | "/dev/stdin") => {
            let place = world.find(&call.process, name, Links::Follow);
            match world.read_script(&place) {
                ScriptFile::Text(text) => (text, Some(name.clone()), rest, call.stdin.clone()),
                ScriptFile::Missing => return missing(world),
                ScriptFile::Opaque => return super::unknown(world, call),
            }
        }
        _ => (call.stdin.text.0.clone(), None, &args.operands[..], Content::default()),
    };
    let options = args.options.iter().filter(|(name, _)| name.len() == 1);
    let options: Vec<Word> = options
        .flat_map(|(name, value)| [Some(format!("-{name}").into()), value.clone().filter(|_| name == "o")])
        .flatten()
        .collect();
    let script = Script { text: &text, file, args: operands, stdin, output: call.output };
    let mut process = call.process.clone();
    if args.has("O") {
        process.env.set("BASHOPTS", Word::unknown());
    }
    world.enter_script(&text, |world| bash::run(world, &super::Known, &script, &mut process, &options))
}

/// Something unread may have made the file, so what follows `&&` is still looked at.
fn missing(world: &World) -> Outcome {
    if world.ran_unknown { Outcome::unknown() } else { Outcome::quiet(false) }
}

/// Runs a script that is named by its path, with the interpreter that its first line or its extension asks for.
pub(super) fn run_file(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let name = &call.words[0];
    let installed = INSTALLED_IN.iter().any(|folder| name.starts_with(folder))
        || LAUNCHER_FOLDERS.iter().any(|folder| name.contains(folder));
    let for_windows = [".ps1", ".bat", ".cmd", ".exe"].iter().any(|extension| name.to_lowercase().ends_with(extension));
    if !name.contains(std::path::is_separator)
        || (installed && !name.ends_with(".sh"))
        || for_windows
        || BUILD_WRAPPERS.contains(&program)
    {
        return None;
    }
    let place = world.find(&call.process, name, Links::Follow);
    let text = match world.read_script(&place) {
        ScriptFile::Text(text) => text,
        ScriptFile::Missing => return Some(missing(world)),
        ScriptFile::Opaque => return None,
    };
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!")).map(str::split_whitespace);
    let mut words: Vec<Word> = shebang.into_iter().flatten().map(Word::from).collect();
    match words.first_mut() {
        Some(interpreter) => *interpreter = program_name(interpreter).into(),
        None => words.push(match program.rsplit('.').next() {
            Some("py") => "python".into(),
            Some("js" | "mjs" | "cjs") => "node".into(),
            _ => "sh".into(),
        }),
    }
    Some(super::run_each(world, [call.with_words([&words, &call.words[..]].concat())]))
}
