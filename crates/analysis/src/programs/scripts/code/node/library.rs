//! The functions of Node, Bun, Deno and a few common packages that touch files or start programs.

use std::path::MAIN_SEPARATOR_STR;

use super::super::value::{Handle, Value};
use super::super::{Arguments, Exit, Flow, Machine, paths, processes, texts};
use crate::model::Word;
use crate::world::{GlobOptions, Kind, Links};

const GLOBS: GlobOptions = GlobOptions { dotfiles: false, globstar: true, ignore_case: false };

impl Machine<'_, '_> {
    pub(in super::super) fn node_constant(&mut self, name: &str) -> Option<Value> {
        Some(match name {
            "process.argv" | "Bun.argv" => self.argv.clone(),
            "Deno.args" => super::super::operators::slice(&self.argv, &Value::Number(2.0), &Value::None),
            "process.execPath" => Value::text("node"),
            "process.platform" => {
                Value::text(std::env::consts::OS.replace("windows", "win32").replace("macos", "darwin"))
            }
            "path.sep" => Value::text(MAIN_SEPARATOR_STR),
            _ => return None,
        })
    }

    pub(in super::super) fn call_node(&mut self, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        let name = name
            .trim_start_matches("globalThis.")
            .replace(".promises", "")
            .replace(".default", "")
            .replace(".posix", "");
        let (module, function) = name.split_once('.').unwrap_or((&name, ""));
        let (function, blocks) = function.strip_suffix("Sync").map_or((function, false), |function| (function, true));
        let flow = match module {
            "path" => return Ok(self.call_path(function, args)),
            "fs" | "Deno" | "Bun" => self.call_fs(function, args, module == "Deno"),
            "child_process" => self.call_child_process(function, args),
            "glob" => self.node_glob(args).map(Some),
            "rimraf" | "del" => {
                let expands = module == "del" || args.flag("glob");
                let targets = if expands { self.node_glob(args)? } else { args.at(0) };
                self.words(&targets)?.iter().try_fold(Value::None, |_, name| self.remove_anything(name)).map(Some)
            }
            _ => return self.call_global(&name, args),
        };
        match (flow, args.callback().filter(|_| !blocks)) {
            (Ok(Some(result)), Some(callback)) => self.call_with(callback, [Value::None, result]).map(Some),
            (Err(Exit::Raise), Some(callback)) => {
                self.call_with(callback, [Value::map::<&str>([], true), Value::unknown()]).map(Some)
            }
            // The rejection may be caught further along the chain.
            (Err(Exit::Raise), None) if !blocks => {
                self.run.risks += 1;
                Ok(Some(Value::unknown()))
            }
            (flow, _) => flow,
        }
    }

