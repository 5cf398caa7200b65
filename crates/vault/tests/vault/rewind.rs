//! Taking back turns.

use vault::*;

use crate::fixture::{Fixture, let_files_settle, session, turn};

#[test]
fn rewinds_go_back_a_turn_each_and_redos_return() {
    let f = Fixture::new(&["n"]);
    f.call_as(turn(1), || f.append("n", "1"));
    f.call_as(Call { root_session: Some("a".into()), turn: Some(2), ..session("child") }, || f.append("n", "2"));
    f.call_as(turn(2), || f.append("n", "2"));
    f.call_as(turn(3), || f.write("scratch", "x"));
    f.call_as(turn(3), || f.remove("scratch"));
    let after = |change: &dyn Fn() -> Applied| (change(), f.read("n")).1;
    assert_eq!([after(&|| f.rewind(1)), after(&|| f.rewind(1))], ["n1", "n"]);
    assert!(f.vault.plan_rewind("a", 1, &Selection::default()).unwrap().is_none());
    assert_eq!([after(&|| f.redo()), after(&|| f.redo())], ["n1", "n122"]);
    assert_eq!(f.vault.latest_take_back(&Query::default()).unwrap(), None);
    assert_eq!(after(&|| f.rewind(9)), "n");
}

#[test]
fn a_rewind_stops_at_what_the_person_wrote_and_force_finishes_that_turn_only() {
    let f = Fixture::new(&["between", "since", "earlier"]);
    f.call_as(turn(1), || f.append("earlier", " 1"));
    f.call_as(turn(2), || (f.append("between", " 2"), f.append("since", " 2")).0);
    f.append("between", " mine");
    f.call_as(turn(2), || f.remove("between"));
    f.append("since", " mine");
    let files = || ["between", "since", "earlier"].map(|name| f.read(name));
    let applied = f.rewind(1);
    assert_eq!((applied.skipped, applied.done[0].partial), (vec![f.skipped("since", Obstacle::Conflict)], true));
    assert_eq!(files(), ["between 2 mine", "since 2 mine", "earlier 1"]);
    f.apply(f.vault.plan_rewind("a", 1, &Selection { force: true, ..Selection::default() }).unwrap().unwrap().plan);
    assert_eq!(files(), ["between", "since", "earlier 1"]);
}

#[test]
fn a_call_that_was_undone_is_no_conflict_for_the_rewind_of_its_turn() {
    let f = Fixture::new(&["n"]);
    let first = f.call(|| f.append("n", "1")).id;
    let second = f.call(|| f.append("n", "2")).id;
    assert_eq!(f.vault.plan_undo(first, &Selection::default()).unwrap().skipped[0].later, Some(second));
    f.undo(second);
    assert_eq!(f.apply(f.vault.plan_rewind_to(second, &Selection::default()).unwrap().plan).skipped, []);
    assert_eq!(f.read("n"), "n");
}

#[test]
fn a_move_is_reversed_by_either_name_and_never_left_under_neither() {
    let f = Fixture::new(&["package.json", "dist/a.js", "node_modules/x/index.js", "old", "key.pem"]);
    let f = f.with(serde_json::json!({ "vaultExclude": "*.pem" }));
    let_files_settle();
    let id = f.call(|| f.rename("old", "new")).id;
    f.try_undo(id, Selection { paths: &[f.path("new")], ..Selection::default() });
    f.undo(f.call(|| (f.rename("dist", "release"), f.rename("key.pem", "key.txt")).0).id);
    assert_eq!(
        ["old", "dist/a.js", "key.pem", "new", "release"].map(|name| f.exists(name)),
        [true, true, true, false, false]
    );
    f.try_undo(f.call(|| f.rename("node_modules", "aside")).id, Selection::default());
    assert!(f.exists("aside/x/index.js"));
}

#[test]
fn an_archive_of_what_a_later_call_lost_for_good_stays() {
    let f = Fixture::new(&[]).with(serde_json::json!({ "vaultQuotaMb": 2 }));
    let film = crate::fixture::noise(1, 3 << 20);
    f.write("film", &film);
    f.call(|| f.write("script", "too small to hold it"));
    f.call(|| f.write("film.tar", [&b"header"[..], &film].concat()));
    f.call(|| f.remove("film"));
    f.pass_hours(2);
    f.vault.gc().unwrap();
    f.rewind(1);
    assert_eq!(["film", "film.tar", "script"].map(|name| f.exists(name)), [false, true, false]);
}
