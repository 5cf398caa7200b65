//! Turns a finished call's checkpoint into its receipt.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use base::messages::one_line;
use base::replaceable::{Replaceable, UserDirs};
use rusqlite::{Connection, named_params};

use super::authorship::{Attribution, Claim, Ownership};
use super::checkpoint::Ended;
use super::index::{self, Index};
use super::loss::{Fate, Fates};
use super::node::{Body, Digest, Node};
use super::record::EXAMPLES;
use super::snapshot::{self, Difference, Snapshot};
use super::store::Content;
use super::tables::{self, Source, Tables};
use super::{
    Author, Change, Checkpoint, Entry, GitLoss, Id, Intent, Origin, Reason, Receipt, Record, Result, Vault, codec,
    database, git_loss, pins,
};

/// What retention goes by. The numbers are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worth {
    /// Nothing, guessed build output, or the agent's mid-turn version.
    Passing = 0,
    /// A version that the person had, and that was edited or is still elsewhere.
    Earlier = 1,
    /// A loss, or what an undo replaced.
    OnlyCopy = 2,
}

/// An entry with what only the index keeps of it.
struct Rated {
    entry: Entry,
    /// Of the earlier version.
    worth: Worth,
    /// Of the later version.
    ownership: Ownership,
}

/// What is known of a call beside its row.
struct Circumstances<'a> {
    doomed: &'a HashSet<PathBuf>,
    user_dirs: &'a UserDirs,
    intent: Intent,
    interrupted: bool,
    /// What an earlier receipt found, when the repository was as the call had left it.
    lost_in_git: Option<Vec<GitLoss>>,
}

impl Vault {
    /// Looks at the same paths again, and records the difference.
    pub fn finish(&self, checkpoint: Checkpoint) -> Result<Receipt> {
        self.conclude(&self.index()?, checkpoint, false)
    }

    pub(crate) fn conclude(&self, index: &Index, checkpoint: Checkpoint, interrupted: bool) -> Result<Receipt> {
        let ended = self.capture_after(index, &checkpoint)?;
        let _in_use = self.use_content()?;
        let subject = &checkpoint.subject;
        let circumstances = Circumstances {
            doomed: &subject.doomed,
            user_dirs: &subject.user_dirs,
            intent: index.intent(checkpoint.id)?.unwrap_or_default(),
            interrupted,
            lost_in_git: None,
        };
        let receipt = self.write_receipt(index, checkpoint.id, &ended, &circumstances)?;
        self.release(index, checkpoint.id, checkpoint.running);
        Ok(receipt)
    }

    /// Writes the entries of a call again from its snapshots, after the index was lost.
    pub(crate) fn rebuild_receipt(&self, index: &Index, id: Id) -> Result<()> {
        let (before, after) = index.snapshots(id)?;
        let Some((known, after)) = index.record(id)?.receipt.zip(after) else { return Ok(()) };
        let circumstances = Circumstances {
            doomed: &HashSet::new(),
            user_dirs: &UserDirs::of_this_process(),
            intent: Intent { background: known.background, ..Intent::default() },
            interrupted: known.interrupted,
            lost_in_git: (!known.lost_in_git.is_empty() || !known.lost_history).then_some(known.lost_in_git),
        };
        index.sql().execute("DELETE FROM entries WHERE checkpoint = ?", [id])?;
        self.write_receipt(index, id, &Ended { before, after }, &circumstances).map(drop)
    }

