//! Puts a DSH profile's layers together as DSH would, without starting it. DSH's own bundles are left out.

use std::fs;
use std::path::{Path, PathBuf};

use base::messages::Text;
use serde_json::Value;

const PATCH_FILE: &str = "cordis.patch.yml";

/// Where a row or an override was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layer {
    Bundle(String),
    File(PathBuf),
}

pub struct Row {
    pub id: String,
    /// The module that it loads.
    pub name: String,
    pub config: Value,
    pub disabled: bool,
    pub inserted_by: Layer,
    pub configured_by: Layer,
}

pub struct Profile {
    pub name: String,
    pub dir: PathBuf,
    pub rows: Vec<Row>,
    /// Overrides that DSH skips because their `name` is not the row's: the row's id, that name and the layer.
    pub skipped: Vec<(String, String, Layer)>,
    /// Each file that could not be read, with the cause.
    pub unreadable: Vec<(PathBuf, Text)>,
}

impl Profile {
    pub fn load(dsh_home: &Path, name: &str) -> Self {
        let dir = dsh_home.join("profiles").join(name);
        let host = Layer::Bundle("@deepseek-ai/dsh-base".into());
        let permission = Row {
            id: "permission".into(),
            name: String::new(),
            config: Value::Null,
            disabled: false,
            inserted_by: host.clone(),
            configured_by: host,
        };
        let mut profile = Self {
            name: name.to_owned(),
            dir: dir.clone(),
            rows: vec![permission],
            skipped: Vec::new(),
            unreadable: Vec::new(),
        };
        let manifest = profile.read(&dir.join("package.json"));
        let bundles = manifest["dsh"]["profile"]["bundles"].as_array().into_iter().flatten().filter_map(Value::as_str);
        for bundle in bundles.filter(|bundle| !bundle.starts_with("@deepseek-ai/")) {
            let package = profile.package_dir(bundle);
            if let Some(patch) = profile.read(&package.join("package.json"))["dsh"]["bundle"]["patch"].as_str() {
                profile.apply(&package.join(patch), &Layer::Bundle(bundle.to_owned()));
            }
        }
        for file in [dir.join(PATCH_FILE), dsh_home.join(PATCH_FILE)].into_iter().filter(|file| file.exists()) {
            profile.apply(&file, &Layer::File(file.clone()));
        }
        profile
    }

    pub fn package_dir(&self, package: &str) -> PathBuf {
        self.dir.join("node_modules").join(package)
    }

    /// DSH applies an override to the last row of that id.
    pub fn row(&self, id: &str) -> Option<&Row> {
        self.rows.iter().rfind(|row| row.id == id)
    }

    /// JSON is YAML, so this reads both. Null if the file cannot be read.
    fn read(&mut self, file: &Path) -> Value {
        let parsed = fs::read(file).map_err(|error| error.to_string()).and_then(|bytes| {
            serde_saphyr::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| error.to_string())
        });
        parsed.unwrap_or_else(|cause| {
            let cause = cause.lines().next().unwrap_or_default();
            self.unreadable.push((file.to_owned(), text!(doctor::unreadable, path = file, cause = cause)));
            Value::Null
        })
    }

    fn apply(&mut self, file: &Path, layer: &Layer) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        for patch in self.read(file).as_array().into_iter().flatten() {
            if let Some(inserted) = patch["insert"].as_array() {
                self.rows.extend(inserted.iter().map(|row| Row {
                    id: text(&row["id"]),
                    name: text(&row["name"]),
                    config: row["config"].clone(),
                    disabled: row["disabled"] == true,
                    inserted_by: layer.clone(),
                    configured_by: layer.clone(),
                }));
                continue;
            }
            let Some(row) = self.rows.iter_mut().rfind(|row| patch["id"] == row.id.as_str()) else { continue };
            if patch["name"].as_str().is_some_and(|name| name != row.name && !row.name.is_empty()) {
                self.skipped.push((row.id.clone(), text(&patch["name"]), layer.clone()));
                continue;
            }
            row.disabled = patch["disabled"].as_bool().unwrap_or(row.disabled);
            if let Some(config) = patch.get("config") {
                (row.config, row.configured_by) = (config.clone(), layer.clone());
            }
        }
    }
}
