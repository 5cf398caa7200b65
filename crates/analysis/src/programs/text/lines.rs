//! Filters that pick, order or count lines.

use base64::Engine;

use super::{deliver, filtered, input};
use crate::model::{Args, Content, Invocation, Outcome, Word, escapes};
use crate::world::World;

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Outcome {
    let valued = match program {
        "head" | "tail" => "n c lines bytes",
        "sort" => "o k t S T output key field-separator",
        "cut" => "d f c b delimiter fields",
        "base64" => "w b o output",
        "uniq" => "w f s",
        _ => "",
    };
    // `head -5` is short for `head -n 5`.
    let is_count = |word: &Word| word.strip_prefix('-').is_some_and(|digits| digits.parse::<u32>().is_ok());
    let mut words = call.args().to_vec();
    if let Some(first) = words.first_mut().filter(|first| is_count(first)) {
        first.0.insert(1, 'n');
    }
    // The sort of Windows spells its output option with a slash.
    words
        .iter_mut()
        .filter(|word| program == "sort" && word.eq_ignore_ascii_case("/o"))
        .for_each(|word| *word = "-o".into());
    let args = Args::parse(&words, valued).completing("output");
    let (names, saved_as) = match (program, &args.operands[..]) {
        ("tr", _) => (&[][..], None),
        ("uniq", [_, output]) => (&args.operands[..1], Some(output)),
        (_, names) => (names, args.value("o output")),
    };
    let (content, status) = input(world, call, names);
    let text = content.text.known().and_then(|text| transform(program, &args, text));
    let output = match program {
        "cat" if args.options.is_empty() => content,
        "head" | "cut" | "wc" if text.as_deref() != Some(content.text.as_str()) => {
            Content { carries: Default::default(), ..filtered(content, text, false) }
        }
        "tail" => filtered(content, text, args.value("n lines").is_some_and(|count| count.starts_with('+'))),
        _ => Content { carries: content.carries.clone(), ..filtered(content, text, true) },
    };
    deliver(world, call, saved_as, output, status)
}

/// `None` for an option that we do not work out.
fn transform(program: &str, args: &Args, text: &str) -> Option<String> {
    let only =
        |known: &str| args.options.iter().all(|(option, _)| known.split(' ').any(|name| name == option)).then_some(());
    let mut lines: Vec<&str> = text.lines().collect();
    match program {
        "tac" => lines.reverse(),
        "head" | "tail" => {
            only("n lines")?;
            let count = args.value("n lines").map_or("10", Word::as_str);
            let number = count.trim_start_matches(['+', '-']).parse::<usize>().ok()?;
            let total = lines.len();
            lines = match (program, count.chars().next()?) {
                ("head", '-') => &lines[..total.saturating_sub(number)],
                ("head", _) => &lines[..number.min(total)],
                (_, '+') => &lines[number.saturating_sub(1).min(total)..],
                _ => &lines[total.saturating_sub(number)..],
            }
            .to_vec();
        }
        "sort" => {
            only("r u o reverse unique output")?;
            lines.sort_unstable();
            if args.has("r reverse") {
                lines.reverse();
            }
            lines.dedup_by(|a, b| a == b && args.has("u unique"));
        }
        "uniq" => {
            only("")?;
            lines.dedup();
        }
        "cut" if let Some(range) = args.value("c b") => {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let bound = |text: &str, open: usize| if text.is_empty() { Some(open) } else { text.parse().ok() };
            let start = bound(first, 1)?.checked_sub(1)?;
            let end = bound(last, usize::MAX)?;
            for line in &mut lines {
                *line = line.get(start.min(line.len())..end.min(line.len()))?;
            }
        }
        "cut" => {
            only("d f delimiter fields")?;
            let delimiter = args.value("d delimiter").map_or("\t", Word::as_str);
            let fields = args.value("f fields")?;
            let (first, to_end) = fields.strip_suffix('-').map_or((fields.as_str(), false), |first| (first, true));
            let skipped = first.parse::<usize>().ok()?.checked_sub(1)?;
            for line in lines.iter_mut().filter(|line| line.contains(delimiter)) {
                *line = line
                    .splitn(if to_end { skipped + 1 } else { usize::MAX }, delimiter)
                    .nth(skipped)
                    .unwrap_or_default();
            }
        }
        "wc" => {
            return (args.has("l lines") && args.operands.is_empty())
                .then(|| format!("{}\n", text.matches('\n').count()));
        }
        "tr" => return translate(args, text),
        "base64" if args.has("d D decode") => {
            return String::from_utf8(base64::prelude::BASE64_STANDARD.decode(lines.concat()).ok()?).ok();
        }
        _ => return None,
    }
    Some(lines.iter().flat_map(|line| [line, "\n"]).collect())
}

fn translate(args: &Args, text: &str) -> Option<String> {
    let plain = |set: &Word| set.known().filter(|set| set.len() < 3 || !set.contains(['-', '['])).map(escapes::decode);
    let sets: Vec<String> = args.operands.iter().map(plain).collect::<Option<_>>()?;
    match (&sets[..], &args.options[..]) {
        ([unwanted], [(option, _)]) if option == "d" => {
            Some(text.replace(|character| unwanted.contains(character), ""))
        }
        ([from, to], []) => {
            let replace = |character| {
                from.chars()
                    .position(|listed| listed == character)
                    .map_or(Some(character), |at| to.chars().nth(at).or(to.chars().last()))
            };
            text.chars().map(replace).collect()
        }
        _ => None,
    }
}
