//! `reset`, and the plumbing that does the same.

use super::Class;
use crate::model::{Args, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, done, refuse_if, unknown_unless};
use crate::programs::git::work_tree::{Change, apply_to, changes};
use crate::world::git::{Flag, Id};

const MODES: &str = "soft mixed hard merge keep";

pub fn class(args: &Args) -> Class {
    Class::discards_if(matches!(args.last_of(MODES), Some("hard" | "merge" | "keep")), Class::Writes)
}

pub fn reset(git: &mut Git, args: &Args) -> Step<Outcome> {
    let mode = args.last_of(MODES).unwrap_or("mixed");
    let first = args.operands.first().filter(|_| args.separator != Some(0));
    let names_revision =
        first.is_some_and(|first| mode != "mixed" || args.separator.is_some() || git.resolve(first).is_some());
    let (revision, paths) = args.operands.split_at(usize::from(names_revision));
    let paths = git.path_operands(args, paths);
    refuse_if(mode != "mixed" && !paths.is_empty())?;
    let target = match revision.first() {
        Some(revision) => Some(git.destination(revision)?),
        None => git.head(),
    };
    match mode {
        "soft" => {}
        "hard" => {
            let tree = git.tree(target)?;
            git.force_tree(tree)?;
            git.force_submodules_if_asked(args)?;
        }
        "merge" => git.reset_merge(target)?,
        _ if args.has("p patch") => return done(),
        _ => {
            let tree = git.tree(target)?;
            let pathspec = git.pathspec(&paths)?;
            if mode == "keep" {
                git.switch_tree(&tree)?;
            }
            let mut index = git.index_copy()?;
            let unstaged = changes(&index, &tree).into_iter().filter(|(path, _)| pathspec.matches(path));
            apply_to(&mut index, unstaged);
            git.set_index(index);
        }
    }
    if let Some(target) = target.filter(|_| paths.is_empty()) {
        git.jump(target);
    }
    done()
}

impl Git<'_, '_> {
    /// Drops staged changes and conflicts, from the files too, and keeps other changes. An abort does this.
    pub fn reset_merge(&mut self, target: Option<Id>) -> Step {
        let index = self.index()?;
        let needed = changes(&index, &*self.tree(target)?);
        let is_merged = |(path, _): &&Change| index.get(path).is_none_or(|entry| entry.flag != Flag::Unmerged);
        self.check_overwrites(&needed.iter().filter(is_merged).cloned().collect::<Vec<_>>())?;
        self.apply(needed)
    }
}

pub fn read_tree(git: &mut Git, args: &Args) -> Step<Outcome> {
    unknown_unless(!args.has("prefix n dry-run"))?;
    let source = if args.has("empty") { None } else { Some(git.destination(args.operands.last().or_refuse()?)?) };
    let tree = git.tree(source)?;
    match (args.has("u"), args.has("reset")) {
        (true, true) => git.force_tree(tree)?,
        (true, false) => git.switch_tree(&tree)?,
        (false, _) => git.set_index(tree),
    }
    done()
}

pub fn checkout_index(git: &mut Git, args: &Args) -> Step<Outcome> {
    let mut paths = args.operands.clone();
    if args.has("stdin") {
        paths.extend(git.call.stdin.text.split(['\n', '\0']).filter(|line| !line.is_empty()).map(Word::from));
    }
    if paths.is_empty() && !args.has("a all") {
        return done();
    }
    let pathspec = git.pathspec_or_here(&paths)?;
    let index = git.index()?;
    let prefix = args.value("prefix").map_or("", Word::as_str);
    let (folder, start) = prefix.split_at(prefix.rfind('/').map_or(0, |at| at + 1));
    let top = base::paths::real(&git.top()?.join(folder));
    let mut export = git.within(git.at, Some(top));
    let mut files = Vec::new();
    for path in pathspec.select(&index) {
        let name = format!("{start}{path}");
        if args.has("f force") || export.working(&name)?.is_none() {
            files.push((name, Some(index[&path])));
        }
    }
    export.write_files(&files)?;
    done()
}
