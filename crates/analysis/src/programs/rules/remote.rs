//! Commands that run on another machine, on a phone or in a container, and copies to one. None of their paths is looked up
//! on this disk.

use super::doubt_remote;
use super::host::host_of;
use crate::model::{
    Args, Content, DoubtKind, Effect, EffectKind, HOLE, Invocation, Outcome, Output, Process, Request, Script, Shell,
    Status, Word, program_name,
};
use crate::programs;
use crate::world::{Kind, Links, Pass, World};

const MAX_HOPS: usize = 4;
const TEMP_FOLDERS: [&str; 4] = ["/tmp/", "/var/tmp/", "/run/", "/var/run/"];
const SSH_VALUED: &str = "B b c D E e F I i J L l m O o P p Q R S W w pw";
const SCP_VALUED: &str = "c D F i J l o P S X";
const DOCKER_VALUED: &str =
    "H host c context config l log-level f file p project-name project-directory profile env-file";
const EXEC_VALUED: &str = "e env env-file u user w workdir detach-keys index";
const KUBECTL_VALUED: &str = "n namespace c container context cluster kubeconfig s server user token as f filename";

pub fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let (host, words) = match program {
        "ssh" => return ssh(world, call),
        "scp" => return scp(world, call),
        "adb" | "hdc" => return phone_shell(world, call),
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => container_command(call.args())?,
        "kubectl" | "oc" => {
            let args = Args::parse(call.args(), KUBECTL_VALUED);
            args.operands.first().filter(|command| command.as_str() == "exec")?;
            (args.operands.get(1)?.clone(), args.operands.get(args.separator.unwrap_or(2)..)?.to_vec())
        }
        _ => return None,
    };
    words.first()?;
    Some(follow(world, call, &host, |there, process| {
        programs::run(there, &Invocation { process, ..call.with_words(words) });
    }))
}

fn container_command(args: &[Word]) -> Option<(Word, Vec<Word>)> {
    let mut operands = Args::parse_leading(args, DOCKER_VALUED).operands;
    if matches!(operands.first()?.as_str(), "compose" | "container") {
        operands = Args::parse_leading(&operands[1..], DOCKER_VALUED).operands;
    }
    operands.first().filter(|command| command.as_str() == "exec")?;
    let operands = Args::parse_leading(&operands[1..], EXEC_VALUED).operands;
    operands.split_first().map(|(container, words)| (container.clone(), words.to_vec()))
}

fn ssh(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let before = Args::parse_leading(call.args(), SSH_VALUED);
    let (host, rest) = before.operands.split_first()?;
    // Options may follow the host too.
    let after = Args::parse_leading(rest, SSH_VALUED);
    if before.has("N G V O W") || after.has("N") {
        return None;
    }
    Some(follow_line(world, call, host, &after.operands))
}

fn phone_shell(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let own = Args::parse_leading(call.args(), "s t H P L");
    let (command, rest) = own.operands.split_first()?;
    matches!(command.as_str(), "shell" | "exec-out").then_some(())?;
    let device = own.value("s").cloned().unwrap_or_default();
    let words = Args::parse_leading(rest, "e").operands;
    // Android's `su` runs all that follows its `-c` or its user.
    let words = match &words[..] {
        [su, _, command @ ..] if su.as_str() == "su" => command,
        all => all,
    };
    Some(follow_line(world, call, &device, words))
}

/// The other side's shell gets `words` as one line, or else reads the input.
fn follow_line(world: &mut World, call: &Invocation, host: &Word, words: &[Word]) -> Outcome {
    let command = Word::join(words, " ");
    let script = match command.is_empty() {
        true => Script::new(&call.stdin.text),
        false => Script { stdin: call.stdin.clone(), ..Script::new(&command) },
    };
    follow(world, call, host, |there, mut process| {
        drop(programs::run_script(there, Shell::Bash, &script, &mut process))
    })
}

/// Screens `command` in a world of its own, and doubts it if anything in it could destroy data.
fn follow(world: &mut World, call: &Invocation, host: &Word, command: impl FnOnce(&mut World, Process)) -> Outcome {
    let mut process = Process { cwd: Default::default(), env: Default::default() };
    process.forget();
    // Each hop's workspace is an unknown folder within the last one's, which counts the hops.
    let workspace = world.request.workspace.join(HOLE.to_string());
    let too_far = workspace.to_string_lossy().matches(HOLE).count() > MAX_HOPS;
    let request = Request::new("", Shell::Bash, process.clone(), workspace);
    let mut there = World::new(&request, world.settings, Pass::ScreenElsewhere);
    if !too_far && world.step() {
        command(&mut there, process);
    }
    if too_far || there.record.needed_disk {
        // A container's own files are disposable, and so are the screenshots and dumps that tests leave on a phone.
        let is_machine = program_name(&call.words[0]) == "ssh";
        let certain = there.record.doubts.iter().any(|doubt| doubt.certain)
            || (is_machine && there.record.effects.iter().any(deletes_stored_data));
        let reason = text!(rules::remote_command);
        let safer = text!(rules::remote_command_safer);
        doubt_remote(world, DoubtKind::Remote, certain, host_of(host), reason, safer);
    }
    world.ran_unknown = true;
    let carries = if call.output == Output::Ignored { Vec::new() } else { call.stdin.carries.to_vec() };
    Outcome::printing(Status::Unknown, Content::carrying(carries))
}

fn deletes_stored_data(effect: &Effect) -> bool {
    let path = base::paths::with_slashes(&effect.subject);
    effect.kind == EffectKind::Delete && !TEMP_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// The host and the path of `host:path`. One letter before the colon is a drive.
fn remote_path(word: &str) -> Option<(&str, &str)> {
    if let Some(url) = word.strip_prefix("scp://") {
        return Some(url.split_once('/').unwrap_or((url, "")));
    }
    word.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']))
}

fn scp(world: &mut World, call: &Invocation) -> Option<Outcome> {
    let args = Args::parse(call.args(), SCP_VALUED);
    let (target, sources) = args.operands.split_last().filter(|(_, sources)| !sources.is_empty())?;
    if let Some((host, _)) = remote_path(target) {
        doubt_remote(world, DoubtKind::Remote, false, host_of(host), text!(rules::upload), text!(rules::upload_safer));
        return Some(Outcome::unknown());
    }
    let target = world.find(&call.process, target, Links::Follow);
    for source in sources {
        let remote = remote_path(source).map(|(_, path)| path);
        let name = remote.unwrap_or(source).trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.replace(['*', '?'], &HOLE.to_string());
        let place = if target.kind == Kind::Dir { world.child(&target, name) } else { target.clone() };
        if remote.is_none() {
            let source = world.find(&call.process, source, Links::Follow);
            world.copy(&source, &place);
        } else if place.kind == Kind::Dir && args.has("r") {
            world.doubt_place(&place, DoubtKind::UnknownTarget);
        } else {
            world.write(&place, Content::unknown());
        }
    }
    Some(Outcome::unknown())
}
