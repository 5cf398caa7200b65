//! What this process knows of its sessions. It outlives the row, which DSH applies anew whenever its config is saved,
//! even in the middle of a turn.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};

use super::ledger::Ledger;
use super::{Activity, Cleanup};

/// Tools that write nothing themselves. What appears while they wait is not the agent's doing.
#[rustfmt::skip]
const PASSIVE_TOOLS: &[&str] = &[
    "read", "read_image", "glob", "grep", "todo_write", "ask_user_question", "exit_plan_mode", "wait_agent",
    "list_agents", "send_message", "web_fetch", "web_search", "subagent", "subagent_fork", "report_temp_cleanup",
];

pub static ACTIVITY: LazyLock<Mutex<Activity>> = LazyLock::new(Mutex::default);
/// Apart from `ACTIVITY`, whose lock is held during disk work: these change on the event loop.
static CLOCKS: Mutex<BTreeMap<String, TurnClock>> = Mutex::new(BTreeMap::new());
static LOADED: RwLock<Option<Arc<Cleanup>>> = RwLock::new(None);

#[derive(Clone, Copy, Default)]
pub struct TurnClock {
    /// When the session was last checked, or gave up a turn.
    pub since: Timestamp,
    /// A notice has reached the model in this turn.
    pub had_notice: bool,
}

pub fn watches(tool: &str) -> bool {
    !PASSIVE_TOOLS.contains(&tool)
}

pub fn begin_turn(session: &str) {
    let first = TurnClock { since: Timestamp::now(), had_notice: false };
    CLOCKS.lock().entry(session.to_owned()).or_insert(first).had_notice = false;
}

pub fn notice_arrived(session: &str) {
    CLOCKS.lock().entry(session.to_owned()).or_default().had_notice = true;
}

pub fn clock(session: &str) -> TurnClock {
    CLOCKS.lock().get(session).copied().unwrap_or_default()
}

/// Receipts from before now will not be looked at again.
pub fn restart_clock(session: &str) {
    CLOCKS.lock().entry(session.to_owned()).or_default().since = Timestamp::now();
}

pub fn forget(session: &str) {
    CLOCKS.lock().remove(session);
    ACTIVITY.lock().forget(session);
}

/// For review: whether a notice told the root session to delete the file at the resolved `path`, as it is now.
pub fn was_listed(session: &str, path: &Path) -> bool {
    ACTIVITY.lock().was_listed(session, path)
}

pub fn load(cleanup: Arc<Cleanup>) {
    *LOADED.write() = Some(cleanup);
}

pub fn unload(cleanup: &Arc<Cleanup>) {
    LOADED.write().take_if(|loaded| Arc::ptr_eq(loaded, cleanup));
}

/// `None` unless the row is loaded and keeps one.
pub fn ledger() -> Option<Ledger> {
    LOADED.read().as_ref()?.ledger.clone()
}
