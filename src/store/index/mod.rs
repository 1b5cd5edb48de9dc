//! The mechanics of the tantivy index that holds every view. What documents mean is up to `query`.
//!
//! One [`ViewWriter`] adds [`Document`]s to a generation; any number of [`Snapshot`]s read the
//! current one, without locks and without writing.

mod aliases;
mod analyzer;
mod generation;
mod members;
mod read_only;
mod schema;
mod snapshot;
mod writer;

pub use self::aliases::{Alias, Aliases, Lookup};
pub use self::generation::{Generation, Position, Stored, are_intact};
pub use self::members::{Member, Members};
pub use self::schema::{
    Columns, Document, Kind, SESSION_ORDINAL, Subject, Tag, TextField, pack_flags, unpack_flags,
};
pub use self::snapshot::{Address, Row, Segment, Snapshot};
pub use self::writer::ViewWriter;
