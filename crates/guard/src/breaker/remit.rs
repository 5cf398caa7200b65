//! Where the breaker looks during one call, and which deletions it expects.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use analysis::{Analysis, DoubtKind, EffectKind, Word};
use base::paths;
use base::replaceable::{Replaceable, UserDirs};

use super::Config;
use super::census::Filter;
use super::difference::Harm;
use crate::call::Call;

const MAX_VISITED_FOLDERS: usize = 8;

#[derive(Clone, Debug)]
pub struct Remit {
    /// Resolved, as the roots are.
    pub workspace: PathBuf,
    pub roots: Vec<PathBuf>,
    pub filter: Filter,
    pub threshold: usize,
    /// Files and folders that may vanish, apart from what is `at_stake` in them.
    pub expected: HashSet<PathBuf>,
    /// Files and folders that the call is known to write to, which may therefore shrink.
    pub rewritten: HashSet<PathBuf>,
    /// Measured as irreplaceable, and approved by no person.
    pub at_stake: HashSet<PathBuf>,
    pub switches_git_state: bool,
}

impl Remit {
    /// `None` if the call needs no breaker.
    pub fn for_call(call: &Call, config: &Config) -> Option<Self> {
        if !config.enabled || !call.runs_programs() {
            return None;
        }
        let workspace = paths::real(&call.workspace);
        let mut remit = Self {
            roots: roots(call, &workspace, config),
            workspace,
            filter: config.filter.clone(),
            threshold: config.threshold,
            // The vault tidies up after itself at any time.
            expected: [paths::real(&call.settings.data_dir)].into(),
            rewritten: HashSet::new(),
            at_stake: HashSet::new(),
            switches_git_state: false,
        };
        let Some(analysis) = call.analysis() else { return Some(remit) };
        let approved = call.is_approved();
        let deletes_unknown = |kind| matches!(kind, DoubtKind::UnknownTree | DoubtKind::UnknownTarget);
        // A person who approved deleting targets that nobody could name is not asked about them again.
        if approved && !analysis.stakes.partial && analysis.doubts.iter().any(|doubt| deletes_unknown(doubt.kind)) {
            return None;
        }
        if approved || !analysis.stakes.partial {
            // What is moved may leave the watched folders, and is no deletion.
            let leaving = if has_effect(analysis, EffectKind::Move) { &analysis.targets } else { &analysis.removed };
            remit.expected.extend(leaving.iter().cloned());
            remit.rewritten.extend(analysis.targets.iter().cloned());
        }
        if !approved {
            remit.at_stake.extend(analysis.stakes.files.iter().map(|file| file.path.clone()));
        }
        remit.switches_git_state = has_effect(analysis, EffectKind::SwitchGitState);
        Some(remit)
    }

    pub fn counts(&self, file: &Path, harm: Harm) -> bool {
        let is_foreseen =
            |path: &Path| self.expected.contains(path) || (harm == Harm::Gutted && self.rewritten.contains(path));
        self.at_stake.contains(file) || !file.ancestors().any(is_foreseen)
    }
}

fn has_effect(analysis: &Analysis, kind: EffectKind) -> bool {
    analysis.effects.iter().any(|effect| effect.kind == kind)
}

/// The workspace or `guardPaths`, and the other folders that the command starts in or changes into.
fn roots(call: &Call, workspace: &Path, config: &Config) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let given = config.paths.iter().map(|path| call.workspace.join(paths::expand_home(path.trim(), &home)));
    let mut roots: Vec<PathBuf> = given.map(|path| paths::real(&path)).collect();
    if roots.is_empty() {
        roots.push(workspace.to_owned());
    }
    let replaceable = Replaceable::new(&call.settings.analysis.overrides, workspace, &UserDirs::of_this_process());
    let visited = call.cwd().into_iter().chain(call.analysis().into_iter().flat_map(|found| &found.directories));
    let visited = visited.filter(|dir| Word::from(dir.as_path()).is_known()).map(|dir| paths::real(dir));
    // Other programs delete files all the time in a temp folder, or somewhere on a whole disk.
    let is_quiet = |dir: &PathBuf| dir.parent().is_some() && !replaceable.within_tree(dir);
    let is_ignored = |dir: &PathBuf| {
        let below = dir.strip_prefix(workspace);
        below.is_ok_and(|below| below.iter().any(|name| config.filter.ignores(name)))
    };
    let is_new = |dir: &PathBuf| *dir != workspace && !roots.iter().any(|root| dir.starts_with(root));
    let visited = visited.filter(|dir| is_new(dir) && !is_ignored(dir) && is_quiet(dir));
    let visited: Vec<PathBuf> = visited.take(MAX_VISITED_FOLDERS).collect();
    roots.extend(visited);
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert(root.clone()));
    roots
}
