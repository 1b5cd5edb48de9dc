//! `log/sled/`: the list of packs, the cursors and the extent, committed together.
//!
//! All of it can be made again, from the packs and by reading the sources once more. This module
//! also covers sled's traps: panics on damage, and a lock and memory that outlive its handle.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::Damaged;
use super::guard::Extent;
use super::packs::{Label, Location};
use crate::model::{SessionHash, SourceHash};
use crate::panics::contain;
use crate::platform::{files, process};
use crate::store::{decode, encode};

pub const FOLDER: &str = "sled";
/// A replacement is written under the first name, and the one that it replaces leaves under the second.
const NEXT: &str = "next";
const OLD: &str = "old";

/// `p`, file, offset, length → a [`Label`].
const PACKS: u8 = b'p';
/// `c`, source, session → a sealed cursor.
const CURSORS: u8 = b'c';
/// → the [`Extent`].
const EXTENT: &[u8] = b"extent";

const CACHE_BYTES: u64 = 4 << 20;
const GARBAGE_ROUNDS: usize = 4096;
const LOCK_RETRIES: usize = 1000;
const LOCK_PAUSE: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CursorKey {
    pub source: SourceHash,
    pub session: SessionHash,
}

/// sled leaves its pages to this collector, which frees a few at each use and so none when idle.
fn collect_garbage(rounds: usize) {
    for _ in 0..rounds {
        crossbeam_epoch::pin().flush();
    }
}

fn key(table: u8, numbers: &[u64]) -> Vec<u8> {
    let mut key = vec![table];
    for number in numbers {
        key.extend(number.to_be_bytes());
    }
    key
}

fn pack_key(at: Location) -> Vec<u8> {
    key(PACKS, &[at.file.into(), at.offset, at.length.into()])
}

/// The number at `index` of a key.
pub fn key_number(key: &[u8], index: usize) -> Result<u64> {
    match key.get(1 + 8 * index..).and_then(<[u8]>::first_chunk) {
        Some(bytes) => Ok(u64::from_be_bytes(*bytes)),
        None => Err(Damaged("a key in sled is cut short".into()).into()),
    }
}

/// A value that does not decode is damage.
pub fn decode_value<T: serde::de::DeserializeOwned>(value: &[u8]) -> Result<T> {
    decode(value).map_err(|error| Damaged(error.to_string()).into())
}

/// What one commit changes.
#[derive(Default)]
pub struct Changes {
    batch: sled::Batch,
    /// Of the keys and values that it inserts.
    pub bytes: u64,
    removals: usize,
}

impl Changes {
    pub fn new(extent: &Extent) -> Result<Self> {
        let mut changes = Self::default();
        changes.insert(EXTENT.to_vec(), encode(extent)?);
        Ok(changes)
    }

    pub fn list(&mut self, location: Location, label: &Label) -> Result<()> {
        self.insert(pack_key(location), encode(label)?);
        Ok(())
    }

    pub fn unlist(&mut self, location: Location) {
        self.remove(pack_key(location));
    }

    pub fn set_cursor(&mut self, at: CursorKey, sealed: Option<Vec<u8>>) {
        let key = key(CURSORS, &[at.source.0, at.session.0]);
        match sealed {
            Some(sealed) => self.insert(key, sealed),
            None => self.remove(key),
        }
    }

    fn remove(&mut self, key: Vec<u8>) {
        self.removals += 1;
        self.batch.remove(key);
    }

    fn insert(&mut self, key: Vec<u8>, value: Vec<u8>) {
        self.bytes += (key.len() + value.len()) as u64;
        self.batch.insert(key, value);
    }
}

pub struct Database {
    path: PathBuf,
    open: Option<sled::Db>,
}

