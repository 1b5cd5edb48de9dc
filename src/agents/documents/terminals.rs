//! Agents that live in a terminal.

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::documents::{self, aider, scattered, vibe};
use crate::ingest::formats::lines;
use crate::ingest::near_home;
use crate::normalize::Format;
use crate::normalize::formats::aider::Aider;
use crate::normalize::formats::amp::Amp;
use crate::normalize::formats::ante::Ante;
use crate::normalize::formats::clawcode::ClawCode;
use crate::normalize::formats::codewhale::CodeWhale;
use crate::normalize::formats::copilot::{self, Copilot};
use crate::normalize::formats::junie::{self, Junie};
use crate::normalize::formats::kimi::Kimi;
use crate::normalize::formats::muse::Muse;
use crate::normalize::formats::vibe::{Legacy, Unified};

pub const AIDER: Agent = Agent {
    id: "aider",
    name: "aider",
    stores: &[Store::new(
        "markdown",
        &[Location::new(
            &["<project>", "${AIDER_CHAT_HISTORY_FILE}"],
            &[".aider.chat.history.md"],
        )
        .owned(
            "`chat-history-file` in `<project>/.aider.conf.yml`",
            aider::configured_files,
        )],
        aider::read,
        Format::of::<Aider>(),
    )],
    resume: Resume::Unavailable(
        "`aider --restore-chat-history` reloads all of the project's chats, not one",
    ),
    evidence: Evidence::Captured,
};

pub const AMP: Agent = Agent {
    id: "amp",
    name: "Amp",
    stores: &[Store::new(
        "threads",
        &[Location::new(
            &["${XDG_DATA_HOME:-~/.local/share}/amp"],
            &["threads/{id}.json"],
        )],
        |intake| documents::read(intake, &["messages"]),
        Format::of::<Amp>(),
    )
    .remark(
        "threads later than March 2026 are only on Amp's server, so few or none here is normal",
    )],
    resume: Resume::Command(&["amp", "threads", "continue", "{id}"]),
    evidence: Evidence::Public,
};

const ANTE_ROOTS: &[&str] = &["${ANTE_HOME:-~/.ante}"];
const ANTE_META: &[Sidecar] = &[
    Sidecar::new("meta", "{dir}/meta.json"),
    Sidecar::new("lead", "{root}/sessions/{parent}/meta.json")
        .read(|path| documents::fields(path, &["/dir", "/cwd"])),
];

pub const ANTE: Agent = Agent {
    id: "ante",
    name: "Ante",
    stores: &[
        Store::new(
            "events",
            &[Location::new(
                ANTE_ROOTS,
                &[
                    "sessions/{id}/events.jsonl",
                    "sessions/{parent}/subagents/{id}/events.jsonl",
                ],
            )],
            lines::read,
            Format::of::<Ante>(),
        )
        .sidecars(ANTE_META),
        Store::new(
            "dialog",
            &[Location::new(
                ANTE_ROOTS,
                &[
                    "sessions/{id}/dialog.json",
                    "sessions/{parent}/subagents/{id}/dialog.json",
                ],
            )],
            |intake| documents::read(intake, &["messages"]),
            Format::of::<Ante>(),
        )
        .described()
        .sidecars(ANTE_META),
    ],
    resume: Resume::Command(&["ante", "--resume", "{id}"]),
    evidence: Evidence::Public,
};

const fn claw(files: &'static [&'static str]) -> Location {
    Location::new(&["<project>/.claw", "${CLAW_CONFIG_HOME:-~/.claw}"], files)
        .listed("`~/*/.claw`, `~/*/*/.claw`", |env| near_home(env, ".claw"))
}

pub const CLAWCODE: Agent = Agent {
    id: "clawcode",
    name: "Claw Code",
    stores: &[
        Store::new(
            "lines",
            &[claw(&["sessions/*/{id}.jsonl", "sessions/{id}.jsonl"])],
            lines::read,
            Format::of::<ClawCode>(),
        )
        .described()
        .skip(&["*.rot-*.jsonl"]),
        Store::new(
            "document",
            &[claw(&["sessions/*/{id}.json", "sessions/{id}.json"])],
            |intake| documents::read(intake, &["prompt_history", "messages"]),
            Format::of::<ClawCode>(),
        )
        .skip(&["*.meta.json", "*.deleted.json", "*.rot-*"]),
    ],
    resume: Resume::Command(&["claw", "--resume", "{id}"]),
    evidence: Evidence::Public,
};

const fn codewhale(name: &'static str, locations: &'static [Location]) -> Store {
    Store::new(
        name,
        locations,
        scattered::codewhale,
        Format::of::<CodeWhale>(),
    )
    .skip(&["offline_queue.json", "session_boot_owners.json"])
}

pub const CODEWHALE: Agent = Agent {
    id: "codewhale",
    name: "CodeWhale",
    stores: &[
        codewhale(
            "sessions",
            &[Location::new(
                &["${CODEWHALE_HOME:-~/.codewhale}"],
                &["sessions/{id}.json"],
            )],
        ),
        codewhale(
            "deepseek-tui",
            &[Location::new(&["~/.deepseek"], &["sessions/{id}.json"])],
        )
        .described(),
    ],
    resume: Resume::Command(&["codewhale", "--resume", "{id}"]),
    evidence: Evidence::Public,
};

