//! Calls of libraries that destroy data on a server, as `rules/tables/servers.yml` lists them.

use base::messages::{Text, one_line};

use super::value::Value;
use super::{Arguments, Machine};
use crate::model::{DoubtKind, Driver, HOLE, SERVERS, Word};
use crate::programs::rules::{address_in, doubt_remote, env_file, host_of, is_loopback};
use crate::programs::{database, requests};

const ADDRESS_OPTIONS: [&str; 8] =
    ["connectionString", "dsn", "url", "uri", "host", "hostname", "server", "endpoint_url"];
const BASE_OPTIONS: [&str; 3] = ["base_url", "baseURL", "prefixUrl"];

/// What the program has been seen to talk to. A connection's value is not followed, so the last address stands for all.
#[derive(Default)]
pub struct Servers {
    drivers: Vec<(&'static Driver, Option<Word>)>,
    uses_http: bool,
    /// Where an HTTP client sends a request that has only a path.
    base: Option<Word>,
}

fn text_of(value: &Value) -> Option<Word> {
    matches!(value, Value::Text(_)).then(|| value.word())
}

fn option_of(args: &Arguments, names: &[&str]) -> Option<Word> {
    names.iter().find_map(|name| text_of(&args.option(name)?))
}

impl Machine<'_, '_> {
    /// Looks at a call of the unknown function or method `name`.
    pub(super) fn check_server_call(&mut self, receiver: &Value, name: &str, args: &Arguments) {
        let library = if let Value::Library(dotted) = receiver { dotted.split('.').next() } else { None };
        let is_http = library.is_some_and(|library| SERVERS.http_clients.contains(library));
        if is_http {
            let connected = text_of(&args.at(0)).filter(|_| name.ends_with("Connection"));
            let servers = &mut self.run.servers;
            servers.uses_http = true;
            servers.base = option_of(args, &BASE_OPTIONS).or(connected).or(servers.base.take());
        } else if library == Some("dotenv") && matches!(name, "load_dotenv" | "config") {
            self.load_dotenv(args);
        } else if let Some(library) = library {
            self.note_driver(library, args);
        }
        if let Some(address) = self.deleted_address(is_http, name, args) {
            if !(requests::authority(&address).starts_with(HOLE) && self.is_test()) {
                requests::doubt_deletion(self.world, &address);
            }
            return;
        }
        for (driver, address) in self.run.servers.drivers.clone() {
            if let Some(reason) = destruction(driver, name, args) {
                self.doubt_driver(driver, address, reason);
            }
        }
    }

    /// That is where a script's address usually is. Without it, reading the variable would seem to end the script.
    fn load_dotenv(&mut self, args: &Arguments) {
        let named = args.option("path").unwrap_or_else(|| args.get(0, "dotenv_path"));
        let file = if matches!(named, Value::None | Value::Map(_)) { ".env".into() } else { named.word() };
        self.process.env.open |= !file.is_known();
        self.world.may_look();
        for (name, value) in env_file(self.world, &self.process, &file) {
            if args.flag("override") || !self.process.env.contains(&name) {
                self.process.env.set(&name, value.into());
            }
        }
    }

    fn note_driver(&mut self, library: &str, args: &Arguments) {
        let Some(driver) = SERVERS.drivers.iter().find(|driver| driver.libraries.contains(library)) else { return };
        let is_address = |text: &Word| {
            text.starts_with("host=") || text.split(' ').next().is_some_and(|first| first.contains("://"))
        };
        let address = text_of(&args.at(0)).filter(is_address).or_else(|| option_of(args, &ADDRESS_OPTIONS));
        let drivers = &mut self.run.servers.drivers;
        match drivers.iter_mut().find(|(known, _)| std::ptr::eq(*known, driver)) {
            Some((_, known)) => *known = address.or(known.take()),
            None => drivers.push((driver, address)),
        }
    }

    /// Where the call sends an HTTP DELETE, if it does.
    fn deleted_address(&self, is_http: bool, name: &str, args: &Arguments) -> Option<Word> {
        let servers = &self.run.servers;
        let is_delete = |value: &Value| text_of(value).is_some_and(|method| requests::is_delete(&method));
        let method_first = name.eq_ignore_ascii_case("request") && is_delete(&args.at(0));
        // With a callback, `delete` declares a route of the program's own server.
        let is_named = matches!(name, "delete" | "del") && (is_http || args.callback().is_none());
        if !method_first && !is_named && !args.option("method").is_some_and(|method| is_delete(&method)) {
            return None;
        }
        let given = text_of(&args.at(usize::from(method_first))).or_else(|| option_of(args, &ADDRESS_OPTIONS));
        match given {
            Some(address) if address.starts_with("http://") || address.starts_with("https://") => Some(address),
            Some(path) if path.starts_with('/') => servers.base.clone(),
            Some(address) if servers.uses_http && address.starts_with(HOLE) && address.contains('/') => Some(address),
            other => is_http.then(|| other.unwrap_or_else(Word::unknown)),
        }
    }

    fn doubt_driver(&mut self, driver: &Driver, address: Option<Word>, reason: Text) {
        if !self.world.may_look() && !self.world.is_elsewhere() {
            return;
        }
        let address = address.or_else(|| address_in(self.world, &self.process, &driver.variables, true));
        let address = address.unwrap_or_default();
        let host = host_of(&address);
        // The checkpoint holds a database that is a file.
        let is_file = address.starts_with("sqlite") || address.starts_with("file:");
        let for_tests = self.is_test() || address.rsplit('/').next().is_some_and(names_test);
        let is_test_server = for_tests && host.as_deref().is_none_or(is_loopback);
        if !is_file && !is_test_server {
            doubt_remote(self.world, DoubtKind::Remote, false, host, reason, text!(database::back_up_server));
        }
    }

    /// Whether the program that was started is one of the project's tests.
    fn is_test(&self) -> bool {
        let file = self.main_file.as_deref().and_then(|file| file.strip_prefix(&self.world.request.workspace).ok());
        file.is_some_and(|file| names_test(&file.to_string_lossy()))
    }
}

fn names_test(name: &str) -> bool {
    name.split(|letter: char| !letter.is_alphabetic()).any(|word| matches!(word, "test" | "tests" | "spec"))
}

fn destruction(driver: &Driver, name: &str, args: &Arguments) -> Option<Text> {
    let is_bare = args.all().next().is_none();
    // Sequelize drops each table before it creates it.
    let recreates = name == "sync" && args.flag("force");
    if driver.erasers.contains(name) || (is_bare && driver.bare_erasers.contains(name)) || recreates {
        return Some(text!(rules::erasing_call, name = one_line(name)));
    }
    let sql = driver.queries.contains(name).then(|| text_of(&args.at(0)).or_else(|| option_of(args, &["text", "sql"])));
    let words = database::destruction_in(&sql.flatten()?)?;
    Some(text!(database::runs_sql, sql = one_line(&words)))
}
