//! What the compaction record takes for the task and its limits.

use serde_json::json;

use super::{MISSING_NAME, section, session};
use crate::support::{Home, Transcript};

fn record(history: Transcript) -> String {
    let home = Home::new();
    history.save(&home);
    home.deja(&["record", "a"])
}

#[test]
fn the_objective_is_what_led_to_edits_and_a_nod_brings_its_offer() {
    let history = session("a", 1)
        .edit("gauge.py", "feet", "metres")
        .user("could we cache the Dover tide tables?")
        .edit("cache.py", "off", "on")
        .user("tell me how the almanac rounds spring heights")
        .assistant("It rounds down.\n\nShall I make it round to the nearest inch?")
        .user("yes")
        .edit("almanac.py", "floor", "round");
    let objective = section(&record(history), "Objective");
    let lines: Vec<_> = objective.lines().collect();
    assert_eq!(
        lines,
        [
            "- could we cache the Dover tide tables?",
            "- Agreed since: Shall I make it round to the nearest inch? → yes",
            "- Began with: Repair the harbour gauge import"
        ]
    );
}

#[test]
fn reports_pasted_output_and_a_lapsed_wait_are_no_constraints() {
    let history = session("a", 1)
        .user("Keep the Dover fixture. Don't edit anything yet. It ran, but no chart was drawn.")
        .assistant("The feed is late.")
        .user("Mend the Leith feed parser\ngauge_test.go:8: the height should not be negative")
        .edit("feed.go", "a", "b")
        .command("for port in a b\ndo\n  cat $port\ndone", 0, "");
    let record = record(history);
    assert_eq!(section(&record, "The user's"), "- Keep the Dover fixture.");
    assert!(!record.contains("`do`"), "{record}");
}

#[test]
fn a_reply_of_numbers_brings_the_points_that_it_picks() {
    let history = session("a", 1)
        .assistant("1. Cache the tables\n2. Drop Calais\n3. Round the heights\n\nWhich ones?")
        .user("1+3")
        .edit("cache.py", "off", "on");
    assert!(record(history).contains("1. Cache the tables 3. Round the heights → 1+3"));
}

const COMMIT: &str = "git commit -m 'Cache the tables'";

#[test]
fn a_limit_ends_with_its_task_and_a_rule_does_not() {
    let cached = || {
        session("a", 1)
            .user("Don't touch the vendor folder.")
            .user("Cache the Dover tide tables. Don't rename the columns. Never push to main.")
            .edit("cache.py", "off", "on")
    };
    let next = |history: Transcript| {
        let history = history.user("Draw the wind rose for every port");
        section(&record(history.edit("rose.py", "a", "b")), "The user's")
    };
    assert!(next(cached()).contains("Don't rename the columns."));
    assert_eq!(
        next(cached().command(COMMIT, 0, "1 file changed")),
        "- Don't touch the vendor folder.\n- Never push to main."
    );
}

#[test]
fn an_answer_in_a_dialog_ends_with_its_task() {
    let question = json!({ "questions": [{ "question": "Which unit for the tables?" }] });
    let answer = r#"User has answered your questions: "Which unit for the tables?"="Metres". You can now continue with the user's answers in mind."#;
    let asked = || {
        session("a", 1)
            .tool("AskUserQuestion", question.clone(), false, answer)
            .edit("cache.py", "feet", "metres")
            .command(COMMIT, 0, "1 file changed")
    };
    assert!(record(asked()).contains("→ Metres"));
    let later = asked().user("Draw the wind rose for every port");
    assert!(!record(later).contains("Metres"));
}

#[test]
fn what_needs_its_conversation_is_no_constraint() {
    let history = session("a", 1)
        .user("why did you use feet instead of metres in the gauge")
        .user("no drop this again, the feed is too slow")
        .user("The Leith chart is drawn without a legend.")
        .user("Also don't give it a title.")
        .user("Mend the feed without changing the schema.")
        .edit("feed.py", "a", "b")
        .user("Draw the wind rose for every port")
        .edit("rose.py", "a", "b");
    assert_eq!(
        section(&record(history), "The user's"),
        "- Mend the feed without changing the schema."
    );
}

#[test]
fn a_request_with_a_limit_is_the_objective() {
    let request = "Redraw the Leith chart and make sure the legend fits";
    let history = session("a", 1).user(request).edit("chart.py", "a", "b");
    assert!(section(&record(history), "Objective").starts_with(&format!("- {request}")));
}

