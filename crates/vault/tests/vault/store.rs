//! What is stored and at what cost: chunks, links, what is borrowed, and the background.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, let_files_settle, noise, session};

fn with_no_time(mut f: Fixture) -> Fixture {
    f.settings.budget = Duration::ZERO;
    f.vault = Vault::open(&f.settings).unwrap();
    f
}

fn packed_bytes(f: &Fixture) -> u64 {
    f.stored("packs").iter().map(|pack| fs::metadata(pack).unwrap().len()).sum()
}

#[test]
fn a_small_change_to_a_large_file_costs_little_and_each_version_comes_back() {
    let f = Fixture::new(&[]);
    let first = noise(1, 13 << 20);
    f.write("data", &first);
    f.call(|| {});
    let before = packed_bytes(&f);
    let second = [&first[..5 << 20], b"an insertion shifts all that follows", &first[5 << 20..]].concat();
    let edit = f.call(|| f.write("data", &second)).id;
    assert!(packed_bytes(&f) - before < 300 << 10);
    let undo = f.undo(edit);
    assert!(f.bytes("data") == first);
    f.undo(undo);
    assert!(f.bytes("data") == second);
}

#[test]
fn files_of_the_sizes_where_the_way_of_storing_changes_come_back() {
    let f = Fixture::new(&[]);
    let sizes = [1, 128 << 10, (128 << 10) + 1, 8 << 20, (8 << 20) + 1, 12 << 20];
    sizes.iter().for_each(|size| f.write(&format!("d/{size}"), noise(7, *size)));
    f.undo(f.call(|| f.remove("d")).id);
    assert!(sizes.iter().all(|size| f.bytes(&format!("d/{size}")) == noise(7, *size)));
}

#[test]
fn small_files_are_compressed_and_take_no_file_of_their_own() {
    let f = Fixture::new(&[]);
    (0..300).for_each(|number| f.write(&format!("d/{number}"), format!("line of file {number}\n").repeat(100)));
    f.call(|| {});
    f.call(|| f.write("d/0", "edited"));
    assert!(f.stored("packs").len() <= 2 && packed_bytes(&f) < 300 * 600);
}

#[test]
#[cfg(target_os = "linux")]
fn a_sparse_file_comes_back_sparse() {
    use std::os::unix::fs::{FileExt, MetadataExt};
    let f = Fixture::new(&[]);
    let file = fs::File::create(f.path("disk.img")).unwrap();
    file.set_len(20 << 20).and_then(|()| file.write_all_at(b"middle", 9 << 20)).unwrap();
    let before = f.bytes("disk.img");
    f.undo(f.call(|| f.remove("disk.img")).id);
    assert!(f.bytes("disk.img") == before && packed_bytes(&f) < 20 << 10);
    assert!(fs::metadata(f.path("disk.img")).unwrap().blocks() * 512 < 1 << 20);
}

#[test]
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn a_write_through_mmap_to_a_target_is_not_missed() {
    use std::os::fd::AsRawFd;
    let f = Fixture::new(&[]);
    f.write("d/a", "OLD");
    let file = fs::File::options().read(true).write(true).open(f.path("d/a")).unwrap();
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the mapping is as long as the file, and is never removed.
    let mapped = unsafe {
        std::slice::from_raw_parts_mut(
            libc::mmap(std::ptr::null_mut(), 3, access, libc::MAP_SHARED, file.as_raw_fd(), 0).cast(),
            3,
        )
    };
    mapped.copy_from_slice(b"MID");
    let_files_settle();
    f.call(|| {});
    mapped.copy_from_slice(b"NEW");
    let checkpoint = f.begin(session("a"), &f.removal("d"));
    f.remove("d");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("d/a"), "NEW");
}

