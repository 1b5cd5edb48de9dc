//! The clock that can be set, ages, and what deja says about itself.

use serde_json::json;

use crate::support::{Home, Transcript, tides};

fn home_at(now: &str) -> Home {
    let mut home = Home::new();
    home.variables.push(("DEJA_NOW".into(), now.into()));
    home
}

#[test]
fn ages_count_back_from_the_stated_time() {
    let home = home_at("2026-04-14T08:00:00Z");
    tides("a1").save(&home);
    let listed_since = |age| home.json(&["sessions", "--since", age])["sessions"] != json!([]);
    assert!(listed_since("1mo") && listed_since("31d") && listed_since("1 year"));
    assert!(!listed_since("30d") && !listed_since("90min"));
    assert_eq!(home_at("noon").run(&["sessions"]).code, Some(2));
}

#[test]
fn neither_a_stated_time_nor_a_doubtful_unit_decides_what_is_erased() {
    let home = home_at("2999-01-01T00:00:00Z");
    tides("a1").save(&home);
    for age in ["6m", "6M"] {
        let ran = home.run(&["forget", "--before", age, "--yes"]);
        assert!(ran.code == Some(2) && ran.stderr.contains("6min or 6mo"));
    }
    home.deja(&["forget", "--before", "500y", "--yes"]);
    assert_eq!(home.sessions().len(), 1);
}

#[test]
fn the_debug_log_names_what_was_read_and_no_warning_means_no_file() {
    let mut home = Home::new();
    home.variables.push(("DEJA_LOG".into(), "debug".into()));
    tides("a1").save(&home);
    let ran = home.run(&["index"]);
    assert!(ran.stderr.contains("a1.jsonl") && !ran.stderr.contains("forecast"));
    assert_eq!(ran.stdout.lines().count(), 1);
    assert!(!home.data().join("state/traces/warnings.log").exists());
}

#[test]
fn stores_inside_projects_are_still_read_after_a_late_subagent_of_a_forgotten_session() {
    let home = Home::new();
    let project = home.path("docks").display().to_string();
    Transcript::new("b2", &project).user("Moor it.").save(&home);
    let forgotten = tides("a1").save(&home);
    home.deja(&["forget", "a1", "--yes"]);
    let late = forgotten
        .path()
        .replace(".jsonl", "/subagents/agent-x.jsonl");
    home.write(&late, forgotten.lines.concat());
    home.deja(&["index"]);

    let chat = "# aider chat started at 2026-03-14 09:00:00\n\n#### Paint the bollards\n\nDone.\n";
    home.write("docks/.aider.chat.history.md", chat);
    assert_eq!(home.sessions().len(), 2);
}

#[cfg(unix)]
#[test]
fn doctor_names_a_folder_that_cannot_be_read() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    let transcript = home.path(&tides("a1").save(&home).path());
    let folder = transcript.parent().unwrap();
    home.deja(&["index"]);
    fs::set_permissions(folder, Permissions::from_mode(0o000)).unwrap();
    // Root reads it all the same.
    let is_unreadable = fs::read_dir(folder).is_err();
    let ran = home.run(&["doctor"]);
    fs::set_permissions(folder, Permissions::from_mode(0o700)).unwrap();
    let is_named = ran.stdout.contains("-srv-tides cannot be read");
    assert_eq!(is_named, is_unreadable, "{ran:?}");
}
