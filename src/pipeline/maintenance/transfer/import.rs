//! Adding an archive's sessions to the log.

use std::collections::{HashMap, HashSet};
use std::io::Read;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{MaskedEvents, merge};
use crate::ingest::SessionFilter;
use crate::model::{Change, Event, SessionHash};
use crate::pipeline::enclosure::Enclosure;
use crate::pipeline::writer::Writer;
use crate::store::archive::{ArchiveError, ArchiveReader};

/// Numbers of sessions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Imported {
    pub new: usize,
    pub extended: usize,
    pub unchanged: usize,
    /// Forgotten or excluded here.
    pub refused: usize,
}

impl Writer {
    /// `archive` must have passed [`ArchiveReader::check`].
    pub fn import(&mut self, archive: &Enclosure, filter: &mut SessionFilter) -> Result<Imported> {
        if filter.has_exclusions() {
            preview(archive.rewound()?, filter)?;
        }
        let mut archive = ArchiveReader::new(archive.rewound()?)?;
        let forgotten_here = self.forgotten();
        let mut imported = Imported::default();
        let mut changed = HashSet::new();
        while let Some(session) = archive.next_session()? {
            let mut events = MaskedEvents::of(&mut archive).peekable();
            let facts: Vec<Event> = events.peeking_take_while(is_fact).try_collect()?;
            if forgotten_here.contains(&session) || !filter.admits_facts(&facts) {
                imported.refused += 1;
                continue;
            }
            let events = facts.into_iter().map(Ok).chain(events);
            if self.log.outline(session)?.is_empty() {
                for event in events {
                    self.append(session, vec![event?], None)?;
                }
                imported.new += 1;
                changed.insert(session);
            } else if self.merge(session, events.try_collect()?)? {
                imported.extended += 1;
                changed.insert(session);
            } else {
                imported.unchanged += 1;
            }
        }
        // Their sources may hold more or less than the log now does.
        self.log.remove_cursors(&changed)?;
        self.keep_out(&archive.forgotten)?;
        Ok(imported)
    }

    /// An import erases nothing: the archive's tombstones only keep out what is not here. Packs that
    /// wait for their key are here, and so is a key that waits for its packs.
    fn keep_out(&mut self, sessions: &[SessionHash]) -> Result<()> {
        self.commit()?;
        let on_disk = self.log.sessions_on_disk();
        let keys = self.log.keys();
        let mut kept_out = HashMap::new();
        for &session in sessions {
            let is_here = on_disk.contains(&session) || keys.of(session).is_some();
            if !is_here && !keys.is_forgotten(session) {
                kept_out.insert(session, session);
            }
        }
        keys.forget(&kept_out)?;
        self.finish_erasure()
    }

    /// Adds what the log lacks of a session. False if it lacked nothing.
    fn merge(&mut self, session: SessionHash, archived: Vec<Event>) -> Result<bool> {
        let mut logged = Vec::new();
        for outline in self.log.outline(session)? {
            logged.push(self.log.read(&outline)?);
        }
        let lacking = merge::lacking(&logged, &archived)?;
        let has_changed = !lacking.is_empty();
        for event in lacking {
            self.append(session, vec![event], None)?;
        }
        Ok(has_changed)
    }
}

/// Shows the filter where each session ran. A sub-agent that has changed directory is excluded with
/// its parent, which may come after it.
fn preview(archive: impl Read, filter: &mut SessionFilter) -> Result<()> {
    let mut archive = ArchiveReader::new(archive)?;
    while archive.next_session()?.is_some() {
        let mut facts = Vec::new();
        while let Some(event) = archive.next_event()? {
            if !matches!(event.change, Change::Records(_)) {
                facts.push(event);
            }
        }
        filter.admits_facts(&facts);
    }
    Ok(())
}

fn is_fact(event: &Result<Event, ArchiveError>) -> bool {
    event
        .as_ref()
        .is_ok_and(|event| !matches!(event.change, Change::Records(_)))
}
