//! Plans the reversal of one call or of many: what the agent did goes, and what anybody else did stays.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::choice::Choice;
use super::git_state::{self, Repositories, ReversedGit};
use super::index::{self, Index};
use super::loss::identity;
use super::node::{self, Body, Digest, Node};
use super::plan::{Expect, Wish};
use super::planner::Planner;
use super::snapshot::{self, Difference, Snapshot};
use super::store::Content;
use super::tables::{self, Source, Tables};
use super::trail::{self, ReversedCall, State, Unit};
use super::{
    Author, Entry, Error, GitLossKind, Id, Obstacle, Origin, Reason, Record, Result, Rollback, Selection, Skipped,
    Vault, database, disk,
};

/// How many conflicts are traced to the call that caused them.
const MAX_TRACED: usize = 200;
/// How many times smaller than its content an archive is taken to be, at most.
const MAX_COMPRESSION: u64 = 100;
const NANOS_PER_MILLI: i64 = 1_000_000;

impl Vault {
    /// Reverses one receipt. Build output that the call made is left alone.
    pub fn plan_undo(&self, id: Id, selection: &Selection) -> Result<Rollback> {
        let index = self.index()?;
        self.plan_reversal(&index, Origin::Undo(id), &[&index.record(id)?], selection)
    }

    /// `records` are not empty.
    pub(crate) fn plan_reversal(
        &self,
        index: &Index,
        origin: Origin,
        records: &[&Record],
        selection: &Selection,
    ) -> Result<Rollback> {
        let first = records.iter().min_by_key(|record| record.id).expect("a reversal has a call");
        let content = &Content::new(index)?;
        let mut snapshot = Snapshot::unset(index);
        let is_undo = matches!(origin, Origin::Undo(_));
        let split =
            |record: &&Record| Ok((index.ended(record.id)?, split(index, content, record, is_undo, selection)?));
        let mut calls: Vec<(i64, ReversedCall)> = records.par_iter().map(split).collect::<Result<_>>()?;
        calls.sort_by_key(|(ended, _)| *ended);
        let mut calls: Vec<ReversedCall> = calls.into_iter().map(|(_, call)| call).collect();
        strand_possible_copies(&mut calls);
        let snapshots: Vec<Digest> = calls.iter().map(|call| call.before).collect();

        let repositories = Repositories::changed_by(&calls, &mut snapshot, content, selection.force)?;
        let ReversedGit { mut wishes, staying } = repositories.reverse(&mut calls, &mut snapshot)?;
        let tables = Tables::new(content, &self.dir);
        let databases = reverse_databases(content, &tables, &mut calls, &mut snapshot, selection.force)?;
        let mut context: Vec<PathBuf> = databases.iter().map(|wish| wish.path.clone()).collect();
        context.extend(repositories.context());
        wishes.extend(databases);
        let own = calls.iter_mut().flat_map(|call| std::mem::take(&mut call.own));
        wishes.extend(trail::single_wishes(own, selection.force));
        // What was not committed comes back all the same.
        let is_committed = |wish: &Wish| wish.want.as_ref().is_none_or(|want| matches!(want.body, Body::InGit(..)));
        for wish in wishes.iter_mut().filter(|wish| staying.contains(&wish.path) && is_committed(wish)) {
            wish.expect = Expect::Refused(Obstacle::Conflict);
        }
        repositories.attach_notes(&mut wishes);
        add_foreign(&mut wishes, calls);
        hold_unseen_moves(&mut wishes, first.time.as_millisecond().saturating_mul(NANOS_PER_MILLI));
        drop_regenerable(&mut wishes);

        let choice = Choice::narrow(&mut wishes, first.id, selection.paths, chosen_entries(index, first, selection)?)?;
        for common_dir in repositories.common_dirs() {
            git_state::add_pruned_objects(common_dir, &mut wishes, &snapshots, &mut snapshot, content)?;
        }
        let planner = Planner { content, selection, choice: &choice, forceful: selection.force };
        let (steps, mut skipped) = planner.plan(wishes);
        let last = records.iter().map(|record| record.id).max().unwrap_or(first.id);
        for conflict in skipped.iter_mut().filter(|one| one.obstacle == Obstacle::Conflict).take(MAX_TRACED) {
            conflict.later = later_call(index, &mut snapshot, conflict, last)?;
        }
        let undoes = (choice.is_everything() && !selection.only_missing).then_some(first.id);
        Ok(Rollback { origin, workspace: first.workspace.clone(), steps, skipped, undoes, context }.trimmed())
    }
}

