//! Follows Python and JavaScript without running them. Both are lowered to one tree, which one interpreter
//! follows; only the syntax and the names of the libraries are per language.

mod assign;
mod calls;
mod contexts;
mod control;
mod evaluate;
mod files;
mod hosted;
mod methods;
mod modules;
mod node;
mod operators;
mod paths;
mod processes;
mod python;
mod servers;
mod sqlite;
mod syntax;
mod texts;
mod value;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use calls::Arguments;
pub use hosted::run as run_hosted;
pub use modules::{find_javascript, find_python};
use value::{Shared, Value};

use crate::model::{Content, Invocation, Node, Outcome, Process, Status, Word};
use crate::programs;
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    /// Read as JavaScript, skipping what does not parse as that.
    TypeScript,
}

#[derive(Clone)]
pub struct Source {
    pub language: Language,
    pub text: Rc<str>,
    /// Absolute. `None` for inline code.
    pub file: Option<PathBuf>,
}

/// Follows a program to its end. `argv` is as the program sees it, and `root` is where Python looks for modules.
pub fn run(world: &mut World, call: &Invocation, source: Source, argv: Vec<Word>, root: PathBuf) -> Outcome {
    let text = source.text.clone();
    world.enter_script(&text, |world| {
        let (status, progress) = follow(world, call, source, argv, root);
        let mut outcome = programs::unknown(world, call);
        outcome.stdout.carries.extend(progress.printed);
        Outcome { status, ..outcome }
    })
}

fn follow(world: &mut World, call: &Invocation, source: Source, argv: Vec<Word>, root: PathBuf) -> (Status, Progress) {
    let main = source.text.clone();
    let main_file = source.file.clone();
    let scope = Rc::new(Scope { variables: Shared::default(), parent: None, source, is_function: true });
    let mut machine = Machine {
        world,
        process: call.process.clone(),
        main,
        main_file,
        stdin: call.stdin.clone(),
        argv: Value::list(argv.into_iter().map(Value::text)),
        search_path: vec![root],
        scope: scope.clone(),
        run: Progress::default(),
    };
    let status = match machine.run_module(scope, "__main__") {
        _ if machine.run.guessed_exits > 0 => Status::Unknown,
        Err(Exit::Raise) => Status::Failure,
        Err(Exit::Quit(status)) => status,
        _ => Status::Unknown,
    };
    machine.run.knots.iter().for_each(|table| drop(table.take()));
    (status, machine.run)
}

pub struct Scope {
    variables: Shared,
    parent: Option<Rc<Scope>>,
    source: Source,
    /// As opposed to a block.
    is_function: bool,
}

/// Why evaluation left the normal order.
enum Exit {
    Return(Value),
    Break,
    Continue,
    Raise,
    Quit(Status),
    /// The pass is thrown away.
    Halt,
}

type Flow<T = Value> = Result<T, Exit>;

struct Machine<'m, 'w> {
    world: &'m mut World<'w>,
    process: Process,
    /// The text of the program that was started.
    main: Rc<str>,
    main_file: Option<PathBuf>,
    stdin: Content,
    argv: Value,
    search_path: Vec<PathBuf>,
    scope: Rc<Scope>,
    run: Progress,
}

#[derive(Default)]
struct Progress {
    /// How many unknown conditions the current code is under.
    guesses: usize,
    /// The old values of what was assigned under a guess, so that the other branch starts afresh.
    trail: Vec<(Shared, Rc<str>, Option<Value>)>,
    /// How often a jump under a guess was set aside.
    guessed_exits: usize,
    /// What the current function may have returned already.
    guessed_return: Option<Value>,
    /// How many calls so far might have raised.
    risks: usize,
    rounds: usize,
    calls: Vec<Rc<syntax::Function>>,
    yields: Vec<value::Table>,
    waiting: Option<contexts::Waiting>,
    modules: HashMap<PathBuf, Value>,
    import_depth: usize,
    /// Library functions that a mock stands in for.
    mocked: Vec<Word>,
    /// Paths that were read although they are not known.
    unknown_reads: Vec<PathBuf>,
    printed: Vec<Node>,
    servers: servers::Servers,
    /// The names that were read without being defined, such as `process`.
    globals: HashSet<Rc<str>>,
    /// Some of the text did not parse, and was skipped.
    skipped_text: bool,
    /// Tables that may be part of a reference cycle. They are emptied at the end.
    knots: Vec<Shared>,
}

impl Machine<'_, '_> {
    fn is_python(&self) -> bool {
        self.scope.source.language == Language::Python
    }

    fn new_scope(&mut self, parent: &Rc<Scope>, is_function: bool) -> Rc<Scope> {
        let variables = Shared::default();
        let source = parent.source.clone();
        Rc::new(Scope { variables, parent: Some(parent.clone()), source, is_function })
    }

    fn within<T>(&mut self, scope: Rc<Scope>, follow: impl FnOnce(&mut Self) -> T) -> T {
        self.run.knots.push(scope.variables.clone());
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = follow(self);
        self.scope = outer;
        result
    }

    fn scopes(&self) -> impl Iterator<Item = &Rc<Scope>> {
        std::iter::successors(Some(&self.scope), |scope| scope.parent.as_ref())
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        self.scopes().find_map(|scope| scope.variables.borrow().get(name))
    }

    fn set_variable(&mut self, name: &Rc<str>, value: Value, declares: bool) {
        let holder = self.scopes().find(|scope| declares || scope.variables.borrow().get(name).is_some());
        let holder = holder.or_else(|| self.scopes().find(|scope| scope.is_function)).unwrap_or(&self.scope);
        self.store(&holder.variables.clone(), name, value);
    }

    fn store(&mut self, table: &Shared, key: &Rc<str>, value: Value) {
        let old = table.borrow_mut().put(key, Some(value));
        if self.run.guesses > 0 {
            self.run.trail.push((table.clone(), key.clone(), old));
        }
    }
}
