//! One operation's connection to the SQLite index, and through it to the records of the packs.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use lru::LruCache;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, Row, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::node::{Digest, Listing};
use super::pack::{self, Form, Record};
use super::{Error, Id, Result, codec, locks, sys};

pub const INDEX_FILE: &str = "index.sqlite";
/// In the index's unit of time.
pub const HOUR: i64 = 60 * 60 * 1000;
const COMPILED_STATEMENTS: usize = 64;
const OPEN_PACKS: NonZeroUsize = NonZeroUsize::new(16).expect("it is not zero");

/// Marks the packs that hold what one call has borrowed from outside its roots.
pub type Loan = i64;

/// Clones use the same connection.
#[derive(Clone)]
pub struct Index(Arc<Handles>);

struct Handles {
    dir: PathBuf,
    connection: Arc<Mutex<Connection>>,
    packs: Mutex<LruCache<pack::Name, OpenPack>>,
}

struct OpenPack {
    file: File,
    bytes: u64,
}

/// Where a record is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub digest: Digest,
    pub pack: i64,
    pub name: pack::Name,
    /// `None` for the default store.
    pub store: Option<Arc<Path>>,
    pub loan: Option<Loan>,
    pub offset: u64,
    pub length: u64,
    pub damaged: bool,
}

impl Place {
    /// From a row of `places`.
    pub fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            digest: row.get("digest")?,
            pack: row.get("pack")?,
            name: row.get("name")?,
            store: row.get_ref("store")?.as_blob_or_null()?.map(|dir| PathBuf::from(sys::decode(dir)).into()),
            loan: row.get("loan")?,
            offset: get_count(row, "offset")?,
            length: get_count(row, "length")?,
            damaged: row.get("damaged")?,
        })
    }

    pub fn end(&self) -> u64 {
        self.offset + self.length
    }
}

