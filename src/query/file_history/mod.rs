//! File history: which sessions changed a file, and what they had been asked.
//!
//! Each edit is [`stored`]. A file's [`history`] is gathered from its edits in all [`worktrees`],
//! and a hook gives a [`line`] from it.

mod history;
mod line;
mod stored;
mod worktrees;

pub use self::history::{FileChange, changes, changes_named};
pub use self::line::file_line;
pub(super) use self::stored::FileHistory;
