//! `deja reasonix-ext`.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::*;

const POINTS: [&str; 6] = [
    "input.receive",
    "agent.before_start",
    "tool.after",
    "compaction.prepare",
    "compaction.complete",
    "session.start",
];
/// The longest that Reasonix allows, so that a busy machine misses no deadline.
const TIMEOUT_MS: u64 = 60_000;

struct Reasonix {
    server: Server,
    session: &'static str,
}

fn handshake(home: &Home, intercepts: &[&str]) -> Value {
    json!({
        "protocolVersion": "2",
        "manifest": { "intercepts": intercepts, "capabilities": ["interceptors", "ui"] },
        "session": { "sessionId": "boot-3", "workspaceRoot": home.path("tides"), "generation": 3 },
    })
}

impl Reasonix {
    fn start(home: &Home, session: &'static str) -> Self {
        let mut server = Server::start(home.command(&["reasonix-ext"]));
        server.call("extension/initialize", handshake(home, &POINTS));
        server.notify("extension/initialized", json!({}));
        Self { server, session }
    }

    /// The payload as the extension leaves it.
    fn intercept(&mut self, event: &str, payload: Value) -> Value {
        let params =
            json!({ "event": event, "seq": 1, "payload": payload, "timeoutMillis": TIMEOUT_MS });
        let result = self.server.call("extension/intercept", params)["result"].take();
        if result == json!({ "decision": "continue" }) {
            return payload;
        }
        assert_eq!(
            (&result["decision"], result.as_object().unwrap().len()),
            (&json!("replace"), 2)
        );
        result["replacement"].clone()
    }

    /// What is appended to a prompt.
    fn prompt(&mut self, text: &str) -> String {
        let turn = self.intercept("input.receive", json!({ "text": text }));
        self.intercept(
            "agent.before_start",
            json!({ "model": "mock", "sessionId": self.session }),
        );
        turn["text"]
            .as_str()
            .unwrap()
            .strip_prefix(text)
            .unwrap()
            .to_owned()
    }

    /// What is appended to the check's failure.
    fn fail(&mut self) -> String {
        let after = self.intercept("tool.after", failed_check(FAILURE));
        after["result"]
            .as_str()
            .unwrap()
            .strip_prefix(FAILURE)
            .unwrap()
            .to_owned()
    }

    /// The answer to an intercept whose payload is `bytes`, served in pages under the checksum of `claimed`.
    fn externalized(&mut self, event: &str, bytes: &[u8], claimed: &[u8]) -> Value {
        const PAGE: usize = 256 << 10;
        let sum = hex::encode(Sha256::digest(claimed));
        let content = json!({ "jsonPointer": "/payload", "contentRef": "c1", "totalBytes": bytes.len(), "sha256": sum });
        let params = json!({ "event": event, "payload": null, "timeoutMillis": TIMEOUT_MS, "externalized": [content] });
        let serve = |request: &Value| {
            let offset = request["params"]["offset"].as_u64()? as usize;
            let end = bytes.len().min(offset + PAGE);
            let mut page = json!({ "offset": offset, "dataBase64": BASE64_STANDARD.encode(&bytes[offset..end]) });
            if end < bytes.len() {
                page["nextOffset"] = end.into();
            }
            Some(page)
        };
        self.server.exchange("extension/intercept", params, serve)["result"].take()
    }

    fn published(&self) -> Vec<&Value> {
        let requests = self.server.requests.iter();
        requests
            .filter(|request| request["method"] == "host/ui/publish")
            .map(|request| &request["params"])
            .collect()
    }
}

fn failed_check(output: &str) -> Value {
    json!({ "name": "bash", "arguments": json!({ "command": CHECK }).to_string(), "result": output, "isError": true })
}

