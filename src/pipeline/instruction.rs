//! What the person tells deja itself. Each note, mute and correction is logged as a session of one record.

use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::writer::Writer;
use crate::model::{
    Added, Change, Event, Identity, Placement, Record, Records, SessionId, Site, Time, digest,
};
use crate::query::projects::Correction;
use crate::{agents, redact};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Instruction {
    /// One without a site holds in all of them.
    Note {
        site: Option<Box<Site>>,
        text: String,
    },
    Mute {
        id: String,
        is_muted: bool,
    },
    Correction(Correction),
}

impl Writer {
    pub(super) fn remember(&mut self, instruction: &Instruction) -> Result<SessionId> {
        let (kind, site, json) = match instruction {
            Instruction::Note { site, text } => {
                ("note", site.clone(), json!({ "text": redact::text(text) }))
            }
            Instruction::Mute { id, is_muted } => {
                ("mute", None, json!({ "quote": id, "muted": is_muted }))
            }
            Instruction::Correction(correction) => {
                let action = correction.action.name();
                let json = json!({ "correction": action, "projects": correction.anchors() });
                (action, None, json)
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
                cwd: site.as_ref().map(|site| site.directory.clone()),
                ..Identity::default()
            },
            project: site.as_ref().map(|site| site.project.clone()),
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
        let mut events = vec![event(Change::Placed(Box::new(placement)))];
        events.extend(site.map(|site| event(Change::Seen(site))));
        events.push(event(Change::Records(records)));
        self.append(session.hashed(), events, None)?;
        self.commit()?;
        Ok(session)
    }
}
