//! `checkout`, `switch` and `restore`.

use std::rc::Rc;

use super::Class;
use crate::model::{Args, EffectKind, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if};
use crate::programs::git::pathspec::Pathspec;
use crate::programs::git::work_tree::{Change, apply_to};
use crate::world::git::{Flag, Head, Id, Tree};

const FORCE: &str = "f force discard-changes";

pub fn class(args: &Args) -> Class {
    let has_paths = args.separator.is_some_and(|at| at < args.operands.len())
        || args.operands.len() > 1
        || args.has("pathspec-from-file p patch")
        || args.operands.iter().any(|operand| operand.starts_with('.') || !operand.is_known());
    match () {
        () if args.has(FORCE) || args.has("B") => Class::Discards,
        () if args.has("b orphan") => Class::Switches,
        // A lone operand is a branch or a path, and only the repository can tell which.
        () => Class::discards_if(has_paths, Class::Overwrites),
    }
}

pub fn switch_class(args: &Args) -> Class {
    let otherwise = if args.has("c create") { Class::Switches } else { Class::Overwrites };
    Class::discards_if(args.has(FORCE) || args.has("C force-create"), otherwise)
}

pub fn restore_class(args: &Args) -> Class {
    Class::discards_if(args.has("W worktree") || !args.has("S staged"), Class::Writes)
}

pub fn checkout(git: &mut Git, args: &Args) -> Step<Outcome> {
    let first = args.operands.first().filter(|_| args.separator != Some(0));
    let lone = args.operands.len() == 1;
    let names_revision = first.is_some_and(|first| {
        args.separator.is_some()
            || args.has("b B orphan t track detach")
            || git.resolve(first).is_some()
            || (lone && git.guess_remote_branch(first).is_some())
    });
    let (revision, paths) = args.operands.split_at(usize::from(names_revision));
    let paths = git.path_operands(args, paths);
    if paths.is_empty() && !args.has("p patch") {
        return change_head(git, args, args.value("b B orphan"), args.has("B"), true);
    }
    let source = revision.first().map(|revision| git.destination(revision)).transpose()?;
    let result = git.restore(args, &paths, source, source.is_some(), true, args.has("no-overlay"));
    match result {
        // It may be a branch that has just been fetched.
        Err(Stop::Refused) if lone && git.repository().incomplete && args.separator.is_none() => {
            change_head(git, args, None, false, true)
        }
        Ok(_) if git.class == Class::Overwrites => {
            git.world.note_effect(EffectKind::DiscardGitState, format!("checkout {}", Word::join(&paths, " ")));
            result
        }
        _ => result,
    }
}

pub fn switch(git: &mut Git, args: &Args) -> Step<Outcome> {
    let new_branch = args.value("c C create force-create orphan");
    if args.has("orphan") {
        git.switch_tree(&Tree::new())?;
    }
    change_head(git, args, new_branch, args.has("C force-create"), args.has("d detach"))
}

pub fn restore(git: &mut Git, args: &Args) -> Step<Outcome> {
    let staged = args.has("S staged");
    let source = match args.value("s source") {
        Some(revision) => Some(git.destination(revision)?),
        None if staged => Some(git.head().or_refuse()?),
        None => None,
    };
    let paths = git.path_operands(args, &args.operands);
    refuse_if(paths.is_empty() && !args.has("p patch"))?;
    git.restore(args, &paths, source, staged, args.has("W worktree") || !staged, !args.has("overlay"))
}

