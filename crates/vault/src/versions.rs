//! The versions of a file, their content, and what calls changed in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::index::{self, Index};
use super::node::{self, Body, Digest, Node};
use super::snapshot::Snapshot;
use super::store::Content;
use super::{Author, Change, Error, Id, Origin, Reason, Record, Result, Vault, codec, scope, sys};

/// Just before a call, written `12`, or just after it, written `12+`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub id: Id,
    pub is_after: bool,
}

impl Moment {
    pub fn after(id: Id) -> Self {
        Self { id, is_after: true }
    }
}

impl From<Id> for Moment {
    fn from(id: Id) -> Self {
        Self { id, is_after: false }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{}{}", self.id, if self.is_after { "+" } else { "" }))
    }
}

impl FromStr for Moment {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let number = text.strip_suffix('+');
        Ok(Self { id: number.unwrap_or(text).parse()?, is_after: number.is_some() })
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// One content that a file had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    /// A moment at which the file had it.
    pub id: Moment,
    /// When it was written, as near as is known.
    pub time: Timestamp,
    pub bytes: u64,
    pub by: Author,
    /// The call that wrote it.
    pub call: Option<Id>,
    /// The call that removed it.
    pub removed_by: Option<Id>,
    /// Why it cannot be brought back.
    pub uncovered: Option<Reason>,
}

/// What was at a path at some moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    Absent,
    Folder,
    Link(PathBuf),
    /// `bytes` is its start, and `size` that of the whole.
    File {
        bytes: Vec<u8>,
        size: u64,
    },
}

/// What some calls did to one file, with nobody else in between.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileChange {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub change: Change,
    pub from: Moment,
    pub to: Moment,
    pub regenerable: bool,
}

/// A file that the vault has seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct KnownPath {
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub exists: bool,
}

/// A moment at which a file may have been otherwise than at the one before.
struct Sighting {
    moment: Moment,
    /// Sorts it among the others. A job ends after calls that began later than it.
    place: (Id, u8),
    snapshot: Digest,
    millis: i64,
    /// Who made the file as it was then, if it is known that it changed just before.
    author: Option<Author>,
}

impl Vault {
    /// The latest `limit` versions of the file or link at the absolute `path`, newest first. It may have been deleted.
    pub fn versions(&self, path: &Path, limit: u32) -> Result<Vec<Version>> {
        let index = self.index()?;
        let content = Content::new(&index)?;
        let path = scope::resolve(path);
        let mut snapshot = Snapshot::unset(&index);
        let mut versions: Vec<Version> = Vec::new();
        // The content of the last version, while the sightings go on showing it.
        let mut current: Option<Node> = None;
        let mut removed_by = None;
        for sighting in sightings(&index, &path, limit)? {
            let Some(node) = snapshot.at(sighting.snapshot).get(&path)?.filter(|node| !node.is_folder()) else {
                current = None;
                removed_by = (sighting.moment.is_after && sighting.author.is_some()).then_some(sighting.moment.id);
                continue;
            };
            let is_written_by_call = sighting.moment.is_after && sighting.author.is_some();
            let modified = node.stat.modified / 1_000_000;
            let millis = if is_written_by_call { sighting.millis } else { modified.min(sighting.millis) };
            let mut version = Version {
                id: sighting.moment,
                time: Timestamp::from_millisecond(millis).unwrap_or_default(),
                bytes: node.stat.size,
                by: sighting.author.unwrap_or(Author::Person),
                call: is_written_by_call.then_some(sighting.moment.id),
                removed_by: removed_by.take(),
                uncovered: content.lacks(&path, &node),
            };
            // An older sighting of the same content is nearer to its writing.
            if let Some(newer) = versions.pop_if(|_| current.as_ref().is_some_and(|known| known.same_content(&node))) {
                version.removed_by = newer.removed_by;
                if newer.uncovered.is_none() && (version.uncovered.is_some() || !newer.id.is_after) {
                    version.id = newer.id;
                    version.uncovered = None;
                }
            } else if versions.len() >= limit as usize {
                break;
            }
            versions.push(version);
            current = Some(node);
        }
        // A file that was copied into place keeps the time of its source.
        for place in (1..versions.len()).rev() {
            versions[place - 1].time = versions[place - 1].time.max(versions[place].time);
        }
        Ok(versions)
    }

