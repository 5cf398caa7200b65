//! `stash`.

use std::rc::Rc;

use super::{Class, lines};
use crate::model::{Args, HOLE, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, refuse_if, unknown_unless};
use crate::programs::git::pathspec::Pathspec;
use crate::programs::git::untracked::Scan;
use crate::programs::git::work_tree::{Change, apply_to, changes};
use crate::world::git::{Flag, Head, Id, Tree};

/// With options first, or paths after `--`, it is `push`.
fn verb(args: &Args) -> &str {
    if args.separator == Some(0) { "" } else { super::verb(args) }
}

pub fn class(args: &Args) -> Class {
    match verb(args) {
        "list" | "show" => Class::Reads,
        "create" | "store" => Class::Writes,
        "drop" | "clear" => Class::Discards,
        _ => Class::Switches,
    }
}

pub fn stash(git: &mut Git, args: &Args) -> Step<Outcome> {
    let operands = &args.operands[usize::from(!verb(args).is_empty())..];
    match verb(args) {
        "" | "push" => {
            let paths = git.path_operands(args, operands);
            git.push_stash(args, &paths)?;
        }
        "save" => _ = git.push_stash(args, &[])?,
        "apply" | "pop" => {
            let (number, stash) = git.find_stash(operands.first())?;
            git.apply_stash(stash, args.has("index"))?;
            if verb(args) == "pop" {
                git.repository().stashes.remove(number.or_refuse()?);
            }
        }
        "branch" => {
            let (number, stash) = git.find_stash(operands.get(1))?;
            let branch = format!("refs/heads/{}", operands.first().or_refuse()?.as_str());
            let base = *git.store().parents(stash).first().or_refuse()?;
            let tree = git.tree(base)?;
            refuse_if(git.repository().refs.contains_key(&branch))?;
            git.switch_tree(&tree)?;
            git.repository().refs.insert(branch.clone(), base);
            git.point_head(Head::Branch(branch));
            git.apply_stash(stash, true)?;
            if let Some(number) = number {
                git.repository().stashes.remove(number);
            }
        }
        "drop" => {
            refuse_if(operands.len() > 1 || git.repository().stashes.is_empty())?;
            let number = git.find_stash(operands.first())?.0.or_refuse()?;
            git.repository().stashes.remove(number);
        }
        "clear" => git.repository().stashes.clear(),
        "store" => {
            let stash = git.require(operands.first().or_refuse()?)?;
            git.repository().stashes.insert(0, stash);
        }
        "create" => {
            let stash = git.make_stash(&Pathspec::default(), false, &[])?;
            return lines(stash.map(|id| id.to_string()));
        }
        "list" => return list(git, args),
        "show" if args.has("p patch") => {
            let stash = git.find_stash(operands.first())?.1;
            let base = *git.store().parents(stash).first().or_refuse()?;
            let before = git.tree(base)?;
            let after = git.tree(stash)?;
            return Ok(Outcome::printing(true, git.patch(&before, changes(&before, &after))));
        }
        "show" => return Err(Stop::Unknown),
        _ => return Err(Stop::Refused),
    }
    Ok(Outcome::printing(true, Word::unknown()))
}

fn list(git: &mut Git, args: &Args) -> Step<Outcome> {
    let log = git.real_file("logs/refs/stash").unwrap_or_default();
    let format = args.value("format pretty").map_or("%gd: %gs", |format| format.trim_start_matches("format:"));
    unknown_unless(!format.replace("%gd", "").replace("%gs", "").replace("%H", "").contains('%'))?;
    lines(git.repository().stashes.iter().enumerate().map(|(number, id)| {
        let id = id.to_string();
        let message = log.lines().find(|line| line.split(' ').nth(1) == Some(&id)).and_then(|it| it.split_once('\t'));
        let message = message.map_or(HOLE.to_string(), |(_, message)| message.to_owned());
        format.replace("%gd", &format!("stash@{{{number}}}")).replace("%H", &id).replace("%gs", &message)
    }))
}

