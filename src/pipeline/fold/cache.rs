//! Keeps the views in step with the log: a fold for each session that is active.

use std::collections::HashMap;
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
    /// Those that the crew does not have.
    resting: HashMap<SessionHash, Active>,
    /// Started when there is something to fold.
    crew: Option<FoldWorkers>,
}

impl FoldCache {
    pub fn new(views: &Arc<Mutex<ViewWriter>>) -> Self {
        Self {
            views: Arc::clone(views),
            resting: HashMap::new(),
            crew: None,
        }
    }

    /// Makes a session the one that [`Self::apply`] is about. Call it before its events are appended.
    pub fn activate(&mut self, log: &mut Log, session: SessionHash) -> Result<()> {
        if self.crew.as_ref().is_some_and(|crew| crew.is_open(session)) {
            return Ok(());
        }
        self.take_back(log, Wanted::One(session))?;
        let active = match self.resting.remove(&session) {
            Some(active) => active,
            None => {
                let applied = log.head();
                let mut active = Active::load(log, &self.views, session, applied);
                active
                    .advance(log, None, session, applied)
                    .map(|()| active)?
            }
        };
        let crew = self
            .crew
            .take()
            .map_or_else(|| FoldWorkers::start(&self.views), Ok)?;
        self.crew.insert(crew).lend(session, active)
    }

    /// Takes an event that was just appended. Its documents are written by the end of the next [`Self::flush`].
    pub fn apply(&mut self, seq: Seq, event: Event) {
        if let Some(crew) = &mut self.crew {
            crew.give(seq, event);
        }
    }

    pub fn flush(&mut self, log: &mut Log) -> Result<()> {
        self.take_back(log, Wanted::All)?;
        self.resting.iter_mut().try_for_each(|(session, active)| {
            active.write(log, Some(&self.views), *session, Seq::MAX)
        })
    }

    pub fn retire_all(&mut self, log: &mut Log) -> Result<()> {
        self.take_back(log, Wanted::All)?;
        self.resting
            .keys()
            .copied()
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|session| self.retire(log, session))
    }

    /// Drops a session's fold from memory and from the disk. Call it after [`Self::flush`].
    pub fn discard(&mut self, session: SessionHash) -> Result<()> {
        self.resting.remove(&session);
        Ok(files::remove(&checkpoint(&self.views, session))?)
    }

    fn take_back(&mut self, log: &mut Log, wanted: Wanted) -> Result<()> {
        while let Some((session, active)) = self
            .crew
            .as_mut()
            .map_or(Ok(None), |crew| crew.take_back(wanted))?
        {
            if self.resting.len() >= ACTIVE_SESSIONS {
                let idlest = self
                    .resting
                    .iter()
                    .min_by_key(|(_, active)| active.applied());
                idlest
                    .map(|(idlest, _)| *idlest)
                    .map_or(Ok(()), |idlest| self.retire(log, idlest))?;
            }
            self.resting.insert(session, active);
        }
        Ok(())
    }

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
    let behind = if applied < log.head() {
        log.sessions_after(applied)?
    } else {
        Vec::new()
    };
    let threads = workers::threads().min(behind.len());
    let (log, behind) = (Mutex::new(log), Mutex::new(behind.into_iter()));
    let fold = |session| {
        let mut reader = SharedReader::new(&log);
        let mut active = Active::load(&mut reader.lock(), views, session, applied);
        active.advance(&mut reader, None, session, applied)?;
        active.advance(&mut reader, Some(views), session, Seq::MAX)?;
        active.save(&mut reader.lock(), views, session)
    };
    let work = || {
        let folded = std::iter::from_fn(|| lock(&behind).next()).try_for_each(fold);
        folded.inspect_err(|_| *lock(&behind) = Default::default())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| {
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
