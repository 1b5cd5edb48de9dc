//! Export and import.
//!
//! The writer only ever sees an archive in an unnamed or regular file, so no slow pipe or disk of
//! the person's can hold it up. The command moves it from there to wherever it is wanted.

pub mod coverage;
mod import;
pub mod merge;

use std::io::{BufWriter, Read};

use anyhow::{Context, Result};

pub use self::import::Imported;
use super::scrub;
use crate::model::{Event, Seq};
use crate::pipeline::enclosure::{self, Enclosure};
use crate::pipeline::writer::Writer;
use crate::store::archive::{ArchiveError, ArchiveReader, ArchiveWriter, Part};
use crate::store::log::Shape;

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Exported {
    pub sessions: usize,
    pub archive: Enclosure,
}

impl Writer {
    pub fn export(&mut self) -> Result<Exported> {
        let file = enclosure::unnamed_file(&self.data)?;
        let mut archive = ArchiveWriter::new(BufWriter::new(file))?;
        for (session, _) in self.log.keys().tombstones() {
            archive.write(&Part::Forgotten(session))?;
        }
        let sessions = self.log.sessions_after(Seq::default())?;
        for &session in &sessions {
            archive.write(&Part::Session(session))?;
            let mut outlines = self.log.outline(session)?;
            // Whose a session is comes first, so that an import can refuse it before taking any record.
            outlines.sort_by_key(|outline| outline.shape != Shape::Fact);
            for outline in &outlines {
                archive.write(&Part::Event(self.log.read(outline)?))?;
            }
        }
        let file = archive.finish()?.into_inner();
        Ok(Exported {
            sessions: sessions.len(),
            archive: Enclosure::new(file.context("Cannot finish the archive")?)?,
        })
    }
}

/// The events of an archive's current session, masked by today's rules.
struct MaskedEvents<'a, R: Read> {
    archive: &'a mut ArchiveReader<R>,
    scrubber: scrub::Scrubber,
}

impl<'a, R: Read> MaskedEvents<'a, R> {
    fn of(archive: &'a mut ArchiveReader<R>) -> Self {
        Self {
            archive,
            scrubber: scrub::Scrubber::default(),
        }
    }
}

impl<R: Read> Iterator for MaskedEvents<'_, R> {
    type Item = Result<Event, ArchiveError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut next = self.archive.next_event().transpose()?;
        if let Ok(event) = &mut next {
            self.scrubber.mask(event);
        }
        Some(next)
    }
}
