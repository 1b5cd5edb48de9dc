//! Damaged views, log and keys.

use std::fs;
use std::path::{Path, PathBuf};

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

fn view_files(home: &Home, ending: &str) -> Vec<PathBuf> {
    let mut found = files(&home.data().join("views"));
    found.retain(|file| file.to_string_lossy().ends_with(ending));
    found
}

fn overwrite(path: &Path, range: std::ops::Range<usize>) {
    let mut bytes = fs::read(path).unwrap();
    for byte in &mut bytes[range] {
        *byte = !*byte;
    }
    fs::write(path, bytes).unwrap();
}

/// Damages the first pack that holds records, or the placement in front of it.
fn damage_pack(home: &Home, holds_records: bool) {
    let path = home.data().join("log/packs/00000001");
    let bytes = fs::read(&path).unwrap();
    let starts: Vec<_> = memchr::memmem::find_iter(&bytes, b"\xd3\x1a\x9a\x01").collect();
    let is_wanted = |pair: &&[usize]| (pair[1] - pair[0] > 1000) == holds_records;
    let start = starts.windows(2).find(is_wanted).unwrap()[0];
    overwrite(&path, start + 60..start + 70);
}

#[test]
fn damaged_views_mend_themselves() {
    let home = only_copy();
    let whole = contents(&home);
    for ending in ["CURRENT", "meta.json", ".store", ".term", ".fast"] {
        for file in view_files(&home, ending) {
            fs::write(&file, &fs::read(&file).unwrap()[..4]).unwrap();
        }
        assert_eq!(contents(&home), whole, "{ending}");
    }
    home.deja(&["doctor", "--deep"]);
}

#[test]
fn the_deep_check_finds_damage_that_no_query_has_met() {
    let home = only_copy();
    overwrite(&view_files(&home, ".pos")[0], 40..48);
    let doctor = home.run(&["doctor", "--deep"]);
    assert!(doctor.stdout.contains("views are damaged"), "{doctor:?}");
    home.deja(&["replay"]);
    home.deja(&["doctor", "--deep"]);
}

#[test]
fn damage_to_the_log_costs_the_event_that_it_hit_and_is_reported() {
    let home = only_copy();
    let whole = contents(&home);
    damage_pack(&home, true);
    let ran = home.run(&["index"]);
    assert!(
        ran.code == Some(0) && ran.stderr.contains("lost 1 event"),
        "{ran:?}"
    );
    assert_eq!(files(&home.data().join("damaged/0001/packs")).len(), 1);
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
fn the_views_from_before_say_whose_a_session_is() {
    let home = only_copy();
    let whole = contents(&home);
    damage_pack(&home, false);
    assert_eq!(contents(&home), whole);
}

#[test]
fn a_lost_file_costs_nothing_that_the_agent_still_has() {
    for lost in ["log/sled", "log/packs", "log"] {
        let home = Home::new();
        save_history(&home, 2, 5);
        let whole = contents(&home);
        fs::remove_dir_all(home.data().join(lost)).unwrap();
        assert_eq!(contents(&home), whole, "{lost}");
    }
}

#[test]
fn keys_that_come_back_bring_their_sessions_back() {
    let home = only_copy();
    let whole = contents(&home);
    let names = ["keys-a", "keys-b", "guard"];
    for name in names {
        fs::rename(home.data().join("log").join(name), home.path(name)).unwrap();
    }
    // This one is read again meanwhile, under a new key.
    save_history(&home, 1, 20);
    assert_eq!(home.sessions().len(), 1);
    assert_eq!(home.run(&["doctor"]).code, Some(1));
    fs::copy(home.path("keys-a"), home.data().join("log/keys-a")).unwrap();
    assert_eq!(contents(&home), whole);
    for name in names {
        fs::copy(home.path(name), home.data().join("log").join(name)).unwrap();
    }
    assert_eq!(contents(&home), whole);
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
