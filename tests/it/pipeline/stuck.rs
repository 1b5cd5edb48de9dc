//! Indexers that are suspended, cannot be reached, or lose their data directory.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::process::Command;

use super::live::watch;
use crate::support::{Home, Running, eventually, tides};

fn signal(process: &Running, name: &str) {
    let script = format!("kill -{name} {}", process.0.id());
    let sent = Command::new("/bin/sh").args(["-c", &script]).status();
    assert!(sent.unwrap().success());
}

fn has_ended(process: &mut Running) -> bool {
    process.0.try_wait().unwrap().is_some()
}

#[test]
fn a_suspended_indexer_is_named_and_what_it_was_asked_in_vain_is_not_done_later() {
    let home = Home::new();
    let session = tides("a1").save(&home).session();
    let indexer = watch(&home, &[]);
    home.deja(&["index"]);
    signal(&indexer, "STOP");

    let forget = home.run(&["forget", "a1", "--yes"]);
    assert_eq!(forget.code, Some(1));
    let named = format!("(process {}) is suspended", indexer.0.id());
    assert!(forget.stderr.contains(&named), "{forget:?}");
    assert!(home.run(&["doctor"]).stdout.contains(&named));
    assert!(home.run(&["search", "forecast"]).stderr.contains("stale"));

    signal(&indexer, "CONT");
    home.deja(&["index"]);
    assert_eq!(home.sessions(), [session]);
}

#[test]
fn stop_ends_a_suspended_indexer() {
    let home = Home::new();
    let mut indexer = watch(&home, &[]);
    signal(&indexer, "STOP");
    assert_eq!(home.json(&["stop"])["stopped"], true);
    eventually("it ends", || has_ended(&mut indexer));
}

#[test]
fn a_command_says_that_it_waits_and_goes_on_when_the_lock_is_free() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let home = Home::new();
    home.deja(&["index"]);
    let lock = File::open(home.data().join("writer.lock")).unwrap();
    lock.lock().unwrap();
    let mut command = home.command(&["replay"]);
    let command = command.stdout(Stdio::null()).stderr(Stdio::piped());
    let mut replay = Running(command.spawn().unwrap());
    let mut remarks = BufReader::new(replay.0.stderr.take().unwrap()).lines();
    assert_eq!(remarks.next().unwrap().unwrap(), "Waiting for the indexer.");
    lock.unlock().unwrap();
    assert!(replay.0.wait().unwrap().success());
}

#[test]
fn a_socket_that_was_removed_is_made_again_and_doctor_tells() {
    let home = Home::new();
    let mut indexer = watch(&home, &[]);
    fs::remove_file(home.data().join("control.sock")).unwrap();
    home.deja(&["replay"]);
    assert!(!has_ended(&mut indexer));
    assert!(
        home.deja(&["doctor"])
            .contains("control socket was removed")
    );
}

#[test]
fn an_indexer_leaves_a_directory_that_was_removed_or_restored_and_writes_nothing() {
    let restorations = [
        "rm -r deja/* && cp -a backup/. deja",
        "mv deja old && cp -a backup deja",
        "cp -a backup/. deja",
    ];
    for restoration in restorations {
        let home = Home::new();
        let shell = |script: &str| {
            let mut shell = Command::new("/bin/sh");
            shell.current_dir(home.path(".local/share"));
            assert!(shell.args(["-c", script]).status().unwrap().success());
        };
        tides("a1").save(&home);
        home.deja(&["index"]);
        shell("cp -a deja backup");
        let mut indexer = watch(&home, &[]);
        home.deja(&["status"]);

        signal(&indexer, "STOP");
        shell(restoration);
        tides("b2").save(&home);
        signal(&indexer, "CONT");
        eventually("it leaves", || has_ended(&mut indexer));
        shell("diff -r -x control.sock backup deja");
    }
}
