//! Queries on a snapshot that sees the declared tables in one shape, whatever version wrote them.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value as Cell;
use rusqlite::{Connection, ErrorCode, Row, params_from_iter};
use serde_json::Value;

use super::open::Snapshot;
use super::row;

/// More than any schema has queries.
const CACHED_STATEMENTS: usize = 32;

/// All that may be read of a database. Agents keep their own credentials in the tables not named here.
pub struct Tables {
    /// Each table with its columns, to which `rowid` is added. A column that the
    /// database lacks reads as NULL, and a table that it lacks as empty.
    pub columns: &'static [(&'static str, &'static [&'static str])],
    /// The names of result columns that hold JSON, as text or in a zstd frame.
    pub json: &'static [&'static str],
}

pub struct Database {
    snapshot: Snapshot,
    /// A `WITH` clause that stands before each query and hides each table behind its declared shape.
    shapes: String,
    /// The declared tables that are there.
    present: Vec<&'static str>,
    json: &'static [&'static str],
    bytes: u64,
}

impl Database {
    pub fn open(path: &Path, tables: &Tables) -> Result<Self> {
        let snapshot = Snapshot::open(path)?;
        snapshot
            .connection
            .set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        let mut shapes = Vec::new();
        let mut present = Vec::new();
        for &(table, columns) in tables.columns {
            let is_present = can_select(&snapshot.connection, "1", table)?;
            if is_present {
                present.push(table);
            }
            shapes.push(shape(&snapshot.connection, table, columns, is_present)?);
        }
        Ok(Self {
            snapshot,
            shapes: format!("WITH {}", shapes.join(", ")),
            present,
            json: tables.json,
            bytes: path.metadata()?.len(),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether it has no tables at all yet.
    pub fn is_blank(&self) -> Result<bool> {
        Ok(self
            .cells("SELECT 1 FROM sqlite_schema LIMIT 1", &[])?
            .is_empty())
    }

    pub fn has(&self, table: &str) -> bool {
        self.present.contains(&table)
    }

    /// Fails if what has been read so far may be part old and part new.
    pub fn verify(&self) -> Result<()> {
        self.snapshot.verify()
    }

    /// All rows of a query with small results. Unlike records, they have not been verified.
    pub fn cells(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Vec<Cell>>> {
        let mut rows = Vec::new();
        self.each(sql, parameters, |row| {
            let columns = 0..row.as_ref().column_count();
            rows.push(columns.map(|at| row::cell(row, at)).collect());
            Ok(true)
        })?;
        Ok(rows)
    }

    /// Gives `take` each row's first column, and the others as JSON or the reason why they are not,
    /// for as long as it answers true.
    pub fn records(
        &self,
        sql: &str,
        parameters: &[Cell],
        mut take: impl FnMut(Cell, Result<String, String>) -> Result<bool>,
    ) -> Result<()> {
        self.each(sql, parameters, |row| {
            self.verify()?;
            take(row::cell(row, 0), row::json(row, self.json))
        })?;
        self.verify()
    }

    /// The same records, parsed. One that cannot be read is null.
    pub fn values(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        self.records(sql, parameters, |_, json| {
            values.push(serde_json::from_str(&json.unwrap_or_default()).unwrap_or_default());
            Ok(true)
        })?;
        Ok(values)
    }

    /// The first of [`Self::values`], or null.
    pub fn value(&self, sql: &str, parameters: &[Cell]) -> Result<Value> {
        let values = self.values(sql, parameters)?;
        Ok(values.into_iter().next().unwrap_or_default())
    }

    /// Whether an error comes of damage that lasts, and not of a write that got in the way.
    pub fn is_damage(&self, error: &anyhow::Error) -> bool {
        let code = error
            .downcast_ref::<rusqlite::Error>()
            .and_then(rusqlite::Error::sqlite_error_code);
        code == Some(ErrorCode::DatabaseCorrupt) && self.verify().is_ok()
    }

    fn each(
        &self,
        sql: &str,
        parameters: &[Cell],
        mut take: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self
            .snapshot
            .connection
            .prepare_cached(&format!("{} {sql}", self.shapes))?;
        let used = statement.parameter_count();
        let mut rows = statement.query(params_from_iter(parameters.iter().take(used)))?;
        while let Some(row) = rows.next()? {
            if !take(row)? {
                break;
            }
        }
        Ok(())
    }
}

/// The part of a `WITH` clause that gives `table` exactly these columns.
fn shape(
    connection: &Connection,
    table: &str,
    columns: &[&str],
    is_present: bool,
) -> Result<String> {
    let mut selected = Vec::new();
    for column in columns.iter().chain(&["rowid"]) {
        let exists = is_present && can_select(connection, column, table)?;
        let value = if exists { column } else { "NULL" };
        selected.push(format!("{value} AS {column}"));
    }
    let rows = if is_present {
        format!("FROM main.{table}")
    } else {
        "WHERE 0".to_owned()
    };
    let selected = selected.join(", ");
    Ok(format!(
        "{table} AS NOT MATERIALIZED (SELECT {selected} {rows})"
    ))
}

fn can_select(connection: &Connection, column: &str, table: &str) -> rusqlite::Result<bool> {
    match connection.prepare(&format!("SELECT {column} FROM main.{table}")) {
        Ok(_) => Ok(true),
        // SQLite has codes of their own for damage and locks, and this one for a name that it does not know.
        Err(
            rusqlite::Error::SqlInputError { error, .. } | rusqlite::Error::SqliteFailure(error, _),
        ) if error.extended_code.get() == rusqlite::ffi::SQLITE_ERROR => Ok(false),
        Err(error) => Err(error),
    }
}
