//! What the person tells deja itself. Each note and mute is logged as a session of one record.

use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::writer::Writer;
use crate::model::{
    Added, Change, Event, Identity, Placement, ProjectId, Record, Records, SessionId, Time, digest,
};
use crate::{agents, redact};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Instruction {
    /// One without a project holds in all of them.
    Note {
        project: Option<ProjectId>,
        text: String,
    },
    Mute {
        id: String,
        is_muted: bool,
    },
}

impl Writer {
    pub(super) fn remember(&mut self, instruction: &Instruction) -> Result<SessionId> {
        let (kind, project, json) = match instruction {
            Instruction::Note { project, text } => (
                "note",
                project.clone(),
                json!({ "text": redact::text(text) }),
            ),
            Instruction::Mute { id, is_muted } => {
                ("mute", None, json!({ "quote": id, "muted": is_muted }))
            }
        };
        let written = Time::from(SystemTime::now());
        let store = agents::NOTES.stores.first();
        let store = store.context("notes have no store")?;
        let unique = digest(&[format!("{written} {}", self.log.head().0).as_bytes()]);
        let session = SessionId::new(agents::NOTES.id, &format!("{kind}-{:010x}", unique >> 24));
        let placement = Placement {
            session: session.clone(),
            identity: Identity {
                cwd: project.as_ref().map(ProjectId::to_string),
                ..Identity::default()
            },
            project,
            ..Placement::default()
        };
        let record = Record {
            json: json.to_string(),
            ..Record::default()
        };
        let records = Records {
            added: vec![Added {
                before: None,
                record,
            }],
            ..Records::default()
        };
        let event = |change| Event {
            store: store.name.to_owned(),
            written,
            change,
        };
        let events = vec![
            event(Change::Placed(Box::new(placement))),
            event(Change::Records(records)),
        ];
        self.append(session.hashed(), events, None)?;
        self.commit()?;
        Ok(session)
    }
}
