//! Where `export` writes, what it replaces, and where `import` reads from.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;

use super::live::watch;
use crate::support::{Home, Running, Transcript, eventually, files, tides};

/// A session whose archive does not fit in a pipe's buffer.
fn bulky(id: &str) -> Transcript {
    let numbers =
        (0..40_000_u64).map(|n| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40).to_string());
    let output = numbers.collect::<Vec<_>>().join("\n");
    tides(id).command("cat readings", 0, &output)
}

#[track_caller]
fn assert_kept(home: &Home, name: &str, reason: &str) {
    let before = fs::read(home.path(name)).unwrap();
    let ran = home.run(&["export", name]);
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert!(ran.stderr.contains(reason), "{ran:?}");
    assert_eq!(fs::read(home.path(name)).unwrap(), before);
}

#[test]
fn a_backup_with_a_session_or_a_turn_that_was_lost_is_kept_until_it_is_imported() {
    let home = Home::new();
    let purged = tides("a1").save(&home);
    let shortened = tides("b2");
    shortened.clone().user("And at spring tide?").save(&home);
    home.deja(&["export", "backup"]);

    fs::remove_file(home.path(&purged.path())).unwrap();
    shortened.save(&home);
    tides("c3").save(&home);
    fs::remove_dir_all(home.data()).unwrap();
    assert_kept(
        &home,
        "backup",
        "2 sessions (claude-code:a1, claude-code:b2)",
    );

    home.deja(&["import", "backup"]);
    assert_eq!(home.json(&["export", "backup"])["sessions"], 3);
}

#[test]
fn a_backup_is_replaced_after_a_forget_and_after_a_fresh_index() {
    let home = Home::new();
    let kept = tides("a1").save(&home);
    tides("b2").save(&home);
    home.write("backup", "");
    home.deja(&["export", "backup"]);
    home.deja(&["forget", "b2", "--yes"]);
    assert_eq!(home.json(&["export", "backup"])["sessions"], 1);

    // The same turns in other bytes.
    let respelled = kept.lines.concat().replace("\"type\":", "\"type\": ");
    home.write(&kept.path(), respelled);
    fs::remove_dir_all(home.data()).unwrap();
    home.deja(&["export", "backup"]);
}

#[test]
fn an_archive_that_cannot_be_read_through_is_kept() {
    let home = Home::new();
    tides("a1").save(&home);
    home.deja(&["export", "backup"]);
    let mut bytes = fs::read(home.path("backup")).unwrap();
    home.write("cut", &bytes[..bytes.len() - 9]);
    assert_kept(&home, "cut", "damaged");
    bytes[13] += 1;
    home.write("newer", bytes);
    assert_kept(&home, "newer", "newer deja");
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_even_if_its_target_is_not_there_yet() {
    let home = Home::new();
    fs::create_dir(home.path("disk")).unwrap();
    std::os::unix::fs::symlink("disk/history", home.path("link")).unwrap();
    for id in ["a1", "b2"] {
        tides(id).save(&home);
        home.deja(&["export", "link"]);
    }
    assert!(home.path("link").is_symlink());
    assert_eq!(fs::read_dir(home.path("disk")).unwrap().count(), 1);
    let target = home.path("disk/history").display().to_string();
    assert_eq!(Home::new().json(&["import", &target])["new"], 2);
}

fn start_export_to_pipe(home: &Home) -> Running {
    let mut command = home.command(&["export", "-"]);
    let command = command.stdout(Stdio::piped()).stderr(Stdio::null());
    Running(command.spawn().unwrap())
}

#[test]
fn pipes_that_stand_still_hold_up_neither_indexer() {
    let here = Home::new();
    let there = Home::new();
    bulky("a1").save(&here);
    let _indexers = [watch(&here, &[]), watch(&there, &[])];

    let mut export = start_export_to_pipe(&here);
    let mut output = export.0.stdout.take().unwrap();
    let mut archive = vec![0; 100];
    output.read_exact(&mut archive).unwrap();
    tides("b2").save(&here);
    eventually("indexing goes on", || here.sessions().len() == 2);
    assert!(export.0.try_wait().unwrap().is_none());
    output.read_to_end(&mut archive).unwrap();
    assert!(export.0.wait().unwrap().success());

    let mut command = there.command(&["import", "-"]);
    let command = command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut import = Running(command.spawn().unwrap());
    let mut input = import.0.stdin.take().unwrap();
    let (most, end) = archive.split_at(archive.len() - 5);
    input.write_all(most).unwrap();
    there.deja(&["index"]);
    assert!(there.sessions().is_empty());
    input.write_all(end).unwrap();
    drop(input);
    assert!(import.0.wait().unwrap().success());
    assert_eq!(there.turns("a1"), here.turns("a1"));
}

#[test]
fn an_export_whose_reader_leaves_early_fails() {
    let home = Home::new();
    bulky("a1").save(&home);
    let mut export = start_export_to_pipe(&home);
    drop(export.0.stdout.take());
    assert_eq!(export.0.wait().unwrap().code(), Some(1));
}

#[test]
fn an_import_mends_a_session_that_lost_its_start_its_middle_or_its_end() {
    let home = Home::new();
    let mut transcript = Transcript::new("a1", "/srv/tides");
    for day in 0..5 {
        transcript = transcript.user(&format!("Day {day}?")).save(&home);
        home.deja(&["index"]);
    }
    home.deja(&["export", "backup"]);
    let backup = home.path("backup").display().to_string();

    for percent in [5, 55, 95] {
        let damaged = Home::new();
        for file in files(&home.data().join("log")) {
            let mut bytes = fs::read(&file).unwrap();
            if file.parent().unwrap().ends_with("packs") && !bytes.is_empty() {
                let at = bytes.len() * percent / 100;
                bytes[at] ^= 1;
            }
            let below = file.strip_prefix(home.root()).unwrap();
            damaged.write(below.to_str().unwrap(), bytes);
        }
        assert_eq!(damaged.json(&["import", &backup])["unchanged"], 0);
        assert_eq!(damaged.turns("a1"), home.turns("a1"));
        assert_eq!(damaged.json(&["import", &backup])["unchanged"], 1);
    }
}
