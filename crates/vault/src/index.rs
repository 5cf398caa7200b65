//! The SQLite index, and the locks that several processes share it by.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::At;
use super::node::{self, Digest, Listing};
use super::{Error, Id, Result, Vault, codec, sys};

pub const FORMAT: u32 = 1;
pub const INDEX_FILE: &str = "index.sqlite";
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(5);

const SCHEMA: &str = "
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE folders (id BLOB PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE checkpoints (
        id INTEGER PRIMARY KEY AUTOINCREMENT, workspace BLOB NOT NULL, began INTEGER NOT NULL, ended INTEGER,
        session TEXT, family TEXT, turn INTEGER, undoes INTEGER, loss INTEGER NOT NULL DEFAULT 0,
        entries INTEGER NOT NULL DEFAULT 0, files INTEGER NOT NULL, bytes INTEGER NOT NULL, before BLOB NOT NULL,
        after BLOB, origin TEXT NOT NULL, call TEXT NOT NULL, uncovered TEXT NOT NULL, receipt TEXT
    );
    CREATE INDEX by_session ON checkpoints (session);
    CREATE INDEX by_family ON checkpoints (family);
    CREATE INDEX by_end ON checkpoints (ended);
    CREATE INDEX by_undone ON checkpoints (undoes);
    CREATE INDEX by_origin ON checkpoints (origin);
    CREATE TABLE entries (
        checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE, id INTEGER NOT NULL, path BLOB NOT NULL,
        change INTEGER NOT NULL, bytes INTEGER NOT NULL, flags INTEGER NOT NULL, uncovered INTEGER,
        PRIMARY KEY (checkpoint, id)
    ) WITHOUT ROWID;
    CREATE INDEX by_path ON entries (path);
    CREATE TABLE caches (workspace BLOB PRIMARY KEY, store BLOB NOT NULL, snapshot BLOB NOT NULL, used INTEGER NOT NULL);
    CREATE TABLE stores (dir BLOB PRIMARY KEY, bytes INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE retention (ran INTEGER NOT NULL);
    INSERT INTO retention VALUES (unixepoch() * 1000);
    PRAGMA user_version = 1;
    COMMIT;
";

/// Connects, after checking the format and creating whatever is missing.
pub fn open(dir: &Path) -> Result<Connection> {
    let marker = dir.join("format");
    match fs::read_to_string(&marker).map(|text| text.trim().parse::<u32>()) {
        Ok(Ok(format)) if format > FORMAT => return Err(Error::NewerFormat { path: dir.to_owned(), format }),
        Ok(Ok(_)) => {}
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error).at(&marker),
        _ => create(dir, &marker).at(dir)?,
    }
    if let Ok((connection, true)) = connect(dir) {
        return Ok(connection);
    }
    let _alone = lock(&dir.join("setup.lock"), File::try_lock, PATIENCE)?;
    let damaged = |error: &rusqlite::Error| {
        matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
    };
    let (connection, ready) = match connect(dir) {
        Err(error) if damaged(&error) => {
            fs::rename(dir.join(INDEX_FILE), dir.join("index.damaged")).at(dir)?;
            connect(dir)?
        }
        other => other?,
    };
    if !ready {
        connection.execute_batch(SCHEMA)?;
    }
    Ok(connection)
}

fn create(dir: &Path, marker: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    sys::make_private(dir)?;
    writeln!(File::create(marker)?, "{FORMAT}")
}

/// Also tells whether the tables exist.
fn connect(dir: &Path) -> rusqlite::Result<(Connection, bool)> {
    let connection = Connection::open(dir.join(INDEX_FILE))?;
    connection.busy_timeout(PATIENCE)?;
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;")?;
    // The log is outside the quota, so it is held to 2 MiB.
    connection.execute_batch("PRAGMA wal_autocheckpoint = 128; PRAGMA journal_size_limit = 2097152;")?;
    let ready = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok((connection, ready))
}

/// The lock lasts until the file is dropped or the process dies.
pub fn lock(path: &Path, take: fn(&File) -> std::result::Result<(), TryLockError>, wait: Duration) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
    let deadline = Instant::now() + wait;
    loop {
        match take(&file) {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).at(path),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Err(Error::Busy),
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
        }
    }
}

