//! When a hook speaks of an earlier fix, and when it holds back.

use serde_json::json;

use crate::support::{Home, Transcript};
use crate::views::notes::told;
use crate::views::{MISSING_NAME, session};

/// What a new session is told after each of these commands fails with its output.
fn lines<const N: usize>(history: Transcript, failures: [(&str, &str); N]) -> [String; N] {
    let home = Home::new();
    history.save(&home);
    let mut askers = 0..;
    failures.map(|(command, output)| {
        let event = json!({
            "hook_event_name": "PostToolUseFailure", "tool_name": "Bash",
            "tool_input": { "command": command }, "error": output,
        });
        told(&home, &format!("asker{}", askers.next().unwrap()), event)
    })
}

#[track_caller]
fn assert_says(line: &str, words: &str) {
    assert!(line.contains(words), "no {words:?} in {line:?}");
}

#[test]
fn a_failed_test_is_matched_by_why_it_failed() {
    let runners = [
        (
            "go test ./...",
            "--- FAIL: TestEbb (0.1s)\n    ebb_test.go:4: opened the almanac\n    ebb_test.go:9: WHY\nFAIL",
        ),
        (
            "go test -v ./...",
            "=== RUN   TestEbb\n    ebb_test.go:9: WHY\n--- FAIL: TestEbb (0.1s)\nFAIL",
        ),
        (
            "cargo test",
            "test ebb ... FAILED\n---- ebb stdout ----\nthread 'ebb' panicked at src/a.rs:1:2:\nWHY",
        ),
        ("pytest", "FAILED tests/test_a.py::test_ebb - WHY"),
    ];
    for (command, report) in runners {
        let dry = report.replace("WHY", "the basin ran dry");
        let late = report.replace("WHY", "high water came late");
        let history = session("a", 1)
            .command(command, 1, &dry)
            .edit("src/basin.x", "drain()", "fill()")
            .command(command, 0, "3 passed");
        let [same, other] = lines(history, [(command, &dry), (command, &late)]);
        assert_says(&same, "`drain()` → `fill()`");
        assert_eq!(other, "", "{command}");
    }
}

#[test]
fn an_error_that_a_passing_test_prints_is_not_the_failure() {
    const REFUSED: &str = "GaugeError: the Dover gauge is offline";
    let history = session("a", 1)
        .command("npm test", 1, REFUSED)
        .edit("src/gauge.js", "offline", "online")
        .command("npm test", 0, "3 passed");
    let on_purpose = format!("✓ reads\n{REFUSED}\n✓ survives an outage\n✕ draws the chart");
    let real = format!("✓ reads\n{REFUSED}\n✕ draws the chart");
    let [on_purpose, real] = lines(history, [("npm test", &on_purpose), ("npm test", &real)]);
    assert_eq!(on_purpose, "");
    assert_says(&real, "src/gauge.js");
}

#[test]
fn an_exception_from_a_rule_is_told_for_that_rule_alone() {
    let linters = [
        (
            "golangci-lint run",
            "[lint:go] a.go:1:2: NAME shadows a builtin (RULE)",
            ["predeclared", "shadow"],
            "//nolint:predeclared // the feed's own word",
        ),
        (
            "ruff check",
            "a.py:1:2: RULE Variable `NAME` is shadowing a builtin",
            ["A001", "A002"],
            "# noqa: A001",
        ),
        (
            "cargo clippy",
            "error: NAME is too large\n --> a.rs:1:2\n  = help: visit https://lints.example/index.html#RULE",
            ["result_large_err", "large_futures"],
            "#[allow(clippy::result_large_err)]",
        ),
    ];
    for (command, report, [rule, other_rule], suppression) in linters {
        let breach = |name, rule| report.replace("NAME", name).replace("RULE", rule);
        let history = session("a", 1)
            .command(command, 1, &breach("max", rule))
            .edit("b.x", "neap", "spring")
            .edit("a.x", "level()", &format!("level() {suppression}"))
            .command(command, 0, "");
        let failures = [breach("min", rule), breach("min", other_rule)];
        let [same, other] = lines(history, [(command, &failures[0]), (command, &failures[1])]);
        assert_says(&same, &format!("Added: `{suppression}`"));
        assert_eq!(other, "", "{command}");
    }
}

