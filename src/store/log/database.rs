//! sled, with its traps covered: memory that only reopening frees, panics on damage, a lock that
//! outlives its handle, and files that it never syncs.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::panics::contain;
use crate::platform::{files, process};

const CACHE_BYTES: u64 = 8 << 20;
/// sled's cache size does not bound its memory, so it is opened anew after this much traffic.
const REOPEN_BYTES: usize = 32 << 20;
const GARBAGE_ROUNDS: usize = 4096;
const LOCK_RETRIES: usize = 1000;
const LOCK_PAUSE: Duration = Duration::from_millis(2);
/// Syncs that wait together share one journal commit.
const SYNC_THREADS: usize = 8;

/// The log's files do not hold what was written to them.
#[derive(Debug)]
pub struct Damaged(pub String);

impl std::fmt::Display for Damaged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "The log is damaged: {}", self.0)
    }
}

impl std::error::Error for Damaged {}

pub struct Database {
    path: PathBuf,
    open: Option<sled::Db>,
    /// A batch on its way to the disk. Every other use waits for it, and fails if it did.
    writing: Option<JoinHandle<Option<sled::Result<()>>>>,
    traffic: usize,
    /// Large values are files named by their position. Those up to here are synced.
    synced_blob: Option<u64>,
}

impl Database {
    /// It is opened at its first use.
    pub fn new(path: PathBuf) -> Self {
        let synced_blob = blobs(&path).map(|(position, _)| position).max();
        Self {
            path,
            open: None,
            writing: None,
            traffic: 0,
            synced_blob,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn get(&mut self, key: &[u8]) -> Result<Option<sled::IVec>> {
        let value = self.with(|sled| sled.get(key))?;
        self.traffic += value.as_ref().map_or(0, |value| value.len());
        Ok(value)
    }

    pub fn scan(&mut self, prefix: &[u8]) -> Result<Vec<(sled::IVec, sled::IVec)>> {
        self.with(|sled| sled.scan_prefix(prefix).collect())
    }

    /// Makes, applies and flushes a batch on another thread. [`Self::wait`] tells how it went.
    pub fn write(
        &mut self,
        batch: impl FnOnce() -> Result<sled::Batch> + Send + 'static,
        bytes: usize,
    ) -> Result<()> {
        let sled = self.with(|sled| Ok(sled.clone()))?;
        let write = move || {
            sled.apply_batch(batch().map_err(std::io::Error::other)?)?;
            sled.flush().map(drop)
        };
        self.writing = Some(
            std::thread::Builder::new().spawn(|| contain(|| process::with_lazy_timers(write)))?,
        );
        self.traffic += bytes;
        Ok(())
    }

    pub fn wait(&mut self) -> Result<()> {
        self.writing.take().map_or(Ok(()), |writing| {
            self.explained(writing.join().ok().flatten())
        })
    }

    /// Makes what was written survive a power cut too.
    pub fn sync(&mut self) -> Result<()> {
        self.wait()?;
        let unsynced: Vec<_> = blobs(&self.path)
            .filter(|(position, _)| Some(*position) > self.synced_blob)
            .collect();
        let sync = |(_, path): &(u64, PathBuf)| match File::options().write(true).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            file => file?.sync_data(),
        };
        let Some(newest) = unsynced.iter().map(|(position, _)| *position).max() else {
            return Ok(());
        };
        std::thread::scope(|scope| {
            let shares = unsynced.chunks(unsynced.len().div_ceil(SYNC_THREADS));
            let threads: Vec<_> = shares
                .map(|share| scope.spawn(move || share.iter().try_for_each(sync)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or(Err(ErrorKind::Other.into())))
        })
        .and_then(|()| files::sync_dir(&self.path.join("blobs")))
        .with_context(|| self.cannot())?;
        self.synced_blob = Some(newest);
        Ok(())
    }

    /// Returns once sled's threads have let go of its files.
    pub fn close(&mut self) {
        let _ = self.wait();
        self.traffic = 0;
        if let Some(sled) = self.open.take() {
            contain(|| drop(sled));
            // sled leaves its pages to this collector, which frees a few at each use and so none when idle.
            (0..GARBAGE_ROUNDS).for_each(|_| crossbeam_epoch::pin().flush());
            let is_locked =
                || File::open(self.path.join("db")).is_ok_and(|file| file.try_lock().is_err());
            (0..LOCK_RETRIES)
                .take_while(|_| is_locked())
                .for_each(|_| std::thread::sleep(LOCK_PAUSE));
        }
    }

    fn cannot(&self) -> String {
        format!("Cannot use the log in {}", self.path.display())
    }

    fn with<T>(&mut self, work: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        self.wait()?;
        if self.traffic >= REOPEN_BYTES {
            self.close();
        }
        let done = contain(|| {
            let sled = self.open.take().map_or_else(|| open(&self.path), Ok)?;
            work(self.open.insert(sled))
        });
        self.explained(done)
    }

    /// `done` is none if sled panicked.
    fn explained<T>(&self, done: Option<sled::Result<T>>) -> Result<T> {
        match done {
            Some(Ok(done)) => Ok(done),
            Some(Err(sled::Error::Io(error))) if !is_sign_of_damage(&error) => {
                Err(error).with_context(|| self.cannot())
            }
            Some(Err(error)) => Err(Damaged(error.to_string()).into()),
            None => Err(Damaged("sled crashed on it".into()).into()),
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

fn is_sign_of_damage(error: &std::io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::UnexpectedEof
            | ErrorKind::NotFound
            | ErrorKind::InvalidData
            | ErrorKind::InvalidInput
    )
}

fn open(path: &Path) -> sled::Result<sled::Db> {
    // sled takes a snapshot that a kill or a full disk left half-written for a damaged one.
    let names = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    names
        .filter(|file| {
            file.extension()
                .is_some_and(|ending| ending == "generating")
        })
        .try_for_each(fs::remove_file)?;
    let config = sled::Config::new()
        .path(path)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None);
    for _ in 0..LOCK_RETRIES {
        match process::with_lazy_timers(|| config.open()) {
            Err(error) if error.to_string().contains("could not acquire lock") => {
                std::thread::sleep(LOCK_PAUSE)
            }
            opened => return opened,
        }
    }
    config.open()
}

/// sled's files of large values, each with its position in sled's own log.
pub fn blobs(path: &Path) -> impl Iterator<Item = (u64, PathBuf)> + use<> {
    let entries = fs::read_dir(path.join("blobs"))
        .into_iter()
        .flatten()
        .flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
}
