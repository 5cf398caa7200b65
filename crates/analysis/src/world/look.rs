//! Questions about the world: where a name leads, what is there, and what it holds.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use base::paths;
use encoding_rs::{Encoding, GB18030, UTF_8};

use super::World;
use crate::model::{Content, DoubtKind, HOLE, MAX_NESTING, MAX_SCRIPT_BYTES, Node, Process, Word};

/// How much of a file tells whether it is text.
const SNIFFED_BYTES: u64 = 1024;

const MAX_LINK_HOPS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Dir,
    /// A symbolic link or a junction.
    Link,
    /// A device, FIFO or socket.
    Special,
    /// Nothing is there, but something could be created.
    Missing,
    /// Its parent is missing or no folder, so creating it fails too.
    Unreachable,
    /// The name is not fully known, the disk would not tell, or the pass is screening.
    Unknown,
}

/// Whether a link in the last position is followed. Earlier ones always are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    Follow,
    Keep,
}

/// A resolved name, and what was there when it was looked up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: PathBuf,
    pub kind: Kind,
}

impl Place {
    /// `None` when unknown.
    pub fn exists(&self) -> Option<bool> {
        (self.kind != Kind::Unknown).then_some(!matches!(self.kind, Kind::Missing | Kind::Unreachable))
    }

    /// `None` when unknown.
    pub fn is(&self, kind: Kind) -> Option<bool> {
        (self.kind != Kind::Unknown).then_some(self.kind == kind)
    }

    pub fn name(&self) -> Word {
        Path::new(self.path.file_name().unwrap_or_default()).into()
    }

    pub fn word(&self) -> Word {
        self.path.as_path().into()
    }
}

pub enum ScriptFile {
    Text(String),
    Missing,
    /// A compiled program, or a script that could not be read. For the latter a doubt has been recorded.
    Opaque,
}

