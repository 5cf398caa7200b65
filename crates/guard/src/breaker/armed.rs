//! The breakers that are armed now. They see one disk, so each has to know what the other calls may delete.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tree::{Freshness, Tree};

use super::count::Count;
use super::remit::Remit;
use super::trip::{Moment, Trip};
use crate::call::Call;

static ARMED: Mutex<Vec<Weak<Armed>>> = Mutex::new(Vec::new());
static PAUSES: Mutex<Vec<Weak<Terms>>> = Mutex::new(Vec::new());

/// The breaker of one call. Dropping it disarms it.
pub struct Armed {
    call: Arc<Call>,
    remit: Remit,
    pub trees: Vec<Arc<Tree>>,
    count: Mutex<Count>,
}

impl Armed {
    pub fn new(call: Arc<Call>, remit: Remit, freshness: Freshness) -> Arc<Self> {
        let count = Count::new(remit.clone(), freshness);
        let trees = count.trees().cloned().collect();
        let armed = Arc::new(Self { call, remit, trees, count: Mutex::new(count) });
        for other in enlist(&ARMED, &armed) {
            other.count.lock().expect(&armed.remit);
            armed.count.lock().expect(&other.remit);
        }
        armed
    }

    /// Whether the deletions have reached the threshold.
    pub fn look(&self, freshness: Freshness) -> bool {
        let mut count = self.count.lock();
        let is_paused = living(&PAUSES.lock()).iter().any(|pause| pause.is_in_force() && pause.whose.includes(self));
        if is_paused { count.overlook(freshness) } else { count.look(freshness) }
    }

    pub fn gone_by_now(&self) -> usize {
        self.look(Freshness::Glance);
        self.count.lock().gone.len()
    }

    /// The deletions that the last look found. Counting then starts from nothing.
    pub fn trip(&self, moment: Moment) -> Trip {
        let mut count = self.count.lock();
        let gone = count.take();
        let gutted = gone.iter().filter(|file| count.gutted.contains(*file)).count();
        Trip::new(gone, gutted, &self.remit.roots, moment)
    }
}

/// Adds `new` to a list, and returns the others.
fn enlist<T>(list: &Mutex<Vec<Weak<T>>>, new: &Arc<T>) -> Vec<Arc<T>> {
    let mut list = list.lock();
    let others = living(&list);
    *list = others.iter().chain([new]).map(Arc::downgrade).collect();
    others
}

fn living<T>(list: &[Weak<T>]) -> Vec<Arc<T>> {
    list.iter().filter_map(Weak::upgrade).collect()
}

/// Which breakers a pause is for.
pub enum Whose {
    Workspace(PathBuf),
    Call(Arc<Call>),
}

impl Whose {
    fn includes(&self, armed: &Armed) -> bool {
        match self {
            Self::Workspace(workspace) => armed.call.workspace == *workspace,
            Self::Call(call) => Arc::ptr_eq(call, &armed.call),
        }
    }

    fn look(&self) {
        let now = Freshness::Since(Instant::now());
        let all = living(&ARMED.lock());
        for armed in all.iter().filter(|armed| self.includes(armed)) {
            armed.look(now);
        }
    }
}

struct Terms {
    whose: Whose,
    until: OnceLock<Instant>,
}

impl Terms {
    fn is_in_force(&self) -> bool {
        self.until.get().is_none_or(|until| Instant::now() < *until)
    }
}

/// Has breakers look away from work that deletes what it likes, with a consent or a breaker of its own.
pub struct Pause(Arc<Terms>);

impl Pause {
    /// What is gone by now still counts.
    pub fn begin(whose: Whose) -> Self {
        whose.look();
        let terms = Arc::new(Terms { whose, until: OnceLock::new() });
        enlist(&PAUSES, &terms);
        Self(terms)
    }

    pub fn expire_in(&self, time: Duration) {
        self.0.until.get_or_init(|| Instant::now() + time);
    }

    /// What is gone by now is excused. Dropping a pause ends it without that last look.
    pub fn end(self) {
        self.0.whose.look();
    }
}
