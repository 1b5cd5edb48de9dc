//! Where damage took the event that says whose a session is, the views from before still know.

use anyhow::Result;

use crate::model::{Change, Event, Identity, Placement, Session};
use crate::query::ViewReader;
use crate::store::DataDir;
use crate::store::damage::Incident;
use crate::store::log::{Log, Shape};

pub fn place(data: &DataDir, log: &mut Log) -> Result<()> {
    let before = Incident::all(data)
        .pop()
        .and_then(|incident| ViewReader::open(&incident.0).ok()?.load_all().ok());
    for session in before.into_iter().flatten() {
        let Session {
            id,
            store,
            source,
            cwd,
            project,
            title,
            parent,
            supersedes,
            copy_of,
            updated,
            ..
        } = session;
        let hash = id.hashed();
        if log
            .outline(hash)?
            .first()
            .is_some_and(|first| first.shape != Shape::Fact)
        {
            let parent = parent.map(|parent| parent.local().to_owned());
            let identity = Identity {
                cwd,
                title: Some(title),
                parent,
                supersedes,
                copy_of,
                ..Identity::default()
            };
            let placement = Placement {
                session: id,
                identity,
                project,
                source,
                sidecars: Vec::new(),
            };
            log.append(
                hash,
                &Event {
                    store,
                    written: updated,
                    change: Change::Placed(Box::new(placement)),
                },
            )?;
        }
    }
    Ok(())
}
