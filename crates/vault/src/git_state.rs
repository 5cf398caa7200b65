//! Where a git directory's files cannot be treated one by one: a ref may be loose or packed, the stashes are a list,
//! the index is rewritten by merely reading it, and `HEAD`, its branch and the index move as one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use base::git;
use base::messages::Text;
use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::git_refs::{self, PACKED_REFS, Refs, Stash};
use super::node::{self, Body, Digest, Node, Stat};
use super::plan::{Expect, Wish};
use super::snapshot::{Difference, Snapshot};
use super::store::Content;
use super::trail::{self, ReversedCall, State, Unit};
use super::{Author, Obstacle, Result, disk, pins, sys};

/// What git leaves while an operation is unfinished.
const IN_PROGRESS: [&str; 9] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "SQUASH_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
];
/// Git's notes on what it did last. They follow `HEAD` where they can, and are not worth a word where they cannot.
const NOTES: [&str; 6] = ["logs", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "REBASE_HEAD", "COMMIT_EDITMSG"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct GitDir {
    /// Holds `HEAD` and the index.
    own: PathBuf,
    /// Holds the refs and objects. It differs in a linked worktree.
    common: PathBuf,
}

impl GitDir {
    /// As the disk has it now.
    fn around(path: &Path) -> Option<Self> {
        let has = |dir: &Path, name| dir.join(name).exists();
        let own =
            path.ancestors().skip(1).find(|dir| has(dir, "HEAD") && (has(dir, "objects") || has(dir, "commondir")))?;
        let common = if has(own, "objects") { own } else { own.parent()?.parent()? };
        Some(Self { own: own.to_owned(), common: common.to_owned() })
    }

    fn head(&self) -> PathBuf {
        self.own.join("HEAD")
    }

    fn has_any(&self, names: &[&str], path: &Path) -> bool {
        names.iter().any(|name| path.starts_with(self.own.join(name)))
    }

    /// Part of what is checked out, beside the branch.
    fn is_checkout(&self, path: &Path) -> bool {
        self.has_any(&["HEAD", "index", "reftable"], path) || self.has_any(&IN_PROGRESS, path)
    }

    fn is_seen_whole(&self, snapshot: &mut Snapshot) -> Result<bool> {
        let refs = snapshot.get(&self.common.join("refs"))?;
        Ok(snapshot.get(&self.head())?.is_some()
            && refs.is_some_and(|refs| refs.listing().is_some() && !refs.is_partial()))
    }

    fn context(&self) -> [PathBuf; 6] {
        let common = |name| self.common.join(name);
        let stashes = git_refs::stash_log(&self.common);
        [self.head(), self.own.join("index"), common("refs"), common(PACKED_REFS), common("objects"), stashes]
    }
}

fn holds_refs(common_dir: &Path, path: &Path) -> bool {
    path.starts_with(common_dir.join("refs"))
        || path == common_dir.join(PACKED_REFS)
        || path == git_refs::stash_log(common_dir)
}

/// Whether a log lost lines, as when it is expired.
fn is_cut(wish: &Wish, left: &Node) -> bool {
    wish.want.as_ref().is_some_and(|want| want.stat.size > left.stat.size)
}

fn literal(bytes: &[u8]) -> Node {
    let stat = Stat { size: bytes.len() as u64, mode: sys::PLAIN_MODE, ..Stat::default() };
    Node { git: true, ..Node::new(stat, Body::Literal(bytes.to_owned())) }
}

fn literal_bytes(node: &Option<Node>) -> Option<&Vec<u8>> {
    match &node.as_ref()?.body {
        Body::Literal(bytes) => Some(bytes),
        _ => None,
    }
}

pub struct ReversedGit {
    pub wishes: Vec<Wish>,
    /// Files that came or went with a checkout that must stay. Without them it would look as if they were edited.
    pub staying: HashSet<PathBuf>,
}

/// The files that the calls which moved `HEAD` or a branch left as git has them, or removed.
fn files_moved_with_head(dir: &GitDir, calls: &[ReversedCall]) -> Vec<PathBuf> {
    let branches = dir.common.join(git_refs::BRANCHES);
    let moves_head = |one: &Difference| one.path == dir.head() || one.path.starts_with(&branches);
    let is_gits = |one: &&Difference| one.after.as_ref().is_none_or(|after| matches!(after.body, Body::InGit(..)));
    let differences = calls.iter().filter(|call| call.own.iter().any(moves_head)).flat_map(|call| &call.own);
    differences.filter(|one| !one.node().git).filter(is_gits).map(|one| one.path.clone()).collect()
}

/// A branch that is checked out now, in any work tree, moves only with that checkout.
fn keep_checked_out_branches(common_dir: &Path, refs: &mut BTreeMap<PathBuf, Wish>, now: &Refs) {
    let linked = fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
    for head in linked.chain([common_dir.to_owned()]).map(|dir| dir.join("HEAD")) {
        let branch = git_refs::checked_out(common_dir, &fs::read(&head).unwrap_or_default());
        if let Some(wish) = branch.filter(|branch| now.contains_key(branch)).and_then(|branch| refs.get_mut(&branch))
            && wish.group.as_ref() != Some(&head)
            && matches!(wish.expect, Expect::Anything)
        {
            wish.expect = Expect::Refused(Obstacle::Conflict);
        }
    }
}

/// The repositories that some calls changed, and that were there throughout. One that came or went is plain files.
pub struct Repositories<'a> {
    content: &'a Content,
    dirs: BTreeSet<GitDir>,
    force: bool,
}

