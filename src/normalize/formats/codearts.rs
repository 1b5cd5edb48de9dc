//! CodeArts Desktop's history.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, shapes};

#[derive(Default, Serialize, Deserialize)]
pub struct CodeArts;

impl Normalizer for CodeArts {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["working_directory"].owned(),
            title: record["title"].owned(),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["timestamp"].time());
        let parts = record["content"]["MultiPart"]
            .list()
            .iter()
            .chain([&record["content"]["SinglePart"]]);
        let text = shapes::lines_of(parts.clone().map(|part| &part["Text"]["text"]));
        match record["role"].text() {
            "User" if !record["synthetic"].is_true() => out.user(&text),
            "Assistant" => out.assistant(&text),
            "User" | "Tool" | "System" => {}
            _ => return Reading::Unknown,
        }
        for part in parts {
            if let Some(call) = part.get("ToolCall") {
                out.call(call["id"].text(), call["name"].text(), &call["arguments"]);
            } else if let Some(answer) = part.get("ToolResult") {
                result(
                    answer["tool_call_id"].text(),
                    answer.get("tool_result").unwrap_or(&answer["result"]),
                    out,
                );
            }
        }
        Reading::Known
    }
}

fn result(id: &str, result: &Value, out: &mut Transcript) {
    let output = ["formatted_output", "tool_output", "error"]
        .iter()
        .find_map(|field| match &result[field] {
            Value::Object(fields) if !fields.is_empty() => Some(result[field].to_string()),
            other => other.owned(),
        });
    let outcome = Outcome::failed_if(result["success"] == false);
    out.result(id, outcome, &output.unwrap_or_default());
}
