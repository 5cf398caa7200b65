//! What a snapshot knows of one name in a folder.

use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::PathBuf;

use sha2::{Digest as _, Sha256};
pub use tree::sys::{LinkKind, Stat};

use super::Reason;

/// A SHA-256.
pub type Digest = [u8; 32];
/// Names a hard link in a store.
pub type Key = u64;
/// A folder's entries, sorted by name.
pub type Listing = Vec<(OsString, Node)>;

pub fn digest(bytes: &[u8]) -> Digest {
    Sha256::digest(bytes).into()
}

/// Where git keeps a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob {
    pub id: gix::ObjectId,
    /// The pinned pack or loose object.
    pub pin: Key,
    pub packed: bool,
    /// The file has CRLF wherever the blob has LF.
    pub crlf: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// A partial folder lists only the names that were asked for.
    Folder {
        listing: Digest,
        partial: bool,
    },
    SkippedFolder(Reason),
    Link {
        kind: LinkKind,
        target: PathBuf,
    },
    Stored(Digest),
    InGit(Digest, Blob),
    /// An immutable file of a git directory.
    Pinned(Key),
    /// A provisional hard link to a file that could not be copied, for that reason.
    Linked(Key, Reason),
    Skipped(Reason),
    /// A file that a plan makes up.
    Literal(Vec<u8>),
}

/// What a store holds for a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Bytes(Digest),
    Link(Key),
}

impl Part {
    /// How the index names it.
    pub fn bytes(self) -> Vec<u8> {
        match self {
            Self::Bytes(digest) => digest.into(),
            Self::Link(key) => key.to_be_bytes().into(),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().map(Self::Bytes).or_else(|_| bytes.try_into().map(Key::from_be_bytes).map(Self::Link)).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub stat: Stat,
    pub body: Body,
    /// Inside a git directory, or that directory itself.
    pub git: bool,
    pub regenerable: bool,
    /// Read so soon after a write that another write could leave `stat` as it is.
    pub racy: bool,
    /// The file has holes.
    pub sparse: bool,
    /// For a large file that changes between calls, when it was last copied, in seconds since 1970.
    pub copied_at: u32,
    /// For a provisional link, a hash of some of the file, which shows whether it has been written through.
    pub sample: Option<NonZeroU64>,
}

impl Node {
    pub fn new(stat: Stat, body: Body) -> Self {
        Self { stat, body, git: false, regenerable: false, racy: false, sparse: false, copied_at: 0, sample: None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.body, Body::Folder { .. } | Body::SkippedFolder(_))
    }

    pub fn is_partial(&self) -> bool {
        matches!(self.body, Body::Folder { partial: true, .. })
    }

    pub fn is_link(&self) -> bool {
        matches!(self.body, Body::Link { .. })
    }

    pub fn listing(&self) -> Option<&Digest> {
        match &self.body {
            Body::Folder { listing, .. } => Some(listing),
            _ => None,
        }
    }

    pub fn digest(&self) -> Option<Digest> {
        match &self.body {
            Body::Stored(digest) | Body::InGit(digest, _) => Some(*digest),
            Body::Literal(bytes) => Some(digest(bytes)),
            _ => None,
        }
    }

    /// `None` if it needs nothing from a store.
    pub fn part(&self) -> Option<Part> {
        match self.body {
            Body::Stored(digest) if self.stat.size > 0 => Some(Part::Bytes(digest)),
            Body::InGit(_, Blob { pin: key, .. }) | Body::Pinned(key) | Body::Linked(key, _) => Some(Part::Link(key)),
            _ => None,
        }
    }

    /// Why the vault holds nothing of it.
    pub fn skipped(&self) -> Option<Reason> {
        match self.body {
            Body::Skipped(reason) | Body::SkippedFolder(reason) => Some(reason),
            _ => None,
        }
    }

    /// Why it is not safe from every kind of damage, unless it is regenerable anyway.
    pub fn gap(&self) -> Option<Reason> {
        let linked = matches!(self.body, Body::Linked(..)).then_some(Reason::LinkedOnly);
        self.skipped().or(linked).filter(|_| !self.regenerable)
    }

    /// Whether both are folders, the same link, or files with the same bytes.
    pub fn same_content(&self, other: &Self) -> bool {
        if self.is_folder() || other.is_folder() {
            return self.is_folder() == other.is_folder();
        }
        if self.is_link() || other.is_link() {
            return self.body == other.body;
        }
        let either = |test: fn(&Body) -> bool| test(&self.body) || test(&other.body);
        match (self.digest(), other.digest()) {
            (Some(ours), Some(theirs)) => ours == theirs,
            // An object's name tells its content. One that was hashed instead of pinned had been damaged.
            (ours, theirs) if either(|body| matches!(body, Body::Pinned(_))) => {
                self.stat.size == other.stat.size && ours.or(theirs).is_none()
            }
            _ if either(|body| matches!(body, Body::Linked(..))) => self.stat.same_version(&other.stat),
            _ => self.stat.same_version(&other.stat) && self.stat.changed == other.stat.changed,
        }
    }

    pub fn same_state(&self, other: &Self) -> bool {
        self.same_content(other) && (self.stat.mode == other.stat.mode || self.is_link())
    }
}

/// Whether two states of a path are the same, where `None` is a path that does not exist.
pub fn same_state(one: Option<&Node>, other: Option<&Node>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.same_state(other))
}

pub fn find<'a>(listing: &'a [(OsString, Node)], name: &std::ffi::OsStr) -> Option<&'a Node> {
    listing.binary_search_by(|(known, _)| known.as_os_str().cmp(name)).ok().map(|index| &listing[index].1)
}
