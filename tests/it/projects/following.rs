//! History follows a repository.

use super::*;

const NOTE: &str = "Heights are in metres.";

/// `tides`, with one indexed session and a note.
fn machine_with_history(origin: Option<&str>) -> Machine {
    let machine = Machine::new();
    machine.repository("tides", origin);
    machine.claude("first", "tides");
    machine.ask("remember", "tides", &[NOTE]);
    machine
}

#[track_caller]
fn assert_follows(machine: &Machine, folder: &str) {
    assert!(machine.is_told(folder), "{folder}");
    assert!(machine.digest(folder).contains(NOTE), "{folder}");
}

#[test]
fn through_a_rename_with_or_without_a_remote() {
    for origin in [Some(TIDES), None] {
        let machine = machine_with_history(origin);
        machine.rename("tides", "waters");
        let listed = machine.home.json(&["sessions"]);
        assert_eq!(listed["sessions"][0]["project"], machine.at("waters"));

        machine.rename("waters", "code/harbour");
        assert_follows(&machine, "code/harbour");
        machine.claude("second", "code/harbour");
        machine.home.deja(&["replay"]);
        assert_eq!(machine.sessions("code/harbour"), ["first", "second"]);
        assert_eq!(machine.sessions("tides"), ["first", "second"]);
        assert_eq!(machine.projects().len(), 1);
        machine.home.deja(&["doctor", "--deep"]);
    }
}

#[test]
fn to_another_disk_without_a_remote() {
    let machine = machine_with_history(None);
    machine.copy("tides", "disk/waters");
    assert!(!machine.is_told("disk/waters"), "a copy may be a new start");
    machine.remove("tides");
    machine.commit("disk/waters");
    assert_follows(&machine, "disk/waters");
}

#[test]
fn into_a_second_clone_however_its_remote_is_spelled() {
    let machine = machine_with_history(Some(TIDES));
    machine.clone_as("tides", "again", "git@Example.org:sea/tides");
    machine.git(".", &["clone", "--quiet", "tides", "local"]);
    assert_follows(&machine, "again");
    assert_follows(&machine, "local");
    machine.claude("second", "again");
    assert_eq!(machine.sessions("tides"), ["first", "second"]);
}

#[test]
fn into_a_local_clone_of_a_repository_without_a_remote() {
    let machine = machine_with_history(None);
    machine.git(".", &["clone", "--quiet", "tides", "local"]);
    assert_follows(&machine, "local");
    machine.claude("second", "local");
    assert_eq!(machine.sessions("tides"), ["first", "second"]);
}

#[test]
fn through_git_init_above_a_folder_and_a_later_rename() {
    let machine = Machine::new();
    machine.folder("sea/tides");
    machine.claude("first", "sea/tides");
    machine.ask("remember", "sea/tides", &[NOTE]);
    machine.repository("sea", None);
    assert_follows(&machine, "sea/tides");
    assert_eq!(machine.sessions("sea"), ["first"]);
    machine.index();
    machine.rename("sea", "code/ocean");
    assert_follows(&machine, "code/ocean/tides");
}

#[test]
fn through_a_changed_remote_with_the_worktrees_that_recorded_the_old_one() {
    let machine = machine_with_history(Some(TIDES));
    machine.codex("gone", ".codex/worktrees/1f/tides", TIDES);
    machine.index();
    let moved = "https://example.net/harbour/waters.git";
    machine.git("tides", &["remote", "set-url", "origin", moved]);
    assert_follows(&machine, "tides");
    machine.claude("second", "tides");
    machine.clone_as("tides", "again", moved);
    assert_eq!(machine.sessions("again"), ["first", "gone", "second"]);
}

#[test]
fn through_a_remote_that_was_changed_before_or_while_a_session_was_read() {
    let machine = Machine::new();
    machine.repository("tides", Some(TIDES));
    machine.codex("during", "tides", TIDES);
    machine.index();
    machine.git("tides", &["remote", "set-url", "origin", ORCHARD]);
    let prompt = json!({"type": "user_message", "message": "Go on."});
    let line = json!({"type": "event_msg", "payload": prompt});
    let home = &machine.home;
    home.append(".codex/sessions/rollout-during.jsonl", format!("{line}\n"));

    let reflog = fs::read_to_string(home.path("tides/.git/logs/HEAD")).unwrap();
    let git = json!({"repository_url": TEMPLATE, "commit_hash": reflog.split(' ').nth(1)});
    let header = json!({"id": "before", "cwd": machine.at("tides"), "git": git});
    let header = json!({"type": "session_meta", "payload": header});
    let lines = format!("{header}\n{line}\n");
    home.write(".codex/sessions/rollout-before.jsonl", lines);
    assert_eq!(machine.sessions("tides"), ["before", "during"]);
}

#[test]
fn among_the_worktrees_of_a_bare_repository() {
    let machine = Machine::new();
    machine.repository("source", None);
    machine.git(".", &["clone", "--quiet", "--bare", "source", "tides.git"]);
    machine.remove("source");
    machine.worktree("tides.git", "one");
    machine.worktree("tides.git", "two");
    machine.claude("first", "one");
    machine.ask("remember", "one", &[NOTE]);
    assert_follows(&machine, "two");
    assert_eq!(machine.projects()[0]["project"], machine.at("tides.git"));
}

