//! Commands that lose commits, stashes and staged content.

use analysis::DoubtKind;
use analysis::LossKind::{History, RemoteHistory};

use super::{add_branch, add_origin, assert_loses_history, commit_all, committed};
use crate::fixture::Fixture;

fn with_stashes() -> Fixture {
    let fixture = committed(&["a.js", "b.js"]);
    for file in ["a.js", "b.js"] {
        fixture.write(file, format!("{file}\nstashed in {file}\n"));
        fixture.git("stash -q");
    }
    fixture
}

#[test]
fn deleting_a_branch_loses_what_nothing_else_holds() {
    let fixture = committed(&["a.js"]);
    ["pushed", "local"].iter().for_each(|name| add_branch(&fixture, name));
    add_origin(&fixture, "main pushed");
    for command in ["git branch -D local", "git checkout -B local", "git branch --no-merged | xargs git branch -D"] {
        assert_loses_history(&fixture, command, History, &["local"]);
    }
    for first in ["git tag keep local", "git push origin local", "git merge local", "git bundle create ../b --all"] {
        fixture.assert_safe(&format!("{first} && git branch -D local"));
    }
    fixture.assert_safe("git branch -D pushed; git branch -d local");
}

#[test]
fn a_branch_that_was_squashed_into_main_can_go() {
    let fixture = committed(&["a.js"]);
    add_branch(&fixture, "topic");
    fixture.git("merge -q --squash topic");
    fixture.git("commit -qm squashed");
    fixture.write("topic.js", "rewritten since\n");
    commit_all(&fixture);
    fixture.assert_safe("git branch -D topic");
}

#[test]
fn moving_a_branch_back_loses_its_files_only_with_hard() {
    let fixture = committed(&["a.js"]);
    add_origin(&fixture, "main");
    fixture.write("new.js", "unpushed\n");
    commit_all(&fixture);
    fixture.assert_loses("git reset --hard origin/main", &["new.js"]);
    fixture.assert_safe("git branch backup && git reset --hard @{u}");
    fixture.assert_safe("git reset --hard HEAD^ && git reset --hard ORIG_HEAD");
    fixture.write("new.js", "edited on\n");
    fixture.assert_safe("git reset HEAD~1 && git checkout -- a.js");
    fixture.assert_safe("git commit -a --amend --no-edit && git reset --hard");
}

#[test]
fn a_dropped_stash_is_lost_unless_it_was_applied() {
    let fixture = with_stashes();
    assert_loses_history(&fixture, "git stash drop", History, &["stash@{0}"]);
    assert_loses_history(&fixture, "git stash pop && git stash clear", History, &["stash@{1}"]);
    assert_loses_history(&fixture, "git reflog expire --expire=now --all", History, &["stash@{1}"]);
    fixture.assert_safe("git stash apply && git stash drop");
    fixture.write("b.js", "in the way\n");
    assert_loses_history(&fixture, "git stash apply; git stash drop", History, &["stash@{0}"]);
    fixture.write("b.js", "b.js\nstashed in b.js\nand more since\n");
    fixture.assert_safe("git stash drop");
}

#[test]
fn pruning_loses_commits_only_together_with_the_reflog() {
    let fixture = committed(&["a.js"]);
    add_branch(&fixture, "topic");
    fixture.git("branch -qD topic");
    fixture.assert_safe("git gc --prune=now");
    assert_loses_history(&fixture, "git reflog expire --expire=now --all && git gc --prune=now", History, &["reflog"]);
}

#[test]
fn a_forced_push_loses_the_commits_that_only_the_remote_has() {
    let fixture = committed(&["a.js"]);
    add_branch(&fixture, "theirs");
    add_origin(&fixture, "main theirs");
    fixture.git("branch -qf theirs main");
    for url in ["../origin.git", "https://example.invalid/shop.git"] {
        fixture.git(&format!("remote set-url origin {url}"));
        for push in ["-f origin theirs", "origin +main:theirs", "origin :theirs", "origin --delete theirs"] {
            assert_loses_history(&fixture, &format!("git push {push}"), RemoteHistory, &["theirs"]);
        }
        fixture.assert_safe("git push origin theirs; git push -fn origin theirs; git push -f");
    }
    fixture.assert_unsure("git push -f https://example.invalid/other.git main", DoubtKind::Remote);
}

#[test]
fn deleting_the_git_directory_loses_what_no_remote_or_copy_has() {
    let fixture = with_stashes();
    add_branch(&fixture, "topic");
    add_origin(&fixture, "main");
    assert_loses_history(&fixture, "rm -rf .git", History, &["stash@{0}", "stash@{1}", "topic"]);
    assert_loses_history(&fixture, "rm .git/refs/heads/topic", History, &["topic"]);
    fixture.write(".git/index.lock", "stale");
    fixture.assert_safe("rm .git/index.lock");
    std::fs::remove_file(fixture.path(".git/index.lock")).unwrap();
    fixture.assert_safe("cp -r .git ../saved && rm -rf .git");
    fixture.assert_safe("rm -rf ../origin.git");
    fixture.git("stash clear");
    fixture.assert_safe("git push --all && rm -rf .git");
    fixture.write("a.js", "staged\n");
    fixture.git("add a.js");
    fixture.write("a.js", "edited since\n");
    assert_loses_history(&fixture, "git push --all && rm -rf .git", History, &["staged"]);
}

#[test]
fn a_squashed_branch_and_its_worktree_can_go_however_main_has_moved() {
    let project = super::committed(&["README.md"]);
    let save = |file: &str, first: &str, last: &str| project.write(file, format!("{first}\n2\n3\n4\n5\n6\n{last}\n"));
    save("a.js", "1", "7");
    super::commit_all(&project);
    project.git("worktree add -q -b topic ../topic");
    save("../topic/a.js", "topic", "7");
    project.git("-C ../topic commit -qam topic");
    save("a.js", "1", "main");
    super::commit_all(&project);
    let removal = "git worktree remove --force ../topic && git branch -D topic";
    assert_eq!(project.analyse(removal).verdict, analysis::Verdict::Loses);

    project.git("merge -q --squash topic");
    super::commit_all(&project);
    project.assert_safe(removal);
    save("a.js", "rewritten", "main");
    super::commit_all(&project);
    project.assert_safe(removal);
    save("../topic/a.js", "uncommitted", "7");
    project.assert_loses(removal, &["../topic/a.js"]);
}
