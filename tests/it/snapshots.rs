//! What the commands print for one small history, with their exit codes.
//!
//! After a change that is meant, `INSTA_UPDATE=always cargo test --test it snapshots` rewrites the
//! files in `snapshots/`.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Home, Transcript};

const PROJECT: &str = "/srv/tides";
const TYPE_ERROR: &str = "src/gauge.ts(3,9): error TS2304: Cannot find name 'datum'.";
const QUESTION: &str = "why is the harbour forecast an hour late in summer?";

/// Three sessions of one project, and one of another.
fn history() -> Home {
    let mut home = Home::new();
    home.variables
        .push(("DEJA_NOW".into(), "2026-03-20T09:00:00Z".into()));
    home.settings("background = false");
    Transcript::new("forecast", PROJECT)
        .at("2026-03-10T09:00:00Z")
        .user("The harbour forecast is an hour late in summer. Never round the harmonic phases.")
        .command(
            "npm test",
            1,
            "FAIL src/phase.test.ts\nAssertionError: expected peak 12 to equal 11",
        )
        .edit("src/phase.ts", "toLocal(phase)", "toUtc(phase)")
        .command("npm test", 0, "Tests: 12 passed, 12 total")
        .assistant(
            "The root cause of the late harbour forecast is that phases were read as summer time. \
             We decided to store all phases in UTC.",
        )
        .save(&home);
    Transcript::new("gauge", PROJECT)
        .at("2026-03-12T14:00:00Z")
        .user("Show the gauge height above the port's datum")
        .command("npm run typecheck", 2, TYPE_ERROR)
        .edit("src/gauge.ts", "height - datum", "height - port.datum")
        .command("npm run typecheck", 0, "")
        .command("npm test", 0, "Tests: 13 passed, 13 total")
        .assistant("The gauge now shows the height above the port's datum.")
        .save(&home);
    Transcript::new("deploy", PROJECT)
        .at("2026-03-14T08:30:00Z")
        .user("Deploy the tide tables with DB_PASSWORD=vH3kq9ZpL2xw7Rt4")
        .command(
            "make deploy",
            2,
            "make: *** No rule to make target 'deploy'.  Stop.",
        )
        .command("npm run deploy", 0, "Uploaded 4 tables")
        .assistant("The tide tables are deployed. The charts are still to do.")
        .save(&home);
    Transcript::new("bread", "/srv/bakery")
        .at("2026-03-11T07:00:00Z")
        .user("Why is the bread delivery late?")
        .assistant("The van's route was planned without the ferry.")
        .save(&home);
    home.deja(&["index"]);
    home
}

/// Each call as a terminal would show it. A call's words are separated by spaces.
fn shown(home: &Home, calls: &[&str]) -> String {
    let mut screen = String::new();
    for call in calls {
        let arguments: Vec<_> = call.split(' ').collect();
        let ran = home.run(&arguments);
        screen += &format!("$ deja {call}\n{}", ran.stdout);
        for line in ran.stderr.lines() {
            screen += &format!("[stderr] {line}\n");
        }
        screen += &format!("[exit {}]\n\n", ran.code.unwrap());
    }
    screen.replace(home.root().to_str().unwrap(), "[home]")
}

/// What `deja hook` answers to one event of a new session.
fn hook(home: &Home, mut event: Value) -> String {
    event["session_id"] = "new".into();
    event["cwd"] = PROJECT.into();
    let mut command = home.command(&["hook", "claude-code"]);
    let mut process = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    write!(process.stdin.take().unwrap(), "{event}").unwrap();
    let answer = process.wait_with_output().unwrap().stdout;
    format!(
        "{}\n{}\n",
        event["hook_event_name"],
        String::from_utf8(answer).unwrap()
    )
}

#[test]
fn searching() {
    let calls = [
        "search late",
        "search --json --project /srv/tides late",
        "search --since 2026-03-12 tide",
        "harbuor forecast",
        "search zeppelin",
    ];
    insta::assert_snapshot!(shown(&history(), &calls));
}

#[test]
fn browsing() {
    let calls = [
        "sessions",
        "sessions --json --limit 1",
        "show forecast",
        "show --json gauge",
        "show --markdown deploy",
        "resume --print gauge",
        "handoff gauge",
        "restore /srv/tides/src/gauge.ts",
    ];
    insta::assert_snapshot!(shown(&history(), &calls));
}

#[test]
fn views() {
    let recall = format!("recall --project /srv/tides {QUESTION}");
    let calls = [
        &recall,
        "recall --json --project /srv/tides continue",
        "digest --project /srv/tides",
        "fix --project /srv/tides -- Cannot find name 'datum'",
        "fix --json --project /srv/tides -- Cannot find name 'datum'",
        "how --project /srv/tides",
        "how --json --project /srv/tides deploy",
        "file --project /srv/tides src/gauge.ts",
        "file --json --project /srv/tides src/phase.ts",
        "rules --project /srv/tides",
        "record forecast",
    ];
    insta::assert_snapshot!(shown(&history(), &calls));
}

#[test]
fn keeping_the_history() {
    let calls = [
        "index",
        "export history.deja",
        "forget --dry-run --project /srv/tides",
        "forget --yes bread",
        "import history.deja",
        "forget --allow claude-code:bread",
        "replay",
        "stop",
    ];
    insta::assert_snapshot!(shown(&history(), &calls));
}

#[test]
fn mistakes() {
    let calls = [
        "show nosuch",
        "serach late",
        "search --since soon late",
        "search --agent nobody late",
        "forget gauge",
        "import nothing.deja",
        "install nobody",
    ];
    insta::assert_snapshot!(shown(&history(), &calls));
}

#[test]
fn hooks() {
    let home = history();
    let events = [
        json!({ "hook_event_name": "SessionStart", "source": "startup" }),
        json!({ "hook_event_name": "UserPromptSubmit", "prompt": QUESTION }),
        json!({
            "hook_event_name": "PostToolUseFailure", "tool_name": "Bash",
            "tool_input": { "command": "npm run typecheck" },
            "error": format!("Exit code 2\n{TYPE_ERROR}"),
        }),
        json!({
            "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_response": {},
            "tool_input": {
                "file_path": "/srv/tides/src/phase.ts",
                "old_string": "toUtc(phase)", "new_string": "toLocal(phase)",
            },
        }),
    ];
    insta::assert_snapshot!(events.map(|event| hook(&home, event)).concat());
}
