//! What each SQLite statement does to the original rows.

use sqlparser::ast::{
    AlterTable, AlterTableOperation, Assignment, AssignmentTarget, Expr, FromTable, Insert, ObjectName, ObjectType,
    OnConflict, OnConflictAction, OnInsert, Query, RenameTableNameKind, SelectItem, SetExpr, SqliteOnConflict,
    Statement, TableFactor, TableObject, TableWithJoins,
};
use sqlparser::dialect::SQLiteDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::original::{Original, quote};
use super::tables::{Column, Part, Projected, Table, Tables};
use crate::model::HOLE;

/// Stands for a new value that cannot be known, and equals no old one.
const OTHER_VALUE: &str = "x'00ff00'";

pub enum Refusal {
    /// SQLite would report an error and change nothing.
    Fails,
    /// It may destroy rows, and which cannot be told.
    Opaque,
}

type Applied = Result<(), Refusal>;

pub struct Change<'a> {
    pub tables: &'a mut Tables,
    pub original: &'a Original,
}

/// A column's new value, and whether that is computed from its old one: an edit, which loses nothing.
struct NewValue {
    column: String,
    value: String,
    is_edit: bool,
}

impl Change<'_> {
    pub fn apply(&mut self, statement: &Statement) -> Applied {
        match statement {
            Statement::Drop { object_type: ObjectType::Table, names, if_exists, .. } => {
                let [name] = names.as_slice() else { return Err(Refusal::Fails) };
                match self.existing(name) {
                    Ok(table) => {
                        self.tables.take_parts(&table);
                        self.tables.by_name.remove(&table);
                        Ok(())
                    }
                    Err(Refusal::Fails) if *if_exists => Ok(()),
                    Err(refusal) => Err(refusal),
                }
            }
            Statement::Delete(delete) => {
                let FromTable::WithFromKeyword(from) = &delete.from else { return Err(Refusal::Fails) };
                let (name, alias) = from.first().and_then(relation).ok_or(Refusal::Opaque)?;
                let kept = format!("({}) IS NOT TRUE", condition(&delete.selection));
                self.rewrite(&self.existing(name)?, |part| part.project(&alias, part.unchanged(), &kept))
            }
            Statement::Update(update) => {
                let (name, alias) = relation(&update.table).ok_or(Refusal::Opaque)?;
                let table = self.existing(name)?;
                let values = new_values(&update.assignments);
                if update.from.is_some() || update.or == Some(SqliteOnConflict::Replace) {
                    self.tables.lose_track_of(&table);
                }
                self.overwrite(&table, &alias, &values, &condition(&update.selection))
            }
            Statement::Insert(insert) => self.insert(insert),
            Statement::AlterTable(alter) => self.alter(alter),
            Statement::CreateTable(create) => {
                let temporary = if create.temporary { "temp." } else { "" };
                let name = format!("{temporary}{}", table_name(&create.name));
                if self.tables.by_name.contains_key(&name) {
                    return if create.if_not_exists { Ok(()) } else { Err(Refusal::Fails) };
                }
                let columns = create.columns.iter().map(|column| column.name.value.to_ascii_lowercase()).collect();
                let copy = create.query.as_ref().and_then(|query| self.copy(query, &[]));
                self.tables.by_name.insert(name, copy.unwrap_or(Table { columns, parts: Vec::new() }));
                Ok(())
            }
            // SQLite has neither.
            Statement::Truncate(_) | Statement::Drop { object_type: ObjectType::Database, .. } => Err(Refusal::Fails),
            Statement::Query(_) => Err(Refusal::Opaque),
            _ => Ok(()),
        }
    }

    fn existing(&self, name: &ObjectName) -> Result<String, Refusal> {
        let name = table_name(name);
        let elsewhere = name.contains(HOLE) || name.contains('.');
        let found = [format!("temp.{name}"), name].into_iter().find(|name| self.tables.by_name.contains_key(name));
        found.ok_or(if elsewhere { Refusal::Opaque } else { Refusal::Fails })
    }

    fn is_sound(&self, part: &Part) -> rusqlite::Result<bool> {
        Ok(!part.select.contains(HOLE) && !part.is_too_long() && self.original.accepts(&part.select)?)
    }

    fn rewrite(&mut self, table: &str, change: impl Fn(&Part) -> Part) -> Applied {
        for part in self.tables.take_parts(table) {
            let changed = change(&part);
            let schema = &self.original.tables[&part.origin];
            let as_on_disk = table == part.origin && self.tables.by_name[table].columns.len() == schema.columns.len();
            match self.is_sound(&changed) {
                Ok(true) => self.tables.add_part(table, changed),
                Err(error) if as_on_disk && error.to_string().starts_with("no such column") => {
                    self.tables.add_part(table, part);
                    return Err(Refusal::Fails);
                }
                _ => drop(self.tables.uncertain.insert(part.origin)),
            }
        }
        Ok(())
    }

    fn overwrite(&mut self, table: &str, alias: &str, values: &[NewValue], condition: &str) -> Applied {
        self.rewrite(table, |part| {
            let columns = part.columns.iter().map(|column| {
                let mut old = column.unchanged();
                if let Some(new) = values.iter().find(|new| new.column == column.name) {
                    if !new.is_edit {
                        old.column.overwritten = true;
                        old.kept += &format!(" AND (({condition}) IS NOT TRUE OR {} IS ({}))", old.value, new.value);
                    }
                    old.value = format!("CASE WHEN {condition} THEN {} ELSE {} END", new.value, old.value);
                }
                old
            });
            part.project(alias, columns.collect(), "1")
        })
    }

    fn insert(&mut self, insert: &Insert) -> Applied {
        let (TableObject::TableName(name), Some(source)) = (&insert.table, &insert.source) else { return Ok(()) };
        let replaces = insert.replace_into || insert.or == Some(SqliteOnConflict::Replace);
        let table = match self.existing(name) {
            Err(Refusal::Opaque) if !replaces => table_name(name),
            table => table?,
        };
        let all = self.tables.by_name.get(&table).map(|table| table.columns.clone()).unwrap_or_default();
        let given =
            if insert.columns.is_empty() { all.clone() } else { insert.columns.iter().map(last_name).collect() };
        let copy = self.copy(source, &given);
        let values = match &insert.on {
            Some(OnInsert::OnConflict(OnConflict { action: OnConflictAction::DoUpdate(update), .. })) => {
                new_values(&update.assignments)
            }
            _ if replaces => {
                let value = |name: &String| if given.contains(name) { quote(name) } else { "NULL".into() };
                all.iter().map(|name| NewValue { column: name.clone(), value: value(name), is_edit: false }).collect()
            }
            _ => Vec::new(),
        };
        self.overwrite_conflicts(&table, &given, source, values);
        for part in copy.into_iter().flat_map(|copy| copy.parts) {
            self.tables.add_part(&table, part);
        }
        Ok(())
    }

    /// Gives `values` to the rows that share a unique key with a row of `source`.
    fn overwrite_conflicts(&mut self, table: &str, given: &[String], source: &Query, mut values: Vec<NewValue>) {
        let Some(schema) = self.original.tables.get(table).filter(|_| !values.is_empty()) else { return };
        let same = |name: &String| format!("excluded.{0} = {1}.{0}", quote(name), quote(table));
        let keys = schema.unique.iter().filter(|key| key.iter().all(|name| given.contains(name)));
        let clashes: Vec<String> = keys.map(|key| key.iter().map(same).collect::<Vec<_>>().join(" AND ")).collect();
        if clashes.is_empty() {
            return;
        }
        let names = given.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ");
        let clashes = clashes.join(" OR ");
        let clashing = |value: &str| {
            format!("(WITH excluded({names}) AS ({source}) SELECT {value} FROM excluded WHERE {clashes})")
        };
        values.iter_mut().for_each(|new| new.value = clashing(&new.value));
        if self.overwrite(table, table, &values, &format!("EXISTS {}", clashing("1"))).is_err() {
            self.tables.lose_track_of(table);
        }
    }

    /// The rows that a plain SELECT from one table carries over, under `names` if any are given.
    fn copy(&self, query: &Query, names: &[String]) -> Option<Table> {
        let SetExpr::Select(select) = query.body.as_ref() else { return None };
        let [from] = select.from.as_slice() else { return None };
        let (name, alias) = relation(from)?;
        let ungrouped = matches!(&select.group_by, sqlparser::ast::GroupByExpr::Expressions(by, _) if by.is_empty());
        let source = &self.tables.by_name[&self.existing(name).ok()?];
        if query.limit_clause.is_some() || !ungrouped {
            return None;
        }
        let mut items: Vec<(String, String)> = Vec::new();
        for item in &select.projection {
            match item {
                SelectItem::UnnamedExpr(value) => items.push((value.to_string().to_lowercase(), value.to_string())),
                SelectItem::ExprWithAlias { expr, alias } => items.push((alias.value.to_lowercase(), expr.to_string())),
                _ => items.extend(source.columns.iter().map(|name| (name.clone(), quote(name)))),
            }
        }
        items.iter_mut().zip(names).for_each(|(item, name)| item.0 = name.clone());
        let parts = source.parts.iter().map(|part| {
            let columns = items.iter().map(|(name, value)| {
                let summarises =
                    ["count(", "sum(", "avg(", "min(", "max("].iter().any(|call| value.to_lowercase().contains(call));
                let from = part.columns.iter().find(|column| !summarises && mentions(value, &column.name));
                let blank = Column { name: String::new(), holds: None, overwritten: false };
                let Projected { column, kept, .. } =
                    from.map_or(Projected { column: blank, value: String::new(), kept: "0".into() }, Column::unchanged);
                Projected { column: Column { name: name.clone(), ..column }, value: value.clone(), kept }
            });
            part.project(&alias, columns.collect(), &condition(&select.selection))
        });
        let parts = parts.filter(|part| self.is_sound(part).unwrap_or(false)).collect();
        Some(Table { columns: items.into_iter().map(|(name, _)| name).collect(), parts })
    }

    fn alter(&mut self, alter: &AlterTable) -> Applied {
        let name = self.existing(&alter.name)?;
        let (old, new) = match alter.operations.first() {
            Some(AlterTableOperation::RenameTable {
                table_name: RenameTableNameKind::To(to) | RenameTableNameKind::As(to),
            }) => {
                if self.existing(to).is_ok() {
                    return Err(Refusal::Fails);
                }
                let table = self.tables.by_name.remove(&name).unwrap_or_default();
                self.tables.by_name.insert(table_name(to), table);
                return Ok(());
            }
            Some(AlterTableOperation::AddColumn { column_def, .. }) => (None, Some(&column_def.name)),
            Some(AlterTableOperation::DropColumn { column_names, .. }) => (column_names.first(), None),
            Some(AlterTableOperation::RenameColumn { old_column_name, new_column_name }) => {
                (Some(old_column_name), Some(new_column_name))
            }
            _ => return Err(Refusal::Fails),
        };
        let [old, new] = [old, new].map(|name| name.map(|name| name.value.to_ascii_lowercase()));
        if old.as_ref().is_some_and(|old| old.contains(HOLE)) {
            return Err(Refusal::Opaque);
        }
        let columns = &mut self.tables.by_name.entry(name.clone()).or_default().columns;
        let at = old.as_ref().map_or(Some(columns.len()), |old| columns.iter().position(|column| column == old));
        let at = at.ok_or(Refusal::Fails)?;
        columns.splice(at..at + usize::from(old.is_some()), new.clone());
        self.rewrite(&name, |part| {
            let (mut changed, mut columns): (Vec<_>, Vec<_>) =
                part.unchanged().into_iter().partition(|kept| Some(&kept.column.name) == old.as_ref());
            if let Some(name) = new.clone() {
                let column = Column { name: String::new(), holds: None, overwritten: false };
                let mut added = changed.pop().unwrap_or(Projected { column, value: "NULL".into(), kept: "0".into() });
                added.column.name = name;
                columns.push(added);
            }
            part.project("altered", columns, "1")
        })
    }
}

