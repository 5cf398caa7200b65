//! How Windows spells paths. These are functions of text alone, so they give the same answer on every system.

use super::HOLE;

/// An absolute path, with `.` and `..` removed from the text as Windows does before it follows any link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FullPath {
    /// `/`, `C:/` or `//server/share/`, and empty when the beginning is unknown.
    pub root: String,
    pub names: Vec<String>,
    /// How many of the names come from the working directory, and so hold no wildcard.
    pub inherited: usize,
    /// It was written with `\\?\`, which turns off the trimming of names and the reserved ones.
    verbatim: bool,
}

impl FullPath {
    /// With `trims`, a name loses its trailing dots and spaces.
    pub fn new(cwd: &str, text: &str, trims: bool) -> Self {
        let mut path = Self { root: String::new(), names: Vec::new(), inherited: 0, verbatim: false };
        path.enter(cwd, false);
        path.inherited = path.names.len();
        path.verbatim = false;
        path.enter(text, trims);
        path
    }

    fn enter(&mut self, text: &str, trims: bool) {
        let mut text = text.replace('\\', "/");
        if let Some(rest) = text.strip_prefix("//?/").or_else(|| text.strip_prefix("//./")) {
            self.verbatim = text.starts_with("//?/");
            text = match rest.split_once('/') {
                Some((unc, share)) if unc.eq_ignore_ascii_case("unc") => format!("//{share}"),
                _ if drive_of(rest).is_some() => format!("{}/{}", &rest[..2], &rest[2..]),
                _ if rest.starts_with(['/', HOLE]) => rest.to_owned(),
                _ => format!("//./{rest}"),
            };
        }
        let mut rest = text.as_str();
        if let Some(drive) = drive_of(rest) {
            rest = &rest[2..];
            // `D:x` continues in that drive's own directory, which in a new process is its root.
            if rest.starts_with('/') || self.root != drive {
                self.restart(drive);
            }
        } else if let Some(share) = rest.strip_prefix("//").filter(|share| share.starts_with(|first| first != '/')) {
            let end = share.match_indices('/').nth(1).map_or(share.len(), |(at, _)| at);
            self.restart(format!("//{}/", share[..end].trim_end_matches('/')));
            rest = &share[end..];
        } else if rest.starts_with('/') {
            self.restart(if self.root.is_empty() { "/".to_owned() } else { self.root.clone() });
        } else if rest.starts_with(HOLE) {
            self.restart(String::new());
        }
        for name in rest.split('/') {
            let is_dots = matches!(name, "." | "..");
            match if trims && !self.verbatim && !is_dots { name.trim_end_matches(['.', ' ']) } else { name } {
                "" | "." => {}
                ".." if self.names.last().is_some_and(|last| last.contains(HOLE)) => {
                    self.restart(String::new());
                    self.names.push(HOLE.into());
                }
                ".." => drop(self.names.pop()),
                name => self.names.push(name.to_owned()),
            }
            self.inherited = self.inherited.min(self.names.len());
        }
    }

    fn restart(&mut self, root: String) {
        self.root = root;
        self.names.clear();
        self.inherited = 0;
    }

    /// `NUL` and `CON` name devices in every folder.
    pub fn is_sink(&self) -> bool {
        let is_device = |name: &str| ["nul", "nul:", "con"].iter().any(|device| device.eq_ignore_ascii_case(name));
        self.root.eq_ignore_ascii_case("//./nul/")
            || (!self.verbatim && self.names.last().is_some_and(|name| is_device(name)))
    }

    pub fn text(&self) -> String {
        self.root.clone() + &self.names.join("/")
    }
}

/// The root of the drive that `text` begins with.
fn drive_of(text: &str) -> Option<String> {
    match text.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() => {
            Some(format!("{}:/", letter.to_ascii_uppercase() as char))
        }
        _ => None,
    }
}

/// `C:`, with or without its separator.
pub fn is_drive_root(text: &str) -> bool {
    drive_of(text).is_some() && text[2..].chars().all(|rest| matches!(rest, '/' | '\\'))
}

/// The Windows spelling of a drive path as Git Bash (`/c/…`), Cygwin or WSL (`/mnt/c/…`) writes it.
pub fn from_posix(text: &str) -> Option<String> {
    let path = ["/cygdrive/", "/mnt/", "/"].iter().find_map(|mount| text.strip_prefix(mount))?;
    let (letter, rest) = path.split_once('/').unwrap_or((path, ""));
    drive_of(&format!("{letter}:")).filter(|_| letter.len() == 1).map(|drive| drive + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_becomes_one_absolute_path() {
        let cases = [
            (r"src\..\数据\.\a.txt", "D:/work/app/数据/a.txt"),
            (r"\", "D:/"),
            (r"\\", "D:/"),
            (r"\temp", "D:/temp"),
            (r"c:\Users\..\..\..", "C:/"),
            ("d:notes", "D:/work/app/notes"),
            ("C:notes", "C:/notes"),
            (r"\\nas\share\..\x", "//nas/share/x"),
            (r"\\?\C:\x\name. ", "C:/x/name. "),
            (r"\\?\UNC\nas\share\x", "//nas/share/x"),
            (r"\\.\PhysicalDrive0", "//./PhysicalDrive0/"),
            (r"notes. .\a.txt.", "D:/work/app/notes/a.txt"),
        ];
        for (text, expected) in cases {
            assert_eq!(FullPath::new(r"D:\work\app", text, true).text(), expected, "{text}");
        }
        assert_eq!(FullPath::new(r"\\nas\share\app", r"\x", true).text(), "//nas/share/x");
    }

    #[test]
    fn nul_is_a_device_unless_the_path_is_verbatim() {
        assert!(FullPath::new("C:/app", r"logs\NUL", true).is_sink());
        assert!(!FullPath::new("C:/app", r"\\?\C:\app\nul", true).is_sink());
    }

    #[test]
    fn posix_layers_name_drives_by_a_letter() {
        assert_eq!(from_posix("/c/Users/我").as_deref(), Some("C:/Users/我"));
        assert_eq!(from_posix("/d").as_deref(), Some("D:/"));
        assert_eq!(from_posix("/mnt/e/x/").as_deref(), Some("E:/x/"));
        assert_eq!(from_posix("/tmp/x"), None);
        assert_eq!(from_posix("c/x"), None);
    }
}
