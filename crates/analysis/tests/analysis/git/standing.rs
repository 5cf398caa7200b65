//! Which deleted files git can give back.

use std::time::Duration;

use analysis::Verdict;
use base::git::Standing;

use super::{add_origin, commit_all, committed, dirty};

#[test]
fn each_file_at_stake_has_its_standing() {
    let stakes = dirty().analyse("rm -r src staged.js 草稿 .env").stakes;
    let standings: Vec<Standing> = stakes.files.iter().map(|file| file.standing).collect();
    assert_eq!(standings, [Standing::Ignored, Standing::Modified, Standing::Untracked]);
}

#[test]
fn flags_that_hide_an_edit_from_git_do_not_hide_it_here() {
    let fixture = committed(&["assumed.js", "skipped.js"]);
    fixture.git("update-index --assume-unchanged assumed.js");
    fixture.git("update-index --skip-worktree skipped.js");
    ["assumed.js", "skipped.js"].iter().for_each(|file| fixture.write(file, format!("local {file}\n")));
    fixture.assert_loses("git add -A; git stash; rm *.js", &["assumed.js", "skipped.js"]);
    fixture.assert_loses("git reset --hard", &["assumed.js"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let fixture = committed(&["a.js"]);
    let time = filetime::FileTime::from_last_modification_time(&fixture.path("a.js").metadata().unwrap());
    fixture.write("a.js", "b.js\n");
    ["a.js", ".git/index"].iter().for_each(|file| filetime::set_file_mtime(fixture.path(file), time).unwrap());
    fixture.assert_loses("rm a.js", &["a.js"]);
}

#[test]
fn other_line_endings_are_no_edit() {
    let fixture = committed(&["a.js"]);
    fixture.write("a.js", "a.js\r\n");
    fixture.assert_safe("rm a.js");
}

#[cfg(unix)]
#[test]
fn a_file_is_not_held_by_what_a_filter_left_of_it() {
    let fixture = committed(&["a.js"]);
    fixture.git("config filter.strip.clean 'head -n 1'");
    fixture.write(".gitattributes", "*.ipynb filter=strip\n");
    fixture.write("run.ipynb", "code\nresults\n");
    filetime::set_file_mtime(fixture.path("run.ipynb"), filetime::FileTime::from_unix_time(1_000_000, 0)).unwrap();
    commit_all(&fixture);
    fixture.assert_loses("rm run.ipynb a.js", &["run.ipynb"]);
}

#[test]
fn cloning_a_project_afresh_loses_all_that_was_not_pushed() {
    let fixture = committed(&["pushed.js", "edited.js"]);
    add_origin(&fixture, "main");
    fixture.write("unpushed.js", "committed\n");
    commit_all(&fixture);
    fixture.write("staged.js", "staged\n");
    fixture.git("add staged.js");
    fixture.write("edited.js", "edited\n");
    fixture.write(".env.local", "KEY=1\n");
    let command = "cd .. && rm -rf project && gh repo clone me/project";
    fixture.assert_loses(command, &[".env.local", "edited.js", "staged.js", "unpushed.js"]);
}

#[test]
fn a_repository_that_cannot_be_read_holds_nothing() {
    let mut fixture = committed(&["a.js"]);
    let time = std::mem::replace(&mut fixture.settings.measure_time, Duration::ZERO);
    for command in ["rm a.js", "git reset --hard"] {
        assert_ne!(fixture.analyse(command).verdict, Verdict::Safe, "{command}");
    }
    fixture.settings.measure_time = time;
    fixture.write(".git/index", "damaged, and long enough to have a header and a checksum\n");
    for command in ["rm a.js", "git reset --hard"] {
        assert_ne!(fixture.analyse(command).verdict, Verdict::Safe, "{command}");
    }
}
