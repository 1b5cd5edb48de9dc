//! Where damage took the event that says whose a session is, the views from before still know.

use anyhow::Result;

use super::scrub::Scrubber;
use crate::model::{Change, Event, Identity, Placement, Session, SessionHash};
use crate::store::DataDir;
use crate::store::damage::Incident;
use crate::store::log::{Log, Shape};

/// Logs a placement for each session that has records and none.
pub fn place(data: &DataDir, log: &mut Log) -> Result<()> {
    for incident in Incident::all(data).iter().rev() {
        for session in incident.sessions().unwrap_or_default() {
            let hash = session.id.hashed();
            if is_orphan(log, hash, &session.store)? {
                let mut event = placed(session);
                Scrubber::default().mask(&mut event);
                log.append(hash, &event)?;
            }
        }
    }
    Ok(())
}

fn is_orphan(log: &mut Log, session: SessionHash, store: &str) -> Result<bool> {
    let outline = log.outline(session)?;
    for fact in outline.iter().filter(|event| event.shape == Shape::Fact) {
        let event = log.read(fact)?;
        if event.store == store && matches!(event.change, Change::Placed(_)) {
            return Ok(false);
        }
    }
    Ok(outline.iter().any(|event| event.has_records_of(store)))
}

fn placed(session: Session) -> Event {
    let identity = Identity {
        cwd: session.cwd,
        title: Some(session.title),
        parent: session.parent.map(|parent| parent.local().to_owned()),
        supersedes: session.supersedes,
        copy_of: session.copy_of,
        ..Identity::default()
    };
    let placement = Placement {
        session: session.id,
        identity,
        project: session.project,
        source: session.source,
        ..Placement::default()
    };
    Event {
        store: session.store,
        written: session.updated,
        change: Change::Placed(Box::new(placement)),
    }
}
