//! Gemini CLI and its descendants.

use anyhow::Result;
use serde_json::{Map, Value};

use super::claude::CLAUDE_HOOKS;
use crate::agents::wiring::{
    Automatic, Dialect, HOOK_MILLISECONDS, Hooks, SETTINGS_JSON, Shell, Summarizer, ToolReport,
    Wiring,
};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents::{self, HEADER};
use crate::ingest::formats::{lines, paths_in, read_json};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Source, Store};
use crate::normalize::Format;
use crate::normalize::formats::gemini;
use crate::normalize::formats::gemini::Gemini;
use crate::normalize::formats::qwen::Qwen;
use crate::normalize::json::Json;

/// The second is used in the sandbox of macOS.
const GEMINI_HOMES: &[&str] = &["${GEMINI_CLI_HOME:-~}/.gemini", "~/.cache/.gemini"];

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
        .sidecars(DIRECTORY)
        .subagents_sharing_ids(shares_id)
        .reader_version(1),
        Store::new(
            "document",
            &[Location::new(GEMINI_HOMES, DOCUMENTS)],
            read_document,
            Format::of::<Gemini>(),
        )
        .sidecars(DIRECTORY)
        .subagents_sharing_ids(shares_id)
        .reader_version(1),
    ],
    resume: Resume::Command(&["gemini", "--resume", "{id}"]),
    handoff: Some(&["gemini", "--prompt-interactive"]),
    wiring: Some(GEMINI_WIRING),
    evidence: Evidence::Captured,
};

const GEMINI_WIRING: Wiring = Wiring::new("gemini", &["${GEMINI_CLI_HOME:-~}/.gemini"])
    .program("gemini")
    .server(SETTINGS_JSON)
    .skills("${GEMINI_CLI_HOME:-~}/.agents/skills")
    .automatic(Automatic::Hooks(GEMINI_HOOKS))
    .dialect(Dialect::new(ToolReport::Labelled));

/// `PreCompress` is left out: it carries no text, and also fires when nothing is compacted.
const GEMINI_EVENTS: &[&str] = &["SessionStart", "BeforeAgent", "AfterTool"];

const GEMINI_HOOKS: Hooks = Hooks {
    timeout: HOOK_MILLISECONDS,
    off_switch: Some((&["hooksConfig", "enabled"], false)),
    ..Hooks::new(&["settings.json"], GEMINI_EVENTS, Shell::Pwsh)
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
            read_document,
            Format::of::<Gemini>(),
        )
        .described()
        .resume(Resume::Unavailable(
            "current versions of Qwen Code do not read this format",
        )),
    ],
    resume: Resume::Command(&["qwen", "--resume", "{id}"]),
    handoff: Some(&["qwen", "--prompt-interactive"]),
    wiring: Some(QWEN_WIRING),
    evidence: Evidence::Captured,
};

const QWEN_WIRING: Wiring = Wiring::new("qwen", &["${QWEN_HOME:-~/.qwen}"])
    .program("qwen")
    .server(SETTINGS_JSON)
    .skills("skills")
    .automatic(Automatic::Hooks(QWEN_HOOKS))
    .session_variable("QWEN_CODE_SESSION_ID")
    .dialect(Dialect {
        summarizer: Summarizer::Json,
        takes_text_at_start: false,
        compaction_event: Some("PostCompact"),
        ..Dialect::new(ToolReport::Labelled)
    });

/// Qwen Code has changed its unit to seconds, but still reads 1000 or more as milliseconds.
const QWEN_HOOKS: Hooks = Hooks {
    events: &[
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "PreCompact",
        "PostCompact",
    ],
    timeout: HOOK_MILLISECONDS,
    // It hands a command to cmd with the quotes escaped in a way that cmd does not know.
    windows_shell: Shell::NamedPwsh,
    ..CLAUDE_HOOKS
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
    handoff: None,
    wiring: Some(GIGACODE_WIRING),
    evidence: Evidence::Public,
};

const GIGACODE_WIRING: Wiring = Wiring::new("gigacode", &["${GIGACODE_HOME:-~/.gigacode}"])
    .server(SETTINGS_JSON)
    .shared_skills();

/// The form that sessions had earlier: one document whose `messages` are revised by `id`.
fn read_document(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let mut header: Map<String, Value> = read_json(sink.path())?;
    let messages = header.remove("messages").unwrap_or_default();
    sink.push_value(HEADER, Some(""), &header.into())?;
    documents::note_drift(sink, messages.is_array())?;
    documents::push_by_id(sink, "messages", messages.list())
}

/// A file's name ends in the start of its session's id. One with the same stem is its other form.
fn shares_id(source: &Source) -> bool {
    let own = source.stem();
    let (Some(folder), Some((_, id))) = (source.path.parent(), own.rsplit_once('-')) else {
        return false;
    };
    paths_in(folder).any(|sibling| {
        let stem = sibling.file_stem().unwrap_or_default().to_string_lossy();
        stem != own && stem.rsplit('-').next() == Some(id)
    })
}
