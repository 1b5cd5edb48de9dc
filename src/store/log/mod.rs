//! The log: every session's events in sled, each sealed with its session's key.
//!
//! Appends gather in memory. [`Log::commit`] syncs the keys that they need, then writes them with
//! their cursors as one sled batch.

mod database;
mod keys;
mod layout;
mod seal;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::keys::Keys;
use self::layout::{CURSORS, EVENTS, Envelope, FORMAT_VERSION, HEAD, SESSIONS};
pub use self::layout::{Outline, Shape};
use super::{DataDir, decode, encode};
use crate::model::{Event, Seq, SessionHash, SourceHash};
use crate::platform::files;

/// Larger batches make sled smaller on disk; this much is little to read again after a crash.
const COMMIT_BYTES: usize = 4 << 20;
/// sled's cache size does not bound its memory, so it is opened anew after this much traffic.
const REOPEN_BYTES: usize = 32 << 20;

pub struct Log {
    directory: PathBuf,
    keys: Keys,
    database: Option<sled::Db>,
    traffic: usize,
    head: Seq,
    pending: Pending,
}

#[derive(Default)]
struct Pending {
    batch: sled::Batch,
    bytes: usize,
    sessions: HashSet<SessionHash>,
}

impl Log {
    /// The caller holds the writer lock.
    pub fn open(data: &DataDir) -> Result<Self> {
        let directory = data.log();
        files::create_private_dir(&directory).with_context(|| format!("Cannot create {}", directory.display()))?;
        let keys = Keys::load(&directory)?;
        let mut log =
            Self { directory, keys, database: None, traffic: 0, head: Seq::default(), pending: Pending::default() };
        log.head = log.database()?.get(HEAD)?.map(|head| decode(&head)).transpose()?.unwrap_or_default();
        Ok(log)
    }

    pub fn head(&self) -> Seq {
        self.head
    }

    pub fn keys(&mut self) -> &mut Keys {
        &mut self.keys
    }

    pub fn append(&mut self, session: SessionHash, event: &Event) -> Result<Seq> {
        let (seq, sealed) = (self.head.next(), self.seal(session, event)?);
        self.put(session, layout::event_key(seq), sealed);
        self.put(session, layout::session_key(session, seq), encode(&Outline::of(event))?);
        self.head = seq;
        Ok(seq)
    }

    /// Says how far the events appended so far reach. Only here may a batch end by itself, so an
    /// event is never committed without its cursor.
    pub fn set_cursor(&mut self, source: SourceHash, session: SessionHash, cursor: &impl Serialize) -> Result<()> {
        let sealed = self.seal(session, cursor)?;
        self.put(session, layout::cursor_key(source, session), sealed);
        if self.pending.bytes >= COMMIT_BYTES { self.commit() } else { Ok(()) }
    }

    pub fn remove_cursor(&mut self, source: SourceHash, session: SessionHash) {
        self.pending.batch.remove(layout::cursor_key(source, session));
        self.pending.sessions.insert(session);
    }

    /// The committed cursors of a source. One whose key was destroyed is none.
    pub fn cursors<T: DeserializeOwned>(&mut self, source: SourceHash) -> Result<Vec<T>> {
        let values: Vec<_> =
            self.database()?.scan_prefix(layout::key(CURSORS, &[source.0])).values().collect::<Result<_, _>>()?;
        Ok(values.iter().filter_map(|value| self.unseal(value).ok()).collect())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.keys.sync()?;
        if self.pending.sessions.is_empty() {
            return Ok(());
        }
        let Pending { mut batch, bytes, .. } = std::mem::take(&mut self.pending);
        batch.insert(HEAD, encode(&self.head)?);
        let database = self.database()?;
        database.apply_batch(batch).and_then(|()| database.flush()).context("Cannot write to the log")?;
        self.traffic += bytes;
        Ok(())
    }

