//! `add`, `rm`, `mv`, `commit` and `update-index`.

use std::rc::Rc;

use base::git::index_path;

use super::for_all;
use crate::model::{Args, Outcome, Status, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if};
use crate::programs::git::pathspec::Pathspec;
use crate::programs::git::untracked::{Scan, Untracked, Wanted, has_below};
use crate::programs::git::work_tree::{Change, apply_to};
use crate::world::git::{Flag, Id, Mode, Tree};
use crate::world::{Kind, Links};

pub const COMMIT_OPTIONS: &str = "m message F file C reuse-message c reedit-message t template author date fixup squash trailer cleanup pathspec-from-file";

impl Git<'_, '_> {
    /// The entries that adding the untracked files of a scan would make.
    pub fn new_entries(&mut self, pathspec: &Pathspec, scan: &Scan) -> Step<Vec<Change>> {
        let files = self.untracked(pathspec, scan)?.into_iter();
        let entry = |file: Untracked| {
            let node = self.world.node(&file.place)?;
            Some((file.path, Some(self.store().add(node, Mode::File))))
        };
        Ok(files.filter_map(entry).collect())
    }

    /// Adds a commit to the current branch.
    pub fn commit(&mut self, tree: Rc<Tree>, merged: Option<Id>) {
        let parents = self.head().into_iter().chain(merged).collect();
        let commit = self.store().make_commit(tree, parents);
        self.advance(commit);
    }
}

pub fn add(git: &mut Git, args: &Args) -> Step<Outcome> {
    let operands = git.path_operands(args, &args.operands);
    if args.has("n dry-run p patch i interactive e edit") || (operands.is_empty() && !args.has("A all u update")) {
        return done();
    }
    let pathspec = git.pathspec(&operands)?;
    let mut index = git.index_copy()?;
    let mut changes = git.unstaged(&pathspec)?;
    if !args.has("u update") {
        changes
            .extend(git.new_entries(&pathspec, &Scan { skips_ignore_files: args.has("f force"), ..Scan::default() })?);
    }
    let mut known: Vec<String> = index.keys().chain(changes.iter().map(|(path, _)| path)).cloned().collect();
    let mut names_ignored = false;
    if !pathspec.all_found(&known) {
        // Git adds the rest, and then fails, if a path is only ignored. One that is not there stops it at once.
        for wanted in [Wanted::Ignored, Wanted::NotIgnored] {
            let scan = Scan { wanted, whole_folders: true, nested_repositories: true, ..Scan::default() };
            let found = git.untracked(&pathspec, &scan)?;
            names_ignored |= wanted == Wanted::Ignored && !found.is_empty();
            known.extend(found.into_iter().map(|file| file.path));
        }
        if !pathspec.all_found(&known) && !operands.iter().all(|path| path.as_str() == ".") {
            return Err(if git.world.ran_unknown || git.vague { Stop::Unknown } else { Stop::Refused });
        }
    }
    if args.has("N intent-to-add") {
        changes.retain(|(path, _)| !index.contains_key(path));
        let empty = gix::ObjectId::empty_blob(gix::hash::Kind::Sha1);
        changes.iter_mut().flat_map(|(_, entry)| entry).for_each(|it| (it.id, it.flag) = (empty, Flag::IntentToAdd));
    }
    apply_to(&mut index, changes);
    git.set_index(index);
    Ok(Outcome::quiet(!names_ignored))
}

pub fn rm(git: &mut Git, args: &Args) -> Step<Outcome> {
    let operands = git.path_operands(args, &args.operands);
    let pathspec = git.pathspec(&operands)?;
    let mut index = git.index_copy()?;
    let committed = git.head_tree()?;
    let paths = pathspec.select(&index);
    refuse_if(operands.is_empty() || (!args.has("ignore-unmatch") && !pathspec.all_found(&paths)))?;
    let names_folder =
        |path: &String| pathspec.names("") || path.match_indices('/').any(|(at, _)| pathspec.names(&path[..at]));
    refuse_if(!args.has("r") && paths.iter().any(names_folder))?;
    for path in paths.iter().filter(|_| !args.has("f force")) {
        let entry = index[path];
        let staged = committed.get(path) != Some(&entry);
        let edited = git.is_current(path, entry)?;
        let edited = if entry.mode == Mode::Submodule { Some(!git.submodule_has_work(path)?) } else { edited };
        let at_risk = match edited {
            None => false,
            Some(current) if args.has("cached") => staged && !current,
            Some(current) => staged || !current,
        };
        refuse_if(at_risk && !git.vague && entry.flag != Flag::Unmerged)?;
    }
    if args.has("n dry-run") || (git.vague && !args.has("f force")) {
        return done();
    }
    let removals: Vec<Change> = paths.into_iter().map(|path| (path, None)).collect();
    if !args.has("cached") {
        for (path, _) in removals.iter().filter(|(path, _)| index[path].mode == Mode::Submodule) {
            git.empty_submodule(path)?;
        }
        git.write_files(&removals)?;
    }
    apply_to(&mut index, removals);
    git.set_index(index);
    done()
}

