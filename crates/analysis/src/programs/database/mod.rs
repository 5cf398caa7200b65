//! SQL: measured against a local SQLite file, doubted when it goes to a server.

mod clients;
#[cfg(unix)]
mod locks;
mod original;
mod session;
mod sql;
mod sqlite3;
mod statements;
mod tables;

use base::messages::one_line;
use session::Session;

use super::rules::doubt_remote;
use crate::model::{DoubtKind, Invocation, Outcome, Status};
use crate::world::{Place, World};

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    match program {
        "sqlite3" | "sqlite" => Some(sqlite3::run(world, call)),
        _ => clients::run(world, program, call),
    }
}

/// Follows one connection to `database` that runs `sql`, stops at the first error and closes. Statements commit
/// as they go, and a transaction that is still open at the end rolls back.
pub fn run_sqlite(world: &mut World, database: &Place, sql: &str) -> Status {
    let mut session = Session::new(database.clone(), world.request.process.clone());
    let status = session.run(world, sql);
    session.close(world);
    status
}

/// Doubts SQL that destroys data, if it is handed to a `tool` that runs it on a database of its own choice.
pub fn send_sql(world: &mut World, tool: &str, sql: &str) {
    let Some(words) = destruction_in(sql) else { return };
    let reason = text!(database::runs_sql, sql = one_line(&words));
    doubt_remote(world, DoubtKind::Remote, false, Some(tool.to_owned()), reason, text!(database::back_up_server));
}

/// The words that destroy data, if `text` is SQL. It may be any text that a script hands to a library.
pub fn destruction_in(text: &str) -> Option<String> {
    let is_sql = |statement: &&sql::Sql| match statement.word(0) {
        "DROP" | "TRUNCATE" | "ALTER" | "WITH" => true,
        "DELETE" => statement.has_word("FROM"),
        "UPDATE" => statement.has_word("SET"),
        _ => false,
    };
    sql::split(&sqlparser::dialect::GenericDialect {}, text).iter().filter(is_sql).find_map(sql::Sql::destruction)
}
