//! SQLite databases, read in process and read-only.
//!
//! A [`Schema`] declares which columns may be read, how to list the sessions, how to see cheaply
//! that one changed, and which queries give its records. [`Database`] runs those queries on one
//! snapshot. Most agents are only a schema, in [`schemas`]; those that have to follow pointers
//! from row to row have a file each. So do the stores that these agents keep outside SQLite.

pub mod crush;
pub mod cursor;
mod database;
pub mod devin;
pub mod grok;
pub mod hermes;
pub mod kilocode;
pub mod mcode;
mod open;
pub mod openclaw;
pub mod opencode;
pub mod orca;
mod row;
pub mod schemas;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;

use anyhow::{Result, ensure};
use rusqlite::types::Value as Cell;
use serde_json::value::RawValue;

use self::database::{Database, Tables};
use super::DRIFT;
use crate::ingest::RecordSink;
use crate::model::Identity;

/// Where a database's newest changes are. Every store in SQLite lists it as related.
pub const WAL: &[&str] = &["{path}-wal"];

/// Agents update only the latest rows of a session in place, and add another row when they go on.
const LATEST_ROWS: i32 = 4;
/// Up to this size it takes milliseconds to look at every row, and not just at the latest.
const SMALL_DATABASE_BYTES: u64 = 32 << 20;

/// One agent's tables. In all queries but the first, `?1`, `?2`… are the columns of the session's row in `sessions`.
struct Schema {
    tables: Tables,
    /// A row for each session: its id, and then small columns that change when it does.
    sessions: &'static str,
    watched: &'static [Watch],
    records: &'static [Records],
}

/// Rows whose changes the session's own row does not tell.
struct Watch {
    /// A table and a condition that one of its indexes answers.
    rows: &'static str,
    /// Aggregates that the same index answers, and that change when a row comes or goes.
    tally: &'static str,
    /// What changes when a row is updated in place. `octet_length` does not read the column's bytes.
    updates: Option<&'static str>,
}

impl Watch {
    const fn new(rows: &'static str) -> Self {
        Self {
            rows,
            tally: "count(*), max(rowid)",
            updates: None,
        }
    }

    const fn tally(self, tally: &'static str) -> Self {
        Self { tally, ..self }
    }

    const fn updates(self, updates: &'static str) -> Self {
        Self {
            updates: Some(updates),
            ..self
        }
    }

    fn table(&self) -> &'static str {
        self.rows.split(' ').next().unwrap_or(self.rows)
    }

    fn queries(&self, database_bytes: u64) -> impl Iterator<Item = String> {
        let Self {
            rows,
            tally,
            updates,
        } = self;
        let table = self.table();
        let limit = if database_bytes > SMALL_DATABASE_BYTES {
            LATEST_ROWS
        } else {
            -1
        };
        let latest = format!("SELECT rowid FROM {rows} ORDER BY rowid DESC LIMIT {limit}");
        let updates = updates
            .map(|columns| format!("SELECT {columns} FROM {table} WHERE rowid IN ({latest})"));
        [format!("SELECT {tally} FROM {rows}")]
            .into_iter()
            .chain(updates)
    }
}

/// A query that gives records. The first column is the record's id, or NULL. The others are its
/// fields; a JSON column that stands alone is the record itself.
struct Records {
    kind: &'static str,
    sql: &'static str,
    shape: Shape,
}

enum Shape {
    Flat,
    /// Each row is followed by the records of this query, in which `?1` is the row's id.
    Before(&'static Records),
    /// The row is a document that is saved whole. These fields of it are the records, under their
    /// own names and a list element by element, so that a save logs only what is new.
    Document(&'static [&'static str]),
}

impl Records {
    const fn new(kind: &'static str, sql: &'static str) -> Self {
        Self {
            kind,
            sql,
            shape: Shape::Flat,
        }
    }

    const fn before(self, children: &'static Self) -> Self {
        Self {
            shape: Shape::Before(children),
            ..self
        }
    }

