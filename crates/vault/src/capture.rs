//! What a capture is asked for, and the limits that it goes by. `walk` and `copying` are its two halves.

use std::path::Path;
use std::time::{Duration, Instant};

use base::replaceable::Replaceable;

use super::backlog::Backlog;
use super::copier::Copier;
use super::index::Index;
use super::node::Node;
use super::scope::{SYSTEM_FOLDERS, Scope};
use super::{Progress, Settings};

/// What a call may spend beyond its budget on finding and linking the files that it cannot wait for.
const LINK_TIME: Duration = Duration::from_secs(20);
/// How long the background works before it commits.
const BACKGROUND_ROUND: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Before,
    /// Before an undo or a restore: everything is copied afresh, whatever the quota and the exclusions say.
    Safety,
    After,
    /// In the background, without large files. It gives way to a call.
    AheadSmall,
    /// In the background. A call waits for the file that it is on.
    AheadLarge,
}

impl Mode {
    pub fn is_ahead(self) -> bool {
        matches!(self, Self::AheadSmall | Self::AheadLarge)
    }
}

pub struct Capture<'a> {
    pub index: &'a Index,
    pub scope: &'a Scope,
    pub mode: Mode,
    pub limits: &'a Settings,
    pub replaceable: Replaceable<'a>,
    pub workspace: &'a Path,
    /// Files that the caller names are kept even if they are regenerable.
    pub copies_named: bool,
    /// It is part of an undo or a restore, which no quota or time limit applies to.
    pub gives_back: bool,
    /// If files find no room, retention will make some, and there will be another try.
    pub may_make_room: bool,
    pub copier: Copier<'a>,
    pub backlog: &'a Backlog,
    /// The background will go on, so a large file may be left half read.
    pub is_resident: bool,
    /// Tells this opening of the vault, with its settings, from others in the process.
    pub opening: u64,
    pub began: Instant,
    pub progress: Progress<'a>,
}

impl Capture<'_> {
    /// Of the time in which a call finds its files and holds them by some means.
    pub fn has_spent(&self, share: f32) -> bool {
        let is_limited = !self.gives_back && !self.mode.is_ahead();
        is_limited && self.began.elapsed() > (self.limits.budget + LINK_TIME).mul_f32(share)
    }

    /// Of the time for copying.
    pub fn is_past(&self, share: f32) -> bool {
        match self.mode {
            Mode::AheadSmall if self.backlog.call_is_waiting() => true,
            // However long the walk took, a round copies something.
            Mode::AheadSmall | Mode::AheadLarge => self.copier.has_worked_for(BACKGROUND_ROUND.mul_f32(share)),
            _ => !self.gives_back && self.began.elapsed() > self.limits.budget.mul_f32(share),
        }
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.mode != Mode::Safety && self.limits.excludes(path, self.workspace)
    }

    /// DSH writes to its home during every call, so that is entered only when it is `asked` for.
    pub fn never_enters(&self, dir: &Path, asked: bool) -> bool {
        let vault = self.index.dir();
        let data_dir = vault.parent();
        let dsh_home = data_dir.and_then(Path::parent).filter(|_| !asked);
        let is = |other: &Path| other.as_os_str() == dir.as_os_str();
        [Some(vault), data_dir, dsh_home].into_iter().flatten().chain(SYSTEM_FOLDERS.map(Path::new)).any(is)
    }

    /// Whether the copy of a target whose stat is unchanged will do. A write through `mmap` may leave the stat as it
    /// was, and the copy may have been damaged since.
    pub fn copy_is_current(&self, path: &Path, cached: &Node) -> bool {
        if self.mode != Mode::Before {
            true
        } else if cached.git || self.is_past(1.0) {
            self.copier.content.lacks(path, cached).is_none()
        } else {
            self.copier.is_current(path, cached)
        }
    }
}
