//! `rsync`, which overwrites what differs and, with `--delete`, removes what the source lacks.

use super::inspect::basename;
use crate::model::pattern::Pattern;
use crate::model::{Args, DoubtKind, EffectKind, Invocation, Outcome, Status, Word};
use crate::world::{Kind, Links, Place, World};

const VALUED: &str = "e f T B rsh filter exclude include exclude-from include-from files-from backup-dir suffix link-dest \
    chmod chown bwlimit timeout port max-size min-size log-file temp-dir rsync-path partial-dir";
const DELETES: &str = "delete del delete-before delete-during delete-delay delete-after delete-excluded";

struct Sync<'a> {
    args: &'a Args,
    /// In order, each with whether it includes. The first match decides.
    filters: Vec<(bool, String)>,
}

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let args = (program == "rsync").then(|| Args::parse(call.args(), VALUED))?;
    let (target, sources) = args.operands.split_last()?;
    if args.has("n dry-run list-only") || sources.is_empty() {
        return Some(Outcome::unknown());
    }
    if let Some(host) = remote_host(target) {
        world.note_effect(EffectKind::Remote, target.clone());
        if args.has(DELETES) || !args.has("ignore-existing b backup") {
            let reason = text!(analysis::rsync_remote, host = base::messages::one_line(host));
            let deletes = args.has(DELETES) && !args.has("b backup");
            let raise = if deletes { World::doubt_certain } else { World::doubt_with_advice };
            raise(world, DoubtKind::Remote, reason, Some(text!(analysis::rsync_safer)));
        }
        return Some(Outcome::unknown());
    }
    if !world.may_look() {
        return Some(Outcome::unknown());
    }
    let sync = Sync { filters: filters(world, call, &args), args: &args };
    let mut status = Status::Success;
    for source in sources {
        let from = world.find(&call.process, source, Links::Keep);
        let from = if remote_host(source).is_some() { Place { kind: Kind::Unknown, ..from } } else { from };
        let root = world.find(&call.process, target, Links::Follow);
        let contents_only = source.ends_with('/') || basename(source, "").as_str() == ".";
        let renames = from.kind == Kind::File && sources.len() == 1 && root.kind != Kind::Dir && !target.ends_with('/');
        if from.exists() == Some(false) || (root.kind == Kind::Unreachable && !args.has("mkpath")) {
            status = Status::Failure;
        } else if renames || contents_only {
            sync.entry(world, &from, &root, "");
        } else {
            world.make_dir(&root);
            let root = world.at(&root.path, Links::Follow);
            let name = basename(source.rsplit(':').next().unwrap_or(source), "");
            let to = world.child(&root, name.as_str());
            sync.entry(world, &from, &to, &format!("/{}", name.as_str()));
        }
    }
    Some(Outcome::printing(status, Word::unknown()))
}

/// A unit of one letter is binary, so `1M` is `1MiB`.
fn bytes(size: &str) -> Option<u64> {
    let binary = if size.ends_with(|unit: char| "kmgt".contains(unit.to_ascii_lowercase())) { "iB" } else { "" };
    format!("{size}{binary}").parse::<bytesize::ByteSize>().ok().map(|size| size.0)
}

fn remote_host(name: &str) -> Option<&str> {
    let (host, _) =
        name.trim_start_matches("rsync://").split_once(if name.starts_with("rsync://") { '/' } else { ':' })?;
    (host.len() > 1 && !host.contains('/')).then_some(host)
}

fn filters(world: &mut World, call: &Invocation, args: &Args) -> Vec<(bool, String)> {
    let mut filters = Vec::new();
    for (option, value) in args.options.iter().filter_map(|(option, value)| Some((option.as_str(), value.as_ref()?))) {
        match option {
            "include" | "exclude" => filters.push((option == "include", value.0.clone())),
            "f" | "filter" => filters.extend(
                value.split_once(' ').map(|(rule, pattern)| (rule.starts_with(['+', 'i']), pattern.to_owned())),
            ),
            "include-from" | "exclude-from" => {
                let file = world.find(&call.process, value, Links::Follow);
                filters.extend(world.read(&file).text.lines().map(|line| (option == "include-from", line.to_owned())));
            }
            _ => {}
        }
    }
    filters
}

