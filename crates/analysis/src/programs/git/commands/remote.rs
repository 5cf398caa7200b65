//! `push`, `fetch` and `remote`. A remote that is a path is read; any other is taken to be as last fetched.

use base::messages::one_line;

use super::{Class, for_all, lines, verb};
use crate::model::{Args, DoubtKind, HOLE, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if, unknown_unless};
use crate::world::World;
use crate::world::git::{Head, Id, Repository, Source, remote_of};

pub const FETCH_OPTIONS: &str = "depth deepen j jobs o server-option upload-pack refmap";
const PUSH_FORCE: &str = "f force force-with-lease mirror";

/// One ref of the receiving side, and what it is to become. `None` deletes it.
struct Update {
    name: String,
    commit: Option<Id>,
    forced: bool,
}

pub fn push_class(args: &Args) -> Class {
    let overwrites = args.has(PUSH_FORCE)
        || args.has("d delete prune")
        || args.operands.iter().any(|refspec| refspec.starts_with(['+', ':']));
    if overwrites && !args.has("n dry-run") { Class::DiscardsRemote } else { Class::Writes }
}

pub fn fetch_class(args: &Args) -> Class {
    let overwrites = |refspec: &Word| {
        let to_own = refspec.split_once(':').is_some_and(|(_, to)| !to.is_empty() && !to.starts_with("refs/remotes/"));
        to_own && (refspec.starts_with('+') || args.has("f force p prune"))
    };
    Class::discards_if(args.operands.iter().skip(1).any(overwrites) && !args.has("dry-run"), Class::Writes)
}

pub fn remote_class(args: &Args) -> Class {
    if matches!(verb(args), "" | "show" | "get-url") { Class::Reads } else { Class::Writes }
}

pub fn doubt_remote(world: &mut World, remote: &str) {
    // A URL may have a password in it.
    let remote = one_line(&Word::from(remote.rsplit('@').next().unwrap_or(remote)).to_string());
    world.doubt_with_advice(
        DoubtKind::Remote,
        text!(git::unknown_remote, remote = remote),
        Some(text!(git::fetch_first)),
    );
}

fn full_branch(name: &str) -> String {
    if name.starts_with("refs/") { name.to_owned() } else { format!("refs/heads/{name}") }
}

/// The updates of a refspec with a `*` on both sides.
fn expand(from: &Repository, to: &Repository, source: &str, target: &str, forced: bool, prunes: bool) -> Vec<Update> {
    let map = |name: &str, pattern: &str, onto: &str| {
        let (before, after) = pattern.split_once('*')?;
        Some(onto.replacen('*', name.strip_prefix(before)?.strip_suffix(after)?, 1))
    };
    let copied = from
        .refs
        .iter()
        .filter_map(|(name, id)| Some(Update { name: map(name, source, target)?, commit: Some(*id), forced }));
    let is_stale = |name: &&String| prunes && map(name, target, source).is_some_and(|it| !from.refs.contains_key(&it));
    copied
        .chain(to.refs.keys().filter(is_stale).map(|name| Update { name: name.clone(), commit: None, forced }))
        .collect()
}

impl Git<'_, '_> {
    fn default_remote(&mut self, pushes: bool) -> String {
        let branch = self.branch().unwrap_or_default();
        let keys =
            [format!("branch.{branch}.pushRemote"), "remote.pushDefault".into(), format!("branch.{branch}.remote")];
        keys[if pushes { 0 } else { 2 }..].iter().find_map(|key| self.config(key)).unwrap_or_else(|| "origin".into())
    }

    fn find_remote(&mut self, name: &str) -> Step<usize> {
        if name == "." {
            return Ok(self.at.repository);
        }
        let may_exist = name.contains([':', '/', '\\', HOLE]) || self.repository().incomplete;
        refuse_if(!may_exist && self.config(&format!("remote.{name}.url")).is_none())?;
        remote_of(self.world, self.at.repository, name).or_unknown()
    }

    /// Makes one update, if git would.
    fn receive(&mut self, repository: usize, update: &Update, may_move_head: bool) -> Step {
        let receiver = &self.world.repositories.all[repository];
        let old = receiver.refs.get(&update.name).copied();
        if old == update.commit {
            return Ok(());
        }
        let is_default = receiver.checkouts.first().is_some_and(|main| main.head == Head::Branch(update.name.clone()));
        refuse_if(
            !may_move_head && (receiver.checked_out(&update.name).is_some() || (is_default && update.commit.is_none())),
        )?;
        if let (Some(old), Some(new), false) = (old, update.commit, update.forced) {
            refuse_if(update.name.starts_with("refs/tags/") || !self.is_ancestor(old, new)?)?;
        }
        let refs = &mut self.world.repositories.all[repository].refs;
        match update.commit {
            Some(commit) => refs.insert(update.name.clone(), commit),
            None => refs.remove(&update.name),
        };
        Ok(())
    }

