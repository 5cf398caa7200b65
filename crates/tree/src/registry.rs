//! The trees of this process, and when each is checked and released.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use base::messages::Text;
use parking_lot::Mutex;

use crate::inbox::{Inbox, Lapse, Unwatched};
use crate::live::{Freshness, Tree};
use crate::watch::{self, Watcher};

/// Further ones push out those that were used longest ago.
const MAX_TREES: usize = 16;
/// How long an unused tree keeps its watcher. On Windows, one keeps the folders above its root from being renamed.
const REST_BETWEEN_TURNS: Duration = Duration::from_secs(10);
const REST_WITHIN_TURN: Duration = Duration::from_secs(10 * 60);
const UNLOAD_AFTER: Duration = Duration::from_secs(60 * 60);
const HOUSEKEEPING_PAUSE: Duration = Duration::from_secs(2);
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(10);

/// A missed event can cost a file's latest version, and the watcher of macOS has never run.
pub const WATCHES_BY_DEFAULT: bool = cfg!(any(target_os = "linux", windows));

static MAY_WATCH: AtomicBool = AtomicBool::new(WATCHES_BY_DEFAULT);
static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { slots: Vec::new(), turns: BTreeMap::new(), has_housekeeper: false });

struct Registry {
    /// The one that was asked for last comes last.
    slots: Vec<Slot>,
    /// The workspace of each session that is in a turn.
    turns: BTreeMap<String, PathBuf>,
    has_housekeeper: bool,
}

