//! What one agent learned reaches another through its hooks.

use crate::agents::Agent::{self, Claude, Codex, Reasonix};
use crate::model::Step::{Fill, Say};
use crate::world::*;

/// `teacher` solves the problem, and `learner` then meets it. Gives the world for going on with that session.
pub fn learn(teacher: Agent, learner: Agent) -> World {
    let world = World::new();
    world.solve(teacher);
    world.install(learner);
    let note = format!("{FILE} is read by the pilots");
    world.home.deja(&["remember", "--project", "tides", &note]);
    world.home.deja(&["index"]);
    let source = format!("{}:", teacher.id());
    let script = [
        vec![learner.check(), learner.check()],
        learner.mend(&world),
        vec![Say("Mended.")],
    ]
    .concat();
    let requests = world.ask(learner, ASKED_AGAIN, &script);
    let requests = turns(&requests);
    assert_any(&requests[0].recalled(), &[&source, CHECK]);
    assert_any(&requests[0].recalled(), &[&source, ANSWERS_WORDS]);
    assert_any(&requests[1].notes(), &[&source, FILE, "port.datum"]);
    assert_eq!(requests[2].notes(), requests[1].notes());
    assert_any(&requests.last().unwrap().notes()[1..], &[&note]);

    let resumed = world.go_on(learner, ASKED_AGAIN, &[Say("As I said.")]);
    assert!(turns(&resumed)[0].recalled().len() <= requests[0].recalled().len());

    // Without the digest, only recall can bring the answer.
    world.home.settings("inject.digest = false");
    let requests = world.ask(
        learner,
        ASKED_AGAIN,
        &[learner.check(), learner.search(), Say("It passes.")],
    );
    assert_any(&turns(&requests)[0].recalled(), &[&source, ANSWERS_WORDS]);
    assert_any(
        &[turns(&requests)[2].text()],
        &[" at=", "Quoted from past sessions"],
    );
    world.assert_no_feedback(learner.id(), &[ASKED_AGAIN; 3]);
    world
        .home
        .settings("inject = { digest = false, recall = false }");
    world
}

/// What the record of the session that [`learn`] leaves has to hold.
pub const RECORD: [&str; 2] = [ASKED_AGAIN, CHECK];

#[test]
#[ignore = "needs scripts/test-real"]
fn a_fix_made_in_reasonix_reaches_claude_code() {
    let world = learn(Reasonix, Claude);
    let summarizer = world.go_on(Claude, "/compact", &[]);
    assert_any(&summarizer.last().unwrap().recalled(), &RECORD);
    assert_any(
        &turns(&world.go_on(Claude, "Carry on.", &[Say("Yes.")]))[0].recalled(),
        &RECORD,
    );
    world.assert_no_feedback(
        "claude-code",
        &[ASKED_AGAIN, ASKED_AGAIN, ASKED_AGAIN, "Carry on."],
    );
}

#[test]
#[ignore = "needs scripts/test-real"]
fn a_fix_made_in_claude_code_reaches_codex() {
    let world = learn(Claude, Codex);
    world.go_on(Codex, "Say more.", &[Fill("More.", 460_000)]);
    assert_any(
        &turns(&world.go_on(Codex, "Carry on.", &[Say("Yes.")]))[0].recalled(),
        &RECORD,
    );
    world.assert_no_feedback(
        "codex",
        &[
            ASKED_AGAIN,
            ASKED_AGAIN,
            ASKED_AGAIN,
            "Say more.",
            "Carry on.",
        ],
    );
}
