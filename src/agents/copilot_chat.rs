//! VS Code's Copilot Chat. A session is one JSON document, kept whole or as a log of patches to it.

use anyhow::Result;
use serde_json::{Value, json};

use crate::agents::wiring::{Server, Wiring, typed};
use crate::agents::{Agent, Evidence};
use crate::ingest::formats::documents::{self, HEADER, picked};
use crate::ingest::formats::{lines, read_json, read_text};
use crate::ingest::{Location, RecordSink, Resume, Sidecar, Store};
use crate::normalize::Format;
use crate::normalize::formats::copilot;
use crate::normalize::formats::copilot::Copilot;
use crate::normalize::formats::copilot_chat::CopilotChat;
use crate::normalize::json::Json;

const VSCODE: &[&str] = &[
    "<config>/{Code,Code - Insiders,VSCodium}/User",
    "~/.vscode-server/data/User",
];

const CHAT_WORKSPACE: &[Sidecar] = &[Sidecar::new("workspace", "{dir}/../workspace.json")];

/// Far deeper than any real patch reaches. It bounds how deeply patches can nest the document.
const MAX_PATH: usize = 32;

pub const COPILOT_CHAT: Agent = Agent {
    id: "copilot-chat",
    name: "VS Code Copilot Chat",
    stores: &[
        Store::new(
            "patches",
            &[Location::new(
                VSCODE,
                &[
                    "workspaceStorage/*/chatSessions/{id}.jsonl",
                    "globalStorage/emptyWindowChatSessions/{id}.jsonl",
                    "profiles/*/workspaceStorage/*/chatSessions/{id}.jsonl",
                    "profiles/*/globalStorage/emptyWindowChatSessions/{id}.jsonl",
                ],
            )],
            read_patches,
            Format::of::<CopilotChat>(),
        )
        .sidecars(CHAT_WORKSPACE),
        Store::new(
            "document",
            &[Location::new(
                VSCODE,
                &[
                    "workspaceStorage/*/chatSessions/{id}.json",
                    "globalStorage/emptyWindowChatSessions/{id}.json",
                    "profiles/*/workspaceStorage/*/chatSessions/{id}.json",
                    "profiles/*/globalStorage/emptyWindowChatSessions/{id}.json",
                ],
            )],
            read_document,
            Format::of::<CopilotChat>(),
        )
        .described()
        .sidecars(CHAT_WORKSPACE),
        Store::new(
            "events",
            &[Location::new(
                VSCODE,
                &[
                    "workspaceStorage/*/GitHub.copilot-chat/transcripts/{id}.jsonl",
                    "profiles/*/workspaceStorage/*/GitHub.copilot-chat/transcripts/{id}.jsonl",
                ],
            )],
            lines::read,
            Format::of::<Copilot>(),
        )
        .authors(copilot::author)
        .sidecars(&[Sidecar::new("workspace", "{dir}/../../workspace.json")]),
    ],
    resume: Resume::Unavailable("open the folder in VS Code, then run \"Chat: Show Chats…\""),
    handoff: None,
    wiring: Some(WIRING),
    evidence: Evidence::Public,
};

const WIRING: Wiring = Wiring::new(
    "copilot-chat",
    &[
        "<config>/Code/User",
        "<config>/{Code - Insiders,VSCodium}/User",
    ],
)
.server(Server::new(&["mcp.json"], &["servers"], typed))
.command("prompts/deja.prompt.md");

fn read_document(sink: &mut RecordSink<'_>) -> Result<()> {
    if sink.begin(None, None)? {
        push(sink, read_json(sink.path())?)
    } else {
        Ok(())
    }
}

fn read_patches(sink: &mut RecordSink<'_>) -> Result<()> {
    if !sink.begin(None, None)? {
        return Ok(());
    }
    let log = read_text(sink.path())?;
    let mut document = Value::Null;
    let mut lines = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .peekable();
    while let Some(line) = lines.next() {
        match serde_json::from_str(line).map(|patch| apply(&mut document, patch)) {
            Ok(Some(())) => {}
            Ok(None) => sink.skip("a patch that does not fit its document")?,
            Err(_) if lines.peek().is_none() => sink.unfinished(),
            Err(_) => sink.skip("a patch that is not JSON")?,
        }
    }
    push(sink, document)
}

/// The rest of the document is the state of the interface: drafts, attachments, the account's name.
fn push(sink: &mut RecordSink<'_>, mut document: Value) -> Result<()> {
    let header = picked(
        &document,
        &[
            "/version",
            "/creationDate",
            "/customTitle",
            "/workingDirectory",
        ],
    );
    documents::note_drift(sink, document.is_null() || document["requests"].is_array())?;
    let Some(Value::Array(requests)) = document
        .get_mut("requests")
        .filter(|requests| !requests.list().is_empty())
    else {
        return Ok(());
    };
    sink.push_value(HEADER, Some(""), &header)?;
    for request in requests {
        if let Some(fields) = request.as_object_mut() {
            fields.remove("variableData");
        }
        sink.push_value("requests", request["requestId"].some(), request)?;
    }
    Ok(())
}

/// None if the patch does not fit.
fn apply(document: &mut Value, mut patch: Value) -> Option<()> {
    // The kinds before these set the whole document, and one value.
    const APPEND: u64 = 2;
    const DELETE: u64 = 3;
    let value = patch.get_mut("v").map(Value::take).unwrap_or_default();
    let kind = patch["kind"].as_u64()?;
    let path = patch["k"].list();
    if kind > DELETE || path.len() > MAX_PATH {
        return None;
    }
    let mut target = document;
    for key in path {
        target = child(target, key)?;
    }
    if kind == APPEND {
        if target.is_null() {
            *target = json!([]);
        }
        let list = target.as_array_mut()?;
        if let Some(length) = patch["i"].as_u64() {
            list.truncate(length as usize);
        }
        if let Value::Array(more) = value {
            list.extend(more);
        }
    } else {
        // A deletion has no value, and null reads as absent.
        *target = value;
    }
    Some(())
}

/// Made if it is missing, except past the end of a list.
fn child<'a>(holder: &'a mut Value, key: &Value) -> Option<&'a mut Value> {
    match holder {
        Value::Array(list) => {
            let at = usize::try_from(key.as_u64()?).ok()?;
            if at == list.len() {
                list.push(Value::Null);
            }
            list.get_mut(at)
        }
        Value::Object(_) | Value::Null => Some(&mut holder[key.as_str()?]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_cut_append_set_and_delete_and_bad_ones_change_nothing() {
        let mut document = Value::Null;
        for (patch, fits) in [
            (json!({"kind": 0, "v": {"a": [1, 2, 3], "b": 1}}), true),
            (json!({"kind": 2, "k": ["a"], "i": 1, "v": [4]}), true),
            (json!({"kind": 1, "k": ["c", "d"], "v": 5}), true),
            (json!({"kind": 3, "k": ["b"]}), true),
            (
                json!({"kind": 1, "k": ["a", 4_000_000_000_u64], "v": 0}),
                false,
            ),
            (json!({"kind": 1, "k": ["a", 0, "x"], "v": 0}), false),
            (json!({"kind": 9, "k": ["a"]}), false),
            (json!("text"), false),
        ] {
            assert_eq!(apply(&mut document, patch).is_some(), fits);
        }
        assert_eq!(document, json!({"a": [1, 4], "b": null, "c": {"d": 5}}));
    }
}
