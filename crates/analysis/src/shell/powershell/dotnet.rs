//! Static members of .NET types, above all those of `System.IO`.

use std::rc::Rc;
use std::time::SystemTime;

use super::members::{date, split_path};
use super::syntax::Stop;
use super::value::{
    Value, {self},
};
use super::{Flow, PowerShell};
use crate::model::{Content, Process, Status, Word};
use crate::world::windows::{Wildcard, remove_tree, unknown_in};
use crate::world::{Kind, Links, Place};

/// Types whose static methods change nothing outside the session.
const PURE_TYPES: &[&str] = &[
    "math",
    "string",
    "regex",
    "text.",
    "convert",
    "console",
    "datetime",
    "timespan",
    "int",
    "char",
    "double",
    "array",
    "guid",
    "uri",
    "version",
    "bitconverter",
    "enum",
    "linq.",
    "environment",
    "io.path",
    "globalization.",
    "runtime.interopservices.runtimeinformation",
];

pub fn is_collection(name: &str) -> bool {
    name == "array" || name.ends_with("[]") || name.contains("list") || name.contains("hashset")
}

impl PowerShell<'_, '_> {
    pub(super) fn dotnet_place(&mut self, path: &Value) -> Place {
        let process = Process { cwd: self.start_directory.clone(), env: Default::default() };
        self.system.find(self.world, &process, &path.text(), Links::Keep)
    }

    fn dotnet_file(&mut self, path: &Value) -> Place {
        let place = self.dotnet_place(path);
        self.world.follow(&place)
    }

    pub(super) fn static_property(&mut self, owner: &str, name: &str) -> Value {
        match (owner, name) {
            ("datetime", "now" | "utcnow" | "today") => date(SystemTime::now()),
            ("string", "empty") => "".into(),
            ("environment", "newline") => "\n".into(),
            ("environment", "currentdirectory") => Word::from(self.start_directory.as_path()).into(),
            ("io.path", "directoryseparatorchar") => std::path::MAIN_SEPARATOR_STR.into(),
            ("io.searchoption" | "io.filemode", _) => name.into(),
            _ if owner.ends_with("specialfolder") || owner.ends_with("option") => name.into(),
            _ => Value::unknown(),
        }
    }

    pub(super) fn static_method(&mut self, owner: &str, name: &str, args: &[Value]) -> Flow<Value> {
        let first = args.first().cloned().unwrap_or_default();
        let text = first.text();
        Ok(match (owner, name) {
            ("io.file" | "io.directory", _) => return self.file_method(owner == "io.directory", name, args),
            ("microsoft.visualbasic.fileio.filesystem", "deletefile" | "deletedirectory") => {
                if args.iter().any(|arg| arg.text().eq_ignore_ascii_case("sendtorecyclebin")) {
                    self.world.may_write();
                    return Ok(Value::Null);
                }
                return self.file_method(name == "deletedirectory", "delete", &[first, true.into()]);
            }
            ("io.fileinfo" | "io.directoryinfo", "new") => self.dotnet_place(&first).into(),
            ("io.streamwriter", "new") if args.get(1) != Some(&Value::Bool(true)) && !first.is_vague() => {
                return self.file_method(false, "create", args);
            }
            ("io.filestream", "new") => return self.file_method(false, "open", args),
            ("io.compression.zipfile", "createfromdirectory") if args.len() > 1 => {
                let dir = self.dotnet_file(&first);
                let archive = self.dotnet_file(&args[1]);
                let content = Content::carrying(self.world.node(&dir).into_iter().collect::<Vec<_>>());
                let status =
                    if archive.exists() == Some(true) { Status::Failure } else { self.world.append(&archive, content) };
                return self.thrown(status);
            }
            ("io.compression.zipfile", "extracttodirectory") if args.len() > 1 => {
                let archive = self.dotnet_file(&first);
                let dir = self.dotnet_file(&args[1]);
                let status = self.unzip(&archive, &dir, args[2..].contains(&Value::Bool(true)));
                return self.thrown(status);
            }
            ("io.path", "combine" | "join") => {
                let parts: Vec<Value> =
                    args.iter().flat_map(Value::elements).filter(|part| !part.text().is_empty()).collect();
                let is_rooted =
                    |part: &Value| part.text().starts_with(['/', '\\']) || part.text().get(1..2) == Some(":");
                let start = parts.iter().rposition(is_rooted).filter(|_| name == "combine").unwrap_or(0);
                value::join(&parts[start..], std::path::MAIN_SEPARATOR_STR).into()
            }
            ("io.path", "getfullpath") => self.dotnet_place(&first).word().into(),
            ("io.path", "gettemppath") => (self.temp_directory().0 + std::path::MAIN_SEPARATOR_STR).into(),
            ("io.path", "gettempfilename") => self.temporary_file().word().into(),
            ("io.path", "getrandomfilename") | ("guid", "newguid") => self.world.fresh_name().into(),
            ("io.path", "getdirectoryname") => split_path(&text).0.into(),
            ("io.path", "getfilename") => split_path(&text).1.into(),
            ("io.path", "getextension") => text.known().map(|text| split_path(text).2).into(),
            ("io.path", "getfilenamewithoutextension") => {
                let (_, name, extension) = split_path(&text);
                name[..name.len() - extension.len()].into()
            }
            ("environment", "getfolderpath") => self.special_folder(&text.to_lowercase()),
            ("environment", "getenvironmentvariable") if args.len() == 1 && text.is_known() => {
                self.variable(&format!("env:{text}"))
            }
            ("environment", "setenvironmentvariable") if args.len() == 2 => {
                self.assign(&format!("env:{text}"), args[1].clone()).map(|()| Value::Null)?
            }
            ("string", "isnullorempty" | "isnullorwhitespace") => {
                (!first.is_vague()).then(|| text.trim().is_empty()).into()
            }
            ("string", "join") if !args.is_empty() => {
                value::join(&args[1..].iter().flat_map(Value::elements).collect::<Vec<_>>(), &text).into()
            }
            ("datetime", "parse") => first.date().map(Value::Date).into(),
            ("scriptblock", "create") if !first.is_vague() => {
                self.parse(&text).map_or(Value::Null, |block| Value::Block(Rc::new(block)))
            }
            (_, "new") if is_collection(owner) => Value::list([]),
            _ => {
                let is_pure = PURE_TYPES.iter().any(|pure| owner.starts_with(pure)) && !name.starts_with("set");
                if !is_pure {
                    self.unknown_method(args);
                    self.surprises += 1;
                }
                Value::made_from(args)
            }
        })
    }

