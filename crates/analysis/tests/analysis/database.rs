use std::fs;

use analysis::DoubtKind;
use rusqlite::Connection;

use crate::fixture::Fixture;

const SCHEMA: &str = "
    CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, active INTEGER DEFAULT 1);
    INSERT INTO users (name) VALUES ('ann'), ('bo'), ('cy');
    CREATE TABLE jobs (id INTEGER PRIMARY KEY);
    CREATE TABLE 设置 (k TEXT PRIMARY KEY, v TEXT) WITHOUT ROWID;
    INSERT INTO 设置 VALUES ('a', 'x'), ('b', 'y');";

fn shop() -> Fixture {
    let fixture = Fixture::new(&[]);
    Connection::open(fixture.path("app.db")).unwrap().execute_batch(SCHEMA).unwrap();
    fixture
}

#[track_caller]
fn assert_rows_lost(fixture: &Fixture, command: &str, count: u32) {
    let analysis = fixture.analyse(command);
    let losses: Vec<&str> = analysis.stakes.losses.iter().map(|loss| loss.description.en.as_str()).collect();
    let counted = matches!(losses[..], [loss] if loss.contains(&format!(": {count} row")));
    assert!(counted, "{command}\n{:#}", analysis.to_json());
}

#[test]
fn the_rows_that_a_statement_destroys_are_counted() {
    let shop = shop();
    for (sql, count) in [
        ("DROP TABLE IF EXISTS main.Users", 3),
        ("DELETE FROM users WHERE id > 1", 2),
        ("DELETE FROM sqlite_sequence; DELETE FROM users", 3),
        ("UPDATE users SET name = CASE id WHEN 1 THEN 'x' ELSE name END", 1),
        ("DELETE FROM users AS u WHERE u.rowid IN (SELECT min(rowid) FROM users)", 1),
        ("DELETE FROM 设置 WHERE k = 'a'", 1),
        ("UPDATE users SET name = 'bo'", 2),
        ("UPDATE users SET active = 0 WHERE id = 1; DELETE FROM users WHERE active = 0", 1),
        ("REPLACE INTO users (id, name) VALUES (1, 'ann'), (2, 'new'), (9, 'new')", 1),
        ("INSERT INTO 设置 VALUES ('a', 'z') ON CONFLICT (k) DO UPDATE SET v = excluded.v", 1),
        ("ALTER TABLE users DROP COLUMN name", 3),
        ("ALTER TABLE users RENAME TO old; DROP TABLE old", 3),
        ("CREATE TABLE kept AS SELECT * FROM users WHERE id = 1; DROP TABLE users", 2),
        ("CREATE TABLE kept AS SELECT id FROM users; DROP TABLE users", 3),
        ("BEGIN; DELETE FROM users WHERE id = 1; SAVEPOINT a; DELETE FROM users; ROLLBACK TO a; COMMIT", 1),
    ] {
        assert_rows_lost(&shop, &format!("sqlite3 app.db \"{sql}\""), count);
    }
    shop.assert_loses("sqlite3 -cmd 'DROP TABLE users' app.db .quit", &["app.db"]);
}

#[test]
fn statements_that_destroy_no_row_are_safe() {
    let shop = shop();
    for sql in [
        "SELECT 'DROP TABLE users'; VACUUM",
        "DROP TABLE jobs; DROP INDEX IF EXISTS by_name",
        "DELETE FROM users WHERE active = 0",
        "DELETE FROM absent; DELETE FROM users",
        "DELETE FROM users WHERE typo = 1",
        "TRUNCATE TABLE users",
        "UPDATE users SET name = upper(name), active = 0",
        "INSERT OR REPLACE INTO users (name) VALUES ('di')",
        "BEGIN; DELETE FROM users; ROLLBACK",
        "BEGIN; DELETE FROM users",
        "CREATE TRIGGER t AFTER INSERT ON jobs BEGIN SELECT 1; DELETE FROM users; END;",
        "CREATE TABLE n (id, title); INSERT INTO n SELECT id, name FROM users; DROP TABLE users; ALTER TABLE n RENAME TO users",
    ] {
        shop.assert_safe(&format!("sqlite3 app.db \"{sql}\""));
    }
    for start in ["-readonly app.db", "file:app.db?mode=ro", ":memory:", "missing.db"] {
        shop.assert_safe(&format!("sqlite3 '{}' 'DROP TABLE users'", start.replace(' ', "' '")));
    }
}

