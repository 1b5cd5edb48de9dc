//! What can be asked of the writer. It is the same whether the asker is the writer or its client.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, to_value};

use super::fold::Fold;
use super::indexer::Indexer;
use super::maintenance::forget;
use super::writer::Writer;
use crate::ingest::Scope;
use crate::model::{
    Added, Change, Event, Identity, Item, Placement, ProjectId, Record, Records, SessionHash,
    SessionId, Time, digest,
};
use crate::normalize::Detail;
use crate::query::ViewReader;
use crate::store::log::Damaged;
use crate::{agents, redact};

/// Each variant names what it answers with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// [`super::CaughtUp`].
    Index,
    /// Nothing.
    Replay,
    /// Nothing.
    Forget(Vec<SessionHash>),
    /// The number of sessions that may be indexed again.
    Allow(SessionHash),
    /// The note's [`SessionId`].
    Remember { project: ProjectId, text: String },
    /// The session's [`Item`]s, with tool output and edits whole.
    Unclipped(SessionHash),
    /// The number of sessions. The path is absolute.
    Export(PathBuf),
    /// [`super::Imported`]. The path is absolute.
    Import(PathBuf),
    /// [`super::Verified`].
    Verify,
    /// Nothing.
    SaveScan,
}

impl Indexer {
    /// Damage that a request meets is mended when the writer is next opened, so it is tried once more.
    pub fn handle(&mut self, request: Request) -> Result<Value> {
        self.carry_out(request.clone()).or_else(|error| {
            if error.is::<Damaged>() || self.discard_damaged_views() {
                self.carry_out(request)
            } else {
                Err(error)
            }
        })
    }

    fn carry_out(&mut self, request: Request) -> Result<Value> {
        Ok(match request {
            Request::Index => {
                // Opening the writer finishes whatever a crash cut short.
                self.write(|_| Ok(()))?;
                to_value(self.catch_up(&BTreeSet::from([Scope::Everything]), |_, _| {})?)?
            }
            Request::Replay => self.replay().map(|()| Value::Null)?,
            Request::Forget(named) => {
                self.write(|writer| {
                    writer.forget(&forget::covered(&ViewReader::open(&writer.data)?, &named))
                })?;
                self.recount_directories().map(|()| Value::Null)?
            }
            Request::Allow(session) => {
                self.scan.reset(&self.context.data)?;
                self.write(|writer| writer.log.keys().allow(session))?
                    .into()
            }
            Request::Remember { project, text } => {
                to_value(self.write(|writer| writer.remember(project, &text))?)?
            }
            Request::Export(path) => self.write(|writer| writer.export(&path))?.into(),
            Request::Import(path) => {
                let mut gate = self.gate()?;
                let imported = self.write(|writer| writer.import(&path, &mut gate))?;
                self.recount_directories()?;
                to_value(imported)?
            }
            Request::SaveScan => self.save_scan().map(|()| Value::Null)?,
            Request::Verify => to_value(self.write(Writer::verify)?)?,
            Request::Unclipped(session) => {
                to_value(self.write(|writer| writer.unclipped(session))?)?
            }
        })
    }
}

impl Writer {
    fn remember(&mut self, project: ProjectId, text: &str) -> Result<SessionId> {
        let (written, store) = (
            Time::from(SystemTime::now()),
            agents::NOTES
                .stores
                .first()
                .context("notes have no store")?
                .name,
        );
        let unique = digest(&[format!("{written} {}", self.log.head().0).as_bytes()]);
        let session = SessionId::new(agents::NOTES.id, &format!("note-{:010x}", unique >> 24));
        let identity = Identity {
            cwd: Some(project.to_string()),
            ..Identity::default()
        };
        let placement = Placement {
            session: session.clone(),
            identity,
            project: Some(project),
            ..Placement::default()
        };
        let record = Record {
            json: json!({ "text": redact::text(text) }).to_string(),
            ..Record::default()
        };
        let records = Records {
            added: vec![Added {
                before: None,
                record,
            }],
            ..Records::default()
        };
        let events = [
            Change::Placed(Box::new(placement)),
            Change::Records(records),
        ]
        .map(|change| Event {
            store: store.to_owned(),
            written,
            change,
        });
        self.append(session.hashed(), events.into(), None)?;
        self.commit().map(|()| session)
    }

    fn unclipped(&mut self, session: SessionHash) -> Result<Vec<Item>> {
        let (mut fold, outline) = (Fold::default(), self.log.outline(session)?);
        fold.restart(&mut self.log, &outline, Detail::Whole, |_| Ok(true))?;
        Ok(fold.transcript().items().1.to_vec())
    }
}