    const fn document(sql: &'static str, fields: &'static [&'static str]) -> Self {
        Self {
            kind: "",
            sql,
            shape: Shape::Document(fields),
        }
    }

    fn push(
        &self,
        intake: &mut RecordSink<'_>,
        database: &Database,
        parameters: &[Cell],
    ) -> Result<()> {
        database.records(self.sql, parameters, |id, json| {
            match (json, &self.shape) {
                (Err(reason), _) => intake.skip(&reason)?,
                (Ok(json), Shape::Document(fields)) => push_fields(intake, &json, fields)?,
                (Ok(json), _) => {
                    intake.push(self.kind, row::name(&id).as_deref(), json.as_bytes())?
                }
            }
            if let Shape::Before(children) = self.shape {
                children.push(intake, database, &[id])?;
            }
            Ok(intake.wants_more())
        })
    }
}

fn push_fields(intake: &mut RecordSink<'_>, document: &str, fields: &[&str]) -> Result<()> {
    let Ok(document) = serde_json::from_str::<HashMap<String, &RawValue>>(document) else {
        return intake.skip("not a JSON object");
    };
    // The last field is the talk. A null in its place is a record that no normalizer knows.
    if let Some(talk) = fields.last().filter(|talk| !document.contains_key(**talk)) {
        intake.push(talk, None, b"null")?;
    }
    for (field, value) in fields
        .iter()
        .filter_map(|field| Some((field, *document.get(*field)?)))
    {
        let elements = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
        for element in elements.iter().filter(|element| element.get() != "null") {
            intake.push(field, None, element.get().as_bytes())?;
        }
    }
    Ok(())
}

/// A database that is in use, but lacks the tables of its sessions or of their messages.
#[derive(Debug)]
struct Drifted;

impl Drifted {
    /// For an agent that makes those tables only once it needs them.
    fn excuse(read: Result<()>) -> Result<()> {
        read.or_else(|error| {
            if error.is::<Self>() {
                Ok(())
            } else {
                Err(error)
            }
        })
    }
}

impl fmt::Display for Drifted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it lacks the tables that deja knows. {DRIFT}")
    }
}

/// A session as its schema lists it.
struct Listed {
    id: String,
    row: Vec<Cell>,
    version: String,
}

impl Schema {
    fn read(&self, intake: &mut RecordSink<'_>) -> Result<()> {
        self.read_with(intake, &Identity::default(), |_, _, _| Ok(()))
    }

    /// Reads the sessions that changed. `known` holds for all of them, and `more` adds to each what
    /// no single query can give.
    fn read_with(
        &self,
        intake: &mut RecordSink<'_>,
        known: &Identity,
        mut more: impl FnMut(&mut RecordSink<'_>, &Database, &Listed) -> Result<()>,
    ) -> Result<()> {
        let database = Database::open(intake.path(), &self.tables)?;
        ensure!(
            self.fits(&database)
                || database
                    .cells("SELECT 1 FROM sqlite_schema LIMIT 1", &[])?
                    .is_empty(),
            Drifted
        );
        for session in self.list(&database)? {
            if !intake.begin(Some(&session.id), Some(&session.version))? {
                continue;
            }
            intake.knows(known.clone());
            let pushed = self
                .records
                .iter()
                .try_for_each(|records| records.push(intake, &database, &session.row));
            match pushed.and_then(|()| more(intake, &database, &session)) {
                Err(error) if database.is_damage(&error) => intake.skip("its rows are damaged")?,
                pushed => pushed?,
            }
        }
        Ok(())
    }

    /// Whether the database has a table of sessions, and one of those that are watched.
    fn fits(&self, database: &Database) -> bool {
        let watched: Vec<_> = self.watched.iter().map(Watch::table).collect();
        let mut words = self
            .sessions
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.any(|word| database.has(word) && !watched.contains(&word))
            && (watched.is_empty() || watched.iter().any(|table| database.has(table)))
    }

    fn list(&self, database: &Database) -> Result<Vec<Listed>> {
        let probes: Vec<_> = self
            .watched
            .iter()
            .flat_map(|watch| watch.queries(database.bytes()))
            .collect();
        let mut sessions = Vec::new();
        for row in database.cells(self.sessions, &[])? {
            let Some(id) = row.first().and_then(row::name).filter(|id| !id.is_empty()) else {
                continue;
            };
            let mut version = blake3::Hasher::new();
            row::hash(&row, &mut version);
            for probe in &probes {
                match database.cells(probe, &row) {
                    Err(error) if database.is_damage(&error) => {}
                    found => found?
                        .iter()
                        .for_each(|cells| row::hash(cells, &mut version)),
                }
            }
            sessions.push(Listed {
                id,
                row,
                version: version.finalize().to_string(),
            });
        }
        database.verify().map(|()| sessions)
    }
}
