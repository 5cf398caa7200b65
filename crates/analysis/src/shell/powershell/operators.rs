//! Binary operators on values.

use std::cmp::Ordering;

use regex::Regex;

use super::PowerShell;
use super::value::{
    Value, {self},
};
use crate::model::{MAX_SCRIPT_BYTES, Status};
use crate::world::windows::Wildcard;

/// A longer range is followed as one unknown number.
const MAX_RANGE: f64 = 1000.0;
const MAX_REGEX_BYTES: usize = 1 << 20;

impl PowerShell<'_, '_> {
    pub(super) fn operate(&mut self, operator: &str, left: &Value, right: &Value) -> Value {
        let is_plain = matches!(operator, "contains" | "in" | "is" | "isnot");
        let exact = operator.starts_with('c') && !is_plain;
        let operator = operator.strip_prefix(['c', 'i']).filter(|_| !is_plain).unwrap_or(operator);
        let result = match (operator, left) {
            ("+", _) => add(left, right),
            ("-", Value::Date(date)) => match right.entry("totalseconds").and_then(Value::number) {
                Some(seconds) => Some(Value::Date(date - seconds)),
                None => right.date().map(|earlier| time_span(date - earlier)),
            },
            ("*", Value::Text(_) | Value::List(_)) => None,
            ("-" | "*" | "/" | "%" | "..", _) => arithmetic(operator, left, right),
            ("??", Value::Null) => Some(right.clone()),
            ("??", _) => (!left.is_vague()).then(|| left.clone()),
            ("xor", _) => left.truth().zip(right.truth()).map(|(left, right)| (left != right).into()),
            ("join", _) => Some(value::join(&left.elements(), &right.text()).into()),
            ("f", _) => Some(format(left, &right.elements())),
            ("contains" | "notcontains" | "in" | "notin", _) => {
                let (list, wanted) = if operator.ends_with("in") { (right, left) } else { (left, right) };
                let each = list.elements().into_iter().map(|member| equals(&member, wanted, exact).into());
                let found = each.fold(Status::Failure, Status::or);
                found.known().map(|found| (found != operator.starts_with("not")).into())
            }
            ("is" | "isnot", Value::Item(item)) => {
                let is_dir = item.place.is(crate::world::Kind::Dir);
                let wants_dir = matches!(right, Value::Type(name) if name.ends_with("directoryinfo"));
                is_dir.map(|is_dir| ((is_dir == wants_dir) == (operator == "is")).into())
            }
            ("replace" | "split", Value::List(values)) => {
                let operator = format!("{}{operator}", if exact { "c" } else { "" });
                Some(Value::list(values.iter().flat_map(|value| self.operate(&operator, value, right).elements())))
            }
            ("replace", _) => self.replace(left, &right.elements(), exact),
            ("split", _) => self
                .regex(right, exact)
                .zip(left.known_text())
                .map(|(regex, text)| Value::list(regex.split(&text).map(|part| left.edited(part)))),
            (_, Value::List(values)) => {
                let kept = values.iter().filter_map(|value| match self.compare(operator, value, right, exact) {
                    Some(holds) => holds.then(|| value.clone()),
                    None => Some(Value::made_from([value])),
                });
                Some(Value::list(kept.collect::<Vec<_>>()))
            }
            _ => return self.compare(operator, left, right, exact).into(),
        };
        result.unwrap_or_else(|| Value::made_from([left, right]))
    }

    fn compare(&mut self, operator: &str, left: &Value, right: &Value, exact: bool) -> Option<bool> {
        match operator {
            "eq" => equals(left, right, exact),
            "ne" => equals(left, right, exact).map(|equal| !equal),
            "lt" => order(left, right, exact).map(Ordering::is_lt),
            "le" => order(left, right, exact).map(Ordering::is_le),
            "gt" => order(left, right, exact).map(Ordering::is_gt),
            "ge" => order(left, right, exact).map(Ordering::is_ge),
            "like" => Some(Wildcard::powershell(&right.known_text()?).matches(&compared_text(left)?)),
            "match" => {
                let Some((regex, text)) = self.regex(right, exact).zip(compared_text(left)) else {
                    self.set_local("matches", Value::unknown());
                    return None;
                };
                // Without a match, `$Matches` keeps the groups of the last one.
                let Some(found) = regex.captures(&text) else { return Some(false) };
                let mut numbers = 0..;
                let groups = regex.capture_names().zip(found.iter()).filter_map(|(name, group)| {
                    // .NET numbers only the groups that have no name.
                    let key =
                        name.map(str::to_lowercase).or_else(|| numbers.next().map(|number: u32| number.to_string()));
                    key.zip(group.map(|group| left.edited(group.as_str())))
                });
                self.set_local("matches", Value::table(groups));
                Some(true)
            }
            _ => self.compare(operator.strip_prefix("not")?, left, right, exact).map(|holds| !holds),
        }
    }

