//! Commands that discard working files.

use analysis::{DoubtKind, EffectKind};

use super::{add_branch, commit_all, committed, dirty};
use crate::fixture::Fixture;

const NOTES: &str = "草稿/new notes.md";

#[test]
fn the_repository_decides_whether_checkout_is_given_a_branch_or_a_path() {
    let fixture = dirty();
    for command in ["git checkout .", "git checkout src/", "git checkout src", "cd src && git restore '*.js'"] {
        fixture.assert_loses(command, &["src/edited.js"]);
    }
    fixture.git("branch src");
    fixture.assert_safe("git checkout src");
    fixture.assert_loses("git checkout -- src", &["src/edited.js"]);
}

#[test]
fn staged_work_goes_only_when_the_index_is_reset_too() {
    let fixture = dirty();
    fixture.assert_safe("git restore staged.js && git restore --staged . && git reset");
    fixture.assert_loses("git restore -SW . ':!src'", &["staged.js"]);
    for command in ["git reset --hard", "git reset --har", "git checkout -f", "git read-tree -u --reset HEAD"] {
        fixture.assert_loses(command, &["src/edited.js", "staged.js"]);
    }
}

#[test]
fn nothing_is_lost_where_git_refuses() {
    let fixture = dirty();
    for command in [
        "git reset --hard no-such-branch",
        "git checkout -- src no-such-file",
        "git clean -d",
        "git clean -fdn",
        "git rm src/edited.js",
        "git mv src/clean.js .env",
        "git merge --abort",
    ] {
        fixture.assert_safe(command);
    }
    fixture.assert_loses("git rm -f src/edited.js", &["src/edited.js"]);
    fixture.assert_loses("git mv -f src/clean.js .env", &[".env"]);
}

#[test]
fn outside_a_repository_git_loses_nothing() {
    let fixture = Fixture::new(&["notes.md"]);
    fixture.assert_safe("git reset --hard; git clean -fdx");
    fixture.assert_loses("git init && git clean -f", &["notes.md"]);
    fixture.assert_safe("git init && git add . && git commit -m first && rm notes.md");
}

#[test]
fn clean_follows_its_flags_and_the_ignore_files_as_they_will_be() {
    let fixture = dirty();
    fixture.assert_safe("git clean -f");
    fixture.assert_loses("git clean -fd", &[NOTES]);
    fixture.assert_loses("git clean -f 草稿", &[NOTES]);
    fixture.assert_loses("git clean -fdX", &[".env"]);
    fixture.assert_loses("git clean -fdx -e '*.md'", &[".env"]);
    fixture.assert_loses("rm .gitignore && git clean -f", &[".env"]);
    fixture.assert_safe("echo 草稿/ >> .gitignore && git clean -fd");
    fixture.write("草稿/.gitignore", "\u{feff}*\r\n");
    fixture.assert_safe("git clean -fd");
}

#[test]
fn work_that_the_same_command_saves_first_is_not_lost() {
    let fixture = dirty();
    fixture.assert_safe("git add -A && git commit -m wip && git reset --hard");
    fixture.assert_safe("git stash -u && git reset --hard && git clean -fd");
    fixture.assert_safe("git diff HEAD > ../work.patch && git reset --hard");
    fixture.assert_loses("git diff > ../work.patch && git reset --hard", &["staged.js"]);
    fixture.assert_loses("git stash && git stash drop", &["src/edited.js", "staged.js"]);
    fixture.assert_loses("git add -A && git reset --hard", &["src/edited.js", "staged.js", NOTES]);
    fixture.assert_loses("git stash -u && git clean -fdx", &[".env"]);
}

