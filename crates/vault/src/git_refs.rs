//! Reads and names a git directory's refs and stashes, in a snapshot or on the disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base::git;
use base::messages::{Text, one_line};
use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::Result;
use super::record::short_id;
use super::snapshot::Snapshot;
use super::store::Content;

pub const PACKED_REFS: &str = "packed-refs";
pub const BRANCHES: &str = "refs/heads/";

/// The content of each ref's loose file, by that file's path, whether it is loose or packed.
pub type Refs = BTreeMap<PathBuf, Vec<u8>>;

pub fn packed(git_dir: &Path, text: &[u8]) -> Refs {
    text.lines().filter_map(|line| packed_line(git_dir, line)).collect()
}

pub fn packed_line(git_dir: &Path, line: &[u8]) -> Option<(PathBuf, Vec<u8>)> {
    let (id, name) = line.split_once_str(" ")?;
    Some((ref_path(git_dir, name)?, [id, b"\n"].concat()))
}

fn ref_path(git_dir: &Path, name: &[u8]) -> Option<PathBuf> {
    gix::validate::reference::name(name.into()).ok().filter(|_| name.starts_with(b"refs/"))?;
    Some(git::work_tree_path(git_dir, name.into()))
}

/// The branch that the content of a `HEAD` file names.
pub fn checked_out(common_dir: &Path, head: &[u8]) -> Option<PathBuf> {
    ref_path(common_dir, head.strip_prefix(b"ref: ")?.trim())
}

/// Empty if the snapshot does not hold it.
pub fn read(snapshot: &mut Snapshot, content: &Content, file: &Path) -> Result<Vec<u8>> {
    Ok(snapshot.get(file)?.and_then(|node| content.read(file, &node)).unwrap_or_default())
}

pub fn in_snapshot(snapshot: &mut Snapshot, content: &Content, git_dir: &Path) -> Result<Refs> {
    let mut refs = packed(git_dir, &read(snapshot, content, &git_dir.join(PACKED_REFS))?);
    snapshot.visit(&git_dir.join("refs"), &mut |path, node| {
        refs.extend(node.digest().and_then(|_| Some((path.to_owned(), content.read(path, node)?))));
    })?;
    Ok(refs)
}

pub fn on_disk(git_dir: &Path) -> Refs {
    let mut refs = packed(git_dir, &fs::read(git_dir.join(PACKED_REFS)).unwrap_or_default());
    let files = walkdir::WalkDir::new(git_dir.join("refs")).into_iter().flatten().map(|entry| entry.into_path());
    refs.extend(files.filter_map(|path| fs::read(&path).ok().map(|value| (path, value))));
    refs
}

pub fn commit_of(value: &[u8]) -> Option<ObjectId> {
    ObjectId::from_hex(value.trim()).ok()
}

/// The commits that refs point at, branches first.
pub fn tips(repository: &gix::Repository) -> Vec<ObjectId> {
    let Ok(references) = repository.references() else { return Vec::new() };
    let commits = references.all().into_iter().flatten().flatten();
    commits.filter_map(|mut reference| Some(reference.peel_to_commit().ok()?.id)).collect()
}

/// Such as `refs/heads/main`.
pub fn full_name(git_dir: &Path, path: &Path) -> String {
    git::index_path(git_dir, path).unwrap_or_default().to_string()
}

/// A ref as a person calls it.
pub fn describe_name(git_dir: &Path, path: &Path) -> Text {
    let name = one_line(&full_name(git_dir, path));
    match (name.strip_prefix(BRANCHES), name.strip_prefix("refs/tags/")) {
        (Some(branch), _) => text!(history::git_branch, name = branch),
        (_, Some(tag)) => text!(history::git_tag, name = tag),
        _ => text!(history::git_ref, name = name),
    }
}

/// What a ref or `HEAD` points at: a branch, or a commit with its subject.
pub fn describe_value(repository: Option<&gix::Repository>, value: &[u8]) -> String {
    const SUBJECT_CHARS: usize = 50;
    let text = value.trim().to_str_lossy();
    let Some(id) = commit_of(value) else {
        return one_line(text.trim_start_matches("ref: ").trim_start_matches(BRANCHES));
    };
    let subject = || Some(repository?.find_commit(id).ok()?.message().ok()?.summary().to_string());
    match subject() {
        Some(subject) => {
            format!("{} \"{}\"", short_id(&text), one_line(&subject.chars().take(SUBJECT_CHARS).collect::<String>()))
        }
        None => short_id(&text).to_owned(),
    }
}

pub fn stash_ref(git_dir: &Path) -> PathBuf {
    git_dir.join("refs").join("stash")
}

pub fn stash_log(git_dir: &Path) -> PathBuf {
    git_dir.join("logs").join("refs").join("stash")
}

/// A line of the stash's reflog, which is the list of stashes, oldest first.
#[derive(Clone, Debug)]
pub struct Stash {
    pub commit: ObjectId,
    /// Who made it and when, then a tab and the message.
    rest: Vec<u8>,
}

impl PartialEq for Stash {
    fn eq(&self, other: &Self) -> bool {
        self.commit == other.commit
    }
}

impl Stash {
    pub fn list(log: &[u8]) -> Vec<Self> {
        let read = |line: &[u8]| {
            let (_previous, line) = line.split_once_str(" ")?;
            let (commit, rest) = line.split_once_str(" ")?;
            Some(Self { commit: commit_of(commit)?, rest: rest.to_owned() })
        };
        log.lines().filter_map(read).collect()
    }

    pub fn log(stashes: &[Self]) -> Vec<u8> {
        let mut log = Vec::new();
        let mut previous = None;
        for stash in stashes {
            let from = previous.replace(stash.commit).unwrap_or(ObjectId::null(stash.commit.kind()));
            log.extend([format!("{from} {} ", stash.commit).as_bytes(), &stash.rest, b"\n"].concat());
        }
        log
    }

    pub fn message(&self) -> String {
        self.rest.split_once_str("\t").map(|(_, message)| message.to_str_lossy().into_owned()).unwrap_or_default()
    }
}
