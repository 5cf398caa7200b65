//! `fsx_move`.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use base::messages::Text;
use base::replaceable::{Replaceable, UserDirs};
use base::sandbox::resolve::{check_creatable, within};
use walkdir::WalkDir;

use super::consent::{Change, Token};
use super::copy::{move_across, spare_name};
use super::remove::check_depth;
use super::{MAX_NAMED, MAX_OBSERVED, Reply, writable};
use crate::files::folder::{Folder, Identity, Open, locate, optional, split};
use crate::files::{ToolContext, failure};

const SMALL_ENTRIES: usize = 1000;
const SMALL_BYTES: u64 = 32 << 20;

/// An open folder and a name in it.
type Entry<'a> = (&'a Folder, &'a OsStr);

pub fn run(from: &Path, spelt_to: &Path, caller: &ToolContext, approved: Option<Token>) -> Result<Reply, Text> {
    let from = &writable(from, &caller.sandbox)?;
    let to = &writable(spelt_to, &caller.sandbox)?;
    let Some((source, _)) = locate(from).map_err(failure::at(from))? else {
        return Ok(text!(files::source_missing, path = from).into());
    };
    let ((_, name), (new_parent, new_name)) = (split(from), split(to));
    if from == to {
        return respell((&source, name), split(spelt_to).1).map(Reply::from);
    }
    if within(to, from) {
        return Err(text!(files::into_itself, from = from, to = to));
    }
    check_creatable(to)?;
    let target = optional(Folder::open(new_parent)).map_err(failure::at(to))?;
    let mut plan = Relocation { source: from, touched: vec![from.clone()], replaced: Vec::new() };
    match &target {
        Some(target) => plan.add((&source, name), (target, new_name), 0).map_err(failure::at(to))?,
        None => plan.touched.push(to.clone()),
    }
    plan.replaced.sort();

    let with_source = [&plan.replaced[..], std::slice::from_ref(from)].concat();
    let (destroyed, touched) = if is_kept(from, caller) && !is_kept(to, caller) {
        // Whatever deletes it there will do so unasked, and with no copy.
        (&with_source[..], &with_source[..])
    } else if plan.replaced.is_empty() && !is_small(from) {
        (&[][..], &[][..])
    } else {
        (&plan.replaced[..], &plan.touched[..])
    };
    let change = Change {
        command: format!("fsx_move {} {}", from.display(), to.display()),
        intent: text!(files::wants_to_move, from = from, to = to),
        destroyed,
        moved: Some(from),
        touched,
    };
    let cleared = match change.clear(caller, approved) {
        Ok(cleared) => cleared,
        Err(question) => return Ok(Reply::Ask(question)),
    };
    let moved = target.map_or_else(|| Folder::create(new_parent), Ok).and_then(|target| {
        if within(from, to) {
            plan.hoist((&source, name), (&target, new_name))
        } else {
            plan.carry((&source, name), (&target, new_name))
        }
    });
    let outcome = match &moved {
        Ok(()) => {
            Text::join([text!(files::moved, from = from, to = to)].into_iter().chain(plan.describe_replaced()), "\n")
        }
        Err(error) => text!(files::move_failed, from = from, to = to, cause = failure::explain(error)),
    };
    plan.touched.truncate(MAX_OBSERVED);
    Ok(Reply::Done { text: cleared.conclude(outcome, caller), failed: moved.is_err(), changed: plan.touched })
}

/// False in scratch, and in a dependency or cache tree.
fn is_kept(path: &Path, caller: &ToolContext) -> bool {
    let overrides = &caller.settings.vault.overrides;
    !Replaceable::new(overrides, &caller.sandbox.workspace, &UserDirs::of_this_process()).within_tree(path)
}

/// Whether a receipt is cheap enough for a move that destroys nothing, and that moving back would reverse anyway.
fn is_small(path: &Path) -> bool {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten().take(SMALL_ENTRIES + 1);
    let sizes: Vec<u64> = entries.map(|entry| entry.metadata().map_or(0, |metadata| metadata.len())).collect();
    sizes.len() <= SMALL_ENTRIES && sizes.iter().sum::<u64>() <= SMALL_BYTES
}

