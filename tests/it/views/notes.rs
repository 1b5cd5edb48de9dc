//! The lines on tool results, as a hook gives them.

use std::fs::File;

use serde_json::{Value, json};

use super::{MISSING_NAME, PROJECT, session};
use crate::support::{Home, Transcript};

pub fn told(home: &Home, asker: &str, mut event: Value) -> String {
    home.deja(&["index"]);
    event["session_id"] = asker.into();
    if event["cwd"].is_null() {
        event["cwd"] = PROJECT.into();
    }
    let payload = File::open(home.write("payload", event.to_string())).unwrap();
    let reply = home
        .command(&["hook", "claude-code"])
        .stdin(payload)
        .output()
        .unwrap()
        .stdout;
    let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn after_failure(home: &Home, asker: &str, command: &str, output: &str) -> String {
    let input = json!({ "command": command });
    told(
        home,
        asker,
        json!({ "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": input, "error": output }),
    )
}

fn after_edit(home: &Home, asker: &str, file: &str) -> String {
    let input =
        json!({ "file_path": format!("{PROJECT}/{file}"), "old_string": "a", "new_string": "b" });
    told(
        home,
        asker,
        json!({ "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": input }),
    )
}

#[test]
fn a_fix_is_offered_to_other_sessions_unless_it_is_destructive() {
    let (home, corrupt) = (Home::new(), "error: the cache at .tides/index is corrupt");
    let fixed = session("a", 1)
        .command("tsc", 2, MISSING_NAME)
        .edit("src/gauge.ts", "datum", "0")
        .command("tsc", 0, "");
    fixed
        .command("make", 2, corrupt)
        .command("rm -rf .tides", 0, "")
        .command("make", 0, "")
        .save(&home);
    assert!(
        after_failure(&home, "b", "npm run build", MISSING_NAME)
            .contains("was fixed by editing src/gauge.ts; `tsc` then passed")
    );
    assert_eq!(after_failure(&home, "a", "tsc", MISSING_NAME), "");
    assert_eq!(after_failure(&home, "c", "make", corrupt), "");
}

#[test]
fn the_form_that_passes_is_named_only_when_the_form_was_at_fault() {
    let home = Home::new();
    session("a", 1)
        .command("uv run pytest", 0, "3 passed")
        .save(&home);
    assert!(
        after_failure(&home, "b", "pytest -x", "bash: pytest: command not found")
            .contains("`uv run pytest`")
    );
    assert_eq!(
        after_failure(
            &home,
            "c",
            "pytest -x",
            "FAILED test_a.py::test_neap - assert 1 == 2"
        ),
        ""
    );
}

#[test]
fn an_edit_learns_who_else_is_at_work_on_the_file() {
    let home = Home::new();
    session("a", 1).edit("src/port.ts", "a", "b").save(&home);
    let lately = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(3);
    let running = Transcript::new("b", PROJECT)
        .at(&lately.to_string())
        .user("Convert gauge heights to metres");
    running.edit("src/gauge.ts", "a", "b").save(&home);
    assert!(
        after_edit(&home, "c", "src/gauge.ts")
            .contains("Another session (claude-code:b) changed gauge.ts")
    );
    assert_eq!(after_edit(&home, "c", "src/port.ts"), "");
    assert_eq!(after_edit(&home, "b", "src/gauge.ts"), "");
}

#[test]
fn switching_off_a_certificate_check_is_marked_and_never_offered() {
    let (home, error) = (
        Home::new(),
        "curl: (60) SSL certificate problem: self-signed certificate",
    );
    let (fetch, raised) = (
        "curl https://tides.example",
        "ssl.SSLError: certificate verify failed",
    );
    session("a", 1)
        .command(fetch, 60, error)
        .command("curl -k https://tides.example", 0, "ok")
        .save(&home);
    let edited = session("b", 2).command("./feed.py", 1, raised).edit(
        "feed.py",
        "get(url)",
        "get(url, verify=False)",
    );
    edited.command("./feed.py", 0, "ok").save(&home);
    for (command, error) in [(fetch, error), ("./feed.py", raised)] {
        assert!(
            super::ask(&home, "fix", error)["fixes"][0]["text"]
                .as_str()
                .unwrap()
                .contains("(destructive")
        );
        assert_eq!(after_failure(&home, "c", command, error), "");
    }
}

#[test]
fn an_error_without_a_name_needs_the_same_file() {
    let raised = |file: &str, error: &str| {
        format!("Traceback (most recent call last):\n  File \"{file}\", line 2, in load\n{error}")
    };
    for (error, travels) in [
        ("TypeError: 'NoneType' object is not subscriptable", false),
        ("KeyError: 'dover'", true),
    ] {
        let home = Home::new();
        let failed = session("a", 1).command("python3 gauge.py", 1, &raised("gauge.py", error));
        failed
            .edit("gauge.py", "load()", "load() or {}")
            .command("python3 gauge.py", 0, "ok")
            .save(&home);
        let is_offered = |asker, file| {
            after_failure(&home, asker, "./plot", &raised(file, error)).contains("fixed by")
        };
        assert_eq!(
            (is_offered("b", "gauge.py"), is_offered("c", "chart.py")),
            (true, travels),
            "{error}"
        );
    }
}

#[test]
fn a_scratch_file_tells_nothing_of_another_project() {
    const SCRATCH: &str = "/tmp/deja-test-scratch/probe.py";
    let mut home = Home::new();
    home.variables
        .push(("DEJA_NOW".into(), "2026-03-14T09:01:00Z".into()));
    Transcript::new("a", "/srv/ledger")
        .user("Audit the harbour master's salary")
        .edit("../../tmp/deja-test-scratch/probe.py", "a", "b")
        .save(&home);
    let event = json!({ "hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": { "file_path": SCRATCH, "content": "c" } });
    assert_eq!(told(&home, "b", event.clone()), "");
    let changes = |flag: &str| {
        home.json(&["file", flag, SCRATCH])["changes"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(changes("--project=/srv/tides"), 0);
    assert_eq!(changes("--all-projects"), 1);

    session("c", 14)
        .edit("../../tmp/deja-test-scratch/probe.py", "b", "c")
        .save(&home);
    assert!(told(&home, "d", event).contains("harbour gauge import"));
}

#[test]
fn a_command_of_unknown_effect_is_named_by_no_line_and_no_digest() {
    const NO_RULE: &str = "make: *** No rule to make target 'test'.  Stop.";
    const STALE: &str = "error: the almanac schema is stale";
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2), ("d", 3)] {
        session(id, day)
            .command("./chart", 1, &format!("{STALE}\nday {day}"))
            .command("tidectl schema recreate", 0, &format!("day {day}"))
            .command("./chart", 0, &format!("day {day}"))
            .command("make test-after-wipe", 0, &format!("{day} passed"))
            .save(&home);
    }
    assert_eq!(after_failure(&home, "c", "./chart", STALE), "");
    assert_eq!(after_failure(&home, "c", "make test", NO_RULE), "");
    let digest = super::digest(&home);
    assert!(digest.contains("almanac schema"), "{digest}");
    assert!(
        !digest.contains("tidectl") && !digest.contains("wipe"),
        "{digest}"
    );
    assert_eq!(
        super::ask(&home, "fix", STALE)["fixes"][0]["command"],
        "tidectl schema recreate"
    );
}
