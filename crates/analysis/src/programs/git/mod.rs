//! git, followed against a model of the repository.

mod commands;
mod context;
mod pathspec;
mod revision;
mod untracked;
mod work_tree;

use std::collections::HashSet;

use base::messages::one_line;
use commands::{Class, Command};
use context::{Git, Step, Stop};

use crate::model::{Args, Content, DoubtKind, EffectKind, Invocation, Outcome, Output, Process, Script, Shell, Word};
use crate::programs::run_script;
use crate::world::git::{
    Config, Found, Id, Repositories, Source, Survey, config_key, discover, git_dir_at, global_config,
};
use crate::world::{Links, World};

/// Git takes any unambiguous beginning of a long option. These are the ones that decide whether anything is lost.
const DECISIVE_OPTIONS: [&str; 7] = ["hard", "force", "delete", "mirror", "dry-run", "discard-changes", "abort"];

/// What comes before the subcommand.
pub struct Globals {
    process: Process,
    config: Config,
    git_dir: Option<Word>,
    work_tree: Option<Word>,
    literal_pathspecs: bool,
}

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    if program == "git-filter-repo" {
        return run(world, "git", &call.with_words([&["git".into(), "filter-repo".into()], call.args()].concat()));
    }
    if program != "git" {
        return None;
    }
    let leading = Args::parse_leading(call.args(), "C c git-dir work-tree namespace config-env");
    let Some((name, words)) = leading.operands.split_first().filter(|_| !leading.has("h help v version")) else {
        return Some(Outcome::unknown().read_only());
    };
    let globals = Globals::read(world, &leading, &call.process);
    let Some(command) = commands::find(name) else { return Some(alias(world, call, &globals, name, words)) };
    let mut args = Args::parse(words, command.valued);
    for (option, _) in args.options.iter_mut().filter(|(option, _)| option.len() > 2) {
        if let Some(full) = DECISIVE_OPTIONS.iter().find(|full| full.starts_with(option.as_str())) {
            *option = (*full).to_owned();
        }
    }
    if args.has("help") || words == ["-h".into()] {
        return Some(Outcome::unknown().read_only());
    }
    Some(follow(world, call, globals, &command, words, &args))
}

impl Globals {
    fn read(world: &mut World, leading: &Args, process: &Process) -> Self {
        let mut process = process.clone();
        for dir in leading.values("C").filter(|dir| !dir.is_empty()) {
            process.cwd = world.find(&process, dir, Links::Follow).path;
            world.note_directory(&process.cwd);
        }
        let setting = |text: &Word| {
            let (key, value) = text.split_once('=').unwrap_or((text, "true"));
            (config_key(key), value.to_owned())
        };
        let given = |option: &str, variable: &str| {
            leading
                .value(option)
                .cloned()
                .or_else(|| process.env.get(variable).filter(|_| process.env.contains(variable)))
        };
        Self {
            config: leading.values("c").map(setting).collect(),
            git_dir: given("git-dir", "GIT_DIR"),
            work_tree: given("work-tree", "GIT_WORK_TREE"),
            literal_pathspecs: leading.has("literal-pathspecs"),
            process,
        }
    }

    fn locate(&self, world: &mut World) -> Found {
        Repositories::budget(world);
        if world.at(&self.process.cwd, Links::Follow).exists() == Some(false) {
            return Found::Nothing;
        }
        let found = match &self.git_dir {
            Some(git_dir) => {
                let place = world.find(&self.process, git_dir, Links::Follow);
                git_dir_at(world, &place)
            }
            None => discover(world, &self.process.cwd),
        };
        let Found::Checkout(at, top) = found else { return found };
        let is_bare = world.repositories.checkout(at).work_tree.is_none();
        let top = match &self.work_tree {
            Some(dir) => Some(world.find(&self.process, dir, Links::Follow).path),
            None if self.git_dir.is_some() && !is_bare => Some(world.at(&self.process.cwd, Links::Follow).path),
            None => top,
        };
        Found::Checkout(at, top)
    }
}

