//! Quota, age and forgetting.

use std::fs;

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise};

fn ids(f: &Fixture) -> Vec<Id> {
    f.vault.list(&Query::default()).unwrap().iter().map(|record| record.id).collect()
}

#[test]
fn receipts_with_a_loss_are_kept_longest() {
    let f = Fixture::new(&["lost", "edited"]);
    let loss = f.call(|| f.remove("lost")).id;
    f.call(|| f.write("edited", "edited again"));
    assert_eq!(f.vault.retain_if_due().unwrap(), None);
    f.pass_hours(8 * 24);
    assert_eq!(f.vault.retain_if_due().unwrap().unwrap().removed_checkpoints, 1);
    assert_eq!((ids(&f), f.objects().len()), (vec![loss], 2));
    f.pass_hours(23 * 24);
    f.vault.gc().unwrap();
    assert_eq!((ids(&f), f.stored("packs")), (vec![], vec![]));
}

#[test]
fn a_full_vault_drops_old_edits_by_itself_and_keeps_the_loss() {
    let f = Fixture::new(&["lost"]).with(json!({ "vaultQuotaMb": 8 }));
    let loss = f.call(|| f.remove("lost")).id;
    for round in 0..20 {
        assert!(f.call(|| f.write("data", noise(round, 600 << 10))).uncovered.is_empty());
        f.pass_hours(2);
        assert!(f.disk_use() < 8 << 20);
    }
    assert!(!f.has_bytes(noise(0, 64)) && f.has_bytes(noise(18, 64)));
    f.undo(loss);
}

fn lose(f: &Fixture, seed: u64, bytes: usize) -> Receipt {
    f.write("data", noise(seed, bytes));
    let checkpoint = f.begin(Call::default(), &f.removal("data"));
    f.remove("data");
    f.vault.finish(checkpoint).unwrap()
}

/// Whether undoing that call gives `data` these bytes.
fn comes_back(f: &Fixture, id: Id, bytes: &[u8]) -> bool {
    let plan = f.vault.plan_undo(id, &Selection { force: true, ..Selection::default() });
    plan.is_ok_and(|plan| f.apply(plan).skipped.is_empty()) && f.bytes("data") == bytes
}

#[test]
fn a_burst_of_losses_stays_within_the_quota_and_the_oldest_go_with_a_notice() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 8 }));
    let losses: Vec<Id> = (0..30).map(|round| lose(&f, round, 400 << 10).id).collect();
    assert!(f.disk_use() < 8 << 20);
    let notices = f.vault.take_notices(Audience::Chat).unwrap();
    assert!(notices[0].en.contains(&format!("data (#{})", losses[0])), "{}", notices[0].en);
    assert_eq!(f.vault.take_notices(Audience::Chat).unwrap(), []);
    assert_eq!(f.vault.take_notices(Audience::CommandLine).unwrap(), notices);
    assert_eq!(
        f.try_undo(losses[0], Selection::default()).skipped,
        [f.skipped("data", Obstacle::Uncovered(Reason::Dropped))]
    );
    assert!(comes_back(&f, losses[20], &noise(20, 400 << 10)));
}

#[test]
fn a_deleted_file_larger_than_the_quota_stays_for_an_hour_and_takes_no_room_from_others() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 2 }));
    let losses = [(1, 3 << 20), (2, 1000), (3, 3 << 20)].map(|(seed, bytes)| lose(&f, seed, bytes).id);
    assert_eq!(f.vault.gc().unwrap().dropped_losses, []);
    assert!(f.earlier_bytes(losses[0], 0).is_some());
    f.pass_hours(2);
    let dropped: Vec<Id> = f.vault.gc().unwrap().dropped_losses.iter().map(|loss| loss.id).collect();
    assert_eq!(dropped, [losses[2], losses[0]]);
    assert!(f.disk_use() < 2 << 20 && comes_back(&f, losses[1], &noise(2, 1000)));
}

