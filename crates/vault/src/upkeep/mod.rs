//! Keeps the vault within its limits and sound. `stock` counts, `retention` decides and `sweep` erases.

mod decision;
mod forget;
mod holders;
mod repair;
mod retention;
mod spending;
mod stock;
mod sweep;
mod verify;

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use base::messages::Text;
pub use decision::DroppedLoss;
use decision::Purpose;
pub use forget::{Forget, Forgotten};
pub(crate) use holders::visit;
use serde::Serialize;
pub use spending::Spending;
use stock::Stock;
pub use verify::{Depth, Findings, Health};

use crate::index::{self, HOUR, Index};
use crate::space::{self, Demand, Levels};
use crate::store::children;
use crate::{Error, Query, Result, Vault, journal, locks, setup, sys};

/// How often retention runs while the vault is nearly full.
const URGENT_INTERVAL: i64 = 60 * 1000;
/// How long a call waits for others to let retention in.
const WAIT_FOR_ROOM: Duration = Duration::from_secs(2);
/// How long an idle moment is spent on packing the files of format 1.
const PACKING_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// Content and index. A hard link counts once the vault alone holds its file.
    pub bytes: u64,
    pub quota: u64,
    pub checkpoints: u64,
    pub stores: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Collected {
    pub removed_checkpoints: u64,
    pub freed_bytes: u64,
    /// The losses that went before their age.
    pub dropped_losses: Vec<DroppedLoss>,
}

/// Each is told once of a loss that went early.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Audience {
    Chat,
    CommandLine,
}

impl Vault {
    pub fn usage(&self) -> Result<Usage> {
        let index = self.index()?;
        let stores = index.stores()?.iter().map(|store| store.0.to_string_lossy().into_owned()).collect();
        let used = space::used(&index)?;
        let checkpoints = self.count(&Query::default())?;
        Ok(Usage { bytes: used.counted + used.spared, quota: self.settings.quota, checkpoints, stores })
    }

    /// Runs retention now. It fails, with nothing erased, while the index is damaged or lost.
    pub fn gc(&self) -> Result<Collected> {
        let index = self.index()?;
        let collected = {
            let _alone = locks::exclude_others(&self.dir, locks::PATIENCE)?;
            self.collect(&index, Purpose::Thorough)?
        };
        sweep::pack_objects(&index, None)?;
        Ok(collected)
    }

    /// Runs retention if it is time, and nobody is using the vault. Call it when idle, as after a turn.
    pub fn retain_if_due(&self) -> Result<Option<Collected>> {
        let index = self.index()?;
        let used = space::used(&index)?.counted;
        let has_filled_up = used > Levels::of(self.settings.quota).bulk && used > self.retained.load(Ordering::Relaxed);
        let collected = self.collect_after(&index, if has_filled_up { URGENT_INTERVAL } else { HOUR })?;
        sweep::pack_objects(&index, Some(Instant::now() + PACKING_TIME))?;
        Ok(collected)
    }

    /// What the user has yet to be told. Damage is among it for as long as it lasts.
    pub fn take_notices(&self, audience: Audience) -> Result<Vec<Text>> {
        let index = self.index()?;
        let audience = index::json(&audience);
        let is_stopped: bool = index.sql().query_row("SELECT stopped FROM retention", [], |row| row.get("stopped"))?;
        let mut notices = Vec::from_iter(match setup::is_lost(&self.dir) {
            true => Some(Error::LostIndex.text()),
            false => is_stopped.then(|| Error::DamagedIndex.text()),
        });
        if !index.rows("SELECT 1 FROM notices WHERE audience = ?", [&audience], |_| Ok(()))?.is_empty() {
            let take = "DELETE FROM notices WHERE audience = ? RETURNING dropped";
            let dropped = index.rows(take, [&audience], |row| index::get_json::<DroppedLoss>(row, "dropped"))?;
            notices.extend(DroppedLoss::describe_all(&dropped));
        }
        Ok(notices)
    }

    /// Before a checkpoint, which goes ahead even if this fails: the notices and `doctor` tell of that.
    pub(crate) fn retain_if_overdue(&self, index: &Index) {
        let is_short_of_disk = space::free(&self.dir) < self.settings.min_free;
        let _ = self.collect_after(index, if is_short_of_disk { URGENT_INTERVAL } else { 24 * HOUR });
    }

    /// If this fails, the files that asked for room become gaps.
    pub(crate) fn make_room(&self, index: &Index, demand: &Demand) {
        let alone = locks::exclude_others(&self.dir, WAIT_FOR_ROOM);
        let _ = alone.and_then(|_alone| self.collect(index, Purpose::Room(demand)));
    }

    fn collect_after(&self, index: &Index, interval: i64) -> Result<Option<Collected>> {
        let ran: i64 = index.sql().query_row("SELECT ran FROM retention", [], |row| row.get("ran"))?;
        if (index::now() - ran).abs() < interval {
            return Ok(None);
        }
        match locks::exclude_others(&self.dir, Duration::ZERO) {
            Err(Error::Busy) => Ok(None),
            alone => alone.and_then(|_alone| self.collect(index, Purpose::Routine)).map(Some),
        }
    }

    /// The caller must be alone.
    fn collect(&self, index: &Index, purpose: Purpose) -> Result<Collected> {
        if setup::is_lost(&self.dir) {
            return Err(Error::LostIndex);
        }
        space::keep_reserve(&self.dir, self.settings.quota);
        space::release_reserve_if_full(&self.dir);
        let decide = || {
            let stock = Stock::take(index)?;
            let decision = retention::decide(index, &self.settings, &stock, purpose)?;
            Ok((stock, decision))
        };
        let (stock, decision) = decide().inspect_err(|error| {
            if matches!(error, Error::DamagedIndex) {
                // An index that cannot take this note fails every call, which says the same.
                let _ = index.sql().execute("UPDATE retention SET ran = ?, stopped = 1", [index::now()]);
            }
        })?;
        // The index forgets first, so that a kill never leaves it promising content that is gone.
        let audiences = [Audience::Chat, Audience::CommandLine].map(|audience| index::json(&audience));
        decision.record(index, &audiences)?;
        let freed_bytes = sweep::run(index, &stock, &decision, purpose)?;
        space::shrink_index(index)?;
        // On a full disk the old journal will do, unless it names what is to be forgotten.
        journal::rewrite(index)
            .or_else(|error| if matches!(purpose, Purpose::Forget) { Err(error) } else { Ok(()) })?;
        space::keep_reserve(&self.dir, self.settings.quota);
        self.retained.store(space::used(index)?.counted, Ordering::Relaxed);
        let removed_checkpoints = decision.evicted_checkpoints.len() as u64;
        Ok(Collected { removed_checkpoints, freed_bytes, dropped_losses: decision.dropped_losses })
    }
}

/// Also removes what a killed process was writing, and makes retention due for the rest that it left.
pub fn tidy_at_start(index: &Index) -> Result<()> {
    setup::check_against_journal(index)?;
    index.follow_move()?;
    let stores = index.sweepable_stores()?;
    let leftovers = || stores.iter().flat_map(|store| children(&store.staging()));
    if leftovers().next().is_some()
        && let Ok(_alone) = locks::exclude_others(index.dir(), Duration::ZERO)
    {
        space::release_reserve_if_full(index.dir());
        // Retention tries again.
        leftovers().for_each(|path| drop(sys::remove(&path)));
        index.sql().execute("UPDATE retention SET ran = 0", [])?;
    }
    Ok(())
}
