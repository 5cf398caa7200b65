//! SQLite connections. Statements in a transaction count only once it is committed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::value::{Handle, Value};
use super::{Arguments, Machine};
use crate::model::{HOLE, Word};
use crate::programs::database;
use crate::world::Links;

pub struct Connection {
    /// `None` for a database that is in memory or read-only.
    file: Option<Word>,
    /// Otherwise a change opens a transaction, as in Python.
    autocommit: Cell<bool>,
    transaction: RefCell<Option<Vec<String>>>,
}

impl Connection {
    pub fn configure(&self, attribute: &str, value: &Value) {
        if matches!((attribute, value), ("isolation_level", Value::None) | ("autocommit", Value::Bool(true))) {
            self.autocommit.set(true);
        }
    }
}

impl Machine<'_, '_> {
    pub(super) fn connect(&mut self, args: &Arguments) -> Value {
        let name = args.get(0, "database").word();
        let (path, query) =
            name.strip_prefix("file:").map_or((name.as_str(), ""), |uri| uri.split_once('?').unwrap_or((uri, "")));
        let is_harmless = matches!(path, "" | ":memory:") || query.contains("mode=ro") || query.contains("mode=memory");
        let connection = Connection {
            file: (!is_harmless).then(|| self.absolute(path)),
            autocommit: Cell::new(!self.is_python()),
            transaction: RefCell::default(),
        };
        args.named.entries().iter().for_each(|(name, value)| connection.configure(name, value));
        Value::handle(Handle::Database(Rc::new(connection)))
    }

    pub(super) fn database_method(
        &mut self,
        object: &Value,
        connection: &Rc<Connection>,
        name: &str,
        args: &Arguments,
    ) -> Option<Value> {
        let sql = args.at(0).word();
        match name {
            "cursor" => {}
            "execute" | "run" => drop(self.execute(connection, &sql, &args.at(1))),
            "executemany" => drop(self.execute(connection, &sql, &Value::unknown())),
            "executescript" | "exec" => {
                self.end_transaction(connection, true);
                self.apply(connection, &sql);
            }
            "prepare" | "query" => return Some(Value::handle(Handle::Prepared(connection.clone(), sql))),
            "commit" => self.end_transaction(connection, true),
            // Under a guess, the other branch may still commit.
            "rollback" if self.run.guesses == 0 => self.end_transaction(connection, false),
            "transaction" => return Some(args.at(0)),
            "serialize" if args.callback().is_some() => drop(self.call_with(&args.at(0), [])),
            _ => return None,
        }
        Some(object.clone())
    }

    pub(super) fn execute(&mut self, connection: &Connection, sql: &str, parameters: &Value) -> Value {
        let verb = sql.split(|letter: char| !letter.is_ascii_alphabetic()).find(|word| !word.is_empty());
        let verb = verb.unwrap_or_default().to_lowercase();
        let is_change = matches!(verb.as_str(), "insert" | "update" | "delete" | "replace");
        if verb == "begin" || (is_change && !connection.autocommit.get()) {
            connection.transaction.borrow_mut().get_or_insert_default();
        }
        let sql = with_parameters(sql, parameters);
        match verb.as_str() {
            "begin" | "select" => {}
            "commit" | "end" => self.end_transaction(connection, true),
            "rollback" => self.end_transaction(connection, false),
            _ => match connection.transaction.borrow_mut().as_mut() {
                Some(pending) => pending.push(sql),
                None => self.apply(connection, &sql),
            },
        }
        Value::unknown()
    }

    pub(super) fn end_transaction(&mut self, connection: &Connection, commit: bool) {
        for sql in connection.transaction.take().into_iter().flatten().filter(|_| commit) {
            self.apply(connection, &sql);
        }
    }

    fn apply(&mut self, connection: &Connection, sql: &str) {
        self.run.risks += 1;
        if let Some(file) = &connection.file {
            let file = self.place(file, Links::Follow);
            database::run_sqlite(self.world, &file, sql);
        }
    }
}

/// Puts literals in the place of each `?` outside quotes.
fn with_parameters(sql: &str, parameters: &Value) -> String {
    let values = match parameters {
        Value::List(list) if !list.borrow().open => list.borrow().values.clone(),
        _ => Vec::new(),
    };
    let mut values = values.iter();
    let mut quoted = false;
    let mut filled = String::new();
    for letter in sql.chars() {
        quoted ^= letter == '\'';
        match (letter == '?' && !quoted).then(|| values.next()) {
            None => filled.push(letter),
            Some(Some(Value::Number(number))) => filled.push_str(&number.to_string()),
            Some(Some(Value::Text(content))) => filled.extend(["'", &content.text.replace('\'', "''"), "'"]),
            Some(_) => filled.extend(['\'', HOLE, '\'']),
        }
    }
    filled
}
