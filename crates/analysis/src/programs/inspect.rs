//! Programs that only look or print. Their output is worked out where a later part of the command may use it.

use std::path::Path;

use crate::model::pattern::Pattern;
use crate::model::{Args, Content, Invocation, MAX_SCRIPT_BYTES, Outcome, Output, PROGRAMS, Status, Word, escapes};
use crate::shell::test;
use crate::world::{Kind, Links, Place, World};

/// The options that every `ls` accepts.
const LS_OPTIONS: &str = "1 a A c C d F h i l L n p r R s S t u";
/// Enough answers for any prompt.
const YES_LINES: usize = 64;
const MAX_SEQUENCE: usize = 20_000;

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let words = call.args();
    let line = |text: Word| Outcome::printing(true, text.0 + "\n");
    let outcome = match program {
        "true" | ":" | "sleep" | "clear" | "sync" => Outcome::quiet(true),
        "false" => Outcome::quiet(false),
        "test" => Outcome::quiet(test::evaluate(world, &call.process, words)),
        "[" => Outcome::quiet(test::evaluate(world, &call.process, words.split_last().map_or(&[], |(_, inner)| inner))),
        "echo" => Outcome::printing(true, echo(words)),
        "printf" => Outcome::printing(true, printf(words.strip_prefix(&["--".into()]).unwrap_or(words))),
        "yes" => Outcome::printing(true, format!("{}\n", words.first().map_or("y", Word::as_str)).repeat(YES_LINES)),
        "pwd" if words.is_empty() => line(call.process.cwd.as_path().into()),
        "pwd" => line(world.find(&call.process, ".", Links::Follow).word()),
        "whoami" => line(call.process.env.get("USER").unwrap_or_else(Word::unknown)),
        "printenv" => match words {
            [name] => call.process.env.get(name).map_or(Outcome::quiet(false), line),
            _ => Outcome::unknown(),
        },
        // Only the program's name matters to us, so any folder will do.
        "which" => Outcome::printing(Status::Unknown, format!("/usr/bin/{}\n", words.last().map_or("", Word::as_str))),
        "date" if !Args::parse(words, "d date r").has("s set") => line(date(world, words)),
        "uname" if words.iter().all(|flag| flag.as_str() == "-s") && cfg!(unix) => {
            line(if cfg!(target_os = "macos") { "Darwin" } else { "Linux" }.into())
        }
        "uuidgen" => line(world.fresh_name().into()),
        "seq" => seq(words).map_or_else(Outcome::unknown, |text| Outcome::printing(true, text)),
        "dirname" => lines(Args::parse(words, "").operands.iter().map(dirname)),
        "basename" => {
            let args = Args::parse(words, "s suffix");
            match &args.operands[..] {
                [path, suffix] if !args.has("a s") => line(basename(path, suffix)),
                paths => {
                    lines(paths.iter().map(|path| basename(path, args.value("s suffix").map_or("", Word::as_str))))
                }
            }
        }
        "realpath" | "readlink" => resolve(world, program, call),
        "ls" if call.output == Output::Read || !words.is_empty() => ls(world, call).unwrap_or_else(Outcome::unknown),
        "ls" => Outcome::unknown(),
        _ => listed_reader(program, call)?,
    };
    Some(outcome.read_only())
}

fn listed_reader(program: &str, call: &Invocation) -> Option<Outcome> {
    let reader = PROGRAMS.reader(program)?;
    let printed = if reader.passes_input { Content::carrying(call.stdin.carries.clone()) } else { Content::unknown() };
    Some(Outcome::printing(Status::Unknown, printed))
}

/// Whether an argument makes a program that otherwise only reads write a file, or start another.
pub(super) fn has_side_effects(program: &str, call: &Invocation) -> bool {
    let Some(known) = PROGRAMS.side_effects(program) else { return false };
    let is_given = |wildcard: &String| call.args().iter().any(|word| Pattern::new(wildcard).matches(word));
    let args = Args::parse(call.args(), &known.valued).completing(&known.options);
    (!known.options.is_empty() && args.has(&known.options)) || known.words.iter().any(is_given)
}

fn lines(items: impl IntoIterator<Item = Word>) -> Outcome {
    Outcome::printing(true, items.into_iter().map(|item| item.0 + "\n").collect::<String>())
}

fn echo(words: &[Word]) -> String {
    let is_flag = |word: &&Word| {
        word.strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter)))
    };
    let (flags, words) = words.split_at(words.iter().take_while(is_flag).count());
    let flags = Word::join(flags, "");
    let text = Word::join(words, " ");
    (if flags.contains('e') { escapes::decode(&text) } else { text.0 }) + if flags.contains('n') { "" } else { "\n" }
}