impl Index {
    fn ended(&self, id: Id) -> Result<i64> {
        let ended =
            self.rows("SELECT ended FROM checkpoints WHERE id = ?", [id], |row| row.get::<_, Option<i64>>("ended"))?;
        ended.into_iter().flatten().next().ok_or(Error::NoReceipt(id))
    }
}

fn chosen_entries(index: &Index, record: &Record, selection: &Selection) -> Result<Vec<PathBuf>> {
    let mut entries =
        selection.entries.iter().map(|entry| index.entry(record.id, *entry)).collect::<Result<Vec<_>>>()?;
    // Git's state makes no sense without the files that went with it.
    let is_narrowed = selection.only_lost && record.receipt.as_ref().is_some_and(|receipt| !receipt.lost_history);
    if is_narrowed && entries.is_empty() && selection.paths.is_empty() {
        entries = index.lost_entries(record.id)?;
    }
    Ok(entries.into_iter().map(|entry| entry.path).collect())
}

/// Parts a call's differences into what is taken back and what is left.
fn split(
    index: &Index,
    content: &Content,
    record: &Record,
    is_undo: bool,
    selection: &Selection,
) -> Result<ReversedCall> {
    let (before, after) = index.snapshots(record.id)?;
    let after = after.ok_or(Error::NoReceipt(record.id))?;
    let entries = index.all_entries(record.id)?;
    let entries: HashMap<&Path, &Entry> = entries.iter().map(|entry| (entry.path.as_path(), entry)).collect();
    let git_losses = record.receipt.iter().flat_map(|receipt| &receipt.lost_in_git);
    let lost_repositories: Vec<&Path> =
        git_losses.filter(|loss| loss.kind == GitLossKind::Repository).map(|loss| loss.git_dir.as_path()).collect();
    let takes_all =
        selection.force || selection.only_missing || (record.origin.gives_back() && !record.is_unattended());
    let mut differences = snapshot::compare(index, &before, &after)?.differences;
    lend_content(&mut differences);
    let lost = differences.iter().filter(|one| !takes_all && entries.get(&*one.path).is_some_and(|entry| entry.lost));
    let unheld = lost.filter_map(|one| Some((one.node().stat.size, content.lacks(&one.path, one.node())?)));
    let lost_for_good = unheld.min_by_key(|(bytes, _)| *bytes);

    let mut call = ReversedCall {
        before,
        after,
        own: Vec::new(),
        foreign: Vec::new(),
        stranded: Vec::new(),
        lost_for_good,
        returns_vanished: is_undo,
    };
    for difference in differences {
        let entry = entries.get(difference.path.as_path());
        let node = difference.node();
        let is_new_output = entry.is_some_and(|entry| entry.regenerable && !entry.moved) && difference.before.is_none();
        if is_undo && is_new_output && !record.origin.gives_back() {
            continue;
        }
        let returns = is_undo
            && difference.after.is_none()
            && (!node.git || lost_repositories.iter().any(|dir| difference.path.starts_with(dir)));
        let is_own = match entry.map(|entry| entry.author) {
            Some(Author::Agent) => true,
            Some(author) => takes_all || (author == Author::Unknown && returns),
            // The process was killed between the last look and the receipt.
            None if record.receipt.is_none() => true,
            // New objects have no entries. They go only with a repository that goes.
            None => node.git && difference.before.is_none() && super::pins::extension(&difference.path).is_some(),
        };
        let is_made = difference.before.is_none() && is_own && !takes_all;
        if let Some(reason) = entry.and_then(|entry| entry.uncovered).filter(|_| is_made) {
            call.stranded.push((difference, reason));
        } else if is_own {
            call.own.push(difference);
        } else {
            call.foreign.push((difference, entry.map(|entry| entry.author)));
        }
    }
    Ok(call)
}

