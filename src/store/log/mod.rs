//! The log: every session's events in sled, each sealed with its session's key.
//!
//! Appends gather in memory. [`Log::commit`] syncs the keys that they need, then writes them with
//! their cursors as one sled batch. `docs/log.md` describes the files.

mod database;
mod guard;
mod keys;
mod layout;
mod reader;
mod recovery;
mod rewrite;
mod salvage;
mod seal;
mod sealer;
mod tables;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::database::Damaged;
use self::guard::{Condition, Guard};
pub use self::keys::Keys;
use self::layout::{CURSORS, PACKS, SESSIONS};
pub use self::layout::{FORMAT_VERSION, Outline, Shape};
use self::reader::Unread;
pub use self::reader::{Events, SharedReader};
use self::seal::Content;
use self::tables::Tables;
use super::DataDir;
use crate::model::{Event, Seq, SessionHash, SourceHash};

const SLED: &str = "sled";
/// A commit below this size compresses poorly and leaves more garbage than data.
const LOOSE_BYTES: usize = 16 << 10;

pub struct Log {
    directory: PathBuf,
    keys: Keys,
    tables: Tables,
    guard: Guard,
    unread: Unread,
    /// Damage was found and mended while opening it, so it may lack what it once had.
    pub was_salvaged: bool,
}

/// The last sequence number of a log that is closed and has no work left over. It does not open sled.
pub fn settled_head(data: &DataDir, rules: u32) -> Option<Seq> {
    let directory = data.log();
    let guard = Guard::load(&directory)
        .ok()?
        .filter(|guard| guard.rules >= rules && guard.is_untouched(&directory))?;
    Some(guard.extent.head)
}

impl Log {
    pub fn head(&self) -> Seq {
        self.tables.extent.head
    }

    pub fn keys(&mut self) -> &mut Keys {
        &mut self.keys
    }

    pub fn append(&mut self, session: SessionHash, event: &Event) -> Result<Seq> {
        let seq = self.head().next();
        self.tables
            .put_events(&mut self.keys, session, &[(seq, event)])
            .map(|()| seq)
    }

    /// Says how far the events appended so far reach.
    pub fn set_cursor(
        &mut self,
        source: SourceHash,
        session: SessionHash,
        cursor: Option<&impl Serialize>,
    ) -> Result<()> {
        let sealed = cursor
            .map(|cursor| self.seal(session, cursor))
            .transpose()?;
        self.tables
            .put(session, layout::cursor_key(source, session), sealed);
        Ok(())
    }

    /// The committed cursors of a source. One that cannot be opened is none, which costs a second read.
    pub fn cursors<T: DeserializeOwned>(&mut self, source: SourceHash) -> Result<Vec<T>> {
        let entries =
            self.guarded(|log| log.tables.database.scan(&layout::key(CURSORS, &[source.0])))?;
        Ok(entries
            .iter()
            .filter_map(|(_, value)| self.keys.unseal(value).ok())
            .collect())
    }

    /// Call it only where no event waits for its cursor.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.tables.is_full() {
            self.guarded(|log| log.tables.start_commit(&mut log.keys))
                .map(drop)
        } else {
            Ok(())
        }
    }

    pub fn commit(&mut self) -> Result<()> {
        self.flush()?;
        self.tables.database.sync()
    }

    fn flush(&mut self) -> Result<()> {
        let bytes = self.guarded(|log| log.tables.commit(&mut log.keys))?;
        self.guard.loose_commits += u64::from(bytes.is_some_and(|bytes| bytes < LOOSE_BYTES));
        if bytes.is_none() && self.guard.extent == self.tables.extent {
            Ok(())
        } else {
            self.save_guard(Condition::Open)
        }
    }

    fn save_guard(&mut self, condition: Condition) -> Result<()> {
        self.guard = Guard {
            extent: self.tables.extent,
            key_slots: self.keys.slots(),
            condition,
            ..self.guard
        };
        self.guard.save(&self.directory)
    }

    pub fn close(mut self) -> Result<()> {
        self.commit()?;
        self.tables.database.close();
        let is_settled = self.keys.tombstones().all(|(_, is_erased)| is_erased);
        self.save_guard(if is_settled {
            Condition::closed_now(&self.directory)
        } else {
            Condition::Open
        })
    }

    /// A session's events, oldest first.
    pub fn outline(&mut self, session: SessionHash) -> Result<Vec<Outline>> {
        if self.keys.of(session).is_none() {
            return Ok(Vec::new());
        }
        if self.tables.has_pending(session) {
            self.flush()?;
        }
        Ok(self
            .guarded(|log| log.tables.outlines(Some(session)))?
            .into_iter()
            .map(|(_, outline)| outline)
            .collect())
    }

    pub fn read(&mut self, outline: &Outline) -> Result<Event> {
        self.guarded(|log| {
            if !log.unread.has(outline.seq) {
                log.unread = Unread::new(log.tables.pack(&log.keys, outline.pack)?);
            }
            let found = log.unread.take(outline.seq);
            found.ok_or_else(|| Damaged(format!("event {} is missing", outline.seq.0)).into())
        })
    }

    /// The sessions with an event after `seq`, in the order of their first such event.
    pub fn sessions_after(&mut self, seq: Seq) -> Result<Vec<SessionHash>> {
        self.flush()?;
        let mut firsts = self.guarded(|log| log.tables.outlines(None))?;
        firsts.retain(|(session, outline)| outline.seq > seq && self.keys.of(*session).is_some());
        firsts.dedup_by_key(|(session, _)| *session);
        firsts.sort_unstable_by_key(|(_, outline)| outline.seq);
        Ok(firsts.into_iter().map(|(session, _)| session).collect())
    }

    /// Frees the space of sessions whose keys are destroyed. sled may keep the bytes, which no key opens.
    pub fn remove(&mut self, sessions: &HashSet<SessionHash>) -> Result<()> {
        self.remove_cursors(sessions)?;
        self.unread = Unread::default();
        for &session in sessions {
            for (_, outline) in self.guarded(|log| log.tables.outlines(Some(session)))? {
                self.tables
                    .put(session, layout::key(PACKS, &[outline.pack.0]), None);
                self.tables.put(
                    session,
                    layout::key(SESSIONS, &[session.0, outline.pack.0]),
                    None,
                );
                self.tables.extent.events = self.tables.extent.events.saturating_sub(1);
            }
        }
        self.commit()
    }

    /// Has the sessions' sources compared with the log when they are next read.
    pub fn remove_cursors(&mut self, sessions: &HashSet<SessionHash>) -> Result<()> {
        self.flush()?;
        for (session, key, _) in self.guarded(|log| log.tables.cursors())? {
            if sessions.contains(&session) {
                self.tables.put(session, key.to_vec(), None);
            }
        }
        Ok(())
    }

    /// `value` in a form that only the session's key opens.
    pub fn seal(&mut self, session: SessionHash, value: &impl Serialize) -> Result<Vec<u8>> {
        self.keys.seal(session, Content::Derived, value)
    }

    /// Notes any damage that `work` meets, so that the next open mends it.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self).inspect_err(|error| {
            if error.is::<Damaged>() {
                let _ = Guard {
                    condition: Condition::Damaged,
                    ..self.guard
                }
                .save(&self.directory);
            }
        })
    }
}