#[test]
fn a_refused_value_is_told_for_another_value_with_the_stated_cause() {
    let refusal = |code| format!("ValueError: station code '{code}' needs five capital letters");
    let history = session("a", 1)
        .command("pytest", 1, &refusal("dvr"))
        .assistant("The problem is that the harbour register pads every station code.")
        .assistant("The fix is to run `ferryctl wipe` on the harbour register first.")
        .edit("ports.py", "load('dvr')", "load('GBDVR')")
        .command("pytest", 0, "3 passed");
    let [line] = lines(history, [("pytest", &refusal("cqf"))]);
    assert_says(&line, "`load('GBDVR')`");
    assert_says(&line, "pads every station code");
    assert!(!line.contains("wipe"), "{line}");
}

#[test]
fn what_merely_came_next_or_goes_without_saying_is_not_told() {
    let broken = || session("a", 1).command("tsc", 2, MISSING_NAME);
    let unrelated =
        broken()
            .edit("src/gauge.ts", "red", "blue")
            .edit("src/gauge.ts", "wide", "narrow");
    let imported = broken().edit("src/gauge.ts", "", "import { datum } from './port'");
    for history in [unrelated, imported] {
        assert_eq!(
            lines(history.command("tsc", 0, ""), [("tsc", MISSING_NAME)]),
            [""]
        );
    }

    const CONFLICT: &str = "CONFLICT (content): Merge conflict in src/gauge.ts";
    let merged = session("a", 1)
        .command("git merge ebb", 1, CONFLICT)
        .edit("src/gauge.ts", "red", "blue")
        .command("git merge ebb", 0, "");
    assert_eq!(lines(merged, [("git merge ebb", CONFLICT)]), [""]);
}

#[test]
fn the_usual_form_is_told_only_for_a_command_that_does_not_exist() {
    let history = session("a", 1).command("make test", 0, "3 passed");
    let [missing, wrong_flag, inside] = lines(
        history,
        [
            ("npm test", "npm error Missing script: \"test\""),
            (
                "pytest --fast",
                "pytest: error: unrecognized arguments: --fast",
            ),
            (
                "./run-tests.sh",
                "./run-tests.sh: line 3: jq: command not found",
            ),
        ],
    );
    assert_says(&missing, "`make test`");
    assert_eq!([wrong_flag, inside], ["", ""]);
}

#[test]
fn silence_from_grep_is_no_pass() {
    let history = session("a", 1)
        .command("tsc", 2, MISSING_NAME)
        .edit("src/gauge.ts", "datum", "0")
        .command("tsc | grep 'error.*chart'", 0, "");
    assert_eq!(lines(history, [("tsc", MISSING_NAME)]), [""]);
}

#[test]
fn a_test_that_passed_on_a_rerun_is_told_unless_something_may_have_changed() {
    const FAILURE: &str = "FAILED tests/test_a.py::test_ebb - the feed was slow";
    let failed = || session("a", 1).command("pytest", 1, FAILURE);
    let line = |history: Transcript| {
        let [line] = lines(
            history.command("pytest", 0, "3 passed"),
            [("pytest", FAILURE)],
        );
        line
    };
    assert_says(&line(failed()), "`pytest` then passed with nothing changed");
    let delegated = failed().tool("Task", json!({ "prompt": "Mend it" }), false, "Done");
    assert_eq!(line(delegated), "");
    assert_eq!(line(failed().user("I mended it, try again")), "");
}

