//! `fsx_list`.

use std::path::Path;
use std::{fs, io};

use base::messages::{Text, one_line};

use crate::files::failure;
use crate::files::folder::optional;

/// Fits in the 50,000 bytes at which DSH cuts a result, with names of ordinary length.
pub const PAGE: u64 = 500;
pub const MAX_PAGE: u64 = 5000;

pub fn run(path: &Path, offset: Option<u64>, limit: Option<u64>) -> Result<Text, Text> {
    let listed = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let Some(mut entries) = optional(listed).map_err(failure::at(path))? else {
        return Ok(text!(files::missing, path = path));
    };
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    let start = entries.len().min(offset.unwrap_or(0) as usize);
    let end = entries.len().min(start + limit.unwrap_or(PAGE) as usize);
    let rows = Text::join(entries[start..end].iter().map(row), "");
    let left = (end < entries.len()).then(|| text!(files::more_entries, count = entries.len() - end, offset = end));
    Ok(Text::join([Text::join([path], ""), rows].into_iter().chain(left), ""))
}

fn row(entry: &fs::DirEntry) -> String {
    let (mark, size) = match entry.file_type() {
        Ok(kind) if kind.is_dir() => ('d', "<dir>".to_owned()),
        _ => ('-', fs::metadata(entry.path()).map_or_else(|_| "?".to_owned(), |metadata| metadata.len().to_string())),
    };
    format!("\n{mark} {size:>12}  {}", one_line(&entry.file_name().to_string_lossy()))
}
