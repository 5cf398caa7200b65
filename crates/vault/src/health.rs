//! The vault's part of `doctor`.

use std::fs::File;

use base::messages::Text;
use bytesize::ByteSize;
use serde::Serialize;

use super::store::{self, Store};
use super::{Result, Usage, Vault, index, sys};

/// How much content one check reads, chosen at random.
const SAMPLE_BYTES: u64 = 64 << 20;
const SAMPLE_OBJECTS: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct Health {
    pub format: u32,
    pub usage: Usage,
    /// Empty when all is well.
    pub problems: Vec<Text>,
}

impl Vault {
    /// Checks the index, each store's presence and free space, and a sample of the content. It repairs nothing.
    pub fn health(&self) -> Result<Health> {
        let index = self.index()?;
        let usage = self.usage()?;
        let limits = &self.settings;
        let mut problems = Vec::new();
        if index.rows("PRAGMA quick_check", [], |row| row.get::<_, String>(0))? != ["ok"] {
            problems.push(text!(vault::error_damaged_index));
        }
        let set_aside = self.dir.join("index.damaged");
        problems.extend(set_aside.exists().then(|| text!(vault::health_index_replaced, path = set_aside)));
        problems.extend((usage.bytes >= usage.quota).then(|| text!(vault::health_full, quota = ByteSize(usage.quota))));
        for store in index.stores()? {
            if let Err(cause) = store.stage().and_then(|probe| File::create(&probe).map(drop)) {
                problems.push(text!(vault::health_store_unusable, path = store.0, cause = cause));
            } else if let Some(free) = fs4::available_space(&store.0).ok().filter(|free| *free < limits.min_free) {
                problems.push(text!(vault::health_low_space, path = store.0, free = ByteSize(free)));
            }
            if let count @ 1.. = corrupt_in_sample(&store) {
                problems.push(text!(vault::health_corrupt, path = store.0, count = count));
            }
        }
        Ok(Health { format: index::FORMAT, usage, problems })
    }
}

fn corrupt_in_sample(store: &Store) -> usize {
    let objects = walkdir::WalkDir::new(store.0.join("objects")).min_depth(2).into_iter().flatten();
    let mut room = SAMPLE_BYTES;
    let fits = |entry: &walkdir::DirEntry| {
        let size = sys::look(entry.path()).map_or(u64::MAX, |found| found.stat.size);
        room.checked_sub(size).map(|left| room = left).is_some()
    };
    let is_corrupt = |entry: &walkdir::DirEntry| {
        let digest = store::hash_file(entry.path());
        digest.is_ok_and(|digest| entry.file_name() != hex::encode(digest).as_str())
    };
    fastrand::choose_multiple(objects, SAMPLE_OBJECTS).into_iter().filter(fits).filter(is_corrupt).count()
}
