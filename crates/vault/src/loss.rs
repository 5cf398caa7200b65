//! Tells what became of the content that a call replaced or removed. Edits, moves and what git still has are no loss.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::git_copies::{GitCopies, InGit};
use super::index::{self, Index};
use super::likeness::{self, Pieces};
use super::node::{Body, Digest, Key, Node};
use super::snapshot::Difference;
use super::store::Content;
use super::{Change, Intent, Origin, Reason, Record, Result, disk};

/// A version with less than this share of another has lost most of it.
pub const MOST: f32 = 0.5;
/// Two files made from one template share much, so a move with an edit must keep this share.
const NEARLY_ALL: f32 = 0.8;
/// Unrelated texts share this much by chance.
const NEXT_TO_NOTHING: f32 = 0.05;
/// In a file this small, changing one word changes most of it.
const TINY_BYTES: u64 = 100;
/// How far back, and among how many files, an earlier copy is looked for.
const RECENT_CALLS: u32 = 50;
const RECENT_FILES: u32 = 20_000;
/// How many files are compared with one that went.
const MAX_CANDIDATES: usize = 8;
const BACKUP_MARKS: [&str; 9] = [".bak", "_bak", "-bak", ".backup", "_backup", "-backup", ".orig", ".old", "~"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Most of it is still there, or it never was work.
    Edited,
    /// It is in the same call's other files, in git, or was only a backup.
    Survives,
    /// That file is now its only copy.
    LivesOnIn(PathBuf),
    /// With `traces`, a part of it may be in the version that took its place.
    Gone { traces: bool },
}

/// The content on one side of the differences, with a path that has it.
#[derive(Default)]
struct Side<'a> {
    digests: HashMap<Digest, &'a Path>,
    /// By [`identity`], with whether the content was read.
    files: HashMap<(u64, u64, i64), (&'a Path, bool)>,
    pins: HashSet<Key>,
}

impl<'a> Side<'a> {
    fn of(nodes: impl Iterator<Item = (&'a Path, &'a Node)>) -> Self {
        let mut side = Self::default();
        for (path, node) in nodes.filter(|(_, node)| !node.is_folder()) {
            side.digests.extend(node.digest().filter(|_| node.stat.size > 0).map(|digest| (digest, path)));
            if let Body::Pinned(key) = node.body {
                side.pins.insert(key);
            }
            side.files.insert(identity(node), (path, node.digest().is_some()));
        }
        side
    }

    fn find(&self, node: &Node) -> Option<&'a Path> {
        let by_content = node.digest().and_then(|digest| self.digests.get(&digest));
        // Where either side was not read, only the file itself can be recognised.
        let by_file = self.files.get(&identity(node)).filter(|(_, was_read)| !was_read || node.digest().is_none());
        by_content.or(by_file.map(|(path, _)| path)).copied()
    }
}

/// What stays the same when a file is renamed.
pub fn identity(node: &Node) -> (u64, u64, i64) {
    (node.stat.file_id, node.stat.size, node.stat.modified)
}

pub struct Fates<'a> {
    index: &'a Index,
    content: &'a Content,
    record: &'a Record,
    intent: &'a Intent,
    doomed: &'a HashSet<PathBuf>,
    earlier: Side<'a>,
    later: Side<'a>,
    /// The files that appeared with new content, by name.
    newcomers: HashMap<&'a std::ffi::OsStr, Vec<&'a Difference>>,
    /// The files that recent calls made, by size.
    recent: Option<HashMap<u64, Vec<PathBuf>>>,
    git: GitCopies,
}

impl<'a> Fates<'a> {
    pub fn new(
        index: &'a Index,
        content: &'a Content,
        record: &'a Record,
        intent: &'a Intent,
        doomed: &'a HashSet<PathBuf>,
        differences: &'a [Difference],
    ) -> Self {
        let earlier = Side::of(differences.iter().filter_map(|one| Some((one.path.as_path(), one.before.as_ref()?))));
        let later = Side::of(differences.iter().filter_map(|one| Some((one.path.as_path(), one.after.as_ref()?))));
        let mut newcomers: HashMap<_, Vec<_>> = HashMap::new();
        for difference in differences.iter().filter(|difference| difference.before.is_none()) {
            let node = difference.node();
            if !node.git && !node.is_folder() && !node.regenerable && earlier.find(node).is_none() {
                newcomers.entry(difference.path.file_name().unwrap_or_default()).or_default().push(difference);
            }
        }
        let git = GitCopies::default();
        Self { index, content, record, intent, doomed, earlier, later, newcomers, recent: None, git }
    }

