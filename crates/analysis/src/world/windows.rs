//! Finds and removes files the way Windows programs and PowerShell name them.

use std::path::{Path, PathBuf};

use crate::model::pattern::Pattern;
use crate::model::spelling::{FullPath, is_drive_root};
use crate::model::{DoubtKind, HOLE, Process, Status, Word, pattern};
use crate::world::{Kind, Links, Place, World};

/// A name with wildcards. Letter case never matters.
pub struct Wildcard(Vec<Pattern>);

impl Wildcard {
    /// `*` and `?` alone. A final `.*` also matches a name that has no extension.
    pub fn dos(text: &str) -> Self {
        let compile = |text: &str| {
            let pattern = pattern::escape(text).replace("\\*", "*").replace("\\?", "?");
            Pattern::new(&pattern).ignoring_case(true)
        };
        Self([Some(text), text.strip_suffix(".*")].into_iter().flatten().map(compile).collect())
    }

    /// `*`, `?` and `[a-z]`, with the backtick as its escape.
    pub fn powershell(text: &str) -> Self {
        let mut pattern = String::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            match character {
                '`' => pattern.extend(['\\', characters.next().unwrap_or('`')]),
                '\\' | '(' | '!' | '^' => pattern.extend(['\\', character]),
                _ => pattern.push(character),
            }
        }
        Self(vec![Pattern::new(&pattern).ignoring_case(true)])
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }

    /// The only name that matches, if there is no wildcard.
    pub fn literal(&self) -> Option<String> {
        self.0[0].literal()
    }
}

/// Whose rules names follow. PowerShell 7 takes backslashes everywhere, but the rest only on Windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Windows,
    Unix,
}

impl System {
    pub fn full_path(self, process: &Process, text: &str) -> FullPath {
        FullPath::new(&process.cwd.to_string_lossy(), text, self == Self::Windows)
    }

    /// On another system a drive or a share cannot be inspected, so what is on it is unknown.
    pub fn find(self, world: &mut World, process: &Process, text: &str, links: Links) -> Place {
        if text.is_empty() {
            return Place { path: process.cwd.clone(), kind: Kind::Unreachable };
        }
        let path = self.full_path(process, text);
        if path.is_sink() {
            return Place { path: "/dev/null".into(), kind: Kind::Special };
        }
        let place = path.names.iter().fold(root(world, &path), |dir, name| self.child(world, &dir, name));
        if links == Links::Follow { world.follow(&place) } else { place }
    }

    /// An entry of a folder, or of the folder that a link leads to.
    pub fn child(self, world: &mut World, dir: &Place, name: &str) -> Place {
        let dir = world.follow(dir);
        let child = world.child(&dir, name);
        if child.kind != Kind::Missing || self == Self::Unix || cfg!(windows) {
            return child;
        }
        let mut siblings = world.children(&dir).unwrap_or_default().into_iter();
        siblings.find(|sibling| sibling.name().eq_ignore_ascii_case(name)).unwrap_or(child)
    }

    /// What a path with wildcards matches. A path without any gives its place, whether or not anything is there.
    pub fn expand(self, world: &mut World, process: &Process, text: &str, syntax: fn(&str) -> Wildcard) -> Vec<Place> {
        let path = self.full_path(process, text);
        if text.is_empty() || path.is_sink() {
            return vec![self.find(world, process, text, Links::Keep)];
        }
        let mut found = vec![root(world, &path)];
        let mut selecting = false;
        for (index, name) in path.names.iter().enumerate() {
            let wildcard = syntax(name);
            let literal = if index < path.inherited { Some(name.clone()) } else { wildcard.literal() };
            selecting |= literal.is_none();
            let mut next = Vec::new();
            for dir in &found {
                if let Some(literal) = &literal {
                    next.push(self.child(world, dir, literal));
                    continue;
                }
                let dir = world.follow(dir);
                if index + 1 == path.names.len() && matches!(name.as_str(), "*" | "*.*") {
                    world.note_sweep(&dir);
                }
                match world.children(&dir).filter(|_| !name.contains(HOLE)) {
                    Some(children) => next.extend(children.into_iter().filter(|child| wildcard.matches(&child.name()))),
                    None => next.push(unknown_in(&dir, name)),
                }
            }
            next.retain(|place| !selecting || place.exists() != Some(false));
            found = next;
        }
        found
    }

    pub fn is_hidden(self, world: &World, place: &Place) -> bool {
        #[cfg(windows)]
        if let Some(metadata) = world.metadata(place) {
            use windows_sys::Win32::Storage::FileSystem::FILE_ATTRIBUTE_HIDDEN;
            return std::os::windows::fs::MetadataExt::file_attributes(&metadata) & FILE_ATTRIBUTE_HIDDEN != 0;
        }
        let name = place.name();
        // Git for Windows hides its own folder and nothing else.
        world.node(place).is_some() && if self == Self::Unix { name.starts_with('.') } else { name.as_str() == ".git" }
    }
}

fn root(world: &mut World, path: &FullPath) -> Place {
    let is_local = if cfg!(windows) { path.root.len() > 1 && !path.root.starts_with("//./") } else { path.root == "/" };
    if !is_local {
        return Place { path: PathBuf::from(&path.root), kind: Kind::Unknown };
    }
    world.at(Path::new(&if cfg!(windows) { path.root.replace('/', "\\") } else { path.root.clone() }), Links::Follow)
}

/// Stands for the entries of a folder that cannot be listed.
pub fn unknown_in(dir: &Place, wildcard: &str) -> Place {
    let name = if wildcard == "*.*" || wildcard.contains('[') { "*" } else { wildcard };
    Place { path: dir.path.join(name.replace(['*', '?'], &HOLE.to_string())), kind: Kind::Unknown }
}

/// Removes a folder with all that is in it. Links in it are only unlinked.
pub fn remove_tree(world: &mut World, place: &Place) -> Status {
    // A drive is wiped whether or not it can be listed.
    let everything_in = place.path.parent().filter(|_| place.name() == Word::unknown());
    let dir = everything_in.unwrap_or(&place.path);
    if place.kind == Kind::Unknown && is_drive_root(&dir.to_string_lossy()) {
        world.record.cleared.insert(dir.to_owned());
    }
    world.remove(place)
}

/// Removes a tree as a tool does that goes through junctions: the folders that they lead to are emptied too.
pub fn remove_through_links(world: &mut World, place: &Place) -> Status {
    let mut pending = vec![place.clone()];
    let mut status = None;
    while let Some(tree) = pending.pop() {
        let below = world.descendants(&tree);
        if below.is_none() && tree.kind == Kind::Dir {
            world.doubt(DoubtKind::UnknownTree, text!(analysis::unmeasured, path = tree.path));
        }
        let links = below.iter().flatten().chain([&tree]).filter(|entry| entry.kind == Kind::Link);
        let targets: Vec<Place> = links.map(|link| world.follow(link)).collect();
        let removed = remove_tree(world, &tree);
        status.get_or_insert(removed);
        for target in targets.iter().filter(|target| target.kind == Kind::Dir) {
            world.note_emptied(target);
            pending.extend(world.children(target).unwrap_or_else(|| vec![unknown_in(target, "*")]));
        }
    }
    status.unwrap_or(Status::Unknown)
}
