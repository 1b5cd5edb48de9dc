//! Agents that mainly append to one file for each session.

use super::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::container::lines;
use crate::normalize::Format;
use crate::normalize::family::claude::Claude;

pub const AGENTS: &[Agent] = &[Agent {
    id: "claude-code",
    name: "Claude Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &[
                "${CLAUDE_CONFIG_DIR:-~/.claude}",
                "~/.config/claude",
                "~/Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig",
            ],
            &["projects/*/{id}.jsonl", "projects/{folder}/{parent}/subagents/{id}.jsonl"],
        )],
        lines::read,
        Format::of::<Claude>(),
    )
    .sidecars(&[Sidecar::new("meta", "{root}/projects/{folder}/{parent}/subagents/{id}.meta.json")])],
    resume: Resume::Command(&["claude", "--resume", "{id}"]),
    evidence: Evidence::Captured,
}];
