//! Tells scratch and regenerable content from work. A name alone proves nothing: it takes a marker, or git's word
//! that the file is neither tracked nor new work.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use globset::GlobSet;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::config::{Fields, read_globs};
use crate::git::{Standing, Tracked};
use crate::paths;

/// `rules/tables/replaceable.yml`, which describes these fields.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    trees_by_manifest: HashMap<String, Vec<String>>,
    markers_inside: HashSet<String>,
    environment_names: HashSet<String>,
    home_caches: HashSet<String>,
    output_folders: HashSet<String>,
    ambiguous_folders: HashSet<String>,
    manifests: HashSet<String>,
    work_extensions: HashSet<String>,
    byproduct_extensions: HashSet<String>,
    byproduct_names: HashSet<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../rules/tables/replaceable.yml")).expect("a test reads this table")
});

/// Marks a virtual environment of Python.
const ENVIRONMENT: &str = "pyvenv.cfg";
/// How many entries of a `node_modules` are looked at for a package.
const PACKAGES_SAMPLED: usize = 20;
/// How far above a package of a monorepo its manifest may be.
const MAX_PACKAGE_DEPTH: usize = 3;

/// The user's globs, matched against paths relative to the workspace and against absolute ones.
#[derive(Clone, Debug)]
pub struct Overrides {
    regenerable: GlobSet,
    irreplaceable: GlobSet,
    /// The scratch folder of the row `turn-cleanup`, relative to the workspace.
    pub cleanup_dir: PathBuf,
}

impl Overrides {
    pub fn from_fields(fields: &mut Fields) -> Self {
        Self {
            regenerable: read_globs(fields, "regenerable"),
            irreplaceable: read_globs(fields, "irreplaceable"),
            cleanup_dir: PathBuf::from(".agent-tmp"),
        }
    }
}

/// Where a command's variables put the home and temp folders.
#[derive(Clone, Debug)]
pub struct UserDirs {
    pub home: PathBuf,
    pub temp: Vec<PathBuf>,
}

impl UserDirs {
    pub fn new(home: PathBuf, variable: impl Fn(&'static str) -> Option<PathBuf>) -> Self {
        let named = ["TMPDIR", "TEMP", "TMP"].into_iter().filter_map(variable);
        Self { home, temp: named.chain([PathBuf::from("/tmp")]).filter(|dir| dir.is_absolute()).collect() }
    }

    pub fn of_this_process() -> Self {
        Self::new(env::home_dir().unwrap_or_default(), |name| env::var_os(name).map(PathBuf::from))
    }
}

/// The rules for one workspace. Paths given to it must be resolved.
pub struct Replaceable<'a> {
    overrides: &'a Overrides,
    workspace: PathBuf,
    home: PathBuf,
    scratch: Vec<PathBuf>,
    tracked: Mutex<Tracked>,
    /// Whether each folder asked about holds a manifest.
    projects: Mutex<HashMap<PathBuf, bool>>,
}

impl<'a> Replaceable<'a> {
    pub fn new(overrides: &'a Overrides, workspace: &Path, dirs: &UserDirs) -> Self {
        let workspace = paths::real(workspace);
        let home = paths::real(&dirs.home);
        let mut scratch: Vec<PathBuf> = dirs.temp.iter().map(|dir| paths::real(dir)).collect();
        scratch.push(workspace.join(&overrides.cleanup_dir));
        scratch.retain(|dir| !workspace.starts_with(dir) && !home.starts_with(dir));
        Self { overrides, workspace, home, scratch, tracked: Mutex::default(), projects: Mutex::default() }
    }

    /// Whether `dir` is scratch or a dependency or cache tree, which is never walked.
    pub fn is_tree(&self, dir: &Path) -> bool {
        // The user's irreplaceable globs could match anything inside, so then nothing is skipped.
        self.overrides.irreplaceable.is_empty() && self.is_marked(dir)
    }

    /// Whether `dir` or a folder above it is such a tree.
    pub fn within_tree(&self, dir: &Path) -> bool {
        self.folders_up_from(dir).any(|dir| self.is_tree(dir))
    }

    /// Whether the user's own glob says that a file is replaceable, or a tree that their globs keep from being skipped.
    pub fn is_proven(&self, file: &Path) -> bool {
        let in_tree = || self.folders_up_from(file.parent().unwrap_or(file)).any(|dir| self.is_marked(dir));
        !self.matches(&self.overrides.irreplaceable, file)
            && (self.matches(&self.overrides.regenerable, file)
                || (!self.overrides.irreplaceable.is_empty() && in_tree()))
    }

