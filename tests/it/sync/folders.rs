//! Passphrases, and what becomes of folders and their files.

use std::fs;

use super::{Pair, copy_folder, join, try_join};
use crate::support::{Home, Transcript, files, tides};

#[test]
fn a_wrong_passphrase_changes_nothing() {
    let [desk, laptop, share] = [(); 3].map(|()| Home::new());
    let folder = share.root();
    tides("a1").save(&desk);
    tides("b2").save(&laptop);
    assert_eq!(desk.run(&["sync"]).code, Some(2));
    let unasked = desk.run(&["sync", folder.to_str().unwrap()]);
    assert!(unasked.stderr.contains("DEJA_SYNC_PASSPHRASE"));
    join(&desk, folder, "desk");
    let before = files(folder);
    for home in [&laptop, &desk] {
        let refusal = try_join(home, folder, "any", "neap tide").unwrap_err();
        assert!(refusal.contains("Wrong passphrase"), "{refusal}");
    }
    assert_eq!(files(folder), before);
    assert!(laptop.json(&["status"])["sync"].is_null());
    desk.deja(&["sync"]);

    desk.deja(&["sync", "--stop"]);
    assert_eq!(desk.run(&["sync"]).code, Some(2));
    assert_eq!(desk.sessions(), ["claude-code:a1"]);
    join(&desk, folder, "desk");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn machines_that_set_up_before_they_meet_agree_or_are_told_that_they_do_not() {
    let homes = [(); 3].map(|()| Home::new());
    let [desk, laptop, mistyped] = &homes;
    for (home, id) in homes.iter().zip(["a1", "b2", "c3"]) {
        tides(id).save(home);
    }
    join(desk, &desk.path("copy"), "desk");
    join(laptop, &laptop.path("copy"), "laptop");
    try_join(mistyped, &mistyped.path("copy"), "mistyped", "sprig tide").unwrap();
    copy_folder(&laptop.path("copy"), &desk.path("copy"));
    desk.deja(&["sync"]);
    assert_eq!(desk.sessions(), ["claude-code:a1", "claude-code:b2"]);

    copy_folder(&laptop.path("copy"), &mistyped.path("copy"));
    for command in ["sync", "doctor"] {
        let ran = mistyped.run(&[command]);
        assert_eq!(ran.code, Some(1));
        assert!((ran.stdout + &ran.stderr).contains("another passphrase"));
    }
    join(mistyped, &mistyped.path("copy"), "mistyped");
    copy_folder(&mistyped.path("copy"), &laptop.path("copy"));
    assert_eq!(laptop.json(&["sync"])["other_passphrases"], 0);
    assert_eq!(laptop.sessions(), ["claude-code:b2", "claude-code:c3"]);
}

#[test]
fn a_file_that_is_missing_half_copied_or_damaged_delays_only_itself() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let mut transcript = Transcript::new("a1", "/srv/tides");
    let mut sent = Vec::new();
    for word in ["one", "two", "three", "four"] {
        transcript = transcript.user(word).save(desk);
        let file = pair.send();
        sent.push((fs::read(&file).unwrap(), file));
    }
    tides("b2").save(desk);
    let other = pair.send();
    fs::remove_file(&sent[1].1).unwrap();
    fs::write(&sent[2].1, &sent[2].0[..sent[2].0.len() - 9]).unwrap();
    fs::copy(&other, other.with_extension("sync-conflict-20260314")).unwrap();
    fs::write(other.with_file_name(".DS_Store"), "finder").unwrap();
    assert_eq!(laptop.json(&["sync"])["unreadable_files"], 1);
    assert_eq!(laptop.turns("a1"), ["one", "four"]);
    assert_eq!(laptop.turns("b2"), desk.turns("b2"));

    fs::write(&sent[1].1, &sent[1].0).unwrap();
    laptop.deja(&["sync"]);
    assert_eq!(laptop.turns("a1"), ["one", "two", "four"]);
    // The machine that wrote the damaged file writes it again.
    pair.sync();
    assert_eq!(laptop.json(&["sync"])["unreadable_files"], 0);
    assert_eq!(laptop.turns("a1"), ["one", "two", "three", "four"]);
}

#[test]
fn an_absent_folder_is_waited_for_and_an_emptied_one_is_filled_again() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    tides("a1").save(desk);
    tides("b2").save(laptop);
    pair.sync();
    let both = desk.sessions();
    fs::remove_dir_all(pair.folder()).unwrap();
    let named = desk.run(&["sync", pair.folder().to_str().unwrap()]);
    assert!(named.code == Some(1) && named.stderr.contains("is not there"));
    assert!(desk.run(&["doctor"]).stdout.contains("is not there"));
    assert!(!pair.folder().exists());

    fs::create_dir(pair.folder()).unwrap();
    assert!(try_join(desk, &pair.folder(), "desk", "neap tide").is_err());
    desk.deja(&["sync"]);
    desk.deja(&["doctor"]);
    let newcomer = Home::new();
    join(&newcomer, &pair.folder(), "newcomer");
    assert_eq!(super::machine_of(&newcomer, "b2"), "laptop");
    pair.sync();
    for home in [desk, laptop, &newcomer] {
        assert_eq!(home.sessions(), both);
    }
}