/// Both paths name one entry. On a disk that ignores letter case, that is how its case is changed.
fn respell((folder, name): Entry, spelt: &OsStr) -> Result<Text, Text> {
    let from = folder.path_of(name);
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase();
    if name == spelt || folded(name) != folded(spelt) {
        return Ok(text!(files::same_place, path = from));
    }
    // Some systems take renaming an entry onto itself for done, so it goes by way of another name.
    let aside = spare_name();
    folder.rename(name, folder, &aside).map_err(failure::at(&from))?;
    let renamed = folder.rename(&aside, folder, spelt);
    renamed.inspect_err(|_| drop(folder.rename(&aside, folder, name))).map_err(failure::at(&from))?;
    Ok(text!(files::moved, from = from, to = folder.path_of(spelt)))
}

struct Relocation<'a> {
    source: &'a Path,
    /// The source, and each place that something moves to.
    touched: Vec<PathBuf>,
    /// The files and links that are in the way, sorted.
    replaced: Vec<PathBuf>,
}

impl Relocation<'_> {
    /// Finds every clash before anything moves.
    fn add(&mut self, (from, name): Entry, (to, new_name): Entry, depth: usize) -> io::Result<()> {
        let path = to.path_of(new_name);
        // In a move upwards the source itself can be in the way, but it will have left by then.
        let existing = if path == self.source { None } else { to.find(new_name)? };
        match (from.stat(name)?.is_dir(), existing.map(|metadata| metadata.is_dir())) {
            (true, Some(true)) => {
                check_depth(depth)?;
                let source = from.child(name)?;
                let target = to.child(new_name)?;
                return source
                    .names()?
                    .iter()
                    .try_for_each(|entry| self.add((&source, entry), (&target, entry), depth + 1));
            }
            (true, Some(false)) => {
                return Err(io::Error::other(text!(files::folder_onto_file, from = from.path_of(name), to = path)));
            }
            (false, Some(true)) => {
                return Err(io::Error::other(text!(files::file_onto_folder, from = from.path_of(name), to = path)));
            }
            (false, Some(false)) => self.replaced.push(path.clone()),
            (_, None) => {}
        }
        self.touched.push(path);
        Ok(())
    }

    /// Merges a folder into one that holds it. It steps aside first, since it may hold its own namesake.
    fn hoist(&self, (from, name): Entry, to: Entry) -> io::Result<()> {
        let aside = spare_name();
        from.rename(name, from, &aside)?;
        self.carry((from, &aside), to).map_err(|error| {
            if from.stat(name).is_err() && from.rename(&aside, from, name).is_ok() {
                return error;
            }
            io::Error::other(text!(files::rest_is_in, cause = failure::explain(&error), path = from.path_of(&aside)))
        })
    }

    fn carry(&self, (from, name): Entry, (to, new_name): Entry) -> io::Result<()> {
        match to.find(new_name)? {
            Some(existing) if existing.is_dir() => {
                let source = from.child(name)?;
                let target = to.child(new_name)?;
                source.names()?.iter().try_for_each(|entry| self.carry((&source, entry), (&target, entry)))?;
                drop(source);
                return from.remove_dir(name);
            }
            Some(_) if self.replaced.binary_search(&to.path_of(new_name)).is_err() => {
                return Err(io::Error::other(text!(files::appeared_meanwhile, path = to.path_of(new_name))));
            }
            Some(_) => match links_if_same((from, name), (to, new_name)) {
                // One entry, seen through two mounts.
                Some(1) => return Err(io::Error::other(text!(files::same_place, path = from.path_of(name)))),
                // Renaming one hard link of a file onto another does nothing.
                Some(2..) => return from.remove_file(name),
                _ => {}
            },
            None => {}
        }
        match from.rename(name, to, new_name) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => move_across(from, name, to, new_name),
            renamed => renamed,
        }
    }

    fn describe_replaced(&self) -> Option<Text> {
        let count = self.replaced.len();
        let named = self.replaced.iter().take(MAX_NAMED).map(|path| Text::join([path], ""));
        let more = (count > MAX_NAMED).then(|| text!(analysis::more, count = count - MAX_NAMED));
        (count > 0).then(|| text!(files::replaced, count = count, paths = Text::join(named.chain(more), "\n")))
    }
}

/// If both entries are one file, how many hard links it has. Some network file systems number every file 0.
fn links_if_same(one: Entry, other: Entry) -> Option<u64> {
    let identity = |(folder, name): Entry| Identity::of(&folder.file(name, Open::Read).ok()?).ok();
    let one = identity(one)?;
    let other = identity(other)?;
    (one.id == other.id && one.id.1 != 0).then_some(one.links)
}