    pub(super) fn temporary_file(&mut self) -> Place {
        let path = format!("{}/tmp{}.tmp", self.temp_directory().as_str(), self.world.fresh_name());
        let file = self.place(&path, Links::Keep);
        self.world.append(&file, Content::default());
        self.refresh(&file)
    }

    fn special_folder(&self, name: &str) -> Value {
        let below_home = match name {
            "userprofile" => "",
            "desktop" | "desktopdirectory" => "/Desktop",
            "mydocuments" | "personal" => "/Documents",
            "mypictures" => "/Pictures",
            "localapplicationdata" => {
                return self.variable("env:LOCALAPPDATA").known_text().filter(|dir| !dir.is_empty()).into();
            }
            _ => return Value::unknown(),
        };
        (self.state.process.home().0 + below_home).into()
    }

    /// A method that fails throws.
    fn thrown(&mut self, status: Status) -> Flow<Value> {
        self.surprises += usize::from(status == Status::Unknown);
        if status == Status::Failure { Err(Stop::Error) } else { Ok(Value::Null) }
    }

    fn file_method(&mut self, of_directory: bool, name: &str, args: &[Value]) -> Flow<Value> {
        let [path, rest @ ..] = args else { return Ok(self.static_property("environment", "currentdirectory")) };
        let place = self.dotnet_place(path);
        let file = self.dotnet_file(path);
        let second = rest.first().cloned().unwrap_or_default();
        let is_set = |flag: Option<&Value>| flag.is_some_and(|flag| flag.truth() != Some(false));
        let written = if name.ends_with("lines") { value::as_lines(&second.elements()) } else { second.content() };
        let empties = matches!(second.text().to_lowercase().as_str(), "create" | "truncate");
        let status = match name {
            "exists" => return Ok(file.is(if of_directory { Kind::Dir } else { Kind::File }).into()),
            "delete" if !of_directory && place.kind == Kind::Missing => Status::Success,
            "delete" if !of_directory => self.world.remove_file(&place),
            "delete" if file.kind == Kind::File => Status::Failure,
            "delete" if is_set(rest.first()) || place.kind == Kind::Link => remove_tree(self.world, &place),
            "delete" => self.world.remove_empty_dir(&place),
            "create" | "createdirectory" if of_directory => self.world.make_dir(&place),
            "writealltext" | "writealllines" | "writeallbytes" => self.world.write(&file, written),
            "appendalltext" | "appendalllines" => self.world.append(&file, written),
            "create" | "createtext" | "openwrite" | "open" if name != "open" || empties => {
                let status = self.world.write(&file, Content::unknown());
                return self.thrown(status).map(|_| Value::unknown());
            }
            "move" | "copy" | "replace" => {
                let to = self.dotnet_place(&second);
                if let Some(backup) = rest.get(1).filter(|backup| name == "replace" && !backup.text().is_empty()) {
                    let backup = self.dotnet_place(backup);
                    self.world.copy(&to, &backup);
                }
                match name {
                    _ if name != "replace" && to.exists() == Some(true) && !is_set(rest.get(1)) => Status::Failure,
                    "copy" => self.world.copy(&file, &to),
                    _ => self.world.rename(&place, &to),
                }
            }
            _ if name.starts_with("read") && file.exists() == Some(false) => Status::Failure,
            "readalllines" | "readlines" => return Ok(Value::list(Value::lines(self.world.read(&file)))),
            "readalltext" => return Ok(self.world.read(&file).into()),
            "readallbytes" | "openread" | "opentext" => {
                return Ok(Content::carrying(self.world.read(&file).carries).into());
            }
            _ if name.ends_with("files") || name.ends_with("directories") || name.ends_with("entries") => {
                return Ok(self.dotnet_listing(&file, name, rest));
            }
            _ => {
                if !name.starts_with("get") {
                    self.unknown_method(args);
                }
                return Ok(Value::unknown());
            }
        };
        self.thrown(status)
    }

    fn dotnet_listing(&mut self, dir: &Place, method: &str, args: &[Value]) -> Value {
        let pattern = args.first().map_or("*".into(), |pattern| pattern.text().replace(crate::model::HOLE, "*"));
        let recurses = args.get(1).is_some_and(|option| !option.text().eq_ignore_ascii_case("topdirectoryonly"));
        let Some(entries) = (if recurses { self.world.descendants(dir) } else { self.world.children(dir) }) else {
            return unknown_in(dir, "*").word().into();
        };
        let wildcard = Wildcard::dos(&pattern);
        let fits = |entry: &&Place| {
            method.ends_with("entries") || (entry.kind == Kind::Dir) == method.ends_with("directories")
        };
        Value::list(
            entries
                .iter()
                .filter(fits)
                .filter(|entry| wildcard.matches(&entry.name()))
                .map(|entry| entry.word().into()),
        )
    }
}
