//! Clients of database servers. Their rows cannot be counted from here, so destructive SQL is a doubt.

use base::messages::one_line;
use sqlparser::dialect::{
    ClickHouseDialect, Dialect, DuckDbDialect, GenericDialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect,
};
use sqlparser::tokenizer::Token;

use super::sql;
use crate::model::{Args, DoubtKind, Invocation, Outcome, Word};
use crate::programs::rules::{HostSources, doubt_remote};
use crate::world::{Links, World};

/// Option names are as [`Args`] takes them.
struct Client {
    dialect: &'static dyn Dialect,
    /// Options whose value is SQL.
    sql: &'static str,
    /// Options whose value is a file of SQL.
    files: &'static str,
    /// Other options whose value could be mistaken for more options.
    valued: &'static str,
    host_options: &'static str,
    host_variables: &'static str,
}

fn client(program: &str) -> Option<Client> {
    let client = |dialect, sql, files, valued, host_options, host_variables| {
        Some(Client { dialect, sql, files, valued, host_options, host_variables })
    };
    match program {
        "psql" | "pgcli" | "ysqlsh" | "gsql" | "ksql" | "usql" => {
            client(&PostgreSqlDialect {}, "c command", "f file", "h p U d v o P F R", "-h --host", "PGHOST PGSERVICE")
        }
        "cockroach" => {
            client(&PostgreSqlDialect {}, "e execute", "f file", "d u", "--host", "COCKROACH_URL COCKROACH_HOST")
        }
        "mysql" | "mariadb" | "mycli" | "mysqlsh" | "obclient" => {
            client(&MySqlDialect {}, "e execute init-command", "file", "h u P D S", "-h --host", "MYSQL_HOST")
        }
        "sqlcmd" | "osql" => {
            client(&MsSqlDialect {}, "Q q query", "i input-file", "S U P d o", "-S --server", "SQLCMDSERVER")
        }
        "invoke-sqlcmd" => client(&MsSqlDialect {}, "query", "inputfile", "", "-ServerInstance -ConnectionString", ""),
        "clickhouse-client" | "clickhouse" => {
            client(&ClickHouseDialect {}, "q query", "queries-file", "h u d", "-h --host", "CLICKHOUSE_HOST")
        }
        "duckdb" => client(&DuckDbDialect {}, "c s cmd", "f init", "separator nullvalue newline", "", ""),
        "cqlsh" | "hive" | "beeline" | "spark-sql" | "trino" | "presto" => {
            client(&GenericDialect {}, "e execute", "f file", "u p k n", "--server", "CQLSH_HOST")
        }
        "snowsql" => {
            client(&GenericDialect {}, "q query", "f filename", "a u d s", "-a --accountname", "SNOWSQL_ACCOUNT")
        }
        "sqlplus" => client(&GenericDialect {}, "", "", "", "", "TWO_TASK ORACLE_SID"),
        _ => None,
    }
}

