//! The state that a program inherits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base::replaceable::UserDirs;

use super::Word;

/// Stands for the working directory among the names of variables. No variable can have this name.
const DIRECTORY: &str = "=";

/// When a directory or a value is the real one, although the command that set it may not have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    /// The whole command's exit code will tell.
    IfSucceeded,
    Probably,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    /// Absolute, or else containing a [`super::HOLE`].
    pub cwd: PathBuf,
    pub env: Environment,
}

impl Process {
    /// In `cwd`, with the variables of this process.
    pub fn inherited(cwd: PathBuf) -> Self {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self { cwd, env: std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value))).collect() }
    }

    /// A persistent shell that we have lost track of: neither its directory nor an unset variable is known.
    pub fn forget(&mut self) {
        self.cwd = Word::unknown().0.into();
        self.env.open = true;
    }

    /// Forgets whatever differs from the `other` way that a script may have gone.
    pub fn merge(&mut self, other: &Self) {
        for name in self.differences(other) {
            self.forget_one(&name);
        }
        self.env.open |= other.env.open;
        for (name, holds) in other.env.presumed.iter() {
            self.presume_one(name, *holds);
        }
    }

    /// Notes that what changed from `start` to `end` rests on a command that may not have run.
    pub fn presume_between(&mut self, start: &Self, end: &Self, holds: Holds) {
        for name in end.differences(start) {
            self.presume_one(&name, holds);
        }
    }

    fn presume_one(&mut self, name: &str, holds: Holds) {
        let known = Arc::make_mut(&mut self.env.presumed).entry(name.to_owned()).or_insert(holds);
        *known = holds.max(*known);
    }

    /// Without what is only presumed, given whether the whole command is known to have succeeded.
    pub fn confirmed(&self, succeeded: bool) -> Self {
        let mut process = self.clone();
        for (name, holds) in std::mem::take(&mut process.env.presumed).iter() {
            if !succeeded || *holds == Holds::Probably {
                process.forget_one(name);
            }
        }
        process
    }

    fn differences(&self, other: &Self) -> Vec<String> {
        let mut differing: Vec<String> = Vec::new();
        if !Arc::ptr_eq(&self.env.variables, &other.env.variables) {
            let names = self.env.iter().chain(other.env.iter()).map(|(name, _)| name);
            differing.extend(names.filter(|name| self.env.get(name) != other.env.get(name)).map(str::to_owned));
        }
        differing.extend((self.cwd != other.cwd).then(|| DIRECTORY.to_owned()));
        differing
    }

    fn forget_one(&mut self, name: &str) {
        match name {
            DIRECTORY => self.cwd = Word::unknown().0.into(),
            _ => self.env.set(name, Word::unknown()),
        }
    }

    pub fn user_dirs(&self) -> UserDirs {
        UserDirs::new(self.home().0.into(), |name| self.env.get(name).map(|dir| dir.0.into()))
    }

    pub fn home(&self) -> Word {
        let names = if cfg!(windows) { ["USERPROFILE", "HOME"] } else { ["HOME", "USERPROFILE"] };
        let from_system = || std::env::home_dir().map_or_else(Word::unknown, |home| home.as_path().into());
        names.iter().find_map(|name| self.env.variables.get(*name).cloned()).unwrap_or_else(from_system)
    }
}

/// Cheap to clone. On Windows, names ignore letter case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    variables: Arc<BTreeMap<String, Word>>,
    /// Something we could not read may have set variables, so one that we do not have is unknown, not unset.
    pub open: bool,
    presumed: Arc<BTreeMap<String, Holds>>,
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<Word> {
        self.variables.get(self.spelling(name)).cloned().or_else(|| self.open.then(Word::unknown))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.variables.contains_key(self.spelling(name))
    }

    pub fn set(&mut self, name: &str, value: Word) {
        let name = self.spelling(name).to_owned();
        Arc::make_mut(&mut self.variables).insert(name, value);
    }

    pub fn unset(&mut self, name: &str) {
        let name = self.spelling(name).to_owned();
        Arc::make_mut(&mut self.variables).remove(&name);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Word)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value))
    }

    fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        let other_case = || self.variables.keys().find(|known| known.eq_ignore_ascii_case(name));
        cfg!(windows).then(other_case).flatten().map_or(name, String::as_str)
    }
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(pairs: T) -> Self {
        Self {
            variables: Arc::new(pairs.into_iter().map(|(name, value)| (name, Word(value))).collect()),
            ..Self::default()
        }
    }
}
