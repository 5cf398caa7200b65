//! `init`, `clone` and `config`, which need no repository to start with.

use std::rc::Rc;

use super::{Class, lines, verb};
use crate::model::{Args, Content, Invocation, Node, Outcome, Word};
use crate::programs::git::Globals;
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if, unknown_unless};
use crate::world::git::{Checkout, Found, Handle, Head, Repositories, Repository, Source, config_key, repository_at};
use crate::world::{Kind, Links, Place, World, git};

pub const CLONE_OPTIONS: &str = "b branch o origin depth c config j jobs reference template filter u upload-pack";

/// Puts a new, empty repository in the folder `dir`.
fn create(world: &mut World, dir: &Place, bare: bool, branch: &str) -> Handle {
    let git_dir = if bare { dir.path.clone() } else { dir.path.join(".git") };
    let marker = Rc::new(Content::unknown());
    let objects = world.at(&git_dir.join("objects"), Links::Keep);
    world.make_dir(&objects);
    let head = world.at(&git_dir.join("HEAD"), Links::Keep);
    world.replace(&head, Node::File(marker.clone()));
    let mut repository = Repository::new(Source::Made(marker), git_dir);
    let work_tree = (!bare).then(|| dir.path.clone());
    repository.checkouts.push(Checkout::new(work_tree, Head::Branch(format!("refs/heads/{branch}"))));
    Handle { repository: world.repositories.add(repository), checkout: 0 }
}

pub fn init(world: &mut World, globals: &Globals, args: &Args) -> Step<Outcome> {
    let dir = world.find(&globals.process, args.operands.first().map_or(".", Word::as_str), Links::Follow);
    let existing = world.child(&dir, if args.has("bare") { "HEAD" } else { ".git" });
    if !existing.exists().or_unknown()? {
        let config = git::global_config();
        let default = config.get("init.defaultbranch").map_or("master", String::as_str);
        create(world, &dir, args.has("bare"), args.value("b initial-branch").map_or(default, Word::as_str));
    }
    done()
}

pub fn clone(world: &mut World, globals: &Globals, args: &Args) -> Step<Outcome> {
    Repositories::budget(world);
    let url = args.operands.first().or_refuse()?;
    let bare = args.has("bare mirror");
    let project = url.trim_end_matches(['/', '\\']).trim_end_matches(".git").trim_end_matches(['/', '\\']);
    let project = project.rsplit(['/', '\\', ':']).next().unwrap_or_default();
    let implied = format!("{project}{}", if bare { ".git" } else { "" });
    let dir = world.find(&globals.process, args.operands.get(1).map_or(&implied, Word::as_str), Links::Follow);
    refuse_if(dir.kind == Kind::File || !world.children(&dir).or_unknown()?.is_empty())?;
    let path = world.find(&globals.process, url.trim_start_matches("file://"), Links::Follow);
    let source = (path.kind != Kind::Unknown).then(|| repository_at(world, &path.path)).flatten();
    let at = create(world, &dir, bare, "main");
    let origin = args.value("o origin").map_or("origin", Word::as_str);
    let Some(source) = source else {
        world.ran_unknown = true;
        world.repositories.all[at.repository].incomplete = true;
        return Err(Stop::Unknown);
    };
    let theirs = world.repositories.all[source].clone();
    let head = args
        .value("b branch")
        .map_or(theirs.checkouts[0].head.clone(), |it| Head::Branch(format!("refs/heads/{}", it.as_str())));
    let commit = theirs.commit_of(&head);
    let own = &mut world.repositories.all[at.repository];
    own.config.insert(format!("remote.{origin}.url"), path.word().0);
    own.remotes.insert(origin.to_owned(), source);
    own.checkouts[0].head = head.clone();
    // A shallow clone has one branch.
    let has_all_branches = !args.has("single-branch depth");
    for (name, id) in &theirs.refs {
        let is_head = head == Head::Branch(name.clone());
        if args.has("mirror") || is_head || name.starts_with("refs/tags/") || (bare && name.starts_with("refs/heads/"))
        {
            own.refs.insert(name.clone(), *id);
        }
        if let Some(branch) = name.strip_prefix("refs/heads/").filter(|_| !bare && (is_head || has_all_branches)) {
            own.refs.insert(format!("refs/remotes/{origin}/{branch}"), *id);
        }
    }
    own.stashes.extend(theirs.stashes.first().filter(|_| args.has("mirror")));
    let call = Invocation::new(vec!["git".into()], &globals.process);
    let mut git =
        Git { world, call: &call, globals, words: &[], at, top: Some(dir.path), class: Class::Writes, vague: false };
    if let Some(branch) = git.branch() {
        git.set_upstream(&branch, origin, &branch);
    }
    if !bare && !args.has("n no-checkout") {
        let tree = git.tree(commit)?;
        git.force_tree(tree)?;
    }
    done()
}

pub fn config_class(args: &Args) -> Class {
    let reads = args.has("get get-all get-regexp l list") || matches!(verb(args), "get" | "list");
    if reads || (args.operands.len() < 2 && !args.has("unset unset-all remove-section e edit")) {
        Class::Reads
    } else {
        Class::Writes
    }
}

pub fn config(world: &mut World, globals: &Globals, args: &Args) -> Step<Outcome> {
    unknown_unless(!args.has("f file get-regexp get-all l list"))?;
    let operands = &args.operands[usize::from(matches!(verb(args), "get" | "set"))..];
    let key = config_key(operands.first().or_unknown()?);
    let config = match (!args.has("global system")).then(|| globals.locate(world)) {
        None => &mut world.repositories.global_config,
        Some(Found::Checkout(at, _)) => &mut world.repositories.all[at.repository].config,
        Some(_) => return Err(Stop::Unknown),
    };
    match operands.get(1) {
        _ if args.has("unset unset-all") => config.remove(&key),
        Some(value) if !args.has("get") => config.insert(key, value.0.clone()),
        _ => return lines([config.get(&key).or_unknown()?.clone()]),
    };
    done()
}
