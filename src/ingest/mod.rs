//! Finds the agents' stores, watches them, and turns new bytes into batches of masked records.
//! It never writes to a store, and knows nothing of what a message means.
//!
//! A [`Root`] is a directory to look in, a [`Source`] a transcript found there. The source's
//! [format](formats) hands records to an [`RecordSink`], which sends them on as [`Batch`]es.

mod batch;
mod collisions;
mod diff;
mod discover;
mod filter;
pub mod formats;
pub mod project;
mod reader;
mod repair;
mod sidecars;

pub use self::batch::{Batch, Cursor, Extent, Message};
pub use self::collisions::IdCollisions;
pub use self::diff::{Diff, Known};
pub use self::discover::projects::near_home;
pub use self::discover::roots::{Root, RootName, expand, moved_roots, roots};
pub use self::discover::source::{Source, Stamp};
pub use self::discover::walk::{Found, Scope};
pub use self::discover::watch::Watcher;
pub use self::filter::SessionFilter;
pub use self::reader::RecordSink;
pub use self::repair::MAX_RECORD_BYTES;
pub use self::sidecars::Sidecars;
