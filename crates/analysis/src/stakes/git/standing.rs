//! What git knows of the files that a command destroys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::git::{Fingerprint, Opened, Standing, index_path};
use gix::bstr::{BString, ByteSlice};
use gix::worktree::stack::state::{attributes, ignore};
use rayon::prelude::*;

use super::doubt_unmeasured;
use super::remains::Remains;
use crate::world::World;
use crate::world::git::{Id, Repositories, Store};

/// Untracked files are hashed, in case they are copies of tracked ones, only while that costs next to nothing.
const MAX_UNTRACKED_HASHED: usize = 100;
const MAX_UNTRACKED_BYTES: u64 = 1 << 20;
const PARALLEL_FILES: usize = 512;

/// The standing of each original in `files`, which are sorted and resolved.
pub(in crate::stakes) fn standings(world: &mut World, files: &[PathBuf]) -> Vec<Standing> {
    Repositories::budget(world);
    let mut work_trees: BTreeMap<Rc<Path>, (Rc<Opened>, Vec<usize>)> = BTreeMap::new();
    let mut outside = Vec::new();
    for (at, file) in files.iter().enumerate() {
        match file.parent().and_then(|dir| world.repositories.store.owner(dir)) {
            Some((top, opened)) => work_trees.entry(top).or_insert((opened, Vec::new())).1.push(at),
            None => outside.push(at),
        }
    }
    let mut standings = vec![Standing::Unversioned; files.len()];
    if files.is_empty() || (work_trees.is_empty() && world.repositories.all.is_empty()) {
        return standings;
    }
    for (opened, _) in work_trees.values() {
        if let Some(at) = world.repositories.load(&opened.location.git_dir) {
            world.repositories.index(at);
        }
    }
    let mut remains = Remains::new(world);
    for at in outside {
        // The command may have put it in a new repository, or in one whose git directory is elsewhere.
        let store = &mut world.repositories.store;
        let stored = store.known_fingerprint(&files[at]).is_some_and(|known| remains.keeps(store, known.ids()));
        if stored || remains.survey.has_copy_of(&files[at]) {
            standings[at] = Standing::Held;
        }
    }
    for (top, (opened, members)) in work_trees {
        let paths: Vec<&Path> = members.iter().map(|at| files[*at].as_path()).collect();
        let erased = world.repositories.all.iter().any(|it| it.erased && it.place == opened.location.common_dir);
        let found = in_work_tree(&mut world.repositories.store, &mut remains, &top, &opened, erased, &paths);
        if found.is_none() || world.disk.out_of_time() {
            doubt_unmeasured(world, &top);
        }
        let found = found.unwrap_or_else(|| vec![Standing::Modified; paths.len()]);
        members.into_iter().zip(found).for_each(|(at, standing)| standings[at] = standing);
    }
    standings
}

fn in_work_tree(
    store: &mut Store,
    remains: &mut Remains,
    top: &Path,
    opened: &Opened,
    erased: bool,
    files: &[&Path],
) -> Option<Vec<Standing>> {
    let index = opened.index()?;
    let hash = opened.repository.object_hash();
    let deadline = store.deadline();
    let few = files.len() <= MAX_UNTRACKED_HASHED;
    let look = |file: &&Path| {
        let name = index_path(top, file).unwrap_or_default();
        let tracked = index.entry_by_path(name.as_bstr()).is_some();
        let cheap = || few && file.metadata().is_ok_and(|metadata| metadata.len() <= MAX_UNTRACKED_BYTES);
        let fingerprint = (tracked || cheap()).then(|| Fingerprint::of(file, Some((top, index)), hash, deadline));
        (name, tracked, fingerprint)
    };
    let looked: Vec<(BString, bool, Option<Fingerprint>)> =
        files.par_iter().with_min_len(PARALLEL_FILES).map(look).collect();

    let sources = (attributes::Source::WorktreeThenIdMapping, ignore::Source::WorktreeThenIdMappingIfNotSkipped);
    let mut rules = opened.repository.attributes(index, sources.0, sources.1, None).ok()?;
    let mut filter = rules.selected_attribute_matches(["filter"]);
    let mut standings = Vec::with_capacity(files.len());
    for (file, (name, tracked, fingerprint)) in files.iter().zip(looked) {
        let rules = rules.at_entry(name.as_bstr(), Some(gix::index::entry::Mode::FILE)).ok()?;
        rules.matching_attributes(&mut filter);
        let filter = filter.iter_selected().find_map(|found| Some(found.assignment.state.as_bstr()?.to_owned()));
        let fingerprint = fingerprint.or_else(|| store.known_fingerprint(file)).unwrap_or(Fingerprint::Unreadable);
        let mut keeps = |store: &mut Store, blobs: &[Id]| {
            if tracked { remains.keeps(store, blobs) } else { remains.has_at_hand(blobs) }
        };
        // A filter may leave part of a file out of its blob. LFS keeps all of it, beside the objects.
        let held = match (&filter, fingerprint) {
            (Some(filter), Fingerprint::Indexed(pointer))
                if filter == "lfs" && !erased && has_lfs_object(store, opened, pointer) =>
            {
                keeps(store, &[pointer])
            }
            (Some(_), Fingerprint::Indexed(_)) => keeps(store, Fingerprint::by_content(file, hash, deadline).ids()),
            _ => keeps(store, fingerprint.ids()),
        };
        let stored = filter.is_none_or(|filter| filter == "lfs") && remains.survey.has_copy_of(file);
        standings.push(match () {
            () if held || stored => Standing::Held,
            () if tracked => Standing::Modified,
            () if rules.is_excluded() => Standing::Ignored,
            () => Standing::Untracked,
        });
    }
    Some(standings)
}

fn has_lfs_object(store: &Store, opened: &Opened, pointer: Id) -> bool {
    let pointer = store.text(pointer).unwrap_or_default();
    let oid = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"));
    oid.filter(|oid| oid.len() == 64 && oid.is_ascii()).is_some_and(|oid| {
        opened.location.common_dir.join("lfs/objects").join(&oid[..2]).join(&oid[2..4]).join(oid).is_file()
    })
}
