//! Three machines append, forget and sync in any order, while files arrive late and in part.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::join;
use crate::support::{Home, Transcript, files, rounds};

const MACHINES: usize = 3;
/// Each machine has two sessions of its own, and all write to the last.
const SESSIONS: usize = 2 * MACHINES + 1;
const COMMON: usize = SESSIONS - 1;

#[derive(Clone, Debug)]
enum Operation {
    Append(usize),
    /// Saves one of its own sessions anew, without its first line and with a new one.
    Rewrite(usize),
    Forget(usize),
    Sync,
    /// Brings its copy of the folder partly up to date, as the seed decides for each file.
    Carry(u64),
}

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Half,
    Whole,
}

struct Machine {
    home: Home,
    /// The files in its copy of the folder.
    copy: BTreeMap<PathBuf, Arrival>,
    /// The folders that it has written to.
    wrote_in: BTreeSet<PathBuf>,
}

#[derive(Default)]
struct World {
    machines: Vec<Machine>,
    /// Every file that any machine has written, and those that any has removed.
    written: BTreeMap<PathBuf, Vec<u8>>,
    removed: BTreeSet<PathBuf>,
    turns: [Vec<String>; SESSIONS],
    forgotten: BTreeSet<usize>,
    clock: u64,
}

impl World {
    fn new() -> Self {
        let mut world = Self::default();
        for number in 0..MACHINES {
            let home = Home::new();
            join(&home, &home.path("copy"), &format!("machine-{number}"));
            world.machines.push(Machine {
                home,
                copy: BTreeMap::new(),
                wrote_in: BTreeSet::new(),
            });
            world.collect(number);
        }
        world
    }

    fn apply(&mut self, machine: usize, operation: &Operation) {
        let home = &self.machines[machine].home;
        match *operation {
            Operation::Append(2) => self.append(machine, COMMON),
            Operation::Append(own) => self.append(machine, 2 * machine + own),
            Operation::Rewrite(own) => {
                let path = transcript(2 * machine + own);
                home.deja(&["index"]);
                let lines = fs::read_to_string(home.path(&path)).unwrap_or_default();
                home.write(&path, lines.split_once('\n').unwrap_or_default().1);
                self.append(machine, 2 * machine + own);
            }
            Operation::Forget(session) => {
                if home.sessions().contains(&id(session)) {
                    home.deja(&["forget", &id(session), "--yes"]);
                    self.forgotten.insert(session);
                }
            }
            Operation::Sync => _ = home.deja(&["sync"]),
            Operation::Carry(seed) => self.carry(machine, Some(seed)),
        }
        self.collect(machine);
    }

