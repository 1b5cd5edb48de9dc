//! OpenClaw: pi's entries, without what its chat channels and its heartbeat add to them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::pi::Pi;
use crate::model::Identity;
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup};

const HOST_PROMPTS: &[&str] = &["[OpenClaw heartbeat poll]", "[Inter-session message]"];
/// Replies that the gateway swallows.
const SILENT_REPLIES: &[&str] = &["HEARTBEAT_OK", "NO_REPLY"];
const CONTEXT_START: &str = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";
const CONTEXT_END: &str = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>";
/// Marks the heading of a block of metadata.
const CONTEXT_MARK: &str = "⟦openclaw:ctx⟧";
const METADATA_HEADINGS: &[&str] = &["Conversation info", "Sender (untrusted"];
/// What an archive in cold storage holds besides its events.
const ARCHIVE_BOOKKEEPING: &[&str] = &["header", "identity", "active", "index", "fts"];

#[derive(Default, Serialize, Deserialize)]
pub struct Openclaw(Pi);

/// The entry in a line of an archive, or else the line itself.
fn entry(record: &Value) -> Value {
    if record["kind"] == "event" {
        record["row"]["event_json"].decoded().into_owned()
    } else {
        record.clone()
    }
}

impl Normalizer for Openclaw {
    fn identify(kind: &str, record: &Value) -> Identity {
        match kind {
            "window" => Identity {
                parent: record["parent_id"].owned(),
                title: record["display_name"].owned(),
                ..Identity::default()
            },
            _ if record["kind"] == "header" => Identity {
                id: record["sessionId"].owned(),
                ..Identity::default()
            },
            _ => Pi::identify(kind, &entry(record)),
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        if kind == "window" || ARCHIVE_BOOKKEEPING.contains(&record["kind"].text()) {
            return Reading::Known;
        }
        let mut entry = entry(record);
        if let Some(message) = entry.get_mut("message") {
            make_plain(message);
        }
        self.0.read(kind, &entry, out)
    }
}

/// Turns a message into the one that pi would have written.
fn make_plain(message: &mut Value) {
    let text = message["content"].prose().into_owned();
    match message["role"].text() {
        "user" => message["content"] = typed(&text).into(),
        "assistant"
            if SILENT_REPLIES.contains(&text.trim()) && message["stopReason"] != "toolUse" =>
        {
            message["content"] = "".into()
        }
        "toolResult" => make_result_plain(message, &text),
        _ => {}
    }
}

fn make_result_plain(message: &mut Value, text: &str) {
    if let Some((output, ending)) = text.rsplit_once("\n\n(Command exited with code ") {
        message["content"] = output.into();
        if message["details"].is_null()
            && let Some(code) = ending.trim_end().strip_suffix(')')
            && let Ok(code) = code.parse::<i64>()
        {
            message["details"] = json!({"exitCode": code});
        }
    }
    // Without an error pi would take a command for passed, but this one has gone to the background.
    if message["toolName"] == "exec" && message["details"]["status"] == "running" {
        message["isError"] = true.into();
    }
}

fn typed(text: &str) -> String {
    let mut spans = text.split(CONTEXT_START);
    let first = spans.next().unwrap_or_default();
    let text: String = [first]
        .into_iter()
        .chain(spans.filter_map(|span| Some(span.split_once(CONTEXT_END)?.1)))
        .collect();
    let mut rest = text.trim_start();
    while let Some((heading, block)) = rest.split_once('\n')
        && (heading.contains(CONTEXT_MARK) || markup::starts_with_any(heading, METADATA_HEADINGS))
        && let Some((_, after)) = block
            .strip_prefix("```")
            .and_then(|block| block.split_once("\n```"))
    {
        rest = after.trim_start();
    }
    if markup::starts_with_any(rest, HOST_PROMPTS) {
        String::new()
    } else {
        rest.to_owned()
    }
}
