//! The tree against its simple twin, a plain walk. Each test runs with every watcher that this system has, and none.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::inbox::{Change, Lapse, Unwatched};
use crate::sys::{self, Found, Kind};
use crate::watch::{self, Start};
use crate::{Bell, Entry, Folder, Freshness, Tree};

const PATIENCE: Duration = Duration::from_secs(60);
const NO_WATCHER: Start = |_| Err(Unwatched::Disabled);
const WATCHERS: &[Start] =
    if cfg!(target_os = "linux") { &[watch::start, watch::recursive::start] } else { &[watch::start] };

type Flat = BTreeMap<PathBuf, Found>;

struct Project {
    tree: Tree,
    root: PathBuf,
    outside: PathBuf,
    _temp: tempfile::TempDir,
}

impl Project {
    fn new(start: Start, files: &[&str]) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let outside = base::paths::real(temp.path());
        let root = outside.join("above").join("项目 one");
        fs::create_dir_all(&root).unwrap();
        let project = Self { tree: Tree::new(root.clone(), start), root, outside, _temp: temp };
        files.iter().for_each(|file| project.write(file, file));
        project.look();
        project
    }

    fn write(&self, file: &str, content: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn top(&self) -> Arc<Folder> {
        self.tree.look(Freshness::Exact, PATIENCE).unwrap()
    }

    fn look(&self) -> Flat {
        let mut flat = Flat::new();
        let mut pending = vec![self.top()];
        while let Some(folder) = pending.pop() {
            for Entry { name, found } in folder.entries().iter() {
                flat.insert(folder.path().join(&**name), *found);
                pending.extend((found.kind == Kind::Folder).then(|| self.tree.enter(&folder, name).unwrap()));
            }
        }
        flat
    }

    fn walk(&self) -> Flat {
        let paths = walkdir::WalkDir::new(&self.root).min_depth(1).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), Entry::new(path.as_os_str().into(), sys::look(&path).unwrap()).found)).collect()
    }

    /// Making or removing a hard link moves the change time of its other names, which nothing reports.
    fn assert_true_to_disk(&self, context: &str) {
        let comparable = |mut flat: Flat| {
            flat.values_mut().for_each(|found| found.stat.changed = 0);
            flat
        };
        assert_eq!(comparable(self.look()), comparable(self.walk()), "{context}");
    }

    /// Throws away the events of all that has happened so far, without a word.
    fn lose_events(&self) {
        self.tree.catch_up();
        self.tree.inbox.take();
    }

    /// Newer files fill the list of suspects, so that only events tell of the others.
    fn crowd_out_suspects(&self) {
        let later = std::time::SystemTime::now() + Duration::from_secs(3600);
        fs::create_dir_all(self.root.join("crowd")).unwrap();
        for number in 0..crate::suspects::LIMIT {
            fs::File::create(self.root.join("crowd").join(number.to_string())).unwrap().set_modified(later).unwrap();
        }
    }
}

/// Wine goes on reporting what happens in a moved folder under its old name, so there the folders stay in place.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let is_wine = cfg!(windows) && std::env::var_os("WINEPREFIX").is_some();
    if is_wine && from.is_dir() { Err(io::ErrorKind::Unsupported.into()) } else { fs::rename(from, to) }
}

/// Some of these fail, as when a folder is moved into itself. That is a change like any other: none.
fn change_at_random(project: &Project, random: &mut fastrand::Rng, step: usize) {
    let mut place = || {
        let names = (0..random.usize(1..=3)).map(|_| ["a", "b", "目录 c"][random.usize(..3)]);
        names.fold(project.root.clone(), |path, name| path.join(name))
    };
    let one = place();
    let other = place();
    let parked = project.outside.join("parked");
    let passes_link = |path: &Path| path.ancestors().any(Path::is_symlink);
    if passes_link(one.parent().unwrap()) || passes_link(other.parent().unwrap()) {
        return;
    }
    let content = "x".repeat(step + 1);
    let _ = match random.u8(..13) {
        0 | 1 => fs::create_dir_all(&one).and_then(|()| fs::write(one.join("a"), content)),
        2 => fs::write(one, content),
        3 => fs::File::options().append(true).open(one).and_then(|mut file| file.write_all(b"more")),
        4 => fs::remove_file(one),
        5 => fs::remove_dir_all(one),
        6 | 7 => rename(&one, &other),
        8 => fs::remove_dir_all(&one)
            .and_then(|()| fs::create_dir(&one))
            .and_then(|()| fs::write(one.join("b"), content)),
        9 => rename(&parked, &one).or_else(|_| rename(&other, &parked)),
        10 => rename(&one, &parked).and_then(|()| rename(&other, &one)).and_then(|()| rename(&parked, &other)),
        #[cfg(unix)]
        11 => std::os::unix::fs::symlink(other, one),
        _ => fs::metadata(&one).and_then(|metadata| {
            let time = metadata.modified()?;
            fs::write(&one, content)?;
            fs::File::options().write(true).open(one)?.set_modified(time)
        }),
    };
}

