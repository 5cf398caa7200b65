//! Which commits and blobs outlast the command.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::world::git::{Export, Found, Handle, Id, Repository, Source, Store, Survey, discover, is_made, remote_of};
use crate::world::{Kind, Links, World};

/// How many more branch tips are searched for a blob that the index and `HEAD` lack.
const MAX_FAR_TIPS: usize = 64;

pub(super) struct Remains {
    /// The checkouts that remain.
    pub live: Vec<Handle>,
    /// Commits that something held before the command and nothing holds after it. `None` if time ran out.
    pub lost: Option<HashSet<Id>>,
    pub survey: Survey,
    /// Kept commits and trees whose files have not been read yet, the likeliest last.
    unread: Vec<Id>,
    seen_trees: HashSet<Id>,
}

impl Remains {
    pub fn new(world: &mut World) -> Self {
        let remains = Self::over_loaded(world);
        let loaded = world.repositories.all.len();
        let erases = world.repositories.all.iter().any(|repository| repository.erased);
        if remains.lost.as_ref().is_some_and(HashSet::is_empty) && !erases {
            return remains;
        }
        // Only now is it worth opening the other repositories that may have the same commits.
        let workspace = world.request.workspace.clone();
        let _: Found = discover(world, &workspace);
        for repository in 0..world.repositories.all.len() {
            for name in world.repositories.all[repository].remote_names() {
                remote_of(world, repository, &name);
            }
        }
        if world.repositories.all.len() == loaded { remains } else { Self::over_loaded(world) }
    }

    fn over_loaded(world: &mut World) -> Self {
        let mut survey = Survey::of(world);
        let remaining: Vec<bool> = (0..world.repositories.all.len()).map(|it| remains(world, it, &survey)).collect();
        let repositories = &mut world.repositories;
        let mut live = repositories.handles();
        live.retain(|at| remaining[at.repository] && !repositories.checkout(*at).removed);

        let mut tips = repositories.forgiven.clone();
        for (repository, _) in repositories.all.iter().zip(&remaining).filter(|(_, remains)| **remains) {
            tips.extend(repository.roots().into_iter().map(|(_, id)| id));
            if has_backup(repository, &repositories.all, &survey) {
                tips.extend(repository.began.iter().map(|(_, id)| *id));
            }
        }
        for (file, export) in &repositories.store.exports {
            if let Export::Bundle(commits) = export {
                tips.extend(commits.iter().filter(|_| survey.has(file)));
            }
        }
        let mut distinct = HashSet::new();
        tips.retain(|id| distinct.insert(*id));
        let began = repositories.all.iter().flat_map(|repository| &repository.began).map(|(_, id)| *id);
        let vanished: Vec<Id> = began.filter(|id| !distinct.contains(id)).collect();
        let store = &mut repositories.store;
        let lost = if vanished.is_empty() { Some(Vec::new()) } else { store.only_in(&vanished, &tips) };

        let mut unread: Vec<Id> = tips.iter().copied().filter(|id| !is_made(*id)).take(MAX_FAR_TIPS).collect();
        unread.extend(store.boundary(lost.as_deref().unwrap_or_default()));
        let mut blobs = Vec::new();
        unread.extend(read_made_commits(store, &tips, &mut blobs));
        let lost: Option<HashSet<Id>> = lost.map(|lost| lost.into_iter().collect());
        for at in repositories.handles() {
            let checkout = repositories.checkout(at);
            let index = checkout.index.iter().filter(|_| live.contains(&at));
            blobs.extend(index.flat_map(|index| index.values()).map(|entry| entry.id));
            let Some(real) = &checkout.real else { continue };
            // Git's own result of a merge, conflict markers included, can be had again by merging again.
            unread.extend(real.opened.resolve("AUTO_MERGE").filter(|_| remaining[at.repository]));
            unread.extend(real.head.filter(|head| lost.as_ref().is_some_and(|lost| !lost.contains(head))));
        }
        let stored = blobs.iter().filter_map(|blob| Some((repositories.store.made_node(*blob)?, PathBuf::new())));
        survey.include(&repositories.store, stored.collect());
        survey.blobs.extend(blobs);
        survey.blobs.extend(repositories.absorbed.iter().copied());
        Self { live, lost, survey, unread, seen_trees: HashSet::new() }
    }

    /// Whether one of `blobs` is in an index, or in something that the command makes.
    pub fn has_at_hand(&self, blobs: &[Id]) -> bool {
        blobs.iter().any(|blob| self.survey.blobs.contains(blob))
    }

    /// Whether one of `blobs` is kept. Commits are read until it turns up.
    pub fn keeps(&mut self, store: &mut Store, blobs: &[Id]) -> bool {
        while !self.has_at_hand(blobs) {
            let Some(commit) = self.unread.pop().filter(|_| !blobs.is_empty()) else { return false };
            store.visit(commit, &mut self.seen_trees, true, &mut |_, entry| _ = self.survey.blobs.insert(entry.id));
        }
        true
    }

    /// Has these kept commits searched too.
    pub fn search_also(&mut self, commits: impl IntoIterator<Item = Id>) {
        self.unread.extend(commits);
    }
}

/// Collects the blobs of the made commits that `tips` reach, and returns the real commits that those build on.
fn read_made_commits(store: &mut Store, tips: &[Id], blobs: &mut Vec<Id>) -> Vec<Id> {
    let mut pending: Vec<Id> = tips.iter().copied().filter(|id| is_made(*id)).collect();
    let mut seen = HashSet::new();
    let mut real = Vec::new();
    while let Some(commit) = pending.pop() {
        if !is_made(commit) {
            real.push(commit);
        } else if seen.insert(commit) {
            store.visit(commit, &mut HashSet::new(), false, &mut |_, entry| blobs.push(entry.id));
            pending.extend(store.parents(commit));
        }
    }
    real
}

fn remains(world: &mut World, repository: usize, survey: &Survey) -> bool {
    let Repository { source, place, erased, .. } = &world.repositories.all[repository];
    let (original, place) = match source {
        Source::Server(_) => return true,
        Source::Made(marker) => return survey.has(marker),
        Source::Disk(_) if *erased => return false,
        Source::Disk(original) => (original.clone(), place.clone()),
    };
    let twins = twins(&world.repositories.all, &original);
    let twins: Vec<(PathBuf, bool)> = twins.map(|twin| (twin.place.clone(), twin.erased)).collect();
    let mut in_place = |place: &Path| world.at(place, Links::Follow).kind == Kind::Dir;
    // One that has left its place lives on elsewhere, unless it has been met there under another name.
    in_place(&place) || !twins.iter().any(|(place, erased)| *erased || in_place(place))
}

/// The original of a git directory, and the copies of it that the command has worked in.
fn twins<'a>(all: &'a [Repository], original: &'a Path) -> impl Iterator<Item = &'a Repository> {
    all.iter().filter(move |other| matches!(&other.source, Source::Disk(dir) if dir == original))
}

/// Whether an untouched copy of the git directory, made before anything was discarded, is still there.
fn has_backup(repository: &Repository, all: &[Repository], survey: &Survey) -> bool {
    repository.copied_in_time == Some(true)
        && survey.has_copy_of(&repository.place)
        && twins(all, &repository.place).count() == 1
}
