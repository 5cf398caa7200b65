use std::fs;

use base::sandbox::Mode;
use serde_json::{Value, json};
use tools::cleanup::TurnEnd;

use crate::fixture::{NOTHING, Project, assert_fields};

fn retaining(retention: Value) -> Project {
    Project::new(json!({ "backupRetention": retention, "logFile": "cleanup.log" }))
}

fn log(project: &Project) -> String {
    fs::read_to_string(project.path("cleanup.log")).unwrap()
}

#[test]
fn the_oldest_by_time_are_in_excess_whatever_their_names_say() {
    let project = retaining(json!({ "keep": 2 }));
    project.put_in_order(&["a.bak-2030", "a.bak", "a.BAK.1", "a.bak-2001", "b.bak-1", "b.bak-2", "b.bak-3", "b"]);
    project.write(&["a"]);
    assert_eq!(project.listed(), ["a.bak", "a.bak-2030"]);
    project.write(&["a"]);
    assert_eq!(project.listed(), NOTHING);
}

#[test]
fn a_listed_backup_is_cleared_for_deletion_until_it_changes() {
    let project = retaining(json!({ "keep": 1 }));
    project.put_in_order(&["a.bak-1", "a.bak-2"]);
    project.write(&["a"]);
    project.listed();
    let was_listed = |session, name| project.activity.lock().was_listed(session, &project.path(name));
    assert!(was_listed("one", "a.bak-1") && !was_listed("one", "a.bak-2") && !was_listed("two", "a.bak-1"));
    project.put("a.bak-1", "the user's notes");
    assert!(!was_listed("one", "a.bak-1"));
}

#[test]
fn with_equal_times_the_newest_names_stay() {
    let project = retaining(json!({ "keep": 2 }));
    for name in
        ["a.bak-20250101-120000", "a.bak-20250102-120000", "a.bak-20250102-120000-9", "a.bak-20250102-120000-10"]
    {
        project.put(name, "");
        project.set_time(name, 1_700_000_000);
    }
    project.write(&["a"]);
    assert_eq!(project.listed(), ["a.bak-20250101-120000", "a.bak-20250102-120000"]);
}

#[test]
fn only_names_of_backups_are_members() {
    let members = ["n.bak", "n.bak-old", "n.bak-v1.2", "n.bak.2025-01-02T03", "n.bak.7", "n.bak.v2"];
    let others = ["n.bak.md", "n.bak-final.md", "n.bakfoo", "n.bak.bak", "n.bak-1.7z", "n.bak-", "n.bak-folder/a"];
    let project = retaining(json!({ "keep": 1 }));
    project.put_in_order(&[&others[..], &members, &["n.bak-newest"]].concat());
    project.write(&["n"]);
    assert_eq!(project.listed(), members);
}

#[test]
fn a_new_backup_that_retention_keeps_is_not_a_temporary_file() {
    let project = retaining(json!({}));
    project.put("a", "");
    project.put(".agent-tmp/b", "");
    project.write(&["a.bak-1", ".agent-tmp/b.bak-1", "renamed.bak-1", ".agent-tmp/orphan.bak-1"]);
    assert_eq!(project.listed(), [".agent-tmp/orphan.bak-1"]);
}

#[test]
fn without_retention_a_new_backup_is_a_temporary_file() {
    let project = retaining(json!({ "enabled": false, "keep": 1 }));
    project.put_in_order(&["a", "a.bak-1", "a.bak-2"]);
    project.write(&["a.bak-3"]);
    assert_eq!(project.listed(), ["a.bak-3"]);
}

#[test]
fn a_family_without_its_original_is_ignored_or_listed_but_never_pruned() {
    for (required, expected) in [(true, &[][..]), (false, &["a.bak-1"])] {
        let project = retaining(json!({ "keep": 1, "mode": "prune", "requireOriginalPresent": required }));
        project.put_in_order(&["a.bak-1"]);
        project.write(&["a.bak-2"]);
        assert_eq!(project.listed(), expected);
        assert!(project.path("a.bak-1").exists());
    }
}

#[test]
fn the_cap_holds_for_the_whole_turn_and_the_next_turn_goes_on() {
    let project = retaining(json!({ "keep": 1, "mode": "prune", "maxPrunePerTurn": 1 }));
    project.put_in_order(&["a.bak-1", "a.bak-2", "b.bak-1", "b.bak-2"]);
    let end = project.next_turn();
    project.write(&["a"]);
    assert_eq!(project.finish(&end), "");
    project.write(&["b"]);
    assert!(project.finish(&end).contains("- b.bak-1"));
    assert!(log(&project).contains(" limit=1 deleted=0"));
    project.remove("b");
    project.write(&["b"]);
    assert_eq!(project.finish(&TurnEnd { turn: 3, ..end }), "");
    assert!(!project.path("b.bak-1").exists());
}

#[test]
fn a_read_only_session_prunes_nothing() {
    let mut project = retaining(json!({ "keep": 1, "mode": "prune" }));
    project.mode = Mode::ReadOnly;
    project.put_in_order(&["a.bak-1", "a.bak-2"]);
    project.write(&["a"]);
    assert_eq!(project.listed(), ["a.bak-1"]);
    assert!(project.path("a.bak-1").exists());
    assert!(log(&project).contains(" failed=1 keep=1 items=[a.bak-1 (sandbox)]"));
}

#[cfg(unix)]
#[test]
fn a_backup_that_the_original_links_to_is_spared() {
    let project = retaining(json!({ "keep": 1, "mode": "prune" }));
    project.put_in_order(&["a.bak-1"]);
    std::os::unix::fs::symlink("a.bak-1", project.path("a")).unwrap();
    project.write(&["a.bak-2"]);
    assert_eq!(project.listed(), NOTHING);
    assert!(project.path("a").exists());
}

mod git {
    use super::*;

    #[test]
    fn a_tracked_backup_is_neither_pruned_nor_listed() {
        let project = retaining(json!({ "keep": 1, "mode": "prune" }));
        project.put_in_order(&["a.bak-1", "a.bak-2", "a.bak-3"]);
        project.git(&["init"]);
        project.git(&["add", "a.bak-1"]);
        project.write(&["a"]);
        assert_eq!(project.listed(), NOTHING);
        assert!(project.path("a.bak-1").exists() && !project.path("a.bak-2").exists());
        assert_fields(&project.summary(), json!({ "gates": 0, "autoRounds": 1, "cleaned": 1, "freedBytes": 7 }));
        assert!(log(&project).contains(" preCleaned=0 bytes=0 pruned=1"));
    }
}