#[test]
fn a_loss_outlives_files_that_exist_and_those_become_declared_gaps() {
    let f = Fixture::new(&[]);
    (0..5).for_each(|number| f.write(&format!("big/{number}"), noise(100 + number, 1 << 20)));
    let loss = lose(&f, 1, 1500 << 10).id;
    let f = f.with(json!({ "vaultQuotaMb": 5 }));
    f.pass_hours(2);
    assert_eq!(f.vault.gc().unwrap().dropped_losses, []);
    assert!(f.disk_use() < 5 << 20);
    let checkpoint = f.checkpoint();
    let gaps = &checkpoint.uncovered.gaps;
    assert!((2..5).contains(&gaps.len()) && gaps.iter().all(|gap| gap.reason == Reason::Quota), "{gaps:?}");
    assert_eq!(f.vault.coverage(&checkpoint, &f.removal("big")).unwrap().gaps, *gaps);
    assert!(comes_back(&f, loss, &noise(1, 1500 << 10)));
}

#[test]
fn the_persons_original_outlives_the_agents_reruns() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 10 }));
    f.write("data", noise(0, 1 << 20));
    let reruns: Vec<Receipt> = (1..14).map(|seed| f.call(|| f.write("data", noise(seed, 1 << 20)))).collect();
    f.pass_hours(2);
    f.vault.gc().unwrap();
    assert!(reruns.iter().all(|receipt| receipt.uncovered.is_empty()) && f.disk_use() < 10 << 20);
    assert!(comes_back(&f, reruns[0].id, &noise(0, 1 << 20)));
}

#[test]
fn guessed_build_output_is_copied_last_and_given_up_first() {
    let f = Fixture::new(&["package.json"]).with(json!({ "vaultQuotaMb": 8 }));
    f.write("dist/bundle.js", noise(1, 3 << 20));
    f.write("data", noise(2, 1 << 20));
    let edit = f.call(|| f.write("data", [noise(2, 600 << 10), noise(3, 424 << 10)].concat())).id;
    assert!(f.has_bytes(noise(1, 64)));
    f.write("video", noise(4, 3 << 20));
    assert!(f.checkpoint().uncovered.is_empty());
    assert!(!f.has_bytes(noise(1, 64)) && comes_back(&f, edit, &noise(2, 1 << 20)));
}

#[test]
fn a_new_small_file_always_finds_room_among_bulk_data() {
    let f = Fixture::new(&["old notes"]).with(json!({ "vaultQuotaMb": 6 }));
    (0..80).for_each(|number| f.write(&format!("bulk/{number}"), noise(100 + number, 100 << 10)));
    f.call(|| {});
    for chapter in 0..6 {
        f.write(&format!("{chapter}.md"), noise(chapter, 400 << 10));
        let checkpoint = f.checkpoint();
        assert!(checkpoint.uncovered.gaps.iter().all(|gap| gap.path.starts_with(f.path("bulk"))), "{chapter}");
        f.vault.finish(checkpoint).unwrap();
        assert!(f.disk_use() < 6 << 20);
    }
    f.undo(f.call(|| (f.remove("0.md"), f.remove("5.md"), f.remove("old notes")).0).id);
}

/// Incident: snapshots filled the disk, half of it with abandoned temporary files.
#[test]
fn the_quota_is_hard_and_leftovers_are_swept_at_the_start() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 3 }));
    (0..5).for_each(|number| f.write(&format!("data{number}"), noise(number, 700 << 10)));
    let gaps = f.checkpoint().uncovered.gaps;
    assert!((2..4).contains(&gaps.len()) && gaps.iter().all(|gap| gap.reason == Reason::Quota), "{gaps:?}");
    assert!(f.disk_use() < 3 << 20);

    fs::write(f.vault_dir().join("tmp").join("abandoned"), "half a copy").unwrap();
    let reopened = Vault::open(&f.settings).unwrap();
    assert!(f.stored("tmp").is_empty() && reopened.retain_if_due().unwrap().is_some());
}

