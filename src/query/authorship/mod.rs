//! Authorship: which session wrote a line or a commit, and what became of a session's work.
//!
//! Sessions are known by the text that they wrote. The [`writes`] view keeps a fingerprint of each
//! edit, and of what a [`shell`] command put into a file. [`claims`] compares those with the
//! [`lines`] of a file or with a [`commit`], and the result is told as an [`author`]. The
//! [`committing`] view adds who ran `git commit`. [`fate`] asks the other way round.
//!
//! Asking reads the working tree and may run [`git`], so no hook does it.

mod author;
mod claims;
mod commit;
mod committing;
mod fate;
mod git;
mod history;
mod lines;
mod shell;
mod tree;
mod writes;

pub use self::author::Author;
pub use self::commit::{CommitAuthors, of_commit, of_hash};
pub(super) use self::committing::{Committing, made_by};
pub use self::fate::{Fates, WorkFate};
pub use self::lines::{Target, of_lines};
pub(super) use self::writes::Writes;
