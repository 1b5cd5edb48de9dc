//! Where each agent takes an MCP server, a skill, a command and hooks.

mod row;

pub use self::row::{Automatic, Hooks, Server, Shell, Wiring};
use serde_json::{Value, json};

pub fn wiring(agent: &str) -> Option<&'static Wiring> {
    WIRINGS.iter().find(|wiring| wiring.agent == agent)
}

/// Far above a hook's own deadline, so it only ends one that the system has stalled.
const HOOK_SECONDS: u32 = 5;
const HOOK_MILLISECONDS: u32 = HOOK_SECONDS * 1000;

const CLAUDE_HOOKS: Hooks = Hooks {
    file: "settings.json",
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "PreCompact",
    ],
    timeout: HOOK_SECONDS,
    windows_shell: Shell::Posix,
    off_switch: Some((&["disableAllHooks"], true)),
    trust_file: None,
};

/// Its compaction hooks carry no text, and `SessionStart` follows a compaction.
const CODEX_HOOKS: Hooks = Hooks {
    file: "hooks.json",
    events: &["SessionStart", "UserPromptSubmit", "PostToolUse"],
    timeout: HOOK_SECONDS,
    windows_shell: Shell::Cmd,
    off_switch: None,
    trust_file: Some("config.toml"),
};

/// `PreCompress` is left out: it carries no text, and also fires when nothing is compacted.
const GEMINI_HOOKS: Hooks = Hooks {
    file: "settings.json",
    events: &["SessionStart", "BeforeAgent", "AfterTool"],
    timeout: HOOK_MILLISECONDS,
    windows_shell: Shell::Pwsh,
    off_switch: Some((&["hooksConfig", "enabled"], false)),
    trust_file: None,
};

/// Qwen Code has changed its unit to seconds, but still reads 1000 or more as milliseconds.
const QWEN_HOOKS: Hooks = Hooks {
    timeout: HOOK_MILLISECONDS,
    windows_shell: Shell::Cmd,
    ..CLAUDE_HOOKS
};

const COMMAND: &str = "commands/deja.md";
const MCP_JSON: Server = servers_in(&["mcp.json"]);
const SETTINGS_JSON: Server = servers_in(&["settings.json"]);
const CONFIG_TOML: Server = Server::new(&["config.toml"], &["mcp_servers"], plain);

