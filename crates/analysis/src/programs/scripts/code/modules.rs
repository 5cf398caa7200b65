//! Parsing a source, and following the local modules that it imports.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::syntax::{Expr, Lower};
use super::value::{Shared, Value};
use super::{Exit, Flow, Language, Machine, Scope, Source, node, python};
use crate::model::{DoubtKind, HOLE, Word};
use crate::world::{Kind, Links, Place, ScriptFile, World};

/// A local module beyond these is treated like an installed library.
const MAX_IMPORT_DEPTH: usize = 3;
const MAX_MODULES: usize = 40;

impl Language {
    pub fn of_javascript(file: &Path) -> Self {
        let is_typed = file.extension().is_some_and(|extension| extension.to_string_lossy().contains("ts"));
        if is_typed { Self::TypeScript } else { Self::JavaScript }
    }
}

fn first_file(world: &mut World, candidates: impl IntoIterator<Item = PathBuf>) -> Option<Place> {
    world.may_look();
    candidates.into_iter().map(|path| world.at(&path, Links::Follow)).find(|file| file.kind == Kind::File)
}

/// The file that `base` names as a module, or else the file `entry` within it.
pub fn find_python(world: &mut World, base: &Path, entry: &str) -> Option<Place> {
    first_file(world, [base.join(entry), base.with_added_extension("py")])
}

pub fn find_javascript(world: &mut World, base: &Path) -> Option<Place> {
    let bases = [base.to_owned(), base.join("index")];
    let completed =
        bases.iter().flat_map(|base| ["js", "cjs", "mjs", "ts"].map(|extension| base.with_added_extension(extension)));
    first_file(world, [base.to_owned()].into_iter().chain(completed).chain([base.with_extension("ts")]))
}

