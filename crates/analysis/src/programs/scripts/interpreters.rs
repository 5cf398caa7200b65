//! The command lines of Python and of the JavaScript runtimes: where the code is, and what it is given.

use std::path::{Path, PathBuf};

use super::code::{
    Language, Source, {self},
};
use crate::model::{Args, DoubtKind, HOLE, Invocation, Outcome, Word};
use crate::programs;
use crate::world::{Links, Place, ScriptFile, World};

/// Finding where the options end is quadratic, so after this many all words are read as one list.
const MAX_OWN_OPTIONS: usize = 100;

pub fn python(world: &mut World, call: &Invocation) -> Option<Outcome> {
    // `-c` and `-m` end the interpreter's own options.
    let ends_options = |count: &usize| {
        let args = Args::parse_leading(&call.args()[..*count], "c m W X");
        args.value("c m").is_some() || !args.operands.is_empty()
    };
    let (own, rest) = call
        .args()
        .split_at((1..=call.args().len()).take(MAX_OWN_OPTIONS).find(ends_options).unwrap_or(call.args().len()));
    let args = Args::parse_leading(own, "c m W X");
    let argv = |first: &str| [&[first.into()], rest].concat();
    // The launcher's `-V:3.12` picks a version.
    if args.has("V version h help") && !args.has(":") {
        return None;
    }
    if let Some(text) = args.value("c") {
        return Some(run_text(world, call, Language::Python, text, argv("-c")));
    }
    let (file, root) = match (args.value("m"), args.operands.first()) {
        (Some(module), _)
            if matches!(module.as_str(), "json.tool" | "zipfile" | "tarfile" | "coverage" | "cProfile") =>
        {
            return standard_tool(world, call, module, rest);
        }
        (Some(module), _) => {
            let base = call.process.cwd.join(module.replace('.', "/"));
            let is_tool = matches!(module.as_str(), "venv" | "pytest" | "unittest" | "pip" | "py_compile");
            match (!is_tool).then(|| code::find_python(world, &base, "__main__.py")).flatten() {
                Some(file) => (file, call.process.cwd.clone()),
                // An installed module, such as `alembic`, is the program of that name.
                None => return super::run_wrapped(world, call, &argv(module)),
            }
        }
        (None, Some(name)) if name.as_str() != "-" => {
            let named = world.find(&call.process, name, Links::Follow);
            let main = world.child(&named, "__main__.py");
            let file = if main.exists() == Some(true) { main } else { named };
            let root = file.path.parent().map(Path::to_owned).unwrap_or_default();
            (file, root)
        }
        _ => return Some(run_text(world, call, Language::Python, &call.stdin.text, argv("-"))),
    };
    Some(run_file(world, call, Language::Python, &file, argv(&file.word()), root))
}

/// Modules that are run as programs, and do what another command does.
fn standard_tool(world: &mut World, call: &Invocation, module: &str, words: &[Word]) -> Option<Outcome> {
    let args = Args::parse(words, "indent");
    let operands: Vec<&str> = args.operands.iter().map(Word::as_str).collect();
    let alike = match (module, &operands[..]) {
        ("json.tool", [from, to]) => vec!["cp", from, to],
        ("zipfile", [archive, dir]) if args.has("e extract") => vec!["unzip", "-o", archive, "-d", dir],
        ("zipfile", files) if args.has("c create") => [&["zip", "-r"], files].concat(),
        ("tarfile", [archive, dir @ ..]) if args.has("e extract") => {
            vec!["tar", "-xf", archive, "-C", dir.first().unwrap_or(&".")]
        }
        ("tarfile", files) if args.has("c create") => [&["tar", "-cf"], files].concat(),
        ("coverage" | "cProfile", _) => {
            let script = words.iter().position(|word| word.ends_with(".py")).filter(|_| !args.has("m"))?;
            (module == "cProfile" || operands.first() == Some(&"run")).then_some(())?;
            ["python"].into_iter().chain(words[script..].iter().map(Word::as_str)).collect()
        }
        _ => return None,
    };
    super::run_wrapped(world, call, &alike.into_iter().map(Word::from).collect::<Vec<_>>());
    Some(programs::unknown(world, call))
}

pub fn javascript(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let valued = "e eval print r require import loader env-file input-type C conditions tsconfig P project config";
    let is_subcommand = |word: &Word| program == "deno" && matches!(word.as_str(), "run" | "eval");
    let subcommand = call.args().first().filter(|word| is_subcommand(word));
    let args = Args::parse_leading(&call.args()[usize::from(subcommand.is_some())..], valued);
    if args.has("c check v version h help test") {
        return None;
    }
    if args.has("run") {
        return super::packages::run(
            world,
            "node",
            &call.with_words([&["node".into(), "run".into()], &args.operands[..]].concat()),
        );
    }
    let language = if program.starts_with("node") { Language::JavaScript } else { Language::TypeScript };
    let argv = |rest: &[Word]| [&[program.into()], rest].concat();
    if let Some(text) = args.value("e eval print") {
        return Some(run_text(world, call, language, text, argv(&args.operands)));
    }
    match args.operands.split_first() {
        Some((text, rest)) if args.has("p") || subcommand.is_some_and(|word| word.as_str() == "eval") => {
            Some(run_text(world, call, language, text, argv(rest)))
        }
        Some((name, rest)) if name.as_str() != "-" => {
            let named = world.find(&call.process, name, Links::Follow);
            let file = code::find_javascript(world, &named.path).unwrap_or(named);
            let argv = argv(&[&[file.word()], rest].concat());
            let is_subcommand = program == "deno" && file.exists() == Some(false);
            (!is_subcommand)
                .then(|| run_file(world, call, Language::of_javascript(&file.path), &file, argv, PathBuf::new()))
        }
        _ => Some(run_text(world, call, language, &call.stdin.text, argv(&args.operands))),
    }
}

fn run_text(world: &mut World, call: &Invocation, language: Language, text: &str, argv: Vec<Word>) -> Outcome {
    if text.contains(HOLE) && text.chars().all(|letter| letter == HOLE || letter.is_whitespace()) {
        world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
        return programs::unknown(world, call);
    }
    let source = Source { language, text: text.trim_start_matches('\u{feff}').into(), file: None };
    code::run(world, call, source, argv, call.process.cwd.clone())
}

fn run_file(
    world: &mut World,
    call: &Invocation,
    language: Language,
    file: &Place,
    argv: Vec<Word>,
    root: PathBuf,
) -> Outcome {
    match world.read_script(file) {
        ScriptFile::Text(text) => {
            code::run(world, call, Source { language, text: text.into(), file: Some(file.path.clone()) }, argv, root)
        }
        ScriptFile::Missing if !world.ran_unknown => Outcome::quiet(false),
        ScriptFile::Missing | ScriptFile::Opaque => programs::unknown(world, call),
    }
}
