//! `merge`, `pull`, `rebase`, `cherry-pick` and `revert`. Conflicts are not foreseen: the result holds both sides.

use std::rc::Rc;

use super::Class;
use crate::model::{Args, DoubtKind, EffectKind, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, done, refuse_if, unknown_unless};
use crate::programs::git::work_tree::apply_to;
use crate::world::git::{Head, Id, Tree};

pub fn class(args: &Args) -> Class {
    let otherwise = if args.has("x exec i interactive") { Class::Overwrites } else { Class::Switches };
    Class::discards_if(args.has("abort skip onto"), otherwise)
}

pub fn merge(git: &mut Git, args: &Args) -> Step<Outcome> {
    if args.has("abort") {
        git.real_file("MERGE_HEAD").or_refuse()?;
        let head = git.head();
        git.reset_merge(head)?;
        return done();
    }
    unknown_unless(!args.has("continue quit") && args.operands.len() < 2)?;
    let theirs = git.require(args.operands.first().map_or("@{u}", Word::as_str))?;
    git.with_autostash(args, "merge.autoStash", |git| git.merge(args, theirs))
}

pub fn pull(git: &mut Git, args: &Args) -> Step<Outcome> {
    super::remote::fetch(git, args)?;
    let theirs = git.require(if args.operands.len() > 1 { "FETCH_HEAD" } else { "@{u}" })?;
    let rebases = match args.last_of("r rebase no-rebase") {
        Some(option) => option != "no-rebase" && args.value("rebase").is_none_or(|how| how.as_str() != "false"),
        None => git.config_flag("pull.rebase") == Some(true),
    };
    if rebases {
        git.with_autostash(args, "rebase.autoStash", |git| git.rebase(theirs, theirs))
    } else {
        git.with_autostash(args, "merge.autoStash", |git| git.merge(args, theirs))
    }
}

pub fn rebase(git: &mut Git, args: &Args) -> Step<Outcome> {
    if args.has("abort skip") {
        return stop_rebase(git, args.has("abort"));
    }
    if git.class == Class::Overwrites {
        git.world.note_effect(EffectKind::SwitchGitState, "rebase");
    }
    unknown_unless(!args.has("continue quit edit-todo show-current-patch root"))?;
    let upstream = git.require(args.operands.first().map_or("@{u}", Word::as_str))?;
    let onto = args.value("onto").map_or(Ok(upstream), |onto| git.require(onto))?;
    git.with_autostash(args, "rebase.autoStash", |git| {
        refuse_if(git.is_dirty()?)?;
        if let Some(name) = args.operands.get(1) {
            let commit = git.require(name)?;
            let tree = git.tree(commit)?;
            git.switch_tree(&tree)?;
            let branch = git.full_name(name).filter(|full| full.starts_with("refs/heads/"));
            git.point_head(branch.map_or(Head::Detached(commit), Head::Branch));
        }
        let editor = git.globals.process.env.get("GIT_SEQUENCE_EDITOR").map(|editor| editor.0);
        let editor = editor.or_else(|| git.config("sequence.editor")).unwrap_or_default();
        let may_drop =
            ["drop", "/d/", "/d /", "d'", "d\""].iter().any(|sign| editor.contains(sign)) || editor.ends_with('d');
        if args.has("i interactive") && may_drop {
            git.world.doubt(DoubtKind::UnknownCode, text!(git::rewrites, command = "rebase"));
        }
        git.rebase(upstream, onto)?;
        for code in args.values("x exec") {
            git.run_shell(code, git.top()?, &[]);
        }
        Ok(())
    })
}

fn stop_rebase(git: &mut Git, aborts: bool) -> Step<Outcome> {
    let mut saved =
        |name: &str| ["rebase-merge", "rebase-apply"].iter().find_map(|dir| git.real_file(&format!("{dir}/{name}")));
    let start = saved("orig-head").or_refuse()?;
    let branch = saved("head-name").or_refuse()?;
    let stash = saved("autostash");
    let reached = git.head();
    let start = git.require(&start)?;
    let tree = if aborts { git.tree(start)? } else { git.head_tree()? };
    git.force_tree(tree)?;
    if aborts {
        // The commits replayed so far are copies of ones that stay.
        git.world.repositories.forgiven.extend(reached);
        git.point_head(if branch.starts_with("refs/") { Head::Branch(branch) } else { Head::Detached(start) });
        if let Some(stash) = stash.and_then(|stash| git.resolve(&stash)) {
            git.apply_stash(stash, false)?;
        }
    }
    done()
}

pub fn cherry_pick(git: &mut Git, args: &Args) -> Step<Outcome> {
    replay_each(git, args, false)
}