    fn write_receipt(&self, index: &Index, id: Id, ended: &Ended, circumstances: &Circumstances) -> Result<Receipt> {
        let record = &index.record(id)?;
        let Ended { before, after } = *ended;
        let intent = &circumstances.intent;
        let bystanders = &self.bystanders(index, record)?;
        let content = &Content::new(index)?;
        let mut snapshot = Snapshot::unset(index);
        let comparison = snapshot::compare(index, &before, &after)?;
        let mut differences = comparison.differences;
        let tables = Tables::new(content, &self.dir);
        let databases =
            compare_databases(content, &tables, &mut snapshot, ended, circumstances.doomed, &mut differences)?;

        let rewritten = differences.iter().filter_map(|one| one.rewritten_file().filter(|_| intent.names(&one.path)));
        let interrupted = circumstances.interrupted;
        let attribution =
            Attribution { index, record, intent, bystanders, rewritten: rewritten.collect(), interrupted };
        let mut rater = Rater {
            fates: Fates::new(index, content, record, intent, circumstances.doomed, &differences),
            scratch: Replaceable::new(&self.settings.overrides, &record.workspace, circumstances.user_dirs),
            attribution: &attribution,
            content,
            snapshot,
            before,
            databases,
            sole_copies: Vec::new(),
        };
        let mut rated = Vec::new();
        let mut in_git = Vec::new();
        for difference in &differences {
            // Objects come and go as git packs them, which tells a reader nothing.
            let is_new_object = difference.before.is_none() && is_object(difference);
            if is_new_object {
                continue;
            }
            let Some(one) = rater.rate_unless_claimed(difference)? else { continue };
            if one.entry.git && one.entry.author != Author::Person && !record.origin.gives_back() {
                in_git.push(difference);
            }
            rated.push(one);
        }
        let call = git_loss::CallInGit { before, after, changed: &in_git, all: &differences };
        let lost_in_git = match &circumstances.lost_in_git {
            Some(known) => known.clone(),
            None => git_loss::find(&mut rater.snapshot, content, &call, circumstances.doomed)?,
        };
        let is_part_of_loss = |path: &Path| {
            lost_in_git.iter().any(|loss| path.starts_with(&loss.git_dir))
                || database::owner(path).is_some_and(|database| rater.databases.get(&database) == Some(&true))
        };
        for one in rated.iter_mut().filter(|one| one.entry.change != Change::Appeared) {
            if is_part_of_loss(&one.entry.path) {
                one.worth = Worth::OnlyCopy;
            }
        }
        rated.sort_by_key(|Rated { entry, .. }| {
            (!entry.lost, entry.lost && entry.uncovered.is_none(), entry.git, entry.folder, entry.regenerable)
        });

        let mut receipt = Receipt {
            id,
            uncovered: comparison.unknown,
            lost_history: !lost_in_git.is_empty(),
            lost_in_git,
            overlapped: !bystanders.is_empty(),
            overlapped_other_session: bystanders.iter().any(|other| other.is_other_session),
            background: intent.background,
            interrupted: circumstances.interrupted,
            ..Receipt::default()
        };
        rated.iter().for_each(|one| receipt.count(&one.entry, &record.workspace));
        let sightings = sightings(index, record, before)?;

        index.commit(|transaction| {
            save(transaction, &receipt, &rated)?;
            for copy in &rater.sole_copies {
                let disown = "UPDATE entries SET own_file = 0, fresh = 0
                WHERE path = ?1 AND checkpoint = (SELECT max(checkpoint) FROM entries WHERE path = ?1)";
                transaction.prepare_cached(disown)?.execute([index::path_blob(copy)])?;
            }
            for (earlier, path) in sightings {
                let insert = "INSERT OR REPLACE INTO sightings (path, checkpoint, earlier, author) VALUES (?, ?, ?, ?)";
                let author = attribution.author_between_calls(&path) as u8;
                transaction.prepare_cached(insert)?.execute((index::path_blob(&path), id, earlier, author))?;
            }
            Ok(())
        })?;
        Ok(receipt)
    }
}

fn is_object(difference: &Difference) -> bool {
    difference.node().git && pins::extension(&difference.path).is_some()
}

/// The databases that changed and are still there, each with whether it has lost rows. One that lost them in its
/// journal alone is added to `differences`.
fn compare_databases(
    content: &Content,
    tables: &Tables,
    snapshot: &mut Snapshot,
    &Ended { before, after }: &Ended,
    doomed: &HashSet<PathBuf>,
    differences: &mut Vec<Difference>,
) -> Result<HashMap<PathBuf, bool>> {
    let candidate = |difference: &Difference| match database::owner(&difference.path) {
        Some(database) => database::is_content(&difference.path).then_some(database),
        None => {
            let is_likely =
                difference.after.is_some() && difference.before.as_ref().is_some_and(database::has_whole_pages);
            is_likely.then(|| difference.path.clone())
        }
    };
    let mut databases = HashMap::new();
    for path in differences.iter().filter_map(candidate).collect::<BTreeSet<_>>() {
        let members = tables::members(&path);
        let earlier = snapshot.at(before).get_each(&members)?;
        let later = snapshot.at(after).get_each(&members)?;
        let (Some(was), Some(is)) = (&earlier[0], &later[0]) else { continue };
        if was.regenerable || !tables::is_database(content, &path, was) {
            continue;
        }
        let counted = tables.rows(&path, Source::Held(&earlier));
        let Some((had, has)) = counted.and_then(|had| Some((had, tables.rows(&path, Source::Held(&later))?))) else {
            continue;
        };
        let has_lost = had.are_lost_in(&has) || (doomed.contains(&path) && had.are_replaced_in(&has));
        if has_lost && let Err(place) = differences.binary_search_by(|known| known.path.cmp(&path)) {
            let unchanged = Difference { path: path.clone(), before: Some(was.clone()), after: Some(is.clone()) };
            differences.insert(place, unchanged);
        }
        databases.insert(path, has_lost);
    }
    Ok(databases)
}

