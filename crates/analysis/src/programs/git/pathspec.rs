//! The paths that a command is limited to.

use std::collections::HashSet;
use std::path::Path;

use base::paths::with_slashes;
use gix::glob::wildmatch;
use gix::pathspec::{Defaults, MagicSignature, SearchMode};

use super::context::{Git, OrStop, Step};
use crate::model::{Args, HOLE, Word};
use crate::world::Links;
use crate::world::git::Tree;

/// With no pattern it matches everything.
#[derive(Default)]
pub struct Pathspec {
    included: Patterns,
    excluded: Patterns,
}

#[derive(Default)]
struct Patterns {
    /// Every pattern is also a plain name. `xargs` can hand over thousands.
    names: HashSet<String>,
    globs: Vec<(String, wildmatch::Mode)>,
}

/// `path` and each folder above it, the top last, as the empty name.
fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.rmatch_indices('/').map(|(at, _)| &path[..at])).chain([""])
}

fn glob_matches((glob, mode): &(String, wildmatch::Mode), path: &str) -> bool {
    let matches = |path: &str| wildmatch(glob.as_str().into(), path.into(), *mode);
    if mode.contains(wildmatch::Mode::IGNORE_CASE) { upwards(path).any(matches) } else { matches(path) }
}

impl Patterns {
    fn matches(&self, path: &str) -> bool {
        upwards(path).any(|name| self.names.contains(name)) || self.globs.iter().any(|glob| glob_matches(glob, path))
    }
}

impl Pathspec {
    pub fn matches(&self, path: &str) -> bool {
        (self.included.names.is_empty() || self.included.matches(path)) && !self.excluded.matches(path)
    }

    /// Whether `path` was given as it is, not through a folder or a wildcard.
    pub fn names(&self, path: &str) -> bool {
        self.included.names.contains(path)
    }

    pub fn may_match_below(&self, dir: &str) -> bool {
        let leads_there = |name: &String| name.strip_prefix(dir).is_some_and(|rest| rest.starts_with('/'));
        let may_lead_there = |(glob, mode): &(String, wildmatch::Mode)| {
            let fixed = glob.split(['*', '?', '[', '\\']).next().unwrap_or_default();
            mode.contains(wildmatch::Mode::IGNORE_CASE) || format!("{dir}/").starts_with(fixed)
        };
        self.matches(dir)
            || self.included.globs.iter().any(may_lead_there)
            || self.included.names.iter().any(leads_there)
    }

    pub fn select(&self, tree: &Tree) -> Vec<String> {
        tree.keys().filter(|path| self.matches(path)).cloned().collect()
    }

    /// Whether every pattern matches one of `paths`. Most commands do nothing at all otherwise.
    pub fn all_found<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> bool {
        let mut missing: HashSet<&str> = self.included.names.iter().map(String::as_str).collect();
        for path in paths {
            upwards(path).for_each(|name| _ = missing.remove(name));
            let globs = self.included.globs.iter().filter(|glob| glob_matches(glob, path));
            globs.for_each(|(glob, _)| _ = missing.remove(glob.as_str()));
        }
        missing.is_empty()
    }
}

impl Git<'_, '_> {
    /// The working directory from the top, with a closing slash unless it is the top.
    pub fn prefix(&mut self) -> Step<String> {
        let cwd = self.world.at(&self.globals.process.cwd, Links::Follow).path;
        let prefix = base::git::index_path(&self.top()?, &cwd).unwrap_or_default();
        Ok(if prefix.is_empty() { String::new() } else { format!("{prefix}/") })
    }

    /// `operands`, and those that `--pathspec-from-file` adds.
    pub fn path_operands(&mut self, args: &Args, operands: &[Word]) -> Vec<Word> {
        let listed = match args.value("pathspec-from-file") {
            None => Word::default(),
            Some(file) if file.as_str() == "-" => self.call.stdin.text.clone(),
            Some(file) => {
                let file = self.world.find(&self.globals.process, file, Links::Follow);
                self.world.read(&file).text
            }
        };
        let listed = listed.split(['\n', '\r', '\0']).filter(|line| !line.is_empty()).map(Word::from);
        operands.iter().cloned().chain(listed).collect()
    }

    /// An unknown stretch of a pattern matches anything, and makes the call vague.
    pub fn pathspec(&mut self, words: &[Word]) -> Step<Pathspec> {
        let top = self.top()?;
        let prefix = self.prefix()?;
        let mut pathspec = Pathspec::default();
        for word in words {
            self.vague |= !word.is_known();
            let text = word.replace(HOLE, "*");
            let text = with_slashes(&text);
            let literal = self.globals.literal_pathspecs && word.is_known();
            let mut pattern =
                gix::pathspec::parse(text.as_bytes(), Defaults { literal, ..Defaults::default() }).ok().or_refuse()?;
            pattern.normalize(Path::new(&prefix), &top).ok().or_refuse()?;
            let name = if pattern.always_matches() { String::new() } else { pattern.path().to_string() };
            let mut mode = wildmatch::Mode::empty();
            mode.set(wildmatch::Mode::IGNORE_CASE, pattern.signature.contains(MagicSignature::ICASE));
            mode.set(wildmatch::Mode::NO_MATCH_SLASH_LITERAL, pattern.search_mode == SearchMode::PathAwareGlob);
            let is_glob =
                name.contains(['*', '?', '[', '\\']) && pattern.search_mode != SearchMode::Literal && !literal;
            let patterns = if pattern.is_excluded() { &mut pathspec.excluded } else { &mut pathspec.included };
            if is_glob || mode.contains(wildmatch::Mode::IGNORE_CASE) {
                patterns.globs.push((name.clone(), mode));
            }
            patterns.names.insert(name);
        }
        Ok(pathspec)
    }

    /// For the commands that keep to the working directory unless they are given paths.
    pub fn pathspec_or_here(&mut self, words: &[Word]) -> Step<Pathspec> {
        if words.is_empty() { self.pathspec(&[".".into()]) } else { self.pathspec(words) }
    }
}
