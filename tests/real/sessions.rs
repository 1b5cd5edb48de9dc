//! Wiring deja into an agent, and running its sessions.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::agents::Agent;
use crate::model::{Request, Step};
use crate::world::{ANSWER, QUESTION, World};

impl World {
    fn set_up(&self, agent: Agent) {
        let (path, settings) = agent.settings();
        if !self.home.path(path).exists() {
            self.home
                .write(path, settings.replace("{url}", &self.model.url));
        }
    }

    /// Wires deja in as a person would.
    pub fn install(&self, agent: Agent) {
        self.set_up(agent);
        self.home
            .deja(&["install", &format!("{}-auto", agent.id())]);
        if agent == Agent::Codex {
            self.trust_codexs_hooks();
        }
    }

    /// A new session with one prompt.
    pub fn ask(&self, agent: Agent, prompt: &str, script: &[Step]) -> Vec<Request> {
        self.run(agent, agent.invocation()[1], prompt, script)
    }

    /// One more prompt in the last session.
    pub fn go_on(&self, agent: Agent, prompt: &str, script: &[Step]) -> Vec<Request> {
        let mut words = agent.invocation()[2].to_owned();
        if words.contains("{session}") {
            self.home.deja(&["index"]);
            let listed = self.home.json(&["sessions", "--agent", agent.id()]);
            let latest = listed["sessions"][0]["session"].as_str().unwrap();
            words = words.replace("{session}", latest.split_once(':').unwrap().1);
        }
        self.run(agent, &words, prompt, script)
    }

    /// A session that meets the error, fixes it and explains it. Afterwards the bug is back.
    pub fn solve(&self, agent: Agent) {
        let script = [
            vec![agent.check()],
            agent.mend(self),
            vec![agent.check(), Step::Say(ANSWER)],
        ]
        .concat();
        let requests = self.ask(agent, QUESTION, &script);
        assert!(
            requests.last().unwrap().text().contains("pass 1"),
            "{}",
            requests.last().unwrap().text()
        );
        self.break_it();
    }

    /// The agent's program with these words, ready to talk to the scripted model.
    pub fn start(&self, agent: Agent, words: &str) -> Command {
        self.set_up(agent);
        let variables = agent.invocation()[0].replace("{url}", &self.model.url);
        let mut words = words.split(' ');
        let mut command = self.command(words.next().unwrap());
        command
            .args(words)
            .envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        command
    }

    fn run(&self, agent: Agent, words: &str, prompt: &str, script: &[Step]) -> Vec<Request> {
        let mut command = self.start(agent, words);
        if matches!(agent, Agent::Opencode | Agent::Opencode2 | Agent::Kilo) {
            // It would put an argument in quotes.
            command.stdin(std::fs::File::open(self.home.write("prompt", prompt)).unwrap());
        } else {
            command.arg(prompt);
        }
        self.model.play(script, || self.finish(command))
    }

    /// What the person does on Codex's `/hooks` screen, which deja leaves to them.
    fn trust_codexs_hooks(&self) {
        let mut server = self
            .command("codex")
            .arg("app-server")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut call = |method: &str, params: Value| {
            writeln!(
                server.stdin.as_mut().unwrap(),
                "{}",
                json!({ "id": method, "method": method, "params": params })
            )
            .unwrap();
            let mut frames = lines
                .by_ref()
                .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
            frames.find(|frame| frame["id"] == method).unwrap()
        };
        call(
            "initialize",
            json!({ "clientInfo": { "name": "tests", "version": "0" } }),
        );
        let listed = call("hooks/list", json!({ "cwds": [self.home.path("tides")] }));
        server.wait().unwrap();
        for hook in listed["result"]["data"][0]["hooks"].as_array().unwrap() {
            assert_eq!(hook["trustStatus"], "untrusted");
            let trust = format!(
                "\n[hooks.state.{}]\ntrusted_hash = {}\n",
                hook["key"], hook["currentHash"]
            );
            self.home.append(".codex/config.toml", trust);
        }
    }
}
