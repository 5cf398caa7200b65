//! Tells scratch and regenerable content from work. A name alone proves nothing: it takes a marker, or git's word
//! that the file is neither tracked nor new work.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use globset::GlobSet;
use parking_lot::Mutex;

use crate::config::{Fields, read_globs};
use crate::git::{Standing, Tracked};
use crate::paths;

/// A folder of this name is a dependency or cache tree if one of these files is beside it.
const TREES_BY_MANIFEST: &[(&str, &[&str])] = &[
    ("node_modules", &["package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock"]),
    ("bower_components", &["bower.json"]),
    (".next", &["package.json"]),
    (".nuxt", &["package.json"]),
    (".turbo", &["package.json"]),
    (".svelte-kit", &["package.json"]),
    (".parcel-cache", &["package.json"]),
    (".angular", &["angular.json"]),
    (".gradle", &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]),
    (".dart_tool", &["pubspec.yaml"]),
    (".tox", &["tox.ini", "pyproject.toml", "setup.cfg"]),
    (".nox", &["noxfile.py"]),
    ("pods", &["Podfile.lock"]),
];
/// A folder of any name is one if it holds one of these.
const MARKERS_INSIDE: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];
const HOME_CACHES: &[&str] = &[
    ".cache",
    "Library/Caches",
    ".npm",
    ".pnpm-store",
    ".local/share/pnpm/store",
    ".yarn/cache",
    ".gradle/caches",
    ".nuget/packages",
    "go/pkg/mod",
    "AppData/Local/npm-cache",
    "AppData/Local/pip/cache",
    "AppData/Local/pnpm/store",
];
const OUTPUT_FOLDERS: &[&str] = &[
    "dist",
    "build",
    "_build",
    "out",
    "target",
    "obj",
    "bin",
    "coverage",
    "htmlcov",
    ".nyc_output",
    ".cache",
    ".output",
    "_site",
    "node_modules",
    "vendor",
    ".vite",
    ".next",
    ".nuxt",
    ".turbo",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".venv",
    "venv",
    ".eggs",
    "cmakefiles",
    "storybook-static",
];
const MANIFESTS: &[&str] = &[
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "CMakeLists.txt",
    "go.mod",
    "Makefile",
    "composer.json",
    "pubspec.yaml",
];
/// How far above a package of a monorepo its manifest may be.
const MAX_PACKAGE_DEPTH: usize = 3;
/// Databases, dumps, documents, keys and trained models: work, even among build output.
const WORK_EXTENSIONS: &[&str] = &[
    "db",
    "sqlite",
    "sqlite3",
    "duckdb",
    "mdb",
    "accdb",
    "rdb",
    "sql",
    "dump",
    "bak",
    "csv",
    "tsv",
    "jsonl",
    "parquet",
    "doc",
    "docx",
    "xls",
    "xlsx",
    "ppt",
    "pptx",
    "odt",
    "ods",
    "wps",
    "pdf",
    "md",
    "psd",
    "ipynb",
    "pem",
    "key",
    "jks",
    "keystore",
    "pt",
    "pth",
    "ckpt",
    "safetensors",
    "h5",
    "pkl",
    "npy",
];
/// What compilers and file managers write, and nobody edits.
const BYPRODUCT_EXTENSIONS: &[&str] = &["pyc", "pyo", "o", "class", "tsbuildinfo", "gcda", "gcno"];
const BYPRODUCT_NAMES: &[&str] = &[".ds_store", "thumbs.db", ".eslintcache", ".coverage"];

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
        if BYPRODUCT_EXTENSIONS.contains(&extension) || BYPRODUCT_NAMES.contains(&name.as_str()) {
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
                .any(|(_, end)| WORK_EXTENSIONS.contains(&end));
        let is_output = |dir: &Path| OUTPUT_FOLDERS.contains(&lower_name(dir).as_str()) && self.is_built(dir, standing);
        standing != Standing::Untracked && !is_work && (unpacked.ends_with(".log") || folders().any(is_output))
    }

    fn is_marked(&self, dir: &Path) -> bool {
        if self.workspace.starts_with(dir) || self.home.starts_with(dir) {
            return false;
        }
        let name = lower_name(dir);
        let manifests = TREES_BY_MANIFEST.iter().find(|(tree, _)| *tree == name).map_or(&[][..], |(_, files)| files);
        let has_marker = || {
            manifests.iter().any(|manifest| dir.with_file_name(manifest).exists())
                || (name == "node_modules" && holds_packages(dir))
                || (MARKERS_INSIDE.iter().any(|marker| dir.join(marker).exists()) && !dir.join(".git").exists())
        };
        self.scratch.iter().any(|scratch| scratch == dir)
            || dir.strip_prefix(&self.home).is_ok_and(|below| HOME_CACHES.iter().any(|cache| below == Path::new(cache)))
            || self.matches(&self.overrides.regenerable, dir)
            // `python -m venv src` leaves its marker among sources, and people patch committed dependencies.
            || (has_marker() && !self.tracked.lock().contains(dir))
    }

    /// People keep their own files under some output names, so those take more than the others.
    fn is_built(&self, dir: &Path, standing: Standing) -> bool {
        let ambiguous = matches!(lower_name(dir).as_str(), "bin" | "build" | "out" | "vendor");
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
            MANIFESTS.contains(&name.as_str()) || name.ends_with("proj") || name.ends_with(".sln")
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

fn holds_packages(dir: &Path) -> bool {
    fs::read_dir(dir)
        .is_ok_and(|entries| entries.flatten().take(20).any(|entry| entry.path().join("package.json").exists()))
}
