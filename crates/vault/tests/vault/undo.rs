//! Reversing one receipt.

use std::path::Path;

use vault::*;

use crate::fixture::{Fixture, let_files_settle, session};

#[test]
fn an_undo_can_itself_be_undone() {
    let f = Fixture::new(&["gone/a", "edited", "empty/"]);
    let before = f.tree();
    let receipt = f.call(|| (f.remove("gone"), f.remove("empty"), f.write("edited", "new"), f.write("made/b", "b")).0);
    let after = f.tree();
    let latest = || f.vault.latest_loss(&Query::default()).unwrap().map(|record| record.id);
    let undo = f.undo(receipt.id);
    assert_eq!((f.tree(), latest()), (before, None));
    f.undo(undo);
    assert_eq!((f.tree(), latest()), (after, Some(receipt.id)));
}

#[test]
fn a_receipt_that_is_only_partly_undone_is_still_the_latest_loss() {
    let f = Fixture::new(&["a", "b", "c"]);
    let id = f.call(|| ["a", "b", "c"].into_iter().for_each(|name| f.remove(name))).id;
    let undone_after =
        |selection| (f.try_undo(id, selection), f.vault.latest_loss(&Query::default()).unwrap().is_none()).1;
    f.write("c", "a conflict");
    let only_a = [f.path("a")];
    assert!(!undone_after(Selection { paths: &only_a, ..Selection::default() }));
    assert!(!undone_after(Selection::default()));
    assert!(undone_after(Selection { force: true, ..Selection::default() }));
}

#[test]
fn receipts_are_undone_one_after_another() {
    let f = Fixture::new(&["a"]);
    let ids = ["second", "third"].map(|text| f.call(|| f.write("a", text)).id);
    f.undo(ids[1]);
    f.undo(ids[0]);
    assert_eq!(f.read("a"), "a");
}

/// Incident: undo in one chat reverted every chat's work.
#[test]
fn undo_in_one_session_leaves_the_work_of_another() {
    let f = Fixture::new(&["a", "b", "shared"]);
    let first = f.call(|| (f.write("a", "by a"), f.write("shared", "by a")).0);
    f.call_as(session("b"), || (f.write("b", "by b"), f.write("shared", "by b")).0);
    assert_eq!(f.try_undo(first.id, Selection::default()).skipped, [f.skipped("shared", Obstacle::Conflict)]);
    assert_eq!(["a", "b", "shared"].map(|name| f.read(name)), ["a", "by b", "by b"]);

    let forced = f.try_undo(first.id, Selection { force: true, ..Selection::default() });
    assert_eq!(f.read("shared"), "shared");
    f.undo(forced.id.unwrap());
    assert_eq!(f.read("shared"), "by b");
}

#[test]
fn a_file_that_changes_between_plan_and_apply_is_left_alone() {
    let f = Fixture::new(&["edited", "gone"]);
    let receipt = f.call(|| (f.write("edited", "1"), f.remove("gone"), f.write("made", "2")).0);
    let plan = f.vault.plan_undo(receipt.id, &Selection { force: true, ..Selection::default() }).unwrap();
    let names = ["edited", "gone", "made"];
    names.into_iter().for_each(|name| f.write(name, "saved just now"));
    assert_eq!(f.apply(plan).skipped, names.map(|name| f.skipped(name, Obstacle::Conflict)));
    assert_eq!(names.map(|name| f.read(name)), ["saved just now"; 3]);
}

#[test]
fn an_undo_is_narrowed_by_path_by_entry_and_by_what_may_be_written() {
    let f = Fixture::new(&["d/a", "d/b", "d/c", "d/e"]);
    let id = f.call(|| f.remove("d")).id;
    let present = || ["d/a", "d/b", "d/c", "d/e"].map(|name| f.exists(name));
    f.try_undo(id, Selection { paths: &[f.path("d/c")], ..Selection::default() });
    assert_eq!(present(), [false, false, true, false]);
    f.try_undo(id, Selection { entries: &[0], ..Selection::default() });
    assert_eq!(present(), [true, false, true, false]);
    let applied =
        f.try_undo(id, Selection { may_write: Some(&|path: &Path| !path.ends_with("e")), ..Selection::default() });
    assert_eq!((present(), applied.skipped), ([true, true, true, false], vec![f.skipped("d/e", Obstacle::NotAllowed)]));
    let unknown = f.vault.plan_undo(id, &Selection { paths: &[f.path("nothing")], ..Selection::default() });
    assert!(matches!(unknown, Err(Error::UnknownPath { .. })));
}

#[test]
fn only_what_is_missing_can_be_asked_back() {
    let f = Fixture::new(&["gone", "edited"]);
    let id = f.call(|| (f.remove("gone"), f.write("edited", "new"), f.write("made", "new")).0).id;
    f.try_undo(id, Selection { only_missing: true, ..Selection::default() });
    assert_eq!(["gone", "edited", "made"].map(|name| f.read(name)), ["gone", "new", "new"]);
}

