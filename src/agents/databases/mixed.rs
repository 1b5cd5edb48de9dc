//! Agents that keep some sessions in a database and some, or copies of them, in files.

use super::database;
use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store, resume};
use crate::ingest::formats::databases::{cursor, grok, hermes, mcode, openclaw, schemas};
use crate::ingest::formats::{documents, lines};
use crate::normalize::Format;
use crate::normalize::formats::cursor::{CursorBubbles, CursorMessages};
use crate::normalize::formats::goose::Goose;
use crate::normalize::formats::grok::{Grok, GrokDev};
use crate::normalize::formats::hermes::Hermes;
use crate::normalize::formats::kiro::{KiroCli, KiroHistory, KiroIde};
use crate::normalize::formats::mcode::Mcode;
use crate::normalize::formats::openclaw::Openclaw;

const CURSOR_HOME: &[&str] = &["${CURSOR_CONFIG_DIR:-~/.cursor}"];

pub const CURSOR: Agent = Agent {
    id: "cursor",
    name: "Cursor",
    stores: &[
        database(
            "editor",
            &[Location::new(
                &["<config>/Cursor/User"],
                &["globalStorage/state.vscdb"],
            )],
            cursor::editor::read,
            Format::of::<CursorBubbles>(),
        )
        .removing_rewound()
        .described()
        .resume(Resume::Unavailable(
            "open it from the editor's chat history",
        )),
        database(
            "cli",
            &[Location::new(CURSOR_HOME, &["chats/*/{id}/store.db"])],
            cursor::cli::read,
            Format::of::<CursorMessages>(),
        )
        .described()
        .sidecars(&[Sidecar::new("meta", "{dir}/meta.json")]),
        Store::new(
            "transcripts",
            &[Location::new(
                CURSOR_HOME,
                &[
                    "projects/*/agent-transcripts/*/{id}.jsonl",
                    "projects/*/agent-transcripts/{id}.jsonl",
                    "projects/*/agent-transcripts/{parent}/*/**/{id}.jsonl",
                ],
            )],
            lines::read,
            Format::of::<CursorMessages>(),
        ),
    ],
    resume: Resume::Command(&["cursor-agent", "--resume", "{id}"]),
    evidence: Evidence::Public,
};

const GOOSE_DATA: &[&str] = &[
    "${GOOSE_PATH_ROOT}/data",
    "${XDG_DATA_HOME:-~/.local/share}/{goose,Block/goose}",
    "~/Library/Application Support/Block/goose",
    "${APPDATA:-~/AppData/Roaming}/Block/goose/data",
];

pub const GOOSE: Agent = Agent {
    id: "goose",
    name: "Goose",
    stores: &[
        database(
            "database",
            &[Location::new(GOOSE_DATA, &["sessions/sessions.db"])],
            schemas::goose,
            Format::of::<Goose>(),
        )
        .reusing_ids(),
        Store::new(
            "lines",
            &[Location::new(GOOSE_DATA, &["sessions/{id}.jsonl"])],
            lines::read,
            Format::of::<Goose>(),
        ),
    ],
    resume: Resume::Command(&["goose", "session", "--resume", "--session-id", "{id}"]),
    evidence: Evidence::Described,
};

const GROK_HOME: &[&str] = &["${GROK_HOME:-~/.grok}"];

pub const GROK: Agent = Agent {
    id: "grok",
    name: "Grok Build",
    stores: &[
        Store::new(
            "updates",
            &[Location::new(
                GROK_HOME,
                &["sessions/{group}/{id}/updates.jsonl"],
            )],
            grok::updates,
            Format::of::<Grok>(),
        )
        .removing_rewound()
        .sidecars(&[
            Sidecar::new("summary", "{dir}/summary.json"),
            Sidecar::new("cwd", "{dir}/../.cwd"),
        ]),
        database(
            "grok-dev",
            &[Location::new(GROK_HOME, &["grok.db"])],
            schemas::grok_dev,
            Format::of::<GrokDev>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "it is a session of grok-dev, which Grok Build cannot open",
        )),
    ],
    resume: Resume::Command(&["grok", "--resume", "{id}"]),
    evidence: Evidence::Public,
};

const HERMES_HOME: &[&str] = &[
    "${HERMES_HOME:-~/.hermes}",
    "${LOCALAPPDATA:-~/AppData/Local}/hermes",
];

