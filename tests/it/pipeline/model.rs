//! Random histories against a simple model: whatever was once indexed stays, once, until forgotten.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::{Home, Running, Transcript};

const SESSIONS: usize = 2;

#[derive(Clone, Debug)]
enum Operation {
    Append,
    /// Saves the file anew without one of its records, and with a new one.
    Rewrite(usize),
    Truncate(usize),
    Rename,
    Delete,
    Forget,
    /// Kills the running indexer, or starts one.
    Restart,
    Index,
}

#[derive(Default)]
struct Modelled {
    folder: usize,
    /// The turns in the file, each with its line.
    file: Vec<(String, String)>,
    indexed: Vec<String>,
    is_forgotten: bool,
}

struct World {
    indexer: Option<Running>,
    home: Home,
    sessions: [Modelled; SESSIONS],
    turns: usize,
}

impl World {
    fn path(&self, session: usize) -> String {
        format!(
            ".claude/projects/folder-{}/s{session}.jsonl",
            self.sessions[session].folder
        )
    }

    fn new_turn(&mut self, session: usize) -> String {
        self.turns += 1;
        let text = format!("turn {:03}", self.turns);
        let line = Transcript::new(&text, "/srv/tides")
            .user(&text)
            .lines
            .concat();
        self.sessions[session].file.push((text, line.clone()));
        line
    }

    fn save(&self, session: usize) {
        self.home.write(
            &self.path(session),
            self.sessions[session]
                .file
                .iter()
                .map(|(_, line)| line.as_str())
                .collect::<String>(),
        );
    }

    fn apply(&mut self, session: usize, operation: &Operation) {
        let path = self.home.path(&self.path(session));
        let length = self.sessions[session].file.len();
        match *operation {
            Operation::Append => {
                let line = self.new_turn(session);
                self.home.append(&self.path(session), line);
            }
            Operation::Rewrite(dropped) if length > 0 => {
                self.sessions[session].file.remove(dropped % length);
                self.new_turn(session);
                self.save(session);
            }
            Operation::Truncate(kept) if length > 0 => {
                self.sessions[session].file.truncate(kept % length);
                self.save(session);
            }
            Operation::Rename if path.exists() => {
                self.sessions[session].folder += 1;
                let target = self.home.path(&self.path(session));
                fs::create_dir_all(target.parent().unwrap()).unwrap();
                fs::rename(path, target).unwrap();
            }
            Operation::Delete if path.exists() => {
                self.sessions[session].file.clear();
                fs::remove_file(path).unwrap();
            }
            Operation::Forget => {
                self.index();
                if !std::mem::take(&mut self.sessions[session].indexed).is_empty() {
                    self.sessions[session].is_forgotten = true;
                    self.home.deja(&["forget", &format!("s{session}"), "--yes"]);
                }
            }
            Operation::Restart => {
                self.index();
                if self.indexer.take().is_none() {
                    self.indexer = Some(self.home.start(&["watch"]));
                }
            }
            _ => self.index(),
        }
        // A running indexer may see any state of a file, so the model has it see each.
        if self.indexer.is_some() {
            self.index();
        }
    }

    fn index(&mut self) {
        self.home.deja(&["index"]);
        for session in self
            .sessions
            .iter_mut()
            .filter(|session| !session.is_forgotten)
        {
            session
                .indexed
                .extend(session.file.iter().map(|(text, _)| text.clone()));
            session.indexed.sort();
            session.indexed.dedup();
        }
    }

    fn check(&self) {
        let expected = self
            .sessions
            .iter()
            .enumerate()
            .filter(|(_, session)| !session.indexed.is_empty());
        let expected: Vec<_> = expected
            .map(|(number, session)| (format!("claude-code:s{number}"), session.indexed.clone()))
            .collect();
        let found: Vec<_> = self
            .home
            .sessions()
            .into_iter()
            .map(|session| (session.clone(), self.home.turns(&session)))
            .collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn any_history_ends_as_the_model_says() {
    let operation = prop_oneof![
        6 => Just(Operation::Append),
        2 => any::<usize>().prop_map(Operation::Rewrite),
        2 => any::<usize>().prop_map(Operation::Truncate),
        2 => Just(Operation::Rename),
        1 => Just(Operation::Delete),
        1 => Just(Operation::Forget),
        1 => Just(Operation::Restart),
        5 => Just(Operation::Index),
    ];
    let config = Config {
        cases: crate::support::rounds(8),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let run = runner.run(
        &prop::collection::vec((0..SESSIONS, operation), 10..30),
        |operations| {
            let mut world = World {
                indexer: None,
                home: Home::new(),
                sessions: Default::default(),
                turns: 0,
            };
            for (session, operation) in &operations {
                world.apply(*session, operation);
            }
            world.index();
            world.check();
            world.home.deja(&["replay"]);
            world.check();
            Ok(())
        },
    );
    run.unwrap();
}
