//! What a SQLite database and its journal hold together. SQLite only ever opens a copy, so nothing of the user's is
//! locked or changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use tempfile::TempDir;

use super::node::{Digest, Node};
use super::store::{self, Content};
use super::{Reason, database, sys};

/// A larger database is judged as any other file is.
const MAX_BYTES: u64 = 512 << 20;
const SAMPLED_ROWS: u32 = 200;
/// With fewer texts, changing one row changes most of them.
const MIN_TEXTS: usize = 3;
const COPY: &str = "copy";
/// A copy of this age was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const REMEMBERED: NonZero<usize> = NonZero::new(32).unwrap();

#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// By table.
    counts: BTreeMap<String, u64>,
    /// Hashes of the texts in each table's first rows, which tell these rows from as many others.
    texts: BTreeSet<u64>,
}

impl Rows {
    /// Whether a table, or most of a table's rows, is not in `later`. A table may have been renamed.
    pub fn are_lost_in(&self, later: &Self) -> bool {
        let new_tables = later.counts.iter().filter(|(name, _)| !self.counts.contains_key(*name));
        let renamed: BTreeSet<u64> = new_tables.map(|(_, rows)| *rows).collect();
        self.counts.iter().any(|(name, rows)| match later.counts.get(name) {
            Some(left) => left * 2 < *rows,
            None => *rows > 0 && !renamed.contains(rows),
        })
    }

    /// Whether `later` has other rows in place of most of these, however many.
    pub fn are_replaced_in(&self, later: &Self) -> bool {
        self.texts.len() >= MIN_TEXTS && self.texts.intersection(&later.texts).count() * 2 < self.texts.len()
    }

    /// With only the texts that `other` lacks.
    pub fn without(self, other: &Self) -> Self {
        Self { texts: &self.texts - &other.texts, ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The nodes of [`members`], in that order.
    Held(&'a [Option<Node>]),
    Disk,
}

/// The database itself, then its sidecars.
pub fn members(database: &Path) -> Vec<PathBuf> {
    [database.to_owned()].into_iter().chain(database::sidecars(database)).collect()
}

/// Of one that is not held the disk is asked, since its journal must not pass for a file of its own.
pub fn is_database(content: &Content, path: &Path, node: &Node) -> bool {
    let is_file = !node.git && !node.is_folder() && !node.is_link() && node.skipped() != Some(Reason::Placeholder);
    let head = || node.skipped().is_none().then(|| content.head(path, node, database::HEADER.len()))?;
    is_file
        && database::has_whole_pages(node)
        && head().map_or_else(|| database::is_sqlite(path), |head| head == database::HEADER)
}

/// Every answer is `None` for what is too large, not held, or no sound database.
pub struct Tables<'a> {
    content: &'a Content,
    scratch: PathBuf,
}

impl<'a> Tables<'a> {
    pub fn new(content: &'a Content, vault_dir: &Path) -> Self {
        Self { content, scratch: vault_dir.join("scratch") }
    }

    pub fn rows(&self, database: &Path, source: Source) -> Option<Rows> {
        // One call's result is the next one's start.
        type Counted = LruCache<Vec<Option<Digest>>, Rows>;
        static COUNTED: LazyLock<Mutex<Counted>> = LazyLock::new(|| Mutex::new(LruCache::new(REMEMBERED)));
        let key = match source {
            Source::Held(nodes) if nodes.iter().flatten().all(|node| node.digest().is_some()) => {
                Some(nodes.iter().map(|node| node.as_ref()?.digest()).collect::<Vec<_>>())
            }
            _ => None,
        };
        if let Some(rows) = key.as_ref().and_then(|key| COUNTED.lock().get(key).cloned()) {
            return Some(rows);
        }
        let folder = self.copy(database, source).ok()?;
        let rows = count(&Connection::open(folder.path().join(COPY)).ok()?).ok()?;
        if let Some(key) = key {
            COUNTED.lock().put(key, rows.clone());
        }
        Some(rows)
    }

    /// The hash of the database once its journal is folded in, as merely reading it may do.
    pub fn folded(&self, database: &Path, source: Source) -> Option<Digest> {
        let folder = self.copy(database, source).ok()?;
        let copy = folder.path().join(COPY);
        let connection = Connection::open(&copy).ok()?;
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA wal_checkpoint(TRUNCATE)").ok()?;
        drop(connection);
        store::hash_file(&copy).ok()
    }

    fn copy(&self, database: &Path, source: Source) -> io::Result<TempDir> {
        let paths = members(database);
        let size_of = |place: usize| match source {
            Source::Held(nodes) => nodes[place].as_ref().map(|node| node.stat.size),
            Source::Disk => sys::look(&paths[place]).ok().map(|found| found.stat.size),
        };
        if size_of(0).is_none() || (0..paths.len()).filter_map(size_of).sum::<u64>() > MAX_BYTES {
            return Err(io::ErrorKind::Unsupported.into());
        }
        self.sweep();
        fs::create_dir_all(&self.scratch)?;
        let folder = TempDir::new_in(&self.scratch)?;
        for (place, target) in members(&folder.path().join(COPY)).iter().enumerate() {
            if size_of(place).is_none() || !database::is_content(target) {
                continue;
            }
            let mut file = File::create(target)?;
            match source {
                Source::Held(nodes) => {
                    nodes[place].iter().try_for_each(|node| self.content.copy(&paths[place], node, &mut file))?;
                }
                Source::Disk => drop(io::copy(&mut base::reading::open(&paths[place])?, &mut file)?),
            }
        }
        Ok(folder)
    }

    fn sweep(&self) {
        for entry in fs::read_dir(&self.scratch).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                // The next copy tries again.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

fn count(connection: &Connection) -> rusqlite::Result<Rows> {
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    let query = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
    let names: Vec<String> =
        connection.prepare(query)?.query_map([], |row| row.get("name"))?.collect::<rusqlite::Result<_>>()?;
    let mut rows = Rows::default();
    for name in names {
        let table = format!("\"{}\"", name.replace('"', "\"\""));
        let count: i64 = connection.query_one(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))?;
        rows.counts.insert(name, count as u64);
        // A column may be computed by a function that only its own program has.
        rows.texts.extend(sample_texts(connection, &table).unwrap_or_default());
    }
    Ok(rows)
}

fn sample_texts(connection: &Connection, table: &str) -> rusqlite::Result<Vec<u64>> {
    let mut statement = connection.prepare(&format!("SELECT * FROM {table} LIMIT {SAMPLED_ROWS}"))?;
    let columns = statement.column_count();
    let mut rows = statement.query([])?;
    let mut texts = Vec::new();
    while let Some(row) = rows.next()? {
        for column in 0..columns {
            if let ValueRef::Text(text) = row.get_ref(column)? {
                texts.push(BuildHasherDefault::<DefaultHasher>::default().hash_one(text));
            }
        }
    }
    Ok(texts)
}
