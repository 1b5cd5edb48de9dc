//! Machines that keep in step through a folder.

mod folders;
mod forgetting;
mod model;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Home, Transcript, eventually, files, strings, tides};

const PASSPHRASE: &str = "DEJA_SYNC_PASSPHRASE";

/// Runs `deja sync` with a passphrase, which no later command is given.
fn try_join(home: &Home, folder: &Path, name: &str, passphrase: &str) -> Result<(), String> {
    let mut command = home.command(&["sync", folder.to_str().unwrap(), "--name", name]);
    let output = command.env(PASSPHRASE, passphrase).output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8(output.stderr).unwrap())
    }
}

#[track_caller]
fn join(home: &Home, folder: &Path, name: &str) {
    try_join(home, folder, name, "spring tide at dawn").unwrap();
}

/// Two machines that have set up one folder.
struct Pair {
    desk: Home,
    laptop: Home,
    share: Home,
}

impl Pair {
    fn new() -> Self {
        let pair = Self {
            desk: Home::new(),
            laptop: Home::new(),
            share: Home::new(),
        };
        join(&pair.desk, &pair.folder(), "desk");
        join(&pair.laptop, &pair.folder(), "laptop");
        pair
    }

    fn folder(&self) -> PathBuf {
        self.share.path("history")
    }

    fn sync(&self) {
        for home in [&self.desk, &self.laptop, &self.desk] {
            home.deja(&["sync"]);
        }
    }

    /// Has the desk send what is new, and gives the largest of the files that this made.
    fn send(&self) -> PathBuf {
        let before = files(&self.folder());
        self.desk.deja(&["sync"]);
        let mut new = files(&self.folder());
        new.retain(|file| !before.contains(file));
        new.into_iter().max_by_key(|file| size(file)).unwrap()
    }

    fn bytes(&self) -> u64 {
        files(&self.folder()).iter().map(|file| size(file)).sum()
    }
}

fn size(file: &Path) -> u64 {
    file.metadata().unwrap().len()
}

/// A session that takes some 20 KB however it is compressed.
fn bulky(id: &str, cwd: &str) -> Transcript {
    let word =
        |number: u32| blake3::hash(format!("{id}{number}").as_bytes()).to_hex()[..6].to_owned();
    let words: Vec<_> = (0..6000).map(word).collect();
    Transcript::new(id, cwd).user(&words.join(" "))
}

fn machine_of(home: &Home, session: &str) -> Value {
    let sessions = home.json(&["sessions"]);
    let mut sessions = sessions["sessions"].as_array().unwrap().iter();
    sessions.find(|it| it["id"] == session).unwrap()["machine"].clone()
}

fn copy_folder(from: &Path, to: &Path) {
    for file in files(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}

#[test]
fn history_notes_and_new_lines_travel_and_say_where_they_ran() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let mut transcript = bulky("a1", "/srv/tides").save(desk);
    tides("b2").save(laptop);
    desk.deja(&["remember", "--global", "Times are UTC"]);
    pair.sync();
    assert_eq!(desk.sessions(), laptop.sessions());
    assert_eq!(desk.turns("b2"), laptop.turns("b2"));
    let notes = laptop.json(&["remember", "--global", "--list"]);
    assert_eq!(strings(&notes["notes"], "text"), ["Times are UTC"]);
    let machines = strings(&desk.json(&["status"])["sync"]["machines"], "machine");
    assert_eq!(machines, ["desk", "laptop"]);
    assert!(desk.deja(&["status"]).contains("laptop: last exchange 20"));

    transcript = transcript.user("And tomorrow?").save(desk);
    assert!(size(&pair.send()) < 1000);
    assert_eq!(laptop.json(&["sync"])["received"], 1);
    for number in 0..12 {
        transcript = transcript.user(&format!("Day {number}")).save(desk);
        desk.deja(&["sync"]);
    }
    assert!(files(&pair.folder()).len() < 13, "small files are joined");
    pair.sync();
    laptop.deja(&["replay"]);
    assert_eq!(laptop.turns("a1"), desk.turns("a1"));
    assert_eq!(laptop.json(&["sync"])["sent"], 0);
    assert_eq!(machine_of(laptop, "a1"), "desk");
    assert_eq!(machine_of(laptop, "b2"), Value::Null);
    let hits = desk.json(&["search", "harmonic phases"]);
    assert_eq!(hits["hits"][0]["machine"], "laptop");
    assert!(desk.run(&["resume", "b2"]).stderr.contains("laptop"));

    for file in [files(&pair.folder()), files(&desk.data().join("sync"))].concat() {
        let name = file
            .strip_prefix(pair.share.root())
            .unwrap_or(Path::new(""));
        let content = [name.to_str().unwrap().as_bytes(), &fs::read(&file).unwrap()].concat();
        for word in ["tides", "claude", "harmonic", "spring tide"] {
            assert!(!String::from_utf8_lossy(&content).contains(word), "{word}");
        }
    }
}

