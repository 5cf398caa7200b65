use std::path::PathBuf;

use base::config::RowConfig;
use serde_json::json;
use tools::cleanup::Config;

use crate::fixture::Project;

#[test]
fn the_scratch_folder_is_normalised_and_must_be_inside_the_workspace() {
    for (given, used, notices) in [
        ("./tmp/", Some("tmp"), 0),
        ("/tmp\\agent", Some("tmp/agent"), 0),
        ("a/../临时", Some("临时"), 0),
        ("D:\\x", Some(".agent-tmp"), 1),
        (".", None, 1),
        ("../escape", None, 1),
    ] {
        let read = Config::read(&json!({ "tmpDirName": given }));
        assert_eq!((read.config.scratch, read.notices.len()), (used.map(PathBuf::from), notices), "{given}");
    }
}

#[test]
fn keeping_no_backup_gives_the_default_rather_than_one() {
    for (given, used) in [(0, 3), (-2, 3), (1, 1), (99, 20)] {
        assert_eq!(Config::read(&json!({ "backupRetention": { "keep": given } })).config.retention.keep, used);
    }
}

#[test]
fn given_lists_replace_the_defaults_and_only_two_characters_are_special() {
    let project = Project::new(json!({ "patterns": ["试?.txt", "[a]*"], "protectedSegments": ["keep"] }));
    project.write(&["试一.txt", "试一下.txt", "dist/[a]1", "a1", "probe-a", "check1", "keep/试二.txt"]);
    assert_eq!(project.listed(), ["\"dist/[a]1\"", "试一.txt"]);
}

#[test]
fn empty_lists_mean_the_defaults() {
    let project = Project::new(json!({ "patterns": [], "protectedSegments": [] }));
    project.write(&["check1.sh", "dist/probe-a"]);
    assert_eq!(project.listed(), ["check1.sh"]);
}

#[test]
fn the_guidance_names_the_folder_and_holds_no_prompt_variable() {
    let guidance = |folder| Project::new(json!({ "tmpDirName": folder })).cleanup.guidance();
    assert!(guidance("tmp\\agent").contains("`tmp/agent/`"));
    assert!(!guidance("{{x}}").contains("{{"));
    assert_eq!(guidance("."), "");
}
