//! A SQLite file as it is on the disk, opened so that no file is created, changed or locked.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags, Result};

const STEPS_BETWEEN_CLOCK_CHECKS: i32 = 1000;

pub struct Original {
    connection: Connection,
    /// By lower-case name, as are all names here.
    pub tables: BTreeMap<String, Schema>,
}

#[derive(Default)]
pub struct Schema {
    pub columns: Vec<Field>,
    /// The sets of columns that no two rows share.
    pub unique: Vec<Vec<String>>,
    /// An expression that tells the rows apart.
    pub key: String,
}

pub struct Field {
    pub name: String,
    pub default: Option<String>,
    /// It only numbers the rows, or is computed from other columns.
    pub derived: bool,
}

pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn is_sqlite(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && base::reading::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && &header == b"SQLite format 3\0"
}

impl Original {
    pub fn empty() -> Result<Self> {
        Self::guarded(Connection::open_in_memory()?, BTreeMap::new())
    }

    pub fn open(path: &Path, time: Duration) -> Result<Self> {
        #[cfg(unix)]
        super::locks::preserve();
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        // An immutable file is read without its log. With no locks and an exclusive mode, the log's index is kept
        // in memory instead of in a `-shm` file.
        let options = match fs::metadata(PathBuf::from(log)).is_ok_and(|log| log.len() > 0) {
            false => "immutable=1",
            true if cfg!(windows) => "vfs=win32-none",
            true => "vfs=unix-none",
        };
        let escaped: String = url::form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
        let uri = format!("file:{}?{options}", escaped.replace('+', "%20"));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let mut connection = Connection::open_with_flags(uri, flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY")?;
        let deadline = Instant::now() + time;
        connection.progress_handler(STEPS_BETWEEN_CLOCK_CHECKS, Some(move || Instant::now() > deadline))?;

        let listing = "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND name NOT GLOB 'sqlite_*' \
                       AND type IN ('table', 'virtual')";
        let listed = rows(&connection, listing, [], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))?;
        // A virtual table whose module we lack has no readable columns, and counting its rows will fail too.
        let described = |(name, without_rowid): (String, bool)| {
            (name.to_ascii_lowercase(), describe(&connection, &name, without_rowid).unwrap_or_default())
        };
        let tables = listed.into_iter().map(described).collect();
        Self::guarded(connection, tables)
    }

    fn guarded(mut connection: Connection, tables: BTreeMap<String, Schema>) -> Result<Self> {
        connection.authorizer(Some(|context: AuthContext<'_>| match context.action {
            AuthAction::Function { function_name: "load_extension" | "randomblob" | "zeroblob" } => Authorization::Deny,
            AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
                Authorization::Allow
            }
            // Full-text tables ask for it themselves.
            AuthAction::Pragma { pragma_name: "data_version", .. } => Authorization::Allow,
            _ => Authorization::Deny,
        }))?;
        Ok(Self { connection, tables })
    }

    /// Whether `select` compiles and needs no parameters. It is not run.
    pub fn accepts(&self, select: &str) -> Result<bool> {
        Ok(self.connection.prepare(select)?.parameter_count() == 0)
    }

    pub fn count(&self, select: &str) -> Result<i64> {
        self.connection.query_row(select, [], |row| row.get(0))
    }
}

fn describe(connection: &Connection, table: &str, without_rowid: bool) -> Result<Schema> {
    let names = |select, of: &str| rows(connection, select, [of], |row| row.get::<_, String>(0));
    let primary = names("SELECT lower(name) FROM pragma_table_info(?) WHERE pk", table)?;
    let fields = "SELECT lower(name), dflt_value, hidden, pk AND lower(type) = 'integer' FROM pragma_table_xinfo(?) \
                  WHERE hidden != 1";
    let columns = rows(connection, fields, [table], |row| {
        let derived = row.get::<_, bool>(2)? || (row.get::<_, bool>(3)? && primary.len() == 1);
        Ok(Field { name: row.get(0)?, default: row.get(1)?, derived })
    })?;
    let quoted: Vec<String> = primary.iter().map(|name| format!("quote({})", quote(name))).collect();
    let key = if without_rowid { quoted.join(" || ',' || ") } else { "_rowid_".into() };
    let mut unique = vec![primary];
    for index in names("SELECT name FROM pragma_index_list(?) WHERE `unique`", table)? {
        unique.push(names("SELECT lower(name) FROM pragma_index_info(?) WHERE name NOT NULL", &index)?);
    }
    unique.retain(|columns| !columns.is_empty());
    Ok(Schema { columns, unique, key })
}

fn rows<T>(
    connection: &Connection,
    select: &str,
    parameters: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row) -> Result<T>,
) -> Result<Vec<T>> {
    connection.prepare(select)?.query_map(parameters, read)?.collect()
}
