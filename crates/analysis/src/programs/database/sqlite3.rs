//! The `sqlite3` program: its arguments, its input and its dot commands.

use sqlparser::dialect::SQLiteDialect;

use super::original::quote;
use super::session::Session;
use super::sql;
use crate::model::{Content, HOLE, Invocation, Outcome, Output, Status, Word};
use crate::world::{Kind, Links, Place, World};

const ONE_VALUE: [&str; 9] = ["separator", "newline", "nullvalue", "vfs", "mmap", "maxsize", "heap", "nonce", "escape"];

struct Cli<'a> {
    call: &'a Invocation,
    session: Session,
    bail: bool,
    quit: bool,
    /// Where `.output` or `.once` sends results, and whether for one command only.
    output: Option<(Place, bool)>,
    stdout: Content,
}

pub fn run(world: &mut World, call: &Invocation) -> Outcome {
    let mut operands = Vec::new();
    let mut first = Vec::new();
    let mut flags = Vec::new();
    let mut words = call.args().iter();
    while let Some(word) = words.next() {
        match word.strip_prefix('-').map(|option| option.trim_start_matches('-')) {
            None => operands.push(word),
            Some("cmd") => first.extend(words.next().cloned()),
            Some("init") => {
                first.splice(..0, words.next().map(|file| Word(format!(".read '{}'", file.0)))).for_each(drop)
            }
            Some("lookaside" | "pagecache") => drop(words.nth(1)),
            Some("help" | "version") => return Outcome::unknown().read_only(),
            Some(option) if ONE_VALUE.contains(&option) => drop(words.next()),
            Some(flag) => flags.push(flag),
        }
    }
    let mut session = open(world, call, operands.first().map_or("", |name| name.as_str()));
    session.read_only |= flags.contains(&"readonly");
    let bail = flags.contains(&"bail");
    let mut cli = Cli { call, session, bail, quit: false, output: None, stdout: Content::unknown() };
    let mut succeeded = first.iter().all(|command| cli.command(world, command) || !bail);
    if operands.len() > 1 {
        succeeded = succeeded && operands[1..].iter().all(|command| cli.command(world, command));
    } else {
        succeeded = succeeded && cli.input(world, &call.stdin);
    }
    cli.session.close(world);
    Outcome::printing(if succeeded { Status::Unknown } else { Status::Failure }, cli.stdout)
}

fn open(world: &mut World, call: &Invocation, name: &str) -> Session {
    let (path, query) = name.strip_prefix("file:").map_or((name, ""), |uri| uri.split_once('?').unwrap_or((uri, "")));
    let path = if path.is_empty() || query.contains("mode=memory") { ":memory:" } else { path };
    let mut session = Session::new(world.find(&call.process, path, Links::Follow), call.process.clone());
    session.read_only = query.contains("mode=ro") || query.contains("immutable=1");
    session
}

