//! The settings that all rows share.

use base::config::{FormValues, RowConfig};
use base::messages::Language;
use guard::Settings;
use napi_derive::napi;
use serde_json::Value;

use super::{Message, blocking, messages, off_thread};

#[napi(object)]
pub struct ConfigInForce {
    pub config: Value,
    /// Why the values of the web form could not be read.
    pub notice: Option<Message>,
}

/// Every row calls this first, since any of them may be the only one enabled.
#[napi(catch_unwind)]
pub fn use_data_dir(data_dir: String) {
    Settings::change_current(|settings| settings.set_data_dir(data_dir.into()));
}

/// Lays the values of the web form over what a row's YAML says.
#[napi]
pub async fn config_in_force(row: String, written: Value) -> napi::Result<ConfigInForce> {
    off_thread(move || match FormValues::load(&Settings::current().data_dir) {
        Ok(values) => ConfigInForce { config: values.over(&row, written), notice: None },
        Err(problem) => ConfigInForce { config: written, notice: Some(problem.into()) },
    })
    .await
}

/// Puts the config of the row `safekeep` in force, and returns a notice for each value it could not use.
#[napi(catch_unwind)]
pub fn apply_settings(config: Value) -> Vec<Message> {
    let before = Settings::current();
    let mut read = Settings::read_in(before.data_dir.clone(), &config);
    read.config.set_cleanup_dir(before.cleanup_dir().to_owned());
    read.config.make_current();
    messages(read.notices)
}

/// The language that the addon's own texts come in.
#[napi(catch_unwind)]
pub fn current_language() -> String {
    format!("{:?}", Language::current()).to_lowercase()
}

/// What is wrong with the user's rule packs.
#[napi]
pub async fn rule_pack_problems() -> napi::Result<Vec<Message>> {
    off_thread(|| messages(analysis::rule_problems(&Settings::current().analysis))).await
}

/// Keeps the YAML config for the command line.
#[napi]
pub async fn save_settings(config: Value) -> napi::Result<()> {
    blocking(move || Settings::save_config(&Settings::current().data_dir, &config)).await
}

#[napi(catch_unwind)]
pub fn settings_schema() -> Value {
    Settings::read(&Value::Null).schema
}
