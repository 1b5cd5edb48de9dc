//! The extension and the MCP server in Reasonix.

use serde_json::json;

use crate::agents::Agent::{Claude, Reasonix};
use crate::model::Step::{Call, Say};
use crate::world::*;

#[test]
#[ignore = "needs scripts/test-real"]
fn claude_codes_answer_is_appended_and_nothing_else_changes() {
    let world = World::new();
    world.solve(Claude);
    let system = |request: &crate::model::Request| request.messages()[0].clone();
    let bare = world.ask(Reasonix, "Hello.", &[Say("Hello.")]).remove(0);
    world.install(Reasonix);
    world.home.settings("inject.digest = false");

    // Nothing has been indexed yet: the extension sees to that.
    let mut requests = world.ask(Reasonix, ASKED_AGAIN, &[Reasonix.check(), Say("I see.")]);
    let turn = requests[0].messages().last().unwrap();
    assert_eq!(turn["role"], "user");
    assert!(
        turn["content"]
            .as_str()
            .unwrap()
            .starts_with(&format!("{ASKED_AGAIN}\n\n<deja-recall>\n")),
        "{turn}"
    );
    assert_any(&requests[0].recalled(), &["claude-code:", ANSWERS_WORDS]);
    assert_eq!(system(&requests[0])["role"], "system");
    assert_eq!(system(&requests[0]), system(&bare));

    for prompt in [UNRELATED, ASKED_AGAIN] {
        requests.extend(world.go_on(Reasonix, prompt, &[Say("Well.")]));
        assert_eq!(
            requests.last().unwrap().messages().last().unwrap()["content"],
            prompt
        );
    }
    for pair in requests.windows(2) {
        let [earlier, later] =
            [&pair[0], &pair[1]].map(|request| request.body["messages"].to_string());
        assert!(
            later.starts_with(earlier.trim_end_matches(']')),
            "{earlier}\n{later}"
        );
        assert_eq!(pair[0].body["tools"], pair[1].body["tools"]);
    }
    world.assert_no_feedback("reasonix", &["Hello.", ASKED_AGAIN, UNRELATED, ASKED_AGAIN]);
}

#[test]
#[ignore = "needs scripts/test-real"]
fn the_digest_the_fix_the_file_line_and_an_mcp_answer_reach_the_model() {
    let world = World::new();
    world.solve(Claude);
    world.install(Reasonix);
    let note = format!("{FILE} is read by the pilots");
    world.home.deja(&["remember", "--project", "tides", &note]);
    let script = [
        vec![Reasonix.check()],
        Reasonix.mend(&world),
        vec![Reasonix.search(), Say("Mended.")],
    ];
    let requests = world.ask(Reasonix, UNRELATED, &script.concat());
    assert_any(&requests[0].recalled(), &["claude-code:", CHECK]);
    assert_any(&requests[1].notes(), &["claude-code:", FILE, "port.datum"]);
    assert_any(&requests[3].notes()[1..], &[&note]);
    assert_any(&[requests[4].last()], &["claude-code:", ANSWERS_WORDS]);

    let resumed = world.go_on(Reasonix, "Thank you.", &[Say("Gladly.")]);
    assert_eq!(
        resumed[0].messages().last().unwrap()["content"],
        "Thank you."
    );
    world.assert_no_feedback("reasonix", &[UNRELATED, "Thank you."]);
}

#[test]
#[ignore = "needs scripts/test-real"]
fn the_record_reaches_the_summarizer_and_the_next_turn_through_two_compactions() {
    let world = World::new();
    world.install(Reasonix);
    // So much output that the compaction's payload is externalized.
    let dumps = (1..=4).map(|port| {
        Call(
            "bash",
            json!({ "command": format!("seq {port}00000 {port}03000") }),
        )
    });
    let script: Vec<_> = dumps
        .chain([Reasonix.check(), Say("The test still fails.")])
        .collect();
    world.ask(
        Reasonix,
        "Print the almanac for Dover. Never touch the vendor folder.",
        &script,
    );
    for prompt in ["Tidy your context now.", "Fold it all up once more."] {
        let compress = Call(
            "compress",
            json!({ "direction": "before", "anchor": prompt }),
        );
        let requests = world.go_on(Reasonix, prompt, &[compress, Say("Tidied.")]);
        let guidance = requests
            .iter()
            .find(|request| request.is_aside)
            .unwrap()
            .last();
        assert_any(
            &[guidance],
            &["Additional focus", "<deja-recall>", "vendor folder", CHECK],
        );
        let next = world.go_on(Reasonix, "Carry on.", &[Say("Yes.")]);
        assert_any(
            &[next[0].last()],
            &["Carry on.\n\n<deja-recall>", "vendor folder", CHECK],
        );
    }
}
