use std::fs;

use crate::fixture::{Project, assert_has};

#[test]
fn folders_merge_and_each_replaced_file_is_named() {
    let project = Project::with(&[("a/same", "new"), ("a/sub/one", "1"), ("b/same", "old"), ("b/sub/two", "2")]);
    let text = project.rename("a", "b").unwrap();
    assert_has(text, &format!("replaced 1 existing file(s):\n{}", project.path("b/same").display()));
    assert_eq!(project.tree("."), ["b/same", "b/sub/one", "b/sub/two"]);
    assert_eq!(project.text("b/same"), "new");
    assert!(!project.path("a").exists());
}

#[test]
fn moving_a_folder_onto_its_parent_loses_nothing() {
    let project = Project::with(&[("p/top", "0"), ("p/p/one", "1"), ("p/p/p/two", "2"), ("p/p/p/one", "3")]);
    project.rename("p/p", "p").unwrap();
    assert_eq!(project.tree("p"), ["one", "p/one", "p/two", "top"]);
    assert_eq!((project.text("p/one"), project.text("p/p/one")), ("1".into(), "3".into()));
}

#[test]
fn a_move_that_cannot_work_changes_nothing() {
    let project = Project::with(&[("a/first", "1"), ("a/x", "2"), ("b/x/y", "3"), ("p/p", "4")]);
    let before = project.tree(".");
    for (from, to, cause) in [
        ("a", "a/in", "into itself"),
        ("a", "b", "is a folder"),
        ("p/p", "p", "is a folder"),
        ("b", "p/p", "is a file"),
    ] {
        assert_has(project.rename(from, to).unwrap_err(), cause);
    }
    assert_has(project.rename("gone", "new/name").unwrap(), "Source missing");
    assert_has(project.rename("a", "./a").unwrap(), "same entry");
    assert_eq!(project.tree("."), before);
}

#[test]
fn a_rename_creates_parents_and_can_change_only_the_letter_case() {
    let project = Project::with(&[("readme", "x")]);
    project.rename("readme", "新/dir/readme").unwrap();
    project.rename("新/dir/readme", "新/dir/README").unwrap();
    assert_eq!(project.tree("."), ["新/dir/README"]);
}

#[test]
fn moving_one_hard_link_onto_another_leaves_one() {
    let project = Project::with(&[("a", "x")]);
    fs::hard_link(project.path("a"), project.path("b")).unwrap();
    project.rename("a", "b").unwrap();
    assert_eq!((project.tree("."), project.text("b")), (vec!["b".into()], "x".into()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_move_across_file_systems_keeps_links_modes_and_times_or_moves_nothing() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let project = Project::with(&[("d/run.sh", "echo"), ("d/sub/one", "1")]);
    let is_elsewhere =
        |dir: &tempfile::TempDir| dir.path().metadata().unwrap().dev() != project.root.metadata().unwrap().dev();
    let Some(other) = tempfile::tempdir_in("/dev/shm").ok().filter(is_elsewhere) else {
        return eprintln!("skipped: /dev/shm is no second file system here");
    };
    let to = other.path().join("d");
    project.link("d/link", "sub/one");
    fs::hard_link(project.path("d/sub/one"), project.path("d/two")).unwrap();
    fs::set_permissions(project.path("d/run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    let script = project.path("d/run.sh").metadata().unwrap();

    rustix::fs::mkfifoat(rustix::fs::CWD, project.path("d/sub/pipe"), rustix::fs::Mode::RWXU).unwrap();
    assert_has(project.rename("d", to.to_str().unwrap()).unwrap_err(), "pipe");
    assert_eq!((project.tree("d").len(), fs::read_dir(&other).unwrap().count()), (5, 0));

    fs::remove_file(project.path("d/sub/pipe")).unwrap();
    project.rename("d", to.to_str().unwrap()).unwrap();
    assert!(!project.path("d").exists());
    assert_eq!(fs::read_link(to.join("link")).unwrap().to_str(), Some("sub/one"));
    assert_eq!(fs::read_to_string(to.join("link")).unwrap(), "1");
    assert_eq!(to.join("two").metadata().unwrap().nlink(), 2);
    let moved = to.join("run.sh").metadata().unwrap();
    assert_eq!((moved.mode(), moved.modified().unwrap()), (script.mode(), script.modified().unwrap()));
}
