//! The real agents resume what `deja resume --put-back` writes.

use std::fs;

use serde_json::{Value, json};

use crate::agents::Agent::{self, Claude, Codex, Reasonix};
use crate::model::Step::Say;
use crate::support::files;
use crate::world::*;

const NEXT: &str = "And what about Cherbourg?";
const REPLY: &str = "Cherbourg has a datum too.";

/// A session with a fix in it, and a credential, whose mask is shorter than its value.
fn session_in(world: &World, agent: Agent) -> String {
    world.solve(agent);
    let prompt = format!("Publish it with ghp_{}", "aB37Kq2Zx".repeat(4));
    world.go_on(agent, &prompt, &[Say("It is published.")]);
    let [session] = &world.home.sessions()[..] else {
        panic!("expected one session")
    };
    session.clone()
}

/// Adds a record with a body that deja does not keep to the only transcript below `folder`.
/// `record` is given the last one that has the field `after`.
fn add_sealed(world: &World, folder: &str, after: &str, record: impl Fn(Value, String) -> Value) {
    let mut transcripts = files(&world.home.path(folder));
    transcripts.retain(|file| file.extension().is_some_and(|it| it == "jsonl"));
    let text = fs::read_to_string(&transcripts[0]).unwrap();
    let mut records = text
        .lines()
        .rev()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let last = records.find(|record| record.get(after).is_some()).unwrap();
    let added = record(last, "EqQBCkYIBxgCKkB".repeat(80));
    fs::write(&transcripts[0], format!("{text}{added}\n")).unwrap();
}

/// Deletes `folder`, puts the session back, and resumes it with `words` in place of the start of
/// deja's command, which would open the agent's screen.
fn assert_resumes(world: &World, agent: Agent, session: &str, folder: &str, words: &str) {
    let mut expected = world.home.turns(session);
    let sessions = world.home.sessions();
    fs::remove_dir_all(world.home.path(folder)).unwrap();
    let answer = world.home.json(&["resume", "--put-back", session]);
    assert_eq!(world.home.turns(session), expected);

    let id = answer["command"].as_array().unwrap().last().unwrap();
    let mut command = world.start(agent, words);
    command.args([id.as_str().unwrap(), NEXT]);
    let requests = world.model.play(&[Say(REPLY)], || world.finish(command));
    let request = turns(&requests)[0];
    assert_any(
        &[request.text()],
        &[
            QUESTION,
            CURE,
            ANSWER,
            "[redacted:github-token]",
            "It is published.",
            NEXT,
        ],
    );
    let body = request.body.to_string();
    assert!(
        !body.contains("[binary:") && !body.contains("ghp_"),
        "{body}"
    );

    expected.extend([NEXT.into(), REPLY.into()]);
    assert_eq!(world.home.turns(session), expected);
    assert_eq!(world.home.sessions(), sessions);
}

#[test]
#[ignore = "needs scripts/test-real"]
fn reasonix_resumes_a_transcript_that_was_put_back() {
    let world = World::new();
    let session = session_in(&world, Reasonix);
    assert_resumes(
        &world,
        Reasonix,
        &session,
        ".reasonix/projects",
        "reasonix run --resume",
    );
}

#[test]
#[ignore = "needs scripts/test-real"]
fn claude_code_resumes_a_transcript_that_was_put_back() {
    let world = World::new();
    let session = session_in(&world, Claude);
    add_sealed(&world, ".claude/projects", "uuid", |last, signature| {
        let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": signature });
        json!({
            "type": "assistant", "uuid": "7d0c2f0e-0000-4000-8000-000000000001", "parentUuid": last["uuid"],
            "sessionId": last["sessionId"], "cwd": last["cwd"], "timestamp": last["timestamp"], "isSidechain": false,
            "message": { "id": "msg_thought", "type": "message", "role": "assistant", "content": [thinking] },
        })
    });
    world.go_on(Claude, "Thanks.", &[Say("You are welcome.")]);
    assert_resumes(
        &world,
        Claude,
        &session,
        ".claude/projects",
        "claude -p --resume",
    );
}

fn codex_session(world: &World) -> String {
    let session = session_in(world, Codex);
    add_sealed(world, ".codex/sessions", "ordinal", |last, body| {
        json!({
            "timestamp": last["timestamp"], "ordinal": last["ordinal"].as_u64().unwrap() + 1, "type": "response_item",
            "payload": { "type": "reasoning", "summary": [], "encrypted_content": body },
        })
    });
    world.go_on(Codex, "Thanks.", &[Say("You are welcome.")]);
    session
}

#[test]
#[ignore = "needs scripts/test-real"]
fn codex_resumes_a_transcript_that_was_put_back() {
    let world = World::new();
    let session = codex_session(&world);
    assert_resumes(
        &world,
        Codex,
        &session,
        ".codex/sessions",
        "codex exec resume",
    );
}

#[test]
#[ignore = "needs scripts/test-real"]
fn codex_resumes_a_fork_whose_origin_was_deleted_too() {
    let world = World::new();
    let origin = codex_session(&world);
    let mut command = world.start(Codex, "codex exec fork");
    command.args([origin.trim_start_matches("codex:"), "Try it another way."]);
    world
        .model
        .play(&[Say("Here is another way.")], || world.finish(command));
    let fork = world.home.sessions().into_iter().find(|it| *it != origin);
    assert_resumes(
        &world,
        Codex,
        &fork.unwrap(),
        ".codex/sessions",
        "codex exec resume",
    );
}
