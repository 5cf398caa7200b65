//! What the space is spent on, and when there is too little.

use serde_json::json;
use vault::*;

use crate::fixture::{Fixture, noise};

const MIB: usize = 1 << 20;

fn short(f: &Fixture) -> Vec<(Reason, usize)> {
    let shortages = f.vault.shortages(Some(&f.workspace)).unwrap();
    assert_eq!(f.vault.shortages(None).unwrap().len(), shortages.len());
    shortages.into_iter().map(|shortage| (shortage.reason, shortage.files.len())).collect()
}

#[test]
fn each_stored_byte_counts_once_for_its_first_purpose() {
    let f = Fixture::new(&[]);
    f.write("kept", noise(1, 3 * MIB));
    f.write("same", noise(1, 3 * MIB));
    f.write("lost", noise(2, 2 * MIB));
    f.write("edited", noise(3, MIB));
    f.call(|| f.remove("lost"));
    f.write("edited", "by the person");
    f.call(|| f.write("new", "new"));
    let Spending { present, lost, earlier, bookkeeping, largest } = f.vault.spending().unwrap();
    assert_eq!([present, lost, earlier].map(|bytes| bytes >> 20), [3, 2, 1]);
    assert_eq!(present + lost + earlier + bookkeeping, f.vault.usage().unwrap().bytes);
    assert_eq!([&largest[0].0, &largest[1].0], [&f.path("kept"), &f.path("lost")]);
}

#[test]
fn a_quota_stays_short_after_retention_has_dropped_copies_and_until_it_is_raised() {
    let f = Fixture::new(&["small"]);
    f.write("large", noise(1, 6 * MIB));
    f.call(|| f.write("new", "new"));
    assert_eq!(short(&f), []);
    let f = f.with(json!({ "vaultQuotaMb": 4 }));
    assert_eq!(short(&f), [(Reason::Quota, 0)]);
    f.vault.gc().unwrap();
    assert!(f.vault.usage().unwrap().bytes < 2 << 20);
    assert_eq!(short(&f), [(Reason::Quota, 1)]);

    let f = f.with(json!({ "vaultQuotaMb": 16 }));
    assert_eq!(short(&f), []);
    assert!(f.checkpoint().uncovered.is_empty());
    assert_eq!(short(&f.with(json!({ "vaultMinFreeMb": 1 << 30 }))), [(Reason::DiskFull, 0)]);
}

#[test]
fn a_vault_that_is_turned_off_is_not_created() {
    let home = tempfile::tempdir().unwrap();
    let settings = crate::fixture::settings(home.path(), json!({ "vault": false }));
    assert!(matches!(Vault::open(&settings), Err(Error::Disabled)));
    assert!(!settings.vault_dir().exists());
}