#[test]
fn a_last_yes_brings_its_offer_and_an_objection_does_not() {
    let offered = || session("a", 1).assistant("Shall I round the heights?");
    assert!(record(offered().user("yes")).contains("Shall I round the heights? → yes"));
    let objection = offered().user("yes but first sort the ports by their latitude");
    assert!(!record(objection.edit("ports.py", "a", "b")).contains("Agreed"));
}

#[test]
fn a_failure_from_before_finished_work_is_not_open_and_has_not_passed() {
    let committed = || {
        session("a", 1)
            .command("npx tsc", 2, MISSING_NAME)
            .command(COMMIT, 0, "1 file changed")
    };
    assert!(section(&record(committed()), "Still open").contains("`npx tsc` failed"));
    let later = committed().user("Describe the wind rose in the manual");
    let record = record(later.edit("manual.md", "a", "b").assistant("Done."));
    assert!(!record.contains("Still open"), "{record}");
    assert!(section(&record, "Commands").contains("not run again"));
}

#[test]
fn searches_narration_and_a_run_of_like_commands_take_no_room() {
    let history = (0..6).fold(session("a", 1), |history, port| {
        history.command(&format!("./plot --port {port}"), 0, "drawn")
    });
    let history = history
        .command(
            "cat leith.csv",
            1,
            "cat: leith.csv: No such file or directory",
        )
        .assistant("Now add a stub so that the gauge test is still failing.")
        .command(
            "npm test | grep '^src/' | head -20",
            0,
            "src/gauge.test.ts:",
        )
        .assistant("Done.");
    let record = record(history);
    assert_eq!(record.matches("./plot").count(), 3, "{record}");
    assert!(record.contains("`npm test` outcome unknown"), "{record}");
    assert!(
        !record.contains("leith") && !record.contains("stub"),
        "{record}"
    );
}

#[test]
fn what_was_talked_over_after_a_commit_is_the_objective_once_it_is_built() {
    let history = session("a", 1)
        .edit("gauge.py", "feet", "metres")
        .command(COMMIT, 0, "1 file changed")
        .user("I wonder how a wind rose would look beside the tide chart?")
        .assistant("It could have eight petals.")
        .user("yes, but draw thinner petals in pale blue")
        .edit("rose.py", "a", "b");
    let objective = section(&record(history), "Objective");
    assert!(
        objective.starts_with("- I wonder how a wind"),
        "{objective}"
    );
    assert!(
        objective.contains("Latest request: yes, but"),
        "{objective}"
    );
}

#[test]
fn a_skill_that_was_called_without_a_word_is_a_request() {
    let call = "<command-message>audit</command-message>\n<command-name>/audit</command-name>";
    let record = record(session("a", 1).assistant("It is mended.").user(call));
    assert!(record.contains("Latest request: /audit"), "{record}");
    assert!(record.contains("Not answered yet: /audit"), "{record}");
}

#[test]
fn the_models_words_that_are_pasted_back_are_no_constraint() {
    const PROPOSAL: &str = "Keep the Dover heights in feet and convert them in the chart.";
    let constraints = |said: &str| {
        let history = session("a", 1).assistant(said);
        record(history.user(&format!("{PROPOSAL}\nnope"))).contains("constraints")
    };
    assert!(constraints("The heights differ."));
    assert!(!constraints(&PROPOSAL.replace("Dover", "`Dover`")));
}

#[test]
fn a_run_without_a_result_leaves_the_failure_open() {
    let history = session("a", 1)
        .command("npx tsc", 2, MISSING_NAME)
        .edit("port.ts", "a", "b")
        .call("Bash", json!({ "command": "npx tsc" }));
    let open = section(&record(history), "Still open");
    assert!(open.contains("`npx tsc` failed"), "{open}");
    assert!(open.contains("since the last check: port.ts"), "{open}");
}

#[test]
fn a_step_whose_errors_were_thrown_away_has_not_passed() {
    let line = "go test ./... && ./plot --all 2>/dev/null; cat plot.txt";
    let record = record(session("a", 1).command(line, 0, "ok  \ttides\t0.1s"));
    assert!(!record.contains("--all` passed"), "{record}");
    assert!(record.contains("`go test ./...` passed"), "{record}");
}

#[test]
fn the_first_word_makes_neither_a_question_nor_narration() {
    let history = session("a", 1)
        .user("Where possible, don't add dependencies.")
        .assistant("Now the feed is wired, but the Leith test is still failing.");
    let record = record(history);
    assert!(
        section(&record, "The user's").contains("Where possible"),
        "{record}"
    );
    assert!(section(&record, "Still open").contains("Leith"), "{record}");
}