/// The agents with automatic recall, then the others by id.
pub const WIRINGS: &[Wiring] = &[
    Wiring::new("reasonix", &[by_system("${REASONIX_HOME:-~/.reasonix}", "${REASONIX_HOME:-${APPDATA}/reasonix}")])
        .program("reasonix")
        .automatic(Automatic::Package),
    Wiring::new("claude-code", &["${CLAUDE_CONFIG_DIR:-~/.claude}"])
        .program("claude")
        .server(Server::new(&["${CLAUDE_CONFIG_DIR:-~}/.claude.json"], &["mcpServers"], typed))
        .skills("skills")
        .command(COMMAND)
        .automatic(Automatic::Hooks(CLAUDE_HOOKS)),
    Wiring::new("codex", &["${CODEX_HOME:-~/.codex}"])
        .program("codex")
        .server(CONFIG_TOML)
        .shared_skills()
        .automatic(Automatic::Hooks(CODEX_HOOKS)),
    Wiring::new("gemini", &["${GEMINI_CLI_HOME:-~}/.gemini"])
        .program("gemini")
        .server(SETTINGS_JSON)
        .skills("${GEMINI_CLI_HOME:-~}/.agents/skills")
        .automatic(Automatic::Hooks(GEMINI_HOOKS)),
    Wiring::new("qwen", &["${QWEN_HOME:-~/.qwen}"])
        .program("qwen")
        .server(SETTINGS_JSON)
        .skills("skills")
        .automatic(Automatic::Hooks(QWEN_HOOKS)),
    Wiring::new("opencode", &["${XDG_CONFIG_HOME:-~/.config}/opencode"])
        .program("opencode")
        .server(Server::new(&["opencode.json", "opencode.jsonc"], &["mcp"], local))
        .shared_skills()
        .command(COMMAND)
        .automatic(Automatic::Plugin("plugins/deja.js")),
    Wiring::new("aider", &["~/.aider"]).by_hand(
        "Aider has no MCP, skills or hooks. Save the output of `deja digest` to a file and pass that with `--read`.",
    ),
    Wiring::new("amp", &["~/.config/amp"]).server(Server::new(&["settings.json"], &["amp.mcpServers"], plain)),
    Wiring::new("ante", &["${ANTE_HOME:-~/.ante}"])
        .server(Server::new(&["settings.json"], &["mcp_servers"], plain))
        .shared_skills(),
    Wiring::new("antigravity", &["~/.gemini/antigravity{,-cli,-ide}", "~/.gemini/config"])
        .server(servers_in(&["~/.gemini/config/mcp_config.json"])),
    Wiring::new("cherrystudio", &["<config>/CherryStudio"]).shared_skills().by_hand(
        "Switch the skill on for each agent, and paste this into Settings > MCP > Import from JSON: \
         {\"mcpServers\":{\"deja\":{\"type\":\"stdio\",\"command\":{deja},\"args\":[\"mcp\"]}}}",
    ),
    Wiring::new("clawcode", &["${CLAW_CONFIG_HOME:-~/.claw}"]).server(SETTINGS_JSON).skills("skills").command(COMMAND),
    Wiring::new(
        "cline",
        &[
            "${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}",
            "<config>/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/saoudrizwan.claude-dev",
        ],
    )
    .server(servers_in(&["settings/cline_mcp_settings.json"])),
    Wiring::new("codebuddy", &["${CODEBUDDY_CONFIG_DIR:-~/.codebuddy}"]).server(servers_in(&[
        ".mcp.json",
        "mcp.json",
        "~/.codebuddy.json",
    ])),
    Wiring::new("codewhale", &["${CODEWHALE_HOME:-~/.codewhale}"])
        .server(Server::new(&["mcp.json"], &["servers"], plain))
        .shared_skills(),
    Wiring::new("commandcode", &["~/.commandcode"])
        .server(Server::new(&["mcp.json"], &["mcpServers"], with_transport))
        .skills("skills"),
    Wiring::new("continue", &["${CONTINUE_GLOBAL_DIR:-~/.continue}"])
        .server(Server::new(&["config.yaml"], &["mcpServers"], named).list().must_exist())
        .skills("skills"),
    Wiring::new("copilot", &["${COPILOT_HOME:-~/.copilot}"])
        .server(Server::new(&["mcp-config.json"], &["mcpServers"], copilot))
        .skills("skills"),
    Wiring::new("copilot-chat", &["<config>/Code/User", "<config>/{Code - Insiders,VSCodium}/User"])
        .server(Server::new(&["mcp.json"], &["servers"], typed))
        .command("prompts/deja.prompt.md"),
    Wiring::new("crush", &["${XDG_CONFIG_HOME:-~/.config}/crush"])
        .server(Server::new(&["crush.json"], &["mcp"], typed))
        .shared_skills(),
    Wiring::new("cursor", &["${CURSOR_CONFIG_DIR:-~/.cursor}"]).server(MCP_JSON).shared_skills().command(COMMAND),
    Wiring::new("deepseek", &["${DSH_HOME:-~/.dsh}"])
        .server(Server::new(&["cordis.patch.yml"], &[], deepseek).list())
        .shared_skills(),
    Wiring::new("devin", &[by_system("${XDG_CONFIG_HOME:-~/.config}/devin", "<config>/devin")])
        .server(servers_in(&["mcp_config.json"]))
        .shared_skills(),
    Wiring::new("droid", &["~/.factory"]).server(Server::new(&["mcp.json"], &["mcpServers"], typed)).skills("skills"),
    Wiring::new("gigacode", &["${GIGACODE_HOME:-~/.gigacode}"]).server(SETTINGS_JSON).shared_skills(),
    Wiring::new("gjc", &["${GJC_CODING_AGENT_DIR:-~/.gjc/agent}"]).server(MCP_JSON).skills("skills").command(COMMAND),
    Wiring::new(
        "goose",
        &["${GOOSE_PATH_ROOT}/config", by_system("${XDG_CONFIG_HOME:-~/.config}/goose", "<config>/Block/goose/config")],
    )
    .server(Server::new(&["config.yaml"], &["extensions"], goose))
    .shared_skills(),
    Wiring::new("grok", &["${GROK_HOME:-~/.grok}"]).server(CONFIG_TOML).shared_skills(),
    Wiring::new("hermes", &[by_system("${HERMES_HOME:-~/.hermes}", "${HERMES_HOME:-${LOCALAPPDATA}/hermes}")])
        .server(Server::new(&["config.yaml"], &["mcp_servers"], plain))
        .skills("skills"),
    Wiring::new("jetbrains", &["<config>/JetBrains"]).server(servers_in(&["~/.ai/mcp/mcp.json"])),
    Wiring::new("junie", &["${JUNIE_HOME:-~/.junie}"])
        .server(servers_in(&["mcp/mcp.json"]))
        .shared_skills()
        .command(COMMAND),
    Wiring::new("kilocode", &["${XDG_CONFIG_HOME:-~/.config}/kilo"])
        .server(Server::new(&["kilo.json", "kilo.jsonc"], &["mcp"], local))
        .shared_skills(),
    Wiring::new("kimchi", &["~/.config/kimchi/harness"]).server(MCP_JSON),
    Wiring::new("kimi", &["${KIMI_CODE_HOME:-~/.kimi-code}"]).server(MCP_JSON).shared_skills(),
    Wiring::new("kiro", &["~/.kiro"])
        .server(servers_in(&["settings/mcp.json"]))
        .skills("skills")
        .by_hand("A custom agent sees the server only if it has \"includeMcpJson\": true."),
    Wiring::new("mcode", &["~/.minimax"]).server(Server::new(&["mcp.json"], &["mcpServers"], typed)),
    Wiring::new("mimo", &["${MIMOCODE_CONFIG_DIR:-${XDG_CONFIG_HOME:-~/.config}/mimocode}"])
        .server(Server::new(&["mimocode.jsonc", "mimocode.json"], &["mcp"], local))
        .skills("skills")
        .command(COMMAND),
    Wiring::new("muse", &["${XDG_CONFIG_HOME:-~/.config}/muse"])
        .server(Server::new(&["settings.json"], &["mcpServers"], muse).older_key("mcp_servers"))
        .shared_skills(),
    Wiring::new("omp", &["~/.omp/agent"]).server(MCP_JSON).shared_skills().command(COMMAND),
    Wiring::new("openclaw", &["${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}"])
        .server(Server::new(&["openclaw.json"], &["mcp", "servers"], plain).loose())
        .shared_skills(),
    Wiring::new("pi", &["${PI_CODING_AGENT_DIR:-~/.pi/agent}"])
        .server(MCP_JSON)
        .shared_skills()
        .by_hand("Before version 1, pi needs the package pi-mcp-adapter to use the server."),
    Wiring::new("prime", &["${PRIME_AGENT_CODING_AGENT_DIR:-~/.prime/agent}"]).server(SETTINGS_JSON).shared_skills(),
    Wiring::new(
        "roo",
        &[
            "<config>/Code/User/globalStorage/rooveterinaryinc.roo-cline",
            "<config>/{Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/rooveterinaryinc.roo-cline",
        ],
    )
    .server(servers_in(&["settings/mcp_settings.json"]))
    .shared_skills(),
    Wiring::new("senpi", &["${SENPI_CODING_AGENT_DIR:-~/.senpi/agent}"]).server(MCP_JSON).shared_skills(),
    Wiring::new("trae", &["${TRAE_HOME:-~/.trae}"])
        .server(Server::new(&["traecli.toml"], &["mcp_servers"], plain))
        .shared_skills(),
    Wiring::new("vibe", &["${VIBE_HOME:-~/.vibe}"])
        .server(Server::new(&["config.toml"], &["mcp_servers"], vibe).list())
        .shared_skills(),
    Wiring::new("windsurf", &["~/.codeium/windsurf"]).server(servers_in(&["mcp_config.json"])),
    Wiring::new("zcode", &["~/.zcode"])
        .server(Server::new(&["cli/setting.json"], &["mcp", "servers"], plain).must_exist())
        .shared_skills()
        .command(COMMAND),
    Wiring::new("zed", &[by_system("${XDG_CONFIG_HOME:-~/.config}/zed", "<config>/Zed")])
        .server(Server::new(&["settings.json"], &["context_servers"], plain))
        .shared_skills(),
];

