//! What hosts' processes leave for each other and for `why`, `doctor` and `stats`: small bounded
//! files of ids, hashes and numbers, and the few lines that are [`Held`].
//!
//! `forget` removes them while hooks run, so any of them may vanish at any moment. Losing one costs
//! a repeated hint, and a failure to write one is only a warning.

mod activity;
mod held;
mod journal;
mod state;

use std::cmp::Reverse;
use std::path::Path;
use std::{fs, io};

pub use self::activity::{Tally, last_runs, tally};
pub(super) use self::activity::{count_prompt, mark_run};
pub(super) use self::held::Held;
pub(super) use self::journal::add_to_journal;
pub use self::journal::{InjectionKind, JournalEntry, injections};
pub(super) use self::state::InjectionState;

/// More sessions than anyone comes back to.
const KEPT_SESSIONS: usize = 256;

/// Drops the older half at once, so that few calls pay for looking at every file.
fn make_room(folder: &Path) {
    let Ok(listing) = fs::read_dir(folder) else {
        return;
    };
    let mut files: Vec<_> = listing.flatten().collect();
    if files.len() < KEPT_SESSIONS {
        return;
    }
    let modified = |file: &fs::DirEntry| file.metadata().ok()?.modified().ok();
    files.sort_by_cached_key(|file| Reverse(modified(file)));
    for old in &files[KEPT_SESSIONS / 2..] {
        // Another hook, or `forget`, may have been quicker.
        let _ = fs::remove_file(old.path());
    }
}

fn warn_if_failed(path: &Path, written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("{} cannot be written: {error}", path.display());
    }
}
