//! The vocabulary that every stage shares. Nothing here does I/O.
//!
//! Ingest turns bytes into [`Record`]s, the log keeps them in [`Event`]s, normalizers turn them
//! into [`Item`]s, and a [`Session`] says whose they are.

mod event;
mod ids;
mod item;
mod ledger;
pub mod path;
mod session;
mod site;
mod time;
mod token;
mod worktree;

pub use self::event::{
    Added, Author, Change, Event, Identity, Placement, Record, RecordKey, Records,
};
pub use self::ids::{ProjectId, Seq, SessionHash, SessionId, SourceHash, digest, quick_digest};
pub use self::item::{Body, Command, Edit, Item, Outcome, Role, Tool, Turn, TurnKind};
pub use self::ledger::{Ledger, Lifetime};
pub use self::session::{BranchSpan, Calls, Counts, Session};
pub use self::site::{Mark, Move, Origin, Reflog, Repository, Site};
pub use self::time::Time;
pub use self::token::{Token, TokenDiff};
pub use self::worktree::Worktree;
