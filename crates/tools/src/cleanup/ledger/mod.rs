//! The record of notices and what came of them: one JSON file, replaced whole under a lock.

pub mod answers;
mod event;

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use event::{Event, Kind, Removed, Verify, total};
use serde_json::{Value, json};

pub const FILE_NAME: &str = "turn-cleanup-stats.json";
/// Versions 1 to 4 are those of dsh-turn-cleanup.
const VERSION: u64 = 5;
const MAX_EVENTS: usize = 1000;
/// A turn waits no longer than this for another process.
const LOCK_WAIT: Duration = Duration::from_secs(3);
const LOCK_RETRY: Duration = Duration::from_millis(5);

#[derive(Clone, Debug)]
pub struct Ledger {
    path: PathBuf,
    /// Where dsh-turn-cleanup keeps its ledger under the same config.
    old_path: PathBuf,
}

enum Stored {
    Missing,
    Corrupt,
    Read { version: u64, events: Vec<Event> },
}

impl Ledger {
    /// `named` is the file that the config asks for, if it does.
    pub fn new(named: Option<PathBuf>, data_dir: &Path) -> Self {
        Self {
            path: named.clone().unwrap_or_else(|| data_dir.join(FILE_NAME)),
            old_path: named.unwrap_or_else(|| data_dir.with_file_name("logs").join(FILE_NAME)),
        }
    }

    pub fn exists(&self) -> bool {
        [&self.path, &self.old_path, &self.beside_old()].iter().any(|path| path.exists())
    }

    /// Oldest first.
    pub fn events(&self) -> io::Result<Vec<Event>> {
        if self.exists() { self.update(|events| events.clone()) } else { Ok(Vec::new()) }
    }

    /// Changes the events, while no other process can.
    pub fn update<T>(&self, change: impl FnOnce(&mut Vec<Event>) -> T) -> io::Result<T> {
        let _lock = self.lock()?;
        let (path, stored) = self.find()?;
        let (before, mut events) = match stored {
            Stored::Read { version: VERSION, events } => (events.clone(), events),
            Stored::Read { version, .. } if version > VERSION => {
                return Err(io::Error::other(text!(cleanup::ledger_newer, version = version)));
            }
            Stored::Read { events, .. } => (Vec::new(), events),
            Stored::Corrupt => {
                let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
                let mut aside = path.clone().into_os_string();
                aside.push(format!(".corrupt-{time}"));
                fs::rename(&path, aside)?;
                (Vec::new(), self.old_events())
            }
            Stored::Missing => (Vec::new(), self.old_events()),
        };
        let result = change(&mut events);
        if events != before {
            save(&path, events)?;
        }
        Ok(result)
    }

    /// An old ledger stays as it is, so where one holds the configured name, ours goes beside it.
    fn find(&self) -> io::Result<(PathBuf, Stored)> {
        let beside = self.beside_old();
        if beside.exists() {
            return read(&beside).map(|stored| (beside, stored));
        }
        Ok(match read(&self.path)? {
            old @ Stored::Read { version: ..VERSION, .. } => (beside, old),
            stored => (self.path.clone(), stored),
        })
    }

    fn beside_old(&self) -> PathBuf {
        self.path.with_extension("safekeep.json")
    }

    fn old_events(&self) -> Vec<Event> {
        match read(&self.old_path) {
            Ok(Stored::Read { version: ..VERSION, events }) => events,
            _ => Vec::new(),
        }
    }

    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let file =
            File::options().write(true).create(true).truncate(false).open(self.path.with_added_extension("lock"))?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_WAIT => std::thread::sleep(LOCK_RETRY),
                Err(TryLockError::WouldBlock) => return Err(io::Error::other(text!(cleanup::ledger_busy))),
            }
        }
    }
}

fn read(path: &Path) -> io::Result<Stored> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Stored::Missing),
        read => read?,
    };
    let mut ledger: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).unwrap_or_default();
    let Some(version) = ledger["version"].as_u64() else { return Ok(Stored::Corrupt) };
    let entries = match ledger["events"].take() {
        _ if version > VERSION => Vec::new(),
        Value::Array(entries) => entries,
        _ => return Ok(Stored::Corrupt),
    };
    let count = entries.len();
    let events: Vec<Event> = entries.into_iter().filter_map(|entry| serde_json::from_value(entry).ok()).collect();
    // Saving ours would drop an entry that could not be read. An old ledger keeps its own.
    Ok(if version == VERSION && events.len() < count { Stored::Corrupt } else { Stored::Read { version, events } })
}

fn save(path: &Path, mut events: Vec<Event>) -> io::Result<()> {
    let mut next = 0;
    for event in &mut events {
        event.seq = event.seq.max(next);
        next = event.seq.saturating_add(1);
    }
    while events.len() > MAX_EVENTS {
        // The newest entry always stays.
        events.remove(events[..MAX_EVENTS].iter().position(|event| event.verify.is_some()).unwrap_or(0));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(json!({ "version": VERSION, "events": events }).to_string().as_bytes())?;
    file.persist(path)?;
    Ok(())
}
