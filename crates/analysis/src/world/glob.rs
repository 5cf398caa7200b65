//! Expands a wildcard path against the world.

use super::{Kind, Links, Place, World};
use crate::model::pattern::Pattern;
use crate::model::{HOLE, MAX_NESTING, Process, Word};

const MAX_MATCHES: usize = 200_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct GlobOptions {
    /// Wildcards match names that start with a dot.
    pub dotfiles: bool,
    /// `**` matches any number of folders.
    pub globstar: bool,
    pub ignore_case: bool,
}

impl World<'_> {
    /// The matches of a [`Pattern`] with `/` between its parts, spelt as the pattern is and sorted. Where a folder
    /// cannot be listed, its matches are one word with a hole.
    pub fn glob(&mut self, process: &Process, pattern: &str, options: GlobOptions) -> Vec<Word> {
        let parts: Vec<&str> = pattern.split('/').collect();
        let mut found = vec![String::new()];
        for (index, part) in parts.iter().enumerate() {
            let last = index + 1 == parts.len();
            if index == MAX_NESTING {
                return vec![Word::unknown()];
            }
            let slash = if last { "" } else { "/" };
            let wildcard = Pattern::new(part).ignoring_case(options.ignore_case);
            if let Some(name) = wildcard.literal() {
                found.iter_mut().for_each(|prefix| prefix.extend([name.as_str(), slash]));
                if last {
                    found.retain(|path| self.find(process, path, Links::Keep).exists() != Some(false));
                }
                continue;
            }
            let mut next = Vec::new();
            for prefix in &found {
                let dir = self.find(process, if prefix.is_empty() { "." } else { prefix }, Links::Follow);
                if last && *part == "*" {
                    self.note_sweep(&dir);
                }
                let names = match *part {
                    "**" if options.globstar => self.names_at_any_depth(&dir, last, options),
                    _ if part.contains(HOLE) => None,
                    _ => self.names_matching(&dir, &wildcard, last, options),
                };
                match names.filter(|names| next.len() + names.len() <= MAX_MATCHES) {
                    Some(names) => next.extend(names.iter().map(|name| format!("{prefix}{name}"))),
                    None => next.push(format!("{prefix}{HOLE}{slash}")),
                }
            }
            found = next;
        }
        found.sort();
        found.into_iter().map(Word).collect()
    }

    fn names_matching(
        &mut self,
        dir: &Place,
        wildcard: &Pattern,
        last: bool,
        options: GlobOptions,
    ) -> Option<Vec<String>> {
        let mut names = Vec::new();
        for child in self.children(dir)? {
            let name = child.name();
            if (options.dotfiles || wildcard.starts_with_dot() || !name.starts_with('.')) && wildcard.matches(&name) {
                // A name that is not Unicode cannot be looked up again by its text.
                let name = name.replace(char::REPLACEMENT_CHARACTER, &HOLE.to_string());
                if last {
                    names.push(name);
                } else if self.follow(&child).kind == Kind::Dir {
                    names.push(name + "/");
                }
            }
        }
        Some(names)
    }

    fn names_at_any_depth(&mut self, dir: &Place, last: bool, options: GlobOptions) -> Option<Vec<String>> {
        let mut names = if last { Vec::new() } else { vec![String::new()] };
        let mut pending = vec![(String::new(), dir.clone())];
        while let Some((prefix, dir)) = pending.pop() {
            for child in self.children(&dir)? {
                let name = format!("{prefix}{}", child.name().as_str());
                if !options.dotfiles && child.name().starts_with('.') {
                    continue;
                }
                if last {
                    names.push(name.clone());
                }
                if child.kind == Kind::Dir {
                    names.extend((!last).then(|| format!("{name}/")));
                    pending.push((name + "/", child));
                }
            }
        }
        Some(names)
    }
}
