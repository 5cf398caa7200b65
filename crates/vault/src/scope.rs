//! The paths that a checkpoint looks at.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::replaceable::Replaceable;
use base::{git, paths};

use super::snapshot::names;
use super::{Forecast, database, sys};

pub const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];
/// What one call may borrow from outside its roots: in files that it names, and in folders that it names.
const MENTIONED_FILE_BYTES: u64 = 1 << 30;
const MENTIONED_FOLDER_BYTES: u64 = 64 << 20;
const MENTIONED_FOLDER_ENTRIES: u64 = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// The path itself; of a folder, only the children that the scope names.
    #[default]
    Itself,
    Tree,
    /// A tree that the call is known to change. It is kept first.
    Foreseen,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub reach: Reach,
    /// It is outside the roots and only mentioned, so its copy goes once the call has left it unchanged.
    pub borrowed: bool,
    pub children: BTreeMap<OsString, Scope>,
}

impl Scope {
    /// The workspace with its repository, and whatever the command is known to change.
    pub fn for_command(workspace: &Path, home: &Path, forecast: &Forecast, replaceable: &Replaceable) -> Self {
        let mut scope = Self::default();
        scope.add_project(workspace);
        for dir in forecast.further_roots.iter().map(|dir| resolve(&paths::real(dir))) {
            if !is_too_wide(&dir, workspace, home) && !replaceable.within_tree(&dir) {
                scope.add_project(&dir);
            }
        }
        for target in forecast.targets.iter().filter(|target| !replaceable.within_tree(target)) {
            scope.add_target(target);
        }
        for path in forecast.doomed() {
            if !scope.foresees(path) {
                scope.add_target(path);
            }
        }
        // One that exists is a target if it is replaced, and otherwise a folder that may be large.
        for path in forecast.moved_to.iter().filter(|path| sys::look(path).is_err()).map(|path| resolve(path)) {
            if !scope.covers(&path) && !replaceable.within_tree(&path) {
                scope.add(&path, Reach::Foreseen);
            }
        }
        let is_wanted = |path: &PathBuf| {
            let is_system =
                SYSTEM_FOLDERS.iter().any(|system| path.starts_with(system)) && !path.starts_with(workspace);
            !is_system && !is_too_wide(path, workspace, home) && !replaceable.within_tree(path)
        };
        scope.add_mentioned(
            forecast.mentioned.iter().map(|path| resolve(&paths::real(path))).filter(is_wanted),
            replaceable,
        );
        scope
    }

    /// A link to a file brings that file in, since writing goes through it.
    pub fn for_paths(paths: &[PathBuf]) -> Self {
        let mut scope = Self::default();
        for path in paths {
            scope.add_target(path);
            if path.is_symlink() && path.is_file() {
                scope.add_target(&paths::real(path));
            }
        }
        scope
    }

    pub fn add(&mut self, path: &Path, reach: Reach) {
        let node = self.node_at(path);
        node.reach = node.reach.max(reach);
    }

    /// Whether `path` is, or is inside, a foreseen target.
    pub fn foresees(&self, path: &Path) -> bool {
        self.along(path).any(|node| node.reach == Reach::Foreseen)
    }

    /// Whether `path` itself is a foreseen target.
    pub fn names(&self, path: &Path) -> bool {
        self.along(path).nth(names(path).count() - 1).is_some_and(|node| node.reach == Reach::Foreseen)
    }

    pub fn borrows(&self, path: &Path) -> bool {
        self.along(path).any(|node| node.borrowed)
    }

    /// Whether `path`, or anything below it, is borrowed.
    pub fn leads_to_borrowed(&self, path: &Path) -> bool {
        self.along(path).nth(names(path).count() - 1).is_some_and(Self::has_borrowed)
    }

    pub fn has_borrowed(&self) -> bool {
        self.borrowed || self.children.values().any(Self::has_borrowed)
    }

