//! Text filters. They matter in two ways: their output may name what is deleted next, and it may or may not keep
//! the content of a file that it then replaces.

mod grep;
mod lines;
mod sed;

use std::cell::RefCell;

use regex::{Regex, RegexBuilder};

use crate::model::{Args, Content, DoubtKind, HOLE, Invocation, Outcome, Output, Status, Word};
use crate::world::{Kind, Links, World};

const MAX_REGEX_BYTES: usize = 1 << 20;

/// They pass on all that they read, in some form that we do not work out.
const CONVERTERS: &[&str] =
    &["zcat", "nl", "fmt", "fold", "column", "expand", "rev", "paste", "iconv", "jq", "envsubst", "shuf", "xxd"];
const FILTERS: &[&str] = &[
    "cat", "tac", "head", "tail", "sort", "uniq", "cut", "tr", "wc", "grep", "egrep", "fgrep", "sed", "awk", "gawk",
    "base64",
];

/// What a pipeline's stage makes of its input, given what becomes of its own output.
pub fn input_use(program: &str, output: Output) -> Output {
    match program {
        "tee" | "sponge" => output.max(Output::Stored),
        _ if FILTERS.contains(&program)
            || CONVERTERS.contains(&program)
            || matches!(program, "less" | "more" | "gzip") =>
        {
            output
        }
        _ => Output::Read,
    }
}

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    Some(match program {
        "grep" | "egrep" | "fgrep" => grep::run(world, program, call),
        "sed" | "gsed" => sed::run(world, call),
        "awk" | "gawk" => awk(world, call)?,
        "dos2unix" | "unix2dos" => Outcome::quiet(super::files::each(
            world,
            call,
            &Args::parse(call.args(), "").operands,
            Links::Follow,
            World::edit,
        )),
        _ if FILTERS.contains(&program) => lines::run(world, program, call),
        _ if CONVERTERS.contains(&program) => {
            let args = Args::parse(call.args(), if matches!(program, "iconv" | "shuf") { "f t o output" } else { "" });
            let names = &args.operands[usize::from(program == "jq").min(args.operands.len())..];
            let converted = Content::carrying(input(world, call, names).0.carries);
            deliver(
                world,
                call,
                args.value("o output").or(args.operands.get(1).filter(|_| program == "xxd")),
                converted,
                Status::Unknown,
            )
        }
        _ => return None,
    })
}

/// The named files one after the other, or else standard input, and whether all could be opened.
pub(super) fn input(world: &mut World, call: &Invocation, names: &[Word]) -> (Content, Status) {
    if names.is_empty() {
        return (call.stdin.clone(), Status::Success);
    }
    let mut all = Content::default();
    let mut status = Status::Success;
    for (index, name) in names.iter().enumerate() {
        if world.gives_up_at(index) {
            all.append(Content::unknown());
            return (all, Status::Unknown);
        }
        let file = world.find(&call.process, name, Links::Follow);
        match (name.as_str(), file.kind) {
            ("-", _) => all.append(call.stdin.clone()),
            ("/dev/null", _) => {}
            (_, Kind::Missing | Kind::Unreachable) if world.ran_unknown => {
                all.append(Content::unknown());
                status = status.and(Status::Unknown);
            }
            (_, Kind::Missing | Kind::Unreachable | Kind::Dir) => status = Status::Failure,
            _ => {
                all.append(world.read(&file));
                status = status.and(file.exists().into());
            }
        }
    }
    (all, status)
}

/// Prints `content`, or writes it to the file that an option named.
fn deliver(world: &mut World, call: &Invocation, file: Option<&Word>, content: Content, status: Status) -> Outcome {
    let Some(name) = file else { return Outcome::printing(status, content).read_only() };
    let file = world.find(&call.process, name, Links::Follow);
    Outcome::quiet(status.and(world.write(&file, content))).read_only()
}

/// A filter's output. It counts as an edit of the input, and so keeps it, if at least half the lines are left.
/// `usually_keeps` decides when the text is unknown.
fn filtered(input: Content, text: Option<String>, usually_keeps: bool) -> Content {
    let filled = |text: &str| text.lines().filter(|line| !line.trim().is_empty()).count();
    let keeps = text
        .as_deref()
        .zip(input.text.known())
        .map_or(usually_keeps, |(after, before)| 2 * filled(after) >= filled(before));
    let nothing = input.text.is_empty().then(Word::default);
    Content {
        text: text.map(Word).or(nothing).unwrap_or_else(Word::unknown),
        carries: if keeps { input.carries } else { Default::default() },
    }
}

/// Compiles a basic or extended POSIX expression between the two halves of `frame`.
pub(super) fn posix_regex(pattern: &str, extended: bool, ignore_case: bool, frame: (&str, &str)) -> Option<Regex> {
    let mut translated = String::from(frame.0);
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next()? {
                operator @ ('(' | ')' | '{' | '}' | '|' | '+' | '?') if !extended => translated.push(operator),
                escaped => translated.extend(['\\', escaped]),
            },
            '(' | ')' | '{' | '}' | '|' | '+' | '?' if !extended => translated.extend(['\\', character]),
            _ => translated.push(character),
        }
    }
    // A loop or a search compiles the same expression over and over.
    thread_local!(static LAST: RefCell<Option<(bool, Regex)>> = const { RefCell::new(None) });
    translated.push_str(frame.1);
    LAST.with_borrow_mut(|last| {
        if !last.as_ref().is_some_and(|(case, regex)| *case == ignore_case && regex.as_str() == translated) {
            *last = Some((
                ignore_case,
                RegexBuilder::new(&translated)
                    .case_insensitive(ignore_case)
                    .size_limit(MAX_REGEX_BYTES)
                    .build()
                    .ok()?,
            ));
        }
        last.as_ref().map(|(_, regex)| regex.clone())
    })
}

/// Only `{print $N}` is worked out. `None` leaves a program that we cannot vouch for to be an unknown one.
fn awk(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let args = Args::parse_leading(call.args(), "F v f i");
    let (program, names) = args.operands.split_first().filter(|_| !args.has("f"))?;
    if args.has("i") {
        return Some(Outcome::quiet(super::files::each(world, call, names, Links::Follow, World::edit)));
    }
    if program.contains("system") && ["rm ", "mv ", "shred ", "unlink "].iter().any(|word| program.contains(word)) {
        world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
    }
    let (content, status) = input(world, call, names);
    let compact: String = program.split_whitespace().collect();
    let column = compact.strip_prefix("{print$").and_then(|rest| rest.strip_suffix('}'));
    let pick = |line: &str| {
        let fields: Vec<&str> = args
            .value("F")
            .map_or_else(|| line.split_whitespace().collect(), |separator| line.split(separator.as_str()).collect());
        let field = match column? {
            "0" => line,
            "NF" => fields.last().copied().unwrap_or_default(),
            number => fields.get(number.parse::<usize>().ok()?.checked_sub(1)?).copied().unwrap_or_default(),
        };
        Some(format!("{field}\n"))
    };
    let text = content.text.known().and_then(|text| text.lines().map(pick).collect());
    let mut output = filtered(content, text, true);
    if column.is_some_and(|column| column != "0") {
        output.carries.clear();
    } else if program.contains("BEGIN") || program.contains("END") {
        output.text = Word::unknown();
    }
    let writes = program.contains(['>', '|', HOLE]) || program.contains("system");
    Some(Outcome { read_only: !writes, ..Outcome::printing(status.and(Status::Unknown), output) })
}
