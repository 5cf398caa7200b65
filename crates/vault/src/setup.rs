//! Opens the index, after creating it, migrating it from format 1, or noting that it was lost.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use rusqlite::config::DbConfig;

use super::error::At;
use super::index::{INDEX_FILE, Index};
use super::pack::Kind;
use super::store::{Store, Terms, Writer};
use super::{Error, Id, Result, journal, locks, space, sys};

pub const FORMAT: u32 = 2;
const FORMAT_FILE: &str = "format";
/// While this file exists, the stores may hold what the index does not know, and nothing is erased.
const LOST_FILE: &str = "index.lost";
const DAMAGED_FILE: &str = "index.damaged";

/// SQLite's `user_version` says which of these the index is.
const EMPTY: u32 = 0;
const FORMAT_1: u32 = 1;
const MOVING_LISTINGS: u32 = 102;
/// How much a step of the migration writes before it frees as much.
const STEP_BYTES: usize = 256 << 10;
const STEP_ROWS: u32 = 200;

const BASE_TABLES: &str = include_str!("schema/base.sql");
const ADDED_TABLES: &str = concat!(include_str!("schema/packs.sql"), include_str!("schema/history.sql"));

pub fn open(dir: &Path) -> Result<Index> {
    let format = read_format(dir)?;
    if let Some(format) = format.filter(|format| *format > FORMAT) {
        return Err(Error::NewerFormat { path: dir.to_owned(), format });
    }
    if format == Some(FORMAT)
        && let Ok((index, FORMAT)) = connect(dir)
    {
        return Ok(index);
    }
    // On a full disk, SQLite cannot even open the index.
    space::release_reserve_if_full(dir);
    Store(dir.to_owned()).prepare().at(dir)?;
    let _setting_up = locks::set_up(dir)?;
    let (index, mut version) = match connect(dir) {
        Err(Error::DamagedIndex) => {
            set_aside(dir)?;
            connect(dir)?
        }
        connected => connected?,
    };
    if sys::look(&dir.join(INDEX_FILE)).is_ok_and(|index| index.stat.size == 0) {
        // Another process may still have the lost index open, and this would pass for the state of the new one's log.
        let _ = fs::remove_file(dir.join(format!("{INDEX_FILE}-shm")));
    }
    // A process of format 1 looks at this file before each operation. The lock sees out those that have begun.
    let _alone = (version == FORMAT_1).then(|| locks::exclude_others(dir, locks::PATIENCE)).transpose()?;
    if format != Some(FORMAT) {
        write_durably(dir, FORMAT_FILE, &format!("{FORMAT}\n")).at(dir)?;
    }
    while version != FORMAT {
        match version {
            EMPTY => create_tables(&index)?,
            FORMAT_1 => add_tables(&index)?,
            MOVING_LISTINGS => move_listings(&index)?,
            _ => start_again(&index)?,
        }
        version = version_of(&index)?;
    }
    Ok(index)
}

/// False once another process has emptied the index, or has moved the vault to a later format.
pub fn is_current(index: &Index) -> bool {
    matches!((read_format(index.dir()), version_of(index)), (Ok(Some(FORMAT)), Ok(FORMAT)))
}

pub fn is_lost(dir: &Path) -> bool {
    fs::exists(dir.join(LOST_FILE)).unwrap_or(true)
}

pub fn mark_rebuilt(dir: &Path) -> Result<()> {
    fs::remove_file(dir.join(LOST_FILE)).at(dir)
}

/// An index that is behind the journal has lost its log, or was put back from a backup.
pub fn check_against_journal(index: &Index) -> Result<()> {
    let Some(journaled) = journal::latest_id(index.dir()) else { return Ok(()) };
    let query = "SELECT seq FROM sqlite_sequence WHERE name = 'checkpoints'";
    if index.rows(query, [], |row| row.get::<_, Id>("seq"))?.pop() >= Some(journaled) {
        return Ok(());
    }
    mark_lost(index.dir())?;
    index.commit_durably(|sql| {
        sql.execute_batch("DELETE FROM caches; DELETE FROM sqlite_sequence WHERE name = 'checkpoints'")?;
        sql.execute("INSERT INTO sqlite_sequence (name, seq) VALUES ('checkpoints', ?)", [journaled])?;
        Ok(())
    })
}