pub fn revert(git: &mut Git, args: &Args) -> Step<Outcome> {
    replay_each(git, args, true)
}

fn replay_each(git: &mut Git, args: &Args, reverses: bool) -> Step<Outcome> {
    if args.has("abort skip") {
        let start = git.real_file("sequencer/head");
        refuse_if(start.is_none() && ["CHERRY_PICK_HEAD", "REVERT_HEAD"].iter().all(|it| git.real_file(it).is_none()))?;
        let reached = git.head();
        let start = git.require(start.as_deref().filter(|_| args.has("abort")).unwrap_or("HEAD"))?;
        git.reset_merge(Some(start))?;
        git.world.repositories.forgiven.extend(reached);
        git.jump(start);
        return done();
    }
    unknown_unless(!args.has("continue quit"))?;
    let commits_result = !args.has("n no-commit");
    refuse_if(commits_result && !git.staged()?.is_empty())?;
    for operand in &args.operands {
        let mut commits = match operand.split_once("..") {
            Some((from, to)) => {
                let from = git.require(from)?;
                let to = git.require(if to.is_empty() { "HEAD" } else { to })?;
                git.store().only_in(&[to], &[from]).or_unknown()?
            }
            None => vec![git.require(operand)?],
        };
        if !reverses {
            commits.reverse();
        }
        for commit in commits {
            let before = git.parent_tree(commit)?;
            let after = git.tree(commit)?;
            let index = git.index()?;
            let (base, theirs) = if reverses { (after, before) } else { (before, after) };
            let merged = git.merge_trees(&base, &index, &theirs);
            git.check_overwrites(&merged)?;
            git.apply(merged)?;
            if commits_result {
                let index = git.index()?;
                git.commit(index, None);
            }
        }
    }
    done()
}

impl Git<'_, '_> {
    pub fn parent_tree(&mut self, commit: Id) -> Step<Rc<Tree>> {
        let parent = self.store().parents(commit).first().copied();
        self.tree(parent)
    }

    fn with_autostash(&mut self, args: &Args, setting: &str, work: impl FnOnce(&mut Self) -> Step) -> Step<Outcome> {
        let asked = args.last_of("autostash no-autostash").map(|option| option == "autostash");
        let stashed = asked.or(self.config_flag(setting)) == Some(true) && self.push_stash(&Args::default(), &[])?;
        let result = work(self);
        if let Some(stash) = self.repository().stashes.first().copied().filter(|_| stashed) {
            self.apply_stash(stash, false)?;
            self.repository().stashes.remove(0);
        }
        result.and(Ok(Outcome::printing(true, Word::unknown())))
    }

    fn merge(&mut self, args: &Args, theirs: Id) -> Step {
        let ours = self.head();
        let tree = self.tree(theirs)?;
        let base = ours.map_or(Some(None), |ours| self.store().merge_base(ours, theirs)).or_unknown()?;
        if base == Some(theirs) {
            return Ok(());
        }
        if base == ours && !args.has("no-ff") {
            self.switch_tree(&tree)?;
            if !args.has("squash") {
                self.jump(theirs);
            }
            return Ok(());
        }
        refuse_if(args.has("ff-only") || !self.staged()?.is_empty())?;
        if args.value("s strategy").is_none_or(|strategy| strategy.as_str() != "ours") {
            let base = self.tree(base)?;
            let index = self.index()?;
            let merged = self.merge_trees(&base, &index, &tree);
            self.check_overwrites(&merged)?;
            self.apply(merged)?;
        }
        if !args.has("squash no-commit") {
            self.checkout().pseudo_refs.extend(ours.map(|ours| ("ORIG_HEAD", ours)));
            let index = self.index()?;
            self.commit(index, Some(theirs));
        }
        Ok(())
    }

    /// Replays on `onto` the commits that `upstream` lacks.
    fn rebase(&mut self, upstream: Id, onto: Id) -> Step {
        refuse_if(self.is_dirty()?)?;
        let head = self.head().or_unknown()?;
        if upstream == onto && self.is_ancestor(onto, head)? {
            return Ok(());
        }
        let mut tip = onto;
        let mut tree = self.tree(onto)?;
        for commit in self.store().only_in(&[head], &[upstream]).or_unknown()?.into_iter().rev() {
            if self.store().parents(commit).len() < 2 {
                let base = self.parent_tree(commit)?;
                let theirs = self.tree(commit)?;
                let merged = self.merge_trees(&base, &tree, &theirs);
                apply_to(Rc::make_mut(&mut tree), merged);
                tip = self.store().make_commit(tree.clone(), vec![tip]);
            }
        }
        self.switch_tree(&tree)?;
        self.jump(tip);
        Ok(())
    }
}
