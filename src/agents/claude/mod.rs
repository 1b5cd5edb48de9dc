//! Claude Code, and Qoder, which writes its format.

mod history;

use crate::agents::wiring::{
    Automatic, COMMAND, Dialect, Hooks, Server, Shell, Summarizer, ToolReport, Wiring, typed,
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
        summarizer: Summarizer::PlainText,
        ..Dialect::new(ToolReport::Streams)
    });

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "PreCompact",
];

/// On Windows it uses Git Bash if that is installed, and else PowerShell. No quoting suits both.
pub(super) const CLAUDE_HOOKS: Hooks = Hooks {
    off_switch: Some((&["disableAllHooks"], true)),
    ..Hooks::new(&["settings.json"], EVENTS, Shell::Exec)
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
