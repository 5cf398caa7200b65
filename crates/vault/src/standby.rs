//! The connection that stays open between operations. SQLite folds its log into the database whenever the last
//! connection closes, and a new one has to read the schema and compile each statement again.

use std::path::Path;

use parking_lot::Mutex;

use super::index::{INDEX_FILE, Index};
use super::sys::{self, Stat};
use super::{Result, setup};

#[derive(Default)]
pub struct Standby(Mutex<Option<Kept>>);

struct Kept {
    index: Index,
    /// SQLite would not notice that the file was replaced or damaged, and would answer from its cache.
    file: Option<Stat>,
}

impl Standby {
    /// An index for one operation alone.
    pub fn index(&self, dir: &Path) -> Result<Index> {
        let file = sys::look(&dir.join(INDEX_FILE)).ok().map(|found| found.stat);
        let is_same_file = |kept: &&Kept| kept.file == file;
        let free = self.0.lock().as_ref().filter(is_same_file).and_then(|kept| kept.index.share_if_unused());
        if let Some(index) = free.filter(setup::is_current) {
            return Ok(index);
        }
        let kept = Kept { index: setup::open(dir)?, file };
        let index = kept.index.share_if_unused().expect("it is new");
        *self.0.lock() = Some(kept);
        Ok(index)
    }
}
