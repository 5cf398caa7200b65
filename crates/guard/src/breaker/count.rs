//! Counts the files that one call has cost so far.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use tree::{Freshness, Tree};

use super::census::{Census, Root};
use super::difference::{Difference, Harm};
use super::remit::Remit;
use super::switching;

struct Followed {
    root: Root,
    before: Census,
    latest: Census,
}

pub struct Count {
    remit: Remit,
    roots: Vec<Followed>,
    began: SystemTime,
    /// Gone, but by git's hand or another call's, or already reported.
    excused: HashSet<PathBuf>,
    /// Deleted or gutted.
    pub gone: Vec<PathBuf>,
    pub gutted: HashSet<PathBuf>,
}

impl Count {
    pub fn new(remit: Remit, freshness: Freshness) -> Self {
        let began = SystemTime::now();
        let follow = |path: &PathBuf| {
            let root = Root::new(&remit.workspace, path);
            let before = root.census(&remit.filter, freshness);
            Followed { root, latest: before.clone(), before }
        };
        let roots = remit.roots.iter().map(follow).collect();
        Self { remit, roots, began, excused: HashSet::new(), gone: Vec::new(), gutted: HashSet::new() }
    }

    pub fn trees(&self) -> impl Iterator<Item = &Arc<Tree>> {
        self.roots.iter().map(|followed| &followed.root.tree)
    }

    /// Looks at the disk, and tells whether the deletions have reached the threshold.
    pub fn look(&mut self, freshness: Freshness) -> bool {
        self.recount(freshness);
        if self.gone.len() < self.remit.threshold {
            return false;
        }
        // A file that moves during a look can be missed in both places. The next look finds it.
        let missed_once: HashSet<PathBuf> = self.gone.iter().cloned().collect();
        let is_watched = self.trees().all(|tree| tree.is_watched());
        self.recount(if is_watched { Freshness::Since(Instant::now()) } else { Freshness::Glance });
        let mut taken = switching::taken_by_git(&self.gone, self.began, self.remit.switches_git_state);
        taken.retain(|file| !self.remit.at_stake.contains(file));
        self.excuse(taken);
        self.gone.iter().filter(|file| missed_once.contains(*file)).count() >= self.remit.threshold
    }

    /// Like [`Self::look`], but puts whatever vanished since the last look down to someone else.
    pub fn overlook(&mut self, freshness: Freshness) -> bool {
        let counted: HashSet<PathBuf> = self.gone.iter().cloned().collect();
        self.recount(freshness);
        self.excuse(self.gone.iter().filter(|file| !counted.contains(*file)).cloned().collect());
        self.gone.len() >= self.remit.threshold
    }

    /// Expects the deletions of another call that runs meanwhile.
    pub fn expect(&mut self, other: &Remit) {
        self.remit.expected.extend(other.expected.iter().cloned());
        self.remit.rewritten.extend(other.rewritten.iter().cloned());
        self.remit.at_stake.extend(other.at_stake.iter().cloned());
    }

    /// The deletions so far. Counting then starts from nothing.
    pub fn take(&mut self) -> Vec<PathBuf> {
        self.excused.extend(self.gone.iter().cloned());
        std::mem::take(&mut self.gone)
    }

    fn excuse(&mut self, files: Vec<PathBuf>) {
        self.excused.extend(files);
        self.gone.retain(|file| !self.excused.contains(file));
    }

    fn recount(&mut self, freshness: Freshness) {
        let mut changed = false;
        for Followed { root, latest, .. } in &mut self.roots {
            let now = root.census(&self.remit.filter, freshness);
            changed |= !now.is_same(latest);
            *latest = now;
        }
        if changed {
            let mut difference = Difference::default();
            for Followed { root, before, latest } in &self.roots {
                difference.add_tree(&root.path, before, latest);
            }
            let counts =
                |(file, harm): &(PathBuf, Harm)| !self.excused.contains(file) && self.remit.counts(file, *harm);
            let gone: Vec<_> = difference.gone(self.began).into_iter().filter(counts).collect();
            self.gutted = gone.iter().filter(|(_, harm)| *harm == Harm::Gutted).map(|(file, _)| file.clone()).collect();
            self.gone = gone.into_iter().map(|(file, _)| file).collect();
        }
    }
}
