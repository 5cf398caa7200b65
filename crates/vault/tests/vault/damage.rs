//! Damage to packs and to the index costs no more than it must, is named, and can be repaired.

use std::fs;
use std::path::Path;

use vault::*;

use crate::fixture::{FILE_RECORD, Fixture, LISTING_RECORD, PIECE_RECORD, let_files_settle, noise, session};

fn damaged(f: &Fixture, findings: Findings) -> Vec<String> {
    let name = |path: &Path| path.strip_prefix(&f.workspace).unwrap().to_string_lossy().replace('\\', "/");
    findings.damaged.iter().map(|damage| name(&damage.path)).collect()
}

fn verify(f: &Fixture) -> Findings {
    f.vault.verify(Depth::Full, SILENT).unwrap()
}

/// The contents of all the files that the checkpoints of a repair give back.
fn recovered(f: &Fixture, ids: &[Id]) -> Vec<Vec<u8>> {
    for id in ids {
        f.try_restore(*id, Selection { to: Some(&f.path(&format!("../found/{id}"))), ..Selection::default() });
    }
    walkdir::WalkDir::new(f.path("../found"))
        .into_iter()
        .flatten()
        .filter_map(|entry| fs::read(entry.path()).ok())
        .collect()
}

#[test]
fn a_corrupt_copy_is_never_written_and_is_stored_again_from_a_twin() {
    let f = Fixture::new(&["a"]);
    f.write("twin", "a");
    let_files_settle();
    let id = f.call(|| f.remove("a")).id;
    f.damage(FILE_RECORD, "a");
    let before = f.tree();
    assert_eq!(f.try_undo(id, Selection::default()).skipped, [f.skipped("a", Obstacle::Uncovered(Reason::Damaged))]);
    assert_eq!((f.tree(), f.vault.health().unwrap().problems.len()), (before, 1));
    f.checkpoint();
    f.vault.gc().unwrap();
    f.undo(id);
    assert_eq!(f.read("a"), "a");
}

#[test]
fn a_target_whose_copy_is_torn_is_copied_again_before_the_call() {
    let f = Fixture::new(&[]);
    f.write("thesis", noise(1, 1 << 20));
    let_files_settle();
    f.call(|| {});
    f.damage(PIECE_RECORD, noise(1, 64));
    let checkpoint = f.begin(session("a"), &f.removal("thesis"));
    f.remove("thesis");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert!(f.bytes("thesis") == noise(1, 1 << 20));
}

#[test]
fn verify_names_the_damaged_files_and_repair_mends_those_that_still_exist() {
    let f = Fixture::new(&["deleted", "present", "sound"]);
    let id = f.call(|| (f.remove("deleted"), f.remove("sound")).0).id;
    assert!(verify(&f).is_sound());
    ["deleted", "present"].into_iter().for_each(|content| f.damage(FILE_RECORD, content));
    assert_eq!(damaged(&f, verify(&f)), ["deleted", "present"]);
    assert_eq!(damaged(&f, f.vault.repair(SILENT).unwrap()), ["deleted"]);
    f.vault.gc().unwrap();
    assert!(verify(&f).is_sound());
    f.remove("present");
    assert_eq!(
        f.try_restore(id, Selection::default()).skipped,
        [f.skipped("deleted", Obstacle::Uncovered(Reason::Damaged))]
    );
    assert_eq!([f.read("present"), f.read("sound")], ["present", "sound"]);
}

