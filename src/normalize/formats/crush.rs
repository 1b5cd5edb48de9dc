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
        let ran_in = |part: &Value| {
            Some(
                split_directory(part["data"]["content"].text())?
                    .1
                    .to_owned(),
            )
        };
        Identity {
            cwd: record["parts"]
                .list()
                .iter()
                .filter(|part| part["data"]["name"] == "bash")
                .find_map(ran_in),
            parent: record["parent_session_id"].owned(),
            title: record["title"]
                .owned()
                .filter(|title| !matches!(title.as_str(), "New Session" | "Untitled Session")),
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
            let (data, text) = (&part["data"], part["data"]["text"].text());
            match (part["type"].text(), record["role"].text()) {
                ("text", _) if record["is_summary"].is_true() => out.compaction(text),
                ("text", "user") if !text.starts_with(REQUEUED) => out.user(text),
                ("text", "assistant") => out.assistant(text),
                ("tool_call", _) => {
                    out.call(data["id"].text(), data["name"].text(), &data["input"])
                }
                ("tool_result", _) => result(data, out),
                ("shell_command", _) => {
                    out.command("", data["command"].text());
                    out.result(
                        "",
                        data["exit_code"].exit().unwrap_or(Outcome::Unknown),
                        data["output"].text(),
                    );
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
    let (id, content) = (result["tool_call_id"].text(), result["content"].text());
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
        None => out.result(
            id,
            Outcome::Exit(0),
            if text == "no output" { "" } else { text },
        ),
    }
}
