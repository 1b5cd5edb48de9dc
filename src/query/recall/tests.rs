//! What depends on the requester or on the layout of the index, which the command line cannot vary.

use super::*;
use crate::model::{Body, Item};
use crate::query::search::search;
use crate::query::testing::{self, id, item, project, requester, views};

const QUESTION: &str = "why did the anchor winch stall?";

fn exchange(prompt: &str, answer: &str) -> Vec<Item> {
    vec![testing::prompt(prompt), testing::answer(answer)]
}

fn winch() -> Vec<Item> {
    exchange("The anchor winch stalls", "Its fuse is rated too low.")
}

/// What the session named "own" is told.
fn ask_about(reader: &ViewReader, prompt: &str) -> Option<Injection> {
    for_prompt(
        reader,
        &requester(&project(), "own"),
        prompt,
        &HashSet::new(),
    )
    .unwrap()
}

fn ask(sessions: &[(&str, Vec<Item>)]) -> Option<Injection> {
    ask_about(&views(sessions).0, QUESTION)
}

#[test]
fn turns_in_the_requesters_context_are_left_out_until_it_compacts() {
    assert_eq!(ask(&[("own", winch())]), None);
    assert_eq!(ask(&[("parent", winch()), ("own", winch())]), None);
    let compacted = [
        winch(),
        vec![item(Body::Compaction(String::new()))],
        exchange("Go on", "Yes"),
    ]
    .concat();
    assert_eq!(ask(&[("own", compacted)]).unwrap().sessions, [id("own")]);
}

#[test]
fn a_reply_to_the_last_answer_gets_no_recall_unless_it_looks_further_back() {
    let own = exchange("Check the deck", "The anchor winch seems to stall.");
    let (reader, _directory) = views(&[("winch", winch()), ("own", own)]);
    assert_eq!(ask_about(&reader, QUESTION), None);
    let injection = ask_about(&reader, "why did the anchor winch stall last time?");
    assert_eq!(injection.unwrap().sessions, [id("winch")]);
}

#[test]
fn a_name_that_the_session_never_used_makes_it_another_subject() {
    let (reader, _directory) = views(&[("winch", winch())]);
    let speaks = |prompt| ask_about(&reader, prompt).is_some();
    assert!(speaks("why did the rusty winch of the anchor stall?"));
    assert!(!speaks("why did the Lewmar winch of the anchor stall?"));
}

#[test]
fn nothing_is_told_twice() {
    let (reader, _directory) = views(&[("winch", winch())]);
    let told = ask_about(&reader, QUESTION)
        .unwrap()
        .keys
        .into_iter()
        .collect();
    let again = for_prompt(&reader, &requester(&project(), "own"), QUESTION, &told);
    assert_eq!(again.unwrap(), None);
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
    assert_eq!(ask(&sessions), None);
    assert_eq!(
        search(&views(&sessions).0, QUESTION, &Filter::default(), 5)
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
        let (reader, _directory) = views(sessions);
        let hits = search(&reader, "winch anchor stal", &Filter::default(), 9)
            .unwrap()
            .hits;
        let hits: Vec<_> = hits
            .into_iter()
            .map(|hit| (hit.session.id, hit.ordinal, hit.snippet))
            .collect();
        (hits, ask_about(&reader, QUESTION))
    });
    assert!(fresh.0.len() == names.len() && fresh.1.is_some());
    assert_eq!(fresh, live);
}
