//! Telling apart unrelated sessions with one id, where ids are counters or names that people choose.

use std::collections::HashMap;
use std::path::Path;

use crate::model::{Session, SessionId};

/// Gives the indexed session with an id.
pub type Lookup = Box<dyn Fn(&SessionId) -> Option<Session> + Send>;

#[derive(Default)]
pub struct Namesakes {
    indexed: Option<Lookup>,
    /// The transcript and directory of each session that took its id since `indexed` was made.
    recent: HashMap<SessionId, (String, String)>,
}

impl Namesakes {
    pub fn among(indexed: Lookup) -> Self {
        Self { indexed: Some(indexed), recent: HashMap::new() }
    }

    /// Takes `id` for a session. False if it belongs to one from another directory, whose transcript
    /// is still there: one that is gone may merely have moved.
    pub fn claim(&mut self, id: &SessionId, transcript: &str, directory: &str) -> bool {
        let indexed = || self.indexed.as_ref()?(id).and_then(|session| Some((session.source, session.cwd?)));
        let is_taken = self.recent.get(id).cloned().or_else(indexed).is_some_and(|(its_transcript, its_directory)| {
            its_transcript != transcript && its_directory != directory && Path::new(&its_transcript).exists()
        });
        if !is_taken {
            self.recent.insert(id.clone(), (transcript.to_owned(), directory.to_owned()));
        }
        !is_taken
    }
}