pub fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let client = client(program)?;
    let one_dash = matches!(program, "duckdb" | "invoke-sqlcmd");
    let spelled = call.args().iter().map(|word| match word.as_str() {
        option if one_dash && option.starts_with('-') => {
            format!("--{}", option.trim_start_matches('-').to_lowercase()).into()
        }
        // MySQL's password is attached to its option, or else asked for.
        option if option.starts_with("-p") && client.dialect.is::<MySqlDialect>() => "-p".into(),
        _ => word.clone(),
    });
    let args = Args::parse(&spelled.collect::<Vec<Word>>(), &[client.sql, client.files, client.valued].join(" "));
    if args.has("help ? version readonly") {
        return None;
    }
    let mut texts: Vec<Word> = args.values(client.sql).cloned().collect();
    let mut host = None;
    match program {
        "duckdb" => {
            let file = args.operands.first().filter(|file| file.as_str() != ":memory:")?;
            let place = world.find(&call.process, file, Links::Follow);
            if place.exists() == Some(false) && !file.starts_with("md:") {
                return None;
            }
            world.note_target(&place);
            host = file.split('?').next().map(str::to_owned);
            texts.extend(args.operands[1..].iter().cloned());
        }
        "invoke-sqlcmd" => texts.extend(args.operands.first().cloned().filter(|_| texts.is_empty())),
        "sqlplus" => texts.extend(args.operands.iter().filter(|word| word.starts_with('@')).cloned()),
        _ => {}
    }
    texts
        .extend(args.values(client.files).filter(|file| file.as_str() != "-").map(|file| Word(format!("@{}", file.0))));
    if texts.is_empty() {
        texts.push(call.stdin.text.clone());
    }
    let mut reading = Reading { call, dialect: client.dialect, found: None, before_transaction: None };
    texts.iter().for_each(|text| reading.follow(world, text));
    // A transaction that is left open rolls back.
    let (certain, reason) = match reading.before_transaction.unwrap_or(reading.found)? {
        Found::Unknown => (false, text!(database::runs_unknown_sql)),
        Found::Destruction(words) => (true, text!(database::runs_sql, sql = one_line(&words))),
    };
    let host = host.or_else(|| HostSources::new(client.host_options, client.host_variables).find(world, call));
    doubt_remote(world, DoubtKind::Remote, certain, host, reason, text!(database::back_up_server));
    None
}

/// The worst of the statements so far.
#[derive(Clone)]
enum Found {
    Unknown,
    Destruction(String),
}

struct Reading<'a> {
    call: &'a Invocation,
    dialect: &'a dyn Dialect,
    found: Option<Found>,
    /// What had been found when the open transaction began.
    before_transaction: Option<Option<Found>>,
}

impl Reading<'_> {
    /// Follows SQL mixed with the client's own commands, which take a line each.
    fn follow(&mut self, world: &mut World, text: &str) {
        let mut pending = String::new();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let line = line.trim_start();
            let includes = ["\\i ", "\\ir ", "\\include ", "\\. ", "source ", "SOURCE ", ":r ", ".read ", "@"];
            let included = includes.iter().find_map(|command| line.strip_prefix(command));
            if let Some(name) = included.filter(|name| !name.contains('=')) {
                self.statements(world, &std::mem::take(&mut pending));
                let file = world.find(&self.call.process, name.trim_matches([' ', ';', '\'', '"']), Links::Follow);
                if world.may_look() {
                    let script = world.read(&file).text;
                    world.enter_script(&script, |world| {
                        self.follow(world, &script);
                        Outcome::unknown()
                    });
                }
            } else if !line.starts_with('\\') {
                pending.extend([line, "\n"]);
            }
        }
        self.statements(world, &pending);
    }

    fn statements(&mut self, world: &mut World, text: &str) {
        // Elsewhere DROP and TRUNCATE commit at once.
        let rolls_back = self.dialect.is::<PostgreSqlDialect>() || self.dialect.is::<DuckDbDialect>();
        for statement in sql::split(self.dialect, text) {
            match (statement.word(0), statement.tokens.last()) {
                ("BEGIN" | "START", _) if rolls_back && statement.destruction().is_none() => {
                    self.before_transaction.get_or_insert_with(|| self.found.clone());
                }
                ("COMMIT" | "END", _) => self.before_transaction = None,
                ("ROLLBACK", _) if !statement.has_word("TO") => {
                    self.found = self.before_transaction.take().unwrap_or(self.found.take());
                }
                ("DO", Some(Token::DollarQuotedString(body))) => {
                    let inner = sql::split(self.dialect, &body.value).iter().find_map(sql::Sql::destruction);
                    self.note(inner);
                }
                _ if statement.is_unknown() => {
                    self.found.get_or_insert(Found::Unknown);
                }
                _ => self.note(statement.destruction()),
            }
            if world.halted() {
                return;
            }
        }
    }

    fn note(&mut self, destruction: Option<String>) {
        if destruction.is_some() && !matches!(self.found, Some(Found::Destruction(_))) {
            self.found = destruction.map(Found::Destruction);
        }
    }
}
