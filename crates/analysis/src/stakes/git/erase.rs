//! What deleting a git directory, or a part of one, does to its repository.

use std::path::Path;
use std::rc::Rc;

use base::git::index_path;

use super::doubt_unmeasured;
use crate::world::World;
use crate::world::git::{Handle, Id};

fn is_git_dir(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && (dir.join("objects").is_dir() || dir.join("commondir").is_file())
}

pub(super) fn apply(world: &mut World, doomed: &Path) {
    // A `.git` file only points at the history.
    let Some(git_dir) = doomed.ancestors().find(|dir| is_git_dir(dir)) else { return };
    let part = index_path(git_dir, doomed).unwrap_or_default().to_string();
    let names: Vec<&str> = part.split('/').collect();
    if matches!(names[0], "" | "modules") {
        let modules = if part.is_empty() { doomed.join("modules") } else { doomed.to_owned() };
        let mut walk = walkdir::WalkDir::new(modules).into_iter();
        while let Some(Ok(entry)) = walk.next() {
            if is_git_dir(entry.path()) {
                apply(world, entry.path());
                walk.skip_current_dir();
            }
        }
    }
    let matters = matches!(
        names[0],
        "" | "HEAD" | "objects" | "refs" | "reftable" | "packed-refs" | "logs" | "index" | "worktrees"
    );
    if !matters || part.ends_with(".lock") {
        return;
    }
    match world.repositories.load(git_dir) {
        Some(at) => remove_part(world, at, git_dir, &part, &names),
        None => doubt_unmeasured(world, git_dir),
    }
}

fn remove_part(world: &mut World, at: Handle, git_dir: &Path, part: &str, names: &[&str]) {
    let opened = world.repositories.store.open(git_dir);
    let repository = &mut world.repositories.all[at.repository];
    let covers = |name: &str| Path::new(name).starts_with(part);
    match names {
        ["index"] => repository.checkouts[at.checkout].index = Some(Rc::default()),
        [""] | ["HEAD"] if at.checkout > 0 => repository.checkouts[at.checkout].removed = true,
        _ if at.checkout > 0 => {}
        ["worktrees"] => repository.checkouts[1..].iter_mut().for_each(|linked| linked.removed = true),
        ["objects", "info" | "maintenance", ..] => {}
        // Git makes these again, or has left them behind.
        ["objects", .., name]
            if name.starts_with("tmp_") || (names.len() == 3 && names[1] == "pack" && !name.ends_with(".pack")) => {}
        [""] | ["HEAD" | "refs"] | ["objects" | "reftable", ..] => repository.erased = true,
        ["packed-refs"] => repository.refs.retain(|name, _| git_dir.join(name).is_file()),
        ["refs", ..] => {
            let packed = opened.and_then(|opened| opened.repository.refs.open_packed_buffer().ok().flatten());
            let packed_id = |name: &str| -> Option<Id> { Some(packed.as_ref()?.try_find(name).ok()??.object()) };
            repository.refs.retain(|name, id| !covers(name) || packed_id(name).map(|older| *id = older).is_some());
            if covers("refs/stash") {
                repository.stashes = packed_id("refs/stash").into_iter().collect();
            }
        }
        // Only the newest stash has a ref. The others live in its log.
        ["logs", ..] if covers("logs/refs/stash") => repository.stashes.truncate(1),
        _ => {}
    }
}
