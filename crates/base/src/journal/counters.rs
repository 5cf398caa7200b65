//! Running totals over all sessions and processes. They are gathered in memory, so counting costs a call nothing.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const FILE: &str = "counters.json";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Counters {
    /// Shell commands that the review looked at.
    pub seen: u64,
    /// Those that ran with no model call and no question.
    pub passed_without_model: u64,
    /// Questions put to a person, by the review or the breaker.
    pub asked: u64,
    /// Commands that were denied, refused, or aborted and not run again.
    pub stopped: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    counters: Counters,
}

/// What this process has counted and not yet saved.
#[derive(Default)]
pub struct Tally(Mutex<Counters>);

/// The tally of the running plugin.
pub static TALLY: std::sync::LazyLock<Tally> = std::sync::LazyLock::new(Tally::default);

impl Tally {
    pub fn count(&self, change: impl FnOnce(&mut Counters)) {
        change(&mut self.0.lock());
    }

    /// Adds the tally to the stored totals. If that fails, it is kept for the next time.
    pub fn save(&self, data_dir: &Path) -> io::Result<()> {
        let unsaved = std::mem::take(&mut *self.0.lock());
        if unsaved == Counters::default() {
            return Ok(());
        }
        add_to_file(data_dir, unsaved).inspect_err(|_| self.count(|counters| *counters = counters.plus(unsaved)))
    }

    /// The stored totals with this tally on top. A missing or damaged file counts as zero.
    pub fn totals(&self, data_dir: &Path) -> Counters {
        let stored = File::open(data_dir.join(FILE)).and_then(|mut file| file.lock_shared().and(load(&mut file)));
        stored.unwrap_or_default().counters.plus(*self.0.lock())
    }
}

impl Counters {
    fn plus(self, more: Self) -> Self {
        Self {
            seen: self.seen + more.seen,
            passed_without_model: self.passed_without_model + more.passed_without_model,
            asked: self.asked + more.asked,
            stopped: self.stopped + more.stopped,
        }
    }
}

fn load(file: &mut File) -> io::Result<Stored> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

fn add_to_file(data_dir: &Path, more: Counters) -> io::Result<()> {
    let mut file = super::log::open_locked(&data_dir.join(FILE))?;
    let stored = load(&mut file)?;
    if stored.version > VERSION {
        return Ok(());
    }
    let bytes = serde_json::to_vec(&Stored { version: VERSION, counters: stored.counters.plus(more) })?;
    file.rewind()?;
    file.write_all(&bytes)?;
    file.set_len(bytes.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tallies_of_two_processes_add_up_over_a_damaged_file() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(FILE), "x".repeat(200)).unwrap();
        let first = Tally::default();
        let second = Tally::default();
        for tally in [&first, &second, &first] {
            tally.count(|counters| counters.seen += 1);
            tally.save(dir.path()).unwrap();
        }
        second.count(|counters| counters.asked += 1);
        assert_eq!(second.totals(dir.path()), Counters { seen: 3, asked: 1, ..Counters::default() });
    }
}
