//! Taking back git's state with a turn.

use vault::*;

use crate::fixture::*;

fn repository() -> Fixture {
    let f = Fixture::new(&["a", "b"]);
    f.gits("init; add -A; commit -m first");
    f
}

fn state(f: &Fixture) -> [String; 3] {
    f.git("fsck --full");
    ["for-each-ref", "stash list", "status --porcelain --branch"].map(|args| f.git(args))
}

fn abouts(plan: &Rollback) -> String {
    plan.steps.iter().filter_map(|step| Some(step.about.as_ref()?.en.clone())).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_rewind_takes_back_commits_and_packed_branches_and_names_them() {
    let f = repository();
    let before = state(&f);
    f.call(|| (f.write("c", "c"), f.gits("add c; commit -m second; tag -a v1 -m v1")).0);
    let_files_settle();
    f.git("status");
    f.call(|| (f.append("c", "2"), f.gits("switch -c feature; commit -am third")).0);
    f.git("gc");
    let after = state(&f);
    let named = abouts(&f.vault.plan_rewind("a", 1, &Selection::default()).unwrap().unwrap().plan);
    for part in ["HEAD from feature to main", "remove branch feature", "remove tag v1", "\"second\" to", "\"first\""] {
        assert!(named.contains(part), "{part} in {named}");
    }
    assert_eq!((f.rewind(1).skipped, state(&f)), (vec![], before));
    f.gits("reflog expire --expire=now --all; gc --prune=now");
    assert_eq!((f.redo().skipped, state(&f)), (vec![], after));
}

#[test]
fn head_the_index_and_the_branch_stay_together_when_the_person_has_gone_on() {
    for (agent, person) in [
        ("switch -c feature; add f; commit -m f", "add z; commit -m later"),
        ("add f", "commit -m later"),
        ("add f; commit -m f", "add z"),
        ("add f; commit -m f", "switch -c mine"),
    ] {
        let f = repository();
        ["f", "z"].into_iter().for_each(|name| f.write(name, name));
        let id = f.call(|| f.gits(agent)).id;
        f.gits(person);
        let before = (state(&f), f.git("reflog"));
        let applied = f.try_undo(id, Selection::default());
        assert_eq!((state(&f), f.git("reflog")), before, "{agent}, then {person}");
        assert!(applied.skipped.iter().all(|skipped| skipped.about.is_some()) && !applied.skipped.is_empty());
    }
}

#[test]
fn a_rewind_keeps_a_commit_that_the_person_made_in_the_middle_of_the_turn() {
    let f = repository();
    f.call(|| (f.write("f", "f"), f.gits("add f")).0);
    f.git("commit -m mine");
    f.call(|| (f.write("g", "g"), f.gits("add g; commit -m agent")).0);
    f.rewind(1);
    assert_eq!([f.git("log --format=%s"), f.git("diff --cached")], ["mine\nfirst\n", ""]);
}

#[test]
fn a_branch_and_a_stash_come_back_with_their_pruned_objects_and_beside_newer_work() {
    let f = repository();
    f.append("a", " on side");
    f.gits("switch -c side; commit -am side");
    f.append("a", " stashed");
    f.git("stash push -m older");
    let receipt = f.call(|| f.gits("stash drop"));
    assert!(receipt.describe_loss().unwrap().en.contains("older"));
    let deletion = f.call(|| f.gits("switch main; branch -D side"));
    assert!(deletion.describe_loss().unwrap().en.contains("branch side"));
    f.append("b", " mine");
    f.gits("commit -am mine; reflog expire --expire=now --all; gc --prune=now");
    f.append("b", " stashed");
    f.gits("stash push -m newer; pack-refs --all");

    f.undo(receipt.id);
    assert_eq!(f.git("stash list --format=%s"), "On main: newer\nOn side: older\n");
    assert_eq!(f.latest_loss(), Some(deletion.id));
    f.try_undo(deletion.id, Selection::default());
    f.git("fsck --full");
    assert_eq!([f.git("show side:a"), f.git("branch --show-current")], ["a on side", "main\n"]);
    assert_eq!(f.latest_loss(), None);
}

#[test]
fn a_stash_that_the_agent_made_goes_only_if_its_work_returns() {
    for is_edited_since in [false, true] {
        let f = repository();
        f.append("a", " work");
        let id = f.call(|| f.gits("stash; pack-refs --all")).id;
        is_edited_since.then(|| f.append("a", " mine"));
        f.try_undo(id, Selection::default());
        assert_eq!(f.git("stash list").lines().count(), usize::from(is_edited_since));
        assert_eq!(f.git("for-each-ref refs/stash").is_empty(), !is_edited_since);
        assert_eq!(f.read("a"), if is_edited_since { "a mine" } else { "a work" });
    }
}

#[test]
fn a_hard_reset_by_an_unknown_program_is_a_loss_and_an_amendment_is_none() {
    let f = repository();
    f.append("a", "2");
    f.git("commit -am second");
    assert!(!f.call(|| (f.append("a", "3"), f.gits("commit -a --amend -m amended")).0).has_loss());
    let id = f.call(|| f.gits("reset --hard HEAD^")).id;
    assert_eq!(f.latest_loss(), Some(id));
    f.try_undo(id, Selection { only_lost: true, ..Selection::default() });
    assert_eq!((f.read("a"), f.git("status --porcelain"), f.latest_loss()), ("a23".into(), String::new(), None));
}

#[test]
fn a_linked_worktree_is_rewound_too() {
    let mut f = repository();
    f.git("worktree add ../linked -b side");
    f.workspace = f.path("../linked");
    let before = state(&f);
    f.call(|| (f.append("a", "2"), f.gits("commit -am second")).0);
    assert_eq!((f.rewind(1).skipped, state(&f)), (vec![], before));
}

#[test]
fn what_the_person_has_gone_on_with_in_git_is_not_pulled_from_under_them() {
    for (agent, dir, person) in [
        ("branch feature", ".", "switch feature"),
        ("switch other", ".", "commit --allow-empty -m mine"),
        ("worktree add ../linked -b linked", "../linked", "commit --allow-empty -m mine"),
        ("worktree add inner -b inner", "inner", "mv a renamed"),
        ("clone . library", "library", "commit --allow-empty -m mine"),
    ] {
        let f = repository();
        f.git("switch -c other");
        f.append("a", " on other");
        f.write("o", "o");
        f.gits("add -A; commit -m other; switch main");
        f.call(|| f.gits(agent));
        f.git(&format!("-C {dir} {person}"));
        let seen = || ["status --porcelain --branch", "log --format=%s"].map(|args| f.git(&format!("-C {dir} {args}")));
        let before = seen();
        assert!(!f.rewind(1).skipped.is_empty(), "{agent}");
        assert_eq!(seen(), before, "{agent}, then {person}");
    }
}