    /// Commits and lets go of sled's memory and files until they are next needed.
    pub fn close(&mut self) -> Result<()> {
        self.commit()?;
        self.database = None;
        Ok(())
    }

    /// A session's events, oldest first.
    pub fn outline(&mut self, session: SessionHash) -> Result<Vec<(Seq, Outline)>> {
        if self.keys.of(session).is_none() {
            return Ok(Vec::new());
        }
        if self.pending.sessions.contains(&session) {
            self.commit()?;
        }
        let entries = self.database()?.scan_prefix(layout::key(SESSIONS, &[session.0]));
        entries
            .map(|entry| {
                entry.map_err(Into::into).and_then(|(key, value)| Ok((Seq(layout::number(&key, 1)?), decode(&value)?)))
            })
            .collect()
    }

    /// An event that [`Self::outline`] listed.
    pub fn read(&mut self, seq: Seq) -> Result<Event> {
        let value = self
            .database()?
            .get(layout::event_key(seq))?
            .with_context(|| format!("Event {} is missing from the log", seq.0))?;
        self.traffic += value.len();
        self.unseal(&value).with_context(|| format!("Event {} of the log cannot be read", seq.0))
    }

    /// The sessions with an event after `seq`, in the order of their first such event.
    pub fn sessions_after(&mut self, seq: Seq) -> Result<Vec<SessionHash>> {
        self.commit()?;
        let (mut seen, mut sessions) = (HashSet::new(), BTreeSet::new());
        for key in self.database()?.scan_prefix([SESSIONS]).keys() {
            let key = key?;
            let (session, at) = (SessionHash(layout::number(&key, 0)?), Seq(layout::number(&key, 1)?));
            if at > seq && seen.insert(session) {
                sessions.insert((at, session));
            }
        }
        Ok(sessions.into_iter().map(|(_, session)| session).collect())
    }

    /// Frees the space of sessions whose keys are destroyed. sled may keep the bytes, which no key opens.
    pub fn remove(&mut self, sessions: &HashSet<SessionHash>) -> Result<()> {
        self.commit()?;
        let database = self.database()?.clone();
        for session in sessions {
            for key in database.scan_prefix(layout::key(SESSIONS, &[session.0])).keys() {
                let key = key?;
                self.pending.batch.remove(layout::key(EVENTS, &[layout::number(&key, 1)?]));
                self.pending.batch.remove(key);
            }
        }
        for key in database.scan_prefix([CURSORS]).keys() {
            let key = key?;
            if sessions.contains(&SessionHash(layout::number(&key, 1)?)) {
                self.pending.batch.remove(key);
            }
        }
        drop(database);
        self.pending.sessions.extend(sessions);
        self.commit()
    }

    /// `value` in a form that only the session's key opens.
    pub fn seal(&mut self, session: SessionHash, value: &impl Serialize) -> Result<Vec<u8>> {
        let (id, key) = self.keys.of_or_new(session)?;
        let mut sealed = encode(&Envelope { version: FORMAT_VERSION, session, key: id })?;
        sealed.extend(key.seal(&encode(value)?)?);
        Ok(sealed)
    }

    pub fn unseal<T: DeserializeOwned>(&self, sealed: &[u8]) -> Result<T> {
        let (envelope, body) = Envelope::split(sealed)?;
        decode(&self.keys.get(envelope.key).context("its key is gone")?.open(body)?)
    }

    fn put(&mut self, session: SessionHash, key: Vec<u8>, value: Vec<u8>) {
        self.pending.bytes += value.len();
        self.pending.sessions.insert(session);
        self.pending.batch.insert(key, value);
    }

    fn database(&mut self) -> Result<&sled::Db> {
        if self.traffic >= REOPEN_BYTES {
            (self.database, self.traffic) = (None, 0);
        }
        let database = self.database.take().map_or_else(|| database::open(&self.directory), Ok)?;
        Ok(self.database.insert(database))
    }
}
