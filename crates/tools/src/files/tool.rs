//! A tool's description and parameters. DSH checks no arguments, so the same table does.

use std::ops::RangeInclusive;

use base::messages::{Text, one_line};
use serde_json::{Map, Value, json};

const SHOWN_CHARS: usize = 60;

pub struct Tool {
    pub name: &'static str,
    pub description: Text,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    name: &'static str,
    kind: Kind,
    about: Text,
}

pub enum Kind {
    RequiredText,
    Text,
    Flag,
    Count(RangeInclusive<u64>),
}

impl Kind {
    pub fn named(self, name: &'static str, about: Text) -> Parameter {
        Parameter { name, kind: self, about }
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let kind = match self.kind {
            Kind::RequiredText | Kind::Text => "string",
            Kind::Flag => "boolean",
            Kind::Count(_) => "integer",
        };
        json!({ "type": kind, "description": self.about })
    }

    /// Models often send null for a parameter that they mean to leave out.
    fn check(&self, value: &Value) -> Result<(), Text> {
        let expected = match (&self.kind, value) {
            (Kind::RequiredText, Value::Null) => return Err(text!(files::missing_argument, name = self.name)),
            (_, Value::Null) | (Kind::RequiredText | Kind::Text, Value::String(_)) | (Kind::Flag, Value::Bool(_)) => {
                return Ok(());
            }
            (Kind::Count(range), _) if value.as_u64().is_some_and(|count| range.contains(&count)) => return Ok(()),
            (Kind::Count(range), _) => text!(files::expect_count, min = range.start(), max = range.end()),
            (Kind::Flag, _) => text!(config::expect_bool),
            _ => text!(config::expect_string),
        };
        Err(text!(files::wrong_argument, name = self.name, expected = expected, given = clipped(&value.to_string())))
    }
}

impl Tool {
    pub fn schema(&self) -> Value {
        let properties: Map<String, Value> = self.parameters.iter().map(|p| (p.name.to_owned(), p.schema())).collect();
        let required = self.parameters.iter().filter(|parameter| matches!(parameter.kind, Kind::RequiredText));
        let required: Vec<&str> = required.map(|parameter| parameter.name).collect();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }

    /// Parses a call's arguments, which then hold nothing but these parameters, each null or of its type.
    pub fn read(&self, json: &str) -> Result<Value, Text> {
        let arguments: Map<String, Value> = serde_json::from_str(json)
            .map_err(|error| text!(files::bad_arguments, cause = clipped(&error.to_string())))?;
        let names: Vec<&str> = self.parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(unknown) = arguments.keys().find(|key| !names.contains(&key.as_str())) {
            return Err(text!(files::unknown_argument, name = clipped(unknown), known = names.join(", ")));
        }
        let arguments = Value::Object(arguments);
        self.parameters.iter().try_for_each(|parameter| parameter.check(&arguments[parameter.name]))?;
        Ok(arguments)
    }
}

/// The start of users' text, on one line.
pub fn clipped(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => one_line(&text[..end]) + "…",
        None => one_line(text),
    }
}
