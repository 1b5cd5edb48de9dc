//! What one agent learned reaches another through its hooks.

use serde_json::json;

use crate::agents::Agent::{self, Claude, Codex, Reasonix};
use crate::model::Step::{self, Call, Fill, Say};
use crate::world::*;

/// What the person has noted about the broken file.
pub const NOTE: &str = "tides.js is read by the pilots";

/// A world in which `teacher` has solved the problem, and `learner` has deja.
pub fn taught(teacher: Agent, learner: Agent) -> World {
    let world = World::new();
    world.solve(teacher);
    world.install(learner);
    world.home.deja(&["remember", "--project", "tides", NOTE]);
    world.home.deja(&["index"]);
    world
}

/// `teacher` solves the problem, and `learner` then meets it. Gives the world for going on with that session.
pub fn learn(teacher: Agent, learner: Agent) -> World {
    let world = taught(teacher, learner);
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
    assert_any(&requests.last().unwrap().notes()[1..], &[NOTE]);

    // The line has not hidden how the first run ended.
    world.home.deja(&["index"]);
    let listed = world.home.json(&["sessions", "--agent", learner.id()]);
    let session = listed["sessions"][0]["session"].as_str().unwrap();
    let commands = world.home.json(&["show", session])["commands"].take();
    assert_eq!(commands[0]["ok"], false, "{commands}");
    assert_eq!(commands[0]["exit"], commands[1]["exit"]);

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

/// The parent meets the error, and then a sub-agent that `delegate` starts does.
pub fn assert_sub_agent_is_told(agent: Agent, delegate: Step) {
    let world = taught(Claude, agent);
    let script = [
        agent.check(),
        delegate,
        agent.check(),
        Say("It fails."),
        Say("So I hear."),
    ];
    let requests = world.ask(agent, UNRELATED, &script);
    let requests = turns(&requests);
    assert!(
        !requests[3].text().contains(UNRELATED),
        "the sub-agent has a context of its own"
    );
    for request in [requests[1], requests[3]] {
        assert_any(&request.notes(), &[FILE, "port.datum"]);
    }
}

#[test]
#[ignore = "needs scripts/test-real"]
fn a_sub_agent_of_claude_code_is_told_what_its_parent_was() {
    let task = json!({ "description": "Test", "prompt": "Run it.", "subagent_type": "general-purpose", "run_in_background": false });
    assert_sub_agent_is_told(Claude, Call("Agent", task));
}