    /// Files come before folders, and the smallest first, for as long as the budget lasts.
    fn add_mentioned(&mut self, paths: impl Iterator<Item = PathBuf>, replaceable: &Replaceable) {
        let mut found: Vec<_> = paths.filter_map(|path| Some((sys::look(&path).ok()?, path))).collect();
        found.sort_by_key(|(found, _)| (found.kind == sys::Kind::Folder, found.stat.size));
        let mut file_bytes = MENTIONED_FILE_BYTES;
        let mut folders = FolderBudget { entries: MENTIONED_FOLDER_ENTRIES, bytes: MENTIONED_FOLDER_BYTES };
        for (found, path) in found {
            let is_in_root = self.covers(&path);
            let fits = match found.kind {
                // One that is too large to copy costs only a look, and then its loss is at least told.
                sys::Kind::File if is_in_root || found.stat.size > MENTIONED_FILE_BYTES => true,
                sys::Kind::File => file_bytes.checked_sub(found.stat.size).map(|left| file_bytes = left).is_some(),
                sys::Kind::Folder => !is_in_root && folders.spend_on(&path, replaceable).is_some(),
                _ => false,
            };
            if !fits {
                continue;
            }
            let sidecars = database::sidecars(&path).filter(|sidecar| sys::look(sidecar).is_ok());
            for member in sidecars.chain([path.clone()]) {
                let node = self.node_at(&member);
                node.reach = Reach::Foreseen;
                // A root or a target that is inside it is not to go with the loan.
                node.borrowed |= !is_in_root && node.children.values().all(Self::is_only_borrowed);
            }
        }
    }

    fn covers(&self, path: &Path) -> bool {
        self.along(path).any(|node| node.reach != Reach::Itself)
    }

    fn is_only_borrowed(&self) -> bool {
        self.borrowed || (self.reach == Reach::Itself && self.children.values().all(Self::is_only_borrowed))
    }

    fn node_at(&mut self, path: &Path) -> &mut Self {
        names(path).fold(self, |node, name| node.children.entry(name).or_default())
    }

    fn along(&self, path: &Path) -> impl Iterator<Item = &Self> {
        names(path).scan(self, |node, name| {
            *node = node.children.get(&name)?;
            Some(*node)
        })
    }

    fn add_project(&mut self, dir: &Path) {
        self.add(dir, Reach::Tree);
        if !dir.join(".git").is_dir()
            && let Some(location) = git::discover(dir).as_ref().map(git::Location::of)
        {
            self.add(&location.common_dir, Reach::Tree);
        }
    }

    fn add_target(&mut self, path: &Path) {
        let path = resolve(path);
        self.add(&path, Reach::Foreseen);
        for sidecar in database::sidecars(&path).filter(|sidecar| sys::look(sidecar).is_ok()) {
            self.add(&sidecar, Reach::Foreseen);
        }
    }
}

struct FolderBudget {
    entries: u64,
    bytes: u64,
}

impl FolderBudget {
    /// `None`, with nothing spent, if the folder does not fit.
    fn spend_on(&mut self, folder: &Path, replaceable: &Replaceable) -> Option<()> {
        let mut left = Self { ..*self };
        let is_copied = |entry: &walkdir::DirEntry| !entry.file_type().is_dir() || !replaceable.is_tree(entry.path());
        for entry in walkdir::WalkDir::new(folder).into_iter().filter_entry(is_copied).flatten() {
            left.entries = left.entries.checked_sub(1)?;
            left.bytes = left.bytes.checked_sub(entry.metadata().map_or(0, |metadata| metadata.len()))?;
        }
        *self = left;
        Some(())
    }
}

/// A drive, the home folder, the project or a folder above either, which is never copied on a mere hint.
fn is_too_wide(dir: &Path, workspace: &Path, home: &Path) -> bool {
    paths::is_drive(dir) || workspace.starts_with(dir) || home.starts_with(dir)
}

/// `path` as a snapshot spells it: resolved, except for a link in its last part.
pub fn resolve(path: &Path) -> PathBuf {
    let real = match (path.is_symlink(), path.parent(), path.file_name()) {
        (true, Some(parent), Some(name)) => paths::real(parent).join(name),
        _ => paths::real(path),
    };
    // Windows keeps `\\?\` on a long path or a reserved name, and a snapshot must have one spelling of a drive.
    let plain = real.ancestors().last().map(dunce::simplified).unwrap_or(&real).as_os_str().to_owned();
    [plain].into_iter().chain(names(&real).skip(1)).collect()
}
