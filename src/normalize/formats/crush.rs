//! Crush's messages, each a list of typed parts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

/// Opens the prompt that Crush queues again after a compaction.
const REQUEUED: &str = "The previous session was interrupted because it got too long";

#[derive(Default, Serialize, Deserialize)]
pub struct Crush;

impl Normalizer for Crush {
    fn identify(_: &str, record: &Value) -> Identity {
        // A database that was moved out of its project and is in no list has only this to tell the directory by.
        let parts = record["parts"].list().iter().map(|part| &part["data"]);
        let ran = parts
            .filter(|part| part["name"] == "bash")
            .find_map(|part| split_directory(part["content"].text()));
        Identity {
            cwd: ran.map(|(_, directory)| directory.to_owned()),
            parent: record["parent_session_id"].owned(),
            title: record["title"].owned_unless(&["New Session", "Untitled Session"]),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["created_at"].time());
        let mut reading = if kind == "session" || record["parts"].is_array() {
            Reading::Known
        } else {
            Reading::Unknown
        };
        for part in record["parts"].list() {
            let data = &part["data"];
            let text = part["data"]["text"].text();
            match (part["type"].text(), record["role"].text()) {
                ("text", _) if record["is_summary"].is_true() => out.compaction(text),
                ("text", "user") if !text.starts_with(REQUEUED) => out.user(text),
                ("text", "assistant") => out.assistant(text),
                ("tool_call", _) => {
                    out.call(data["id"].text(), data["name"].text(), &data["input"])
                }
                ("tool_result", _) => result(data, out),
                ("shell_command", _) => {
                    let outcome = data["exit_code"].exit().unwrap_or(Outcome::Unknown);
                    out.ran(data["command"].text(), outcome, data["output"].text());
                }
                ("text" | "reasoning" | "finish" | "image_url" | "binary", _) => {}
                _ => reading = Reading::Unknown,
            }
        }
        reading
    }
}

/// A shell's result without the directory that ends it, and that directory.
fn split_directory(content: &str) -> Option<(&str, &str)> {
    content
        .trim_end()
        .strip_suffix("</cwd>")?
        .rsplit_once("<cwd>")
}

fn result(result: &Value, out: &mut Transcript) {
    let id = result["tool_call_id"].text();
    let content = result["content"].text();
    let is_error = result["is_error"].is_true();
    if !out.is_command(id) {
        return out.result(id, Outcome::from_ok(!is_error), content);
    }
    let text = split_directory(content)
        .map_or(content, |(text, _)| text)
        .trim_end();
    let (output, last_line) = shapes::last_line(text);
    let is_unfinished = last_line == "Command was aborted before completion"
        || result["metadata"].decoded()["background"].is_true();
    match last_line
        .strip_prefix("Exit code ")
        .and_then(markup::exit_code)
    {
        Some(exit) => out.result(id, exit, output),
        None if is_error && (text.contains("denied") || text.contains("not allowed")) => {
            out.result(id, Outcome::Refused, text)
        }
        None if is_error || is_unfinished => out.result(id, Outcome::Unknown, text),
        None if text == "no output" => out.result(id, Outcome::Exit(0), ""),
        None => out.result(id, Outcome::Exit(0), text),
    }
}
