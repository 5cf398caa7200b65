//! Walks what was dropped and does not survive, and keeps the files that nothing else holds.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{FileStake, Group, Replaceable, Stakes, Standing, Wipe, git, wipe};
use crate::model::{DoubtKind, Node};
use crate::world::{Kind, Span, Survivors, World};

/// Originals that would be gone, before git is asked about them.
#[derive(Default)]
struct Doomed {
    files: BTreeMap<PathBuf, u64>,
    /// Git directories, and paths within them. They are judged as history, not as files.
    git_paths: Vec<PathBuf>,
    unmeasured: Vec<PathBuf>,
}

pub fn measure(world: &mut World) -> (Stakes, Vec<Wipe>) {
    if world.screening() {
        return Default::default();
    }
    let wipes = wipe::find(world);
    let time = world.settings.measure_time;
    let entries = world.settings.measure_entries;
    world.disk.ensure_budget(time / 2, entries);
    let dropped = std::mem::take(&mut world.record.dropped);
    let narrowed = std::mem::take(&mut world.record.narrowed);
    let mut stakes = Stakes::default();

    if !dropped.is_empty() || !narrowed.is_empty() {
        let replaceable =
            Replaceable::new(&world.settings.overrides, &world.request.workspace, &world.request.process.user_dirs());
        let mut doomed = walk(world, &dropped, Some(&world.survivors()), &replaceable);
        world.disk.ensure_budget(time / 2, 0);
        git::settle(world, &doomed.git_paths);
        stakes.files = irreplaceable(world, std::mem::take(&mut doomed.files), &replaceable);
        stakes.groups = group(&stakes.files, &dropped);
        stakes.partial = !doomed.unmeasured.is_empty();
        if let Some(path) = doomed.unmeasured.first() {
            world.doubt(DoubtKind::UnknownTree, text!(analysis::unmeasured, path = path));
        }
        for (doubt, candidates) in narrowed {
            let could_be = walk(world, &candidates, None, &replaceable);
            let harmless = could_be.unmeasured.is_empty() && could_be.git_paths.is_empty();
            if !harmless || !irreplaceable(world, could_be.files, &replaceable).is_empty() {
                world.record.add_doubt(doubt);
            }
        }
    } else {
        git::settle(world, &[]);
    }
    stakes.losses = std::mem::take(&mut world.record.losses);
    (stakes, wipes)
}

fn walk(world: &mut World, nodes: &[Node], survivors: Option<&Survivors>, replaceable: &Replaceable) -> Doomed {
    let survives = |path: &Path| survivors.is_some_and(|survivors| survivors.hold(path));
    let mut doomed = Doomed::default();
    let mut walked = HashSet::new();
    let mut spans = Span::of(nodes);
    spans.sort_by(|a, b| a.root.cmp(&b.root));
    let mut last_parent = PathBuf::new();
    let mut parent_is_replaceable = false;
    for Span { root, except } in spans {
        let parent = root.parent().unwrap_or(&root);
        if parent != last_parent {
            last_parent = parent.to_owned();
            parent_is_replaceable = replaceable.within_tree(parent);
        }
        if parent_is_replaceable {
            continue;
        }
        if parent.components().any(|part| part.as_os_str() == ".git") {
            doomed.git_paths.extend((!survives(&root)).then_some(root));
            continue;
        }
        let size = fs::symlink_metadata(&root).map_or(0, |metadata| metadata.len());
        let mut pending = vec![(root.clone(), world.disk.kind(&root), size)];
        while let Some((path, kind, bytes)) = pending.pop() {
            if survives(&path) {
                continue;
            }
            match kind {
                _ if path.ends_with(".git") => doomed.git_paths.push(path),
                Kind::File if bytes > 0 => drop(doomed.files.insert(path, bytes)),
                Kind::Unknown => doomed.unmeasured.push(path),
                Kind::Dir if replaceable.is_tree(&path) => {}
                Kind::Dir if (path == root && !except.is_empty()) || walked.insert(path.clone()) => {
                    // A file whose size cannot be read counts as not empty.
                    let size = |entry: &fs::DirEntry| entry.metadata().map_or(1, |metadata| metadata.len());
                    let (mut entries, complete) =
                        world.disk.scan(&path, |entry, kind| (entry.path(), kind, size(entry)));
                    if ["HEAD", "objects", "refs"]
                        .iter()
                        .all(|name| entries.iter().any(|entry| entry.0.ends_with(name)))
                    {
                        doomed.git_paths.push(path);
                        continue;
                    }
                    if path == root {
                        entries.retain(|entry| !except.contains(entry.0.file_name().unwrap_or_default()));
                    }
                    pending.extend(entries);
                    doomed.unmeasured.extend((!complete).then_some(path));
                }
                _ => {}
            }
        }
    }
    doomed
}

fn irreplaceable(world: &mut World, files: BTreeMap<PathBuf, u64>, replaceable: &Replaceable) -> Vec<FileStake> {
    let (paths, sizes): (Vec<PathBuf>, Vec<u64>) = files.into_iter().unzip();
    let standings = git::standings(world, &paths);
    let stakes = paths.into_iter().zip(sizes).zip(standings).map(|((path, bytes), standing)| FileStake {
        path,
        bytes,
        standing,
    });
    stakes.filter(|file| file.standing != Standing::Held && !replaceable.is_file(&file.path, file.standing)).collect()
}

fn group(files: &[FileStake], dropped: &[Node]) -> Vec<Group> {
    let roots: HashSet<PathBuf> = Span::of(dropped).into_iter().map(|span| span.root).collect();
    let mut groups: Vec<Group> = Vec::new();
    for file in files {
        match groups.last_mut().filter(|group| file.path.starts_with(&group.path)) {
            Some(group) => {
                group.files += 1;
                group.bytes += file.bytes;
            }
            None => {
                let root = file.path.ancestors().filter(|path| roots.contains(*path)).last().unwrap_or(&file.path);
                groups.push(Group { path: root.to_owned(), files: 1, bytes: file.bytes });
            }
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.files));
    groups
}