impl Git<'_, '_> {
    /// A stash, and its number if it was named as an entry of the list.
    fn find_stash(&mut self, name: Option<&Word>) -> Step<(Option<usize>, Id)> {
        let name = name.map_or("0", Word::as_str);
        let inner = name.trim_start_matches("refs/").strip_prefix("stash@{").and_then(|rest| rest.strip_suffix('}'));
        match inner.unwrap_or(name).parse::<usize>() {
            Ok(number) => Ok((Some(number), *self.repository().stashes.get(number).or_refuse()?)),
            Err(_) => {
                let stash = self.require(name)?;
                refuse_if(self.store().parents(stash).len() < 2)?;
                Ok((None, stash))
            }
        }
    }

    /// `None` if there is nothing to stash.
    fn make_stash(&mut self, pathspec: &Pathspec, only_staged: bool, untracked: &[Change]) -> Step<Option<Id>> {
        let head = self.head().or_refuse()?;
        let index = self.index()?;
        refuse_if(index.values().any(|entry| matches!(entry.flag, Flag::Unmerged | Flag::IntentToAdd)))?;
        let unstaged = if only_staged { Vec::new() } else { self.unstaged(pathspec)? };
        if unstaged.is_empty() && untracked.is_empty() && !self.staged()?.iter().any(|(path, _)| pathspec.matches(path))
        {
            return Ok(None);
        }
        let mut working = index.as_ref().clone();
        apply_to(&mut working, unstaged);
        // A file that was only removed from the index is saved as it is.
        for (path, _) in self.staged()?.into_iter().filter(|(path, new)| new.is_none() && pathspec.matches(path)) {
            let entry = self.stage(&path)?;
            apply_to(&mut working, [(path, entry)]);
        }
        let mut parents = vec![head, self.store().make_commit(index, vec![head])];
        if !untracked.is_empty() {
            let mut tree = Tree::new();
            apply_to(&mut tree, untracked.iter().cloned());
            parents.push(self.store().make_commit(Rc::new(tree), Vec::new()));
        }
        Ok(Some(self.store().make_commit(Rc::new(working), parents)))
    }

    /// Returns whether there was anything to stash.
    pub fn push_stash(&mut self, args: &Args, paths: &[Word]) -> Step<bool> {
        let pathspec = self.pathspec(paths)?;
        let index = self.index()?;
        let committed = self.head_tree()?;
        if self.vague || args.has("p patch") {
            return Err(Stop::Unknown);
        }
        let scan = Scan { skips_ignore_files: args.has("a all"), ..Scan::default() };
        let with_untracked = args.has("u include-untracked a all");
        let untracked = if with_untracked { self.new_entries(&pathspec, &scan)? } else { Vec::new() };
        refuse_if(!with_untracked && !pathspec.all_found(index.keys()))?;
        let Some(stash) = self.make_stash(&pathspec, args.has("S staged"), &untracked)? else { return Ok(false) };
        self.repository().stashes.insert(0, stash);
        let saved = self.tree(stash)?;
        let keeps_index = args.last_of("k keep-index no-keep-index").is_some_and(|it| it != "no-keep-index");
        let target = if keeps_index { &index } else { &committed };
        let mut reverted = changes(&saved, target);
        reverted.extend(changes(&index, target));
        reverted.retain(|(path, _)| pathspec.matches(path));
        if args.has("S staged") {
            self.check_overwrites(&reverted)?;
        }
        self.write_files(&untracked.into_iter().map(|(path, _)| (path, None)).collect::<Vec<_>>())?;
        self.apply(reverted)?;
        Ok(true)
    }

    pub fn apply_stash(&mut self, stash: Id, restores_index: bool) -> Step {
        let parents = self.store().parents(stash);
        let base = self.tree(parents.first().copied())?;
        let saved = self.tree(stash)?;
        let mut index = self.index_copy()?;
        let untracked = changes(&Tree::new(), &*self.tree(parents.get(2).copied())?);
        let merged = self.merge_trees(&base, &index, &saved);
        self.check_overwrites(&merged)?;
        self.write_files(&merged)?;
        let staged = self.tree(parents.get(1).copied())?;
        let to_index = if restores_index { self.merge_trees(&base, &index, &staged) } else { Vec::new() };
        let added: Vec<Change> = merged.into_iter().filter(|(path, _)| !index.contains_key(path)).collect();
        apply_to(&mut index, added.into_iter().chain(to_index));
        self.set_index(index);
        for (path, _) in &untracked {
            refuse_if(self.working(path)?.is_some())?;
        }
        self.write_files(&untracked)
    }
}
