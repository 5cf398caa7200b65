//! The functions of Python's standard library that touch files or start programs.

use std::path::{MAIN_SEPARATOR_STR, PathBuf};

use super::super::value::{Handle, Value};
use super::super::{Arguments, Exit, Flow, Machine, paths, processes};
use crate::model::Word;
use crate::world::{GlobOptions, Kind, Links};

impl Machine<'_, '_> {
    pub(in super::super) fn python_constant(&mut self, name: &str) -> Option<Value> {
        Some(match name {
            "sys.argv" => self.argv.clone(),
            "sys.stdin" if self.stdin.text.is_empty() => Value::unknown(),
            "sys.stdin" => Value::handle(Handle::Input),
            "sys.executable" => Value::text("python"),
            "os.name" => Value::text(if cfg!(windows) { "nt" } else { "posix" }),
            "os.sep" | "os.path.sep" => Value::text(MAIN_SEPARATOR_STR),
            "os.curdir" => Value::text("."),
            "os.pardir" => Value::text(".."),
            "os.devnull" => Value::text("/dev/null"),
            // Of the flags of `os.open`, only this one matters.
            "os.O_TRUNC" => Value::Number(1.0),
            _ if name.starts_with("os.O_") => Value::Number(0.0),
            "typing.TYPE_CHECKING" => Value::Bool(false),
            _ => return None,
        })
    }

    pub(in super::super) fn call_python(&mut self, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        let known = match name.rsplit_once('.').unwrap_or(("", name)) {
            ("os.path" | "posixpath" | "ntpath", function) => self.call_os_path(function, args)?,
            ("os", function) => self.call_os(function, args)?,
            ("shutil", function) => self.call_shutil(function, args)?,
            ("subprocess", function) => self.call_subprocess(function, args)?,
            ("tempfile", function) => self.call_tempfile(function, args)?,
            _ => self.call_other_module(name, args)?,
        };
        known.map_or_else(|| self.call_builtin(name, args), |value| Ok(Some(value)))
    }

    fn call_other_module(&mut self, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        let path = args.get(0, "file").or(args.get(0, "name")).word();
        let mode = args.get(1, "mode").word();
        Ok(Some(match name {
            "open" if matches!(args.at(0), Value::Handle(_) | Value::Number(_)) => args.at(0),
            "open" | "io.open" | "codecs.open" | "gzip.open" | "bz2.open" | "lzma.open" => self.open(&path, &mode)?,
            "zipfile.ZipFile" | "tarfile.open"
                if matches!(args.at(0).or(args.get(0, "name")), Value::Text(_) | Value::Path(..)) =>
            {
                let file = self.open(&path, mode.split([':', '|']).next().unwrap_or_default())?;
                let Some(Handle::File { place, .. }) = file.as_handle() else { return Ok(None) };
                Value::handle(Handle::Archive(place.clone()))
            }
            "pathlib.Path" | "pathlib.PurePath" | "pathlib.PosixPath" | "pathlib.WindowsPath" => {
                let path = paths::join(args.all().map(Value::word));
                Value::path(if path.contains("..") { path } else { paths::tidy(&path) })
            }
            "pathlib.Path.home" => Value::path(self.process.home()),
            "pathlib.Path.cwd" => Value::path(self.process.cwd.as_path()),
            "pathlib.Path.unlink" => self.remove_file(&path)?,
            "glob.glob" | "glob.iglob" => {
                let options = GlobOptions {
                    dotfiles: args.flag("include_hidden"),
                    globstar: args.flag("recursive"),
                    ignore_case: false,
                };
                self.glob("", &args.get(0, "pathname").word(), options, &Value::text)
            }
            "fileinput.input" | "fileinput.FileInput" if args.flag("inplace") => {
                for name in self.words(&args.get(0, "files"))? {
                    let file = self.place(&name, Links::Follow);
                    self.world.edit(&file);
                }
                Value::unknown()
            }
            "urllib.request.urlretrieve" if !args.get(1, "filename").is_none() => {
                self.write_file(&args.get(1, "filename").word(), "w", &Value::unknown())?
            }
            "sqlite3.connect" => self.connect(args),
            "logging.basicConfig" if args.flag("filename") && args.flag("filemode") => {
                let [name, mode] = ["filename", "filemode"].map(|name| args.get(usize::MAX, name).word());
                self.open(&name, &mode)?
            }
            "logging.FileHandler" if !args.get(1, "mode").is_none() => {
                Value::derived([&self.open(&args.get(0, "filename").word(), &mode)?])
            }
            "py.path.local" | "path.Path" | "anyio.Path" | "sphinx.testing.path.path" => Value::path(path),
            "sys.path.insert" | "sys.path.append" => {
                let dir = self.absolute(&args.positional.last().map_or_else(Word::unknown, Value::word));
                self.search_path.extend(dir.known().map(PathBuf::from));
                Value::None
            }
            _ => return Ok(None),
        }))
    }

