//! The hosts that `scripts/test-real --all` adds.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::across::{NOTE, RECORD, assert_sub_agent_is_told, learn, taught};
use crate::agents::Agent::{self, *};
use crate::model::Step::{self, Call, Fill, Say};
use crate::world::*;

/// Fills the context of the session that [`learn`] left, so that the agent compacts it by its next turn.
fn assert_record_follows_compaction(world: &World, agent: Agent, fill: Step) {
    world.go_on(agent, "Say more.", &[fill]);
    let mut requests = world.go_on(agent, "Carry on.", &[Say("Yes.")]);
    requests.extend(world.go_on(agent, "And on.", &[Say("Yes.")]));
    assert_any(&turns(&requests).last().unwrap().recalled(), &RECORD);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_reaches_gemini_cli() {
    learn(Claude, Gemini);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_qwen_code() {
    let world = learn(Claude, Qwen);
    assert_any(
        &world
            .go_on(Qwen, "/compress", &[])
            .last()
            .unwrap()
            .recalled(),
        &RECORD,
    );
    assert_any(
        &turns(&world.go_on(Qwen, "Carry on.", &[Say("Yes.")]))[0].recalled(),
        &RECORD,
    );
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_opencode() {
    let world = learn(Claude, Opencode);
    let requests = world.go_on(Opencode, "Say more.", &[Fill("More.", 99_000)]);
    assert_any(
        &requests
            .iter()
            .rfind(|request| request.is_aside)
            .unwrap()
            .recalled(),
        &RECORD,
    );
    assert_any(
        &turns(&world.go_on(Opencode, "Carry on.", &[Say("Yes.")]))[0].recalled(),
        &RECORD,
    );
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_opencode_2() {
    assert_record_follows_compaction(&learn(Claude, Opencode2), Opencode2, Fill("More.", 99_000));
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_reaches_kilo() {
    learn(Claude, Kilo);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_copilot_cli() {
    // It counts tokens itself.
    let fill = Say("tide water moon ".repeat(45_000).leak());
    assert_record_follows_compaction(&learn(Claude, Copilot), Copilot, fill);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_pi() {
    let world = learn(Claude, Pi);
    let settings = json!({ "compaction": { "keepRecentTokens": 1 } });
    world
        .home
        .write(".pi/agent/settings.json", settings.to_string());
    assert_record_follows_compaction(&world, Pi, Fill("More.", 99_000));
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_reaches_oh_my_pi() {
    learn(Claude, Omp);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_reaches_hermes() {
    learn(Claude, Hermes);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_kimi_with_the_next_prompt() {
    let world = taught(Claude, Kimi);
    // Kimi does not wait for the hooks of its tools, and ends them as it exits.
    let wait_for = |words: &str| {
        let traces = world.home.data().join("state/traces");
        let wait = format!(
            "until grep -rq '{words}' {}; do sleep 0.1; done",
            traces.display()
        );
        vec![Call("Bash", json!({ "command": wait }))]
    };
    let script = [
        vec![Kimi.check()],
        wait_for("port.datum"),
        Kimi.mend(&world),
        wait_for(NOTE),
        vec![Say("Mended.")],
    ];
    let requests = world.ask(Kimi, ASKED_AGAIN, &script.concat());
    assert_any(&requests[0].recalled(), &["claude-code:", CHECK]);
    assert_any(&requests[0].recalled(), &["claude-code:", ANSWERS_WORDS]);
    assert_eq!(requests.last().unwrap().notes(), [""; 0]);

    let notes = world.go_on(Kimi, UNRELATED, &[Say("No.")])[0].notes();
    assert_any(&notes, &["claude-code:", FILE, "port.datum"]);
    assert_any(&notes, &[NOTE]);
    assert_eq!(
        world.go_on(Kimi, UNRELATED, &[Say("No.")])[0].notes(),
        notes
    );
    world.assert_no_feedback("kimi", &[ASKED_AGAIN, UNRELATED, UNRELATED]);

    world.go_on(Kimi, "Say more.", &[Fill("More.", 99_000)]);
    let script = [wait_for(r#""is_record_due":true"#), vec![Say("Yes.")]];
    world.go_on(Kimi, "Carry on.", &script.concat());
    assert_any(
        &world.go_on(Kimi, "And on.", &[Say("Yes.")])[0].recalled(),
        &RECORD,
    );
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn the_digest_the_file_line_and_recall_reach_droid() {
    let world = taught(Claude, Droid);
    let script = [Droid.mend(&world), vec![Say("Mended.")]].concat();
    let requests = world.ask(Droid, UNRELATED, &script);
    let requests = turns(&requests);
    assert_any(&requests[0].recalled(), &["claude-code:", CHECK]);
    assert_any(&requests.last().unwrap().notes(), &[NOTE]);

    // A plain `droid exec` runs no hook on its prompt. The protocol behind its terminal and editors does.
    world.home.settings("inject.digest = false");
    let requests = world
        .model
        .play(&[Say("As before.")], || prompt_droid(&world));
    assert_any(
        &turns(&requests)[0].recalled(),
        &["claude-code:", ANSWERS_WORDS],
    );
    world.assert_no_feedback("droid", &[UNRELATED, ASKED_AGAIN]);
}

/// One turn over JSON-RPC. Gives what Droid printed.
fn prompt_droid(world: &World) -> String {
    let words = "droid exec --input-format stream-jsonrpc --output-format stream-jsonrpc";
    let mut command = world.start(Droid, words);
    let mut droid = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(droid.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let session =
        json!({ "machineId": "tests", "cwd": world.home.path("tides"), "modelId": "custom:mock" });
    let mut printed = String::new();
    for (method, params, end) in [
        ("droid.initialize_session", session, r#""response""#),
        (
            "droid.add_user_message",
            json!({ "text": ASKED_AGAIN }),
            r#""idle""#,
        ),
    ] {
        let request = json!({ "jsonrpc": "2.0", "factoryApiVersion": "1.0.0", "type": "request", "id": method, "method": method, "params": params });
        writeln!(droid.stdin.as_mut().unwrap(), "{request}").unwrap();
        printed.extend(lines.by_ref().take_while(|line| !line.contains(end)));
    }
    drop(droid.stdin.take());
    printed.extend(lines);
    droid.wait().unwrap();
    printed
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_sub_agent_of_copilot_cli_is_told_what_its_parent_was() {
    let task = json!({ "agent_type": "general-purpose", "name": "tester", "description": "Test", "prompt": "Run it." });
    assert_sub_agent_is_told(Copilot, Call("task", task));
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_sub_agent_of_qwen_code_is_told_what_its_parent_was() {
    let task = json!({ "description": "Test", "prompt": "Run it.", "subagent_type": "general-purpose", "run_in_background": false });
    assert_sub_agent_is_told(Qwen, Call("agent", task));
}
