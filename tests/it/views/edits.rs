//! When an edit gets a line.

use serde_json::json;

use super::notes::told;
use super::{PROJECT, session};
use crate::support::Home;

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
