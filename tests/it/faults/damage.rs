//! Damaged views, log and keys.

use std::fs;
use std::path::Path;

use super::{contents, save_history};
use crate::support::{Home, files};

/// Indexed, and then deleted by the agent, so that the log is the only copy.
fn only_copy() -> Home {
    let home = Home::new();
    save_history(&home, 5, 20);
    home.deja(&["index"]);
    fs::remove_dir_all(home.path(".claude")).unwrap();
    home
}

fn overwrite(path: &Path, range: std::ops::Range<usize>) {
    let mut bytes = fs::read(path).unwrap();
    bytes
        .iter_mut()
        .take(range.end)
        .skip(range.start)
        .for_each(|byte| *byte = !*byte);
    fs::write(path, bytes).unwrap();
}

/// Damages every copy of one event that holds records.
fn damage_event(home: &Home) {
    let path = home.data().join("log/sled/db");
    let bytes = fs::read(&path).unwrap();
    let starts: Vec<_> = memchr::memmem::find_iter(&bytes, b"\xd3\x1a\x9a\x01").collect();
    let records = starts
        .windows(2)
        .find(|pair| pair[1] - pair[0] > 1000)
        .unwrap()[0];
    for copy in memchr::memmem::find_iter(&bytes, &bytes[records..records + 60]) {
        overwrite(&path, copy + 500..copy + 564);
    }
}

#[test]
fn damaged_views_mend_themselves() {
    let home = only_copy();
    let whole = contents(&home);
    for ending in ["CURRENT", "meta.json", ".store", ".term", ".fast"] {
        for file in files(&home.data().join("views"))
            .iter()
            .filter(|file| file.to_string_lossy().ends_with(ending))
        {
            fs::write(file, &fs::read(file).unwrap()[..4]).unwrap();
        }
        assert_eq!(contents(&home), whole, "{ending}");
    }
    home.deja(&["doctor", "--deep"]);
}

#[test]
fn the_deep_check_finds_damage_that_no_query_has_met() {
    let home = only_copy();
    overwrite(
        files(&home.data().join("views"))
            .iter()
            .find(|file| file.to_string_lossy().ends_with(".pos"))
            .unwrap(),
        40..48,
    );
    assert!(
        home.run(&["doctor", "--deep"])
            .stdout
            .contains("views are damaged")
    );
    home.deja(&["replay"]);
    home.deja(&["doctor", "--deep"]);
}

#[test]
fn damage_to_the_log_costs_the_event_that_it_hit_and_is_reported() {
    let home = only_copy();
    let whole = contents(&home);
    damage_event(&home);
    let damaged = fs::read(home.data().join("log/sled/db")).unwrap();
    let ran = home.run(&["index"]);
    assert!(
        ran.code == Some(0) && ran.stderr.contains("lost 1 event"),
        "{ran:?}"
    );
    assert_eq!(
        fs::read(home.data().join("damaged/0001/log/db")).unwrap(),
        damaged
    );
    let left = contents(&home);
    assert!(left.len() == 4 && left.iter().all(|session| whole.contains(session)));
    let doctor = home.run(&["doctor"]);
    assert!(
        doctor.code == Some(1)
            && doctor
                .stdout
                .contains("missing from 1 session: claude-code:s0"),
        "{doctor:?}"
    );
    save_history(&home, 5, 20);
    assert_eq!(
        contents(&home),
        whole,
        "what the agent still has comes back"
    );
}

#[test]
fn damage_anywhere_in_the_log_loses_nothing_that_the_agent_still_has() {
    for round in 0..crate::support::rounds(6) as usize {
        let home = Home::new();
        save_history(&home, 3, 20);
        let (whole, sled) = (contents(&home), home.data().join("log/sled"));
        let used = fs::read(sled.join("db"))
            .unwrap()
            .iter()
            .rposition(|byte| *byte != 0)
            .unwrap();
        match round {
            0 => fs::remove_file(sled.join("db")).unwrap(),
            1 => fs::write(sled.join("conf"), "garbage, not a configuration").unwrap(),
            2 => fs::remove_dir_all(home.data().join("log")).unwrap(),
            _ => overwrite(
                &sled.join("db"),
                (round - 3) * 3571 % used..(round - 3) * 3571 % used + 64,
            ),
        }
        home.deja(&["replay"]);
        assert_eq!(contents(&home), whole, "round {round}");
    }
}

#[test]
fn a_half_written_snapshot_is_no_damage() {
    let home = only_copy();
    fs::write(
        home.data()
            .join("log/sled/snap.0000000000FFFFFF.generating"),
        "",
    )
    .unwrap();
    home.deja(&["doctor", "--deep"]);
}

#[test]
fn a_key_slot_is_mended_from_its_copy_and_lost_only_with_both() {
    let home = only_copy();
    let whole = contents(&home);
    overwrite(&home.data().join("log/keys-a"), 20..24);
    assert!(home.run(&["index"]).stderr.contains("Nothing was lost"));
    fs::remove_file(home.data().join("log/keys-b")).unwrap();
    home.deja(&["replay"]);
    assert_eq!(contents(&home), whole);
    for copy in ["log/keys-a", "log/keys-b"] {
        overwrite(&home.data().join(copy), 20..24);
    }
    let ran = home.run(&["index"]);
    assert!(
        ran.stderr
            .contains("1 key slot damaged in both copies, which cost"),
        "{ran:?}"
    );
    assert_eq!(contents(&home).len(), 4);
}
