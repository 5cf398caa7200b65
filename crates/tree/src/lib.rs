//! The file system as it is now: a workspace's folders in memory, kept current by a watcher or by walking them.
//!
//! | To | Call |
//! | --- | --- |
//! | see a folder and all below it | [`of`], then [`Tree::look`] and [`Tree::enter`] |
//! | skip what has not changed | [`Folder::remember`] and [`Folder::recall`] |
//! | wait for a change | [`Tree::ring_on_change`] |
//! | follow the agent | [`begin_turn`], [`end_turn`], [`status`] |
//! | look at one path | [`sys`] |

#[macro_use]
extern crate base;

mod audit;
mod folder;
mod inbox;
mod live;
mod refresh;
mod registry;
mod suspects;
pub mod sys;
#[cfg(test)]
mod tests;
mod watch;

pub use folder::{Entry, Folder, find};
pub use inbox::Bell;
pub use live::{Freshness, Tree};
pub use registry::{WATCHES_BY_DEFAULT, allow_watching, begin_turn, end_turn, of, status};
