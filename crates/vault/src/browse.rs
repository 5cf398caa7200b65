//! Reads checkpoints and receipts a page at a time.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use serde::Serialize;

use super::index::{self, Index};
use super::snapshot::Snapshot;
use super::{Author, Change, Entry, Error, Id, Inherited, Reason, Record, Result, Vault, codec, scope};

/// An undo that changed nothing, or was itself undone, does not count.
const UNDONE_BY: &str =
    "(SELECT max(undo.id) FROM checkpoints undo WHERE undo.undoes = checkpoints.id AND undo.entries > 0
    AND NOT EXISTS (SELECT 1 FROM checkpoints redo WHERE redo.undoes = undo.id AND redo.entries > 0))";

/// Chooses checkpoints. The default is all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// That session's own, and those of its subagents.
    pub session: Option<&'a str>,
    /// With `session`, these turns too.
    pub inherited: &'a [Inherited],
    pub workspace: Option<&'a Path>,
    /// Only receipts in which something changed.
    pub changed: bool,
    /// Only receipts with a loss.
    pub lost: bool,
    /// For the next page, the last id of this one.
    pub before: Option<Id>,
    /// Only ids above this one.
    pub after: Option<Id>,
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EntryQuery {
    /// The first entry id to consider.
    pub from: u32,
    pub limit: Option<u32>,
    pub change: Option<Change>,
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
    pub(crate) fn condition(&self) -> (String, Vec<Value>) {
        let mut values = Vec::from_iter(self.session.map(|session| Value::Text(session.into())));
        let mut conversation = "family = ?1 OR session = ?1".to_owned();
        for Inherited { session, through } in self.inherited.iter().filter(|_| self.session.is_some()) {
            conversation.push_str(" OR (family = ? AND turn <= ?)");
            values.extend([Value::Text(session.clone()), Value::Integer((*through).into())]);
        }
        let conversation = format!("({conversation})");
        let mut terms = Vec::from_iter(self.session.map(|_| conversation.as_str()));
        let resolved = self.workspace.map(|dir| scope::resolve(&base::paths::real(dir)));
        let workspace = resolved.map(|dir| ("workspace = ?", Value::Blob(index::path_blob(&dir))));
        let before = self.before.map(|id| ("id < ?", Value::Integer(id.into())));
        let after = self.after.map(|id| ("id > ?", Value::Integer(id.into())));
        for (term, value) in [workspace, before, after].into_iter().flatten() {
            terms.push(term);
            values.push(value);
        }
        let switches = [(true, "true"), (self.changed, "entries > 0"), (self.lost, "loss")];
        terms.extend(switches.into_iter().filter_map(|(on, term)| on.then_some(term)));
        (terms.join(" AND "), values)
    }
}

impl Vault {
    /// Newest first.
    pub fn list(&self, query: &Query) -> Result<Vec<Record>> {
        let (condition, values) = query.condition();
        let limit = query.limit.map_or(-1, i64::from);
        self.index()?.records(&format!("{condition} ORDER BY id DESC LIMIT {limit}"), params_from_iter(values))
    }

    /// How many [`Vault::list`] would give without a limit.
    pub fn count(&self, query: &Query) -> Result<u64> {
        let (condition, values) = query.condition();
        let select = format!("SELECT count(*) AS count FROM checkpoints WHERE {condition}");
        Ok(self.index()?.sql().query_row(&select, params_from_iter(values), |row| index::get_count(row, "count"))?)
    }

    pub fn record(&self, id: Id) -> Result<Record> {
        self.index()?.record(id)
    }

    /// In the order of their ids.
    pub fn entries(&self, id: Id, query: &EntryQuery) -> Result<Vec<Entry>> {
        let select = "SELECT * FROM entries WHERE checkpoint = ?1 AND id >= ?2 AND (?3 IS NULL OR change = ?3) ORDER BY id LIMIT ?4";
        let change = query.change.map(|change| change as u8);
        let limit = query.limit.map_or(-1, i64::from);
        self.index()?.rows(select, (id, query.from, change, limit), read_entry)
    }

    /// When the latest call that changed something ended, in milliseconds. It is cheap enough to poll.
    pub fn last_change(&self) -> Result<Option<i64>> {
        let query = "SELECT ended FROM checkpoints WHERE ended IS NOT NULL AND entries > 0 ORDER BY ended DESC LIMIT 1";
        Ok(self.index()?.rows(query, [], |row| row.get("ended"))?.pop())
    }

    /// Those with checkpoints, the one used last first.
    pub fn workspaces(&self) -> Result<Vec<PathBuf>> {
        let query = "SELECT workspace FROM checkpoints GROUP BY workspace ORDER BY max(id) DESC";
        self.index()?.rows(query, [], |row| index::get_path(row, "workspace"))
    }

    /// The innermost workspace with checkpoints that holds the absolute `path`, or else `path`. Either may be gone.
    pub fn workspace_around(&self, path: &Path) -> Result<PathBuf> {
        let index = self.index()?;
        let path = scope::resolve(&base::paths::real(path));
        for dir in path.ancestors() {
            let query = "SELECT 1 FROM checkpoints WHERE workspace = ? LIMIT 1";
            if !index.rows(query, [index::path_blob(dir)], |_| Ok(()))?.is_empty() {
                return Ok(dir.to_owned());
            }
        }
        Ok(path)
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
    /// `choice` is what follows `WHERE`.
    pub fn records(&self, choice: &str, parameters: impl rusqlite::Params) -> Result<Vec<Record>> {
        self.rows(&format!("SELECT *, {UNDONE_BY} AS undone FROM checkpoints WHERE {choice}"), parameters, read_record)
    }

    pub fn record(&self, id: Id) -> Result<Record> {
        self.records("id = ?", [id])?.pop().ok_or(Error::UnknownId(id))
    }

    pub fn all_entries(&self, id: Id) -> Result<Vec<Entry>> {
        self.rows("SELECT * FROM entries WHERE checkpoint = ? ORDER BY id", [id], read_entry)
    }

    pub fn lost_entries(&self, id: Id) -> Result<Vec<Entry>> {
        // Losses come first.
        let query = "SELECT * FROM entries WHERE checkpoint = ?1
            AND id < (SELECT receipt ->> 'lost' FROM checkpoints WHERE id = ?1) ORDER BY id";
        self.rows(query, [id], read_entry)
    }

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

pub fn read_entry(row: &Row) -> rusqlite::Result<Entry> {
    let [lost, folder, git, regenerable, moved] = codec::unpack(row.get("flags")?);
    let code: u8 = row.get("change")?;
    let change = [Change::Vanished, Change::Changed].into_iter().find(|change| *change as u8 == code);
    Ok(Entry {
        id: row.get("id")?,
        path: index::get_path(row, "path")?,
        change: change.unwrap_or(Change::Appeared),
        author: Author::from_code(row.get("author")?),
        bytes: index::get_count(row, "bytes")?,
        lost,
        folder,
        git,
        regenerable,
        moved,
        uncovered: row.get::<_, Option<u8>>("uncovered")?.and_then(|code| Reason::from_code(code.into())),
    })
}
