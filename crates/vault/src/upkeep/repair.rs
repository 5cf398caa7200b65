//! Builds the index again from the packs and the journal, and settles damage so that retention can go on.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rusqlite::{named_params, params_from_iter};

use super::verify::{self, Depth, Findings};
use crate::error::At;
use crate::index::{self, Index};
use crate::journal::{self, Journal};
use crate::node::{Body, Digest, Listing, Node, Part, Stat};
use crate::pack::{self, Kind};
use crate::rewrite::{self, Edit, Rewriter};
use crate::store::{self, Area, Store, Terms, WORKING_FILE, Writer};
use crate::{Call, Error, Id, Origin, Progress, Reason, Result, Uncovered, Vault, locks, setup, snapshot, sys};

/// Beside the vault, the workspace of a checkpoint that holds content whose names are lost.
const FOUND_FOLDER: &str = "lost+found";
const FOLDER_MODE: u32 = if cfg!(windows) { 0 } else { 0o755 };

/// What reading the packs has found.
#[derive(Default)]
struct Scan {
    files: HashSet<Digest>,
    listings: HashSet<Digest>,
    has_damage: bool,
}

impl Vault {
    /// Erases nothing. Its findings are the files that are beyond repair, which no later check names again.
    pub fn repair(&self, progress: Progress) -> Result<Findings> {
        let mut index = self.index()?;
        let alone = locks::exclude_others(&self.dir, locks::PATIENCE)?;
        if !index.is_sound()? {
            setup::start_again(&index)?;
            index = self.index()?;
        }
        let was_lost = setup::is_lost(&self.dir);
        let journal = journal::read(&self.dir)?;
        let has_journal = !journal.checkpoints.is_empty();
        let scan = index_packs(&index, &journal)?;
        let mut recovered = if was_lost { restore_checkpoints(&index, journal)? } else { Vec::new() };
        if was_lost && !has_journal {
            recovered.extend(restore_snapshots(&index, &scan)?);
        }
        let mut findings = verify::check_files(&index, Depth::Full, progress)?;
        let lacks_listings = findings.damaged.iter().any(|damage| damage.file.is_none());
        findings
            .damaged
            .retain(|damage| !damage.file.as_ref().is_some_and(|node| self.store_again(&index, &damage.path, node)));
        cut_out_unreadable_listings(&index)?;
        if was_lost || lacks_listings {
            recovered.extend(gather_orphans(&index, &scan)?);
            cut_out_unreadable_listings(&index)?;
        }

        for id in &recovered {
            // A call whose entries cannot be told any more can still be restored.
            self.rebuild_receipt(&index, *id).ok();
        }

        // A new index cannot know what retention had given up, but sound packs have lost nothing else.
        let reason = if was_lost && !scan.has_damage { Reason::Dropped } else { Reason::Damaged };
        index.commit_durably(|sql| {
            for part in findings.damaged.iter().filter_map(|damage| damage.file.as_ref()?.part()) {
                sql.execute("INSERT OR REPLACE INTO gone (part, reason) VALUES (?, ?)", (part.bytes(), reason as u8))?;
            }
            Ok(sql.execute_batch("DELETE FROM caches; UPDATE retention SET stopped = 0")?)
        })?;
        journal::rewrite(&index)?;
        if was_lost {
            setup::mark_rebuilt(&self.dir)?;
        }
        drop(alone);
        recovered.retain(|id| index.snapshots(*id).is_ok());
        Ok(Findings { recovered, ..findings })
    }

    /// Whether the file is still on the disk as it was, and is held again.
    fn store_again(&self, index: &Index, path: &Path, node: &Node) -> bool {
        let Body::Stored(digest) = node.body else { return false };
        let put = || -> Result<bool> {
            let writer = Writer::new(index, index.store_for(path, &self.settings)?);
            let stored = sys::open(path).and_then(|file| writer.put_stream(file, Terms::UNLIMITED)).at(path)?;
            writer.commit(|_| Ok(stored == digest))
        };
        sys::look(path).is_ok_and(|found| found.kind == sys::Kind::File)
            && store::hash_file(path).is_ok_and(|now| now == digest)
            && put().unwrap_or(false)
    }
}