    /// At most `limit` bytes of a file. `NotHeld` for one that is uncovered.
    pub fn contents(&self, moment: Moment, path: &Path, limit: usize) -> Result<Contents> {
        let index = self.index()?;
        let content = Content::new(&index)?;
        let Some(node) = Snapshot::new(&index, index.snapshot_at(moment)?).get(path)? else {
            return Ok(Contents::Absent);
        };
        match &node.body {
            _ if node.is_folder() => Ok(Contents::Folder),
            Body::Link { target, .. } => Ok(Contents::Link(target.clone())),
            _ => {
                let bytes = content.lacks(path, &node).is_none().then(|| content.head(path, &node, limit)).flatten();
                Ok(Contents::File {
                    bytes: bytes.ok_or_else(|| Error::NotHeld(path.to_owned()))?,
                    size: node.stat.size,
                })
            }
        }
    }

    /// What `calls`, oldest first, did to files, sorted by path. The person's changes are left out, so a file that
    /// they edited in between comes twice. So is what ended as it began.
    pub fn changes(&self, calls: &[Record]) -> Result<Vec<FileChange>> {
        let index = self.index()?;
        let mut snapshot = Snapshot::unset(&index);
        /// A change, with the file before it and after it.
        type Stretch = (FileChange, Option<Node>, Option<Node>);
        let mut by_path: BTreeMap<PathBuf, Vec<Stretch>> = BTreeMap::new();
        for call in calls {
            let entries = index.all_entries(call.id)?;
            let is_its_doing = |author| author != Author::Person || call.origin.gives_back();
            let from = Moment::from(call.id);
            let to = Moment::after(call.id);
            let tops = [index.snapshot_at(from)?, index.snapshot_at(to)?];
            for entry in entries.into_iter().filter(|entry| !entry.git && !entry.folder && is_its_doing(entry.author)) {
                let before = snapshot.at(tops[0]).get(&entry.path)?;
                let after = snapshot.at(tops[1]).get(&entry.path)?;
                let stretches = by_path.entry(entry.path.clone()).or_default();
                let goes_on = |(.., left): &mut (_, _, Option<Node>)| node::same_state(left.as_ref(), before.as_ref());
                let (from, before) = match stretches.pop_if(goes_on) {
                    Some((earlier, first, _)) => (earlier.from, first),
                    None => (from, before),
                };
                let change = Change::between(before.is_some(), after.is_some());
                let regenerable = entry.regenerable;
                stretches.push((FileChange { path: entry.path, change, from, to, regenerable }, before, after));
            }
        }
        let stretches = by_path.into_values().flatten();
        let changed = stretches.filter(|(_, before, after)| !node::same_state(before.as_ref(), after.as_ref()));
        Ok(changed.map(|(change, ..)| change).collect())
    }

    /// The files of a workspace, deleted ones too, whose relative path has `text` in any letter case. Sorted.
    pub fn find_paths(&self, workspace: &Path, text: &str, limit: usize) -> Result<Vec<KnownPath>> {
        let index = self.index()?;
        let workspace = scope::resolve(&base::paths::real(workspace));
        let folded = |text: &str| text.to_lowercase().replace('\\', "/");
        let text = folded(text);
        let matches = |path: &Path| {
            path.strip_prefix(&workspace).is_ok_and(|relative| folded(&relative.to_string_lossy()).contains(&text))
        };
        let mut found = BTreeSet::new();
        let query = "SELECT path FROM entries WHERE path > ?1 AND path < ?2 AND NOT flags & ?3
            UNION SELECT path FROM sightings WHERE path > ?1 AND path < ?2";
        let start = index::path_blob(&workspace.join(""));
        let end = [&start[..], &[u8::MAX]].concat();
        let folder_or_git = codec::pack([false, true, true]);
        let changed = index.rows(query, (start, end, folder_or_git), |row| index::get_path(row, "path"))?;
        found.extend(changed.into_iter().filter(|path| matches(path)));
        if let Some(latest) = self.latest_checkpoint(&workspace)? {
            Snapshot::new(&index, index.snapshot_at(latest.id.into())?).visit(&workspace, &mut |path, node| {
                found.extend((!node.git && !node.is_folder() && matches(path)).then(|| path.to_owned()));
            })?;
        }
        Ok(found.into_iter().take(limit).map(|path| KnownPath { exists: sys::look(&path).is_ok(), path }).collect())
    }

