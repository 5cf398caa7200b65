//! `sed`. In place it is an edit, unless it throws most of the file away.

use regex::Regex;

use super::{filtered, input, posix_regex};
use crate::model::{Args, Invocation, MAX_SCRIPT_BYTES, Outcome, Output, Status, Word};
use crate::programs::files::each;
use crate::world::{Kind, Links, World};

enum Address {
    Line(usize),
    Last,
    Match(Regex),
}

enum Action {
    Delete,
    Print,
    Quit,
    Replace { regex: Regex, with: String, every: bool, prints: bool },
}

struct Command {
    from: Option<Address>,
    to: Option<Address>,
    negated: bool,
    action: Action,
}

pub(super) fn run(world: &mut World, call: &Invocation) -> Outcome {
    // The suffix of -i is glued to it, and BSD's empty one is a word of its own.
    let in_place = |word: &Word| {
        word.starts_with("--in-place")
            || word
                .strip_prefix('-')
                .is_some_and(|flags| flags.trim_start_matches(['n', 'E', 'r', 's', 'u', 'z']).starts_with('i'))
    };
    let switch = call.args().iter().find(|word| in_place(word));
    let words: Vec<Word> = call
        .args()
        .iter()
        .filter(|word| !word.is_empty())
        .map(|word| {
            if in_place(word) {
                word.split('i').next().unwrap_or("-").trim_end_matches('-').replace('-', "-s").into()
            } else {
                word.clone()
            }
        })
        .filter(|word: &Word| !word.is_empty())
        .collect();
    let mut args = Args::parse(&words, "e f l expression file");
    let mut scripts: Vec<Word> = args.values("e expression").cloned().collect();
    if scripts.is_empty() && !args.has("f file") && !args.operands.is_empty() {
        scripts.push(args.operands.remove(0));
    }
    let script = Word::join(&scripts, "\n");
    if may_write(&script) {
        let written = script.lines().filter_map(|line| line.rsplit_once("w ")).map(|(_, name)| name.trim().into());
        world.mention_files(&call.process, &written.collect::<Vec<Word>>());
    }
    let quiet = args.has("n quiet silent");
    let apply = |text: &Word| {
        let commands = parse(script.known().filter(|_| !args.has("f file z"))?, args.has("E r regexp-extended"))?;
        execute(&commands, text.known()?, quiet)
    };
    let Some(switch) = switch else {
        let (content, status) = input(world, call, &args.operands);
        let text = (call.output != Output::Ignored && content.text.is_known()).then(|| apply(&content.text)).flatten();
        return Outcome {
            read_only: !args.has("f file") && !may_write(&script),
            ..Outcome::printing(status, filtered(content, text, !quiet))
        };
    };
    let suffix = switch.split_once(if switch.starts_with("--") { '=' } else { 'i' }).map_or("", |(_, suffix)| suffix);
    Outcome::quiet(each(world, call, &args.operands, Links::Follow, |world, file| {
        if file.kind == Kind::File {
            // `-iE` is meant as two options, whatever sed makes of it.
            if !matches!(suffix, "" | "E") {
                let backup = world.find(&call.process, &(file.word().0 + suffix), Links::Keep);
                world.copy(file, &backup);
            }
            let content = world.read(file);
            let text = apply(&content.text);
            let after = filtered(content, text, !quiet);
            if after.carries.is_empty() {
                return world.write(file, after);
            }
        }
        world.edit(file).and(if file.kind == Kind::Unknown { Status::Unknown } else { Status::Success })
    }))
}

/// Whether the script could hold a `w` or `e` command or flag.
fn may_write(script: &Word) -> bool {
    let is_harmless = |text: &str| {
        !text.contains(['w', 'W', 'e']) || [false, true].iter().any(|extended| parse(text, *extended).is_some())
    };
    !script.known().is_some_and(is_harmless)
}

/// The text up to the next unescaped `delimiter`, and what follows it.
fn delimited(text: &str, delimiter: char) -> Option<(String, &str)> {
    let mut escaped = false;
    let end = text.find(|character| {
        let ends = character == delimiter && !escaped;
        escaped = character == '\\' && !escaped;
        ends
    })?;
    Some((text[..end].replace("\\/", "/"), &text[end + delimiter.len_utf8()..]))
}

