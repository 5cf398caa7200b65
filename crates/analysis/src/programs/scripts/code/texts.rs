//! Methods of strings and regular expressions, under the names of either language.

use super::value::{Handle, Value};
use super::{Arguments, operators};
use crate::model::{HOLE, Word};

/// A pattern may backtrack, so it is run only on text as short as a name.
const MAX_SEARCHED_BYTES: usize = 256;
const MAX_PADDED_WIDTH: f64 = 100.0;
/// Of the text times the replacement, which bounds the result.
const MAX_REPLACED_BYTES: usize = 1 << 26;

pub fn join(items: &Value, separator: &Value) -> Value {
    match items {
        Value::List(list) if !list.borrow().open => operators::concatenate(&list.borrow().values, &separator.word()),
        _ => Value::text_from(Word::unknown(), [items]),
    }
}

/// Only short text is searched, since the engine backtracks.
pub fn search(pattern: &regress::Regex, text: &Value, anchored: bool) -> Value {
    let word = text.word();
    match word.known().filter(|word| word.len() <= MAX_SEARCHED_BYTES).map(|word| pattern.find(word)) {
        Some(Some(found)) if !anchored || found.start() == 0 => Value::handle(Handle::Match(text.clone())),
        Some(_) => Value::None,
        None => Value::derived([text]),
    }
}

/// The library compiles a pattern by recursion.
const MAX_PATTERN_BYTES: usize = 500;
const MAX_PATTERN_GROUPS: usize = 16;

/// A pattern with a repeated group could backtrack without end, so it is left unknown.
pub fn pattern(source: &Value, flags: &str) -> Value {
    let source = source.word();
    let is_tame = |source: &&str| {
        source.len() <= MAX_PATTERN_BYTES
            && source.matches('(').count() <= MAX_PATTERN_GROUPS
            && ![")*", ")+", "){", "(?P"].iter().any(|wild| source.contains(wild))
            && source.matches(['*', '+', '{']).count() <= 3
    };
    let compiled = source.known().filter(is_tame).and_then(|source| regress::Regex::with_flags(source, flags).ok());
    compiled.map_or_else(Value::unknown, |pattern| Value::handle(Handle::Pattern(pattern)))
}

pub fn lines(text: &Value, keep_ends: bool) -> Value {
    let word = text.word();
    let Some(whole) = word.known() else { return Value::derived([text]) };
    let line =
        |line: &str| Value::text_from(if keep_ends { line } else { line.trim_end_matches(['\r', '\n']) }, [text]);
    Value::list(whole.split_inclusive('\n').map(line))
}

pub fn text_method(object: &Value, name: &str, args: &Arguments, python: bool) -> Option<Value> {
    let text = object.word();
    let first = args.at(0);
    let argument = first.word();
    let text_of = |result: &str| Some(Value::text_from(result, args.all().chain([object])));
    let trims = |letter: char| if first.is_none() { letter.is_whitespace() } else { argument.contains(letter) };
    match name {
        "toString" | "decode" | "encode" | "valueOf" => Some(object.clone()),
        "format" => Some(operators::brace_format(object, args)),
        "join" => Some(join(&first, object)),
        "lower" | "toLowerCase" | "casefold" => text_of(&text.to_lowercase()),
        "upper" | "toUpperCase" => text_of(&text.to_uppercase()),
        "strip" | "trim" => text_of(text.trim_matches(trims)),
        "rstrip" | "trimEnd" => text_of(text.trim_end_matches(trims)),
        "lstrip" | "trimStart" => text_of(text.trim_start_matches(trims)),
        "removesuffix" => text_of(text.strip_suffix(argument.known()?).unwrap_or(&text)),
        "removeprefix" => text_of(text.strip_prefix(argument.known()?).unwrap_or(&text)),
        "zfill" | "padStart" => {
            let width = first.number().filter(|width| *width < MAX_PADDED_WIDTH)?;
            let filler = args.at(1).or(Value::text(if python { "0" } else { " " }));
            text_of(&(filler.word().repeat((width as usize).saturating_sub(text.known()?.chars().count())) + &text))
        }
        "includes" => Some(Value::maybe(operators::contains(object, &first))),
        "slice" | "substring" => Some(operators::slice(object, &first, &args.at(1))),
        "splitlines" => Some(lines(object, args.flag("keepends") || !first.is_none())),
        "startswith" | "startsWith" | "endswith" | "endsWith" => {
            let choices = if let Value::List(list) = &first { list.borrow().values.clone() } else { vec![first] };
            let at_start = name.starts_with('s');
            let edge = if at_start { text.split(HOLE).next() } else { text.rsplit(HOLE).next() }?;
            Some(Value::maybe(operators::any(choices.iter().map(|choice| {
                let choice = choice.word();
                let choice = choice.known()?;
                let fits = if at_start { edge.starts_with(choice) } else { edge.ends_with(choice) };
                (text.is_known() || edge.len() >= choice.len()).then_some(fits)
            }))))
        }
        "match" if !python => match first.as_handle()? {
            Handle::Pattern(pattern) => Some(search(pattern, object, false)),
            _ => None,
        },
        "replace" | "replaceAll" => {
            let new = args.at(1).word();
            let every = if python || name == "replaceAll" { usize::MAX } else { 1 };
            let count = args.at(2).number().map_or(every, |count| count as usize);
            (text.len().saturating_mul(new.len()) < MAX_REPLACED_BYTES).then_some(())?;
            match first.as_handle() {
                Some(Handle::Pattern(pattern))
                    if text.is_known() && text.len() <= MAX_SEARCHED_BYTES && !new.contains('$') =>
                {
                    // With one match at most, the `g` flag makes no difference.
                    let mut matches = pattern.find_iter(&text);
                    let Some(found) = matches.next() else { return Some(object.clone()) };
                    matches.next().is_none().then_some(())?;
                    text_of(&[&text[..found.start()], &new, &text[found.end()..]].concat())
                }
                _ => text_of(&text.replacen(argument.known()?, &new, count)),
            }
        }
        "split" | "rsplit" => {
            let whole = text.known()?;
            let limit = args.get(1, "maxsplit").number().map_or(usize::MAX, |most| (most as usize).saturating_add(1));
            let parts: Vec<&str> = match name {
                _ if first.is_none() => whole.split_whitespace().collect(),
                "split" => whole.splitn(limit, argument.known()?).collect(),
                _ => whole.rsplitn(limit, argument.known()?).collect::<Vec<_>>().into_iter().rev().collect(),
            };
            Some(Value::list(parts.into_iter().map(|part| Value::text_from(part, [object]))))
        }
        _ => None,
    }
}
