//! Setting up and running each agent, with telemetry and update checks off.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::model::{Request, Step};
use crate::world::{ANSWER, BUG, CHECK, CURE, QUESTION, World};

#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    Reasonix,
    Claude,
    Codex,
    Gemini,
    Qwen,
    Opencode,
}

impl Agent {
    pub fn id(self) -> &'static str {
        match self {
            Self::Reasonix => "reasonix",
            Self::Claude => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Opencode => "opencode",
        }
    }

    /// Runs the repository's test.
    pub fn check(self) -> Step {
        match self {
            Self::Reasonix | Self::Opencode => Step::Call("bash", json!({ "command": CHECK })),
            Self::Claude => Step::Call("Bash", json!({ "command": CHECK })),
            Self::Codex => Step::Call("exec_command", json!({ "cmd": CHECK, "login": false })),
            Self::Gemini | Self::Qwen => {
                Step::Call("run_shell_command", json!({ "command": CHECK }))
            }
        }
    }

    /// Asks deja's MCP server for the answer.
    pub fn search(self) -> Step {
        let arguments = json!({ "query": "datum offset" });
        match self {
            Self::Reasonix => {
                let call = json!({ "action": "call", "capability_id": "mcp-tool:deja/search", "arguments": arguments });
                Step::Call("use_capability", call)
            }
            Self::Claude | Self::Codex | Self::Qwen => Step::Call("mcp__deja__search", arguments),
            Self::Gemini => Step::Call("mcp_deja_search", arguments),
            Self::Opencode => Step::Call("deja_search", arguments),
        }
    }

    /// Reads the broken file and mends it.
    pub fn mend(self, world: &World) -> Vec<Step> {
        let path = world.file();
        let (read, edit, [file, old, new]) = match self {
            Self::Reasonix => (
                "read_file",
                "edit_file",
                ["path", "old_string", "new_string"],
            ),
            Self::Claude => ("Read", "Edit", ["file_path", "old_string", "new_string"]),
            Self::Gemini => (
                "read_file",
                "replace",
                ["file_path", "old_string", "new_string"],
            ),
            Self::Qwen => (
                "read_file",
                "edit",
                ["file_path", "old_string", "new_string"],
            ),
            Self::Opencode => ("read", "edit", ["filePath", "oldString", "newString"]),
            Self::Codex => {
                let line = std::fs::read_to_string(&path).unwrap();
                let change = format!("-{line}+{}", line.replace(BUG, CURE));
                let patch = format!(
                    "*** Begin Patch\n*** Update File: {}\n@@\n{change}*** End Patch",
                    path.display()
                );
                return vec![Step::Call("apply_patch", patch.into())];
            }
        };
        let mut change = json!({ file: path, old: BUG, new: CURE });
        if self == Self::Gemini {
            change["instruction"] = "Use the port's datum.".into();
        }
        vec![
            Step::Call(read, json!({ file: path })),
            Step::Call(edit, change),
        ]
    }

    /// Its settings file and what it holds.
    fn settings(self, url: &str) -> (&'static str, String) {
        let like_gemini = |auth: &str| {
            json!({
                "security": { "auth": { "selectedType": auth } },
                "privacy": { "usageStatisticsEnabled": false },
                "telemetry": { "enabled": false },
                "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            })
        };
        match self {
            Self::Reasonix => (
                ".reasonix/config.toml",
                include_str!("settings/reasonix.toml").replace("{url}", url),
            ),
            Self::Codex => (
                ".codex/config.toml",
                include_str!("settings/codex.toml").replace("{url}", url),
            ),
            Self::Opencode => (
                ".config/opencode/opencode.json",
                include_str!("settings/opencode.json").replace("{url}", url),
            ),
            Self::Claude => {
                let permissions = json!({ "defaultMode": "acceptEdits", "allow": ["Bash", "Read", "Edit", "mcp__deja"] });
                (
                    ".claude/settings.json",
                    json!({ "permissions": permissions }).to_string(),
                )
            }
            Self::Gemini => {
                let mut settings = like_gemini("gemini-api-key");
                settings["tools"] = json!({ "useRipgrep": false });
                (".gemini/settings.json", settings.to_string())
            }
            Self::Qwen => {
                let mut settings = like_gemini("openai");
                settings["memory"] =
                    json!({ "enableManagedAutoMemory": false, "enableManagedAutoDream": false });
                (".qwen/settings.json", settings.to_string())
            }
        }
    }

    /// Its variables, its command up to the prompt, and what that becomes for going on with the last session.
    fn invocation(self) -> [&'static str; 3] {
        match self {
            Self::Reasonix => [
                "REASONIX_TELEMETRY=0",
                "reasonix run",
                "reasonix run --continue",
            ],
            Self::Claude => [
                "ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
                 DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1",
                "claude -p",
                "claude --continue -p",
            ],
            Self::Codex => ["MOCK_KEY=dummy", "codex exec", "codex exec resume --last"],
            Self::Gemini => [
                "GOOGLE_GEMINI_BASE_URL={url} GEMINI_API_KEY=dummy GEMINI_CLI_TRUST_WORKSPACE=true",
                "gemini --yolo -m gemini-2.5-pro -p",
                "gemini --yolo -m gemini-2.5-pro --resume latest -p",
            ],
            Self::Qwen => [
                "OPENAI_BASE_URL={url}/v1 OPENAI_API_KEY=dummy OPENAI_MODEL=mock-model",
                "qwen --yolo -p",
                "qwen --yolo --continue -p",
            ],
            Self::Opencode => [
                "OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 \
                 OPENCODE_DISABLE_LSP_DOWNLOAD=1 npm_config_offline=true",
                "opencode run",
                "opencode run --continue",
            ],
        }
    }
}

impl World {
    fn set_up(&self, agent: Agent) {
        let (path, settings) = agent.settings(&self.model.url);
        if !self.home.path(path).exists() {
            self.home.write(path, settings);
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
        self.run(agent, agent.invocation()[2], prompt, script)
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

    fn run(&self, agent: Agent, words: &str, prompt: &str, script: &[Step]) -> Vec<Request> {
        self.set_up(agent);
        let variables = agent.invocation()[0].replace("{url}", &self.model.url);
        let mut words = words.split(' ');
        let mut command = self.command(words.next().unwrap());
        command
            .args(words)
            .envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        if agent == Agent::Opencode {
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