impl<'a> Repositories<'a> {
    pub fn changed_by(
        calls: &[ReversedCall],
        snapshot: &mut Snapshot,
        content: &'a Content,
        force: bool,
    ) -> Result<Self> {
        let mut is_whole: BTreeMap<GitDir, bool> = BTreeMap::new();
        for call in calls {
            let differences = call.own.iter().chain(call.foreign.iter().map(|(difference, _)| difference));
            let in_git = differences.filter(|one| one.node().git && pins::extension(&one.path).is_none());
            for dir in in_git.filter_map(|one| GitDir::around(&one.path)).collect::<BTreeSet<_>>() {
                let on_both_sides =
                    dir.is_seen_whole(snapshot.at(call.before))? && dir.is_seen_whole(snapshot.at(call.after))?;
                *is_whole.entry(dir).or_insert(true) &= on_both_sides;
            }
        }
        let dirs = is_whole.into_iter().filter_map(|(dir, is_whole)| is_whole.then_some(dir)).collect();
        Ok(Self { content, dirs, force })
    }

    /// Those whose refs a snapshot has, and that are there now.
    pub fn restored_by(wishes: &[Wish], snapshot: &mut Snapshot, content: &'a Content) -> Result<Self> {
        let heads = wishes.iter().filter(|wish| wish.git && wish.path.ends_with("HEAD"));
        let mut dirs = BTreeSet::new();
        for dir in heads.filter_map(|wish| GitDir::around(&wish.path)) {
            if dir.is_seen_whole(snapshot)? {
                dirs.insert(dir);
            }
        }
        Ok(Self { content, dirs, force: true })
    }

    pub fn common_dirs(&self) -> BTreeSet<&Path> {
        self.dirs.iter().map(|dir| dir.common.as_path()).collect()
    }

    pub fn context(&self) -> impl Iterator<Item = PathBuf> {
        self.dirs.iter().flat_map(GitDir::context)
    }

