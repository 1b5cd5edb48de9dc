//! Factory Droid: an envelope of its own around Anthropic's blocks.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

#[derive(Default, Serialize, Deserialize)]
pub struct Droid;

impl Normalizer for Droid {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["cwd"].owned(),
            parent: record["callingSessionId"].owned(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["timestamp"].time());
        match record["type"].text() {
            "session_start" => out.title(record.first_of(&["title", "sessionTitle"]).text()),
            "message" => message(&record["message"], out),
            "compaction_state" => out.compaction(record["summaryText"].text()),
            "todo_state" | "agent_turn_outcome" | "session_end" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn message(message: &Value, out: &mut Transcript) {
    let content = &message["content"];
    for block in blocks::of_type(content, "tool_result") {
        result(block, out);
    }
    let is_by_host = matches!(message["visibility"].text(), "llm_only" | "user_only")
        || message["hookEventName"].is_string()
        || message["hiddenFromUserViews"].is_true();
    match message["role"].text() {
        _ if is_by_host => {}
        "user" => out.user(&markup::without(&content.prose(), &["system-reminder"])),
        "assistant" => blocks::assistant(content, out),
        _ => {}
    }
}

fn result(block: &Value, out: &mut Transcript) {
    let id = block["tool_use_id"].text();
    let text = block["content"].prose();
    if !out.is_command(id) {
        let is_error = block["is_error"].is_true() || text.starts_with("Error:");
        return out.result(id, Outcome::from_ok(!is_error), &text);
    }
    let ending = text
        .trim_end()
        .rsplit_once("[Process exited with code ")
        .filter(|(_, code)| !code.contains('\n'));
    let (output, code) = ending.unwrap_or((&text, ""));
    match text
        .strip_prefix("Error: Command failed (exit code:")
        .and_then(markup::exit_code)
    {
        Some(exit) => out.result(id, exit, shapes::after_first_line(output)),
        // `is_error` says nothing certain of a command.
        None => out.result(
            id,
            markup::exit_code(code).unwrap_or(Outcome::Unknown),
            output,
        ),
    }
}
