//! The commits, stashes and staged content that a command loses. While a repository remains, only content counts,
//! so amending, squashing and rebasing lose nothing. When it is erased, so does every commit that no other has.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::git::{Fingerprint, work_tree_path};
use base::messages::one_line;

use super::doubt_unmeasured;
use super::remains::Remains;
use crate::model::{Loss, LossKind};
use crate::world::git::{Entry, Flag, Handle, Holder, Id, Mode, Source, Store, differing, short_name};
use crate::world::{Links, Survivors, World};

/// How far back the current branch is searched for the files of a branch that was squashed into it.
const MAX_SEARCHED_COMMITS: usize = 300;
/// The branches that are searched too.
const TRUNKS: [&str; 3] = ["/main", "/master", "/develop"];

struct Audit<'a, 'w> {
    world: &'a mut World<'w>,
    remains: Remains,
    survivors: Survivors,
}

pub(super) fn record_losses(world: &mut World) {
    let mut audit = Audit { remains: Remains::new(world), survivors: world.survivors(), world };
    for repository in 0..audit.world.repositories.all.len() {
        let handles = audit.world.repositories.handles().into_iter().filter(|at| at.repository == repository);
        let staged: Option<Vec<()>> = handles.map(|at| audit.staged(at)).collect();
        if audit.commits(repository).and(staged).is_none() {
            let place = audit.world.repositories.all[repository].place.clone();
            doubt_unmeasured(audit.world, &place);
        }
    }
}

/// The project's folder, for people.
fn shown(git_dir: &Path) -> &Path {
    git_dir.parent().filter(|_| git_dir.ends_with(".git")).unwrap_or(git_dir)
}

/// `None` unless `entry` is text.
fn added_lines(store: &Store, entry: Entry, before: Option<&Entry>) -> Option<Vec<String>> {
    let old = before.and_then(|old| store.text(old.id)).unwrap_or_default();
    let old: HashSet<&str> = old.lines().collect();
    Some(store.text(entry.id)?.lines().filter(|line| !old.contains(line)).map(str::to_owned).collect())
}

fn has_lines(text: &str, lines: &[String]) -> bool {
    let present: HashSet<&str> = text.lines().collect();
    lines.iter().all(|line| present.contains(line.as_str()))
}

impl Audit<'_, '_> {
    fn commits(&mut self, at: usize) -> Option<()> {
        let lost = self.remains.lost.as_ref()?;
        let repository = &self.world.repositories.all[at];
        let roots: Vec<(Holder, Id)> = repository.began.iter().filter(|(_, id)| lost.contains(id)).cloned().collect();
        let path = repository.place.clone();
        let erased = repository.erased;
        let remote = match &repository.source {
            Source::Server(name) => Some(name.clone()),
            _ => (repository.pushed_to && !erased).then(|| path.display().to_string()),
        };
        let mut in_reflog = HashSet::new();
        let repository = shown(&path);
        for (holder, tip) in roots {
            let commits = self.lost_below(tip)?;
            if !erased && !self.loses_content(&holder, tip, &commits)? {
                continue;
            }
            let count = commits.len();
            let name = match &holder {
                Holder::Ref(name) => one_line(short_name(name)),
                Holder::Stash(number) => format!("stash@{{{number}}}"),
                Holder::DetachedHead => "HEAD".into(),
                Holder::Reflog => {
                    in_reflog.extend(commits);
                    continue;
                }
            };
            let description = match (&remote, holder) {
                (Some(remote), _) => text!(git::lost_remote, remote = one_line(remote), name = name, count = count),
                (_, Holder::Stash(_)) => text!(git::lost_stash, repository = repository, name = name),
                _ => text!(git::lost_commits, repository = repository, name = name, count = count),
            };
            let kind = if remote.is_some() { LossKind::RemoteHistory } else { LossKind::History };
            self.world.lose(Loss { kind, path: path.clone(), description });
        }
        if !in_reflog.is_empty() {
            let description = text!(git::lost_reflog, repository = repository, count = in_reflog.len());
            self.world.lose(Loss { kind: LossKind::History, path, description });
        }
        Some(())
    }

    fn lost_below(&mut self, tip: Id) -> Option<Vec<Id>> {
        let store = &mut self.world.repositories.store;
        let lost = self.remains.lost.as_ref()?;
        let mut seen = HashSet::new();
        let mut commits = Vec::new();
        let mut pending = vec![tip];
        while let Some(commit) = pending.pop() {
            store.in_time()?;
            if lost.contains(&commit) && seen.insert(commit) {
                commits.push(commit);
                pending.extend(store.parents(commit));
            }
        }
        Some(commits)
    }