    /// Takes the differences of refs, stashes and checkouts out of `calls`, and gives the wishes that reverse them.
    pub fn reverse(&self, calls: &mut [ReversedCall], snapshot: &mut Snapshot) -> Result<ReversedGit> {
        let mut wishes = Vec::new();
        let mut staying = HashSet::new();
        for common_dir in self.common_dirs() {
            let now = git_refs::on_disk(common_dir);
            let mut refs = self.follow_refs(common_dir, calls, snapshot, &now)?;
            for dir in self.dirs.iter().filter(|dir| dir.common == common_dir) {
                let checkout = self.follow_checkout(dir, calls, snapshot, &now)?;
                if checkout.iter().any(|wish| matches!(wish.expect, Expect::Refused(_))) {
                    staying.extend(files_moved_with_head(dir, calls));
                }
                for wish in checkout {
                    // A branch that is missing can come back whatever has happened to the checkout.
                    let returns_alone = matches!(wish.expect, Expect::Refused(_))
                        && !now.contains_key(&wish.path)
                        && refs.contains_key(&wish.path);
                    if !holds_refs(common_dir, &wish.path) {
                        wishes.push(self.labelled(dir, wish));
                    } else if !returns_alone {
                        refs.insert(wish.path.clone(), wish);
                    }
                }
            }
            keep_checked_out_branches(common_dir, &mut refs, &now);
            if let Some([list, newest]) = self.merge_stashes(common_dir, calls, snapshot)? {
                wishes.push(list);
                refs.insert(newest.path.clone(), newest);
            }
            write_refs(common_dir, refs.into_values(), &now, &mut wishes);
        }
        let is_settled =
            |path: &Path| self.dirs.iter().any(|dir| dir.is_checkout(path) || holds_refs(&dir.common, path));
        for call in calls {
            call.own.retain(|difference| !difference.node().git || !is_settled(&difference.path));
        }
        Ok(ReversedGit { wishes, staying })
    }

    /// Ties reflogs and the like to what they are about.
    pub fn attach_notes(&self, wishes: &mut Vec<Wish>) {
        let groups: BTreeMap<PathBuf, PathBuf> =
            wishes.iter().filter_map(|wish| Some((wish.path.clone(), wish.group.clone()?))).collect();
        for dir in &self.dirs {
            let logs = dir.own.join("logs");
            wishes.retain_mut(|wish| {
                if !wish.git || wish.group.is_some() || !dir.has_any(&NOTES, &wish.path) {
                    return true;
                }
                let logged_ref = wish.path.strip_prefix(&logs).ok().filter(|name| name.starts_with("refs"));
                let subject = logged_ref.map_or_else(|| dir.head(), |name| dir.common.join(name));
                wish.optional = true;
                wish.group = groups.get(&subject).cloned();
                // The log of something that stays must go on ending where that is. One that vanished may return.
                wish.group.is_some() || wish.left.is_none() || wish.left.as_ref().is_some_and(|log| is_cut(wish, log))
            });
        }
    }

    /// Replaces a restore's wishes about refs by one for each ref whose value should change.
    pub fn restore_refs(&self, wishes: &mut Vec<Wish>, snapshot: &mut Snapshot) -> Result<()> {
        for common_dir in self.common_dirs() {
            let earlier = git_refs::in_snapshot(snapshot, self.content, common_dir)?;
            // Putting an old `packed-refs` over a new one would drop the refs that were made since.
            let packed = common_dir.join(PACKED_REFS);
            wishes.retain(|wish| wish.path != packed && !earlier.contains_key(&wish.path));
            let refs = earlier.iter().map(|(path, value)| Wish::new(path.clone(), Some(literal(value)), true));
            write_refs(common_dir, refs, &git_refs::on_disk(common_dir), wishes);
        }
        Ok(())
    }

