//! Which sessions the views show, find and draw on.

use super::testing::{self, answer, id, project, prompt, requester, views_of};
use super::{Filter, ViewReader, recall, search};
use crate::error::UserError;
use crate::model::{ProjectId, Session, SessionId};
use crate::platform::Environment;
use crate::store::DataDir;

/// Which of these sessions are shown. Each comes with its number of turns.
fn shown(sessions: Vec<(Session, u64)>) -> Vec<bool> {
    let mut indexed = Vec::new();
    for (mut session, turns) in sessions {
        session.counts.talk_bytes = 50 * turns;
        indexed.push((session, vec![prompt("Moor the ferry")]));
    }
    let (whole, directory) = views_of(&indexed);
    let data = DataDir::new(directory.path().to_owned());
    let env = Environment::new(directory.path(), directory.path(), []);
    let mut shown = Vec::new();
    for (session, _) in &indexed {
        let hash = session.id.hashed();
        // A hook's reader has read only one project's sessions, and has to agree.
        let partial = ViewReader::open_for(&data, &env, project().as_str().as_ref()).unwrap();
        assert_eq!(partial.is_shown(hash), whole.is_shown(hash));
        shown.push(whole.is_shown(hash));
    }
    shown
}

fn copy(name: &str) -> Session {
    Session {
        copy_of: Some(id("original")),
        ..testing::session(name, &[])
    }
}

#[test]
fn of_an_agents_own_copies_the_longest_is_shown() {
    let original = || testing::session("original", &[]);
    assert_eq!(shown(vec![(original(), 2), (copy("a"), 2)]), [true, false]);
    assert_eq!(shown(vec![(original(), 2), (copy("a"), 3)]), [false, true]);
    assert_eq!(shown(vec![(copy("a"), 1), (copy("b"), 2)]), [false, true]);
}

#[test]
fn a_copy_and_its_original_may_be_in_different_projects() {
    let moved = |session: Session| Session {
        cwd: Some("/srv/ledger".into()),
        project: Some(ProjectId::new("/srv/ledger")),
        ..session
    };
    let original = || testing::session("original", &[]);
    let copy_here = vec![(moved(original()), 3), (copy("a"), 2)];
    assert_eq!(shown(copy_here), [true, false]);
    let copy_there = vec![(original(), 2), (moved(copy("a")), 3)];
    assert_eq!(shown(copy_there), [false, true]);
}

#[test]
fn another_agents_import_is_shown_only_if_it_went_on() {
    for went_on in [false, true] {
        let import = Session {
            id: SessionId::new("codex", "a"),
            went_on,
            ..copy("a")
        };
        assert_eq!(
            shown(vec![(testing::session("original", &[]), 1), (import, 2)]),
            [true, went_on]
        );
    }
}

#[test]
fn a_session_of_another_project_is_neither_found_nor_named() {
    let foreign = Session {
        project: Some(ProjectId::new("/srv/ledger")),
        ..testing::session("berth-2", &[])
    };
    let (reader, _directory) = views_of(&[
        (testing::session("berth-1", &[]), Vec::new()),
        (foreign, Vec::new()),
    ]);
    assert!(reader.find("berth").unwrap_err().is::<UserError>());
    assert_eq!(
        reader.find_within(Some(&project()), "berth").unwrap().id,
        id("berth-1")
    );
    assert!(
        reader
            .find_within(Some(&project()), "pi:berth-2")
            .unwrap_err()
            .is::<UserError>()
    );
}

#[test]
fn a_retelling_is_found_last_and_never_recalled() {
    const QUESTION: &str = "why did the anchor winch stall?";
    let real = vec![
        prompt("The anchor winch stalls"),
        answer("Its fuse is rated too low."),
    ];
    let retold = vec![answer(
        "Asked why the anchor winch did stall: the anchor winch has a weak fuse.",
    )];
    let observer = Session {
        is_retelling: true,
        ..testing::session("observer", &retold)
    };
    let (reader, _directory) =
        views_of(&[(observer, retold), (testing::session("real", &real), real)]);
    let hits = search::search(&reader, QUESTION, &Filter::default(), 5)
        .unwrap()
        .hits;
    let found: Vec<_> = hits.into_iter().map(|hit| hit.session.id).collect();
    assert_eq!(found, [id("real"), id("observer")]);
    let recalled = recall::for_prompt(
        &reader,
        &requester(&project(), "new"),
        QUESTION,
        &Default::default(),
    );
    assert_eq!(recalled.unwrap().unwrap().sessions, [id("real")]);
}
