//! Lists of refs, for the commands that loop over them.

use gix::glob::wildmatch;

use super::lines;
use crate::model::{Args, HOLE, Outcome, Word};
use crate::programs::git::context::{Git, Step, Stop, refuse_if, unknown_unless};
use crate::world::git::{Head, Id, short_name};

fn matches_any(patterns: &[Word], name: &str) -> bool {
    let matches = |pattern: &Word| wildmatch(pattern.as_str().into(), name.into(), wildmatch::Mode::empty());
    patterns.is_empty() || patterns.iter().any(matches)
}

pub fn branches(git: &mut Git, args: &Args) -> Step<Outcome> {
    if args.has("show-current") {
        return lines(git.branch());
    }
    let local = !args.has("r remotes");
    let remote = args.has("r remotes a all");
    let refs = git.listed_refs(args, |name| {
        ((local && name.starts_with("refs/heads/")) || (remote && name.starts_with("refs/remotes/")))
            && matches_any(&args.operands, short_name(name))
    })?;
    let verbose = args.has("v verbose");
    let describe = |(name, id): (String, Id)| {
        if let Some(format) = args.value("format") {
            return git.format_ref(format, &name, id);
        }
        let mark = match git.repository().checked_out(&name) {
            Some(checkout) if checkout == git.at.checkout => '*',
            Some(_) => '+',
            None => ' ',
        };
        let shown = if args.has("a all") && name.starts_with("refs/remotes/") { &name[5..] } else { short_name(&name) };
        let upstream = git.upstream(shown).map(|upstream| {
            let gone = if git.repository().refs.contains_key(&upstream) { "" } else { ": gone" };
            format!(" [{}{gone}]", short_name(&upstream))
        });
        let details = verbose
            .then(|| format!(" {}{} {}", id.to_hex_with_len(7), upstream.unwrap_or_default(), git.store().subject(id)));
        format!("{mark} {shown}{}", details.unwrap_or_default())
    };
    lines(refs.into_iter().map(describe))
}

pub fn tags(git: &mut Git, args: &Args) -> Step<Outcome> {
    let refs =
        git.listed_refs(args, |name| name.starts_with("refs/tags/") && matches_any(&args.operands, short_name(name)))?;
    let format = args.value("format").map_or("%(refname:short)", Word::as_str);
    lines(refs.into_iter().map(|(name, id)| git.format_ref(format, &name, id)))
}

pub fn for_each_ref(git: &mut Git, args: &Args) -> Step<Outcome> {
    let is_below = |name: &str, folder: &Word| name.starts_with(&format!("{}/", folder.trim_end_matches('/')));
    let refs = git.listed_refs(args, |name| {
        matches_any(&args.operands, name) || args.operands.iter().any(|folder| is_below(name, folder))
    })?;
    let format = args.value("format").map_or("%(objectname) commit\t%(refname)", Word::as_str);
    let count = args.value("count").and_then(|count| count.parse().ok()).unwrap_or(usize::MAX);
    lines(refs.into_iter().take(count).map(|(name, id)| git.format_ref(format, &name, id)))
}

pub fn show_ref(git: &mut Git, args: &Args) -> Step<Outcome> {
    let is_named =
        |name: &str| args.operands.iter().any(|it| name == it.as_str() || name.ends_with(&format!("/{}", it.as_str())));
    let kinds = [("heads branches", "refs/heads/"), ("tags", "refs/tags/")]
        .map(|(option, prefix)| args.has(option).then_some(prefix));
    let refs = git.listed_refs(args, |name| {
        (args.operands.is_empty() || is_named(name))
            && (kinds == [None; 2] || kinds.iter().flatten().any(|prefix| name.starts_with(prefix)))
    })?;
    refuse_if(refs.is_empty())?;
    lines(refs.into_iter().map(|(name, id)| format!("{id} {name}")))
}

impl Git<'_, '_> {
    fn listed_refs(&mut self, args: &Args, wanted: impl Fn(&str) -> bool) -> Step<Vec<(String, Id)>> {
        unknown_unless(args.operands.iter().all(Word::is_known))?;
        let mut refs = self.repository().refs_in("");
        refs.retain(|(name, _)| wanted(name));
        for (option, value) in &args.options {
            let test = option.trim_start_matches("no-");
            if !matches!(test, "merged" | "contains" | "points-at") {
                continue;
            }
            // The commit is optional, so what was taken for it may be the next option.
            unknown_unless(value.as_ref().is_none_or(|value| !value.starts_with('-')))?;
            let commit = self.require(value.as_ref().map_or("HEAD", Word::as_str))?;
            let mut kept = Vec::new();
            for (name, id) in refs {
                let holds = match test {
                    "merged" => self.is_ancestor(id, commit)?,
                    "contains" => self.is_ancestor(commit, id)?,
                    _ => id == commit,
                };
                kept.extend((holds == (test == option)).then_some((name, id)));
            }
            refs = kept;
        }
        if let Some(key) = args.value("sort") {
            let sign = if key.starts_with('-') { -1 } else { 1 };
            match key.trim_start_matches('-') {
                "refname" if sign < 0 => refs.reverse(),
                "refname" => {}
                "committerdate" => refs.sort_by_cached_key(|(_, id)| self.store().commit(*id).map(|it| it.time * sign)),
                _ => return Err(Stop::Unknown),
            }
        }
        Ok(refs)
    }

    fn format_ref(&mut self, format: &str, name: &str, id: Id) -> String {
        let mut pieces = format.split("%(");
        let mut line = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (atom, rest) = piece.split_once(')').unwrap_or((piece, ""));
            let upstream = self.upstream(short_name(name)).unwrap_or_default();
            let stripped = atom
                .strip_prefix("refname:")
                .and_then(|how| how.trim_start_matches('l').strip_prefix("strip=")?.parse().ok());
            line += &match (atom, stripped) {
                (_, Some(count)) => name.split('/').skip(count).collect::<Vec<_>>().join("/"),
                ("refname", _) => name.to_owned(),
                ("refname:short", _) => short_name(name).to_owned(),
                ("objectname" | "objectname:short", _) => id.to_string(),
                ("upstream", _) => upstream,
                ("upstream:short", _) => short_name(&upstream).to_owned(),
                ("upstream:track", _) if upstream.is_empty() || self.resolve(&upstream) == Some(id) => String::new(),
                ("upstream:track", _) => self.tracking(&upstream, id).unwrap_or(HOLE.into()),
                ("HEAD", _) => if self.checkout().head == Head::Branch(name.to_owned()) { "*" } else { " " }.into(),
                _ => HOLE.into(),
            };
            line += rest;
        }
        line
    }

    fn tracking(&mut self, upstream: &str, own: Id) -> Option<String> {
        let Some(theirs) = self.resolve(upstream) else { return Some("[gone]".into()) };
        let counts =
            [("ahead", self.store().only_in(&[own], &[theirs])?), ("behind", self.store().only_in(&[theirs], &[own])?)];
        let parts =
            counts.iter().filter(|(_, commits)| !commits.is_empty()).map(|(word, it)| format!("{word} {}", it.len()));
        Some(format!("[{}]", parts.collect::<Vec<_>>().join(", ")))
    }
}
