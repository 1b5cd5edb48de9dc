//! Task folders: Anthropic messages whose calls are `tool_use` blocks or tags in the text, and
//! whose user messages are the host's but for a few elements.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::xml::{self, Piece};
use crate::model::{Body, Identity, Outcome, Time};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

const TYPED: &[&str] = &["<task>", "<user_message>", "<feedback>", "<answer>"];
/// How the line before the person's words starts, where they do not open the text.
const INTRODUCTIONS: &[&str] = &[
    "The user ",
    "New instructions",
    "New message",
    "You seem to be",
    "Command is still running",
];
const NOT_A_RESULT: &[&str] = &[
    "<environment_details>",
    "# task_progress",
    "[TASK RESUMPTION]",
    "New instructions",
];
const LISTING_HEADINGS: &[&str] = &[
    "# Current Workspace Directory (",
    "# Current Working Directory (",
];
const EDIT_FAILED: &[&str] = &[
    "<error_details>",
    "Unable to apply",
    "No sufficiently similar match",
    "No changes needed",
];
const EDIT_SAVED: &[&str] = &[
    "successfully",
    "Successfully",
    "\"operation\"",
    "<operation>",
];
const SUMMARY_OPENING: &str = "This session is being continued from";
/// Tools through which the model speaks, each with the argument that it says.
const SPEECH: &[(&str, &str)] = &[
    ("attempt_completion", "result"),
    ("ask_followup_question", "question"),
    ("plan_mode_respond", "response"),
    ("plan_mode_response", "response"),
    ("act_mode_respond", "response"),
];

/// Reads `api_conversation_history.json`, with any sidecar that holds the task's history item.
#[derive(Default, Serialize, Deserialize)]
pub struct Tasks {
    /// The turns come from `display` records, since the messages can lack the final answers.
    has_display: bool,
    /// The calls of the latest reply that have no result yet.
    waiting: Vec<Waiting>,
    tagged_calls: u32,
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    id: String,
    tool: String,
    path: String,
}

impl Normalizer for Tasks {
    fn identify(_: &str, record: &Value) -> Identity {
        let recorded = record
            .first_of(&["workspace", "cwdOnTaskInitialization"])
            .owned();
        Identity {
            cwd: recorded.or_else(|| blocks::texts(&record["content"]).find_map(listed_directory)),
            title: record["task"].owned(),
            parent: record["parentTaskId"].owned(),
            ..Identity::default()
        }
    }