impl Sync<'_> {
    /// `path` is relative to the root of the transfer, and starts with a slash.
    fn excludes(&self, path: &str, kind: Kind) -> bool {
        let matches = |pattern: &str| {
            let (pattern, folders_only) = pattern.strip_suffix('/').map_or((pattern, false), |pattern| (pattern, true));
            let wildcard = Pattern::new(pattern.trim_end_matches("/***"));
            // Without `**`, a pattern matches as many trailing parts as it has.
            let mut tails = path.match_indices('/').map(|(at, _)| &path[at + usize::from(!pattern.starts_with('/'))..]);
            let fits = |tail: &str| pattern.contains("**") || tail.matches('/').count() == pattern.matches('/').count();
            let tried = if pattern.starts_with('/') { 1 } else { usize::MAX };
            (!folders_only || kind == Kind::Dir)
                && tails.by_ref().take(tried).any(|tail| fits(tail) && wildcard.matches(tail))
        };
        self.filters.iter().find(|(_, pattern)| matches(pattern)).is_some_and(|(includes, _)| !includes)
    }

    fn entry(&self, world: &mut World, from: &Place, to: &Place, path: &str) {
        let args = self.args;
        if self.excludes(path, from.kind) || (args.has("existing") && to.exists() == Some(false)) {
            return;
        }
        match from.kind {
            Kind::Dir if args.has("r a d recursive archive dirs") => self.folder(world, from, to, path),
            Kind::Dir => {}
            Kind::Unknown => self.doubt(world, to),
            Kind::File if !self.fits(world.size(from)) => {}
            _ => {
                let new = world.modified(from);
                let old = world.modified(to);
                let unchanged =
                    new == old && world.size(from) == world.size(to) && !args.has("c I checksum ignore-times");
                let spared =
                    to.exists() == Some(true) && (args.has("ignore-existing") || (args.has("u update") && old > new));
                if !spared && !unchanged && !self.backs_up(to) {
                    world.copy(from, to);
                }
                if !spared && args.has("remove-source-files") && !self.backs_up(to) {
                    world.remove_file(from);
                }
            }
        }
    }

    fn folder(&self, world: &mut World, from: &Place, to: &Place, path: &str) {
        let simple = self.filters.is_empty() && !self.args.has("remove-source-files max-size min-size existing");
        if to.kind == Kind::Missing && simple {
            world.copy(from, to);
            return;
        }
        world.make_dir(to);
        let to = world.at(&to.path, Links::Follow);
        let (Some(wanted), Some(present)) = (world.children(from), world.children(&to)) else {
            return self.doubt(world, &to);
        };
        if self.args.has(DELETES) && !self.args.has("b backup") {
            world.note_sweep(&to);
            for extra in &present {
                let excluded = self.excludes(&format!("{path}/{}", extra.name().as_str()), extra.kind);
                let absent =
                    wanted.binary_search_by(|source| source.path.file_name().cmp(&extra.path.file_name())).is_err();
                if if excluded { self.args.has("delete-excluded") } else { absent } {
                    self.delete(world, extra, path);
                }
            }
        }
        for child in wanted.iter().filter(|child| child.path != to.path) {
            let target = world.child(&to, child.path.file_name().unwrap_or_default());
            self.entry(world, child, &target, &format!("{path}/{}", child.name().as_str()));
        }
    }

    /// Excluded files survive even in a folder that the source lacks.
    fn delete(&self, world: &mut World, extra: &Place, parent: &str) {
        let path = format!("{parent}/{}", extra.name().as_str());
        let protects = extra.kind == Kind::Dir && !self.filters.is_empty() && !self.args.has("delete-excluded");
        let Some(children) = protects.then(|| world.children(extra)).flatten() else {
            world.remove(extra);
            return;
        };
        for child in
            children.iter().filter(|child| !self.excludes(&format!("{path}/{}", child.name().as_str()), child.kind))
        {
            self.delete(world, child, &path);
        }
    }

    /// Whether a file of `size` is within the limits. One whose size is not known is taken along.
    fn fits(&self, size: Option<u64>) -> bool {
        let limit = |option: &str| self.args.value(option).and_then(|limit| bytes(limit));
        size.is_none_or(|size| {
            limit("max-size").is_none_or(|max| max == 0 || size <= max)
                && limit("min-size").is_none_or(|min| size >= min)
        })
    }

    fn backs_up(&self, to: &Place) -> bool {
        self.args.has("b backup") && to.exists() == Some(true)
    }

    fn doubt(&self, world: &mut World, to: &Place) {
        if !self.args.has("b backup") && (self.args.has(DELETES) || !self.args.has("ignore-existing")) {
            world.doubt_place(
                to,
                if self.args.has(DELETES) { DoubtKind::UnknownTree } else { DoubtKind::UnknownTarget },
            );
        }
    }
}
