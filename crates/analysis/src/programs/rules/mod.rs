//! Rule packs for programs whose effects cannot be measured here.

mod host;
mod library;
mod pack;
mod pattern;
mod remote;

use base::messages::{Text, one_line};
pub(super) use host::HostSources;
use library::UserRules;
use pack::RuleKind;

use crate::model::{DoubtKind, EffectKind, Invocation, Outcome, Settings, Word, program_name};
use crate::world::{Links, World};

/// A rule only adds a doubt. The call still goes on to the family that knows what it does to local files.
pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let user = UserRules::cached(world.settings);
    let launched = launched(program, call.args());
    let readings = [Some((program, call.args())), launched.as_ref().map(|(name, args)| (name.as_str(), *args))];
    for (program, args) in readings.into_iter().flatten() {
        let rules = user.rules.iter().chain(library::built_in(program)).filter(|rule| rule.covers(program));
        let mut read = |name: &str| {
            let file = world.find(&call.process, name, Links::Follow);
            if world.may_look() { world.read(&file).text } else { Word::default() }
        };
        let matching = rules.filter(|rule| rule.matches(args, &call.stdin.text, &mut read));
        // The first of them, but a certain one before any other.
        if let Some(rule) = matching.min_by_key(|rule| !rule.is_certain(args)) {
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
        world.note_effect(EffectKind::Remote, host.map_or_else(Word::unknown, Word));
    }
    let raise = if certain { World::doubt_certain } else { World::doubt_with_advice };
    raise(world, kind, reason, Some(safer));
}
