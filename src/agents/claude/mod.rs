//! Claude Code, and Qoder, which writes its format.

mod history;

use crate::agents::wiring::{
    Automatic, COMMAND, Dialect, HOOK_SECONDS, Hooks, Server, Shell, Summarizer, ToolReport,
    Wiring, typed,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::lines;
use crate::ingest::{Location, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::claude::{Claude, Qoder, author};
use crate::normalize::formats::prompt_history::PromptHistory;

pub(super) const SUBAGENT_META: Sidecar = Sidecar::new("meta", "{dir}/agent-{agent}.meta.json");

const HOMES: &[&str] = &[
    "${CLAUDE_CONFIG_DIR:-~/.claude}",
    "~/.config/claude",
    "~/Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig",
];

pub const CLAUDE_CODE: Agent = Agent {
    id: "claude-code",
    name: "Claude Code",
    stores: &[
        Store::new(
            "lines",
            &[Location::new(
                HOMES,
                &[
                    "projects/*/{id}.jsonl",
                    "projects/*/{parent}/subagents/**/agent-{agent}.jsonl",
                ],
            )],
            lines::read,
            Format::of::<Claude>(),
        )
        .authors(author)
        .sidecars(&[SUBAGENT_META]),
        Store::new(
            "history",
            &[Location::new(HOMES, &["history.jsonl"])],
            history::read,
            Format::of::<PromptHistory>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "Claude Code has deleted its transcript, and only the prompts are left",
        )),
    ],
    resume: Resume::Command(&["claude", "--resume", "{id}"]),
    handoff: Some(&["claude"]),
    wiring: Some(WIRING),
    evidence: Evidence::Captured,
};

const WIRING: Wiring = Wiring::new("claude-code", &["${CLAUDE_CONFIG_DIR:-~/.claude}"])
    .program("claude")
    .server(Server::new(
        &["${CLAUDE_CONFIG_DIR:-~}/.claude.json"],
        &["mcpServers"],
        typed,
    ))
    .skills("skills")
    .command(COMMAND)
    .automatic(Automatic::Hooks(CLAUDE_HOOKS))
    .session_variable("CLAUDE_CODE_SESSION_ID")
    .dialect(Dialect {
        tool_report: ToolReport::Streams,
        summarizer: Summarizer::PlainText,
        start_joins_system_prompt: false,
        needs_post_compact: false,
    });

pub(super) const CLAUDE_HOOKS: Hooks = Hooks {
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

pub const QODER: Agent = Agent {
    id: "qoder",
    name: "Qoder",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &[
                "~/{.qoder,.qoderwork}",
                "<config>/Qoder/SharedClientCache/cli",
            ],
            &[
                "projects/*/{id}.jsonl",
                "projects/{id}.jsonl",
                "projects/*/transcript/{id}.jsonl",
                "projects/**/{parent}/subagents/agent-{agent}.jsonl",
            ],
        )],
        lines::read,
        Format::of::<Qoder>(),
    )
    .authors(author)
    .sidecars(&[
        Sidecar::new("session", "{dir}/{id}-session.json"),
        SUBAGENT_META,
    ])],
    resume: Resume::Unavailable("no resume command is known"),
    handoff: None,
    wiring: None,
    evidence: Evidence::Public,
};
