//! Copies that may not have happened. The overlay shows them all the same, so that what they overwrite is foreseen,
//! but they keep no original from being lost.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Span, Survivors, World};
use crate::model::Node;

/// Why a copy does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// It counts only for what depends on its success.
    MayFail,
    /// It leaves out files, and we cannot tell which.
    Partial,
}

#[derive(Default)]
pub(super) struct Copies {
    /// Where anything was put, in order.
    placed: Vec<PathBuf>,
    doubted: HashMap<PathBuf, Caveat>,
    /// The current program has a caveat, so what it moves may stay where it is too.
    pub unreliable: bool,
}

impl Copies {
    pub fn note_placed(&mut self, path: &Path) {
        self.doubted.remove(path);
        self.placed.push(path.to_owned());
    }
}

/// A point in the order of copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyMark(usize);

impl World<'_> {
    pub fn copy_mark(&self) -> CopyMark {
        CopyMark(self.copies.placed.len())
    }

    /// Follows a program whose copies have `caveat`, if there is one.
    pub fn copying<T>(&mut self, caveat: Option<Caveat>, follow: impl FnOnce(&mut Self) -> T) -> T {
        let Some(caveat) = caveat else { return follow(self) };
        let start = self.copy_mark();
        let outer = std::mem::replace(&mut self.copies.unreliable, true);
        let result = follow(self);
        self.copies.unreliable = outer;
        self.doubt_copies(start, caveat);
        result
    }

    /// A copy whose original has gone since `start` stands, because the two happen together or not at all.
    pub fn doubt_copies(&mut self, start: CopyMark, caveat: Caveat) {
        let is_in_place = |span: &Span| match self.overlay.get(&span.root) {
            Some(Node::Disk(original)) => original == span.root,
            Some(Node::Dir(dir)) => dir.base.as_ref() == Some(&span.root),
            _ => false,
        };
        let is_spare = |path: &&PathBuf| {
            let spans = Span::of(&self.overlay.get(path));
            !spans.is_empty() && spans.iter().all(|span| span.root != **path && is_in_place(span))
        };
        let in_time = self.copies.placed[start.0..].iter().take_while(|_| !self.disk.out_of_time());
        let spare: Vec<PathBuf> = in_time.filter(is_spare).cloned().collect();
        for path in spare {
            self.copies.doubted.entry(path).or_insert(caveat);
        }
    }

    /// What follows runs only if the copies since `start` have succeeded. False if none was in doubt.
    pub fn trust_copies(&mut self, start: CopyMark) -> bool {
        let Copies { placed, doubted, .. } = &mut self.copies;
        let before = doubted.len();
        for path in placed[start.0..].iter().take_while(|_| before > 0) {
            if doubted.get(path) == Some(&Caveat::MayFail) {
                doubted.remove(path);
            }
        }
        doubted.len() < before
    }

    /// The originals that would exist somewhere if the command ended now.
    pub fn survivors(&self) -> Survivors {
        let mut certain = self.overlay.clone();
        for path in self.copies.doubted.keys() {
            if certain.get(path).is_some() {
                certain.set(path, None);
            }
        }
        certain.survivors()
    }
}
