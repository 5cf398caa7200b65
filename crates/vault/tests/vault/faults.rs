//! Bad input and faults. In each, what is not covered is named and the vault goes on working.

use std::fs;

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise, session, tree};

#[test]
fn a_disk_under_the_floor_gets_no_copies_and_a_foreseen_deletion_is_still_held() {
    let f = Fixture::new(&["a", "b"]).with(json!({ "vaultMinFreeMb": 1 << 30 }));
    let forecast = f.removal("a");
    let checkpoint = f.begin(session("a"), &forecast);
    assert_eq!(checkpoint.uncovered.gaps, [f.gap("a", Reason::LinkedOnly), f.gap("b", Reason::DiskFull)]);
    assert!(f.objects().is_empty() && f.vault.coverage(&checkpoint, &forecast).unwrap().is_empty());
    f.remove("a");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("a"), "a");
    assert_eq!(f.vault.health().unwrap().problems.len(), 1);
}

#[test]
fn a_restored_copy_of_a_huge_file_is_a_file_of_its_own() {
    let f = Fixture::new(&[]).with(json!({ "vaultMaxFileMb": 1 }));
    f.write("huge", noise(1, 2 << 20));
    let id = f.checkpoint().id;
    f.try_restore(id, Selection { to: Some(&f.path("then")), ..Selection::default() });
    assert!(f.exists("then/huge"));
    f.write("then/huge", "edited");
    assert!(fs::read(f.path("huge")).unwrap() == noise(1, 2 << 20));
}

#[test]
fn a_huge_file_survives_a_deletion_but_its_overwrite_is_named() {
    let f = Fixture::new(&[]).with(json!({ "vaultMaxFileMb": 1 }));
    let huge = noise(1, 2 << 20);
    f.write("huge", &huge);
    assert_eq!(f.call(|| {}).entries, 0);
    assert!(f.stored("links").is_empty() && f.objects().is_empty());

    let deleted = f.call(|| f.remove("huge"));
    assert_eq!((deleted.lost, deleted.uncovered.count), (1, 0));
    f.undo(deleted.id);
    assert!(fs::read(f.path("huge")).unwrap() == huge);

    let overwritten = f.call(|| f.write("huge", "small"));
    assert_eq!(overwritten.uncovered.gaps, [f.gap("huge", Reason::TooLarge)]);
    let skipped = f.try_undo(overwritten.id, Selection::default()).skipped;
    assert_eq!(skipped, [f.skipped("huge", Obstacle::Uncovered(Reason::TooLarge))]);
}

#[test]
fn a_vault_of_a_newer_format_is_refused_and_left_untouched() {
    let f = Fixture::new(&["../newer/vault/index.sqlite"]);
    f.write("../newer/vault/format", "3\r\n");
    let mut settings = f.settings.clone();
    let before = tree(&f.path("../newer"));
    settings.data_dir = f.path("../newer");
    assert!(matches!(Vault::open(&settings), Err(Error::NewerFormat { format: 3, .. })));
    assert_eq!(tree(&f.path("../newer")), before);
}

#[test]
#[cfg(unix)]
fn a_vault_or_a_store_that_is_deleted_while_open_is_made_again() {
    let f = Fixture::new(&["a"]);
    for dir in [f.vault_dir().join("packs"), f.vault_dir()] {
        crate::fixture::let_files_settle();
        f.checkpoint();
        fs::remove_dir_all(dir).unwrap();
        f.undo(f.call(|| f.remove("a")).id);
    }
}

