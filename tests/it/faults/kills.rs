//! `kill -9` at seeded moments. `ROUNDS=200` makes it the long run.

use std::time::{Duration, Instant};

use super::{contents, save_history};
use crate::support::{Home, files, rounds, tides};

const SESSIONS: usize = 6;
const COMMANDS: usize = 60;
/// Half as much again as fills one commit.
const BULKY_SESSIONS: u8 = 30;

/// A number in 0..1 that depends on the round alone.
fn share(round: u32, what: &str) -> f64 {
    f64::from(blake3::hash(format!("{round} {what}").as_bytes()).as_bytes()[0]) / 256.0
}

fn time(home: &Home, arguments: &[&str]) -> Duration {
    let began = Instant::now();
    home.deja(arguments);
    began.elapsed()
}

#[test]
fn a_killed_run_is_finished_by_the_next() {
    let forget = ["forget", "s02", "--yes"];
    let undisturbed = Home::new();
    save_history(&undisturbed, SESSIONS, COMMANDS);
    // The durations only spread the kills over each command's life.
    let indexing = time(&undisturbed, &["index"]);
    let replaying = time(&undisturbed, &["replay"]);
    let all = contents(&undisturbed);
    let forgetting = time(&undisturbed, &forget);
    let remaining = contents(&undisturbed);
    let commands = [
        (&["index"][..], indexing),
        (&["watch"], indexing),
        (&["replay"], replaying),
        (&forget, forgetting),
    ];
    for (round, (arguments, duration)) in (0..rounds(8)).zip(commands.iter().cycle()) {
        let home = Home::new();
        save_history(&home, SESSIONS, COMMANDS);
        if matches!(arguments[0], "replay" | "forget") {
            home.deja(&["index"]);
            std::fs::remove_dir_all(home.path(".claude")).unwrap();
        }
        for kill in ["first", "second"] {
            let _running = home.start(arguments);
            std::thread::sleep(duration.mul_f64(share(round, kill)));
        }
        home.deja(&["index"]);
        if arguments[0] == "forget" && contents(&home) == all {
            home.deja(&forget);
        }
        let expected = match arguments[0] {
            "forget" => &remaining,
            _ => &all,
        };
        assert_eq!(&contents(&home), expected, "round {round}");
        home.deja(&["doctor", "--deep"]);
    }
}

/// A history that the indexer commits in several steps, since its output does not compress.
fn save_bulky_history(home: &Home) {
    for session in 0..BULKY_SESSIONS {
        let mut noise = vec![0; 200 << 10];
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[session]).finalize_xof().fill(&mut noise);
        let words = noise.chunks(3).map(hex::encode).collect::<Vec<_>>();
        tides(&format!("s{session:02}"))
            .command("cat soundings", 0, &words.join(" "))
            .save(home);
    }
}

#[test]
fn a_first_index_resumes_where_it_was_killed() {
    let home = Home::new();
    save_bulky_history(&home);
    let packs = home.data().join("log/packs/00000001");
    let logged = || std::fs::read(&packs).unwrap_or_default();
    {
        let _indexer = home.start(&["index"]);
        let began = Instant::now();
        while !packs.metadata().is_ok_and(|file| file.len() > 100 << 10) {
            assert!(began.elapsed().as_secs() < 90, "nothing was ever logged");
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    let before = logged();
    home.deja(&["index"]);
    assert_eq!(home.sessions().len(), usize::from(BULKY_SESSIONS));

    let bytes: usize = files(&home.data().join("log/packs"))
        .iter()
        .map(|file| std::fs::read(file).unwrap().len())
        .sum();
    assert!(before.len() < bytes - (200 << 10), "the kill came too late");
    assert!(logged().starts_with(&before), "what was logged stays");
    for session in home.sessions() {
        let commands = &home.json(&["show", &session])["commands"];
        assert_eq!(commands.as_array().unwrap().len(), 3, "{session}");
    }
}
