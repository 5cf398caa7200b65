//! cmd's own commands for files. Where one would ask before it destroys, the answer is presumed to be yes.

use super::Cmd;
use super::parse::{
    unquote, {self},
};
use crate::model::spelling::is_drive_root;
use crate::model::{Content, HOLE, MAX_NESTING, Node, Output, Status, Word};
use crate::world::windows::{System, Wildcard, remove_tree, unknown_in};
use crate::world::{Kind, Links, Place};

struct Arguments {
    /// In lower case, without the slash.
    switches: Vec<String>,
    operands: Vec<String>,
}

impl Arguments {
    fn parse(text: &str) -> Self {
        let mut args = Self { switches: Vec::new(), operands: Vec::new() };
        for word in parse::words(text) {
            let is_switch = |part: &str| {
                part.len() == 1 || part.contains([':', '-']) || (part.len() < 4 && part.starts_with(['a', 'A', 'o']))
            };
            match word.strip_prefix('/').filter(|switches| switches.split('/').all(is_switch)) {
                Some(switches) => args.switches.extend(switches.split('/').map(str::to_lowercase)),
                None => args.operands.push(unquote(word)),
            }
        }
        args
    }

    fn has(&self, switch: &str) -> bool {
        self.switches.iter().any(|given| given == switch)
    }

    /// What follows `/a`.
    fn attributes(&self) -> Option<&str> {
        self.switches.iter().find_map(|switch| switch.strip_prefix('a'))
    }
}

impl Cmd<'_, '_> {
    /// `None` if `name` is not one of them.
    pub(super) fn file_command(&mut self, name: &str, text: &str) -> Option<Status> {
        let args = Arguments::parse(text);
        let mut each = |act: fn(&mut Self, &Arguments, &str) -> Status| {
            let operands = args.operands.iter().filter(|_| !args.has("?"));
            operands.fold(Status::Success, |status, operand| status.and(act(self, &args, operand)))
        };
        Some(match name {
            "rd" | "rmdir" => each(Self::remove_directory),
            "del" | "erase" => each(Self::delete),
            "md" | "mkdir" => each(Self::make_directory),
            "move" | "copy" => self.transfer(&args, name == "move"),
            "ren" | "rename" => self.rename(&args),
            "mklink" => self.link(&args),
            "dir" => self.list(&args),
            "type" => {
                let content = self.concatenate(&args.operands);
                self.stdout.append(content);
                Status::Unknown
            }
            _ => return None,
        })
    }

    fn find(&mut self, name: &str, links: Links) -> Place {
        System::Windows.find(self.world, &self.process, name, links)
    }

    fn matches(&mut self, name: &str) -> Vec<Place> {
        let mut found = System::Windows.expand(self.world, &self.process, name, Wildcard::dos);
        found.retain(|place| place.exists() != Some(false));
        found
    }

    pub(super) fn concatenate(&mut self, names: &[impl AsRef<str>]) -> Content {
        let mut content = Content::default();
        for name in names {
            for file in self.matches(&unquote(name.as_ref())) {
                let file = self.world.follow(&file);
                content.append(if file.kind == Kind::Special { Content::default() } else { self.world.read(&file) });
            }
        }
        content
    }

