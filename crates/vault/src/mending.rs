//! What is still missing, and what is back. The disk is asked; records of undos are never counted.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::messages::{Text, one_line};
use serde::Serialize;

use super::index::Index;
use super::likeness::{self, Pieces};
use super::loss::MOST;
use super::node;
use super::record::{EXAMPLES, describe_files, describe_git};
use super::snapshot::Snapshot;
use super::store::{self, Content};
use super::tables::{self, Source, Tables};
use super::{
    Author, Change, Entry, GitLoss, GitLossKind, Id, Moment, Query, Reason, Record, Result, Selection, Vault, disk,
    git_loss, shown,
};

/// How many receipts with a loss are read at a time.
const PAGE: u32 = 20;

/// A lost file that is still missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OpenLoss {
    pub call: Id,
    #[serde(serialize_with = "base::paths::serialize")]
    pub path: PathBuf,
    pub bytes: u64,
    /// Why it cannot be brought back.
    pub uncovered: Option<Reason>,
    /// The person may have written what is there now, so an undo leaves it and only a restore replaces it.
    #[serde(rename = "needsRestore")]
    pub needs_restore: bool,
}

/// The losses of some calls, as they stand now.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Losses {
    /// Those that cannot be brought back come first.
    pub open: Vec<OpenLoss>,
    /// How many lost files are back.
    pub mended: u64,
    #[serde(rename = "openInGit")]
    pub open_in_git: Vec<(Id, GitLoss)>,
}

/// How much of what a call did to files is as it was before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TakenBack {
    pub files: u64,
    pub back: u64,
    /// The first few that are not.
    pub remaining: Vec<String>,
}

impl Losses {
    pub fn is_mended(&self) -> bool {
        self.open.is_empty() && self.open_in_git.is_empty()
    }

    /// The calls whose undo would bring something back, oldest first.
    pub fn mendable_calls(&self) -> Vec<Id> {
        let files =
            self.open.iter().filter(|loss| loss.uncovered.is_none() && !loss.needs_restore).map(|loss| loss.call);
        let calls: std::collections::BTreeSet<Id> = files.chain(self.open_in_git.iter().map(|(id, _)| *id)).collect();
        calls.into_iter().collect()
    }

    /// What cannot be brought back, with the reason, or `None` if there is nothing of the kind.
    pub fn describe_unrecoverable(&self, workspace: &Path) -> Option<Text> {
        let reason = self.open.first()?.uncovered?;
        let files = self.describe_files(workspace, |loss| loss.uncovered.is_some())?;
        Some(text!(vault::path_because, path = files, reason = reason.describe()))
    }

    /// What is missing and can be brought back.
    pub fn describe_recoverable(&self, workspace: &Path) -> Option<Text> {
        let in_git: Vec<GitLoss> = self.open_in_git.iter().map(|(_, loss)| loss.clone()).collect();
        let files = self.describe_files(workspace, |loss| loss.uncovered.is_none());
        let parts: Vec<Text> = files.into_iter().chain(describe_git(&in_git)).collect();
        (!parts.is_empty()).then(|| Text::join(parts, text!(vault::separator)))
    }

    fn describe_files(&self, workspace: &Path, is_meant: impl Fn(&&OpenLoss) -> bool) -> Option<Text> {
        let files: Vec<&OpenLoss> = self.open.iter().filter(is_meant).collect();
        let name = |loss: &&OpenLoss| one_line(&shown(&loss.path, workspace).to_string_lossy());
        let examples: Vec<String> = files.iter().take(EXAMPLES).map(name).collect();
        let bytes = files.iter().map(|loss| loss.bytes).sum();
        (!files.is_empty()).then(|| describe_files(files.len() as u64, bytes, &examples))
    }
}

