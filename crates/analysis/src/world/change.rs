//! Changes to the world. None of them touches the real disk. Each takes places as the program would resolve
//! them, and copes with unknown ones by recording a doubt.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::look::is_too_deep;
use super::{Kind, Links, Place, Span, World};
use crate::model::pattern::Pattern;
use crate::model::{
    Content, Doubt, DoubtKind, EffectKind, HOLE, MAX_SCRIPT_BYTES, Node, Process, Status, Word, pattern,
};

/// Each narrowed doubt is measured by itself, so further ones simply stand.
const MAX_NARROWED: usize = 64;

impl World<'_> {
    /// Removes a file, a link, or a folder with everything in it.
    pub fn remove(&mut self, place: &Place) -> Status {
        self.remove_as(place, DoubtKind::UnknownTree)
    }

    /// Removes a file or a link, and fails on a folder.
    pub fn remove_file(&mut self, place: &Place) -> Status {
        if place.kind == Kind::Dir { Status::Failure } else { self.remove_as(place, DoubtKind::UnknownTarget) }
    }

    fn remove_as(&mut self, place: &Place, if_unknown: DoubtKind) -> Status {
        self.writes_as_told();
        if place.exists() == Some(false) {
            return Status::Failure;
        }
        self.note_effect(EffectKind::Delete, place.word());
        if place.kind == Kind::Unknown {
            return self.doubt_place(place, if_unknown);
        }
        self.put(place, None);
        Status::Success
    }

    /// Removes a folder only if it is empty.
    pub fn remove_empty_dir(&mut self, dir: &Place) -> Status {
        self.writes_as_told();
        let empty = self.children(dir).map(|children| children.is_empty() && dir.kind == Kind::Dir);
        match empty {
            Some(true) => {
                self.note_target(dir);
                self.overlay.set(&dir.path, None);
            }
            Some(false) => {}
            None => self.may_write(),
        }
        empty.into()
    }

    /// Creates a file or replaces its content. Programs that write follow links, so resolve `file` that way.
    pub fn write(&mut self, file: &Place, content: Content) -> Status {
        if matches!(file.kind, Kind::Dir | Kind::Unreachable) {
            return Status::Failure;
        }
        self.note_written(file);
        self.replace(file, Node::File(Rc::new(content)))
    }

    /// Puts `node` in the place of whatever is there, which is dropped. Missing parents are created.
    pub fn replace(&mut self, place: &Place, node: Node) -> Status {
        if is_sink(&place.path) {
            return Status::Success;
        }
        if is_disk_device(&place.path) {
            self.doubt_certain(DoubtKind::Device, text!(analysis::writes_device, device = place.path), None);
            return Status::Unknown;
        }
        let existed = place.exists() != Some(false);
        self.note_effect(if existed { EffectKind::Overwrite } else { EffectKind::Create }, place.word());
        match place.kind {
            Kind::Unknown => {
                self.overlay.unplaced.push(node);
                return self.doubt_place(place, DoubtKind::UnknownTarget);
            }
            Kind::Special => self.may_write(),
            _ => {
                self.make_parents(place);
                self.note_created(place);
                self.copies.note_placed(&place.path);
                self.put(place, Some(node));
            }
        }
        Status::Success
    }

    pub fn append(&mut self, file: &Place, more: Content) -> Status {
        self.change_in_place(file, |world| {
            let mut content = world.read(file);
            content.append(more);
            content
        })
    }

    /// Adds a program's output to a file that was opened for it, which has been recorded already.
    pub fn fill(&mut self, file: &Path, output: Content) {
        if let Some(Node::File(content)) = self.overlay.get(file) {
            let mut content = Rc::unwrap_or_clone(content);
            content.append(output);
            self.overlay.set(file, Some(Node::File(Rc::new(content))));
        } else if !Word::from(file).is_known() {
            self.overlay.unplaced.extend(output.carries);
        }
    }

    /// Changes the overlay and records nothing, for a program that accounts for its own losses.
    pub fn set_unrecorded(&mut self, place: &Place, node: Option<Node>) {
        self.overlay.set(&place.path, node);
    }

    /// Puts `node` under a new name in the temp folder, and returns its path.
    pub fn temporary(&mut self, process: &Process, node: Node) -> Word {
        let folder = process.env.get("TMPDIR").filter(|dir| dir.is_known() && !dir.is_empty());
        let path = folder
            .map_or_else(std::env::temp_dir, |dir| self.join(process, &dir))
            .join(format!("tmp.{}", self.fresh_name()));
        let place = self.at(&path, Links::Keep);
        self.overlay.set(&place.path, Some(node));
        place.word()
    }

    /// Changes a file in a way that keeps its content, as `sed -i` or a formatter does.
    pub fn edit(&mut self, file: &Place) -> Status {
        self.edit_to(file, Word::unknown())
    }

    /// An edit whose result is known.
    pub fn edit_to(&mut self, file: &Place, text: Word) -> Status {
        if file.exists() == Some(false) {
            return Status::Failure;
        }
        self.change_in_place(file, |world| Content { text, carries: Vec::from_iter(world.node(file)).into() })
    }

    fn change_in_place(&mut self, file: &Place, changed: impl FnOnce(&mut Self) -> Content) -> Status {
        if is_sink(&file.path) {
            return Status::Success;
        }
        self.note_effect(if file.kind == Kind::Missing { EffectKind::Create } else { EffectKind::Edit }, file.word());
        // Nothing is lost, but the checkpoint needs the resolved path.
        if !self.may_look_locally() || !matches!(file.kind, Kind::File | Kind::Missing) {
            self.may_write();
            return file.is(Kind::Special).into();
        }
        self.note_target(file);
        self.note_created(file);
        self.note_written(file);
        let content = changed(self);
        self.copies.note_placed(&file.path);
        self.overlay.set(&file.path, Some(Node::File(Rc::new(content))));
        Status::Success
    }

    /// Creates a folder and any missing parents. It succeeds if a folder is there already.
    pub fn make_dir(&mut self, dir: &Place) -> Status {
        self.writes_as_told();
        if dir.kind == Kind::Unknown && !self.screening() {
            self.may_write();
        }
        if dir.exists() != Some(false) {
            return self.follow(dir).is(Kind::Dir).into();
        }
        if is_too_deep(&dir.path) {
            self.doubt_too_nested();
            return Status::Unknown;
        }
        if !self.make_parents(dir) {
            return Status::Failure;
        }
        self.note_created(dir);
        self.overlay.set(&dir.path, Some(Node::Dir(Rc::default())));
        Status::Success
    }

    fn make_parents(&mut self, place: &Place) -> bool {
        let Some(parent) = place.path.parent().filter(|_| place.kind == Kind::Unreachable) else { return true };
        if is_too_deep(parent) {
            self.doubt_too_nested();
            return false;
        }
        // The overlay makes the folders between the first missing one and `place`.
        let mut above = parent.ancestors().map(|dir| self.at(dir, Links::Follow));
        let first_missing = above.find(|dir| dir.kind != Kind::Unreachable);
        first_missing.is_some_and(|dir| self.make_dir(&dir) == Status::Success)
    }

    /// `to` is the final name. A file replaces a file; a folder replaces only an empty one.
    pub fn rename(&mut self, from: &Place, to: &Place) -> Status {
        self.begin_transfer(from);
        if !self.may_look() || from.exists() == Some(false) || to.kind == Kind::Unreachable {
            return if self.screening() { Status::Unknown } else { Status::Failure };
        }
        let Some(node) = self.node(from) else { return self.receive_unknown(to) };
        if to.path == from.path {
            return Status::Success;
        }
        let clashes = match (from.kind, to.kind) {
            (_, Kind::Missing | Kind::Unknown) => false,
            (Kind::Dir, Kind::Dir) => self.children(to).is_none_or(|children| !children.is_empty()),
            (from, to) => from == Kind::Dir || to == Kind::Dir,
        };
        if clashes || to.path.starts_with(&from.path) {
            return Status::Failure;
        }
        self.note_effect(EffectKind::Move, format!("{} → {}", from.word(), to.word()));
        self.note_target(from);
        if is_sink(&to.path) {
            return self.remove(from);
        }
        if !self.copies.unreliable {
            self.overlay.set(&from.path, None);
        }
        self.record.destinations.insert(to.path.clone());
        self.arrive(to, node)
    }

    /// `to` is the final name. Folders are merged, and links within them are copied as links.
    pub fn copy(&mut self, from: &Place, to: &Place) -> Status {
        self.begin_transfer(from);
        if !self.may_look() || from.exists() == Some(false) || to.kind == Kind::Unreachable || from.path == to.path {
            return if self.screening() { Status::Unknown } else { Status::Failure };
        }
        let Some(node) = self.node(from) else { return self.receive_unknown(to) };
        match (from.kind, to.kind) {
            (Kind::Dir, Kind::Dir) => {
                let Some(children) = self.children(from) else { return self.doubt_place(to, DoubtKind::UnknownTarget) };
                children.iter().fold(Status::Success, |status, child| {
                    let target = self.child(to, child.path.file_name().unwrap_or_default());
                    let target = if child.kind == Kind::File { self.follow(&target) } else { target };
                    status.and(self.copy(child, &target))
                })
            }
            (Kind::Dir, Kind::File | Kind::Link) | (_, Kind::Dir) => Status::Failure,
            _ if self.same_bytes(&node, to) => Status::Success,
            _ => {
                self.note_effect(EffectKind::Copy, format!("{} → {}", from.word(), to.word()));
                self.note_written(to);
                self.record.copied.push((from.path.clone(), to.path.clone()));
                self.arrive(to, if from.kind == Kind::Special { Node::File(Rc::new(Content::unknown())) } else { node })
            }
        }
    }

    /// A source that only the overlay lacks may have gone in a branch that is not taken, and then the transfer works.
    fn begin_transfer(&mut self, from: &Place) {
        self.writes_as_told();
        if from.exists() == Some(false) && self.disk.kind(&from.path) != Kind::Missing {
            self.may_write();
        }
    }

    /// Copying over an identical file, as a repeated backup does, changes nothing.
    fn same_bytes(&mut self, source: &Node, to: &Place) -> bool {
        let (Node::Disk(source), Some(Node::Disk(target))) = (source, self.node(to)) else { return false };
        self.disk.read(&target, MAX_SCRIPT_BYTES).is_some_and(|old| self.disk.read(source, old.len()) == Some(old))
    }

    fn arrive(&mut self, to: &Place, node: Node) -> Status {
        if to.kind != Kind::Missing || is_disk_device(&to.path) {
            return self.replace(to, node);
        }
        self.note_created(to);
        self.copies.note_placed(&to.path);
        self.overlay.set(&to.path, Some(node));
        Status::Success
    }

    /// Something unknown is moved or copied to `to`.
    fn receive_unknown(&mut self, to: &Place) -> Status {
        self.may_write();
        if matches!(to.kind, Kind::File | Kind::Unknown) {
            self.write(to, Content::unknown());
        }
        Status::Unknown
    }

    /// Notes that a program goes through all of `dir` unselectively, as `*` does.
    pub fn note_sweep(&mut self, dir: &Place) {
        self.swept.insert(dir.path.clone());
    }

    /// Notes that a program deletes all that is in `dir`. That is a wipe, or not, however much can be listed.
    pub fn note_emptied(&mut self, dir: &Place) {
        if dir.kind == Kind::Dir && !matches!(self.node(dir), Some(Node::Dir(made)) if made.base.is_none()) {
            self.record.cleared.insert(dir.path.clone());
        }
    }

    /// The folders whose sweep ended with every visible file in them removed.
    pub fn swept_clean(&mut self) -> Vec<PathBuf> {
        let swept = std::mem::take(&mut self.swept);
        swept.into_iter().filter(|dir| self.is_cleared(dir)).collect()
    }

    fn is_cleared(&mut self, dir: &Path) -> bool {
        let touched = self.record.removed.range(dir.to_owned()..).next().is_some_and(|path| path.starts_with(dir));
        let Some(listing) = touched.then(|| self.disk.list(dir)).flatten() else { return false };
        let mut visible = listing.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b".")).peekable();
        visible.peek().is_some() && visible.all(|(name, kind)| self.lost_every_file(dir.join(name), *kind))
    }

    fn lost_every_file(&mut self, path: PathBuf, kind: Kind) -> bool {
        let mut pending = vec![(path, kind)];
        while let Some((path, kind)) = pending.pop() {
            match kind {
                _ if self.record.removed.contains(&path) => {}
                Kind::Dir => {
                    let Some(listing) = self.disk.list(&path) else { return false };
                    pending.extend(listing.iter().map(|(name, kind)| (path.join(name), *kind)));
                }
                Kind::Link => {}
                _ => return false,
            }
        }
        true
    }

    /// Notes that the checkpoint should hold `place`, wherever it is.
    pub fn note_target(&mut self, place: &Place) {
        if let Some(node) = self.node(place) {
            self.record.targets.extend(Span::of([&node]).into_iter().map(|span| span.root));
        }
    }

    fn note_created(&mut self, place: &Place) {
        if place.exists() == Some(false) {
            self.record.created.insert(place.path.clone());
        }
    }

    /// Notes that the bytes of `file` change. The overlay may show a branch that is not taken, so a file counts as
    /// an original if the disk has one there, or if one was ever moved there.
    pub fn note_written(&mut self, file: &Place) {
        if self.screening() || is_sink(&file.path) {
            return;
        }
        let moved_here = file.path.ancestors().any(|path| self.record.destinations.contains(path));
        // The overlay does not tell a copy from a hard link.
        let may_be_linked = matches!(self.node(file), Some(Node::Disk(_)));
        self.record.writes_in_place |= moved_here || may_be_linked || self.disk.kind(&file.path) != Kind::Missing;
    }

    fn put(&mut self, place: &Place, new: Option<Node>) {
        let old = self.node(place);
        self.overlay.set(&place.path, new);
        let Some(old) = old else { return };
        let roots: Vec<PathBuf> = Span::of([&old]).into_iter().map(|span| span.root).collect();
        if place.kind == Kind::Dir {
            // Only the folder's own place counts, or removing a copy of the workspace would be a wipe.
            let moved_here = |root: &&PathBuf| self.overlay.get(root).is_none();
            let gone: Vec<PathBuf> = roots.iter().filter(moved_here).cloned().collect();
            self.record.cleared.extend(gone);
        }
        self.record.targets.extend(roots.iter().cloned());
        if roots.contains(&place.path) {
            self.record.removed.insert(place.path.clone());
        }
        if !self.exempt {
            self.record.dropped.push(old);
        }
    }

    /// Records that something in or at `place` is destroyed that cannot be told exactly. The doubt lapses if
    /// nothing that it could be is irreplaceable.
    pub fn doubt_place(&mut self, place: &Place, kind: DoubtKind) -> Status {
        let shown = base::messages::one_line(&place.word().to_string());
        let reason = match kind {
            DoubtKind::UnknownTree => text!(analysis::unknown_tree, path = shown),
            _ => text!(analysis::unknown_target, path = shown),
        };
        self.may_write();
        let worth_narrowing = self.may_look() && self.record.narrowed.len() < MAX_NARROWED;
        match worth_narrowing.then(|| self.candidates(place)).flatten() {
            Some(_) if self.exempt => {}
            Some(candidates) => {
                self.record.targets.extend(Span::of(&candidates).into_iter().map(|span| span.root));
                let doubt = Doubt { kind, certain: false, reason, safer: None, statement: self.statement.clone() };
                self.record.narrowed.push((doubt, candidates));
            }
            None => self.doubt(kind, reason),
        }
        Status::Unknown
    }

    fn candidates(&mut self, place: &Place) -> Option<Vec<Node>> {
        if place.kind != Kind::Unknown {
            return Some(self.node(place).into_iter().collect());
        }
        let is_open = |path: &Path| path.to_string_lossy().contains(HOLE);
        let first_open =
            place.path.ancestors().take_while(|path| is_open(path)).last().filter(|path| path.is_absolute())?;
        let name = first_open.file_name()?.to_string_lossy();
        let wildcard = Pattern::new(&pattern::escape(&name).replace(HOLE, "*")).ignoring_case(true);
        let parent = self.at(first_open.parent()?, Links::Follow);
        let children = self.children(&parent)?;
        Some(
            children
                .iter()
                .filter(|child| wildcard.matches(&child.name()))
                .filter_map(|child| self.node(child))
                .collect(),
        )
    }
}

/// Whether `/dev/NAME` is a device that holds nothing.
pub(super) fn is_stream(name: &str) -> bool {
    matches!(name, "null" | "stdin" | "stdout" | "stderr" | "tty" | "zero" | "random" | "urandom")
        || name.starts_with("fd/")
}

/// Writing here stores nothing.
fn is_sink(path: &Path) -> bool {
    let path = path.to_string_lossy().replace('\\', "/");
    // On Windows, Git Bash's `/dev` has been joined to a drive.
    let on_drive = path.get(1..).and_then(|rest| rest.strip_prefix(':')).filter(|_| cfg!(windows));
    on_drive.unwrap_or(&path).strip_prefix("/dev/").is_some_and(is_stream) || path.starts_with("/proc/")
}

fn is_disk_device(path: &Path) -> bool {
    const DISKS: [&str; 11] = ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/"];
    let path = path.to_string_lossy().replace('\\', "/").to_lowercase();
    path.strip_prefix("/dev/").is_some_and(|name| DISKS.iter().any(|disk| name.starts_with(disk)))
        || path.contains("/physicaldrive")
}