    fn call_global(&mut self, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        let first = args.at(0);
        Ok(Some(match name {
            "require" | "import" | "process.getBuiltinModule" => self.import_javascript(&first.word())?,
            "import default" => match &first {
                Value::Map(exports) => exports.borrow().get("default").unwrap_or(first.clone()),
                _ => first,
            },
            "module.createRequire" => Value::Library("require".into()),
            "eval" => self.run_text(&first)?,
            "console.log" | "process.stdout.write" => self.print(args),
            "process.exit" => return Err(Exit::Quit(processes::exit_status(&first))),
            "process.cwd" => Value::text(self.process.cwd.as_path()),
            "process.chdir" => self.change_dir(&first.word())?,
            "os.homedir" => Value::text(self.process.home()),
            "os.tmpdir" => Value::text(self.temp_root()),
            "url.fileURLToPath" => Value::text(first.word().trim_start_matches("file://")),
            "URL" | "url.URL" => {
                let base = args.at(1).word();
                Value::text(paths::tidy(&paths::join([
                    paths::split(base.strip_prefix("file://").unwrap_or(&Word::unknown())).0,
                    first.word(),
                ])))
            }
            "util.promisify" | "Promise.all" | "Promise.resolve" | "Object.freeze" | "Buffer.from" => first,
            "String" => Value::text_from(first.word(), [&first]),
            "Boolean" => Value::maybe(self.truth(&first)),
            "Set" | "Array.from" if args.positional.len() < 2 => {
                let items = self.items(&first.or(Value::list([])))?;
                Value::open_list(items.values, items.open)
            }
            "Object.keys" | "Object.values" | "Object.entries" if matches!(first, Value::Map(_)) => {
                let Value::Map(map) = &first else { return Ok(None) };
                return Ok(self.map_method(&first, map, &name["Object.".len()..], args));
            }
            "Object.assign" => {
                self.set_entry(&first, &Value::unknown(), Value::derived(args.all()));
                first
            }
            "RegExp" => texts::pattern(&first, &args.at(1).or(Value::text("")).word()),
            "setTimeout" | "setImmediate" | "process.nextTick" | "Promise" => {
                self.call_with(&first, [Value::unknown(), Value::unknown()])?;
                Value::unknown()
            }
            "Date.now" => Value::Number((paths::now() * 1000.0).floor()),
            "Date" if first.is_none() => Value::handle(Handle::Stamp(self.world.fresh_name().into())),
            "crypto.randomUUID" => Value::text(self.world.fresh_name()),
            "better-sqlite3" | "sqlite.DatabaseSync" | "sqlite3.Database" | "bun:sqlite.Database" => self.connect(args),
            "sqlite3.verbose" => Value::Library("sqlite3".into()),
            _ => return Ok(None),
        }))
    }

    fn call_path(&mut self, function: &str, args: &Arguments) -> Option<Value> {
        let path = args.at(0).word();
        let all: Vec<Word> = args.all().map(Value::word).collect();
        let text = match function {
            "join" | "normalize" => paths::tidy(&Word::join(all.iter().filter(|part| !part.is_empty()), "/")),
            "resolve" => self.absolute(&paths::join(all)),
            "relative" => self.relative(&args.at(1).word(), &path),
            "dirname" => paths::parent(&path),
            "extname" => paths::split_extension(&path).1,
            "basename" => {
                let name = paths::name(&path);
                name.strip_suffix(args.at(1).word().known().unwrap_or_default()).map_or(name.clone(), Word::from)
            }
            _ => return None,
        };
        Some(Value::text_from(text, []))
    }