/// The files that a call made may be an archive of what it or a later call lost for good, or a copy on another disk.
fn strand_possible_copies(calls: &mut [ReversedCall]) {
    let mut smallest = None;
    for call in calls.iter_mut().rev() {
        smallest = smallest.into_iter().chain(call.lost_for_good).min_by_key(|(bytes, _)| *bytes);
        let Some((lost_bytes, reason)) = smallest else { continue };
        let moved: HashSet<_> = call.own.iter().filter_map(|one| one.before.as_ref()).map(identity).collect();
        let is_made = |one: &Difference| {
            let node = one.node();
            one.before.is_none() && !node.is_folder() && !node.git && !moved.contains(&identity(node))
        };
        let made_bytes: u64 = call.own.iter().filter(|one| is_made(one)).map(|one| one.node().stat.size).sum();
        if made_bytes >= lost_bytes / MAX_COMPRESSION {
            call.stranded.extend(call.own.extract_if(.., |one| is_made(one)).map(|one| (one, reason)));
        }
    }
}

/// A file that was not held under its old name is held under its new one, if the call only moved it.
fn lend_content(differences: &mut [Difference]) {
    let is_unheld = |node: &Node| node.skipped().is_some() && !node.is_folder();
    if !differences.iter().filter_map(|one| one.before.as_ref()).any(is_unheld) {
        return;
    }
    let later = differences.iter().filter_map(|one| one.after.as_ref()).filter(|node| node.digest().is_some());
    let held: HashMap<_, _> = later.map(|node| (identity(node), node.body.clone())).collect();
    for node in differences.iter_mut().filter_map(|one| one.before.as_mut()).filter(|node| is_unheld(node)) {
        if let Some(body) = held.get(&identity(node)) {
            node.body = body.clone();
        }
    }
}

/// Where something vanished that the vault never looked into, new files that are older than the call are likely to
/// be that, moved. Removing them would leave it under neither name.
fn hold_unseen_moves(wishes: &mut [Wish], began_nanos: i64) {
    let vanished = wishes.iter().filter(|wish| wish.left.is_none()).filter_map(|wish| wish.want.as_ref());
    let Some(reason) = vanished.filter(|node| node.is_folder()).find_map(Node::skipped) else { return };
    let returning: HashSet<_> = wishes.iter().filter_map(|wish| wish.want.as_ref()).map(identity).collect();
    for wish in wishes.iter_mut().filter(|wish| wish.want.is_none() && !wish.git) {
        let is_old =
            |left: &Node| !left.is_folder() && left.stat.modified < began_nanos && !returning.contains(&identity(left));
        if wish.left.as_ref().is_some_and(is_old) {
            wish.expect = Expect::Refused(Obstacle::Uncovered(reason));
        }
    }
}

/// What is never kept is not worth a word, unless it went along with a folder that is about to move back.
fn drop_regenerable(wishes: &mut Vec<Wish>) {
    let is_unkept = |node: &Option<Node>| node.as_ref().and_then(Node::skipped) == Some(Reason::Regenerable);
    let arrived = wishes.iter().filter(|wish| wish.want.is_none() && is_unkept(&wish.left));
    let arrived: HashSet<_> = arrived.filter_map(|wish| wish.path.file_name().map(ToOwned::to_owned)).collect();
    wishes.retain(|wish| match &wish.want {
        None => !is_unkept(&wish.left),
        want => {
            !is_unkept(want)
                || (wish.left.is_none() && wish.path.file_name().is_some_and(|name| arrived.contains(name)))
        }
    });
}

