//! Keeps the views in step with the log: a fold for each active session, and for each of its items
//! a hash of the documents in the index, so that only those that changed are replaced.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fold::{Applied, Fold};
use crate::model::{Event, Seq, SessionHash};
use crate::normalize::Detail;
use crate::platform::files::{self, Durability};
use crate::query::materialize::{self, LOOKBACK, Place};
use crate::store::log::Log;
use crate::store::views::{Document, SESSION_ORDINAL, Tag, ViewWriter};

/// More sessions than anyone runs at once.
const ACTIVE_SESSIONS: usize = 16;
/// Items kept in memory: those that may still get a result, and what their views look back on.
const KEPT_ITEMS: usize = 2 * LOOKBACK;
/// A session that has gathered this many items writes their documents without waiting for a commit.
const MAX_HELD_ITEMS: usize = 4 * KEPT_ITEMS;
/// Folding fewer records than this again is about as quick as saving the fold.
const CHECKPOINT_RECORDS: u32 = 2000;

#[derive(Default)]
pub struct Folds(HashMap<SessionHash, Active>);

#[derive(Default, Serialize, Deserialize)]
struct Active {
    fold: Fold,
    indexed: Indexed,
    /// How many records the saved fold has read.
    saved_records: u32,
    /// The fold has to start again before its documents are next written.
    #[serde(skip)]
    is_stale: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Indexed {
    items: Vec<u64>,
    session: Option<u64>,
    /// This session changes items long past, so none is let go.
    #[serde(skip)]
    keeps_all: bool,
}

/// Where documents go. Without a writer they are only hashed, to learn what the index already holds.
type Target<'a> = Option<&'a mut ViewWriter>;

impl Folds {
    /// Makes a session ready for [`Self::apply`]. The views hold its events up to `applied`.
    pub fn activate(
        &mut self,
        log: &mut Log,
        views: &mut ViewWriter,
        session: SessionHash,
        applied: Seq,
    ) -> Result<()> {
        if self.0.contains_key(&session) {
            return Ok(());
        }
        if self.0.len() >= ACTIVE_SESSIONS {
            let idlest = self.0.iter().min_by_key(|(_, active)| active.fold.applied).map(|(session, _)| *session);
            idlest.map_or(Ok(()), |idlest| self.retire(log, views, idlest))?;
        }
        let saved =
            std::fs::read(checkpoint(views, session)).ok().and_then(|sealed| log.keys().unseal::<Active>(&sealed).ok());
        let saved = saved
            .filter(|saved| saved.fold.applied <= applied)
            .and_then(|mut saved| saved.fold.resume_reader().map(|()| saved));
        let mut active = saved.unwrap_or_default();
        active.advance(log, None, session, applied)?;
        self.0.insert(session, active);
        Ok(())
    }

    /// Takes an event that was just appended. Its documents are written by the next [`Self::flush`].
    pub fn apply(
        &mut self,
        log: &mut Log,
        views: &mut ViewWriter,
        session: SessionHash,
        seq: Seq,
        event: &Event,
    ) -> Result<()> {
        self.0.get_mut(&session).map_or(Ok(()), |active| active.apply(log, Some(views), session, seq, event))
    }

    /// Brings one session's documents from `applied` to the end of the log, and lets its fold go.
    pub fn catch_up(
        &mut self,
        log: &mut Log,
        views: &mut ViewWriter,
        session: SessionHash,
        applied: Seq,
    ) -> Result<()> {
        self.activate(log, views, session, applied)?;
        self.0.get_mut(&session).map_or(Ok(()), |active| active.advance(log, Some(views), session, Seq::MAX))?;
        self.retire(log, views, session)
    }

    pub fn flush(&mut self, log: &mut Log, views: &mut ViewWriter) -> Result<()> {
        self.0.iter_mut().try_for_each(|(session, active)| active.write(log, Some(views), *session, Seq::MAX))
    }

    pub fn retire_all(&mut self, log: &mut Log, views: &mut ViewWriter) -> Result<()> {
        self.0.keys().copied().collect::<Vec<_>>().into_iter().try_for_each(|session| self.retire(log, views, session))
    }

    /// Drops a session's fold from memory and from the disk.
    pub fn discard(&mut self, views: &ViewWriter, session: SessionHash) -> Result<()> {
        self.0.remove(&session);
        Ok(files::remove(&checkpoint(views, session))?)
    }