    /// Whether a file, as the lost `commits` leave it at `tip`, has work in it that is nowhere else.
    fn loses_content(&mut self, holder: &Holder, tip: Id, commits: &[Id]) -> Option<bool> {
        let repositories = &mut self.world.repositories;
        let heads = self.remains.live.iter().filter_map(|at| {
            let repository = &repositories.all[at.repository];
            repository.commit_of(&repository.checkouts[at.checkout].head)
        });
        let is_trunk = |name: &str| TRUNKS.iter().any(|trunk| name.ends_with(trunk));
        let refs = self.remains.live.iter().take(1).flat_map(|at| &repositories.all[at.repository].refs);
        let heads: Vec<Id> = heads.take(1).chain(refs.filter(|(name, _)| is_trunk(name)).map(|(_, id)| *id)).collect();
        let store = &mut repositories.store;
        let parents = store.parents(tip);
        let is_stash = matches!(holder, Holder::Stash(_));
        let base = if is_stash { parents.first().copied() } else { store.boundary(commits).first().copied() };
        let before = store.tree(base)?;
        let mut after = store.tree(Some(tip))?.as_ref().clone();
        if is_stash {
            after.extend(store.tree(parents.get(2).copied())?.as_ref().clone());
        }
        let mut since: Option<Vec<Id>> = None;
        let mut absorbed = Vec::new();
        for path in differing(&before, &after) {
            let Some(entry) = after.get(&path).filter(|entry| entry.mode == Mode::File) else { continue };
            absorbed.push(entry.id);
            if entry.id.is_empty_blob() || self.lives_on(&path, *entry, before.get(&path)) {
                continue;
            }
            let store = &mut self.world.repositories.store;
            if since.is_none() && !is_stash && base.is_some() {
                let mut commits = store.only_in(&heads, base.as_slice()).unwrap_or_default();
                commits.truncate(MAX_SEARCHED_COMMITS);
                self.remains.search_also(commits.iter().copied());
                since = Some(commits);
            }
            let was_merged = |store: &Store| {
                let Some(added) = added_lines(store, *entry, before.get(&path)) else { return false };
                let in_time = since.iter().flatten().take_while(|_| store.in_time().is_some());
                let versions: HashSet<Id> = in_time.filter_map(|commit| store.blob_at(*commit, &path)).collect();
                let mut texts = versions.into_iter().filter_map(|blob| store.text(blob));
                !added.is_empty() && texts.any(|text| has_lines(&text, &added))
            };
            if !self.remains.keeps(store, &[entry.id]) && !was_merged(store) {
                return store.in_time().map(|()| true);
            }
        }
        if !is_stash {
            self.world.repositories.absorbed.extend(absorbed);
        }
        Some(false)
    }

    /// Whether some version of `path` that remains is `entry`, grew out of it, or has every line that it added.
    fn lives_on(&mut self, path: &str, entry: Entry, before: Option<&Entry>) -> bool {
        if self.remains.has_at_hand(&[entry.id]) {
            return true;
        }
        let added = added_lines(&self.world.repositories.store, entry, before);
        self.world.repositories.handles().into_iter().any(|at| {
            if self.grew_out_of(at, path, entry) {
                return true;
            }
            let Some(top) = self.world.repositories.checkout(at).work_tree.clone() else { return false };
            let file = self.world.at(&work_tree_path(&top, path.into()), Links::Keep);
            let Some(node) = self.world.node(&file) else { return false };
            self.world.repositories.store.equals(&node, entry) == Some(true)
                || added.as_ref().is_some_and(|added| has_lines(&self.world.read(&file).text, added))
        })
    }

    /// Before the command, the index was an edit of `HEAD`, and the working file an edit of the index.
    fn grew_out_of(&mut self, at: Handle, path: &str, entry: Entry) -> bool {
        let repositories = &mut self.world.repositories;
        let Some(real) = repositories.checkout(at).real.clone().filter(|real| real.index.is_some()) else {
            return false;
        };
        let staged = real.index.and_then(|index| index.get(path).copied());
        let committed = repositories.store.tree(real.head).and_then(|tree| tree.get(path).copied());
        if staged != Some(entry) && committed != Some(entry) {
            return false;
        }
        let original = real.opened.location.work_tree.as_ref().map(|top| work_tree_path(top, path.into()));
        staged.is_some_and(|staged| self.remains.has_at_hand(&[staged.id]))
            || original.is_some_and(|original| original.is_file() && self.outlasts(&original))
    }

    fn outlasts(&self, original: &Path) -> bool {
        self.survivors.hold(original) || self.remains.survey.has_copy_of(original)
    }

    fn staged(&mut self, at: Handle) -> Option<()> {
        let repositories = &mut self.world.repositories;
        let repository = &repositories.all[at.repository];
        let git_dir = repository.place.clone();
        let erased = repository.erased;
        let checkout = &repository.checkouts[at.checkout];
        let Some(real) = checkout.real.clone().filter(|real| real.opened.location.common_dir == git_dir) else {
            return Some(());
        };
        let untouched = match (&checkout.index, &real.index) {
            (Some(now), Some(before)) => std::rc::Rc::ptr_eq(now, before),
            (now, _) => now.is_none(),
        };
        let Some(top) = real.opened.location.work_tree.clone() else { return Some(()) };
        if checkout.index_forgiven || (untouched && self.remains.live.contains(&at)) {
            return Some(());
        }
        let index = repositories.real_index(at)?;
        let committed = repositories.store.tree(real.head)?;
        let mut lost: Vec<PathBuf> = Vec::new();
        for (path, entry) in index.iter().filter(|(path, entry)| committed.get(*path) != Some(entry)) {
            if entry.mode != Mode::File || entry.flag == Flag::Unmerged || entry.id.is_empty_blob() {
                continue;
            }
            let original = work_tree_path(&top, path.as_str().into());
            let edited_on = !erased && self.outlasts(&original);
            let store = &mut self.world.repositories.store;
            let fingerprint = store.fingerprint(&original);
            // A working file with the same content either remains or is named itself.
            let in_file = fingerprint.ids().contains(&entry.id) || (edited_on && fingerprint != Fingerprint::Absent);
            if !in_file && !self.remains.keeps(store, &[entry.id]) {
                lost.push(original);
            }
        }
        if let Some(example) = lost.first().and_then(|file| file.strip_prefix(&top).ok()) {
            let description = text!(git::lost_staged, repository = top, count = lost.len(), example = example);
            self.world.lose(Loss { kind: LossKind::History, path: git_dir, description });
        }
        Some(())
    }
}
