//! SQLite databases, read in process and read-only.
//!
//! A [`Schema`] declares which columns may be read, how to list the sessions, how to see cheaply
//! that one changed, and which queries give its records. [`Database`] runs those queries on one
//! snapshot. Most agents need only a schema.

mod database;
mod open;
pub mod row;
mod schema;

use anyhow::Result;

pub use self::database::{Database, Tables};
pub use self::schema::{Listed, Records, Schema, Watch};
use crate::ingest::{FormatDrift, Location, ReadSource, Store};
use crate::normalize::Format;

/// A store in SQLite, whose newest changes are in its write-ahead log.
pub const fn database(
    name: &'static str,
    locations: &'static [Location],
    read: ReadSource,
    format: Format,
) -> Store {
    Store::new(name, locations, read, format).related(&["{path}-wal"])
}

/// For an agent that makes its tables only once it needs them.
pub fn allow_missing_tables(read: Result<()>) -> Result<()> {
    match read {
        Err(error) if error.is::<FormatDrift>() => Ok(()),
        read => read,
    }
}