impl Machine<'_, '_> {
    /// `None` if the interpreter would reject the text.
    fn parse(&mut self, source: &Source) -> Option<Expr> {
        let python = source.language == Language::Python;
        let typed = source.language == Language::TypeScript;
        let grammar = if python { tree_sitter_python::LANGUAGE } else { tree_sitter_javascript::LANGUAGE };
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar.into()).expect("the grammars are built for this tree-sitter");
        // Three bytes, like the hole itself, that are a name wherever they stand.
        let text = source.text.replace(HOLE, "___");
        let text = if typed { node::blank_types(text) } else { text };
        let disk = &self.world.disk;
        let mut stop_when_late =
            |_: &_| if disk.out_of_time() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut stop_when_late);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        let Some(tree) = parser.parse_with_options(&mut read, None, Some(options)) else {
            self.world.doubt(DoubtKind::Limit, text!(analysis::too_many_steps));
            return None;
        };
        let root = tree.root_node();
        let is_rejected = root.has_error() || (python && python::is_rejected(root, &source.text));
        if is_rejected && !typed && !source.text.contains(HOLE) {
            return None;
        }
        self.run.skipped_text |= is_rejected;
        Some(if python {
            python::Lowering::new(&source.text).lower(root)
        } else {
            node::Lowering::new(&source.text).lower(root)
        })
    }

    pub(super) fn run_module(&mut self, scope: Rc<Scope>, name: &str) -> Flow {
        let program = self.parse(&scope.source).ok_or(Exit::Raise)?;
        self.within(scope, |machine| {
            let file = machine.scope.source.file.clone();
            let preset = if machine.is_python() {
                python::preset(name, file)
            } else {
                node::preset(name == "__main__", file, &machine.process.cwd)
            };
            preset.into_iter().for_each(|(name, value)| machine.set_variable(&name.into(), value, true));
            machine.evaluate(&program)
        })
    }

    /// Follows text that the program makes for itself to run. What is not known of it is an unknown program.
    pub(super) fn run_text(&mut self, text: &Value) -> Flow {
        let source = Source { text: text.word().as_str().into(), ..self.scope.source.clone() };
        let Some(program) = self.parse(&source).filter(|_| self.run.import_depth < MAX_IMPORT_DEPTH && self.pay())
        else {
            return Ok(Value::derived([text]));
        };
        let scope = Scope {
            variables: self.scope.variables.clone(),
            parent: Some(self.scope.clone()),
            source,
            is_function: true,
        };
        self.run.import_depth += 1;
        let flow = self.within(Rc::new(scope), |machine| machine.evaluate(&program));
        self.run.import_depth -= 1;
        flow.map(|_| Value::derived([text]))
    }

    /// The module's variables, or in JavaScript what it exports.
    fn load(&mut self, file: &Place, language: Language, name: &str) -> Flow {
        if let Some(module) = self.run.modules.get(&file.path) {
            return Ok(module.clone());
        }
        let affordable = self.run.import_depth < MAX_IMPORT_DEPTH && self.run.modules.len() < MAX_MODULES;
        let Some(ScriptFile::Text(text)) = affordable.then(|| self.world.read_script(file)) else {
            return Ok(Value::unknown());
        };
        let source = Source { language, text: text.into(), file: Some(file.path.clone()) };
        let scope = Rc::new(Scope { variables: Shared::default(), parent: None, source, is_function: true });
        let variables = scope.variables.clone();
        let is_python = language == Language::Python;
        self.run
            .modules
            .insert(file.path.clone(), if is_python { Value::Map(variables.clone()) } else { Value::unknown() });
        self.run.import_depth += 1;
        let flow = self.run_module(scope, name);
        self.run.import_depth -= 1;
        if let Err(exit @ (Exit::Halt | Exit::Quit(_))) = flow {
            return Err(exit);
        }
        let module = variables.borrow().get("module").filter(|_| !is_python);
        let module = module.map_or(Ok(Value::Map(variables)), |module| self.member(&module, "exports"))?;
        self.run.modules.insert(file.path.clone(), module.clone());
        Ok(module)
    }

    fn source_dir(&self) -> PathBuf {
        self.scope.source.file.as_deref().and_then(Path::parent).unwrap_or(&self.process.cwd).to_owned()
    }

    pub(super) fn import_python(&mut self, name: &Word) -> Flow {
        let dotted = name.trim_start_matches('.');
        let mut parts = dotted.split('.').filter(|part| !part.is_empty());
        let mut module = match name.len() - dotted.len() {
            0 => {
                let top = parts.next().filter(|top| !python::is_standard(top) && name.is_known());
                let local = top.and_then(|top| {
                    let roots = self.search_path.clone();
                    roots.iter().find_map(|root| self.python_module(&root.join(top)).transpose())
                });
                let Some(local) = local else { return Ok(Value::Library(dotted.into())) };
                local?
            }
            dots => {
                let package = self.source_dir().ancestors().nth(dots - 1).map(Path::to_owned).unwrap_or_default();
                self.python_module(&package)?.unwrap_or_else(Value::unknown)
            }
        };
        for part in parts {
            module = self.member(&module, part)?;
        }
        Ok(module)
    }

    fn python_module(&mut self, base: &Path) -> Flow<Option<Value>> {
        let module = match find_python(self.world, base, "__init__.py") {
            Some(file) => self.load(&file, Language::Python, &file.name())?,
            None if self.world.at(base, Links::Follow).kind == Kind::Dir => Value::map::<&str>([], true),
            None => return Ok(None),
        };
        self.set_entry(&module, &Value::text("__path__"), Value::text(base));
        Ok(Some(module))
    }

    /// An attribute that `object` lacks, which in a package may be a module.
    pub(super) fn submodule(&mut self, object: &Shared, name: &str) -> Flow {
        let package = object.borrow().get("__path__");
        let module = package.map(|dir| self.python_module(&Path::new(dir.word().as_str()).join(name))).transpose()?;
        Ok(module.flatten().unwrap_or_else(|| Value::derived([&Value::Map(object.clone())])))
    }

    pub(super) fn import_javascript(&mut self, name: &Word) -> Flow {
        if !name.starts_with('.') && !Path::new(name.as_str()).is_absolute() {
            return Ok(Value::Library(node::canonical(name).into()));
        }
        let base = self.source_dir().join(name.as_str());
        match find_javascript(self.world, &base) {
            Some(file) if file.name().ends_with(".json") => Ok(Value::derived([&self.read_place(&file)])),
            Some(file) => self.load(&file, Language::of_javascript(&file.path), ""),
            None => Ok(Value::unknown()),
        }
    }
}
