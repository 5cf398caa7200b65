//! Calls of the program's own functions and classes, and of what is not known.

use std::ops::Range;
use std::rc::Rc;

use super::control::either;
use super::syntax::Expr;
use super::value::{Closure, Handle, Shared, Table, Value, add_sources, sources};
use super::{Exit, Flow, Machine};
use crate::model::MAX_NESTING;
use crate::world::{Kind, Links};

/// A loop could lengthen a dotted name without end.
const MAX_LIBRARY_NAME_BYTES: usize = 200;

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Table,
    /// Something of unknown length was spread into them.
    pub open: bool,
}

impl Arguments {
    pub fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    pub fn at(&self, index: usize) -> Value {
        self.get(index, "")
    }

    pub fn get(&self, index: usize, name: &str) -> Value {
        let missing = || if self.open { Value::unknown() } else { Value::None };
        self.positional.get(index).cloned().or_else(|| self.named.get(name)).unwrap_or_else(missing)
    }

    /// A keyword argument, or an entry of an options object.
    pub fn option(&self, name: &str) -> Option<Value> {
        let entry = |value: &Value| if let Value::Map(map) = value { map.borrow().get(name) } else { None };
        self.named.get(name).or_else(|| self.positional.iter().rev().find_map(entry))
    }

    /// Whether an option is on, or may be.
    pub fn flag(&self, name: &str) -> bool {
        !matches!(self.option(name), None | Some(Value::None | Value::Bool(false) | Value::Number(0.0)))
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(&self.named.values)
    }

    pub fn after(&self, count: usize) -> Self {
        Self { positional: self.positional.iter().skip(count).cloned().collect(), ..self.clone() }
    }

    pub fn callback(&self) -> Option<&Value> {
        self.positional.iter().rfind(|value| matches!(value, Value::Function(_)))
    }
}

impl Machine<'_, '_> {
    pub(super) fn follow_call(&mut self, callee: &Expr, args: &[Expr], span: &Range<usize>) -> Flow {
        let (object, method) = match callee {
            Expr::Member(object, name) => (self.evaluate(object)?, Some(name)),
            _ => (self.evaluate(callee)?, None),
        };
        let Table { values, open, .. } =
            self.evaluate_all(args.iter().filter(|arg| !matches!(arg, Expr::Keyword(..))))?;
        let mut arguments = Arguments { positional: values, named: Table::default(), open };
        for arg in args {
            match (arg, matches!(arg, Expr::Keyword(..)).then(|| self.evaluate(arg)).transpose()?) {
                (Expr::Keyword(name, _), Some(Value::Map(spread))) if name.is_empty() => {
                    spread
                        .borrow()
                        .entries()
                        .into_iter()
                        .for_each(|(key, value)| drop(arguments.named.put(&key, Some(value))));
                }
                (Expr::Keyword(name, _), value) => drop(arguments.named.put(name, value)),
                _ => {}
            }
        }
        if let Some(text) = self.scope.source.text.get(span.clone()).filter(|text| !text.is_empty()) {
            // Allow patterns were matched against the main program only.
            let is_main = Rc::ptr_eq(&self.scope.source.text, &self.main);
            self.world.begin_statement(text, if is_main { span.clone() } else { 0..0 });
        }
        match method {
            Some(name) => self.call_method(&object, name, &arguments),
            None => self.call(&object, &arguments),
        }
    }

    pub(super) fn call(&mut self, callee: &Value, args: &Arguments) -> Flow {
        match callee {
            Value::Function(closure) => self.call_closure(closure, args),
            Value::Class(class) => self.instantiate(class, args),
            Value::Library(name) if self.run.mocked.iter().any(|mocked| mocked.as_str() == &**name) => {
                Ok(Value::unknown())
            }
            // DSH's tools are guarded as calls of their own. They may make files.
            Value::Library(name) if name.starts_with("tools.") && !self.is_python() => {
                self.world.ran_unknown = true;
                self.run.risks += 1;
                Ok(Value::unknown())
            }
            Value::Library(name) => {
                let known = if self.is_python() { self.call_python(name, args)? } else { self.call_node(name, args)? };
                Ok(known.unwrap_or_else(|| self.call_unknown(callee, name.rsplit('.').next().unwrap_or(name), args)))
            }
            _ => Ok(self.call_unknown(callee, "", args)),
        }
    }

