//! Naming a session in kept views. Unlike the live ones they are never rebuilt, so any version of
//! deja may have made them.

use serde::Deserialize;

use crate::model::{ProjectId, Session, SessionId, Time};
use crate::store::decode;
use crate::store::index::Stored;

/// The fields that a [`Session`] starts with in every version.
#[derive(Deserialize)]
struct Start {
    id: SessionId,
    store: String,
    source: String,
    source_gone: bool,
    cwd: Option<String>,
    project: Option<ProjectId>,
}

/// The fields that followed them in the views that went with a log of format 1.
#[derive(Deserialize)]
struct Format1Rest {
    _branch: Option<String>,
    title: String,
    _started_and_updated: (Time, Time),
    parent: Option<SessionId>,
    supersedes: Option<SessionId>,
    copy_of: Option<SessionId>,
    _counts: [u64; 6],
    _skips: Vec<String>,
}

/// As much as can be read of the session that a document describes.
pub fn read(document: &Stored<'_>) -> Option<Session> {
    let session = decode(document.body)
        .ok()
        .or_else(|| of_other_version(document))?;
    (session.id.hashed() == document.session).then_some(session)
}

fn of_other_version(document: &Stored<'_>) -> Option<Session> {
    let config = bincode::config::standard().with_limit::<{ 1 << 20 }>();
    let (start, used): (Start, _) =
        bincode::serde::decode_from_slice(document.body, config).ok()?;
    let mut session = Session {
        id: start.id,
        store: start.store,
        source: start.source,
        source_gone: start.source_gone,
        cwd: start.cwd,
        project: start.project,
        updated: document.time,
        ..Session::default()
    };
    if let Ok(rest) = decode::<Format1Rest>(&document.body[used..]) {
        session.title = rest.title;
        session.parent = rest.parent;
        session.supersedes = rest.supersedes;
        session.copy_of = rest.copy_of;
    }
    Some(session)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::encode;

    fn read_body(id: &SessionId, body: &[u8]) -> Option<Session> {
        read(&Stored {
            session: id.hashed(),
            ordinal: 0,
            time: Time(7),
            body,
        })
    }

    /// If this fails, a field has come in front of those that `forget` needs of older views.
    #[test]
    fn a_later_version_will_find_a_session_by_id_folder_and_age() {
        let session = Session {
            id: SessionId::new("codex", "a1"),
            store: "lines".into(),
            source: "/srv/a1.jsonl".into(),
            cwd: Some("/srv/tides/src".into()),
            project: Some(ProjectId::new("/srv/tides")),
            updated: Time(7),
            ..Session::default()
        };
        let body = encode(&(&session, "a field that is new")).unwrap();
        assert_eq!(read_body(&session.id, &body), Some(session));
    }

    #[test]
    fn a_subagent_in_views_of_format_1_keeps_its_parent() {
        let id = SessionId::new("codex", "a1");
        let parent = Some(SessionId::new("codex", "b2"));
        let none = None::<String>;
        let start = (&id, "lines", "/srv/a1.jsonl", false, &none, &none);
        let counts = (3_u32, 2_u32, 900_u64, 4_u32, 0_u32, 0_u32);
        let links = (&parent, &none, &none);
        let rest = (
            &none,
            "Tides",
            Time(1),
            Time(7),
            links,
            counts,
            vec!["skip"],
        );
        let session = read_body(&id, &encode(&(start, rest)).unwrap()).unwrap();
        assert_eq!((session.title.as_str(), session.parent), ("Tides", parent));
    }
}