#[test]
fn what_a_call_destroyed_before_its_process_died_is_kept_as_a_loss() {
    let f = Fixture::new(&["a"]);
    let id = f.checkpoint().id;
    f.remove("a");
    f.pass_hours(20 * 24);
    f.vault.gc().unwrap();
    f.restore(id);
    assert_eq!(f.read("a"), "a");
}

#[test]
fn a_running_call_keeps_its_checkpoint_however_old() {
    let f = Fixture::new(&["a"]);
    let checkpoint = f.checkpoint();
    f.remove("a");
    f.pass_hours(99 * 24);
    f.vault.gc().unwrap();
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("a"), "a");
}

#[test]
fn a_link_counts_against_the_quota_once_the_vault_alone_holds_it() {
    let f = Fixture::new(&[]).with(json!({ "vaultMaxFileMb": 1, "vaultQuotaMb": 4 }));
    f.write("huge", noise(1, 3 << 20));
    let megabytes = || f.vault.gc().and_then(|_| f.vault.usage()).unwrap().bytes >> 20;
    let checkpoint = f.checkpoint();
    assert_eq!(megabytes(), 0);
    f.remove("huge");
    f.vault.finish(checkpoint).unwrap();
    assert_eq!((f.vault.usage().unwrap().bytes >> 20, megabytes()), (3, 3));
}

#[test]
fn a_forgotten_path_is_in_no_file_of_the_vault() {
    let f = Fixture::new(&["other"]);
    f.write("keys/.env", "TOKEN=first");
    f.call(|| f.write("keys/.env", "TOKEN=second"));
    let id = f.call(|| (f.remove("keys"), f.remove("other")).0).id;
    assert_eq!(f.vault.forget(&Forget::Path(f.path("keys/.env"))).unwrap().checkpoints, 2);
    assert!(!f.has_bytes("TOKEN="));
    let holds_token = |file| fs::read(file).unwrap_or_default().windows(6).any(|bytes| bytes == b"TOKEN=");
    assert!(!f.stored("").into_iter().any(holds_token));
    let skipped = f.try_undo(id, Selection::default()).skipped;
    assert_eq!(
        (skipped, f.exists("other")),
        (vec![f.skipped("keys/.env", Obstacle::Uncovered(Reason::Forgotten))], true)
    );
}

#[test]
fn a_path_forgotten_during_a_call_does_not_break_its_receipt() {
    let f = Fixture::new(&["secret", "a"]);
    let checkpoint = f.checkpoint();
    f.vault.forget(&Forget::Path(f.path("secret"))).unwrap();
    assert_eq!(f.vault.coverage(&checkpoint, &f.removal("secret")).unwrap().gaps, [f.gap("secret", Reason::Forgotten)]);
    f.remove("a");
    f.undo(f.vault.finish(checkpoint).unwrap().id);
}

#[test]
fn a_forgotten_checkpoint_takes_only_its_own_content() {
    let f = Fixture::new(&["only in the first", "in both"]);
    let first = f.call(|| f.remove("only in the first")).id;
    let second = f.call(|| f.remove("in both")).id;
    f.vault.forget(&Forget::Checkpoint(first)).unwrap();
    assert_eq!((ids(&f), f.objects().len()), (vec![second], 1));
    f.undo(second);
}

#[test]
fn a_forgotten_database_takes_its_journal_with_it() {
    let f = Fixture::new(&["app.db"]);
    f.write("app.db-wal", "a secret row");
    f.call(|| (f.remove("app.db"), f.remove("app.db-wal")).0);
    f.vault.forget(&Forget::Path(f.path("app.db"))).unwrap();
    assert!(!f.has_bytes("a secret row"));
}

