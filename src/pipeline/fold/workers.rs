//! Threads that fold new events and write their documents, so that logging never waits for either.
//!
//! A session's fold is lent to one of them for a run of events, and comes back when the run ends.
//! They never read the log: a fold that has to start again comes back stale.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::active::Active;
use crate::model::{Change, Event, Seq, SessionHash};
use crate::panics::contain;
use crate::store::index::ViewWriter;

/// More would only wait for the one thread that indexes their documents.
const MAX_THREADS: usize = 3;
/// Events of one run that may wait. Each holds a megabyte or so.
const QUEUED_EVENTS: usize = 8;
/// Enough waiting work to go on with while the log waits for the disk.
const QUEUED_BYTES: usize = 24 << 20;
/// What a run is taken to hold besides its records.
const RUN_BYTES: usize = 16 << 10;
const ENDED: &str = "The threads that fold sessions have ended";

pub fn threads() -> usize {
    std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_THREADS)
}

/// A fold with the events that are coming for it.
struct Run {
    session: SessionHash,
    active: Active,
    events: Receiver<(Seq, Event)>,
}

pub struct FoldWorkers {
    runs: Option<Sender<Run>>,
    returns: Receiver<(SessionHash, Result<Active>)>,
    threads: Vec<JoinHandle<()>>,
    /// The run that still takes events.
    open: Option<(SessionHash, Sender<(Seq, Event)>)>,
    /// The bytes given with each fold that has not come back.
    lent: HashMap<SessionHash, usize>,
    lent_bytes: usize,
}

impl FoldWorkers {
    pub fn start(views: &Arc<Mutex<ViewWriter>>) -> Result<Self> {
        let (runs, waiting) = unbounded::<Run>();
        let (done, returns) = unbounded();
        let mut started = Vec::new();
        for _ in 0..threads() {
            let waiting = waiting.clone();
            let done = done.clone();
            let views = Arc::clone(views);
            started.push(std::thread::Builder::new().spawn(move || {
                for run in waiting {
                    let session = run.session;
                    let folded = contain(|| run.fold(&views)).context("A fold crashed");
                    let _ = done.send((session, folded.flatten()));
                }
            })?);
        }
        Ok(Self {
            runs: Some(runs),
            returns,
            threads: started,
            open: None,
            lent: HashMap::new(),
            lent_bytes: 0,
        })
    }

    pub fn is_open(&self, session: SessionHash) -> bool {
        self.open.as_ref().is_some_and(|(open, _)| *open == session)
    }

    /// Starts a run, which ends the one before.
    pub fn lend(&mut self, session: SessionHash, active: Active) -> Result<()> {
        let (sender, events) = bounded(QUEUED_EVENTS);
        let run = Run {
            session,
            active,
            events,
        };
        let runs = self.runs.as_ref().context(ENDED)?;
        ensure!(runs.send(run).is_ok(), ENDED);
        self.open = Some((session, sender));
        self.lent.insert(session, RUN_BYTES);
        self.lent_bytes += RUN_BYTES;
        Ok(())
    }

    /// Adds an event to the open run. If that has failed, its fold says why when it comes back.
    pub fn give(&mut self, seq: Seq, event: Event) {
        let Some((session, events)) = &self.open else {
            return;
        };
        let bytes = match &event.change {
            Change::Records(records) => records
                .added
                .iter()
                .map(|added| added.record.json.len())
                .sum(),
            _ => 0,
        };
        *self.lent.entry(*session).or_default() += bytes;
        self.lent_bytes += bytes;
        let _ = events.send((seq, event));
    }

    /// Ends the open run and gives a fold that is back. It waits for one while too much work is
    /// queued, or while a fold that is `wanted` is out.
    pub fn take_back(&mut self, wanted: Wanted) -> Result<Option<(SessionHash, Active)>> {
        self.open = None;
        let must_wait = match wanted {
            Wanted::All => !self.lent.is_empty(),
            Wanted::One(session) => self.lent.contains_key(&session) || self.is_overloaded(),
        };
        let returned = if must_wait {
            Some(self.returns.recv().context(ENDED)?)
        } else {
            self.returns.try_recv().ok()
        };
        let Some((session, active)) = returned else {
            return Ok(None);
        };
        self.lent_bytes -= self.lent.remove(&session).unwrap_or(0);
        Ok(Some((session, active?)))
    }

    /// A run that has a thread holds little, however long it was.
    fn is_overloaded(&self) -> bool {
        self.lent_bytes > QUEUED_BYTES && self.lent.len() > self.threads.len()
    }
}

#[derive(Clone, Copy)]
pub enum Wanted {
    One(SessionHash),
    All,
}

impl Run {
    fn fold(self, views: &Mutex<ViewWriter>) -> Result<Active> {
        let Self {
            session,
            mut active,
            events,
        } = self;
        for (seq, event) in events {
            active.apply(Some(views), session, seq, &event)?;
        }
        active.write_held(Some(views), session)?;
        Ok(active)
    }
}

/// The threads hold the views, which the next writer could not open before they end.
impl Drop for FoldWorkers {
    fn drop(&mut self) {
        self.open = None;
        self.runs = None;
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
