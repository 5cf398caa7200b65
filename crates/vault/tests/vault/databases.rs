//! SQLite databases and their journals.

use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::Connection;
use vault::*;

use crate::fixture::Fixture;

fn create(f: &Fixture) -> Connection {
    let database = Connection::open(f.path("app.db")).unwrap();
    let setup =
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE t (n); INSERT INTO t VALUES (1), (-1)";
    database.execute_batch(setup).unwrap();
    database
}

fn ask(f: &Fixture, name: &str, query: &str) -> String {
    Connection::open(f.path(name)).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn rows_that_were_only_in_the_log_come_back() {
    let f = Fixture::new(&[]);
    let database = create(&f);
    let receipt = f.call(|| {
        database.execute_batch("DELETE FROM t").unwrap();
        drop(database);
    });
    f.undo(receipt.id);
    assert_eq!(ask(&f, "app.db", "SELECT group_concat(n) FROM t"), "1,-1");
}

#[test]
fn a_later_log_is_not_left_beside_an_earlier_database() {
    let f = Fixture::new(&[]);
    drop(create(&f));
    let id = f.checkpoint().id;
    let database = Connection::open(f.path("app.db")).unwrap();
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    database.execute_batch("DELETE FROM t").unwrap();
    drop(database);
    f.restore(id);
    assert_eq!(ask(&f, "app.db", "SELECT group_concat(n) FROM t"), "1,-1");
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn a_database_is_not_restored_while_it_is_open() {
    let f = Fixture::new(&[]);
    let database = create(&f);
    let id = f.call(|| database.execute_batch("DELETE FROM t").unwrap()).id;
    let applied = f.try_undo(id, Selection { force: true, ..Selection::default() });
    assert!(applied.done.is_empty() && applied.skipped.contains(&f.skipped("app.db-wal", Obstacle::InUse)));
}

#[test]
fn a_database_under_constant_writes_is_kept_consistently_or_named() {
    let f = Fixture::new(&[]);
    let database = create(&f);
    let stop = AtomicBool::new(false);
    let checkpoints = std::thread::scope(|scope| {
        let stop = &stop;
        scope.spawn(move || {
            database.execute_batch("PRAGMA wal_autocheckpoint = 8").unwrap();
            while !stop.load(Ordering::Relaxed) {
                database.execute_batch("BEGIN; INSERT INTO t VALUES (7); INSERT INTO t VALUES (-7); COMMIT").unwrap();
                std::thread::sleep(std::time::Duration::from_micros(fastrand::u64(..4000)));
            }
        });
        let checkpoints: Vec<_> = (0..12).map(|_| f.checkpoint()).collect();
        stop.store(true, Ordering::Relaxed);
        checkpoints
    });
    for checkpoint in checkpoints {
        if checkpoint.uncovered.gaps.iter().any(|gap| gap.path == f.path("app.db")) {
            assert!(checkpoint.uncovered.gaps.contains(&f.gap("app.db-wal", Reason::Changing)));
            continue;
        }
        let copy = format!("../copy{}", checkpoint.id);
        f.try_restore(checkpoint.id, Selection { to: Some(&f.path(&copy)), ..Selection::default() });
        assert_eq!(ask(&f, &format!("{copy}/app.db"), "PRAGMA integrity_check"), "ok");
        assert_eq!(ask(&f, &format!("{copy}/app.db"), "SELECT format('%d', sum(n)) FROM t"), "0");
    }
}

#[test]
fn giving_back_what_is_missing_puts_no_old_log_beside_a_newer_database() {
    let f = Fixture::new(&[]);
    let database = create(&f);
    let receipt = f.call(|| {
        database.execute_batch("INSERT INTO t VALUES (2)").unwrap();
        drop(database);
    });
    f.try_undo(receipt.id, Selection { only_missing: true, ..Selection::default() });
    assert!(!f.exists("app.db-wal"));
    assert_eq!(ask(&f, "app.db", "SELECT group_concat(n) FROM t"), "1,-1,2");
}

#[test]
fn a_database_is_not_covered_while_its_log_is_only_linked() {
    let f = Fixture::new(&[]);
    let database = create(&f);
    crate::fixture::let_files_settle();
    f.call(|| {});
    let f = f.with(serde_json::json!({ "vaultMinFreeMb": 1 << 30 }));
    database.execute_batch("INSERT INTO t VALUES (2)").unwrap();
    let forecast = Forecast { only_deletes: false, ..f.removal("app.db") };
    let checkpoint = f.begin(Call::default(), &forecast);
    assert_eq!(f.vault.coverage(&checkpoint, &forecast).unwrap().gaps, [f.gap("app.db-wal", Reason::LinkedOnly)]);
}

#[test]
fn a_database_that_cannot_be_written_back_keeps_its_log() {
    let f = Fixture::new(&[]);
    create(&f).execute_batch("INSERT INTO t VALUES ('the earlier state')").unwrap();
    let receipt = f.call(|| {
        let database = Connection::open(f.path("app.db")).unwrap();
        database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        database.execute_batch("DELETE FROM t; PRAGMA wal_checkpoint; INSERT INTO t VALUES ('in the log')").unwrap();
    });
    let plan = f.vault.plan_undo(receipt.id, &Selection::default()).unwrap();
    let left = f.tree();
    f.damage(crate::fixture::FILE_RECORD, f.earlier_bytes(receipt.id, 0).unwrap());
    assert!(f.apply(plan).done.is_empty());
    assert!(f.tree() == left);
}

#[test]
fn the_log_of_a_database_that_is_not_held_is_never_rolled_back_alone() {
    let f = Fixture::new(&[]).with(serde_json::json!({ "vaultMaxFileMb": 1 }));
    let database = create(&f);
    let fold = "PRAGMA wal_checkpoint(TRUNCATE)";
    database
        .execute_batch(&format!("INSERT INTO t VALUES (zeroblob(2000000)); {fold}; INSERT INTO t VALUES (2)"))
        .unwrap();
    let receipt = f.call(|| {
        database.execute_batch("INSERT INTO t SELECT zeroblob(9000) FROM t").unwrap();
        drop(database);
    });
    let left = f.tree();
    f.try_undo(receipt.id, Selection::default());
    assert!(f.tree() == left);
    f.try_restore(receipt.id, Selection::default());
    assert!(f.tree() == left);
    assert!(!receipt.has_loss());
}
