//! When an armed breaker looks: soon after each change if a watcher tells of those, or else at intervals.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use tree::{Bell, Freshness};

use super::armed::Armed;

/// A job that is no longer aborted is spared the frequent looks: a server may run all day.
const OLD_JOB_INTERVAL: Duration = Duration::from_secs(5);
/// With a watcher, a look follows a change after this fraction of the interval.
const PROMPTNESS: u32 = 50;
/// Under a flood of changes, the pause is this many times as long as the last look took.
const REST_PER_LOOK: u32 = 3;

/// A thread that looks until the breaker trips, or until this is dropped.
pub struct Vigil(Arc<Bells>);

#[derive(Default)]
struct Bells {
    changed: Arc<Bell>,
    stopped: Bell,
}

impl Vigil {
    pub fn start(
        armed: &Arc<Armed>,
        interval: Duration,
        is_old_at: Option<Instant>,
        on_trip: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let bells = Arc::new(Bells::default());
        let vigil = Self(bells.clone());
        let armed = Arc::downgrade(armed);
        let trips = move || {
            // The first look needs no ring: it is for what happened before anyone listened.
            armed.upgrade()?.trees.iter().for_each(|tree| tree.ring_on_change(&bells.changed));
            bells.changed.ring();
            let mut last_look = Duration::ZERO;
            loop {
                let is_watched = armed.upgrade()?.trees.iter().all(|tree| tree.is_watched());
                if is_watched && !bells.changed.wait(OLD_JOB_INTERVAL) {
                    continue;
                }
                let pause = match is_old_at {
                    Some(old_at) if Instant::now() >= old_at => OLD_JOB_INTERVAL,
                    _ if is_watched => (last_look * REST_PER_LOOK).clamp(interval / PROMPTNESS, interval),
                    _ => interval,
                };
                if bells.stopped.wait(pause) {
                    return None;
                }
                let began = Instant::now();
                if armed.upgrade()?.look(Freshness::Glance) {
                    return Some(());
                }
                last_look = began.elapsed();
            }
        };
        thread::Builder::new().name("safekeep-breaker".into()).spawn(move || trips().map(|()| on_trip()))?;
        Ok(vigil)
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        self.0.stopped.ring();
        self.0.changed.ring();
    }
}
