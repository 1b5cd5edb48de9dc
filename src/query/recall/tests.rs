//! What depends on the asker or on the layout of the index, which the command line cannot vary.

use super::*;
use crate::model::{Body, Counts, Item, Role, Session, SessionId, Turn};
use crate::query::materialize::{self, Origin, Place};
use crate::query::search::search;
use crate::store::DataDir;
use crate::store::index::{Generation, Position, SESSION_ORDINAL, ViewWriter};

const QUESTION: &str = "why did the anchor winch stall?";

fn project() -> ProjectId {
    ProjectId::new("/srv/ferry")
}

fn id(name: &str) -> SessionId {
    SessionId::new("pi", name)
}

fn item(body: Body) -> Item {
    Item {
        time: Time(1),
        abandoned: false,
        body,
    }
}

fn exchange(prompt: &str, answer: &str) -> Vec<Item> {
    [(Role::User, prompt), (Role::Assistant, answer)]
        .map(|(role, text)| item(Body::Turn(Turn::new(role, text))))
        .into()
}

fn winch() -> Vec<Item> {
    exchange("The anchor winch stalls", "Its fuse is rated too low.")
}

/// Views to which each session is committed in turn. One that is given again is replaced.
fn memory(sessions: &[(&str, Vec<Item>)]) -> (ViewReader, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let data = DataDir::new(directory.path().to_owned());
    let position = Position {
        version: materialize::version(),
        ..Position::default()
    };
    let mut writer =
        ViewWriter::create(Generation::create(&data).unwrap(), position.clone()).unwrap();
    for (name, items) in sessions {
        let origin = Origin {
            session: id(name),
            cwd: None,
            project: Some(project()),
            is_subagent: false,
        };
        let count = items.len() as u32;
        let counts = Counts {
            items: count,
            turns: 1,
            talk_bytes: 50 * u64::from(count),
            ..Counts::default()
        };
        let session = Session {
            id: id(name),
            project: Some(project()),
            counts,
            ..Session::default()
        };
        let mut units = vec![(SESSION_ORDINAL, materialize::of_session(&session).unwrap())];
        for (at, item) in items.iter().enumerate() {
            let place = Place::new(&origin, at as u32, &items[..at], item, items.get(at + 1));
            units.push((place.ordinal, materialize::of_item(&place).unwrap()));
        }
        writer.delete(Tag::of_session(session.id.hashed())).unwrap();
        for (ordinal, documents) in units {
            documents
                .into_iter()
                .for_each(|document| writer.add(session.id.hashed(), ordinal, document).unwrap());
        }
        writer.commit(position.clone()).unwrap();
    }
    writer.rest().unwrap();
    writer.generation().publish().unwrap();
    (ViewReader::open(&data).unwrap(), directory)
}

fn ask(sessions: &[(&str, Vec<Item>)], asker: &Asker) -> Option<Injection> {
    recall(&memory(sessions).0, &project(), QUESTION, asker).unwrap()
}

#[test]
fn turns_in_the_askers_context_are_left_out_until_it_compacts() {
    let asker = Asker {
        session: Some(id("own").hashed()),
        ..Asker::default()
    };
    assert_eq!(ask(&[("own", winch())], &asker), None);
    assert_eq!(ask(&[("parent", winch()), ("own", winch())], &asker), None);
    let compacted = [
        winch(),
        vec![item(Body::Compaction(String::new()))],
        exchange("Go on", "Yes"),
    ]
    .concat();
    assert_eq!(
        ask(&[("own", compacted)], &asker).unwrap().sessions,
        [id("own")]
    );
}

#[test]
fn a_reply_to_the_last_answer_gets_no_recall_unless_it_looks_further_back() {
    let sessions = [
        ("winch", winch()),
        (
            "own",
            exchange("Check the deck", "The anchor winch seems to stall."),
        ),
    ];
    let asker = Asker {
        session: Some(id("own").hashed()),
        ..Asker::default()
    };
    assert_eq!(ask(&sessions, &asker), None);
    let quoted = recall(
        &memory(&sessions).0,
        &project(),
        "why did the anchor winch stall last time?",
        &asker,
    );
    assert_eq!(quoted.unwrap().unwrap().sessions, [id("winch")]);
}

#[test]
fn a_name_that_the_session_never_used_makes_it_another_subject() {
    let (memory, _directory) = memory(&[("winch", winch())]);
    let speaks = |prompt| {
        recall(&memory, &project(), prompt, &Asker::default())
            .unwrap()
            .is_some()
    };
    assert!(speaks("why did the rusty winch of the anchor stall?"));
    assert!(!speaks("why did the Lewmar winch of the anchor stall?"));
}

#[test]
fn nothing_is_told_twice() {
    let sessions = [("winch", winch())];
    let told = ask(&sessions, &Asker::default())
        .unwrap()
        .keys
        .into_iter()
        .collect();
    assert_eq!(
        ask(
            &sessions,
            &Asker {
                session: None,
                told
            }
        ),
        None
    );
}

#[test]
fn rewound_turns_are_found_but_not_recalled() {
    let sessions = [(
        "winch",
        winch()
            .into_iter()
            .map(|item| Item {
                abandoned: true,
                ..item
            })
            .collect(),
    )];
    assert_eq!(ask(&sessions, &Asker::default()), None);
    assert_eq!(
        search(&memory(&sessions).0, QUESTION, &Filter::default(), 5)
            .unwrap()
            .hits
            .len(),
        1
    );
}

#[test]
fn answers_do_not_depend_on_how_the_index_came_about() {
    let names = ["a", "b", "c", "d", "e"];
    let last: Vec<_> = names
        .map(|name| {
            (
                name,
                exchange(
                    &format!("The anchor winch stalls on deck {name}"),
                    "A fuse.",
                ),
            )
        })
        .into();
    let earlier = names.map(|name| {
        (
            name,
            exchange("winch winch stal", &format!("anchors {name}")),
        )
    });
    let live: Vec<_> = earlier
        .into_iter()
        .chain(last.iter().rev().cloned())
        .collect();
    let [fresh, live] = [&last, &live].map(|sessions| {
        let (memory, _directory) = memory(sessions);
        let hits = search(&memory, "winch anchor stal", &Filter::default(), 9)
            .unwrap()
            .hits;
        let hits: Vec<_> = hits
            .into_iter()
            .map(|hit| (hit.session.id, hit.ordinal, hit.snippet))
            .collect();
        (
            hits,
            recall(&memory, &project(), QUESTION, &Asker::default()).unwrap(),
        )
    });
    assert!(fresh.0.len() == names.len() && fresh.1.is_some());
    assert_eq!(fresh, live);
}
