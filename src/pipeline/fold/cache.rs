//! Keeps the views in step with the log: a fold for each session that is active.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::active::{Active, checkpoint};
use super::workers::{self, FoldWorkers, Wanted};
use crate::model::{Event, Seq, SessionHash};
use crate::panics::lock;
use crate::platform::files;
use crate::store::index::ViewWriter;
use crate::store::log::{Log, SharedReader};

/// More sessions than anyone runs at once.
const ACTIVE_SESSIONS: usize = 16;

pub struct FoldCache {
    views: Arc<Mutex<ViewWriter>>,
    /// The folds that no worker has.
    resting: HashMap<SessionHash, Active>,
    /// Started when there is something to fold.
    workers: Option<FoldWorkers>,
}

impl FoldCache {
    pub fn new(views: &Arc<Mutex<ViewWriter>>) -> Self {
        Self {
            views: Arc::clone(views),
            resting: HashMap::new(),
            workers: None,
        }
    }

    /// Makes a session the one that [`Self::apply`] is about. Call it before its events are appended.
    pub fn activate(&mut self, log: &mut Log, session: SessionHash) -> Result<()> {
        if self.workers.as_ref().is_some_and(|it| it.is_open(session)) {
            return Ok(());
        }
        self.take_back(log, Wanted::One(session))?;
        let active = match self.resting.remove(&session) {
            Some(active) => active,
            None => {
                let applied = log.head();
                let mut active = Active::load(log, &self.views, session, applied);
                active.advance(log, None, session, applied)?;
                active
            }
        };
        let workers = match &mut self.workers {
            Some(workers) => workers,
            none => none.insert(FoldWorkers::start(&self.views)?),
        };
        workers.lend(session, active)
    }

    /// Takes an event that was just appended. Its documents are written by the end of the next [`Self::flush`].
    pub fn apply(&mut self, seq: Seq, event: Event) {
        if let Some(workers) = &mut self.workers {
            workers.give(seq, event);
        }
    }

    pub fn flush(&mut self, log: &mut Log) -> Result<()> {
        self.take_back(log, Wanted::All)?;
        for (session, active) in &mut self.resting {
            active.write(log, Some(&self.views), *session, Seq::MAX)?;
        }
        Ok(())
    }

    pub fn retire_all(&mut self, log: &mut Log) -> Result<()> {
        self.take_back(log, Wanted::All)?;
        let sessions: Vec<_> = self.resting.keys().copied().collect();
        for session in sessions {
            self.retire(log, session)?;
        }
        Ok(())
    }

    /// Drops a session's fold from memory and from the disk. Call it after [`Self::flush`].
    pub fn discard(&mut self, session: SessionHash) -> Result<()> {
        self.resting.remove(&session);
        Ok(files::remove(&checkpoint(&self.views, session))?)
    }

    fn take_back(&mut self, log: &mut Log, wanted: Wanted) -> Result<()> {
        while let Some(workers) = &mut self.workers
            && let Some((session, active)) = workers.take_back(wanted)?
        {
            if self.resting.len() >= ACTIVE_SESSIONS
                && let Some(idlest) = self.idlest()
            {
                self.retire(log, idlest)?;
            }
            self.resting.insert(session, active);
        }
        Ok(())
    }

    fn idlest(&self) -> Option<SessionHash> {
        let (session, _) = self.resting.iter().min_by_key(|(_, it)| it.applied())?;
        Some(*session)
    }

    /// Writes what is left of a session's documents, and lets its fold go.
    fn retire(&mut self, log: &mut Log, session: SessionHash) -> Result<()> {
        let Some(mut active) = self.resting.remove(&session) else {
            return Ok(());
        };
        active.write(log, Some(&self.views), session, Seq::MAX)?;
        active.save(log, &self.views, session)
    }
}

/// Brings the views from `applied` to the end of the log, several sessions at a time. None may be active.
pub fn catch_up(log: &mut Log, views: &Mutex<ViewWriter>, applied: Seq) -> Result<()> {
    if applied >= log.head() {
        return Ok(());
    }
    let behind = log.sessions_after(applied)?;
    tracing::debug!("folding {} sessions that the views lack", behind.len());
    let threads = workers::threads().min(behind.len());
    let queue = Mutex::new(VecDeque::from(behind));
    let next_session = || lock(&queue).pop_front();
    let log = Mutex::new(log);
    let work = || {
        while let Some(session) = next_session() {
            if let Err(error) = fold_from(SharedReader::new(&log), views, session, applied) {
                // The other threads need not go on.
                lock(&queue).clear();
                return Err(error);
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        for thread in threads {
            match thread.join() {
                Ok(folded) => folded?,
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        Ok(())
    })
}

fn fold_from(
    mut log: SharedReader<'_, '_>,
    views: &Mutex<ViewWriter>,
    session: SessionHash,
    applied: Seq,
) -> Result<()> {
    let mut active = Active::load(&mut log.lock(), views, session, applied);
    // The first part only learns which documents the index has already.
    active.advance(&mut log, None, session, applied)?;
    active.advance(&mut log, Some(views), session, Seq::MAX)?;
    active.save(&mut log.lock(), views, session)
}
