//! Building paths, and asking what is there.

use std::path::{Path, is_separator};
use std::time::{SystemTime, UNIX_EPOCH};

use base::paths::with_slashes;

use super::value::Value;
use super::{Arguments, Flow, Machine};
use crate::model::pattern::Pattern;
use crate::model::{HOLE, Word, pattern};
use crate::world::{GlobOptions, Kind, Links};

/// An absolute part starts afresh, as in Python and in `path.resolve`.
pub fn join(parts: impl IntoIterator<Item = Word>) -> Word {
    let mut path = String::new();
    for part in parts {
        if Path::new(part.as_str()).has_root() {
            path.clear();
        } else if !path.is_empty() && !path.ends_with(is_separator) {
            path.push('/');
        }
        path.push_str(&part);
    }
    path.into()
}

/// Without `.`, and without the `..` that a known name cancels.
pub fn tidy(path: &str) -> Word {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(is_separator).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != ".." && !last.contains(HOLE)) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let root = &path[..path.len() - path.trim_start_matches(is_separator).len()];
    if root.is_empty() && parts.is_empty() { ".".into() } else { format!("{root}{}", parts.join("/")).into() }
}

/// The folder and the last name.
pub fn split(path: &str) -> (Word, Word) {
    let (dir, name) = path.split_at(path.rfind(is_separator).map_or(0, |at| at + 1));
    match dir.trim_end_matches(is_separator) {
        // What is unknown may hold separators.
        "" if dir.is_empty() && name.contains(HOLE) => (Word::unknown(), name.into()),
        "" => (dir.into(), name.into()),
        dir => (dir.into(), name.into()),
    }
}

pub fn name(path: &str) -> Word {
    split(path.trim_end_matches(is_separator)).1
}

pub fn parent(path: &str) -> Word {
    let dir = split(path.trim_end_matches(is_separator)).0;
    if dir.is_empty() { tidy(&path[..usize::from(path.starts_with(is_separator))]) } else { dir }
}

/// All before the extension, and the extension with its dot.
pub fn split_extension(path: &str) -> (Word, Word) {
    let name = split(path).1;
    match name.trim_start_matches('.').rsplit_once('.') {
        Some((_, extension)) => (path[..path.len() - extension.len() - 1].into(), format!(".{extension}").into()),
        None => (path.into(), if name.is_known() { Word::default() } else { Word::unknown() }),
    }
}

pub fn matches(wildcard: &Value, name: &Word) -> Value {
    let wildcard = wildcard.word();
    let name = name.known();
    Value::maybe(wildcard.known().zip(name).map(|(wildcard, name)| Pattern::new(wildcard).matches(name)))
}

