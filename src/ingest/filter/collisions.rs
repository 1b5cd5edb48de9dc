//! Telling apart unrelated sessions with one id, where ids are counters or names that people choose.

use std::collections::HashMap;
use std::path::Path;

use crate::ingest::AgentStorage;
use crate::model::{Session, SessionId, Time};

/// Gives the indexed session with an id.
pub type Lookup = Box<dyn Fn(&SessionId) -> Option<Session> + Send>;

/// Where a session that wants an id, or has it, comes from.
#[derive(Clone)]
pub struct Claimant {
    pub transcript: String,
    pub directory: String,
}

impl Claimant {
    fn is_unrelated_to(&self, transcript: &str, directory: &str) -> bool {
        self.transcript != transcript && self.directory != directory
    }
}

#[derive(Default)]
pub struct IdCollisions {
    indexed: Option<Lookup>,
    /// The sessions that took their ids since `indexed` was made.
    recent: HashMap<SessionId, Claimant>,
}

impl IdCollisions {
    pub fn among(indexed: Lookup) -> Self {
        Self {
            indexed: Some(indexed),
            recent: HashMap::new(),
        }
    }

    pub fn indexed(&self, id: &SessionId) -> Option<Session> {
        self.indexed.as_ref()?(id)
    }

    /// The transcript of the session that has this id.
    pub fn transcript_of(&self, id: &SessionId) -> Option<String> {
        match self.recent.get(id) {
            Some(holder) => Some(holder.transcript.clone()),
            None => Some(self.indexed(id)?.source),
        }
    }

    /// Whether `id` belongs to a session from another directory. It does not if that may be the same
    /// one, moved: its transcript is gone, and it had not ended when the claimant `started`.
    pub fn is_taken(
        &self,
        agent: AgentStorage,
        id: &SessionId,
        claimant: &Claimant,
        started: Option<Time>,
    ) -> bool {
        if let Some(holder) = self.recent.get(id) {
            return claimant.is_unrelated_to(&holder.transcript, &holder.directory);
        }
        let Some(holder) = self.indexed(id) else {
            return false;
        };
        let (Some(store), Some(directory)) = (agent.store(&holder.store), &holder.cwd) else {
            return false;
        };
        // Another machine has the same paths, so only the start tells its session from this one.
        if holder.machine.is_some() {
            let is_apart = |started: Time| (started.0 - holder.started.0).abs() > Time::MINUTE;
            let is_other = claimant.directory != *directory || started.is_some_and(is_apart);
            return store.reuses_ids && is_other;
        }
        let may_have_moved = !Path::new(&holder.source).exists() && started <= Some(holder.updated);
        store.reuses_ids && claimant.is_unrelated_to(&holder.source, directory) && !may_have_moved
    }

    pub fn claim(&mut self, id: SessionId, claimant: Claimant) {
        self.recent.insert(id, claimant);
    }
}
