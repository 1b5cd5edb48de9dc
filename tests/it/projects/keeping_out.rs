//! `exclude` and `forget --project` follow a repository too.

use super::*;
use crate::support::files;

#[test]
fn an_excluded_repository_stays_out_in_clones_and_after_a_rename() {
    for origin in [Some(TIDES), None] {
        let machine = Machine::new();
        machine.repository("tides", origin);
        machine.repository("orchard", None);
        machine.home.settings("exclude = ['~/tides']");
        machine.claude("kept", "orchard");
        machine.git(".", &["clone", "--quiet", "tides", "local"]);
        machine.claude("cloned", "local");
        machine.git(".", &["clone", "--quiet", "tides", "other"]);
        stores::cursor(&machine, "slug", "other");
        machine.index();
        machine.rename("tides", "code/waters");
        machine.claude("renamed", "code/waters");
        assert_eq!(machine.home.sessions(), ["claude-code:kept"]);
    }
}

#[test]
fn another_machines_clone_of_an_excluded_repository_is_not_imported() {
    let laptop = Machine::new();
    laptop.repository("waters", Some(TIDES));
    laptop.claude("cloned", "waters");
    laptop.codex("gone", "elsewhere", TIDES);
    laptop.repository("orchard", Some(ORCHARD));
    laptop.claude("kept", "orchard");
    laptop.index();
    laptop.remove("waters");
    let desktop = Machine::new();
    desktop.repository("tides", Some(TIDES));
    desktop.home.settings("exclude = ['~/tides']");
    desktop.import_from(&laptop);
    assert_eq!(desktop.home.sessions(), ["claude-code:kept"]);
}

#[test]
fn what_was_stored_under_an_old_path_is_withheld_once_the_new_one_is_excluded() {
    let machine = Machine::new();
    machine.repository("tides", None);
    machine.claude("first", "tides");
    machine.index();
    machine.rename("tides", "code/waters");
    let call = json!({
        "jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": { "name": "search", "arguments": { "query": "harmonic", "all_projects": true } },
    });
    let search = || machine.piped(&["mcp"], ".", &format!("{call}\n"));
    assert!(search().contains("UTC"));
    machine.home.settings("exclude = ['~/code/waters']");
    assert!(!search().contains("UTC"));
}

#[test]
fn turns_in_an_excluded_repository_stay_out_until_it_is_allowed() {
    let machine = Machine::new();
    let transcript = strangers::wanderer(&machine).save(&machine.home);
    machine.home.settings("exclude = ['~/orchard']");
    machine.index();
    let transcript = transcript
        .user("And the medlars?")
        .in_directory(&machine.at("tides"))
        .user("Back to the neap tides.")
        .save(&machine.home);
    let turns = || machine.home.turns(&transcript.session()).concat();
    let without = turns();
    assert!(without.contains("slack") && without.contains("neap"));
    assert!(!without.contains("quinces") && !without.contains("medlars"));
    machine.home.settings("");
    assert!(turns().contains("quinces"));
}

#[test]
fn forgetting_a_project_takes_all_its_homes_and_no_stranger() {
    let machine = Machine::new();
    machine.repository("workspace", Some(ORCHARD));
    machine.claude("stranger", "workspace");
    machine.repository("tides", Some(TIDES));
    machine.claude("renamed", "tides");
    machine.clone_as("tides", "again", TIDES);
    machine.claude("cloned", "again");
    machine.codex("gone", ".codex/worktrees/1f/tides", TIDES);
    machine.index();
    machine.remove("workspace");
    machine.rename("tides", "workspace");
    machine.ask("forget", "workspace", &["--yes"]);
    assert_eq!(machine.home.sessions(), ["claude-code:stranger"]);
}

#[test]
fn nothing_of_a_forgotten_project_stays_readable_and_no_credential_is_stored() {
    let machine = Machine::new();
    machine.repository(
        "kelpfarm",
        Some("https://ann:dummy-word@example.org/kelpsea/x"),
    );
    machine.claude("first", "kelpfarm");
    machine.repository("orchard", Some(ORCHARD));
    machine.claude("second", "orchard");
    let join = ["projects", "--join", "kelpfarm", "orchard"];
    let said = machine.home.deja(&join);
    assert!(said.contains("example.org/kelpsea/x") && !said.contains("dummy"));
    machine.home.deja(&["forget", "--yes", "first"]);
    assert!(!machine.home.deja(&["projects"]).contains("kelp"));

    let archive = machine.at("history.deja");
    machine.home.deja(&["export", &archive]);
    let other = Machine::new();
    other.home.deja(&["import", &archive]);
    let mut said = String::new();
    for session in other.home.json(&["sessions", "--all"])["sessions"]
        .as_array()
        .unwrap()
    {
        said += &other
            .home
            .deja(&["show", session["session"].as_str().unwrap()]);
    }
    assert!(said.contains("harbour") && !said.contains("kelp"));
    for file in files(&machine.home.data()) {
        let bytes = fs::read(&file).unwrap();
        assert!(
            !String::from_utf8_lossy(&bytes).contains("kelp"),
            "{file:?}"
        );
    }
}
