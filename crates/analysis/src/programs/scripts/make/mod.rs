//! GNU make: reads the makefile, then follows the recipes of the goals and of what they depend on.

mod expand;
mod read;

use std::collections::HashMap;
use std::time::SystemTime;

use expand::{Origin, Variable, stem};
use read::Rule;

use super::{in_directory, run_line};
use crate::model::{Args, DoubtKind, HOLE, Invocation, MAX_NESTING, Outcome, Shell, Status, with_stack};
use crate::world::{Links, World};

/// How the variables of the command line reach a make that a recipe starts.
const OVERRIDES: &str = "MAKEOVERRIDES";

struct Make<'m, 'w> {
    world: &'m mut World<'w>,
    call: Invocation,
    variables: HashMap<String, Variable>,
    rules: Vec<Rule>,
    /// Assignments that hold while one target is made.
    target_settings: Vec<(String, String)>,
    exports_all: bool,
    /// `$(error …)` was reached, or a limit.
    stopped: bool,
    depth: usize,
    expansions: usize,
    /// Whether each target that was considered was remade. `None` if that failed.
    made: HashMap<String, Option<bool>>,
}

pub fn run(world: &mut World, call: &Invocation) -> Outcome {
    let args = Args::parse(call.args(), "C directory f file makefile I include-dir o old-file W what-if");
    if args.has("v version h help") || !world.may_look() {
        return Outcome::unknown();
    }
    let Some(call) = args.values("C directory").try_fold(call.clone(), |call, dir| in_directory(world, &call, dir))
    else {
        return Outcome::quiet(false);
    };
    let mut make = Make::new(world, call);
    let (settings, goals): (Vec<&str>, Vec<&str>) =
        args.operands.iter().map(|word| word.as_str()).partition(|word| word.contains('='));
    // The number in `-j 4` is no goal.
    let goals: Vec<&str> =
        goals.into_iter().filter(|goal| !args.has("j jobs") || goal.parse::<u32>().is_err()).collect();
    make.preset(&settings, &goals);
    let mut named = args.values("f file makefile").peekable();
    let found = match named.peek() {
        Some(_) => named.all(|name| make.read_file(name)),
        None => ["GNUmakefile", "makefile", "Makefile"].iter().any(|name| make.read_file(name)),
    };
    if !found {
        return Outcome::quiet(if make.world.ran_unknown { Status::Unknown } else { Status::Failure });
    }
    let default = make.expand("$(.DEFAULT_GOAL)");
    let mut failed = make.stopped;
    for goal in if goals.is_empty() { vec![default.trim()] } else { goals } {
        if goal.contains(HOLE) {
            make.world.doubt(DoubtKind::UnknownCode, text!(analysis::unknown_code));
        }
        failed |= (failed && !args.has("k keep-going")) || make.update(goal, &args).is_none();
    }
    if failed { Outcome::quiet(false) } else { Outcome::unknown() }
}

impl<'m, 'w> Make<'m, 'w> {
    fn new(world: &'m mut World<'w>, call: Invocation) -> Self {
        let (variables, made) = Default::default();
        let (rules, target_settings) = Default::default();
        Self {
            world,
            call,
            variables,
            rules,
            target_settings,
            exports_all: false,
            stopped: false,
            depth: 0,
            expansions: 0,
            made,
        }
    }

    fn preset(&mut self, settings: &[&str], goals: &[&str]) {
        let cwd = self.call.process.cwd.to_string_lossy().replace('\\', "/");
        let defaults = [
            ("MAKE", "make"),
            ("RM", "rm -f"),
            ("CC", "cc"),
            ("CXX", "g++"),
            ("AR", "ar"),
            ("CURDIR", &cwd),
            ("MAKECMDGOALS", &goals.join(" ")),
        ];
        defaults.iter().for_each(|(name, value)| self.define(name, ":=", value, Origin::File));
        let inherited = self.call.process.env.get(OVERRIDES).unwrap_or_default();
        let settings: Vec<&str> = inherited.lines().chain(settings.iter().copied()).collect();
        for setting in &settings {
            self.assign(setting, Origin::CommandLine);
        }
        self.call.process.env.set(OVERRIDES, settings.join("\n").into());
    }

    fn modified(&mut self, name: &str) -> Option<SystemTime> {
        let file = self.world.find(&self.call.process, name, Links::Follow);
        self.world.modified(&file)
    }

    fn lists(&self, special: &str, name: &str) -> bool {
        self.rules.iter().any(|rule| {
            rule.target == special && (name.is_empty() || rule.prerequisites.iter().any(|listed| listed == name))
        })
    }

