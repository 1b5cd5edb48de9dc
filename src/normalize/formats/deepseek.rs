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
            parent: match record["origin"].text() {
                "subagent" => record["parentSession"].owned(),
                _ => None,
            },
            started: record["createdAt"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let kind = record["type"].text();
        let data = &record["data"];
        let is_inherited = record["seq"]
            .as_u64()
            .or(record["seq0"].as_u64())
            .is_some_and(|seq| seq < self.own_from);
        out.at(record["time"].time());
        match kind {
            "session" => {
                *self = Self {
                    own_from: inherited_events(record),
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
                for row in data["stream"].list() {
                    self.stream(row["type"].text(), row);
                }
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
            _ if BOOKKEEPING.contains(&markup::before_any(kind, &["/"])) => {}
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

/// How many of its parent's events a sub-agent opens with. Newer formats mark their end instead.
fn inherited_events(header: &Value) -> u64 {
    if header["origin"] != "subagent" {
        0
    } else if header["isSeeded"].is_true() {
        u64::MAX
    } else {
        header["seedLength"].as_u64().unwrap_or(0)
    }
}

fn result(message: &Value, out: &mut Transcript) {
    let result = blocks::of_type(&message["content"], "tool-result")
        .next()
        .unwrap_or(message);
    let id = result["toolCallId"].text();
    let text = result["content"].prose();
    let ok = !result["isError"].is_true();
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
