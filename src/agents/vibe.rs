//! Mistral Vibe. In its unified store `CURRENT` names a generation, whose snapshot a journal continues.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents::{self, HEADER, picked};
use crate::ingest::formats::{is_plain_name, lines, read_json, read_json_if_there, read_text};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store, expand};
use crate::normalize::Format;
use crate::normalize::formats::vibe::{Legacy, Unified};
use crate::normalize::json::Json;
use crate::platform::Environment;

const VIBE_ROOTS: &[&str] = &["${VIBE_HOME:-~/.vibe}/logs/session"];

const VIBE_SETTING: &str = "`session_logging.save_dir` in `config.toml`";

pub const VIBE: Agent = Agent {
    id: "vibe",
    name: "Mistral Vibe",
    stores: &[
        Store::new(
            "unified",
            &[Location::new(VIBE_ROOTS, &["unified/{id}/CURRENT"]).listed(VIBE_SETTING, save_dir)],
            read_unified,
            Format::of::<Unified>(),
        )
        .described()
        .related(&["{dir}/journal"]),
        Store::new(
            "legacy",
            &[Location::new(VIBE_ROOTS, &["session_{id}/messages.jsonl"])
                .listed(VIBE_SETTING, save_dir)],
            read_legacy,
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
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new("vibe", &["${VIBE_HOME:-~/.vibe}"])
    .server(Server::new(&["config.toml"], &["mcp_servers"], server_entry).list())
    .shared_skills();

fn server_entry(deja: &str) -> Value {
    json!({ "name": "deja", "transport": "stdio", "command": deja, "args": ["mcp"] })
}

/// The folder to which `session_logging.save_dir` moves the sessions.
fn save_dir(env: &Environment) -> Vec<PathBuf> {
    let named_in = |file: PathBuf| {
        let config: toml_edit::DocumentMut = read_text(&file).ok()?.parse().ok()?;
        match config.get("session_logging")?.get("save_dir")?.as_str()? {
            "" => None,
            folder => Some(env.path(folder)),
        }
    };
    let files = expand("${VIBE_HOME:-~/.vibe}/config.toml", env);
    files.into_iter().filter_map(named_in).collect()
}

/// Only `meta.json` has the whole id of a legacy session, and it is written after the first lines.
fn read_legacy(sink: &mut RecordSink<'_>) -> Result<()> {
    let is_awaited =
        sink.source().was_just_written() && !sink.path().with_file_name("meta.json").exists();
    ensure!(!is_awaited, "its meta.json is not written yet");
    lines::read(sink)
}

const SESSION: &[&str] = &[
    "/session/id",
    "/session/title",
    "/session/createdAt",
    "/session/parentSessionId",
];

const RUNTIME: &[&str] = &[
    "/session_metadata/cwd",
    "/session_metadata/parent_session_id",
    "/session_metadata/subagent_spawn_key",
    "/subagent_spawn_key",
    "/import_provenance/source/session_id",
];

/// A file that vanishes midway fails the read. `CURRENT` has changed by then, so another follows.
fn read_unified(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let folder = sink.path().parent().unwrap_or(sink.path());
    let current: Value = read_json(sink.path())?;
    let generation = below(&folder.join("generations"), current["generation"].text())?;
    let manifest: Value = read_json(&generation.join("manifest.json"))?;
    let state: Value = read_json(&generation.join("projection-state.json"))?;
    let mut projection = Projection::of(&state["snapshot"]);

    let chunks = manifest["projection_state"]["chunks"].list();
    if !chunks.is_empty() {
        projection.entries.clear();
    }
    for chunk in chunks {
        let file = below(&folder.join("chunks"), &format!("{}.json", chunk.text()))?;
        projection.entries.extend(read_json::<Vec<Value>>(&file)?);
    }
    if let Some(journal) = manifest["recovery_journal_segment"]["path"].some() {
        apply_journal(sink, &below(folder, journal)?, &mut projection)?;
    }

    let runtime = read_json_if_there(&generation.join("runtime-state.json"))?;
    let header = json!({"session": projection.session, "runtime": picked(&runtime, RUNTIME)});
    sink.push_value(HEADER, Some(""), &header)?;
    documents::push_by_id(sink, "entries", &projection.entries)
}

fn apply_journal(
    sink: &mut RecordSink<'_>,
    journal: &Path,
    projection: &mut Projection,
) -> Result<()> {
    if !journal.is_file() {
        return Ok(());
    }
    let journal = read_text(journal)?;
    let mut lines = journal.lines().filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        match serde_json::from_str(line) {
            Ok(record) => projection.advance(&record),
            Err(_) if lines.peek().is_none() => sink.unfinished(),
            Err(_) => sink.skip("a line of the journal that is not JSON")?,
        }
    }
    Ok(())
}

fn below(folder: &Path, path: &str) -> Result<PathBuf> {
    ensure!(
        path.split('/').all(is_plain_name),
        "it names a file outside its session"
    );
    Ok(folder.join(path))
}

/// A session as a snapshot and the journal so far make it.
struct Projection {
    session: Value,
    entries: Vec<Value>,
}

impl Projection {
    fn of(snapshot: &Value) -> Self {
        Self {
            session: picked(snapshot, SESSION),
            entries: snapshot["history"]["entries"].list().to_vec(),
        }
    }

    fn advance(&mut self, record: &Value) {
        match record["type"].text() {
            "projection_advanced" => *self = Self::of(&record["payload"]["snapshot"]),
            "projection_delta" => {
                for change in record["payload"]["delta"].list() {
                    self.change(change);
                }
            }
            _ => {}
        }
    }

    fn change(&mut self, change: &Value) {
        let is_meant = |entry: &Value| entry["id"] == change["id"];
        match change["op"].text() {
            "append_entry" => self.entries.push(change["entry"].clone()),
            "replace_entry" => {
                if let Some(entry) = self.entries.iter_mut().rfind(|entry| is_meant(entry)) {
                    entry.clone_from(&change["entry"]);
                }
            }
            "remove_entry" => self.entries.retain(|entry| !is_meant(entry)),
            "set_history_entries" => self.entries = change["entries"].list().to_vec(),
            "set_envelope" => self.session = picked(&change["state"], SESSION),
            _ => {}
        }
    }
}
