//! Rolling back to a checkpoint.

use std::fs;

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, session, tree};

/// Incident: a restore deleted results that had never been captured.
#[test]
fn files_created_since_stay_and_later_edits_are_saved_first() {
    let f = Fixture::new(&["a"]);
    let id = f.checkpoint().id;
    f.write("output/results.jsonl", "a day's work");
    f.write("a", "a later edit");
    let restore = f.restore(id).unwrap();
    assert_eq!([f.read("a"), f.read("output/results.jsonl")], ["a", "a day's work"]);
    f.undo(restore);
    assert_eq!(f.read("a"), "a later edit");
}

/// Incident: a rollback deleted other sessions' checkpoints, which lived in the workspace.
#[test]
fn a_workspace_that_is_the_home_folder_never_captures_or_rolls_back_the_vault() {
    let mut f = Fixture::new(&["a", "../.cache/big", "../.dsh/sessions/log"]);
    f.workspace = f.home.clone();
    let first = f.checkpoint().id;
    assert_eq!(f.vault.held(first).unwrap().iter().map(|file| &file.path).collect::<Vec<_>>(), [&f.path("project/a")]);
    f.write("project/a", "second");
    f.write(".dsh/sessions/log", "longer");
    let second = f.begin(session("b"), &Forecast::default()).id;
    f.restore(first);
    assert_eq!([f.read("project/a"), f.read(".dsh/sessions/log")], ["a", "longer"]);
    f.restore(second);
    assert_eq!(f.read("project/a"), "second");
}

#[test]
fn a_vault_dir_inside_the_workspace_is_not_captured() {
    let f = Fixture::new(&["a"]);
    let dir = f.path("vault");
    let f = f.with(json!({ "vaultDir": dir }));
    f.checkpoint();
    assert_eq!(f.vault.held(f.checkpoint().id).unwrap().len(), 1);
    assert!(f.objects().is_empty() && known_stores(&f.settings)[1].starts_with(dir));
}

#[test]
fn a_deleted_workspace_comes_back_with_its_times() {
    let f = Fixture::new(&["src/a", "empty/", "文档/说明 1.md"]);
    let modified = || fs::metadata(f.path("src/a")).unwrap().modified().unwrap();
    let before = f.tree();
    let time = modified();
    let id = f.checkpoint().id;
    fs::remove_dir_all(&f.workspace).unwrap();
    f.restore(id);
    assert_eq!((f.tree(), modified()), (before, time));
    assert_eq!(f.restore(id), None);
}

#[test]
fn a_file_and_a_folder_that_swapped_places_are_put_back() {
    let f = Fixture::new(&["file", "folder/a"]);
    let before = f.tree();
    let id = f.checkpoint().id;
    ["file", "folder"].into_iter().for_each(|name| f.remove(name));
    ["file/inside/b", "folder"].into_iter().for_each(|name| f.write(name, "new"));
    let swapped = f.tree();
    let restore = f.restore(id).unwrap();
    assert_eq!(f.tree(), before);
    f.undo(restore);
    assert_eq!(f.tree(), swapped);
}

#[test]
fn a_restore_to_another_folder_leaves_the_workspace_alone() {
    let f = Fixture::new(&["src/a", "b"]);
    let before = f.tree();
    let id = f.checkpoint().id;
    f.remove("src");
    let all = f.path("../all");
    let part = f.path("../part");
    f.try_restore(id, Selection { to: Some(&all), ..Selection::default() });
    f.try_restore(id, Selection { to: Some(&part), paths: &[f.path("src/a")], ..Selection::default() });
    assert_eq!((tree(&all), tree(&part).len(), f.exists("src")), (before, 2, false));
}

#[test]
fn a_checkpoint_without_a_receipt_cannot_be_undone() {
    let f = Fixture::new(&["a"]);
    assert!(matches!(f.vault.plan_undo(f.checkpoint().id, &Selection::default()), Err(Error::NoReceipt(_))));
    assert!(matches!(f.vault.plan_restore(99, &Selection::default()), Err(Error::UnknownId(99))));
}