    fn call_fs(&mut self, function: &str, args: &Arguments, is_deno: bool) -> Flow<Option<Value>> {
        if args.at(0).is_none() {
            return Ok(None);
        }
        if let Some(Handle::File { place, writable, .. }) = args.at(0).as_handle() {
            return Ok(Some(self.file_method(&args.at(0), place, *writable, function, &args.after(1))));
        }
        let path = args.at(0).word();
        let second = args.at(1).word();
        let mode = |default: &str| {
            args.after(1).option("flag").or(args.option("flags")).map_or(default.into(), |flag| flag.word())
        };
        let kept = |machine: &mut Self, option| {
            matches!(args.option(option), Some(Value::Bool(false)))
                && machine.place(&second, Links::Keep).kind == Kind::File
        };
        Ok(Some(match function {
            "remove" if !is_deno => self.remove_anything(&path)?,
            "rm" | "remove" if args.flag("force") && self.place(&path, Links::Keep).exists() == Some(false) => {
                Value::None
            }
            "rm" | "rmdir" | "remove" if args.flag("recursive") => {
                self.path_method(&path, Links::Keep, "lstat", args)?;
                self.remove_anything(&path)?
            }
            "rm" | "remove" | "unlink" => self.remove_file(&path)?,
            "rmdir" => self.remove_empty_dir(&path)?,
            "emptyDir" => self.empty_dir(&path)?,
            "mkdir" => self.make_dir(&path, args.flag("recursive"))?,
            "ensureDir" | "mkdirp" | "mkdirs" => self.make_dir(&path, true)?,
            "mkdtemp" => Value::text(self.make_temp_dir(&path)),
            "rename" => self.rename(&path, &second)?,
            "move" => {
                if args.flag("overwrite") {
                    self.remove_anything(&second)?;
                } else if self.place(&second, Links::Keep).exists() == Some(true) {
                    return Err(Exit::Raise);
                }
                self.make_parent(&second).and_then(|_| self.rename(&path, &second))?
            }
            "copyFile"
                if matches!(args.at(2), Value::Library(_) | Value::Number(1.0))
                    && self.place(&second, Links::Keep).exists() == Some(true) =>
            {
                return Err(Exit::Raise);
            }
            "copyFile" => self.copy(&path, &second, false)?,
            "cp" | "copy" if kept(self, "force") || kept(self, "overwrite") => Value::None,
            "cp" | "copy" => {
                self.make_parent(&second)?;
                self.copy(&path, &second, function == "copy" || args.flag("recursive"))?
            }
            "symlink" => self.make_link(&path, &second)?,
            "truncate" => self.truncate(&path)?,
            "writeFile" | "writeTextFile" | "write" | "writeJson" | "outputFile" | "outputJson"
                if args.at(0).number().is_none() =>
            {
                if function.starts_with("output") {
                    self.make_parent(&path)?;
                }
                self.write_file(&path, &mode(if args.flag("append") { "a" } else { "w" }), &args.at(1))?
            }
            "appendFile" => self.write_file(&path, "a", &args.at(1))?,
            "createWriteStream" => self.open(&path, &mode("w"))?,
            "createReadStream" | "file" => self.open(&path, "r")?,
            "open" => self.open(&path, &second)?,
            "readFile" if args.at(0).number().is_some() => self.input(),
            "readFile" | "readTextFile" => self.read_file(&path)?,
            "readJson" => Value::derived([&self.read_file(&path)?]),
            "exists" | "pathExists" => return self.path_method(&path, Links::Follow, "exists", args),
            "stat" | "lstat" => return self.path_method(&path, Links::Follow, function, args),
            "access" => return self.path_method(&path, Links::Follow, "stat", args),
            "realpath" => Value::text(self.real(&path)),
            "readdir" if args.flag("recursive") => {
                let entry = |found: Word| match found.get(path.trim_end_matches('/').len() + 1..) {
                    Some(below) if !args.flag("withFileTypes") => Value::text(below),
                    _ => Value::Path(found, Links::Keep),
                };
                self.glob(&path, "**", GlobOptions { dotfiles: true, ..GLOBS }, &entry)
            }
            "readdir" if args.flag("withFileTypes") => self.list_entries(&path, Links::Keep)?,
            "readdir" => self.list_dir(&path, &Value::text)?,
            "glob" => self.node_glob(args)?,
            _ => return Ok(None),
        }))
    }

    fn node_glob(&mut self, args: &Arguments) -> Flow {
        let mut found = Vec::new();
        let mut open = args.flag("ignore") || args.flag("exclude");
        let mut process = self.process.clone();
        if let Some(cwd) = args.option("cwd") {
            process.cwd = self.place(&cwd.word(), Links::Follow).path;
        }
        for wildcard in self.words(&args.at(0))? {
            let matches = self.world.glob(
                &process,
                wildcard.trim_start_matches('!'),
                GlobOptions { dotfiles: args.flag("dot"), ..GLOBS },
            );
            open |= self.world.screening() || matches.iter().any(|path| !path.is_known());
            if wildcard.starts_with('!') {
                found.retain(|path: &Word| !path.is_known() || !matches.contains(path));
            } else {
                found.extend(matches);
            }
        }
        Ok(Value::open_list(found.into_iter().map(Value::text).collect(), open))
    }

    fn call_child_process(&mut self, function: &str, args: &Arguments) -> Flow<Option<Value>> {
        let mut words = vec![args.at(0).word()];
        match function {
            "exec" => {}
            "spawn" | "execFile" => words.extend(self.words(&args.at(1))?),
            _ => return Ok(None),
        }
        let outcome = self.spawn(words, function == "exec" || args.flag("shell"), args)?;
        Ok(Some(if function == "spawn" { processes::completed(outcome) } else { self.checked_output(outcome)? }))
    }
}
