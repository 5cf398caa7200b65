//! The first half of a capture: one parallel pass over the tree, against the last snapshot. No file is read.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use base::git::Standing;
use base::paths::verbatim;
use rayon::prelude::*;

use super::Reason;
use super::capture::{Capture, Mode};
use super::node::{self, Body, Digest, Listing, Node, Stat};
use super::scope::{Reach, Scope};
use super::sight::{Settled, Sight};
use super::store::STORE_PREFIX;
use super::sys::{self, Found, Kind};

/// Begins the name of a file that an undo is writing. A second try writes over the one that a kill left.
pub const PARTIAL_PREFIX: &str = ".dsh-safekeep-partial-";
const MAX_DEPTH: usize = 200;
const MAX_ENTRIES: u64 = 2_000_000;
/// The share of the time budget after which only foreseen folders are entered.
const WALK_SHARE: f32 = 0.5;
/// What a full walk of the tree may take of the budget. Folders that it does not reach are read as they are entered.
const REFRESH_SHARE: f32 = 0.25;
/// A file that waits to be read. If it is never reached, this is what the snapshot says of it.
pub const PENDING: Body = Body::Skipped(Reason::OutOfTime);

/// A folder that differs from the last snapshot, or has something uncovered.
pub struct Draft {
    pub path: PathBuf,
    /// The top of the work tree that it is in.
    pub work_tree: Option<Arc<Path>>,
    pub entries: Listing,
    /// Each with its place in `entries`, where its listing is yet to be filled in.
    pub folders: Vec<(usize, Draft)>,
}

pub struct Walk<'a> {
    capture: &'a Capture<'a>,
    /// Make a draft of every folder with files that are left to git.
    drafts_files_in_git: bool,
    roots: HashMap<PathBuf, Sight>,
    entries: AtomicU64,
    /// The files held in the folders that have no draft, and their size.
    pub files: AtomicU64,
    pub bytes: AtomicU64,
    /// A pinned file has left its repository.
    pub repacked: AtomicBool,
}

/// What a folder inherits.
#[derive(Clone, Default)]
struct Context {
    reach: Reach,
    /// It is a target, or is in one.
    is_foreseen: bool,
    /// Without this, none of its files is a target, and the scope need not be asked about each.
    may_hold_targets: bool,
    depth: usize,
    git: bool,
    work_tree: Option<Arc<Path>>,
    ignore_rules_changed: bool,
    /// It has become, or has ceased to be, part of a git directory.
    git_changed: bool,
    /// `None` where the disk is read directly: outside the roots, and in what the call is known to change.
    sight: Option<Sight>,
}

impl<'a> Walk<'a> {
    pub fn new(capture: &'a Capture<'a>, drafts_files_in_git: bool) -> Self {
        let zero = AtomicU64::default;
        let patience = capture.limits.budget.mul_f32(REFRESH_SHARE);
        let roots = if capture.gives_back {
            HashMap::new()
        } else {
            Sight::of_roots(capture.workspace, capture.scope, patience)
        };
        Self {
            capture,
            drafts_files_in_git,
            roots,
            entries: zero(),
            files: zero(),
            bytes: zero(),
            repacked: false.into(),
        }
    }

    pub fn run(&self, cache: Option<Digest>) -> Draft {
        let cached = cache.map(|id| self.capture.index.cached_listing(&id)).unwrap_or_default();
        let top = Path::new("");
        let scope = self.capture.scope;
        self.draft(top, Some(scope), &Context::default(), named_children(top, Some(scope)), &cached)
    }

    fn draft(
        &self,
        dir: &Path,
        scope: Option<&Scope>,
        context: &Context,
        found: Vec<(OsString, Found)>,
        cached: &Listing,
    ) -> Draft {
        let scope_of = |name: &OsStr| scope.and_then(|scope| scope.children.get(name));
        let node = |(name, found): (OsString, Found)| {
            let node = self.node(dir, &name, found, context, node::find(cached, &name));
            (name, node)
        };
        let mut entries: Listing = found.into_iter().map(node).collect();
        let mut subfolders: Vec<_> =
            entries.iter_mut().enumerate().filter(|(_, (_, node))| node.listing().is_some()).collect();
        let enter = |(place, (name, node)): &mut (usize, &mut (OsString, Node))| {
            let draft = self.folder(&dir.join(&name), node, scope_of(name), context, node::find(cached, name))?;
            Some((*place, draft))
        };
        let folders = subfolders.par_iter_mut().filter_map(enter).collect();
        Draft { path: dir.to_owned(), work_tree: context.work_tree.clone(), entries, folders }
    }

