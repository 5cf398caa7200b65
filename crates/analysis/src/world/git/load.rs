//! Reads a real repository into the model.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::git::{HeadState, Opened};
use base::paths;
use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode as IndexMode};

use super::{
    Checkout, Config, Entry, Flag, Handle, Head, Holder, Mode, RealCheckout, Repositories, Repository, Source, Tree,
    config_key,
};

impl Repositories {
    /// The checkout that a real git directory or `.git` file stands for. `None` if it cannot be read.
    pub fn load(&mut self, path: &Path) -> Option<Handle> {
        let opened = self.store.open(path)?;
        let common_dir = &opened.location.common_dir;
        let is_it = |known: &Repository| matches!(&known.source, Source::Disk(dir) if dir == common_dir);
        let repository = self.all.iter().position(is_it).or_else(|| self.read(common_dir))?;
        let checkout = self.all[repository].checkouts.iter().position(|checkout| {
            checkout.real.as_ref().is_some_and(|real| real.opened.location.git_dir == opened.location.git_dir)
        })?;
        Some(Handle { repository, checkout })
    }

    fn read(&mut self, common_dir: &Path) -> Option<usize> {
        let main = self.store.open(common_dir)?;
        let mut repository = Repository::new(Source::Disk(common_dir.to_owned()), common_dir.to_owned());
        repository.config = flatten(main.repository.config_snapshot().plumbing());
        for (name, id) in main.refs(|| self.store.in_time().is_some())? {
            if name == "refs/stash" {
                repository.stashes = main.reflog(&name);
                if repository.stashes.first() != Some(&id) {
                    repository.stashes.insert(0, id);
                }
            } else {
                repository.refs.insert(name, id);
            }
        }
        repository.checkouts.push(checkout(main.clone(), main.location.work_tree.clone())?);
        for linked in main.repository.worktrees().unwrap_or_default() {
            let work_tree = linked.base().ok().map(|base| paths::real(&base));
            repository.checkouts.extend(self.store.open(linked.git_dir()).and_then(|it| checkout(it, work_tree)));
        }
        // A remote-tracking ref is a copy. What it shows is at stake only in the remote itself.
        repository.began = repository.roots();
        repository
            .began
            .retain(|(holder, _)| !matches!(holder, Holder::Ref(name) if name.starts_with("refs/remotes/")));
        for name in repository.remote_names() {
            let url = repository.config[&format!("remote.{name}.url")].clone();
            if repository
                .local_remote(&url)
                .is_none_or(|path| !path.exists() && !path.with_added_extension("git").exists())
            {
                let mut server = Repository::new(Source::Server(name.clone()), common_dir.to_owned());
                let tracked = repository.refs_in(&format!("refs/remotes/{name}/"));
                server.refs = tracked.into_iter().map(|(branch, id)| (format!("refs/heads/{branch}"), id)).collect();
                server.began = server.roots();
                server.incomplete = server.refs.is_empty();
                repository.remotes.insert(name, self.add(server));
            }
        }
        Some(self.add(repository))
    }

    /// The index as it is now. `None` if it cannot be read.
    pub fn index(&mut self, at: Handle) -> Option<Rc<Tree>> {
        if self.checkout(at).index.is_none() {
            self.checkout(at).index = Some(self.real_index(at)?);
        }
        self.checkout(at).index.clone()
    }

    /// The index as it was before the command.
    pub fn real_index(&mut self, at: Handle) -> Option<Rc<Tree>> {
        let RealCheckout { opened, index, .. } = self.checkout(at).real.clone()?;
        if index.is_some() {
            return index;
        }
        let index = opened.index()?;
        let mut files = Vec::with_capacity(index.entries().len());
        for entry in index.entries() {
            let path = entry.path(index).to_str_lossy().into_owned();
            if entry.mode.is_sparse() {
                let skipped = |(name, file): (&String, &Entry)| {
                    (format!("{path}{name}"), Entry { flag: Flag::SkipWorktree, ..*file })
                };
                files.extend(self.store.tree(Some(entry.id))?.iter().map(skipped));
                continue;
            }
            let mode = match entry.mode {
                IndexMode::SYMLINK => Mode::Link,
                IndexMode::COMMIT => Mode::Submodule,
                _ => Mode::File,
            };
            let flag = match entry.flags {
                _ if entry.stage_raw() != 0 => Flag::Unmerged,
                flags if flags.contains(Flags::SKIP_WORKTREE) => Flag::SkipWorktree,
                flags if flags.contains(Flags::ASSUME_VALID) => Flag::AssumeUnchanged,
                flags if flags.contains(Flags::INTENT_TO_ADD) => Flag::IntentToAdd,
                _ => Flag::None,
            };
            files.push((path, Entry { id: entry.id, mode, flag }));
        }
        let tree: Rc<Tree> = Rc::new(files.into_iter().collect());
        self.checkout(at).real.as_mut()?.index = Some(tree.clone());
        Some(tree)
    }
}

impl Repository {
    /// Where a remote's URL leads, if it is a path.
    pub fn local_remote(&self, url: &str) -> Option<PathBuf> {
        let parsed = gix::url::parse(url.as_bytes().as_bstr()).ok()?;
        let base = self.checkouts.first().and_then(|main| main.work_tree.as_ref()).unwrap_or(&self.place);
        (parsed.scheme == gix::url::Scheme::File).then(|| base.join(parsed.path.to_os_str_lossy()))
    }
}

fn checkout(opened: Rc<Opened>, work_tree: Option<PathBuf>) -> Option<Checkout> {
    let HeadState { commit, branch } = opened.head()?;
    let head = match branch {
        Some(name) => Head::Branch(name),
        None => Head::Detached(commit?),
    };
    let real = Some(RealCheckout { opened, head: commit, index: None });
    Some(Checkout { index: None, real, ..Checkout::new(work_tree, head) })
}

/// The system's and the user's settings.
pub fn global_config() -> Config {
    gix::config(None, &gix::open::Options::default()).map(|file| flatten(&file)).unwrap_or_default()
}

fn flatten(file: &gix::config::File) -> Config {
    let mut config = Config::new();
    for section in file.sections() {
        let header = section.header();
        let subsection = header.subsection_name().map(|name| format!("{name}.")).unwrap_or_default();
        for name in section.value_names() {
            let value = section.value(&name).map_or_else(|| "true".into(), |value| value.to_string());
            config.insert(config_key(&format!("{}.{subsection}{name}", header.name())), value);
        }
    }
    config
}
