//! `deja mcp` under the official MCP client.

use serde_json::{Value, json};

use crate::agents::Agent::Claude;
use crate::support::DEJA;
use crate::world::*;

#[test]
#[ignore = "needs scripts/test-real"]
fn the_official_client_lists_and_calls_every_tool() {
    let world = World::new();
    world.solve(Claude);
    let [session] = &world.home.sessions()[..] else {
        panic!("expected one session")
    };
    let arguments = json!({
        "search": { "query": "datum offset" },
        "sessions": { "since": "1d" },
        "read": { "session": session },
        "fix": { "error": "error: 'chartDatum is not defined'" },
        "how": { "words": "test" },
        "file": { "path": FILE },
        "digest": {},
    });
    let mut node = world.command("node");
    node.env("NODE_PATH", installed().join("node_modules"));
    node.args([
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/client.cjs"),
        DEJA,
        &arguments.to_string(),
    ]);
    let answers: Value = serde_json::from_str(&world.finish(node)).unwrap();
    let expected = [
        ("search", ANSWERS_WORDS),
        ("sessions", QUESTION),
        ("read", ANSWER),
        ("fix", FILE),
        ("how", CHECK),
        ("file", "Brest"),
        ("digest", CHECK),
    ];
    assert_eq!(answers.as_object().unwrap().len(), expected.len());
    for (tool, words) in expected {
        assert_eq!(answers[tool]["isError"], false, "{tool}");
        assert_any(
            &[answers[tool]["content"][0]["text"]
                .as_str()
                .unwrap()
                .to_owned()],
            &["<deja-recall>", words],
        );
    }
}
