//! The paths that a checkpoint looks at.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::replaceable::Replaceable;
use base::{git, paths};

use super::snapshot::names;
use super::{Forecast, database, sys};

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
        let node = names(path).fold(self, |node, name| node.children.entry(name).or_default());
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
