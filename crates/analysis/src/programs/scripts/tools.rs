//! Launchers that start another program, and the small tools that package scripts use in place of shell commands.

use base::paths::with_slashes;

use super::packages::Package;
use super::{in_directory, run_wrapped, system_shell};
use crate::model::pattern::Pattern;
use crate::model::{Args, Invocation, Outcome, Status, Word};
use crate::world::{GlobOptions, Links, World};

const PYTHON_RUNNER_OPTIONS: &str = "with with-requirements p python project directory C env-file extra group package \
    from spec n name prefix cwd e environment index";

pub fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    match program {
        "npx" | "pnpx" | "bunx" => run_package_program(world, call, call.args()),
        "uvx" => run_wrapped(world, call, &Args::parse_leading(call.args(), PYTHON_RUNNER_OPTIONS).operands),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi" | "pipx" | "conda" | "mamba" | "micromamba" => {
            run_in_environment(world, call)
        }
        "bundle" => run_wrapped(world, call, call.args().strip_prefix(&["exec".into()])?),
        "corepack" => run_wrapped(world, call, call.args()),
        "rimraf" | "del-cli" | "premove" => Some(remove(world, call, program)),
        "shx" => {
            let words = Args::parse_leading(call.args(), "").operands;
            let words: Vec<Word> = words.iter().flat_map(|word| expand(world, call, word, false)).collect();
            run_wrapped(world, call, &words)
        }
        "cross-env" | "cross-env-shell" => {
            let mut inner = call.clone();
            let settings =
                call.args().iter().map_while(|word| word.split_once('=').filter(|(name, _)| !name.contains(' ')));
            let count = settings.map(|(name, value)| inner.process.env.set(name, value.into())).count();
            let words = &call.args()[count..];
            if program == "cross-env" {
                run_wrapped(world, &inner, words)
            } else {
                Some(system_shell(world, &Word::join(words, " "), &inner))
            }
        }
        "npm-run-all" | "run-s" | "run-p" => run_all(world, call),
        "concurrently" => {
            for line in Args::parse(call.args(), "n names c prefix-colors p prefix s success").operands {
                system_shell(
                    world,
                    &line.strip_prefix("npm:").map_or(line.0.clone(), |name| format!("npm run {name}")),
                    call,
                );
            }
            Some(Outcome::unknown())
        }
        _ => None,
    }
}

/// `npx` and its kin, given the words after the subcommand.
pub fn run_package_program(world: &mut World, call: &Invocation, words: &[Word]) -> Option<Outcome> {
    let mut args = Args::parse_leading(words, "p package c call");
    if let Some(line) = args.value("c call") {
        return Some(system_shell(world, line, call));
    }
    let program = args.operands.first_mut()?;
    if let Some((name, _version)) = program.rsplit_once('@').filter(|(name, _)| !name.is_empty()) {
        *program = name.into();
    }
    if let Some((scope, name)) = program.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
        *program = if name == "cli" { scope } else { name }.into();
    }
    if args.operands.get(1).is_some_and(|word| word.as_str() == "--") {
        args.operands.remove(1);
    }
    run_wrapped(world, call, &args.operands)
}

fn run_in_environment(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let outer = Args::parse_leading(call.args(), PYTHON_RUNNER_OPTIONS);
    let mut args = Args::parse_leading(outer.operands.strip_prefix(&["run".into()])?, PYTHON_RUNNER_OPTIONS);
    if args.has("m module") {
        args.operands.splice(..0, ["python".into(), "-m".into()]);
    } else if args.operands.first().is_some_and(|first| first.ends_with(".py") || first.as_str() == "-") {
        args.operands.insert(0, "python".into());
    }
    let dir = args.value("directory cwd").or(outer.value("directory C")).map_or(".", Word::as_str);
    let call = in_directory(world, call, dir)?;
    run_wrapped(world, &call, &args.operands)
}

/// These tools expand wildcards themselves, since cmd does not.
fn expand(world: &mut World, call: &Invocation, word: &Word, dotfiles: bool) -> Vec<Word> {
    let wildcard = with_slashes(word);
    if Pattern::new(&wildcard).literal().is_some() {
        return vec![word.clone()];
    }
    world.glob(&call.process, &wildcard, GlobOptions { dotfiles, globstar: true, ignore_case: cfg!(windows) })
}

fn remove(world: &mut World, call: &Invocation, program: &str) -> Outcome {
    let args = Args::parse(call.args(), "impl tmp cwd");
    if args.has("h help version d dry-run") {
        return Outcome::unknown();
    }
    let mut doomed = Vec::new();
    let mut spared = Vec::new();
    for word in &args.operands {
        match word.strip_prefix('!').filter(|_| program == "del-cli") {
            Some(kept) => spared.extend(expand(world, call, &kept.into(), true)),
            None if args.has("G no-glob") => doomed.push(word.clone()),
            // rimraf did so by default up to version 3, and the version is not known.
            None => doomed.extend(expand(world, call, word, false)),
        }
    }
    for name in doomed.iter().filter(|name| !name.is_known() || !spared.contains(name)) {
        let place = world.find(&call.process, name, Links::Keep);
        world.remove(&place);
    }
    world.writes_as_told();
    Outcome::quiet(true).read_only()
}

fn run_all(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let package = Package::nearest(world, &call.process.cwd)?;
    let args = Args::parse(call.args(), "max-parallel npm-path");
    let goes_on = args.has("c continue-on-error p parallel") || call.words[0].ends_with("run-p");
    for task in &args.operands {
        let words: Vec<Word> = shlex::split(task)?.into_iter().filter(|word| word != "--").map(Word).collect();
        let (wanted, given) = words.split_first()?;
        let wildcard = Pattern::new(wanted);
        let is_wanted = |name: &&String| {
            wildcard.matches(name)
                && (wanted.contains("**") || name.matches(':').count() == wanted.matches(':').count())
        };
        for name in package.script_names().filter(is_wanted) {
            if package.run_script(world, call, name, given, true).status == Status::Failure && !goes_on {
                return Some(Outcome::quiet(false));
            }
        }
    }
    Some(Outcome::unknown())
}
