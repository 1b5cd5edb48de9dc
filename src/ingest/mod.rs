//! Finds the agents' stores, watches them, and turns new bytes into batches of masked records.
//! It never writes to a store, knows no agent by name, and knows nothing of what a message means.
//!
//! A [`Store`] describes one generation of an agent's storage. A [`Root`] is a directory in which
//! it may lie, and a [`Source`] a file found there. The store's reader, made from the parts in
//! [`formats`], hands a source's records to a [`RecordSink`], which sends them on as [`Batch`]es if
//! the [`SessionFilter`] admits their session.

mod batch;
mod diff;
mod discover;
mod filter;
pub mod formats;
mod reader;
mod repair;
mod sidecars;
mod slugs;
mod store;

pub use self::batch::{Batch, Cursor, Extent, Message};
pub use self::diff::{Diff, Known};
pub use self::discover::projects::{folders_near, near_home};
pub use self::discover::roots::{Root, RootName, RootSearch, roots_moved_by_variables};
pub use self::discover::source::{Source, Stamp};
pub use self::discover::template::expand;
pub use self::discover::walk::{Found, Scope, Unreadable};
pub use self::discover::watch::Watcher;
pub use self::filter::{Exclusions, SessionFilter};
pub use self::formats::FormatDrift;
pub use self::reader::RecordSink;
pub use self::repair::MAX_RECORD_BYTES;
pub use self::sidecars::Sidecars;
pub use self::slugs::DirectoryFinder;
pub use self::store::{AgentStorage, Location, ReadSource, Resume, Sidecar, Store};
