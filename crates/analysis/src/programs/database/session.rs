//! One connection to a SQLite file: its transactions, and what is lost once it closes.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::messages::{Text, one_line};
use sqlparser::ast::Statement;
use sqlparser::dialect::SQLiteDialect;
use sqlparser::tokenizer::Token;

use super::original::{
    Original, {self},
};
use super::sql::{
    Sql, {self},
};
use super::statements::{Change, Refusal};
use super::tables::Tables;
use crate::model::{Content, DoubtKind, EffectKind, HOLE, Loss, LossKind, Node, Process, Status};
use crate::stakes;
use crate::world::{Kind, Links, Pass, Place, Span, World};

/// In the overlay, a changed database is this unknown text followed by the statements that changed it, so that
/// the next connection, to it or to a copy, starts where this one ended.
const HISTORY_MARK: &str = "\u{FFFF};-- SQLite\n";

pub struct Session {
    pub place: Place,
    pub read_only: bool,
    process: Process,
    model: Option<Model>,
    /// The open transaction and its savepoints, each with the state to roll back to.
    savepoints: Vec<(Option<String>, State)>,
    state: State,
    has_attached: bool,
    has_created: bool,
}

struct Model {
    /// The file on the disk whose rows the database has, if any.
    origin: Option<PathBuf>,
    /// `None` if that file cannot be read.
    original: Option<Original>,
}

#[derive(Clone, Default)]
struct State {
    tables: Tables,
    history: String,
    writes: bool,
    /// Statements ran that may have destroyed any row.
    opaque: bool,
    destructive: bool,
}

impl Session {
    pub fn new(place: Place, process: Process) -> Self {
        let (savepoints, state) = Default::default();
        Self {
            place,
            read_only: false,
            process,
            model: None,
            savepoints,
            state,
            has_attached: false,
            has_created: false,
        }
    }

    /// Stops at the first statement that is sure to fail.
    pub fn run(&mut self, world: &mut World, text: &str) -> Status {
        let failed = sql::split(&SQLiteDialect {}, text).iter().any(|sql| !self.step(world, sql));
        if failed { Status::Failure } else { Status::Unknown }
    }

    /// Notes that the rows of each plain SELECT in `text` are written out, which keeps them as a copy would.
    pub fn export(&mut self, world: &mut World, text: &str) {
        let statements = sql::split(&SQLiteDialect {}, text);
        for select in statements
            .iter()
            .filter(|sql| sql.word(0) == "SELECT")
            .filter_map(|sql| sql.with_parsed(Statement::to_string))
        {
            let copy = format!("CREATE TABLE export{} AS {select}", world.fresh_name());
            let before = (self.state.writes, std::mem::take(&mut self.read_only));
            self.run(world, &copy);
            (self.state.writes, self.read_only) = before;
        }
    }

    fn step(&mut self, world: &mut World, sql: &Sql) -> bool {
        let destroys = sql.is_unknown() || sql.destruction().is_some();
        match (sql.word(0), sql.tokens.last()) {
            ("ATTACH", _) => self.has_attached = true,
            ("VACUUM", Some(Token::SingleQuotedString(name))) => {
                let target = world.find(&self.process, name, Links::Follow);
                world.may_write();
                return !world.may_look() || (target.exists() != Some(true) && self.copy_to(world, &target));
            }
            ("SELECT" | "VALUES" | "EXPLAIN", _) => return true,
            _ => {}
        }
        world.may_write();
        if self.place.path.ends_with(":memory:") && !self.has_attached {
            return true;
        }
        let controls = matches!(sql.word(0), "BEGIN" | "COMMIT" | "END" | "ROLLBACK" | "SAVEPOINT" | "RELEASE");
        if !(destroys || controls || matches!(sql.word(0), "CREATE" | "INSERT" | "ALTER" | "DROP")) {
            return true;
        }
        if !world.may_look() || (self.read_only && !controls) {
            return world.screening();
        }
        self.load(world);
        if controls {
            self.control(sql);
            return true;
        }
        self.has_created |= sql.word(0) == "CREATE";
        self.state.writes = true;
        self.state.destructive |= destroys;
        let adds_values = sql.word(0) == "INSERT" && !sql.has_word("SELECT");
        if adds_values && !destroys {
            return true;
        }
        if destroys && sql.is_too_deep() {
            world.doubt_too_nested();
        }
        let apply = |statement: &Statement| self.apply(statement).map(|()| format!("{statement};\n"));
        let applied = if world.disk.out_of_time() { None } else { sql.with_parsed(apply) };
        match applied.unwrap_or(Err(Refusal::Opaque)) {
            Ok(text) => self.state.history.push_str(&text),
            Err(Refusal::Fails) if !self.has_attached => {
                // What it names could be SQLite's own, or come from a program or a statement that is not modelled.
                let is_internal = sql.tokens.iter().any(|token| token.to_string().to_lowercase().contains("sqlite_"));
                return !destroys || is_internal || world.ran_unknown || self.has_created;
            }
            Err(_) => self.state.opaque |= destroys,
        }
        true
    }

    fn apply(&mut self, statement: &Statement) -> Result<(), Refusal> {
        let original = self.model.as_ref().and_then(|model| model.original.as_ref()).ok_or(Refusal::Opaque)?;
        Change { tables: &mut self.state.tables, original }.apply(statement)
    }

    fn control(&mut self, sql: &Sql) {
        let name = sql.tokens.last().map(|name| name.to_string().to_lowercase());
        let named = self.savepoints.iter().rposition(|(savepoint, _)| *savepoint == name);
        match (sql.word(0), named) {
            ("BEGIN", _) => self.savepoints.push((None, self.state.clone())),
            ("SAVEPOINT", _) => self.savepoints.push((name, self.state.clone())),
            ("RELEASE", Some(at)) => self.savepoints.truncate(at),
            ("ROLLBACK", Some(at)) => {
                self.savepoints.truncate(at + 1);
                self.state = self.savepoints[at].1.clone();
            }
            ("ROLLBACK", None) if !sql.has_word("TO") => self.roll_back(),
            ("COMMIT" | "END", _) => self.savepoints.clear(),
            _ => {}
        }
    }