/// `None` for a script with a command that we do not work out.
fn parse(mut rest: &str, extended: bool) -> Option<Vec<Command>> {
    let mut commands = Vec::new();
    let address = |rest: &mut &str| -> Option<Address> {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let (address, after) = match rest.chars().next()? {
            '$' => (Address::Last, &rest[1..]),
            '/' => delimited(&rest[1..], '/').and_then(|(pattern, after)| {
                Some((Address::Match(posix_regex(&pattern, extended, false, ("", ""))?), after))
            })?,
            _ => (Address::Line(rest[..digits].parse().ok()?), &rest[digits..]),
        };
        *rest = after;
        Some(address)
    };
    loop {
        rest = rest.trim_start_matches([' ', ';', '\n']);
        if rest.is_empty() {
            return Some(commands);
        }
        let from = address(&mut rest);
        let to = rest.strip_prefix(',').and_then(|after| {
            rest = after;
            address(&mut rest)
        });
        let negated = rest.trim_start().starts_with('!');
        let mut characters = rest.trim_start_matches([' ', '!']).chars();
        let letter = characters.next()?;
        rest = characters.as_str();
        let action = match letter {
            'd' => Action::Delete,
            'p' => Action::Print,
            'q' => Action::Quit,
            's' => {
                let delimiter = characters.next()?;
                let (pattern, after) = delimited(characters.as_str(), delimiter)?;
                let (with, after) = delimited(after, delimiter)?;
                let flags;
                (flags, rest) = after.split_at(after.find(|flag| !"gpiI".contains(flag)).unwrap_or(after.len()));
                let with = (1..=9).fold(with.replace('$', "$$").replace('&', "${0}"), |with, group| {
                    with.replace(&format!("\\{group}"), &format!("${{{group}}}"))
                });
                let regex = posix_regex(&pattern, extended, flags.contains(['i', 'I']), ("", ""))?;
                Action::Replace {
                    regex,
                    with: with.replace("\\n", "\n").replace("\\${0}", "&").replace('\\', ""),
                    every: flags.contains('g'),
                    prints: flags.contains('p'),
                }
            }
            _ => return None,
        };
        commands.push(Command { from, to, negated, action });
    }
}

fn execute(commands: &[Command], text: &str, quiet: bool) -> Option<String> {
    let total = text.lines().count();
    let mut in_range = vec![false; commands.len()];
    let mut output = String::new();
    'lines: for (number, line) in (1..).zip(text.lines()) {
        let mut line = line.to_owned();
        let mut quits = false;
        for (command, in_range) in commands.iter().zip(&mut in_range) {
            let hits = |address: &Address| match address {
                Address::Line(wanted) => number == *wanted,
                Address::Last => number == total,
                Address::Match(regex) => regex.is_match(&line),
            };
            let continues = *in_range;
            let selected = continues || command.from.as_ref().is_none_or(hits);
            *in_range = selected
                && command.to.as_ref().is_some_and(|to| match to {
                    Address::Line(last) => number < *last,
                    _ => !(continues && hits(to)),
                });
            match &command.action {
                _ if selected == command.negated => {}
                Action::Delete => continue 'lines,
                Action::Print => output.extend([&line, "\n"]),
                Action::Quit => quits = true,
                Action::Replace { regex, with, every, prints } if regex.is_match(&line) => {
                    (line.len().saturating_mul(with.len()) < 16 * MAX_SCRIPT_BYTES).then_some(())?;
                    line = regex.replacen(&line, usize::from(!every), with).into_owned();
                    output.extend([&line, "\n"].into_iter().filter(|_| *prints));
                }
                Action::Replace { .. } => {}
            }
            (output.len() + line.len() <= 2 * MAX_SCRIPT_BYTES).then_some(())?;
        }
        output.extend([&line, "\n"].into_iter().filter(|_| !quiet));
        if quits {
            break;
        }
    }
    Some(output)
}
