//! The views: how each is made from a session's items, and how it is asked.
//!
//! Making is per session and pure: each view implements [`view::View`], and [`materialize`] lists
//! them. Asking goes through a [`ViewReader`], and is where sessions are combined. No answer may
//! depend on how the index happens to be laid out. `docs/adding-a-view.md` walks through both.
//!
//! Imports run one way. A module uses only those of earlier lines:
//!
//! 1. `view`, `render`, `requester`, `facts`, `moment`
//! 2. `projects`, `sessions` and `mutes`, then `reader`, then `items`, `names` and `evidence`
//! 3. `search`, `commands`, `error_fix`, `file_history`, then `authorship`
//! 4. `recall`, `digest`, then `compaction_record`, then `recap`
//! 5. `materialize`

pub mod authorship;
pub mod commands;
pub mod compaction_record;
pub mod digest;
pub mod error_fix;
pub mod evidence;
mod facts;
pub mod file_history;
mod items;
pub mod materialize;
pub mod moment;
pub mod mutes;
pub mod names;
pub mod projects;
mod reader;
pub mod recall;
pub mod recap;
pub mod render;
mod requester;
pub mod search;
mod sessions;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
pub mod view;

pub use self::reader::ViewReader;
pub use self::requester::Requester;
pub use self::sessions::Filter;
