//! The log: every session's events, sealed with that session's key.
//!
//! The sealed packs in deja's own files ([`packs`]) are the only thing that cannot be made again.
//! sled ([`database`]) lists them, and commits that list together with the sources' cursors.
//! Appends gather in a [`Batch`]. A commit syncs the keys, then the packs, then writes sled, and
//! last the [`guard`]. `docs/log.md` describes the files.

mod catalog;
mod commit;
mod database;
mod format1;
mod guard;
mod keys;
mod outline;
mod packs;
mod reader;
mod recovery;
mod rewrite;
mod seal;
mod sealer;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::catalog::Catalog;
use self::commit::{Batch, Committer};
use self::guard::{Condition, Extent, Guard};
pub use self::keys::Keys;
use self::outline::Summary;
pub use self::outline::{Outline, Shape};
use self::packs::Label;
use self::reader::OpenPack;
pub use self::reader::{Events, SharedReader};
use self::seal::Content;
use self::sealer::Sealer;
use super::DataDir;
use crate::model::{Event, Seq, SessionHash, SourceHash};

/// The version of the files under `log/`.
const LOG_VERSION: u16 = 2;

/// The log's files do not hold what was written to them. The next [`Log::open`] mends them.
#[derive(Debug, thiserror::Error)]
#[error("The log is damaged: {0}")]
pub struct Damaged(pub String);

/// Events of one session that are compressed and sealed together. An append is a pack of one.
type Pack = Vec<(Seq, Event)>;

pub struct Log {
    directory: PathBuf,
    keys: Keys,
    /// The packs that are committed.
    catalog: Catalog,
    /// What is not yet on its way to the disk.
    batch: Batch,
    sealer: Sealer,
    committer: Committer,
    /// Includes what is not yet committed, unlike the guard's.
    extent: Extent,
    guard: Guard,
    /// The version of the redaction rules that appended events have been through.
    rules: u32,
    /// How many records each stream has, by session and store, once it has been appended to.
    record_counts: HashMap<(SessionHash, u32), u32>,
    open_pack: OpenPack,
    /// A file of packs went missing, and the keys that open it have to stay.
    awaits_file: bool,
    /// Opening it took away the cursors and the last scan, so every source has to be read again.
    pub was_salvaged: bool,
}

/// The last sequence number of a log that is closed and has no work left over. It does not open sled.
pub fn settled_head(data: &DataDir, rules: u32) -> Option<Seq> {
    let directory = data.log();
    let guard = Guard::load(&directory).ok()??;
    let is_settled = guard.rules >= rules && guard.condition == Condition::closed_now(&directory);
    is_settled.then_some(guard.extent.head)
}

impl Log {
    pub fn head(&self) -> Seq {
        self.extent.head
    }

    pub fn keys(&mut self) -> &mut Keys {
        &mut self.keys
    }

    pub fn append(&mut self, session: SessionHash, event: &Event) -> Result<Seq> {
        let seq = self.head().next();
        let mut summary = Summary::of(seq, event);
        let count = self
            .record_counts
            .entry((session, summary.store))
            .or_insert_with(|| self.catalog.record_count(session, summary.store));
        summary.number_from(count);
        self.put_pack(session, vec![summary], &[(seq, event)], self.rules)?;
        self.extent.head = seq;
        self.extent.tally.add(session, seq);
        self.batch.has_new_events = true;
        Ok(seq)
    }

    /// Seals `events` with the session's newest key, and adds them to the batch.
    fn put_pack(
        &mut self,
        session: SessionHash,
        summaries: Vec<Summary>,
        events: &[(Seq, &Event)],
        rules: u32,
    ) -> Result<()> {
        let unsealed = self.keys.prepare(session, Content::Events, &events)?;
        let label = Label {
            session,
            source: None,
            key: unsealed.key_name(),
            rules,
            events: summaries,
        };
        self.batch.add_pack(label, self.sealer.seal(unsealed)?);
        Ok(())
    }

    /// Says how far the events appended so far reach.
    pub fn set_cursor(
        &mut self,
        source: SourceHash,
        session: SessionHash,
        cursor: Option<&impl Serialize>,
    ) -> Result<()> {
        let sealed = match cursor {
            Some(cursor) => Some(self.seal(session, cursor)?),
            None => None,
        };
        self.batch.set_cursor(source, session, sealed);
        Ok(())
    }

