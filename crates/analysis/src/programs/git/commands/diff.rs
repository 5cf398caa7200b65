//! Commands that take content out of git: patches, blobs, archives and bundles. What they print is a backup.

use std::rc::Rc;

use super::query::{change_letter, only_options, relative};
use super::{Class, lines};
use crate::model::{Args, Content, MAX_SCRIPT_BYTES, Node, Outcome, Output, Status, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if, unknown_unless};
use crate::programs::git::work_tree::{Change, apply_to, changes};
use crate::world::Links;
use crate::world::git::{Entry, Export, Id, Mode, Tree};

pub fn class(args: &Args) -> Class {
    match () {
        () if args.value("o output").is_some() => Class::Overwrites,
        () if args.has("quiet exit-code") => Class::Tests,
        () => Class::Reads,
    }
}

pub fn apply_class(args: &Args) -> Class {
    let otherwise = if args.has("R reverse") { Class::Overwrites } else { Class::Writes };
    if args.has("check stat numstat summary") && !args.has("apply") { Class::Reads } else { otherwise }
}

impl Git<'_, '_> {
    fn export(&mut self, carries: Vec<Node>, export: Export) -> Content {
        let file = Rc::new(Content::carrying(carries));
        self.store().exports.push((file.clone(), export));
        Content::carrying(vec![Node::File(file)])
    }

    pub fn patch(&mut self, before: &Tree, changes: Vec<Change>) -> Content {
        if changes.is_empty() {
            return Content::default();
        }
        let carries = changes.iter().filter_map(|(_, new)| Some(self.store().node((*new)?))).collect();
        let edits = changes.into_iter().map(|(path, new)| (before.get(&path).copied(), path, new));
        self.export(carries, Export::Patch(edits.map(|(old, path, new)| (path, old, new)).collect()))
    }

    fn print_or_write(&mut self, file: Option<&Word>, content: Content) -> Step<Outcome> {
        let Some(file) = file.filter(|file| file.as_str() != "-") else { return Ok(Outcome::printing(true, content)) };
        let file = self.world.find(&self.globals.process, file, Links::Follow);
        Ok(Outcome::quiet(self.world.write(&file, content)))
    }

    /// The two ends of `a..b` or `a...b`, or one commit.
    fn range(&mut self, text: &str) -> Option<Vec<Id>> {
        let mut end = |name: &str| self.resolve(if name.is_empty() { "HEAD" } else { name });
        match (text.split_once("..."), text.split_once("..")) {
            (Some((a, b)), _) => {
                let a = end(a)?;
                let b = end(b)?;
                Some(vec![self.store().merge_base(a, b)??, b])
            }
            (_, Some((a, b))) if text != ".." => Some(vec![end(a)?, end(b)?]),
            _ => Some(vec![self.resolve(text)?]),
        }
    }
}

pub fn diff(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(!args.has("no-index R"))?;
    let revisions = &args.operands[..args.separator.unwrap_or(args.operands.len())];
    let ranges: Vec<Vec<Id>> = revisions.iter().map_while(|text| git.range(text)).collect();
    let pathspec = git.pathspec(&args.operands[ranges.len()..])?;
    unknown_unless(!git.vague)?;
    let commits = ranges.concat();
    let before = match commits.first() {
        Some(commit) => git.tree(*commit)?,
        None if args.has("cached staged") => git.head_tree()?,
        None => git.index()?,
    };
    let mut after = match commits.get(1) {
        Some(commit) => git.tree(*commit)?.as_ref().clone(),
        None => git.index_copy()?,
    };
    if commits.len() < 2 && !args.has("cached staged") {
        apply_to(&mut after, git.unstaged(&pathspec)?);
    }
    let letter = |(path, new): &Change| change_letter(before.get(path), new.as_ref());
    let filter = args.value("diff-filter").map_or("", Word::as_str);
    let mut changed = changes(&before, &after);
    changed.retain(|change| {
        let excluded = filter.contains(letter(change).to_ascii_lowercase());
        pathspec.matches(&change.0) && !excluded && (filter.contains(letter(change)) || filter == filter.to_lowercase())
    });
    let status = Status::from(changed.is_empty() || !args.has("quiet exit-code"));
    let outcome = if args.has("name-only name-status") {
        let prefix = if args.has("relative") { git.prefix()? } else { String::new() };
        let label =
            |change: &Change| if args.has("name-status") { format!("{}\t", letter(change)) } else { String::new() };
        git.print_paths(
            args,
            changed.iter().map(|change| (label(change), relative(&change.0, &prefix))).collect(),
            false,
        )?
    } else {
        // Without `--binary`, a patch says only that a binary file differs.
        changed.retain(|(_, new)| args.has("binary") || new.is_none_or(|new| !is_binary(git, new)));
        let summarises = args.has("quiet stat shortstat numstat summary raw check") && !args.has("p patch");
        let content = if summarises { Content::unknown() } else { git.patch(&before, changed) };
        git.print_or_write(args.value("output"), content)?
    };
    Ok(Outcome { status, ..outcome })
}

fn is_binary(git: &mut Git, entry: Entry) -> bool {
    let Some(Node::Disk(original)) = git.store().made_node(entry.id) else { return false };
    git.world.disk.read(&original, MAX_SCRIPT_BYTES).is_none_or(|bytes| bytes.contains(&0))
}