const fn by_system(unix: &'static str, windows: &'static str) -> &'static str {
    if cfg!(windows) { windows } else { unix }
}

const fn servers_in(files: &'static [&'static str]) -> Server {
    Server::new(files, &["mcpServers"], plain)
}

fn plain(deja: &str) -> Value {
    json!({ "command": deja, "args": ["mcp"] })
}

fn typed(deja: &str) -> Value {
    json!({ "type": "stdio", "command": deja, "args": ["mcp"] })
}

fn with_transport(deja: &str) -> Value {
    json!({ "transport": "stdio", "command": deja, "args": ["mcp"] })
}

fn named(deja: &str) -> Value {
    json!({ "name": "deja", "command": deja, "args": ["mcp"] })
}

fn local(deja: &str) -> Value {
    json!({ "type": "local", "command": [deja, "mcp"] })
}

fn copilot(deja: &str) -> Value {
    json!({ "type": "local", "command": deja, "args": ["mcp"], "tools": ["*"] })
}

fn deepseek(deja: &str) -> Value {
    let config =
        json!({ "serverName": "deja", "transport": "stdio", "command": deja, "args": ["mcp"] });
    json!({ "insert": [{ "id": "mcp-deja", "name": "@deepseek-ai/dsh-mcp-client", "config": config }] })
}

fn goose(deja: &str) -> Value {
    json!({ "enabled": true, "type": "stdio", "name": "deja", "cmd": deja, "args": ["mcp"] })
}

fn muse(deja: &str) -> Value {
    json!({ "type": "stdio", "command": deja, "args": ["mcp"], "mode": "optional" })
}

fn vibe(deja: &str) -> Value {
    json!({ "name": "deja", "transport": "stdio", "command": deja, "args": ["mcp"] })
}
