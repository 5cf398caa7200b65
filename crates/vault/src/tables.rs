//! What a SQLite database and its journal hold together. SQLite only ever opens a copy, so nothing of the user's is
//! locked or changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use rusqlite::Connection;
use tempfile::TempDir;

use super::node::{Digest, Node};
use super::store::{self, Content};
use super::{database, sys};

/// A larger database is judged as any other file is.
const MAX_BYTES: u64 = 512 << 20;
const COPY: &str = "copy";
/// A copy of this age was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const REMEMBERED: NonZero<usize> = NonZero::new(32).unwrap();

/// The number of rows in each table.
#[derive(Clone, Debug)]
pub struct Rows(BTreeMap<String, u64>);

impl Rows {
    /// Whether a table, or most of a table's rows, is not in `later`. A table may have been renamed.
    pub fn are_lost_in(&self, later: &Self) -> bool {
        let new_tables = later.0.iter().filter(|(name, _)| !self.0.contains_key(*name));
        let renamed: BTreeSet<u64> = new_tables.map(|(_, rows)| *rows).collect();
        self.0.iter().any(|(name, rows)| match later.0.get(name) {
            Some(left) => left * 2 < *rows,
            None => *rows > 0 && !renamed.contains(rows),
        })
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

pub fn is_database(content: &Content, path: &Path, node: &Node) -> bool {
    let is_file = !node.git && !node.is_folder() && !node.is_link() && node.skipped().is_none();
    is_file
        && database::has_whole_pages(node)
        && content.head(path, node, database::HEADER.len()).is_some_and(|head| head == database::HEADER)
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
    let count_rows = |name: String| {
        let query = format!("SELECT count(*) AS rows FROM \"{}\"", name.replace('"', "\"\""));
        Ok((name, connection.query_row(&query, [], |row| row.get::<_, i64>("rows"))? as u64))
    };
    names.into_iter().map(count_rows).collect::<rusqlite::Result<_>>().map(Rows)
}