    /// Whether `target` was remade. `None` if make fails on it.
    fn update(&mut self, target: &str, args: &Args) -> Option<bool> {
        if let Some(made) = self.made.get(target) {
            return *made;
        }
        // make drops a circular dependency.
        self.made.insert(target.to_owned(), Some(false));
        let settings: Vec<_> = self.target_settings.iter().filter(|(name, _)| name == target).cloned().collect();
        let outer = (!settings.is_empty()).then(|| self.variables.clone());
        for (_, setting) in settings {
            self.assign(&setting, Origin::File);
        }
        let made = self.nested(|make| make.remake(target, args)).flatten();
        if let Some(outer) = outer {
            self.variables = outer;
        }
        self.made.insert(target.to_owned(), made);
        made
    }

    fn nested<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_NESTING {
            self.world.doubt_too_nested();
            self.stopped = true;
        }
        self.depth += 1;
        let result = (!self.stopped).then(|| with_stack(0, || follow(self)));
        self.depth -= 1;
        result
    }

    fn remake(&mut self, target: &str, args: &Args) -> Option<bool> {
        let is_phony = self.lists(".PHONY", target);
        let modified = self.modified(target).filter(|_| !is_phony);
        let mut rules: Vec<Rule> = self.rules.iter().filter(|rule| rule.target == target).cloned().collect();
        if !is_phony && rules.iter().all(|rule| rule.recipe.is_empty()) {
            rules.splice(..0, self.implicit_rule(target));
        }
        if rules.is_empty() {
            // A built-in rule may make a file, and a part of the makefile that we could not read anything.
            return (is_phony || modified.is_some() || target.contains(['.', '/', HOLE])).then_some(modified.is_none());
        }
        let prerequisites: Vec<String> = rules.iter().flat_map(|rule| rule.prerequisites.clone()).collect();
        let mut is_stale = modified.is_none() || args.has("B always-make");
        for prerequisite in &prerequisites {
            self.world.step().then_some(())?;
            is_stale |= self.update(prerequisite, args)? || self.modified(prerequisite) > modified;
        }
        // Of several recipes the last one counts, unless the rules have double colons.
        rules.retain(|rule| is_stale && !rule.recipe.is_empty());
        let last = rules.len().saturating_sub(1);
        for (_, rule) in rules.iter().enumerate().filter(|(at, rule)| rule.is_double || *at == last) {
            let first = rule.prerequisites.first().or(prerequisites.first()).map_or("", String::as_str);
            let all = prerequisites.join(" ");
            for (name, value) in [("@", target), ("<", first), ("^", &all), ("+", &all), ("?", &all), ("*", &rule.stem)]
            {
                self.define(name, ":=", &value.replace('$', "$$"), Origin::Override);
                self.define(&format!("{name}D"), "=", &format!("$(patsubst %/,%,$(dir ${name}))"), Origin::Override);
                self.define(&format!("{name}F"), "=", &format!("$(notdir ${name})"), Origin::Override);
            }
            self.run_recipe(&rule.recipe, args)?;
        }
        Some(is_stale)
    }

    fn implicit_rule(&mut self, target: &str) -> Option<Rule> {
        let candidates: Vec<Rule> =
            self.rules.iter().filter(|rule| rule.target.contains('%') && !rule.recipe.is_empty()).cloned().collect();
        candidates.into_iter().find_map(|rule| {
            let rule = rule.with_stem(stem(&rule.target, target)?);
            let can_be_had =
                |name: &String| self.rules.iter().any(|rule| rule.target == *name) || self.modified(name).is_some();
            rule.prerequisites.iter().all(can_be_had).then_some(rule)
        })
    }

    fn run_recipe(&mut self, recipe: &[String], args: &Args) -> Option<()> {
        let mut call = self.call.clone();
        let is_exported = |name: &str, variable: &Variable| {
            variable.exported || self.exports_all || call.process.env.get(name).is_some()
        };
        let exported: Vec<String> = self
            .variables
            .iter()
            .filter(|(name, variable)| is_exported(name, variable))
            .map(|(name, _)| name.clone())
            .collect();
        for name in exported {
            call.process.env.set(&name, self.value(&name).into());
        }
        let expanded: Vec<String> = recipe.iter().map(|line| self.expand(line)).collect();
        let mut lines: Vec<String> = expanded.iter().flat_map(|text| read::logical_lines(text)).collect();
        if self.lists(".ONESHELL", "") {
            lines = vec![lines.join("\n")];
        }
        for line in lines {
            let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
            let prefixes = &line[..line.len() - command.len()];
            (!self.stopped).then_some(())?;
            if args.has("n just-print dry-run recon q question t touch") && !prefixes.contains('+') {
                continue;
            }
            let status = run_line(self.world, Shell::Bash, command, &call).status;
            (status != Status::Failure || prefixes.contains('-') || args.has("i ignore-errors")).then_some(())?;
        }
        Some(())
    }
}
