//! When an edit gets a line.

use serde_json::json;

use super::notes::told;
use super::{PROJECT, session};
use crate::support::{Home, Transcript};

const NAIVE: &str = "height = float(row[2])";
const CAREFUL: &str = "height = float(row[2].replace(',', '.'))";

fn after_edit(home: &Home, asker: &str, file: &str, old: &str, new: &str) -> String {
    let input =
        json!({ "file_path": format!("{PROJECT}/{file}"), "old_string": old, "new_string": new });
    told(
        home,
        asker,
        json!({ "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": input }),
    )
}

#[test]
fn undoing_a_fix_is_pointed_out_and_reworking_it_is_not() {
    let home = Home::new();
    session("a", 1)
        .command(
            "python3 gauge.py",
            1,
            "ValueError: could not convert string to float: '1,5'",
        )
        .edit("gauge.py", NAIVE, CAREFUL)
        .command("python3 gauge.py", 0, "ok")
        .save(&home);
    assert!(after_edit(&home, "b", "gauge.py", CAREFUL, NAIVE).contains("could not convert"));
    assert_eq!(
        after_edit(
            &home,
            "c",
            "gauge.py",
            CAREFUL,
            "height = parse_decimal(row[2])"
        ),
        ""
    );
    assert_eq!(
        after_edit(&home, "d", "gauge.py", "import csv as table", "import csv"),
        ""
    );
}

#[test]
fn a_line_with_a_stated_reason_brings_its_reason() {
    let home = Home::new();
    let reason = "The comma is replaced because Calais writes decimal commas.";
    session("a", 1)
        .assistant(reason)
        .edit("gauge.py", NAIVE, CAREFUL)
        .save(&home);
    assert!(after_edit(&home, "b", "gauge.py", CAREFUL, "height = row[2]").contains(reason));
    let grown = format!("{CAREFUL} * scale");
    assert_eq!(after_edit(&home, "c", "gauge.py", CAREFUL, &grown), "");
}

#[test]
fn a_rule_about_a_file_is_told_for_that_file_alone() {
    let home = Home::new();
    let rule = "Don't edit gen/ports.ts by hand, it is generated.";
    session("a", 1).user(rule).assistant("Noted.").save(&home);
    assert!(after_edit(&home, "b", "gen/ports.ts", "a", "b").contains(rule));
    assert_eq!(after_edit(&home, "c", "src/ports.ts", "a", "b"), "");
}

#[test]
fn a_file_that_always_changed_along_is_named_until_it_is_changed() {
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2), ("c", 3)] {
        assert_eq!(after_edit(&home, "early", "ports.sql", "a", "b"), "");
        session(id, day)
            .edit("ports.sql", "old", id)
            .edit("docs/schema.md", "old", id)
            .save(&home);
    }
    assert!(after_edit(&home, "d", "ports.sql", "a", "b").contains("changed docs/schema.md too"));
    session("e", 4)
        .edit("docs/schema.md", "old", "e")
        .save(&home);
    assert_eq!(after_edit(&home, "e", "ports.sql", "a", "b"), "");
}

#[test]
fn files_that_met_in_sweeping_changes_are_no_companions() {
    let home = Home::new();
    for (id, day) in [("a", 1), ("b", 2), ("c", 3)] {
        let both = session(id, day)
            .edit("ports.sql", "old", id)
            .edit("docs/schema.md", "old", id);
        (0..8)
            .fold(both, |work, file| {
                work.edit(&format!("{id}{file}.py"), "old", id)
            })
            .save(&home);
    }
    assert_eq!(after_edit(&home, "d", "ports.sql", "a", "b"), "");
}

#[test]
fn a_task_is_not_named_by_a_chore() {
    let home = Home::new();
    session("a", 1)
        .user("commit, push the branch and open a draft PR")
        .edit("gauge.py", "a", "b")
        .save(&home);
    let changes = &super::ask(&home, "file", "gauge.py")["changes"];
    assert_eq!(changes[0]["why"], "Repair the harbour gauge import");
}

/// What is told when the edit that follows `history` is taken back.
fn on_undoing(history: Transcript) -> String {
    let home = Home::new();
    history.edit("gauge.py", NAIVE, CAREFUL).save(&home);
    after_edit(&home, "b", "gauge.py", CAREFUL, NAIVE)
}

#[test]
fn a_reason_for_something_else_is_not_quoted() {
    let reason = "The chart is empty because the feed is late.";
    let said = |text: &str| session("a", 1).assistant(text);
    assert!(on_undoing(said(&format!("{reason} Let me fix that:"))).contains(reason));
    for history in [
        said(&format!("{reason} Now let me update the parser.")),
        said(reason).assistant("The parser is next."),
        said(reason).user("Read the heights from Calais too"),
    ] {
        assert_eq!(on_undoing(history), "");
    }
}

#[test]
fn of_errors_in_several_files_the_one_in_the_edited_file_is_quoted() {
    let failed = |file: &str| {
        let output = format!("chart.py:3:9: error: bad legend\n{file}:8:1: error: bad height");
        session("a", 1).command("mypy .", 1, &output)
    };
    assert!(on_undoing(failed("gauge.py")).contains("bad height"));
    assert_eq!(on_undoing(failed("ports.py")), "");
}

#[test]
fn a_session_that_handed_over_is_not_at_work_for_its_last_word() {
    let home = Home::new();
    let ago =
        |minutes| (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes)).to_string();
    let begin = |id, minutes| {
        Transcript::new(id, PROJECT)
            .at(&ago(minutes))
            .user("Convert gauge heights to metres")
    };
    let first = begin("a", 6).edit("gauge.py", "a", "b");
    first.at(&ago(1)).assistant("Waiting for you.").save(&home);
    begin("after", 2).save(&home);
    begin("beside", 8).save(&home);
    assert_eq!(after_edit(&home, "after", "gauge.py", "b", "c"), "");
    assert!(after_edit(&home, "beside", "gauge.py", "b", "c").contains("Another session"));
}