#[test]
fn a_long_call_keeps_what_it_is_known_to_change() {
    let f = Fixture::new(&[]);
    f.write("data", noise(1, 3 << 20));
    f.write("other", noise(2, 2 << 20));
    let checkpoint = f.declared(Call::default(), &["data"], true, false);
    let f = f.with(json!({ "vaultQuotaMb": 5 }));
    f.pass_hours(1);
    f.vault.gc().unwrap();
    f.remove("data");
    assert!(!f.has_bytes(noise(2, 64)) && comes_back(&f, f.vault.finish(checkpoint).unwrap().id, &noise(1, 3 << 20)));
}

#[test]
fn a_disk_under_the_floor_gives_up_earlier_versions_but_no_record_and_no_loss() {
    let f = Fixture::new(&["lost"]);
    let loss = f.call(|| f.remove("lost")).id;
    f.call(|| f.write("draft", "an earlier version"));
    f.call(|| f.write("draft", "the present one"));
    let f = f.with(json!({ "vaultMinFreeMb": 1 << 30 }));
    assert_eq!(f.vault.gc().unwrap().removed_checkpoints, 0);
    assert!(!f.has_bytes("an earlier version") && f.earlier_bytes(loss, 0).is_some());
}

fn with_store_elsewhere(f: Fixture) -> Fixture {
    let drive = f.path("../drive");
    f.with(json!({ "vaultDir": drive }))
}

#[test]
fn a_copy_of_the_vault_erases_nothing_in_the_originals_other_stores() {
    let mut f = with_store_elsewhere(Fixture::new(&["a"]));
    f.call(|| {});
    let copy = Settings { data_dir: f.path("../copy"), ..f.settings.clone() };
    f.while_closed(|vault| {
        for entry in walkdir::WalkDir::new(vault).into_iter().flatten() {
            let to = copy.vault_dir().join(entry.path().strip_prefix(vault).unwrap());
            if entry.path().is_dir() { fs::create_dir_all(to) } else { fs::copy(entry.path(), to).map(drop) }.unwrap();
        }
    });
    f.write("later", "only the original knows");
    let id = f.call(|| f.remove("later")).id;
    Vault::open(&copy).unwrap().gc().unwrap();
    f.undo(id);
    assert_eq!(f.read("later"), "only the original knows");
}

#[test]
fn an_unplugged_store_is_named_and_nothing_in_it_is_given_up() {
    let f = with_store_elsewhere(Fixture::new(&["a", "secret"]));
    let id = f.call(|| f.remove("a")).id;
    f.rename("../drive", "../unplugged");
    let findings = f.vault.repair(SILENT).unwrap();
    assert_eq!((findings.damaged.len(), findings.problems.len()), (0, 1));
    assert_eq!(f.vault.forget(&Forget::Path(f.path("secret"))).unwrap().unreached.len(), 1);
    f.rename("../unplugged", "../drive");
    f.vault.gc().unwrap();
    f.undo(id);
}

#[test]
fn copies_given_up_while_a_call_lay_dead_are_made_again() {
    let f = Fixture::new(&[]);
    f.write("data", noise(1, 3 << 20));
    crate::fixture::let_files_settle();
    drop(f.declared(crate::fixture::turn(1), &[], false, false));
    let f = f.with(json!({ "vaultQuotaMb": 2 }));
    f.vault.gc().unwrap();
    let f = f.with(json!({}));
    f.vault.finish_interrupted(None).unwrap();
    let id = f.call(|| f.remove("data")).id;
    assert!(comes_back(&f, id, &noise(1, 3 << 20)));
}

#[test]
fn a_copy_found_damaged_during_a_call_is_made_again() {
    let f = Fixture::new(&["thesis"]);
    crate::fixture::let_files_settle();
    f.call(|| {
        f.damage(crate::fixture::FILE_RECORD, "thesis");
        assert!(!f.vault.verify(Depth::Full, SILENT).unwrap().is_sound());
    });
    f.undo(f.call(|| f.remove("thesis")).id);
    assert_eq!(f.read("thesis"), "thesis");
}