    pub(super) fn call_with(&mut self, callee: &Value, args: impl IntoIterator<Item = Value>) -> Flow {
        self.call(callee, &Arguments::of(args))
    }

    pub(super) fn library_value(&mut self, name: &str) -> Value {
        let known = if self.is_python() { self.python_constant(name) } else { self.node_constant(name) };
        known.unwrap_or_else(|| {
            if name.len() > MAX_LIBRARY_NAME_BYTES { Value::unknown() } else { Value::Library(name.into()) }
        })
    }

    fn call_closure(&mut self, closure: &Closure, args: &Arguments) -> Flow {
        // Recursion is followed only where it can descend a real tree.
        let names_path = |value: &Value| matches!(value, Value::Text(_) | Value::Path(..)) && value.word().is_known();
        let depth = self.run.calls.iter().filter(|running| Rc::ptr_eq(running, &closure.function)).count();
        if depth > 0 && (self.hurried() || depth > MAX_NESTING / 4 || !args.all().any(names_path)) {
            return Ok(Value::derived(args.all()));
        }
        if self.run.calls.len() >= MAX_NESTING {
            self.world.doubt_too_nested();
            return Ok(Value::unknown());
        }
        if !self.pay() {
            return Ok(Value::unknown());
        }
        self.run.calls.push(closure.function.clone());
        let outer_return = self.run.guessed_return.take();
        let scope = self.new_scope(&closure.scope, true);
        let flow = self.within(scope, |machine| {
            machine.bind_parameters(closure, args)?;
            machine.evaluate(&closure.function.body)
        });
        let guessed = std::mem::replace(&mut self.run.guessed_return, outer_return);
        self.run.calls.pop();
        match (flow, guessed) {
            (Err(Exit::Return(value)), guessed) => Ok(guessed.into_iter().fold(value, either)),
            (Ok(_) | Err(Exit::Break | Exit::Continue), guessed) => Ok(guessed.into_iter().fold(Value::None, either)),
            (Err(Exit::Raise | Exit::Quit(_)), Some(value)) => Ok(value),
            (exit, _) => exit,
        }
    }

    fn bind_parameters(&mut self, closure: &Closure, args: &Arguments) -> Flow<()> {
        let mut parameters = &closure.function.parameters[..];
        match (&closure.this, parameters.first()) {
            (Some(this), _) if !self.is_python() => self.set_variable(&"this".into(), this.clone(), true),
            (Some(this), Some(Expr::Variable(name)))
                if &**name == "cls" || (&**name == "self" && matches!(this, Value::Map(_))) =>
            {
                self.set_variable(name, this.clone(), true);
                parameters = &parameters[1..];
            }
            _ => {}
        }
        let mut given = args.positional.iter().cloned();
        for parameter in parameters {
            let target = if let Expr::Defaulted(target, _) = parameter { target } else { parameter };
            let value = match target {
                Expr::Spread(_) => Some(Value::open_list(given.by_ref().collect(), args.open)),
                Expr::Keyword(_, rest) => {
                    self.bind(rest, Value::map(args.named.entries(), true), true)?;
                    continue;
                }
                Expr::Variable(name) => given.next().or_else(|| args.named.get(name)),
                _ => given.next(),
            };
            // Python would refuse a missing argument, so a decorator supplies it.
            let supplied = args.open || (self.is_python() && !matches!(parameter, Expr::Defaulted(..)));
            match value.or_else(|| supplied.then(Value::unknown)) {
                Some(value) => self.bind(target, value, true)?,
                None => self.bind(parameter, Value::None, true)?,
            }
        }
        Ok(())
    }

