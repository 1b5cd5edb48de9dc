//! One session's fold, and for each of its items a hash of the documents in the index, so that only
//! those that changed are replaced.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Applied, Fold};
use crate::model::{Event, Seq, SessionHash};
use crate::normalize::Detail;
use crate::panics::lock;
use crate::platform::files::{self, Durability};
use crate::query::view::{ItemContext, LOOKBACK};
use crate::query::{materialize, projects};
use crate::store::index::{Document, SESSION_ORDINAL, Tag, ViewWriter};
use crate::store::log::{Events, Log};

/// Items kept in memory: those that may still get a result, and what their views look back on.
const KEPT_ITEMS: usize = 2 * LOOKBACK;
/// A session that has gathered this many items writes their documents without waiting for a commit.
const MAX_HELD_ITEMS: usize = 4 * KEPT_ITEMS;
/// Folding fewer records than this again is about as quick as saving the fold.
const CHECKPOINT_RECORDS: u32 = 2000;

#[derive(Default, Serialize, Deserialize)]
pub struct Active {
    fold: Fold,
    indexed: Indexed,
    /// How many records the saved fold has read.
    saved_records: u32,
    /// The fold has to start again before its documents are next written.
    #[serde(skip)]
    is_stale: bool,
}

/// The hashes of the documents that the index holds for each item, and for the session as a whole.
#[derive(Default, Serialize, Deserialize)]
struct Indexed {
    items: Vec<u64>,
    session: Option<u64>,
    /// This session changes items long past, so none is let go.
    #[serde(skip)]
    keeps_all: bool,
}

/// Where documents go. Without a writer they are only hashed, to learn what the index already holds.
type Target<'a> = Option<&'a Mutex<ViewWriter>>;

pub fn checkpoint(views: &Mutex<ViewWriter>, session: SessionHash) -> PathBuf {
    lock(views)
        .generation()
        .folds()
        .join(format!("{:016x}", session.0))
}

impl Active {
    /// From the session's checkpoint, unless that is past `applied`. Else from nothing.
    pub fn load(
        log: &mut Log,
        views: &Mutex<ViewWriter>,
        session: SessionHash,
        applied: Seq,
    ) -> Self {
        match Self::read(log, &checkpoint(views, session)) {
            Some(saved) if saved.fold.applied <= applied => saved,
            _ => Self::default(),
        }
    }

    fn read(log: &mut Log, checkpoint: &Path) -> Option<Self> {
        let sealed = std::fs::read(checkpoint).ok()?;
        let mut saved: Self = log.keys().unseal(&sealed).ok()?;
        saved.fold.resume_reader()?;
        Some(saved)
    }

    /// Writes a checkpoint, if the session has grown enough to be worth one.
    pub fn save(
        mut self,
        log: &mut Log,
        views: &Mutex<ViewWriter>,
        session: SessionHash,
    ) -> Result<()> {
        if self.fold.records().abs_diff(self.saved_records) >= CHECKPOINT_RECORDS {
            self.saved_records = self.fold.records();
            self.fold.transcript().settle(KEPT_ITEMS);
            self.fold.save_reader()?;
            // It must never be ahead of the log, or a crash would let other events take its numbers.
            log.commit()?;
            files::replace(
                &checkpoint(views, session),
                &log.seal(session, &self)?,
                Durability::BestEffort,
            )?;
        }
        Ok(())
    }

    pub fn applied(&self) -> Seq {
        self.fold.applied
    }

    pub fn apply(
        &mut self,
        target: Target<'_>,
        session: SessionHash,
        seq: Seq,
        event: &Event,
    ) -> Result<()> {
        // Also while stale, since the fold that was used last is the last to be let go.
        self.fold.applied = seq;
        self.is_stale = self.is_stale || self.fold.apply(seq, event) == Applied::MustRestart;
        if self.indexed.is_crowded(&self.fold) {
            self.write_held(target, session)?;
        }
        Ok(())
    }

    /// Writes the items' documents as far as that takes no look at the log. The rest is left to [`Self::write`].
    pub fn write_held(&mut self, target: Target<'_>, session: SessionHash) -> Result<()> {
        if !self.is_stale && !self.indexed.write_items(&mut self.fold, target, session)? {
            self.is_stale = true;
            self.indexed.keeps_all = true;
        }
        Ok(())
    }