    /// Completes `node`, unless a draft is returned.
    fn folder(
        &self,
        dir: &Path,
        node: &mut Node,
        scope: Option<&Scope>,
        outer: &Context,
        cached: Option<&Node>,
    ) -> Option<Draft> {
        let own_reach = scope.map_or(Reach::Itself, |scope| scope.reach);
        let mut context = Context { reach: outer.reach.max(own_reach), depth: outer.depth + 1, ..outer.clone() };
        context.is_foreseen |= own_reach == Reach::Foreseen;
        context.may_hold_targets = context.is_foreseen || scope.is_some();
        let name = dir.file_name().unwrap_or_default();
        let root = (own_reach == Reach::Tree).then(|| self.roots.get(dir)).flatten();
        let is_plain = context.reach == Reach::Tree && scope.is_none_or(|scope| scope.children.is_empty());
        let settled = root.map_or_else(|| outer.sight.as_ref()?.settled_child(name), Sight::settled);
        if let Some((settled, cached)) = settled.zip(cached).filter(|_| is_plain)
            && self.is_still_settled(&settled, cached, outer)
        {
            (node.git, node.body) = (cached.git, cached.body.clone());
            self.entries.fetch_add(settled.entries, Relaxed);
            self.count_held((settled.files, settled.bytes));
            return None;
        }
        if let Some(reason) = self.reason_to_skip(dir, own_reach, &context, cached) {
            if scope.is_none_or(|scope| scope.children.is_empty()) {
                (node.body, node.regenerable) = (Body::SkippedFolder(reason), reason == Reason::Regenerable);
                return None;
            }
            context.reach = Reach::Itself;
        }
        let partial = context.reach == Reach::Itself;
        context.sight = match context.reach {
            Reach::Tree => root.cloned().or_else(|| outer.sight.as_ref()?.enter(name)),
            Reach::Itself | Reach::Foreseen => None,
        };
        let Ok(mut found) = (if partial { Ok(named_children(dir, scope)) } else { list(dir, scope, &context) }) else {
            node.body = Body::SkippedFolder(Reason::Unreadable);
            return None;
        };
        found.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let has = |name: &str| match partial {
            true => sys::look(&dir.join(name)).is_ok(),
            false => found.binary_search_by(|(known, _)| known.as_os_str().cmp(name.as_ref())).is_ok(),
        };
        context.git |= dir.ends_with(".git") || ["HEAD", "objects", "refs"].into_iter().all(has);
        if context.git || has(".git") {
            context.work_tree = (!context.git).then(|| dir.into());
        }
        found.retain(|(name, found)| !is_transient(name, found, context.git));
        self.entries.fetch_add(found.len() as u64, Relaxed);

        context.git_changed |= cached.is_some_and(|cached| cached.git != context.git);
        let cached_id = cached.and_then(Node::listing);
        let cached = cached_id.map(|id| self.capture.index.cached_listing(id)).unwrap_or_default();
        let rules = found.iter().find(|(name, _)| name == ".gitignore").map(|(_, found)| found.stat);
        let earlier_rules = node::find(&cached, ".gitignore".as_ref()).map(|node| node.stat);
        context.ignore_rules_changed |= !rules.unwrap_or_default().same_version(&earlier_rules.unwrap_or_default());
        let draft = self.draft(dir, scope, &context, found, &cached);

        let gone = |(name, _): &(OsString, Node)| node::find(&draft.entries, name).is_none();
        if context.git && dir.ancestors().take(2).any(|dir| dir.ends_with("objects")) && cached.iter().any(gone) {
            self.repacked.store(true, Relaxed);
        }
        node.git = context.git;
        node.body = Body::Folder { listing: cached_id.copied().unwrap_or_default(), partial };
        let is_covered = |(_, node): &(OsString, Node)| match node.body {
            Body::InGit(..) => !self.drafts_files_in_git,
            _ => node.skipped().is_none_or(|reason| reason == Reason::Regenerable),
        };
        if cached_id.is_none() || !draft.folders.is_empty() || draft.entries != cached || !cached.iter().all(is_covered)
        {
            return Some(draft);
        }
        self.count_held(held(&cached));
        if let Some((sight, listing)) = context.sight.as_ref().zip(cached_id).filter(|_| is_plain) {
            self.sum_up(dir, sight, *listing, &cached).into_iter().for_each(|settled| sight.settle(settled));
        }
        None
    }

