//! Reads checkpoints and receipts a page at a time.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use serde::Serialize;

use super::index::{self, Index};
use super::receipt::read_entry;
use super::snapshot::Snapshot;
use super::store::Content;
use super::{Change, Entry, Error, Id, Origin, Reason, Record, Result, Vault, scope};

/// An undo that changed nothing, or was itself undone, does not count.
const UNDONE_BY: &str =
    "(SELECT max(undo.id) FROM checkpoints undo WHERE undo.undoes = checkpoints.id AND undo.entries > 0
    AND NOT EXISTS (SELECT 1 FROM checkpoints redo WHERE redo.undoes = undo.id AND redo.entries > 0))";

/// Chooses checkpoints. The default is all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// That session's own, and those of its subagents.
    pub session: Option<&'a str>,
    pub workspace: Option<&'a Path>,
    /// Only receipts in which something changed.
    pub changed: bool,
    /// Only receipts with a loss.
    pub lost: bool,
    /// Leave out receipts that have been undone.
    pub not_undone: bool,
    /// For the next page, the last id of this one.
    pub before: Option<Id>,
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EntryQuery {
    /// The first entry id to consider.
    pub from: u32,
    pub limit: Option<u32>,
    pub change: Option<Change>,
}

/// The start of a file as it was before the call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierBytes {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// The size of the whole file.
    pub size: u64,
}

/// A file or link of a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct HeldFile {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub bytes: u64,
    pub git: bool,
}

impl Query<'_> {
    fn condition(&self) -> (String, Vec<Value>) {
        let session = self.session.map(|session| ("(family = ?1 OR session = ?1)", Value::Text(session.into())));
        let resolved = self.workspace.map(|dir| scope::resolve(&base::paths::real(dir)));
        let workspace = resolved.map(|dir| ("workspace = ?", Value::Blob(index::path_blob(&dir))));
        let before = self.before.map(|id| ("id < ?", Value::Integer(id.into())));
        let (mut terms, values): (Vec<&str>, Vec<Value>) = [session, workspace, before].into_iter().flatten().unzip();
        let not_undone = format!("{UNDONE_BY} IS NULL");
        let switches =
            [(true, "true"), (self.changed, "entries > 0"), (self.lost, "loss"), (self.not_undone, &not_undone)];
        terms.extend(switches.into_iter().filter_map(|(on, term)| on.then_some(term)));
        (terms.join(" AND "), values)
    }
}

impl Vault {
    /// Newest first.
    pub fn list(&self, query: &Query) -> Result<Vec<Record>> {
        let ((condition, values), limit) = (query.condition(), query.limit.map_or(-1, i64::from));
        let select = format!(
            "SELECT *, {UNDONE_BY} AS undone FROM checkpoints WHERE {condition} ORDER BY id DESC LIMIT {limit}"
        );
        self.index()?.rows(&select, params_from_iter(values), read_record)
    }

    /// How many [`Vault::list`] would give without a limit.
    pub fn count(&self, query: &Query) -> Result<u64> {
        let (condition, values) = query.condition();
        let select = format!("SELECT count(*) AS count FROM checkpoints WHERE {condition}");
        Ok(self.index()?.sql().query_row(&select, params_from_iter(values), |row| index::get_count(row, "count"))?)
    }

    /// What `undo` reverses by default: the latest receipt among these that has a loss and is not undone.
    pub fn latest_loss(&self, among: &Query) -> Result<Option<Record>> {
        Ok(self.list(&Query { lost: true, not_undone: true, limit: Some(1), ..*among })?.pop())
    }

    pub fn record(&self, id: Id) -> Result<Record> {
        let select = format!("SELECT *, {UNDONE_BY} AS undone FROM checkpoints WHERE id = ?");
        self.index()?.rows(&select, [id], read_record)?.pop().ok_or(Error::UnknownId(id))
    }

    /// The undos of a receipt, or of chosen files of it, that changed something and still stand.
    pub fn undos_of(&self, id: Id) -> Result<Vec<Record>> {
        let select = format!(
            "SELECT *, NULL AS undone FROM checkpoints WHERE origin = ? AND entries > 0 AND {UNDONE_BY} IS NULL"
        );
        self.index()?.rows(&select, [index::json(&Origin::Undo(id))], read_record)
    }

    /// In the order of their ids.
    pub fn entries(&self, id: Id, query: &EntryQuery) -> Result<Vec<Entry>> {
        let select = "SELECT * FROM entries WHERE checkpoint = ?1 AND id >= ?2 AND (?3 IS NULL OR change = ?3) ORDER BY id LIMIT ?4";
        let change = query.change.map(|change| change as u8);
        let limit = query.limit.map_or(-1, i64::from);
        self.index()?.rows(select, (id, query.from, change, limit), read_entry)
    }

    /// At most `limit` bytes. `NotHeld` for a folder, a link, a file that appeared, and one that is uncovered.
    pub fn earlier_bytes(&self, id: Id, entry: u32, limit: usize) -> Result<EarlierBytes> {
        let index = self.index()?;
        let path = index.entry(id, entry)?.path;
        let content = Content::new(&index)?;
        let node = Snapshot::new(&index, index.snapshots(id)?.0).get(&path)?;
        let file = node.filter(|node| !node.is_folder() && !node.is_link() && node.skipped().is_none());
        match file.and_then(|node| Some((content.head(&path, &node, limit)?, node.stat.size))) {
            Some((bytes, size)) => Ok(EarlierBytes { path, bytes, size }),
            None => Err(Error::NotHeld(path)),
        }
    }

    /// Every file and link that a checkpoint holds, sorted by path.
    pub fn held(&self, id: Id) -> Result<Vec<HeldFile>> {
        let index = self.index()?;
        let mut files = Vec::new();
        Snapshot::new(&index, index.snapshots(id)?.0).visit_all(&mut |path, node| {
            if !node.is_folder() && node.skipped().is_none() && node.gap() != Some(Reason::LinkedOnly) {
                files.push(HeldFile { path: path.to_owned(), bytes: node.stat.size, git: node.git });
            }
        })?;
        Ok(files)
    }
}

impl Index {
    pub fn entry(&self, id: Id, entry: u32) -> Result<Entry> {
        let found = self.rows("SELECT * FROM entries WHERE checkpoint = ? AND id = ?", (id, entry), read_entry)?.pop();
        found.ok_or(Error::UnknownEntry { id, entry })
    }
}

fn read_record(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record {
        id: row.get("id")?,
        time: Timestamp::from_millisecond(row.get("began")?).unwrap_or_default(),
        workspace: index::get_path(row, "workspace")?,
        origin: index::get_json(row, "origin")?,
        call: index::get_json(row, "call")?,
        files: index::get_count(row, "files")?,
        bytes: index::get_count(row, "bytes")?,
        uncovered: index::get_json(row, "uncovered")?,
        receipt: index::get_json(row, "receipt")?,
        undone_by: row.get("undone")?,
    })
}