    /// The committed cursors of a source. One that cannot be opened is none, which costs a second read.
    pub fn cursors<T: DeserializeOwned>(&mut self, source: SourceHash) -> Result<Vec<T>> {
        let cursors = self.with_database(|database| database.cursors(Some(source)))?;
        let opened = cursors.iter().map(|(_, sealed)| self.keys.unseal(sealed));
        Ok(opened.filter_map(Result::ok).collect())
    }

    /// Has the sessions' sources compared with the log when they are next read.
    pub fn remove_cursors(&mut self, sessions: &HashSet<SessionHash>) -> Result<()> {
        self.remove_cursors_where(|session| sessions.contains(&session))
    }

    fn remove_cursors_where(&mut self, goes: impl Fn(SessionHash) -> bool) -> Result<()> {
        self.commit()?;
        for (key, _) in self.with_database(|database| database.cursors(None))? {
            if goes(key.session) {
                self.batch.set_cursor(key.source, key.session, None);
            }
        }
        Ok(())
    }

    /// Call it only where no event waits for its cursor.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.batch.is_full() {
            self.start_commit()?;
        }
        Ok(())
    }

    /// Once this returns, everything appended survives a power cut.
    pub fn commit(&mut self) -> Result<()> {
        self.start_commit()?;
        self.finish_commit()
    }

    fn start_commit(&mut self) -> Result<()> {
        self.finish_commit()?;
        // No event may be on the disk without its key.
        self.keys.sync()?;
        self.extent.key_slots = self.keys.slot_count();
        if self.batch.is_empty() && self.extent == self.guard.extent {
            return Ok(());
        }
        let batch = std::mem::take(&mut self.batch);
        self.committer.start(batch, self.extent)
    }

    /// Waits for the commit that is under way, if any.
    fn finish_commit(&mut self) -> Result<()> {
        let finished = self.committer.finish();
        let Some(committed) = self.noting_damage(finished)? else {
            return Ok(());
        };
        for (location, label) in committed.packs {
            self.catalog.add(location, label, &self.keys);
        }
        self.extent.commits = committed.extent.commits;
        self.extent.file = committed.extent.file;
        self.guard.extent = committed.extent;
        self.guard.save(&self.directory)
    }

    fn with_database<T>(
        &mut self,
        work: impl FnOnce(&mut database::Database) -> Result<T>,
    ) -> Result<T> {
        self.finish_commit()?;
        let done = work(&mut self.committer.disk().database);
        self.noting_damage(done)
    }

    pub fn close(mut self) -> Result<()> {
        self.commit()?;
        self.committer.disk().database.close();
        let is_erasing = self.keys.tombstones().any(|(_, is_erased)| !is_erased);
        if self.guard.condition == Condition::Open && !is_erasing {
            self.guard.condition = Condition::closed_now(&self.directory);
        }
        self.guard.save(&self.directory)
    }

    /// A session's events, oldest first.
    pub fn outline(&mut self, session: SessionHash) -> Result<Vec<Outline>> {
        if self.keys.is_forgotten(session) {
            return Ok(Vec::new());
        }
        if self.batch.sessions.contains(&session) {
            self.commit()?;
        } else if self.committer.is_writing(session) {
            self.finish_commit()?;
        }
        Ok(outline::of_session(self.catalog.events(session)))
    }

    /// The sessions with an event after `seq`, in the order of their first such event.
    pub fn sessions_after(&mut self, seq: Seq) -> Result<Vec<SessionHash>> {
        self.commit()?;
        let mut sessions = self.catalog.sessions_after(seq);
        sessions.retain(|session| !self.keys.is_forgotten(*session));
        Ok(sessions)
    }

    /// `value` in a form that only the session's key opens.
    pub fn seal(&mut self, session: SessionHash, value: &impl Serialize) -> Result<Vec<u8>> {
        self.keys.prepare(session, Content::Derived, value)?.seal()
    }

    /// If `result` is damage, tells the guard, so that the next open mends it.
    fn noting_damage<T>(&mut self, result: Result<T>) -> Result<T> {
        if let Err(error) = &result
            && error.is::<Damaged>()
        {
            tracing::warn!("{error}");
            self.guard.condition = Condition::Damaged;
            if let Err(error) = self.guard.save(&self.directory) {
                tracing::warn!("{error:#}");
            }
        }
        result
    }
}
