//! Where the original rows would be after some statements. Each table is described by SELECTs over the original
//! file, so nothing has to be executed to count what is gone.

use std::collections::{BTreeMap, BTreeSet};

use super::original::{Original, quote};

/// Past this, a table's further changes are presumed to affect all its rows.
const MAX_SELECT_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Tables {
    pub by_name: BTreeMap<String, Table>,
    /// Original tables that may have lost something.
    pub touched: BTreeSet<String>,
    /// Those among them for which the worst had to be presumed.
    pub uncertain: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub parts: Vec<Part>,
}

/// The rows of a table that came from one original table.
#[derive(Clone)]
pub struct Part {
    pub origin: String,
    /// Gives `rowid`, which names the original row, and for each column `c` its value and `#c`: whether the
    /// original value lives on in it.
    pub select: String,
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// The original column whose values it has.
    pub holds: Option<String>,
    pub overwritten: bool,
}

/// A column of a part to be, as expressions over the present one.
pub struct Projected {
    pub column: Column,
    pub value: String,
    pub kept: String,
}

impl Column {
    pub fn unchanged(&self) -> Projected {
        Projected { column: self.clone(), value: quote(&self.name), kept: flag(&self.name) }
    }
}

fn flag(column: &str) -> String {
    quote(&format!("#{column}"))
}

impl Part {
    fn new(origin: &str, key: &str, columns: Vec<Projected>, source: &str) -> Self {
        let listed = columns.iter().map(|Projected { column, value, kept }| {
            format!(", {value} AS {}, {kept} AS {}", quote(&column.name), flag(&column.name))
        });
        let select = format!("SELECT {key} AS rowid{} FROM {source}", listed.collect::<String>());
        Self { origin: origin.into(), select, columns: columns.into_iter().map(|new| new.column).collect() }
    }

    /// The rows that meet `condition`, in which the table is called `alias`.
    pub fn project(&self, alias: &str, columns: Vec<Projected>, condition: &str) -> Self {
        // The offset keeps SQLite from merging the layers, which would double the expressions with each.
        let source = format!("({}) AS {} WHERE {condition} LIMIT -1 OFFSET 0", self.select, quote(alias));
        Self::new(&self.origin, "rowid", columns, &source)
    }

    pub fn unchanged(&self) -> Vec<Projected> {
        self.columns.iter().map(Column::unchanged).collect()
    }

    pub fn is_too_long(&self) -> bool {
        self.select.len() > MAX_SELECT_BYTES
    }
}

impl Tables {
    pub fn of(original: &Original) -> Self {
        let tables = original.tables.iter().map(|(name, schema)| {
            let columns: Vec<String> = schema.columns.iter().map(|field| field.name.clone()).collect();
            let whole = columns.iter().map(|name| Projected {
                column: Column { name: name.clone(), holds: Some(name.clone()), overwritten: false },
                value: quote(name),
                kept: "1".into(),
            });
            let part = Part::new(name, &schema.key, whole.collect(), &format!("main.{}", quote(name)));
            (name.clone(), Table { columns, parts: vec![part] })
        });
        Self { by_name: tables.collect(), ..Self::default() }
    }

    /// Takes out the parts of a table, which are lost unless they are put back.
    pub fn take_parts(&mut self, table: &str) -> Vec<Part> {
        let parts = self.by_name.get_mut(table).map(|table| std::mem::take(&mut table.parts)).unwrap_or_default();
        self.touched.extend(parts.iter().map(|part| part.origin.clone()));
        parts
    }

    pub fn add_part(&mut self, table: &str, part: Part) {
        self.by_name.entry(table.into()).or_default().parts.push(part);
    }

    /// Presumes that all of a table is lost, without claiming so.
    pub fn lose_track_of(&mut self, table: &str) {
        let parts = self.take_parts(table);
        self.uncertain.extend(parts.into_iter().map(|part| part.origin));
    }

    /// How many rows of `origin` are in no table any more, or lack a value that is neither empty nor the default.
    pub fn count_lost(&self, original: &Original, origin: &str) -> rusqlite::Result<i64> {
        let schema = &original.tables[origin];
        let parts: Vec<&Part> =
            self.by_name.values().flat_map(|table| &table.parts).filter(|part| part.origin == origin).collect();
        let absent = |selects: Vec<String>| match selects.is_empty() {
            true => "1".to_owned(),
            false => format!("({}) NOT IN ({})", schema.key, selects.join(" UNION ALL ")),
        };
        let mut lost = vec![absent(parts.iter().map(|part| format!("SELECT rowid FROM ({})", part.select)).collect())];
        for field in schema.columns.iter().filter(|field| !field.derived) {
            let holds = |column: &&Column| column.holds.as_ref() == Some(&field.name);
            if parts.iter().all(|part| part.columns.iter().filter(holds).any(|column| !column.overwritten)) {
                continue;
            }
            let keepers = parts.iter().flat_map(|part| {
                let keeper =
                    |column: &Column| format!("SELECT rowid FROM ({}) WHERE {}", part.select, flag(&column.name));
                part.columns.iter().filter(holds).map(keeper)
            });
            let name = quote(&field.name);
            let default = field.default.as_deref().unwrap_or("NULL");
            lost.push(format!("({name} != '' AND {name} IS NOT ({default}) AND {})", absent(keepers.collect())));
        }
        original.count(&format!("SELECT count(*) FROM main.{} WHERE {}", quote(origin), lost.join(" OR ")))
    }
}