    fn call_os_path(&mut self, function: &str, args: &Arguments) -> Flow<Option<Value>> {
        let path = args.get(0, "path").word();
        let pair = |(a, b): (Word, Word)| Some(Value::list([Value::text(a), Value::text(b)]));
        let mut ask = |links, method| self.path_method(&path, links, method, args);
        let text = match function {
            "exists" => return ask(Links::Follow, "exists"),
            "lexists" => return ask(Links::Keep, "exists"),
            "isfile" => return ask(Links::Follow, "is_file"),
            "isdir" => return ask(Links::Follow, "is_dir"),
            "islink" => return ask(Links::Keep, "is_symlink"),
            "getsize" => return Ok(Some(self.path_property(&path, Links::Follow, "st_size"))),
            "getmtime" => return Ok(Some(self.path_property(&path, Links::Follow, "st_mtime"))),
            "split" => return Ok(pair(paths::split(&path))),
            "splitext" => return Ok(pair(paths::split_extension(&path))),
            "join" => paths::join(args.all().map(Value::word)),
            "dirname" => paths::split(&path).0,
            "basename" => paths::split(&path).1,
            "normpath" => paths::tidy(&path),
            "abspath" => self.absolute(&path),
            "realpath" => self.real(&path),
            "relpath" => self.relative(&path, &args.get(1, "start").or(Value::text(".")).word()),
            "expanduser" => self.expand_home(&path),
            "expandvars" => {
                let variable = regex::Regex::new(r"\$\{(\w+)\}|\$(\w+)|%(\w+)%").expect("the pattern is valid");
                let value = |found: &regex::Captures| {
                    self.process.env.get(found.extract::<1>().1[0]).map_or(found[0].to_owned(), |value| value.0)
                };
                variable.replace_all(&path, value).as_ref().into()
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::text_from(text, [])))
    }

    fn call_os(&mut self, function: &str, args: &Arguments) -> Flow<Option<Value>> {
        let path = args.get(0, "path").or(args.get(0, "src")).or(args.get(0, "name")).or(Value::text(".")).word();
        let second = args.get(1, "dst").word();
        Ok(Some(match function {
            "remove" | "unlink" => self.remove_file(&path)?,
            "rmdir" | "removedirs" => self.remove_empty_dir(&path)?,
            "mkdir" | "makedirs" => self.make_dir(&path, args.flag("exist_ok"))?,
            // On Windows only `replace` overwrites.
            "rename" if cfg!(windows) && self.place(&second, Links::Keep).exists() == Some(true) => {
                return Err(Exit::Raise);
            }
            "rename" | "replace" => self.rename(&path, &second)?,
            "renames" => self.make_parent(&second).and_then(|_| self.rename(&path, &second))?,
            "symlink" => self.make_link(&path, &second)?,
            "truncate" => self.truncate(&path)?,
            "listdir" => self.list_dir(&path, &Value::text)?,
            "scandir" => self.list_entries(&path, Links::Follow)?,
            "walk" => {
                let top_down = !matches!(args.get(1, "topdown"), Value::Bool(false));
                Value::handle(Handle::Walk { top: args.get(0, "top").word(), top_down })
            }
            "stat" | "lstat" => return self.path_method(&path, Links::Follow, function, args),
            "getcwd" => Value::text(self.process.cwd.as_path()),
            "chdir" => self.change_dir(&path)?,
            "getenv" => self.variable(&path).or(args.get(1, "default")),
            "open" => self.open(&path, if args.get(1, "flags").number() == Some(1.0) { "w" } else { "a" })?,
            "pipe" => Value::list([self.open("/dev/null", "r")?, self.open("/dev/null", "a")?]),
            "close" => Value::None,
            "system" => processes::exit_code(self.spawn(vec![path], true, args)?.status),
            "popen" => Value::derived([&Value::Text(self.spawn(vec![path], true, args)?.stdout.into())]),
            _ => return Ok(None),
        }))
    }

