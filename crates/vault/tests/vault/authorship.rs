//! Own files, and what appeared in a turn.

use vault::*;

use crate::fixture::{Fixture, session};

fn is_own(f: &Fixture, name: &str) -> bool {
    !f.vault.own_files("a", &[f.path(name)]).unwrap().is_empty()
}

#[test]
fn a_file_is_own_while_only_the_session_has_changed_it() {
    let f = Fixture::new(&["users"]);
    let names = ["kept", "edited by the user", "edited between calls", "edited by b"];
    f.call(|| names.into_iter().for_each(|name| f.write(name, name)));
    f.write("edited between calls", "by the user");
    f.call(|| {
        ["kept", "users", "edited between calls"].into_iter().for_each(|name| f.write(name, format!("{name} 2")))
    });
    f.call_as(session("b"), || f.write("edited by b", "b"));
    f.write("edited by the user", "by the user");
    assert_eq!(names.map(|name| is_own(&f, name)), [true, false, false, false]);
    assert!(!is_own(&f, "users") && !is_own(&f, "missing"));
}

#[test]
fn a_file_is_not_own_if_it_was_moved_restored_or_made_beside_another_session() {
    let f = Fixture::new(&["old", "deleted"]);
    f.call(|| f.rename("old", "moved"));
    let plan = f.vault.plan_undo(f.call(|| f.remove("deleted")).id, &Selection::default()).unwrap();
    f.vault.apply(plan, session("a"), SILENT).unwrap();
    let _other = f.begin(session("b"), &Forecast::default());
    f.call(|| f.write("overlapped", "new"));
    assert_eq!(["moved", "deleted", "overlapped"].map(|name| is_own(&f, name)), [false; 3]);
}

#[test]
fn what_appeared_in_a_turn_includes_subagents_and_leaves_out_what_is_gone() {
    let f = Fixture::new(&["old"]);
    f.call(|| ["mine", "short-lived"].into_iter().for_each(|name| f.write(name, name)));
    f.call_as(Call { root_session: Some("a".into()), ..session("child") }, || f.write("dir/delegated", "x"));
    f.call_as(session("b"), || f.write("theirs", "y"));
    f.call_as(Call { turn: Some(2), ..session("a") }, || (f.write("later", "z"), f.remove("short-lived")).0);
    let paths = |turn| f.vault.appeared("a", turn).unwrap().into_iter().map(|file| file.path).collect::<Vec<_>>();
    assert_eq!(paths(Some(1)), [f.path("dir/delegated"), f.path("mine")]);
    assert_eq!(paths(None).len(), 3);
}
