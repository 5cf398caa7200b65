//! What a subshell copies: variables, functions, options and the directory.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::program::Program;
use crate::model::{Holds, Node, Process, Script, Status, Word};
use crate::world::GlobOptions;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub exit_on_error: bool,
    pub unset_is_error: bool,
    pub pipefail: bool,
    pub no_clobber: bool,
    pub no_glob: bool,
    pub null_glob: bool,
    pub fail_glob: bool,
    pub export_all: bool,
    pub match_any_case: bool,
    pub glob: GlobOptions,
}

#[derive(Clone)]
pub struct State {
    /// Its environment holds the exported variables.
    pub process: Process,
    /// The others. A plain value is an array of one.
    variables: Rc<HashMap<String, Rc<Vec<Word>>>>,
    pub functions: Rc<HashMap<String, Rc<Program>>>,
    pub script_name: Word,
    /// The file being sourced, if any.
    pub source_name: Option<Word>,
    pub args: Vec<Word>,
    pub options: Options,
    pub status: Status,
    pub exit_trap: Option<Word>,
    pub directory_stack: Vec<PathBuf>,
    /// The variables to put back when the current function returns.
    pub shadowed: Vec<(String, Vec<Word>)>,
    /// What the substitutions of the current command have read.
    pub substituted: Vec<Node>,
    /// The files whose text each variable took, so that writing it back is an edit and no loss.
    pub carried: Rc<HashMap<String, Vec<Node>>>,
}

impl State {
    pub fn new(process: Process, script: &Script) -> Self {
        Self {
            process,
            variables: Rc::default(),
            functions: Rc::default(),
            script_name: script.file.clone().unwrap_or_else(|| "bash".into()),
            source_name: None,
            args: script.args.to_vec(),
            options: Options::default(),
            status: Status::Success,
            exit_trap: None,
            directory_stack: Vec::new(),
            shadowed: Vec::new(),
            substituted: Vec::new(),
            carried: Rc::default(),
        }
    }

    /// A persistent shell keeps its plain variables too, and a process has nowhere else to hold them.
    pub fn into_process(mut self) -> Process {
        for (name, values) in self.variables.iter() {
            self.process.env.set(name, if let [value] = &values[..] { value.clone() } else { Word::unknown() });
        }
        self.process
    }

    pub fn get(&self, name: &str) -> Option<Word> {
        match (name, self.variables.get(name)) {
            ("PWD", _) => Some(self.process.cwd.as_path().into()),
            (_, Some(values)) => values.first().cloned(),
            // bash never inherits them.
            ("IFS" | "GLOBIGNORE", None) => None,
            ("HOME", None) if cfg!(windows) => Some(self.process.home()),
            _ => self.process.env.get(name),
        }
    }

    /// Empty when unset.
    pub fn get_all(&self, name: &str) -> Vec<Word> {
        self.variables.get(name).map_or_else(|| self.get(name).into_iter().collect(), |values| values.to_vec())
    }

    pub fn set(&mut self, name: &str, values: Vec<Word>) {
        let exported = self.options.export_all || self.process.env.contains(name);
        if exported {
            self.process.env.set(name, values.first().cloned().unwrap_or_default());
        }
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), Rc::new(values));
    }

    pub fn export(&mut self, name: &str) {
        let value = self.get(name).unwrap_or_default();
        self.process.env.set(name, value);
    }

    pub fn unset(&mut self, name: &str) {
        Rc::make_mut(&mut self.variables).remove(name);
        self.process.env.unset(name);
    }

    /// Puts back what [`Self::get_all`] gave.
    pub fn restore(&mut self, name: &str, values: Vec<Word>) {
        if values.is_empty() { self.unset(name) } else { self.set(name, values) }
    }

    /// Notes that what has changed since `start` rests on a command that may not have run. False if nothing has.
    pub fn presume_since(&mut self, start: &State, holds: Holds) -> bool {
        let changed = self.process != start.process || !Rc::ptr_eq(&self.variables, &start.variables);
        if changed {
            let end = self.clone().into_process();
            self.process.presume_between(&start.clone().into_process(), &end, holds);
        }
        changed
    }

    /// Makes unknown whatever `other`, the end of another possible path, has differently.
    pub fn merge(&mut self, other: &State) {
        let names = self.variables.keys().chain(other.variables.keys());
        let differing: Vec<String> = names.filter(|name| self.get_all(name) != other.get_all(name)).cloned().collect();
        for name in differing {
            self.set(&name, vec![Word::unknown()]);
        }
        if self.args != other.args {
            self.args = vec![Word::unknown()];
        }
        self.process.merge(&other.process);
        self.exit_trap = self.exit_trap.take().or(other.exit_trap.clone());
        for (name, body) in
            other.functions.iter().filter(|_| !Rc::ptr_eq(&self.functions, &other.functions)).collect::<Vec<_>>()
        {
            Rc::make_mut(&mut self.functions).entry(name.clone()).or_insert_with(|| body.clone());
        }
    }
}