    fn push_refspecs(&mut self, args: &Args, remote: &str) -> Step<Vec<String>> {
        let mut refspecs: Vec<String> = args.operands.iter().skip(1).map(|refspec| refspec.0.clone()).collect();
        let wildcards = [("mirror", "refs/*"), ("all branches", "refs/heads/*"), ("tags", "refs/tags/*")];
        refspecs.extend(wildcards.iter().filter(|(option, _)| args.has(option)).map(|(_, it)| (*it).to_owned()));
        if !refspecs.is_empty() {
            return Ok(refspecs);
        }
        let branch = self.branch().or_refuse()?;
        let merge = self.config(&format!("branch.{branch}.merge"));
        let is_own_remote = self.default_remote(false) == remote;
        Ok(vec![match self.config("push.default").as_deref() {
            Some("upstream" | "tracking") => format!("HEAD:{}", merge.or_refuse()?),
            Some("matching") => ":".into(),
            Some("current") => "HEAD".into(),
            _ if merge.is_none() && self.config_flag("push.autoSetupRemote") == Some(true) => "HEAD".into(),
            _ => (!is_own_remote || merge == Some(full_branch(&branch))).then(|| "HEAD".into()).or_refuse()?,
        }])
    }

    fn push_updates(&mut self, args: &Args, remote: usize, refspec: &str) -> Step<Vec<Update>> {
        Word::from(refspec).known().or_unknown()?;
        let forced = refspec.starts_with('+') || args.has(PUSH_FORCE);
        let refspec = refspec.trim_start_matches('+');
        let (source, target) =
            if args.has("d delete") { ("", refspec) } else { refspec.split_once(':').unwrap_or((refspec, refspec)) };
        let all = &self.world.repositories.all;
        let own = &all[self.at.repository];
        let theirs = &all[remote];
        if refspec == ":" {
            let mut matching = expand(own, theirs, "refs/heads/*", "refs/heads/*", forced, false);
            matching.retain(|update| theirs.refs.contains_key(&update.name));
            return Ok(matching);
        }
        if source.contains('*') {
            let mut updates = expand(own, theirs, source, target, forced, args.has("prune mirror"));
            // A server shows only branches and tags, so commits under any other ref are out of sight.
            let is_server = matches!(theirs.source, Source::Server(_));
            updates.retain(|update| !is_server || !update.name.starts_with("refs/remotes/"));
            return Ok(updates);
        }
        let existing = [format!("refs/heads/{target}"), format!("refs/tags/{target}")]
            .into_iter()
            .find(|it| theirs.refs.contains_key(it));
        let name = match target {
            "HEAD" | "@" => full_branch(&self.branch().or_refuse()?),
            _ => existing
                .or_else(|| self.full_name(target).filter(|it| it.starts_with("refs/tags/")))
                .unwrap_or_else(|| full_branch(target)),
        };
        let commit = if source.is_empty() { None } else { Some(self.require(source)?) };
        Ok(vec![Update { name, commit, forced }])
    }
}

pub fn push(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(!args.has("n dry-run"))?;
    let name = args.operands.first().or(args.value("repo")).map_or_else(|| git.default_remote(true), |it| it.0.clone());
    let remote = git.find_remote(&name)?;
    let receiver = &mut git.world.repositories.all[remote];
    receiver.pushed_to |= remote != git.at.repository;
    let is_unknown = receiver.incomplete;
    let is_server = matches!(receiver.source, Source::Server(_));
    if is_server && is_unknown && git.class == Class::DiscardsRemote && !args.has("force-with-lease") {
        return Err(Stop::Unknown);
    }
    let mut updates = Vec::new();
    for refspec in git.push_refspecs(args, &name)? {
        updates.extend(git.push_updates(args, remote, &refspec)?);
    }
    for_all(updates, |update| {
        let branch = update.name.strip_prefix("refs/heads/");
        let tracking = branch.map(|branch| format!("refs/remotes/{name}/{branch}"));
        let seen = tracking.as_ref().and_then(|tracking| git.repository().refs.get(tracking).copied());
        let present = git.world.repositories.all[remote].refs.get(&update.name).copied();
        refuse_if(args.has("force-with-lease") && !args.has("f force") && seen != present)?;
        if is_server && branch.is_some() && present.is_none() && update.commit.is_none() {
            return Err(Stop::Unknown);
        }
        git.receive(remote, &update, false)?;
        if let Some(branch) = branch.filter(|_| args.has("u set-upstream")) {
            git.set_upstream(branch, &name, branch);
        }
        match tracking.filter(|_| git.repository().remote_names().contains(&name)) {
            Some(name) => git.receive(git.at.repository, &Update { name, forced: true, ..update }, true),
            None => Ok(()),
        }
    })
}

