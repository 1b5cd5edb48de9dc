//! Stores that do not write a directory's path as this machine spells it.

use md5::Md5;
use sha2::Digest;

use super::*;

/// A transcript of Cursor, which names the directory by its slug alone.
pub fn cursor(machine: &Machine, id: &str, folder: &str) {
    let directory = machine.at(folder);
    let words = directory.split(|c: char| !c.is_ascii_alphanumeric());
    let slug: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let line =
        json!({"role": "user", "message": {"content": format!("Chart the shoals of {id}.")}});
    let file = format!(
        ".cursor/projects/{}/agent-transcripts/{id}/{id}.jsonl",
        slug.join("-")
    );
    machine.home.write(&file, format!("{line}\n"));
}

#[test]
fn a_slug_is_compared_with_the_disk_and_never_guessed() {
    let machine = Machine::new();
    machine.repository("my code/tides.v2", Some(TIDES));
    cursor(&machine, "slug", "my code/tides.v2");
    cursor(&machine, "worktree", ".cursor/worktrees/tides.v2/abc");
    machine.repository("farm/app", None);
    machine.repository("farm-app", None);
    cursor(&machine, "either", "farm/app");
    assert_eq!(machine.sessions("my code/tides.v2"), ["slug", "worktree"]);
    assert!(machine.sessions("farm/app").is_empty() && machine.sessions("farm-app").is_empty());
    assert_eq!(machine.home.sessions().len(), 3);
}

#[test]
fn a_slug_gets_its_project_when_the_directory_comes_after_the_transcript_has_gone() {
    let machine = Machine::new();
    cursor(&machine, "slug", "tides");
    machine.index();
    machine.remove(".cursor");
    machine.repository("tides", Some(TIDES));
    machine.index();
    assert_eq!(machine.sessions("tides"), ["slug"]);
}

#[test]
fn a_marker_file_outranks_the_slug() {
    let machine = Machine::new();
    machine.repository("项目", None);
    let line = json!({"role": "user", "message": {"content": "Chart the shoals."}});
    let marker = json!({ "workspacePath": machine.at("项目") });
    let home = &machine.home;
    home.write(
        ".cursor/projects/tmp/agent-transcripts/a.jsonl",
        format!("{line}\n"),
    );
    home.write(
        ".cursor/projects/tmp/.workspace-trusted",
        marker.to_string(),
    );
    assert_eq!(machine.sessions("项目"), ["a"]);
}

#[test]
fn a_hash_is_compared_with_the_directories_that_are_known_or_near_the_home() {
    let machine = Machine::new();
    machine.repository("code/tides", Some(TIDES));
    machine.repository("far/away/in/orchard", Some(ORCHARD));
    machine.claude("known", "far/away/in/orchard");
    for (id, folder) in [("a", "code/tides"), ("b", "far/away/in/orchard")] {
        let hash = hex::encode(Md5::digest(machine.at(folder)));
        let file = machine
            .home
            .write(&format!(".cursor/chats/{hash}/{id}/store.db"), "");
        let root = format!("0a20{}", "11".repeat(32));
        let message = json!({"role": "user", "content": "Chart the shoals."});
        let meta = hex::encode(json!({"latestRootBlobId": "root"}).to_string());
        let statements = format!(
            "CREATE TABLE meta(key, value); CREATE TABLE blobs(id, data);
             INSERT INTO meta VALUES ('0', '{meta}');
             INSERT INTO blobs VALUES ('root', x'{root}'), ('{}', '{message}');",
            "11".repeat(32)
        );
        let database = rusqlite::Connection::open(file).unwrap();
        database.execute_batch(&statements).unwrap();
    }
    assert_eq!(machine.sessions("code/tides"), ["a"]);
    assert_eq!(machine.sessions("far/away/in/orchard"), ["b", "known"]);
}

#[test]
#[cfg(unix)]
fn a_windows_agents_path_into_wsl_is_that_folder() {
    let machine = Machine::new();
    machine.repository("tides", None);
    machine.repository("orchard", None);
    machine.home.settings("exclude = ['~/orchard']");
    for (host, folder) in [("wsl.localhost", "tides"), ("wsl$", "orchard")] {
        let inside = machine.at(folder).replace('/', "\\");
        work(folder, &format!("\\\\{host}\\Ubuntu{inside}")).save(&machine.home);
    }
    assert!(machine.is_told("tides"));
    assert_eq!(machine.home.sessions(), ["claude-code:tides"]);
}