    pub(super) fn define_class(&mut self, bases: &[Expr], body: &Expr) -> Flow {
        let mut class = Table { open: true, ..Table::default() };
        for base in self.evaluate_all(bases)?.values.iter().rev() {
            if let Value::Class(base) = base {
                base.borrow().entries().into_iter().for_each(|(key, value)| drop(class.put(&key, Some(value))));
            }
        }
        let outer = self.scope.clone();
        let scope = self.new_scope(&self.scope.clone(), true);
        self.within(scope.clone(), |machine| machine.evaluate(body))?;
        for (key, mut value) in scope.variables.take().entries() {
            // A method does not see its siblings as variables.
            if let Value::Function(closure) = &mut value {
                Rc::make_mut(closure).scope = outer.clone();
            }
            class.put(&key, Some(value));
        }
        Ok(Value::Class(Rc::new(class.into())))
    }

    fn instantiate(&mut self, class: &Shared, args: &Arguments) -> Flow {
        let instance = Value::map(class.borrow().entries(), true);
        let constructor = if self.is_python() { "__init__" } else { "constructor" };
        if class.borrow().get(constructor).is_some() {
            self.call_method(&instance, constructor, args)?;
        } else {
            for (key, value) in args.named.entries() {
                self.set_entry(&instance, &Value::text(&*key), value);
            }
        }
        Ok(instance)
    }

    /// Notes the files that an unknown function is given, also in an object of options. A lone `.` or `/` is far more
    /// often a separator than a folder, so folders do not count.
    fn mention(&mut self, args: &Arguments) {
        let given = args.all().flat_map(|arg| match arg {
            Value::Map(options) => options.borrow().values.clone(),
            other => vec![other.clone()],
        });
        let names = given.filter(|value| matches!(value, Value::Text(_) | Value::Path(..))).map(|name| name.word());
        self.world.mention_files(&self.process, &names.collect::<Vec<_>>());
    }

    /// An unknown function is presumed to convert: its result, its receiver and any file that it is given to write
    /// derive from all else that it is given.
    pub(super) fn call_unknown(&mut self, receiver: &Value, name: &str, args: &Arguments) -> Value {
        self.run.risks += 1;
        self.check_server_call(receiver, name, args);
        let mut inputs: Vec<Value> = args.all().chain([receiver]).cloned().collect();
        let mut outputs = Vec::new();
        for arg in args.all() {
            match arg.as_handle() {
                Some(Handle::File { place, writable: true, .. }) => outputs.push(place),
                Some(Handle::File { place, .. }) => inputs.push(self.read_place(place)),
                Some(Handle::Input) => inputs.push(self.input()),
                _ => {}
            }
        }
        let path = args.all().find(|arg| matches!(arg, Value::Text(_) | Value::Path(..))).map(Value::word);
        let path = path.filter(|path| path.is_known() && path.contains('.') && !path.contains('\n'));
        if let Some(path) =
            path.as_ref().filter(|_| ["read", "load", "open", "parse"].iter().any(|verb| name.contains(verb)))
        {
            let file = self.place(path, Links::Follow);
            if file.kind == Kind::File {
                inputs.push(self.read_place(&file));
            }
        }
        self.world.ran_unknown |= path.is_some();
        self.mention(args);
        let result = Value::derived(&inputs);
        outputs.into_iter().for_each(|place| self.append(place, &result));
        if let Some(path) = path.filter(|_| SAVERS.split(' ').any(|saver| saver == name) && self.is_python()) {
            let mode = args.option("mode").map_or("w".into(), |mode| mode.word());
            // The function is only presumed to write, so a failure is not presumed to raise.
            let _ = self.write_file(&path, &mode, &result);
        }
        if let Value::Unknown(nodes) = receiver {
            let more = sources([&result]);
            add_sources(&mut nodes.borrow_mut(), &more);
        }
        result
    }
}

/// Functions of pandas, NumPy, Matplotlib, Pillow and their kin that write to the path they are given.
const SAVERS: &str = "to_csv to_json to_excel to_parquet to_pickle to_feather to_netcdf savefig savetxt save imwrite";
