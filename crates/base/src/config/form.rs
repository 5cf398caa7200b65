//! The values set in the web form. They are laid over a row's YAML config, which is never written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::messages::Text;

const FILE: &str = "overrides.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FormValues {
    version: u32,
    /// By row, then by key. A dot in a key leads into a nested mapping.
    rows: BTreeMap<String, Map<String, Value>>,
}

impl FormValues {
    pub fn load(data_dir: &Path) -> Result<Self, Text> {
        let path = file(data_dir);
        let unusable = |cause: String| text!(web::overrides_unreadable, path = path, cause = cause);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(|error| unusable(error.to_string()))?,
        };
        let values: Self =
            serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| unusable(error.to_string()))?;
        if values.version > VERSION { Err(text!(web::overrides_newer, path = path)) } else { Ok(values) }
    }

    /// Sets one key, or with `None` gives it back to the YAML. A file that cannot be read is left as it is.
    pub fn store(data_dir: &Path, row: &str, key: &str, value: Option<Value>) -> Result<(), Text> {
        let path = file(data_dir);
        let unsaved = |cause: io::Error| text!(web::overrides_unsaved, path = path, cause = cause);
        fs::create_dir_all(data_dir).map_err(unsaved)?;
        let lock = File::create(path.with_extension("lock")).map_err(unsaved)?;
        lock.lock().map_err(unsaved)?;

        let mut values = Self { version: VERSION, ..Self::load(data_dir)? };
        let keys = values.rows.entry(row.to_owned()).or_default();
        match value {
            Some(value) => keys.insert(key.to_owned(), value),
            None => keys.shift_remove(key),
        };
        values.rows.retain(|_, keys| !keys.is_empty());
        let save = || {
            let mut draft = tempfile::NamedTempFile::new_in(data_dir)?;
            draft.write_all(&serde_json::to_vec_pretty(&values)?)?;
            draft.persist(&path)?;
            Ok(())
        };
        save().map_err(unsaved)
    }

    pub fn has(&self, row: &str, key: &str) -> bool {
        self.rows.get(row).is_some_and(|keys| keys.contains_key(key))
    }

    /// The config in force for `row`, given what its YAML says.
    pub fn over(&self, row: &str, written: Value) -> Value {
        let keys = self.rows.get(row).into_iter().flatten();
        keys.fold(written, |config, (key, value)| with_key(config, key, value.clone()))
    }
}

/// `config` with the dotted `key` set. Whatever stands in the way and is no mapping gives way.
pub fn with_key(mut config: Value, key: &str, value: Value) -> Value {
    let slot = key.split('.').fold(&mut config, |mapping, name| {
        if !mapping.is_object() {
            *mapping = Value::Null;
        }
        &mut mapping[name]
    });
    *slot = value;
    config
}

fn file(data_dir: &Path) -> PathBuf {
    data_dir.join(FILE)
}
