use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use tree::Freshness::Exact;

use super::census::Filter;
use super::count::Count;
use super::remit::Remit;

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn arm(root: &Path, budget: u64) -> Count {
    let remit = Remit {
        workspace: root.to_owned(),
        roots: vec![root.to_owned()],
        filter: Filter { ignored: ["cache".to_owned()].into(), budget },
        threshold: 3,
        expected: HashSet::new(),
        rewritten: [root.join("foreseen")].into(),
        at_stake: HashSet::new(),
        switches_git_state: false,
    };
    Count::new(remit, Exact)
}

/// The slow twin of the census: every file's content, by a plain walk.
fn contents(root: &Path) -> BTreeSet<String> {
    let files = walkdir::WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| fs::read_to_string(file.path()).unwrap()).collect()
}

#[test]
fn after_random_moves_and_deletions_it_counts_what_a_plain_walk_misses() {
    for seed in 0..8 {
        let dir = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut place = |name: String| dir.path().join(format!("目录 {}/{}/{name}", random.u8(..5), random.u8(..5)));
        let mut files: Vec<PathBuf> = (0..60).map(|number| place(format!("old{number}"))).collect();
        files.iter().enumerate().for_each(|(number, file)| write(file, &"o".repeat(number + 1)));
        let before = contents(dir.path());
        let mut count = arm(dir.path(), 1000);
        for step in 0..40 {
            let file = files.pop().unwrap();
            let new = place(format!("new{step}"));
            match (seed + step * 7) % 5 {
                0 => write(&new, "new"),
                1 => drop(fs::remove_dir_all(file.parent().unwrap())),
                2 => drop(fs::rename(file.parent().unwrap(), dir.path().join(format!("moved{step}")))),
                3 => drop(fs::rename(file, new)),
                _ => drop(fs::remove_file(file)),
            }
            count.look(Exact);
            assert_eq!(count.gone.len(), before.difference(&contents(dir.path())).count(), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn it_trips_at_the_threshold_and_not_for_ignored_or_rewritten_files() {
    let dir = tempfile::tempdir().unwrap();
    let names = ["a", "b", "c", "saved", "deep/cache/x"];
    names.iter().for_each(|name| write(&dir.path().join(name), name));
    let mut count = arm(dir.path(), 1000);
    names[1..].iter().for_each(|name| fs::remove_file(dir.path().join(name)).unwrap());
    write(&dir.path().join("saved"), "again");
    assert!(!count.look(Exact));
    fs::remove_file(dir.path().join("a")).unwrap();
    assert!(count.look(Exact));
    assert_eq!(count.take(), ["a", "b", "c"].map(|name| dir.path().join(name)));
    assert!(!count.look(Exact));
}

#[test]
fn folders_that_new_ones_push_past_the_budget_are_not_taken_for_deleted() {
    let dir = tempfile::tempdir().unwrap();
    (0..5).for_each(|number| write(&dir.path().join(format!("z/{number}")), "z"));
    let mut count = arm(dir.path(), 3);
    fs::create_dir_all(dir.path().join("a/b/c")).unwrap();
    assert!(!count.look(Exact));
}

#[test]
fn deleting_the_watched_folder_itself_trips_it() {
    let dir = tempfile::tempdir().unwrap();
    (0..3).for_each(|number| write(&dir.path().join(format!("root/{number}")), "x"));
    let mut count = arm(&dir.path().join("root"), 1000);
    fs::remove_dir_all(dir.path().join("root")).unwrap();
    assert!(count.look(Exact));
}

#[cfg(unix)]
#[test]
fn links_are_neither_counted_nor_followed() {
    let dir = tempfile::tempdir().unwrap();
    let outside = tempfile::tempdir().unwrap();
    (0..3).for_each(|number| write(&outside.path().join(number.to_string()), "x"));
    let links = ["one", "two", "three"].map(|name| dir.path().join(name));
    links.iter().for_each(|link| std::os::unix::fs::symlink(outside.path(), link).unwrap());
    let mut count = arm(dir.path(), 1000);
    links.iter().for_each(|link| fs::remove_file(link).unwrap());
    assert!(!count.look(Exact));
}

#[test]
fn emptied_and_gutted_files_count_but_not_edited_rotated_or_foreseen_ones() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    let names = ["deleted", "emptied", "gutted", "edited", "rotated", "foreseen/output"];
    (100..).zip(names).for_each(|(length, name)| write(&path(name), &"x".repeat(length)));
    let mut count = arm(dir.path(), 1000);
    fs::rename(path("rotated"), path("rotated.1")).unwrap();
    ["emptied", "rotated", "foreseen/output"].iter().for_each(|name| write(&path(name), ""));
    write(&path("edited"), &"y".repeat(50));
    write(&path("gutted"), "TODO");
    assert!(!count.look(Exact));
    fs::remove_file(path("deleted")).unwrap();
    assert!(count.look(Exact));
    assert_eq!(count.gutted, ["emptied", "gutted"].map(path).into());
    assert_eq!(count.take(), ["deleted", "emptied", "gutted"].map(path));
}

#[test]
fn files_that_are_being_moved_never_trip_it() {
    let dir = tempfile::tempdir().unwrap();
    let path = |folder: &str, number: usize| dir.path().join(folder).join(number.to_string());
    (0..1000).for_each(|number| write(&path("z", number), &"x".repeat(number)));
    fs::create_dir(dir.path().join("a")).unwrap();
    let mut count = arm(dir.path(), 1000);
    std::thread::scope(|scope| {
        let mover =
            scope.spawn(|| (0..1000).for_each(|number| fs::rename(path("z", number), path("a", number)).unwrap()));
        while !mover.is_finished() {
            assert!(!count.look(tree::Freshness::Glance));
        }
    });
    assert!(!count.look(Exact));
}
