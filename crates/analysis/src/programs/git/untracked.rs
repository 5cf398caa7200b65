//! Finds untracked and ignored files in the world, by the ignore files as the command has left them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::paths;
use base::replaceable::Replaceable;
use gix::glob::pattern::Case;
use gix::ignore::Search;
use gix::ignore::search::Ignore;

use super::context::{Git, OrStop, Step};
use super::pathspec::Pathspec;
use crate::world::git::Tree;
use crate::world::{Kind, Links, Place};

const SYNTAX: Ignore = Ignore { support_precious: false };

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    NotIgnored,
    Ignored,
}

#[derive(Default)]
pub struct Scan {
    pub wanted: Wanted,
    /// Leaves the ignore files unread, so that only `patterns` ignore anything.
    pub skips_ignore_files: bool,
    pub patterns: Vec<String>,
    /// A folder of which everything is wanted is given in place of its files.
    pub whole_folders: bool,
    /// Does not go into folders that have nothing tracked.
    pub skips_folders: bool,
    pub nested_repositories: bool,
    /// An ignored folder with nothing tracked is wanted as a whole, even if the pathspec names only a part of it.
    pub widens_to_ignored: bool,
}

pub struct Untracked {
    pub path: String,
    pub place: Place,
}

struct Walk<'a> {
    scan: &'a Scan,
    pathspec: &'a Pathspec,
    index: Rc<Tree>,
    rules: Rules,
    replaceable: Replaceable<'a>,
    found: Vec<Untracked>,
}

struct Rules {
    given: Search,
    from_files: Search,
    case: Case,
}

impl Rules {
    fn ignore(&self, path: &str, is_dir: bool) -> bool {
        let mut searches = [&self.given, &self.from_files].into_iter();
        let found = searches.find_map(|it| it.pattern_matching_relative_path(path.into(), Some(is_dir), self.case));
        found.is_some_and(|found| !found.pattern.is_negative())
    }
}

pub fn has_below(tree: &Tree, dir: &str) -> bool {
    let prefix = format!("{dir}/");
    tree.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
}

impl Git<'_, '_> {
    /// Sorted as a walk meets them.
    pub fn untracked(&mut self, pathspec: &Pathspec, scan: &Scan) -> Step<Vec<Untracked>> {
        let settings = self.world.settings;
        let request = self.world.request;
        let replaceable = Replaceable::new(&settings.overrides, &request.workspace, &request.process.user_dirs());
        let mut walk =
            Walk { scan, pathspec, index: self.index()?, rules: self.rules(scan), replaceable, found: Vec::new() };
        let top = self.world.at(&self.top()?, Links::Follow);
        self.walk(&mut walk, &top, "", false)?;
        Ok(walk.found)
    }

    pub fn is_ignored(&mut self, path: &str) -> Step<bool> {
        let mut rules = self.rules(&Scan::default());
        let top = self.top()?;
        let mut dir = "";
        for (end, _) in path.match_indices('/').chain([(path.len(), "")]) {
            self.read_rules(&mut rules, &top.join(dir).join(".gitignore"), dir);
            dir = &path[..end];
            if rules.ignore(dir, end < path.len()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn rules(&mut self, scan: &Scan) -> Rules {
        let case = if self.config_flag("core.ignoreCase") == Some(true) { Case::Fold } else { Case::Sensitive };
        let mut rules =
            Rules { given: Search::from_overrides(&scan.patterns, SYNTAX), from_files: Search::default(), case };
        if !scan.skips_ignore_files {
            let process = &self.globals.process;
            let home = PathBuf::from(process.home().0);
            let xdg = process.env.get("XDG_CONFIG_HOME").filter(|dir| dir.is_known() && !dir.is_empty());
            let default = xdg.map_or_else(|| home.join(".config"), |dir| dir.0.into()).join("git/ignore");
            let user = self.config("core.excludesFile").map_or(default, |file| paths::expand_home(&file, &home));
            for file in [user, self.repository().place.join("info/exclude")] {
                self.read_rules(&mut rules, &file, "");
            }
        }
        rules
    }

    /// The rules of `file` apply below `dir`, and win over those read before.
    fn read_rules(&mut self, rules: &mut Rules, file: &Path, dir: &str) {
        let file = self.world.at(file, Links::Follow);
        if file.kind == Kind::File {
            let text = self.world.read(&file).text;
            let root = Path::new("root");
            let source = root.join(dir).join(".gitignore");
            _ = rules.from_files.add_patterns_buffer(text.as_bytes(), source, Some(root), SYNTAX);
        }
    }

    /// Returns whether all that is in `dir` is wanted.
    fn walk(&mut self, walk: &mut Walk, dir: &Place, dir_path: &str, dir_ignored: bool) -> Step<bool> {
        self.store().in_time().or_unknown()?;
        let children = self.world.children(dir).or_unknown()?;
        let rule_count = walk.rules.from_files.patterns.len();
        if let Some(file) = children.iter().find(|it| !walk.scan.skips_ignore_files && it.path.ends_with(".gitignore"))
        {
            self.read_rules(&mut walk.rules, &file.path, dir_path);
        }
        let mut all = true;
        for place in children {
            let path =
                if dir_path.is_empty() { place.name().0 } else { format!("{dir_path}/{}", place.name().as_str()) };
            let is_tracked = walk.index.contains_key(&path);
            all &= !is_tracked && !place.path.ends_with(".git") && self.visit(walk, place, path, dir_ignored)?;
        }
        walk.rules.from_files.patterns.truncate(rule_count);
        Ok(all)
    }

    fn visit(&mut self, walk: &mut Walk, place: Place, path: String, dir_ignored: bool) -> Step<bool> {
        let scan = walk.scan;
        let ignored = dir_ignored || walk.rules.ignore(&path, place.kind == Kind::Dir);
        let widened = scan.widens_to_ignored && ignored && {
            let in_widened =
                dir_ignored && path.rsplit_once('/').is_some_and(|(parent, _)| !has_below(&walk.index, parent));
            in_widened || (place.kind == Kind::Dir && walk.pathspec.may_match_below(&path))
        };
        let mut wanted = ignored == (scan.wanted == Wanted::Ignored) && (widened || walk.pathspec.matches(&path));
        if place.kind == Kind::Dir {
            if (ignored && scan.wanted == Wanted::NotIgnored) || !(widened || walk.pathspec.may_match_below(&path)) {
                return Ok(false);
            }
            let has_tracked = has_below(&walk.index, &path);
            if !has_tracked && scan.skips_folders && (ignored || scan.wanted == Wanted::NotIgnored) {
                return Ok(false);
            }
            if !has_tracked && self.world.child(&place, ".git").exists() == Some(true) {
                wanted &= scan.nested_repositories;
            } else if has_tracked || !wanted || !scan.whole_folders || !walk.replaceable.is_tree(&place.path) {
                let start = walk.found.len();
                wanted &= self.walk(walk, &place, &path, ignored)? && !has_tracked && scan.whole_folders;
                if wanted {
                    walk.found.truncate(start);
                }
            }
        }
        if wanted {
            walk.found.push(Untracked { path, place });
        }
        Ok(wanted)
    }
}