#[test]
fn a_folder_that_appeared_stays_while_later_work_is_in_it() {
    let f = Fixture::new(&[]);
    let id = f.call(|| f.write("made/a", "a")).id;
    f.write("made/later", "later");
    f.undo(id);
    assert!(!f.exists("made/a") && f.exists("made/later"));
}

#[test]
fn a_rename_that_changes_only_letter_case_is_undone() {
    let f = Fixture::new(&["readme.md", "docs/a"]);
    let before = f.tree();
    // In two steps, because Wine ignores a rename that changes only the case.
    let rename = |from, to| (f.rename(from, "between"), f.rename("between", to)).1;
    f.undo(f.call(|| (rename("readme.md", "README.md"), rename("docs", "Docs")).1).id);
    assert_eq!(f.tree(), before);
}

#[test]
#[cfg(unix)]
fn nothing_is_written_through_a_folder_that_has_become_a_link() {
    let f = Fixture::new(&["dir/a", "../elsewhere/"]);
    let id = f.call(|| f.remove("dir/a")).id;
    f.remove("dir");
    std::os::unix::fs::symlink("../elsewhere", f.path("dir")).unwrap();
    assert_eq!(f.try_undo(id, Selection::default()).skipped, [f.skipped("dir/a", Obstacle::Blocked)]);
    assert!(!f.exists("../elsewhere/a"));
}

#[test]
fn progress_reaches_the_total() {
    let f = Fixture::new(&["d/a", "d/b", "c"]);
    let id = f.call(|| (f.remove("d"), f.write("c", "new"), f.write("e", "new")).0).id;
    let furthest = parking_lot::Mutex::new((0, 0));
    let progress = |done, total| {
        let mut furthest = furthest.lock();
        *furthest = (done, total).max(*furthest);
    };
    f.vault.apply(f.vault.plan_undo(id, &Selection::default()).unwrap(), Call::default(), &progress).unwrap();
    assert_eq!(*furthest.lock(), (5, 5));
}

#[test]
fn an_undo_that_was_cut_off_gets_its_receipt_and_can_be_redone() {
    let f = Fixture::new(&["a"]);
    let id = f.call(|| f.write("a", "by the agent")).id;
    f.write("a", "by hand");
    let plan = f.vault.plan_undo(id, &Selection { force: true, ..Selection::default() }).unwrap();
    let cut_off = std::panic::AssertUnwindSafe(|| f.vault.apply(plan, Call::default(), &|_, _| panic!("killed")));
    assert!(std::panic::catch_unwind(cut_off).is_err());
    assert_eq!(f.read("a"), "a");
    f.write("later", "by hand");
    // A program that another test is just starting holds a copy of the undo's lock for a moment.
    let has_receipt = |_| {
        let_files_settle();
        f.vault.finish_interrupted(None).unwrap();
        f.vault.record(id + 1).unwrap().receipt.is_some()
    };
    assert!((0..100).any(has_receipt));
    assert_eq!(f.redo().skipped, [f.skipped("a", Obstacle::Foreign(Author::Unknown))]);
    f.try_undo(id + 1, Selection { force: true, ..Selection::default() });
    assert_eq!([f.read("a"), f.read("later")], ["by hand", "by hand"]);
}

#[test]
fn a_file_that_was_moved_in_from_an_unseen_place_is_not_removed() {
    let f = Fixture::new(&["../Downloads/report"]);
    let checkpoint = f.checkpoint();
    f.rename("../Downloads/report", "report");
    f.sql("UPDATE checkpoints SET began = began + 60000");
    let id = f.vault.finish(checkpoint).unwrap().id;
    assert!(f.vault.own_files("a", &[f.path("report")]).unwrap().is_empty());
    let skipped = f.try_undo(id, Selection::default()).skipped;
    assert_eq!(skipped, [f.skipped("report", Obstacle::Uncovered(Reason::Outside))]);
    f.call(|| f.append("report", ", edited"));
    f.rewind(1);
    assert_eq!(f.read("report"), "../Downloads/report");
}

#[test]
fn what_a_call_made_stays_while_what_it_lost_cannot_come_back() {
    let f = Fixture::new(&[]).with(serde_json::json!({ "vaultQuotaMb": 2 }));
    let film = crate::fixture::noise(1, 3 << 20);
    f.write("film", &film);
    let checkpoint = f.begin(crate::fixture::turn(1), &f.removal("film"));
    f.write("film.tar", [&b"header"[..], &film].concat());
    f.remove("film");
    let id = f.vault.finish(checkpoint).unwrap().id;
    f.pass_hours(2);
    f.vault.gc().unwrap();
    assert!(f.try_undo(id, Selection::default()).done.is_empty());
    assert!(f.rewind(1).done.is_empty() && f.exists("film.tar"));
}

#[test]
fn every_name_of_a_file_that_a_call_writes_is_rolled_back() {
    let f = Fixture::new(&["a"]);
    std::fs::hard_link(f.path("a"), f.path("b")).unwrap();
    let checkpoint = f.declared(crate::fixture::turn(1), &["a"], true, false);
    f.write("a", "");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!([f.read("a"), f.read("b")], ["a", "a"]);
}
