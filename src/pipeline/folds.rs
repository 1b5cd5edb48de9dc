//! Keeps the views in step with the log: a fold for each session that is active.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;

use super::active::{Active, checkpoint};
use crate::model::{Event, Seq, SessionHash};
use crate::panics::lock;
use crate::platform::files;
use crate::store::log::{Log, SharedReader};
use crate::store::views::ViewWriter;

/// More sessions than anyone runs at once.
const ACTIVE_SESSIONS: usize = 16;
/// More would only wait for the one thread that indexes their documents.
const MAX_FOLDING_THREADS: usize = 3;

#[derive(Default)]
pub struct Folds(HashMap<SessionHash, Active>);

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
            let idlest = self.0.iter().min_by_key(|(_, active)| active.applied()).map(|(session, _)| *session);
            idlest.map_or(Ok(()), |idlest| self.retire(log, views, idlest))?;
        }
        let mut active = Active::load(log, views, session, applied);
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
        self.0
            .get_mut(&session)
            .map_or(Ok(()), |active| active.apply(log, Some(&Mutex::new(views)), session, seq, event))
    }

    pub fn flush(&mut self, log: &mut Log, views: &mut ViewWriter) -> Result<()> {
        let views = Mutex::new(views);
        self.0.iter_mut().try_for_each(|(session, active)| active.write(log, Some(&views), *session, Seq::MAX))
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
        active.write(log, Some(&Mutex::new(&mut *views)), session, Seq::MAX)?;
        active.save(log, views, session)
    }
}

/// Brings the views from `applied` to the end of the log, several sessions at a time. None may be active.
pub fn catch_up(log: &mut Log, views: &mut ViewWriter, applied: Seq) -> Result<()> {
    let behind = if applied < log.head() { log.sessions_after(applied)? } else { Vec::new() };
    let threads =
        std::thread::available_parallelism().map_or(1, usize::from).min(MAX_FOLDING_THREADS).min(behind.len());
    let (log, views, behind) = (Mutex::new(log), Mutex::new(views), Mutex::new(behind.into_iter()));
    let fold = |session| {
        let mut reader = SharedReader::new(&log);
        let mut active = Active::load(&mut reader.lock(), &lock(&views), session, applied);
        active.advance(&mut reader, None, session, applied)?;
        active.advance(&mut reader, Some(&views), session, Seq::MAX)?;
        active.save(&mut reader.lock(), &lock(&views), session)
    };
    let work = || {
        let folded = std::iter::from_fn(|| lock(&behind).next()).try_for_each(fold);
        folded.inspect_err(|_| *lock(&behind) = Default::default())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
