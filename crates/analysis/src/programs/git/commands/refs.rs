//! `branch`, `tag`, `update-ref` and `symbolic-ref`.

use super::{Class, for_all, lines, listing};
use crate::model::{Args, HOLE, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if, unknown_unless};
use crate::world::git::{Head, short_name};

const LISTS: &str = "l list show-current contains no-contains merged no-merged points-at format";

pub fn branch_class(args: &Args) -> Class {
    match () {
        () if args.has("D M C f force") => Class::Discards,
        () if args.has("d delete m move c copy u set-upstream-to unset-upstream edit-description") => Class::Writes,
        () if args.has(LISTS) || args.has("a all r remotes v verbose") || args.operands.is_empty() => Class::Reads,
        () => Class::Writes,
    }
}

pub fn tag_class(args: &Args) -> Class {
    let lists = args.has(LISTS) || args.has("n v verify") || args.operands.is_empty();
    Class::discards_if(args.has("d delete f force"), if lists { Class::Reads } else { Class::Writes })
}

pub fn branch(git: &mut Git, args: &Args) -> Step<Outcome> {
    let forced = git.class == Class::Discards;
    if git.class == Class::Reads {
        return listing::branches(git, args);
    }
    if args.has("d D delete") {
        let prefix = if args.has("r remotes") { "refs/remotes" } else { "refs/heads" };
        return for_all(&args.operands, |name| git.delete_branch(prefix, name, forced || args.has("r remotes")));
    }
    if let Some(upstream) = args.value("u set-upstream-to") {
        let branch = args.operands.first().map(|name| name.0.clone()).or_else(|| git.branch()).or_refuse()?;
        let (remote, theirs) = upstream.split_once('/').unwrap_or((".", upstream));
        git.set_upstream(&branch, remote, theirs);
        return done();
    }
    if args.has("unset-upstream edit-description") {
        return done();
    }
    let moves = args.has("m M move");
    let (name, start) = match (moves || args.has("c C copy"), &args.operands[..]) {
        (true, [new]) => (new, format!("refs/heads/{}", git.branch().or_refuse()?)),
        (true, [old, new]) => (new, format!("refs/heads/{}", old.as_str())),
        (false, [name]) => (name, "HEAD".to_owned()),
        (false, [name, start]) => (name, start.0.clone()),
        _ => return Err(Stop::Refused),
    };
    if forced && !name.is_known() {
        return Err(Stop::Unknown);
    }
    let full = format!("refs/heads/{}", name.as_str());
    if full == start {
        return done();
    }
    refuse_if(git.repository().checked_out(&full).is_some() || (!forced && git.repository().refs.contains_key(&full)))?;
    let holder = git.repository().checked_out(&start).filter(|_| moves);
    // A branch with no commit yet can be renamed too.
    if holder.is_none() || git.resolve(&start).is_some() {
        let commit = git.require(&start)?;
        git.repository().refs.insert(full.clone(), commit);
    }
    if moves {
        git.repository().refs.remove(&start);
    }
    if let Some(holder) = holder {
        git.repository().checkouts[holder].head = Head::Branch(full);
    }
    done()
}

impl Git<'_, '_> {
    fn delete_branch(&mut self, prefix: &str, name: &str, forced: bool) -> Step {
        let full = match name {
            "-" | "@{-1}" => match self.previous_head() {
                Some(Head::Branch(full)) => full,
                _ => return Err(Stop::Refused),
            },
            _ => format!("{prefix}/{name}"),
        };
        refuse_if(self.repository().checked_out(&full).is_some())?;
        let commit = self.require(&full)?;
        if !forced {
            let upstream = self.upstream(name).and_then(|upstream| self.resolve(&upstream));
            let merged_into = upstream.or_else(|| self.head()).or_refuse()?;
            refuse_if(!self.is_ancestor(commit, merged_into)?)?;
        }
        self.repository().refs.remove(&full);
        Ok(())
    }

    /// Sets or deletes a ref, with none of the checks that `branch` makes.
    fn set_ref(&mut self, name: &str, value: Option<&str>) -> Step {
        if name.contains(HOLE) {
            return Err(Stop::Unknown);
        }
        let value = value.filter(|value| !value.bytes().all(|byte| byte == b'0'));
        let commit = value.map(|value| self.require(value)).transpose()?;
        match (name, commit, self.checkout().head.clone()) {
            ("HEAD", Some(commit), _) => self.advance(commit),
            ("HEAD", None, Head::Branch(branch)) => _ = self.repository().refs.remove(&branch),
            ("refs/stash", None, _) => self.repository().stashes.clear(),
            ("refs/stash", Some(commit), _) => self.repository().stashes.insert(0, commit),
            (_, Some(commit), _) => _ = self.repository().refs.insert(name.to_owned(), commit),
            (_, None, _) => _ = self.repository().refs.remove(name),
        }
        Ok(())
    }
}

pub fn tag(git: &mut Git, args: &Args) -> Step<Outcome> {
    let full = |name: &Word| format!("refs/tags/{}", name.as_str());
    if git.class == Class::Reads {
        return listing::tags(git, args);
    }
    if args.has("d delete") {
        return for_all(&args.operands, |name| git.require(&full(name)).and_then(|_| git.set_ref(&full(name), None)));
    }
    let name = full(args.operands.first().or_refuse()?);
    refuse_if(!args.has("f force") && git.repository().refs.contains_key(&name))?;
    let commit = git.require(args.operands.get(1).map_or("HEAD", Word::as_str))?;
    git.repository().refs.insert(name, commit);
    done()
}

pub fn update_ref(git: &mut Git, args: &Args) -> Step<Outcome> {
    if args.has("stdin") {
        let input = git.call.stdin.text.known().filter(|_| !args.has("z")).or_unknown()?;
        return for_all(input.lines(), |line| match line.split(' ').collect::<Vec<_>>()[..] {
            ["delete", name, ..] => git.set_ref(name, None),
            ["update" | "create", name, value, ..] => git.set_ref(name, Some(value)),
            _ => Ok(()),
        });
    }
    let value = if args.has("d") { None } else { Some(args.operands.get(1).or_refuse()?.as_str()) };
    git.set_ref(args.operands.first().or_refuse()?, value)?;
    done()
}

pub fn symbolic_ref(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(super::verb(args) == "HEAD")?;
    if let Some(branch) = args.operands.get(1) {
        git.point_head(Head::Branch(branch.0.clone()));
        return done();
    }
    let Head::Branch(name) = git.checkout().head.clone() else { return Err(Stop::Refused) };
    lines([if args.has("short") { short_name(&name).to_owned() } else { name }])
}