    /// Each ref on its own, but for the stash.
    fn follow_refs(
        &self,
        common_dir: &Path,
        calls: &[ReversedCall],
        snapshot: &mut Snapshot,
        now: &Refs,
    ) -> Result<BTreeMap<PathBuf, Wish>> {
        let mut own = Vec::new();
        let mut wishes = BTreeMap::new();
        for call in calls {
            let Some(doer) = doer(call, |path| holds_refs(common_dir, path)) else { continue };
            let earlier = git_refs::in_snapshot(snapshot.at(call.before), self.content, common_dir)?;
            let later = git_refs::in_snapshot(snapshot.at(call.after), self.content, common_dir)?;
            for path in earlier.keys().chain(later.keys()).collect::<BTreeSet<_>>() {
                let before = earlier.get(path).map(|value| literal(value));
                let after = later.get(path).map(|value| literal(value));
                // What was fetched or pushed stays true of the remote.
                let tracks_remote = path.starts_with(common_dir.join("refs").join("remotes")) && after.is_some();
                if before == after || tracks_remote || *path == git_refs::stash_ref(common_dir) {
                    continue;
                }
                match doer {
                    Doer::Other(author) if after.is_some() || !call.returns_vanished => {
                        let refused = |author| Wish {
                            expect: Expect::Refused(Obstacle::Foreign(author)),
                            ..Wish::new(path.clone(), before, true)
                        };
                        wishes.extend(author.map(|author| (path.clone(), refused(author))));
                    }
                    _ => own.push(Difference { path: path.clone(), before, after }),
                }
            }
        }
        for mut wish in trail::single_wishes(own.into_iter(), self.force) {
            let present = now.get(&wish.path);
            let is_known = matches!(&wish.expect, Expect::OneOf(states) if states.iter().any(|state| literal_bytes(state) == present));
            wish.expect = if is_known || self.force { Expect::Anything } else { Expect::Refused(Obstacle::Conflict) };
            wish.group = Some(wish.path.clone());
            wishes.insert(wish.path.clone(), wish);
        }
        Ok(wishes)
    }

    /// `HEAD`, the index, an operation in progress, and every branch that was checked out meanwhile.
    fn follow_checkout(
        &self,
        dir: &GitDir,
        calls: &[ReversedCall],
        snapshot: &mut Snapshot,
        now: &Refs,
    ) -> Result<Vec<Wish>> {
        let is_relevant = |path: &Path| dir.is_checkout(path) || holds_refs(&dir.common, path);
        let calls: Vec<&ReversedCall> =
            calls.iter().filter(|call| doer(call, is_relevant) == Some(Doer::Agent)).collect();
        let mut members: BTreeSet<PathBuf> = [dir.head(), dir.own.join("index")].into();
        for call in &calls {
            members.extend(call.own.iter().map(|one| &one.path).filter(|path| dir.is_checkout(path)).cloned());
            for top in [call.before, call.after] {
                let head = git_refs::read(snapshot.at(top), self.content, &dir.head())?;
                members.extend(git_refs::checked_out(&dir.common, &head));
            }
        }
        let members = Vec::from_iter(members);
        let interpret = |state: &State| self.interpret(&members, state);
        let unit = Unit { group: &dir.head(), members: &members, git: true, interpret: &interpret };
        let mut state = |top: Digest| -> Result<State> {
            let refs = git_refs::in_snapshot(snapshot.at(top), self.content, &dir.common)?;
            let node = |path: &PathBuf| match holds_refs(&dir.common, path) {
                true => Ok(refs.get(path).map(|value| literal(value))),
                false => snapshot.get(path),
            };
            members.iter().map(node).collect::<Result<_>>().map(State::held)
        };
        let mut transitions = Vec::new();
        for call in calls {
            let before = state(call.before)?;
            let after = state(call.after)?;
            if !unit.is_same(&before, &after) {
                transitions.push((before, after));
            }
        }
        let observe = |path: &Path, known: &[Option<&Node>]| match holds_refs(&dir.common, path) {
            true => now.get(path).map(|value| literal(value)),
            false => disk::observe(path, known),
        };
        Ok(unit.wishes(transitions, self.force, observe))
    }

