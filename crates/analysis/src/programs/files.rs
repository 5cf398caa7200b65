//! Programs that remove, create or empty files.

use std::rc::Rc;

use crate::model::{Args, Content, Invocation, Node, Outcome, Status, Word};
use crate::world::{Kind, Links, Place, World};

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let parse = |valued| Args::parse(call.args(), valued).completing("recursive force interactive remove size");
    if call
        .args()
        .iter()
        .take_while(|arg| arg.as_str() != "--")
        .any(|arg| matches!(arg.as_str(), "--help" | "--version"))
    {
        return None;
    }
    let status = match program {
        "rm" | "srm" | "wipe" => {
            let args = parse("");
            world.record.writes_in_place |= program != "rm" || args.has("P");
            remove(world, call, &args)
        }
        "unlink" => each(world, call, &parse("").operands, Links::Keep, World::remove_file),
        "rmdir" => each(world, call, &parse("").operands, Links::Keep, World::remove_empty_dir),
        "shred" => {
            let args = parse("n s iterations size");
            each(world, call, &args.operands, Links::Follow, |world, file| match file.exists() {
                Some(false) => Status::Failure,
                _ if args.has("u remove") && file.kind != Kind::Special => {
                    world.note_written(file);
                    world.remove_file(file)
                }
                _ => world.write(file, Content::unknown()),
            })
        }
        "mkdir" => {
            let args = parse("m mode");
            each(world, call, &args.operands, Links::Keep, |world, dir| match dir.kind {
                Kind::Missing | Kind::Unknown => world.make_dir(dir),
                _ if args.has("p parents") => world.make_dir(dir),
                _ => Status::Failure,
            })
        }
        "touch" => {
            each(world, call, &parse("d t r date reference").operands, Links::Follow, |world, file| match file.kind {
                Kind::Missing => world.write(file, Content::default()),
                // Only its times change, which is not followed.
                _ => {
                    world.may_write();
                    file.exists().into()
                }
            })
        }
        "truncate" => truncate(world, call, &parse("s r size reference")),
        "tee" => {
            let args = parse("");
            let store = if args.has("a append") { World::append } else { World::write };
            let status =
                each(world, call, &args.operands, Links::Follow, |world, file| store(world, file, call.stdin.clone()));
            return Some(Outcome::printing(status, call.stdin.clone()).read_only());
        }
        "sponge" => {
            each(world, call, &parse("").operands, Links::Follow, |world, file| world.write(file, call.stdin.clone()))
        }
        "dd" => return Some(dd(world, call).read_only()),
        "mktemp" => return Some(make_temporary(world, call, &parse("p suffix"))),
        "chmod" | "chown" | "chgrp" => {
            world.may_write();
            Status::Success
        }
        _ => return None,
    };
    world.writes_as_told();
    Some(Outcome::quiet(status).read_only())
}

/// Acts on each named place in turn, going on after a failure as these programs do.
pub(super) fn each<'a>(
    world: &mut World<'a>,
    call: &Invocation,
    names: &[Word],
    links: Links,
    mut act: impl FnMut(&mut World<'a>, &Place) -> Status,
) -> Status {
    let mut status = Status::Success;
    for (index, name) in names.iter().enumerate() {
        if world.gives_up_at(index) {
            return act(world, &Place { path: Word::unknown().0.into(), kind: Kind::Unknown });
        }
        let place = world.find(&call.process, name, links);
        status = status.and(act(world, &place));
    }
    status
}

/// Whether a prompt would get a yes. An agent's commands have no terminal, so only piped input can give one.
pub(super) fn confirms(call: &Invocation) -> bool {
    call.stdin.text.starts_with(['y', 'Y', crate::model::HOLE])
}

