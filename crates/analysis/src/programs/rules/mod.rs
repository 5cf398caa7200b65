//! Rule packs, for programs that have no code of their own here.

mod host;
mod library;
mod local;
mod pack;
mod pattern;
mod remote;

use base::messages::{Text, one_line};
pub(super) use host::{HostSources, address_in, env_file, host_of, is_loopback};
use library::UserRules;
use pack::{Rule, RuleKind};

use crate::model::{DoubtKind, EffectKind, Invocation, Outcome, Settings, Word, program_name};
use crate::world::{Links, World};

/// How many words of a command stand for what it acts on, where no host is known.
const MAX_SUBJECT_WORDS: usize = 4;

/// A rule only adds a doubt or a change. The call still goes on to the family that knows the program.
pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let user = UserRules::cached(world.settings);
    let launched = launched(program, call.args());
    let readings = [Some((program, call.args())), launched.as_ref().map(|(name, args)| (name.as_str(), *args))];
    for (program, args) in readings.into_iter().flatten() {
        let built_in: Vec<&Rule> = library::built_in(program);
        let rules = user.rules.iter().chain(built_in).filter(|rule| rule.covers(program));
        let mut read = |name: &str| {
            let file = world.find(&call.process, name, Links::Follow);
            if world.may_look() { world.read(&file).text } else { Word::default() }
        };
        let matching: Vec<&Rule> = rules.filter(|rule| rule.matches(args, &call.stdin.text, &mut read)).collect();
        for local in matching.iter().filter_map(|rule| rule.local.as_ref()) {
            local.apply(world, &call.process, args);
        }
        // The first of the others, but a certain one before any.
        let doubting = matching.into_iter().filter(|rule| rule.local.is_none());
        if let Some(rule) = doubting.min_by_key(|rule| !rule.is_certain(args)) {
            let (kind, host) = match rule.kind {
                RuleKind::Remote => (DoubtKind::Remote, rule.host.find(world, call)),
                RuleKind::Device => (DoubtKind::Device, None),
            };
            doubt_remote(world, kind, rule.is_certain(args), host, rule.reason.clone(), rule.safer.clone());
        }
    }
    remote::run(world, program, call)
}

/// What is wrong with the user's packs, read afresh. A bad pack or rule is left out, and the rest apply.
pub fn problems(settings: &Settings) -> Vec<Text> {
    UserRules::load(settings).problems.clone()
}

/// The tool that an interpreter starts, with its arguments, as in `python manage.py flush`.
fn launched<'a>(program: &str, args: &'a [Word]) -> Option<(String, &'a [Word])> {
    let interpreter = program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    if !matches!(
        interpreter,
        "python" | "py" | "php" | "ruby" | "node" | "bundle" | "sail" | "symfony" | "yarn" | "pnpm"
    ) {
        return None;
    }
    let at = args.iter().position(|word| !word.starts_with('-') && word.as_str() != "exec")?;
    Some((program_name(&args[at]), &args[at + 1..]))
}

/// Records destruction that no checkpoint covers, and says so.
pub(super) fn doubt_remote(
    world: &mut World,
    kind: DoubtKind,
    certain: bool,
    host: Option<String>,
    reason: Text,
    safer: Text,
) {
    let reason = match &host {
        Some(host) => text!(rules::no_undo_on, reason = reason, host = one_line(host)),
        None => text!(rules::no_undo, reason = reason),
    };
    if kind == DoubtKind::Remote {
        let subject = host.unwrap_or_else(|| plain_words(&world.statement().text));
        world.note_effect(EffectKind::Remote, subject);
    }
    let raise = if certain { World::doubt_certain } else { World::doubt_with_advice };
    raise(world, kind, reason, Some(safer));
}

/// As in `kubectl delete pvc data`. Options, their values and addresses are left out, since they may hold a secret.
fn plain_words(statement: &str) -> String {
    let words: Vec<&str> = statement.split_whitespace().collect();
    let is_plain = |word: &str| word.chars().all(|letter| letter.is_alphanumeric() || "-_./".contains(letter));
    let follows_option = |at: usize| at > 0 && words[at - 1].starts_with('-') && !words[at - 1].contains('=');
    let kept = (0..words.len()).filter(|&at| is_plain(words[at]) && !words[at].starts_with('-') && !follows_option(at));
    let kept: Vec<&str> = kept.take(MAX_SUBJECT_WORDS).map(|at| words[at]).collect();
    if kept.is_empty() { Word::unknown().0 } else { kept.join(" ") }
}