#[test]
fn another_directory_or_form_of_the_command_is_a_remedy() {
    const NO_MANIFEST: &str = "error: could not find `Cargo.toml` in `/srv/tides`";
    let moved = session("a", 1)
        .command("cargo test", 101, NO_MANIFEST)
        .command("cd engine", 0, "")
        .command("cargo test", 0, "test result: ok");
    let [line] = lines(moved, [("cargo test", NO_MANIFEST)]);
    assert_says(&line, "using `cd engine && cargo test`");

    let surplus = |word| format!("error: unexpected argument '{word}' found");
    let reworded = session("a", 1)
        .command("cargo test ebb flood", 1, &surplus("flood"))
        .command("cargo test -- ebb flood", 101, "test ebb ... FAILED");
    let [line] = lines(reworded, [("cargo test neap spring", &surplus("spring"))]);
    assert_says(&line, "using `cargo test -- ebb flood`, which got past it");

    const UNDEFINED: &str = "rig/dock.go:4:2: undefined: mooring";
    let with_tests = session("a", 1)
        .command("go build ./rig", 1, UNDEFINED)
        .command("go test -c ./rig", 0, "");
    let [line] = lines(with_tests, [("go build ./rig", UNDEFINED)]);
    assert_says(&line, "using `go test -c ./rig`");
}

#[test]
fn a_run_that_found_no_tests_gets_the_flags_that_found_them() {
    let runners = [
        (
            ["cargo test --lib NAME", "cargo test --bin tides NAME"],
            "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 9 filtered out",
        ),
        (
            [
                "go test ./... -run NAME",
                "go test -tags=slow ./... -run NAME",
            ],
            "ok  \ttides/rig\t0.1s [no tests to run]",
        ),
    ];
    for (forms, nothing) in runners {
        let [wrong, right] = forms.map(|form| form.replace("NAME", "gauge::ebb"));
        let history = session("a", 1)
            .command(&wrong, 0, nothing)
            .assistant("The gauge suite belongs to another target. Let me run that.")
            .command(&right, 0, "3 passed");
        let alike = forms[0].replace("NAME", "gauge::flood");
        let misspelt = forms[0].replace("NAME", "wnid");
        let [alike, misspelt] = lines(history, [(&alike, nothing), (&misspelt, nothing)]);
        assert_says(&alike, &format!("using `{right}`"));
        assert_says(&alike, "belongs to another target");
        assert_eq!(misspelt, "");
    }
}

#[test]
fn a_shell_that_was_left_in_a_folder_is_sent_back_only_from_a_folder() {
    let unknown = |file| format!("fatal: pathspec '{file}' did not match any files");
    let home = Home::new();
    session("a", 1)
        .command("git add src/ebb.ts", 128, &unknown("src/ebb.ts"))
        .command("cd /srv/tides && git add src/ebb.ts", 0, "")
        .save(&home);
    let line = |asker, cwd| {
        let event = json!({
            "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "cwd": cwd,
            "tool_input": { "command": "git add src/flood.ts" }, "error": unknown("src/flood.ts"),
        });
        told(&home, asker, event)
    };
    assert_says(&line("b", "/srv/tides/web"), "`cd /srv/tides && git add …`");
    assert_eq!(line("c", "/srv/tides"), "");
}

#[test]
fn a_second_try_is_told_with_its_cause_under_any_wrapping_and_never_with_a_bypass() {
    let refused = |what| format!("error: {what}: dial almanac socket: blocked by host policy");
    let fetch = refused("cannot fetch \"neap\"");
    let sync = refused("sync stopped: cannot list \"ports\"");
    let line = |remark| {
        let history = session("a", 1)
            .command("almanac fetch", 1, &fetch)
            .assistant(remark)
            .command("almanac fetch", 0, "");
        let [line] = lines(history, [("almanac sync", &sync)]);
        line
    };
    let explained = line("The almanac socket lies outside the container. Trying with sudo.");
    assert_says(&explained, "lies outside the container");
    assert!(!explained.contains("sudo"), "{explained}");
    assert_eq!(line("Let me try that again."), "");
}

#[test]
fn a_reworded_passage_is_no_advice_for_another() {
    for report in [
        "manual.md:3:1: error: Sentence exceeds the maximum length (plain-style)",
        "error: the filler 'goes' weakens this sentence considerably",
    ] {
        let history = session("a", 1)
            .command("npm run lint", 1, report)
            .edit("manual.md", "The tide comes and goes", "The tide turns")
            .command("npm run lint", 0, "");
        assert_eq!(lines(history, [("npm run lint", report)]), [""]);
    }
}

