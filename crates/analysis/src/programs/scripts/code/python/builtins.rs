//! Python's built-in functions, and library functions that only compute.

use super::super::value::{Handle, Table, Value};
use super::super::{Arguments, Exit, Flow, Machine, methods, operators, paths, processes, texts};
use crate::model::{HOLE, Word};

/// A longer range is followed like an unknown one: in a single round.
const MAX_RANGE: f64 = 256.0;

/// What `from … import *` brings that matters here.
const STARRED: &str = "os.remove os.unlink os.rename os.replace os.system os.listdir os.walk os.path os.chdir \
    os.path.join os.path.exists os.path.expanduser shutil.rmtree shutil.move shutil.copy shutil.copy2 shutil.copyfile \
    shutil.copytree pathlib.Path glob.glob subprocess.run subprocess.call subprocess.check_call subprocess.Popen";

impl Machine<'_, '_> {
    pub(super) fn call_builtin(&mut self, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        let first = args.at(0);
        Ok(Some(match name {
            "importlib.import_module" | "__import__" => self.import_python(&first.word())?,
            "import *" => self.import_all(&first),
            "print" | "sys.stdout.write" | "pprint.pprint" => self.print(args),
            "exit" | "quit" | "sys.exit" | "os._exit" => return Err(Exit::Quit(processes::exit_status(&first))),
            "exec" | "eval" => self.run_text(&first)?,
            "compile" | "asyncio.run" | "iter" | "tqdm.tqdm" | "contextlib.closing" | "csv.reader" | "csv.writer"
            | "csv.DictReader" | "csv.DictWriter" | "io.TextIOWrapper" | "os.fdopen" => first,
            "str" | "os.fspath" | "os.fsdecode" if args.positional.len() == 1 => {
                Value::text_from(first.word(), [&first])
            }
            "int" => {
                let number = first.number().or_else(|| first.word().trim().parse().ok());
                number.map_or_else(|| Value::derived([&first]), |number: f64| Value::Number(number.trunc()))
            }
            "format" => operators::formatted(&first, &args.at(1).word()),
            "bool" => Value::maybe(self.truth(&first)),
            "len" => operators::length(&first),
            "getattr" if args.at(1).word().is_known() => self.member(&first, &args.at(1).word())?,
            "range" => range(args).unwrap_or_else(Value::unknown),
            "list" | "tuple" | "set" | "frozenset" | "collections.deque" => {
                let Table { values, open, .. } = if first.is_none() { Table::default() } else { self.items(&first)? };
                Value::open_list(values, open)
            }
            "dict" => self.dictionary(&first, args)?,
            "sorted" => self.sorted(&first, args)?,
            "reversed" => methods::reversed(self.items(&first)?),
            "enumerate" => {
                let items = self.items(&first)?;
                let start = args.get(1, "start").or(Value::Number(0.0)).number();
                let position = |at: usize| {
                    start.filter(|_| !items.open).map_or_else(Value::unknown, |start| Value::Number(start + at as f64))
                };
                let pairs = items.values.iter().enumerate().map(|(at, item)| Value::list([position(at), item.clone()]));
                Value::open_list(pairs.collect(), items.open)
            }
            "zip" if args.positional.len() == 2 => {
                let left = self.items(&first)?;
                let right = self.items(&args.at(1))?;
                if left.open || right.open {
                    return Ok(None);
                }
                Value::list(left.values.into_iter().zip(right.values).map(|(a, b)| Value::list([a, b])))
            }
            "itertools.chain" => args.all().fold(Value::list([]), |all, more| operators::apply("+", &all, more)),
            "map" | "filter" => {
                let function = first.or(Value::Library("bool".into()));
                return self.iterate(&args.at(1), name, &Arguments::of([function]));
            }
            "any" | "all" => self.quantify(&first, name == "any")?,
            "atexit.register" | "asyncio.to_thread" => self.call(&first, &args.after(1))?,
            "threading.Thread" | "multiprocessing.Process" => {
                let given = self.items(&args.option("args").unwrap_or_else(|| Value::list([])))?;
                let given = Arguments { positional: given.values, open: given.open, ..Arguments::default() };
                let target = args.option("target").unwrap_or(Value::None);
                self.perhaps(&mut |machine| machine.call(&target, &given))?;
                Value::unknown()
            }
            "unittest.mock.patch" | "mock.patch" => self.mock(first.word()),
            "unittest.mock.patch.object" | "mock.patch.object" => match &first {
                Value::Library(module) => self.mock(format!("{module}.{}", args.at(1).word().as_str()).into()),
                _ => Value::unknown(),
            },
            "textwrap.dedent" => Value::text_from(dedent(&first.word()), [&first]),
            "shlex.split" => Value::list(shlex::split(&first.word()).unwrap_or_default().into_iter().map(Value::text)),
            "shlex.quote" => Value::text(crate::programs::scripts::quote(&first.word())),
            "fnmatch.fnmatch" | "fnmatch.fnmatchcase" => paths::matches(&args.at(1), &first.word()),
            "fnmatch.filter" => {
                let Table { mut values, open, .. } = self.items(&first)?;
                values.retain(|name| !matches!(paths::matches(&args.at(1), &name.word()), Value::Bool(false)));
                Value::open_list(values, open)
            }
            "re.compile" if args.all().count() == 1 => texts::pattern(&first, ""),
            "re.search" | "re.match" if args.all().count() == 2 => {
                self.call_method(&texts::pattern(&first, ""), &name[3..], &args.after(1))?
            }
            "time.time" => Value::Number(paths::now()),
            "datetime.datetime.now"
            | "datetime.datetime.utcnow"
            | "datetime.datetime.today"
            | "datetime.date.today"
            | "uuid.uuid4" => Value::handle(Handle::Stamp(self.world.fresh_name().into())),
            "time.strftime" | "secrets.token_hex" | "os.getpid" => Value::text(self.world.fresh_name()),
            "argparse.ArgumentParser" => Value::handle(Handle::ArgumentParser(Default::default())),
            _ => return Ok(None),
        }))
    }

