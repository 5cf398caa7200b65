//! `grep`, whose answer often picks the files to delete or decides whether to overwrite one.

use regex::Regex;

use super::{filtered, input, posix_regex};
use crate::model::pattern::Pattern;
use crate::model::{Args, Invocation, Outcome, Output, Status, Word};
use crate::world::{Kind, Links, World};

const VALUED: &str = "e f m A B C d regexp file max-count include exclude exclude-dir context";
const MODELLED: &str = "e regexp E F P i y v w x q s h H l L r R I Z z a c o null include exclude exclude-dir recursive quiet silent \
    ignore-case invert-match files-with-matches files-without-match color";

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Outcome {
    let mut args = Args::parse(call.args(), VALUED);
    let mut patterns: Vec<Word> = args.values("e regexp").cloned().collect();
    if patterns.is_empty() && !args.has("f file") && !args.operands.is_empty() {
        patterns.push(args.operands.remove(0));
    }
    let recursive = args.has("r R recursive");
    if world.screening() || (recursive && call.output != Output::Read && !args.has("q quiet")) {
        return Outcome::unknown().read_only();
    }
    let regex = compile(program, &args, &patterns);
    let outcome = if recursive || args.has("l L files-with-matches files-without-match") {
        regex.and_then(|regex| list_files(world, call, &args, &regex)).unwrap_or_else(Outcome::unknown)
    } else {
        let (content, opened) = input(world, call, &args.operands);
        let text = regex.zip(content.text.known()).map(|(regex, text)| select(&args, &regex, text));
        let status = opened.and(text.as_ref().map(|text| !text.is_empty()).into());
        let text = match text {
            Some(text) if args.has("c") => Some(format!("{}\n", text.lines().count())),
            text => text.filter(|_| args.operands.len() < 2 || args.has("h")),
        };
        let output = filtered(content, text, args.has("v invert-match"));
        if args.has("q quiet silent") { Outcome::quiet(status) } else { Outcome::printing(status, output) }
    };
    outcome.read_only()
}

fn compile(program: &str, args: &Args, patterns: &[Word]) -> Option<Regex> {
    args.options.iter().all(|(option, _)| MODELLED.split_whitespace().any(|known| known == option)).then_some(())?;
    let fixed = program == "fgrep" || args.has("F");
    let extended = fixed || program == "egrep" || args.has("E P");
    let patterns: Vec<String> = patterns
        .iter()
        .map(|pattern| pattern.known().map(|text| if fixed { regex::escape(text) } else { text.to_owned() }))
        .collect::<Option<_>>()?;
    let frame = match args.last_of("x w") {
        Some("x") => ("^(?:", ")$"),
        Some(_) => (r"\b(?:", r")\b"),
        None => ("", ""),
    };
    posix_regex(&patterns.join(if extended { "|" } else { r"\|" }), extended, args.has("i y ignore-case"), frame)
}

fn select(args: &Args, regex: &Regex, text: &str) -> String {
    let end = if args.has("z") { "\0" } else { "\n" };
    let lines = text.split_terminator(end).filter(|line| regex.is_match(line) != args.has("v invert-match"));
    if args.has("o") {
        lines.flat_map(|line| regex.find_iter(line)).flat_map(|found| [found.as_str(), end]).collect()
    } else {
        lines.flat_map(|line| [line, end]).collect()
    }
}

fn list_files(world: &mut World, call: &Invocation, args: &Args, regex: &Regex) -> Option<Outcome> {
    let named = |option: &str, name: &str| args.values(option).any(|pattern| Pattern::new(pattern).matches(name));
    let starts = if args.operands.is_empty() { vec![Word::default()] } else { args.operands.clone() };
    let mut pending: Vec<_> = starts
        .into_iter()
        .rev()
        .map(|name| (world.find(&call.process, if name.is_empty() { "." } else { &name }, Links::Follow), name))
        .collect();
    let mut listed = String::new();
    let mut matched = false;
    while let Some((place, name)) = pending.pop() {
        let leaf = place.name();
        match place.kind {
            Kind::Unknown => return None,
            Kind::Dir if args.has("r R recursive") && !named("exclude-dir", &leaf) => {
                let prefix = if name.is_empty() || name.ends_with('/') { name.0 } else { name.0 + "/" };
                pending.extend(
                    world
                        .children(&place)?
                        .into_iter()
                        .rev()
                        .map(|child| (format!("{prefix}{}", child.name().as_str()).into(), child))
                        .map(|(name, child)| (child, name)),
                );
            }
            Kind::File if !named("exclude", &leaf) && (!args.has("include") || named("include", &leaf)) => {
                // A file too large or binary to search counts as listed.
                let found = world.read(&place).text.known().map(|text| !select(args, regex, text).is_empty());
                matched |= found != Some(false);
                if found != Some(args.has("L files-without-match")) {
                    listed.extend([name.as_str(), if args.has("Z null") { "\0" } else { "\n" }]);
                }
            }
            _ => {}
        }
        (!world.disk.out_of_time()).then_some(())?;
    }
    let lists = args.has("l L files-with-matches files-without-match") || !matched;
    Some(Outcome::printing(Status::from(matched), if lists { listed.into() } else { Word::unknown() }))
}
