//! The operations on files that both languages' libraries come down to.

use super::value::{Handle, Value, sources};
use super::{Arguments, Exit, Flow, Machine, paths, texts};
use crate::model::{Content, Node, Status, Word};
use crate::world::{Kind, Links, Place};

/// The text of a larger file is not followed line by line.
const MAX_FOLLOWED_BYTES: usize = 16 << 10;

impl Machine<'_, '_> {
    pub(super) fn place(&mut self, name: &str, links: Links) -> Place {
        self.world.find(&self.process, name, links)
    }

    /// Raises if the operation certainly failed. An unknown program may have made the file that seems missing.
    pub(super) fn check(&mut self, status: impl Into<Status>) -> Flow {
        match status.into() {
            Status::Success => {}
            Status::Failure if !self.world.ran_unknown => return Err(Exit::Raise),
            _ => self.run.risks += 1,
        }
        Ok(Value::None)
    }

    /// Raises if what is there rules the operation out.
    fn refuse_if(&mut self, refused: bool) -> Flow {
        if refused { Err(Exit::Raise) } else { Ok(Value::None) }
    }

    pub(super) fn remove_file(&mut self, name: &str) -> Flow {
        let file = self.place(name, Links::Keep);
        self.refuse_if(file.kind == Kind::Dir)?;
        let status = self.world.remove_file(&file);
        self.check(status)
    }

    pub(super) fn remove_anything(&mut self, name: &str) -> Flow {
        let place = self.place(name, Links::Keep);
        self.world.remove(&place);
        Ok(Value::None)
    }

    /// Removes a real folder with its content, and nothing else.
    pub(super) fn remove_tree(&mut self, name: &str) -> Flow {
        let dir = self.place(name, Links::Keep);
        self.refuse_if(matches!(dir.kind, Kind::File | Kind::Link))?;
        let status = self.world.remove(&dir);
        self.check(status)
    }

    pub(super) fn remove_empty_dir(&mut self, name: &str) -> Flow {
        let dir = self.place(name, Links::Keep);
        let status = self.world.remove_empty_dir(&dir);
        self.refuse_if(status == Status::Failure && dir.kind == Kind::Dir)?;
        self.check(status)
    }

    pub(super) fn empty_dir(&mut self, name: &str) -> Flow {
        let dir = self.place(name, Links::Follow);
        self.world.note_emptied(&dir);
        for child in self.world.children(&dir).unwrap_or_else(|| vec![dir.clone()]) {
            self.world.remove(&child);
        }
        self.make_dir(name, true)
    }

    pub(super) fn make_dir(&mut self, name: &str, may_exist: bool) -> Flow {
        let dir = self.place(name, Links::Keep);
        self.refuse_if(!may_exist && dir.exists() == Some(true))?;
        let status = self.world.make_dir(&dir);
        self.check(status)
    }

    pub(super) fn make_link(&mut self, target: &str, name: &str) -> Flow {
        let link = self.place(name, Links::Keep);
        self.refuse_if(link.exists() == Some(true))?;
        if self.world.may_look() && link.kind == Kind::Missing {
            self.world.replace(&link, Node::Link(target.into()));
        }
        Ok(Value::None)
    }

    pub(super) fn rename(&mut self, from: &str, to: &str) -> Flow {
        let from = self.place(from, Links::Keep);
        let target = self.place(to, Links::Keep);
        let status = self.world.rename(&from, &target);
        self.check(status).map(|_| Value::path(to))
    }

    pub(super) fn copy(&mut self, from: &str, to: &str, with_folders: bool) -> Flow {
        let from = self.place(from, Links::Follow);
        let target = self.place(to, Links::Follow);
        self.refuse_if(!with_folders && from.kind == Kind::Dir)?;
        let status = self.world.copy(&from, &target);
        self.check(status).map(|_| Value::text(to))
    }