struct Slot {
    workspace: PathBuf,
    tree: Arc<Tree>,
    used_at: Instant,
    /// What has been done about its idleness since then.
    done: Option<Chore>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Chore {
    Rest,
    Unload,
}

/// The tree of `root`, which is the workspace or another folder that its calls work in. Both paths are resolved. It
/// is not released while it is held.
pub fn of(workspace: &Path, root: &Path) -> Arc<Tree> {
    let mut registry = REGISTRY.lock();
    let known = registry.slots.iter().position(|slot| slot.workspace == workspace && slot.tree.root() == root);
    let tree = match known {
        Some(place) => registry.slots.remove(place).tree,
        None => Arc::new(Tree::new(root.to_owned(), start_if_allowed)),
    };
    registry.slots.push(Slot { workspace: workspace.into(), tree: tree.clone(), used_at: Instant::now(), done: None });
    let pushed_out = (registry.slots.len() > MAX_TREES).then(|| registry.slots.remove(0));
    if !registry.has_housekeeper {
        registry.has_housekeeper = thread::Builder::new().spawn(keep_house).is_ok();
    }
    // Freeing a large tree takes a while.
    drop(registry);
    drop(pushed_out);
    tree
}

/// With `false`, every exact look is a full walk.
pub fn allow_watching(allowed: bool) {
    if MAY_WATCH.swap(allowed, Relaxed) && !allowed {
        REGISTRY.lock().slots.iter().for_each(|slot| slot.tree.inbox.report(Lapse::Ended(Unwatched::Disabled)));
    }
}

fn start_if_allowed(inbox: Arc<Inbox>) -> Result<Box<dyn Watcher>, Unwatched> {
    if MAY_WATCH.load(Relaxed) { watch::start(inbox) } else { Err(Unwatched::Disabled) }
}

/// Has the workspace walked in full, while the model is thinking. A call that comes sooner waits for that.
pub fn begin_turn(session: &str, workspace: &Path) {
    let mut registry = REGISTRY.lock();
    registry.turns.insert(session.to_owned(), workspace.to_owned());
    let mut is_known = false;
    for slot in registry.slots.iter().filter(|slot| slot.workspace == workspace) {
        slot.tree.request_audit();
        is_known |= slot.tree.root() == workspace && slot.done != Some(Chore::Unload);
    }
    drop(registry);
    if is_known && MAY_WATCH.load(Relaxed) {
        let tree = of(workspace, workspace);
        let walk = move || {
            if matches!(tree.unwatched(), None | Some(Unwatched::Resting)) {
                look_in_background(&tree);
            }
        };
        // Without a thread, the first call does the walk.
        thread::Builder::new().spawn(walk).ok();
    }
}

pub fn end_turn(session: &str) {
    REGISTRY.lock().turns.remove(session);
}

/// How changes in this resolved workspace are found, and why.
pub fn status(workspace: &Path) -> Text {
    let is_own = |slot: &&Slot| slot.workspace == workspace && slot.tree.root() == workspace;
    let tree = REGISTRY.lock().slots.iter().find(is_own).map(|slot| slot.tree.clone());
    let reason = match tree.map_or(Some(Unwatched::Resting), |tree| tree.unwatched()) {
        _ if !MAY_WATCH.load(Relaxed) => text!(tree::disabled),
        None => return text!(tree::watching),
        Some(Unwatched::Resting | Unwatched::Disabled) if watch::reports_changes(workspace) => {
            return text!(tree::resting);
        }
        Some(Unwatched::Resting | Unwatched::Disabled | Unwatched::Volume) => text!(tree::volume),
        Some(Unwatched::Exhausted) => text!(tree::exhausted),
        Some(Unwatched::Unresponsive) => text!(tree::unresponsive),
        Some(Unwatched::Missed) => text!(tree::missed),
    };
    text!(tree::walking, reason = reason)
}

fn look_in_background(tree: &Tree) {
    // A root that cannot be read is reported by the call that needs it.
    tree.look(Freshness::Exact, BACKGROUND_PATIENCE).ok();
}

fn keep_house() {
    loop {
        thread::sleep(HOUSEKEEPING_PAUSE);
        let mut registry = REGISTRY.lock();
        let chores = registry.take_chores(Instant::now());
        let goes_on = registry.slots.iter().any(|slot| slot.done != Some(Chore::Unload));
        registry.has_housekeeper = goes_on;
        drop(registry);
        for (tree, chore) in chores {
            // A watcher that is always released between turns would otherwise never be checked.
            if tree.is_watched() && tree.is_loaded() {
                tree.request_audit();
                look_in_background(&tree);
            }
            tree.rest();
            if chore == Chore::Unload {
                tree.unload();
            }
        }
        if !goes_on {
            return;
        }
    }
}

impl Registry {
    fn take_chores(&mut self, now: Instant) -> Vec<(Arc<Tree>, Chore)> {
        let mut chores = Vec::new();
        for slot in &mut self.slots {
            if Arc::strong_count(&slot.tree) > 1 {
                slot.used_at = now;
                continue;
            }
            let is_in_turn = self.turns.values().any(|workspace| *workspace == slot.workspace);
            let rest_after = if is_in_turn { REST_WITHIN_TURN } else { REST_BETWEEN_TURNS };
            let due = match now.saturating_duration_since(slot.used_at) {
                idle if idle >= UNLOAD_AFTER => Chore::Unload,
                idle if idle >= rest_after => Chore::Rest,
                _ => continue,
            };
            if slot.done < Some(due) {
                slot.done = Some(due);
                chores.push((slot.tree.clone(), due));
            }
        }
        chores
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_rests_soon_after_its_turn_but_never_while_it_is_held() {
        let began = Instant::now();
        let held = Arc::new(Tree::new("/project".into(), watch::start));
        let slot = Slot { workspace: "/project".into(), tree: held.clone(), used_at: began, done: None };
        let turns = [("session".to_owned(), "/project".into())].into();
        let mut registry = Registry { slots: vec![slot], turns, has_housekeeper: true };
        let due = |registry: &mut Registry, after| registry.take_chores(began + after).pop().map(|(_, chore)| chore);

        assert!(due(&mut registry, REST_WITHIN_TURN).is_none());
        drop(held);
        assert!(due(&mut registry, REST_WITHIN_TURN + REST_BETWEEN_TURNS).is_none());
        registry.turns.clear();
        assert!(due(&mut registry, REST_WITHIN_TURN + REST_BETWEEN_TURNS) == Some(Chore::Rest));
        assert!(due(&mut registry, REST_WITHIN_TURN * 2).is_none());
        assert!(due(&mut registry, REST_WITHIN_TURN + UNLOAD_AFTER) == Some(Chore::Unload));
    }
}