pub fn now() -> f64 {
    seconds(SystemTime::now())
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

impl Machine<'_, '_> {
    pub(super) fn absolute(&self, path: &str) -> Word {
        if path.starts_with(HOLE) { path.into() } else { tidy(&join([self.process.cwd.as_path().into(), path.into()])) }
    }

    pub(super) fn real(&mut self, path: &str) -> Word {
        self.place(path, Links::Follow).word()
    }

    pub(super) fn relative(&self, path: &str, base: &str) -> Word {
        let path = self.absolute(path);
        let base = self.absolute(base);
        let below = Path::new(path.as_str()).strip_prefix(base.as_str()).ok().filter(|_| base.is_known());
        below.map_or_else(Word::unknown, |below| tidy(&Word::from(below)))
    }

    pub(super) fn expand_home(&self, path: &str) -> Word {
        base::paths::expand_home(path, Path::new(self.process.home().as_str())).as_path().into()
    }

    pub(super) fn change_dir(&mut self, name: &str) -> Flow {
        let dir = self.place(name, Links::Follow);
        self.check(dir.is(Kind::Dir))?;
        self.world.note_directory(&dir.path);
        self.process.cwd = dir.path;
        Ok(Value::None)
    }

    /// The names in a folder, each as `entry` presents it.
    pub(super) fn list_dir(&mut self, name: &str, entry: &dyn Fn(Word) -> Value) -> Flow {
        let dir = self.place(name, Links::Follow);
        self.check(dir.is(Kind::Dir))?;
        self.world.note_sweep(&dir);
        Ok(match self.world.children(&dir) {
            Some(children) => Value::list(children.iter().map(|child| entry(child.name()))),
            None => Value::open_list(vec![entry(Word::unknown())], true),
        })
    }

    pub(super) fn list_entries(&mut self, dir: &Word, links: Links) -> Flow {
        self.list_dir(dir, &|name| Value::Path(tidy(&join([dir.clone(), name])), links))
    }

    /// The matches of `wildcard` under `base`, with `base` in front.
    pub(super) fn glob(
        &mut self,
        base: &str,
        wildcard: &str,
        options: GlobOptions,
        entry: &dyn Fn(Word) -> Value,
    ) -> Value {
        let whole = join([pattern::escape(&with_slashes(base)).into(), with_slashes(wildcard).into()]);
        let found = self.world.glob(&self.process, &whole, GlobOptions { ignore_case: cfg!(windows), ..options });
        let open = self.world.screening() || found.iter().any(|path| !path.is_known());
        Value::open_list(found.into_iter().map(entry).collect(), open)
    }

    /// `os.walk`: `visit` gets each folder, its folders and its files, may prune the folders, and says whether to go on.
    pub(super) fn walk(
        &mut self,
        top: &Word,
        top_down: bool,
        visit: &mut dyn FnMut(&mut Self, Value) -> Flow<bool>,
    ) -> Flow<bool> {
        let dir = self.place(top, Links::Follow);
        let Some(children) = self.world.children(&dir).filter(|_| !self.hurried()) else {
            let names = || Value::open_list(vec![Value::text(Word::unknown())], true);
            let level = Value::list([Value::text(top.clone()), names(), names()]);
            return self.perhaps(&mut |machine| visit(machine, level.clone()).map(Value::Bool)).map(|_| true);
        };
        if dir.kind != Kind::Dir {
            return Ok(true);
        }
        let (folders, files): (Vec<_>, Vec<_>) =
            children.iter().partition(|child| self.world.follow(child).kind == Kind::Dir);
        let [folders, files] =
            [folders, files].map(|places| Value::list(places.iter().map(|place| Value::text(place.name()))));
        let level = Value::list([Value::text(top.clone()), folders.clone(), files]);
        if top_down && !visit(self, level.clone())? {
            return Ok(false);
        }
        let kept: Vec<Word> = self.items(&folders)?.values.iter().map(Value::word).collect();
        let any_may_be_kept = kept.iter().any(|name| !name.is_known());
        for child in children.iter().filter(|child| child.kind == Kind::Dir) {
            if (any_may_be_kept || kept.contains(&child.name()))
                && !self.walk(&join([top.clone(), child.name()]), top_down, visit)?
            {
                return Ok(false);
            }
        }
        if top_down { Ok(true) } else { visit(self, level) }
    }

    pub(super) fn path_property(&mut self, path: &Word, links: Links, property: &str) -> Value {
        let number = |number: Option<f64>| number.map_or_else(Value::unknown, Value::Number);
        match property {
            "name" => Value::text(name(path)),
            "path" if self.is_python() => Value::text(path.clone()),
            "path" | "parentPath" => Value::text(parent(path)),
            "parent" => Value::path(parent(path)),
            "parents" if path.is_known() => {
                let above = |path: &Word| Some(parent(path)).filter(|above| above != path);
                Value::list(std::iter::successors(above(path), above).map(Value::path))
            }
            "stem" => Value::text(split_extension(&name(path)).0),
            "suffix" => Value::text(split_extension(path).1),
            "parts" => Value::open_list(path.split(is_separator).map(Value::text).collect(), !path.is_known()),
            "size" | "st_size" => {
                let file = self.place(path, links);
                number(self.world.size(&file).map(|size| size as f64))
            }
            "st_mtime" | "mtimeMs" => {
                let file = self.place(path, links);
                number(
                    self.world
                        .modified(&file)
                        .map(|time| seconds(time) * if property == "mtimeMs" { 1000.0 } else { 1.0 }),
                )
            }
            _ => Value::unknown(),
        }
    }

    pub(super) fn path_method(
        &mut self,
        path: &Word,
        links: Links,
        method: &str,
        args: &Arguments,
    ) -> Flow<Option<Value>> {
        let first = args.at(0).word();
        Ok(Some(match method {
            "exists" => {
                let exists = self.place(path, links).exists();
                Value::maybe(exists.filter(|exists| *exists || !self.world.ran_unknown))
            }
            "is_file" | "isFile" => Value::maybe(self.place(path, links).is(Kind::File)),
            "is_dir" | "isDirectory" => Value::maybe(self.place(path, links).is(Kind::Dir)),
            "is_symlink" => Value::maybe(self.place(path, Links::Keep).is(Kind::Link)),
            "isSymbolicLink" => Value::maybe(self.place(path, links).is(Kind::Link)),
            "stat" | "lstat" => {
                let links = if method == "stat" { Links::Follow } else { Links::Keep };
                let exists = self.place(path, links).exists();
                self.check(exists)?;
                Value::Path(path.clone(), links)
            }
            "resolve" => Value::path(self.real(path)),
            "absolute" => Value::path(self.absolute(path)),
            "expanduser" => Value::path(self.expand_home(path)),
            "as_posix" | "__str__" | "__fspath__" => Value::text(path.clone()),
            "joinpath" => Value::path(join([path.clone()].into_iter().chain(args.all().map(Value::word)))),
            "relative_to" => Value::path(self.relative(path, &first)),
            "with_name" => Value::path(join([parent(path), first])),
            "with_suffix" => Value::path(split_extension(path).0.0 + &first),
            "match" if !first.contains(is_separator) => matches(&args.at(0), &name(path)),
            "iterdir" => self.list_entries(path, Links::Follow)?,
            "glob" | "rglob" => {
                let wildcard = if method == "glob" { first.0 } else { format!("**/{}", first.as_str()) };
                let options = GlobOptions { dotfiles: true, globstar: true, ..GlobOptions::default() };
                self.glob(path, &wildcard, options, &|found| Value::path(tidy(&found)))
            }
            "open" => self.open(path, &args.get(0, "mode").word())?,
            "read_text" | "read_bytes" => self.read_file(path)?,
            "write_text" | "write_bytes" => self.write_file(path, "w", &args.get(0, "data"))?,
            "touch" => self.write_file(path, "a", &Value::text(""))?,
            "unlink" if args.flag("missing_ok") && self.place(path, Links::Keep).exists() == Some(false) => Value::None,
            "unlink" => self.remove_file(path)?,
            "rmdir" => self.remove_empty_dir(path)?,
            "mkdir" => self.make_dir(path, args.flag("exist_ok"))?,
            "rename" | "replace" => self.rename(path, &first)?,
            "symlink_to" => self.make_link(&first, path)?,
            _ => return Ok(None),
        }))
    }
}