    /// Copies a tree without the names that match any of `wildcards`.
    pub(super) fn copy_except(&mut self, from: &Word, to: &Word, wildcards: &[Value]) -> Flow {
        let source = self.place(from, Links::Keep);
        let Some(children) = self.world.children(&source).filter(|_| source.kind == Kind::Dir) else {
            return self.copy(from, to, true);
        };
        self.make_dir(to, true)?;
        for name in children.iter().map(Place::name) {
            if !wildcards.iter().any(|wildcard| matches!(paths::matches(wildcard, &name), Value::Bool(true))) {
                let [from, to] = [from, to].map(|dir| paths::join([dir.clone(), name.clone()]));
                self.copy_except(&from, &to, wildcards)?;
            }
        }
        Ok(Value::None)
    }

    pub(super) fn make_parent(&mut self, name: &str) -> Flow {
        self.make_dir(&paths::join([paths::split(name).0, ".".into()]), true)
    }

    /// The final name when `from` is copied or moved to `to`, which may be a folder.
    pub(super) fn destination(&mut self, from: &str, to: &str) -> Word {
        let into_folder = self.place(to, Links::Follow).kind == Kind::Dir;
        if into_folder { paths::join([to.into(), paths::name(from)]) } else { to.into() }
    }

    pub(super) fn truncate(&mut self, name: &str) -> Flow {
        let file = self.place(name, Links::Follow);
        let status =
            if file.exists() == Some(false) { Status::Failure } else { self.world.write(&file, Content::default()) };
        self.check(status)
    }

    /// `mode` is as for `fopen`, with an `x` to refuse an existing file.
    pub(super) fn open(&mut self, name: &str, mode: &str) -> Flow {
        let place = self.place(name, Links::Follow);
        self.refuse_if(place.kind == Kind::Dir || (mode.contains('x') && place.exists() == Some(true)))?;
        // A file that is not known can still be seen to be written back.
        let rewrites = place.kind == Kind::Unknown && self.run.unknown_reads.contains(&place.path);
        let status = match mode {
            _ if mode.contains(['a', 'x']) || (mode.contains('w') && rewrites) => {
                self.world.append(&place, Content::default())
            }
            _ if mode.contains('w') => self.world.write(&place, Content::default()),
            _ => place.exists().into(),
        };
        self.check(if place.kind == Kind::Unreachable { Status::Failure } else { status })?;
        Ok(Value::handle(Handle::File { name: name.into(), place, writable: mode.contains(['w', 'a', 'x', '+']) }))
    }

    pub(super) fn read_place(&mut self, file: &Place) -> Value {
        let file = self.world.at(&file.path, Links::Follow);
        if file.kind == Kind::Unknown && !self.run.unknown_reads.contains(&file.path) {
            self.run.unknown_reads.push(file.path.clone());
        }
        let mut content = self.world.read(&file);
        if content.text.len() > MAX_FOLLOWED_BYTES || file.exists() == Some(false) {
            content.text = Word::unknown();
        }
        Value::Text(content.into())
    }

    pub(super) fn input(&self) -> Value {
        Value::Text(self.stdin.clone().into())
    }

    pub(super) fn read_file(&mut self, name: &str) -> Flow {
        let file = self.place(name, Links::Follow);
        self.check(file.is(Kind::File))?;
        Ok(self.read_place(&file))
    }

    pub(super) fn write_file(&mut self, name: &str, mode: &str, data: &Value) -> Flow {
        if let Some(Handle::File { place, .. }) = self.open(name, mode)?.as_handle() {
            self.append(place, data);
        }
        Ok(Value::None)
    }

    pub(super) fn append(&mut self, file: &Place, data: &Value) {
        let file = self.world.at(&file.path, Links::Follow);
        self.world.append(&file, data.content());
    }

    pub(super) fn print(&mut self, args: &Arguments) -> Value {
        match args.named.get("file").as_ref().and_then(Value::as_handle) {
            Some(Handle::File { place, .. }) => self.append(place, &Value::derived(args.all())),
            _ => super::value::add_sources(&mut self.run.printed, &sources(args.all())),
        }
        Value::None
    }