    /// The members' bytes, with what the index stages in place of its own.
    fn interpret(&self, members: &[PathBuf], state: &State) -> Option<Digest> {
        let mut all = Vec::new();
        for (path, node) in members.iter().zip(&state.nodes) {
            let bytes = match node {
                None => b"absent".to_vec(),
                Some(node) if node.is_folder() => b"folder".to_vec(),
                Some(Node { body: Body::Literal(bytes), .. }) => bytes.clone(),
                Some(_) if state.is_present => fs::read(path).ok()?,
                Some(node) => self.content.read(path, node)?,
            };
            all.extend(match path.ends_with("index") {
                true if node.is_none() => node::digest(&[]),
                true => staging(path, &bytes)?,
                false => node::digest(&bytes),
            });
        }
        Some(node::digest(&all))
    }

    fn labelled(&self, dir: &GitDir, wish: Wish) -> Wish {
        let about = if wish.path == dir.head() {
            let repository = git::open(&dir.own);
            let describe =
                |value: Option<Vec<u8>>| git_refs::describe_value(repository.as_ref(), &value.unwrap_or_default());
            let from = describe(fs::read(&wish.path).ok());
            let to = describe(wish.want.as_ref().and_then(|node| self.content.read(&wish.path, node)));
            Some(text!(history::git_moves, name = "HEAD", from = from, to = to))
        } else {
            wish.path.ends_with("index").then(|| text!(history::git_index))
        };
        Wish { about, ..wish }
    }

