//! The repositories that a command touches, as they would be part-way through it.

mod graph;
mod load;
mod locate;
mod store;
mod survey;
mod tree;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use base::git::Opened;
pub use load::global_config;
pub use locate::{Found, discover, git_dir_at, remote_of, repository_at};
pub use store::{Export, Store, is_made};
pub use survey::Survey;
pub use tree::{Entry, Flag, Id, Mode, Tree, differing};

use crate::model::Content;
use crate::world::World;

/// By key in lower case, but for the subsection.
pub type Config = BTreeMap<String, String>;

#[derive(Default)]
pub struct Repositories {
    pub store: Store,
    pub all: Vec<Repository>,
    /// What the command sets with `git config --global`.
    pub global_config: Config,
    /// Commits that were let go by an exempt statement, or that git can make again. They count as kept.
    pub forgiven: Vec<Id>,
    /// The files of lost commits whose work lives on in another version, as after a squash. They count as kept.
    pub absorbed: Vec<Id>,
}

/// One work tree of one repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub repository: usize,
    pub checkout: usize,
}

#[derive(Clone)]
pub enum Source {
    /// Read from this real git directory. It may have been moved or copied since.
    Disk(PathBuf),
    /// Made by the command. It lasts as long as this `HEAD` file does.
    Made(Rc<Content>),
    /// On another machine, and known only by its remote-tracking refs.
    Server(String),
}

#[derive(Clone)]
pub struct Repository {
    pub source: Source,
    /// Its git directory in the world. For a server, that of the repository which tracks it.
    pub place: PathBuf,
    /// By full name, tags peeled. `refs/stash` is not among them.
    pub refs: BTreeMap<String, Id>,
    /// Newest first.
    pub stashes: Vec<Id>,
    pub config: Config,
    /// The remotes that have been looked up, by name.
    pub remotes: BTreeMap<String, usize>,
    /// The main one first.
    pub checkouts: Vec<Checkout>,
    /// What held commits before the command.
    pub began: Vec<(Holder, Id)>,
    /// It may have refs or remotes that we lack, as after a fetch from a server.
    pub incomplete: bool,
    pub pushed_to: bool,
    pub reflog_expired: bool,
    /// Whether a copy of its git directory had been made when the command first discarded something in it.
    pub copied_in_time: Option<bool>,
    /// Its git directory, or a vital part of it, is deleted.
    pub erased: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    Ref(String),
    Stash(usize),
    DetachedHead,
    Reflog,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    /// By full name. It may have no commit yet.
    Branch(String),
    Detached(Id),
}

#[derive(Clone)]
pub struct Checkout {
    pub work_tree: Option<PathBuf>,
    pub head: Head,
    /// `None` until it is needed.
    pub index: Option<Rc<Tree>>,
    pub real: Option<RealCheckout>,
    /// The `.git` file of a worktree that the command adds.
    pub marker: Option<Rc<Content>>,
    /// The commits that `HEAD` has left during the command, oldest first.
    pub head_log: Vec<Id>,
    pub previous: Option<Head>,
    /// `ORIG_HEAD` and its kin, where the command has set them.
    pub pseudo_refs: BTreeMap<&'static str, Id>,
    pub removed: bool,
    /// An exempt statement changed the index.
    pub index_forgiven: bool,
}

/// A checkout as it was before the command.
#[derive(Clone)]
pub struct RealCheckout {
    pub opened: Rc<Opened>,
    pub head: Option<Id>,
    pub index: Option<Rc<Tree>>,
}

impl Checkout {
    pub fn new(work_tree: Option<PathBuf>, head: Head) -> Self {
        Self {
            work_tree,
            head,
            index: Some(Rc::default()),
            real: None,
            marker: None,
            head_log: Vec::new(),
            previous: None,
            pseudo_refs: BTreeMap::new(),
            removed: false,
            index_forgiven: false,
        }
    }
}

impl Repository {
    pub fn new(source: Source, place: PathBuf) -> Self {
        Self {
            source,
            place,
            refs: BTreeMap::new(),
            stashes: Vec::new(),
            config: Config::new(),
            remotes: BTreeMap::new(),
            checkouts: Vec::new(),
            began: Vec::new(),
            incomplete: false,
            pushed_to: false,
            reflog_expired: false,
            copied_in_time: None,
            erased: false,
        }
    }

    pub fn commit_of(&self, head: &Head) -> Option<Id> {
        match head {
            Head::Branch(name) => self.refs.get(name).copied(),
            Head::Detached(id) => Some(*id),
        }
    }

    /// All that holds commits now. Stashes and branches come before the many remote refs and tags.
    pub fn roots(&self) -> Vec<(Holder, Id)> {
        let detached = self.checkouts.iter().filter_map(|checkout| match checkout.head {
            Head::Detached(id) if !checkout.removed => Some((Holder::DetachedHead, id)),
            _ => None,
        });
        let stashes = self.stashes.iter().enumerate().map(|(at, id)| (Holder::Stash(at), *id));
        detached.chain(stashes).chain(self.refs.iter().map(|(name, id)| (Holder::Ref(name.clone()), *id))).collect()
    }

    /// Which checkout has the branch `name`, given in full.
    pub fn checked_out(&self, name: &str) -> Option<usize> {
        self.checkouts.iter().position(|checkout| {
            !checkout.removed
                && checkout.work_tree.is_some()
                && matches!(&checkout.head, Head::Branch(on) if on == name)
        })
    }

    /// The refs below `prefix`, without it.
    pub fn refs_in(&self, prefix: &str) -> Vec<(String, Id)> {
        self.refs.iter().filter_map(|(name, id)| Some((name.strip_prefix(prefix)?.to_owned(), *id))).collect()
    }

    pub fn remote_names(&self) -> Vec<String> {
        self.config.keys().filter_map(|key| Some(key.strip_prefix("remote.")?.strip_suffix(".url")?.into())).collect()
    }
}

impl Repositories {
    /// Gives the store what is left of the world's time.
    pub fn budget(world: &mut World) {
        world.repositories.store.deadline = Some(std::time::Instant::now() + world.disk.time_left());
    }

    pub fn add(&mut self, repository: Repository) -> usize {
        self.all.push(repository);
        self.all.len() - 1
    }

    pub fn checkout(&mut self, at: Handle) -> &mut Checkout {
        &mut self.all[at.repository].checkouts[at.checkout]
    }

    pub fn handles(&self) -> Vec<Handle> {
        let of = |repository: usize| {
            (0..self.all[repository].checkouts.len()).map(move |checkout| Handle { repository, checkout })
        };
        (0..self.all.len()).flat_map(of).collect()
    }
}

/// `refs/heads/main` as `main`, and `refs/remotes/origin/main` as `origin/main`.
pub fn short_name(name: &str) -> &str {
    ["refs/heads/", "refs/tags/", "refs/remotes/", "refs/"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

/// A key as [`Config`] has it.
pub fn config_key(key: &str) -> String {
    let (section, rest) = key.split_once('.').unwrap_or((key, ""));
    let (subsection, name) = rest.split_at(rest.rfind('.').unwrap_or(0));
    format!("{}.{subsection}{}", section.to_lowercase(), name.to_lowercase())
}
