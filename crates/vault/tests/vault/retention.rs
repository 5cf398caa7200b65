//! Quota, age and forgetting.

use std::fs;

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise};

fn pass_hours(f: &Fixture, hours: u64) {
    let millis = hours * 3_600_000;
    f.sql(&format!(
        "UPDATE checkpoints SET began = began - {millis}, ended = ended - {millis};
         UPDATE caches SET used = used - {millis}; UPDATE retention SET ran = ran - {millis}"
    ));
}

fn ids(f: &Fixture) -> Vec<Id> {
    f.vault.list(&Query::default()).unwrap().iter().map(|record| record.id).collect()
}

#[test]
fn receipts_with_a_loss_are_kept_longest() {
    let f = Fixture::new(&["lost", "edited"]);
    let loss = f.call(|| f.remove("lost")).id;
    f.call(|| f.write("edited", "edited again"));
    assert_eq!(f.vault.retain_if_due().unwrap(), None);
    pass_hours(&f, 8 * 24);
    assert_eq!(f.vault.retain_if_due().unwrap().unwrap().removed_checkpoints, 1);
    assert_eq!((ids(&f), f.objects().len()), (vec![loss], 2));
    pass_hours(&f, 23 * 24);
    f.vault.gc().unwrap();
    assert_eq!((ids(&f), f.objects()), (vec![], vec![]));
}

#[test]
fn a_full_vault_drops_old_edits_by_itself_and_keeps_the_loss() {
    let f = Fixture::new(&["lost"]).with(json!({ "vaultQuotaMb": 8 }));
    let loss = f.call(|| f.remove("lost")).id;
    for round in 0..20 {
        assert!(f.call(|| f.write("data", noise(round, 600 << 10))).uncovered.is_empty());
        pass_hours(&f, 2);
        assert!(f.vault.usage().unwrap().bytes < 8 << 20);
    }
    assert!(ids(&f).len() < 15);
    f.undo(loss);
}

fn lose(f: &Fixture, seed: u64, bytes: usize) -> Receipt {
    f.write("data", noise(seed, bytes));
    let checkpoint = f.begin(Call::default(), &f.removal("data"));
    f.remove("data");
    f.vault.finish(checkpoint).unwrap()
}

#[test]
fn a_burst_of_losses_stays_within_the_quota_and_the_newest_are_kept() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 8 }));
    let losses: Vec<Id> = (0..40).map(|round| lose(&f, round, 400 << 10).id).collect();
    assert!(f.vault.usage().unwrap().bytes < 8 << 20);
    assert!(losses[30..].iter().all(|id| ids(&f).contains(id)));
    f.undo(losses[39]);
    assert_eq!(fs::read(f.path("data")).unwrap(), noise(39, 400 << 10));
}

#[test]
fn losses_larger_than_the_quota_stay_for_an_hour_beside_the_small_ones() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 2 }));
    let losses = [(1, 1000), (2, 3 << 20), (3, 3 << 20)].map(|(seed, bytes)| lose(&f, seed, bytes).id);
    f.vault.gc().unwrap();
    assert!(losses.iter().all(|id| ids(&f).contains(id)));
    pass_hours(&f, 2);
    f.vault.gc().unwrap();
    assert_eq!(ids(&f), [losses[0]]);
}

#[test]
fn a_workspace_that_fills_the_quota_leaves_room_for_recent_losses() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 4 }));
    (0..50).for_each(|number| f.write(&format!("big/{number}"), noise(100 + number, 100 << 10)));
    let losses: Vec<Id> = (0..30).map(|round| lose(&f, round, 200 << 10).id).collect();
    f.vault.gc().unwrap();
    assert!(f.vault.usage().unwrap().bytes < 11 << 19);
    assert!(losses[27..].iter().all(|id| ids(&f).contains(id)));
}

/// Incident: snapshots filled the disk, half of it with abandoned temporary files.
#[test]
fn the_quota_is_hard_and_leftovers_are_swept_at_the_start() {
    let f = Fixture::new(&[]).with(json!({ "vaultQuotaMb": 2 }));
    (0..5).for_each(|number| f.write(&format!("data{number}"), noise(number, 700 << 10)));
    let gaps = f.checkpoint().uncovered.gaps;
    assert_eq!((gaps.iter().filter(|gap| gap.reason == Reason::Quota).count(), f.objects().len()), (3, 2));

    fs::write(f.vault_dir().join("tmp").join("abandoned"), "half a copy").unwrap();
    let reopened = Vault::open(&f.settings).unwrap();
    assert!(f.stored("tmp").is_empty() && reopened.retain_if_due().unwrap().is_some());
}

#[test]
fn a_running_call_keeps_its_checkpoint_however_old() {
    let f = Fixture::new(&["a"]);
    let checkpoint = f.checkpoint();
    f.remove("a");
    pass_hours(&f, 99 * 24);
    f.vault.gc().unwrap();
    f.undo(f.vault.finish(checkpoint).unwrap().id);
    assert_eq!(f.read("a"), "a");
}

#[test]
fn a_link_counts_against_the_quota_once_the_vault_alone_holds_it() {
    let f = Fixture::new(&[]).with(json!({ "vaultMaxFileMb": 1 }));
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
