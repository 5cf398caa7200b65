//! A second copy of the index's checkpoints and stores, a JSON object a line. It shows when the index has lost some,
//! and with the packs it is enough to build one again. It is written after the index, and so is never ahead of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rusqlite::Row;
use rusqlite::types::{Value, ValueRef};
use serde::{Deserialize, Serialize};

use super::error::At;
use super::index::{self, Index};
use super::{Id, Result, sys};

pub const FILE: &str = "journal.jsonl";
/// How much of its end is read for the latest id.
const TAIL_BYTES: u64 = 64 << 10;

/// A row of `checkpoints`, by column.
pub type Columns = BTreeMap<String, Cell>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    Number(i64),
    Text(String),
    Bytes { hex: String },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    /// Without columns, the id was used and its checkpoint is gone.
    Checkpoint {
        id: Id,
        columns: Option<Columns>,
    },
    Store {
        store: String,
    },
}

#[derive(Default)]
pub struct Journal {
    pub checkpoints: BTreeMap<Id, Columns>,
    pub stores: BTreeSet<PathBuf>,
}

impl Cell {
    pub fn into_value(self) -> Value {
        match self {
            Self::Number(number) => Value::Integer(number),
            Self::Text(text) => Value::Text(text),
            Self::Bytes { hex } => hex::decode(hex).map_or(Value::Null, Value::Blob),
        }
    }
}

/// Adds the present state of a checkpoint. The index is what counts, so a failure here stops nothing.
pub fn note_checkpoint(index: &Index, id: Id) {
    if let Ok(mut lines) = index.rows("SELECT * FROM checkpoints WHERE id = ?", [id], checkpoint_line) {
        append(index.dir(), &lines.pop().unwrap_or(Line::Checkpoint { id, columns: None }));
    }
}

pub fn note_store(index: &Index, store: &Path) {
    append(index.dir(), &store_line(store));
}

/// Writes it afresh from the index.
pub fn rewrite(index: &Index) -> Result<()> {
    let mut lines = index.rows("SELECT dir FROM stores", [], |row| Ok(store_line(&index::get_path(row, "dir")?)))?;
    lines.extend(index.rows("SELECT * FROM checkpoints ORDER BY id", [], checkpoint_line)?);
    let used = "SELECT seq FROM sqlite_sequence WHERE name = 'checkpoints' AND seq NOT IN (SELECT id FROM checkpoints)";
    lines.extend(index.rows(used, [], |row| Ok(Line::Checkpoint { id: row.get("seq")?, columns: None }))?);
    let write = || -> io::Result<()> {
        let draft = tempfile::NamedTempFile::new_in(index.dir().join("tmp"))?;
        let mut out = BufWriter::new(draft.as_file());
        lines.iter().try_for_each(|line| out.write_all(&encode(line)))?;
        out.into_inner()?.sync_data()?;
        Ok(draft.into_temp_path().persist(index.dir().join(FILE))?)
    };
    write().at(index.dir())
}

pub fn read(dir: &Path) -> Result<Journal> {
    let path = dir.join(FILE);
    let text = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        text => text.at(&path)?,
    };
    let mut journal = Journal::default();
    for line in decode(&text) {
        match line {
            Line::Checkpoint { id, columns: Some(columns) } => drop(journal.checkpoints.insert(id, columns)),
            Line::Checkpoint { id, columns: None } => drop(journal.checkpoints.remove(&id)),
            Line::Store { store } => journal.stores.extend(hex::decode(store).map(|dir| sys::decode(&dir).into())),
        }
    }
    Ok(journal)
}

/// The highest id among its last lines.
pub fn latest_id(dir: &Path) -> Option<Id> {
    let mut file = File::open(dir.join(FILE)).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail).ok()?;
    decode(&tail).filter_map(|line| if let Line::Checkpoint { id, .. } = line { Some(id) } else { None }).max()
}

fn checkpoint_line(row: &Row) -> rusqlite::Result<Line> {
    let mut columns = Columns::new();
    for name in row.as_ref().column_names() {
        let cell = match row.get_ref(name)? {
            ValueRef::Integer(number) => Cell::Number(number),
            ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
            ValueRef::Blob(bytes) => Cell::Bytes { hex: hex::encode(bytes) },
            ValueRef::Null | ValueRef::Real(_) => continue,
        };
        columns.insert(name.to_owned(), cell);
    }
    Ok(Line::Checkpoint { id: row.get("id")?, columns: Some(columns) })
}

fn store_line(store: &Path) -> Line {
    Line::Store { store: hex::encode(index::path_blob(store)) }
}

fn append(dir: &Path, line: &Line) {
    // Retention writes the journal afresh, with whatever is missed here.
    let _ = File::options()
        .append(true)
        .create(true)
        .open(dir.join(FILE))
        .and_then(|mut file| file.write_all(&encode(line)));
}

/// The line break comes first, so that a torn line does not take the next with it.
fn encode(line: &Line) -> Vec<u8> {
    format!("\n{}", index::json(line)).into_bytes()
}

fn decode(text: &[u8]) -> impl Iterator<Item = Line> {
    text.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}
