//! The scripts of `package.json`, as npm, pnpm, yarn and bun run them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{in_directory, interpreters, quote, system_shell, tools};
use crate::model::pattern::Pattern;
use crate::model::{Args, Invocation, Outcome, Status, Word};
use crate::programs;
use crate::world::{GlobOptions, Kind, Links, World};

const VALUED: &str = "prefix C dir cwd workspace filter F loglevel registry reporter";
const INSTALL_HOOKS: [&str; 4] = ["preinstall", "install", "postinstall", "prepare"];
/// Subcommands of pnpm, yarn and bun that win over a script of the same name.
const BUILT_IN: &str = "add audit bin cache config help import info init link list login ls outdated pack patch \
    prune publish rebuild remove rm store un uninstall unlink up update upgrade version why";

pub struct Package {
    dir: PathBuf,
    manifest: Value,
}

pub fn run(world: &mut World, manager: &str, call: &Invocation) -> Option<Outcome> {
    let valued = if manager == "npm" { format!("{VALUED} w") } else { VALUED.to_owned() };
    let mut args = Args::parse_leading(call.args(), &valued);
    let Some((subcommand, rest)) = args.operands.split_first().map(|(first, rest)| (first.clone(), rest.to_vec()))
    else {
        return (manager == "yarn" && args.options.is_empty()).then(|| install(world, call));
    };
    if manager == "bun" && args.has("e eval p print") {
        return interpreters::javascript(world, manager, call);
    }
    if matches!(subcommand.as_str(), "exec" | "x" | "dlx") {
        let call = in_directory(world, call, args.value("prefix C dir cwd").map_or(".", Word::as_str))?;
        return tools::run_package_program(world, &call, &rest);
    }
    if subcommand.as_str() == "create" || (manager == "npm" && subcommand.as_str() == "init") {
        return create(world, call, &rest);
    }
    // npm takes its own options from anywhere before `--`; the others hand on all that follows the script's name.
    let is_run = matches!(subcommand.as_str(), "run" | "run-script");
    let mut words = rest.clone();
    if manager == "npm" || is_run {
        let later = if manager == "npm" { Args::parse(&rest, &valued) } else { Args::parse_leading(&rest, &valued) };
        args.options.extend(later.options);
        words = later.operands;
    }
    let Some(call) = &in_directory(world, call, args.value("prefix C dir cwd").map_or(".", Word::as_str)) else {
        return Some(Outcome::quiet(false));
    };
    let name = match subcommand.as_str() {
        _ if args.has("h help g global") => return None,
        "install" | "i" | "ci" => {
            return (words.iter().all(|word| word.starts_with('-')) && !args.has("ignore-scripts"))
                .then(|| install(world, call));
        }
        "pkg" if words.first().is_some_and(|action| action.as_str() == "set") => {
            return Some(Package::nearest(world, &call.process.cwd)?.set(world, &words[1..]));
        }
        "workspace" if manager == "yarn" && !words.is_empty() => {
            let words = [&[manager.into(), "--filter".into()], &words[..]].concat();
            return super::run_wrapped(world, call, &words);
        }
        _ if is_run && !words.is_empty() => words.remove(0),
        "test" | "build" if manager == "bun" => return None,
        "t" | "tst" | "test" => "test".into(),
        "start" | "stop" | "restart" => subcommand,
        _ if manager == "npm" || is_run || BUILT_IN.split(' ').any(|built_in| built_in == subcommand.as_str()) => {
            return None;
        }
        _ => subcommand,
    };
    let packages = selected(world, call, &args);
    if !packages.iter().any(|package| package.script(&name).is_some()) {
        let words = [&[name], &words[..]].concat();
        return match manager {
            "npm" | "node" => Some(Outcome::quiet(args.has("if-present") || world.ran_unknown)),
            "bun" if words[0].contains('.') => {
                interpreters::javascript(world, manager, &call.with_words([&[manager.into()], &words[..]].concat()))
            }
            _ => super::run_wrapped(world, call, &words),
        };
    }
    let given = words.strip_prefix(&["--".into()]).filter(|_| manager != "npm").unwrap_or(&words);
    let with_hooks = manager != "node" && !args.has("ignore-scripts");
    packages.iter().map(|package| package.run_script(world, call, &name, given, with_hooks)).reduce(|_, last| last)
}

/// `npm create vite` starts the package `create-vite`, and `npm create @scope/app` starts `@scope/create-app`.
fn create(world: &mut World, call: &Invocation, words: &[Word]) -> Option<Outcome> {
    let mut words = Args::parse_leading(words, VALUED).operands;
    words.retain(|word| word.as_str() != "--");
    let starter = words.first_mut()?;
    *starter = format!("create-{}", starter.rsplit('/').next()?.trim_start_matches('@')).into();
    tools::run_package_program(world, call, &words)
}

