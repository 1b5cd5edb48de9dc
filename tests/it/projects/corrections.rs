//! `deja projects`, and the hints that lead to it.

use super::*;

#[test]
fn the_list_says_what_was_joined_and_why() {
    let machine = Machine::new();
    machine.repository("tides", Some(TIDES));
    machine.claude("first", "tides");
    machine.claude("oslo", "conductor/workspaces/tides/oslo");
    machine.codex("gone", ".codex/worktrees/1f/tides", TIDES);
    let [project] = machine.projects().try_into().unwrap();
    assert_eq!(project["project"], machine.at("tides"));
    assert_eq!(project["sessions"], 3);
    assert_eq!(
        project["directories"][2],
        machine.at(".codex/worktrees/1f/tides")
    );
    let reasons = strings(&project["reasons"], "reason");
    assert_eq!(reasons, ["remote", "worktree_name", "recorded_url"]);
    let listed = machine.home.deja(&["projects"]);
    assert!(
        listed.contains("oslo  1 session, gone: a worktree"),
        "{listed}"
    );
}

#[test]
fn a_join_holds_for_later_sessions_and_survives_a_replay_and_an_archive() {
    let machine = Machine::new();
    machine.repository("tides", Some(TIDES));
    machine.repository("orchard", None);
    machine.claude("a", "tides");
    machine.codex("b", ".codex/worktrees/1f/tides", TIDES);
    machine
        .home
        .deja(&["projects", "--join", "tides", "orchard"]);
    assert!(machine.is_told("orchard"));
    machine.claude("c", "orchard");
    machine.git("orchard", &["remote", "add", "origin", ORCHARD]);
    machine.home.deja(&["replay"]);
    assert_eq!(machine.sessions("tides").concat(), "abc");

    let other = Machine::new();
    other.repository("waters", Some(TIDES));
    other.import_from(&machine);
    assert_eq!(other.sessions("waters").concat(), "abc");

    machine.home.deja(&["projects", "--split", "tides"]);
    assert_eq!(machine.sessions("tides").concat(), "ab");
    assert_eq!(machine.sessions("orchard").concat(), "c");
}

#[test]
fn a_clone_or_a_worktree_is_split_off_and_can_be_joined_again() {
    let machine = Machine::new();
    machine.repository("tides", Some(TIDES));
    machine.clone_as("tides", "again", TIDES);
    machine.worktree("tides", "linked");
    let folders = ["again", "linked", "conductor/workspaces/tides/oslo"];
    let ids = ["a", "b", "c"];
    for (id, folder) in ids.iter().zip(folders) {
        machine.claude(id, folder);
    }
    machine.claude("d", "tides");
    machine.claude("e", "conductor/workspaces/tides/lima");
    for (id, folder) in ids.iter().zip(folders) {
        machine.home.deja(&["projects", "--split", folder]);
        assert_eq!(machine.sessions(folder), [*id]);
        let hits = machine.ask("search", folder, &["station"]);
        assert_eq!(
            strings(&hits["hits"], "session"),
            [format!("claude-code:{id}")]
        );
    }
    assert_eq!(machine.sessions("tides").concat(), "de");
    assert_eq!(machine.projects().len(), 4);
    for folder in folders {
        machine.home.deja(&["projects", "--join", folder, "tides"]);
    }
    assert_eq!(machine.sessions("tides").concat(), "abcde");
}

#[test]
fn a_mistyped_or_needless_correction_changes_nothing() {
    let machine = Machine::new();
    machine.repository("tides", None);
    machine.claude("first", "tides");
    for (arguments, code, words) in [
        (&["--join", "tides", "tidse"][..], 1, "no session ran in it"),
        (&["--split", "tides"], 1, "of its own already"),
        (&["--join", "tides", "tides/.git"], 0, "one project already"),
    ] {
        let ran = machine.home.run(&[&["projects"], arguments].concat());
        assert!(
            ran.code == Some(code) && ran.stderr.contains(words),
            "{ran:?}"
        );
    }
    assert_eq!(machine.projects().len(), 1);
}

/// Runs the command that a hint names.
#[track_caller]
fn follow_hint(machine: &Machine, said: &str) {
    let (_, command) = said.split_once("deja projects").expect(said);
    let words = shlex::split(command.lines().next().unwrap()).unwrap();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    machine.home.deja(&[&["projects"], &words[..]].concat());
}

#[test]
fn digest_and_doctor_name_the_likely_earlier_home_of_a_moved_folder() {
    for new in ["new place/tides", "waters"] {
        let machine = Machine::new();
        machine.folder("old/tides");
        machine.folder("unrelated");
        machine.claude("first", "old/tides");
        machine.index();
        machine.rename("old/tides", new);
        assert!(!machine.is_told(new));
        assert!(
            !machine
                .piped(&["digest"], "unrelated", "")
                .contains("--join")
        );
        assert!(machine.piped(&["doctor"], new, "").contains("--join"));
        follow_hint(&machine, &machine.piped(&["digest"], new, ""));
        assert!(machine.is_told(new));
        assert!(!machine.piped(&["doctor"], new, "").contains("--join"));

        machine.repository(new, Some(TIDES));
        machine.index();
        assert_eq!(machine.sessions(new), ["first"]);
    }
}

#[test]
fn a_repository_that_was_renamed_before_it_was_seen_is_hinted_at_by_its_files() {
    let machine = Machine::new();
    machine.claude("first", "tides");
    machine.repository("waters", None);
    assert_eq!(machine.ask("digest", "waters", &[])["hints"], Value::Null);
    machine.home.write("waters/src/phase.rs", "");
    follow_hint(&machine, &machine.piped(&["digest"], "waters", ""));
    assert!(machine.is_told("waters"));
}

#[test]
fn import_names_the_likely_home_of_what_no_fact_places() {
    let laptop = Machine::new();
    laptop.repository("code/tides", None);
    laptop.claude("first", "code/tides");
    let desktop = Machine::new();
    desktop.repository("code/tides", None);
    let said = desktop.import_from(&laptop);
    assert!(!desktop.is_told("code/tides"));
    follow_hint(&desktop, &said);
    assert!(desktop.is_told("code/tides"));
}

#[test]
fn another_remote_at_the_same_path_is_no_earlier_home() {
    let machine = Machine::new();
    machine.repository("workspace", Some(TIDES));
    machine.claude("first", "workspace");
    machine.index();
    machine.remove("workspace");
    machine.repository("workspace", Some(ORCHARD));
    assert_eq!(
        machine.ask("digest", "workspace", &[])["hints"],
        Value::Null
    );
}
