//! File history: which sessions changed a file, and what they had been asked.
//!
//! Each edit is [`stored`]. A file's [`history`] is gathered from its edits in all [`worktrees`],
//! and a hook gives a [`line`] from it, or from the person's [`warnings`] about the file.

mod history;
mod line;
mod stored;
mod warnings;
mod worktrees;

pub use self::history::{FileChange, changes, changes_named};
pub use self::line::file_lines;
pub(super) use self::stored::{FileHistory, TASK_PROMPTS, task_among};
pub(super) use self::warnings::FileWarnings;
pub(super) use self::worktrees::{below_root, is_same_file, place_in};
