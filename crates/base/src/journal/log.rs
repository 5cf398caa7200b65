//! A line log of bounded size that several processes can share.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::mask_secrets;
use crate::messages::one_line;

const ROTATE_AT_BYTES: u64 = 4 << 20;
/// Older lines are in `NAME.1`, then `NAME.2` and so on.
const OLDER_FILES: usize = 3;

#[derive(Clone, Debug)]
pub struct Log {
    path: PathBuf,
    rotate_at: u64,
}

impl Log {
    /// The file and its folder are created by the first line.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), rotate_at: ROTATE_AT_BYTES }
    }

    /// Appends `text` as one line, with secrets masked.
    pub fn append(&self, text: &str) -> io::Result<()> {
        self.write_line(&one_line(&mask_secrets(text)))
    }

    /// Appends a line of JSON, with secrets masked in every string.
    pub fn append_json(&self, mut value: Value) -> io::Result<()> {
        mask_strings(&mut value);
        self.write_line(&value.to_string())
    }

    /// Calls `visit` with every line that is still kept, newest first.
    pub fn read_back(&self, mut visit: impl FnMut(&str)) -> io::Result<()> {
        let mut current = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        current.lock_shared()?;
        let mut files = vec![Vec::new()];
        current.read_to_end(&mut files[0])?;
        files.extend((1..=OLDER_FILES).filter_map(|age| fs::read(self.older(age)).ok()));
        drop(current);
        for bytes in files {
            String::from_utf8_lossy(&bytes).lines().rev().for_each(&mut visit);
        }
        Ok(())
    }

    fn write_line(&self, line: &str) -> io::Result<()> {
        let mut file = open_locked(&self.path)?;
        let size = file.seek(SeekFrom::End(0))?;
        let mut last = [b'\n'];
        if size >= self.rotate_at {
            self.rotate(&mut file)?;
        } else if size > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        // A line that a crash cut short must not swallow the next one.
        let mend = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{mend}{line}\n").as_bytes())
    }

    /// Copies and empties the file instead of renaming it, since other processes wait for a lock on this very file.
    fn rotate(&self, file: &mut File) -> io::Result<()> {
        for age in (1..OLDER_FILES).rev().filter(|age| self.older(*age).exists()) {
            fs::rename(self.older(age), self.older(age + 1))?;
        }
        file.rewind()?;
        io::copy(file, &mut private().truncate(true).open(self.older(1))?)?;
        file.set_len(0)?;
        file.rewind()
    }

    fn older(&self, age: usize) -> PathBuf {
        self.path.with_added_extension(age.to_string())
    }
}

/// Opens or creates a file for reading and writing, and holds its lock until it is dropped.
pub(super) fn open_locked(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = private().open(path)?;
    file.lock()?;
    Ok(file)
}

fn private() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn mask_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = mask_secrets(text),
        Value::Array(items) => items.iter_mut().for_each(mask_strings),
        Value::Object(fields) => fields.values_mut().for_each(mask_strings),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(log: &Log) -> Vec<String> {
        let mut lines = Vec::new();
        log.read_back(|line| lines.push(line.to_owned())).unwrap();
        lines
    }

    #[test]
    fn old_lines_are_dropped_and_the_rest_stay_in_order() {
        let dir = tempfile::tempdir().unwrap();
        let log = Log { path: dir.path().join("logs/a.log"), rotate_at: 40 };
        (100..200).for_each(|number| log.append(&number.to_string()).unwrap());
        assert_eq!(lines(&log), (160..200).rev().map(|number| number.to_string()).collect::<Vec<_>>());
    }

    #[test]
    fn writers_that_share_a_file_lose_no_line_to_a_rotation() {
        let dir = tempfile::tempdir().unwrap();
        let log = &Log { path: dir.path().join("a.log"), rotate_at: 600 };
        std::thread::scope(|scope| {
            for writer in 1..=4 {
                scope.spawn(move || (0..100).for_each(|line| log.append(&format!("{writer}-{line:02}")).unwrap()));
            }
        });
        let kept: std::collections::HashSet<String> = lines(log).into_iter().collect();
        assert_eq!(kept.len(), 400);
    }

    #[test]
    fn neither_a_torn_line_nor_a_line_break_changes_where_entries_begin() {
        let dir = tempfile::tempdir().unwrap();
        let log = Log::new(dir.path().join("a.log"));
        fs::write(&log.path, "torn").unwrap();
        log.append("one\ntwo").unwrap();
        assert_eq!(lines(&log), ["one\\ntwo", "torn"]);
    }
}
