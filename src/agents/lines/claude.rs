//! Claude Code, and the agents that write its format.

use std::path::PathBuf;

use serde_json::Value;

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::lines::{self, layouts};
use crate::ingest::formats::read_json;
use crate::normalize::Format;
use crate::normalize::formats::claude::{self, Claude, Qoder};
use crate::normalize::formats::deepseek::DeepSeek;
use crate::normalize::formats::pi::Pi;
use crate::normalize::json::Json;
use crate::platform::Environment;

const SUBAGENT_META: Sidecar = Sidecar::new("meta", "{dir}/agent-{agent}.meta.json");

pub const CLAUDE_CODE: Agent = Agent {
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
            &[
                "projects/*/{id}.jsonl",
                "projects/*/{parent}/subagents/**/agent-{agent}.jsonl",
            ],
        )],
        lines::read,
        Format::of::<Claude>(),
    )
    .authors(claude::author)
    .sidecars(&[SUBAGENT_META])],
    resume: Resume::Command(&["claude", "--resume", "{id}"]),
    evidence: Evidence::Captured,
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
    .authors(claude::author)
    .sidecars(&[
        Sidecar::new("session", "{dir}/{id}-session.json"),
        SUBAGENT_META,
    ])],
    resume: Resume::Unavailable("no resume command is known"),
    evidence: Evidence::Public,
};

const CHERRY_FOLDERS: &[&str] = &["<config>/CherryStudio"];
const CHERRY_SETTING: &str = "`app.user_data_path` in `~/.cherrystudio/boot-config.json`";

pub const CHERRY_STUDIO: Agent = Agent {
    id: "cherrystudio",
    name: "Cherry Studio",
    stores: &[
        Store::new(
            "claude",
            &[Location::new(
                CHERRY_FOLDERS,
                &[
                    "Data/Agents/.claude/projects/*/{id}.jsonl",
                    "Data/Agents/.claude/projects/*/{parent}/subagents/**/agent-{agent}.jsonl",
                ],
            )
            .listed(CHERRY_SETTING, moved_folders)],
            lines::read,
            Format::of::<Claude>(),
        )
        .authors(claude::author)
        .sidecars(&[SUBAGENT_META]),
        Store::new(
            "early-claude",
            &[Location::new(
                CHERRY_FOLDERS,
                &[
                    ".claude/projects/*/{id}.jsonl",
                    ".claude/projects/*/{parent}/subagents/**/agent-{agent}.jsonl",
                ],
            )
            .listed(CHERRY_SETTING, moved_folders_but_home)],
            lines::read,
            Format::of::<Claude>(),
        )
        .authors(claude::author)
        .sidecars(&[SUBAGENT_META]),
        Store::new(
            "pi",
            &[
                Location::new(CHERRY_FOLDERS, &["Data/Agents/.pi/sessions/*.jsonl"])
                    .listed(CHERRY_SETTING, moved_folders),
            ],
            lines::read,
            Format::of::<Pi>(),
        ),
        Store::new(
            "deepseek",
            &[Location::new(
                CHERRY_FOLDERS,
                &[
                    "Data/Agents/.dsh/sessions/*/{id}/session*.jsonl",
                    "Data/Agents/.dsh/sessions/*/{id}/session*.jsonl.zstd",
                ],
            )
            .listed(CHERRY_SETTING, moved_folders)],
            layouts::highest_version,
            Format::of::<DeepSeek>(),
        )
        .described(),
    ],
    resume: Resume::Unavailable("open it in Cherry Studio"),
    evidence: Evidence::Public,
};

fn moved_folders(env: &Environment) -> Vec<PathBuf> {
    let config: Value =
        read_json(&env.home.join(".cherrystudio/boot-config.json")).unwrap_or_default();
    let folders = config["app.user_data_path"]
        .as_object()
        .into_iter()
        .flat_map(|folders| folders.values());
    folders
        .filter_map(Json::some)
        .map(|folder| env.path(folder))
        .collect()
}

/// In the home directory, `.claude` is Claude Code's own.
fn moved_folders_but_home(env: &Environment) -> Vec<PathBuf> {
    moved_folders(env)
        .into_iter()
        .filter(|folder| *folder != env.home)
        .collect()
}