impl Vault {
    /// A file that several of `calls` lost counts once.
    pub fn losses(&self, calls: &[Record]) -> Result<Losses> {
        let index = self.index()?;
        let content = Content::new(&index)?;
        let mut losses = Losses::default();
        let mut counted = HashSet::new();
        for record in calls.iter().filter(|record| record.receipt.as_ref().is_some_and(|receipt| receipt.has_loss())) {
            let mut comparer = self.comparer(&index, &content, record.id)?;
            for entry in index.lost_entries(record.id)? {
                if !counted.insert(entry.path.clone()) {
                    continue;
                }
                if comparer.is_back(&entry)? {
                    losses.mended += 1;
                } else {
                    let uncovered = comparer.lacks(&entry)?;
                    let needs_restore = entry.author != Author::Agent && entry.change != Change::Vanished;
                    losses.open.push(OpenLoss {
                        call: record.id,
                        path: entry.path,
                        bytes: entry.bytes,
                        uncovered,
                        needs_restore,
                    });
                }
            }
            losses.open_in_git.extend(self.open_in_git(record)?.into_iter().map(|loss| (record.id, loss)));
        }
        losses.open.sort_by_key(|loss| loss.uncovered.is_none());
        Ok(losses)
    }

    /// What `undo` reverses by default: the latest call among these with a loss that is open and can be mended.
    pub fn latest_loss(&self, among: &Query) -> Result<Option<Record>> {
        let mut query = Query { lost: true, limit: Some(PAGE), ..*among };
        loop {
            let page = self.list(&query)?;
            let Some(oldest) = page.last() else { return Ok(None) };
            query.before = Some(oldest.id);
            for record in page {
                if !self.losses(std::slice::from_ref(&record))?.mendable_calls().is_empty() {
                    return Ok(Some(record));
                }
            }
        }
    }

    /// For each of these entries of one receipt: whether its loss is mended, or else whether it is as it was before.
    pub fn are_back(&self, id: Id, entries: &[Entry]) -> Result<Vec<bool>> {
        let index = self.index()?;
        let content = Content::new(&index)?;
        let mut comparer = self.comparer(&index, &content, id)?;
        entries.iter().map(|entry| comparer.is_back(entry)).collect()
    }

    /// Whether a later undo, rewind or restore touched a path of that receipt. Ordinary work can put a file back too.
    pub fn was_gone_back_on(&self, id: Id) -> Result<bool> {
        let query = "SELECT 1 FROM entries own CROSS JOIN entries theirs CROSS JOIN checkpoints later
            WHERE own.checkpoint = ?1 AND theirs.path = own.path AND theirs.checkpoint > ?1
            AND later.id = theirs.checkpoint AND later.origin ->> 'of' IS NOT NULL LIMIT 1";
        Ok(!self.index()?.rows(query, [id], |_| Ok(()))?.is_empty())
    }

    /// Of the files that an undo of `record` is about.
    pub fn taken_back(&self, record: &Record) -> Result<TakenBack> {
        let mut entries = self.index()?.all_entries(record.id)?;
        let is_its_doing = |entry: &Entry| {
            record.origin.gives_back() || entry.lost || (entry.author == Author::Agent && !entry.regenerable)
        };
        let is_journal = |entry: &Entry| super::database::owner(&entry.path).is_some_and(|database| database.is_file());
        entries.retain(|entry| !entry.git && !entry.folder && is_its_doing(entry) && !is_journal(entry));
        let are_back = self.are_back(record.id, &entries)?;
        let remaining: Vec<&Entry> =
            entries.iter().zip(are_back).filter(|(_, back)| !back).map(|(entry, _)| entry).collect();
        let name = |entry: &&Entry| one_line(&shown(&entry.path, &record.workspace).to_string_lossy());
        Ok(TakenBack {
            files: entries.len() as u64,
            back: (entries.len() - remaining.len()) as u64,
            remaining: remaining.iter().take(EXAMPLES).map(name).collect(),
        })
    }

