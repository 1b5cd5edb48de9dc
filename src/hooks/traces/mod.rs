//! What hosts' processes leave for each other and for `why`, `doctor` and `stats`: small bounded
//! files of ids, hashes and numbers. Losing one costs a repeated hint, so no failure is reported.

mod activity;
mod journal;
mod state;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

pub use self::activity::{Tally, last_runs, tally};
pub(super) use self::activity::{count_prompt, mark_run};
pub(super) use self::journal::keep;
pub use self::journal::{JournalEntry, Kind, injections};
pub(super) use self::state::InjectionState;
use crate::platform::files;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A host runs hooks side by side, so every file is changed under its lock.
fn open_locked(path: &Path) -> io::Result<File> {
    files::create_private_dir(path.parent().unwrap_or(path))?;
    let file = files::private().open(path)?;
    file.lock()?;
    Ok(file)
}

fn parse<T: DeserializeOwned + Default>(mut file: &File) -> io::Result<T> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

/// A file that is missing or damaged reads as the default.
fn load<T: DeserializeOwned + Default>(path: &Path) -> T {
    File::open(path)
        .and_then(|file| file.lock_shared().and_then(|()| parse(&file)))
        .unwrap_or_default()
}

fn update<T: Serialize + DeserializeOwned + Default>(
    path: &Path,
    change: impl FnOnce(&mut T),
) -> io::Result<()> {
    let mut file = open_locked(path)?;
    let mut value = parse(&file)?;
    change(&mut value);
    let bytes = serde_json::to_vec(&value)?;
    file.rewind()?;
    file.write_all(&bytes)?;
    file.set_len(bytes.len() as u64)
}