struct Rater<'a> {
    attribution: &'a Attribution<'a>,
    content: &'a Content,
    fates: Fates<'a>,
    scratch: Replaceable<'a>,
    snapshot: Snapshot<'a>,
    before: Digest,
    /// With whether each has lost rows.
    databases: HashMap<PathBuf, bool>,
    /// Files that the agent made, and that now hold the only copy of something that the person had.
    sole_copies: Vec<PathBuf>,
}

impl Rater<'_> {
    /// `None` if a call that ran meanwhile has answered for it.
    fn rate_unless_claimed(&mut self, difference: &Difference) -> Result<Option<Rated>> {
        Ok(match self.attribution.claim(&mut self.snapshot, difference)? {
            Claim::Whole => None,
            Claim::Nothing => Some(self.rate(difference)?),
            Claim::LaterVersion => Some(self.rate(difference)?).filter(|one| one.entry.lost).map(|one| Rated {
                entry: Entry { author: Author::Unknown, ..one.entry },
                ownership: Ownership::default(),
                ..one
            }),
        })
    }

    fn rate(&mut self, difference: &Difference) -> Result<Rated> {
        let path = &difference.path;
        let node = difference.node();
        let gives_back = self.attribution.record.origin.gives_back();
        let mut author = self.attribution.author(difference);
        let is_work = !node.git && !gives_back;
        let inherited = if is_work { self.inherited(path)? } else { Ownership::default() };
        let fate = if is_work && !inherited.fresh { self.fate(difference)? } else { Fate::Edited };
        let is_gone = matches!(fate, Fate::Gone { .. });
        if self.attribution.leaves_time_for_edits() && author == Author::Agent && difference.after.is_some() && !is_gone
        {
            author = Author::Unknown;
        }
        let worth = match &difference.before {
            None => Worth::Passing,
            Some(_) if gives_back || is_gone => Worth::OnlyCopy,
            Some(before) if inherited.fresh || before.regenerable => Worth::Passing,
            Some(_) => Worth::Earlier,
        };
        let source = self.fates.source_of(difference);
        let is_new = difference.before.is_none() && source.is_none() && !gives_back;
        let is_from_outside = is_new && !self.fates.had_file(node) && self.attribution.predates_turn(path, node)?;
        let ownership = match source {
            _ if !is_work || author != Author::Agent || difference.after.is_none() => Ownership::default(),
            _ if is_from_outside => Ownership::default(),
            // A draft that is moved over a file may carry that file's content.
            Some(source) => self.inherited(source)?.and(self.handed_on(difference, inherited, &fate)),
            None => self.handed_on(difference, inherited, &fate),
        };
        if let Fate::LivesOnIn(copy) = fate {
            self.sole_copies.push(copy);
        }
        let entry = Entry {
            id: 0,
            path: path.clone(),
            change: difference.change(),
            author,
            bytes: node.stat.size,
            lost: is_gone && author != Author::Person,
            folder: node.is_folder(),
            git: node.git,
            regenerable: node.regenerable,
            moved: difference.change() == Change::Appeared && (gives_back || source.is_some() || is_from_outside),
            uncovered: match &difference.before {
                Some(before) => earlier_gap(self.content, path, before),
                None => is_from_outside.then_some(Reason::Outside),
            },
        };
        Ok(Rated { entry, worth, ownership })
    }

    /// Of the version that the call found at `path`. A database is the agent's alone only if its journal is too.
    fn inherited(&mut self, path: &Path) -> Result<Ownership> {
        let Some(found) = self.snapshot.at(self.before).get(path)?.filter(|node| !node.is_folder()) else {
            return Ok(Ownership::default());
        };
        let mut ownership = self.attribution.inherited(&mut self.snapshot, path, &found)?;
        let may_be_database = ownership != Ownership::default() && database::has_whole_pages(&found);
        for journal in database::sidecars(path).filter(|sidecar| may_be_database && database::is_content(sidecar)) {
            if let Some(found) = self.snapshot.at(self.before).get(&journal)?.filter(|node| node.stat.size > 0) {
                ownership = ownership.and(self.attribution.inherited(&mut self.snapshot, &journal, &found)?);
            }
        }
        Ok(ownership)
    }

    fn fate(&mut self, difference: &Difference) -> Result<Fate> {
        let path = &difference.path;
        let Some(before) = &difference.before else { return Ok(Fate::Edited) };
        if let Some(database) = database::owner(path)
            && let Some(node) = self.snapshot.at(self.before).get(&database)?
            && tables::is_database(self.content, &database, &node)
        {
            return Ok(Fate::Edited);
        }
        let fate = match self.databases.get(path) {
            Some(true) => self.fates.of_emptied(path, before)?,
            Some(false) => Fate::Edited,
            None => self.fates.of(difference)?,
        };
        // A file tool's checkpoint also holds what it is asked to in a scratch folder.
        let is_scratch = || {
            self.attribution.record.origin == Origin::Paths
                && path.parent().is_some_and(|dir| self.scratch.within_tree(dir))
        };
        Ok(if matches!(fate, Fate::Gone { .. }) && is_scratch() { Fate::Survives } else { fate })
    }

    /// Of a version that the agent wrote.
    fn handed_on(&mut self, difference: &Difference, inherited: Ownership, fate: &Fate) -> Ownership {
        let Some(before) = &difference.before else { return Ownership { own_file: true, fresh: true } };
        let carries_nothing = *fate == Fate::Gone { traces: false }
            || (before.stat.size == 0 && !before.is_folder())
            || (!inherited.fresh && self.fates.is_committed(&difference.path, before));
        Ownership { own_file: inherited.own_file, fresh: inherited.fresh || carries_nothing }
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
            self.lost += 1;
            self.lost_bytes += entry.bytes;
            let shown = entry.path.strip_prefix(workspace).unwrap_or(&entry.path);
            if self.lost_examples.len() < EXAMPLES {
                self.lost_examples.push(one_line(&shown.to_string_lossy()));
            }
        }
        if let Some(reason) = entry.uncovered.filter(|_| !entry.regenerable && entry.change != Change::Appeared) {
            self.uncovered.add(&entry.path, reason);
        }
    }
}