    fn roll_back(&mut self) {
        if let Some((_, state)) = std::mem::take(&mut self.savepoints).into_iter().next() {
            self.state = state;
        }
    }

    fn load(&mut self, world: &mut World) {
        if self.model.is_some() {
            return;
        }
        self.place = world.at(&self.place.path, Links::Follow);
        let node = world.node(&self.place);
        let origin = Span::of(&node).into_iter().map(|span| span.root).rfind(|root| original::is_sqlite(root));
        let original =
            origin.as_ref().map_or_else(Original::empty, |path| Original::open(path, world.disk.time_left()));
        let original = original.ok().filter(|_| self.place.kind != Kind::Unknown);
        self.state.tables = original.as_ref().map(Tables::of).unwrap_or_default();
        self.model = Some(Model { origin, original });
        if let Some(Node::File(content)) = node {
            self.state.history = content.text.strip_prefix(HISTORY_MARK).unwrap_or_default().to_owned();
            for sql in sql::split(&SQLiteDialect {}, &self.state.history) {
                let refused = sql.with_parsed(|statement| self.apply(statement).is_err());
                self.state.opaque |= refused == Some(true);
            }
            self.state.tables.touched.clear();
        }
    }

    /// The database as it stands, for a dump or a backup to carry.
    pub fn snapshot(&mut self, world: &mut World) -> Option<Node> {
        if self.savepoints.is_empty() {
            self.close(world);
        }
        world.node(&self.place)
    }

    pub fn copy_to(&mut self, world: &mut World, target: &Place) -> bool {
        let node = self.snapshot(world).unwrap_or_else(|| Node::File(Rc::new(Content::unknown())));
        target.kind != Kind::Unreachable && target.kind != Kind::Dir && world.replace(target, node) != Status::Failure
    }

    /// Rolls back what is not committed, and records the rest. The session can be used again.
    pub fn close(&mut self, world: &mut World) {
        self.roll_back();
        let (Some(model), state) = (self.model.take(), std::mem::take(&mut self.state)) else { return };
        if state.writes {
            world.note_effect(
                if state.destructive { EffectKind::ChangeDatabase } else { EffectKind::Edit },
                self.place.word(),
            );
            world.note_target(&self.place);
        }
        if state.opaque && (self.has_attached || self.place.kind == Kind::Unknown) {
            world.doubt(DoubtKind::UnknownTarget, text!(database::unknown_database));
        }
        if !matches!(self.place.kind, Kind::File | Kind::Missing) || (!state.writes && state.history.is_empty()) {
            return;
        }
        let mut carries: Vec<Node> = world.node(&self.place).into_iter().collect();
        let (losses, doubts) = model.count(&state);
        if let Some(origin) = model.origin.as_ref().filter(|_| !losses.is_empty() || !doubts.is_empty()) {
            self.set_node(world, None);
            if world.survivors().hold(origin) {
                // The copy is all that has these rows now, so removing it later is a loss.
                let dropped = std::mem::take(&mut carries);
                if !world.exempt() {
                    world.record.dropped.extend(dropped);
                }
            } else if is_irreplaceable(world, origin) {
                losses.into_iter().for_each(|loss| world.lose(loss));
                for reason in doubts {
                    world.doubt_with_advice(DoubtKind::UnknownTarget, reason, Some(text!(database::back_up_file)));
                }
            }
        }
        let text = format!("{HISTORY_MARK}{}", state.history).into();
        self.set_node(world, Some(Node::File(Rc::new(Content { text, carries: carries.into() }))));
    }

    /// Changes the overlay and records nothing: the file is neither deleted nor overwritten as a whole.
    fn set_node(&mut self, world: &mut World, node: Option<Node>) {
        world.set_unrecorded(&self.place, node);
        self.place = world.at(&self.place.path, Links::Follow);
    }
}

impl Model {
    /// The measured losses, and the reasons to suspect more.
    fn count(&self, state: &State) -> (Vec<Loss>, Vec<Text>) {
        let mut losses = Vec::new();
        let mut doubts = Vec::new();
        let Some(path) = &self.origin else { return (losses, doubts) };
        doubts.extend(state.opaque.then(|| text!(database::unknown_statements, path = path)));
        for (name, original) in state.tables.touched.iter().filter_map(|name| Some((name, self.original.as_ref()?))) {
            let table = one_line(&name.replace(HOLE, "…"));
            match state.tables.count_lost(original, name) {
                Ok(0) => {}
                Ok(count) if !state.tables.uncertain.contains(name) => {
                    let description = text!(database::rows_lost, count = count, table = table, path = path);
                    losses.push(Loss { kind: LossKind::Rows, path: path.clone(), description });
                }
                _ => doubts.push(text!(database::unknown_rows, table = table, path = path)),
            }
        }
        (losses, doubts)
    }
}

/// Whether deleting the whole file would be a loss: not if it is scratch, or git has its bytes.
fn is_irreplaceable(world: &World, file: &Path) -> bool {
    let mut log = file.as_os_str().to_owned();
    log.push("-wal");
    let mut trial = World::new(world.request, world.settings, Pass::Measure);
    for path in [file, Path::new(&log)] {
        let place = trial.at(path, Links::Keep);
        trial.remove_file(&place);
    }
    !stakes::measure(&mut trial).0.is_empty() || !trial.record.doubts.is_empty()
}
