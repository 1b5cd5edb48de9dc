//! `deja fix`: what counts as a fix, and what does not.

mod lines;

use serde_json::{Value, json};

use super::{MISSING_NAME, PROJECT, ask, session};
use crate::support::{Home, Transcript};

fn fixes(history: Transcript, error: &str) -> Vec<Value> {
    let home = Home::new();
    history.save(&home);
    ask(&home, "fix", error)["fixes"]
        .as_array()
        .unwrap()
        .clone()
}

fn broken() -> Transcript {
    session("a", 1).command("npx tsc --noEmit 2>&1 | head -20", 0, MISSING_NAME)
}

#[test]
fn the_edit_between_red_and_green_is_the_fix() {
    let history = broken()
        .edit("src/port.ts", "name", "title")
        .edit("src/gauge.ts", "height - datum", "height - port.datum")
        .command("npm run typecheck", 0, "");
    let fixes = fixes(
        history,
        "\x1b[96mlib/buoy.ts\x1b[0m:71:2 - error TS2304: Cannot find name 'datum'.",
    );
    assert_eq!(
        (&fixes[0]["command"], &fixes[0]["files"]),
        (&Value::Null, &json!(["src/gauge.ts", "src/port.ts"]))
    );
    assert!(
        fixes[0]["text"]
            .as_str()
            .unwrap()
            .contains("+ height - port.datum")
    );
}

