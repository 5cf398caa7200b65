//! Notices a mass deletion while a call runs. It counts files that existed before the call and are gone, not moved.

mod census;
mod difference;
mod plan;
mod switching;
mod system;
#[cfg(test)]
mod tests;
mod trip;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::SystemTime;

use base::config::Fields;
use census::Census;
pub use census::Scope;
use difference::Difference;
pub use plan::Plan;
pub use trip::{Moment, Trip};

const IGNORED_FOLDERS: &[&str] = &[
    "node_modules",
    ".git",
    "dist",
    "build",
    "out",
    "target",
    "coverage",
    ".next",
    ".nuxt",
    ".cache",
    "__pycache__",
    ".venv",
    "venv",
    ".turbo",
];

/// The breaker's keys of the row `destructive-command-review`.
#[derive(Clone, Debug)]
pub struct Config {
    pub enabled: bool,
    pub threshold: usize,
    pub interval_ms: u32,
    pub scope: Scope,
    pub paths: Vec<String>,
}

impl Config {
    pub fn from_fields(fields: &mut Fields) -> Self {
        Self {
            enabled: fields.bool("guardDeletions", true),
            threshold: fields.int("deletionThreshold", 200, 1..=100_000) as usize,
            interval_ms: fields.int("guardIntervalMs", 250, 50..=5000) as u32,
            scope: Scope {
                budget: fields.int("guardScanBudget", 20_000, 100..=500_000),
                ignored: fields.strings("guardIgnore", IGNORED_FOLDERS),
            },
            paths: fields.strings("guardPaths", &[]),
        }
    }
}

struct Tree {
    root: PathBuf,
    before: Census,
    latest: Census,
}

/// The breaker, armed for one call.
pub struct Watch {
    plan: Plan,
    trees: Vec<Tree>,
    armed_at: SystemTime,
    /// Gone, but by git's hand or another call's, or already reported.
    excused: HashSet<PathBuf>,
    gone: Vec<PathBuf>,
}

impl Watch {
    pub fn arm(plan: Plan) -> Self {
        let tree = |root: &PathBuf| {
            let before = Census::take(root, &plan.scope);
            Tree { root: root.clone(), latest: before.clone(), before }
        };
        let armed_at = SystemTime::now();
        let trees = plan.roots.iter().map(tree).collect();
        Self { plan, trees, armed_at, excused: HashSet::new(), gone: Vec::new() }
    }

    /// Looks at the disk, and tells whether the deletions have reached the threshold.
    pub fn poll(&mut self) -> bool {
        if self.recount() && self.is_tripped() {
            // A folder that moves during a walk can be missed in both places.
            self.recount();
            let mut taken = switching::taken_by_git(&self.gone, self.armed_at, self.plan.switches_git_state);
            taken.retain(|file| !self.plan.at_stake.contains(file));
            self.excuse(taken);
        }
        self.is_tripped()
    }

    /// Like [`Self::poll`], but puts whatever vanished since the last look down to someone else.
    pub fn overlook(&mut self) -> bool {
        let counted: HashSet<PathBuf> = self.gone.iter().cloned().collect();
        self.recount();
        self.excuse(self.gone.iter().filter(|file| !counted.contains(*file)).cloned().collect());
        self.is_tripped()
    }

    /// Expects the deletions of another call that runs meanwhile.
    pub fn expect(&mut self, other: &Plan) {
        self.plan.expected.extend(other.expected.iter().cloned());
        self.plan.at_stake.extend(other.at_stake.iter().cloned());
    }

    /// The deletions so far. Counting then starts from nothing.
    pub fn trip(&mut self, moment: Moment) -> Trip {
        self.poll();
        self.excused.extend(self.gone.iter().cloned());
        Trip::new(std::mem::take(&mut self.gone), &self.plan.roots, moment)
    }

    fn is_tripped(&self) -> bool {
        self.gone.len() >= self.plan.threshold
    }

    fn excuse(&mut self, files: Vec<PathBuf>) {
        self.excused.extend(files);
        self.gone.retain(|file| !self.excused.contains(file));
    }

    /// False if nothing has changed since the last look.
    fn recount(&mut self) -> bool {
        let mut changed = false;
        for tree in &mut self.trees {
            let now = tree.latest.retake(&tree.root, &self.plan.scope);
            changed |= !now.is_same(&tree.latest);
            tree.latest = now;
        }
        if changed {
            let mut difference = Difference::default();
            self.trees.iter().for_each(|tree| difference.add_tree(&tree.root, &tree.before, &tree.latest));
            self.gone = difference.gone(self.armed_at);
            self.gone.retain(|file| !self.excused.contains(file) && self.plan.counts(file));
        }
        changed
    }
}
