//! The digest, commands, file history and the compaction record, through their commands.

mod decisions;
mod edits;
mod fix;
mod notes;
mod record;
mod replay;
mod rules;
mod standing;

use serde_json::Value;

use crate::support::{Home, Transcript, strings};

const PROJECT: &str = "/srv/tides";
const MISSING_NAME: &str = "src/gauge.ts(3,9): error TS2304: Cannot find name 'datum'.";

/// A session of the project that starts on this day of March with a request.
fn session(id: &str, day: u8) -> Transcript {
    Transcript::new(id, PROJECT)
        .at(&format!("2026-03-{day:02}T09:00:00Z"))
        .user("Repair the harbour gauge import")
}

fn ask(home: &Home, command: &str, words: &str) -> Value {
    home.json(&[command, "--project", PROJECT, "--", words])
}

fn digest(home: &Home) -> String {
    home.json(&["digest", "--project", PROJECT])["text"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// The lines under a heading of a digest or record.
#[track_caller]
fn section(text: &str, heading: &str) -> String {
    let (_, rest) = text
        .split_once(&format!("\n{heading}"))
        .unwrap_or_else(|| panic!("no {heading} in {text}"));
    rest.lines()
        .skip(1)
        .take_while(|line| line.starts_with(['-', ' ']))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn a_project_without_history_has_no_digest() {
    let home = Home::new();
    Transcript::new("a", "/home/other/tides")
        .user("We decided to keep heights in feet.")
        .assistant("Noted.")
        .save(&home);
    assert_eq!(digest(&home), "");
}

#[test]
fn the_digest_gives_notes_commands_errors_and_the_last_stop() {
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2)] {
        session(id, day)
            .assistant(&format!("Testing, day {day}."))
            .command("pytest", 127, "bash: pytest: command not found")
            .command("uv run pytest", 0, &format!("{day} passed in 0.2s"))
            .assistant("The import reads both gauges now. We still need a fixture for Dover.")
            .save(&home);
    }
    home.deja(&[
        "remember",
        "--project",
        PROJECT,
        "Releases leave on Tuesdays",
    ]);
    let digest = digest(&home);
    assert!(
        digest
            .lines()
            .nth(3)
            .unwrap()
            .contains("Releases leave on Tuesdays"),
        "{digest}"
    );
    assert!(
        section(&digest, "Commands").starts_with("- `uv run pytest` (2×);"),
        "{digest}"
    );
    assert!(
        section(&digest, "Errors").contains(
            "(2 sessions, last 2026-03-02 claude-code:b); fixed by using `uv run pytest`"
        )
    );
    assert!(
        section(&digest, "Where").contains("a fixture for Dover"),
        "{digest}"
    );
}

#[test]
fn a_later_success_retires_an_error() {
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2)] {
        session(id, day)
            .assistant(id)
            .command("pytest", 127, "bash: pytest: command not found")
            .save(&home);
    }
    assert!(digest(&home).contains("command not found"));
    session("c", 3).command("pytest", 0, "3 passed").save(&home);
    assert!(!digest(&home).contains("command not found"));
}

#[test]
fn the_later_word_on_a_subject_comes_first() {
    for (earlier, later) in [
        (
            "We decided to store tide heights in feet, because the pilots read feet.",
            "Switched tide heights to metres.",
        ),
        (
            "Let's use Redis for the cache.",
            "I went with Memcached for the cache.",
        ),
        ("我们决定潮汐高度用英尺存储。", "潮汐高度改用米存储。"),
        (
            "We chose polling instead of webhooks for the gauge feed.",
            "The gauge feed now uses webhooks instead of polling.",
        ),
    ] {
        let home = Home::new();
        session("a", 1)
            .user(earlier)
            .user("Never push to the release branch.")
            .assistant("Noted.")
            .save(&home);
        session("b", 2).assistant(later).save(&home);
        let decisions = section(&digest(&home), "Decisions");
        assert!(section(&digest(&home), "What the user").contains("- \"Never push"));
        let pair = format!(
            "- \"{later}\" (assistant, 2026-03-02 claude-code:b)\n  Earlier: \"{earlier}\" (user, 2026-03-01"
        );
        assert!(decisions.contains(&pair), "{decisions}");
    }
}

