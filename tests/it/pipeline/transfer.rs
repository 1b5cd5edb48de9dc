//! Export, import, and data directories of every format version.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Home, Transcript, files, tides};

fn export(home: &Home) -> String {
    let path = home.path("history.deja").display().to_string();
    home.deja(&["export", &path]);
    path
}

#[test]
fn an_archive_carries_history_once_and_later_only_what_is_new() {
    let here = Home::new();
    let there = Home::new();
    let transcript = tides("a1").save(&here);
    let first = there.path("first.deja").display().to_string();
    fs::copy(export(&here), &first).unwrap();
    assert_eq!(there.json(&["import", &first])["new"], 1);
    assert_eq!(there.json(&["import", &first])["unchanged"], 1);
    transcript.user("And tomorrow?").save(&here);
    assert_eq!(there.json(&["import", &export(&here)])["extended"], 1);
    assert_eq!(there.json(&["import", &first])["unchanged"], 1);
    assert_eq!(there.json(&["show", "a1"]), here.json(&["show", "a1"]));
}

#[test]
fn a_backup_brings_back_what_a_rewrite_dropped() {
    let before = Home::new();
    let after = Home::new();
    let mut transcript = Transcript::new("a1", "/srv/tides")
        .user("one")
        .user("two")
        .save(&before)
        .user("three");
    transcript.lines.remove(0);
    transcript.save(&after);
    after.deja(&["index"]);
    let archive = export(&before);
    for _ in 0..2 {
        after.deja(&["import", &archive]);
        assert_eq!(after.turns("a1"), ["one", "two", "three"]);
    }
}

#[test]
fn what_was_forgotten_on_either_side_stays_out() {
    let here = Home::new();
    let there = Home::new();
    for id in ["a1", "b2", "c3"] {
        tides(id).save(&here);
    }
    tides("b2").save(&there);
    here.deja(&["forget", "a1", "--yes"]);
    there.deja(&["forget", "b2", "--yes"]);
    assert_eq!(
        there.json(&["import", &export(&here)]),
        json!({ "new": 1, "extended": 0, "unchanged": 0, "refused": 1 })
    );
    tides("a1").save(&there);
    assert_eq!(there.sessions(), ["claude-code:c3"]);
}

/// Indexes a session that the agent then deletes, and takes both key files away. Gives their content.
fn lose_keys(home: &Home, id: &str) -> Vec<u8> {
    tides(id).save(home);
    home.deja(&["index"]);
    fs::remove_dir_all(home.path(".claude")).unwrap();
    let keys = fs::read(home.data().join("log/keys-a")).unwrap();
    for copy in ["log/keys-a", "log/keys-b"] {
        fs::remove_file(home.data().join(copy)).unwrap();
    }
    keys
}

#[test]
fn an_archives_tombstone_does_not_erase_a_session_that_waits_for_its_key() {
    let here = Home::new();
    tides("a1").save(&here);
    here.deja(&["forget", "a1", "--yes"]);
    let there = Home::new();
    let keys = lose_keys(&there, "a1");
    there.deja(&["import", &export(&here)]);
    fs::write(there.data().join("log/keys-a"), keys).unwrap();
    assert_eq!(there.sessions(), ["claude-code:a1"]);
}

#[test]
fn a_key_that_comes_back_after_its_session_was_forgotten_is_destroyed() {
    let home = Home::new();
    let keys = lose_keys(&home, "a1");
    home.deja(&["forget", "a1", "--yes"]);
    fs::write(home.data().join("log/keys-a"), &keys).unwrap();
    home.deja(&["index"]);
    assert!(home.sessions().is_empty());
    for file in files(&home.data()) {
        let bytes = fs::read(&file).unwrap();
        let found = memchr::memmem::find(&bytes, &keys[16..48]);
        assert!(found.is_none(), "{}", file.display());
    }
}

#[test]
fn a_damaged_archive_imports_nothing_and_another_file_is_not_overwritten() {
    let here = Home::new();
    let there = Home::new();
    tides("a1").save(&here);
    let bytes = fs::read(export(&here)).unwrap();
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 1;
    for damaged in [&bytes[..bytes.len() - 9], &flipped, b"notes"] {
        there.write("bad.deja", damaged);
        assert_eq!(there.run(&["import", "bad.deja"]).code, Some(1));
    }
    assert!(there.sessions().is_empty());
    assert_eq!(there.run(&["export", "bad.deja"]).code, Some(1));
    assert_eq!(fs::read(there.path("bad.deja")).unwrap(), b"notes");
}

/// Each `tests/formats/<version>` holds a log as that version wrote it, every file compressed with
/// zstd, and an archive of it.
#[test]
fn data_of_every_format_version_opens_whole() {
    let versions =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")).unwrap();
    let versions: Vec<_> = versions.map(|entry| entry.unwrap().path()).collect();
    assert!(!versions.is_empty());
    for version in versions {
        let (opened, imported) = (Home::new(), Home::new());
        for file in files(&version.join("log")) {
            let below = file.strip_prefix(&version).unwrap().with_extension("");
            opened.write(
                &format!(".local/share/deja/{}", below.display()),
                zstd::decode_all(&fs::read(&file).unwrap()[..]).unwrap(),
            );
        }
        imported.deja(&["import", version.join("archive.deja").to_str().unwrap()]);
        for home in [&opened, &imported] {
            let turns = home
                .sessions()
                .into_iter()
                .map(|session| format!("{session}: {}\n", home.turns(&session).join(" | ")));
            assert_eq!(
                turns.collect::<String>(),
                fs::read_to_string(version.join("expected.txt")).unwrap()
            );
            home.deja(&["doctor", "--deep"]);
            tides("forgotten").save(home);
            assert!(
                !home
                    .sessions()
                    .contains(&"claude-code:forgotten".to_owned())
            );
        }
    }
}
