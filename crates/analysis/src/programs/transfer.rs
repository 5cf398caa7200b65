//! `mv`, `cp`, `install` and `ln`, which share their way of naming a destination.

use super::files::{confirms, each};
use super::inspect::basename;
use crate::model::{Args, Invocation, Node, Outcome, Status, Word};
use crate::world::{Kind, Links, Place, World};

/// The one-letter options of `cp` and `mv`, in GNU's, BSD's and uutils' versions.
const OWN_LETTERS: &str = "abcdfghHiLlnNPpRrsStTuvxXZ";
const OWN_NAMES: &str = "archive attributes-only backup context copy-contents debug dereference exchange force help \
    interactive keep-directory-symlink link no-clobber no-copy no-dereference no-preserve no-target-directory \
    one-file-system parents preserve progress recursive reflink remove-destination sparse strip-trailing-slashes suffix \
    symbolic-link target-directory update verbose version";

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let valued = match program {
        "mv" | "cp" | "ln" => "t S target-directory suffix",
        "install" => "t S m o g target-directory suffix mode owner group",
        _ => return None,
    };
    let args = Args::parse(call.args(), valued);
    // They refuse another program's options, such as rsync's `--exclude` or PowerShell's `-Recurse`.
    let is_foreign = |(option, _): &(String, _)| match option.len() {
        1 => !OWN_LETTERS.contains(option.as_str()),
        _ => !OWN_NAMES.split(' ').any(|name| name.starts_with(option.as_str())),
    };
    if matches!(program, "cp" | "mv") && args.options.iter().any(is_foreign) && call.args().iter().all(Word::is_known) {
        return Some(Outcome::quiet(false));
    }
    if program == "install" && args.has("d directory") {
        return Some(Outcome::quiet(each(world, call, &args.operands, Links::Follow, World::make_dir)));
    }
    let transfer = Transfer { program, call, args: &args };
    let status = transfer.pairs(world).map_or(Status::Failure, |pairs| {
        pairs.iter().fold(Status::Success, |status, (source, target)| {
            status.and(if pairs.len() == 1 || world.step() {
                transfer.one(world, source, target)
            } else {
                Status::Unknown
            })
        })
    });
    // `install` can start a program that strips, and a backup's numbered name is not worked out.
    let is_followed = !args.has("b backup") && program != "install";
    world.writes_as_told();
    Some(Outcome { read_only: is_followed, ..Outcome::quiet(status) })
}

struct Transfer<'a> {
    program: &'a str,
    call: &'a Invocation,
    args: &'a Args,
}

