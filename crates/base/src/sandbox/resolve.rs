//! From a path as the model spelt it to the place that the file system would use.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::messages::{Text, one_line};
use crate::paths;
use crate::paths::verbatim;

/// Windows' own limit for a path, which is far above that of other systems.
const MAX_PATH_BYTES: usize = 32_767;
/// A longer name keeps its `\\?\` for its length alone.
const MAX_NAME_BYTES: usize = 250;
const MAX_LINKS: u32 = 40;

/// What a path means when its last part is a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastLink {
    /// The link itself, as for deleting or moving.
    Keep,
    /// What it points to, even if that does not exist yet, as for writing.
    Follow,
}

/// Joins `text` to `base`, unless it is no path or would not mean what its author thinks.
pub fn absolute(text: &str, base: &Path) -> Result<PathBuf, Text> {
    if text.trim().is_empty() {
        return Err(text!(files::blank_path));
    }
    if text.len() > MAX_PATH_BYTES {
        return Err(text!(files::long_path, limit = MAX_PATH_BYTES));
    }
    let shown = one_line(text);
    if text.contains('\0') {
        return Err(text!(files::nul_in_path, path = shown));
    }
    let slashed = text.replace('\\', "/");
    if is_device_spelling(text) {
        return Err(text!(files::device_path, path = shown));
    }
    if slashed == "~" || slashed.starts_with("~/") {
        return Err(text!(files::tilde_path, path = shown));
    }
    let has_drive =
        matches!(slashed.as_bytes(), [letter, b':'] | [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    let path = base.join(text);
    if !path.is_absolute() || (has_drive && !cfg!(windows)) {
        return Err(text!(files::drive_path, path = shown));
    }
    Ok(path)
}

/// Windows hands such a path to the kernel unchecked.
pub fn is_device_spelling(text: &str) -> bool {
    text.get(..4).is_some_and(|start| ["//?/", "//./", "/??/"].contains(&start.replace('\\', "/").as_str()))
}

/// Refuses to create a name such as `nul`, `a.` or `a:b` on Windows, where most programs could not open it.
pub fn check_creatable(real: &Path) -> Result<(), Text> {
    let is_unusable = |name: &&OsStr| {
        let spelt = Path::new(r"\\?\C:\").join(name);
        dunce::simplified(&spelt) == spelt && name.len() < MAX_NAME_BYTES
    };
    let missing = real.ancestors().take_while(|path| cfg!(windows) && fs::symlink_metadata(path).is_err());
    match missing.filter_map(Path::file_name).find(is_unusable) {
        Some(name) => Err(text!(files::unusable_name, name = Path::new(name))),
        None => Ok(()),
    }
}

/// The absolute `path` with no link left in it, in the letter case that the disk has. Unlike [`paths::real`] it
/// follows a dangling link, since writing through one creates its target.
pub fn resolve(path: &Path, last: LastLink) -> io::Result<PathBuf> {
    let unlinked = follow_links(&verbatim(path), last, &mut 0)?;
    let real = match (unlinked.parent(), unlinked.file_name()) {
        (Some(parent), Some(name)) if unlinked.is_symlink() => verbatim(&paths::real(parent)).join(name),
        _ => {
            // What is missing stays verbatim, or Windows would read a name such as `nul` or `a.` as another one.
            let existing = unlinked.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&unlinked);
            let mut real = verbatim(&paths::real(existing));
            real.extend(unlinked.components().skip(existing.components().count()));
            real
        }
    };
    Ok(dunce::simplified(&real).to_owned())
}

fn follow_links(path: &Path, last: LastLink, followed: &mut u32) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    let mut parts = path.components().peekable();
    while let Some(part) = parts.next() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        let kept = last == LastLink::Keep && parts.peek().is_none();
        if matches!(part, Component::Normal(_)) && !kept && real.is_symlink() {
            *followed += 1;
            if *followed > MAX_LINKS {
                return Err(io::Error::other(text!(files::link_loop)));
            }
            let target = fs::read_link(&real)?;
            real.pop();
            real = follow_links(&verbatim(&real.join(target)), LastLink::Follow, followed)?;
        }
    }
    Ok(real)
}

/// Whether the resolved `path` is the resolved `root` or lies below it.
pub fn within(path: &Path, root: &Path) -> bool {
    verbatim(path).starts_with(verbatim(root))
}