    /// The latest that looked at all of a workspace.
    pub fn latest_checkpoint(&self, workspace: &Path) -> Result<Option<Record>> {
        let workspace = index::path_blob(&scope::resolve(&base::paths::real(workspace)));
        let choice = "workspace = ? AND origin = ? ORDER BY id DESC LIMIT 1";
        Ok(self.index()?.records(choice, (workspace, index::json(&Origin::Workspace)))?.pop())
    }
}

impl Index {
    pub fn snapshot_at(&self, moment: Moment) -> Result<Digest> {
        let (before, after) = self.snapshots(moment.id)?;
        if moment.is_after { after.ok_or(Error::NoReceipt(moment.id)) } else { Ok(before) }
    }
}

/// Newest first: both sides of the latest changes to `path`, and the checkpoints that no later one was compared with.
fn sightings(index: &Index, path: &Path, limit: u32) -> Result<Vec<Sighting>> {
    let blob = index::path_blob(path);
    // Some changes give no new version, such as a removal.
    let rows = i64::from(limit) * 2 + 2;
    let mut authors: BTreeMap<Moment, Option<Author>> = BTreeMap::new();
    let mut note = |moment: Moment, author: Option<Author>| {
        let known = authors.entry(moment).or_default();
        *known = known.or(author);
    };
    let author = |row: &rusqlite::Row| row.get("author").map(Author::from_code);
    let in_calls = "SELECT checkpoint, author FROM entries WHERE path = ? ORDER BY checkpoint DESC LIMIT ?";
    for (id, author) in
        index.rows(in_calls, (&blob, rows), |row| Ok((row.get::<_, Id>("checkpoint")?, author(row)?)))?
    {
        note(id.into(), None);
        note(Moment::after(id), Some(author));
    }
    let between_calls = "SELECT * FROM sightings WHERE path = ? ORDER BY checkpoint DESC LIMIT ?";
    let read = |row: &rusqlite::Row| Ok((row.get("earlier")?, row.get::<_, Id>("checkpoint")?, author(row)?));
    for (earlier, id, author) in index.rows(between_calls, (&blob, rows), read)? {
        note(Moment::after(earlier), None);
        note(id.into(), Some(author));
    }
    let uncompared = "SELECT max(id) AS id FROM checkpoints WHERE workspace = ?1 AND origin = ?2
        UNION SELECT id FROM checkpoints INDEXED BY by_end WHERE ended IS NULL AND workspace = ?1 AND origin = ?2";
    for dir in path.ancestors().skip(1) {
        let parameters = (index::path_blob(dir), index::json(&Origin::Workspace));
        for id in index.rows(uncompared, parameters, |row| row.get::<_, Option<Id>>("id"))?.into_iter().flatten() {
            note(id.into(), None);
        }
    }

    let query = "SELECT before, after, began, ended, CASE WHEN receipt ->> 'overlapped' THEN
            (SELECT max(id) FROM checkpoints other WHERE other.ended BETWEEN own.began AND own.ended) ELSE id END AS last
        FROM checkpoints own WHERE id = ?";
    let mut sightings = Vec::new();
    for (moment, author) in authors {
        let found = index.rows(query, [moment.id], |row| {
            let (snapshot, time) = if moment.is_after { ("after", "ended") } else { ("before", "began") };
            let last = row.get::<_, Option<Id>>("last")?.unwrap_or(moment.id);
            let place = if moment.is_after { (last, 1 + u8::from(last != moment.id)) } else { (moment.id, 0) };
            Ok(Sighting { moment, place, snapshot: row.get(snapshot)?, millis: row.get(time)?, author })
        })?;
        sightings.extend(found);
    }
    sightings.sort_by_key(|sighting| std::cmp::Reverse(sighting.place));
    Ok(sightings)
}
