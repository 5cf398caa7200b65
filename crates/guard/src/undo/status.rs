//! What is unprotected in one project, and the config line that mends it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::messages::{Text, bullets, one_line};
use base::replaceable::{Replaceable, UserDirs};
use bytesize::ByteSize;
use serde::Serialize;
use vault::{Gap, Id, Losses, Query, Reason, Shortage, Usage, shown};

use super::vault_for;
use super::wording::{self, Surface};
use crate::Settings;

const SURVEY_TIME: Duration = Duration::from_secs(5);
const EXAMPLES: usize = 5;
/// How many of the latest calls with a loss are compared with the disk.
const CHECKED_LOSSES: u32 = 50;
const MEGABYTE: u64 = 1 << 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    #[serde(serialize_with = "base::paths::serialize")]
    pub workspace: PathBuf,
    /// False with `vault: false`.
    pub enabled: bool,
    /// The latest of the whole workspace.
    pub checkpoint: Option<Id>,
    pub unprotected: Vec<Unprotected>,
    /// False if the project was too large to look at all of it in time.
    pub is_complete: bool,
    pub losses: Losses,
    pub usage: Option<Usage>,
    /// Whether changes are found by a watcher or by a walk, and why.
    pub watcher: Text,
}

/// What undo would not bring back, for one reason.
#[derive(Serialize)]
pub struct Unprotected {
    pub reason: Reason,
    /// Of files and whole folders. 0 where it is about whatever is written next.
    pub count: u64,
    /// The first few, relative to the workspace.
    pub examples: Vec<String>,
    /// The line for the row `safekeep` that mends it, if one does.
    pub config: Option<String>,
}

/// A [`Status`] in words.
pub struct Report {
    pub verdict: Text,
    pub gaps: Vec<Text>,
    pub losses: Vec<Text>,
    pub remarks: Vec<Text>,
}

impl Status {
    /// It reads the folders of the project but no file, and never creates a vault.
    pub fn of(settings: &Arc<Settings>, workspace: &Path) -> Result<Self, Text> {
        let limits = &settings.vault;
        let mut status = Self {
            workspace: base::paths::real(workspace),
            enabled: limits.enabled,
            checkpoint: None,
            unprotected: Vec::new(),
            is_complete: true,
            losses: Losses::default(),
            usage: None,
            watcher: tree::status(&base::paths::real(workspace)),
        };
        let mut survey = Survey::default();
        if limits.enabled {
            survey = Survey::of(limits, &status.workspace);
            status.is_complete = survey.is_complete;
            survey.gaps.iter().for_each(|(path, reason)| status.add(*reason, Some(path)));
        }
        let mut free = fs4::available_space(limits.store_dir.as_ref().unwrap_or(&status.workspace)).unwrap_or(u64::MAX);
        if let Some(vault) = vault_for(settings, workspace)? {
            let latest = vault.latest_checkpoint(workspace)?;
            status.checkpoint = latest.as_ref().map(|record| record.id);
            if limits.enabled {
                let shortages = vault.shortages(Some(workspace))?;
                free = shortages.first().map_or(free, |shortage| shortage.free);
                status.add_gaps(&shortages, latest.as_ref().map_or(&[], |record| &record.uncovered.gaps), &survey);
            }
            status.usage = Some(vault.usage()?);
            let lost =
                Query { workspace: Some(workspace), lost: true, limit: Some(CHECKED_LOSSES), ..Query::default() };
            status.losses = vault.losses(&vault.list(&lost)?)?;
        } else if limits.enabled && free < limits.min_free {
            status.add(Reason::DiskFull, None);
        }
        let used = status.usage.as_ref().map_or(0, |usage| usage.bytes);
        for one in &mut status.unprotected {
            one.config = remedy(one.reason, limits, &survey, used, free);
        }
        Ok(status)
    }

    /// `met` are the gaps of the latest checkpoint. The others go by today's settings, which may have mended those.
    fn add_gaps(&mut self, shortages: &[Shortage], met: &[Gap], survey: &Survey) {
        let mut named: HashSet<&PathBuf> = survey.gaps.iter().map(|(path, _)| path).collect();
        for Shortage { reason, files, .. } in shortages {
            self.add(*reason, None);
            files.iter().filter(|path| named.insert(path)).for_each(|path| self.add(*reason, Some(path)));
        }
        for Gap { path, reason } in met {
            let is_known = matches!(reason, Reason::TooLarge | Reason::Excluded | Reason::Special | Reason::Quota);
            if !is_known && !named.contains(path) && path.symlink_metadata().is_ok() {
                self.add(*reason, Some(path));
            }
        }
    }

