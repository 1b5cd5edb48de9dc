//! `deja forget`, and projects that are never indexed.

use std::fs;

use serde_json::json;

use crate::support::{Home, Transcript, files, tides};

fn save_subagent(home: &Home, parent: &Transcript, id: &str) {
    let path = parent
        .path()
        .replace(".jsonl", &format!("/subagents/{id}.jsonl"));
    let subagent = Transcript::new(id, "/srv/tides").user("List the gauges.");
    home.write(&path, subagent.lines.concat());
}

#[test]
fn a_forgotten_session_stays_gone_with_its_subagents_until_it_is_allowed() {
    let home = Home::new();
    let transcript = tides("a1").save(&home);
    let other = Transcript::new("b2", "/srv/docks").user("Moor it.");
    let other = other.save(&home);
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
fn a_folder_never_stands_for_the_repository_around_it() {
    let home = Home::new();
    home.write("port/.git/HEAD", "");
    for (id, folder) in [
        ("root", "port"),
        ("pier", "port/pier"),
        ("crane", "port/pier/crane"),
    ] {
        fs::create_dir_all(home.path(folder)).unwrap();
        let cwd = home.path(folder).display().to_string();
        Transcript::new(id, &cwd).user("Paint it.").save(&home);
    }
    fs::create_dir(home.path("port/unused")).unwrap();
    for unknown in ["port/peir", "port/unused"] {
        let ran = home.run(&["forget", "--project", unknown, "--below", "--yes"]);
        assert!(ran.code == Some(1) && ran.stderr.contains("nothing was erased"));
    }
    let chosen = |arguments: &[&str]| {
        let plan = home.json(&[&["forget", "--dry-run", "--project"], arguments].concat());
        plan["sessions"].as_array().unwrap().len()
    };
    assert_eq!(chosen(&["port"]), 3);
    assert_eq!(chosen(&["port/pier"]), 1);
    home.deja(&["forget", "--project", "port/pier", "--below", "--yes"]);
    assert_eq!(home.sessions(), ["claude-code:root"]);
}

#[test]
fn sessions_that_are_left_only_in_damaged_views_are_reached() {
    let home = Home::new();
    for (id, cwd, day) in [
        ("named", "/srv/a", "2026-06-01"),
        ("placed", "/srv/b", "2026-06-01"),
        ("aged", "/srv/c", "2020-01-01"),
        ("spared", "/srv/d", "2026-06-01"),
    ] {
        Transcript::new(id, cwd)
            .at(&format!("{day}T00:00:00Z"))
            .user(&format!("About {id}."))
            .save(&home);
    }
    home.deja(&["index"]);
    fs::remove_dir_all(home.path(".claude")).unwrap();
    fs::remove_dir_all(home.data().join("log")).unwrap();
    let forget = |arguments: &[&str]| {
        home.json(&[&["forget", "--yes"], arguments].concat())["sessions"].clone()
    };
    assert_eq!(forget(&["nam"]), json!(["claude-code:named"]));
    let placed = forget(&["--project", "/srv/b"]);
    assert_eq!(placed, json!(["claude-code:placed"]));
    let aged = forget(&["--before", "2021-01-01"]);
    assert_eq!(aged, json!(["claude-code:aged"]));
    let left = forget(&["--dry-run", "--before", "2099-01-01"]);
    assert_eq!(left, json!(["claude-code:spared"]));
}

#[test]
fn a_late_subagent_of_a_forgotten_session_costs_no_other_state() {
    let home = Home::new();
    let parent = tides("a1").save(&home);
    tides("b2").save(&home);
    home.deja(&["forget", "a1", "--yes"]);
    let before = files(&home.data().join("state"));
    save_subagent(&home, &parent, "agent-late");
    assert_eq!(home.sessions(), ["claude-code:b2"]);
    let after = files(&home.data().join("state"));
    assert!(before.iter().any(|file| file.ends_with("directories.json")));
    assert!(before.iter().all(|file| after.contains(file)), "{after:?}");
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
