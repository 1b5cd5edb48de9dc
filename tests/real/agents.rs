//! Each agent's tools, settings and command line, with telemetry and update checks off.

use serde_json::json;

use crate::model::Step;
use crate::world::{BUG, CHECK, CURE, World};

#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    Reasonix,
    Claude,
    Codex,
    Gemini,
    Qwen,
    Opencode,
    Opencode2,
    Kilo,
    Copilot,
    Pi,
    Omp,
    Kimi,
    Droid,
    Hermes,
}

impl Agent {
    pub fn id(self) -> &'static str {
        match self {
            Self::Reasonix => "reasonix",
            Self::Claude => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Opencode | Self::Opencode2 => "opencode",
            Self::Kilo => "kilocode",
            Self::Copilot => "copilot",
            Self::Pi => "pi",
            Self::Omp => "omp",
            Self::Kimi => "kimi",
            Self::Droid => "droid",
            Self::Hermes => "hermes",
        }
    }

    /// Runs the repository's test.
    pub fn check(self) -> Step {
        let command = json!({ "command": CHECK });
        match self {
            Self::Reasonix | Self::Opencode | Self::Pi | Self::Omp => Step::Call("bash", command),
            Self::Copilot | Self::Kilo => {
                Step::Call("bash", json!({ "command": CHECK, "description": "Test" }))
            }
            Self::Claude | Self::Kimi => Step::Call("Bash", command),
            Self::Codex => Step::Call("exec_command", json!({ "cmd": CHECK, "login": false })),
            Self::Gemini | Self::Qwen => Step::Call("run_shell_command", command),
            Self::Opencode2 => Step::Call("shell", command),
            Self::Droid => Step::Call("Execute", json!({ "command": CHECK, "summary": "Test" })),
            Self::Hermes => Step::Call("terminal", command),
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
            Self::Gemini => Step::Call("mcp_deja_search", arguments),
            Self::Opencode | Self::Kilo => Step::Call("deja_search", arguments),
            Self::Opencode2 => Step::Call(
                "execute",
                json!({ "code": format!("return await tools.deja.search({arguments})") }),
            ),
            Self::Pi => Step::Call(
                "codemode",
                json!({ "code": format!("return await tools.mcp__deja__search({arguments})") }),
            ),
            Self::Omp => Step::Call(
                "write",
                json!({ "path": "xd://mcp__deja_search", "content": arguments.to_string() }),
            ),
            Self::Copilot => Step::Call("deja-search", arguments),
            Self::Droid => Step::Call("deja___search", arguments),
            _ => Step::Call("mcp__deja__search", arguments),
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
            Self::Opencode | Self::Kilo => ("read", "edit", ["filePath", "oldString", "newString"]),
            Self::Opencode2 => ("read", "edit", ["path", "oldString", "newString"]),
            Self::Copilot => ("view", "edit", ["path", "old_str", "new_str"]),
            Self::Pi => ("read", "edit", ["path", "oldText", "newText"]),
            Self::Kimi => ("Read", "Edit", ["path", "old_string", "new_string"]),
            Self::Droid => ("Read", "Edit", ["file_path", "old_str", "new_str"]),
            Self::Hermes => ("read_file", "patch", ["path", "old_string", "new_string"]),
            Self::Omp => {
                let content = std::fs::read_to_string(&path).unwrap().replace(BUG, CURE);
                return vec![Step::Call(
                    "write",
                    json!({ "path": path, "content": content }),
                )];
            }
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

    /// Its settings file and what it holds, with `{url}` for the model's address.
    pub fn settings(self) -> (&'static str, String) {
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
                include_str!("settings/reasonix.toml").into(),
            ),
            Self::Codex => (
                ".codex/config.toml",
                include_str!("settings/codex.toml").into(),
            ),
            Self::Opencode | Self::Opencode2 => (
                ".config/opencode/opencode.json",
                include_str!("settings/opencode.json").into(),
            ),
            Self::Kilo => (
                ".config/kilo/kilo.json",
                include_str!("settings/opencode.json").into(),
            ),
            Self::Copilot => (".copilot/settings.json", "{}".into()),
            Self::Pi => (
                ".pi/agent/models.json",
                include_str!("settings/pi.json").into(),
            ),
            Self::Omp => (
                ".omp/agent/models.yml",
                include_str!("settings/pi.json").into(),
            ),
            Self::Kimi => (".kimi-code/config.toml", "telemetry = false\n".into()),
            Self::Droid => (
                ".factory/settings.json",
                include_str!("settings/droid.json").into(),
            ),
            Self::Hermes => (
                ".hermes/config.yaml",
                include_str!("settings/hermes.yaml").into(),
            ),
            Self::Claude => {
                let permissions = json!({ "defaultMode": "acceptEdits", "allow": ["Bash", "Read", "Edit", "Agent", "mcp__deja"] });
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
    pub fn invocation(self) -> [&'static str; 3] {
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
            Self::Opencode2 => [
                Self::Opencode.invocation()[0],
                "opencode2 run --standalone",
                "opencode2 run --standalone --continue",
            ],
            Self::Kilo => [
                "KILO_DISABLE_MODELS_FETCH=1 KILO_DISABLE_AUTOUPDATE=1 KILO_DISABLE_DEFAULT_PLUGINS=1 \
                 KILO_DISABLE_LSP_DOWNLOAD=1 KILO_TELEMETRY_LEVEL=off npm_config_offline=true",
                "kilo run --auto",
                "kilo run --auto --continue",
            ],
            Self::Copilot => [
                "COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_PROVIDER_BASE_URL={url}/v1 COPILOT_MODEL=mock-model",
                "copilot --allow-all -p",
                "copilot --allow-all --continue -p",
            ],
            Self::Pi => [
                "PI_OFFLINE=1 PI_TELEMETRY=0",
                "pi --model mock/mock-model -p",
                "pi --model mock/mock-model --continue -p",
            ],
            Self::Omp => [
                Self::Pi.invocation()[0],
                "omp --model mock/mock-model -p",
                "omp --model mock/mock-model --continue -p",
            ],
            Self::Kimi => [
                "KIMI_DISABLE_TELEMETRY=1 KIMI_CODE_NO_AUTO_UPDATE=1 KIMI_MODEL_PROVIDER_TYPE=openai KIMI_MODEL_NAME=mock-model \
                 KIMI_MODEL_BASE_URL={url}/v1 KIMI_MODEL_API_KEY=dummy KIMI_MODEL_MAX_CONTEXT_SIZE=100000",
                "kimi -p",
                "kimi --continue -p",
            ],
            Self::Droid => [
                "FACTORY_AIRGAP_ENABLED=true FACTORY_DROID_AUTO_UPDATE_ENABLED=false FACTORY_OTEL_ENABLED=false",
                "droid exec --skip-permissions-unsafe -m custom:mock",
                "droid exec --skip-permissions-unsafe -m custom:mock --session-id {session}",
            ],
            Self::Hermes => [
                "",
                "hermes chat --yolo -Q -q",
                "hermes chat --yolo -Q --continue -q",
            ],
        }
    }
}