/// Applies the patches that the command itself made. Any other only edits files.
pub fn apply(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(git.class != Class::Reads && !args.has("cached"))?;
    let mut carried = git.call.stdin.carries.to_vec();
    for name in &args.operands {
        let file = git.world.find(&git.globals.process, name, Links::Follow);
        carried.extend(git.world.read(&file).carries);
    }
    let is_carried = |file| carried.iter().any(|node| matches!(node, Node::File(it) if Rc::ptr_eq(it, file)));
    let edits = git.store().exports.iter().find_map(|(file, export)| match export {
        Export::Patch(edits) if is_carried(file) => Some(edits.clone()),
        _ => None,
    });
    let mut files = Vec::new();
    for (path, old, new) in edits.or_unknown()? {
        let (old, new) = if args.has("R reverse") { (new, old) } else { (old, new) };
        let base = Tree::from_iter(old.map(|it| (path.clone(), it)));
        let result = Tree::from_iter(new.map(|it| (path.clone(), it)));
        let present = match old {
            Some(old) if git.is_current(&path, old)? == Some(true) => base.clone(),
            _ => Tree::from_iter(git.stage(&path)?.map(|entry| (path, entry))),
        };
        files.extend(git.merge_trees(&base, &present, &result));
    }
    git.write_files(&files)?;
    done()
}

/// `REV:path`, or a commit as a patch.
pub fn show(git: &mut Git, args: &Args) -> Step<Outcome> {
    only_options(args, "p patch binary")?;
    let name = args.operands.last().map_or("HEAD", Word::as_str);
    let Some((revision, path)) = name.split_once(':') else {
        unknown_unless(git.call.output == Output::Stored)?;
        let commit = git.resolve(name).or_unknown()?;
        let before = git.parent_tree(commit)?;
        let after = git.tree(commit)?;
        return Ok(Outcome::printing(true, git.patch(&before, changes(&before, &after))));
    };
    let tree = if revision.is_empty() { git.index()? } else { git.require(revision).and_then(|it| git.tree(it))? };
    let path = match path.strip_prefix("./") {
        Some(path) => git.prefix()? + path,
        None => path.to_owned(),
    };
    let node = git.store().node(*tree.get(&path).or_unknown()?);
    let text = if let Node::File(content) = &node { content.text.clone() } else { Word::unknown() };
    Ok(Outcome::printing(true, Content { text, carries: vec![node].into() }))
}

pub fn archive(git: &mut Git, args: &Args) -> Step<Outcome> {
    let (revision, paths) = args.operands.split_first().or_refuse()?;
    let commit = git.require(revision)?;
    let pathspec = git.pathspec(paths)?;
    let tree = git.tree(commit)?;
    let files = tree.iter().filter(|(path, entry)| entry.mode == Mode::File && pathspec.matches(path));
    let content = Content::carrying(files.map(|(_, entry)| git.store().node(*entry)).collect::<Vec<_>>());
    git.print_or_write(args.value("o output"), content)
}

pub fn bundle(git: &mut Git, args: &Args) -> Step<Outcome> {
    let [_, file, revisions @ ..] = &args.operands[..] else { return Err(Stop::Unknown) };
    unknown_unless(git.class != Class::Reads)?;
    let mut commits: Vec<Id> = revisions.iter().filter_map(|text| git.range(text)?.pop()).collect();
    for (option, prefix) in [("all", "refs/"), ("branches", "refs/heads/"), ("tags", "refs/tags/")] {
        commits.extend(git.repository().refs_in(prefix).into_iter().map(|(_, id)| id).filter(|_| args.has(option)));
    }
    // Of the stashes, only the newest has a ref.
    commits.extend(git.repository().stashes.first().filter(|_| args.has("all")));
    refuse_if(commits.is_empty())?;
    let content = git.export(Vec::new(), Export::Bundle(commits));
    git.print_or_write(Some(file), content)
}

pub fn format_patch(git: &mut Git, args: &Args) -> Step<Outcome> {
    let head = git.head().or_refuse()?;
    let count: Option<usize> = git.words.iter().find_map(|word| word.strip_prefix('-')?.parse().ok());
    let named = args.operands.first().map(|text| git.range(text).or_unknown()).transpose()?.unwrap_or_default();
    let (base, tip) = match (count, &named[..]) {
        (Some(count), _) => {
            let tip = named.last().copied().unwrap_or(head);
            (git.resolve(&format!("{tip}~{count}")), tip)
        }
        (None, [base]) => (Some(*base), head),
        (None, [base, tip]) => (Some(*base), *tip),
        _ => return lines([]),
    };
    let before = git.tree(base)?;
    let after = git.tree(tip)?;
    let content = git.patch(&before, changes(&before, &after));
    let folder = args.value("o output-directory").map_or(".", Word::as_str);
    let file = Word(format!("{folder}/0001-{}.patch", git.world.fresh_name()));
    if args.has("stdout") {
        return Ok(Outcome::printing(true, content));
    }
    let file = git.world.find(&git.globals.process, &file, Links::Keep);
    Ok(Outcome::printing(git.world.replace(&file, Node::File(Rc::new(content))), Word::unknown()))
}
