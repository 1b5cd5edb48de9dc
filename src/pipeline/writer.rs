//! The log and the views, opened together and moved forward together.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::fold::cache::{self, FoldCache};
use super::maintenance::{orphans, scrub};
use crate::ingest::{Batch, Cursor, Diff, Extent, Known};
use crate::model::{Added, Change, Event, Record, Records, Seq, SessionHash, SourceHash, Time};
use crate::panics::lock;
use crate::query::{ViewReader, view};
use crate::redact::RULES_VERSION;
use crate::store::DataDir;
use crate::store::damage::{Incident, Loss};
use crate::store::index::{Generation, Position, ViewWriter};
use crate::store::log::{Damaged, Log};

/// The streams whose record hashes stay in memory, for the next save of the same file.
const KNOWN_STREAMS: usize = 16;

pub struct Writer {
    pub(super) data: DataDir,
    pub(super) log: Log,
    pub(super) views: Arc<Mutex<ViewWriter>>,
    pub(super) folds: FoldCache,
    pub(super) known: HashMap<(SessionHash, String), Known>,
    /// The comparison under way, for a source that is read whole.
    diff: Option<Diff>,
}

fn position(applied: Seq) -> Position {
    Position {
        applied,
        version: view::version(),
    }
}

fn current_views(data: &DataDir) -> Option<ViewWriter> {
    ViewWriter::open(Generation::current(data)?).ok()
}

/// If the log was deleted or replaced by an older copy, the views are all that is left of the rest.
fn set_aside_views_ahead_of(log: &mut Log, data: &DataDir) -> Result<()> {
    let applied = current_views(data).map(|views| views.position().applied);
    let Some(applied) = applied.filter(|applied| *applied > log.head()) else {
        return Ok(());
    };
    let loss = Loss {
        lost_events: applied.0 - log.head().0,
        ..Loss::default()
    };
    tracing::warn!("the views are {} events ahead of the log", loss.lost_events);
    let incident = Incident::create(data)?;
    incident.keep_views(data)?;
    log.was_salvaged = true;
    incident.report(loss, true)
}

impl Writer {
    /// Opens both, and finishes whatever was cut short: the views are brought up to the log, or
    /// made again if they are damaged, missing, stale or of another version, or if `replay` says so.
    pub fn open(data: &DataDir, replay: bool) -> Result<Self> {
        let mut log = Log::open(data, RULES_VERSION)?;
        set_aside_views_ahead_of(&mut log, data)?;
        if log.rules() < RULES_VERSION {
            scrub::run(data, &mut log)?;
        }
        let is_usable = !replay && !Generation::is_stale(data) && ViewReader::open(data).is_ok();
        let views = match current_views(data) {
            Some(views) if is_usable => views,
            _ => {
                tracing::debug!("building the views anew");
                orphans::place(data, &mut log)?;
                ViewWriter::create(Generation::create(data)?, position(Seq::default()))?
            }
        };
        let applied = views.position().applied;
        let generation = views.generation().clone();
        let views = Arc::new(Mutex::new(views));
        cache::catch_up(&mut log, &views, applied)?;
        let folds = FoldCache::new(&views);
        let mut writer = Self {
            data: data.clone(),
            log,
            views,
            folds,
            known: HashMap::new(),
            diff: None,
        };
        writer.commit()?;
        if Generation::current(data).as_ref() != Some(&generation) {
            generation.publish()?;
        }
        generation.remove_others()?;
        writer.finish_erasure()?;
        Ok(writer)
    }