    fn call_shutil(&mut self, function: &str, args: &Arguments) -> Flow<Option<Value>> {
        let from = args.get(0, "src").or(args.get(0, "path")).word();
        let to = args.get(1, "dst").word();
        Ok(Some(match function {
            "rmtree" => {
                let handles_errors = args.positional.len() > 1
                    || ["ignore_errors", "onerror", "onexc"].iter().any(|name| args.flag(name));
                self.remove_tree(&from).or_else(|exit| if handles_errors { Ok(Value::None) } else { Err(exit) })?
            }
            "which" => Value::text(from),
            "ignore_patterns" => Value::list(args.positional.clone()),
            "copyfile" => self.copy(&from, &to, false)?,
            "copy" | "copy2" => {
                let to = self.destination(&from, &to);
                self.copy(&from, &to, false)?
            }
            "copytree" if !args.flag("dirs_exist_ok") && self.place(&to, Links::Keep).exists() == Some(true) => {
                return Err(Exit::Raise);
            }
            "copytree" => match args.option("ignore") {
                // A copy into the tree itself would grow while it is walked.
                Some(ignored @ Value::List(_)) if !self.relative(&to, &from).is_known() => {
                    let ignored = self.items(&ignored)?.values;
                    self.copy_except(&from, &to, &ignored)?
                }
                _ => self.make_parent(&to).and_then(|_| self.copy(&from, &to, true))?,
            },
            "move" => {
                let target = self.destination(&from, &to);
                if target != to && self.place(&target, Links::Keep).exists() == Some(true) {
                    return Err(Exit::Raise);
                }
                if self.place(&from, Links::Keep).kind == Kind::Dir {
                    self.make_parent(&target)?;
                }
                self.rename(&from, &target)?
            }
            "make_archive" => {
                let format = args.get(1, "format").word();
                let extension = format
                    .strip_suffix("tar")
                    .filter(|codec| !codec.is_empty())
                    .map_or(format.0.clone(), |codec| format!("tar.{}", codec.replace("bz", "bz2")));
                let name = format!("{}.{extension}", args.get(0, "base_name").word().as_str());
                let packed = paths::join(
                    [args.get(2, "root_dir"), args.get(3, "base_dir")].map(|dir| dir.or(Value::text(".")).word()),
                );
                self.make_parent(&name)?;
                if let Some(Handle::File { place, .. }) = self.open(&name, "w")?.as_handle() {
                    self.pack(place, &packed, true)?;
                }
                Value::text(name)
            }
            "unpack_archive" => self.unpack(&args.get(0, "filename").word(), args.get(1, "extract_dir"))?,
            _ => return Ok(None),
        }))
    }

    fn call_subprocess(&mut self, function: &str, args: &Arguments) -> Flow<Option<Value>> {
        if !matches!(
            function,
            "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput" | "getstatusoutput"
        ) {
            return Ok(None);
        }
        let mut words = self.words(&args.get(0, "args"))?;
        let in_shell = args.flag("shell") || function.starts_with("get");
        if in_shell && !cfg!(windows) {
            // The rest become the shell's own arguments.
            words.truncate(1);
        }
        let outcome = self.spawn(words, in_shell, args)?;
        if args.flag("check") {
            self.check(outcome.status)?;
        }
        Ok(Some(match function {
            "check_call" | "check_output" => self.checked_output(outcome)?,
            "getoutput" => Value::Text(outcome.stdout.into()),
            "call" => processes::exit_code(outcome.status),
            _ => processes::completed(outcome),
        }))
    }

    fn call_tempfile(&mut self, function: &str, args: &Arguments) -> Flow<Option<Value>> {
        let option = |name: &str, default: Word| {
            args.option(name).filter(|value| !value.is_none()).map_or(default, |value| value.word())
        };
        let beginning = paths::join([option("dir", self.temp_root()), option("prefix", "tmp".into())]);
        let suffix = option("suffix", args.at(0).or(Value::text("")).word());
        Ok(Some(match function {
            "gettempdir" => Value::text(self.temp_root()),
            "mkdtemp" => Value::text(self.make_temp_dir(&beginning)),
            "TemporaryDirectory" => Value::handle(Handle::TempDir(self.make_temp_dir(&beginning))),
            "mktemp" => Value::text(self.temp_name(&beginning, &suffix)),
            "mkstemp" | "NamedTemporaryFile" | "TemporaryFile" => {
                let name = self.temp_name(&beginning, &suffix);
                let file = self.open(&name, "w")?;
                if function == "mkstemp" { Value::list([file, Value::text(name)]) } else { file }
            }
            _ => return Ok(None),
        }))
    }
}
