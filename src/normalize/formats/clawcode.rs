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
            "prompt_history" => {
                if let Some(time) = record["timestamp_ms"].time() {
                    self.typed.push_back((hash(&record["text"]), time));
                }
            }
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
                        let (_, time) = self.typed[at];
                        self.typed.drain(..=at);
                        out.at(Some(time));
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
    shapes::leading_json(text)
        .or_else(|| mended(text))
        .unwrap_or_default()
}

/// The cut may fall within an escape, so up to one escape's length is dropped.
fn mended(text: &str) -> Option<Value> {
    let mut kept = text.strip_suffix(CUT)?.chars();
    for _ in 0..=r"\u0000".len() {
        if let Ok(json) = serde_json::from_str(&format!("{}{CUT}\"}}", kept.as_str())) {
            return Some(json);
        }
        kept.next_back()?;
    }
    None
}

fn result(block: &Value, out: &mut Transcript) {
    let id = block["tool_use_id"].text();
    let ran = leading_json(&block["output"]);
    if !out.is_command(id) || !ran.is_object() {
        let output = markup::before_any(block["output"].text(), &["\n\nHook feedback"]);
        return out.result(id, Outcome::failed_if(block["is_error"].is_true()), output);
    }
    let outcome = match ran.get("returnCodeInterpretation") {
        _ if ran["interrupted"].is_true() || ran["backgroundTaskId"].is_string() => {
            Outcome::Unknown
        }
        Some(Value::Null) => Outcome::Passed,
        Some(stated) => {
            markup::last_exit_code(stated.text(), "exit_code:").unwrap_or(Outcome::Unknown)
        }
        None => Outcome::Unknown,
    };
    out.result(id, outcome, &shapes::streams(&ran));
}
