//! What the person has told deja to remember.

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::model::{Item, ProjectId, SessionId, Time};
use crate::platform::zone;
use crate::query::reader::ViewReader;
use crate::query::sessions::Filter;
use crate::{agents, text};

/// How much of a digest notes may take, beside its other lines.
pub const NOTES_BYTES: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub session: SessionId,
    pub time: Time,
    pub text: String,
    /// It holds in every project.
    pub global: bool,
    /// A new session is told of it: it fits beside the newer ones, and is not muted.
    pub in_digest: bool,
}

impl Note {
    pub(super) fn line(&self) -> String {
        let words = text::line(&self.text, NOTES_BYTES);
        format!("{words} ({})", zone::date(self.time))
    }
}

/// The global notes and those of `project`, newest first. Of equal ones only the newest is told.
pub fn notes(reader: &ViewReader, project: Option<&ProjectId>) -> Result<Vec<Note>> {
    let filter = Filter {
        agent: Some(agents::NOTES.id.to_owned()),
        ..Filter::default()
    };
    let mut notes = Vec::new();
    for listed in reader.list(&filter) {
        let global = listed.project_hash() == 0;
        if !global && !project.is_some_and(|project| reader.is_in(project, listed.hash)) {
            continue;
        }
        let item = reader.item(listed.hash, 0)?;
        if let Some(turn) = item.as_ref().and_then(Item::turn) {
            notes.push(Note {
                session: reader.session(listed.hash)?.id,
                time: listed.updated,
                text: turn.text.clone(),
                global,
                in_digest: !reader.is_muted(listed.hash, listed.updated),
            });
        }
    }

    let mut room = NOTES_BYTES;
    let mut told = FxHashSet::default();
    for note in notes.iter_mut().filter(|note| note.in_digest) {
        match room.checked_sub(note.line().len() + "- \n".len()) {
            Some(left) if told.insert(note.text.clone()) => room = left,
            _ => note.in_digest = false,
        }
    }
    Ok(notes)
}
