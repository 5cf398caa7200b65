//! Turns a finished call's checkpoint into its receipt.

use std::path::Path;

use base::messages::one_line;

use super::checkpoint::Ended;
use super::index::{self, Index};
use super::loss::Survivors;
use super::node::{Body, Node};
use super::snapshot::{self, Difference, Snapshot};
use super::store::Content;
use super::{Change, Checkpoint, Entry, Id, Reason, Receipt, Result, Vault, codec, git_state, pins};

const LOST_EXAMPLES: usize = 3;

impl Vault {
    /// Looks at the same paths again, and records the difference.
    pub fn finish(&self, checkpoint: Checkpoint) -> Result<Receipt> {
        let index = self.index()?;
        let id = checkpoint.id;
        let subject = &checkpoint.subject;
        let Ended { before, after } = self.capture_after(&index, &checkpoint)?;
        let _shared = self.share()?;
        let comparison = snapshot::compare(&index, &before, &after)?;
        let content = Content::new(&index)?;
        let giving_back = subject.origin.gives_back();
        let mut survivors = Survivors::new(&content, &comparison.differences, &subject.doomed);
        // Objects come and go as git packs them, which tells a reader nothing.
        let is_object = |difference: &&Difference| difference.node().git && pins::extension(&difference.path).is_some();
        let entry = |difference: &Difference| Entry {
            id: 0,
            path: difference.path.clone(),
            change: difference.change(),
            bytes: difference.node().stat.size,
            lost: !giving_back && survivors.is_lost(difference),
            folder: difference.node().is_folder(),
            git: difference.node().git,
            regenerable: difference.node().regenerable,
            moved: difference.change() == Change::Appeared && (giving_back || survivors.was_there(difference.node())),
            uncovered: difference.before.as_ref().and_then(|node| earlier_gap(&content, &difference.path, node)),
        };
        let (objects, others): (Vec<_>, Vec<_>) = comparison.differences.iter().partition(is_object);
        let vanished_objects = objects.into_iter().filter(|object| object.before.is_some());
        let mut entries: Vec<Entry> = others.into_iter().chain(vanished_objects).map(entry).collect();
        entries.sort_by_key(|entry| (!entry.lost, entry.git, entry.folder, entry.regenerable));

        let mut receipt = Receipt { id, uncovered: comparison.unknown.clone(), ..Receipt::default() };
        entries.iter().for_each(|entry| receipt.count(entry, &subject.workspace));
        let mut earlier = Snapshot::new(&index, before);
        receipt.lost_history =
            !giving_back && git_state::lost_history(&mut earlier, &content, &comparison.differences, &subject.doomed)?;
        (receipt.overlapped, receipt.overlapped_other_session) = self.overlaps(&index, id, &subject.workspace)?;
        save(&index, &receipt, &entries)?;
        self.release(&index, id, checkpoint.running);
        Ok(receipt)
    }

    /// Whether another call, and whether a call of another session, ran in an overlapping workspace meanwhile.
    fn overlaps(&self, index: &Index, id: Id, workspace: &Path) -> Result<(bool, bool)> {
        let query = "SELECT other.id, other.workspace, other.ended IS NULL, other.session IS NOT own.session
            FROM checkpoints own, checkpoints other
            WHERE own.id = ? AND other.id != own.id AND (other.ended IS NULL OR other.ended > own.began)";
        let mut others: Vec<(Id, _, bool, bool)> = index
            .rows(query, [id], |row| Ok((row.get(0)?, index::get_path(row, "workspace")?, row.get(2)?, row.get(3)?)))?;
        others.retain(|(other, dir, open, _)| {
            (dir.starts_with(workspace) || workspace.starts_with(dir)) && (!open || self.is_running(*other))
        });
        Ok((!others.is_empty(), others.iter().any(|(.., other_session)| *other_session)))
    }
}

impl Receipt {
    fn count(&mut self, entry: &Entry, workspace: &Path) {
        self.entries += 1;
        match entry.change {
            _ if entry.git || entry.folder => {}
            Change::Vanished => self.vanished += 1,
            Change::Changed => self.changed += 1,
            Change::Appeared => self.appeared += 1,
        }
        if entry.lost {
            (self.lost, self.lost_bytes) = (self.lost + 1, self.lost_bytes + entry.bytes);
            let shown = entry.path.strip_prefix(workspace).unwrap_or(&entry.path);
            if self.lost_examples.len() < LOST_EXAMPLES {
                self.lost_examples.push(one_line(&shown.to_string_lossy()));
            }
        }
        if let Some(reason) = entry.uncovered.filter(|_| !entry.regenerable) {
            self.uncovered.add(&entry.path, reason);
        }
    }
}

fn earlier_gap(content: &Content, path: &Path, node: &Node) -> Option<Reason> {
    if matches!(node.body, Body::Linked(..)) { content.lacks(path, node) } else { node.skipped() }
}

fn save(index: &Index, receipt: &Receipt, entries: &[Entry]) -> Result<()> {
    let mut sql = index.sql();
    let transaction = index::write(&mut sql)?;
    let row = (index::json(receipt), receipt.has_loss(), entries.len() as i64, receipt.id);
    transaction.execute("UPDATE checkpoints SET receipt = ?, loss = ?, entries = ? WHERE id = ?", row)?;
    for (id, entry) in (0_u32..).zip(entries) {
        let flags = codec::pack([entry.lost, entry.folder, entry.git, entry.regenerable, entry.moved]);
        let path = index::path_blob(&entry.path);
        let reason = entry.uncovered.map(|reason| reason as u8);
        let is_only_copy = entry.lost || (entry.git && receipt.lost_history);
        let worth = if is_only_copy { 2 } else { u8::from(!entry.regenerable && entry.change != Change::Appeared) };
        let row = (receipt.id, id, path, entry.change as u8, entry.bytes as i64, flags, reason, worth);
        transaction.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, 0, 0)")?.execute(row)?;
    }
    Ok(transaction.commit()?)
}

pub(crate) fn read_entry(row: &rusqlite::Row) -> rusqlite::Result<Entry> {
    let [lost, folder, git, regenerable, moved] = codec::unpack(row.get("flags")?);
    let change = match row.get("change")? {
        0 => Change::Vanished,
        1 => Change::Changed,
        _ => Change::Appeared,
    };
    let uncovered = row.get::<_, Option<u8>>("uncovered")?.and_then(|code| Reason::from_code(code.into()));
    let id = row.get("id")?;
    let path = index::get_path(row, "path")?;
    let bytes = index::get_count(row, "bytes")?;
    Ok(Entry { id, path, change, bytes, lost, folder, git, regenerable, moved, uncovered })
}