    fn count_held(&self, (files, bytes): (u64, u64)) {
        self.files.fetch_add(files, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
    }

    /// Whether a folder in which nothing has changed can keep its listing, whatever has changed around it.
    fn is_still_settled(&self, settled: &Settled, cached: &Node, outer: &Context) -> bool {
        let capture = self.capture;
        settled.opening == capture.opening
            && cached.body == Body::Folder { listing: settled.listing, partial: false }
            && !outer.ignore_rules_changed
            && !outer.git_changed
            && !self.drafts_files_in_git
            && (capture.mode == Mode::After || settled.skipped.iter().all(|dir| capture.replaceable.is_tree(dir)))
    }

    /// For a folder that is as its stored listing says. `None` unless each subfolder has been found so too.
    fn sum_up(&self, dir: &Path, sight: &Sight, listing: Digest, nodes: &Listing) -> Option<Settled> {
        let (files, bytes) = held(nodes);
        let opening = self.capture.opening;
        let mut sum = Settled { listing, opening, entries: nodes.len() as u64, files, bytes, skipped: Vec::new() };
        for (name, node) in nodes.iter().filter(|(_, node)| node.is_folder()) {
            let Some(listing) = node.listing() else {
                sum.skipped.push(dir.join(name));
                continue;
            };
            let child =
                sight.settled_child(name).filter(|child| (child.listing, child.opening) == (*listing, opening))?;
            sum.entries += child.entries;
            sum.files += child.files;
            sum.bytes += child.bytes;
            sum.skipped.extend_from_slice(&child.skipped);
        }
        Some(sum)
    }

    fn reason_to_skip(&self, dir: &Path, own: Reach, context: &Context, cached: Option<&Node>) -> Option<Reason> {
        let capture = self.capture;
        let is_store = dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(STORE_PREFIX.as_bytes()));
        // A receipt compares like with like, even if the call added or removed a marker.
        let regenerable = || match cached.filter(|_| capture.mode == Mode::After).map(|node| &node.body) {
            Some(Body::Folder { partial: false, .. }) => false,
            Some(Body::SkippedFolder(Reason::Regenerable)) => true,
            _ if own == Reach::Foreseen => capture.replaceable.within_tree(dir),
            _ => capture.replaceable.is_tree(dir),
        };
        let share = if context.reach == Reach::Foreseen { 1.0 } else { WALK_SHARE };
        if context.reach == Reach::Itself {
            None
        } else if is_store || capture.never_enters(dir, own != Reach::Itself) || capture.excludes(dir) {
            Some(Reason::Excluded)
        } else if !context.git && regenerable() {
            Some(Reason::Regenerable)
        } else if context.depth > MAX_DEPTH || self.entries.load(Relaxed) > MAX_ENTRIES {
            Some(Reason::TooMany)
        } else {
            capture.has_spent(share).then_some(Reason::OutOfTime)
        }
    }

