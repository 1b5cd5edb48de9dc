//! What the compaction record takes for the task and its limits.

use super::{section, session};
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
