//! Repositories: what is left to git, and git's own state.

use std::fs;

use vault::*;

use crate::fixture::{Fixture, let_files_settle};

const STATE: [&str; 4] = ["for-each-ref", "stash list", "status --porcelain --branch", "ls-files --stage"];

/// Has a branch, a stash, and a staged, an untracked and an ignored file.
fn repository() -> Fixture {
    let f = Fixture::new(&["src/a", "src/b"]);
    f.write(".gitignore", ".env\ndist/\n");
    ["init", "add -A", "commit -m first", "switch -c side"].into_iter().for_each(|args| drop(f.git(args)));
    commit(&f, "side");
    f.git("switch main");
    f.write("src/a", "stashed");
    f.git("stash");
    f.write("src/b", "staged");
    f.git("add src/b");
    ["untracked", ".env"].into_iter().for_each(|name| f.write(name, name));
    f
}

fn commit(f: &Fixture, name: &str) {
    f.write(name, name);
    f.git(&format!("add {name}"));
    f.git(&format!("commit -m {name} {name}"));
}

fn state(f: &Fixture) -> [String; 4] {
    f.git("fsck --full");
    STATE.map(|args| f.git(args))
}

fn is_copied(f: &Fixture, content: &str) -> bool {
    f.objects().iter().any(|object| object.content == content.as_bytes())
}

/// Everything is deleted, the repository too, and all comes back byte for byte.
#[track_caller]
fn assert_survives_wipe(f: &Fixture) {
    let before = f.tree();
    let id = f.checkpoint().id;
    fs::remove_dir_all(&f.workspace).unwrap();
    f.vault.gc().unwrap();
    f.restore(id);
    assert_eq!(f.tree(), before);
}

#[test]
fn a_deleted_git_directory_comes_back_with_branches_stashes_and_index() {
    for packed in [false, true] {
        let f = repository();
        packed.then(|| f.git("gc"));
        let before = state(&f);
        let_files_settle();
        let receipt = f.call(|| f.remove(".git"));
        assert!(receipt.lost_history && !is_copied(&f, "src/a"));
        let undo = f.undo(receipt.id);
        assert_eq!(state(&f), before);
        f.undo(undo);
        assert!(!f.exists(".git"));
    }
}

#[test]
fn a_checkpoint_survives_git_pruning_what_it_relies_on() {
    let f = repository();
    let before = state(&f);
    let id = f.checkpoint().id;
    let damage =
        ["reset --hard", "branch -D side", "stash clear", "reflog expire --expire=now --all", "gc --prune=now"];
    damage.into_iter().for_each(|args| drop(f.git(args)));
    f.vault.gc().unwrap();
    f.restore(id);
    assert_eq!((state(&f), f.read("src/b")), (before, "staged".into()));
}

#[test]
fn after_a_repack_the_old_objects_go_with_their_checkpoints() {
    let f = repository();
    let_files_settle();
    let old = f.checkpoint().id;
    f.git("gc --prune=now");
    f.checkpoint();
    f.vault.forget(&Forget::Checkpoint(old)).unwrap();
    assert!(f.stored("links").iter().all(|pin| pin.extension().unwrap() != "loose"));
    assert_survives_wipe(&f);
}

#[test]
fn line_endings_that_git_converts_come_back_as_they_were() {
    let f = Fixture::new(&[]);
    f.write("crlf", "one\r\ntwo\r\n");
    f.write("mixed", "one\r\ntwo\nthree\r\n");
    ["init", "config core.autocrlf true", "add -A", "commit -m first"].into_iter().for_each(|args| drop(f.git(args)));
    assert_survives_wipe(&f);
    assert!(!is_copied(&f, "one\r\ntwo\r\n") && is_copied(&f, "one\r\ntwo\nthree\r\n"));
}

#[test]
fn edits_that_git_is_told_to_overlook_are_kept() {
    let f = repository();
    f.git("update-index --skip-worktree src/a");
    f.git("update-index --assume-unchanged src/b");
    ["src/a", "src/b"].into_iter().for_each(|name| f.write(name, format!("local {name}")));
    assert_eq!(f.git("diff"), "");
    assert_survives_wipe(&f);
}

#[test]
#[cfg(unix)]
fn what_a_clean_filter_hides_is_kept_and_the_filter_never_runs() {
    let f = Fixture::new(&[]);
    f.write(".gitattributes", "*.conf filter=strip\n");
    f.write("app.conf", "port=1\nsecret=2\n");
    let setup = ["init", "config filter.strip.clean 'touch ../ran; grep -v secret'", "add -A", "commit -m first"];
    setup.into_iter().for_each(|args| drop(f.git(args)));
    f.remove("../ran");
    assert_survives_wipe(&f);
    assert_eq!(f.call(|| f.remove("app.conf")).lost, 1);
    assert!(!f.exists("../ran"));
}

/// Incident: a checkpoint renamed nested `.git` folders, and a kill left them so.
#[test]
fn capture_changes_nothing_in_a_workspace_with_a_nested_repository() {
    let f = repository();
    f.write("nested/n", "n");
    ["init", "add -A", "commit -m nested"].into_iter().for_each(|args| drop(f.git(&format!("-C nested {args}"))));
    let times =
        || f.tree().keys().map(|path| fs::metadata(f.workspace.join(path)).unwrap().modified().unwrap()).collect();
    let before: (_, Vec<_>) = (f.tree(), times());
    assert_eq!(f.call(|| {}).entries, 0);
    assert_eq!((f.tree(), times()), before);
    assert_survives_wipe(&f);
}