    /// The stashes that the calls dropped return, those that they made go, and all others stay. Gives the wishes for
    /// their list and for their ref.
    fn merge_stashes(
        &self,
        common_dir: &Path,
        calls: &[ReversedCall],
        snapshot: &mut Snapshot,
    ) -> Result<Option<[Wish; 2]>> {
        let log = git_refs::stash_log(common_dir);
        let now = Stash::list(&fs::read(&log).unwrap_or_default());
        let mut wanted = now.clone();
        for call in calls.iter().rev() {
            let doer = doer(call, |path| path == log);
            if doer == Some(Doer::Agent) || (doer.is_some() && call.returns_vanished) {
                let had = Stash::list(&git_refs::read(snapshot.at(call.before), self.content, &log)?);
                let left = Stash::list(&git_refs::read(snapshot.at(call.after), self.content, &log)?);
                wanted.retain(|stash| doer != Some(Doer::Agent) || had.contains(stash) || !left.contains(stash));
                for (place, dropped) in had.iter().enumerate().filter(|(_, stash)| !left.contains(stash)) {
                    let below = wanted.iter().rposition(|stash| had[..place].contains(stash));
                    if !wanted.contains(dropped) {
                        wanted.insert(below.map_or(0, |below| below + 1), dropped.clone());
                    }
                }
            }
        }
        if wanted == now {
            return Ok(None);
        }
        let message = |stash: &Stash| base::messages::one_line(&stash.message());
        let returning = wanted.iter().filter(|stash| !now.contains(stash));
        let going = now.iter().filter(|stash| !wanted.contains(stash));
        let changes = returning
            .map(|stash| text!(history::git_stash_returns, name = message(stash)))
            .chain(going.map(|stash| text!(history::git_stash_goes, name = message(stash))));
        let about = Some(Text::join(changes, text!(vault::separator)));
        let stash_ref = git_refs::stash_ref(common_dir);
        let group = Some(stash_ref.clone());
        let newest = wanted.last().map(|stash| literal(format!("{}\n", stash.commit).as_bytes()));
        let list = newest.as_ref().map(|_| literal(&Stash::log(&wanted)));
        Ok(Some([
            Wish { group: group.clone(), about, ..Wish::new(log, list, true) },
            Wish { group, ..Wish::new(stash_ref, newest, true) },
        ]))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Doer {
    Agent,
    /// `None` if another call has answered for it.
    Other(Option<Author>),
}

/// Who changed the paths of a git directory that `is_meant` picks, if any changed. One in doubt puts all in doubt.
fn doer(call: &ReversedCall, is_meant: impl Fn(&Path) -> bool) -> Option<Doer> {
    let is_meant = |difference: &Difference| difference.node().git && is_meant(&difference.path);
    let authors = call.foreign.iter().filter(|(difference, _)| is_meant(difference)).map(|(_, author)| *author);
    let other = authors.max_by_key(Option::is_some).map(Doer::Other);
    other.or_else(|| call.own.iter().any(is_meant).then_some(Doer::Agent))
}

/// Turns wishes about the values of refs into wishes about files.
fn write_refs(common_dir: &Path, refs: impl Iterator<Item = Wish>, now: &Refs, wishes: &mut Vec<Wish>) {
    let repository = git::open(common_dir);
    let packed_file = common_dir.join(PACKED_REFS);
    let packed_text = fs::read(&packed_file).unwrap_or_default();
    let packed = git_refs::packed(common_dir, &packed_text);
    let mut unpacked: Vec<Wish> = Vec::new();
    for mut wish in refs.filter(|wish| literal_bytes(&wish.want) != now.get(&wish.path)) {
        let name = git_refs::describe_name(common_dir, &wish.path);
        let describe = |value: &Vec<u8>| git_refs::describe_value(repository.as_ref(), value);
        let about = match (now.get(&wish.path).map(describe), literal_bytes(&wish.want).map(describe)) {
            (Some(from), Some(to)) => text!(history::git_moves, name = name, from = from, to = to),
            (None, to) => text!(history::git_returns, name = name, to = to.unwrap_or_default()),
            (Some(from), None) => text!(history::git_goes, name = name, from = from),
        };
        // The list of stashes tells of those.
        wish.about = (wish.path != git_refs::stash_ref(common_dir)).then_some(about);
        if wish.want.is_none() && packed.contains_key(&wish.path) && matches!(wish.expect, Expect::Anything) {
            unpacked.push(wish.clone());
            wish.about = None;
        }
        wishes.push(wish);
    }
    if !unpacked.is_empty() {
        let going: HashSet<&PathBuf> = unpacked.iter().map(|wish| &wish.path).collect();
        let mut is_going = false;
        let stays = |line: &&[u8]| {
            // A line with `^` tells what the tag above it points at.
            if !line.starts_with(b"^") {
                is_going =
                    git_refs::packed_line(common_dir, line.trim_end()).is_some_and(|(path, _)| going.contains(&path));
            }
            !is_going
        };
        let rest: Vec<u8> = packed_text.lines_with_terminator().filter(stays).flatten().copied().collect();
        let abouts: Vec<&Text> = unpacked.iter().filter_map(|wish| wish.about.as_ref()).collect();
        let about = (!abouts.is_empty()).then(|| Text::join(abouts, text!(vault::separator)));
        // One file has them all, so their groups become one.
        let groups: HashSet<Option<PathBuf>> = unpacked.iter().map(|wish| wish.group.clone()).collect();
        let group = Some(packed_file.clone());
        wishes.iter_mut().filter(|wish| groups.contains(&wish.group)).for_each(|wish| wish.group = group.clone());
        wishes.push(Wish { about, group, ..Wish::new(packed_file, Some(literal(&rest)), true) });
    }
}

/// Adds the objects that git has pruned since `snapshots` were taken, if a ref, log or index that is to be written
/// names one that is gone. What would still point at nothing is not written.
pub fn add_pruned_objects(
    common_dir: &Path,
    wishes: &mut Vec<Wish>,
    snapshots: &[Digest],
    snapshot: &mut Snapshot,
    content: &Content,
) -> Result<()> {
    let Some(repository) = git::open(common_dir) else { return Ok(()) };
    let is_dangling = |wish: &Wish| {
        let is_state = (wish.group.is_some() || wish.optional)
            && wish.path.starts_with(common_dir)
            && !matches!(wish.expect, Expect::Refused(_));
        let bytes = wish
            .want
            .as_ref()
            .filter(|node| is_state && !node.is_folder())
            .and_then(|node| content.read(&wish.path, node));
        bytes.is_some_and(|bytes| named_objects(&wish.path, &bytes).iter().any(|id| !repository.has_object(id)))
    };
    let dangling: Vec<usize> = (0..wishes.len()).filter(|place| is_dangling(&wishes[*place])).collect();
    if dangling.is_empty() {
        return Ok(());
    }
    let mut pruned = BTreeMap::new();
    for top in snapshots {
        snapshot.at(*top).visit(&common_dir.join("objects"), &mut |path, node| {
            if pins::extension(path).is_some() && !pruned.contains_key(path) && sys::look(path).is_err() {
                pruned.insert(path.to_owned(), node.clone());
            }
        })?;
    }
    if let Some(reason) = pruned.iter().find_map(|(path, node)| content.lacks(path, node)) {
        dangling.into_iter().for_each(|place| wishes[place].expect = Expect::Refused(Obstacle::Uncovered(reason)));
        return Ok(());
    }
    wishes.retain(|wish| !pruned.contains_key(&wish.path));
    wishes.extend(pruned.into_iter().map(|(path, node)| Wish::new(path, Some(node), true)));
    Ok(())
}

/// The objects that an index stages, or whose ids begin the lines of a ref or a reflog.
fn named_objects(path: &Path, bytes: &[u8]) -> Vec<ObjectId> {
    if path.ends_with("index") {
        let Some(index) = parse_index(path, bytes) else { return Vec::new() };
        let blobs = index.entries().iter().filter(|entry| !entry.mode.is_submodule()).map(|entry| entry.id);
        // Git has the empty blob of `add -N` without storing it.
        return blobs.filter(|id| !id.is_empty_blob()).collect();
    }
    let ids = bytes.lines().flat_map(|line| line.fields().take(2)).filter_map(git_refs::commit_of);
    ids.filter(|id| !id.is_null()).collect()
}

/// Makes a restore end a merge, rebase or pick that began after the checkpoint.
pub fn end_later_operations(wishes: &mut Vec<Wish>) {
    let known: HashSet<&Path> = wishes.iter().filter(|wish| wish.git).map(|wish| wish.path.as_path()).collect();
    let git_dirs = known.iter().filter(|path| path.ends_with("index")).filter_map(|path| path.parent());
    let begun = git_dirs.flat_map(|dir| IN_PROGRESS.map(|name| dir.join(name))).filter(|path| !known.contains(&**path));
    let files = begun.flat_map(|path| walkdir::WalkDir::new(path).into_iter().flatten());
    let removals: Vec<Wish> = files.map(|entry| Wish::new(entry.into_path(), None, true)).collect();
    wishes.extend(removals);
}

/// Whether the index file at `path` stages the same content as `node` did.
pub fn same_staging(content: &Content, path: &Path, node: &Node) -> bool {
    let compare = || Some(staging(path, &content.read(path, node)?)? == staging(path, &fs::read(path).ok()?)?);
    node.git && path.ends_with("index") && compare().unwrap_or(false)
}

fn parse_index(path: &Path, bytes: &[u8]) -> Option<gix::index::State> {
    let kind = git::open(path.parent()?)?.object_hash();
    let parsed = gix::index::State::from_bytes(bytes, filetime::FileTime::zero(), kind, Default::default());
    parsed.ok().map(|(index, _)| index)
}

/// A hash of what an index stages, without the times and sizes that git caches in it.
fn staging(path: &Path, bytes: &[u8]) -> Option<Digest> {
    let index = parse_index(path, bytes)?;
    let mut staged = Vec::new();
    for entry in index.entries() {
        staged.extend_from_slice(entry.path(&index));
        staged.extend([entry.mode.bits(), entry.flags.bits()].map(u32::to_le_bytes).concat());
        staged.extend_from_slice(entry.id.as_bytes());
    }
    Some(node::digest(&staged))
}