#[test]
fn a_read_only_file_is_replaced_and_comes_back_read_only() {
    let f = Fixture::new(&["a", "b"]);
    let protect = |name| {
        let mut permissions = fs::metadata(f.path(name)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(f.path(name), permissions).unwrap();
    };
    protect("a");
    let before = f.tree();
    f.undo(f.call(|| (f.rename("a", "moved"), f.write("b", "new"), protect("b")).0).id);
    assert_eq!(f.tree(), before);
}

#[test]
fn several_handles_use_one_vault_at_once() {
    let f = Fixture::new(&[]);
    let work = |name: String| {
        let vault = Vault::open(&f.settings).unwrap();
        let paths = [f.path(&name)];
        for round in 0..5 {
            f.write(&name, format!("{name} {round}"));
            let checkpoint = vault.checkpoint_paths(&f.workspace, &paths, session(&name)).unwrap();
            f.remove(&name);
            vault.gc().unwrap();
            f.undo(vault.finish(checkpoint).unwrap().id);
            assert_eq!(f.read(&name), format!("{name} {round}"));
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|number| drop(scope.spawn(move || work(format!("file{number}"))))));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_fifo_is_named_and_a_link_loop_is_kept_as_links() {
        let f = Fixture::new(&["dir/a"]);
        assert!(std::process::Command::new("mkfifo").arg(f.path("fifo")).status().unwrap().success());
        for (target, link) in [("..", "dir/up"), ("two", "one"), ("one", "two")] {
            symlink(target, f.path(link)).unwrap();
        }
        let before = f.tree();
        let checkpoint = f.checkpoint();
        assert_eq!(checkpoint.uncovered.gaps, [f.gap("fifo", Reason::Special)]);
        ["dir", "one"].into_iter().for_each(|name| f.remove(name));
        f.restore(checkpoint.id);
        assert_eq!(f.tree(), before);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_name_that_is_not_utf8_comes_back() {
        let f = Fixture::new(&[]);
        let path = f.workspace.join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xb2\xdd\n.txt"));
        fs::write(&path, "draft").unwrap();
        f.undo(f.call(|| fs::remove_file(&path).unwrap()).id);
        assert_eq!(fs::read(path).unwrap(), b"draft");
    }

    #[test]
    fn files_return_to_a_read_only_folder_and_an_unreadable_file_is_named() {
        let f = Fixture::new(&["dir/a", "secret"]);
        let chmod = |name, mode| fs::set_permissions(f.path(name), fs::Permissions::from_mode(mode)).unwrap();
        chmod("secret", 0);
        let checkpoint = f.checkpoint();
        let unreadable = fs::read(f.path("secret")).is_err().then(|| f.gap("secret", Reason::Unreadable));
        assert_eq!(checkpoint.uncovered.gaps, Vec::from_iter(unreadable));
        f.remove("dir/a");
        let id = f.vault.finish(checkpoint).unwrap().id;
        chmod("dir", 0o555);
        f.undo(id);
        assert_eq!((f.read("dir/a"), fs::metadata(f.path("dir")).unwrap().mode() & 0o777), ("dir/a".into(), 0o555));
        chmod("dir", 0o755);
    }

    #[test]
    fn only_the_owner_can_enter_the_vault() {
        assert_eq!(fs::metadata(Fixture::new(&[]).vault_dir()).unwrap().mode() & 0o777, 0o700);
    }

    #[test]
    fn folders_past_the_depth_limit_are_named() {
        let f = Fixture::new(&[&format!("{}a", "d/".repeat(210))]);
        assert_eq!(f.checkpoint().uncovered.gaps[0].reason, Reason::TooMany);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_workspace_on_another_volume_than_dsh_gets_a_store_there() {
        let mut f = Fixture::new(&["a"]);
        let other = tempfile::tempdir_in("/dev/shm").unwrap();
        f.workspace = other.path().join("project");
        f.write("a", "a");
        let id = f.call(|| f.remove("a")).id;
        let store = known_stores(&f.settings).pop().unwrap();
        f.undo(id);
        assert!(f.objects().is_empty() && store.starts_with("/dev/shm") && !store.starts_with(&f.workspace));
        fs::remove_dir_all(store).unwrap();
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_vault_on_another_volume_copies_and_names_what_it_cannot_link() {
        let other = tempfile::tempdir_in("/dev/shm").unwrap();
        let f = Fixture::new(&["a"]).with(json!({ "vaultDir": other.path(), "vaultMaxFileMb": 1 }));
        f.write("huge", noise(1, 2 << 20));
        let receipt = f.call(|| (f.remove("a"), f.remove("huge")).0);
        assert_eq!(receipt.uncovered.gaps, [f.gap("huge", Reason::TooLarge)]);
        f.try_undo(receipt.id, Selection::default());
        assert_eq!(f.read("a"), "a");
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn a_locked_file_is_named_and_is_not_replaced() {
        let f = Fixture::new(&["locked", "other"]);
        let id = f.call(|| (f.write("locked", "edited"), f.remove("other")).0).id;
        f.write("locked", "edited again");
        let lock = fs::File::options().read(true).share_mode(0).open(f.path("locked")).unwrap();
        assert_eq!(f.checkpoint().uncovered.gaps, [f.gap("locked", Reason::Unreadable)]);
        let applied = f.try_undo(id, Selection { force: true, ..Selection::default() });
        drop(lock);
        assert_eq!(applied.skipped.iter().map(|skipped| &skipped.path).collect::<Vec<_>>(), [&f.path("locked")]);
        assert_eq!([f.read("locked"), f.read("other")], ["edited again", "other"]);
    }

    #[test]
    fn a_path_in_another_letter_case_names_the_same_file() {
        let f = Fixture::new(&["Docs/Notes.md"]);
        let before = f.tree();
        let checkpoint = f.vault.checkpoint_paths(&f.workspace, &[f.path("docs/NOTES.MD")], session("a")).unwrap();
        f.remove("Docs");
        f.undo(f.vault.finish(checkpoint).unwrap().id);
        assert_eq!(f.tree(), before);
    }

    #[test]
    fn a_long_path_comes_back() {
        let name = format!("{}a.txt", "a long folder name/".repeat(16));
        let f = Fixture::new(&[&name]);
        let checkpoint = f.vault.checkpoint_paths(&f.workspace, &[f.path(&name)], session("a")).unwrap();
        f.remove(&name);
        let id = f.vault.finish(checkpoint).unwrap().id;
        assert_eq!(f.vault.entries(id, &EntryQuery::default()).unwrap()[0].path, f.path(&name));
        f.undo(id);
        assert_eq!(f.read(&name), name);
    }
}
