//! What a store's reader may ask about earlier reads, the log and the settings.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;

use super::RecordSink;
use super::opening::check;
use crate::ingest::Cursor;
use crate::ingest::filter::Claimant;
use crate::model::Session;
use crate::platform::files::Stat;

impl RecordSink<'_> {
    /// Whether this source has never been read.
    pub fn is_new(&self) -> bool {
        self.cursors.is_empty()
    }

    /// Whether the session with this id has been read from this source.
    pub fn has_read(&self, id: &str) -> bool {
        self.cursor(&self.session_id(id)).is_some()
    }

    /// The parent that the session with this id had when it was last read.
    pub fn parent_of(&self, id: &str) -> Option<String> {
        self.cursor(&self.session_id(id))?.identity.parent.clone()
    }

    /// Whether `other` is the very file that was last read here, renamed.
    pub fn was_renamed_to(&self, other: &Path) -> bool {
        let holds = |cursor: &Cursor| -> io::Result<bool> {
            let mut file = File::open(other)?;
            let inode = Stat::from(&file.metadata()?).inode;
            Ok(check(&mut file, cursor.offset, inode)? == cursor.check)
        };
        self.cursors
            .iter()
            .any(|cursor| holds(cursor).unwrap_or(false))
    }

    /// Whether `path` lies in a directory that the settings exclude.
    pub fn excludes(&self, path: &Path) -> bool {
        self.filter.excludes(&path.to_string_lossy())
    }

    /// Whether the session with this id was found to be excluded, in whichever source.
    pub fn was_excluded(&self, id: &str) -> bool {
        self.filter.was_excluded(&self.session_id(id))
    }

    pub fn is_forgotten(&self, id: &str) -> bool {
        self.filter.is_forgotten(&self.session_id(id))
    }

    /// The session with this id as it was indexed before this pass, from whichever source.
    pub fn indexed(&self, id: &str) -> Option<Session> {
        self.filter.namesakes.indexed(&self.session_id(id))
    }

    /// The transcript of the indexed session with this id, or of the one that [claimed](Self::claim) it.
    pub fn transcript_of(&self, id: &str) -> Option<String> {
        self.filter.namesakes.transcript_of(&self.session_id(id))
    }

    /// Notes that this source holds the session with an id that its reader made up.
    pub fn claim(&mut self, id: &str) {
        let claimant = Claimant {
            transcript: self.path().to_string_lossy().into_owned(),
            directory: String::new(),
        };
        let id = self.session_id(id);
        self.filter.namesakes.claim(id, claimant);
    }

    /// The directories in which sessions are known to have run.
    pub fn known_directories(&self) -> impl Iterator<Item = &str> {
        self.filter.directories()
    }

    /// The hashes of paths that are part of sessions' ids, as far as they were [remembered](Self::remember_path_mark).
    pub fn path_marks(&self) -> &BTreeSet<u32> {
        self.filter.path_marks()
    }

    /// Keeps the hash of a path that is part of a session's id, so that the id can be told after a move.
    pub fn remember_path_mark(&mut self, mark: u32) {
        self.filter.remember_path_mark(mark);
    }
}
