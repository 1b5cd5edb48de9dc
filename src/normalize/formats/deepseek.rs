//! The events of DeepSeek Harness, in formats 0 to 4.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

/// Families of events that repeat others or keep the host's state.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent", "turn", "step", "request", "session", "compaction", "system", "developer", "assistant", "approval",
    "permission", "sandbox", "todo", "reasoning-chunks", "tool-call-chunks",
];

#[derive(Default, Serialize, Deserialize)]
pub struct DeepSeek {
    /// A sub-agent may open with its parent's events, which end before this number.
    own_from: u64,
    /// The reply so far. It counts only if its step ends without a message.
    streamed: String,
}

impl Normalizer for DeepSeek {
    fn identify(_: &str, record: &Value) -> Identity {
        if record["type"] != "session" {
            return Identity::default();
        }
        Identity {
            id: record["id"].owned(),
            cwd: record["cwd"].owned(),
            parent: record["parentSession"]
                .owned()
                .filter(|_| record["origin"] == "subagent"),
            started: record["createdAt"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let (kind, data) = (record["type"].text(), &record["data"]);
        let is_inherited = record["seq"]
            .as_u64()
            .or(record["seq0"].as_u64())
            .is_some_and(|seq| seq < self.own_from);
        out.at(record["time"].time());
        match kind {
            "session" => {
                let seed = if record["isSeeded"].is_true() {
                    Some(u64::MAX)
                } else {
                    record["seedLength"].as_u64()
                };
                *self = Self {
                    own_from: seed.filter(|_| record["origin"] == "subagent").unwrap_or(0),
                    ..Self::default()
                };
            }
            "session/end-seed" if data["inherited"].is_true() => {
                // Only the last of these ends what was inherited. An earlier one was the parent's own.
                out.rewind_to(kind);
                if std::mem::take(&mut self.own_from) > 0 {
                    out.mark(kind);
                }
            }
            _ if is_inherited || record["surfaceOp"]["op"] == "replace" => {}
            "user/message" if data["source"]["kind"] == "user" => {
                out.user(&data["content"].prose())
            }
            "user/message" => {}
            "assistant/message" => {
                self.streamed.clear();
                out.assistant(&blocks::joined(&data["message"]["content"]));
            }
            "assistant/chunk" | "text-chunks" => self.stream(kind, data),
            _ if data["stream"].is_array() => {
                self.streamed.clear();
                data["stream"]
                    .list()
                    .iter()
                    .for_each(|row| self.stream(row["type"].text(), row));
            }
            "step/end" | "turn/end" | "turn/start" => {
                out.assistant(&std::mem::take(&mut self.streamed))
            }
            "tool/call" => out.call(
                data["callId"].text(),
                data["name"].text(),
                &data["arguments"],
            ),
            "tool/result" => result(&data["message"], out),
            "session/title" => out.title(data["title"].text()),
            "compaction/summary" => out.compaction(&data["summary"].prose()),
            _ if kind
                .split('/')
                .next()
                .is_some_and(|family| BOOKKEEPING.contains(&family)) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

impl DeepSeek {
    fn stream(&mut self, kind: &str, row: &Value) {
        if kind == "text-chunks" {
            self.streamed
                .extend(row["texts"].list().iter().map(Json::text));
        } else if row["chunk"]["type"] == "text-delta" {
            self.streamed += row["chunk"]["text"].text();
        }
    }
}

fn result(message: &Value, out: &mut Transcript) {
    let result = blocks::of_type(&message["content"], "tool-result")
        .next()
        .unwrap_or(message);
    let (id, text, ok) = (
        result["toolCallId"].text(),
        result["content"].prose(),
        !result["isError"].is_true(),
    );
    if !out.is_command(id) {
        return out.result(id, Outcome::from_ok(ok), &text);
    }
    let (before, last) = shapes::last_line(&text);
    let (outcome, output) = match last
        .strip_prefix("[exit code: ")
        .and_then(markup::exit_code)
    {
        Some(exit) => (exit, before),
        None if markup::starts_with_any(last, &["[killed by signal", "[timed out"]) => {
            (Outcome::Failed, &*text)
        }
        None if !ok || text.starts_with("started background") => (Outcome::Unknown, &*text),
        None => (Outcome::Exit(0), &*text),
    };
    out.result(id, outcome, &output.replacen("[stderr]\n", "", 1));
}
