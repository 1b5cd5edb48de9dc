//! Ante's events, and the snapshot of the dialogue that stands in where there are none.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome, Time};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, shapes};

#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "SessionStart", "SessionUpdated", "SessionEnd", "TurnStart", "TurnPause", "TurnResume", "TurnEnd", "Thinking",
    "ThinkingDelta", "MessageDelta", "ToolUpdate", "CompactStart", "UsageUpdate", "Info", "Ambient", "Error", "Goodbye",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Ante;

impl Normalizer for Ante {
    fn identify(_: &str, record: &Value) -> Identity {
        let in_event = || record["event"]["SessionStart"]["cwd"].owned();
        let cwd = record.first_of(&["dir", "cwd"]).owned().or_else(in_event);
        Identity {
            cwd,
            started: record["started_time"].time(),
            ..Identity::default()
        }
    }

    fn last_active(_: &str, record: &Value) -> Option<Time> {
        record["last_active_time"].time()
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        match (kind, record["role"].text()) {
            ("header", _) => {}
            ("messages", "user") => out.user(&said(&record["content"])),
            ("messages", "model" | "assistant") => out.assistant(&said(&record["content"])),
            _ => return event(record, out),
        }
        Reading::Known
    }
}

fn said(content: &Value) -> String {
    let parts = content["Parts"].list().iter().chain([content]);
    shapes::lines_of(parts.map(|part| &part["Text"]))
}

fn streams(ran: &Value) -> String {
    shapes::lines_of([&ran["stdout"], &ran["stderr"], &ran["error"], ran])
}

fn event(record: &Value, out: &mut Transcript) -> Reading {
    out.at(record["timestamp"].time());
    let (name, data) = shapes::variant(&record["event"]);
    match name {
        "UserInput" => out.user(data.text()),
        "AgentMessage" => out.assistant(data.text()),
        "ToolStart" => out.call(data["id"].text(), data["name"].text(), &data["args"]),
        "ToolEnd" => {
            let outcome = match data["status"].text() {
                "Completed" | "Success" => Outcome::Ran,
                "Failed" => Outcome::Failed,
                "Denied" => Outcome::Refused,
                _ => Outcome::Unknown,
            };
            let result = data["result_json"].decoded();
            let ran = result.get("Completed").unwrap_or(&result);
            out.result(
                data["tool_use_id"].text(),
                ran["exit_code"].exit().unwrap_or(outcome),
                &streams(ran),
            );
        }
        "ShellOutput" => {
            let outcome = data["exit_code"].exit().unwrap_or(Outcome::Unknown);
            out.ran(data["command"].text(), outcome, &streams(data));
        }
        "CompactEnd" => out.compaction(data["summary"].text()),
        _ if BOOKKEEPING.contains(&name) => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}