    /// It takes no wildcards, and only unlinks a junction.
    fn remove_directory(&mut self, args: &Arguments, name: &str) -> Status {
        let dir = self.find(name, Links::Keep);
        match dir.kind {
            _ if name.contains(['*', '?']) && !name.starts_with(r"\\?\") => Status::Failure,
            Kind::File | Kind::Special => Status::Failure,
            _ if args.has("s") || dir.kind == Kind::Link => remove_tree(self.world, &dir),
            _ => self.world.remove_empty_dir(&dir),
        }
    }

    /// The folder that `del` or `dir` looks in, and the names that it looks for. A folder stands for all in it.
    fn search(&mut self, name: &str) -> (Place, String) {
        let place = self.find(name, Links::Follow);
        if place.kind == Kind::Dir || is_drive_root(&place.word()) {
            return (place, "*".to_owned());
        }
        let start = name.rfind(['/', '\\', ':']).map_or(0, |at| at + 1);
        let dir = if start == 0 && name.starts_with(HOLE) { name } else { &format!("{}.", &name[..start]) };
        (self.find(dir, Links::Follow), name[start..].to_owned())
    }

    /// The entries that match, in `dir` and with `/s` below it, junctions included.
    fn walk(&mut self, args: &Arguments, dir: &Place, pattern: &str) -> Vec<Place> {
        let wildcard = Wildcard::dos(pattern);
        let mut found = Vec::new();
        let mut pending = vec![(dir.clone(), 0)];
        let mut seen = std::collections::HashSet::new();
        while let Some((dir, depth)) = pending.pop() {
            let affordable = depth < MAX_NESTING && !self.world.disk.out_of_time();
            let Some(children) = self.world.children(&dir).filter(|_| affordable && !pattern.contains(HOLE)) else {
                found.push(unknown_in(&dir, if args.has("s") { "*" } else { pattern }));
                continue;
            };
            for child in children {
                let target = self.world.follow(&child);
                let is_shown = args.attributes().is_some() || !System::Windows.is_hidden(self.world, &child);
                found.extend((is_shown && wildcard.matches(&child.name())).then_some(child));
                if args.has("s") && target.kind == Kind::Dir && seen.insert(target.path.clone()) {
                    pending.push((target, depth + 1));
                }
            }
        }
        found
    }

    fn delete(&mut self, args: &Arguments, name: &str) -> Status {
        let (dir, pattern) = self.search(name);
        let empties = args.has("s") && matches!(pattern.as_str(), "*" | "*.*");
        if empties {
            self.world.note_emptied(&dir);
        }
        for file in self.walk(args, &dir, &pattern) {
            if file.kind == Kind::Unknown && (empties || (args.has("s") && pattern.contains(HOLE))) {
                remove_tree(self.world, &file);
            } else if self.world.follow(&file).kind != Kind::Dir {
                self.world.remove_file(&file);
            }
        }
        // It reports success even when it finds nothing.
        Status::Success
    }

    fn list(&mut self, args: &Arguments) -> Status {
        if self.output != Output::Read || !args.has("b") {
            self.stdout.append(Content::unknown());
            return Status::Unknown;
        }
        let wants_dirs = args.attributes().filter(|wanted| wanted.contains('d')).map(|wanted| !wanted.contains("-d"));
        for name in args.operands.iter().map(String::as_str).chain(args.operands.is_empty().then_some(".")) {
            let (dir, pattern) = self.search(name);
            for entry in self.walk(args, &dir, &pattern) {
                if wants_dirs.is_none_or(|wanted| entry.is(Kind::Dir) != Some(!wanted)) {
                    let line = if args.has("s") { entry.word() } else { entry.name() };
                    self.stdout.append(format!("{}\r\n", line.replace('/', "\\")).into());
                }
            }
        }
        Status::Unknown
    }

    fn make_directory(&mut self, _: &Arguments, name: &str) -> Status {
        let dir = self.find(name, Links::Keep);
        if dir.exists() == Some(true) { Status::Failure } else { self.world.make_dir(&dir) }
    }

    fn transfer(&mut self, args: &Arguments, moves: bool) -> Status {
        let joined = args.operands.join("\n").replace("\n+", "+").replace("+\n", "+");
        let (source, target) = joined.split_once('\n').unwrap_or((&joined, "."));
        if target.contains('\n') {
            return Status::Failure;
        }
        let mut sources = self.matches(source);
        let joins = !moves && sources.is_empty() && source.contains('+');
        if let [dir] = sources.as_slice()
            && dir.kind == Kind::Dir
            && !moves
        {
            sources = self.matches(&format!("{source}/*"));
        }
        if source.contains(['*', '?']) || !moves {
            sources.retain(|place| place.kind != Kind::Dir);
        }
        let to = self.find(target, Links::Follow);
        let into_folder = to.is(Kind::Dir) != Some(false) || target.ends_with(['\\', '/']);
        if !into_folder
            && !moves
            && (joins || sources.len() > 1 || sources.iter().any(|from| from.kind == Kind::Special))
        {
            let content = self.concatenate(&if joins { source.split('+').collect() } else { vec![source] });
            return self.world.write(&to, content);
        } else if sources.is_empty() || (!into_folder && sources.len() > 1) {
            return Status::Failure;
        }
        sources.iter().fold(Status::Success, |status, from| {
            let to = if into_folder { System::Windows.child(self.world, &to, &from.name()) } else { to.clone() };
            let from = &if moves { from.clone() } else { self.world.follow(from) };
            status.and(match to.kind {
                Kind::File if args.has("-y") => Status::Failure,
                _ if moves => self.world.rename(from, &to),
                _ => self.world.copy(from, &to),
            })
        })
    }

    /// It never replaces a file.
    fn rename(&mut self, args: &Arguments) -> Status {
        let [source, name] = args.operands.as_slice() else { return Status::Failure };
        self.world.writes_as_told();
        self.matches(source).iter().fold(Status::Success, |status, from| {
            let stem = Word::from(std::path::Path::new(from.path.file_stem().unwrap_or_default()));
            let to = self.world.at(&from.path.with_file_name(name.replacen('*', &stem, 1)), Links::Keep);
            status.and(match to.kind {
                Kind::Missing => self.world.rename(from, &to),
                Kind::Unknown => self.world.edit(from),
                _ => Status::Failure,
            })
        })
    }

    fn link(&mut self, args: &Arguments) -> Status {
        let [name, target] = args.operands.as_slice() else { return Status::Failure };
        let link = self.find(name, Links::Keep);
        self.world.may_write();
        // A junction's target is relative to the working directory, and a symbolic link's to the link.
        let target = if args.has("j") || args.has("h") {
            target.clone()
        } else {
            link.path.with_file_name("").join(target).display().to_string()
        };
        let target = self.find(&target, Links::Follow);
        match link.kind {
            Kind::Missing if args.has("h") => self.world.copy(&target, &link),
            Kind::Missing => self.world.replace(&link, Node::Link(target.path)),
            Kind::Unknown => Status::Unknown,
            _ => Status::Failure,
        }
    }
}