#[test]
fn after_random_changes_and_lost_events_it_equals_a_plain_walk() {
    for (kind, start) in [watch::start, NO_WATCHER].into_iter().enumerate() {
        for seed in 0..[6, 1][kind] {
            let mut random = fastrand::Rng::with_seed(seed);
            let project = Project::new(start, &["a/a/a", "a/b", "b/a/b", "目录 c/a"]);
            project.crowd_out_suspects();
            for round in 0..40 {
                for step in 0..random.usize(1..8) {
                    change_at_random(&project, &mut random, round * 8 + step);
                    if random.u8(..4) == 0 {
                        project.tree.look(Freshness::Glance, PATIENCE).unwrap();
                    }
                }
                let lapses = [Lapse::Overflow, Lapse::Ended(Unwatched::Resting)];
                match random.usize(..16) {
                    lapse @ (0 | 1) => {
                        project.lose_events();
                        project.tree.inbox.report(lapses[lapse]);
                    }
                    2 => project.tree.rest(),
                    3 => drop(project.tree.look(Freshness::Exact, Duration::ZERO)),
                    4 => {
                        fs::rename(&project.root, project.outside.join(format!("old {round}"))).unwrap();
                        project.write("a/new", "in another root");
                        project.crowd_out_suspects();
                    }
                    // Only a watcher that has missed nothing survives this.
                    5 => {
                        project.assert_true_to_disk("before an audit");
                        project.tree.request_audit();
                    }
                    _ => {}
                }
                project.assert_true_to_disk(&format!("watcher {kind}, seed {seed}, round {round}"));
            }
            project.look();
            assert_eq!(project.tree.is_watched(), kind == 0, "seed {seed}: {:?}", project.tree.unwatched());
        }
    }
}

#[test]
fn every_change_made_before_a_look_is_in_it() {
    for start in WATCHERS {
        let project = Project::new(*start, &["src/deep/file"]);
        project.crowd_out_suspects();
        for round in 0..50 {
            project.write("src/deep/file", &"x".repeat(round));
            project.write(&format!("src/new{round}"), "new");
            project.assert_true_to_disk(&format!("round {round}"));
        }
        assert!(project.tree.is_watched());
    }
}

#[test]
fn folders_that_swap_names_show_each_other_s_files() {
    for start in WATCHERS {
        let project = Project::new(*start, &["one/deep/first", "two/deep/second"]);
        for (from, to) in [("one", "parked"), ("two", "one"), ("parked", "two")] {
            fs::rename(project.root.join(from), project.root.join(to)).unwrap();
        }
        project.assert_true_to_disk("swapped");
        assert!(project.tree.is_watched());
    }
}

#[test]
fn only_the_folders_above_a_change_get_a_new_generation_and_lose_their_notes() {
    for start in WATCHERS.iter().chain([&NO_WATCHER]) {
        let project = Project::new(*start, &["changed/deep/file", "quiet/file"]);
        let folders = || {
            let top = project.top();
            let [changed, quiet] = ["changed", "quiet"].map(|name| project.tree.enter(&top, name.as_ref()).unwrap());
            [top, changed, quiet]
        };
        folders().iter().for_each(|folder| folder.remember(Arc::new("noted")));
        project.write("changed/deep/file", "other content than before");
        assert_eq!(folders().map(|folder| folder.recall::<&str>().is_some()), [false, false, true]);
    }
}

#[test]
fn an_event_lost_without_a_word_is_caught_by_the_audit_which_ends_the_watcher() {
    for start in WATCHERS {
        let project = Project::new(*start, &["src/kept"]);
        project.write("src/unseen", "new");
        project.lose_events();
        assert!(!project.look().contains_key(&project.root.join("src").join("unseen")));

        project.tree.request_audit();
        project.assert_true_to_disk("audited");
        project.tree.rest();
        project.write("src/later", "new");
        project.assert_true_to_disk("walked");
        assert_eq!(project.tree.unwatched(), Some(Unwatched::Missed));
    }
}