impl Cli<'_> {
    /// Follows lines of SQL and dot commands. Unless bailing, an error skips only the rest of its line.
    fn input(&mut self, world: &mut World, input: &Content) -> bool {
        let mut pending = String::new();
        let mut succeeded = true;
        for line in input.text.trim_start_matches('\u{feff}').lines() {
            if world.disk.out_of_time() {
                return self.command(world, &Word::unknown());
            }
            let is_command = line.starts_with(['.', '#']) && sql::split(&SQLiteDialect {}, &pending).is_empty();
            if is_command {
                pending.clear();
            }
            pending.extend([line, "\n"]);
            if is_command || (line.contains(';') && sql::is_complete(&pending)) {
                succeeded &= self.command(world, &std::mem::take(&mut pending));
            }
            if world.halted() || (self.bail && !succeeded) {
                return succeeded;
            }
        }
        succeeded &= self.command(world, &pending);
        if !input.text.is_known() && !input.carries.is_empty() && !self.session.read_only {
            // A dump that is loaded lives on in the database.
            self.session.close(world);
            world.append(&self.session.place, Content::carrying(input.carries.clone()));
        }
        succeeded
    }

    fn command(&mut self, world: &mut World, text: &str) -> bool {
        if self.quit || text.starts_with('#') {
            return true;
        }
        let once = self.output.as_ref().is_some_and(|(_, once)| *once);
        let succeeded = match text.strip_prefix('.') {
            Some(line) => self.dot_command(world, line.trim()),
            None => {
                let succeeded = self.session.run(world, text) != Status::Failure;
                if succeeded && (self.output.is_some() || self.call.output == Output::Stored) {
                    self.session.export(world, text);
                }
                succeeded
            }
        };
        self.output.take_if(|_| once);
        succeeded
    }

    fn dot_command(&mut self, world: &mut World, line: &str) -> bool {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        // A backslash is part of a Windows path here.
        let words = shlex::split(&rest.replace('\\', "/")).unwrap_or_default();
        let operands: Vec<&str> = words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
        let has = |flag: &str| words.iter().any(|word| word.trim_start_matches('-') == flag);
        let last = operands.last().copied().unwrap_or_default();
        let file = world.find(&self.call.process, last, Links::Follow);
        let is = |command: &str, shortest: usize| name.len() >= shortest && command.starts_with(name);
        if is("quit", 1) || is("exit", 2) {
            self.quit = true;
        } else if is("bail", 3) {
            self.bail = has("on");
        } else if is("read", 3) {
            if !world.may_look() || file.exists() == Some(false) {
                return world.screening();
            }
            let script = world.read(&file);
            let outcome = world.enter_script(&script.text, |world| Outcome::quiet(self.input(world, &script)));
            return outcome.status != Status::Failure;
        } else if is("backup", 3) || is("save", 3) || is("clone", 3) {
            return self.session.copy_to(world, &file);
        } else if is("restore", 3) && !self.session.read_only {
            self.session.close(world);
            if !self.session.place.path.ends_with(":memory:") {
                // Restoring from a file that is not there empties the database.
                let content = Content::carrying(world.node(&file).into_iter().collect::<Vec<_>>());
                world.write(&self.session.place, content);
            }
        } else if is("open", 2) {
            self.session.close(world);
            if has("new") {
                world.write(&file, Content::default());
            }
            self.session = open(world, self.call, last);
            self.session.read_only |= has("readonly");
        } else if is("output", 1) || is("once", 2) {
            let is_file = !matches!(last, "" | "stdout" | "stderr" | "off") && !last.starts_with('|');
            self.output = is_file.then(|| {
                world.write(&file, Content::default());
                (world.at(&file.path, Links::Follow), is("once", 2))
            });
        } else if is("dump", 1) || is("recover", 3) {
            self.dump(world, &operands);
        } else if is("import", 2) {
            world.edit(&self.session.place);
        } else if is("shell", 2) || is("system", 2) {
            let script = crate::model::Script::new(rest);
            let shell = if cfg!(windows) { crate::model::Shell::Cmd } else { crate::model::Shell::Bash };
            self.session.snapshot(world);
            crate::programs::run_script(world, shell, &script, &mut self.call.process.clone());
        } else if name.contains(HOLE) {
            self.session.run(world, &Word::unknown());
        }
        true
    }

    fn dump(&mut self, world: &mut World, tables: &[&str]) {
        if self.output.is_none() && self.call.output == Output::Ignored {
            return;
        }
        for table in tables {
            self.session.export(world, &format!("SELECT * FROM {}", quote(table)));
        }
        let dump = Content::carrying(
            self.session.snapshot(world).into_iter().filter(|_| tables.is_empty()).collect::<Vec<_>>(),
        );
        match &self.output {
            Some((file, _)) if file.kind == Kind::File => drop(world.append(file, dump)),
            Some(_) => {}
            None => self.stdout.append(dump),
        }
    }
}
