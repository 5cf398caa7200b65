//! Reading the rows' config. Each part of the product asks for its own keys.

mod fields;
mod form;
mod globs;

use std::env;
use std::path::PathBuf;

pub use fields::{Fields, MAX_SHOWN_LIMIT, Read, RowConfig};
pub use form::{FormValues, with_key};
pub use globs::read_globs;

/// Where data lives when no running DSH says so. DSH's home is `DSH_HOME`, else `~/.dsh`.
pub fn default_data_dir() -> PathBuf {
    let home = env::home_dir().unwrap_or_default();
    let given = env::var("DSH_HOME").ok().filter(|dir| !dir.trim().is_empty());
    let dsh_home = given.map_or_else(|| home.join(".dsh"), |dir| crate::paths::expand_home(&dir, &home));
    std::path::absolute(&dsh_home).unwrap_or(dsh_home).join("safekeep")
}