#[test]
fn running_indexers_keep_each_other_up_to_date() {
    let pair = Pair::new();
    let _indexers = [&pair.desk, &pair.laptop].map(|home| home.start(&["watch"]));
    tides("a1").save(&pair.desk);
    eventually("it arrived", || !pair.laptop.sessions().is_empty());
    pair.laptop.deja(&["forget", "a1", "--yes"]);
    eventually("it was erased", || pair.desk.sessions().is_empty());

    fs::remove_dir_all(pair.folder()).unwrap();
    assert!(pair.desk.run(&["sync"]).stderr.contains("is not there"));
    tides("b2").save(&pair.desk);
    eventually("indexing went on", || !pair.desk.sessions().is_empty());
}

#[test]
fn a_session_that_both_machines_read_has_each_turn_once() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let mut transcript = Transcript::new("a1", "/srv/tides").user("one");
    for (word, first, second) in [("two", desk, laptop), ("three", laptop, desk)] {
        // The folder is quicker than whatever carries the transcript.
        transcript = transcript.user(word).save(first);
        pair.sync();
        transcript.clone().save(second);
        pair.sync();
    }
    for home in [desk, laptop] {
        assert_eq!(home.turns("a1"), ["one", "two", "three"]);
        assert_eq!(machine_of(home, "a1"), Value::Null);
        assert_eq!(home.json(&["sync"])["sent"], 0);
    }
}

#[test]
fn unrelated_sessions_with_one_id_stay_apart_and_are_forgotten_apart() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let save = |home: &Home, id: &str, day: u32, text: &str| {
        let time = format!("2026-03-0{day}T09:00:00Z");
        let header = json!({"type": "session", "id": id, "cwd": "/srv/tides", "timestamp": time});
        let message = json!({"role": "user", "content": text});
        let said = json!({"type": "message", "timestamp": time, "message": message});
        let path = format!(".pi/agent/sessions/tides/{id}.jsonl");
        home.write(&path, format!("{header}\n{said}\n"));
    };
    let turns = |home: &Home| {
        let mut turns: Vec<_> = home.sessions().iter().map(|it| home.turns(it)).collect();
        turns.sort();
        turns
    };
    save(desk, "ci", 1, "ebb");
    save(laptop, "ci", 2, "flood");
    pair.sync();
    assert_eq!(turns(desk), [["ebb"], ["flood"]]);
    assert_eq!(turns(laptop), [["ebb"], ["flood"]]);
    desk.deja(&["forget", "pi:ci", "--yes"]);
    pair.sync();
    assert_eq!(turns(desk), [["flood"]]);
    assert_eq!(turns(laptop), [["flood"]]);

    // This time the other machine's is there first.
    save(desk, "nightly", 3, "neap");
    pair.sync();
    save(laptop, "nightly", 4, "spring");
    pair.sync();
    assert_eq!(turns(desk), [["flood"], ["neap"], ["spring"]]);
    assert_eq!(turns(laptop), turns(desk));
}

#[test]
fn a_copied_data_directory_becomes_a_machine_of_its_own() {
    let pair = Pair::new();
    let Pair { desk, laptop, .. } = &pair;
    let transcript = Transcript::new("a1", "/srv/tides").user("one").save(desk);
    pair.sync();
    let twin = Home::new();
    copy_folder(&desk.data(), &twin.data());
    transcript.clone().user("two").save(desk);
    let transcript = transcript.assistant("deux").save(&twin);
    for _ in 0..2 {
        twin.deja(&["sync", "--name", "twin"]);
        pair.sync();
    }
    transcript.user("trois").save(&twin);
    twin.deja(&["sync"]);
    pair.sync();
    for home in [desk, laptop, &twin] {
        let mut turns = home.turns("a1");
        turns.sort();
        assert_eq!(turns, ["deux", "one", "trois", "two"]);
    }
    let mut machines = strings(&laptop.json(&["status"])["sync"]["machines"], "machine");
    machines.sort();
    assert_eq!(machines, ["desk", "laptop", "twin"]);
}

#[test]
fn a_lost_log_comes_back_from_the_folder_with_its_tombstones() {
    let pair = Pair::new();
    let desk = &pair.desk;
    let kept = tides("a1").save(desk);
    tides("b2").save(desk);
    desk.deja(&["forget", "b2", "--yes"]);
    let turns = desk.turns("a1");
    fs::remove_file(desk.path(&kept.path())).unwrap();
    for folder in ["log", "views"] {
        fs::remove_dir_all(desk.data().join(folder)).unwrap();
    }
    pair.sync();
    for home in [desk, &pair.laptop] {
        assert_eq!(home.sessions(), [kept.session()]);
        assert_eq!(home.turns("a1"), turns);
    }
}
