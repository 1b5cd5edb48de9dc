//! Finds the agents' stores, watches them, and turns new bytes into batches of masked records.
//! It never writes to a store, and knows nothing of what a message means.
//!
//! A [`Root`] is a directory to look in, a [`Source`] a transcript found there. The source's
//! [`container`] hands records to an [`Intake`], which sends them on as [`Batch`]es.

mod batch;
pub mod container;
mod diff;
mod gate;
mod intake;
mod namesakes;
mod pattern;
pub mod project;
mod projects;
mod repair;
mod roots;
mod sidecars;
mod source;
mod walk;
mod watch;

pub use batch::{Batch, Cursor, Extent, Message};
pub use diff::{Diff, Known};
pub use gate::Gate;
pub use intake::Intake;
pub use namesakes::Namesakes;
pub use projects::near_home;
pub use repair::MAX_RECORD_BYTES;
pub use roots::{Root, RootName, expand, moved_roots, roots};
pub use sidecars::Sidecars;
pub use source::{Source, Stamp};
pub use walk::{Found, Scope};
pub use watch::Watcher;
