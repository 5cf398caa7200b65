//! Has the system mark the paths that change.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(any(test, not(target_os = "linux")))]
pub mod recursive;
mod volume;

use std::io;
use std::path::Path;
use std::sync::Arc;

#[cfg(target_os = "linux")]
pub use inotify::start;
#[cfg(not(target_os = "linux"))]
pub use recursive::start;
pub use volume::reports_changes;

use crate::inbox::{Inbox, Unwatched};

/// Starts a watcher on the inbox's root.
pub type Start = fn(Arc<Inbox>) -> Result<Box<dyn Watcher>, Unwatched>;

/// Where it cannot do as it is asked, it reports a lapse to its inbox. Dropping it releases all that it holds.
pub trait Watcher: Send + Sync {
    /// From now on, marks the changes directly in this folder. It fails only if the folder cannot be read either.
    fn cover(&self, dir: &Path) -> io::Result<()>;

    /// Returns when every change that was made before now has been marked.
    fn catch_up(&self);
}
