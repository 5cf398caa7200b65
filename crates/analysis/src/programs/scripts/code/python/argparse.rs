//! `argparse`, since the folder that a script clears and its `--dry-run` often come from the command line.

use std::cell::RefCell;

use super::super::value::Value;
use super::super::{Arguments, Machine};
use crate::model::Word;

impl Machine<'_, '_> {
    pub(in super::super) fn parser_method(
        &mut self,
        parser: &Value,
        declared: &RefCell<Vec<Arguments>>,
        name: &str,
        args: &Arguments,
    ) -> Option<Value> {
        match name {
            "add_argument" => declared.borrow_mut().push(args.clone()),
            "add_argument_group" | "add_mutually_exclusive_group" => {}
            "parse_args" if args.at(0).is_none() => {
                let words = self.words(&self.argv.clone()).ok()?;
                return parse(&declared.borrow(), words.get(1..)?);
            }
            _ => return None,
        }
        Some(parser.clone())
    }
}

/// `None` when the command line has something that is not modelled.
fn parse(declared: &[Arguments], words: &[Word]) -> Option<Value> {
    let setting =
        |argument: &Arguments, name: &str| argument.named.get(name).map(|value| value.word().0).unwrap_or_default();
    let is_option = |argument: &Arguments| argument.at(0).word().starts_with('-');
    let mut given: Vec<Option<Vec<Word>>> = vec![None; declared.len()];
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let (name, attached) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        let takes = |(at, argument): &(usize, &Arguments)| match word.starts_with('-') {
            true => argument.positional.iter().any(|flag| flag.word().as_str() == name),
            false => !is_option(argument) && given[*at].is_none(),
        };
        let (at, argument) = declared.iter().enumerate().find(takes)?;
        let mut values = match attached {
            _ if !is_option(argument) => vec![word.clone()],
            Some(value) => vec![value.into()],
            None if matches!(setting(argument, "action").as_str(), "" | "store" | "append") => {
                vec![words.next()?.clone()]
            }
            None => Vec::new(),
        };
        let takes_many = matches!(setting(argument, "nargs").as_str(), "+" | "*");
        values.extend(std::iter::from_fn(|| words.next_if(|word| takes_many && !word.starts_with('-')).cloned()));
        given[at].get_or_insert_default().extend(values);
    }
    let entries = declared.iter().zip(given).map(|(argument, given)| {
        let flags = || argument.positional.iter().map(Value::word);
        let flag = flags().find(|flag| flag.starts_with("--")).unwrap_or_else(|| argument.at(0).word());
        let name = argument
            .named
            .get("dest")
            .map_or_else(|| flag.trim_start_matches('-').replace('-', "_"), |dest| dest.word().0);
        let convert = |value: Value| match (argument.named.get("type"), &value) {
            (Some(Value::Library(kind)), Value::Text(_)) if kind.ends_with("Path") => Value::path(value.word()),
            (Some(kind), Value::Text(_)) if !matches!(&kind, Value::Library(kind) if &**kind == "str") => {
                value.word().parse().map_or_else(|_| Value::unknown(), Value::Number)
            }
            _ => value,
        };
        let value = match (setting(argument, "action").as_str(), setting(argument, "nargs").as_str(), given) {
            ("store_true", _, given) => Value::Bool(given.is_some()),
            ("store_false", _, given) => Value::Bool(given.is_none()),
            (_, "*", None) => argument.named.get("default").unwrap_or_else(|| Value::list([])),
            (_, _, None) => convert(argument.named.get("default").unwrap_or(Value::None)),
            ("" | "store", "" | "?", Some(mut words)) => convert(words.pop().map_or(Value::None, Value::text)),
            ("" | "store" | "append", _, Some(words)) => Value::list(words.into_iter().map(Value::text).map(convert)),
            _ => Value::unknown(),
        };
        (name, value)
    });
    Some(Value::map(entries, true))
}
