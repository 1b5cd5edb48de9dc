//! The indexer that keeps running.

use std::fs;
use std::process::Stdio;

use crate::support::{DEJA, Home, Running, Transcript, eventually, tides};

fn is_running(home: &Home) -> bool {
    home.json(&["status"])["indexer_running"] == true
}

pub fn watch(home: &Home, arguments: &[&str]) -> Running {
    let data = home
        .variables
        .iter()
        .find(|(name, _)| name == "DEJA_HOME")
        .map_or(home.data(), |(_, path)| path.into());
    let running = home.start(&[&["watch"], arguments].concat());
    eventually("the indexer listens", || {
        data.join("control.sock").exists() && data.join("views/CURRENT").exists()
    });
    running
}

#[test]
fn new_agents_folders_files_and_lines_are_followed() {
    let home = Home::new();
    let _indexer = watch(&home, &[]);
    let first = tides("a1").save(&home);
    eventually("a first store is read", || {
        home.sessions() == [first.session()]
    });
    Transcript::new("b2", "/srv/docks")
        .user("Moor it.")
        .save(&home);
    eventually("a new folder is read", || home.sessions().len() == 2);
    home.append(
        &first.path(),
        first.clone().user("And tomorrow?").lines.last().unwrap(),
    );
    eventually("a new line is read", || home.turns("a1").len() == 3);
    assert_eq!(home.json(&["status"])["agents"][0]["files_behind"], 0);
}

#[test]
fn commands_go_through_it_even_where_the_path_is_too_long_for_a_socket() {
    let mut home = Home::new();
    home.variables.push((
        "DEJA_HOME".into(),
        home.path(&"very-long-name/".repeat(12))
            .display()
            .to_string(),
    ));
    tides("a1").save(&home);
    let kept = tides("b2").save(&home);
    let mut indexer = watch(&home, &[]);
    for arguments in [
        &["index"][..],
        &["forget", "a1", "--yes"],
        &["replay"],
        &["doctor", "--deep"],
    ] {
        home.deja(arguments);
    }
    assert_eq!(home.sessions(), [kept.session()]);
    assert!(indexer.0.try_wait().unwrap().is_none());
    assert!(home.run(&["watch"]).stderr.contains("already running"));
    assert_eq!(home.json(&["stop"])["stopped"], true);
    assert!(indexer.0.wait().unwrap().success() && !is_running(&home));
}

#[test]
fn ten_starts_at_once_leave_one_indexer_and_no_error() {
    let home = Home::new();
    tides("a1").save(&home);
    let mut started: Vec<_> = (0..10)
        .map(|_| home.start(&["watch", "--while-needed"]))
        .collect();
    let mut ended = || {
        started
            .iter_mut()
            .filter_map(|running| running.0.try_wait().unwrap())
            .collect::<Vec<_>>()
    };
    eventually("nine give way", || ended().len() == 9);
    assert!(ended().iter().all(|status| status.success()) && is_running(&home));
}

#[test]
fn it_hands_over_to_a_newer_binary() {
    let home = Home::new();
    let mut old = watch(&home, &["--while-needed"]);
    let newer = home.path("deja-newer");
    // Copied by another process, since a handle that is open for writing here can leak into a fork.
    assert!(
        std::process::Command::new("cp")
            .arg(DEJA)
            .arg(&newer)
            .status()
            .unwrap()
            .success()
    );
    let mut command = home.command_of(&newer, &["watch", "--while-needed"]);
    let mut new = Running(command.stderr(Stdio::null()).spawn().unwrap());
    assert!(old.0.wait().unwrap().success());
    tides("a1").save(&home);
    eventually("the newer one indexes", || {
        is_running(&home) && home.sessions().len() == 1
    });
    assert!(new.0.try_wait().unwrap().is_none());
}

#[test]
fn an_exclusion_holds_at_once_and_deleted_views_come_back() {
    let home = Home::new();
    let _indexer = watch(&home, &[]);
    home.settings("exclude = ['/srv/tides']");
    tides("a1").save(&home);
    let other = Transcript::new("b2", "/srv/docks")
        .user("Moor it.")
        .save(&home);
    home.deja(&["index"]);
    fs::remove_dir_all(home.data().join("views")).unwrap();
    assert_eq!(home.sessions(), [other.session()]);
}