impl Vault {
    pub(crate) fn index(&self) -> Result<Index> {
        Ok(Index(Mutex::new(open(&self.dir)?)))
    }

    /// Keeps retention from removing anything.
    pub(crate) fn share(&self) -> Result<File> {
        lock(&self.dir.join("content.lock"), File::try_lock_shared, self.settings.budget)
    }

    /// Keeps everyone else from adding or reading content.
    pub(crate) fn exclude_others(&self, wait: bool) -> Result<File> {
        lock(&self.dir.join("content.lock"), File::try_lock, if wait { PATIENCE } else { Duration::ZERO })
    }

    /// A running call holds a lock on this file, which tells it from one whose process died.
    pub(crate) fn running_marker(&self, id: Id) -> PathBuf {
        self.dir.join("running").join(id.to_string())
    }

    pub(crate) fn mark_running(&self, id: Id) -> Result<File> {
        // The folder is mostly empty, so a vault that was copied here may have come without it.
        fs::create_dir_all(self.dir.join("running")).at(&self.dir)?;
        lock(&self.running_marker(id), File::try_lock, Duration::from_secs(1))
    }

    pub(crate) fn is_running(&self, id: Id) -> bool {
        File::open(self.running_marker(id)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

/// One operation's connection.
pub struct Index(Mutex<Connection>);

impl Index {
    pub fn sql(&self) -> MutexGuard<'_, Connection> {
        self.0.lock()
    }

    pub fn rows<T>(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.sql().prepare_cached(query)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn listing(&self, id: &Digest) -> Result<Listing> {
        let data = self.folder_data(id)?.filter(|data| node::digest(data) == *id);
        data.and_then(|data| codec::decode(&data)).ok_or(Error::DamagedIndex)
    }

    /// Unverified and empty on failure, which is enough for the stat cache.
    pub fn cached_listing(&self, id: &Digest) -> Listing {
        self.folder_data(id).ok().flatten().and_then(|data| codec::decode(&data)).unwrap_or_default()
    }

    fn folder_data(&self, id: &Digest) -> rusqlite::Result<Option<Vec<u8>>> {
        self.sql().prepare_cached("SELECT data FROM folders WHERE id = ?")?.query_row([id], |row| row.get(0)).optional()
    }

    /// The snapshots before and after a call.
    pub fn snapshots(&self, id: Id) -> Result<(Digest, Option<Digest>)> {
        let query = "SELECT before, after FROM checkpoints WHERE id = ?";
        self.rows(query, [id], |row| Ok((row.get(0)?, row.get(1)?)))?.pop().ok_or(Error::UnknownId(id))
    }
}

pub fn add_listing(sql: &Connection, listing: &Listing) -> Result<Digest> {
    let data = codec::encode(listing);
    let id = node::digest(&data);
    let insert = "INSERT INTO folders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET data = ?2 WHERE data != ?2";
    sql.prepare_cached(insert)?.execute((id, data))?;
    Ok(id)
}

pub fn write(sql: &mut Connection) -> rusqlite::Result<rusqlite::Transaction<'_>> {
    sql.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)
}

/// Milliseconds since 1970.
pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn path_blob(path: &Path) -> Vec<u8> {
    sys::encode(path.as_os_str()).into_owned()
}

pub fn get_path(row: &Row, column: &str) -> rusqlite::Result<PathBuf> {
    Ok(sys::decode(row.get_ref(column)?.as_blob()?).into())
}

pub fn get_count(row: &Row, column: &str) -> rusqlite::Result<u64> {
    row.get::<_, i64>(column).map(|count| count.max(0) as u64)
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records have only text keys and lossy paths")
}

/// NULL reads as JSON's null.
pub fn get_json<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    Ok(serde_json::from_str(text).map_err(|error| rusqlite::types::FromSqlError::Other(error.into()))?)
}
