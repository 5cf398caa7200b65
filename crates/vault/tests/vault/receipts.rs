//! What a checkpoint holds, and what its receipt says.

use std::fs;

use filetime::FileTime;
use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, let_files_settle, noise, session};

#[test]
fn a_receipt_counts_what_vanished_changed_and_appeared() {
    let f = Fixture::new(&["gone/草稿 1.md", "edited.txt", "same.txt"]);
    let receipt = f.call(|| {
        f.remove("gone");
        f.write("edited.txt", "edited.txt, and more");
        f.write("same.txt", "same.txt");
        f.write("new.txt", "new");
    });
    assert_eq!((receipt.vanished, receipt.changed, receipt.appeared, receipt.lost), (1, 1, 1, 1));
    assert!(receipt.describe_loss().unwrap().en.contains("草稿 1.md"));
    let entries = f.vault.entries(receipt.id, &EntryQuery::default()).unwrap();
    let paths: Vec<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    assert_eq!(paths, ["gone/草稿 1.md", "edited.txt", "new.txt", "gone"].map(|name| f.path(name)));
    let earlier = |name| f.vault.contents(receipt.id.into(), &f.path(name), 6).unwrap();
    assert_eq!(earlier("edited.txt"), Contents::File { bytes: b"edited".into(), size: 10 });
    assert_eq!(earlier("new.txt"), Contents::Absent);
}

