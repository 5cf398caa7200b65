//! A forgiving config reader. DSH refuses to start on invalid config, so a wrong value becomes a notice instead.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

use crate::messages::{Text, one_line};

/// A larger limit only guards against overflow, and would mean nothing to a reader.
pub const MAX_SHOWN_LIMIT: u64 = 100_000_000;

/// The config of one Cordis row.
pub trait RowConfig: Sized {
    const ROW: &'static str;

    /// Must ask for every key, whatever the others hold: the schema is a record of these requests.
    fn from_fields(fields: &mut Fields) -> Self;

    fn read(raw: &Value) -> Read<Self> {
        Fields::read(Self::ROW, raw, Self::from_fields)
    }
}

pub struct Read<T> {
    pub config: T,
    /// One for each value that was not used as written.
    pub notices: Vec<Text>,
    /// JSON Schema of the row's config.
    pub schema: Value,
}

pub struct Fields<'a> {
    row: &'static str,
    prefix: String,
    raw: &'a Value,
    properties: Map<String, Value>,
    notices: Vec<Text>,
}

impl<'a> Fields<'a> {
    /// Reads the config of `row` with `read`, which must ask for every key.
    pub fn read<T>(row: &'static str, raw: &'a Value, read: impl FnOnce(&mut Fields) -> T) -> Read<T> {
        let mut fields = Self::new(row, String::new(), raw);
        let config = read(&mut fields);
        let (schema, notices) = fields.finish();
        Read { config, notices, schema }
    }

    fn new(row: &'static str, prefix: String, raw: &'a Value) -> Self {
        Self { row, prefix, raw, properties: Map::new(), notices: Vec::new() }
    }

    pub fn bool(&mut self, key: &str, default: bool) -> bool {
        let schema = json!({ "type": "boolean", "default": default });
        self.take(key, schema, || text!(config::expect_bool), Value::as_bool).unwrap_or(default)
    }

