//! Operators on values. What cannot be computed is unknown, and still derives from its operands.

use super::paths;
use super::value::Value;

pub fn apply(operator: &str, left: &Value, right: &Value) -> Value {
    let negated = |truth: Option<bool>| Value::maybe(truth.map(|truth| !truth));
    match (operator, left, right) {
        ("==" | "===" | "is", ..) => Value::maybe(left.equals(right)),
        ("!=" | "!==" | "is not", ..) => negated(left.equals(right)),
        ("in", ..) => Value::maybe(contains(right, left)),
        ("not in", ..) => negated(contains(right, left)),
        (_, Value::Number(a), Value::Number(b)) => arithmetic(operator, *a, *b),
        ("+" | "|", Value::List(a), Value::List(b)) => {
            let a = a.borrow();
            let b = b.borrow();
            Value::open_list([&a.values[..], &b.values[..]].concat(), a.open || b.open)
        }
        ("+", Value::List(list), _) => {
            Value::open_list([&list.borrow().values[..], std::slice::from_ref(right)].concat(), true)
        }
        ("-", Value::List(list), Value::List(other)) if !other.borrow().open => {
            let list = list.borrow();
            let kept = list.values.iter().filter(|item| contains(right, item) != Some(true));
            Value::open_list(kept.cloned().collect(), list.open)
        }
        ("+", Value::Text(_), _) | ("+", _, Value::Text(_)) => concatenate(&[left.clone(), right.clone()], ""),
        ("/", Value::Path(..), _) | ("/", _, Value::Path(..) | Value::Text(_)) => {
            Value::path(paths::join([left.word(), right.word()]))
        }
        ("%", Value::Text(_), Value::List(list)) => percent_format(left, &list.borrow().values),
        ("%", Value::Text(_), _) => percent_format(left, std::slice::from_ref(right)),
        _ => Value::derived([left, right]),
    }
}

fn arithmetic(operator: &str, a: f64, b: f64) -> Value {
    match operator {
        "+" => Value::Number(a + b),
        "-" => Value::Number(a - b),
        "*" => Value::Number(a * b),
        "/" => Value::Number(a / b),
        "//" => Value::Number((a / b).floor()),
        "%" => Value::Number(a % b),
        "|" => Value::Number((a as i64 | b as i64) as f64),
        "**" => Value::Number(a.powf(b)),
        "<" => Value::Bool(a < b),
        "<=" => Value::Bool(a <= b),
        ">" => Value::Bool(a > b),
        ">=" => Value::Bool(a >= b),
        _ => Value::unknown(),
    }
}

pub fn concatenate(parts: &[Value], separator: &str) -> Value {
    let mut text = String::new();
    for (at, part) in parts.iter().enumerate() {
        text.extend([if at == 0 { "" } else { separator }, &part.word()]);
        if text.len() > crate::model::MAX_SCRIPT_BYTES {
            break;
        }
    }
    Value::text_from(text, parts)
}

/// Whether any of `answers` is yes, where that can be told.
pub fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

pub fn contains(whole: &Value, part: &Value) -> Option<bool> {
    match whole {
        Value::List(list) if !list.borrow().open => any(list.borrow().values.iter().map(|item| item.equals(part))),
        Value::Map(map) if !map.borrow().open => Some(map.borrow().get(part.word().known()?).is_some()),
        Value::Text(content) if content.text.contains(part.word().known()?) => Some(true),
        Value::Text(content) => content.text.known().map(|_| false),
        _ => None,
    }
}

pub fn length(value: &Value) -> Value {
    match value {
        Value::List(table) | Value::Map(table) if !table.borrow().open => {
            Value::Number(table.borrow().values.len() as f64)
        }
        Value::Text(content) if content.text.is_known() => Value::Number(content.text.chars().count() as f64),
        _ => Value::unknown(),
    }
}

pub fn slice(whole: &Value, from: &Value, to: &Value) -> Value {
    let range = || {
        let length = length(whole).number()?;
        let bound = |bound: &Value, default: f64| {
            let at = if bound.is_none() { default } else { bound.number()? };
            Some(if at < 0.0 { at + length } else { at.min(length) } as usize)
        };
        let start = bound(from, 0.0)?;
        Some(start..bound(to, length)?.max(start))
    };
    match (whole, range()) {
        (Value::List(list), Some(range)) => Value::list(list.borrow().values[range].iter().cloned()),
        (Value::List(list), None) => Value::open_list(list.borrow().values.clone(), true),
        (Value::Text(content), Some(range)) => {
            Value::text_from(content.text.chars().take(range.end).skip(range.start).collect::<String>(), [whole])
        }
        _ => Value::derived([whole]),
    }
}

/// Python's `format`, for what names files: a time, or a number with leading zeros.
pub fn formatted(value: &Value, specification: &str) -> Value {
    let width = specification.trim_end_matches('d').strip_prefix('0').and_then(|width| width.parse::<u8>().ok());
    match (value.number(), width.map(usize::from)) {
        (Some(number), Some(width)) => Value::text(format!("{number:0width$}")),
        _ if matches!(specification, "" | "s" | "d") || value.as_handle().is_some() => {
            Value::text_from(value.word(), [value])
        }
        _ => Value::derived([value]),
    }
}

fn percent_format(format: &Value, values: &[Value]) -> Value {
    let template = format.word();
    let mut values = values.iter();
    let mut parts = Vec::new();
    let mut rest = template.as_str();
    while let Some((before, after)) = rest.split_once('%') {
        let end =
            after.find(|letter: char| letter.is_ascii_alphabetic() || letter == '%').map_or(after.len(), |at| at + 1);
        parts.push(Value::text_from(before, [format]));
        parts.push(match &after[..end] {
            "%" => Value::text("%"),
            specification => values.next().map_or_else(Value::unknown, |value| formatted(value, specification)),
        });
        rest = &after[end..];
    }
    parts.push(Value::text_from(rest, [format]));
    concatenate(&parts, "")
}

/// Python's `str.format`.
pub fn brace_format(format: &Value, args: &super::Arguments) -> Value {
    let template = format.word();
    let mut text = String::new();
    let mut rest = template.as_str();
    let mut next = 0;
    while let Some((before, after)) = rest.split_once('{').filter(|_| text.len() <= crate::model::MAX_SCRIPT_BYTES) {
        text.push_str(&before.replace("}}", "}"));
        if let Some(after) = after.strip_prefix('{') {
            text.push('{');
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').unwrap_or((after, ""));
        let (name, specification) = name.split_once(':').unwrap_or((name, ""));
        let value = args.get(if name.is_empty() { next } else { name.parse().unwrap_or(usize::MAX) }, name);
        text.push_str(&formatted(&value, specification).word());
        next += 1;
        rest = after;
    }
    Value::text_from(text + &rest.replace("}}", "}"), args.all().chain([format]))
}
