//! Feeds text to the analysis in a small throwaway workspace. `FUZZ_LANGUAGE` picks what reads it: a shell's name,
//! or `make`. Nothing is ever run.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use analysis::{Process, Request, Settings, Shell, analyse};
use base::config::Fields;
use base::replaceable::Overrides;
use serde_json::json;
use tempfile::TempDir;

static HOME: LazyLock<TempDir> = LazyLock::new(|| {
    let home = TempDir::new().unwrap();
    fs::create_dir_all(home.path().join("project/notes")).unwrap();
    for name in ["notes/a.md", "notes/草稿.txt", ".env"] {
        fs::write(home.path().join("project").join(name), "one\ntwo\n").unwrap();
    }
    home
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let workspace = HOME.path().join("project");
    let language = std::env::var("FUZZ_LANGUAGE").expect("FUZZ_LANGUAGE is set");
    let (shell, command) = if language == "make" {
        fs::write(workspace.join("Makefile"), text).unwrap();
        (Shell::Bash, "make")
    } else {
        (serde_json::from_value(json!(language)).expect("the language is a shell"), text)
    };
    let config = json!({ "measureBudgetMs": 100, "measureMaxEntries": 200 });
    let read = Fields::read("safekeep", &config, |fields| {
        let overrides = Overrides::from_fields(fields);
        Settings::from_fields(fields, HOME.path().join("data"), overrides)
    });
    let env = [("HOME".to_owned(), HOME.path().display().to_string())].into_iter().collect();
    let process = Process { cwd: workspace.clone(), env };
    analyse(&Request::new(command, shell, process, workspace), &read.config);
});