#[test]
#[cfg(target_os = "linux")]
fn a_checkpoint_leaves_the_locks_on_a_database_that_this_process_has_open() {
    let f = Fixture::new(&[]);
    let database = rusqlite::Connection::open(f.path("memory.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)").unwrap();
    database.execute_batch("INSERT INTO t VALUES (zeroblob(9000000)); PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    // Large and old, it is offered to the disk for cloning.
    let touched = std::process::Command::new("touch").args(["-t", "200101010000"]).arg(f.path("memory.db")).status();
    assert!(touched.unwrap().success());
    let is_locked = |name: &str| {
        let inode = std::os::unix::fs::MetadataExt::ino(&fs::metadata(f.path(name)).unwrap());
        // The list is read in parts, and other tests change it meanwhile.
        (0..5).any(|_| fs::read_to_string("/proc/locks").unwrap().contains(&format!(":{inode} ")))
    };
    let id = f.call(|| database.execute_batch("INSERT INTO t VALUES (2)").unwrap()).id;
    f.vault.plan_undo(id, &Selection::default()).unwrap();
    assert!(is_locked("memory.db") && is_locked("memory.db-shm"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_near_the_limit_on_paths_comes_back() {
    let f = Fixture::new(&[]);
    let room = 4090 - f.workspace.as_os_str().len();
    let name =
        format!("{}{}/a", format!("{}/", "d".repeat(199)).repeat(room / 200), "e".repeat((room % 200).max(2) - 1));
    f.write(&name, "deep");
    f.undo(f.call(|| f.remove(&name)).id);
    assert_eq!(f.read(&name), "deep");
}

#[test]
fn a_large_file_is_throttled_only_while_it_keeps_changing_between_calls() {
    let f = Fixture::new(&[]);
    let grow = |bytes: u64| fs::File::create(f.path("growing")).unwrap().set_len((32 << 20) + bytes).unwrap();
    let is_copied = || f.checkpoint().uncovered.is_empty();
    grow(1);
    f.call(|| grow(2));
    grow(3);
    assert!(is_copied(), "a change by a call, and then one between calls, is not yet a habit");
    grow(4);
    assert_eq!(f.checkpoint().uncovered.gaps, [f.gap("growing", Reason::LinkedOnly)]);
    grow(5);
    assert!(f.begin(session("a"), &f.removal("growing")).uncovered.is_empty());
    grow(6);
    assert!(is_copied());
    grow(7);
    assert!(!is_copied() && is_copied(), "it has come to rest");
}

/// Incident: every turn waited 90 seconds for a capture.
#[test]
fn a_call_that_cannot_wait_links_what_is_uncopied_and_says_so() {
    let f = with_no_time(Fixture::new(&["dir/a", "b"]));
    let checkpoint = f.checkpoint();
    assert_eq!(checkpoint.uncovered.gaps, [f.gap("b", Reason::LinkedOnly), f.gap("dir/a", Reason::LinkedOnly)]);
    assert!(f.vault.coverage(&checkpoint, &f.removal("dir")).unwrap().is_empty());
    let may_overwrite = Forecast { only_deletes: false, ..f.removal("dir") };
    assert_eq!(f.vault.coverage(&checkpoint, &may_overwrite).unwrap().gaps, [f.gap("dir/a", Reason::LinkedOnly)]);
    f.remove("dir");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!((f.read("dir/a"), f.stored("links").len()), ("dir/a".into(), 1));
}

#[test]
fn a_linked_file_that_was_written_through_is_never_given_back() {
    for (size, growth) in [(100, 0), (3 << 20, 0), (100, 1), (3 << 20, 1)] {
        let f = with_no_time(Fixture::new(&[]));
        f.write("movie", noise(1, size));
        let modified = fs::metadata(f.path("movie")).unwrap().modified().unwrap();
        let receipt = f.call(|| {
            f.write("movie", noise(2, size + growth));
            fs::File::options().write(true).open(f.path("movie")).unwrap().set_modified(modified).unwrap();
            f.remove("movie");
        });
        assert_eq!(receipt.uncovered.gaps, [f.gap("movie", Reason::OutOfTime)]);
        assert!(f.try_undo(receipt.id, Selection::default()).done.is_empty() && !f.exists("movie"));
    }
}

/// Wine keeps a removed file's name for as long as the file is open.
#[cfg(unix)]
#[test]
fn a_linked_file_comes_back_with_all_that_was_appended_to_it() {
    for (size, is_after_receipt) in [(100, false), (3 << 20, false), (100, true), (3 << 20, true)] {
        let f = with_no_time(Fixture::new(&[]));
        f.write("recording", noise(1, size));
        let mut recorder = fs::File::options().append(true).open(f.path("recording")).unwrap();
        let mut append = || std::io::Write::write_all(&mut recorder, b"the end").unwrap();
        let receipt = f.call(|| {
            (!is_after_receipt).then(&mut append);
            f.remove("recording");
        });
        is_after_receipt.then(append);
        assert_eq!(receipt.uncovered.gaps, []);
        assert_eq!(receipt.lost_bytes, size as u64 + if is_after_receipt { 0 } else { 7 });
        f.vault.gc().unwrap();
        f.undo(receipt.id);
        assert!(f.bytes("recording") == [&noise(1, size)[..], b"the end"].concat());
        assert_eq!(f.latest_loss(), None);
    }
}

#[test]
fn a_linked_file_that_is_edited_just_before_a_pure_deletion_comes_back_as_it_was_deleted() {
    let f = with_no_time(Fixture::new(&[]));
    f.write("recording", noise(1, 3 << 20));
    let checkpoint = f.begin(session("a"), &f.removal("recording"));
    f.write("recording", noise(2, 2 << 20));
    f.remove("recording");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert!(f.bytes("recording") == noise(2, 2 << 20));
}

#[test]
fn the_background_copies_a_workspace_ahead_and_goes_on_where_a_call_stopped() {
    let f = with_no_time(Fixture::new(&["a"]));
    let vault = Vault::open_resident(&f.settings).unwrap();
    let wait = || {
        let deadline = Instant::now() + Duration::from_secs(120);
        while vault.is_copying() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    let checkpoint = || {
        let forecast = &Forecast::default();
        let request = Request {
            workspace: &f.workspace,
            user_dirs: &f.user_dirs,
            forecast,
            call: session("a"),
            progress: SILENT,
        };
        vault.checkpoint(request).unwrap()
    };
    let_files_settle();
    vault.copy_ahead(&f.workspace, &f.user_dirs);
    wait();
    assert!(!vault.knows(&f.workspace).unwrap());
    let first = checkpoint();
    assert!(first.id == 1 && first.uncovered.is_empty());

    f.write("b", "b");
    f.write("large", noise(1, 9 << 20));
    let second = checkpoint();
    assert_eq!(second.uncovered.count, 2);
    vault.finish(second).unwrap();
    // Calls that link the file while it is being read must not keep it from ever being copied.
    (0..3).for_each(|_| drop(vault.finish(checkpoint()).unwrap()));
    let is_covered = |_| {
        wait();
        let running = checkpoint();
        let is_covered = running.uncovered.is_empty();
        vault.finish(running).unwrap();
        is_covered
    };
    assert!((0..20).any(is_covered));
    assert!(f.has_bytes(noise(1, 64)) && f.objects().len() == 3);
}

fn mentioning(f: &Fixture, names: &[&str]) -> Forecast {
    Forecast { mentioned: names.iter().map(|name| f.path(name)).collect(), ..Forecast::default() }
}

#[test]
fn what_a_program_mentions_outside_stays_only_if_it_changed() {
    let f =
        Fixture::new(&["a", "../.ssh/private key", "../Videos/final cut", "../Notes/edited", "../Notes/left alone"]);
    let forecast = mentioning(&f, &["a", "../.ssh/private key", "../Videos/final cut", "../Notes"]);
    let refused = f.begin(session("a"), &forecast);
    assert!(f.has_bytes("../.ssh/private key"));
    f.vault.discard(refused).unwrap();
    assert!(!f.has_bytes("../.ssh/private key"));

    let checkpoint = f.begin(session("a"), &forecast);
    f.write("../Videos/final cut", "overwritten");
    f.write("../Notes/edited", "overwritten too");
    let receipt = f.vault.finish(checkpoint).unwrap();
    assert!(receipt.entries == 2 && !f.has_bytes("../.ssh/private key") && !f.has_bytes("../Notes/left alone"));
    f.vault.gc().unwrap();
    assert!(f.vault.verify(Depth::Full, SILENT).unwrap().is_sound());
    f.undo(receipt.id);
    assert_eq!([f.read("../Videos/final cut"), f.read("../Notes/edited")], ["../Videos/final cut", "../Notes/edited"]);
}

#[test]
fn one_call_giving_back_what_it_borrowed_leaves_another_its_copy() {
    let f = Fixture::new(&["../notes"]);
    let_files_settle();
    let [first, second] = ["a", "b"].map(|name| f.begin(session(name), &mentioning(&f, &["../notes"])));
    f.vault.finish(first).unwrap();
    f.remove("../notes");
    f.undo(f.vault.finish(second).unwrap().id);
    assert_eq!(f.read("../notes"), "../notes");
}

#[test]
fn neither_the_home_folder_nor_a_large_folder_is_copied_on_a_hint() {
    let f = Fixture::new(&["../secret", "../other project/work"]);
    fs::create_dir(f.path("../large")).unwrap();
    fs::File::create(f.path("../large/file")).unwrap().set_len(100 << 20).unwrap();
    let further_roots = ["..", "../..", "../other project"].map(|name| f.path(name)).into();
    let checkpoint = f.begin(session("a"), &Forecast { further_roots, ..mentioning(&f, &["..", "../large"]) });
    let held: Vec<_> = f.vault.held(checkpoint.id).unwrap().into_iter().map(|file| file.path).collect();
    assert_eq!(held, [f.path("../other project/work")]);
}

#[test]
fn only_the_users_own_glob_keeps_a_file_from_being_copied() {
    let f =
        Fixture::new(&["package.json", "dist/guessed.js", "declared.tmp"]).with(json!({ "regenerable": ["*.tmp"] }));
    f.checkpoint();
    assert!(f.objects().iter().any(|object| object.content == b"dist/guessed.js") && f.objects().len() == 2);
}

#[test]
fn a_borrowed_database_stays_whole_when_only_its_journal_changed() {
    let f = Fixture::new(&["../data/app.db", "../data/app.db-wal"]);
    let checkpoint = f.begin(session("a"), &mentioning(&f, &["../data/app.db"]));
    f.write("../data/app.db-wal", "the rows are deleted");
    let id = f.vault.finish(checkpoint).unwrap().id;
    f.write("../data/app.db", "the journal is folded in");
    f.restore(id);
    assert_eq!([f.read("../data/app.db"), f.read("../data/app.db-wal")], ["../data/app.db", "../data/app.db-wal"]);
}

#[test]
fn a_borrowed_folder_that_is_deleted_comes_back_whole() {
    let f = Fixture::new(&["../Notes/a", "../Notes/deep/b"]);
    let checkpoint = f.begin(session("a"), &mentioning(&f, &["../Notes"]));
    f.remove("../Notes");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("../Notes/deep/b"), "../Notes/deep/b");
}

#[cfg(unix)]
#[test]
fn a_mentioned_link_stands_for_what_it_leads_to() {
    let f = Fixture::new(&["../dotfiles/zshrc"]);
    std::os::unix::fs::symlink(f.path("../dotfiles/zshrc"), f.path("../.zshrc")).unwrap();
    let checkpoint = f.begin(session("a"), &mentioning(&f, &["../.zshrc"]));
    f.write("../.zshrc", "overwritten");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("../.zshrc"), "../dotfiles/zshrc");
}
