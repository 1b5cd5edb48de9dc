//! Two different repositories never mix.

use super::*;

#[test]
fn not_at_one_path() {
    for (earlier, later) in [(Some(TIDES), Some(ORCHARD)), (None, None)] {
        let machine = Machine::new();
        machine.repository("workspace", earlier);
        machine.claude("first", "workspace");
        machine.ask("remember", "workspace", &["Heights are in metres."]);
        machine.rename("workspace", "away/tides");
        machine.repository("workspace", later);
        assert!(!machine.is_told("workspace"));
        assert!(!machine.digest("workspace").contains("metres"));

        Transcript::new("second", &machine.at("workspace"))
            .user("When do we prune the quinces?")
            .save(&machine.home);
        assert_eq!(machine.sessions("workspace"), ["second"]);
        assert!(!machine.is_told("workspace"));
        assert_eq!(machine.sessions("away/tides"), ["first"]);

        // Each has a name by which it can be asked for.
        let names = strings(&machine.projects().into(), "project");
        let mut found: Vec<_> = names.iter().flat_map(|it| machine.sessions(it)).collect();
        found.sort();
        assert_eq!(found, ["first", "second"]);
    }
}

#[test]
fn not_when_the_path_changed_hands_before_a_session_was_read() {
    let machine = Machine::new();
    machine.repository("workspace", None);
    machine.claude("first", "workspace");
    machine.index();
    let late = machine.claude("late", "workspace");
    let file = fs::File::options()
        .write(true)
        .open(machine.home.path(&late.path()));
    let earlier = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    file.unwrap().set_modified(earlier).unwrap();
    machine.remove("workspace");
    machine.repository("workspace", Some(ORCHARD));
    machine.codex("recorded", "workspace", TIDES);
    machine.codex("own", "workspace", ORCHARD);
    assert_eq!(machine.sessions("workspace"), ["own"]);
}

#[test]
fn not_when_an_old_session_is_resumed_in_the_newcomer() {
    let machine = Machine::new();
    machine.repository("workspace", Some(TIDES));
    let transcript = machine.claude("first", "workspace");
    machine.index();
    machine.remove("workspace");
    machine.repository("workspace", Some(ORCHARD));
    transcript.user("Where were we?").save(&machine.home);
    assert!(!machine.is_told("workspace"));
}

#[test]
fn not_from_one_template_even_if_both_worked_under_its_remote() {
    let machine = Machine::new();
    machine.repository("starter", Some(TEMPLATE));
    for (client, url) in [("tides", TIDES), ("orchard", ORCHARD)] {
        machine.clone_as("starter", client, TEMPLATE);
        machine.claude(client, client);
        machine.index();
        machine.git(client, &["remote", "rename", "origin", "template"]);
        machine.git(client, &["remote", "add", "origin", url]);
    }
    assert_eq!(machine.sessions("tides"), ["tides"]);
    assert_eq!(machine.sessions("orchard"), ["orchard"]);
    assert!(!machine.is_told("starter"));
}

#[test]
fn not_as_copies_of_a_template_without_remotes() {
    for has_own_commit in [true, false] {
        let machine = Machine::new();
        machine.repository("starter", None);
        machine.copy("starter", "workspace");
        if has_own_commit {
            machine.commit("workspace");
        }
        machine.claude("first", "workspace");
        machine.index();
        machine.remove("workspace");
        machine.copy("starter", "workspace");
        assert!(!machine.is_told("workspace"));
        assert!(!machine.is_told("starter"));
    }
}

#[test]
fn not_when_a_script_has_made_both_with_the_same_commits() {
    let mut machine = Machine::new();
    for name in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
        let date = (name.into(), "2026-03-01T09:00:00Z".into());
        machine.home.variables.push(date);
    }
    let scaffold = || {
        machine.git(".", &["init", "--quiet", "workspace"]);
        for subject in ["Begin", "Add the scaffold"] {
            machine.git("workspace", &["commit", "--allow-empty", "-m", subject]);
        }
    };
    scaffold();
    machine.claude("first", "workspace");
    machine.index();
    machine.remove("workspace");
    scaffold();
    assert!(!machine.is_told("workspace"));
}

#[test]
fn not_by_a_name_that_two_repositories_have_nor_by_a_folders_name_alone() {
    let machine = Machine::new();
    machine.repository("sea/app", Some(TIDES));
    machine.repository("farm/app", Some(ORCHARD));
    machine.claude("sea", "sea/app");
    machine.claude("farm", "farm/app");
    machine.claude("oslo", "conductor/workspaces/app/oslo");
    machine.claude("lima", "conductor/workspaces/app/lima");
    machine.claude("beside", "sea/app.worktrees/fix");
    machine.claude("namesake", "elsewhere/app");
    assert_eq!(machine.sessions("sea/app"), ["beside", "sea"]);
    assert_eq!(machine.sessions("farm/app"), ["farm"]);
    assert_eq!(machine.sessions("conductor/workspaces/app/oslo"), ["oslo"]);
}

#[test]
fn not_a_plain_folder_and_the_repository_that_took_its_place() {
    let machine = Machine::new();
    machine.folder("workspace");
    machine.claude("first", "workspace");
    machine.index();
    machine.rename("workspace", "away");
    machine.repository("workspace", Some(ORCHARD));
    machine.index();
    assert!(!machine.is_told("workspace"));
}

/// A session that works on `tides`, looks into a scratch folder, and ends in `orchard`.
pub fn wanderer(machine: &Machine) -> Transcript {
    machine.repository("tides", Some(TIDES));
    machine.repository("orchard", Some(ORCHARD));
    machine.folder("scratch");
    work("wanderer", &machine.at("tides"))
        .in_directory(&machine.at("scratch"))
        .user("Plot the slack water too.")
        .in_directory(&machine.at("orchard/src"))
        .user("Now work out when we prune the quinces.")
        .assistant("We decided to prune the quinces in February, before the sap rises.")
}

#[test]
fn a_move_is_found_in_what_was_stored_before_either_repository_was_seen() {
    let machine = Machine::new();
    let transcript = wanderer(&machine).save(&machine.home);
    for folder in ["tides", "orchard"] {
        machine.rename(folder, &format!("away/{folder}"));
    }
    machine.index();
    fs::remove_file(machine.home.path(&transcript.path())).unwrap();
    for folder in ["tides", "orchard"] {
        machine.rename(&format!("away/{folder}"), folder);
    }
    machine.index();
    let hits = machine.home.json(&["search", "quinces"]);
    assert_eq!(hits["hits"][0]["project"], machine.at("orchard"));
    assert_eq!(
        machine.ask("search", "tides", &["quinces"])["hits"],
        json!([])
    );
}

#[test]
fn turns_after_a_move_belong_to_the_other_repository() {
    let machine = Machine::new();
    let transcript = wanderer(&machine);
    let (before, after) = transcript.lines.split_at(transcript.lines.len() - 2);
    for part in [&before.concat(), &after[0], &after[1]] {
        machine.home.append(&transcript.path(), part);
        machine.index();
    }
    for _ in ["live", "replayed"] {
        let finds = |folder, word| machine.ask("search", folder, &[word])["hits"] != json!([]);
        assert!(machine.is_told("tides") && !machine.is_told("orchard"));
        assert!(finds("orchard", "quinces") && !finds("tides", "quinces"));
        assert!(finds("tides", "slack") && !finds("orchard", "slack"));
        assert!(!machine.digest("tides").contains("quinces"));
        assert!(!machine.digest("orchard").contains("harbour"));
        assert_eq!(machine.sessions("orchard"), ["wanderer"]);
        machine.home.deja(&["replay"]);
    }
}
