//! The command lines of tar, zip, 7-Zip and the compressors.

mod pack;
mod unpack;

use std::path::Path;

use pack::Members;
use unpack::{FLATTEN, Unpacking, open};

use super::files::{confirms, each};
use crate::model::pattern::Pattern;
use crate::model::{Args, Content, Invocation, Outcome, Status, Word};
use crate::world::{Kind, Links, World};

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
    let mut excluded: Vec<Word> = args.values("exclude").cloned().collect();
    excluded.extend([".git", ".hg", ".svn"].into_iter().filter(|_| args.has("exclude-vcs")).map(Word::from));
    for list in args.values("X exclude-from") {
        let file = world.find(&call.process, list, Links::Follow);
        excluded.extend(world.read(&file).text.lines().filter(|line| !line.is_empty()).map(Word::from));
    }
    if args.has("c r u create append update") {
        let mut names = args.operands.clone();
        for list in args.values("T files-from") {
            let file = world.find(&call.process, list, Links::Follow);
            let text = if list.as_str() == "-" { call.stdin.text.clone() } else { world.read(&file).text };
            names.extend(text.split_terminator(['\n', '\0']).map(Word::from));
        }
        if args.last_of("recursion no-recursion") == Some("no-recursion") {
            names.retain(|name| world.find(&inside.process, name, Links::Keep).kind != Kind::Dir);
        }
        let members = Members::gather(world, &inside, &names, &excluded);
        return members.pack(world, call, name, !args.has("c create"), args.has("remove-files"));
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
    Unpacking { into, only: &args.operands, except: &excluded, strip, overwrites }.run(world, &call.process, archive)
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
    let mut members = Members::gather(world, call, names, &excluded);
    members.places.retain(|(_, member)| member.kind != Kind::Dir || args.has("r recurse-paths"));
    Some(members.pack(world, call, Some(&name), true, args.has("m move")))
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
    let strip = if args.has("j") { FLATTEN } else { 0 };
    Some(Unpacking { into, only, except: &excluded, strip, overwrites }.run(world, &call.process, archive))
}

fn seven_zip(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let (switches, operands): (Vec<Word>, Vec<Word>) =
        call.args().iter().cloned().partition(|word| word.starts_with('-'));
    let has = |wanted: &str| switches.iter().any(|switch| switch.as_str() == wanted);
    let [command, name, names @ ..] = &operands[..] else { return None };
    match command.as_str() {
        "a" | "u" => {
            let members = Members::gather(world, call, names, &[]);
            Some(members.pack(world, call, Some(name), true, has("-sdel")))
        }
        "x" | "e" => {
            let archive = open(world, call, Some(name))?;
            let into = world.find(
                &call.process,
                switches.iter().find_map(|switch| switch.strip_prefix("-o")).unwrap_or("."),
                Links::Follow,
            );
            world.make_dir(&into);
            let strip = if command.as_str() == "e" { FLATTEN } else { 0 };
            Some(Unpacking { into, only: names, except: &[], strip, overwrites: has("-y") || has("-aoa") }.run(
                world,
                &call.process,
                archive,
            ))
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
        world.write(&target, Content::carrying(world.node(file).into_iter().collect::<Vec<_>>()));
        if keeps { Status::Success } else { world.remove_file(file) }
    }))
}