    fn retire(&mut self, log: &mut Log, views: &mut ViewWriter, session: SessionHash) -> Result<()> {
        let Some(mut active) = self.0.remove(&session) else { return Ok(()) };
        active.write(log, Some(views), session, Seq::MAX)?;
        if active.fold.records().abs_diff(active.saved_records) >= CHECKPOINT_RECORDS {
            active.saved_records = active.fold.records();
            active.fold.transcript().settle(KEPT_ITEMS);
            active.fold.save_reader()?;
            // It must never be ahead of the log, or a crash would let other events take its numbers.
            log.commit()?;
            files::replace(&checkpoint(views, session), &log.seal(session, &active)?, Durability::BestEffort)?;
        }
        Ok(())
    }
}

fn checkpoint(views: &ViewWriter, session: SessionHash) -> PathBuf {
    views.generation().folds().join(format!("{:016x}", session.0))
}

impl Active {
    fn apply(
        &mut self,
        log: &mut Log,
        target: Target<'_>,
        session: SessionHash,
        seq: Seq,
        event: &Event,
    ) -> Result<()> {
        self.is_stale = self.is_stale || self.fold.apply(seq, event) == Applied::MustRestart;
        if !self.is_stale && self.indexed.is_crowded(&mut self.fold) {
            self.write(log, target, session, seq)
        } else {
            Ok(())
        }
    }

    /// Takes the logged events that the fold lacks, up to `until`.
    fn advance(&mut self, log: &mut Log, mut target: Target<'_>, session: SessionHash, until: Seq) -> Result<()> {
        let mut lacking = log.outline(session)?;
        lacking.retain(|outline| outline.seq > self.fold.applied && outline.seq <= until);
        self.is_stale |= self.fold.applied == Seq::default() && !lacking.is_empty();
        for outline in lacking {
            if !self.is_stale {
                let event = log.read(&outline)?;
                self.apply(log, target.as_deref_mut(), session, outline.seq, &event)?;
            }
        }
        self.write(log, target, session, until)
    }

    /// Writes the documents that changed, starting the fold again from the log if need be.
    fn write(&mut self, log: &mut Log, mut target: Target<'_>, session: SessionHash, until: Seq) -> Result<()> {
        let Self { fold, indexed, is_stale, .. } = self;
        loop {
            if std::mem::take(is_stale) {
                let mut outline = log.outline(session)?;
                outline.retain(|outline| outline.seq <= until);
                let pause = |fold: &mut Fold| {
                    Ok(!indexed.is_crowded(fold) || indexed.write_items(fold, target.as_deref_mut(), session)?)
                };
                *is_stale = !fold.restart(log, &outline, Detail::Clipped, pause)?;
            }
            if !*is_stale && indexed.write_items(fold, target.as_deref_mut(), session)? {
                return indexed.finish(fold, target, session);
            }
            (*is_stale, indexed.keeps_all) = (true, true);
        }
    }
}

impl Indexed {
    fn is_crowded(&self, fold: &mut Fold) -> bool {
        !self.keeps_all && fold.transcript().items().1.len() >= MAX_HELD_ITEMS
    }

    /// False if an item changed whose neighbours are no longer in memory.
    fn write_items(&mut self, fold: &mut Fold, mut target: Target<'_>, session: SessionHash) -> Result<bool> {
        let Some(origin) = fold.origin() else { return Ok(true) };
        let transcript = fold.transcript();
        let changed = transcript.take_changed();
        let (first, items) = transcript.items();
        // An item's documents also depend on the one after it.
        let from = changed.map_or(items.len(), |changed| changed.saturating_sub(first + 1) as usize);
        if transcript.reached_settled() || first > 0 && from < LOOKBACK {
            return Ok(false);
        }
        for (at, item) in items.iter().enumerate().skip(from) {
            let ordinal = first + at as u32;
            let place = Place::new(&origin, ordinal, &items[at.saturating_sub(LOOKBACK)..at], item, items.get(at + 1));
            let known = self.items.get(ordinal as usize).copied();
            let hash = replace(target.as_deref_mut(), session, ordinal, known, materialize::of_item(&place)?)?;
            match self.items.get_mut(ordinal as usize) {
                Some(known) => *known = hash,
                None => self.items.push(hash),
            }
        }
        if !self.keeps_all {
            transcript.settle(KEPT_ITEMS);
        }
        Ok(true)
    }

    fn finish(&mut self, fold: &mut Fold, mut target: Target<'_>, session: SessionHash) -> Result<()> {
        let count = fold.transcript().len();
        if let Some(views) = target.as_deref_mut() {
            (count..self.items.len() as u32).try_for_each(|surplus| views.delete(Tag::of_unit(session, surplus)))?;
        }
        self.items.truncate(count as usize);
        if let Some(described) = fold.session() {
            self.session =
                Some(replace(target, session, SESSION_ORDINAL, self.session, materialize::of_session(&described)?)?);
        }
        Ok(())
    }
}

/// Writes one item's documents unless the index has them, and gives their hash.
fn replace(
    target: Target<'_>,
    session: SessionHash,
    ordinal: u32,
    known: Option<u64>,
    documents: Vec<Document>,
) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    documents.hash(&mut hasher);
    let hash = hasher.finish();
    if let Some(views) = target.filter(|_| known != Some(hash)) {
        if known.is_some() {
            views.delete(Tag::of_unit(session, ordinal))?;
        }
        documents.into_iter().try_for_each(|document| views.add(session, ordinal, document))?;
    }
    Ok(hash)
}
