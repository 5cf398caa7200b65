//! Reading a repository has no side effects.

use std::time::Duration;

use base::git;
use base::git::{RunError, Tracked};

use super::dirty;

const TIMEOUT: Duration = Duration::from_secs(60);

#[test]
fn neither_a_query_nor_an_analysis_starts_a_program_or_refreshes_the_index() {
    let fixture = dirty();
    fixture.write(".gitattributes", "* filter=spy\n");
    for key in ["filter.spy.clean", "filter.spy.process", "core.fsmonitor", "core.pager"] {
        fixture.git(&format!("config {key} 'touch ran; false'"));
    }
    fixture.git("config filter.spy.required true");
    filetime::set_file_mtime(fixture.path("src/clean.js"), filetime::FileTime::from_unix_time(1_000_000, 0)).unwrap();
    let index = std::fs::read(fixture.path(".git/index")).unwrap();

    let status = git::run(&fixture.workspace, "status", &["--porcelain", "src"], TIMEOUT).unwrap();
    assert_eq!(String::from_utf8(status).unwrap(), " M src/edited.js\n");
    fixture.assert_loses("git grep -l 'an edit' | xargs git checkout --", &["src/edited.js"]);

    assert!(!fixture.path("ran").exists());
    assert_eq!(std::fs::read(fixture.path(".git/index")).unwrap(), index);
}

#[test]
fn the_runner_takes_only_queries() {
    let result = git::run(&dirty().workspace, "gc", &["-q"], TIMEOUT);
    assert!(matches!(result, Err(RunError::NotAQuery(_))));
}

#[test]
fn a_folder_is_tracked_if_anything_below_it_is() {
    let fixture = dirty();
    let mut tracked = Tracked::default();
    let answers =
        ["src", "src/edited.js", "sr", "草稿", "../elsewhere"].map(|name| tracked.contains(&fixture.path(name)));
    assert_eq!(answers, [true, true, false, false, false]);
}