const COPILOT_ROOTS: &[&str] = &["${COPILOT_HOME:-~/.copilot}", "${XDG_STATE_HOME}/.copilot"];

pub const COPILOT: Agent = Agent {
    id: "copilot",
    name: "GitHub Copilot CLI",
    stores: &[
        Store::new(
            "events",
            &[Location::new(
                COPILOT_ROOTS,
                &["session-state/{id}/events.jsonl"],
            )],
            lines::read,
            Format::of::<Copilot>(),
        )
        .authors(copilot::author)
        .also_identified_by(copilot::IMPORT)
        .sidecars(&[Sidecar::new("yaml", "{dir}/workspace.yaml")]),
        Store::new(
            "flat",
            &[Location::new(COPILOT_ROOTS, &["session-state/{id}.jsonl"])],
            lines::read,
            Format::of::<Copilot>(),
        )
        .authors(copilot::author)
        .also_identified_by(copilot::IMPORT)
        .described(),
        Store::new(
            "timeline",
            &[Location::new(
                COPILOT_ROOTS,
                &["history-session-state/session_{id}_*.json"],
            )],
            scattered::copilot_timeline,
            Format::of::<Copilot>(),
        )
        .described(),
    ],
    resume: Resume::Command(&["copilot", "--resume={id}"]),
    evidence: Evidence::Captured,
};

pub const JUNIE: Agent = Agent {
    id: "junie",
    name: "Junie",
    stores: &[Store::new(
        "events",
        &[Location::new(
            &["${JUNIE_HOME:-~/.junie}"],
            &["sessions/{id}/events.jsonl"],
        )],
        scattered::junie,
        Format::of::<Junie>(),
    )
    .authors(junie::author)
    .related(&["{dir}/state.json"])
    .sidecars(&[Sidecar::new("index", "{root}/sessions/index.jsonl")
        .split(|line| documents::entries(line, "sessionId"))])],
    resume: Resume::Command(&["junie", "--session-id", "{id}", "--resume"]),
    evidence: Evidence::Public,
};

pub const KIMI: Agent = Agent {
    id: "kimi",
    name: "Kimi Code",
    stores: &[Store::new(
        "wire",
        &[Location::new(
            &["${KIMI_CODE_HOME:-~/.kimi-code}"],
            &[
                "sessions/{folder}/{id}/agents/main/wire.jsonl",
                "sessions/{folder}/{parent}/agents/agent-{agent}/wire.jsonl",
            ],
        )],
        scattered::kimi,
        Format::of::<Kimi>(),
    )
    .sidecars(&[
        Sidecar::new("state", "{root}/sessions/{folder}/{id}/state.json").read(|path| {
            documents::fields(
                path,
                &["/cwd", "/workDir", "/title", "/createdAt", "/forkedFrom"],
            )
        }),
        Sidecar::new("lead", "{root}/sessions/{folder}/{parent}/state.json")
            .read(|path| documents::fields(path, &["/cwd", "/workDir"])),
    ])],
    resume: Resume::Command(&["kimi", "--session", "{id}"]),
    evidence: Evidence::Captured,
};

pub const MUSE: Agent = Agent {
    id: "muse",
    name: "Muse Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["${XDG_DATA_HOME:-~/.local/share}/muse"],
            &[
                "sessions/*/*/*/{id}/session.jsonl",
                "sessions/*/*/*/**/{parent}/subagent/{id}/session.jsonl",
            ],
        )],
        lines::read,
        Format::of::<Muse>(),
    )
    .skip(&["tool-outputs", "approval-review"])
    .sidecars(&[
        Sidecar::new("lead", "{dir}/../../../{parent}/session.jsonl")
            .read(scattered::muse_workspace),
    ])],
    resume: Resume::Command(&["muse", "resume", "{id}"]),
    evidence: Evidence::Described,
};

const VIBE_ROOTS: &[&str] = &["${VIBE_HOME:-~/.vibe}/logs/session"];
const VIBE_SETTING: &str = "`session_logging.save_dir` in `config.toml`";

pub const VIBE: Agent = Agent {
    id: "vibe",
    name: "Mistral Vibe",
    stores: &[
        Store::new(
            "unified",
            &[Location::new(VIBE_ROOTS, &["unified/{id}/CURRENT"])
                .listed(VIBE_SETTING, vibe::save_dir)],
            vibe::unified,
            Format::of::<Unified>(),
        )
        .described()
        .related(&["{dir}/journal"]),
        Store::new(
            "legacy",
            &[Location::new(VIBE_ROOTS, &["session_{id}/messages.jsonl"])
                .listed(VIBE_SETTING, vibe::save_dir)],
            scattered::vibe_legacy,
            Format::of::<Legacy>(),
        )
        // The rest of the file is the configuration and the system prompt.
        .sidecars(&[Sidecar::new("meta", "{dir}/meta.json").read(|path| {
            documents::fields(
                path,
                &[
                    "/session_id",
                    "/title",
                    "/start_time",
                    "/end_time",
                    "/environment/working_directory",
                ],
            )
        })]),
    ],
    resume: Resume::Command(&["vibe", "--resume", "{id}"]),
    evidence: Evidence::Public,
};