fn install(world: &mut World, call: &Invocation) -> Outcome {
    if let Some(package) = Package::nearest(world, &call.process.cwd) {
        for hook in INSTALL_HOOKS {
            package.run_script(world, call, hook, &[], false);
        }
    }
    programs::unknown(world, call)
}

/// The packages that the options name.
fn selected(world: &mut World, call: &Invocation, args: &Args) -> Vec<Package> {
    let Some(root) = Package::nearest(world, &call.process.cwd) else { return Vec::new() };
    let filters: Vec<&Word> = args.values("w workspace filter F").collect();
    if filters.is_empty() && !args.has("workspaces ws r recursive") {
        return vec![root];
    }
    let mut members = root.members(world, call);
    members.retain(|member| {
        let is_named = |filter: &&Word| {
            let name = member.manifest["name"].as_str().unwrap_or_default();
            let wildcard = Pattern::new(filter.trim_end_matches("...").trim_start_matches("./"));
            let below = member
                .dir
                .strip_prefix(&root.dir)
                .map(|below| Word::from(below).replace('\\', "/"))
                .unwrap_or_default();
            [name, name.rsplit('/').next().unwrap_or(name), &below].iter().any(|text| wildcard.matches(text))
        };
        filters.is_empty() || filters.iter().any(is_named)
    });
    members
}

impl Package {
    pub fn nearest(world: &mut World, dir: &Path) -> Option<Self> {
        world.may_look();
        dir.ancestors().find_map(|dir| Self::at(world, dir))
    }

    fn at(world: &mut World, dir: &Path) -> Option<Self> {
        let file = world.at(&dir.join("package.json"), Links::Follow);
        let manifest = (file.kind == Kind::File)
            .then(|| serde_json::from_str(&world.last_known_text(&file)).unwrap_or_default())?;
        Some(Self { dir: dir.to_owned(), manifest })
    }

    fn members(&self, world: &mut World, call: &Invocation) -> Vec<Self> {
        let file = world.at(&self.dir.join("pnpm-workspace.yaml"), Links::Follow);
        let pnpm: Value = serde_saphyr::from_str(&world.read(&file).text).unwrap_or_default();
        let lists = [&self.manifest["workspaces"], &self.manifest["workspaces"]["packages"], &pnpm["packages"]];
        let mut process = call.process.clone();
        process.cwd.clone_from(&self.dir);
        let options = GlobOptions { globstar: true, ..GlobOptions::default() };
        let wildcards = lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let dirs: Vec<Word> =
            wildcards.flat_map(|wildcard| world.glob(&process, wildcard.trim_start_matches("./"), options)).collect();
        dirs.iter()
            .filter(|dir| !dir.contains("node_modules"))
            .filter_map(|dir| Self::at(world, &self.dir.join(dir.as_str())))
            .collect()
    }

    /// `npm pkg set scripts.NAME=LINE`. Other fields do not change what runs.
    fn set(mut self, world: &mut World, assignments: &[Word]) -> Outcome {
        let scripts = assignments.iter().filter_map(|word| word.strip_prefix("scripts.")?.split_once('='));
        for (name, line) in scripts {
            if let Value::Object(manifest) = &mut self.manifest
                && let Value::Object(scripts) = manifest.entry("scripts").or_insert_with(|| json!({}))
            {
                scripts.insert(name.to_owned(), line.into());
            }
        }
        let file = world.at(&self.dir.join("package.json"), Links::Follow);
        Outcome::quiet(world.edit_to(&file, Word(self.manifest.to_string())))
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &String> {
        self.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys())
    }

    pub fn run_script(
        &self,
        world: &mut World,
        call: &Invocation,
        name: &str,
        given: &[Word],
        with_hooks: bool,
    ) -> Outcome {
        let mut inner = call.clone();
        inner.process.cwd.clone_from(&self.dir);
        inner.process.env.set("INIT_CWD", call.process.cwd.as_path().into());
        let settings = self.manifest["config"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (format!("config_{key}"), value));
        for (key, value) in
            ["name", "version"].map(|key| (key.to_owned(), &self.manifest[key])).into_iter().chain(settings)
        {
            inner.process.env.set(&format!("npm_package_{key}"), value.as_str().map_or_else(Word::unknown, Word::from));
        }
        let mut outcome = Outcome::quiet(true);
        for stage in ["pre", "", "post"]
            .into_iter()
            .filter(|stage| self.script(name).is_some() && (with_hooks || stage.is_empty()))
        {
            let Some(script) = self.script(&format!("{stage}{name}")) else { continue };
            let line = given
                .iter()
                .filter(|_| stage.is_empty())
                .fold(script.to_owned(), |line, word| format!("{line} {}", quote(word)));
            let next = system_shell(world, &line, &inner);
            outcome.status = outcome.status.and(next.status);
            outcome.stdout.append(next.stdout);
            if outcome.status == Status::Failure {
                break;
            }
        }
        outcome
    }
}