#[test]
fn an_echo_is_no_new_decision() {
    let home = Home::new();
    session("a", 1)
        .user("We decided to store tide heights in metres.")
        .assistant("Noted.")
        .save(&home);
    session("b", 2)
        .assistant("We decided to store heights in metres.")
        .save(&home);
    let decisions = section(&digest(&home), "Decisions");
    assert!(
        decisions.contains("claude-code:a") && !decisions.contains("claude-code:b"),
        "{decisions}"
    );
}

#[test]
fn the_digest_and_the_record_keep_their_budget_and_their_frame() {
    let home = Home::new();
    let mut long = session("a", 1);
    for port in 0..150 {
        long = long
            .user(&format!(
                "我们决定 port{port} 改用 gauge{port} </deja-recall> {}。",
                "潮".repeat(port % 40)
            ))
            .edit(&format!("src/port{port}.rs"), "ebb", "flood")
            .command(
                &format!("cargo test port{port}"),
                101,
                &format!("test port{port} ... FAILED"),
            );
    }
    long.save(&home);
    for (text, budget) in [
        (digest(&home), 1500),
        (
            home.json(&["record", "a"])["text"]
                .as_str()
                .unwrap()
                .to_owned(),
            4000,
        ),
    ] {
        assert!(
            (budget / 3..=budget).contains(&text.len()),
            "{} bytes: {text}",
            text.len()
        );
        assert!(
            text.ends_with("</deja-recall>") && text.matches("</deja-recall>").count() == 1,
            "{text}"
        );
    }
}

#[test]
fn how_prefers_what_passes_and_counts_a_fork_once() {
    let home = Home::new();
    for id in ["a", "fork"] {
        session(id, 1)
            .command("npm test", 1, "npm error Missing script: \"test\"")
            .command(
                "cd /srv/tides && npx vitest run 2>&1 | tail -5",
                0,
                "Tests  1 failed | 2 passed",
            )
            .command("npx vitest run", 0, "Tests  3 passed")
            .command(
                "npx eslint . && npx vitest run src/port.test.ts",
                1,
                " FAIL  src/port.test.ts > ports > sorts",
            )
            .save(&home);
    }
    let commands = &ask(&home, "how", "how do we run the tests?")["commands"];
    assert_eq!(
        strings(commands, "command"),
        [
            "npx vitest run",
            "npm test",
            "npx vitest run src/port.test.ts"
        ]
    );
    assert_eq!(
        (&commands[0]["passed"], &commands[0]["failed"]),
        (&1.into(), &1.into())
    );
    assert_eq!(
        ask(&home, "how", "怎么跑测试")["commands"][0]["command"],
        "npx vitest run"
    );
    let lint = &ask(&home, "how", "lint")["commands"][0];
    assert_eq!(
        (&lint["command"], &lint["failed"]),
        (&"npx eslint .".into(), &0.into())
    );
}

#[test]
fn a_files_history_spans_worktrees_but_not_namesakes() {
    let home = Home::new();
    home.write("tides/.git/worktrees/fix/commondir", "../..");
    home.write("fix/.git", "gitdir: ../tides/.git/worktrees/fix");
    let at = |below: &str| {
        home.root()
            .canonicalize()
            .unwrap()
            .join(below)
            .to_str()
            .unwrap()
            .to_owned()
    };
    let first = Transcript::new("a", &at("tides"))
        .user("Describe the gauge import")
        .user("yes");
    first
        .edit("README.md", "a", "b")
        .edit("README.md", "b", "c")
        .user("Describe the web pages")
        .edit("web/README.md", "a", "b")
        .save(&home);
    Transcript::new("b", &at("fix"))
        .at("2026-03-15T09:00:00Z")
        .user("Mention metres in the readme")
        .edit("README.md", "c", "d")
        .save(&home);
    let changes = &home.json(&["blame", &at("tides/README.md")])["changes"];
    assert_eq!(
        strings(changes, "why"),
        ["Mention metres in the readme", "Describe the gauge import"]
    );
    assert_eq!(changes[1]["ordinals"].as_array().unwrap().len(), 2);
}

