//! What retention has decided, and writing that to the index.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::messages::Text;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::index::{self, HOUR, Index};
use crate::node::{Digest, Part};
use crate::space::Demand;
use crate::{Change, Id, Reason, Result, rewrite};

const NAMED_IN_A_NOTICE: usize = 3;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Routine,
    /// The user has asked for space.
    Thorough,
    Room(&'a Demand),
    /// No limit is applied, and every byte that nothing names is erased.
    Forget,
}

/// What one call lost, and the vault gave up before its age.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DroppedLoss {
    pub id: Id,
    pub files: u64,
    pub bytes: u64,
    pub example: String,
}

impl DroppedLoss {
    pub fn describe_all(all: &[Self]) -> Option<Text> {
        let name = |loss: &Self| text!(vault::dropped_one, id = loss.id, path = Path::new(&loss.example));
        let more =
            (all.len() > NAMED_IN_A_NOTICE).then(|| text!(vault::dropped_more, count = all.len() - NAMED_IN_A_NOTICE));
        let examples = Text::join(all.iter().take(NAMED_IN_A_NOTICE).map(name).chain(more), text!(vault::separator));
        let count: u64 = all.iter().map(|loss| loss.files).sum();
        let size = ByteSize(all.iter().map(|loss| loss.bytes).sum());
        (count > 0).then(|| text!(vault::dropped, count = count, size = size, examples = examples))
    }
}

#[derive(Default)]
pub struct Decision {
    pub kept: HashSet<Part>,
    /// The links among them that count against no quota yet.
    pub spared: HashSet<Part>,
    /// What the vault should weigh at most once it is swept.
    pub goal: u64,
    pub has_running_calls: bool,
    pub evicted_checkpoints: Vec<Id>,
    pub dropped_losses: Vec<DroppedLoss>,
    pub evicted_caches: Vec<Digest>,
    pub dropped_entries: Vec<(Id, PathBuf)>,
    pub rewritten: Vec<Rewritten>,
    pub gone_changes: Vec<(Part, Option<Reason>)>,
}

/// A stat cache, less the copies that were given up.
pub struct Rewritten {
    /// The running call whose `before` it is.
    pub id: Option<Id>,
    pub old: Digest,
    pub new: Digest,
}

impl Decision {
    /// Makes the index forget what goes, durably, and leaves each of `audiences` a notice of the dropped losses.
    pub fn record(&self, index: &Index, audiences: &[String]) -> Result<()> {
        const NOTICES_LAST: i64 = 30 * 24 * HOUR;
        let now = index::now();
        index.commit_durably(|sql| {
            for id in &self.evicted_checkpoints {
                sql.prepare_cached("DELETE FROM checkpoints WHERE id = ?")?.execute([id])?;
            }
            for snapshot in &self.evicted_caches {
                sql.execute("DELETE FROM caches WHERE snapshot = ?", [snapshot])?;
            }
            for Rewritten { id, old, new } in &self.rewritten {
                match id {
                    Some(id) => drop(sql.execute("UPDATE checkpoints SET before = ? WHERE id = ?", (new, id))?),
                    None => rewrite::move_caches(sql, old, new)?,
                }
            }
            for (id, path) in &self.dropped_entries {
                let mark = "UPDATE entries SET uncovered = ? WHERE checkpoint = ? AND path = ? AND change != ?";
                let row = (Reason::Dropped as u8, id, index::path_blob(path), Change::Appeared as u8);
                sql.prepare_cached(mark)?.execute(row)?;
            }
            for (part, reason) in &self.gone_changes {
                match reason {
                    Some(reason) => sql
                        .prepare_cached("INSERT INTO gone (part, reason) VALUES (?, ?)")?
                        .execute((part.bytes(), *reason as u8))?,
                    None => sql.prepare_cached("DELETE FROM gone WHERE part = ?")?.execute([part.bytes()])?,
                };
            }
            sql.execute("DELETE FROM notices WHERE time < ?", [now - NOTICES_LAST])?;
            for dropped in &self.dropped_losses {
                for audience in audiences {
                    let insert = "INSERT INTO notices (audience, time, dropped) VALUES (?, ?, ?)";
                    sql.prepare_cached(insert)?.execute((audience, now, index::json(dropped)))?;
                }
            }
            Ok(sql.execute("UPDATE retention SET ran = ?, stopped = 0", [now]).map(drop)?)
        })
    }
}
