//! What a call has cost a repository, and whether that is still missing.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use base::git;
use gix::ObjectId;

use super::git_refs::{self, BRANCHES, Stash};
use super::node::Digest;
use super::snapshot::{Difference, Snapshot};
use super::store::Content;
use super::{GitLoss, GitLossKind, Result};

const MAX_COMMITS_SEARCHED: usize = 20_000;

pub struct CallInGit<'a> {
    pub before: Digest,
    pub after: Digest,
    /// The differences in git directories that may be the call's doing.
    pub changed: &'a [&'a Difference],
    pub all: &'a [Difference],
}

/// `doomed` has the git directories that the call was measured to destroy something in.
pub fn find(
    snapshot: &mut Snapshot,
    content: &Content,
    call: &CallInGit,
    doomed: &HashSet<PathBuf>,
) -> Result<Vec<GitLoss>> {
    let altered: Vec<&Path> = call.changed.iter().filter(|one| one.before.is_some()).map(|one| &*one.path).collect();
    let measured: BTreeSet<&Path> =
        altered.iter().flat_map(|path| path.ancestors()).filter(|dir| doomed.contains(*dir)).collect();
    let is_top_of_refs = |path: &&Path| ["refs", git_refs::PACKED_REFS].iter().any(|name| path.ends_with(name));
    let owners = altered.iter().flat_map(|path| path.ancestors()).filter(is_top_of_refs).filter_map(Path::parent);
    // The stash's list is under `logs`.
    let owners = owners.map(|dir| dir.parent().filter(|_| dir.ends_with("logs")).unwrap_or(dir));
    let mut losses = Vec::new();
    for git_dir in owners.collect::<BTreeSet<_>>() {
        let had = snapshot.at(call.before).get_each(&[git_dir.join("objects"), git_dir.join("HEAD")])?;
        if had.iter().all(Option::is_some) {
            let is_measured = measured.iter().any(|dir| dir.starts_with(git_dir) || git_dir.starts_with(dir));
            losses.extend(in_repository(snapshot, content, call, git_dir, is_measured)?);
        }
    }
    for dir in measured {
        if !losses.iter().any(|loss| dir.starts_with(&loss.git_dir) || loss.git_dir.starts_with(dir)) {
            let is_staging = altered.contains(&dir.join("index").as_path());
            let kind = if is_staging { GitLossKind::Staged } else { GitLossKind::Other };
            losses.push(GitLoss { kind, git_dir: dir.to_owned(), name: String::new(), commit: None });
        }
    }
    Ok(losses)
}

fn in_repository(
    snapshot: &mut Snapshot,
    content: &Content,
    call: &CallInGit,
    git_dir: &Path,
    is_measured: bool,
) -> Result<Vec<GitLoss>> {
    let loss = |kind, name: String, commit: Option<ObjectId>| GitLoss {
        kind,
        git_dir: git_dir.to_owned(),
        name,
        commit: commit.map(|id| id.to_string()),
    };
    let earlier = git_refs::in_snapshot(snapshot.at(call.before), content, git_dir)?;
    let branches = earlier.iter().filter_map(|(path, value)| {
        let name = git_refs::full_name(git_dir, path).strip_prefix(BRANCHES)?.to_owned();
        Some((path, name, git_refs::commit_of(value)?))
    });
    let Some(repository) = git::open(git_dir) else {
        let is_moved =
            call.all.iter().any(|one| one.before.is_none() && one.node().git && one.path.ends_with("objects"));
        let tip = branches.map(|(.., commit)| commit).next();
        return Ok(Vec::from_iter((!is_moved).then(|| loss(GitLossKind::Repository, String::new(), tip))));
    };
    let later = git_refs::in_snapshot(snapshot.at(call.after), content, git_dir)?;
    let mut candidates = Vec::new();
    for (path, name, commit) in branches {
        // Amending and rebasing move a branch too, and lose nothing.
        let is_given_up = match later.get(path).and_then(|value| git_refs::commit_of(value)) {
            None => true,
            Some(now) if now == commit => false,
            Some(now) => is_measured || !repository.has_object(commit) || was_set_back(&repository, call, commit, now),
        };
        candidates.extend(is_given_up.then(|| (loss(GitLossKind::Branch, name, Some(commit)), commit)));
    }
    let unreached = unreached(&repository, candidates.iter().map(|(_, commit)| *commit).collect());
    let mut losses: Vec<GitLoss> =
        candidates.into_iter().filter(|(_, commit)| unreached.contains(commit)).map(|(loss, _)| loss).collect();

    // A stash that was popped has gone into the work tree.
    if is_measured || !changes_files(call) {
        let log = git_refs::stash_log(git_dir);
        let left = Stash::list(&git_refs::read(snapshot.at(call.after), content, &log)?);
        let had = Stash::list(&git_refs::read(snapshot.at(call.before), content, &log)?);
        let dropped = had.into_iter().filter(|stash| !left.contains(stash));
        losses.extend(dropped.map(|stash| loss(GitLossKind::Stash, stash.message(), Some(stash.commit))));
    }
    Ok(losses)
}

fn changes_files(call: &CallInGit) -> bool {
    call.all.iter().any(|one| !one.node().git && !one.node().regenerable)
}

/// Whether a branch went back to an ancestor and took the files with it, as in a hard reset.
fn was_set_back(repository: &gix::Repository, call: &CallInGit, from: ObjectId, to: ObjectId) -> bool {
    let parents_of = |id| repository.find_commit(id).map(|commit| commit.parent_ids().map(gix::Id::detach).collect());
    let is_next_commit = parents_of(to).is_ok_and(|parents: Vec<ObjectId>| parents.contains(&from));
    !is_next_commit
        && changes_files(call)
        && repository.merge_base(from, to).is_ok_and(|base| base.is_some_and(|base| base == to))
}

/// Those of `commits` that no ref reaches.
fn unreached(repository: &gix::Repository, mut commits: HashSet<ObjectId>) -> HashSet<ObjectId> {
    if !commits.is_empty() {
        let tips = git_refs::tips(repository).into_iter().chain(repository.head_id().ok().map(gix::Id::detach));
        let reached = repository.rev_walk(tips).all().into_iter().flatten().flatten();
        reached.take(MAX_COMMITS_SEARCHED).any(|commit| commits.remove(&commit.id) && commits.is_empty());
    }
    commits
}

/// `None` for a loss that names no commit.
pub fn is_open(loss: &GitLoss) -> Option<bool> {
    let Some(repository) = git::open(&loss.git_dir) else { return Some(true) };
    let commit = git_refs::commit_of(loss.commit.as_ref()?.as_bytes())?;
    let is_stashed = || {
        let log = fs::read(git_refs::stash_log(&loss.git_dir)).unwrap_or_default();
        Stash::list(&log).iter().any(|stash| stash.commit == commit)
    };
    Some(!repository.has_object(commit) || (!is_stashed() && !unreached(&repository, [commit].into()).is_empty()))
}
