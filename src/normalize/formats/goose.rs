//! Goose's messages, from its database or its older JSON lines.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, digest};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

/// Goose answers these itself, and keeps them from the model.
const COMMANDS: &[&str] = &["/compact", "/summarize", "/clear", "/prompts"];

#[rustfmt::skip]
const SILENT_BLOCKS: &[&str] = &[
    "text", "thinking", "redactedThinking", "reasoning", "image", "toolConfirmationRequest", "actionRequired",
    "frontendToolRequest", "systemNotification", "contextLengthExceeded", "summarizationRequested", "conversationCompacted",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Goose {
    /// The hash of the latest prompt, which an automatic compaction appends again.
    prompt: u64,
    /// The latest message that the person saw is hidden from the model, so a summary is to come.
    awaits_summary: bool,
    follows_summary: bool,
}

impl Normalizer for Goose {
    fn identify(_: &str, record: &Value) -> Identity {
        // Nobody typed these sessions' prompts, whether or not a parent is named.
        let parent = match record["session_type"].text() {
            kind @ ("sub_agent" | "scheduled") => Some(
                record["parent_session_id"]
                    .some()
                    .unwrap_or(kind)
                    .to_owned(),
            ),
            _ => None,
        };
        Identity {
            cwd: record["working_dir"].owned(),
            parent,
            title: record.first_of(&["name", "description"]).owned(),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        if !record["content"].is_array() {
            let is_header = kind == "session"
                || record
                    .get("working_dir")
                    .or(record.get("description"))
                    .is_some();
            return if is_header {
                Reading::Known
            } else {
                Reading::Unknown
            };
        }
        out.at(record["created"].time());
        self.read_turn(record, out);
        let mut reading = Reading::Known;
        for block in record["content"].list() {
            let id = block["id"].text();
            let call = &block["toolCall"]["value"];
            match block["type"].text() {
                "toolRequest" => {
                    out.call(
                        id,
                        call["name"].text().trim_start_matches("developer__"),
                        &call["arguments"],
                    );
                }
                "toolResponse" => response(id, &block["toolResult"], out),
                kind if SILENT_BLOCKS.contains(&kind) => {}
                _ => reading = Reading::Unknown,
            }
        }
        reading
    }
}

impl Goose {
    fn read_turn(&mut self, message: &Value, out: &mut Transcript) {
        let text = message["content"].prose();
        let metadata = &message["metadata"];
        let is_user = message["role"] == "user";
        if metadata["userVisible"] == false {
            let is_context =
                metadata["turnContext"].is_true() || text.starts_with("<turn-context>");
            if is_user
                && !is_context
                && !text.is_empty()
                && std::mem::take(&mut self.awaits_summary)
            {
                self.follows_summary = true;
                out.compaction(&text);
            }
            return;
        }
        self.awaits_summary = metadata["agentVisible"] == false;
        let follows_summary = std::mem::take(&mut self.follows_summary);
        let hash = digest(&[text.as_bytes()]);
        let is_repeat = follows_summary && hash == self.prompt;
        if !is_user {
            out.assistant(&text);
        } else if !text.is_empty() && !COMMANDS.contains(&text.trim()) && !is_repeat {
            self.prompt = hash;
            out.user(&text);
        }
    }
}

fn response(id: &str, result: &Value, out: &mut Transcript) {
    let value = &result["value"];
    let blocks = if value.is_array() {
        value
    } else {
        &value["content"]
    };
    // Older results hold the output once for the model and once for the person.
    let mut texts: Vec<_> = blocks
        .list()
        .iter()
        .map(|block| block["text"].text())
        .chain(result["error"].some())
        .collect();
    texts.dedup();
    let text = texts.join("\n");
    let is_error = result["status"] == "error" || value["isError"].is_true();
    let is_command = out.is_command(id);
    let stated = if is_error {
        markup::last_exit_code(&text, shapes::EXIT_LINE)
    } else {
        None
    };
    let outcome = match value["structuredContent"]["exit_code"].exit().or(stated) {
        Some(exit) if is_command => return out.result(id, exit, shapes::without_exit_line(&text)),
        _ if text.starts_with("The user has declined to run this tool") => Outcome::Refused,
        _ if is_command && result["status"] == "error" => Outcome::Unknown,
        _ if is_error => Outcome::Failed,
        _ => Outcome::Ran,
    };
    out.result(id, outcome, &text);
}