    fn mock(&mut self, name: Word) -> Value {
        self.run.mocked.push(name.strip_prefix("builtins.").map_or(name.clone(), Word::from));
        Value::unknown()
    }

    fn import_all(&mut self, module: &Value) -> Value {
        let entries = match module {
            Value::Map(variables) => variables.borrow().entries(),
            Value::Library(module) => STARRED
                .split(' ')
                .filter_map(|full| {
                    Some((full.strip_prefix(&**module)?.strip_prefix('.')?.into(), Value::Library(full.into())))
                })
                .collect(),
            _ => Vec::new(),
        };
        for (name, value) in entries.into_iter().filter(|(name, _)| !name.starts_with('_')) {
            self.set_variable(&name, value, true);
        }
        Value::None
    }

    fn dictionary(&mut self, pairs: &Value, args: &Arguments) -> Flow {
        let is_copy = matches!(pairs, Value::Library(name) if &**name == "os.environ");
        let map = match pairs {
            Value::Map(map) => Value::map(map.borrow().entries(), map.borrow().open),
            _ => Value::map(args.named.entries(), is_copy),
        };
        if !matches!(pairs, Value::None | Value::Map(_)) && !is_copy {
            self.each(pairs, &mut |machine, pair| {
                let [key, value] = [0.0, 1.0].map(|at| machine.index(&pair, &Value::Number(at)));
                machine.set_entry(&map, &key?, value?);
                Ok(Value::None)
            })?;
        }
        Ok(map)
    }
}

fn range(args: &Arguments) -> Option<Value> {
    let (start, end) = match &args.positional[..] {
        [end] => (0.0, end.number()?),
        [start, end] => (start.number()?, end.number()?),
        _ => return None,
    };
    (end - start <= MAX_RANGE)
        .then(|| Value::list((0..(end - start) as usize).map(|at| Value::Number(start + at as f64))))
}

fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(HOLE)).map(indent).min();
    text.split_inclusive('\n').map(|line| &line[indent(line).min(shared.unwrap_or(0))..]).collect()
}