/// Takes the differences of databases out of `calls`, and gives the wishes that reverse each with its journal.
fn reverse_databases(
    content: &Content,
    tables: &Tables,
    calls: &mut [ReversedCall],
    snapshot: &mut Snapshot,
    force: bool,
) -> Result<Vec<Wish>> {
    let mut databases = BTreeSet::new();
    for call in calls.iter() {
        for Difference { path, before, after } in &call.own {
            let (path, nodes) = match database::owner(path) {
                Some(owner) => {
                    let nodes = [snapshot.at(call.before).get(&owner)?, snapshot.at(call.after).get(&owner)?];
                    (owner, nodes)
                }
                None if before.iter().chain(after).any(database::has_whole_pages) => {
                    (path.clone(), [before.clone(), after.clone()])
                }
                None => continue,
            };
            if !databases.contains(&path)
                && nodes.iter().flatten().any(|node| tables::is_database(content, &path, node))
            {
                databases.insert(path);
            }
        }
    }
    let mut wishes = Vec::new();
    for database in &databases {
        let members = tables::members(database);
        let is_member = |difference: &Difference| members.contains(&difference.path);
        let mut transitions = Vec::new();
        for call in calls.iter_mut() {
            let own: Vec<Difference> = call.own.extract_if(.., |difference| is_member(difference)).collect();
            let is_in_doubt = call.foreign.iter().any(|(one, _)| is_member(one) && database::is_content(&one.path));
            if !is_in_doubt && !own.is_empty() {
                let before = State::held(snapshot.at(call.before).get_each(&members)?);
                transitions.push((before, State::held(snapshot.at(call.after).get_each(&members)?)));
            }
        }
        let interpret = |state: &State| {
            tables.folded(database, if state.is_present { Source::Disk } else { Source::Held(&state.nodes) })
        };
        let unit = Unit { group: database, members: &members, git: false, interpret: &interpret };
        wishes.extend(unit.wishes(transitions, force, disk::observe));
    }
    Ok(wishes)
}

/// So that the plan says what it leaves.
fn add_foreign(wishes: &mut Vec<Wish>, calls: Vec<ReversedCall>) {
    let known: HashSet<&PathBuf> = wishes.iter().map(|wish| &wish.path).collect();
    let mut foreign = BTreeMap::new();
    let left_by = |call: ReversedCall| {
        let foreign = call.foreign.into_iter().filter_map(|(one, author)| Some((one, Obstacle::Foreign(author?))));
        foreign.chain(call.stranded.into_iter().map(|(one, reason)| (one, Obstacle::Uncovered(reason))))
    };
    for (difference, obstacle) in calls.into_iter().flat_map(left_by) {
        let node = difference.node();
        if !node.git && !node.is_folder() && !node.regenerable && !known.contains(&difference.path) {
            let expect = Expect::Refused(obstacle);
            let wish = Wish { expect, ..Wish::new(difference.path.clone(), difference.before, false) };
            foreign.entry(difference.path).or_insert(wish);
        }
    }
    wishes.extend(foreign.into_values());
}

/// The agent's call after `id` that left a path as it is now.
fn later_call(index: &Index, snapshot: &mut Snapshot, conflict: &Skipped, id: Id) -> Result<Option<Id>> {
    let query = "SELECT checkpoint, after, author FROM entries JOIN checkpoints ON checkpoint = checkpoints.id
        WHERE path = ? AND checkpoint > ? ORDER BY checkpoint DESC LIMIT 1";
    let latest = index.rows(query, (index::path_blob(&conflict.path), id), |row| {
        let is_agents = Author::from_code(row.get("author")?) == Author::Agent;
        Ok(row.get::<_, Option<Digest>>("after")?.filter(|_| is_agents).zip(Some(row.get("checkpoint")?)))
    })?;
    let Some((after, later)) = latest.into_iter().flatten().next() else { return Ok(None) };
    let left = snapshot.at(after).get(&conflict.path)?;
    Ok(node::same_state(left.as_ref(), disk::observe(&conflict.path, &[left.as_ref()]).as_ref()).then_some(later))
}
