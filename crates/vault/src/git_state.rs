//! Where a git directory's files cannot be treated one by one: a ref may be loose or packed, the index is rewritten
//! by merely reading it, and later commits rest on objects that appeared.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use base::git;
use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::node::{Body, Node, Stat};
use super::plan::{Expect, Wish};
use super::snapshot::{Difference, Snapshot};
use super::store::Content;
use super::{Result, sys};

const PACKED_REFS: &str = "packed-refs";
const MAX_COMMITS_SEARCHED: usize = 20_000;
/// What git leaves while an operation is unfinished.
const IN_PROGRESS: [&str; 9] = [
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
    "SQUASH_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
];

/// The content of each ref's loose file, by that file's path, whether it is loose or packed.
type Refs = BTreeMap<PathBuf, Vec<u8>>;

fn packed(git_dir: &Path, text: &[u8]) -> Refs {
    let entry = |line: &[u8]| {
        let (id, name) = line.split_once_str(" ").filter(|(_, name)| name.starts_with(b"refs/"))?;
        gix::validate::reference::name(name.into()).ok()?;
        Some((git::work_tree_path(git_dir, name.into()), [id, b"\n"].concat()))
    };
    text.lines().filter_map(entry).collect()
}

fn refs_in(snapshot: &mut Snapshot, content: &Content, git_dir: &Path) -> Result<Refs> {
    let file = git_dir.join(PACKED_REFS);
    let mut refs =
        packed(git_dir, &snapshot.get(&file)?.and_then(|node| content.read(&file, &node)).unwrap_or_default());
    snapshot.visit(&git_dir.join("refs"), &mut |path, node| {
        refs.extend(node.digest().and_then(|_| Some((path.to_owned(), content.read(path, node)?))));
    })?;
    Ok(refs)
}

/// The git directories, as `snapshot` knows them, whose refs or reflogs some of `paths` belong to.
fn ref_owners<'a>(snapshot: &mut Snapshot, paths: impl Iterator<Item = &'a Path>) -> Result<Vec<PathBuf>> {
    let tops = paths
        .flat_map(Path::ancestors)
        .filter(|path| ["refs", "logs", PACKED_REFS].iter().any(|name| path.ends_with(name)));
    let mut owners = Vec::new();
    for dir in tops.filter_map(Path::parent).collect::<BTreeSet<_>>() {
        let has_both = snapshot.get(&dir.join("objects"))?.is_some() && snapshot.get(&dir.join("HEAD"))?.is_some();
        owners.extend(has_both.then(|| dir.to_owned()));
    }
    Ok(owners)
}

/// The commits that refs point at, branches first.
pub fn tips(repository: &gix::Repository) -> Vec<ObjectId> {
    let Ok(references) = repository.references() else { return Vec::new() };
    let commits = references.all().into_iter().flatten().flatten();
    commits.filter_map(|mut reference| Some(reference.peel_to_commit().ok()?.id)).collect()
}

