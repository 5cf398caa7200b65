//! Worktrees, submodules and repositories within repositories.

use analysis::LossKind::History;
use analysis::Shell;

use super::{assert_loses_history, commit_all, committed};
use crate::fixture::Fixture;

/// Makes `dir` a repository of its own, with `lib.js` committed.
fn add_repository(fixture: &Fixture, dir: &str) {
    fixture.write(&format!("{dir}/lib.js"), "lib\n");
    for command in ["init -q --template=", "add -A", "commit -qm lib"] {
        fixture.git(&format!("-C {dir} {command}"));
    }
}

#[test]
fn a_nested_repository_holds_its_own_files_until_it_goes_too() {
    let fixture = committed(&["a.js"]);
    add_repository(&fixture, "tools");
    fixture.assert_safe("rm tools/lib.js; git clean -fdx");
    fixture.assert_loses("git clean -ffd", &["tools/lib.js"]);
    assert_loses_history(&fixture, "rm -rf tools", History, &["main"]);
}

#[test]
fn a_submodule_is_changed_only_by_commands_that_go_into_it() {
    let fixture = committed(&["a.js"]);
    add_repository(&fixture, "../library");
    fixture.git("-c protocol.file.allow=always submodule -q add ../library sub");
    commit_all(&fixture);
    fixture.assert_safe("rm -rf sub");
    fixture.write("sub/lib.js", "patched\n");
    fixture
        .assert_safe("git reset --hard; git clean -ffdx; git submodule update; git submodule deinit sub; git rm sub");
    for command in [
        "git reset --hard --recurse-submodules",
        "git submodule update --force",
        "git submodule foreach git checkout .",
        "git submodule deinit -f sub",
        "git rm -f sub",
    ] {
        fixture.assert_loses(command, &["sub/lib.js"]);
    }
}

#[test]
fn removing_a_worktree_takes_its_ignored_files_even_without_force() {
    let fixture = committed(&["a.js"]);
    fixture.git("worktree add -q ../fix");
    fixture.assert_safe("git worktree remove ../fix");
    fixture.write("../fix/.env", "KEY=1\n");
    fixture.assert_loses("git worktree remove fix", &["../fix/.env"]);
    fixture.write("../fix/a.js", "edited\n");
    fixture.assert_safe("git worktree remove ../fix");
    fixture.assert_loses("git worktree remove --force ../fix", &["../fix/.env", "../fix/a.js"]);
}

#[test]
fn removing_a_worktree_on_windows_goes_through_a_junction() {
    let fixture = committed(&["a.js", "cache/answers.csv"]).with_shell(Shell::Cmd);
    fixture.git("worktree add -q ../fix");
    let link = format!("mklink /J ..\\fix\\cache \"{}\"", fixture.path("cache").display());
    fixture.assert_loses(&format!("{link} && git worktree remove --force ../fix"), &["cache/answers.csv"]);
}