#[test]
fn an_unreadable_listing_stops_retention_and_what_was_below_it_is_found_again() {
    let f = Fixture::new(&["other"]);
    f.write("papers/a name", "the thesis");
    f.write("papers/deep/b", "a chapter");
    let id = f.call(|| (f.remove("papers"), f.remove("other")).0).id;
    f.damage(LISTING_RECORD, "a name");
    f.pass_hours(2);
    assert!(matches!(f.vault.gc(), Err(Error::DamagedIndex)) && f.has_bytes("the thesis"));
    assert_eq!(f.vault.take_notices(Audience::Chat).unwrap(), [Error::DamagedIndex.text()]);
    f.undo(f.call(|| f.write("new", "calls go on")).id);
    assert_eq!(damaged(&f, verify(&f)), ["papers"]);

    let repaired = f.vault.repair(SILENT).unwrap();
    f.pass_hours(29 * 24);
    f.vault.gc().unwrap();
    assert!(verify(&f).is_sound() && f.vault.take_notices(Audience::Chat).unwrap().is_empty());
    let found = recovered(&f, &repaired.recovered);
    assert!(found.contains(&b"the thesis".to_vec()) && found.contains(&b"a chapter".to_vec()));
    f.try_undo(id, Selection::default());
    assert_eq!(f.read("other"), "other");
}

#[test]
fn a_lost_index_erases_nothing_and_is_rebuilt_with_its_checkpoints() {
    let remove = |index: &Path, _: Vec<u8>| fs::remove_file(index).unwrap();
    let overwrite = |index: &Path, _: Vec<u8>| fs::write(index, noise(1, 9000)).unwrap();
    let roll_back = |index: &Path, backup: Vec<u8>| fs::write(index, backup).unwrap();
    let spoil_pages = |index: &Path, _: Vec<u8>| {
        let mut bytes = fs::read(index).unwrap();
        bytes[4 * 4096..20 * 4096].fill(0xAA);
        fs::write(index, bytes).unwrap();
    };
    for mishap in [remove, overwrite, roll_back, spoil_pages] {
        let mut f = Fixture::new(&["论文/a"]);
        let mut backup = Vec::new();
        f.while_closed(|dir| backup = fs::read(dir.join("index.sqlite")).unwrap());
        f.write("论文/large", noise(2, 1 << 20));
        let before = f.tree();
        let id = f.call(|| f.remove("论文")).id;
        f.pass_hours(29 * 24);
        f.while_closed(|dir| mishap(&dir.join("index.sqlite"), backup));
        assert!(f.vault.gc().is_err() && f.vault.forget(&Forget::Path(f.path("x"))).is_err() && !verify(&f).is_sound());

        let repaired = f.vault.repair(SILENT).unwrap();
        assert!(repaired.is_sound() && repaired.recovered.contains(&id));
        f.pass_hours(29 * 24);
        f.vault.gc().unwrap();
        assert_eq!(f.vault.entries(id, &EntryQuery::default()).unwrap().iter().filter(|entry| entry.lost).count(), 2);
        assert!(f.undo(id) > id && verify(&f).is_sound());
        assert_eq!(f.tree(), before);
    }
}

#[test]
fn calls_go_on_after_the_index_was_lost_and_use_no_id_twice() {
    let mut f = Fixture::new(&["a", "b"]);
    let first = f.call(|| f.remove("a")).id;
    f.while_closed(|dir| fs::remove_file(dir.join("index.sqlite")).unwrap());
    let second = f.call(|| f.remove("b")).id;
    assert_eq!(f.vault.take_notices(Audience::Chat).unwrap(), [Error::LostIndex.text()]);
    assert_eq!(f.vault.repair(SILENT).unwrap().recovered[0], first);
    f.undo(second);
    f.undo(first);
    assert!(f.exists("a") && f.exists("b"));
}

#[test]
fn the_packs_alone_give_the_files_back_under_their_names() {
    let mut f = Fixture::new(&["dir/a"]);
    f.call(|| f.remove("dir"));
    f.while_closed(|dir| {
        ["index.sqlite", "journal.jsonl"].into_iter().for_each(|name| fs::remove_file(dir.join(name)).unwrap())
    });
    for id in f.vault.repair(SILENT).unwrap().recovered {
        f.restore(id);
    }
    assert_eq!(f.read("dir/a"), "dir/a");
}