fn remove(world: &mut World, call: &Invocation, args: &Args) -> Status {
    let recursive = args.has("r R recursive");
    // PowerShell's `rm -Recurse -Force` reaches the real rm on Linux and macOS, which refuses it.
    if args.options.iter().any(|(option, _)| option.len() == 1 && !"dfiIrRvPWx".contains(option.as_str()))
        && call.words[0].as_str() == "rm"
    {
        return Status::Failure;
    }
    let prompts = match args.last_of("f force i I interactive") {
        Some("i") => true,
        Some("I") => recursive || args.operands.len() > 3,
        Some("interactive") => match args.value("interactive").map(Word::as_str) {
            Some("never" | "no" | "none") => false,
            Some("once") => recursive || args.operands.len() > 3,
            _ => true,
        },
        _ => false,
    };
    if prompts && !confirms(call) {
        return Status::Success;
    }
    // rm refuses these, whatever its flags.
    let is_dot = |name: &&Word| matches!(super::inspect::basename(name, "").as_str(), "." | "..");
    let names: Vec<Word> = args.operands.iter().filter(|name| !is_dot(name)).cloned().collect();
    let status = each(world, call, &names, Links::Keep, |world, place| match place.kind {
        Kind::Missing | Kind::Unreachable => args.has("f force").into(),
        _ if recursive => world.remove(place),
        Kind::Dir if args.has("d dir") => world.remove_empty_dir(place),
        _ => world.remove_file(place),
    });
    status.and((names.len() == args.operands.len()).into())
}

fn truncate(world: &mut World, call: &Invocation, args: &Args) -> Status {
    let size = args.value("s size").map_or("", Word::as_str);
    let bytes = size.trim_start_matches(['<', '>']).parse::<bytesize::ByteSize>().ok().map(|size| size.0);
    each(world, call, &args.operands, Links::Follow, |world, file| {
        let grows =
            size.starts_with(['+', '>', '%']) || bytes.zip(world.size(file)).is_some_and(|(new, old)| new >= old);
        if grows { world.append(file, Content::unknown()) } else { world.write(file, Content::default()) }
    })
}

fn dd(world: &mut World, call: &Invocation) -> Outcome {
    let operand = |name: &str| call.args().iter().rev().find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='));
    let mut content = match operand("if").map(|name| world.find(&call.process, name, Links::Follow)) {
        Some(source) if source.exists() == Some(false) => return Outcome::quiet(false),
        Some(source) => world.read(&source),
        None => call.stdin.clone(),
    };
    if operand("count").or(operand("skip")).is_some() {
        content = Content::unknown();
    }
    let Some(target) = operand("of") else { return Outcome::printing(true, content).read_only() };
    let target = world.find(&call.process, target, Links::Follow);
    let has = |name, flag| operand(name).is_some_and(|flags| flags.contains(flag));
    let appends = has("oflag", "append") && has("conv", "notrunc");
    Outcome::quiet(if appends { world.append(&target, content) } else { world.write(&target, content) })
}

fn make_temporary(world: &mut World, call: &Invocation, args: &Args) -> Outcome {
    let node = if args.has("d directory") { Node::Dir(Rc::default()) } else { Node::File(Rc::default()) };
    let folder = args.value("p tmpdir");
    let template = args.operands.first().filter(|_| folder.is_some() || !args.has("t tmpdir"));
    if world.screening() || (template.is_none() && folder.is_none()) {
        return Outcome::printing(true, world.temporary(&call.process, node).0 + "\n");
    }
    let name = template.map_or("tmp.XXX", Word::as_str).replacen("XXX", &world.fresh_name(), 1);
    let name = folder.map_or(name.clone(), |folder| format!("{}/{name}", folder.as_str()));
    let place = world.find(&call.process, &name, Links::Keep);
    match place.kind {
        Kind::Missing => Outcome::printing(world.replace(&place, node), name + "\n"),
        Kind::Unknown => Outcome::printing(Status::Unknown, world.temporary(&call.process, node).0 + "\n"),
        _ => Outcome::quiet(false),
    }
}
