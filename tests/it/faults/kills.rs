//! `kill -9` at seeded moments. `ROUNDS=200` makes it the long run.

use std::time::{Duration, Instant};

use super::{contents, save_history};
use crate::support::{Home, rounds};

const SESSIONS: usize = 6;
const COMMANDS: usize = 60;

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
    let (forget, undisturbed) = (["forget", "s02", "--yes"], Home::new());
    save_history(&undisturbed, SESSIONS, COMMANDS);
    // The durations only spread the kills over each command's life.
    let (indexing, replaying) = (
        time(&undisturbed, &["index"]),
        time(&undisturbed, &["replay"]),
    );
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
        assert_eq!(
            &contents(&home),
            if arguments[0] == "forget" {
                &remaining
            } else {
                &all
            },
            "round {round}"
        );
        home.deja(&["doctor", "--deep"]);
    }
}

#[test]
fn a_first_index_resumes_where_it_was() {
    let home = Home::new();
    save_history(&home, 3, 2);
    {
        let _indexer = home.start(&["watch"]);
        crate::support::eventually("they are read", || {
            home.data().join("control.sock").exists() && home.sessions().len() == 3
        });
    }
    let events = || {
        home.json(&["doctor", "--deep"])["verified"]["events"]
            .as_u64()
            .unwrap()
    };
    let before = events();
    save_history(&home, 5, 2);
    home.deja(&["index"]);
    assert_eq!(
        events() * 3,
        before * 5,
        "only the two further sessions are logged"
    );
}