/// Replaces what the index says of each pack by what is in it.
fn index_packs(index: &Index, journal: &Journal) -> Result<Scan> {
    for dir in &journal.stores {
        let insert = "INSERT OR IGNORE INTO stores (dir, unindexed) VALUES (?, 1)";
        index.sql().execute(insert, [index::path_blob(dir)])?;
    }
    index.follow_move()?;
    let mut scan = Scan::default();
    for store in index.stores()?.into_iter().filter(Store::is_present) {
        for (path, name) in store.packs() {
            let bytes = fs::read(&path).at(&path)?;
            index.commit(|sql| {
                let replace = "INSERT OR REPLACE INTO packs (name, store, bytes, loan)
                    VALUES (:name, :store, :bytes, (SELECT loan FROM packs WHERE name = :name))";
                sql.execute(
                    replace,
                    named_params! { ":name": name, ":store": store.column(index), ":bytes": bytes.len() as i64 },
                )?;
                let id = sql.last_insert_rowid();
                let mut sound_bytes = 0;
                for (offset, record) in pack::scan(&bytes) {
                    let insert = "INSERT OR REPLACE INTO records (digest, pack, offset, length) VALUES (?, ?, ?, ?)";
                    sql.prepare_cached(insert)?.execute((record.digest, id, offset as i64, record.length() as i64))?;
                    sound_bytes += record.length();
                    match record.kind {
                        Kind::File => drop(scan.files.insert(record.digest)),
                        Kind::Listing => drop(scan.listings.insert(record.digest)),
                        Kind::Piece => {}
                    }
                }
                scan.has_damage |= sound_bytes < bytes.len();
                Ok(())
            })?;
        }
        for name in
            index.rows("SELECT name FROM packs WHERE store IS ?", [store.column(index)], |row| row.get("name"))?
        {
            if !pack::path(&store.0, name).exists() {
                index.sql().execute("DELETE FROM packs WHERE name = ?", [name])?;
            }
        }
        index.sql().execute("UPDATE stores SET unindexed = 0 WHERE dir = ?", [index::path_blob(&store.0)])?;
    }
    Ok(scan)
}

/// Puts back the journal's checkpoints that the index lacks, or has only the start of.
fn restore_checkpoints(index: &Index, journal: Journal) -> Result<Vec<Id>> {
    let known_columns = "SELECT name FROM pragma_table_info('checkpoints')";
    let known_columns: Vec<String> = index.rows(known_columns, [], |row| row.get("name"))?;
    index.commit(|sql| {
        let mut restored = Vec::new();
        for (id, mut columns) in journal.checkpoints {
            columns.retain(|name, _| known_columns.contains(name));
            if columns.contains_key("after") {
                sql.execute("DELETE FROM checkpoints WHERE id = ? AND after IS NULL", [id])?;
            }
            let names = Vec::from_iter(columns.keys().map(String::as_str)).join(", ");
            let insert =
                format!("INSERT OR IGNORE INTO checkpoints ({names}) VALUES ({})", vec!["?"; columns.len()].join(", "));
            if sql.execute(&insert, params_from_iter(columns.into_values().map(journal::Cell::into_value)))? > 0 {
                sql.execute("UPDATE checkpoints SET recovered = ? WHERE id = ?", (index::now(), id))?;
                restored.push(id);
            }
        }
        Ok(restored)
    })
}

/// Whether it lists `/` or the drives.
fn is_top(listing: &Listing) -> bool {
    listing.iter().any(|(name, _)| Path::new(name).has_root())
}

/// Without a journal, each snapshot in the packs becomes a checkpoint of its own.
fn restore_snapshots(index: &Index, scan: &Scan) -> Result<Vec<Id>> {
    let known = reachable(index)?;
    let mut restored = Vec::new();
    for top in scan.listings.iter().filter(|id| !known.contains(&Part::Bytes(**id))) {
        let mut listing = index.cached_listing(top);
        if !is_top(&listing) {
            continue;
        }
        // Folders that were only passed through lead to the workspace.
        let mut workspace = PathBuf::new();
        while let [(name, Node { body: Body::Folder { listing: next, partial }, .. })] = &listing[..] {
            workspace.push(name);
            listing = if *partial { index.cached_listing(next) } else { Listing::new() };
        }
        restored.push(index.commit(|sql| add_checkpoint(sql, &workspace, top))?);
    }
    Ok(restored)
}

fn add_checkpoint(sql: &rusqlite::Connection, workspace: &Path, top: &Digest) -> Result<Id> {
    let insert = "INSERT INTO checkpoints (workspace, began, recovered, files, bytes, before, origin, call, uncovered)
        VALUES (:workspace, :now, :now, 0, 0, :before, :origin, :call, :uncovered)";
    let row = named_params! {
        ":workspace": index::path_blob(workspace),
        ":now": index::now(),
        ":before": top,
        ":origin": index::json(&Origin::Paths),
        ":call": index::json(&Call { command: Some("verify --repair".into()), ..Call::default() }),
        ":uncovered": index::json(&Uncovered::default()),
    };
    sql.execute(insert, row)?;
    Ok(sql.last_insert_rowid() as Id)
}