fn condition(selection: &Option<Expr>) -> String {
    selection.as_ref().map_or("1".into(), Expr::to_string)
}

fn new_values(assignments: &[Assignment]) -> Vec<NewValue> {
    let mut values = Vec::new();
    for Assignment { target, value } in assignments {
        let written = value.to_string();
        let picks_value = matches!(value, Expr::Case { .. }) || written.to_lowercase().starts_with("excluded.");
        let (names, is_known) = match target {
            AssignmentTarget::ColumnName(name) => {
                let is_parameter = |token: &Token| matches!(token, Token::Placeholder(_) | Token::Colon);
                (std::slice::from_ref(name), !written.contains(HOLE) && !tokens(&written).iter().any(is_parameter))
            }
            AssignmentTarget::Tuple(names) => (names.as_slice(), false),
        };
        values.extend(names.iter().map(last_name).map(|column| NewValue {
            is_edit: !picks_value && mentions(&written, &column),
            value: if is_known { written.clone() } else { OTHER_VALUE.into() },
            column,
        }));
    }
    values
}

fn tokens(expression: &str) -> Vec<Token> {
    Tokenizer::new(&SQLiteDialect {}, expression).tokenize().unwrap_or_default()
}

fn mentions(expression: &str, column: &str) -> bool {
    tokens(expression).iter().any(|token| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(column)))
}

/// A single table, and what the statement calls it.
fn relation(from: &TableWithJoins) -> Option<(&ObjectName, String)> {
    let TableFactor::Table { name, alias, .. } = &from.relation else { return None };
    from.joins
        .is_empty()
        .then(|| (name, alias.as_ref().map_or_else(|| last_name(name), |alias| alias.name.value.clone())))
}

fn name_parts(name: &ObjectName) -> impl Iterator<Item = String> {
    name.0.iter().filter_map(|part| part.as_ident()).map(|part| part.value.to_ascii_lowercase())
}

fn last_name(name: &ObjectName) -> String {
    name_parts(name).last().unwrap_or_default()
}

/// With its schema, unless that is `main`.
fn table_name(name: &ObjectName) -> String {
    let joined = name_parts(name).collect::<Vec<_>>().join(".");
    joined.strip_prefix("main.").unwrap_or(&joined).to_owned()
}