    fn last_active(kind: &str, record: &Value) -> Option<Time> {
        match kind {
            "item" => record["ts"].time(),
            _ => None,
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["ts"].time());
        match record["role"].text() {
            _ if kind == "display" => self.display(record, out),
            _ if record["isSummary"].is_true() => {
                out.compaction(blocks::texts(&record["content"]).next().unwrap_or(""))
            }
            _ if record["isTruncationMarker"].is_true() || record["type"] == "reasoning" => {}
            "assistant" => self.reply(&record["content"], out),
            "user" => self.request(&record["content"], out),
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

/// The directory whose files the host lists in a user message.
fn listed_directory(text: &str) -> Option<String> {
    let details = markup::inside(text, "environment_details")?;
    let (_, rest) = LISTING_HEADINGS
        .iter()
        .find_map(|heading| details.split_once(heading))?;
    let (directory, _) = rest.lines().next()?.split_once(") Files")?;
    Some(directory.to_owned())
}

impl Tasks {
    fn display(&mut self, record: &Value, out: &mut Transcript) {
        self.has_display = true;
        let text = record["text"].text();
        match record["say"].text() {
            "task" | "user_feedback" => out.user(text),
            "text" | "completion_result" => out.assistant(text),
            _ => {
                let asked = record["text"].decoded();
                let said = asked.first_of(&["question", "response"]).some();
                out.assistant(said.unwrap_or(asked.text()));
            }
        }
    }

    fn reply(&mut self, content: &Value, out: &mut Transcript) {
        self.waiting.clear();
        for text in blocks::texts(content) {
            for piece in xml::pieces(&markup::without(text, &["thinking", "think"])) {
                match piece {
                    Piece::Prose(prose) => self.say(prose, out),
                    Piece::Call(tool, arguments) => {
                        self.tagged_calls += 1;
                        self.call(
                            format!("tagged {}", self.tagged_calls),
                            tool,
                            &arguments,
                            out,
                        );
                    }
                }
            }
        }
        for block in blocks::of_type(content, "tool_use") {
            self.call(
                block["id"].text().to_owned(),
                block["name"].text(),
                &block["input"],
                out,
            );
        }
    }

    fn say(&self, text: &str, out: &mut Transcript) {
        if !self.has_display {
            out.assistant(text);
        }
    }

    fn call(&mut self, id: String, tool: &str, arguments: &Value, out: &mut Transcript) {
        if let Some((_, said)) = SPEECH.iter().find(|(name, _)| *name == tool) {
            self.say(arguments[said].text(), out);
        } else if let Some(server) = arguments["server_name"].some() {
            out.call(
                &id,
                &format!("mcp__{server}__{}", arguments["tool_name"].text()),
                &arguments["arguments"],
            );
        } else if !matches!(
            tool,
            "summarize_task" | "condense" | "codebase_search" | "fetch_instructions"
        ) {
            out.call(&id, tool, arguments);
        }
        self.waiting.push(Waiting {
            id,
            tool: tool.to_owned(),
            path: arguments["path"].text().to_owned(),
        });
    }

    fn request(&mut self, content: &Value, out: &mut Transcript) {
        for block in blocks::of_type(content, "tool_result") {
            let id = block["tool_use_id"].text();
            let text = block["content"].prose();
            let call = self.take_waiting(|call| call.id == id);
            self.result(call, heading(&text).map_or(&text, |(_, body)| body), out);
        }
        let mut texts = blocks::texts(content).peekable();
        while let Some(text) = texts.next() {
            if let Some((title, body)) = heading(text) {
                let mut body = Cow::Borrowed(body);
                let goes_on = |next: &&str| {
                    heading(next).is_none() && !markup::starts_with_any(next, NOT_A_RESULT)
                };
                if body.is_empty() {
                    body = std::iter::from_fn(|| texts.next_if(goes_on))
                        .collect::<Vec<_>>()
                        .join("\n")
                        .into();
                }
                let call = self.take_waiting(|call| {
                    title.starts_with(&call.tool) && title.contains(&call.path)
                });
                self.result(call, &body, out);
            } else if text.trim_start().starts_with(SUMMARY_OPENING) {
                out.compaction(text);
            } else if !text.trim_start().starts_with("<environment_details>") {
                self.hear(typed(text, true), out);
            }
        }
    }

    fn take_waiting(&mut self, is_answered: impl Fn(&Waiting) -> bool) -> Option<Waiting> {
        let at = self.waiting.iter().position(is_answered)?;
        Some(self.waiting.remove(at))
    }

    fn result(&self, call: Option<Waiting>, text: &str, out: &mut Transcript) {
        let status = shapes::leading_json(text).unwrap_or_default();
        if let Some(call) = &call {
            let (outcome, output) = match out.called(&call.id) {
                _ if status["status"] == "denied" || text.starts_with("The user denied") => {
                    (Outcome::Refused, "")
                }
                Some(Body::Command(_)) => judge_command(text),
                _ if status["status"] == "error"
                    || text.starts_with("The tool execution failed") =>
                {
                    (Outcome::Failed, text)
                }
                Some(Body::Edit(_)) => (judge_edit(text), ""),
                _ => (Outcome::Ran, text),
            };
            out.result(&call.id, outcome, output);
        }
        let is_reply = call.is_none_or(|call| SPEECH.iter().any(|(tool, _)| *tool == call.tool));
        let feedback = match status["status"].text() {
            "approved" | "denied" => status["feedback"].some(),
            _ => None,
        };
        self.hear(feedback.or_else(|| typed(text, is_reply)), out);
    }

    fn hear(&self, typed: Option<&str>, out: &mut Transcript) {
        if let Some(typed) = typed
            && !self.has_display
        {
            out.user(typed);
        }
    }
}

/// Splits `[tool for 'subject'] Result:` from what follows it.
fn heading(text: &str) -> Option<(&str, &str)> {
    let (title, body) = text.strip_prefix('[')?.split_once("] Result:")?;
    if !title.starts_with(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    Some((title, body.trim_start()))
}

/// The person's words. A file or an output that merely holds one of the tags does not count.
fn typed(text: &str, may_open: bool) -> Option<&str> {
    let openings = TYPED.iter().flat_map(|tag| text.match_indices(tag));
    let is_introduced = |(at, _): &(usize, &str)| match text[..*at].trim_end().lines().next_back() {
        Some(line) => markup::starts_with_any(line, INTRODUCTIONS),
        None => may_open,
    };
    let (at, tag) = openings.filter(is_introduced).min()?;
    markup::inside(&text[at..], tag.trim_matches(['<', '>']))
}

fn judge_command(text: &str) -> (Outcome, &str) {
    let (status, output) = text.split_once("Output:").unwrap_or((text, ""));
    if status.contains("Command is still running") {
        return (Outcome::Unknown, text);
    }
    if status.contains("Process terminated by signal") {
        return (Outcome::Failed, output);
    }
    let code_after = |label| markup::exit_code(status.split_once(label)?.1);
    match code_after("Exit code:").or_else(|| code_after("exit code")) {
        Some(exit) => (exit, output),
        None if output.is_empty() => (Outcome::Unknown, text),
        None => (Outcome::Unknown, output),
    }
}

/// The first sign decides. What follows the report is the file itself, which may say anything.
fn judge_edit(text: &str) -> Outcome {
    let report = markup::before_any(text, &["<final_file_content"]);
    let saved_at = markup::before_any(report, EDIT_SAVED).len();
    let failed_at = markup::before_any(report, EDIT_FAILED).len();
    if saved_at == failed_at {
        Outcome::Unknown
    } else {
        Outcome::from_ok(saved_at < failed_at)
    }
}