/// The files of the workspace that this checkpoint found otherwise than the last one left them, each with that one's id.
fn sightings(index: &Index, record: &Record, before: Digest) -> Result<Vec<(Id, PathBuf)>> {
    if record.origin != Origin::Workspace {
        return Ok(Vec::new());
    }
    let query = "SELECT id, after FROM checkpoints WHERE workspace = ? AND origin = ? AND id < ? AND after IS NOT NULL
        ORDER BY id DESC LIMIT 1";
    let parameters = (index::path_blob(&record.workspace), index::json(&Origin::Workspace), record.id);
    let last =
        index.rows(query, parameters, |row| Ok((row.get::<_, Id>("id")?, row.get::<_, Digest>("after")?)))?.pop();
    let Some((earlier, left)) = last.filter(|(_, left)| *left != before) else { return Ok(Vec::new()) };
    // They only add to a file's history, so an earlier snapshot that is damaged must not cost this call its receipt.
    let differences = snapshot::compare_within(index, &record.workspace, left, before).unwrap_or_default();
    let is_work = |node: &Node| !node.git && !node.is_folder() && !node.regenerable;
    Ok(differences.into_iter().filter(|one| is_work(one.node())).map(|one| (earlier, one.path)).collect())
}

fn earlier_gap(content: &Content, path: &Path, node: &Node) -> Option<Reason> {
    if matches!(node.body, Body::Linked(..)) { content.lacks(path, node) } else { node.skipped() }
}

fn save(sql: &Connection, receipt: &Receipt, rated: &[Rated]) -> Result<()> {
    let update = "UPDATE checkpoints SET receipt = ?, loss = ?, entries = ?, intent = NULL WHERE id = ?";
    sql.prepare_cached(update)?.execute((index::json(receipt), receipt.has_loss(), rated.len() as i64, receipt.id))?;
    let mut insert = sql.prepare_cached(
        "INSERT INTO entries (checkpoint, id, path, change, bytes, flags, uncovered, author, worth, own_file, fresh)
        VALUES (:checkpoint, :id, :path, :change, :bytes, :flags, :uncovered, :author, :worth, :own_file, :fresh)",
    )?;
    for (id, Rated { entry, worth, ownership }) in (0_u32..).zip(rated) {
        insert.execute(named_params! {
            ":checkpoint": receipt.id,
            ":id": id,
            ":path": index::path_blob(&entry.path),
            ":change": entry.change as u8,
            ":bytes": entry.bytes as i64,
            ":flags": codec::pack([entry.lost, entry.folder, entry.git, entry.regenerable, entry.moved]),
            ":uncovered": entry.uncovered.map(|reason| reason as u8),
            ":author": entry.author as u8,
            ":worth": *worth as u8,
            ":own_file": ownership.own_file,
            ":fresh": ownership.fresh,
        })?;
    }
    Ok(())
}