    /// Numeric text is accepted, fractions are cut off, and a number out of range is clamped.
    pub fn int(&mut self, key: &str, default: u64, range: RangeInclusive<u64>) -> u64 {
        let (min, max) = range.into_inner();
        let schema = json!({ "type": "integer", "default": default, "minimum": min, "maximum": max });
        let number = |value: &Value| {
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number: &f64| number.is_finite())
        };
        let Some(given) = self.take(key, schema, || text!(config::expect_int), number) else { return default };
        let used = (given as u64).clamp(min, max);
        if used as f64 != given.trunc() {
            let problem = match max > MAX_SHOWN_LIMIT {
                true if used == min => text!(config::too_small, min = min),
                true => text!(config::too_large),
                false => text!(config::clamped, min = min, max = max, used = used),
            };
            self.report(key, problem);
        }
        used
    }

    /// `None` when the key is missing or blank.
    pub fn string(&mut self, key: &str) -> Option<String> {
        let text = self.take(key, json!({ "type": "string" }), || text!(config::expect_string), Value::as_str)?;
        (!text.trim().is_empty()).then(|| text.to_owned())
    }

    /// A given list replaces the default, even when empty. A lone string counts as a list of one.
    pub fn strings(&mut self, key: &str, default: &[&str]) -> Vec<String> {
        let schema = json!({ "type": "array", "items": { "type": "string" }, "default": default });
        let list = |value: &'a Value| match value {
            Value::Array(items) => items.iter().map(Value::as_str).collect(),
            other => Some(vec![other.as_str()?]),
        };
        let items = self.take(key, schema, || text!(config::expect_strings), list).unwrap_or_else(|| default.to_vec());
        items.into_iter().filter(|item| !item.trim().is_empty()).map(str::to_owned).collect()
    }

    /// The first option is the default. Letter case and surrounding space are ignored.
    pub fn choice<T: Copy>(&mut self, key: &str, options: &[(&str, T)]) -> T {
        let names: Vec<&str> = options.iter().map(|(name, _)| *name).collect();
        let schema = json!({ "type": "string", "enum": names, "default": names[0] });
        let find = |value: &Value| {
            let given = value.as_str()?.trim();
            options.iter().find(|(name, _)| name.eq_ignore_ascii_case(given)).map(|(_, option)| *option)
        };
        let expected = || text!(config::expect_choice, options = names.join(", "));
        self.take(key, schema, expected, find).unwrap_or(options[0].1)
    }

    /// Reads a nested mapping.
    pub fn section<T>(&mut self, key: &str, read: impl FnOnce(&mut Fields) -> T) -> T {
        let mut inner = Fields::new(self.row, format!("{}{key}.", self.prefix), &self.raw[key]);
        let config = read(&mut inner);
        let (schema, notices) = inner.finish();
        self.properties.insert(key.to_owned(), schema);
        self.notices.extend(notices);
        config
    }

    pub fn has(&self, key: &str) -> bool {
        !self.raw[key].is_null()
    }

    /// Tells the user about a value, for checks that the typed readers cannot make.
    pub fn report(&mut self, key: &str, problem: Text) {
        let key = format!("{}{}", self.prefix, one_line(key));
        self.notices.push(text!(config::notice, row = self.row, key = key.trim_end_matches('.'), problem = problem));
    }

    fn take<T>(
        &mut self,
        key: &str,
        schema: Value,
        expected: impl FnOnce() -> Text,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        self.properties.insert(key.to_owned(), schema);
        let value = &self.raw[key];
        let converted = convert(value);
        if converted.is_none() && !value.is_null() && value != "" {
            self.report_type(key, value, expected());
        }
        converted
    }

    fn report_type(&mut self, key: &str, value: &Value, expected: Text) {
        let given: String = value.to_string().chars().take(80).collect();
        self.report(key, text!(config::wrong_type, given = given, expected = expected));
    }

    fn finish(mut self) -> (Value, Vec<Text>) {
        match self.raw {
            Value::Null => {}
            Value::Object(given) => {
                for key in given.keys() {
                    if !self.properties.contains_key(key) {
                        self.report(key, self.unknown_key(key));
                    }
                }
            }
            other => {
                self.report_type(if self.prefix.is_empty() { "config" } else { "" }, other, text!(config::expect_map))
            }
        }
        (json!({ "type": "object", "properties": self.properties }), self.notices)
    }

    fn unknown_key(&self, key: &str) -> Text {
        let distance = |known: &&String| strsim::damerau_levenshtein(&known.to_lowercase(), &key.to_lowercase());
        match self.properties.keys().min_by_key(distance).filter(|known| distance(known) <= 2) {
            Some(known) => text!(config::misspelt_key, known = known),
            None => text!(config::unknown_key),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    struct Sample(bool, u64, Vec<String>, char, u64);

    impl RowConfig for Sample {
        const ROW: &'static str = "sample";

        fn from_fields(fields: &mut Fields) -> Self {
            Self(
                fields.bool("enabled", true),
                fields.int("limit", 5, 1..=10),
                fields.strings("names", &["a"]),
                fields.choice("mode", &[("ask", 'a'), ("deny", 'd')]),
                fields.section("inner", |inner| inner.int("keep", 3, 1..=20)),
            )
        }
    }

    #[test]
    fn values_are_coerced_without_a_notice() {
        let read = Sample::read(&json!({ "limit": " 7.9", "names": "b", "mode": " DENY ", "inner": { "keep": 2 } }));
        assert_eq!(read.config, Sample(true, 7, vec!["b".into()], 'd', 2));
        assert_eq!(read.notices, []);
    }

    #[test]
    fn each_wrong_value_takes_its_default_and_is_named() {
        let raw = json!({ "enabled": "no", "limit": -4, "names": [1], "mode": "x", "inner": 3, "Limt": 1 });
        let read = Sample::read(&raw);
        assert_eq!(read.config, Sample(true, 1, vec!["a".into()], 'a', 3));
        let keys = ["enabled", "limit", "names", "mode", "inner", "Limt"];
        assert_eq!(read.notices.len(), keys.len());
        for (notice, key) in read.notices.iter().zip(keys) {
            assert!(notice.en.contains(&format!("`{key}`")), "{notice:?}");
        }
        assert!(read.notices[5].en.contains("`limit`"));
    }

    #[test]
    fn the_schema_lists_every_key_with_its_default() {
        let schema = Sample::read(&Value::Null).schema;
        assert_eq!(
            schema["properties"]["limit"],
            json!({ "type": "integer", "default": 5, "minimum": 1, "maximum": 10 })
        );
        assert_eq!(schema["properties"]["inner"]["properties"]["keep"]["default"], 3);
    }
}
