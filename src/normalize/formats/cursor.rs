//! Cursor's chats: the editor's bubbles, and the messages of the CLI's database and of transcripts.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Identity, Outcome, Time};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes, tools};

const HOST_SPANS: &[&str] = &[
    "timestamp",
    "user_info",
    "system_reminder",
    "attached_files",
    "additional_data",
];
/// Stands for reasoning that was left out.
const PLACEHOLDER: &str = "[REDACTED]";
const USER_BUBBLE: i64 = 1;
const ASSISTANT_BUBBLE: i64 = 2;
const REASONING_CAPABILITY: i64 = 30;

fn identity(kind: &str, record: &Value) -> Identity {
    if matches!(kind, "" | "bubble") {
        return Identity {
            cwd: record["workspaceProjectDir"].owned(),
            ..Identity::default()
        };
    }
    Identity {
        cwd: record["cwd"].owned(),
        parent: record["parent"].owned(),
        title: record["name"].owned_unless(&["New Agent"]),
        started: record["createdAt"].time(),
        ..Identity::default()
    }
}

fn prompt(text: &str, out: &mut Transcript) {
    out.at(markup::inside(text, "timestamp").and_then(time));
    match markup::inside(text, "user_query") {
        Some(query) => out.user(query),
        // Rules and the project's layout follow in the same message.
        None if markup::starts_with_any(text, &["<user_info>"]) => {}
        None => out.user(&markup::without(text, HOST_SPANS)),
    }
}

/// Reads `Thursday, Oct 1, 2026, 10:00 AM (UTC+5:30)`.
fn time(text: &str) -> Option<Time> {
    let (clock, offset) = text.trim().strip_suffix(')')?.split_once(" (UTC")?;
    let clock = DateTime::strptime("%b %d, %Y, %I:%M %p", clock.split_once(", ")?.1).ok()?;
    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "0"));
    let minutes = i64::from(hours.parse::<i8>().unwrap_or(0)).abs() * 60
        + i64::from(minutes.parse::<u8>().ok()?);
    let ahead = if offset.starts_with('-') {
        -minutes
    } else {
        minutes
    };
    Some(Time(
        Time::parse(&clock.to_string())?.0 - ahead * Time::MINUTE,
    ))
}

#[derive(Default, Serialize, Deserialize)]
pub struct CursorMessages;

impl Normalizer for CursorMessages {
    fn identify(kind: &str, record: &Value) -> Identity {
        identity(kind, record)
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let content = &record.get("message").unwrap_or(record)["content"];
        match record["role"].text() {
            "user" if record["providerOptions"]["cursor"]["isSummary"].is_true() => {
                out.compaction(&content.prose())
            }
            "user" => prompt(&content.prose(), out),
            "assistant" => out.assistant(&content.prose().replace(PLACEHOLDER, "")),
            "tool" | "system" => {}
            _ if kind == "chat" => out.at(record["createdAt"].time()),
            _ if record["type"] == "turn_ended" => {}
            _ => return Reading::Unknown,
        }
        for part in content.list() {
            let id = part["toolCallId"].text();
            match part["type"].text() {
                "tool-call" => out.call(id, part["toolName"].text(), &part["args"]),
                "tool-result" => result(id, part, out),
                // A transcript never has results.
                "tool_use" => {
                    out.call("", part["name"].text(), &part["input"]);
                    out.result("", Outcome::Unknown, "");
                }
                _ => {}
            }
        }
        Reading::Known
    }
}

fn result(id: &str, part: &Value, out: &mut Transcript) {
    let text = part["result"].prose();
    match text.strip_prefix("Exit code:").and_then(markup::exit_code) {
        Some(exit) => out.result(id, exit, shapes::fenced(&text)),
        None if text.starts_with("Rejected") => out.result(id, Outcome::Refused, &text),
        None if out.is_command(id) => out.result(id, Outcome::Unknown, &text),
        None => out.result(
            id,
            Outcome::from_ok(!part["isError"].is_true() && !text.starts_with("Error")),
            &text,
        ),
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct CursorBubbles;

impl Normalizer for CursorBubbles {
    fn identify(kind: &str, record: &Value) -> Identity {
        identity(kind, record)
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["createdAt"].time().or(record["timestamp"].time()));
        let text = record["text"].some().unwrap_or(record["rawText"].text());
        match (kind, record["type"].as_i64()) {
            ("summary", _) => {
                let in_field = record.first_of(&["summary", "text"]).text();
                out.compaction(record.some().unwrap_or(in_field));
            }
            ("chat" | "workspace", _) => {}
            _ if record["capabilityType"] == REASONING_CAPABILITY
                || record["isThought"].is_true() => {}
            (_, Some(USER_BUBBLE)) => prompt(text, out),
            (_, Some(ASSISTANT_BUBBLE)) => out.assistant(&text.replace(PLACEHOLDER, "")),
            _ => return Reading::Unknown,
        }
        if record["toolFormerData"]["name"].is_string() {
            tool(record, out);
        }
        Reading::Known
    }
}

fn tool(bubble: &Value, out: &mut Transcript) {
    let call = &bubble["toolFormerData"];
    let arguments = if call["params"].decoded().is_object() {
        &call["params"]
    } else {
        &call["rawArgs"]
    };
    let mut work = tools::interpret(call["name"].text(), arguments);
    let result = call["result"].decoded();
    if let ([Body::Edit(edit)], Some(after)) = (&mut work[..], bubble["after"].as_str()) {
        edit.old = bubble["before"].owned();
        edit.new = Some(after.to_owned());
    }
    let is_command = matches!(work.first(), Some(Body::Command(_)));
    let outcome = match (call["status"].text(), result["exitCode"].exit()) {
        _ if result["rejected"].is_true() || call["userDecision"] == "rejected" => Outcome::Refused,
        ("running" | "loading", _) => Outcome::Pending,
        (_, Some(exit)) => exit,
        // A missing code may well mean 0, but nothing says so.
        ("completed", _) => Outcome::Ran,
        ("error", _) if !is_command => Outcome::Failed,
        _ => Outcome::Unknown,
    };
    let output = if is_command {
        &result["output"]
    } else {
        &call["result"]
    };
    out.work("", work);
    out.result("", outcome, output.text());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_in_a_prompt_is_read_in_its_own_zone() {
        for written in ["3:30 PM (UTC+5:30)", "6:30 AM (UTC-3:30)", "10:00 AM (UTC)"] {
            assert_eq!(
                time(&format!("Monday, Mar 2, 2026, {written}")),
                Time::parse("2026-03-02T10:00:00Z"),
                "{written}"
            );
        }
    }
}