#[test]
fn half_an_error_finds_it_and_another_name_does_not() {
    let home = Home::new();
    broken()
        .edit("src/gauge.ts", "datum", "0")
        .command("npx tsc --noEmit", 0, "")
        .save(&home);
    let finds = |error| {
        !ask(&home, "fix", error)["fixes"]
            .as_array()
            .unwrap()
            .is_empty()
    };
    assert!(finds("cannot find name datum") && finds("datum ts2304"));
    assert!(
        !finds("error TS2304: Cannot find name 'height'.")
            && !finds("error")
            && !finds("cannot find")
    );
    let elsewhere = |more: &str| {
        home.json(&["fix", more, "--", MISSING_NAME])["fixes"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        (
            elsewhere("--project=/home/other/tides"),
            elsewhere("--all-projects")
        ),
        (0, 1)
    );
}

#[test]
fn remedies_are_found_for_the_usual_tools() {
    // The failing command, its output, a command in between, the passing one, and the remedy.
    #[rustfmt::skip]
    let cases = [
        ("python app.py", "Traceback (most recent call last):\n  File \"app.py\", line 1\nModuleNotFoundError: No module named 'yaml'", "pip install pyyaml", "python app.py", "pip install pyyaml"),
        ("python app.py", "zsh: command not found: python", "ls", "python3 app.py", "python3 app.py"),
        ("pytest tests/test_port.py", "E   ModuleNotFoundError: No module named 'tides'\n1 error in 0.1s", "ls", "PYTHONPATH=src pytest tests/test_port.py", "PYTHONPATH=src pytest tests/test_port.py"),
        ("cargo build", "error[E0432]: unresolved import `jiff`\n --> src/main.rs:1:5", "cargo add jiff", "cargo test", "cargo add jiff"),
        ("cargo fmt --check", "Diff in /srv/tides/src/main.rs:4:\n-let a=1;\n+let a = 1;", "cargo fmt", "cargo fmt --check", "cargo fmt"),
        ("go build ./...", "main.go:4:2: missing go.sum entry for module providing package example.org/ebb", "git status", "go mod tidy && go build ./...", "go mod tidy"),
        ("npm install", "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree", "ls", "npm install --legacy-peer-deps", "npm install --legacy-peer-deps"),
        ("npm test", "npm error enoent Could not read package.json", "ls", "cd web && npm test", "cd web && npm test"),
        ("./import.sh", "bash: ./import.sh: Permission denied", "chmod +x import.sh", "./import.sh", "chmod +x import.sh"),
        ("git push", " ! [rejected]  main -> main (fetch first)\nerror: failed to push some refs to 'origin'", "git pull --rebase", "git push", "git pull --rebase"),
        ("git push", "fatal: The current branch ebb has no upstream branch.", "git status", "git push -u origin ebb", "git push -u origin ebb"),
        ("bundle exec rspec", "PG::ConnectionBad: connection to server failed: Connection refused", "docker compose up -d db", "bundle exec rspec", "docker compose up -d db"),
        ("git push", " ! [rejected]  ebb -> ebb (non-fast-forward)", "git pull --no-rebase", "git push origin ebb", "git pull --no-rebase"),
        ("pytest tests/db", "psycopg.errors.UndefinedTable: relation \"gauges\" does not exist", "alembic upgrade head", "pytest", "alembic upgrade head"),
        ("redis-cli ping", "Could not connect to Redis at localhost:6379: Connection refused", "brew services start redis", "redis-cli get tide", "brew services start redis"),
        ("c++ tide.cpp", "tide.cpp:3:9: error: 'jthread' is not a member of 'std'", "ls", "c++ -std=c++20 tide.cpp", "c++ -std=c++20 tide.cpp"),
        ("npx jest", "  ● draws the tide chart", "git diff", "npx jest -u", "npx jest -u"),
        ("make", "/usr/bin/ld: cannot find -ltide: No such file or directory\nmake: *** [all] Error 1", "sudo apt-get install -y libtide-dev", "make -j4", "sudo apt-get install -y libtide-dev"),
    ];
    let home = Home::new();
    for (at, (failing, output, between, passing, _)) in cases.iter().enumerate() {
        session(&format!("s{at}"), 1)
            .command(failing, 1, output)
            .command(between, 0, "")
            .command(passing, 0, "")
            .save(&home);
    }
    let offered: Vec<_> = cases
        .iter()
        .map(|case| ask(&home, "fix", case.1)["fixes"][0]["command"].clone())
        .collect();
    assert_eq!(offered, cases.map(|case| case.4));
}

#[test]
fn nothing_is_offered_without_evidence() {
    const FAILURE: &str = "FAILED tests/test_gauge.py::test_spring_tide - assert 3 == 4";
    let edited = || {
        session("a", 1)
            .command("pytest", 1, FAILURE)
            .edit("gauge.py", "3", "4")
    };
    let histories = [
        ("never checked again", edited().command("git status", 0, "")),
        (
            "still failing",
            edited().command("pytest | tail", 0, FAILURE),
        ),
        (
            "another test passed",
            edited().command("pytest tests/test_port.py", 0, "1 passed"),
        ),
        (
            "another kind of check passed",
            edited().command("ruff check .", 0, "All checks passed!"),
        ),
        (
            "another language's tests passed",
            edited().command("npm test", 0, "3 passed"),
        ),
        (
            "the test was skipped",
            edited().command("pytest -k 'not spring'", 0, "1 passed"),
        ),
        (
            "the test was switched off",
            session("a", 1)
                .command("pytest", 1, FAILURE)
                .edit(
                    "tests/test_gauge.py",
                    "def test_spring_tide():",
                    "@pytest.mark.xfail\ndef test_spring_tide():",
                )
                .command("pytest", 0, "1 passed, 1 xfailed"),
        ),
        (
            "the errors were filtered out",
            edited().command("pytest | grep -v FAILED", 0, ""),
        ),
        (
            "the runner never gave its verdict",
            edited().command("pytest | tail", 0, "collecting ..."),
        ),
        (
            "the work was stashed",
            edited().command("git stash && pytest", 0, "2 passed"),
        ),
        (
            "only single passes were let through",
            edited().command("pytest -v | grep PASS", 0, "PASS"),
        ),
        (
            "it was not run as it had failed",
            session("a", 1)
                .command("pytest --runslow", 1, FAILURE)
                .command("pytest", 0, "2 passed"),
        ),
    ];
    for (reason, history) in histories {
        assert_eq!(fixes(history, FAILURE), [] as [Value; 0], "{reason}");
    }
    assert_eq!(
        fixes(
            edited().command("pytest tests/test_gauge.py", 0, "1 passed"),
            FAILURE
        )
        .len(),
        1
    );
}

#[test]
fn a_rerun_of_one_test_clears_its_exception_and_no_other() {
    let output = "____ test_ebb ____\nE   KeyError: 'dover'\n____ test_flood ____\nE   KeyError: 'calais'\n2 failed in 0.1s";
    let home = Home::new();
    let history =
        session("a", 1)
            .command("pytest", 1, output)
            .edit("ports.py", "{}", "{'dover': 1}");
    history
        .command("pytest -k test_ebb", 0, "1 passed")
        .save(&home);
    let file = |error| ask(&home, "fix", error)["fixes"][0]["files"][0].clone();
    assert_eq!(
        (file("KeyError: 'dover'"), file("KeyError: 'calais'")),
        (json!("ports.py"), Value::Null)
    );
}

#[test]
fn any_line_of_an_error_finds_it_unless_the_clean_run_printed_it_too() {
    let output =
        "loading harbour almanac\nerror: import stopped early\n  column `datum` holds mixed units";
    let home = Home::new();
    let history = session("a", 1)
        .command("./import", 1, output)
        .edit("almanac.csv", "3ft", "0.9");
    history
        .command("./import", 0, "loading harbour almanac")
        .save(&home);
    let finds = |error| {
        !ask(&home, "fix", error)["fixes"]
            .as_array()
            .unwrap()
            .is_empty()
    };
    assert!(finds("column `datum` holds mixed units"));
    assert!(!finds("column `height` holds mixed units") && !finds("loading harbour almanac"));
}

#[test]
fn a_keyword_does_not_tie_an_edit_to_an_error() {
    let error = "src/gauge.ts(1,1): error TS1232: An 'import' declaration can only be used at the top level.";
    let history = session("a", 1).command("npx tsc src/gauge.ts", 2, error);
    let history = history
        .edit("src/port.ts", "", "import { ebb } from './ebb'")
        .command("npm run check", 0, "");
    assert_eq!(fixes(history, error), [] as [Value; 0]);
}

#[test]
fn what_was_tried_in_vain_is_not_the_fix() {
    let history = broken()
        .command("npm install", 0, "")
        .command("npx tsc", 2, MISSING_NAME);
    let fixes = fixes(
        history
            .edit("src/gauge.ts", "datum", "0")
            .command("npx tsc", 0, ""),
        MISSING_NAME,
    );
    assert_eq!((fixes.len(), &fixes[0]["command"]), (1, &Value::Null));
}

#[test]
fn a_destructive_remedy_is_marked() {
    let error = "error: the cache at .tides/index is corrupt";
    let fixes = fixes(
        session("a", 1)
            .command("make", 2, error)
            .command("rm -rf .tides && make", 0, ""),
        error,
    );
    assert_eq!(
        (&fixes[0]["command"], &fixes[0]["destructive"]),
        (&json!("rm -rf .tides"), &json!(true))
    );
    assert!(fixes[0]["text"].as_str().unwrap().contains("destructive"));
}

#[test]
fn it_says_when_the_change_has_left_the_working_tree() {
    let home = Home::new();
    home.write("tides/src/gauge.ts", "return height -\n  port.datum;");
    let project = home.path("tides").canonicalize().unwrap();
    let project = project.to_str().unwrap();
    let history = Transcript::new("a", project)
        .user("Mend it")
        .command("tsc", 2, MISSING_NAME);
    history
        .edit("src/gauge.ts", "height - datum", "height - port.datum")
        .command("tsc", 0, "")
        .save(&home);
    let is_said_gone = || {
        home.deja(&["fix", "--project", project, MISSING_NAME])
            .contains("no longer in the working tree")
    };
    assert!(!is_said_gone());
    home.write("tides/src/gauge.ts", "return height;");
    assert!(is_said_gone());
}

#[test]
fn the_error_may_come_on_stdin_but_must_come() {
    let home = Home::new();
    broken()
        .edit("src/gauge.ts", "datum", "0")
        .command("npx tsc --noEmit", 0, "")
        .save(&home);
    let piped = std::fs::File::open(home.write(
        "output",
        [b"\xff compiling\n", MISSING_NAME.as_bytes()].concat(),
    ))
    .unwrap();
    let answer = home
        .command(&["fix", "--project", PROJECT])
        .stdin(piped)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&answer.stdout).contains("edited: src/gauge.ts"));
    assert_eq!(home.run(&["fix"]).code, Some(2));
}

