//! The user's globs.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Fields;
use crate::paths;

/// Reads a list of globs. One without a slash matches at any depth, and a folder's covers all that is in it.
pub fn read_globs(fields: &mut Fields, key: &str) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for written in fields.strings(key, &[]) {
        let expanded = paths::expand_home(written.trim(), &std::env::home_dir().unwrap_or_default());
        let glob = expanded.to_string_lossy().replace('\\', "/");
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        let anywhere = if glob.contains('/') { "" } else { "**/" };
        let build = |suffix| {
            GlobBuilder::new(&format!("{anywhere}{glob}{suffix}"))
                .literal_separator(true)
                .case_insensitive(true)
                .build()
        };
        match build("").and_then(|itself| Ok((itself, build("/**")?))) {
            Ok((itself, below)) => drop(set.add(itself).add(below)),
            Err(error) => fields.report(key, text!(config::bad_glob, cause = error.to_string())),
        }
    }
    set.build().unwrap_or_default()
}
