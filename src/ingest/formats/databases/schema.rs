//! The description of an agent's tables, and the reading of the sessions that changed in them.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::types::Value as Cell;
use serde_json::value::RawValue;

use super::{Database, Tables, row};
use crate::ingest::{FormatDrift, RecordSink};
use crate::model::Identity;

/// Agents update only the latest rows of a session in place, and add another row when they go on.
const LATEST_ROWS: i32 = 4;

/// Up to this size it takes milliseconds to look at every row, and not just at the latest.
const SMALL_DATABASE_BYTES: u64 = 32 << 20;

/// One agent's tables. In all queries but the first, `?1`, `?2`… are the columns of the session's row in `sessions`.
pub struct Schema {
    pub tables: Tables,
    /// A row for each session: its id, and then small columns that change when it does.
    pub sessions: &'static str,
    pub watched: &'static [Watch],
    pub records: &'static [Records],
}

/// Rows whose changes the session's own row does not tell.
pub struct Watch {
    /// A table and a condition that one of its indexes answers.
    rows: &'static str,
    /// Aggregates that the same index answers, and that change when a row comes or goes.
    tally: &'static str,
    /// What changes when a row is updated in place. `octet_length` does not read the column's bytes.
    updates: Option<&'static str>,
}

impl Watch {
    pub const fn new(rows: &'static str) -> Self {
        Self {
            rows,
            tally: "count(*), max(rowid)",
            updates: None,
        }
    }

    pub const fn tally(self, tally: &'static str) -> Self {
        Self { tally, ..self }
    }

    pub const fn updates(self, updates: &'static str) -> Self {
        Self {
            updates: Some(updates),
            ..self
        }
    }

    fn table(&self) -> &'static str {
        self.rows.split(' ').next().unwrap_or(self.rows)
    }

    fn queries(&self, database_bytes: u64) -> Vec<String> {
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
        let mut queries = vec![format!("SELECT {tally} FROM {rows}")];
        if let Some(columns) = updates {
            queries.push(format!(
                "SELECT {columns} FROM {table} WHERE rowid IN ({latest})"
            ));
        }
        queries
    }
}

/// A query that gives records. The first column is the record's id, or NULL. The others are its
/// fields; a JSON column that stands alone is the record itself.
pub struct Records {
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
    pub const fn new(kind: &'static str, sql: &'static str) -> Self {
        Self {
            kind,
            sql,
            shape: Shape::Flat,
        }
    }

    pub const fn before(self, children: &'static Self) -> Self {
        Self {
            shape: Shape::Before(children),
            ..self
        }
    }

    pub const fn document(sql: &'static str, fields: &'static [&'static str]) -> Self {
        Self {
            kind: "",
            sql,
            shape: Shape::Document(fields),
        }
    }

    pub fn push(
        &self,
        sink: &mut RecordSink<'_>,
        database: &Database,
        parameters: &[Cell],
    ) -> Result<()> {
        database.records(self.sql, parameters, |id, json| {
            match (json, &self.shape) {
                (Err(reason), _) => sink.skip(&reason)?,
                (Ok(json), Shape::Document(fields)) => push_fields(sink, &json, fields)?,
                (Ok(json), _) => {
                    sink.push(self.kind, row::name(&id).as_deref(), json.as_bytes())?
                }
            }
            if let Shape::Before(children) = self.shape {
                children.push(sink, database, &[id])?;
            }
            Ok(sink.wants_more())
        })
    }
}

/// The last of `fields` holds the messages.
fn push_fields(sink: &mut RecordSink<'_>, document: &str, fields: &[&str]) -> Result<()> {
    let Ok(document) = serde_json::from_str::<HashMap<String, &RawValue>>(document) else {
        return sink.skip("not a JSON object");
    };
    // A null in place of the messages is a record that no normalizer knows, so `deja doctor` sees it.
    if let Some(messages) = fields.last()
        && !document.contains_key(*messages)
    {
        sink.push(messages, None, b"null")?;
    }
    for field in fields {
        let Some(&value) = document.get(*field) else {
            continue;
        };
        let elements = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
        for element in elements {
            if element.get() != "null" {
                sink.push(field, None, element.get().as_bytes())?;
            }
        }
    }
    Ok(())
}

/// A session as its schema lists it.
pub struct Listed {
    pub id: String,
    pub row: Vec<Cell>,
    pub version: String,
}

impl Schema {
    pub fn read(&self, sink: &mut RecordSink<'_>) -> Result<()> {
        self.read_with(sink, &Identity::default(), |_, _, _| Ok(()))
    }

    /// Reads the sessions that changed. `known` holds for all of them, and `more` adds to each what
    /// no single query can give.
    pub fn read_with(
        &self,
        sink: &mut RecordSink<'_>,
        known: &Identity,
        mut more: impl FnMut(&mut RecordSink<'_>, &Database, &Listed) -> Result<()>,
    ) -> Result<()> {
        let database = Database::open(sink.path(), &self.tables)?;
        if !self.fits(&database) && !database.is_blank()? {
            return Err(FormatDrift.into());
        }
        for session in self.list(&database)? {
            if !sink.begin(Some(&session.id), Some(&session.version))? {
                continue;
            }
            sink.knows(known.clone());
            let pushed = self.push_records(sink, &database, &session);
            match pushed.and_then(|()| more(sink, &database, &session)) {
                Err(error) if database.is_damage(&error) => sink.skip("its rows are damaged")?,
                pushed => pushed?,
            }
        }
        Ok(())
    }

    fn push_records(
        &self,
        sink: &mut RecordSink<'_>,
        database: &Database,
        session: &Listed,
    ) -> Result<()> {
        for records in self.records {
            records.push(sink, database, &session.row)?;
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

    pub fn list(&self, database: &Database) -> Result<Vec<Listed>> {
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
                    found => row::hash(&found?.concat(), &mut version),
                }
            }
            sessions.push(Listed {
                id,
                row,
                version: version.finalize().to_string(),
            });
        }
        database.verify()?;
        Ok(sessions)
    }
}
