//! Small JSON files of state that several processes share.
//!
//! A file is written either with [`save`], by the one process that owns it, or with [`update`], by
//! any. Both make it owner-only and create its folder.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{self, Durability};

/// A lock is held for microseconds, unless its holder is suspended.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
const LOCK_POLL: Duration = Duration::from_micros(500);

/// None if the file is missing or damaged.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let mut file = File::open(path).ok()?;
    // Without the lock, the worst is a torn file, which reads as a damaged one.
    let _ = wait_for(|| file.try_lock_shared());
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    parse(path, &bytes)
}

/// Replaces the file in one step, so that a crash leaves the old content or the new.
pub fn save(path: &Path, value: &impl Serialize, durability: Durability) -> io::Result<()> {
    files::replace(path, &serde_json::to_vec(value)?, durability)
}

/// Changes the file in place under its lock. One that is missing or damaged starts as the default.
pub fn update<T>(path: &Path, change: impl FnOnce(&mut T)) -> io::Result<()>
where
    T: Serialize + DeserializeOwned + Default,
{
    files::create_private_dir(path.parent().unwrap_or(path))?;
    let mut file = files::private().open(path)?;
    wait_for(|| file.try_lock())?;
    let mut before = Vec::new();
    file.read_to_end(&mut before)?;

    let mut value = parse(path, &before).unwrap_or_default();
    change(&mut value);
    let after = serde_json::to_vec(&value)?;
    if after == before {
        return Ok(());
    }
    file.rewind()?;
    file.write_all(&after)?;
    file.set_len(after.len() as u64)
}

fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Option<T> {
    let value = serde_json::from_slice(bytes).ok();
    // An empty file is one that `update` has only just created.
    if value.is_none() && !bytes.is_empty() {
        tracing::debug!("{} is damaged, and is ignored", path.display());
    }
    value
}

fn wait_for(try_lock: impl Fn() -> Result<(), TryLockError>) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match try_lock() {
            Err(TryLockError::WouldBlock) if began.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(LOCK_POLL);
            }
            locked => return Ok(locked?),
        }
    }
}