    fn node(&self, dir: &Path, name: &OsStr, found: Found, context: &Context, cached: Option<&Node>) -> Node {
        let Found { kind, stat } = found;
        let new = |body| Node { git: context.git, ..Node::new(stat, body) };
        let folder = |body| Node { stat: Stat { mode: stat.mode, ..Stat::default() }, ..new(body) };
        let excluded = || !self.capture.limits.exclude.is_empty() && self.capture.excludes(&dir.join(name));
        match kind {
            Kind::Folder => folder(Body::Folder { listing: Digest::default(), partial: false }),
            Kind::Placeholder { folder: true } => folder(Body::SkippedFolder(Reason::Placeholder)),
            Kind::Placeholder { folder: false } => new(Body::Skipped(Reason::Placeholder)),
            Kind::Special => new(Body::Skipped(Reason::Special)),
            Kind::Link(kind) => match fs::read_link(verbatim(&dir.join(name))) {
                Ok(target) => new(Body::Link { kind, target }),
                Err(_) => new(Body::Skipped(Reason::Unreadable)),
            },
            Kind::File if excluded() => new(Body::Skipped(Reason::Excluded)),
            Kind::File => {
                // Our own hard links move a file's change time with no event, so the tree may be behind the snapshot.
                let is_doubtful = context.sight.is_some() && cached.is_some_and(|cached| cached.stat != stat);
                let fresh = is_doubtful.then(|| sys::look(&dir.join(name)).ok()).flatten();
                let stat = fresh.filter(|fresh| fresh.kind == Kind::File).map_or(stat, |fresh| fresh.stat);
                let current = cached.filter(|cached| self.still_holds(cached, dir, name, &stat, context));
                current.cloned().unwrap_or_else(|| Node {
                    regenerable: !context.git && self.may_be_regenerable(dir, name),
                    stat,
                    ..new(PENDING)
                })
            }
        }
    }

    /// Whether the cached node is still the truth about a file.
    fn still_holds(&self, cached: &Node, dir: &Path, name: &OsStr, stat: &Stat, context: &Context) -> bool {
        let is_target = || context.may_hold_targets && self.capture.scope.foresees(&dir.join(name));
        match cached.body {
            // An object that the command names gets a real copy.
            Body::Pinned(_) => cached.stat.same_version(stat) && !self.capture.scope.names(&dir.join(name)),
            _ if cached.stat != *stat || cached.racy || cached.git != context.git => false,
            _ if cached.regenerable && context.ignore_rules_changed => false,
            Body::Stored(_) | Body::InGit(..) if is_target() => self.capture.copy_is_current(&dir.join(name), cached),
            Body::Stored(_) | Body::InGit(..) => true,
            Body::Skipped(Reason::Regenerable) => self.capture.replaceable.is_proven(&dir.join(name)),
            _ => false,
        }
    }

    fn may_be_regenerable(&self, dir: &Path, name: &OsStr) -> bool {
        self.capture.replaceable.is_file(&dir.join(name), Standing::Ignored)
    }
}

/// The number of files and links that a listing holds, and their size.
pub fn held(listing: &Listing) -> (u64, u64) {
    let held = listing.iter().filter(|(_, node)| !node.is_folder() && node.skipped().is_none());
    held.fold((0, 0), |(files, bytes), (_, node)| (files + 1, bytes + node.stat.size))
}

/// A folder that holds a target is read from the disk, whatever the tree says.
fn list(dir: &Path, scope: Option<&Scope>, context: &Context) -> std::io::Result<Vec<(OsString, Found)>> {
    let has_target = scope.is_some_and(|scope| scope.children.values().any(|child| child.reach == Reach::Foreseen));
    context.sight.as_ref().filter(|_| !has_target).map_or_else(|| sys::list(dir), |sight| Ok(sight.list()))
}

fn named_children(dir: &Path, scope: Option<&Scope>) -> Vec<(OsString, Found)> {
    let look = |name: &OsString| match sys::look(&dir.join(name)) {
        Ok(found) => Some((name.clone(), found)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
        // Calling it absent would let a restore replace it unsaved.
        Err(_) => Some((name.clone(), Found { kind: Kind::File, stat: Stat { size: 1, ..Stat::default() } })),
    };
    scope.into_iter().flat_map(|scope| scope.children.keys()).filter_map(look).collect()
}

/// Locks, sockets and half-written files, which must never come back.
fn is_transient(name: &OsStr, found: &Found, git: bool) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(PARTIAL_PREFIX.as_bytes())
        || (git && (name.ends_with(b".lock") || name == b"gc.pid" || found.kind == Kind::Special))
}