#[test]
fn edits_and_moves_are_no_loss_but_emptying_and_moving_over_are() {
    let f = Fixture::new(&["a", "b", "c", "d", "e"]);
    assert!(!f.call(|| (f.rename("a", "moved"), f.write("b", "bb")).1).has_loss());
    assert_eq!(f.call(|| f.write("c", "")).lost_examples, ["c"]);
    assert_eq!(f.call(|| f.rename("d", "e")).lost_examples, ["e"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_noticed() {
    let f = Fixture::new(&["a.txt"]);
    let stamp = || filetime::set_file_mtime(f.path("a.txt"), FileTime::from_unix_time(1_700_000_000, 5000)).unwrap();
    stamp();
    let receipt = f.call(|| (f.write("a.txt", "A.TXT"), stamp()).1);
    assert_eq!(receipt.changed, 1);
    f.undo(receipt.id);
    assert_eq!(f.read("a.txt"), "a.txt");
}

#[test]
#[cfg(unix)]
fn such_an_edit_is_noticed_long_after_the_file_was_cached() {
    let f = Fixture::new(&["a.txt"]);
    let written = FileTime::from_last_modification_time(&fs::metadata(f.path("a.txt")).unwrap());
    let_files_settle();
    f.checkpoint();
    f.write("a.txt", "A.TXT");
    filetime::set_file_mtime(f.path("a.txt"), written).unwrap();
    let receipt = f.call(|| f.remove("a.txt"));
    f.undo(receipt.id);
    assert_eq!(f.read("a.txt"), "A.TXT");
}

#[test]
fn a_later_checkpoint_reads_only_what_changed() {
    let f = Fixture::new(&["a/1", "a/2", "b/3"]);
    let_files_settle();
    f.checkpoint();
    f.write("b/3", "changed");
    let totals = parking_lot::Mutex::new(Vec::new());
    let progress = |_, total| totals.lock().push(total);
    let workspace = &f.workspace;
    let user_dirs = &f.user_dirs;
    let reopened = Vault::open(&f.settings).unwrap();
    reopened
        .checkpoint(Request {
            workspace,
            user_dirs,
            forecast: &Forecast::default(),
            call: session("a"),
            progress: &progress,
        })
        .unwrap();
    assert_eq!(*totals.lock(), [1]);
}

#[test]
fn a_deletion_from_outside_during_a_call_is_in_its_receipt() {
    let f = Fixture::new(&["notes.md"]);
    let path = f.path("notes.md");
    let receipt = f.call(|| std::thread::spawn(move || fs::remove_file(path).unwrap()).join().unwrap());
    assert_eq!((receipt.lost, receipt.overlapped), (1, false));
    f.undo(receipt.id);
    assert_eq!(f.read("notes.md"), "notes.md");
}

#[test]
fn overlapping_calls_say_so_and_an_abandoned_call_does_not_count() {
    let f = Fixture::new(&["a"]);
    let overlap = |receipt: Receipt| (receipt.overlapped, receipt.overlapped_other_session);
    let other = f.begin(session("b"), &Forecast::default());
    assert_eq!(overlap(f.call(|| f.remove("a"))), (true, true));
    assert_eq!(overlap(f.vault.finish(other).unwrap()), (true, true));
    let own = f.checkpoint();
    assert_eq!(overlap(f.call(|| {})), (true, false));
    drop(own);
    assert_eq!(overlap(f.call(|| {})), (false, false));
}

#[test]
fn a_refresh_takes_in_what_changed_during_the_wait() {
    let f = Fixture::new(&["a"]);
    let mut checkpoint = f.checkpoint();
    f.write("a", "saved while waiting");
    f.vault.refresh(&mut checkpoint).unwrap();
    f.remove("a");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("a"), "saved while waiting");
}

#[test]
fn a_target_outside_the_workspace_is_covered_only_if_it_was_foreseen() {
    let f = Fixture::new(&["a", "../Documents/cv.md", "../Documents/other.md"]);
    let forecast = f.removal("../Documents/cv.md");
    let blind = f.checkpoint();
    assert_eq!(f.vault.coverage(&blind, &forecast).unwrap().gaps, [f.gap("../Documents/cv.md", Reason::Outside)]);
    f.vault.discard(blind).unwrap();
    let checkpoint = f.begin(session("a"), &forecast);
    assert!(f.vault.coverage(&checkpoint, &forecast).unwrap().is_empty());
    f.remove("../Documents");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert!(f.exists("../Documents/cv.md") && !f.exists("../Documents/other.md"));
}

#[test]
fn a_dependency_tree_is_not_copied_but_guessed_build_output_is() {
    let files = ["package.json", "node_modules/x/index.js", "dist/app.js", "dist/users.db", "debug.log"];
    let f = Fixture::new(&files);
    let receipt = f.call(|| ["node_modules", "dist", "debug.log"].into_iter().for_each(|name| f.remove(name)));
    assert_eq!((receipt.lost, receipt.uncovered.count), (1, 0));
    f.undo(receipt.id);
    assert_eq!(files.map(|name| f.exists(name)), [true, false, true, true, true]);
}

#[test]
fn a_marker_that_a_call_adds_does_not_hide_what_it_deleted() {
    let f = Fixture::new(&["notes/ideas.md"]);
    let receipt = f.call(|| (f.remove("notes/ideas.md"), f.write("notes/pyvenv.cfg", "home = /usr")).1);
    assert_eq!(receipt.lost, 1);
}

#[test]
fn a_checkpoint_of_paths_holds_only_those_and_names_what_it_cannot_hold() {
    let f = Fixture::new(&["a", "dir/b", "dir/key.pem", "other", ".agent-tmp/old.bak"])
        .with(json!({ "vaultExclude": "*.pem" }));
    let paths = ["a", "dir", "new/file", ".agent-tmp/old.bak"].map(|name| f.path(name));
    let checkpoint = f.vault.checkpoint_paths(&f.workspace, &paths, session("a")).unwrap();
    assert_eq!(checkpoint.uncovered.gaps, [f.gap("dir/key.pem", Reason::Excluded)]);
    assert_eq!(f.objects().len(), 3);
    ["a", "dir", "other", ".agent-tmp/old.bak"].into_iter().for_each(|name| f.remove(name));
    f.write("new/file", "new");
    let receipt = f.vault.finish(checkpoint).unwrap();
    assert_eq!((receipt.vanished, receipt.appeared, receipt.uncovered.count), (4, 1, 1));
    let applied = f.try_undo(receipt.id, Selection { force: true, ..Selection::default() });
    assert_eq!(applied.skipped, [f.skipped("dir/key.pem", Obstacle::Uncovered(Reason::Excluded))]);
    assert_eq!(
        ["a", "dir/b", ".agent-tmp/old.bak", "new", "other"].map(|name| f.exists(name)),
        [true, true, true, false, false]
    );
}

#[test]
#[cfg(unix)]
fn a_write_through_a_link_is_kept_at_its_target() {
    let f = Fixture::new(&["../real"]);
    std::os::unix::fs::symlink("../real", f.path("link")).unwrap();
    let checkpoint = f.vault.checkpoint_paths(&f.workspace, &[f.path("link")], session("a")).unwrap();
    f.write("link", "overwritten");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("../real"), "../real");
}

#[test]
fn equal_content_is_stored_once() {
    let f = Fixture::new(&[]);
    ["a", "b/c"].into_iter().for_each(|name| f.write(name, noise(1, 9 << 20)));
    ["d", "e"].into_iter().for_each(|name| f.write(name, "small"));
    f.checkpoint();
    assert_eq!(f.objects().len(), 2);
}

#[test]
fn receipts_and_their_entries_come_in_pages() {
    let f = Fixture::new(&[]);
    let write = |name: &str| (0..5).for_each(|number| f.write(&format!("{name}{number}"), format!("{name}{number}")));
    let ids = ["x", "y", "z"].map(|name| f.call(|| write(name)).id);
    f.call(|| {});
    f.call_as(session("b"), || write("w"));
    let query = Query { session: Some("a"), changed: true, limit: Some(2), ..Query::default() };
    let page = |query| f.vault.list(&query).unwrap().iter().map(|record| record.id).collect::<Vec<_>>();
    assert_eq!((page(query), page(Query { before: Some(ids[1]), ..query })), (vec![ids[2], ids[1]], vec![ids[0]]));
    assert_eq!(f.vault.count(&query).unwrap(), 3);
    let entries = f.vault.entries(ids[0], &EntryQuery { from: 3, limit: Some(1), change: None }).unwrap();
    assert_eq!(entries.iter().map(|entry| (entry.id, entry.path.clone())).collect::<Vec<_>>(), [(3, f.path("x3"))]);
}

#[test]
fn a_vault_that_is_turned_off_takes_no_checkpoint() {
    let f = Fixture::new(&["a"]).with(json!({ "vault": false }));
    assert!(matches!(f.vault.checkpoint_paths(&f.workspace, &[f.path("a")], session("a")), Err(Error::Disabled)));
}

#[test]
fn a_virtual_environment_made_among_the_persons_files_does_not_hide_them() {
    let environment = ["pyvenv.cfg", "Lib/site-packages/x.py", "Scripts/activate"];
    let f = Fixture::new(&["app/main.py", "app/data/rows.csv"]);
    environment
        .iter()
        .for_each(|name| ["app", "venv"].into_iter().for_each(|dir| f.write(&format!("{dir}/{name}"), "x")));
    let receipt = f.call(|| (f.remove("app"), f.remove("venv")).0);
    f.undo(receipt.id);
    assert_eq!(["app/main.py", "app/data/rows.csv"].map(|name| f.read(name)), ["app/main.py", "app/data/rows.csv"]);
    assert!(!f.exists("app/Lib/site-packages") && !f.exists("venv"));
}
