//! Kiro's three stores: the CLI's lines, the IDE's lines, and the database of headless chats.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Command, Identity, Outcome, Role};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

#[rustfmt::skip]
const SILENT_PAYLOADS: &[&str] = &[
    "session_start", "session_event", "session_metadata", "pending_interaction", "interaction_resolved", "usage_summary",
    "turn_start", "turn_end", "system",
];
/// The CLI writes these in the model's name.
const INTERRUPTIONS: &[&str] = &[
    "Response was interrupted by the user",
    "Tool uses were interrupted, waiting for the next user prompt",
];

/// Every store has a header of its own spelling.
fn identity(header: &Value) -> Identity {
    Identity {
        cwd: header["cwd"]
            .owned()
            .or_else(|| header["workspacePaths"][0].owned()),
        title: header["title"].owned_unless(&["New Session"]),
        started: header["created_at"].time().or(header["createdAt"].time()),
        ..Identity::default()
    }
}

/// Answers a call with the parts of its result, each a text or an object.
fn answer<'a>(
    id: &str,
    status: &Value,
    parts: impl Iterator<Item = &'a Value>,
    out: &mut Transcript,
) {
    let mut exit = None;
    let mut texts = Vec::new();
    for part in parts {
        exit = exit.or_else(|| exit_status(&part["exit_status"]));
        texts.push(match part.as_str() {
            Some(text) => text.to_owned(),
            None if part["exit_status"].is_null() => part.to_string(),
            None => shapes::streams(part),
        });
    }
    let is_success = !status.text().eq_ignore_ascii_case("error");
    let outcome = exit.unwrap_or_else(|| without_exit_code(id, is_success, out));
    out.result(id, outcome, &texts.join("\n"));
}

/// A number, or a status as Rust prints it on Unix or on Windows.
fn exit_status(status: &Value) -> Option<Outcome> {
    let after = |label| markup::last_exit_code(status.text(), label);
    status
        .exit()
        .or_else(|| after("exit status:"))
        .or_else(|| after("exit code:"))
}

/// What Kiro calls success or failure says nothing certain of a command.
fn without_exit_code(id: &str, is_success: bool, out: &mut Transcript) -> Outcome {
    if out.is_command(id) {
        Outcome::Unknown
    } else {
        Outcome::from_ok(is_success)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct KiroCli {
    /// The id of the reply being written, and its pieces so far.
    reply_id: String,
    reply: String,
    /// The number of the next line, by which a rewind names its target.
    entries: u64,
    ends_in_prompt: bool,
}

impl Normalizer for KiroCli {
    fn identify(_: &str, record: &Value) -> Identity {
        identity(record)
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let data = &record["data"];
        let blocks = record["data"]["content"].list();
        let of_kind = |kind: &'static str| {
            blocks
                .iter()
                .filter(move |block| block["kind"] == kind)
                .map(|block| &block["data"])
        };
        let texts: Vec<_> = of_kind("text").map(Json::text).collect();
        out.at(data["meta"]["timestamp"].time());
        let kind = record["kind"].text();
        let follows_prompt = std::mem::replace(&mut self.ends_in_prompt, kind == "Prompt");
        if !kind.is_empty() {
            out.mark(&self.entries.to_string());
            self.entries += 1;
        }
        match kind {
            "Prompt" => out.user(&texts.join("\n")),
            "AssistantMessage" if INTERRUPTIONS.contains(&texts.concat().as_str()) => {}
            "AssistantMessage" => {
                let id = data["message_id"].text();
                if id.is_empty() || self.reply_id != id {
                    id.clone_into(&mut self.reply_id);
                    self.reply.clear();
                    out.forget_turn(id);
                }
                self.reply.extend(texts);
                out.turn(id, Role::Assistant, &self.reply);
                for call in of_kind("toolUse") {
                    out.call(
                        call["toolUseId"].text(),
                        call["name"].text(),
                        &call["input"],
                    );
                }
            }
            "ToolResults" => {
                for result in of_kind("toolResult") {
                    let parts = result["content"].list().iter().map(|part| &part["data"]);
                    answer(result["toolUseId"].text(), &result["status"], parts, out);
                }
            }
            "Compaction" => out.compaction(data["summary"].text()),
            "ResetTo" => out.return_to(&data["target_index"].to_string()),
            "CancelledPrompt" if follows_prompt => out.rewind_to(&(self.entries - 2).to_string()),
            "Clear" | "CancelledPrompt" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct KiroIde;

impl Normalizer for KiroIde {
    fn identify(_: &str, record: &Value) -> Identity {
        identity(record)
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let payload = record.get("payload").unwrap_or(record);
        let id = payload["toolCallId"].text();
        let text = payload["content"].prose();
        out.at(record["timestamp"].time());
        match payload["type"].some().unwrap_or(payload["role"].text()) {
            "user" => out.user(&text),
            "assistant" if payload["operationType"] == "Reasoning" => {}
            "assistant" => out.assistant(&text),
            // There is a line for each state of a call, and the last may follow the result.
            "tool_call" if out.answered(id) => {}
            "tool_call" => {
                if !payload["args"].is_null() {
                    out.call(id, payload["toolName"].text(), &payload["args"]);
                }
                let outcome = match payload["status"].text() {
                    "denied" => Outcome::Refused,
                    status @ ("completed" | "failed") => {
                        without_exit_code(id, status == "completed", out)
                    }
                    _ => return Reading::Known,
                };
                out.result(id, outcome, "");
            }
            "tool_result" => ide_result(id, &text, payload["success"] != false, out),
            kind if SILENT_PAYLOADS.contains(&kind) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn ide_result(id: &str, text: &str, is_success: bool, out: &mut Transcript) {
    match out.called(id) {
        Some(Body::Command(Command {
            outcome: Outcome::Refused,
            ..
        })) => return,
        Some(Body::Edit(edit)) if edit.ok() == Some(false) => return,
        Some(Body::Command(_)) => {
            if let Some((output, code)) = text.rsplit_once("Exit Code:")
                && let Some(exit) = markup::exit_code(code)
            {
                return out.result(id, exit, output.strip_prefix("Output:").unwrap_or(output));
            }
        }
        _ => {}
    }
    let outcome = without_exit_code(id, is_success, out);
    out.result(id, outcome, text);
}

#[derive(Default, Serialize, Deserialize)]
pub struct KiroHistory;

impl Normalizer for KiroHistory {
    fn identify(_: &str, record: &Value) -> Identity {
        identity(record)
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["created_at"].time());
        if kind != "history" {
            if let Some(summary) = record.some() {
                out.compaction(summary);
            }
            return Reading::Known;
        }
        let (variant, content) = shapes::variant(&record["user"]["content"]);
        if variant.is_empty() {
            return Reading::Unknown;
        }
        out.at(record["user"]["timestamp"].time());
        for result in content["tool_use_results"].list() {
            let id = result["tool_use_id"].text();
            let parts = result["content"]
                .list()
                .iter()
                .map(|part| shapes::variant(part).1);
            match variant {
                "CancelledToolUses" => out.result(id, Outcome::Refused, ""),
                _ => answer(id, &result["status"], parts, out),
            }
        }
        out.user(content["prompt"].text());
        let (_, reply) = shapes::variant(&record["assistant"]);
        out.assistant(reply["content"].text());
        for call in reply["tool_uses"].list() {
            out.call(call["id"].text(), call["name"].text(), &call["args"]);
        }
        Reading::Known
    }
}
