//! Command Code: pi's tree of entries around Anthropic's blocks, and its earlier flat files.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pi::{Pi, Tree};
use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup};

#[derive(Default, Serialize, Deserialize)]
pub struct CommandCode {
    tree: Tree,
}

impl Normalizer for CommandCode {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind == "meta" {
            Identity {
                title: record["title"].owned(),
                ..Identity::default()
            }
        } else {
            Pi::identify(kind, record)
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        self.tree.enter(record, out);
        match record["type"].text() {
            _ if record["role"].is_string() => message(record, out),
            "message" => message(&record["message"], out),
            "compaction" => out.compaction(record["summary"].text()),
            "session_info" => out.title(record["name"].text()),
            "session" | "custom" | "custom_message" | "model_change" | "label"
            | "branch_summary" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn message(message: &Value, out: &mut Transcript) {
    let content = &message["content"];
    let meta = &message["meta"];
    let is_by_host = meta["isMeta"].is_true()
        || meta["isAutomated"].is_true()
        || matches!(meta["source"].text(), "tool" | "stop_hook");
    let text = blocks::joined(content);
    for block in blocks::of_type(content, "tool_result") {
        result(block, out);
    }
    match message["role"].text() {
        _ if is_by_host => {}
        "user" => out.user(&text),
        "assistant" => out.assistant(&text),
        _ => {}
    }
    for block in blocks::of_type(content, "tool_use") {
        let id = block["id"].text();
        let input = &block["input"];
        match block["name"].text() {
            "shell_command" | "powershell" | "monitor_command" => {
                let words = [&input["command"]].into_iter().chain(input["args"].list());
                out.command(id, &words.map(Json::text).collect::<Vec<_>>().join(" "));
            }
            name => out.call(id, name, input),
        }
    }
}

fn result(block: &Value, out: &mut Transcript) {
    let id = block["tool_use_id"].text();
    let text = block["content"].prose();
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    if !out.is_command(id) {
        let is_error = block["is_error"].is_true() || first.starts_with("Error");
        return out.result(id, Outcome::from_ok(!is_error), &text);
    }
    let exit = first
        .strip_prefix("Exit code: ")
        .and_then(markup::exit_code);
    let (outcome, output) = match exit {
        Some(exit) => (exit, rest),
        None if first.starts_with("Signal: ") => (Outcome::Failed, &*text),
        None if block["is_error"].is_true() => (Outcome::Refused, &*text),
        None if first.starts_with("Started ") && first.contains("in the background") => {
            (Outcome::Unknown, &*text)
        }
        None => (Outcome::Passed, &*text),
    };
    out.result(id, outcome, output);
}