impl Transfer<'_> {
    /// Each source with its final name. `None` if the program would refuse its operands.
    fn pairs(&self, world: &mut World) -> Option<Vec<(Word, Word)>> {
        let args = self.args;
        let here = Word::from(".");
        let (target, sources) = match (args.value("t target-directory"), &args.operands[..]) {
            (Some(target), sources) => (target, sources),
            (None, sources @ [_]) if self.program == "ln" => (&here, sources),
            (None, [sources @ .., target]) if !sources.is_empty() || !target.is_known() => (target, sources),
            _ => return None,
        };
        if sources.is_empty() {
            return Some(vec![(Word::unknown(), target.clone())]);
        }
        let links = if self.program == "ln" && args.has("n no-dereference") { Links::Keep } else { Links::Follow };
        let place = world.find(&self.call.process, target, links);
        let is_folder = match place.kind {
            Kind::Dir => !args.has("T no-target-directory"),
            Kind::Unknown => sources.len() > 1 || target.ends_with('/'),
            // An unread program may have made it.
            _ if sources.len() > 1 || args.has("t target-directory") => {
                (world.ran_unknown || args.has("D")).then(|| world.make_dir(&place)).map(|_| true)?
            }
            _ => false,
        };
        let within = |source: &Word| {
            let name = if args.has("parents") { source.clone() } else { basename(source, "") };
            format!("{}/{}", target.as_str(), name.as_str()).into()
        };
        Some(
            sources
                .iter()
                .map(|source| (source.clone(), if is_folder { within(source) } else { target.clone() }))
                .collect(),
        )
    }

    fn one(&self, world: &mut World, source: &Word, target: &Word) -> Status {
        let args = self.args;
        let process = &self.call.process;
        let recursive = args.has("r R a recursive archive");
        let keeps_links =
            self.program == "mv" || ((recursive || args.has("P d no-dereference")) && !args.has("L H dereference"));
        let from = world.find(process, source, if keeps_links { Links::Keep } else { Links::Follow });
        // cp writes through a link at the destination; the others replace the link.
        let writes_through = self.program == "cp" && !args.has("remove-destination") && from.kind != Kind::Link;
        let mut to = world.find(process, target, if writes_through { Links::Follow } else { Links::Keep });
        if to.kind == Kind::Unreachable && args.has("D parents") {
            let parent = world.at(to.path.parent().unwrap_or(&to.path), Links::Follow);
            world.make_dir(&parent);
            to = world.at(&to.path, Links::Keep);
        }
        if target.ends_with('/') && to.kind == Kind::Missing && from.kind == Kind::File {
            return Status::Failure;
        }

        if to.kind == Kind::Unknown && !world.screening() {
            world.may_write();
        }
        match self.program {
            "ln" if to.exists() == Some(true) && (to.kind == Kind::Dir || !args.has("f force b backup")) => {
                Status::Failure
            }
            "ln" if to.kind == Kind::Unreachable => Status::Failure,
            "ln" if to.kind == Kind::Unknown && !args.has("f force") && !world.screening() => Status::Unknown,
            "cp" if args.has("s symbolic-link attributes-only") && to.kind == Kind::Missing => {
                world.replace(&to, Node::Link(from.path))
            }
            "ln" if args.has("s symbolic") => {
                let to = self.back_up(world, to);
                world.replace(&to, Node::Link(if args.has("r relative") { from.path } else { source.as_str().into() }))
            }
            "cp" | "install" | "ln" if from.kind == Kind::Dir && !recursive => Status::Failure,
            _ => self.place(world, &from, to),
        }
    }

    fn place(&self, world: &mut World, from: &Place, to: Place) -> Status {
        let args = self.args;
        let spares = match args.last_of("f force n no-clobber i interactive") {
            _ if self.program == "ln" => false,
            Some("n" | "no-clobber") => true,
            Some("i" | "interactive") => !confirms(self.call),
            _ => args.value("update").is_some_and(|which| which.starts_with("none")),
        };
        let careful = spares || args.has("u update b backup");
        if careful
            && self.program == "cp"
            && from.kind == Kind::Dir
            && to.kind == Kind::Dir
            && !to.path.starts_with(&from.path)
            && let Some(children) = world.children(from)
        {
            return children.iter().fold(Status::Success, |status, child| {
                let target = world.child(&to, child.name().as_str());
                status.and(self.place(world, child, target))
            });
        }
        let is_current = args.has("u update") && to.kind == Kind::File && world.modified(&to) >= world.modified(from);
        if (spares && to.exists() != Some(false) && !world.screening()) || is_current {
            // The file in the way may be there only in a branch that is not taken.
            world.may_write();
            return Status::Unknown;
        }
        let to = if from.exists() == Some(false) { to } else { self.back_up(world, to) };
        let status = if self.program == "mv" { world.rename(from, &to) } else { world.copy(from, &to) };
        if from.exists() == Some(false) && world.ran_unknown {
            // An unread program may have made the source, and then the destination is replaced.
            return world.rename(&Place { kind: Kind::Unknown, ..from.clone() }, &to);
        }
        status
    }

    fn back_up(&self, world: &mut World, to: Place) -> Place {
        let method = self.args.value("backup").map_or("", Word::as_str);
        if !self.args.has("b backup") || matches!(method, "none" | "off") || to.kind != Kind::File {
            return to;
        }
        let numbered = matches!(method, "numbered" | "t").then(|| format!(".~{}~", world.fresh_name()));
        let suffix = numbered.as_deref().unwrap_or(self.args.value("S suffix").map_or("~", Word::as_str));
        let backup = world.find(&self.call.process, &(to.word().0 + suffix), Links::Keep);
        world.rename(&to, &backup);
        world.at(&to.path, Links::Keep)
    }
}
