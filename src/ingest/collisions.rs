//! Telling apart unrelated sessions with one id, where ids are counters or names that people choose.

use std::collections::HashMap;
use std::path::Path;

use crate::agents;
use crate::model::{Session, SessionId, Time};

/// Gives the indexed session with an id.
pub type Lookup = Box<dyn Fn(&SessionId) -> Option<Session> + Send>;

#[derive(Default)]
pub struct IdCollisions {
    indexed: Option<Lookup>,
    /// The transcript and directory of each session that took its id since `indexed` was made.
    recent: HashMap<SessionId, (String, String)>,
}

impl IdCollisions {
    pub fn among(indexed: Lookup) -> Self {
        Self {
            indexed: Some(indexed),
            recent: HashMap::new(),
        }
    }

    pub fn is_indexed(&self, id: &SessionId) -> bool {
        self.indexed(id).is_some()
    }

    /// Takes `id` for a session. False if it belongs to one from another directory, unless that may
    /// be the same one, moved: its transcript is gone, and it had not ended when this one `started`.
    pub fn claim(
        &mut self,
        id: &SessionId,
        transcript: &str,
        directory: &str,
        started: Option<Time>,
    ) -> bool {
        let is_elsewhere = |its_transcript: &str, its_directory: &str| {
            its_transcript != transcript && its_directory != directory
        };
        let is_taken = match self.recent.get(id) {
            Some((its_transcript, its_directory)) => is_elsewhere(its_transcript, its_directory),
            None => self.indexed(id).is_some_and(|holder| {
                let store = agents::agent(id.agent()).and_then(|agent| agent.store(&holder.store));
                store.is_some_and(|store| store.reuses_ids)
                    && holder
                        .cwd
                        .is_some_and(|its_directory| is_elsewhere(&holder.source, &its_directory))
                    && (Path::new(&holder.source).exists() || started > Some(holder.updated))
            }),
        };
        if !is_taken {
            self.recent
                .insert(id.clone(), (transcript.to_owned(), directory.to_owned()));
        }
        !is_taken
    }

    fn indexed(&self, id: &SessionId) -> Option<Session> {
        self.indexed.as_ref()?(id)
    }
}
