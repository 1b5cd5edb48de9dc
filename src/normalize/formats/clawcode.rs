//! Claw Code's sessions, as lines or as the older single document.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, Time, digest};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

/// Ends a field that was too long, wherever in its JSON that falls.
const CUT: &str = "… [truncated for session JSONL]";

#[derive(Default, Serialize, Deserialize)]
pub struct ClawCode {
    /// The hashes and times of prompts whose messages are still to come.
    typed: VecDeque<(u64, Time)>,
    /// It is recorded at the top of the file, but belongs where the system message stands.
    summary: Option<String>,
}

impl Normalizer for ClawCode {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            id: record["session_id"].owned(),
            cwd: record["workspace_root"].owned(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        match record["type"].some().unwrap_or(kind) {
            "session_meta" | "header" => {
                out.at(record["created_at_ms"].time());
                self.summary = record["compaction"]["summary"]
                    .owned()
                    .or(self.summary.take());
            }
            "prompt_history" => self.typed.extend(
                record["timestamp_ms"]
                    .time()
                    .map(|time| (hash(&record["text"]), time)),
            ),
            "compaction" => self.summary = record["summary"].owned(),
            "message" => self.message(&record["message"], out),
            "messages" => self.message(record, out),
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn hash(text: &Value) -> u64 {
    digest(&[text.text().trim().as_bytes()])
}

impl ClawCode {
    fn message(&mut self, message: &Value, out: &mut Transcript) {
        for block in message["blocks"].list() {
            let text = block["text"].text();
            match (block["type"].text(), message["role"].text()) {
                ("text", "user") => {
                    let typed = hash(&block["text"]);
                    if let Some(at) = self.typed.iter().position(|(hash, _)| *hash == typed) {
                        out.at(self.typed.drain(..=at).next_back().map(|(_, time)| time));
                    }
                    out.user(text);
                }
                ("text", "assistant") => out.assistant(text),
                ("text", "system") => {
                    out.compaction(self.summary.take().as_deref().unwrap_or(text))
                }
                ("tool_use", _) => out.call(
                    block["id"].text(),
                    block["name"].text(),
                    &leading_json(&block["input"]),
                ),
                ("tool_result", _) => result(block, out),
                _ => {}
            }
        }
    }
}

/// The JSON that a field starts with, closed again if it was cut inside a string.
fn leading_json(field: &Value) -> Value {
    let Some(text) = field.as_str() else {
        return field.clone();
    };
    let mended = || {
        let kept = text.strip_suffix(CUT)?;
        let ends = kept
            .char_indices()
            .rev()
            .take(r"\u0000".len())
            .map(|(at, _)| at);
        [kept.len()]
            .into_iter()
            .chain(ends)
            .find_map(|end| serde_json::from_str(&format!("{}{CUT}\"}}", &kept[..end])).ok())
    };
    shapes::leading_json(text)
        .or_else(mended)
        .unwrap_or_default()
}

fn result(block: &Value, out: &mut Transcript) {
    let (id, ran) = (block["tool_use_id"].text(), leading_json(&block["output"]));
    if !out.is_command(id) || !ran.is_object() {
        let output = block["output"]
            .text()
            .split("\n\nHook feedback")
            .next()
            .unwrap_or("");
        return out.result(
            id,
            if block["is_error"].is_true() {
                Outcome::Failed
            } else {
                Outcome::Ran
            },
            output,
        );
    }
    let outcome = match ran.get("returnCodeInterpretation") {
        _ if ran["interrupted"].is_true() || ran["backgroundTaskId"].is_string() => {
            Outcome::Unknown
        }
        Some(Value::Null) => Outcome::Passed,
        told => told
            .and_then(|told| markup::last_exit_code(told.text(), "exit_code:"))
            .unwrap_or(Outcome::Unknown),
    };
    out.result(id, outcome, &shapes::streams(&ran));
}