impl Index {
    /// Creates an empty file if there is none. `setup` makes the tables.
    pub fn connect(dir: &Path) -> Result<Self> {
        let connection = Connection::open(dir.join(INDEX_FILE))?;
        connection.busy_timeout(locks::PATIENCE)?;
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON;
            PRAGMA wal_autocheckpoint = 100; PRAGMA journal_size_limit = 524288;",
        )?;
        connection.set_prepared_statement_cache_capacity(COMPILED_STATEMENTS);
        Ok(Self::over(dir, Arc::new(Mutex::new(connection))))
    }

    /// The same connection, without the open packs, unless an operation still has it.
    pub fn share_if_unused(&self) -> Option<Self> {
        let connection = &self.0.connection;
        (Arc::strong_count(connection) == 1).then(|| Self::over(self.dir(), connection.clone()))
    }

    fn over(dir: &Path, connection: Arc<Mutex<Connection>>) -> Self {
        let packs = Mutex::new(LruCache::new(OPEN_PACKS));
        Self(Arc::new(Handles { dir: dir.to_owned(), connection, packs }))
    }

    /// The vault's folder, which is also the default store.
    pub fn dir(&self) -> &Path {
        &self.0.dir
    }

    pub fn sql(&self) -> MutexGuard<'_, Connection> {
        self.0.connection.lock()
    }

    pub fn rows<T>(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.sql().prepare_cached(query)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// A transaction that a power failure may undo.
    pub fn commit<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        transact(&mut self.sql(), work)
    }

    /// A transaction that is on the disk when this returns, with all before it.
    pub fn commit_durably<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut sql = self.sql();
        sql.pragma_update(None, "synchronous", "FULL")?;
        let result = transact(&mut sql, work);
        sql.pragma_update(None, "synchronous", "NORMAL")?;
        result
    }

    /// Whether SQLite finds its own structures intact.
    pub fn is_sound(&self) -> Result<bool> {
        match self.rows("PRAGMA quick_check", [], |row| row.get::<_, String>("quick_check")) {
            Err(Error::DamagedIndex) => Ok(false),
            findings => Ok(findings? == ["ok"]),
        }
    }

    /// The snapshots before and after a call.
    pub fn snapshots(&self, id: Id) -> Result<(Digest, Option<Digest>)> {
        let query = "SELECT before, after FROM checkpoints WHERE id = ?";
        self.rows(query, [id], |row| Ok((row.get("before")?, row.get("after")?)))?.pop().ok_or(Error::UnknownId(id))
    }

    pub fn listing(&self, id: &Digest) -> Result<Listing> {
        let mut data = Vec::new();
        match self.stream(id, &mut data) {
            Err(source) if source.kind() != ErrorKind::InvalidData => {
                Err(Error::Io { path: self.dir().join(pack::FOLDER), source })
            }
            read => read.ok().and_then(|()| codec::decode(&data)).ok_or(Error::DamagedIndex),
        }
    }

    /// Empty on failure, which to the stat cache only means that all is new.
    pub fn cached_listing(&self, id: &Digest) -> Listing {
        self.listing(id).unwrap_or_default()
    }

    pub fn places(&self, digest: &Digest) -> io::Result<Vec<Place>> {
        self.rows("SELECT * FROM places WHERE digest = ?", [digest], Place::read).map_err(io::Error::other)
    }

    pub fn store_of<'a>(&'a self, place: &'a Place) -> &'a Path {
        place.store.as_deref().unwrap_or(self.dir())
    }

    /// Whether a record should be readable, as far as one can tell without reading it.
    pub fn is_present(&self, place: &Place) -> bool {
        !place.damaged && self.with_pack(place, |_| Ok(())).is_ok()
    }

    /// `InvalidData` if it is corrupt or cut off.
    pub fn record_at(&self, place: &Place) -> io::Result<Record> {
        let bytes = self.with_pack(place, |file| {
            let mut bytes = vec![0; place.length as usize];
            file.seek(SeekFrom::Start(place.offset))?;
            file.read_exact(&mut bytes).map(|()| bytes)
        });
        match bytes {
            Err(error) if !matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::NotFound) => Err(error),
            bytes => {
                let record = bytes.ok().and_then(|bytes| Record::decode(&bytes));
                record.filter(|record| record.digest == place.digest).ok_or(ErrorKind::InvalidData.into())
            }
        }
    }

    /// From any pack that has it sound. `InvalidData` if none does.
    pub fn load(&self, digest: &Digest) -> io::Result<Record> {
        let mut failed: Vec<Place> = Vec::new();
        loop {
            // Retention may have moved it since the last look.
            let places = self.places(digest)?;
            let Some(place) = places.iter().find(|place| !failed.contains(place)) else {
                places.iter().for_each(|place| self.distrust(place));
                return Err(ErrorKind::InvalidData.into());
            };
            match self.record_at(place) {
                Err(error) if error.kind() == ErrorKind::InvalidData => failed.push(place.clone()),
                read => return read,
            }
        }
    }

    /// Has later checkpoints read every file again, and store this record afresh.
    pub fn distrust(&self, place: &Place) {
        // A drive that is unplugged has no damage.
        if !place.damaged && fs::exists(self.store_of(place)).unwrap_or(false) {
            let mark = "UPDATE records SET damaged = 1 WHERE digest = ? AND pack = ?";
            // If this cannot be written, the next read finds the damage again.
            let _ = self.commit(|sql| {
                sql.execute(mark, (place.digest, place.pack))?;
                Ok(sql.execute("DELETE FROM caches", [])?)
            });
        }
    }

    /// Writes the bytes that `digest` stands for, a piece at a time.
    pub fn stream(&self, digest: &Digest, to: &mut dyn io::Write) -> io::Result<()> {
        let record = self.load(digest)?;
        if record.form != Form::Recipe {
            return to.write_all(&record.into_bytes()?);
        }
        for list in pack::digests(&record.payload) {
            for chunk in pack::digests(&self.load(list)?.into_bytes()?) {
                to.write_all(&self.load(chunk)?.into_bytes()?)?;
            }
        }
        Ok(())
    }

    /// Every record that `digest` is made of, its own included.
    pub fn pieces(&self, digest: &Digest) -> io::Result<Vec<Digest>> {
        let record = self.load(digest)?;
        let mut pieces = vec![*digest];
        if record.form == Form::Recipe {
            for list in pack::digests(&record.payload) {
                pieces.push(*list);
                pieces.extend(pack::digests(&self.load(list)?.into_bytes()?));
            }
        }
        Ok(pieces)
    }

    /// As [`Self::pieces`], for a file whose size tells whether there are any to look for.
    pub fn pieces_of_file(&self, digest: &Digest, size: u64) -> io::Result<Vec<Digest>> {
        if size > pack::MAX_PIECE_BYTES as u64 { self.pieces(digest) } else { Ok(vec![*digest]) }
    }

    /// Windows frees a removed pack only once it is closed.
    pub fn close_packs(&self) {
        self.0.packs.lock().clear();
    }

    fn with_pack<T>(&self, place: &Place, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut packs = self.0.packs.lock();
        let open = || File::open(pack::path(self.store_of(place), place.name)).map(|file| OpenPack { file, bytes: 0 });
        let pack = packs.try_get_or_insert_mut(place.name, open)?;
        if pack.bytes < place.end() {
            pack.bytes = pack.file.metadata()?.len();
        }
        if pack.bytes < place.end() { Err(ErrorKind::UnexpectedEof.into()) } else { work(&mut pack.file) }
    }
}

fn transact<T>(sql: &mut Connection, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let transaction = write(sql)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

pub fn write(sql: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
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