    fn open_in_git(&self, record: &Record) -> Result<Vec<GitLoss>> {
        let Some(receipt) = record.receipt.as_ref().filter(|receipt| receipt.lost_history) else {
            return Ok(Vec::new());
        };
        let would_change_git = || {
            Ok::<_, super::Error>(self.plan_undo(record.id, &Selection::default())?.steps.iter().any(|step| step.git))
        };
        if receipt.lost_in_git.is_empty() {
            let unnamed =
                GitLoss { kind: GitLossKind::Other, git_dir: PathBuf::new(), name: String::new(), commit: None };
            return Ok(Vec::from_iter(would_change_git()?.then_some(unnamed)));
        }
        let mut open = Vec::new();
        for loss in &receipt.lost_in_git {
            if git_loss::is_open(loss).map_or_else(would_change_git, Ok)? {
                open.push(loss.clone());
            }
        }
        Ok(open)
    }

    fn comparer<'a>(&self, index: &'a Index, content: &'a Content, id: Id) -> Result<Comparer<'a>> {
        Ok(Comparer {
            content,
            tables: Tables::new(content, &self.dir),
            before: Snapshot::new(index, index.snapshot_at(id.into())?),
            after: Snapshot::new(index, index.snapshot_at(Moment::after(id))?),
        })
    }
}

/// Compares the entries of one receipt with the disk.
struct Comparer<'a> {
    content: &'a Content,
    tables: Tables<'a>,
    before: Snapshot<'a>,
    after: Snapshot<'a>,
}

impl Comparer<'_> {
    fn lacks(&mut self, entry: &Entry) -> Result<Option<Reason>> {
        let node = self.before.locate(&entry.path)?;
        Ok(node.map_or_else(Some, |node| self.content.lacks(&entry.path, &node)))
    }

    /// A loss stays mended when the file is edited afterwards, as long as most of what had gone is there.
    fn is_back(&mut self, entry: &Entry) -> Result<bool> {
        let path = &entry.path;
        let before = self.before.get(path)?;
        let left = self.after.get(path)?;
        let now = disk::observe(path, &[before.as_ref(), left.as_ref()]);
        let (true, Some(before), Some(now)) = (entry.lost, &before, &now) else {
            return Ok(node::same_state(before.as_ref(), now.as_ref()));
        };
        if before.is_folder() {
            // Nothing is known of what it held.
            return Ok(std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()));
        }
        if tables::is_database(self.content, path, before) {
            let members = tables::members(path);
            let had = self.tables.rows(path, Source::Held(&self.before.get_each(&members)?));
            if let Some((had, has)) = had.and_then(|had| Some((had, self.tables.rows(path, Source::Disk)?))) {
                let left = self.tables.rows(path, Source::Held(&self.after.get_each(&members)?)).unwrap_or_default();
                return Ok(!had.are_lost_in(&has) && !had.without(&left).are_replaced_in(&has));
            }
        }
        // A file that was held by a link alone is known by its size and time.
        let is_same_unread = before.digest().is_none() && before.stat.same_version(&now.stat);
        let has_grown = || now.stat.size > before.stat.size && store::begins_as_sampled(path, before);
        if before.same_content(now) || is_same_unread || has_grown() {
            return Ok(true);
        }
        // Only the start of a large file is compared, which says nothing of a tail that is missing.
        let is_cut_short = likeness::is_sampled(before) && (now.stat.size as f32) < before.stat.size as f32 * MOST;
        if is_cut_short || left.as_ref().is_some_and(|left| left.same_content(now)) {
            return Ok(false);
        }
        let Some((had, has)) = Pieces::of_version(self.content, path, before).zip(likeness::searched_on_disk(path))
        else {
            return Ok(false);
        };
        let left = left.and_then(|left| likeness::searched(self.content, path, &left)).unwrap_or_default();
        let gone = had.without(&left);
        let still_gone = had.without(&has);
        Ok(match gone.total() {
            0 => likeness::contains(self.content, path, before, &has),
            total => still_gone.total() as f32 <= total as f32 * (1.0 - MOST),
        })
    }
}
