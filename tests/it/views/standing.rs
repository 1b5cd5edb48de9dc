//! What the digest learns from instruction files, from commands that the person names, and from
//! errors that keep coming back.

use serde_json::json;

use super::{PROJECT, digest, section, session};
use crate::support::{Home, Transcript, strings};

const RULE: &str = "Never store heights in feet, since the pilots read metres.";

fn written(text: &str) -> String {
    format!("# Tides\n\n## Units\n\n{text}\n")
}

#[test]
fn a_rule_written_into_an_instruction_file_stands_until_it_is_taken_out() {
    let home = Home::new();
    let described = "Heights are always rounded. Importer: never rounds the Dover heights.";
    session("a", 1)
        .edit("AGENTS.md", "# Tides", &written(described))
        .edit(
            "docs/units.md",
            "# Tides",
            &written("Never chart the neap tides in red."),
        )
        .edit(
            "CLAUDE.md",
            "# Tides",
            &written(&format!("**IMPORTANT:** {RULE}")),
        )
        .save(&home);
    let lines = section(&digest(&home), "Written");
    assert!(
        lines.starts_with("- CLAUDE.md, Units: \"IMPORTANT: Never store"),
        "{lines}"
    );
    assert_eq!(lines.lines().count(), 1, "{lines}");
    let rules = &home.json(&["rules", "--project", PROJECT])["rules"];
    assert_eq!(strings(rules, "kind"), ["written"]);

    session("b", 2)
        .edit(
            "CLAUDE.md",
            &format!("**IMPORTANT:** {RULE}"),
            "Any unit will do.",
        )
        .save(&home);
    assert!(!digest(&home).contains("feet"));
}

#[test]
fn a_written_rule_is_told_only_to_an_agent_that_does_not_read_it_anyway() {
    let home = Home::new();
    home.write("tides/CLAUDE.md", written(RULE));
    let project = home.path("tides").canonicalize().unwrap();
    let project = project.to_str().unwrap();
    Transcript::new("a", project)
        .user("Note the units down")
        .edit("CLAUDE.md", "# Tides", &written(RULE))
        .save(&home);
    let is_in_digest = || home.deja(&["digest", "--project", project]).contains(RULE);
    assert!(is_in_digest());
    let start = json!({ "hook_event_name": "SessionStart", "source": "startup", "cwd": project });
    assert!(!super::notes::told(&home, "b", start).contains(RULE));
    home.write("tides/CLAUDE.md", written("Any unit will do."));
    assert!(!is_in_digest());
}

#[test]
fn a_check_that_the_person_had_to_name_twice_is_a_request() {
    let home = Home::new();
    let ask = |id, day, prompt, command| {
        session(id, day)
            .assistant(id)
            .user(prompt)
            .command(command, 0, "ok")
            .save(&home);
    };
    ask("a", 1, "make test-slow is red", "make test-slow | tail");
    ask(
        "b",
        2,
        "the make test-slow-ports job is red",
        "make test-slow",
    );
    ask("c", 3, "clean up with rm -rf charts", "rm -rf charts");
    ask("d", 4, "rm -rf charts should do", "rm -rf charts");
    assert!(!digest(&home).contains("What the user"));
    ask(
        "e",
        5,
        "schon wieder schlägt make test-slow fehl",
        "make test-slow",
    );
    let rules = section(&digest(&home), "What the user");
    assert!(
        rules.starts_with(
            "- A command that they had to point to: \"make test-slow is red\" (2 sessions"
        ),
        "{rules}"
    );
}

#[test]
fn a_linters_rule_is_told_with_the_exception_that_sessions_keep_making() {
    let home = Home::new();
    for (day, name) in (1..).zip(["max", "min", "sum"]) {
        assert!(!digest(&home).contains("noqa"));
        let breach = format!("a.py:1:2: A001 Variable `{name}` is shadowing a builtin");
        session(name, day)
            .command("ruff check", 1, &breach)
            .edit("a.py", "x = 1", "x = 1  # noqa: A001")
            .command("ruff check", 0, "")
            .save(&home);
    }
    let errors = section(&digest(&home), "Errors");
    assert!(
        errors.starts_with("- The linter's rule A001 (3 sessions")
            && errors.contains("3 made an exception, the last with `# noqa: A001`"),
        "{errors}"
    );
}

#[test]
fn a_test_that_keeps_failing_is_told_only_if_a_rerun_cured_it() {
    const FAILURE: &str = "FAILED tests/test_a.py::test_ebb - the feed was slow";
    let home = Home::new();
    let failed = |id, day| session(id, day).assistant(id).command("pytest", 1, FAILURE);
    for (id, day) in [("a", 1), ("b", 2)] {
        failed(id, day)
            .edit("feed.py", "slow", id)
            .command("pytest", 0, "3 passed")
            .save(&home);
    }
    assert!(!digest(&home).contains("test_ebb"));
    failed("c", 3)
        .command("pytest", 0, "3 passed")
        .assistant("It depends on the clock of the almanac server.")
        .save(&home);
    let errors = section(&digest(&home), "Errors");
    assert!(
        errors.contains("gone on a rerun; said: \"It depends on the clock"),
        "{errors}"
    );
}

#[test]
fn an_error_that_passing_tests_print_too_does_not_recur() {
    const PROVOKED: &str = "error: the Dover gauge refused the connection";
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2), ("c", 3)] {
        assert!(!digest(&home).contains("Dover"));
        session(id, day)
            .assistant(id)
            .command("bun test", 1, PROVOKED)
            .save(&home);
    }
    assert!(digest(&home).contains("Dover"));
    session("d", 4)
        .command("bun test", 0, &format!("{PROVOKED}\n\n 12 pass\n 0 fail"))
        .save(&home);
    assert!(!digest(&home).contains("Dover"));
}

#[test]
fn a_search_for_files_that_are_not_there_is_no_trap() {
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2)] {
        session(id, day)
            .assistant(id)
            .command("ls plans/*.md", 1, "zsh: no matches found: plans/*.md")
            .command(
                "cat app/[port].ts",
                1,
                "zsh: no matches found: app/[port].ts",
            )
            .save(&home);
    }
    let digest = digest(&home);
    assert!(
        digest.contains("[port]") && !digest.contains("plans/"),
        "{digest}"
    );
}
