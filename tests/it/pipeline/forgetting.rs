//! `deja forget`, and projects that are never indexed.

use serde_json::json;

use crate::support::{Home, Transcript, tides};

fn save_subagent(home: &Home, parent: &Transcript, id: &str) {
    let path = parent
        .path()
        .replace(".jsonl", &format!("/subagents/{id}.jsonl"));
    home.write(
        &path,
        Transcript::new(id, "/srv/tides")
            .user("List the gauges.")
            .lines
            .concat(),
    );
}

#[test]
fn a_forgotten_session_stays_gone_with_its_subagents_until_it_is_allowed() {
    let home = Home::new();
    let (transcript, other) = (
        tides("a1").save(&home),
        Transcript::new("b2", "/srv/docks")
            .user("Moor it.")
            .save(&home),
    );
    save_subagent(&home, &transcript, "agent-early");
    let said = home.deja(&["forget", "a1", "--yes"]);
    assert!(
        said.contains("Erased 2 sessions") && said.contains("own file remains"),
        "{said}"
    );
    save_subagent(&home, &transcript, "agent-late");
    let transcript = transcript.user("And tomorrow?").save(&home);
    for command in ["index", "replay", "index"] {
        home.deja(&[command]);
        assert_eq!(home.sessions(), [other.session()]);
    }
    assert_eq!(
        home.json(&["forget", "--allow", &transcript.session()])["allowed"],
        3
    );
    assert_eq!(home.sessions().len(), 4);
    assert_eq!(home.turns("a1").len(), 3);
}

#[test]
fn a_dry_run_names_forks_and_erases_nothing() {
    let home = Home::new();
    let original = tides("a1").save(&home);
    let fork = Transcript::new("f9", "/srv/tides").path();
    home.write(&fork, original.lines.concat());
    assert_eq!(
        home.json(&["forget", "a1", "--dry-run"])["forks"],
        json!(["claude-code:f9"])
    );
    assert_eq!(home.sessions().len(), 2);
}

#[test]
fn projects_below_a_directory_are_named_and_go_only_on_request() {
    let home = Home::new();
    for (id, cwd) in [("api", "/srv/port/api"), ("far", "/srv/portal")] {
        Transcript::new(id, cwd)
            .user("Chart the estuary")
            .save(&home);
    }
    assert!(
        home.run(&["forget", "--project", "/srv/port", "--yes"])
            .stderr
            .contains("1 more session. Add --below")
    );
    assert_eq!(home.sessions().len(), 2);
    home.deja(&["forget", "--project", "/srv/port", "--below", "--yes"]);
    assert_eq!(home.sessions(), ["claude-code:far"]);
}

#[test]
fn sessions_are_chosen_by_project_and_age() {
    let home = Home::new();
    for (id, cwd, time) in [
        ("old", "/srv/a", "2025-01-01"),
        ("new", "/srv/a", "2026-06-01"),
        ("far", "/srv/b/a", "2025-01-01"),
    ] {
        Transcript::new(id, cwd)
            .at(&format!("{time}T00:00:00Z"))
            .user(id)
            .save(&home);
    }
    home.deja(&[
        "forget",
        "--project",
        "/srv/a",
        "--before",
        "2026-01-01",
        "--yes",
    ]);
    assert_eq!(home.sessions(), ["claude-code:far", "claude-code:new"]);
    home.deja(&["forget", "--project", "/srv/a", "--yes"]);
    assert_eq!(home.sessions(), ["claude-code:far"]);
}

#[test]
fn an_excluded_project_never_reaches_the_log() {
    let home = Home::new();
    home.settings("exclude = ['/srv/tides']");
    let transcript = Transcript::new("a1", "/srv/tides/gauges").user("Private.");
    home.write(
        &transcript.path(),
        "{\"type\":\"queue-operation\",\"content\":\"Private.\"}\n",
    );
    home.deja(&["index"]);
    home.append(&transcript.path(), transcript.lines.concat());
    home.deja(&["index"]);
    assert_eq!(home.json(&["doctor", "--deep"])["verified"]["events"], 0);
    home.settings("exclude = ['/srv/tide']");
    assert_eq!(home.sessions(), [transcript.session()]);
}
