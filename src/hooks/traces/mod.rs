//! What hosts' processes leave for each other and for `why`, `doctor` and `stats`: small bounded
//! files of ids, hashes and numbers.
//!
//! `forget` removes them while hooks run, so any of them may vanish at any moment. Losing one costs
//! a repeated hint, and a failure to write one is only a warning.

mod activity;
mod journal;
mod state;

use std::io;
use std::path::Path;

pub use self::activity::{Tally, last_runs, tally};
pub(super) use self::activity::{count_prompt, mark_run};
pub(super) use self::journal::add_to_journal;
pub use self::journal::{InjectionKind, JournalEntry, injections};
pub(super) use self::state::InjectionState;

fn warn_if_failed(path: &Path, written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("{} cannot be written: {error}", path.display());
    }
}