fn follow(
    world: &mut World,
    call: &Invocation,
    globals: Globals,
    command: &Command,
    words: &[Word],
    args: &Args,
) -> Outcome {
    let class = (command.class)(args);
    // Every command that can show a diff takes `--output`.
    if let Some(name) = args.value("output").filter(|_| matches!(class, Class::Reads)) {
        let file = world.find(&globals.process, name, Links::Follow);
        world.write(&file, Content::unknown());
    }
    if let Some(kind) = class.effect() {
        world.note_effect(kind, format!("{} {}", command.name, Word::join(&args.operands, " ")).trim_end());
    }
    let simulated = match class {
        Class::Reads => !world.screening() && call.output != Output::Ignored,
        Class::Tests | Class::Writes | Class::Switches => !world.screening(),
        Class::Overwrites | Class::Discards | Class::DiscardsRemote => world.may_look(),
    };
    let result =
        if simulated { simulate(world, call, globals, command, words, args, class) } else { Err(Stop::Unknown) };
    // Any other command that writes may run a hook, and changes files in the git directory.
    let only_removes = command.name == "clean" && result.is_ok();
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(Stop::Refused) => Outcome::quiet(false),
        Err(Stop::Unknown) => {
            match class {
                Class::Discards => doubt_discard(world, command.name),
                Class::DiscardsRemote => {
                    commands::doubt_remote(world, args.operands.first().map_or("origin", Word::as_str))
                }
                _ => {}
            }
            Outcome::unknown()
        }
    };
    if only_removes || matches!(class, Class::Reads | Class::Tests) { outcome.read_only() } else { outcome }
}

fn doubt_discard(world: &mut World, command: &str) {
    world.doubt(DoubtKind::UnknownTree, text!(git::unknown_discard, command = one_line(command)));
}

fn simulate(
    world: &mut World,
    call: &Invocation,
    globals: Globals,
    command: &Command,
    words: &[Word],
    args: &Args,
    class: Class,
) -> Step<Outcome> {
    let run = match command.run {
        commands::Run::Anywhere(run) => return run(world, &globals, args),
        commands::Run::Inside(run) => run,
        commands::Run::Unmodelled => return Err(Stop::Unknown),
    };
    let (at, top) = match globals.locate(world) {
        Found::Checkout(at, top) => (at, top),
        Found::Nothing => return Err(Stop::Refused),
        Found::Unknown => return Err(Stop::Unknown),
    };
    let mut git = Git { world, call, globals: &globals, words, at, top, class, vague: false };
    if matches!(git.repository().source, Source::Made(_))
        && git.repository().incomplete
        && git.repository().refs.is_empty()
    {
        // A fresh clone from a server has nothing of its own to lose.
        return if class == Class::DiscardsRemote { Err(Stop::Unknown) } else { Ok(Outcome::unknown()) };
    }
    if class.effect() == Some(EffectKind::DiscardGitState) {
        prepare_discard(&mut git);
    }
    let before = git.world.exempt().then(|| roots(git.world));
    let result = run(&mut git, args);
    if let Some(before) = before {
        let after = roots(git.world);
        git.world.repositories.forgiven.extend(before.difference(&after));
        git.checkout().index_forgiven |= class == Class::Discards;
    }
    result
}

/// Has the checkpoint hold the git directory, and notes whether the command has backed it up by now.
fn prepare_discard(git: &mut Git) {
    let git_dir = git.repository().place.clone();
    let place = git.world.at(&git_dir, Links::Follow);
    git.world.note_target(&place);
    if git.repository().copied_in_time.is_none() {
        git.repository().copied_in_time = Some(Survey::of(git.world).has_copy_of(&git_dir));
    }
}

fn roots(world: &World) -> HashSet<Id> {
    world.repositories.all.iter().flat_map(|repository| repository.roots()).map(|(_, id)| id).collect()
}

/// A name that git does not know is an alias, or else another program.
fn alias(world: &mut World, call: &Invocation, globals: &Globals, name: &Word, words: &[Word]) -> Outcome {
    if !name.is_known() {
        world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
    }
    if !world.may_look() {
        return Outcome::unknown();
    }
    let key = config_key(&format!("alias.{}", name.as_str()));
    let (stored, top) = match globals.locate(world) {
        Found::Checkout(at, top) => (world.repositories.all[at.repository].config.get(&key).cloned(), top),
        _ => (None, None),
    };
    let given = globals.config.get(&key).or(world.repositories.global_config.get(&key)).cloned();
    let Some(definition) = given.or(stored).or_else(|| global_config().remove(&key)) else {
        return super::unknown(world, call);
    };
    if let Some(code) = definition.strip_prefix('!') {
        let mut process = globals.process.clone();
        process.cwd = top.unwrap_or(process.cwd);
        let text = if words.is_empty() { code.to_owned() } else { format!("{code} \"$@\"") };
        let script = Script { args: words, stdin: call.stdin.clone(), output: call.output, ..Script::new(&text) };
        return run_script(world, Shell::Bash, &script, &mut process);
    }
    let expansion: Vec<Word> = shlex::split(&definition).unwrap_or_default().into_iter().map(Word).collect();
    let before = &call.words[..call.words.len() - words.len() - 1];
    super::run(world, &call.with_words([before, &expansion, words].concat()))
}