pub fn fetch(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(!args.has("dry-run"))?;
    if args.has("all") {
        return for_all(git.repository().remote_names(), |name| git.fetch(args, &name, &[]));
    }
    let name = args.operands.first().map_or_else(|| git.default_remote(false), |name| name.0.clone());
    git.fetch(args, &name, args.operands.get(1..).unwrap_or_default())?;
    done()
}

impl Git<'_, '_> {
    fn fetch(&mut self, args: &Args, name: &str, refspecs: &[Word]) -> Step {
        let remote = self.find_remote(name);
        let is_local = remote.is_ok_and(|it| !matches!(self.world.repositories.all[it].source, Source::Server(_)));
        self.repository().incomplete |= !is_local;
        let remote = remote?;
        let prunes = args.has("p prune") || self.config_flag("fetch.prune") == Some(true);
        let is_named = self.repository().remote_names().iter().any(|known| known == name);
        let all = &self.world.repositories.all;
        let own = &all[self.at.repository];
        let theirs = &all[remote];
        let tracking = format!("refs/remotes/{name}/*");
        let mut updates =
            if is_named { expand(theirs, own, "refs/heads/*", &tracking, true, prunes) } else { Vec::new() };
        let mut fetched = None;
        for refspec in refspecs {
            let forced = refspec.starts_with('+') || args.has("f force");
            let (source, target) = refspec.split_once(':').unwrap_or((refspec, ""));
            let source = source.trim_start_matches('+');
            if source.contains('*') {
                updates.extend(expand(theirs, own, source, target, forced, prunes));
                continue;
            }
            let found = ["refs/heads/", "refs/tags/", "refs/remotes/", ""]
                .iter()
                .find_map(|it| theirs.refs.get(&format!("{it}{source}")));
            let commit =
                found.copied().ok_or(if is_local && refspec.is_known() { Stop::Refused } else { Stop::Unknown })?;
            fetched = fetched.or(Some(commit));
            updates.extend((!target.is_empty()).then(|| Update {
                name: full_branch(target),
                commit: Some(commit),
                forced,
            }));
        }
        let may_move_head = args.has("u update-head-ok");
        refuse_if(!may_move_head && updates.iter().any(|update| own.checked_out(&update.name).is_some()))?;
        let outcome = for_all(&updates, |update| self.receive(self.at.repository, update, may_move_head))?;
        let fetched = fetched.or_else(|| self.resolve("@{u}"));
        self.checkout().pseudo_refs.extend(fetched.map(|commit| ("FETCH_HEAD", commit)));
        refuse_if(outcome.status.known() == Some(false))
    }
}

pub fn remote(git: &mut Git, args: &Args) -> Step<Outcome> {
    let repository = git.repository();
    let key = |name: &str| format!("remote.{name}.url");
    match args.operands.iter().map(Word::as_str).collect::<Vec<_>>()[..] {
        [] if args.options.is_empty() => return lines(repository.remote_names()),
        ["get-url", name] => return lines([repository.config.get(&key(name)).or_refuse()?.clone()]),
        [verb @ ("add" | "set-url"), name, url] => {
            refuse_if(repository.config.contains_key(&key(name)) == (verb == "add"))?;
            repository.config.insert(key(name), url.to_owned());
            repository.remotes.remove(name);
        }
        ["remove" | "rm", name] => {
            repository.config.remove(&key(name)).or_refuse()?;
            repository.remotes.remove(name);
            repository.refs.retain(|full, _| !full.starts_with(&format!("refs/remotes/{name}/")));
        }
        _ => {
            repository.incomplete |= matches!(verb(args), "rename" | "update" | "add");
            return Err(Stop::Unknown);
        }
    }
    done()
}
