//! What Codex's headers and sidecars say about a session.

use serde_json::Value;

use crate::model::{Identity, SessionId, path};
use crate::normalize::json::Json;
use crate::normalize::markup;

pub fn of(kind: &str, record: &Value) -> Identity {
    match (kind, header(record)) {
        ("index", _) => Identity {
            title: record["thread_name"].owned(),
            ..Identity::default()
        },
        ("import", _) => Identity {
            copy_of: imported_from(record),
            ..Identity::default()
        },
        (_, Some(header)) => Identity {
            id: header["id"].owned(),
            cwd: header["cwd"].owned(),
            parent: parent(header),
            started: header["timestamp"].time(),
            ..Identity::default()
        },
        (_, None) => Identity {
            cwd: directory_in(record),
            ..Identity::default()
        },
    }
}

/// The header of any generation.
pub fn header(record: &Value) -> Option<&Value> {
    match record["type"].text() {
        "session_meta" => Some(&record["payload"]),
        "" => {
            Some(record.get("session").unwrap_or(record)).filter(|header| header["id"].is_string())
        }
        _ => None,
    }
}

fn parent(header: &Value) -> Option<String> {
    let subagent = &header["source"]["subagent"];
    let named = header["parent_thread_id"]
        .owned()
        .or_else(|| subagent["thread_spawn"]["parent_thread_id"].owned());
    if named.is_some() || subagent.is_null() && header["thread_source"] != "subagent" {
        return named;
    }
    let root = header["session_id"]
        .some()
        .filter(|root| header["id"] != *root);
    Some(root.unwrap_or(Identity::UNKNOWN_PARENT).to_owned())
}

fn imported_from(import: &Value) -> Option<SessionId> {
    let file = path::file_name(import["source_path"].text());
    Some(SessionId::new("claude-code", file.strip_suffix(".jsonl")?))
}

/// Each turn names its directory. The oldest files do so only in their context, or in their calls.
fn directory_in(record: &Value) -> Option<String> {
    if record["type"] == "turn_context" {
        return record["payload"]["cwd"].owned();
    }
    let text = record["content"].prose();
    if text.starts_with("<environment_context>") {
        let in_line = || {
            text.lines()
                .find_map(|line| line.strip_prefix("Current working directory: "))
        };
        return markup::inside(&text, "cwd")
            .or_else(in_line)
            .map(str::to_owned);
    }
    let ran_in = record["arguments"].decoded()["workdir"].owned()?;
    path::is_absolute(&ran_in).then_some(ran_in)
}

/// The entry of each thread in `external_agent_session_imports.json`, by the thread's id.
pub fn imports(document: &Value) -> Vec<(String, Value)> {
    let records = document["records"].list().iter();
    records
        .filter_map(|record| Some((record["imported_thread_id"].owned()?, record.clone())))
        .collect()
}
