//! Erasing sessions for good.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::model::SessionHash;
use crate::panics::lock;
use crate::pipeline::writer::Writer;
use crate::platform::files;
use crate::query::ViewReader;
use crate::store::damage::Incident;

/// `named` and all that goes with them: sub-agents, and the other copies of a migrated or mirrored
/// session. Each maps to the session that it goes with.
pub fn covered(memory: &ViewReader, named: &[SessionHash]) -> HashMap<SessionHash, SessionHash> {
    let mut covered: HashMap<_, _> = named.iter().map(|session| (*session, *session)).collect();
    let links: Vec<_> = memory
        .all()
        .filter_map(|listed| Some((listed.hash, listed.link?, listed.is_subagent)))
        .collect();
    let mut count = 0;
    while std::mem::replace(&mut count, covered.len()) != covered.len() {
        for &(session, link, is_subagent) in &links {
            if covered.contains_key(&link) {
                covered.insert(session, link);
            }
            // Copies go with each other, so allowing either brings back both.
            if covered.contains_key(&session) && !is_subagent {
                covered.insert(link, session);
            }
        }
    }
    covered
}

impl Writer {
    /// Once the tombstones are on disk the log's copy is unreadable, and the next start would finish the rest.
    pub fn forget(&mut self, sessions: &HashMap<SessionHash, SessionHash>) -> Result<()> {
        self.commit()?;
        self.log.keys().forget(sessions)?;
        self.finish_erasure()
    }

    pub(crate) fn finish_erasure(&mut self) -> Result<()> {
        let unfinished = self
            .log
            .keys()
            .tombstones()
            .filter(|(_, is_erased)| !is_erased);
        let sessions: HashSet<_> = unfinished.map(|(session, _)| session).collect();
        if sessions.is_empty() {
            return Ok(());
        }
        self.known.clear();
        sessions
            .iter()
            .try_for_each(|session| self.folds.discard(*session))?;
        lock(&self.views).erase(&sessions)?;
        lock(&self.views).generation().remove_others()?;
        Incident::all(&self.data)
            .iter()
            .try_for_each(|incident| incident.erase(&sessions))?;
        self.log.remove(&sessions)?;
        files::remove(&self.data.traces())?;
        self.log.keys().mark_erased()
    }
}