    /// Where the content that the call left at a path was before, if that is elsewhere.
    pub fn source_of(&self, difference: &Difference) -> Option<&'a Path> {
        self.earlier.find(difference.after.as_ref()?).filter(|source| *source != difference.path)
    }

    /// Whether the call found this very file under some name.
    pub fn had_file(&self, node: &Node) -> bool {
        self.earlier.files.contains_key(&identity(node))
    }

    pub fn is_committed(&mut self, path: &Path, node: &Node) -> bool {
        matches!(node.body, Body::InGit(..)) && self.git.find(self.content, path, node) == InGit::Committed
    }

    pub fn of(&mut self, difference: &Difference) -> Result<Fate> {
        let Difference { path, before: Some(before), after } = difference else { return Ok(Fate::Edited) };
        if before.git || before.regenerable || before.is_link() || before.skipped() == Some(Reason::Special) {
            return Ok(Fate::Edited);
        }
        if before.is_folder() {
            let is_gone_unseen = after.is_none() && before.skipped().is_some();
            return Ok(if is_gone_unseen { Fate::Gone { traces: false } } else { Fate::Edited });
        }
        if before.stat.size == 0 || self.intent.disposable.contains(path) {
            return Ok(Fate::Survives);
        }
        let successor = after.as_ref().filter(|after| !after.is_folder() && !after.is_link() && after.stat.size > 0);
        if successor.is_some_and(|after| before.same_content(after)) {
            return Ok(Fate::Edited);
        }
        if self.later.find(before).is_some() || self.is_committed(path, before) {
            return Ok(Fate::Survives);
        }
        let fate = match successor {
            Some(after) => self.of_replaced(path, before, after),
            None => Fate::Gone { traces: false },
        };
        if fate == Fate::Edited {
            return Ok(fate);
        }
        Ok(self.survival(path, before)?.unwrap_or(fate))
    }

    /// For a database that has lost rows.
    pub fn of_emptied(&mut self, path: &Path, before: &Node) -> Result<Fate> {
        let is_spared = before.regenerable || self.intent.disposable.contains(path);
        let is_moved = self.later.find(before).is_some_and(|holder| holder != path);
        if is_spared || is_moved {
            return Ok(Fate::Survives);
        }
        Ok(Fate::Gone { traces: true })
    }

    fn of_replaced(&mut self, path: &Path, before: &Node, after: &Node) -> Fate {
        let is_doomed = self.doomed.contains(path);
        let is_reverted = match after.body {
            // An edit that the same call committed is in an object that appeared.
            Body::InGit(_, blob) => !self.later.pins.contains(&blob.pin),
            _ => is_doomed && self.git.find(self.content, path, after) != InGit::Nowhere,
        };
        if is_reverted {
            return Fate::Gone { traces: false };
        }
        let has_shrunk = (after.stat.size as f32) < before.stat.size as f32 * MOST;
        let is_moved_over = self.earlier.find(after).is_some();
        let is_foreseen = self.record.origin == Origin::Paths || self.intent.names(path);
        if before.stat.size < TINY_BYTES && is_foreseen && !is_doomed && !is_moved_over && !has_shrunk {
            return Fate::Edited;
        }
        if likeness::shared_chunks(self.index, before, after).is_some_and(|share| share >= NEARLY_ALL) {
            return Fate::Edited;
        }
        let pieces = Pieces::of_version(self.content, path, before);
        let Some((pieces, later)) = pieces.zip(likeness::searched(self.content, path, after)) else {
            return if is_doomed || has_shrunk || is_moved_over { Fate::Gone { traces: true } } else { Fate::Edited };
        };
        let share =
            pieces.share_in(&later).unwrap_or_else(|| likeness::contains(self.content, path, before, &later).into());
        // Only the start of a large file is compared, which says nothing of a tail that was cut off.
        let is_cut_short = has_shrunk && likeness::is_sampled(before);
        if share < MOST || is_cut_short { Fate::Gone { traces: share > NEXT_TO_NOTHING } } else { Fate::Edited }
    }

    fn survival(&mut self, path: &Path, before: &Node) -> Result<Option<Fate>> {
        if self.git.find(self.content, path, before) != InGit::Nowhere {
            return Ok(Some(Fate::Survives));
        }
        if let Some(copy) = self.earlier_copy(path, before)? {
            return Ok(Some(Fate::LivesOnIn(copy)));
        }
        let originals = originals_of(path, &self.record.workspace);
        let newcomers = self.newcomers_like(path);
        if originals.is_empty() && newcomers.is_empty() {
            return Ok(None);
        }
        let Some(pieces) = Pieces::of_version(self.content, path, before) else { return Ok(None) };
        let share_in = |bytes: Option<Vec<u8>>| {
            let bytes = bytes.unwrap_or_default();
            pieces.share_in(&bytes).unwrap_or_else(|| likeness::contains(self.content, path, before, &bytes).into())
        };
        if originals.iter().any(|original| share_in(likeness::searched_on_disk(original)) >= MOST) {
            return Ok(Some(Fate::Survives));
        }
        let has_it =
            |new: &&Difference| share_in(likeness::searched(self.content, &new.path, new.node())) >= NEARLY_ALL;
        Ok(newcomers.into_iter().find(has_it).map(|new| Fate::LivesOnIn(new.path.clone())))
    }

    /// The new files that a file may have become by a move and an edit.
    fn newcomers_like(&self, path: &Path) -> Vec<&'a Difference> {
        let namesakes = path.file_name().and_then(|name| self.newcomers.get(name)).into_iter().flatten();
        let others = self.newcomers.values().flatten().filter(|_| self.newcomers.len() <= MAX_CANDIDATES);
        let others = others.take(if self.earlier.files.len() <= MAX_CANDIDATES { MAX_CANDIDATES } else { 0 });
        namesakes.chain(others).take(MAX_CANDIDATES).copied().collect()
    }

    /// A copy that a recent call made, and that is still there: copying and then removing is a move.
    fn earlier_copy(&mut self, path: &Path, before: &Node) -> Result<Option<PathBuf>> {
        if self.recent.is_none() {
            self.recent = Some(self.recently_made()?);
        }
        let of_that_size = self.recent.as_ref().and_then(|recent| recent.get(&before.stat.size));
        let Some(made) = of_that_size.filter(|_| before.digest().is_some()) else { return Ok(None) };
        let namesakes = &made[made.partition_point(|copy| copy.file_name() < path.file_name())..];
        let candidates = namesakes.iter().take(MAX_CANDIDATES).chain(made.iter().take(MAX_CANDIDATES));
        let is_copy = |copy: &&PathBuf| {
            *copy != path && disk::observe(copy, &[Some(before)]).is_some_and(|found| found.digest() == before.digest())
        };
        Ok(candidates.into_iter().find(is_copy).cloned())
    }

    /// Each list is sorted by file name.
    fn recently_made(&self) -> Result<HashMap<u64, Vec<PathBuf>>> {
        // No flag is set on a plain file that is no build output and was not moved.
        let query = "SELECT path, bytes FROM entries WHERE checkpoint BETWEEN ? AND ? AND change = ? AND flags = 0
            ORDER BY checkpoint DESC LIMIT ?";
        let id = self.record.id;
        let parameters = (id.saturating_sub(RECENT_CALLS), id - 1, Change::Appeared as u8, RECENT_FILES);
        let files = self
            .index
            .rows(query, parameters, |row| Ok((index::get_count(row, "bytes")?, index::get_path(row, "path")?)))?;
        let mut by_size: HashMap<u64, Vec<PathBuf>> = HashMap::new();
        for (bytes, path) in files {
            by_size.entry(bytes).or_default().push(path);
        }
        by_size.values_mut().for_each(|paths| paths.sort_by(|one, other| one.file_name().cmp(&other.file_name())));
        Ok(by_size)
    }
}

/// What `path` would be the backup of, going by its own name or a folder's: `a.js.bak-2`, `a.bak.js`, `src.old/a.js`.
fn originals_of(path: &Path, workspace: &Path) -> Vec<PathBuf> {
    let mut originals = Vec::new();
    for marked in path.ancestors().take_while(|dir| !workspace.starts_with(dir)) {
        let name = marked.file_name().unwrap_or_default().to_string_lossy();
        let lower = name.to_ascii_lowercase();
        let Some(end) = BACKUP_MARKS.iter().filter_map(|mark| lower.find(mark)).min().filter(|end| *end > 0) else {
            continue;
        };
        let plain = marked.with_file_name(&name[..end]);
        let with_extension = marked.extension().map(|extension| plain.with_added_extension(extension));
        for mut original in [plain].into_iter().chain(with_extension) {
            original.extend(path.strip_prefix(marked).into_iter().flatten());
            originals.extend((original != path).then_some(original));
        }
    }
    originals
}
