//! The views: how each is made from a session's items, and how it is asked.
//!
//! Making is per session and pure ([`materialize`]). Asking goes through a [`ViewReader`], and is
//! where sessions are combined. No answer may depend on how the index happens to be laid out.

pub mod commands;
pub mod compaction_record;
pub mod digest;
pub mod error_fix;
pub mod evidence;
pub mod file_history;
mod items;
pub mod materialize;
mod reader;
pub mod recall;
pub mod render;
pub mod search;
mod sessions;

pub use self::reader::ViewReader;
pub use self::sessions::{Filter, Listed};
