//! The config of the row `turn-cleanup`.

use std::env;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use base::config::{Fields, RowConfig};
use base::messages::Language;
use regex::{RegexSet, RegexSetBuilder};
use serde::{Deserialize, Serialize};

const SCRATCH: &str = ".agent-tmp";
const KEEP: u64 = 3;
const PATTERNS: &[&str] =
    &["probe-*", "tmp-*", "scratch-*", "check-*", "check_*", "diag_*", "bench-*", "bench_*", "*.bak-*"];
/// Also a default, which a pattern cannot express.
const NUMBERED: &str = "^(check|bench)[0-9]";
const PROTECTED: &[&str] =
    &[".git", "node_modules", ".tmp-sessions", "out", "dist", "build", "target", "vendor", ".venv", "__pycache__"];
const LOCALE_VARIABLES: [&str; 5] = ["DSH_LOCALE", "LC_ALL", "LC_MESSAGES", "LANGUAGE", "LANG"];
/// The clock that stamps files ticks coarsely, even on a disk that could store finer times.
const CLOCK_TICK: Duration = Duration::from_millis(50);
const ANY_COUNT: std::ops::RangeInclusive<u64> = 1..=u32::MAX as u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SteerMode {
    #[default]
    Followup,
    Steer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RetentionMode {
    #[default]
    Steer,
    Prune,
}

pub struct Config {
    pub enabled: bool,
    /// Relative to the workspace. `None` if the configured folder is not inside it.
    pub scratch: Option<PathBuf>,
    patterns: RegexSet,
    protected: Vec<String>,
    pub scan_depth: usize,
    pub steer_mode: SteerMode,
    pub max_steer_paths: usize,
    pub max_log_paths: usize,
    pub log_file: Option<PathBuf>,
    pub stats: bool,
    pub stats_file: Option<PathBuf>,
    locale: Option<Language>,
    pub mtime_tolerance: Duration,
    pub retention: Retention,
}

pub struct Retention {
    pub enabled: bool,
    pub keep: usize,
    pub mode: RetentionMode,
    pub require_original: bool,
    pub max_prune: usize,
}

impl RowConfig for Config {
    const ROW: &'static str = "turn-cleanup";

    fn from_fields(fields: &mut Fields) -> Self {
        let protected = Some(fields.strings("protectedSegments", PROTECTED)).filter(|given| !given.is_empty());
        Self {
            enabled: fields.bool("enabled", true),
            scratch: read_scratch(fields),
            patterns: read_patterns(fields),
            protected: protected.unwrap_or_else(|| PROTECTED.iter().map(ToString::to_string).collect()),
            scan_depth: fields.int("scanDepth", 4, 1..=6) as usize,
            steer_mode: fields.choice("steerMode", &[("followup", SteerMode::Followup), ("steer", SteerMode::Steer)]),
            max_steer_paths: fields.int("maxSteerPaths", 20, ANY_COUNT) as usize,
            max_log_paths: fields.int("maxLogPaths", 10, ANY_COUNT) as usize,
            log_file: fields.string("logFile").map(|file| file.trim().into()),
            stats: fields.bool("stats", true),
            stats_file: fields.string("statsFile").map(|file| file.trim().into()),
            locale: fields.choice("messageLocale", &Language::CHOICES).or_else(system_language),
            mtime_tolerance: Duration::from_millis(fields.int("mtimeToleranceMs", 2000, 0..=60_000)).max(CLOCK_TICK),
            retention: fields.section("backupRetention", read_retention),
        }
    }
}

impl Config {
    pub fn language(&self) -> Language {
        self.locale.unwrap_or_else(Language::current)
    }

    pub(super) fn protects(&self, segment: &OsStr) -> bool {
        self.protected.iter().any(|protected| segment == protected.as_str())
    }

    /// Whether the resolved `path` is inside the workspace, with no protected segment.
    pub(super) fn covers(&self, workspace: &Path, path: &Path) -> bool {
        path.strip_prefix(workspace).is_ok_and(|below| !below.iter().any(|segment| self.protects(segment)))
    }

    pub(super) fn is_scratch(&self, workspace: &Path, path: &Path) -> bool {
        let below = path.parent().and_then(|folder| folder.strip_prefix(workspace).ok());
        below.zip(self.scratch.as_ref()).is_some_and(|(folder, scratch)| folder.starts_with(scratch))
    }

    /// Whether a new file at `path` is a throwaway one, by its place or its name.
    pub(super) fn is_temporary(&self, workspace: &Path, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.covers(workspace, path) && (self.is_scratch(workspace, path) || self.patterns.is_match(&name))
    }
}

fn read_scratch(fields: &mut Fields) -> Option<PathBuf> {
    const KEY: &str = "tmpDirName";
    let given = fields.string(KEY).unwrap_or_else(|| SCRATCH.into()).trim().replace('\\', "/");
    if matches!(given.trim_start_matches('/').as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..]) {
        fields.report(KEY, text!(cleanup::drive_path));
        return Some(SCRATCH.into());
    }
    let mut folder = PathBuf::new();
    let stays_inside = Path::new(given.trim_matches('/')).components().all(|component| match component {
        Component::Normal(name) => {
            folder.push(name);
            true
        }
        Component::ParentDir => folder.pop(),
        other => other == Component::CurDir,
    });
    if !stays_inside || folder.file_name().is_none() {
        fields.report(KEY, text!(cleanup::scratch_outside));
        return None;
    }
    Some(folder)
}

/// Only `*` and `?` are special, and `?` is one character rather than the one byte of a glob library.
fn read_patterns(fields: &mut Fields) -> RegexSet {
    const KEY: &str = "patterns";
    let expression = |glob: &str| format!("^{}$", regex::escape(glob.trim()).replace(r"\*", ".*").replace(r"\?", "."));
    let given = fields.strings(KEY, PATTERNS);
    let expressions: Vec<String> = if given.is_empty() || given == PATTERNS {
        PATTERNS.iter().copied().map(expression).chain([NUMBERED.to_owned()]).collect()
    } else {
        given.iter().map(|glob| expression(glob)).collect()
    };
    let built = RegexSetBuilder::new(expressions).case_insensitive(true).dot_matches_new_line(true).build();
    built
        .inspect_err(|error| fields.report(KEY, text!(config::bad_glob, cause = error.to_string())))
        .unwrap_or_default()
}

fn read_retention(fields: &mut Fields) -> Retention {
    // Clamping 0 to 1 would prune more than the default does.
    let mut keep = fields.int("keep", KEEP, 0..=20);
    if keep == 0 {
        fields.report("keep", text!(cleanup::keep_too_low));
        keep = KEEP;
    }
    Retention {
        enabled: fields.bool("enabled", true),
        keep: keep as usize,
        mode: fields.choice("mode", &[("steer", RetentionMode::Steer), ("prune", RetentionMode::Prune)]),
        require_original: fields.bool("requireOriginalPresent", true),
        max_prune: fields.int("maxPrunePerTurn", 50, ANY_COUNT) as usize,
    }
}

fn system_language() -> Option<Language> {
    let values = LOCALE_VARIABLES.iter().filter_map(|name| env::var(name).ok()).chain(sys_locale::get_locale());
    let language = |tag: &str| match tag.trim().split(['_', '-', '.', '@']).next()?.to_ascii_lowercase().as_str() {
        "zh" => Some(Language::Zh),
        "en" => Some(Language::En),
        _ => None,
    };
    values.into_iter().find_map(|value| value.split(':').find_map(language))
}