    fn append(&mut self, machine: usize, session: usize) {
        self.clock += 1;
        let text = format!("turn {:03}", self.clock);
        let lines = Transcript::new(&text, "/srv/tides").user(&text).lines;
        let home = &self.machines[machine].home;
        home.append(&transcript(session), lines.concat());
        let file = fs::File::options()
            .append(true)
            .open(home.path(&transcript(session)));
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_773_500_000 + self.clock);
        file.unwrap().set_modified(time).unwrap();
        self.turns[session].push(text);
    }

    /// Takes note of what a machine has done to its copy of the folder.
    fn collect(&mut self, machine: usize) {
        let machine = &mut self.machines[machine];
        let root = machine.home.path("copy");
        for file in files(&root) {
            let name = file.strip_prefix(&root).unwrap().to_owned();
            let content = fs::read(&file).unwrap();
            match machine.copy.get(&name) {
                Some(Arrival::Half) => {}
                Some(Arrival::Whole) => assert_eq!(content, self.written[&name], "it changed"),
                None => {
                    machine.wrote_in.insert(name.parent().unwrap().to_owned());
                    machine.copy.insert(name.clone(), Arrival::Whole);
                    assert_eq!(self.written.insert(name, content), None);
                }
            }
        }
        let gone = machine.copy.keys().filter(|name| !root.join(name).exists());
        for name in Vec::from_iter(gone.cloned()) {
            machine.copy.remove(&name);
            self.removed.insert(name);
        }
    }

    /// Without a seed, everything arrives.
    fn carry(&mut self, machine: usize, seed: Option<u64>) {
        let machine = &mut self.machines[machine];
        // Names are random, so a file's luck goes by its content's length.
        for (name, content) in &self.written {
            let luck =
                seed.map(|seed| blake3::hash(format!("{seed} {}", content.len()).as_bytes()));
            let luck = luck.map_or(0, |hash| hash.as_bytes()[0] % 4);
            let path = format!("copy/{}", name.display());
            let here = machine.copy.get(name).copied();
            let is_own = machine.wrote_in.contains(name.parent().unwrap());
            if luck <= 1 && self.removed.contains(name) {
                if machine.copy.remove(name).is_some() {
                    fs::remove_file(machine.home.path(&path)).unwrap();
                }
            } else if luck <= 1 && here != Some(Arrival::Whole) {
                machine.home.write(&path, content);
                machine.copy.insert(name.clone(), Arrival::Whole);
            } else if luck == 2 && here.is_none() && !is_own {
                machine.home.write(&path, &content[..content.len() * 3 / 4]);
                machine.copy.insert(name.clone(), Arrival::Half);
            }
        }
    }

    /// Carries and syncs until no machine has anything new to write.
    fn settle(&mut self) {
        for _ in 0..6 {
            let written = self.written.len();
            for machine in 0..MACHINES {
                self.carry(machine, None);
                self.apply(machine, &Operation::Sync);
            }
            if self.written.len() == written {
                return;
            }
        }
        panic!("the machines never stop writing");
    }

    fn check(&self) {
        let mut expected = BTreeMap::new();
        for (session, turns) in self.turns.iter().enumerate() {
            if !turns.is_empty() && !self.forgotten.contains(&session) {
                expected.insert(id(session), turns.clone());
            }
        }
        let mut found = history(&self.machines[0].home);
        let mut writers = BTreeSet::new();
        for machine in &self.machines {
            assert_eq!(history(&machine.home), found);
            assert_eq!(machine.wrote_in.len(), 1);
            writers.extend(&machine.wrote_in);
        }
        assert_eq!(writers.len(), MACHINES);
        // What several machines wrote at once has no order of its own.
        if let Some(turns) = found.get_mut(&id(COMMON)) {
            turns.sort();
        }
        assert_eq!(found, expected);
    }
}

fn id(session: usize) -> String {
    format!("claude-code:s{session}")
}

fn transcript(session: usize) -> String {
    format!(".claude/projects/tides/s{session}.jsonl")
}

fn history(home: &Home) -> BTreeMap<String, Vec<String>> {
    let with_turns = |session: String| (session.clone(), home.turns(&session));
    home.sessions().into_iter().map(with_turns).collect()
}

#[test]
fn three_machines_end_with_the_same_history() {
    let operation = prop_oneof![
        12 => (0..3_usize).prop_map(Operation::Append),
        2 => (0..2_usize).prop_map(Operation::Rewrite),
        1 => (0..SESSIONS).prop_map(Operation::Forget),
        10 => Just(Operation::Sync),
        8 => any::<u64>().prop_map(Operation::Carry),
    ];
    let config = Config {
        cases: rounds(2),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let operations = prop::collection::vec((0..MACHINES, operation), 80..120);
    let run = runner.run(&operations, |operations| {
        let mut world = World::new();
        for (machine, operation) in &operations {
            world.apply(*machine, operation);
        }
        world.settle();
        world.check();
        let [replayed, other] = [0, 1].map(|machine| &world.machines[machine].home);
        replayed.deja(&["replay"]);
        assert_eq!(history(replayed), history(other));
        Ok(())
    });
    run.unwrap();
}
