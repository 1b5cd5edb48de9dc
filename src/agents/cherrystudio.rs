//! Cherry Studio, which runs Claude Code, pi and DeepSeek Harness with folders of its own.

use std::path::PathBuf;

use serde_json::Value;

use super::claude::SUBAGENT_META;
use super::deepseek;
use crate::agents::wiring::Wiring;
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::{lines, read_json};
use crate::ingest::{Location, Resume, Store};
use crate::normalize::Format;
use crate::normalize::formats::claude;
use crate::normalize::formats::claude::Claude;
use crate::normalize::formats::deepseek::DeepSeek;
use crate::normalize::formats::pi::Pi;
use crate::normalize::json::Json;
use crate::platform::Environment;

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
            deepseek::read_highest_version,
            Format::of::<DeepSeek>(),
        )
        .described(),
    ],
    resume: Resume::Unavailable("open it in Cherry Studio"),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("cherrystudio", &["<config>/CherryStudio"]).shared_skills().by_hand(
        "Switch the skill on for each agent, and paste this into Settings > MCP > Import from JSON: \
         {\"mcpServers\":{\"deja\":{\"type\":\"stdio\",\"command\":{deja},\"args\":[\"mcp\"]}}}",
    );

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