    /// Takes the logged events that the fold lacks, up to `until`.
    pub fn advance(
        &mut self,
        log: &mut impl Events,
        target: Target<'_>,
        session: SessionHash,
        until: Seq,
    ) -> Result<()> {
        let mut lacking = log.outline(session)?;
        lacking.retain(|outline| outline.seq > self.fold.applied && outline.seq <= until);
        // A fold from nothing has to see all facts before it reads any record.
        self.is_stale |= self.fold.applied == Seq::default() && !lacking.is_empty();
        for outline in lacking {
            if !self.is_stale {
                let event = log.read(&outline)?;
                self.apply(target, session, outline.seq, &event)?;
            }
        }
        self.write(log, target, session, until)
    }

    /// Writes the documents that changed, starting the fold again from the log if need be.
    pub fn write(
        &mut self,
        log: &mut impl Events,
        target: Target<'_>,
        session: SessionHash,
        until: Seq,
    ) -> Result<()> {
        let Self {
            fold,
            indexed,
            is_stale,
            ..
        } = self;
        loop {
            if std::mem::take(is_stale) {
                let mut outline = log.outline(session)?;
                outline.retain(|outline| outline.seq <= until);
                let pause = |fold: &mut Fold| {
                    Ok(!indexed.is_crowded(fold) || indexed.write_items(fold, target, session)?)
                };
                *is_stale = !fold.restart(log, &outline, Detail::Clipped, pause)?;
            }
            if !*is_stale && indexed.write_items(fold, target, session)? {
                return indexed.finish(fold, target, session);
            }
            *is_stale = true;
            indexed.keeps_all = true;
        }
    }
}

impl Indexed {
    fn is_crowded(&self, fold: &Fold) -> bool {
        !self.keeps_all && fold.items().len() >= MAX_HELD_ITEMS
    }

    /// False if an item changed whose neighbours are no longer in memory.
    fn write_items(
        &mut self,
        fold: &mut Fold,
        target: Target<'_>,
        session: SessionHash,
    ) -> Result<bool> {
        let Some(origin) = fold.origin() else {
            return Ok(true);
        };
        let later_origins = fold.later_origins();
        let transcript = fold.transcript();
        let changed = transcript.take_changed();
        let (first, items) = transcript.items();
        // An item's documents also depend on the one after it.
        let from = changed.map_or(items.len(), |changed| {
            changed.saturating_sub(first + 1) as usize
        });
        if transcript.reached_settled() || first > 0 && from < LOOKBACK {
            return Ok(false);
        }
        for (at, item) in items.iter().enumerate().skip(from) {
            let ordinal = first + at as u32;
            let moved = later_origins.iter().rfind(|(from, _)| *from <= ordinal);
            let origin = moved.map_or(&origin, |(_, origin)| origin);
            let place = ItemContext::new(
                origin,
                ordinal,
                &items[at.saturating_sub(LOOKBACK)..at],
                item,
                items.get(at + 1),
            );
            let known = self.items.get(ordinal as usize).copied();
            let mut documents = materialize::of_item(&place)?;
            projects::file(&mut documents, origin.project.as_ref());
            let hash = replace(target, session, ordinal, known, documents)?;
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

    fn finish(&mut self, fold: &mut Fold, target: Target<'_>, session: SessionHash) -> Result<()> {
        let count = fold.transcript().len();
        if let Some(mut views) = target.map(lock) {
            for surplus in count..self.items.len() as u32 {
                views.delete(Tag::of_unit(session, surplus))?;
            }
        }
        self.items.truncate(count as usize);
        if let Some(described) = fold.session() {
            let mut documents = materialize::of_session(&described)?;
            projects::file(&mut documents, described.project.as_ref());
            let hash = replace(target, session, SESSION_ORDINAL, self.session, documents)?;
            self.session = Some(hash);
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
    if known != Some(hash)
        && let Some(mut views) = target.map(lock)
    {
        if known.is_some() {
            views.delete(Tag::of_unit(session, ordinal))?;
        }
        for document in documents {
            views.add(session, ordinal, document)?;
        }
    }
    Ok(hash)
}
