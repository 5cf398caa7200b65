//! The settings form. It offers no key that holds a path, a pattern or a prompt.

use std::time::Duration;

use base::config::{FormValues, MAX_SHOWN_LIMIT, Read, RowConfig, with_key};
use base::messages::Text;
use guard::{Settings, review};
use serde::Deserialize;
use serde_json::{Value, json};
use tools::cleanup;

use super::{Answer, Asker};

/// The keys that the form offers for a row, each with the value that the row makes of a config.
type Offered = Vec<(&'static str, Value)>;
type Reader = fn(&Value) -> Read<Offered>;

const ROWS: [(&str, Reader); 3] = [
    (review::Config::ROW, |raw| offer(raw, review_keys)),
    (Settings::ROW, |raw| offer(raw, shared_keys)),
    (cleanup::Config::ROW, |raw| offer(raw, cleanup_keys)),
];

#[derive(Deserialize)]
pub struct Change {
    row: String,
    key: String,
    /// Null goes back to the YAML.
    value: Option<Value>,
}

fn review_keys(config: review::Config) -> Offered {
    vec![
        ("enabled", json!(config.enabled)),
        ("judge", json!(config.judge.kind)),
        ("onDestructive", json!(config.judge.on_destructive)),
        ("failureMode", json!(config.judge.failure_mode)),
        ("guardDeletions", json!(config.breaker.enabled)),
        ("deletionThreshold", json!(config.breaker.threshold)),
    ]
}

fn shared_keys(Settings { vault, language, .. }: Settings) -> Offered {
    let days = |age: Duration| age.as_secs() / (24 * 60 * 60);
    vec![
        ("vault", json!(vault.enabled)),
        ("vaultQuotaMb", json!(vault.quota >> 20)),
        ("vaultMaxFileMb", json!(vault.max_file >> 20)),
        ("vaultKeepDays", json!(days(vault.max_age))),
        ("vaultKeepLossDays", json!(days(vault.max_loss_age))),
        ("language", language.map_or(json!("auto"), |language| json!(language))),
    ]
}

fn cleanup_keys(config: cleanup::Config) -> Offered {
    vec![
        ("enabled", json!(config.enabled)),
        ("steerMode", json!(config.steer_mode)),
        ("backupRetention.keep", json!(config.retention.keep)),
        ("backupRetention.mode", json!(config.retention.mode)),
    ]
}

fn offer<C: RowConfig>(raw: &Value, keys: fn(C) -> Offered) -> Read<Offered> {
    let Read { config, notices, schema } = C::read(raw);
    Read { config: keys(config), notices, schema }
}

fn schema_of<'a>(row_schema: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(row_schema, |schema, name| &schema["properties"][name])
}

fn refusal(key: &str, schema: &Value, given: Option<f64>) -> Text {
    let Some((min, max)) = schema["minimum"].as_u64().zip(schema["maximum"].as_u64()) else {
        return text!(web::bad_value, key = key);
    };
    let min = min.max(1);
    match given {
        _ if max <= MAX_SHOWN_LIMIT => text!(web::bad_number, min = min, max = max),
        Some(given) if given > max as f64 => text!(web::huge_number),
        _ => text!(web::bad_count, min = min),
    }
}

impl Asker<'_> {
    /// `None` if the row is not running.
    pub(super) fn config_in_force<C: RowConfig>(&self) -> Option<C> {
        let written = self.host.rows.get(C::ROW)?.clone();
        let values = FormValues::load(&self.host.settings.data_dir).unwrap_or_default();
        Some(C::read(&values.over(C::ROW, written)).config)
    }

    pub(super) fn follow_language(&self) -> Value {
        self.language.note_as_the_apps();
        Value::Null
    }

    pub(super) fn form(&self) -> Answer {
        let values = FormValues::load(&self.host.settings.data_dir)?;
        let describe = |(row, read): (&str, Reader)| {
            let fields = self.host.rows.get(row).into_iter().flat_map(|written| {
                let Read { config, schema, .. } = read(&values.over(row, written.clone()));
                let values = &values;
                config.into_iter().zip(read(written).config).map(move |((key, value), (_, below))| {
                    let overrides = values.has(row, key).then_some(below);
                    json!({ "key": key, "value": value, "overrides": overrides, "schema": schema_of(&schema, key) })
                })
            });
            json!({ "row": row, "fields": fields.collect::<Vec<_>>() })
        };
        Ok(ROWS.into_iter().map(describe).collect())
    }

    pub(super) fn change_setting(&self, Change { row, key, value }: Change) -> Answer {
        let unknown = || text!(web::unknown_setting, row = row, key = key);
        let (_, read) = ROWS.into_iter().find(|(known, _)| *known == row).ok_or_else(unknown)?;
        let Read { config, notices, schema } = read(&with_key(Value::Null, &key, value.clone().unwrap_or_default()));
        let (_, used) = config.into_iter().find(|(known, _)| *known == key).ok_or_else(unknown)?;
        // A row would clamp or replace a wrong value. Here there is somebody to tell instead.
        if value.as_ref().is_some_and(|value| *value != used || !notices.is_empty()) {
            return Err(refusal(&key, schema_of(&schema, &key), value.as_ref().and_then(Value::as_f64)));
        }
        FormValues::store(&self.host.settings.data_dir, &row, &key, value)?;
        Ok(Value::Null)
    }
}