#[test]
fn a_dump_or_a_copy_keeps_the_rows_for_as_long_as_it_exists() {
    let shop = shop();
    for keep in [
        "sqlite3 app.db .dump > all.sql",
        "sqlite3 app.db '.dump users' > users.sql",
        "sqlite3 app.db '.backup copy.db'",
        "sqlite3 app.db '.output all.sql' .dump",
        "sqlite3 -csv -readonly app.db 'SELECT * FROM users' > users.csv",
        "sqlite3 app.db \"VACUUM INTO 'copy.db'\"",
        "sqlite3 app.db 'CREATE TABLE kept AS SELECT * FROM users'",
    ] {
        shop.assert_safe(&format!("{keep} && sqlite3 app.db 'DROP TABLE users'"));
    }
    shop.assert_loses("sqlite3 app.db '.dump jobs' > jobs.sql; sqlite3 app.db 'DROP TABLE users'", &["app.db"]);
    shop.assert_loses("sqlite3 app.db 'DROP TABLE users' '.backup late.db'", &["app.db"]);
    shop.assert_loses("sqlite3 app.db '.backup b.db' 'DROP TABLE users' '.open --new b.db'", &["app.db"]);
    shop.assert_loses("sqlite3 app.db '.restore missing.db'", &["app.db"]);
}

#[test]
fn sql_is_followed_from_input_and_from_files() {
    let shop = shop();
    shop.write("重置 表.sql", "\u{feff}-- reset\r\n.mode csv\r\nDELETE FROM absent;\r\nDELETE\r\nFROM users;\r\n");
    shop.write("loop.sql", ".read loop.sql\n");
    assert_rows_lost(&shop, "sqlite3 app.db < '重置 表.sql'", 3);
    assert_rows_lost(&shop, "sqlite3 app.db \".read '重置 表.sql'\"", 3);
    shop.assert_safe("sqlite3 -bail app.db < '重置 表.sql'");
    shop.assert_unsure("sqlite3 app.db '.read loop.sql'", DoubtKind::Limit);
}

#[test]
fn what_cannot_be_counted_is_a_doubt() {
    let mut shop = shop();
    shop.assert_unsure("sqlite3 app.db \"DELETE FROM users WHERE id = $(pick)\"", DoubtKind::UnknownTarget);
    shop.assert_unsure("generate | sqlite3 app.db", DoubtKind::UnknownTarget);
    shop.settings.measure_time = std::time::Duration::from_millis(100);
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";
    shop.assert_unsure(&format!("sqlite3 app.db 'DELETE FROM users WHERE id = ({endless})'"), DoubtKind::UnknownTarget);
}

#[test]
fn rows_in_a_log_are_counted_and_no_file_is_touched() {
    let live = shop();
    let shop = Fixture::new(&[]);
    let writer = Connection::open(live.path("app.db")).unwrap();
    writer.execute_batch("PRAGMA journal_mode = WAL; INSERT INTO users (name) VALUES ('di')").unwrap();
    let files = || {
        let paths = fs::read_dir(&shop.workspace).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (fs::read(&path).unwrap(), path)).collect::<std::collections::BTreeSet<_>>()
    };
    for (suffix, count) in [("", 3), ("-wal", 4)] {
        fs::copy(live.path(&format!("app.db{suffix}")), shop.path(&format!("我的 #1%.db{suffix}"))).unwrap();
        let before = files();
        assert_rows_lost(&shop, "sqlite3 '我的 #1%.db' 'DELETE FROM users'", count);
        assert_eq!(files(), before);
    }
}

#[test]
fn destructive_sql_for_a_server_is_a_remote_doubt() {
    let shop = Fixture::new(&[]);
    shop.write("reset.sql", "\\set ON_ERROR_STOP on\nTRUNCATE users;\n");
    for command in [
        "psql -h db -c 'DROP TABLE users'",
        "psql -f reset.sql",
        "psql -c 'WITH gone AS (DELETE FROM users RETURNING *) SELECT 1'",
        "mysql -uroot -psecret shop -e 'ALTER TABLE users DROP name'",
        "mariadb <<< 'UPDATE users SET name = 1'",
        "sqlcmd -S db -Q 'USE shop DROP TABLE users'",
        "clickhouse-client --query 'ALTER TABLE hits DELETE WHERE 1'",
    ] {
        shop.assert_unsure(command, DoubtKind::Remote);
    }
    for command in [
        "psql -c \"SELECT 'DROP TABLE users' FOR UPDATE\"",
        "psql -c 'BEGIN; DELETE FROM users; ROLLBACK'",
        "psql -c 'EXPLAIN DELETE FROM users'",
        "psql -f missing.sql",
        "mysql -e 'CREATE TABLE a (b INT REFERENCES c ON DELETE CASCADE); DROP INDEX i ON a'",
        "duckdb missing.duckdb 'DROP TABLE users'",
    ] {
        shop.assert_safe(command);
    }
}
