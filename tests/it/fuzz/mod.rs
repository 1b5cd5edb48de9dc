//! Damaged copies of every fixture, read side by side: nothing crashes or hangs, and a sound session
//! is still indexed. `ROUNDS=100` makes it the long run, and `SEED` names the first round.
//! `CORPUS` names another folder of `<agent>/<case>/home` to start from.

mod mutate;

use std::fs::{self, File};
use std::process::Stdio;
use std::time::UNIX_EPOCH;

use mutate::Dice;
use serde_json::{Value, json};

use crate::fixtures::{cases, cases_in, change_cells, home_of, is_database};
use crate::lines::{batch, event, frames_of, gzip, zstd};
use crate::support::{Home, Running, eventually, files, rounds, tides};

/// A case's files, by their paths below the home.
type Files = Vec<(String, Vec<u8>)>;

fn corpus() -> Vec<Files> {
    let cases = std::env::var_os("CORPUS").map_or_else(cases, |root| cases_in(root.as_ref()));
    cases.iter().map(|case| contents(&home_of(case))).collect()
}

fn contents(home: &Home) -> Files {
    let mut contents = Vec::new();
    for file in files(home.root()) {
        let below = file.strip_prefix(home.root()).unwrap().to_str().unwrap();
        contents.push((below.to_owned(), fs::read(&file).unwrap()));
    }
    contents
}

fn save_damaged(home: &Home, path: &str, content: &[u8], dice: &mut Dice) {
    let file = home.write(path, content);
    if !is_database(content) {
        // A damaged sidecar tells little if its transcript is always damaged too.
        if !dice.one_in(4) {
            home.write(path, dice.content(content));
        }
    } else if dice.one_in(4) {
        home.write(path, dice.bytes(content));
    } else {
        change_cells(&file, |cell| {
            let odds = if cell.starts_with(b"{") { 3 } else { 20 };
            if dice.one_in(odds) {
                Some(dice.content(cell))
            } else {
                None
            }
        });
    }
}

/// The binary containers, which no fixture of text can hold.
fn save_compressed(home: &Home, path: &str, content: &[u8], dice: &mut Dice) {
    let lines = String::from_utf8_lossy(&dice.content(content)).into_owned();
    let tag = dice.below(3);
    let frames = || lines.split_inclusive('\n').flat_map(zstd).collect();
    let (path, bytes): (_, Vec<u8>) = match path.split('/').next().unwrap() {
        ".codex" => (
            format!(".codex/archived_sessions/rollout-{tag}.jsonl.zst"),
            frames(),
        ),
        ".dsh" => (
            format!(".dsh/sessions/_no-cwd/{tag}/session.jsonl.zstd"),
            frames(),
        ),
        ".omp" => (
            format!(".omp/agent/archive/sessions/{tag}.jsonl.gz"),
            gzip(&lines),
        ),
        ".reasonix" => {
            let framed = |message: Value| {
                let kind = dice.pick(&[
                    "message/complete",
                    "message/upsert",
                    "history/replace",
                    "tool/result",
                ]);
                let mut event = event(kind, json!({"message": message, "messages": [message]}));
                if dice.one_in(6) {
                    dice.values(&mut event);
                }
                batch(&[event])
            };
            let messages = lines
                .lines()
                .filter_map(|line| serde_json::from_str(line).ok());
            (
                frames_of(&tag.to_string()),
                messages.flat_map(framed).collect(),
            )
        }
        _ => return,
    };
    home.write(
        &path,
        if dice.one_in(2) {
            dice.bytes(&bytes)
        } else {
            bytes
        },
    );
}

/// With a backtrace asked for, a panic is printed even where it is contained.
fn index(home: &Home, round: u32) {
    let stderr = home.path("stderr");
    let mut command = home.command(&["index"]);
    command
        .env("RUST_BACKTRACE", "0")
        .stdout(Stdio::null())
        .stderr(File::create(&stderr).unwrap());
    let mut running = Running(command.spawn().unwrap());
    eventually(&format!("round {round} ended"), || {
        running.0.try_wait().unwrap().is_some()
    });
    let code = running.0.wait().unwrap().code();
    let stderr = fs::read_to_string(stderr).unwrap();
    assert!(
        matches!(code, Some(0 | 1)) && !stderr.contains("panicked"),
        "round {round}: {code:?}\n{stderr}"
    );
}

#[test]
fn damaged_stores_crash_no_reader_and_hold_up_no_other() {
    let corpus = corpus();
    let first = std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap());
    for round in first..first + rounds(3) {
        let home = Home::new();
        let mut dice = Dice::new(round);
        // The oldest file is read last.
        let sound = tides("sound").save(&home);
        File::options()
            .write(true)
            .open(home.path(&sound.path()))
            .unwrap()
            .set_modified(UNIX_EPOCH)
            .unwrap();
        // The second time, each file is a rewrite of one that was read.
        for _ in 0..2 {
            // Cases may share a path, so they take turns to be the last.
            let (later, sooner) = corpus.split_at(dice.below(corpus.len()));
            for (path, content) in sooner.iter().chain(later).flatten() {
                save_damaged(&home, path, content, &mut dice);
                if path.ends_with(".jsonl") {
                    save_compressed(&home, path, content, &mut dice);
                }
            }
            index(&home, round);
        }
        let status = home.deja(&["status"]);
        assert!(
            !status.contains("its reader crashed") && !status.contains("its normalizer crashed"),
            "{round}: {status}"
        );
        assert_eq!(home.turns(&sound.session()).len(), 2, "round {round}");
        assert!(
            home.sessions().len() > corpus.len() / 4,
            "round {round}: too little got past the parsers"
        );
        let report: Value =
            serde_json::from_str(&home.run(&["doctor", "--deep", "--json"]).stdout).unwrap();
        assert_eq!(
            report["verified"]["differing"], 0,
            "round {round}: a replay would read otherwise"
        );
    }
}