pub fn mv(git: &mut Git, args: &Args) -> Step<Outcome> {
    let (target, sources) = args.operands.split_last().or_refuse()?;
    let process = &git.globals.process;
    let top = git.top()?;
    let target = git.world.find(process, target, Links::Keep);
    refuse_if(sources.len() > 1 && target.kind != Kind::Dir)?;
    let mut index = git.index_copy()?;
    let mut moves = Vec::new();
    for source in sources {
        let from = git.world.find(process, source, Links::Keep);
        let to = if target.kind == Kind::Dir { git.world.child(&target, from.name().as_str()) } else { target.clone() };
        if from.kind == Kind::Unknown || to.kind == Kind::Unknown {
            return Ok(if args.has("f force") {
                Outcome::quiet(git.world.rename(&from, &to))
            } else {
                Outcome::unknown()
            });
        }
        let old = index_path(&top, &from.path).or_refuse()?.to_string();
        let new = index_path(&top, &to.path).or_refuse()?.to_string();
        let is_free =
            to.kind == Kind::Missing || to.path == from.path || (args.has("f force") && from.kind != Kind::Dir);
        let possible = is_free && from.exists() == Some(true) && (index.contains_key(&old) || has_below(&index, &old));
        refuse_if(!possible && !args.has("k"))?;
        moves.extend(possible.then_some((from, to, old, new)));
    }
    for (from, to, old, new) in moves.into_iter().filter(|_| !args.has("n dry-run")) {
        refuse_if(git.world.rename(&from, &to) == Status::Failure)?;
        let is_moved =
            |path: &String| path.strip_prefix(&old).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let moved: Vec<_> = index.extract_if(.., |path, _| is_moved(path)).collect();
        index.extend(moved.into_iter().map(|(path, entry)| (format!("{new}{}", &path[old.len()..]), entry)));
        git.set_index(index.clone());
    }
    done()
}

pub fn commit(git: &mut Git, args: &Args) -> Step<Outcome> {
    let merged = git.resolve("MERGE_HEAD");
    // With no message git starts an editor, and nobody is there to write one.
    let has_message =
        args.has("m message F file C reuse-message c reedit-message fixup squash amend allow-empty-message");
    refuse_if(!has_message && merged.is_none() && !args.has("no-edit"))?;
    let operands = git.path_operands(args, &args.operands);
    let mut index = git.index_copy()?;
    let committed = git.head_tree()?;
    let pathspec = git.pathspec(&operands)?;
    if git.vague || args.has("dry-run short porcelain p patch interactive") {
        return Err(Stop::Unknown);
    }
    refuse_if(!pathspec.all_found(index.keys().chain(committed.keys())))?;
    if args.has("a all") || !operands.is_empty() {
        apply_to(&mut index, git.unstaged(&pathspec)?);
    }
    let mut tree = index.clone();
    if !operands.is_empty() && !args.has("i include") {
        tree.retain(|path, _| pathspec.matches(path));
        tree.extend(committed.iter().filter(|(path, _)| !pathspec.matches(path)).map(|(path, it)| (path.clone(), *it)));
    }
    refuse_if(tree.values().any(|entry| entry.flag == Flag::Unmerged))?;
    tree.retain(|_, entry| std::mem::replace(&mut entry.flag, Flag::None) != Flag::IntentToAdd);
    if tree == *committed && !args.has("amend allow-empty") && merged.is_none() {
        return Err(if git.world.ran_unknown { Stop::Unknown } else { Stop::Refused });
    }
    git.set_index(index);
    if args.has("amend") {
        let replaced = git.head().or_refuse()?;
        let parents = git.store().parents(replaced);
        let commit = git.store().make_commit(Rc::new(tree), parents);
        git.advance(commit);
    } else {
        git.commit(Rc::new(tree), merged);
    }
    Ok(Outcome::printing(true, Word::unknown()))
}

pub fn update_index(git: &mut Git, args: &Args) -> Step<Outcome> {
    let flag = match args.last_of("assume-unchanged skip-worktree no-assume-unchanged no-skip-worktree").or_unknown()? {
        "assume-unchanged" => Flag::AssumeUnchanged,
        "skip-worktree" => Flag::SkipWorktree,
        _ => Flag::None,
    };
    let mut index = git.index_copy()?;
    let prefix = git.prefix()?;
    let outcome = for_all(&args.operands, |path| {
        index.get_mut(&format!("{prefix}{}", path.trim_start_matches("./"))).map(|entry| entry.flag = flag).or_refuse()
    });
    git.set_index(index);
    outcome
}