fn printf(words: &[Word]) -> String {
    let Some((format, values)) = words.split_first() else { return String::new() };
    let format = escapes::decode(format);
    let mut values = values.iter();
    let mut text = String::new();
    loop {
        let mut rest = format.as_str();
        let unused = values.len();
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            let (spec, after) =
                after.split_at(after.find(|flag| !"0123456789.-+ #".contains(flag)).unwrap_or(after.len()));
            let mut after = after.chars();
            let conversion = after.next();
            rest = after.as_str();
            let value = if conversion == Some('%') { "%" } else { values.next().map_or("", Word::as_str) };
            match (conversion, spec, spec.parse::<u8>().map(usize::from)) {
                (Some('%' | 's' | 'd' | 'i'), "", _) => text.push_str(value),
                (Some('b'), "", _) => text.push_str(&escapes::decode(value)),
                (Some('d'), _, Ok(width)) if spec.starts_with('0') => text.push_str(&format!("{value:0>width$}")),
                _ => text.push_str(&Word::unknown()),
            }
        }
        text.push_str(rest);
        if text.len() > MAX_SCRIPT_BYTES {
            return Word::unknown().0;
        } else if values.len() == 0 || values.len() == unused {
            return text;
        }
    }
}

/// Today's date names what an earlier run made today. A time of day names nothing that exists.
fn date(world: &mut World, words: &[Word]) -> Word {
    let [format] = words else { return Word::unknown() };
    let Some(format) = format.strip_prefix('+') else { return Word::unknown() };
    if ["%s", "%S", "%N", "%T"].iter().any(|field| format.contains(field)) {
        return world.fresh_name().into();
    }
    jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now()).map_or_else(|_| Word::unknown(), Word)
}

fn seq(words: &[Word]) -> Option<String> {
    let numbers: Vec<i32> = words.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (first, step, last) = match numbers[..] {
        [last] => (1, 1, last),
        [first, last] => (first, 1, last),
        [first, step, last] if step > 0 => (first, step, last),
        _ => return None,
    };
    let values: Vec<i32> = (first..=last).step_by(step as usize).take(MAX_SEQUENCE + 1).collect();
    (values.len() <= MAX_SEQUENCE).then(|| values.iter().map(|value| format!("{value}\n")).collect())
}

fn dirname(path: &Word) -> Word {
    match Path::new(path.as_str()).parent() {
        _ if !basename(path, "").is_known() => Word::unknown(),
        Some(parent) if parent.as_os_str().is_empty() => ".".into(),
        parent => parent.map_or_else(|| path.clone(), Word::from),
    }
}

pub(super) fn basename(path: &str, suffix: &str) -> Word {
    let name =
        path.trim_end_matches(std::path::is_separator).rsplit(std::path::is_separator).next().unwrap_or_default();
    name.strip_suffix(suffix).filter(|stem| !stem.is_empty()).unwrap_or(name).into()
}

fn resolve(world: &mut World, program: &str, call: &Invocation) -> Outcome {
    let args = Args::parse(call.args(), "");
    let whole = program == "realpath" || args.has("f e m canonicalize");
    let mut resolved = Vec::new();
    for name in &args.operands {
        let place = world.find(&call.process, name, if whole { Links::Follow } else { Links::Keep });
        resolved.push(match place.kind {
            _ if args.has("relative-to s") => Word::unknown(),
            Kind::Unknown => Word::unknown(),
            Kind::Unreachable if !args.has("m") => return Outcome::quiet(false),
            _ if whole => place.word(),
            _ if let Some(target) = world.link_target(&place) => target.as_path().into(),
            _ => return Outcome::quiet(false),
        });
    }
    lines(resolved)
}

fn ls(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let args = Args::parse(call.args(), "I w");
    let names = if args.operands.is_empty() { &[".".into()] } else { &args.operands[..] };
    let mut named: Vec<(Word, Place)> =
        names.iter().map(|name| (name.clone(), world.find(&call.process, name, Links::Follow))).collect();
    let found: Vec<bool> = named.iter().map(|(_, place)| place.exists()).collect::<Option<_>>()?;
    let may_refuse = args.options.iter().any(|(option, _)| !LS_OPTIONS.split(' ').any(|known| known == option));
    let status = match found.contains(&false) {
        true if world.ran_unknown => Status::Unknown,
        true => Status::Failure,
        false if may_refuse => Status::Unknown,
        false => Status::Success,
    };
    let plain = args.options.iter().all(|(option, _)| "1 a A d t r S".split(' ').any(|known| known == option));
    named.retain(|(_, place)| place.exists() == Some(true));
    let opens = |place: &Place| place.kind == Kind::Dir && !args.has("d");
    if call.output != Output::Read || !plain || (named.len() > 1 && named.iter().any(|(_, place)| opens(place))) {
        return Some(Outcome::printing(status, Word::unknown()));
    }
    if let [(_, dir)] = &named[..]
        && opens(dir)
    {
        world.note_sweep(dir);
        let children = world.children(dir)?.into_iter().map(|child| (child.name(), child));
        named = children.filter(|(name, _)| args.has("a A") || !name.starts_with('.')).collect();
    }
    named.sort_by(|a, b| a.0.cmp(&b.0));
    match args.last_of("t S") {
        Some("t") => named.sort_by_cached_key(|(_, place)| std::cmp::Reverse(world.modified(place))),
        Some(_) => named.sort_by_cached_key(|(_, place)| std::cmp::Reverse(world.size(place))),
        None => {}
    }
    if args.has("r") {
        named.reverse();
    }
    Some(Outcome { status, ..lines(named.into_iter().map(|(name, _)| name)) })
}
