//! Packing, which keeps content, and unpacking, which overwrites whatever has a member's name.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::Args;
use super::files::{confirms, each};
use crate::shell::pattern::Pattern;
use crate::shell::{Invocation, Outcome, Status, Word};
use crate::world::{Content, DoubtKind, Kind, Links, Node, Place, World};

const COMPRESSORS: &[(&str, &str, &str)] = &[
    ("gzip", "gunzip", ".gz"),
    ("pigz", "unpigz", ".gz"),
    ("bzip2", "bunzip2", ".bz2"),
    ("xz", "unxz", ".xz"),
    ("zstd", "unzstd", ".zst"),
];

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    match program {
        "tar" | "bsdtar" => Some(tar(world, call)),
        "zip" => zip(world, call),
        "unzip" => unzip(world, call),
        "7z" | "7za" | "7zz" => seven_zip(world, call),
        _ => {
            let (_, unpacker, suffix) =
                COMPRESSORS.iter().find(|(packer, unpacker, _)| [*packer, *unpacker].contains(&program))?;
            Some(compress(world, call, program == *unpacker, suffix))
        }
    }
}

fn any_matches(patterns: &[Word], name: &str) -> bool {
    let name = name.trim_start_matches("./");
    let tails = || [name].into_iter().chain(name.match_indices('/').map(|(at, _)| &name[at + 1..]));
    patterns.iter().map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/')).any(|pattern| {
        [pattern.to_owned(), format!("{pattern}/*")]
            .iter()
            .any(|pattern| tails().any(|tail| Pattern::new(pattern).matches(tail)))
    })
}

/// The places that go into an archive, and whether every name was found.
fn gather(world: &mut World, call: &Invocation, names: &[Word], excluded: &[Word]) -> (Vec<Place>, Status) {
    let (mut members, mut status) = (Vec::new(), Status::Success);
    for (index, name) in names.iter().filter(|name| !any_matches(excluded, name)).enumerate() {
        if world.gives_up_at(index) {
            return (members, Status::Unknown);
        }
        let place = world.find(&call.process, name, Links::Keep);
        status = status.and(place.exists().into());
        if excluded.is_empty() || place.kind != Kind::Dir {
            members.push(place);
            continue;
        }
        let spelt = |file: &Place| {
            Word::from(
                Path::new(name.as_str()).join(file.path.strip_prefix(&place.path).unwrap_or(&file.path)).as_path(),
            )
        };
        let files = world.descendants(&place).unwrap_or_default().into_iter().filter(|file| file.kind != Kind::Dir);
        members.extend(files.filter(|file| !any_matches(excluded, &spelt(file))));
    }
    (members, status)
}

/// Stores `members` in the archive `name`, or prints them if there is none, then removes them if asked to.
fn pack(
    world: &mut World,
    call: &Invocation,
    name: Option<&Word>,
    members: (Vec<Place>, Status),
    adds: bool,
    removes: bool,
) -> Outcome {
    let (members, found) = members;
    let content = Content::carrying(members.iter().filter_map(|member| world.node(member)).collect());
    let stored = name.map_or(Status::Success, |name| {
        let archive = world.find(&call.process, name, Links::Follow);
        if adds { world.append(&archive, content.clone()) } else { world.write(&archive, content.clone()) }
    });
    for member in members.iter().filter(|member| removes && stored != Status::Failure && member.kind != Kind::Unknown) {
        world.remove(member);
    }
    Outcome::printing(found.and(stored), if name.is_some() { Content::unknown() } else { content })
}

struct Unpacking<'a> {
    into: Place,
    only: &'a [Word],
    except: &'a [Word],
    /// How many leading folders are dropped from a member's name.
    strip: usize,
    overwrites: bool,
}