fn change_head(git: &mut Git, args: &Args, new_branch: Option<&Word>, resets: bool, may_detach: bool) -> Step<Outcome> {
    if git.class == Class::Overwrites {
        git.world.note_effect(EffectKind::SwitchGitState, format!("switch {}", Word::join(&args.operands, " ")));
    }
    let name = args.operands.first().map_or("HEAD", Word::as_str);
    let existing = match name {
        "HEAD" | "@" => Some(git.checkout().head.clone()),
        "-" | "@{-1}" => Some(git.previous_head().or_refuse()?),
        _ => Some(Head::Branch(format!("refs/heads/{name}"))).filter(|head| git.repository().commit_of(head).is_some()),
    };
    let guessed = git.guess_remote_branch(name).filter(|_| existing.is_none() && git.resolve(name).is_none());
    let start = guessed.as_deref().unwrap_or(name);
    let commit = match &existing {
        Some(head) => git.repository().commit_of(head),
        None => Some(git.destination(start)?),
    };
    let tracked = git.full_name(start).and_then(|full| {
        let (remote, branch) = full.strip_prefix("refs/remotes/")?.split_once('/')?;
        Some((remote.to_owned(), branch.to_owned()))
    });
    let implied = tracked.as_ref().filter(|_| guessed.is_some() || args.has("t track")).map(|(_, it)| it.as_str());
    let created = new_branch.map(Word::as_str).or(implied);
    let head = match (created, existing) {
        (Some(branch), _) => Head::Branch(format!("refs/heads/{branch}")),
        (None, Some(head)) if !args.has("d detach") => head,
        _ => Head::Detached(commit.filter(|_| may_detach || git.resolve(name).is_none()).or_refuse()?),
    };
    if let Head::Branch(branch) = &head {
        let elsewhere = git.repository().checked_out(branch).is_some_and(|other| other != git.at.checkout);
        refuse_if(elsewhere && !args.has("ignore-other-worktrees"))?;
        refuse_if(created.is_some() && !resets && git.repository().refs.contains_key(branch))?;
    }
    git.move_files(args, commit)?;
    git.point_head(head);
    if let (Some(branch), Some(commit)) = (created, commit.filter(|_| !args.has("orphan"))) {
        git.repository().refs.insert(format!("refs/heads/{branch}"), commit);
        if let Some((remote, theirs)) = &tracked {
            git.set_upstream(branch, remote, theirs);
        }
    }
    done()
}

impl Git<'_, '_> {
    /// The remote branch that a name with no local branch stands for.
    pub fn guess_remote_branch(&mut self, name: &str) -> Option<String> {
        let repository = self.repository();
        let mut candidates =
            repository.remote_names().into_iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
        candidates.find(|full| repository.refs.contains_key(full))
    }

    fn move_files(&mut self, args: &Args, commit: Option<Id>) -> Step {
        if args.has(FORCE) {
            let tree = self.tree(commit)?;
            self.force_tree(tree)?;
            return self.force_submodules_if_asked(args);
        }
        if commit == self.head() {
            return Ok(());
        }
        let tree = self.tree(commit)?;
        match self.switch_tree(&tree) {
            Err(Stop::Refused) if args.has("m merge") => {
                let base = self.head_tree()?;
                let mut local = self.index_copy()?;
                apply_to(&mut local, self.unstaged(&Pathspec::default())?);
                let merged = self.merge_trees(&base, &local, &tree);
                self.write_files(&merged)?;
                self.set_index(tree);
                Ok(())
            }
            other => other,
        }
    }

    /// Copies `paths` from `source`, or else from the index. With `removes`, what the source lacks is deleted.
    pub fn restore(
        &mut self,
        args: &Args,
        paths: &[Word],
        source: Option<Id>,
        to_index: bool,
        to_files: bool,
        removes: bool,
    ) -> Step<Outcome> {
        // Each hunk is a question, and with no input the answer is no.
        if args.has("p patch") && self.call.stdin.text.is_empty() {
            return done();
        }
        let pathspec = self.pathspec(paths)?;
        let index = self.index()?;
        let from: Rc<Tree> = if source.is_some() { self.tree(source)? } else { index.clone() };
        let mut changes: Vec<Change> =
            pathspec.select(&from).into_iter().map(|path| (path.clone(), Some(from[&path]))).collect();
        if removes {
            changes
                .extend(pathspec.select(&index).into_iter().filter(|it| !from.contains_key(it)).map(|it| (it, None)));
        }
        changes.retain(|(path, _)| index.get(path).is_none_or(|entry| entry.flag != Flag::SkipWorktree));
        refuse_if(!pathspec.all_found(changes.iter().map(|(path, _)| path)))?;
        let unmerged = |(_, entry): &Change| entry.is_some_and(|entry| entry.flag == Flag::Unmerged);
        if !args.has("ours theirs 2 3 m merge conflict") {
            refuse_if(!args.has("f force ignore-unmerged") && changes.iter().any(unmerged))?;
            changes.retain(|change| !unmerged(change));
        }
        if to_files {
            self.write_files(&changes)?;
        }
        if to_index {
            let mut index = index.as_ref().clone();
            apply_to(&mut index, changes);
            self.set_index(index);
        }
        done()
    }
}