#[test]
fn a_silent_write_to_a_recent_file_or_a_database_shows_at_once_and_to_another_after_the_audit() {
    let project = Project::new(watch::start, &["app.sqlite", "notes.md"]);
    let write_silently = |file, content| {
        project.write(file, content);
        project.lose_events();
    };
    write_silently("notes.md", "one of the newest files");
    project.assert_true_to_disk("a recent file");

    project.crowd_out_suspects();
    project.look();
    write_silently("app.sqlite", "through mmap");
    project.assert_true_to_disk("a database");

    write_silently("notes.md", "an old file by now");
    project.tree.request_audit();
    project.assert_true_to_disk("audited");
    write_silently("notes.md", "again");
    project.assert_true_to_disk("known to be elusive");
    assert!(project.tree.is_watched());
}

#[test]
fn a_write_shows_under_every_name_of_the_file() {
    let project = Project::new(watch::start, &["one/file", "two/other"]);
    fs::hard_link(project.root.join("one/file"), project.root.join("two/link")).unwrap();
    project.crowd_out_suspects();
    project.look();
    project.write("two/link", "written through the link");
    project.assert_true_to_disk("linked");
}

#[test]
fn a_root_that_is_deleted_fails_to_be_seen_and_is_watched_again_once_it_is_back() {
    let project = Project::new(watch::start, &["src/file"]);
    fs::remove_dir_all(&project.root).unwrap();
    assert!(project.tree.look(Freshness::Exact, PATIENCE).is_err());
    for file in ["src/other", "src/third"] {
        project.write(file, "new");
        project.assert_true_to_disk(file);
    }
    assert!(project.tree.is_watched());
}

#[test]
fn a_resting_tree_lets_the_folder_above_it_be_renamed() {
    let project = Project::new(watch::start, &["file"]);
    project.tree.rest();
    // The watcher's thread closes the handle.
    let began = Instant::now();
    while let Err(error) = fs::rename(project.outside.join("above"), project.outside.join("renamed")) {
        assert!(began.elapsed() < PATIENCE, "{error}");
    }
    assert!(!project.tree.is_watched());
}

#[test]
fn a_change_rings_the_bell() {
    for start in WATCHERS {
        let project = Project::new(*start, &["src/file"]);
        let bell = Arc::new(Bell::default());
        project.tree.ring_on_change(&bell);
        fs::remove_file(project.root.join("src/file")).unwrap();
        assert!(bell.wait(PATIENCE));
    }
}

#[test]
fn readers_in_a_row_share_one_walk() {
    let project = Project::new(NO_WATCHER, &["file"]);
    let size = |freshness| project.tree.look(freshness, PATIENCE).unwrap().entries()[0].found.stat.size;
    // After a tick of the file system's clock, a folder's time is believed.
    std::thread::sleep(Duration::from_millis(60));
    let before_walk = Instant::now();
    project.look();
    project.write("file", "");
    assert_eq!([size(Freshness::Since(before_walk)), size(Freshness::Since(Instant::now()))], [4, 0]);
}

#[cfg(unix)]
#[test]
fn an_event_that_spells_a_folder_in_another_way_is_not_lost() {
    let project = Project::new(watch::start, &["Long name/deep/file"]);
    project.crowd_out_suspects();
    project.look();
    project.write("Long name/deep/file", "changed");
    project.lose_events();
    // Stands for a short name: it leads to a folder, and is in no listing.
    project.tree.inbox.mark(&project.root.join("Long name/../deep/file"), Change::Written);
    project.assert_true_to_disk("aliased");
}

#[test]
fn a_flood_of_marks_loses_nothing() {
    let project = Project::new(watch::start, &["src/file"]);
    project.crowd_out_suspects();
    project.look();
    (0..=crate::inbox::MAX_MARKS)
        .for_each(|number| project.tree.inbox.mark(&project.root.join(number.to_string()), Change::Replaced));
    project.write("src/file", "after the flood");
    project.assert_true_to_disk("flooded");
    assert!(project.tree.is_watched());
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_system_that_is_not_known_to_report_changes_is_walked() {
    let tree = Tree::new("/proc/sys/fs".into(), watch::start);
    assert!(!tree.look(Freshness::Exact, PATIENCE).unwrap().entries().is_empty());
    assert_eq!(tree.unwatched(), Some(Unwatched::Volume));
}
