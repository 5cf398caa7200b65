//! `worktree`.

use std::rc::Rc;

use super::{Class, lines, verb};
use crate::model::{Args, Content, Node, Outcome, Shell, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if};
use crate::programs::git::pathspec::Pathspec;
use crate::programs::git::untracked::Scan;
use crate::world::git::{Checkout, Handle, Head, short_name};
use crate::world::{Kind, Links, Place};

pub fn class(args: &Args) -> Class {
    Class::discards_if(
        verb(args) == "remove" || args.has("B"),
        if verb(args) == "list" { Class::Reads } else { Class::Writes },
    )
}

pub fn worktree(git: &mut Git, args: &Args) -> Step<Outcome> {
    match (verb(args), args.operands.get(1..).unwrap_or_default()) {
        ("list", _) => list(git, args),
        ("add", [path, start @ ..]) => add(git, args, path, start.first()),
        ("remove", [name]) => remove(git, args, name),
        ("move", [name, to]) => {
            let (at, from) = git.find_worktree(name)?;
            let to = git.world.find(&git.globals.process, to, Links::Follow);
            let to = if to.kind == Kind::Dir { git.world.child(&to, from.name().as_str()) } else { to };
            refuse_if(to.kind != Kind::Missing)?;
            git.world.repositories.checkout(at).work_tree = Some(to.path.clone());
            Ok(Outcome::quiet(git.world.rename(&from, &to)))
        }
        ("prune", _) if !args.has("n dry-run") => {
            for checkout in 1..git.repository().checkouts.len() {
                let top = git.repository().checkouts[checkout].work_tree.clone().unwrap_or_default();
                let gone = git.world.at(&top.join(".git"), Links::Keep).exists() == Some(false);
                git.repository().checkouts[checkout].removed |= gone;
            }
            done()
        }
        ("remove", _) => Err(Stop::Refused),
        _ => Err(Stop::Unknown),
    }
}

fn list(git: &mut Git, args: &Args) -> Step<Outcome> {
    let repository = git.repository();
    lines(repository.checkouts.iter().filter(|checkout| !checkout.removed).map(|checkout| {
        let top = checkout.work_tree.as_ref().unwrap_or(&repository.place).display();
        let commit = repository.commit_of(&checkout.head).map(|id| id.to_string()).unwrap_or_default();
        match (&checkout.head, args.has("porcelain")) {
            (Head::Branch(name), true) => format!("worktree {top}\nHEAD {commit}\nbranch {name}\n"),
            (Head::Detached(_), true) => format!("worktree {top}\nHEAD {commit}\ndetached\n"),
            (Head::Branch(name), false) => format!("{top}  {commit:.7} [{}]", short_name(name)),
            (Head::Detached(_), false) => format!("{top}  {commit:.7} (detached HEAD)"),
        }
    }))
}

fn add(git: &mut Git, args: &Args, path: &Word, start: Option<&Word>) -> Step<Outcome> {
    let dir = git.world.find(&git.globals.process, path, Links::Follow);
    refuse_if(dir.kind == Kind::File || !git.world.children(&dir).or_unknown()?.is_empty())?;
    let name = args.value("b B").or(start).cloned().unwrap_or_else(|| dir.name());
    let branch = format!("refs/heads/{}", name.as_str());
    let exists = git.repository().refs.contains_key(&branch);
    let uses_existing = exists && !args.has("b B d detach");
    let commit = git.require(if uses_existing { &branch } else { start.map_or("HEAD", Word::as_str) })?;
    let head = if args.has("b B") || uses_existing || (start.is_none() && !args.has("d detach")) {
        refuse_if(
            (exists && args.has("b")) || (git.repository().checked_out(&branch).is_some() && !args.has("f force")),
        )?;
        git.repository().refs.insert(branch.clone(), commit);
        Head::Branch(branch)
    } else {
        Head::Detached(commit)
    };
    let marker = Rc::new(Content::unknown());
    let dot_git = git.world.at(&dir.path.join(".git"), Links::Keep);
    git.world.replace(&dot_git, Node::File(marker.clone()));
    let at = Handle { checkout: git.repository().checkouts.len(), ..git.at };
    git.repository().checkouts.push(Checkout { marker: Some(marker), ..Checkout::new(Some(dir.path.clone()), head) });
    let tree = git.tree(commit)?;
    git.within(at, Some(dir.path)).force_tree(tree)?;
    done()
}

/// Ignored files do not stop it, and go with the rest.
fn remove(git: &mut Git, args: &Args, name: &Word) -> Step<Outcome> {
    let (at, dir) = git.find_worktree(name)?;
    let forces = args.options.iter().filter(|(option, _)| option == "f" || option == "force").count();
    let mut linked = git.within(at, Some(dir.path.clone()));
    refuse_if(forces < 2 && linked.real_file("locked").is_some())?;
    if dir.kind == Kind::Dir {
        refuse_if(forces == 0 && linked.has_work()?)?;
        linked.empty_junctions(&dir)?;
        linked.world.remove(&dir);
    }
    linked.checkout().removed = true;
    done()
}

impl Git<'_, '_> {
    /// Whether anything is changed or untracked.
    pub fn has_work(&mut self) -> Step<bool> {
        let scan = Scan { nested_repositories: true, ..Scan::default() };
        Ok(self.is_dirty()? || !self.untracked(&Pathspec::default(), &scan)?.is_empty())
    }

    /// A linked worktree, by its path or the end of it.
    fn find_worktree(&mut self, name: &Word) -> Step<(Handle, Place)> {
        let named = self.world.find(&self.globals.process, name.known().or_unknown()?, Links::Follow).path;
        let checkouts = &self.repository().checkouts;
        let find = |test: &dyn Fn(&std::path::Path) -> bool| {
            checkouts.iter().position(|it| !it.removed && it.work_tree.as_deref().is_some_and(test))
        };
        let checkout = find(&|top| top == named).or_else(|| find(&|top| top.ends_with(name.as_str())));
        let checkout = checkout.filter(|checkout| *checkout > 0).or_refuse()?;
        let top = checkouts[checkout].work_tree.clone().or_refuse()?;
        Ok((Handle { checkout, ..self.at }, self.world.at(&top, Links::Keep)))
    }

    /// Git for Windows has taken junctions for folders here, and deleted what they lead to.
    fn empty_junctions(&mut self, dir: &Place) -> Step {
        if !cfg!(windows) && !matches!(self.world.request.shell, Shell::Cmd | Shell::Powershell) {
            return Ok(());
        }
        for link in self.world.descendants(dir).or_unknown()?.iter().filter(|place| place.kind == Kind::Link) {
            let target = self.world.follow(link);
            if target.kind == Kind::Dir
                && !target.path.starts_with(&dir.path)
                && !is_symbolic_link(self.world.node(link))
            {
                self.world.note_emptied(&target);
                self.world.children(&target).or_unknown()?.iter().for_each(|child| _ = self.world.remove(child));
            }
        }
        Ok(())
    }
}

#[cfg(windows)]
fn is_symbolic_link(link: Option<Node>) -> bool {
    matches!(link, Some(Node::Disk(original)) if !junction::exists(&original).unwrap_or(true))
}

#[cfg(not(windows))]
fn is_symbolic_link(link: Option<Node>) -> bool {
    matches!(link, Some(Node::Disk(_)))
}
