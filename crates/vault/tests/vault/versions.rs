//! The history of a file.

use vault::*;

use crate::fixture::{Fixture, let_files_settle, turn};

/// Each version's content and author, newest first.
fn history(f: &Fixture, name: &str) -> Vec<(String, Author)> {
    let read = |version: Version| match f.vault.contents(version.id, &f.path(name), 100).unwrap() {
        Contents::File { bytes, .. } => (String::from_utf8(bytes).unwrap(), version.by),
        other => panic!("{other:?}"),
    };
    f.vault.versions(&f.path(name), 10).unwrap().into_iter().map(read).collect()
}

#[test]
fn every_version_that_a_checkpoint_saw_is_listed_once_with_its_author() {
    let f = Fixture::new(&["n", "untouched"]);
    f.call(|| f.append("n", "1"));
    f.append("n", "2");
    f.call(|| {});
    f.append("n", "3");
    f.call(|| {});
    let edit = f.vault.checkpoint_paths(&f.workspace, &[f.path("n")], turn(1)).unwrap();
    f.append("n", "4");
    f.vault.finish(edit).unwrap();
    let removal = f.call(|| f.remove("n")).id;
    let (agent, person) = (Author::Agent, Author::Person);
    let expected = [("n1234", agent), ("n123", person), ("n12", person), ("n1", agent), ("n", person)];
    assert_eq!(history(&f, "n"), expected.map(|(text, by)| (text.to_owned(), by)));
    assert_eq!(history(&f, "untouched"), [("untouched".into(), person)]);

    let versions = f.vault.versions(&f.path("n"), 4).unwrap();
    assert_eq!((versions.len(), versions[0].removed_by), (4, Some(removal)));
    f.apply(
        f.vault.plan_restore(versions[3].id, &Selection { paths: &[f.path("n")], ..Selection::default() }).unwrap(),
    );
    assert_eq!(f.read("n"), "n1");
}

#[test]
fn a_file_that_the_person_made_and_deleted_between_calls_is_found() {
    let f = Fixture::new(&[]);
    f.call(|| {});
    f.write("notes/草稿.MD", "draft");
    f.call(|| {});
    f.remove("notes");
    (0..2).for_each(|_| drop(f.call(|| {})));
    assert_eq!(history(&f, "notes/草稿.MD"), [("draft".into(), Author::Person)]);
    let found = f.vault.find_paths(&f.workspace, "草稿.md", 10).unwrap();
    assert_eq!(found, [KnownPath { path: f.path("notes/草稿.MD"), exists: false }]);
}

#[test]
fn a_file_or_a_folder_is_restored_as_it_was_at_a_time() {
    let f = Fixture::new(&["dir/a", "dir/b"]);
    f.call(|| f.append("dir/a", "1"));
    let edit = f.vault.checkpoint_paths(&f.workspace, &[f.path("dir/b")], turn(1)).unwrap();
    f.append("dir/b", "1");
    f.vault.finish(edit).unwrap();
    let then = jiff::Timestamp::now();
    let_files_settle();
    f.call(|| f.append("dir/a", "2"));
    f.call(|| f.remove("dir"));
    let plan =
        |time, name| f.vault.plan_restore_at(time, &Selection { paths: &[f.path(name)], ..Selection::default() });
    f.apply(plan(then, "dir/a").unwrap());
    assert_eq!((f.read("dir/a"), f.exists("dir/b")), ("dir/a1".into(), false));
    f.apply(plan(then, "dir").unwrap());
    assert_eq!(f.read("dir/b"), "dir/b1");
    assert!(matches!(plan(jiff::Timestamp::UNIX_EPOCH, "dir/a"), Err(Error::NothingThen { .. })));
}

#[test]
fn the_changes_of_a_turn_leave_out_the_persons_and_what_ended_as_it_began() {
    let f = Fixture::new(&["twice", "shared"]);
    let first = f.call(|| (f.append("twice", "1"), f.append("shared", "1"), f.write("scratch", "x")).0).id;
    f.append("shared", " mine");
    let second = f.call(|| (f.append("twice", "2"), f.append("shared", "2"), f.remove("scratch")).0).id;
    let changes = f.vault.changes(&f.vault.turns(&Query::default()).unwrap()[0].calls).unwrap();
    let spans: Vec<_> = changes.into_iter().map(|change| (change.path, change.from.id, change.to.id)).collect();
    assert_eq!(
        spans,
        [(f.path("shared"), first, first), (f.path("shared"), second, second), (f.path("twice"), first, second)]
    );
}