fn snapshots(index: &Index) -> Result<Vec<(Id, Digest, Option<Digest>)>> {
    index.rows("SELECT id, before, after FROM checkpoints", [], |row| {
        Ok((row.get("id")?, row.get("before")?, row.get("after")?))
    })
}

/// A folder whose listing is unreadable becomes a gap. A checkpoint that has no readable top goes.
fn cut_out_unreadable_listings(index: &Index) -> Result<()> {
    let is_unreadable = |listing: &Digest| matches!(index.listing(listing), Err(Error::DamagedIndex));
    let decide = |_: &Path, node: &Node| match node.listing() {
        Some(listing) if is_unreadable(listing) => Edit::Replace(Body::SkippedFolder(Reason::Damaged)),
        _ => Edit::Enter,
    };
    let mut rewriter = Rewriter::new(index, &decide);
    let mut mend = |top: Digest| (!is_unreadable(&top)).then(|| rewriter.snapshot(top)).transpose();
    let mut mended = Vec::new();
    for (id, before, after) in snapshots(index)? {
        mended.push((id, mend(before)?, after.map(&mut mend).transpose()?.flatten()));
    }
    rewriter.writer.commit(|sql| {
        for (id, before, after) in mended {
            match before {
                Some(before) => {
                    sql.execute("UPDATE checkpoints SET before = ?, after = ? WHERE id = ?", (before, after, id))?
                }
                None => sql.execute("DELETE FROM checkpoints WHERE id = ?", [id])?,
            };
        }
        Ok(())
    })
}

/// Every listing and version that a checkpoint leads to.
fn reachable(index: &Index) -> Result<HashSet<Part>> {
    let mut pending: Vec<Digest> =
        snapshots(index)?.into_iter().flat_map(|(_, before, after)| [before].into_iter().chain(after)).collect();
    let mut listings = HashSet::new();
    let mut parts = HashSet::new();
    while let Some(id) = pending.pop() {
        if listings.insert(id) {
            for (_, node) in index.cached_listing(&id) {
                pending.extend(node.listing());
                parts.extend(node.part());
            }
        }
    }
    parts.extend(listings.into_iter().map(Part::Bytes));
    Ok(parts)
}

/// Makes a checkpoint of the folders and files that no other leads to, under their hashes for names.
fn gather_orphans(index: &Index, scan: &Scan) -> Result<Option<Id>> {
    let mut named = reachable(index)?;
    let orphans = scan.listings.iter().filter(|id| !named.contains(&Part::Bytes(**id)));
    let mut folders: HashMap<Digest, Listing> = orphans.map(|id| (*id, index.cached_listing(id))).collect();
    folders.retain(|_, listing| !is_top(listing));
    for (_, node) in folders.values().flatten() {
        named.extend(node.part().or(node.listing().copied().map(Part::Bytes)));
    }
    let mut found = Listing::new();
    let mut add = |part: Part, stat: Stat, body: Body| {
        if named.insert(part) {
            found.push((OsString::from(hex::encode(part.bytes())), Node::new(stat, body)));
        }
    };
    let of_folder = Stat { mode: FOLDER_MODE, ..Stat::default() };
    for listing in folders.into_keys() {
        add(Part::Bytes(listing), of_folder, Body::Folder { listing, partial: false });
    }
    for digest in &scan.files {
        let mut counter = Counter(0);
        if index.stream(digest, &mut counter).is_ok() {
            add(
                Part::Bytes(*digest),
                Stat { size: counter.0, mode: sys::PLAIN_MODE, ..Stat::default() },
                Body::Stored(*digest),
            );
        }
    }
    for (path, part) in
        index.stores()?.iter().flat_map(|store| Area::ALL.into_iter().flat_map(|area| store.files(area)))
    {
        let stat = sys::look(&path).at(&path)?.stat;
        match part {
            Part::Bytes(digest) => add(part, stat, Body::Stored(digest)),
            Part::Link(key) if path.extension() == Some(WORKING_FILE.as_ref()) => {
                add(part, stat, Body::Linked(key, Reason::Damaged))
            }
            Part::Link(_) => {}
        }
    }
    if found.is_empty() {
        return Ok(None);
    }

    found.sort_by(|one, other| one.0.cmp(&other.0));
    let workspace = crate::scope::resolve(&index.dir().with_file_name(FOUND_FOLDER));
    let writer = Writer::new(index, index.default_store());
    let mut top = rewrite::put_listing(&writer, &found)?;
    for (height, name) in Vec::from_iter(snapshot::names(&workspace)).into_iter().rev().enumerate() {
        let folder = Node::new(of_folder, Body::Folder { listing: top, partial: height > 0 });
        top = rewrite::put_listing(&writer, &vec![(name, folder)])?;
    }
    writer.commit(|sql| add_checkpoint(sql, &workspace, &top)).map(Some)
}

struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