#[test]
fn the_handshake_opens_nothing_and_subscribes_only_to_what_the_manifest_offers() {
    let home = Home::new();
    let mut server = Server::start(home.command(&["reasonix-ext"]));
    let answer = server.call(
        "extension/initialize",
        handshake(&home, &["tool.after", "provider.request"]),
    );
    assert_eq!(answer["result"]["subscriptions"], json!(["tool.after"]));
    assert!(!home.data().exists());
    assert_eq!(
        server.call("extension/other", json!({}))["error"]["code"],
        -32601
    );
    assert_eq!(
        server.call("extension/shutdown", json!({}))["result"],
        json!({ "accepted": true })
    );
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn a_session_gets_the_digest_first_and_nothing_twice() {
    let home = home_with_history();
    let mut reasonix = Reasonix::start(&home, "one");
    assert!(reasonix.prompt(UNRELATED).starts_with("\n\n<deja-recall>"));
    assert_eq!(reasonix.prompt(UNRELATED), "");
    let note = reasonix.fail();
    assert!(
        note.starts_with("\n[deja] ") && note.contains("predict.rs") && note.lines().count() == 2,
        "{note}"
    );
    assert_eq!(reasonix.fail(), "");
    assert_eq!(injected(&home), ["digest", "fix"]);

    // `/rewind` forks without a word, and `/new` announces its session.
    reasonix.session = "fork";
    assert_eq!(
        (
            reasonix.prompt(UNRELATED),
            reasonix.prompt(UNRELATED),
            reasonix.fail()
        ),
        Default::default()
    );
    reasonix.session = "two";
    let started =
        json!({ "event": "session.start", "payload": { "sessionPath": "/store/two.jsonl" } });
    reasonix.server.notify("extension/event", started.clone());
    assert!(reasonix.prompt(UNRELATED).contains("<deja-recall>"));
    reasonix.server.notify("extension/event", started);
    assert_eq!(reasonix.prompt(UNRELATED), "");
}

#[test]
fn recall_reads_what_was_typed_and_is_announced_once() {
    let home = home_with_history();
    home.settings("inject.digest = false");
    let mut reasonix = Reasonix::start(&home, "one");
    assert_eq!(
        reasonix.prompt(&format!(
            "<hook-context>\n{QUESTION}\n</hook-context>\n\n{UNRELATED}"
        )),
        ""
    );
    assert!(reasonix.prompt(QUESTION).contains("chart datum offset"));
    assert_eq!(reasonix.prompt(QUESTION), "");
    reasonix.intercept("compaction.complete", json!({ "summary": "Tides." }));
    assert!(reasonix.prompt(QUESTION).contains("chart datum offset"));
    let [notice] = reasonix.published()[..] else {
        panic!("{:?}", reasonix.published())
    };
    assert_eq!(
        (&notice["sessionId"], &notice["generation"]),
        (&json!("boot-3"), &json!(3))
    );
    assert_eq!(
        notice["payload"],
        json!({ "title": "recalled 1 past session" })
    );
}

#[test]
fn a_resumed_session_is_known_by_its_freshly_opened_manifest() {
    let home = home_with_history();
    assert_ne!(Reasonix::start(&home, "one").prompt(QUESTION), "");
    home.write(".reasonix/sessions-v4/one/manifest.json", "{}");
    assert_eq!(Reasonix::start(&home, "one").prompt(QUESTION), "");
}

#[test]
fn a_wrapped_edit_gets_the_file_line() {
    let home = super::home_with_file_rule();
    let edit =
        json!({ "path": "src/predict.rs", "edits": [{ "old_string": "a", "new_string": "b" }] });
    let arguments =
        json!({ "action": "call", "capability_id": "tool:multi_edit", "arguments": edit })
            .to_string();
    let call = json!({ "name": "use_capability", "arguments": arguments, "result": "edited" });
    let after = Reasonix::start(&home, "one").intercept("tool.after", call);
    assert_eq!(after["arguments"], arguments);
    assert!(
        after["result"]
            .as_str()
            .unwrap()
            .starts_with("edited\n[deja] "),
        "{after}"
    );
}

#[test]
fn the_record_joins_the_guidance_and_the_next_turn() {
    let home = home_with_history();
    let mut reasonix = Reasonix::start(&home, "one");
    let recalled = reasonix.prompt(QUESTION);
    let call = json!({ "id": "c", "name": "bash", "arguments": r#"{"command": "make almanac"}"# });
    let messages = json!([
        { "role": "user", "content": format!("Print the almanac for Dover. Never touch the vendor folder.{recalled}") },
        { "role": "assistant", "tool_calls": [call], "of_a_later_version": [1, 2] },
        { "role": "tool", "tool_call_id": "c", "content": format!("error: exit status 2\n{}", "潮 row\n".repeat(60_000)) },
    ]);
    let bytes = json!({ "messages": messages, "guidance": "the ports" })
        .to_string()
        .into_bytes();
    let answer = reasonix.externalized("compaction.prepare", &bytes, &bytes);
    assert!(answer["replacement"]["messages"] == messages);
    let record = answer["replacement"]["guidance"]
        .as_str()
        .unwrap()
        .strip_prefix("the ports\n\n")
        .unwrap();
    assert!(
        record.contains("vendor folder")
            && record.contains("make almanac")
            && !record.contains("Brest"),
        "{record}"
    );
    reasonix.intercept(
        "compaction.complete",
        json!({ "summary": "Nothing of note." }),
    );
    assert_eq!(reasonix.prompt(UNRELATED).trim_start(), record);
    assert_eq!(reasonix.prompt(UNRELATED), "");
}

#[test]
fn a_payload_that_is_damaged_or_never_comes_is_answered_with_continue() {
    let home = home_with_history();
    let mut reasonix = Reasonix::start(&home, "one");
    let proceed = json!({ "decision": "continue" });
    assert_eq!(
        reasonix.externalized(
            "tool.after",
            failed_check(FAILURE).to_string().as_bytes(),
            b"other"
        ),
        proceed
    );
    let content = json!({ "jsonPointer": "/payload", "contentRef": "c1", "totalBytes": 9 });
    let params = json!({ "event": "tool.after", "timeoutMillis": 100, "externalized": [content] });
    assert_eq!(
        reasonix
            .server
            .exchange("extension/intercept", params, |_| None)["result"],
        proceed
    );
    for point in POINTS {
        for payload in [
            json!(null),
            json!(7),
            json!({ "text": [], "name": 1, "messages": "none" }),
        ] {
            assert_eq!(reasonix.intercept(point, payload.clone()), payload);
        }
    }
    assert_eq!(
        reasonix
            .server
            .call("extension/intercept", json!("nonsense"))["result"],
        proceed
    );
    assert_ne!(reasonix.fail(), "");
}

#[test]
fn an_excluded_directory_gets_nothing_not_even_its_own_record() {
    let home = home_with_history();
    home.write("tides/private/plan.txt", "");
    let messages = json!([{ "role": "user", "content": "Print the almanac for Dover." }]);
    let compaction = json!({ "messages": messages, "guidance": "the ports" });
    for (excluded, started_in) in [("~/tides", "tides"), ("~/tides/private", "tides/private")] {
        home.settings(&format!("exclude = ['{excluded}']"));
        let mut command = home.command(&["reasonix-ext"]);
        command.current_dir(home.path(started_in));
        let mut server = Server::start(command);
        server.call("extension/initialize", handshake(&home, &POINTS));
        let mut reasonix = Reasonix {
            server,
            session: "one",
        };
        assert_eq!(
            reasonix.prompt(QUESTION) + &reasonix.fail(),
            "",
            "{excluded}"
        );
        assert_eq!(
            reasonix.intercept("compaction.prepare", compaction.clone()),
            compaction
        );
        reasonix.intercept("compaction.complete", json!({}));
        assert_eq!(reasonix.prompt(QUESTION), "", "{excluded}");
    }
}

#[test]
fn a_line_that_may_be_cut_off_is_said_again() {
    let home = home_with_history();
    let mut reasonix = Reasonix::start(&home, "one");
    let large = "   Compiling harmonics v0.1.0\n".repeat(1200) + FAILURE;
    let after = reasonix.intercept("tool.after", failed_check(&large));
    let added = after["result"]
        .as_str()
        .unwrap()
        .strip_prefix(&large)
        .unwrap();
    assert!(added.contains("predict.rs"), "{added}");
    assert_eq!(reasonix.fail(), added);
    assert_eq!(reasonix.fail(), "");
}

#[test]
fn reasonix_2_gets_the_line_on_a_large_result_with_the_next_one() {
    let home = home_with_history();
    let mut reasonix = Reasonix::start(&home, "one");
    let start = json!({ "event": "session.start", "payload": { "sessionPath": "/state/sessions/one.jsonl" } });
    reasonix.server.notify("extension/event", start);
    let large = failed_check(&("   Compiling harmonics v0.1.0\n".repeat(1200) + FAILURE));
    assert_eq!(reasonix.intercept("tool.after", large.clone()), large);
    let read = json!({ "name": "read_file", "arguments": "{}", "result": "the rest" });
    let after = reasonix.intercept("tool.after", read);
    let result = after["result"].as_str().unwrap();
    assert!(
        result.starts_with("the rest\n[deja] ") && result.contains("predict.rs"),
        "{result}"
    );
    assert_eq!(reasonix.fail(), "");
}

#[test]
fn a_leading_block_that_deja_does_not_know_is_not_the_question() {
    let home = home_with_history();
    home.settings("inject.digest = false");
    let mut reasonix = Reasonix::start(&home, "one");
    let block = |inside: &str| format!("<moon-phase>\n{inside}\n</moon-phase>\n\n");
    assert_eq!(reasonix.prompt(&(block(QUESTION) + UNRELATED)), "");
    let recalled = reasonix.prompt(&(block(&UNRELATED.repeat(40)) + QUESTION));
    assert!(recalled.contains("chart datum offset"), "{recalled}");
}

#[test]
fn broken_settings_or_views_leave_the_turn_alone() {
    let home = home_with_history();
    home.settings("inject = [");
    let mut reasonix = Reasonix::start(&home, "one");
    assert_eq!(
        (reasonix.prompt(QUESTION), reasonix.fail()),
        Default::default()
    );
    // With the lock held, no indexer can mend the views.
    let _lock = pretend_first_index(&home);
    damage_views(&home);
    home.settings("");
    assert_eq!(
        (reasonix.prompt(QUESTION), reasonix.fail()),
        Default::default()
    );
}

#[test]
fn the_first_prompt_sees_a_session_that_nothing_had_indexed() {
    let home = Home::new();
    home.write("tides/.git/HEAD", "");
    Transcript::new("earlier", &project(&home))
        .user(QUESTION)
        .assistant(ANSWER)
        .save(&home);
    assert!(
        Reasonix::start(&home, "one")
            .prompt(QUESTION)
            .contains("chart datum offset")
    );
}

#[test]
fn a_long_first_index_gets_a_status_line() {
    let home = Home::new();
    let _lock = pretend_first_index(&home);
    let status = Reasonix::start(&home, "one").server.read();
    assert_eq!(
        status["params"]["payload"],
        json!({ "label": "building the first index", "progress": 0.4 })
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_running_extension_lets_go_of_a_forgotten_session() {
    let home = home_with_history();
    let mut reasonix = Reasonix::start(&home, "one");
    assert!(reasonix.prompt(QUESTION).contains(EARLIER));
    home.deja(&["forget", EARLIER, "--yes"]);
    let maps = format!("/proc/{}/maps", reasonix.server.child.id());
    crate::support::eventually("no removed index file is still mapped", || {
        !std::fs::read_to_string(&maps)
            .unwrap()
            .lines()
            .any(|line| line.contains("/views/") && line.ends_with("(deleted)"))
    });
    assert_eq!(reasonix.prompt(QUESTION), "");
}