/// Whether a repository went, a branch went that no other ref reaches, or a measured loss of history came about.
pub fn lost_history(
    before: &mut Snapshot,
    content: &Content,
    differences: &[Difference],
    doomed: &HashSet<PathBuf>,
) -> Result<bool> {
    let altered = || differences.iter().filter(|difference| difference.before.as_ref().is_some_and(|node| node.git));
    if altered().any(|difference| difference.path.ancestors().any(|dir| doomed.contains(dir))) {
        return Ok(true);
    }
    let moved_here = |difference: &Difference| difference.before.is_none() && difference.path.ends_with("objects");
    for git_dir in ref_owners(before, altered().map(|difference| difference.path.as_path()))? {
        let Some(repository) = git::open(&git_dir) else { return Ok(!differences.iter().any(moved_here)) };
        let mut gone = refs_in(before, content, &git_dir)?;
        gone.retain(|path, _| {
            let name = git::index_path(&git_dir, path).filter(|name| name.starts_with(b"refs/heads/"));
            name.is_some_and(|name| repository.find_reference(name.as_bstr()).is_err())
        });
        let mut missing: HashSet<ObjectId> =
            gone.values().filter_map(|id| ObjectId::from_hex(id.trim()).ok()).collect();
        if missing.is_empty() {
            continue;
        }
        let reached = repository.rev_walk(tips(&repository)).all().into_iter().flatten().flatten();
        if !reached.take(MAX_COMMITS_SEARCHED).any(|commit| missing.remove(&commit.id) && missing.is_empty()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Replaces the wishes about refs by one for each ref whose value should change. `after` is given for an undo.
pub fn settle_refs(
    wishes: &mut Vec<Wish>,
    content: &Content,
    before: &mut Snapshot,
    mut after: Option<&mut Snapshot>,
) -> Result<()> {
    for git_dir in ref_owners(before, wishes.iter().filter(|wish| wish.git).map(|wish| wish.path.as_path()))? {
        let file = git_dir.join(PACKED_REFS);
        let folder = git_dir.join("refs");
        let packed_now = fs::read(&file).ok();
        // Putting an old `packed-refs` over a new one would drop the refs that were made since.
        wishes.retain(|wish| wish.path != file || packed_now.is_none());
        let returning =
            wishes.iter().find(|wish| wish.path == file).and_then(|wish| content.read(&file, wish.want.as_ref()?));
        let packed_now = packed(&git_dir, &packed_now.or(returning).unwrap_or_default());
        let earlier = refs_in(before, content, &git_dir)?;
        let later = after.as_mut().map(|after| refs_in(after, content, &git_dir)).transpose()?;
        let names: BTreeSet<&PathBuf> = earlier.keys().chain(later.iter().flat_map(Refs::keys)).collect();
        wishes.retain(|wish| !names.contains(&wish.path) || !wish.path.starts_with(&folder));
        for path in names {
            let want = earlier.get(path);
            let loose = fs::read(path).ok();
            let now = loose.as_ref().or(packed_now.get(path));
            let left = later.as_ref().map(|later| later.get(path));
            if now == want || left == Some(want) || (want.is_none() && packed_now.contains_key(path)) {
                continue;
            }
            let literal = |bytes: &Vec<u8>| {
                let stat = Stat { size: bytes.len() as u64, mode: sys::PLAIN_MODE, ..Stat::default() };
                Node { git: true, ..Node::new(stat, Body::Literal(bytes.clone())) }
            };
            let moved_on = left.is_some_and(|left| left != now && (left.is_some() || loose.is_some()));
            let expect = if moved_on { Expect::Conflict } else { Expect::Anything };
            wishes.push(Wish { path: path.clone(), want: want.map(literal), expect, git: true });
        }
    }
    Ok(())
}

/// Makes a restore end a merge, rebase or pick that began after the checkpoint.
pub fn end_later_operations(wishes: &mut Vec<Wish>) {
    let known: HashSet<&Path> = wishes.iter().filter(|wish| wish.git).map(|wish| wish.path.as_path()).collect();
    let git_dirs = known.iter().filter(|path| path.ends_with("index")).filter_map(|path| path.parent());
    let begun = git_dirs.flat_map(|dir| IN_PROGRESS.map(|name| dir.join(name))).filter(|path| !known.contains(&**path));
    let files = begun.flat_map(|path| walkdir::WalkDir::new(path).into_iter().flatten());
    let removals: Vec<Wish> =
        files.map(|entry| Wish { path: entry.into_path(), want: None, expect: Expect::Anything, git: true }).collect();
    wishes.extend(removals);
}

/// Whether the index file at `path` stages the same content as `node` did.
pub fn same_staging(content: &Content, path: &Path, node: &Node) -> bool {
    let compare = || {
        let kind = git::open(path.parent().filter(|_| node.git && path.ends_with("index"))?)?.object_hash();
        let staged = |bytes: Vec<u8>| {
            let time = filetime::FileTime::zero();
            let (index, _) = gix::index::State::from_bytes(&bytes, time, kind, Default::default()).ok()?;
            let entries = index.entries().iter();
            Some(
                entries
                    .map(|entry| (entry.path(&index).to_owned(), entry.id, entry.mode, entry.flags))
                    .collect::<Vec<_>>(),
            )
        };
        Some(staged(content.read(path, node)?)? == staged(fs::read(path).ok()?)?)
    };
    compare().unwrap_or(false)
}
