//! What a revision names, given what the command has done so far.

use super::commands::Class;
use super::context::{Git, OrStop, Step, Stop};
use crate::model::{HOLE, Word};
use crate::world::git::{Head, Id, is_made};

const REF_PREFIXES: [&str; 5] = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];

impl Git<'_, '_> {
    pub fn resolve(&mut self, revision: &str) -> Option<Id> {
        let after_braces = revision.find("@{").and_then(|_| revision.find('}')).unwrap_or(0);
        let end = revision[after_braces..].find(['~', '^']).map_or(revision.len(), |at| at + after_braces);
        let mut commit = self.resolve_name(&revision[..end])?;
        let mut steps = &revision[end..];
        while let Some(step) = steps.chars().next() {
            if let Some(peel) = steps.strip_prefix("^{") {
                steps = peel.split_once('}').filter(|(kind, _)| !kind.starts_with('/'))?.1;
                continue;
            }
            let rest = steps.strip_prefix(['~', '^'])?;
            steps = rest.trim_start_matches(|character: char| character.is_ascii_digit());
            let count: usize = rest[..rest.len() - steps.len()].parse().unwrap_or(1);
            if step == '~' {
                commit = (0..count).try_fold(commit, |commit, _| self.store().parents(commit).first().copied())?;
            } else if count > 0 {
                commit = *self.store().parents(commit).get(count - 1)?;
            }
        }
        Some(commit)
    }

    /// A revision that git needs. One that we cannot know is no reason to think that git would refuse.
    pub fn require(&mut self, revision: &str) -> Step<Id> {
        let unknowable = revision.contains(HOLE) || self.repository().incomplete;
        self.resolve(revision).ok_or(if unknowable { Stop::Unknown } else { Stop::Refused })
    }

    /// Where a reset or a forced checkout goes. If that is unknown, local changes are still certain to be lost.
    pub fn destination(&mut self, revision: &str) -> Step<Id> {
        match self.require(revision) {
            Err(stop) if self.class == Class::Discards && (stop == Stop::Unknown || self.world.ran_unknown) => {
                super::doubt_discard(self.world, &Word::join(&self.call.words[1..], " ").to_string());
                self.head().or_unknown()
            }
            other => other,
        }
    }

    pub fn full_name(&mut self, name: &str) -> Option<String> {
        let refs = &self.repository().refs;
        REF_PREFIXES.iter().map(|prefix| format!("{prefix}{name}")).find(|full| refs.contains_key(full))
    }

    /// The full name of the ref that a branch follows, whether or not that still exists.
    pub fn upstream(&mut self, branch: &str) -> Option<String> {
        let remote = self.config(&format!("branch.{branch}.remote"))?;
        let merge = self.config(&format!("branch.{branch}.merge"))?;
        Some(if remote == "." {
            merge
        } else {
            format!("refs/remotes/{remote}/{}", merge.strip_prefix("refs/heads/")?)
        })
    }

    pub fn set_upstream(&mut self, branch: &str, remote: &str, theirs: &str) {
        let config = &mut self.repository().config;
        config.insert(format!("branch.{branch}.remote"), remote.to_owned());
        config.insert(format!("branch.{branch}.merge"), format!("refs/heads/{theirs}"));
    }

    /// Where `-` leads back to.
    pub fn previous_head(&mut self) -> Option<Head> {
        if let Some(previous) = self.checkout().previous.clone() {
            return Some(previous);
        }
        let log = self.real_file("logs/HEAD")?;
        let name =
            log.lines().rev().find_map(|line| line.split_once("\tcheckout: moving from ")?.1.split(' ').next())?;
        let branch = format!("refs/heads/{name}");
        if self.repository().refs.contains_key(&branch) {
            Some(Head::Branch(branch))
        } else {
            self.resolve(name).map(Head::Detached)
        }
    }

    fn resolve_name(&mut self, name: &str) -> Option<Id> {
        let (base, selector) = name.strip_suffix('}').and_then(|name| name.split_once("@{")).unwrap_or((name, ""));
        let number: Option<usize> = if selector.is_empty() { Some(0) } else { selector.parse().ok() };
        match (base, selector.to_lowercase().as_str(), number) {
            ("HEAD" | "@", _, Some(0)) | ("", "0", _) => self.head(),
            ("stash" | "refs/stash", _, Some(number)) => self.repository().stashes.get(number).copied(),
            ("-", "", _) | ("", "-1", _) => self.previous_head().and_then(|head| self.repository().commit_of(&head)),
            (_, "u" | "upstream" | "push", _) => {
                let branch = if matches!(base, "" | "HEAD" | "@") { self.branch()? } else { base.to_owned() };
                let upstream = self.upstream(&branch)?;
                self.repository().refs.get(&upstream).copied()
            }
            ("HEAD" | "", _, Some(number @ 1..)) => {
                let log = self.checkout().head_log.clone();
                match log.len().checked_sub(number) {
                    Some(at) => Some(log[at]),
                    None => self.resolve_on_disk(&format!("{base}@{{{}}}", number - log.len())),
                }
            }
            (_, "", _) => self.resolve_plain(name),
            _ => self.resolve_on_disk(name),
        }
    }

    fn resolve_plain(&mut self, name: &str) -> Option<Id> {
        if let Some(commit) = self.checkout().pseudo_refs.get(name) {
            return Some(*commit);
        }
        if let Some(full) = self.full_name(name) {
            return self.repository().refs.get(&full).copied();
        }
        let whole = Id::from_hex(name.as_bytes()).ok();
        if whole.is_some_and(|id| is_made(id) || self.store().commit(id).is_some()) {
            return whole;
        }
        // Any other ref that the disk has, the command has deleted.
        let is_id = name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_symbolic = name.ends_with("HEAD") || self.repository().remote_names().iter().any(|it| it == name);
        (is_id || is_symbolic || name.starts_with(":/")).then(|| self.resolve_on_disk(name))?
    }

    fn resolve_on_disk(&mut self, revision: &str) -> Option<Id> {
        self.checkout().real.as_ref()?.opened.resolve(revision)
    }
}
