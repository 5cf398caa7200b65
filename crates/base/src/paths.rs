//! Paths as users and shells spell them.

use std::path::{Component, Path, PathBuf, Prefix};

use serde::Serializer;

/// Replaces a leading `~` by `home`.
pub fn expand_home(text: &str, home: &Path) -> PathBuf {
    match text.strip_prefix('~') {
        Some("") => home.to_owned(),
        Some(rest) if rest.starts_with(['/', '\\']) => home.join(&rest[1..]),
        _ => PathBuf::from(text),
    }
}

/// Removes `.` and `..` without asking the disk, so links are not taken into account.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The path as the file system resolves it. Trailing parts that do not exist are kept as written.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |ancestor: &Path| Some(dunce::canonicalize(ancestor).ok()?.join(path.strip_prefix(ancestor).ok()?));
    normalize(&path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned()))
}

/// On Windows, the `\\?\` spelling, which has no length limit and no reserved names. Elsewhere the path itself.
pub fn verbatim(path: &Path) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return path.to_owned() };
    let mut verbatim = PathBuf::from(match prefix.kind() {
        Prefix::Disk(letter) => format!(r"\\?\{}:\", char::from(letter)),
        Prefix::UNC(server, share) => format!(r"\\?\UNC\{}\{}\", server.display(), share.display()),
        _ => return path.to_owned(),
    });
    verbatim.extend(parts.filter(|part| *part != Component::RootDir));
    verbatim
}

/// Every separator as `/`. On Unix a backslash is part of a name, and stays.
pub fn with_slashes(path: &str) -> String {
    path.replace(std::path::is_separator, "/")
}

/// A root, or a Windows drive or macOS volume as a Unix system mounts it.
pub fn is_drive(path: &Path) -> bool {
    // On another system, `C:/` is a relative path of one name.
    let Some(parent) = path.parent().filter(|parent| !parent.as_os_str().is_empty()) else { return true };
    let is_letter = path.file_name().is_some_and(|name| name.len() == 1);
    parent == Path::new("/Volumes") || (parent == Path::new("/mnt") && is_letter)
}

/// For `#[serde(serialize_with)]`: serde's own way fails on a name that is not Unicode.
pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}
