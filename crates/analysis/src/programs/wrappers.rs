//! Programs that start another program.

use crate::model::{Args, Content, HOLE, Invocation, Outcome, PROGRAMS, Status, Word, escapes};
use crate::world::{Links, World};

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let through_shell =
        |world: &mut World, text: Word| super::run(world, &call.with_words(vec!["sh".into(), "-c".into(), text]));
    match program {
        "xargs" => Some(xargs(world, call)),
        "parallel" => Some(parallel(world, call)),
        "patch" => {
            reverse_patch(world, call);
            None
        }
        "watch" => {
            Some(through_shell(world, Word::join(&Args::parse_leading(call.args(), "n interval").operands, " ")))
        }
        "su" | "runuser" | "script" => {
            Some(through_shell(world, Args::parse(call.args(), "c command").value("c command")?.clone()))
        }
        _ => {
            let launcher = PROGRAMS.launcher(program)?;
            let args = Args::parse_leading(call.args(), &launcher.valued);
            if let Some(name) = args.value("o output").filter(|_| matches!(program, "time" | "strace")) {
                let report = world.find(&call.process, name, Links::Follow);
                if args.has("a append") {
                    world.append(&report, Content::unknown())
                } else {
                    world.write(&report, Content::unknown())
                };
            }
            let outcome = unwrap(world, call, &args, launcher.operands);
            Some(Outcome { read_only: outcome.read_only && !launcher.writes, ..outcome })
        }
    }
}

fn unwrap(world: &mut World, call: &Invocation, args: &Args, own_operands: usize) -> Outcome {
    let mut inner = call.with_words(args.operands.iter().skip(own_operands).cloned().collect());
    if call.words[0].ends_with("env") {
        let lone_dash = inner.words.first().is_some_and(|word| word.as_str() == "-");
        inner.words.drain(..usize::from(lone_dash));
        if lone_dash || args.has("i ignore-environment") {
            inner.process.env = Default::default();
        }
        args.values("u unset").for_each(|name| inner.process.env.unset(name));
        let split = args.value("S split-string").and_then(|text| shlex::split(text)).unwrap_or_default();
        inner.words.splice(..0, split.into_iter().map(Word));
    }
    if let Some(dir) = args.value(if call.words[0].ends_with("env") { "C chdir" } else { "D chdir" }) {
        inner.process.cwd = world.find(&call.process, dir, Links::Follow).path;
    }
    let assignments = inner.words.iter().take_while(|word| word.contains('=')).count();
    for assignment in inner.words.drain(..assignments) {
        let (name, value) = assignment.split_once('=').unwrap_or_default();
        inner.process.env.set(name, value.into());
    }
    match inner.words.first().map(Word::as_str) {
        None => Outcome::unknown().read_only(),
        Some(first) => {
            inner.words.splice(..0, (first == "-c").then(|| "sh".into()));
            super::run_each(world, [inner])
        }
    }
}

fn xargs(world: &mut World, call: &Invocation) -> Outcome {
    let args = Args::parse_leading(call.args(), "I n L P d a E s J max-args max-procs max-lines delimiter arg-file");
    let input = match args.value("a arg-file") {
        Some(name) => {
            let file = world.find(&call.process, name, Links::Follow);
            world.read(&file).text
        }
        None => call.stdin.text.clone(),
    };
    let placeholder = args.value("I J replace").map(Word::as_str).or(args.has("i replace").then_some("{}"));
    let delimiter = args
        .value("d delimiter")
        .and_then(|given| escapes::decode(given).chars().next())
        .or(args.has("0 null").then_some('\0'));
    let items: Vec<Word> = match (delimiter, placeholder) {
        (Some(delimiter), _) => input.split_terminator(delimiter).map(Word::from).collect(),
        (None, Some(_)) => input.lines().map(str::trim_start).filter(|line| !line.is_empty()).map(Word::from).collect(),
        (None, None) => split_blanks(&input),
    };
    let template = if args.operands.is_empty() { vec!["echo".into()] } else { args.operands.clone() };
    let calls: Vec<Vec<Word>> = match placeholder.filter(|placeholder| !placeholder.is_empty()) {
        Some(placeholder) => items
            .iter()
            .map(|item| template.iter().map(|word| word.replace(placeholder, item).into()).collect())
            .collect(),
        None if items.is_empty() => (!args.has("r no-run-if-empty")).then_some(template).into_iter().collect(),
        None => {
            let size =
                args.value("n L max-args max-lines").and_then(|size| size.parse().ok()).unwrap_or(usize::MAX).max(1);
            items.chunks(size).map(|chunk| [&template, chunk].concat()).collect()
        }
    };
    super::run_each(
        world,
        calls.into_iter().map(|words| Invocation { stdin: Content::default(), ..call.with_words(words) }),
    )
}

/// `git diff | patch -R` discards edits as `git apply -R` does. Whatever else `patch` does stays unknown.
fn reverse_patch(world: &mut World, call: &Invocation) {
    let args = Args::parse(call.args(), "p i o d strip input output directory");
    if args.has("R reverse") && !args.has("dry-run b backup o output") {
        let words = ["git", "apply", "-R"].map(Word::from).into_iter().chain(args.value("i input").cloned());
        super::run(world, &call.with_words(words.collect()));
    }
}

/// xargs honours quotes and backslashes, but not comments.
fn split_blanks(input: &str) -> Vec<Word> {
    let split = |line: &str| line.contains(['\'', '"', '\\']).then(|| shlex::split(line)).flatten();
    let words = |line: &str| split(line).unwrap_or_else(|| line.split_ascii_whitespace().map(str::to_owned).collect());
    input.lines().flat_map(words).map(Word).collect()
}

/// GNU parallel runs a line of shell for each item.
fn parallel(world: &mut World, call: &Invocation) -> Outcome {
    let args = Args::parse_leading(call.args(), "j n N P S I jobs");
    let mut parts = args.operands.split(|word| word.as_str() == ":::");
    let template = Word::join(parts.next().unwrap_or_default(), " ");
    let template = if template.contains('{') { template.0 } else { template.0 + " {}" };
    let from_input =
        || call.stdin.text.split_terminator(if args.has("0 null") { '\0' } else { '\n' }).map(Word::from).collect();
    let items = parts.next().map_or_else(from_input, <[Word]>::to_vec);
    let line = |item: &Word| {
        let quoted =
            if template.trim() == "{}" { item.0.clone() } else { format!("'{}'", item.replace('\'', r"'\''")) };
        ["{.}", "{/}", "{//}", "{/.}"]
            .iter()
            .fold(template.replace("{}", &quoted), |line, form| line.replace(form, &HOLE.to_string()))
    };
    let outcome = super::run_each(
        world,
        items.iter().map(|item| call.with_words(vec!["sh".into(), "-c".into(), line(item).into()])),
    );
    Outcome { status: outcome.status.and(Status::Unknown), ..outcome }
}