    pub(super) fn file_method(
        &mut self,
        file: &Value,
        place: &Place,
        writable: bool,
        name: &str,
        args: &Arguments,
    ) -> Value {
        match name {
            "read" | "readFile" | "text" => return self.read_place(place),
            "readlines" => return texts::lines(&self.read_place(place), true),
            "fileno" | "__enter__" | "on" => return file.clone(),
            "close" | "flush" | "seek" | "tell" => {}
            "truncate" if writable => {
                // What was read is about to be written again, or has just been.
                let now = self.world.at(&place.path, Links::Follow);
                let rewritten = matches!(self.world.node(&now), Some(Node::File(content)) if content.carries.len() > 1);
                if !rewritten && !self.run.unknown_reads.contains(&now.path) {
                    self.world.write(&now, Content::default());
                }
            }
            "write" | "end" | "writeFile" if writable => self.append(place, &args.at(0).or(Value::text(""))),
            "pipe" => {
                let content = self.read_place(place);
                self.call_unknown(&args.at(0), name, &Arguments::of([args.at(0), content]));
                return args.at(0);
            }
            _ if writable => self.append(place, &Value::derived(args.all())),
            _ => return Value::derived([&self.read_place(place)]),
        }
        Value::unknown()
    }

    pub(super) fn temp_root(&self) -> Word {
        let from_system = || std::env::temp_dir().as_path().into();
        ["TMPDIR", "TEMP", "TMP"]
            .iter()
            .find_map(|name| self.process.env.get(name))
            .filter(Word::is_known)
            .unwrap_or_else(from_system)
    }

    /// Makes a folder that no one else uses. Where it would be under an unknown one, it is in the system's.
    pub(super) fn make_temp_dir(&mut self, beginning: &Word) -> Word {
        let name = self.temp_name(beginning, "");
        let dir = self.place(&name, Links::Keep);
        self.world.make_dir(&dir);
        name
    }

    pub(super) fn temp_name(&mut self, beginning: &Word, ending: &str) -> Word {
        let beginning =
            if beginning.is_known() { beginning.clone() } else { paths::join([self.temp_root(), "tmp".into()]) };
        format!("{}{}{}", beginning.as_str(), self.world.fresh_name(), Word::from(ending).known().unwrap_or("")).into()
    }

    /// Adds what is at `name`, whole, to an archive.
    pub(super) fn pack(&mut self, archive: &Place, name: &str, with_folders: bool) -> Flow {
        let source = self.place(name, Links::Follow);
        self.check(source.exists())?;
        let packed = self.world.node(&source).filter(|_| with_folders || source.kind != Kind::Dir);
        self.append(archive, &Value::Text(Content::carrying(packed.into_iter().collect::<Vec<_>>()).into()));
        Ok(Value::None)
    }

    pub(super) fn archive_method(&mut self, archive: &Place, name: &str, args: &Arguments) -> Flow<Option<Value>> {
        Ok(Some(match name {
            "add" => self.pack(archive, &args.get(0, "name").word(), true)?,
            "write" => self.pack(archive, &args.get(0, "filename").word(), false)?,
            "writestr" => {
                self.append(archive, &Value::derived(args.all()));
                Value::None
            }
            "extractall" => self.unpack(&archive.word(), args.get(0, "path"))?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn unpack(&mut self, archive: &Word, into: Value) -> Flow {
        let into = into.or(Value::text(".")).word();
        self.make_dir(&into, true)?;
        let is_zip = [".zip", ".whl", ".jar"].iter().any(|extension| archive.to_lowercase().ends_with(extension));
        let [program, extract, directory] = if is_zip { ["unzip", "-o", "-d"] } else { ["tar", "-xf", "-C"] };
        let words = [program, extract, archive, directory, &into].map(Word::from).to_vec();
        crate::programs::run(self.world, &crate::model::Invocation::new(words, &self.process));
        Ok(Value::None)
    }
}