#[test]
fn a_command_that_the_error_names_is_not_repeated() {
    const UNTIDY: &str =
        "[warn] Code style issues found in the above file. Run Prettier with --write to fix.";
    let check = "npx prettier --check .";
    let told_of = |remedy| {
        let history = session("a", 1)
            .command(check, 1, UNTIDY)
            .command(remedy, 0, "")
            .command(check, 0, "");
        let [line] = lines(history, [(check, UNTIDY)]);
        line
    };
    assert_eq!(told_of("npx prettier --write src/gauge.ts"), "");
    assert_says(&told_of("npm run format"), "`npm run format`");
}

#[test]
fn an_edit_after_another_failure_is_not_the_only_thing_done() {
    const LOGGED: &str = "error: the almanac refused the connection";
    let history = session("a", 1)
        .command("npm test", 1, LOGGED)
        .command(
            "node chart.js",
            1,
            "SyntaxError: Unexpected token in legend",
        )
        .edit("chart.js", "draw(]", "draw()")
        .command("npm test", 0, "3 passed");
    assert_eq!(lines(history, [("npm test", LOGGED)]), [""]);
}

const NO_YARN: &str = "sh: 1: yarn: not found";

#[test]
fn what_was_said_of_another_failure_is_not_the_cause() {
    let history = session("a", 1)
        .command("yarn test", 127, NO_YARN)
        .command("npm test", 1, "error: the almanac refused the connection")
        .assistant("The root cause is that the almanac sleeps at night.")
        .command("npx jest", 0, "3 passed");
    let [line] = lines(history, [("yarn test", NO_YARN)]);
    assert!(
        line.contains("npx jest") && !line.contains("sleeps"),
        "{line}"
    );
}

#[test]
fn a_correction_for_the_same_files_comes_before_a_newer_one() {
    let history = session("a", 1)
        .command("yarn test", 127, NO_YARN)
        .command("npm test", 0, "3 passed")
        .user("Mend the Leith chart")
        .command("yarn test chart.test.js", 127, NO_YARN)
        .command("npm test chart.test.js", 0, "1 passed");
    let [line] = lines(history, [("yarn test", NO_YARN)]);
    assert_says(&line, "`npm test`");
}

#[test]
fn long_lines_that_differ_only_at_their_ends_are_not_shown_as_a_change() {
    let long = |end| format!("draw({}{end})", "height, ".repeat(30));
    let history = session("a", 1)
        .command("npx tsc", 2, MISSING_NAME)
        .edit("src/gauge.ts", &long("datum"), &long("port.datum"))
        .command("npx tsc", 0, "");
    let [line] = lines(history, [("npx tsc", MISSING_NAME)]);
    assert!(
        line.contains("src/gauge.ts") && !line.contains("Change:"),
        "{line}"
    );
}

#[test]
fn the_way_back_to_the_directory_names_no_command_that_does_not_exist() {
    const NO_SCRIPT: &str = "npm error Missing script: \"lint\"";
    let home = Home::new();
    session("a", 1)
        .command("npm run lint", 1, NO_SCRIPT)
        .command("cd /srv/tides && npm run lint", 0, "")
        .save(&home);
    let event = json!({
        "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "cwd": "/srv/tides/web",
        "tool_input": { "command": "npm run lint" }, "error": NO_SCRIPT,
    });
    assert_says(&told(&home, "b", event), "`cd /srv/tides && …`");
}

#[test]
fn a_formatter_that_has_fixed_its_findings_reports_no_error() {
    let history = session("a", 1)
        .command(
            "npm run lint",
            1,
            "[warn] Code style issues found in 2 files.",
        )
        .command("npm run format", 0, "")
        .command("npm run lint", 0, "");
    let fixed = "[warn] Code style issues fixed in 2 files.";
    assert_eq!(lines(history, [("npm run lint", fixed)]), [""]);
}