    /// Whether a file outside those trees is build output, a log or another byproduct. Unless it `is_proven`, this
    /// is a guess.
    pub fn is_file(&self, file: &Path, standing: Standing) -> bool {
        if self.matches(&self.overrides.irreplaceable, file) {
            return false;
        }
        let folders = || self.folders_up_from(file.parent().unwrap_or(file));
        if self.is_proven(file) {
            return true;
        }
        if matches!(standing, Standing::Held | Standing::Modified) {
            return false;
        }
        let name = lower_name(file);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if TABLE.byproduct_extensions.contains(extension) || TABLE.byproduct_names.contains(name.as_str()) {
            return true;
        }
        if folders().next().is_some_and(|dir| lower_name(dir).ends_with(".egg-info") && dir.join("PKG-INFO").exists()) {
            return true;
        }
        let unpacked =
            name.trim_end_matches(".gz").trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('.');
        let is_work = name.starts_with(".env")
            || [name.as_str(), unpacked]
                .iter()
                .filter_map(|name| name.rsplit_once('.'))
                .any(|(_, end)| TABLE.work_extensions.contains(end));
        let is_output =
            |dir: &Path| TABLE.output_folders.contains(lower_name(dir).as_str()) && self.is_built(dir, standing);
        standing != Standing::Untracked && !is_work && (unpacked.ends_with(".log") || folders().any(is_output))
    }

    fn is_marked(&self, dir: &Path) -> bool {
        if self.workspace.starts_with(dir) || self.home.starts_with(dir) {
            return false;
        }
        let name = lower_name(dir);
        let manifests = TABLE.trees_by_manifest.get(&name).map_or(&[][..], Vec::as_slice);
        let has_marker = || {
            manifests.iter().any(|manifest| dir.with_file_name(manifest).exists())
                || (name == "node_modules" && holds_packages(dir))
                || (name == "site-packages"
                    && dir.ancestors().skip(2).take(2).any(|dir| dir.join(ENVIRONMENT).exists()))
                || has_marker_inside(dir)
        };
        self.scratch.iter().any(|scratch| scratch == dir)
            || dir.strip_prefix(&self.home).is_ok_and(|below| TABLE.home_caches.iter().any(|cache| below == Path::new(cache)))
            || self.matches(&self.overrides.regenerable, dir)
            // `python -m venv src` leaves its marker among sources, and people patch committed dependencies.
            || (has_marker() && !self.tracked.lock().contains(dir))
    }

    /// People keep their own files under some output names, so those take more than the others.
    fn is_built(&self, dir: &Path, standing: Standing) -> bool {
        let ambiguous = TABLE.ambiguous_folders.contains(&lower_name(dir));
        let mut above = dir.ancestors().skip(1);
        match (standing == Standing::Ignored, ambiguous) {
            (true, false) => true,
            (true, true) => above.take(MAX_PACKAGE_DEPTH).any(|dir| self.is_project(dir)),
            (false, false) => above.next().is_some_and(|dir| self.is_project(dir)),
            (false, true) => dir.join("CMakeCache.txt").exists(),
        }
    }

    fn is_project(&self, dir: &Path) -> bool {
        let is_manifest = |entry: fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            TABLE.manifests.contains(name.as_str()) || name.ends_with("proj") || name.ends_with(".sln")
        };
        let look = || fs::read_dir(dir).is_ok_and(|entries| entries.flatten().any(is_manifest));
        *self.projects.lock().entry(dir.to_owned()).or_insert_with(look)
    }

    /// Folders that hold the workspace or the home say nothing about what is in those.
    fn folders_up_from<'p>(&self, dir: &'p Path) -> impl Iterator<Item = &'p Path> {
        dir.ancestors().take_while(|dir| !self.workspace.starts_with(dir) && !self.home.starts_with(dir))
    }

    fn matches(&self, globs: &GlobSet, path: &Path) -> bool {
        let relative = path.strip_prefix(&self.workspace).ok();
        !globs.is_empty() && (relative.is_some_and(|path| globs.is_match(path)) || self.matches_absolute(globs, path))
    }

    /// A glob that matches the workspace itself does so by a folder above it, which the user did not mean.
    fn matches_absolute(&self, globs: &GlobSet, path: &Path) -> bool {
        globs.is_match(path) && !(path.starts_with(&self.workspace) && globs.is_match(&self.workspace))
    }
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// People make a virtual environment in their project's own folder, so one counts only while it holds nothing else.
fn has_marker_inside(dir: &Path) -> bool {
    if !TABLE.markers_inside.iter().any(|marker| dir.join(marker).exists()) || dir.join(".git").exists() {
        return false;
    }
    let is_usual = |entry: fs::DirEntry| TABLE.environment_names.contains(&lower_name(&entry.path()));
    !dir.join(ENVIRONMENT).exists() || fs::read_dir(dir).is_ok_and(|entries| entries.flatten().all(is_usual))
}

fn holds_packages(dir: &Path) -> bool {
    fs::read_dir(dir).is_ok_and(|entries| {
        entries.flatten().take(PACKAGES_SAMPLED).any(|entry| entry.path().join("package.json").exists())
    })
}
