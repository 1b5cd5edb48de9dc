//! Stores that need only a little more than the plain containers: a choice between two lists, a
//! record from a second file, an id from the path.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{HEADER, is_plain_name, parse_if_there, picked};
use crate::ingest::RecordSink;
use crate::ingest::formats::{lines, read_json};
use crate::model::{Identity, Time};
use crate::normalize::json::Json;

/// A log's opening records, which say how and where the session started, are well within these.
const HEAD_BYTES: u64 = 256 << 10;
const OPENING_RECORDS: usize = 64;

fn head(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// CodeWhale's journal has every message ever saved, so it is read instead of the messages.
pub fn codewhale(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let document: Value = read_json(intake.path())?;
    if !document["metadata"].is_object() {
        return Ok(());
    }
    if !document["messages"].is_array() {
        return crate::ingest::formats::documents::note_drift(intake, false);
    }
    let metadata = picked(
        &document["metadata"],
        &[
            "/id",
            "/title",
            "/created_at",
            "/updated_at",
            "/workspace",
            "/parent_session_id",
        ],
    );
    intake.push_value(HEADER, Some(""), &json!({ "metadata": metadata }))?;
    match document["journal"]["entries"].list() {
        [] => document["messages"]
            .list()
            .iter()
            .try_for_each(|message| intake.push_value("messages", None, message)),
        entries => entries
            .iter()
            .try_for_each(|entry| intake.push_value("journal", entry["id"].some(), entry)),
    }
}

/// A headless run of Junie has its prompt only in `state.json`.
pub fn junie(intake: &mut RecordSink<'_>) -> Result<()> {
    if head(intake.path())?.contains("\"UserPromptEvent\"") {
        return lines::read(intake);
    }
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let state: Value =
        parse_if_there(&intake.path().with_file_name("state.json")).unwrap_or_default();
    if let Some(description) = state["event"]["agentEvent"]["blob"]
        .decoded()
        .pointer("/lastAgentState/issue/description")
    {
        intake.push_value("issue", None, &json!({ "description": description }))?;
    }
    lines::push_file(intake, intake.path(), lines::push_line)
}

/// Kimi numbers sub-agents within their session, so an id needs the session's too.
pub fn kimi(intake: &mut RecordSink<'_>) -> Result<()> {
    let (unread, offset) = intake.resume()?;
    if let (Some(agent), Some(parent)) = (
        intake.source().capture("agent"),
        intake.source().capture("parent"),
    ) {
        intake.knows(Identity {
            id: Some(format!("agent-{agent}.{parent}")),
            ..Identity::default()
        });
    }
    lines::push_lines(intake, unread, offset)
}

/// Reads where the parent of a Muse sub-agent ran, which the child's own log need not say.
pub fn muse_workspace(parent: &Path) -> Result<Vec<Value>> {
    let records = lines::peek(parent)
        .take(OPENING_RECORDS)
        .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
    let mut roots =
        records.filter_map(|record| record["payload"]["record"]["workspace_root"].owned());
    Ok(Vec::from_iter(roots.next().map(
        |root| json!({"payload": {"record": {"workspace_root": root}}}),
    )))
}

/// A conversation of CodeBuddy IDE 4.x: an index, and a file for each message.
pub fn codebuddy_ide(intake: &mut RecordSink<'_>) -> Result<()> {
    if has_newer_copy(intake.path()).unwrap_or(false) || !intake.begin(None, None)? {
        return Ok(());
    }
    let (index, folder): (Value, _) = (
        read_json(intake.path())?,
        intake.path().with_file_name("messages"),
    );
    for id in index["messages"]
        .list()
        .iter()
        .map(|entry| entry["id"].text())
        .filter(|id| is_plain_name(id))
    {
        // Compaction deletes files whose ids stay in the index.
        match parse_if_there(&folder.join(format!("{id}.json"))) {
            Ok(Value::Object(mut message)) => {
                let request = || {
                    index["requests"]
                        .list()
                        .iter()
                        .find(|request| request["messages"].list().iter().any(|of| of == id))
                };
                message.entry("createdAt").or_insert_with(|| {
                    request().map(|request| request["startedAt"].clone()).into()
                });
                intake.push_value("messages", Some(id), &message.into())?;
            }
            Ok(_) => {}
            Err(_) => intake.skip("a message that is half-written, or not JSON")?,
        }
    }
    Ok(())
}

/// One conversation can lie under two workspaces.
fn has_newer_copy(index: &Path) -> Option<bool> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let (conversation, own) = (index.parent()?, modified(index));
    let (id, workspaces) = (
        conversation.file_name()?,
        conversation.parent()?.parent()?.read_dir().ok()?,
    );
    Some(
        workspaces
            .flatten()
            .any(|workspace| modified(&workspace.path().join(id).join("index.json")) > own),
    )
}

/// Antigravity's `conversation_metadata.json`, by conversation.
pub fn antigravity_workspaces(cache: &Value) -> Vec<(String, Value)> {
    let conversations = cache["conversations"].as_object().into_iter().flatten();
    conversations
        .map(|(id, entry)| {
            (
                id.clone(),
                json!({"directory": entry["summary"]["WorkspaceURIs"][0]}),
            )
        })
        .collect()
}

/// Antigravity's `last_conversations.json`, which names the newest conversation of each directory.
pub fn antigravity_latest(cache: &Value) -> Vec<(String, Value)> {
    let directories = cache.as_object().into_iter().flatten();
    directories
        .map(|(directory, id)| (id.text().to_owned(), json!({ "directory": directory })))
        .collect()
}

/// Only `meta.json` has the whole id of a legacy Vibe session, and it is written after the first lines.
pub fn vibe_legacy(intake: &mut RecordSink<'_>) -> Result<()> {
    let age = Time::from(SystemTime::now()).0 - intake.source().stat.modified.0;
    let is_awaited =
        (0..Time::MINUTE).contains(&age) && !intake.path().with_file_name("meta.json").exists();
    ensure!(!is_awaited, "its meta.json is not written yet");
    lines::read(intake)
}

/// Copilot's first generation holds its conversation twice, and only the timeline is read.
pub fn copilot_timeline(intake: &mut RecordSink<'_>) -> Result<()> {
    if !intake.begin(None, None)? {
        return Ok(());
    }
    let document: Value = read_json(intake.path())?;
    crate::ingest::formats::documents::note_drift(intake, document["timeline"].is_array())?;
    document["timeline"]
        .list()
        .iter()
        .try_for_each(|entry| intake.push_value("timeline", entry["id"].some(), entry))
}