#[test]
fn a_sha256_repository_is_relied_on_too() {
    let f = Fixture::new(&["a file"]);
    ["init --object-format=sha256", "add -A", "commit -m first", "gc"].into_iter().for_each(|args| drop(f.git(args)));
    assert_survives_wipe(&f);
    assert!(!is_copied(&f, "a file"));
}

#[test]
fn a_linked_worktree_or_a_subfolder_brings_the_common_git_directory_in() {
    for workspace in ["../linked", "src"] {
        let mut f = repository();
        f.git("worktree add ../linked side");
        let git_dir = f.path(".git");
        f.workspace = f.path(workspace);
        let before = state(&f);
        f.undo(f.call(|| fs::remove_dir_all(git_dir).unwrap()).id);
        assert_eq!(state(&f), before);
    }
}

#[test]
fn only_what_git_does_not_hold_is_a_loss() {
    let f = repository();
    f.write("dist/app.js", "built");
    let receipt = f.call(|| ["src", "dist", ".env", "untracked"].into_iter().for_each(|name| f.remove(name)));
    assert_eq!(receipt.lost_examples, [".env", "untracked"]);
    f.undo(receipt.id);
    assert_eq!(f.read("dist/app.js"), "built");
    f.write("src/a", "modified");
    assert!(!f.call(|| (f.git("stash -u"), f.git("switch side"), f.git("switch main"), ()).3).has_loss());
    f.git("stash pop --index");
    assert_eq!(f.call(|| drop(f.git("reset --hard"))).lost, 2);
    f.write("src/a", "first edit");
    assert!(!f.call(|| (f.append("src/a", ", second edit"), f.git("commit -am edits")).0).has_loss());
}

#[test]
fn output_that_is_no_longer_ignored_is_kept() {
    let f = repository();
    f.write("dist/app.js", "hand-written");
    f.checkpoint();
    f.write(".gitignore", "");
    f.checkpoint();
    assert!(is_copied(&f, "hand-written"));
}

#[test]
fn deleting_a_branch_is_a_loss_unless_it_was_merged() {
    let f = repository();
    ["branch merged", "pack-refs --all"].into_iter().for_each(|args| drop(f.git(args)));
    assert!(!f.call(|| drop(f.git("branch -d merged"))).has_loss());
    let receipt = f.call(|| drop(f.git("branch -D side")));
    assert!(receipt.lost_history);
    ["branch later", "pack-refs --all"].into_iter().for_each(|args| drop(f.git(args)));
    f.undo(receipt.id);
    assert_eq!(f.git("branch --format=%(refname:short)"), "later\nmain\nside\n");
}

#[test]
fn a_ref_that_was_packed_is_rolled_back_over_its_loose_successor() {
    let f = repository();
    f.git("pack-refs --all");
    let before = state(&f);
    let id = f.checkpoint().id;
    f.git("reset --hard side");
    f.restore(id);
    f.remove("side");
    assert_eq!(state(&f), before);
}

#[test]
fn a_ref_that_moved_on_is_a_conflict_and_its_objects_stay() {
    let f = repository();
    let id = f.call(|| commit(&f, "second")).id;
    commit(&f, "third");
    let head = f.git("rev-parse HEAD");
    let skipped = f.try_undo(id, Selection::default()).skipped;
    assert!(skipped.contains(&f.skipped(".git/refs/heads/main", Obstacle::Conflict)));
    f.git("fsck --full");
    assert_eq!(f.git("rev-parse HEAD"), head);
}

#[test]
fn an_index_that_git_merely_refreshed_is_no_conflict() {
    let f = repository();
    let before = state(&f);
    let id = f.call(|| drop(f.git("reset --hard"))).id;
    filetime::set_file_mtime(f.path("src/a"), filetime::FileTime::from_unix_time(1_700_000_000, 0)).unwrap();
    f.git("status");
    f.undo(id);
    assert_eq!(state(&f), before);
}

#[test]
fn a_new_repository_that_has_been_used_since_is_not_removed() {
    let f = Fixture::new(&["a"]);
    let id = f.call(|| ["init", "add a", "commit -m first"].into_iter().for_each(|args| drop(f.git(args)))).id;
    commit(&f, "b");
    let before = state(&f);
    assert_eq!(f.try_undo(id, Selection::default()).skipped, [f.skipped(".git", Obstacle::Conflict)]);
    assert_eq!(state(&f), before);
}

#[test]
fn a_restore_ends_a_merge_that_began_since() {
    let f = repository();
    f.git("reset --hard");
    commit(&f, "second");
    let id = f.checkpoint().id;
    f.git("merge --no-commit side");
    f.restore(id);
    assert!(!f.exists(".git/MERGE_HEAD"));
}

#[test]
#[cfg(unix)]
fn a_pack_that_is_overwritten_in_place_is_never_written_back_unless_it_was_foreseen() {
    for foreseen in [false, true] {
        let f = repository();
        f.git("gc");
        let pack = f.tree().into_keys().find(|path| path.extension().is_some_and(|end| end == "pack")).unwrap();
        let pack = pack.to_str().unwrap();
        f.checkpoint();
        let targets = foreseen.then(|| f.path(pack)).into_iter().collect();
        let id = f.begin(crate::fixture::session("a"), &Forecast { targets, ..Forecast::default() }).id;
        fs::set_permissions(f.path(pack), std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
        f.write(pack, vec![0; fs::read(f.path(pack)).unwrap().len()]);
        f.remove("src/a");
        if !foreseen {
            f.remove(".git");
        }
        let skipped = f.try_restore(id, Selection::default()).skipped;
        assert_eq!((f.exists(pack), f.exists("src/a"), skipped.is_empty()), (foreseen, foreseen, foreseen));
        foreseen.then(|| state(&f));
    }
}