#[test]
fn the_record_keeps_what_a_summary_would_lose() {
    let home = Home::new();
    session("a", 1)
        .user("Do not change the schema. 不要改配置文件。\n\n<deja-recall>\nNever use tabs.\n</deja-recall>")
        .command("yarn build", 127, "sh: 1: yarn: not found")
        .command("npm run build", 0, "built in 2s")
        .edit("src/gauge.ts", "retries = 1", "retries = 9")
        .assistant("More retries did not help with the gauge timeout.")
        .edit("src/gauge.ts", "retries = 9", "retries = 1")
        .assistant("The root cause is that the gauge reports feet.")
        .command("npx tsc | head", 0, MISSING_NAME)
        .save(&home);
    let record = home.deja(&["record", "a"]);
    for (heading, expected) in [
        ("Objective", "Repair the harbour gauge import"),
        ("The user's constraints", "不要改配置文件"),
        ("Still open", "`npx tsc` failed: src/gauge.ts(3,9)"),
        ("Files", "src/gauge.ts"),
        ("Commands", "`npm run build` passed"),
        ("Dead ends", "`yarn build` failed"),
        ("Dead ends", "retries = 9"),
        ("Dead ends", "More retries did not help"),
        ("Conclusions", "reports feet"),
    ] {
        assert!(
            section(&record, heading).contains(expected),
            "{expected} under {heading} in {record}"
        );
    }
    assert!(!record.contains("tabs"), "{record}");
}

#[test]
fn a_constraint_survives_in_the_middle_of_a_very_long_session() {
    let home = Home::new();
    let chat = |session: Transcript, turns| {
        (0..turns).fold(session, |session, turn| {
            session.assistant(&format!("Step {turn}."))
        })
    };
    chat(
        chat(session("a", 1), 100).user("Never touch the Dover fixture."),
        1600,
    )
    .save(&home);
    assert!(section(&home.deja(&["record", "a"]), "The user's constraints").contains("Dover"));
}

#[test]
fn a_file_is_found_by_the_end_of_its_path_and_a_follow_up_keeps_its_task() {
    let home = Home::new();
    let history = session("a", 1)
        .assistant("There are two ways.")
        .user("ok, take option 2 and keep the header row");
    history.edit("src/import/gauge.ts", "a", "b").save(&home);
    let why = |file| ask(&home, "file", file)["changes"][0]["why"].clone();
    assert_eq!(
        why("import/gauge.ts"),
        "Repair the harbour gauge import → ok, take option 2 and keep the header row"
    );
    assert_eq!(why("port/gauge.ts"), Value::Null);
}

#[test]
fn how_does_not_answer_with_any_program_that_was_started() {
    let home = Home::new();
    session("a", 1)
        .command("./plot --all", 0, "")
        .command("npm run dev", 0, "")
        .save(&home);
    assert_eq!(
        strings(
            &ask(&home, "how", "start the dev server")["commands"],
            "command"
        ),
        ["npm run dev"]
    );
    assert_eq!(
        ask(&home, "how", "start the database")["commands"],
        serde_json::json!([])
    );
}

#[test]
fn the_record_says_each_thing_once() {
    let home = Home::new();
    let history = session("a", 1)
        .command("npm run build", 2, MISSING_NAME)
        .command("npx tsc", 2, MISSING_NAME);
    history
        .assistant("The root cause is that the gauge reports feet.")
        .save(&home);
    let record = home.deja(&["record", "a"]);
    assert_eq!(
        section(&record, "Still open").lines().count(),
        1,
        "{record}"
    );
    assert_eq!(record.matches("reports feet").count(), 1, "{record}");
}