/// Empties a damaged index in place, since other processes may have it open. A copy stays beside it.
pub fn start_again(index: &Index) -> Result<()> {
    let dir = index.dir();
    mark_lost(dir)?;
    let copy = || io::copy(&mut sys::open(&dir.join(INDEX_FILE))?, &mut File::create(dir.join(DAMAGED_FILE))?);
    copy().at(dir)?;
    let sql = index.sql();
    sql.flush_prepared_statement_cache();
    sql.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    sql.execute_batch("VACUUM")?;
    sql.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)?;
    Ok(())
}

fn read_format(dir: &Path) -> Result<Option<u32>> {
    match fs::read(dir.join(FORMAT_FILE)) {
        Ok(text) => Ok(String::from_utf8_lossy(&text).trim().parse().ok()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).at(&dir.join(FORMAT_FILE)),
    }
}

fn connect(dir: &Path) -> Result<(Index, u32)> {
    let index = Index::connect(dir)?;
    let version = version_of(&index)?;
    Ok((index, version))
}

fn version_of(index: &Index) -> Result<u32> {
    Ok(index.sql().pragma_query_value(None, "user_version", |row| row.get("user_version"))?)
}

fn mark_lost(dir: &Path) -> Result<()> {
    write_durably(dir, LOST_FILE, "").at(dir)
}

fn set_aside(dir: &Path) -> Result<()> {
    mark_lost(dir)?;
    match fs::rename(dir.join(INDEX_FILE), dir.join(DAMAGED_FILE)) {
        Err(_) if cfg!(windows) && sys::in_use(&dir.join(INDEX_FILE)) => Err(Error::IndexInUse),
        renamed => renamed.at(dir),
    }
}

fn write_durably(dir: &Path, name: &str, text: &str) -> io::Result<()> {
    let draft = dir.join(name).with_added_extension("new");
    let mut file = File::create(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    drop(file);
    fs::rename(draft, dir.join(name))?;
    sys::sync_folder(dir)
}

fn create_tables(index: &Index) -> Result<()> {
    let dir = index.dir();
    if Store(dir.to_owned()).has_content() {
        mark_lost(dir)?;
    }
    index.sql().execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
    index.commit_durably(|sql| {
        sql.execute_batch(BASE_TABLES)?;
        sql.execute_batch(ADDED_TABLES)?;
        Ok(sql.pragma_update(None, "user_version", FORMAT)?)
    })?;
    sys::sync_folder(dir).at(dir)?;
    check_against_journal(index)
}

/// Without its table of listings, a process of format 1 that was waiting for the lock fails before it erases anything.
fn add_tables(index: &Index) -> Result<()> {
    index.commit_durably(|sql| {
        sql.execute_batch("ALTER TABLE folders RENAME TO old_folders")?;
        sql.execute_batch(ADDED_TABLES)?;
        Ok(sql.pragma_update(None, "user_version", MOVING_LISTINGS)?)
    })
}

/// One step. Files stay readable where they are, and upkeep packs them later.
fn move_listings(index: &Index) -> Result<()> {
    let query = "SELECT rowid, data FROM old_folders ORDER BY rowid DESC LIMIT ?";
    let rows =
        index.rows(query, [STEP_ROWS], |row| Ok((row.get::<_, i64>("rowid")?, row.get::<_, Vec<u8>>("data")?)))?;
    let writer = Writer::new(index, Store(index.dir().to_owned()));
    let mut written = 0;
    let mut lowest = None;
    for (rowid, data) in rows {
        writer.put(Kind::Listing, &data, Terms::UNLIMITED).at(index.dir())?;
        lowest = Some(rowid);
        written += data.len();
        if written >= STEP_BYTES {
            break;
        }
    }
    writer.commit(|sql| match lowest {
        Some(rowid) => Ok(sql.execute("DELETE FROM old_folders WHERE rowid >= ?", [rowid]).map(drop)?),
        None => {
            sql.execute_batch("DROP TABLE old_folders; UPDATE retention SET ran = 0")?;
            Ok(sql.pragma_update(None, "user_version", FORMAT)?)
        }
    })?;
    space::shrink_index(index)?;
    if lowest.is_none() {
        // Retention is due, and writes it too.
        let _ = journal::rewrite(index);
    }
    Ok(())
}
