//! Hermes' chat messages, as rows of its database or in the copies that it keeps in files.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

const HOST_TEXT: &[&str] = &["[System: ", "[System note: ", "[IMPORTANT: "];
/// Opens a list of parts where the text would be.
const PARTS: &str = "\0json:";
const SUMMARY_STARTS: &[&str] = &["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:"];
const SUMMARY_END: &str = "--- END OF CONTEXT SUMMARY";
const PRIOR_START: &str = "[PRIOR CONTEXT";
const PRIOR_END: &str = "[END OF PRIOR CONTEXT";
const CLEARED: &str = "[Old tool output cleared to save context space]";
/// The exit code of a command that never ran.
const NOT_RUN: Outcome = Outcome::Exit(-1);

/// A message's text, apart from the summary that a compaction may have merged into it.
pub struct Content {
    pub own: String,
    pub summary: Option<String>,
}

impl Content {
    pub fn of(message: &Value) -> Self {
        let content = &message["content"];
        let parts = content
            .text()
            .strip_prefix(PARTS)
            .and_then(|parts| serde_json::from_str::<Value>(parts).ok());
        let text = parts.as_ref().unwrap_or(content).prose();
        let text = text.trim();
        let (before, rest) = split_prior(text).unwrap_or(("", text));
        if message["role"] == "tool" || !markup::starts_with_any(rest, SUMMARY_STARTS) {
            return Self {
                own: text.to_owned(),
                summary: None,
            };
        }
        let (summary, after) = rest.split_once(SUMMARY_END).unwrap_or((rest, ""));
        // The first line tells the model how to take the summary.
        let summary = summary
            .strip_prefix("[CONTEXT SUMMARY]:")
            .unwrap_or_else(|| shapes::after_first_line(summary));
        Self {
            own: [before, shapes::after_first_line(after)]
                .concat()
                .trim()
                .to_owned(),
            summary: Some(summary.to_owned()),
        }
    }
}

/// The message that a summary was merged into, if that comes first, and what follows it.
fn split_prior(text: &str) -> Option<(&str, &str)> {
    let (prior, rest) = text.strip_prefix(PRIOR_START)?.split_once(PRIOR_END)?;
    Some((
        shapes::after_first_line(prior),
        shapes::after_first_line(rest).trim_start(),
    ))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Hermes;

impl Normalizer for Hermes {
    fn identify(_: &str, record: &Value) -> Identity {
        // A branch or a continuation has a parent too, and is a session of its own.
        let delegated = record
            .get("delegated_by")
            .and_then(|by| record["parent_session_id"].owned().or(by.owned()));
        Identity {
            cwd: record["cwd"].owned(),
            parent: delegated,
            title: record["title"].owned(),
            started: record["started_at"]
                .time()
                .or(record["session_start"].time()),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        if matches!(kind, "session" | "header") {
            out.branch(record["git_branch"].text());
            out.at(Self::identify(kind, record).started);
            return Reading::Known;
        }
        let Content { own, summary } = Content::of(record);
        if let Some(summary) = summary {
            out.compaction(&summary);
        }
        if record["is_copy"].is_true() {
            return Reading::Known;
        }
        out.at(record["timestamp"].time());
        out.mark("message");
        match record["role"].text() {
            "user" if !markup::starts_with_any(&own, HOST_TEXT) => out.user(&own),
            "assistant" => {
                out.assistant(&own);
                blocks::function_calls(&record["tool_calls"], out);
            }
            "tool" => result(record["tool_call_id"].text(), &own, out),
            "user" | "system" | "session_meta" => {}
            _ => return Reading::Unknown,
        }
        if record["is_rewound"].is_true() {
            out.rewind_to("message");
        }
        Reading::Known
    }
}

fn result(id: &str, content: &str, out: &mut Transcript) {
    // Hints and plugins' text may follow the object.
    let Some(result) = shapes::leading_json(content).filter(Value::is_object) else {
        let output = if content == CLEARED { "" } else { content };
        return out.result(id, Outcome::Unknown, output);
    };
    let outcome = match result["exit_code"].exit() {
        Some(NOT_RUN) => Outcome::Refused,
        // It has only been started.
        Some(_) if result["pid"].is_number() => Outcome::Unknown,
        Some(exit) => exit,
        None if result["success"] == false || result["error"].some().is_some() => Outcome::Failed,
        None => Outcome::Ran,
    };
    let output = result["output"]
        .some()
        .or(result["error"].some())
        .or(result["output"].as_str());
    out.result(id, outcome, output.unwrap_or(content));
}