impl World<'_> {
    /// Resolves a program's argument. A trailing slash follows a link, as the kernel does.
    pub fn find(&mut self, process: &Process, name: &str, links: Links) -> Place {
        if name.is_empty() {
            return Place { path: process.cwd.clone(), kind: Kind::Unreachable };
        }
        // Git Bash provides streams, and disks such as `sdb1`. Any other `/dev/x` is left alone, since many keep
        // their projects in `C:\dev`.
        let is_disk =
            |name: &str| matches!(name.trim_end_matches(char::is_numeric).as_bytes(), [b's', b'd', b'a'..=b'j']);
        let is_provided = |name: &str| super::change::is_stream(name) || is_disk(name);
        if cfg!(windows) && name.strip_prefix("/dev/").is_some_and(is_provided) {
            return Place { path: name.into(), kind: Kind::Special };
        }
        // An unknown beginning could make the path absolute.
        let path = if name.starts_with(HOLE) { PathBuf::from(name) } else { self.join(process, name) };
        // A directory that was moved or removed under a process still has a parent.
        let orphaned = name.starts_with("../") && self.at(&process.cwd, Links::Follow).exists() == Some(false);
        let path = if orphaned { paths::normalize(&path) } else { path };
        let names_folder = name.ends_with('/') || name.ends_with("/.");
        let place = self.at(&path, if names_folder { Links::Follow } else { links });
        if names_folder && place.kind == Kind::File { Place { kind: Kind::Unreachable, ..place } } else { place }
    }

    /// The absolute path that `name` spells, links not yet resolved.
    pub fn join(&self, process: &Process, name: &str) -> PathBuf {
        // Git Bash writes `C:\x` as `/c/x`.
        let on_drive = cfg!(windows).then(|| crate::model::spelling::from_posix(name)).flatten();
        process.cwd.join(on_drive.as_deref().unwrap_or(name))
    }

    /// Resolves an absolute path.
    pub fn at(&mut self, path: &Path, links: Links) -> Place {
        if self.screening() || !path.is_absolute() {
            return Place { path: paths::normalize(path), kind: Kind::Unknown };
        }
        let mut place = Place { path: PathBuf::new(), kind: Kind::Dir };
        let mut pending: Vec<OsString> = Vec::new();
        self.redirect(&mut place, &mut pending, path);
        let mut hops = 0;
        while let Some(name) = pending.pop() {
            if place.kind != Kind::Dir {
                // There is nothing more to look up, and a copy of the path for each name would take quadratic time.
                place.kind = if place.kind == Kind::Unknown { Kind::Unknown } else { Kind::Unreachable };
                if name == ".." {
                    place.path.pop();
                } else {
                    place.path.push(name);
                }
                continue;
            }
            place = self.child(&place, &name);
            if place.kind == Kind::Link && (links == Links::Follow || !pending.is_empty()) {
                hops += 1;
                match self.link_target(&place).filter(|_| hops <= MAX_LINK_HOPS) {
                    Some(target) => {
                        place.path.pop();
                        place.kind = Kind::Dir;
                        self.redirect(&mut place, &mut pending, &target);
                    }
                    None => place.kind = Kind::Unreachable,
                }
            }
        }
        place
    }

    /// Puts the parts of `path` ahead of those still `pending`, starting again at its root if it has one.
    fn redirect(&mut self, place: &mut Place, pending: &mut Vec<OsString>, path: &Path) {
        // Windows drops `..` from the text before it follows any link.
        let path = if cfg!(windows) { &paths::normalize(&place.path.join(dunce::simplified(path))) } else { path };
        let names = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
        pending.extend(names.rev().map(|part| part.as_os_str().to_owned()));
        if let Some(root) = path.ancestors().last().filter(|root| root.has_root()) {
            place.path = if cfg!(windows) { paths::real(root) } else { root.to_owned() };
            place.kind = self.kind_at(&place.path);
        }
    }

    /// One entry of a folder. A link is not followed.
    pub fn child(&mut self, dir: &Place, name: impl AsRef<OsStr>) -> Place {
        let name = name.as_ref();
        let path = if name == ".." { dir.path.parent().unwrap_or(&dir.path).to_owned() } else { dir.path.join(name) };
        let kind = match dir.kind {
            Kind::Dir if name == ".." => Kind::Dir,
            Kind::Dir if is_too_deep(&path) => Kind::Unknown,
            Kind::Dir if !name.to_string_lossy().contains(HOLE) => {
                let path = dir.path.join(self.spelling(&dir.path, name));
                let kind = self.kind_at(&path);
                if kind == Kind::Missing && !name.is_ascii() {
                    self.doubt_misread_name(&dir.path);
                }
                return Place { kind, path };
            }
            Kind::Dir | Kind::Unknown => Kind::Unknown,
            _ => Kind::Unreachable,
        };
        Place { path, kind }
    }

    /// A name that `dir` lacks may be one that it has, from a script in another code page than we took it for.
    fn doubt_misread_name(&mut self, dir: &Path) {
        let Some(script) = self.legacy_script.clone() else { return };
        let listing = self.disk.list(dir).unwrap_or_default();
        if listing.iter().any(|(name, _)| !name.is_ascii() && dir.join(name) != script) {
            self.doubt(DoubtKind::UnknownTarget, text!(analysis::legacy_script, path = script));
        }
    }

    fn spelling(&mut self, dir: &Path, name: &OsStr) -> OsString {
        let base = match self.overlay.get(dir) {
            Some(Node::Disk(base)) => Some(base),
            Some(Node::Dir(dir)) if dir.children.contains_key(name) => None,
            Some(Node::Dir(dir)) => {
                let other_case = |known: &&OsString| known.eq_ignore_ascii_case(name);
                let ignores_case = cfg!(any(windows, target_os = "macos"));
                if let Some(known) = ignores_case.then(|| dir.children.keys().find(other_case)).flatten() {
                    return known.clone();
                }
                dir.base.clone()
            }
            _ => None,
        };
        match base {
            Some(base) if self.disk.kind(&base.join(name)) != Kind::Missing => self.disk.spelling(&base, name),
            _ => name.to_owned(),
        }
    }

    fn kind_at(&mut self, path: &Path) -> Kind {
        self.overlay.get(path).map_or(Kind::Missing, |node| self.kind_of(&node))
    }

    fn kind_of(&mut self, node: &Node) -> Kind {
        match node {
            Node::Disk(original) => self.disk.kind(original),
            Node::Dir(_) => Kind::Dir,
            Node::File(_) => Kind::File,
            Node::Link(_) => Kind::Link,
        }
    }

    /// What a link leads to. Anything else leads to itself.
    pub fn follow(&mut self, place: &Place) -> Place {
        if place.kind == Kind::Link { self.at(&place.path, Links::Follow) } else { place.clone() }
    }

    pub fn link_target(&mut self, link: &Place) -> Option<PathBuf> {
        match self.node(link)? {
            Node::Link(target) => Some(target),
            Node::Disk(original) => fs::read_link(original).ok(),
            _ => None,
        }
    }

    /// What is there now. A [`Node::Disk`] is an original, unchanged.
    pub fn node(&self, place: &Place) -> Option<Node> {
        self.overlay.get(&place.path).filter(|_| place.exists() == Some(true))
    }

    /// Sorted by name, links not followed, and empty for anything but a folder. `None` when it cannot be known.
    pub fn children(&mut self, dir: &Place) -> Option<Vec<Place>> {
        if !dir.is(Kind::Dir)? {
            return Some(Vec::new());
        } else if is_too_deep(&dir.path) {
            return None;
        }
        let (base, changes) = match self.node(dir) {
            Some(Node::Disk(base)) => (Some(base), Default::default()),
            Some(Node::Dir(changes)) => (changes.base.clone(), changes),
            _ => return Some(Vec::new()),
        };
        let listing = base.map_or(Some([].into()), |base| self.disk.list(&base))?;
        let unchanged = listing.iter().filter(|(name, _)| !changes.children.contains_key(name));
        let mut entries: Vec<(&OsString, Kind)> = unchanged.map(|(name, kind)| (name, *kind)).collect();
        for (name, node) in &changes.children {
            entries.extend(node.as_ref().map(|node| (name, self.kind_of(node))));
        }
        entries.sort_by_key(|(name, _)| *name);
        Some(entries.into_iter().map(|(name, kind)| Place { path: dir.path.join(name), kind }).collect())
    }

    /// Everything below a folder, parents first, links not followed. `None` when some of it cannot be known.
    pub fn descendants(&mut self, dir: &Place) -> Option<Vec<Place>> {
        let mut found = Vec::new();
        let mut pending: Vec<Place> = self.children(dir)?.into_iter().rev().collect();
        while let Some(place) = pending.pop() {
            if place.kind == Kind::Dir && self.disk.out_of_time() {
                return None;
            }
            pending.extend(self.children(&place)?.into_iter().rev());
            found.push(place);
        }
        Some(found)
    }

    /// Of an original, wherever it is now.
    pub fn metadata(&self, place: &Place) -> Option<fs::Metadata> {
        match self.node(place)? {
            Node::Disk(original) => fs::symlink_metadata(original).ok(),
            Node::Dir(dir) => fs::symlink_metadata(dir.base.as_ref()?).ok(),
            _ => None,
        }
    }

    pub fn size(&self, place: &Place) -> Option<u64> {
        match self.node(place)? {
            Node::File(content) => content.text.known().map(|text| text.len() as u64),
            _ => Some(self.metadata(place)?.len()),
        }
    }

    pub fn modified(&self, place: &Place) -> Option<SystemTime> {
        self.node(place)?;
        self.metadata(place).map_or(Some(SystemTime::now()), |metadata| metadata.modified().ok())
    }

    /// A file's bytes as they flow into a pipe or a variable. The text is unknown if large or binary.
    pub fn read(&mut self, file: &Place) -> Content {
        match self.node(file) {
            Some(node) => self.content_of(node),
            None if file.exists() == Some(false) => Content::default(),
            None => Content::unknown(),
        }
    }

    /// A file's text or, after edits whose result is unknown, the text that they started from.
    pub fn last_known_text(&mut self, file: &Place) -> Word {
        let mut content = self.read(file);
        while let ([earlier], false) = (&content.carries[..], content.text.is_known()) {
            if matches!(earlier, Node::Disk(_)) {
                return self.content_of(earlier.clone()).text;
            }
            content = self.content_of(earlier.clone());
        }
        content.text
    }

    fn content_of(&mut self, node: Node) -> Content {
        match node {
            Node::File(content) => content.as_ref().clone(),
            Node::Disk(original) => {
                let text = self.disk.read(&original, MAX_SCRIPT_BYTES).and_then(|bytes| decode(&bytes));
                Content { text: text.map_or_else(Word::unknown, Word), carries: vec![Node::Disk(original)].into() }
            }
            _ => Content::unknown(),
        }
    }

    /// The text of a file that is about to be run. It may have holes, if the command itself wrote it.
    pub fn read_script(&mut self, file: &Place) -> ScriptFile {
        if !self.may_look_locally() {
            return ScriptFile::Opaque;
        }
        if file.is(Kind::File) == Some(false) {
            return ScriptFile::Missing;
        }
        let text = self.read(file).text;
        if text != Word::unknown() {
            if let Some(Node::Disk(original)) = self.node(file).filter(|_| !text.is_ascii())
                && self.disk.read(&original, MAX_SCRIPT_BYTES).is_some_and(|bytes| encoding_of(&bytes) == GB18030)
            {
                self.legacy_script = Some(original);
            }
            return ScriptFile::Text(text.0);
        }
        self.may_write();
        if !matches!(self.node(file), Some(Node::Disk(original)) if is_binary(&original)) {
            self.doubt(DoubtKind::UnknownCode, text!(analysis::unreadable_script, path = file.word().to_string()));
        }
        ScriptFile::Opaque
    }
}

pub(super) fn is_too_deep(path: &Path) -> bool {
    path.components().nth(MAX_NESTING).is_some()
}

/// What a byte order mark says, or else UTF-8, or else the code page of Chinese Windows.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    let unmarked = || if str::from_utf8(bytes).is_ok() { UTF_8 } else { GB18030 };
    Encoding::for_bom(bytes).map_or_else(unmarked, |(marked, _)| marked)
}

/// `None` for a binary file.
fn decode(bytes: &[u8]) -> Option<String> {
    let text = encoding_of(bytes).decode(bytes).0;
    (!text.contains('\0')).then(|| text.into_owned())
}

fn is_binary(path: &Path) -> bool {
    use std::io::Read;
    let mut head = Vec::new();
    base::reading::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut head)).is_ok()
        && decode(&head).is_none()
}