#[test]
fn work_in_a_clone_leaves_the_original_alone() {
    let fixture = dirty();
    fixture.assert_safe(r#"git clone . "$TMPDIR/try" && cd "$TMPDIR/try" && git reset --hard && git clean -fdx"#);
    fixture.assert_safe("cp -r . ../copy && git -C ../copy reset --hard");
}

#[test]
fn a_switch_overwrites_an_ignored_file_but_refuses_an_untracked_one() {
    let fixture = committed(&["a.js"]);
    add_branch(&fixture, "topic");
    fixture.write("topic.js", "mine\n");
    fixture.assert_safe("git switch topic");
    fixture.write(".git/info/exclude", "topic.js\n");
    fixture.assert_loses("git switch topic", &["topic.js"]);
}

#[test]
fn aborting_a_merge_loses_only_a_resolution_in_progress() {
    let fixture = committed(&["a.js"]);
    for (branch, text) in [("-c topic", "theirs\n"), ("main", "ours\n")] {
        fixture.git(&format!("switch -q {branch}"));
        fixture.write("a.js", text);
        commit_all(&fixture);
    }
    // An alias can succeed where the merge itself stops at its conflict.
    fixture.git("-c 'alias.try=!git merge topic; true' try");
    if fixture.path(".git/AUTO_MERGE").exists() {
        fixture.assert_safe("git merge --abort");
    }
    fixture.write("a.js", "resolved by hand\n");
    fixture.assert_loses("git merge --abort", &["a.js"]);
}

#[test]
fn aliases_and_options_before_the_subcommand_are_followed() {
    let fixture = dirty();
    fixture.git("config alias.undo 'checkout --'");
    fixture.git("config alias.tidy '!f() { git clean -fd \"$@\"; }; f'");
    fixture.git("config alias.loop loop");
    fixture.assert_loses("git undo src", &["src/edited.js"]);
    fixture.assert_loses("git -C src tidy -x", &[".env", NOTES]);
    fixture.assert_loses("cd .. && git --git-dir project/.git --work-tree project restore .", &["src/edited.js"]);
    fixture.assert_unsure("git loop", DoubtKind::Limit);
}

#[test]
fn lists_that_git_prints_feed_other_programs() {
    let fixture = dirty();
    fixture.assert_loses("git ls-files -z --others --exclude-standard | xargs -0 rm", &[NOTES]);
    fixture.assert_loses("git diff --name-only | xargs git checkout --", &["src/edited.js"]);
    fixture.assert_loses("git diff src | patch -p1 -R", &["src/edited.js"]);
    fixture.assert_safe("git diff src | patch -p1 -R --dry-run");
    fixture.assert_safe("echo unread > fix.patch && patch -p1 -R < fix.patch");
    fixture.assert_loses(r#"rm "$(git rev-parse --show-toplevel)/.env""#, &[".env"]);
    fixture.assert_safe(r#"[ -z "$(git status --porcelain)" ] && git reset --hard"#);
}

#[test]
fn an_unknown_path_is_a_doubt_only_if_it_could_be_work() {
    let fixture = dirty();
    fixture.assert_unsure(r#"git checkout -- "$(pick)""#, DoubtKind::UnknownTarget);
    committed(&["a.js"]).assert_safe(r#"git checkout -- "$(pick)""#);
}

#[test]
fn the_checkpoint_and_the_breaker_learn_what_git_does() {
    let fixture = dirty();
    let has = |command, kind| fixture.analyse(command).effects.iter().any(|effect| effect.kind == kind);
    assert!(has("git pull", EffectKind::SwitchGitState) && has("git checkout main", EffectKind::SwitchGitState));
    assert!(has("git checkout src", EffectKind::DiscardGitState));
    let targets = fixture.analyse("git reset --hard").targets;
    assert!(targets.contains(&fixture.path(".git")) && targets.contains(&fixture.path("src/edited.js")));
    assert!(fixture.analyse("git status && git log -3 && git branch -a && git stash list").read_only);
    let harmless = fixture.analyse("git stash && git add -A && git commit -m x && git push");
    assert!(!harmless.read_only && harmless.targets.is_empty());
}

#[test]
fn cleaning_ignored_files_takes_the_whole_ignored_folder_that_a_path_leads_into() {
    let project = super::committed(&["src/a.js"]);
    project.write("cache/x/a.pyc", "compiled\n");
    project.write("cache/ledger.db", "rows\n");
    for command in ["git clean -fX -- cache/x/a.pyc", "git clean -fdX cache/x", "git clean -fX '*.pyc'"] {
        let analysis = project.analyse(command);
        assert!(analysis.stakes.at_risk().any(|path| path == project.path("cache/ledger.db")), "{command}");
    }
    for command in ["git clean -fx -- cache/x/a.pyc", "git clean -fX src", "git clean -fX 'src/*.pyc'"] {
        project.assert_safe(command);
    }
}

#[test]
fn a_reftable_is_read_like_any_other_refs() {
    let project = crate::fixture::Fixture::new(&["clean.js", "edited.js"]);
    let mut init = std::process::Command::new("git");
    init.args(["init", "-q", "--template=", "--ref-format=reftable", "-b", "main"]).current_dir(&project.workspace);
    if !init.output().unwrap().status.success() {
        return eprintln!("skipped: reftable needs git 2.45");
    }
    super::commit_all(&project);
    super::add_branch(&project, "topic");
    project.write("edited.js", "an edit\n");
    project.assert_safe("rm clean.js");
    project.assert_loses("git reset --hard", &["edited.js"]);
    super::assert_loses_history(&project, "git branch -D topic", analysis::LossKind::History, &["topic"]);
}