pub const HERMES: Agent = Agent {
    id: "hermes",
    name: "Hermes Agent",
    stores: &[
        database(
            "database",
            &[Location::new(
                HERMES_HOME,
                &["state.db", "profiles/*/state.db"],
            )],
            hermes::read,
            Format::of::<Hermes>(),
        ),
        Store::new(
            "snapshots",
            &[Location::new(
                HERMES_HOME,
                &[
                    "sessions/session_{id}.json",
                    "profiles/*/sessions/session_{id}.json",
                ],
            )],
            |intake| documents::read(intake, &["messages"]),
            Format::of::<Hermes>(),
        )
        .described(),
        Store::new(
            "lines",
            &[Location::new(
                HERMES_HOME,
                &["sessions/{id}.jsonl", "profiles/*/sessions/{id}.jsonl"],
            )],
            lines::read,
            Format::of::<Hermes>(),
        )
        .described(),
    ],
    resume: Resume::Fitted(&["hermes", "--resume", "{id}"], resume::hermes_profile),
    evidence: Evidence::Captured,
};

pub const KIRO: Agent = Agent {
    id: "kiro",
    name: "Kiro",
    stores: &[
        Store::new(
            "cli",
            &[Location::new(&["~/.kiro"], &["sessions/cli/{id}.jsonl"])],
            lines::read,
            Format::of::<KiroCli>(),
        )
        .sidecars(&[Sidecar::new("header", "{dir}/{id}.json")
            .read(|path| documents::fields(path, &["/cwd", "/title", "/created_at"]))]),
        Store::new(
            "ide",
            &[Location::new(
                &["~/.kiro"],
                &["sessions/*/{id}/messages.jsonl"],
            )],
            lines::read,
            Format::of::<KiroIde>(),
        )
        .sidecars(&[Sidecar::new("header", "{dir}/session.json")
            .read(|path| documents::fields(path, &["/workspacePaths", "/title", "/createdAt"]))])
        .resume(Resume::Fitted(
            &["kiro-cli", "--v3", "chat", "--resume-id", "{id}"],
            resume::kiro_index,
        )),
        database(
            "database",
            &[Location::new(&["<data>/kiro-cli"], &["data.sqlite3"])],
            schemas::kiro,
            Format::of::<KiroHistory>(),
        )
        .described(),
    ],
    resume: Resume::Command(&["kiro-cli", "chat", "--resume-id", "{id}"]),
    evidence: Evidence::Public,
};

pub const MCODE: Agent = Agent {
    id: "mcode",
    name: "MiniMax Code",
    stores: &[Store::new(
        "lines",
        &[Location::new(
            &["~/.minimax"],
            &["v2/sessions/*/*/*/*-session_{encoded}/messages.jsonl"],
        )],
        mcode::messages,
        Format::of::<Mcode>(),
    )
    .sidecars(&[
        Sidecar::new("manifest", "{dir}/manifest.json")
            .read(|path| documents::fields(path, &["/sessionId", "/createdAtMs"])),
        Sidecar::new("session", "{root}/v2/sqlite/runtime-state.sqlite")
            .read(mcode::sessions)
            .split(|row| documents::entries(row, "session_id")),
    ])],
    resume: Resume::Command(&["mcode", "--session", "{id}"]),
    evidence: Evidence::Public,
};

const OPENCLAW_STATE: &[&str] = &[
    "${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}",
    "${OPENCLAW_HOME:-~}/.openclaw-${OPENCLAW_PROFILE}",
    "${OPENCLAW_HOME:-~}/.clawdbot",
];

pub const OPENCLAW: Agent = Agent {
    id: "openclaw",
    name: "OpenClaw",
    stores: &[
        database(
            "database",
            &[Location::new(
                OPENCLAW_STATE,
                &["agents/*/agent/openclaw-agent.sqlite"],
            )],
            openclaw::read,
            Format::of::<Openclaw>(),
        ),
        Store::new(
            "cold",
            &[Location::new(
                OPENCLAW_STATE,
                &["agents/*/sessions/cold/*.jsonl.zst"],
            )],
            lines::read,
            Format::of::<Openclaw>(),
        )
        .described(),
        Store::new(
            "lines",
            &[Location::new(
                OPENCLAW_STATE,
                &[
                    "agents/*/sessions/{id}.jsonl",
                    "agents/*/sessions/{id}.jsonl.reset.*",
                    "agents/*/sessions/{id}.jsonl.deleted.*",
                ],
            )],
            lines::read,
            Format::of::<Openclaw>(),
        )
        .skip(&["*.trajectory.jsonl*", "*.checkpoint.*", "*.bak"]),
    ],
    resume: Resume::Fitted(&["openclaw", "chat", "--session"], resume::openclaw_key),
    evidence: Evidence::Captured,
};
