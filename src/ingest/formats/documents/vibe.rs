//! Mistral Vibe's unified store: `CURRENT` names a generation, whose snapshot a journal continues.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{HEADER, is_plain_name, parse_if_there, picked};
use crate::ingest::formats::{read_json, read_text};
use crate::ingest::{RecordSink, expand};
use crate::normalize::json::Json;
use crate::platform::Environment;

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

struct Projection {
    session: Value,
    entries: Vec<Value>,
}

/// A file that vanishes midway fails the read. `CURRENT` has changed by then, so another follows.
pub fn unified(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let folder = intake.path().parent().unwrap_or(intake.path());
    let generation = below(
        &folder.join("generations"),
        read_json::<Value>(intake.path())?["generation"].text(),
    )?;
    let manifest: Value = read_json(&generation.join("manifest.json"))?;
    let mut projection =
        Projection::of(&read_json::<Value>(&generation.join("projection-state.json"))?["snapshot"]);
    if let chunks @ [_, ..] = manifest["projection_state"]["chunks"].list() {
        projection.entries.clear();
        for chunk in chunks {
            projection.entries.extend(read_json::<Vec<Value>>(&below(
                &folder.join("chunks"),
                &format!("{}.json", chunk.text()),
            )?)?);
        }
    }
    let journal = manifest["recovery_journal_segment"]["path"]
        .some()
        .map(|path| below(folder, path))
        .transpose()?;
    let journal = journal
        .filter(|path| path.is_file())
        .map(|path| read_text(&path))
        .transpose()?
        .unwrap_or_default();
    let mut lines = journal.lines().filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        match serde_json::from_str(line) {
            Ok(record) => projection.advance(&record),
            Err(_) if lines.peek().is_none() => intake.unfinished(),
            Err(_) => intake.skip("a line of the journal that is not JSON")?,
        }
    }
    let runtime = picked(
        &parse_if_there(&generation.join("runtime-state.json"))?,
        RUNTIME,
    );
    intake.push_value(
        HEADER,
        Some(""),
        &json!({"session": projection.session, "runtime": runtime}),
    )?;
    projection
        .entries
        .iter()
        .try_for_each(|entry| intake.push_value("entries", entry["id"].some(), entry))
}

/// The folder to which `session_logging.save_dir` moves the sessions.
pub fn save_dir(env: &Environment) -> Vec<PathBuf> {
    let named = |path: PathBuf| {
        let config: toml_edit::DocumentMut = read_text(&path).ok()?.parse().ok()?;
        Some(
            env.path(
                config
                    .get("session_logging")?
                    .get("save_dir")?
                    .as_str()
                    .filter(|folder| !folder.is_empty())?,
            ),
        )
    };
    expand("${VIBE_HOME:-~/.vibe}/config.toml", env)
        .into_iter()
        .filter_map(named)
        .collect()
}

fn below(folder: &Path, path: &str) -> Result<PathBuf> {
    path.split('/')
        .all(is_plain_name)
        .then(|| folder.join(path))
        .context("it names a file outside its session")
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
            "projection_delta" => record["payload"]["delta"]
                .list()
                .iter()
                .for_each(|change| self.change(change)),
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
