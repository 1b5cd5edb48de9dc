//! Gemini CLI and its descendants.

use crate::agents::{Agent, Evidence, Location, Resume, Sidecar, Store};
use crate::ingest::formats::lines::{self, layouts};
use crate::normalize::Format;
use crate::normalize::formats::gemini::{self, Gemini};
use crate::normalize::formats::qwen::Qwen;

const GEMINI_HOMES: &[&str] = &["${GEMINI_CLI_HOME:-~}/.gemini"];
const DOCUMENTS: &[&str] = &[
    "tmp/{key}/chats/session-*.json",
    "tmp/{key}/chats/{parent}/*.json",
];
const DIRECTORY: &[Sidecar] = &[
    Sidecar::new("root", "{root}/tmp/{key}/.project_root"),
    Sidecar::new("projects", "{root}/projects.json").split(gemini::projects),
];

pub const GEMINI: Agent = Agent {
    id: "gemini",
    name: "Gemini CLI",
    stores: &[
        Store::new(
            "lines",
            &[Location::new(
                GEMINI_HOMES,
                &[
                    "tmp/{key}/chats/session-*.jsonl",
                    "tmp/{key}/chats/{parent}/*.jsonl",
                ],
            )],
            lines::read,
            Format::of::<Gemini>(),
        )
        .sidecars(DIRECTORY),
        Store::new(
            "document",
            &[Location::new(GEMINI_HOMES, DOCUMENTS)],
            layouts::message_document,
            Format::of::<Gemini>(),
        )
        .sidecars(DIRECTORY),
    ],
    resume: Resume::Command(&["gemini", "--resume", "{id}"]),
    evidence: Evidence::Captured,
};

const QWEN_HOMES: &[&str] = &["${QWEN_RUNTIME_DIR:-${QWEN_HOME:-~/.qwen}}"];
const CHATS: &[&str] = &[
    "projects/*/chats/{id}.jsonl",
    "projects/*/subagents/{parent}/agent-*.jsonl",
];

pub const QWEN: Agent = Agent {
    id: "qwen",
    name: "Qwen Code",
    stores: &[
        Store::new(
            "lines",
            &[Location::new(QWEN_HOMES, CHATS)],
            lines::read,
            Format::of::<Qwen>(),
        ),
        Store::new(
            "document",
            &[Location::new(QWEN_HOMES, DOCUMENTS)],
            layouts::message_document,
            Format::of::<Gemini>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "current versions of Qwen Code do not read this format",
        )),
    ],
    resume: Resume::Command(&["qwen", "--resume", "{id}"]),
    evidence: Evidence::Captured,
};

pub const GIGACODE: Agent = Agent {
    id: "gigacode",
    name: "GigaCode CLI",
    stores: &[Store::new(
        "lines",
        &[Location::new(&["${GIGACODE_HOME:-~/.gigacode}"], CHATS)],
        lines::read,
        Format::of::<Qwen>(),
    )],
    resume: Resume::Command(&["gigacode", "-r", "{id}"]),
    evidence: Evidence::Public,
};