impl Unpacking<'_> {
    fn run(&self, world: &mut World, archive: Option<Node>) -> Outcome {
        if !world.may_look() {
            return Outcome::unknown();
        }
        let members = match archive {
            Some(Node::Disk(path)) => member_names(world, &path),
            // Made by this command from files that exist, so its content lives on where it is unpacked.
            Some(Node::File(content)) if !content.carries.is_empty() => {
                let name = world.fresh_name();
                let copy = world.child(&self.into, name);
                world.ran_unknown = true;
                return Outcome::quiet(world.replace(&copy, Node::File(content)));
            }
            _ => None,
        };
        let Some(members) = members else {
            if self.overwrites {
                world.doubt_place(&self.into, DoubtKind::UnknownTarget);
            }
            world.ran_unknown = true;
            return Outcome::unknown();
        };
        let mut status = Status::Success;
        for member in members.iter().filter(|member| {
            (self.only.is_empty() || any_matches(self.only, member)) && !any_matches(self.except, member)
        }) {
            let parts: Vec<&str> = member.split('/').filter(|part| !matches!(*part, "" | "..")).collect();
            let kept = parts
                .get(
                    self.strip.min(if self.strip == usize::MAX { parts.len().saturating_sub(1) } else { usize::MAX })..,
                )
                .unwrap_or_default();
            let target = world.at(&self.into.path.join(kept.join("/")), Links::Keep);
            if target.kind != Kind::Dir && (self.overwrites || target.exists() == Some(false)) {
                world.replace(&target, Node::File(Content::unknown().into()));
            } else {
                status = Status::Unknown;
            }
        }
        Outcome::printing(status, Word::unknown())
    }
}

/// The files in a zip, tar or gzipped tar. `None` for any other format, or past the budget.
fn member_names(world: &World, path: &Path) -> Option<Vec<String>> {
    let mut file = BufReader::new(File::open(path).ok()?);
    let reader: Box<dyn Read> = match file.fill_buf().ok()? {
        [b'P', b'K', ..] => {
            let archive = zip::ZipArchive::new(file).ok()?;
            let names =
                archive.file_names().map(|name| Some(name.ok()?.replace('\\', "/"))).collect::<Option<Vec<_>>>()?;
            return Some(names.into_iter().filter(|name| !name.ends_with('/')).collect());
        }
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::GzDecoder::new(file)),
        _ => Box::new(file),
    };
    let mut names = Vec::new();
    for entry in tar::Archive::new(reader).entries().ok()? {
        let entry = entry.ok().filter(|_| !world.disk.out_of_time())?;
        names.extend(
            (!entry.header().entry_type().is_dir()).then(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned()),
        );
    }
    Some(names)
}

/// `None` if the archive is missing.
fn open(world: &mut World, call: &Invocation, name: Option<&Word>) -> Option<Option<Node>> {
    let Some(name) = name else { return Some(Some(Node::File(call.stdin.clone().into()))) };
    let archive = world.find(&call.process, name, Links::Follow);
    (archive.is(Kind::File) != Some(false) || world.ran_unknown).then(|| world.node(&archive))
}