impl Database {
    /// It is opened at its first use.
    pub fn new(path: PathBuf) -> Self {
        Self { path, open: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// None if nothing was ever committed.
    pub fn extent(&mut self) -> Result<Option<Extent>> {
        match self.with(|sled| sled.get(EXTENT))? {
            Some(extent) => Ok(Some(decode_value(&extent)?)),
            None => Ok(None),
        }
    }

    /// In the order of their locations.
    pub fn packs(&mut self) -> Result<Vec<(Location, Label)>> {
        let mut packs = Vec::new();
        for (key, label) in self.scan(&[PACKS])? {
            let location = Location {
                file: key_number(&key, 0)? as u32,
                offset: key_number(&key, 1)?,
                length: key_number(&key, 2)? as u32,
            };
            packs.push((location, decode_value(&label)?));
        }
        Ok(packs)
    }

    /// The sealed cursors of one source, or of all.
    pub fn cursors(&mut self, source: Option<SourceHash>) -> Result<Vec<(CursorKey, sled::IVec)>> {
        let prefix = key(CURSORS, source.map(|source| source.0).as_slice());
        let mut cursors = Vec::new();
        for (key, sealed) in self.scan(&prefix)? {
            let key = CursorKey {
                source: SourceHash(key_number(&key, 0)?),
                session: SessionHash(key_number(&key, 1)?),
            };
            cursors.push((key, sealed));
        }
        Ok(cursors)
    }

    pub fn scan(&mut self, prefix: &[u8]) -> Result<Vec<(sled::IVec, sled::IVec)>> {
        self.with(|sled| sled.scan_prefix(prefix).collect())
    }

    /// This survives a kill. What a power cut takes of it is found again in the packs.
    pub fn commit(&mut self, changes: Changes) -> Result<()> {
        self.with(|sled| {
            sled.apply_batch(changes.batch)?;
            process::with_lazy_timers(|| sled.flush())?;
            collect_garbage(changes.removals.min(GARBAGE_ROUNDS));
            Ok(())
        })
    }

    /// Puts a new sled that holds only `contents` in this one's place.
    pub fn replace(&mut self, contents: Changes) -> Result<()> {
        let next = self.path.with_extension(NEXT);
        files::remove(&next).with_context(|| self.cannot())?;
        let written = Self::new(next.clone()).commit(contents);
        if written.is_err() {
            files::remove(&next).with_context(|| self.cannot())?;
            return written;
        }
        self.close();
        if self.path.exists() {
            fs::rename(&self.path, self.path.with_extension(OLD)).with_context(|| self.cannot())?;
        }
        fs::rename(&next, &self.path).with_context(|| self.cannot())?;
        self.finish_replacing()
    }

    /// Completes a replacement that got as far as moving the old sled away, and undoes any other.
    pub fn finish_replacing(&mut self) -> Result<()> {
        let next = self.path.with_extension(NEXT);
        let old = self.path.with_extension(OLD);
        let finish = || {
            if old.exists() && next.exists() && !self.path.exists() {
                fs::rename(&next, &self.path)?;
            }
            for leftover in [&next, &old] {
                if leftover.exists() {
                    files::remove(leftover)?;
                }
            }
            io::Result::Ok(())
        };
        finish().with_context(|| self.cannot())
    }

    /// Returns once sled's threads have let go of its files.
    pub fn close(&mut self) {
        let Some(sled) = self.open.take() else {
            return;
        };
        contain(|| drop(sled));
        collect_garbage(GARBAGE_ROUNDS);
        wait_until_unlocked(&self.path);
    }

    /// Runs `work` on the open sled, and tells damage from other failures.
    pub fn with<T>(&mut self, work: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T> {
        let done = contain(|| {
            let sled = match self.open.take() {
                Some(sled) => sled,
                None => open(&self.path)?,
            };
            work(self.open.insert(sled))
        });
        match done {
            Some(Ok(done)) => Ok(done),
            Some(Err(sled::Error::Io(error))) if !is_sign_of_damage(&error) => {
                Err(error).with_context(|| self.cannot())
            }
            Some(Err(error)) => Err(Damaged(error.to_string()).into()),
            None => Err(Damaged("sled crashed on it".into()).into()),
        }
    }

    fn cannot(&self) -> String {
        format!("Cannot use the log in {}", self.path.display())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

fn is_sign_of_damage(error: &io::Error) -> bool {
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
    for entry in fs::read_dir(path).into_iter().flatten() {
        let file = entry?.path();
        if file.extension() == Some("generating".as_ref()) {
            fs::remove_file(file)?;
        }
    }
    wait_until_unlocked(path);
    let config = sled::Config::new()
        .path(path)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None);
    process::with_lazy_timers(|| config.open())
}

fn wait_until_unlocked(path: &Path) {
    for _ in 0..LOCK_RETRIES {
        let is_locked = File::open(path.join("db")).is_ok_and(|file| file.try_lock().is_err());
        if !is_locked {
            return;
        }
        std::thread::sleep(LOCK_PAUSE);
    }
}