    fn add(&mut self, reason: Reason, path: Option<&Path>) {
        if !self.unprotected.iter().any(|known| known.reason == reason) {
            self.unprotected.push(Unprotected { reason, count: 0, examples: Vec::new(), config: None });
        }
        if let Some((one, path)) = self.unprotected.iter_mut().find(|known| known.reason == reason).zip(path) {
            one.count += 1;
            if one.examples.len() < EXAMPLES {
                one.examples.push(one_line(&shown(path, &self.workspace).to_string_lossy()));
            }
        }
    }

    pub fn report(&self, surface: Surface) -> Report {
        let path = &self.workspace;
        let verdict = match self.unprotected.is_empty() {
            _ if !self.enabled => text!(history::status_off, path = path),
            true if self.is_complete => text!(history::status_whole, path = path),
            true => text!(history::status_unsurveyed, path = path),
            false => text!(history::status_gaps, path = path),
        };
        let remarks = [
            (self.enabled && self.checkpoint.is_none()).then(|| text!(history::status_no_checkpoint)),
            self.enabled.then(|| text!(history::status_never)),
            Some(self.watcher.clone()),
        ];
        Report {
            verdict,
            gaps: self.unprotected.iter().map(Unprotected::describe).collect(),
            losses: wording::open_losses(&self.losses, path, surface),
            remarks: remarks.into_iter().flatten().collect(),
        }
    }

    /// The first line gives the verdict.
    pub fn lines(&self, surface: Surface) -> Vec<Text> {
        let Report { verdict, gaps, losses, remarks } = self.report(surface);
        let usage = (self.usage.as_ref())
            .map(|usage| text!(vault::cli_usage, used = ByteSize(usage.bytes), quota = ByteSize(usage.quota)));
        [verdict].into_iter().chain(bullets(gaps)).chain(losses).chain(remarks).chain(usage).collect()
    }
}

impl Unprotected {
    pub fn describe(&self) -> Text {
        let more = (self.count > self.examples.len() as u64).then_some("…");
        let examples = Text::join(self.examples.iter().map(String::as_str).chain(more), ", ");
        let what = match self.count {
            0 => text!(history::status_new_files, reason = self.reason.describe()),
            count => text!(history::status_items, count = count, reason = self.reason.describe(), examples = examples),
        };
        self.config.as_ref().map_or(what.clone(), |line| text!(history::status_remedy, what = what, line = line))
    }
}

/// What the settings alone leave out.
#[derive(Default)]
struct Survey {
    gaps: Vec<(PathBuf, Reason)>,
    largest_file: u64,
    bytes: u64,
    is_complete: bool,
}

impl Survey {
    fn of(limits: &vault::Settings, workspace: &Path) -> Self {
        let deadline = Instant::now() + SURVEY_TIME;
        let replaceable = Replaceable::new(&limits.overrides, workspace, &UserDirs::of_this_process());
        let mut survey = Self::default();
        let mut walk = walkdir::WalkDir::new(workspace).min_depth(1).into_iter();
        while let Some(found) = walk.next() {
            if Instant::now() > deadline {
                return survey;
            }
            let entry = match found {
                Ok(entry) => entry,
                Err(error) => {
                    survey.gaps.extend(error.path().map(|path| (path.to_owned(), Reason::Unreadable)));
                    continue;
                }
            };
            let path = entry.path();
            let is_excluded = limits.excludes(path, workspace);
            survey.gaps.extend(is_excluded.then(|| (path.to_owned(), Reason::Excluded)));
            if entry.file_type().is_dir() {
                if is_excluded || path.ends_with(".git") || path == limits.data_dir || replaceable.is_tree(path) {
                    walk.skip_current_dir();
                }
            } else if !is_excluded && !replaceable.is_proven(path) {
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                survey.bytes += size;
                survey.largest_file = survey.largest_file.max(size);
                survey.gaps.extend((size > limits.max_file).then(|| (path.to_owned(), Reason::TooLarge)));
            }
        }
        Self { is_complete: true, ..survey }
    }
}

fn remedy(reason: Reason, limits: &vault::Settings, survey: &Survey, used: u64, free: u64) -> Option<String> {
    let roomy = |bytes: u64| bytes.div_ceil(MEGABYTE).next_power_of_two();
    Some(match reason {
        Reason::TooLarge => format!("vaultMaxFileMb: {}", roomy(survey.largest_file)),
        Reason::Quota => format!("vaultQuotaMb: {}", roomy(limits.quota.max(survey.bytes).max(used) * 2)),
        Reason::OutOfTime => format!("vaultBudgetMs: {}", limits.budget.as_millis() * 4),
        Reason::DiskFull => format!("vaultMinFreeMb: {}", free.min(limits.min_free) / MEGABYTE / 2),
        Reason::Excluded => "vaultExclude: []".to_owned(),
        _ => return None,
    })
}