fn tar(world: &mut World, call: &Invocation) -> Outcome {
    // In the old style, the first word is a cluster whose values follow in order.
    let mut words = call.args().to_vec();
    if let Some((cluster, rest)) = call.args().split_first().filter(|(first, _)| !first.starts_with('-')) {
        let mut rest = rest.iter().cloned();
        words = cluster
            .chars()
            .flat_map(|letter| {
                [Some(format!("-{letter}").into()), "fCTX".contains(letter).then(|| rest.next()).flatten()]
            })
            .flatten()
            .collect();
        words.extend(rest);
    }
    let args =
        Args::parse(&words, "f C T X I file directory files-from exclude-from exclude strip-components transform");
    let name = args.value("f file").filter(|name| name.as_str() != "-");
    let mut inside = call.clone();
    if let Some(dir) = args.value("C directory") {
        inside.process.cwd = world.find(&call.process, dir, Links::Follow).path;
    }
    let excluded: Vec<Word> = args.values("exclude").cloned().collect();
    if args.has("c r u create append update") {
        let mut names = args.operands.clone();
        for list in args.values("T files-from") {
            let file = world.find(&call.process, list, Links::Follow);
            let text = if list.as_str() == "-" { call.stdin.text.clone() } else { world.read(&file).text };
            names.extend(text.split_terminator(['\n', '\0']).map(Word::from));
        }
        let members = gather(world, &inside, &names, &excluded);
        return pack(world, call, name, members, !args.has("c create"), args.has("remove-files"));
    }
    if !args.has("x extract get") || args.has("O to-stdout") {
        return Outcome { read_only: args.has("t list O to-stdout"), ..Outcome::unknown() };
    }
    let into = world.find(&inside.process, ".", Links::Follow);
    let Some(archive) = open(world, call, name).filter(|_| into.exists() != Some(false)) else {
        return Outcome::quiet(false);
    };
    let strip = args.value("strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
    let overwrites = !args.has("k keep-old-files skip-old-files keep-newer-files backup");
    Unpacking { into, only: &args.operands, except: &excluded, strip, overwrites }.run(world, archive)
}

/// Takes the words after `-x` out, which zip and unzip read as patterns up to the next option.
fn split_exclusions(words: &[Word]) -> (Vec<Word>, Vec<Word>) {
    let mut excluding = false;
    let (excluded, others) = words.iter().cloned().partition(|word| {
        excluding = if word.starts_with('-') { word.as_str() == "-x" } else { excluding };
        excluding
    });
    (others, excluded)
}

fn zip(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let (words, excluded) = split_exclusions(call.args());
    let args = Args::parse(&words, "P b n");
    let (name, names) = args.operands.split_first()?;
    let name =
        if super::inspect::basename(name, "").contains('.') { name.clone() } else { Word(name.0.clone() + ".zip") };
    let mut members = gather(world, call, names, &excluded);
    members.0.retain(|member| member.kind != Kind::Dir || args.has("r recurse-paths"));
    Some(pack(world, call, Some(&name), members, true, args.has("m move")))
}

fn unzip(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let (words, excluded) = split_exclusions(call.args());
    let args = Args::parse(&words, "d P O");
    let (name, only) = args.operands.split_first()?;
    if args.has("l t p c v z Z") {
        return Some(Outcome::unknown().read_only());
    }
    let Some(archive) = open(world, call, Some(name)) else { return Some(Outcome::quiet(false)) };
    let into = world.find(&call.process, args.value("d").map_or(".", Word::as_str), Links::Follow);
    world.make_dir(&into);
    let overwrites = !args.has("n") && (args.has("o") || confirms(call) || call.stdin.text.starts_with('A'));
    let strip = if args.has("j") { usize::MAX } else { 0 };
    Some(Unpacking { into, only, except: &excluded, strip, overwrites }.run(world, archive))
}

fn seven_zip(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let (switches, operands): (Vec<Word>, Vec<Word>) =
        call.args().iter().cloned().partition(|word| word.starts_with('-'));
    let has = |wanted: &str| switches.iter().any(|switch| switch.as_str() == wanted);
    let [command, name, names @ ..] = &operands[..] else { return None };
    match command.as_str() {
        "a" | "u" => {
            let members = gather(world, call, names, &[]);
            Some(pack(world, call, Some(name), members, true, has("-sdel")))
        }
        "x" | "e" => {
            let archive = open(world, call, Some(name))?;
            let into = world.find(
                &call.process,
                switches.iter().find_map(|switch| switch.strip_prefix("-o")).unwrap_or("."),
                Links::Follow,
            );
            world.make_dir(&into);
            let strip = if command.as_str() == "e" { usize::MAX } else { 0 };
            Some(
                Unpacking { into, only: names, except: &[], strip, overwrites: has("-y") || has("-aoa") }
                    .run(world, archive),
            )
        }
        _ => None,
    }
}

fn compress(world: &mut World, call: &Invocation, unpacks: bool, suffix: &str) -> Outcome {
    let args = Args::parse(call.args(), "S T");
    if args.operands.is_empty() || args.has("c stdout l list t test") {
        return Outcome::printing(
            Status::Unknown,
            Content::carrying(super::text::input(world, call, &args.operands).0.carries),
        )
        .read_only();
    }
    let keeps = args.has("k keep") || (suffix == ".zst" && !args.has("rm"));
    Outcome::quiet(each(world, call, &args.operands, Links::Keep, |world, file| {
        let name = file.word();
        let renamed = if unpacks || args.has("d decompress") {
            name.strip_suffix(suffix).map(str::to_owned)
        } else {
            Some(name.0.clone() + suffix)
        };
        let Some(target) = renamed.map(|name| world.at(Path::new(&name), Links::Keep)) else { return Status::Unknown };
        if !world.may_look() || file.kind != Kind::File || (target.exists() != Some(false) && !args.has("f force")) {
            return Status::Unknown;
        }
        world.write(&target, Content::carrying(world.node(file).into_iter().collect()));
        if keeps { Status::Success } else { world.remove_file(file) }
    }))
}
