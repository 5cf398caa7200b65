//! One git call in one checkout, and the state that it reads and sets.

use std::path::PathBuf;
use std::rc::Rc;

use super::Globals;
use super::commands::Class;
use crate::model::{Invocation, Outcome, Script, Shell, Word};
use crate::programs::run_script;
use crate::world::World;
use crate::world::git::{Checkout, Handle, Head, Id, Repository, Store, Tree, config_key};

/// Why a command is not followed to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Git would fail here.
    Refused,
    /// What git would do cannot be told.
    Unknown,
}

pub type Step<T = ()> = Result<T, Stop>;

/// Names the two meanings that a missing value can have.
pub trait OrStop<T> {
    fn or_refuse(self) -> Step<T>;
    fn or_unknown(self) -> Step<T>;
}

impl<T> OrStop<T> for Option<T> {
    fn or_refuse(self) -> Step<T> {
        self.ok_or(Stop::Refused)
    }

    fn or_unknown(self) -> Step<T> {
        self.ok_or(Stop::Unknown)
    }
}

pub fn refuse_if(condition: bool) -> Step {
    if condition { Err(Stop::Refused) } else { Ok(()) }
}

pub fn unknown_unless(condition: bool) -> Step {
    if condition { Ok(()) } else { Err(Stop::Unknown) }
}

pub fn done() -> Step<Outcome> {
    Ok(Outcome::quiet(true))
}

pub struct Git<'g, 'w> {
    pub world: &'g mut World<'w>,
    pub call: &'g Invocation,
    pub globals: &'g Globals,
    /// What follows the subcommand.
    pub words: &'g [Word],
    pub at: Handle,
    /// The top of the work tree.
    pub top: Option<PathBuf>,
    pub class: Class,
    /// The paths are not fully known, so a change to a file is only a possibility.
    pub vague: bool,
}

impl<'w> Git<'_, 'w> {
    /// The same call in another checkout.
    pub fn within(&mut self, at: Handle, top: Option<PathBuf>) -> Git<'_, 'w> {
        let Self { call, globals, words, class, vague, .. } = *self;
        Git { world: self.world, call, globals, words, at, top, class, vague }
    }

    pub fn store(&mut self) -> &mut Store {
        &mut self.world.repositories.store
    }

    pub fn repository(&mut self) -> &mut Repository {
        &mut self.world.repositories.all[self.at.repository]
    }

    pub fn checkout(&mut self) -> &mut Checkout {
        self.world.repositories.checkout(self.at)
    }

    pub fn top(&self) -> Step<PathBuf> {
        self.top.clone().or_refuse()
    }

    pub fn config(&self, key: &str) -> Option<String> {
        let repositories = &self.world.repositories;
        let key = config_key(key);
        let layers = [&self.globals.config, &repositories.global_config, &repositories.all[self.at.repository].config];
        layers.iter().find_map(|layer| layer.get(&key).cloned())
    }

    pub fn config_flag(&self, key: &str) -> Option<bool> {
        self.config(key).map(|value| !matches!(value.to_lowercase().as_str(), "false" | "no" | "off" | "0" | ""))
    }

    pub fn index(&mut self) -> Step<Rc<Tree>> {
        self.world.repositories.index(self.at).or_unknown()
    }

    pub fn set_index(&mut self, index: impl Into<Rc<Tree>>) {
        if !self.vague {
            self.checkout().index = Some(index.into());
        }
    }

    /// A copy of the index, to be changed and set.
    pub fn index_copy(&mut self) -> Step<Tree> {
        Ok(self.index()?.as_ref().clone())
    }

    pub fn tree(&mut self, of: impl Into<Option<Id>>) -> Step<Rc<Tree>> {
        self.store().tree(of.into()).or_unknown()
    }

    /// `None` before the first commit.
    pub fn head(&mut self) -> Option<Id> {
        let head = self.checkout().head.clone();
        self.repository().commit_of(&head)
    }

    pub fn head_tree(&mut self) -> Step<Rc<Tree>> {
        let head = self.head();
        self.tree(head)
    }

    /// The current branch, without `refs/heads/`.
    pub fn branch(&mut self) -> Option<String> {
        let Head::Branch(name) = &self.checkout().head else { return None };
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// Moves the current branch, or a detached `HEAD`.
    pub fn advance(&mut self, commit: Id) {
        let left = self.head();
        self.checkout().head_log.extend(left);
        match self.checkout().head.clone() {
            Head::Branch(name) => _ = self.repository().refs.insert(name, commit),
            Head::Detached(_) => self.checkout().head = Head::Detached(commit),
        }
    }

    /// Moves it as a reset, merge or rebase does, which leaves `ORIG_HEAD` behind.
    pub fn jump(&mut self, commit: Id) {
        let left = self.head();
        self.checkout().pseudo_refs.extend(left.map(|left| ("ORIG_HEAD", left)));
        self.advance(commit);
    }

    pub fn point_head(&mut self, head: Head) {
        let left = self.head();
        let checkout = self.checkout();
        checkout.head_log.extend(left);
        checkout.previous = Some(std::mem::replace(&mut checkout.head, head));
    }

    /// A file in this checkout's real git directory, such as `MERGE_HEAD`.
    pub fn real_file(&mut self, name: &str) -> Option<String> {
        let text = std::fs::read_to_string(self.checkout().real.as_ref()?.opened.location.git_dir.join(name)).ok()?;
        Some(text.trim().to_owned())
    }

    pub fn is_ancestor(&mut self, ancestor: Id, of: Id) -> Step<bool> {
        self.store().is_ancestor(ancestor, of).or_unknown()
    }

    /// Follows shell code that git runs in `dir`.
    pub fn run_shell(&mut self, code: &str, dir: PathBuf, variables: &[(&str, &str)]) -> Outcome {
        let mut process = crate::model::Process { cwd: dir, env: self.globals.process.env.clone() };
        variables.iter().for_each(|(name, value)| process.env.set(name, (*value).into()));
        run_script(self.world, Shell::Bash, &Script { output: self.call.output, ..Script::new(code) }, &mut process)
    }
}
