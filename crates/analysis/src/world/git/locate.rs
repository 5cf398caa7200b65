//! Finds repositories in the world, where the command may have made, moved, copied or removed them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::paths;

use super::{Handle, Repository, Source};
use crate::model::Node;
use crate::world::{Kind, Links, Place, World};

pub enum Found {
    /// With the top of its work tree, if it was found from there.
    Checkout(Handle, Option<PathBuf>),
    Nothing,
    Unknown,
}

/// Searches upwards from `dir`, as git does.
pub fn discover(world: &mut World, dir: &Path) -> Found {
    let start = world.at(dir, Links::Follow);
    if start.kind == Kind::Unknown {
        return Found::Unknown;
    }
    for dir in start.path.ancestors() {
        let dot_git = world.at(&dir.join(".git"), Links::Follow);
        match git_dir_at(world, &dot_git) {
            Found::Checkout(at, _) => return Found::Checkout(at, Some(dir.to_owned())),
            Found::Unknown => return Found::Unknown,
            Found::Nothing => {}
        }
        let itself = git_dir_at(world, &Place { path: dir.to_owned(), kind: Kind::Dir });
        if !matches!(itself, Found::Nothing) {
            return itself;
        }
    }
    Found::Nothing
}

/// `place` is a git directory or a `.git` file, or else nothing is found.
pub fn git_dir_at(world: &mut World, place: &Place) -> Found {
    let found = |at: Option<Handle>| at.map_or(Found::Unknown, |at| Found::Checkout(at, None));
    let original = match (place.kind, world.node(place)) {
        (Kind::Unknown, _) => return Found::Unknown,
        (Kind::File, Some(Node::File(marker))) => {
            let repositories = &mut world.repositories;
            let handles = repositories.handles();
            let is_it =
                |at: &Handle| repositories.checkout(*at).marker.as_ref().is_some_and(|it| Rc::ptr_eq(it, &marker));
            return found(handles.into_iter().find(is_it));
        }
        (Kind::File, Some(Node::Disk(original))) => {
            let Some(opened) = world.repositories.store.open(&original) else { return Found::Nothing };
            let remains = world.at(&opened.location.git_dir, Links::Follow).kind == Kind::Dir;
            return if remains { found(world.repositories.load(&original)) } else { Found::Nothing };
        }
        (Kind::Dir, Some(Node::Disk(original))) => Some(original),
        (Kind::Dir, Some(Node::Dir(dir))) => dir.base.clone(),
        _ => return Found::Nothing,
    };
    let head = world.child(place, "HEAD");
    if head.kind != Kind::File
        || ["objects", "commondir"].iter().all(|name| world.child(place, name).exists() == Some(false))
    {
        return Found::Nothing;
    }
    if let Some(Node::File(marker)) = world.node(&head) {
        let is_it = |known: &Repository| matches!(&known.source, Source::Made(it) if Rc::ptr_eq(it, &marker));
        if let Some(repository) = world.repositories.all.iter().position(is_it) {
            return Found::Checkout(Handle { repository, checkout: 0 }, None);
        }
    }
    let Some(original) = original else { return Found::Unknown };
    let Some(at) = world.repositories.load(&original) else { return Found::Unknown };
    if original == place.path {
        return Found::Checkout(at, None);
    }
    // A copy has a state of its own from here on.
    let is_it =
        |known: &Repository| known.place == place.path && matches!(&known.source, Source::Disk(it) if *it == original);
    let known = world.repositories.all.iter().position(is_it);
    let repository = known.unwrap_or_else(|| {
        let mut copy = world.repositories.all[at.repository].clone();
        (copy.place, copy.began) = (place.path.clone(), Vec::new());
        let main = &mut copy.checkouts[0];
        main.work_tree = main.work_tree.as_ref().and(place.path.parent().map(Path::to_owned));
        world.repositories.add(copy)
    });
    Found::Checkout(Handle { repository, ..at }, None)
}

/// The repository that `path` names as a remote: a work tree or a git directory, with or without `.git`.
pub fn repository_at(world: &mut World, path: &Path) -> Option<usize> {
    [path.join(".git"), path.to_owned(), path.with_added_extension("git")].iter().find_map(|candidate| {
        let place = world.at(candidate, Links::Follow);
        let Found::Checkout(at, _) = git_dir_at(world, &place) else { return None };
        Some(at.repository)
    })
}

/// What a repository's remote is, given by name or by URL. `None` if nothing is known of it.
pub fn remote_of(world: &mut World, repository: usize, remote: &str) -> Option<usize> {
    let local = &world.repositories.all[repository];
    let url_of = |name: &str| local.config.get(&format!("remote.{name}.url")).map(String::as_str);
    let known = local.remotes.iter().find(|(name, _)| *name == remote || url_of(name) == Some(remote));
    if let Some((_, known)) = known {
        return Some(*known);
    }
    let path = local.local_remote(url_of(remote).unwrap_or(remote))?;
    // The path may lead through a folder that the command has removed by now.
    let found = repository_at(world, &paths::real(&path))?;
    world.repositories.all[repository].remotes.insert(remote.to_owned(), found);
    Some(found)
}