    /// `None` for what only .NET can match, such as a look-behind.
    pub(super) fn regex(&mut self, pattern: &Value, exact: bool) -> Option<Regex> {
        let pattern = format!("{}{}", if exact { "" } else { "(?i)" }, pattern.known_text()?);
        let compile = |pattern: &String| regex::RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().ok();
        self.regexes.entry(pattern).or_insert_with_key(compile).clone()
    }

    fn replace(&mut self, text: &Value, args: &[Value], exact: bool) -> Option<Value> {
        let regex = self.regex(args.first()?, exact)?;
        let replacement = args.get(1).cloned().unwrap_or_default();
        let old = text.known_text()?;
        let new = replacement.text();
        let is_affordable = old.len().saturating_mul(new.len()) <= MAX_SCRIPT_BYTES;
        // `$1x` is the first group and an x, where the regex crate would look for a group named `1x`.
        let new = (0..10).fold(new.0, |new, group| new.replace(&format!("${group}"), &format!("${{{group}}}")));
        (is_affordable && !matches!(replacement, Value::Block(_))).then(|| text.edited(&*regex.replace_all(&old, new)))
    }
}

fn compared_text(value: &Value) -> Option<String> {
    match value {
        Value::Item(item) => item.place.word().known().map(str::to_owned),
        other => other.known_text(),
    }
}

fn add(left: &Value, right: &Value) -> Option<Value> {
    Some(match (left, right) {
        (Value::Null, _) => right.clone(),
        (Value::List(values), _) => Value::list(values.iter().cloned().chain(right.elements())),
        (Value::Table(left), Value::Table(right)) => Value::table(left.iter().chain(right.iter()).cloned()),
        (Value::Number(number), _) => (number + right.number()?).into(),
        (Value::Date(date), _) => Value::Date(date + right.entry("totalseconds")?.number()?),
        (Value::Text(_), _) => value::join(&[left.clone(), right.clone()], "").into(),
        _ => return None,
    })
}

fn arithmetic(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    let left = left.number()?;
    let right = right.number()?;
    Some(match operator {
        "-" => (left - right).into(),
        "*" => (left * right).into(),
        "/" => (left / right).into(),
        "%" => (left % right).into(),
        _ if (right - left).abs() > MAX_RANGE => return None,
        _ => {
            let steps = 0..=(right - left).abs() as u32;
            Value::list(steps.map(|step| (left + f64::from(step).copysign(right - left)).into()))
        }
    })
}

pub fn time_span(seconds: f64) -> Value {
    let totals = [("totalseconds", 1.0), ("totalminutes", 60.0), ("totalhours", 3600.0), ("totaldays", 86400.0)];
    let totals = totals.map(|(name, unit)| (name.to_owned(), (seconds / unit).into()));
    let others = [("days".to_owned(), (seconds / 86400.0).trunc().into()), (String::new(), Value::unknown())];
    Value::table(totals.into_iter().chain(others))
}

/// `-f`. Of a value's own formats only padding is known, as in `{0:D3}`.
fn format(template: &Value, args: &[Value]) -> Value {
    let text = template.text();
    let mut parts = text.split('{');
    let mut pieces = vec![template.edited(parts.next().unwrap_or_default())];
    for part in parts {
        let (index, after) = part.split_once('}').unwrap_or(("", part));
        let (index, style) = index.split_once(':').unwrap_or((index, ""));
        let value = index.parse::<usize>().ok().and_then(|index| args.get(index));
        let styled = value.and_then(|value| match style.strip_prefix(['D', 'd']) {
            Some(width) => Some(format!("{:01$}", value.number()?, width.parse::<u8>().ok()?.into()).into()),
            None => style.is_empty().then(|| value.clone()),
        });
        pieces.extend([styled.unwrap_or_else(|| Value::made_from(value)), after.into()]);
    }
    value::join(&pieces, "").into()
}

fn equals(left: &Value, right: &Value, exact: bool) -> Option<bool> {
    match (left, right) {
        _ if left.is_vague() || right.is_vague() => None,
        (Value::Null, _) | (_, Value::Null) => Some(left == right),
        (Value::Bool(truth), _) => Some(*truth == right.truth()?),
        _ => order(left, right, exact).map(Ordering::is_eq),
    }
}

/// The left operand decides how the two are compared.
pub fn order(left: &Value, right: &Value, exact: bool) -> Option<Ordering> {
    match left {
        Value::Number(_) | Value::Null => left.number()?.partial_cmp(&right.number()?),
        Value::Date(date) => date.partial_cmp(&right.date()?),
        _ if exact => Some(left.known_text()?.cmp(&right.known_text()?)),
        _ => Some(left.known_text()?.to_lowercase().cmp(&right.known_text()?.to_lowercase())),
    }
}
