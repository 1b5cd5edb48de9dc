//! Sessions and views for unit tests, made without a log or an indexer.

use tempfile::TempDir;

use super::materialize;
use super::reader::ViewReader;
use super::requester::Requester;
use super::view::{self, ItemContext, LOOKBACK, SessionContext};
use crate::model::{
    Body, Command, Counts, Edit, Item, Outcome, ProjectId, Role, Session, SessionId, Time, Turn,
};
use crate::store::DataDir;
use crate::store::index::{Document, Generation, Position, SESSION_ORDINAL, Tag, ViewWriter};

const DIRECTORY: &str = "/srv/ferry";

pub fn project() -> ProjectId {
    ProjectId::new(DIRECTORY)
}

pub fn id(name: &str) -> SessionId {
    SessionId::new("pi", name)
}

/// The session with this name, asking in `project`.
pub fn requester<'a>(project: &'a ProjectId, name: &str) -> Requester<'a> {
    Requester {
        project,
        session: Some(id(name).hashed()),
        now: Time(1),
        directory: None,
        branch: None,
    }
}

pub fn item(body: Body) -> Item {
    Item {
        time: Time(1),
        abandoned: false,
        body,
    }
}

pub fn prompt(text: &str) -> Item {
    item(Body::Turn(Turn::new(Role::User, text)))
}

pub fn answer(text: &str) -> Item {
    item(Body::Turn(Turn::new(Role::Assistant, text)))
}

pub fn command(command: &str, exit_code: i32, output: &str) -> Item {
    item(Body::Command(Command {
        outcome: Outcome::Exit(exit_code),
        output: output.into(),
        ..Command::new(command)
    }))
}

pub fn edit(file: &str, old: &str, new: &str) -> Item {
    item(Body::Edit(Edit {
        path: format!("{DIRECTORY}/{file}"),
        old: Some(old.into()),
        new: Some(new.into()),
        outcome: Outcome::Ran,
        ..Edit::default()
    }))
}

pub fn session(name: &str, items: &[Item]) -> Session {
    let count = items.len() as u32;
    let counts = Counts {
        items: count,
        turns: 1,
        talk_bytes: 50 * u64::from(count),
        ..Counts::default()
    };
    Session {
        id: id(name),
        cwd: Some(DIRECTORY.into()),
        project: Some(project()),
        counts,
        ..Session::default()
    }
}

pub fn origin(session: &Session) -> SessionContext {
    SessionContext {
        session: session.id.clone(),
        cwd: session.cwd.clone(),
        project: session.project.clone(),
        is_subagent: session.parent.is_some(),
    }
}

pub fn contexts<'a>(
    origin: &'a SessionContext,
    items: &'a [Item],
) -> impl Iterator<Item = ItemContext<'a>> {
    items.iter().enumerate().map(move |(at, item)| {
        let before = &items[at.saturating_sub(LOOKBACK)..at];
        ItemContext::new(origin, at as u32, before, item, items.get(at + 1))
    })
}

/// All that the views make of a session, by the number of the item.
pub fn documents(session: &Session, items: &[Item]) -> Vec<(u32, Vec<Document>)> {
    let mut documents = vec![(SESSION_ORDINAL, materialize::of_session(session).unwrap())];
    for context in contexts(&origin(session), items) {
        documents.push((context.ordinal, materialize::of_item(&context).unwrap()));
    }
    documents
}

/// Views to which each session is committed in turn. One that is given again is replaced.
pub fn views(sessions: &[(&str, Vec<Item>)]) -> (ViewReader, TempDir) {
    let described: Vec<_> = sessions
        .iter()
        .map(|(name, items)| (session(name, items), items.clone()))
        .collect();
    views_of(&described)
}

/// The same for sessions that a test has described itself.
pub fn views_of(sessions: &[(Session, Vec<Item>)]) -> (ViewReader, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let data = DataDir::new(directory.path().to_owned());
    let position = Position {
        version: view::version(),
        ..Position::default()
    };
    let mut writer =
        ViewWriter::create(Generation::create(&data).unwrap(), position.clone()).unwrap();
    for (session, items) in sessions {
        let hash = session.id.hashed();
        writer.delete(Tag::of_session(hash)).unwrap();
        for (ordinal, documents) in documents(session, items) {
            for document in documents {
                writer.add(hash, ordinal, document).unwrap();
            }
        }
        writer.commit(position.clone()).unwrap();
    }
    writer.rest().unwrap();
    writer.generation().publish().unwrap();
    (ViewReader::open(&data).unwrap(), directory)
}
