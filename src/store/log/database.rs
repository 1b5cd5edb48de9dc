//! Opening and closing sled.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

const CACHE_BYTES: u64 = 8 << 20;
/// sled's own lock can outlive the handle that was just closed.
const LOCK_RETRIES: usize = 200;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

pub fn open(directory: &Path) -> Result<sled::Db> {
    let path = directory.join("sled");
    let config = sled::Config::new().path(&path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
    let is_locked = |error: &sled::Error| error.to_string().contains("could not acquire lock");
    let mut opened = config.open();
    for _ in 0..LOCK_RETRIES {
        if !opened.as_ref().is_err_and(is_locked) {
            break;
        }
        std::thread::sleep(LOCK_PAUSE);
        opened = config.open();
    }
    opened.with_context(|| format!("Cannot open the log in {}", path.display()))
}
