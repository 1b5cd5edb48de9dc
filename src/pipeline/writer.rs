//! The log and the views, opened together and moved forward together.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::fold::cache::{self, FoldCache};
use super::maintenance::scrub;
use crate::ingest::{Batch, Cursor, Diff, Extent, Known};
use crate::model::{Added, Change, Event, Records, Seq, SessionHash, SourceHash, Time};
use crate::panics::lock;
use crate::platform::files;
use crate::query::{ViewReader, materialize};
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
        version: materialize::version(),
    }
}

impl Writer {
    /// Opens both, and finishes whatever was cut short: the views are brought up to the log, or
    /// made again if they are damaged, missing or of another version, or if `replay` says so.
    pub fn open(data: &DataDir, mut replay: bool) -> Result<Self> {
        let mut log = Log::open(data, RULES_VERSION)?;
        if log.rules() < RULES_VERSION {
            log.scrub(RULES_VERSION, scrub::mask)?;
            Incident::all(data)
                .iter()
                .try_for_each(|incident| files::remove(&incident.keys()))?;
            replay = true;
        }
        let mut current =
            Generation::current(data).and_then(|current| ViewWriter::open(current).ok());
        // The log was deleted, or replaced by an older copy.
        if let Some(ahead) = current.take_if(|views| views.position().applied > log.head()) {
            let (incident, lost_events) = (
                Incident::create(data)?,
                ahead.position().applied.0 - log.head().0,
            );
            incident.keep_views(data)?;
            incident.report(&Loss {
                lost_events,
                ..Loss::default()
            })?;
            log.was_salvaged = true;
        }
        if log.was_salvaged {
            crate::pipeline::maintenance::orphans::place(data, &mut log)?;
        }
        let usable = current.filter(|_| !replay && ViewReader::open(data).is_ok());
        let views = usable.map_or_else(
            || ViewWriter::create(Generation::create(data)?, position(Seq::default())),
            Ok,
        )?;
        let (applied, generation) = (views.position().applied, views.generation().clone());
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
        let seqs: Vec<_> = events
            .iter()
            .map(|event| self.log.append(session, event))
            .collect::<Result<_>>()?;
        if let Some((source, cursor)) = cursor {
            self.log.set_cursor(source, session, Some(cursor))?;
        }
        for (seq, event) in seqs.into_iter().zip(events) {
            if let (Some(known), Change::Records(records)) = (
                self.known.get_mut(&(session, event.store.clone())),
                &event.change,
            ) {
                known.apply(seq, records);
            }
            self.folds.apply(seq, event);
        }
        self.log.commit_if_full()
    }

    /// Logs what is new in a batch.
    pub fn take(&mut self, batch: Batch) -> Result<()> {
        let Batch {
            source,
            store,
            written,
            placement,
            extent,
            records,
            is_last,
            cursor,
            ending_changed,
        } = batch;
        let session = cursor.session.hashed();
        let changes = match extent {
            Extent::Appended => Some(Records {
                added: records
                    .into_iter()
                    .map(|record| Added {
                        before: None,
                        record,
                    })
                    .collect(),
                ..Records::default()
            }),
            Extent::Whole { is_first } => {
                let mut diff = self
                    .diff
                    .take()
                    .filter(|_| !is_first)
                    .map_or_else(|| self.start_diff(session, store), Ok)?;
                records.into_iter().for_each(|record| diff.push(record));
                if is_last {
                    Some(diff.finish())
                } else {
                    self.diff.insert(diff).take_settled()
                }
            }
        };
        let reached = changes.as_ref().map(|_| (source, &cursor));
        let changes = changes.filter(|changes| !changes.is_empty() || ending_changed);
        let changes = changes.map(|changes| {
            Change::Records(Records {
                unfinished: cursor.unfinished,
                ..changes
            })
        });
        let placed = placement.map(|placement| Change::Placed(Box::new(placement)));
        let events: Vec<_> = placed
            .into_iter()
            .chain(changes)
            .map(|change| Event {
                store: store.to_owned(),
                written,
                change,
            })
            .collect();
        self.append(session, events, reached)
    }

    /// Records that a source's file was deleted or moved.
    pub fn source_gone(&mut self, source: SourceHash, store: &str, now: Time) -> Result<()> {
        for cursor in self.log.cursors::<Cursor>(source)? {
            let session = cursor.session.hashed();
            self.append(
                session,
                vec![Event {
                    store: store.to_owned(),
                    written: now,
                    change: Change::SourceGone(cursor.source),
                }],
                None,
            )?;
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
        // It needs free space, and can wait for it.
        if let Err(error) = self.log.pack_if_loose()
            && error.is::<Damaged>()
        {
            return Err(error);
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
