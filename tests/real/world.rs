//! An empty home with one small repository in it, whose test fails.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::model::{Model, Request};
use crate::support::{Home, eventually, strings};

pub const QUESTION: &str = "Why does the tide height prediction for Brest crash?";
pub const ANSWER: &str = "The tide height prediction for Brest crashed because chartDatum was not in scope. \
                          We decided that every port carries its own datum offset.";
pub const ASKED_AGAIN: &str = "What made the tide height prediction for Brest crash?";
/// Words of the answer that no prompt or file has.
pub const ANSWERS_WORDS: &str = "its own datum offset";
pub const UNRELATED: &str = "Write a limerick about a cat who plays the tuba.";
pub const CHECK: &str = "node --test";
pub const FILE: &str = "tides.js";
pub const BUG: &str = "level + chartDatum";
pub const CURE: &str = "level + port.datum";

pub struct World {
    pub home: Home,
    pub model: Model,
}

/// Where `scripts/install-agents` puts things.
pub fn installed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/agents")
}

impl World {
    pub fn new() -> Self {
        let routes = fs::read_to_string("/proc/self/net/route").unwrap();
        assert_eq!(
            routes.lines().skip(1).count(),
            0,
            "agents must have no way out: run these tests with scripts/test-real"
        );
        let mut world = Self {
            home: Home::new(),
            model: Model::start(),
        };
        // Both versions of opencode have a program of that name, and the first is meant.
        let path = format!(
            "{0}/node_modules/.bin:{0}/opencode-2/node_modules/.bin:{0}/forks/node_modules/.bin:/usr/bin:/bin:{0}/hermes/bin",
            installed().display()
        );
        let scratch = world.home.path("tmp");
        fs::create_dir(&scratch).unwrap();
        world.home.variables.extend([
            ("PATH".into(), path),
            ("TMPDIR".into(), scratch.display().to_string()),
        ]);
        world.home.write(
            "tides/tides.test.js",
            "const { height } = require('./tides.js')\n\
             require('node:test')('height', () => require('node:assert').equal(height({ datum: 4 }, 1), 5))\n",
        );
        world.break_it();
        let mut git = world.command("git");
        git.args(["init", "--quiet"]);
        world.finish(git);
        world
    }

    /// Brings the bug back, as a checkout of an older branch would.
    pub fn break_it(&self) {
        self.home.write(
            &format!("tides/{FILE}"),
            format!("exports.height = (port, level) => {BUG}\n"),
        );
    }

    pub fn file(&self) -> PathBuf {
        self.home.path("tides").join(FILE)
    }

    /// A program, ready to start in the repository with nothing of this machine's environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home.root())
            .env("DO_NOT_TRACK", "1")
            .env("SHELL", "/bin/bash");
        command
            .envs(self.home.variables.iter().cloned())
            .current_dir(self.home.path("tides"))
            .stdin(Stdio::null());
        command
    }

    /// What a command that has to succeed printed.
    pub fn finish(&self, mut command: Command) -> String {
        let path = self.home.path("printed");
        let output = File::create(&path).unwrap();
        let started = command
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn();
        let program = command.get_program().display();
        let mut child = started.unwrap_or_else(|error| {
            panic!("{program}: {error}; scripts/install-agents installs it")
        });
        let exits = std::panic::AssertUnwindSafe(|| {
            eventually("the agent exits", || child.try_wait().unwrap().is_some())
        });
        if std::panic::catch_unwind(exits).is_err() {
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        let printed = fs::read_to_string(path).unwrap();
        assert!(status.success(), "{program}: {status}\n{printed}");
        printed
    }

    /// Checks that an agent's indexed sessions hold these prompts alone, and nothing that deja said.
    #[track_caller]
    pub fn assert_no_feedback(&self, agent: &str, typed: &[&str]) {
        self.home.deja(&["index"]);
        let mut prompts = Vec::new();
        for session in strings(
            &self.home.json(&["sessions", "--agent", agent])["sessions"],
            "session",
        )
        .iter()
        .rev()
        {
            let shown = self.home.json(&["show", session]);
            for mark in [
                "deja-recall",
                "[deja]",
                "Quoted from past sessions",
                "Additional guidance",
                ANSWERS_WORDS,
            ] {
                assert!(!shown.to_string().contains(mark), "{mark} in {shown:#}");
            }
            let turns = shown["turns"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|turn| turn["role"] == "user");
            prompts.extend(turns.map(|turn| turn["text"].as_str().unwrap().to_owned()));
        }
        assert_eq!(prompts, typed);
    }
}

/// The requests that are not for a summary or a title.
pub fn turns(requests: &[Request]) -> Vec<&Request> {
    requests
        .iter()
        .filter(|request| !request.is_aside)
        .collect()
}

/// Checks that one of `texts` has all of `words`.
#[track_caller]
pub fn assert_any(texts: &[String], words: &[&str]) {
    assert!(
        texts
            .iter()
            .any(|text| words.iter().all(|word| text.contains(word))),
        "{words:?} is not in {texts:#?}"
    );
}
