//! What following a command has found.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::model::{Doubt, Effect, Loss, Node};

const MAX_EFFECTS: usize = 1000;
const MAX_DOUBTS: usize = 50;

#[derive(Debug, Default)]
pub struct Record {
    pub writes: bool,
    /// It may change something that is among neither `targets` nor `created`.
    pub writes_unforeseen: bool,
    /// It writes into a file that existed, so that every hard link to it changes too.
    pub writes_in_place: bool,
    /// It went on with a directory or a variable that is only likely.
    pub presumes: bool,
    /// Something could not be followed without a look at the disk.
    pub needed_disk: bool,
    pub effects: Vec<Effect>,
    pub doubts: Vec<Doubt>,
    pub losses: Vec<Loss>,
    /// What was deleted or overwritten. It is lost unless it also survives somewhere.
    pub dropped: Vec<Node>,
    /// Doubts about a partly known name, each with all that the name could be. One stands only if something
    /// irreplaceable is among those.
    pub narrowed: Vec<(Doubt, Vec<Node>)>,
    /// Folders that were removed or emptied, exempt or not.
    pub cleared: BTreeSet<PathBuf>,
    pub targets: BTreeSet<PathBuf>,
    pub removed: BTreeSet<PathBuf>,
    pub created: BTreeSet<PathBuf>,
    /// Where originals were moved to.
    pub destinations: BTreeSet<PathBuf>,
    /// What was copied, and where to.
    pub copied: Vec<(PathBuf, PathBuf)>,
    /// The originals that unread programs are given.
    pub mentioned: BTreeSet<PathBuf>,
    pub directories: BTreeSet<PathBuf>,
}

impl Record {
    /// Where things were moved to, at once or by a copy whose source was removed.
    pub fn moved_to(&self) -> BTreeSet<PathBuf> {
        let is_removed = |source: &PathBuf| source.ancestors().any(|path| self.removed.contains(path));
        let copies = self.copied.iter().filter(|(source, _)| is_removed(source)).map(|(_, copy)| copy);
        self.destinations.iter().chain(copies).cloned().collect()
    }

    pub(super) fn add_effect(&mut self, effect: Effect) {
        // Past the limit, one effect of each destructive statement still gets in.
        let repeats = || self.effects.last().is_some_and(|last| last.statement == effect.statement);
        if self.effects.len() < MAX_EFFECTS
            || (effect.kind.is_destructive() && self.effects.len() < 2 * MAX_EFFECTS && !repeats())
        {
            self.effects.push(effect);
        }
    }

    pub fn add_doubt(&mut self, doubt: Doubt) {
        let is_alike = |known: &&Doubt| known.kind == doubt.kind && known.certain == doubt.certain;
        let alike: Vec<&Doubt> = self.doubts.iter().filter(is_alike).collect();
        if alike.len() < MAX_DOUBTS && !alike.iter().any(|known| known.reason == doubt.reason) {
            self.doubts.push(doubt);
        }
    }
}