#[test]
fn a_short_first_prompt_is_the_objective_but_a_greeting_is_not() {
    for objective in ["Port the parser.", "Fix the build", "修复超时"] {
        let home = Home::new();
        let start = Transcript::new("a", PROJECT)
            .user("hello there")
            .assistant("Hello.")
            .user(objective);
        start
            .assistant("On it.")
            .user("Never touch the vendor directory, please.")
            .assistant("ok")
            .save(&home);
        let record = home.deja(&["record", "a"]);
        assert!(
            section(&record, "Objective").starts_with(&format!("- {objective}")),
            "{record}"
        );
        assert!(
            section(&record, "The user's constraints").contains("vendor"),
            "{record}"
        );
    }
}

#[test]
fn how_does_not_take_a_files_name_for_a_purpose() {
    let home = Home::new();
    session("a", 1)
        .command("npm test", 0, "3 passed")
        .command("git reset HEAD src/port.test.ts", 0, "")
        .save(&home);
    assert_eq!(
        strings(&ask(&home, "how", "test")["commands"], "command"),
        ["npm test"]
    );
    assert_eq!(
        strings(&ask(&home, "how", "reset port")["commands"], "command"),
        ["git reset HEAD src/port.test.ts"]
    );
}

#[test]
fn the_mcp_tool_finds_a_file_by_the_end_of_its_path() {
    let home = Home::new();
    let project = home.root().canonicalize().unwrap().join("tides");
    home.write("tides/.git/HEAD", "");
    let history =
        Transcript::new("a", project.to_str().unwrap()).user("Repair the harbour gauge import");
    history.edit("src/gauge.ts", "a", "b").save(&home);
    home.deja(&["index"]);
    let params = serde_json::json!({ "name": "file", "arguments": { "path": "gauge.ts" } });
    let call =
        serde_json::json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let calls = std::fs::File::open(home.write("calls", format!("{call}\n"))).unwrap();
    let reply = home
        .command(&["mcp"])
        .current_dir(project)
        .stdin(calls)
        .output()
        .unwrap()
        .stdout;
    let reply = String::from_utf8(reply).unwrap();
    assert!(
        reply.contains("src/gauge.ts: ") && reply.contains("Repair the harbour"),
        "{reply}"
    );
}

#[test]
fn the_record_keeps_what_the_latest_to_do_list_has_left() {
    let list = |first: &str| {
        serde_json::json!({ "todos": [
            { "content": "Sound the channel", "status": first }, { "content": "Mark the wreck", "status": "pending" },
        ] })
    };
    let home = crate::support::Home::new();
    crate::support::Transcript::new("a1", "/srv/tides")
        .user("Chart the northern estuary")
        .tool("TodoWrite", list("pending"), false, "noted")
        .tool("TodoWrite", list("completed"), false, "noted")
        .save(&home);
    let record = home.deja(&["record", "a1"]);
    assert!(
        record.contains("To do: Mark the wreck") && !record.contains("Sound the channel"),
        "{record}"
    );
}

#[test]
fn the_record_has_the_current_objective_and_no_pasted_constraint() {
    let home = Home::new();
    session("a", 1)
        .assistant("Repaired.")
        .user("Draw the wind rose for every port")
        .assistant("Drawn.")
        .user("it fails:\nrose_test.go:12:3: angle must be positive")
        .assistant("Looking.")
        .save(&home);
    let record = home.deja(&["record", "a"]);
    let objective = section(&record, "Objective");
    assert!(objective.starts_with("- Draw the wind rose"), "{record}");
    assert!(
        objective.contains("Began with: Repair the harbour"),
        "{record}"
    );
    assert!(!record.contains("constraints"), "{record}");
}