#[test]
fn skipping_a_test_is_no_fix() {
    const FAILURE: &str = "FAILED tests/test_gauge.py::test_neap - assert 3 == 4";
    let after = |old, new| {
        let history =
            session("a", 1)
                .command("make test", 1, FAILURE)
                .edit("tests/test_gauge.py", old, new);
        fixes(
            history.command("make test", 0, "3 passed, 1 skipped"),
            FAILURE,
        )
        .len()
    };
    for (old, new) in [
        ("def test_neap():", "@pytest.mark.skip\ndef test_neap():"),
        (
            "def test_neap():",
            "import pytest\n@pytest.mark.skipif(\n  CI, reason='slow')\ndef test_neap():",
        ),
        ("it('neap', () => {", "it.skip('neap', () => {"),
        (
            "func TestNeap(t *testing.T) {",
            "func TestNeap(t *testing.T) {\n\tt.Skipf(\"later\")",
        ),
        ("#[test]", "#[test] #[ignore]"),
        ("[Fact]", "[Fact(Skip = \"later\")]"),
    ] {
        assert_eq!(after(old, new), 0, "{new}");
    }
    assert_eq!(after("rows", "exit(rows.skip(1))"), 1);
}

#[test]
fn the_only_command_between_red_and_green_is_the_remedy() {
    const CRLF: &str = "/usr/bin/env: 'bash\\r': No such file or directory";
    const TAKEN: &str = "OSError: [Errno 98] Address already in use";
    let offered = |error, between: &[&str]| {
        let failed = session("a", 1).command("./run.sh", 1, error);
        let history = between
            .iter()
            .fold(failed, |history, command| history.command(command, 0, ""));
        let fixes = fixes(history.command("./run.sh", 0, "ok"), error);
        fixes
            .first()
            .map(|fix| json!([fix["command"], fix["destructive"]]))
    };
    assert_eq!(
        offered(CRLF, &["file run.sh", "dos2unix run.sh"]),
        Some(json!(["dos2unix run.sh", false]))
    );
    assert_eq!(
        offered(TAKEN, &["ss -ltn", "fuser -k 8000/tcp"]),
        Some(json!(["fuser -k 8000/tcp", true]))
    );
    for between in [
        &["curl -s tides.example"][..],
        &["fuser 8000/tcp"],
        &["ebb", "flood"],
    ] {
        assert_eq!(offered(TAKEN, between), None, "{between:?}");
    }
}

#[test]
fn a_test_that_passes_outside_the_sandbox_is_not_called_flaky() {
    const FAILURE: &str = "FAILED tests/test_feed.py::test_ebb - cannot bind the port";
    let fixes_after = |is_outside: bool| {
        let input = json!({ "command": "pytest", "dangerouslyDisableSandbox": is_outside });
        let failed = session("a", 1).command("pytest", 1, FAILURE);
        fixes(failed.tool("Bash", input, false, "3 passed"), FAILURE).len()
    };
    assert_eq!((fixes_after(false), fixes_after(true)), (1, 0));
}

#[test]
fn a_part_of_the_suite_is_no_rerun() {
    const FAILURE: &str = "(fail) the tide page answers [4.10ms]\n 3 pass\n 1 fail";
    let fixes_after = |command| {
        let failed = session("a", 1).command("bun test", 1, FAILURE);
        fixes(failed.command(command, 0, " 3 pass\n 0 fail"), FAILURE).len()
    };
    assert_eq!(["bun test", "bun run test:unit"].map(fixes_after), [1, 0]);
}