    /// Logs one session's events, in the same batch as the cursor that they bring its source to.
    pub fn append(
        &mut self,
        session: SessionHash,
        events: Vec<Event>,
        cursor: Option<(SourceHash, &Cursor)>,
    ) -> Result<()> {
        if !events.is_empty() {
            self.folds.activate(&mut self.log, session)?;
        }
        let mut seqs = Vec::new();
        for event in &events {
            seqs.push(self.log.append(session, event)?);
        }
        if let Some((source, cursor)) = cursor {
            self.log.set_cursor(source, session, Some(cursor))?;
        }
        for (seq, event) in seqs.into_iter().zip(events) {
            if let Change::Records(records) = &event.change
                && let Some(known) = self.known.get_mut(&(session, event.store.clone()))
            {
                known.apply(seq, records);
            }
            self.folds.apply(seq, event);
        }
        self.log.commit_if_full()
    }

    /// Logs what is new in a batch.
    pub fn take(&mut self, batch: Batch) -> Result<()> {
        let cursor = &batch.cursor;
        let session = cursor.session.hashed();
        let settled = match batch.extent {
            Extent::Appended => Some(appended(batch.records)),
            Extent::Whole { is_first } => {
                let mut diff = match self.diff.take() {
                    Some(diff) if !is_first => diff,
                    _ => self.start_diff(session, batch.store)?,
                };
                for record in batch.records {
                    diff.push(record);
                }
                if batch.is_last {
                    Some(diff.finish())
                } else {
                    self.diff.insert(diff).take_settled()
                }
            }
        };
        let event = |change| Event {
            store: batch.store.to_owned(),
            written: batch.written,
            change,
        };
        let mut events = Vec::new();
        if let Some(placement) = batch.placement {
            events.push(event(Change::Placed(Box::new(placement))));
        }
        for site in batch.sites {
            events.push(event(Change::Seen(Box::new(site))));
        }
        // The cursor moves only once the records before it are in the log.
        let Some(mut records) = settled else {
            return self.append(session, events, None);
        };
        if !records.is_empty() || batch.ending_changed {
            records.unfinished = cursor.unfinished;
            events.push(event(Change::Records(records)));
        }
        self.append(session, events, Some((batch.source, cursor)))
    }

    /// Records that a source's file was deleted or moved.
    pub fn source_gone(&mut self, source: SourceHash, store: &str, now: Time) -> Result<()> {
        for cursor in self.log.cursors::<Cursor>(source)? {
            let session = cursor.session.hashed();
            let event = Event {
                store: store.to_owned(),
                written: now,
                change: Change::SourceGone(cursor.source),
            };
            self.append(session, vec![event], None)?;
            self.log.set_cursor(source, session, None::<&Cursor>)?;
        }
        Ok(())
    }

    /// Makes everything so far durable, and then visible.
    pub fn commit(&mut self) -> Result<()> {
        self.folds.flush(&mut self.log)?;
        lock(&self.views).commit_after(position(self.log.head()), || self.log.commit())
    }

    pub fn close(mut self) -> Result<()> {
        self.commit()?;
        self.folds.retire_all(&mut self.log)?;
        lock(&self.views).rest()?;
        match self.log.pack_if_loose() {
            // It needs free space, and can wait for it.
            Err(error) if !error.is::<Damaged>() => tracing::warn!("{error:#}"),
            packed => packed?,
        }
        self.log.close()
    }

    fn start_diff(&mut self, session: SessionHash, store: &str) -> Result<Diff> {
        let stream = (session, store.to_owned());
        if let Some(known) = self.known.get(&stream) {
            return Ok(Diff::new(known));
        }
        let mut outline = self.log.outline(session)?;
        outline.retain(|outline| outline.has_records_of(store));
        if outline.is_empty() {
            return Ok(Diff::default());
        }
        let mut known = Known::default();
        for outline in outline {
            if let Change::Records(records) = self.log.read(&outline)?.change {
                known.apply(outline.seq, &records);
            }
        }
        if self.known.len() >= KNOWN_STREAMS {
            self.known.clear();
        }
        Ok(Diff::new(self.known.entry(stream).or_insert(known)))
    }
}

fn appended(records: Vec<Record>) -> Records {
    let at_the_end = |record| Added {
        before: None,
        record,
    };
    Records {
        added: records.into_iter().map(at_the_end).collect(),
        ..Records::default()
    }
}
