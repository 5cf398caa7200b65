//! Narrows wishes to the paths that were asked for, and what must go with those.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::loss::identity;
use super::plan::Wish;
use super::{Error, Id, Result, scope};

/// Sorted. Empty stands for everything.
#[derive(Default)]
pub struct Choice(Vec<PathBuf>);

impl Choice {
    /// Keeps the wishes at, below and above the chosen paths. `typed` paths must be among the wishes of `id`;
    /// `recorded` ones are spelled as the vault has them.
    pub fn narrow(wishes: &mut Vec<Wish>, id: Id, typed: &[PathBuf], mut recorded: Vec<PathBuf>) -> Result<Self> {
        wishes.sort_by(|one, other| one.path.cmp(&other.path));
        let has = |path: &PathBuf| {
            let next = wishes.partition_point(|wish| wish.path < *path);
            wishes.get(next).is_some_and(|wish| wish.path.starts_with(path))
        };
        for path in typed {
            // Where a folder has become a link, the resolved path is no longer the one that was recorded.
            let spellings = [base::paths::normalize(path), scope::resolve(path)];
            recorded
                .push(spellings.into_iter().find(has).ok_or_else(|| Error::UnknownPath { id, path: path.clone() })?);
        }
        let mut choice = Self::of(recorded);
        if choice.is_everything() {
            return Ok(choice);
        }
        loop {
            let companions = choice.companions(wishes);
            if companions.is_empty() {
                wishes.retain(|wish| choice.has(&wish.path) || choice.is_reached_through(&wish.path));
                return Ok(choice);
            }
            choice = Self::of([choice.0, companions].concat());
        }
    }

    pub fn of(mut paths: Vec<PathBuf>) -> Self {
        paths.sort();
        Self(paths)
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, path: &Path) -> bool {
        let is_chosen = |path: &Path| self.0.binary_search_by(|one| one.as_path().cmp(path)).is_ok();
        self.is_everything() || path.ancestors().any(is_chosen)
    }

    pub fn map(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        Self::of(self.0.iter().map(|path| change(path)).collect())
    }

    fn is_reached_through(&self, dir: &Path) -> bool {
        self.0.get(self.0.partition_point(|chosen| chosen < dir)).is_some_and(|chosen| chosen.starts_with(dir))
    }

    /// The rest of a chosen path's group, and the old name of a file that was moved to it.
    fn companions(&self, wishes: &[Wish]) -> Vec<PathBuf> {
        let (chosen, others): (Vec<&Wish>, Vec<&Wish>) = wishes.iter().partition(|wish| self.has(&wish.path));
        let groups: HashSet<&PathBuf> = chosen.iter().filter_map(|wish| wish.group.as_ref()).collect();
        let wanted = others.iter().filter_map(|wish| Some((wish.want.as_ref()?, &wish.path)));
        let old_names: HashMap<_, &PathBuf> = wanted
            .filter(|(node, _)| !node.is_folder() && !node.git)
            .map(|(node, path)| (identity(node), path))
            .collect();
        let moved_from = chosen.iter().filter_map(|wish| old_names.get(&identity(wish.left.as_ref()?)).copied());
        let in_group = others.iter().filter(|wish| wish.group.as_ref().is_some_and(|group| groups.contains(group)));
        in_group.map(|wish| &wish.path).chain(moved_from).cloned().collect()
    }
}