#[test]
fn from_worktrees_that_were_gone_before_they_were_read() {
    let machine = Machine::new();
    machine.repository("code/tides", Some(TIDES));
    machine.worktree("code/tides", "scratch/listed");
    machine.remove("scratch");
    let folders = [
        ".codex/worktrees/2a/tides",
        ".cursor/worktrees/tides/abc",
        "code/tides.worktrees/fix",
        "conductor/workspaces/tides/oslo",
        "scratch/listed",
    ];
    for (id, folder) in ["a", "b", "c", "d", "e"].iter().zip(folders) {
        machine.claude(id, folder);
    }
    machine.codex("f", "elsewhere/anything", "git@example.org:sea/tides.git");
    assert!(machine.is_told("code/tides"));
    assert_eq!(machine.sessions("code/tides").concat(), "abcdef");
    let file = machine.at("code/tides/src/phase.rs");
    let changes = machine.home.json(&["file", &file]);
    assert_eq!(changes["changes"].as_array().unwrap().len(), 5);

    machine.claude("g", "code/tides");
    machine.index();
    machine.git("code/tides", &["worktree", "prune"]);
    assert_eq!(machine.sessions("code/tides").concat(), "abcdefg");
    assert_eq!(machine.projects().len(), 1);
}

#[test]
fn from_a_worktree_that_is_removed_after_it_was_read() {
    let machine = Machine::new();
    machine.repository("tides", None);
    machine.worktree("tides", "anywhere");
    let transcript = machine.claude("first", "anywhere");
    machine.index();
    machine.git("tides", &["worktree", "remove", &machine.at("anywhere")]);
    transcript.user("And the neap tides?").save(&machine.home);
    assert!(machine.is_told("tides"));
}

#[test]
fn sessions_that_record_one_url_are_one_project_without_any_clone() {
    let machine = Machine::new();
    for id in ["a", "b", "c"] {
        machine.codex(id, &format!(".codex/worktrees/{id}/tides"), TIDES);
    }
    machine.codex("other", ".codex/worktrees/d/tides", ORCHARD);
    let projects = machine.projects();
    let mut found: Vec<_> = projects
        .iter()
        .map(|project| format!("{} {}", project["sessions"], project["remotes"]))
        .collect();
    found.sort();
    let expected = [
        r#"1 ["example.org/farm/orchard"]"#,
        r#"3 ["example.org/sea/tides"]"#,
    ];
    assert_eq!(found, expected);
    assert_eq!(machine.sessions(".codex/worktrees/a/tides").concat(), "abc");

    machine.repository("waters", Some(TIDES));
    assert_eq!(machine.sessions("waters").concat(), "abc");
}

#[test]
fn to_another_machine_with_notes_and_mutes() {
    let laptop = machine_with_history(Some(TIDES));
    Transcript::new("strict", &laptop.at("tides"))
        .user("From now on, never store depths in fathoms.")
        .assistant("Understood.")
        .save(&laptop.home);
    assert!(laptop.digest("tides").contains("fathoms"));
    let rules = strings(&laptop.ask("rules", "tides", &[])["rules"], "id");
    laptop.home.deja(&["mute", &rules[0]]);

    let desktop = Machine::new();
    desktop.repository("code/waters", Some("git@example.org:sea/tides.git"));
    let said = desktop.import_from(&laptop);
    assert!(!said.contains("--join"), "{said}");
    drop(laptop);
    assert_follows(&desktop, "code/waters");
    let digest = desktop.digest("code/waters");
    assert!(!digest.contains("fathoms"), "{digest}");
}

#[test]
fn to_another_machine_by_sync_with_what_was_joined() {
    let laptop = machine_with_history(Some(TIDES));
    laptop.folder("sketches");
    laptop.claude("sketch", "sketches");
    let join = ["projects", "--join", "sketches", "tides"];
    laptop.home.deja(&join);
    let desktop = Machine::new();
    desktop.repository("code/waters", Some(TIDES));
    laptop.folder("shared");
    for machine in [&laptop, &desktop] {
        let mut sync = machine.home.command(&["sync", &laptop.at("shared")]);
        sync.env("DEJA_SYNC_PASSPHRASE", "dummy words for a test");
        let output = sync.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_follows(&desktop, "code/waters");
    assert_eq!(desktop.sessions("code/waters"), ["first", "sketch"]);
}

#[test]
fn history_that_was_stored_without_facts_gets_them_when_it_can() {
    let machine = Machine::new();
    machine.repository("away/tides", None);
    let transcript = machine.claude("first", "tides");
    machine.index();
    fs::remove_file(machine.home.path(&transcript.path())).unwrap();
    machine.rename("away/tides", "tides");
    machine.index();
    machine.rename("tides", "code/waters");
    assert!(machine.is_told("code/waters"));
}

#[test]
fn a_session_that_is_read_only_after_the_rename_joins_the_earlier_ones() {
    let machine = machine_with_history(None);
    machine.claude("late", "tides/src");
    machine.rename("tides", "code/waters");
    assert_eq!(machine.sessions("code/waters"), ["first", "late"]);
}

#[test]
fn hooks_and_the_mcp_server_go_by_the_same_rules() {
    let machine = machine_with_history(Some(TIDES));
    machine.clone_as("tides", "again", TIDES);
    machine.remove("tides");
    machine.repository("tides", Some(ORCHARD));
    let call = json!({
        "jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": { "name": "search", "arguments": { "query": "harmonic" } },
    });
    for (folder, is_told) in [("again", true), ("tides", false)] {
        let hooked = machine.hook(folder, folder);
        assert_eq!(hooked.contains("UTC"), is_told, "{hooked}");
        let served = machine.piped(&["mcp"], folder, &format!("{call}\n"));
        assert!(served.contains("result"), "{served}");
        assert_eq!(served.contains("UTC"), is_told, "{served}");
    }
}
