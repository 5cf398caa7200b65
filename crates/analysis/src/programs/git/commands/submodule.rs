//! `submodule`, and what other commands do to submodules.

use std::path::PathBuf;

use super::{Class, verb};
use crate::model::{Args, Outcome, Word};
use crate::programs::git::context::{Git, OrStop, Step, Stop, done, refuse_if};
use crate::programs::git::pathspec::Pathspec;
use crate::world::git::{Found, Handle, Head, Id, Mode, git_dir_at};

struct Submodule {
    path: String,
    /// The commit that the outer index has for it.
    commit: Id,
    at: Handle,
    top: PathBuf,
}

pub fn class(args: &Args) -> Class {
    match verb(args) {
        "" | "status" | "summary" => Class::Reads,
        "deinit" => Class::Discards,
        "foreach" => Class::Overwrites,
        "update" => Class::discards_if(args.has("f force"), Class::Switches),
        _ => Class::Writes,
    }
}

pub fn submodule(git: &mut Git, args: &Args) -> Step<Outcome> {
    if verb(args) == "foreach" {
        let after_verb = git.words.iter().skip_while(|word| word.as_str() != "foreach").skip(1);
        let words: Vec<&Word> = after_verb.skip_while(|word| word.starts_with('-')).collect();
        let code = match words[..] {
            [code] => code.0.clone(),
            _ => shlex::try_join(words.iter().map(|word| word.as_str())).ok().or_unknown()?,
        };
        git.for_each_submodule(&code, args.has("recursive"))?;
        return Ok(Outcome::unknown());
    }
    let paths = args.operands.get(1..).unwrap_or_default();
    let pathspec = git.pathspec(paths)?;
    match verb(args) {
        "update" if args.has("f force") => git.force_submodules(&pathspec, args.has("recursive"))?,
        "deinit" => {
            refuse_if(paths.is_empty() && !args.has("all"))?;
            for Submodule { path, .. } in git.submodules(&pathspec)? {
                refuse_if(!args.has("f force") && git.submodule_has_work(&path)?)?;
                git.empty_submodule(&path)?;
            }
        }
        _ => return Err(Stop::Unknown),
    }
    done()
}

impl Git<'_, '_> {
    /// Those that are checked out.
    fn submodules(&mut self, pathspec: &Pathspec) -> Step<Vec<Submodule>> {
        let mut found = Vec::new();
        for (path, entry) in
            self.index()?.iter().filter(|(path, it)| it.mode == Mode::Submodule && pathspec.matches(path))
        {
            if let Some((at, top)) = self.open_submodule(path)? {
                found.push(Submodule { path: path.clone(), commit: entry.id, at, top });
            }
        }
        Ok(found)
    }

    fn open_submodule(&mut self, path: &str) -> Step<Option<(Handle, PathBuf)>> {
        let dir = self.place(path)?;
        let dot_git = self.world.child(&dir, ".git");
        match git_dir_at(self.world, &dot_git) {
            Found::Checkout(at, _) => Ok(Some((at, dir.path))),
            Found::Nothing => Ok(None),
            Found::Unknown => Err(Stop::Unknown),
        }
    }

    pub fn submodule_has_work(&mut self, path: &str) -> Step<bool> {
        self.open_submodule(path)?.map_or(Ok(false), |(at, top)| self.within(at, Some(top)).has_work())
    }

    /// Removes its working files. Git keeps its history, in the outer git directory.
    pub fn empty_submodule(&mut self, path: &str) -> Step {
        let dir = self.place(path)?;
        let children = self.world.children(&dir).or_unknown()?;
        children.iter().filter(|child| !child.path.ends_with(".git")).for_each(|child| self.remove(child));
        Ok(())
    }

    fn for_each_submodule(&mut self, code: &str, recursive: bool) -> Step {
        let outer = Word::from(self.top()?.as_path());
        for Submodule { path, at, top, .. } in self.submodules(&Pathspec::default())? {
            let variables = [("name", &*path), ("sm_path", &path), ("path", &path), ("toplevel", &outer)];
            refuse_if(self.run_shell(code, top.clone(), &variables).status.known() == Some(false))?;
            if recursive {
                self.within(at, Some(top)).for_each_submodule(code, true)?;
            }
        }
        Ok(())
    }

    pub fn force_submodules_if_asked(&mut self, args: &Args) -> Step {
        let asked = args.last_of("recurse-submodules no-recurse-submodules").map(|it| it == "recurse-submodules");
        if asked.or(self.config_flag("submodule.recurse")) == Some(true) {
            self.force_submodules(&Pathspec::default(), true)?;
        }
        Ok(())
    }

    fn force_submodules(&mut self, pathspec: &Pathspec, recursive: bool) -> Step {
        for Submodule { commit, at, top, .. } in self.submodules(pathspec)? {
            let mut inner = self.within(at, Some(top));
            let tree = inner.tree(commit)?;
            inner.force_tree(tree)?;
            inner.point_head(Head::Detached(commit));
            if recursive {
                inner.force_submodules(&Pathspec::default(), true)?;
            }
        }
        Ok(())
    }
}
