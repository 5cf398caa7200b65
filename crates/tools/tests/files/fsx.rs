use serde_json::json;
use tools::files::fsx::Reply;

use crate::fixture::{Project, assert_has};

#[test]
fn a_dry_run_counts_entries_and_says_what_is_irreplaceable() {
    let project = Project::with(&[("d/sub/笔记.md", "notes"), ("d/__pycache__/a.pyc", "x")]);
    let text = project.fsx("fsx_delete", json!({ "path": "d", "dryRun": true })).unwrap();
    for part in ["[dry-run]", "folder", "(4 entries)", "1 file(s) that nothing else holds", "笔记.md", "permanent"] {
        assert_has(&text, part);
    }
    assert_eq!(project.tree("d").len(), 2);
}

#[test]
fn without_a_vault_only_irreplaceable_content_is_asked_about_and_nothing_is_called_undoable() {
    let project = Project::with(&[("notes.md", "notes"), ("__pycache__/a.pyc", "x")]);
    assert_has(project.question("notes.md").unwrap(), "cannot be undone");
    assert_eq!(project.question("__pycache__"), None);
    assert_eq!(project.tree("."), ["notes.md"]);
    let text = project.delete("notes.md").unwrap();
    assert!(text.contains("cannot be undone") && !text.contains("Undo id"), "{text}");
    assert_has(project.delete("notes.md").unwrap(), "Does not exist");
}

#[test]
fn consent_does_not_cover_what_appeared_while_the_person_was_asked() {
    let project = Project::with(&[("d/a", "a")]);
    let arguments = json!({ "path": "d" });
    let Reply::Ask(question) = project.reply("fsx_delete", &arguments, None) else { panic!("did not ask") };
    project.put("d/b", "b");
    assert!(matches!(project.reply("fsx_delete", &arguments, Some(question.token)), Reply::Ask(_)));
    assert_eq!(project.tree("d"), ["a", "b"]);
}

#[test]
fn long_paths_reserved_names_and_read_only_files_are_deleted() {
    let project = Project::with(&[("d/locked", "x")]);
    let mut permissions = project.path("d/locked").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(project.path("d/locked"), permissions).unwrap();
    // Verbatim on Windows, where only that spelling can create the file.
    std::fs::write(project.path(".").canonicalize().unwrap().join("nul"), "x").unwrap();
    // Past the usual limit of either system: 260 characters, or 4,096 bytes.
    let depth = if cfg!(windows) { 6 } else { 30 };
    let long = format!("d/{}", format!("{}/", "长".repeat(60)).repeat(depth));
    project.fsx("fsx_mkdir", json!({ "path": long })).unwrap();
    for name in ["nul", "d"] {
        assert_has(project.delete(name).unwrap(), "Deleted");
    }
    assert_eq!(std::fs::read_dir(project.path(".")).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn deleting_follows_no_link() {
    let project = Project::with(&[("d/a", "a"), ("../outside/kept", "mine")]);
    project.link("d/door", "../../outside");
    project.link("dangling", "nowhere");
    project.delete("d").unwrap();
    project.delete("dangling").unwrap();
    assert_eq!(project.tree(".."), ["outside/kept"]);
}

#[test]
fn a_listing_pages_and_says_how_many_are_left() {
    let project = Project::with(&[(".hidden", "12345"), ("b/c", ""), ("c", ""), ("d", "")]);
    let root = project.path(".").display().to_string();
    let first = project.fsx("fsx_list", json!({ "path": ".", "limit": 2 })).unwrap();
    let rest = "2 more entries are left; go on with offset: 2.";
    assert_eq!(first, format!("{root}\n-            5  .hidden\nd        <dir>  b\n{rest}"));
    let last = project.fsx("fsx_list", json!({ "path": ".", "offset": 3 })).unwrap();
    assert_eq!(last, format!("{root}\n-            0  d"));
    assert_has(project.fsx("fsx_list", json!({ "path": "e" })).unwrap(), "Does not exist");
    assert_has(project.fsx("fsx_list", json!({ "path": "c" })).unwrap_err(), "needs a folder");
}

#[test]
fn making_a_folder_says_what_is_already_there() {
    let project = Project::with(&[("file", "x")]);
    let make = |path: &str| project.fsx("fsx_mkdir", json!({ "path": path }));
    assert_has(make("a/b c/目录").unwrap(), "Created");
    assert_has(make("a/b c").unwrap(), "Already exists:");
    assert_has(make("file").unwrap(), "no folder");
    assert_has(make("file/a").unwrap_err(), "needs a folder");
    assert!(project.path("a/b c/目录").is_dir());
}

#[test]
fn bad_arguments_name_their_cause_and_change_nothing() {
    let project = Project::with(&[("a", "")]);
    for (tool, arguments, cause) in [
        ("fsx_delete", json!({ "path": "a", "dryRun": "true" }), "`dryRun` must be true or false"),
        ("fsx_delete", json!({ "path": "a", "dry_run": true }), "no parameter `dry_run`"),
        ("fsx_delete", json!({ "path": ["a"] }), "`path` must be text"),
        ("fsx_move", json!({ "from": "a" }), "`to` is missing"),
        ("fsx_list", json!({ "path": ".", "limit": 0 }), "from 1 to 5000"),
        ("fsx_policy", json!("x"), "JSON object"),
    ] {
        assert_has(project.fsx(tool, arguments).unwrap_err(), cause);
    }
    assert_eq!(project.tree("."), ["a"]);
}
