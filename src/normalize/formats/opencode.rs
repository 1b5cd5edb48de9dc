//! opencode's messages and parts, in its three generations. MiMo, TeleAgent and Kilo Code store the same.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Author, Identity, Outcome, Role};
use crate::normalize::json::{self, Json};
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

const PLACEHOLDER_TITLES: &[&str] = &["New session - ", "Child session - "];
#[rustfmt::skip]
const SILENT_PARTS: &[&str] = &[
    "reasoning", "step-start", "step-finish", "patch", "file", "agent", "snapshot", "subtask", "retry", "compaction",
    "timeline",
];
const SILENT_MESSAGES: &[&str] = &["idle", "synthetic", "system", "skill"];
/// How a call that the person or a rule forbade ends.
const REFUSALS: &[&str] = &[
    "The user rejected permission",
    "The user has specified a rule",
    "Permission denied:",
];
const UNDONE: &str = "undone";

/// Gives a finished call's outcome, and the part of its text that is output.
pub(super) type Judge = for<'a> fn(&Value, &'a str) -> (Option<Outcome>, &'a str);

/// Whose the text parts of the current message are.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Voice {
    Person,
    Model,
    Summary,
    /// The host's. The message's calls still count: the person's own shell commands are among them.
    Host,
    /// Not this session's: a sub-agent's, or of an unknown role.
    #[default]
    Other,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Opencode {
    pub(super) voice: Voice,
    is_undone: bool,
    /// The text parts of the current prompt so far.
    typed: String,
}

impl Normalizer for Opencode {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind != "session" {
            // The oldest sessions name their directory only in replies.
            let message = &record["data"];
            let cwd = message["path"]["cwd"]
                .owned()
                .or_else(|| message["metadata"]["assistant"]["path"]["cwd"].owned());
            return Identity {
                cwd,
                ..Identity::default()
            };
        }
        Identity {
            cwd: record["directory"].owned(),
            parent: record["parent_id"].owned(),
            title: record["title"]
                .owned()
                .filter(|title| !markup::starts_with_any(title, PLACEHOLDER_TITLES)),
            started: record["time_created"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        self.record(kind, record, out, judge)
    }
}

impl Opencode {
    pub(super) fn record(
        &mut self,
        kind: &str,
        record: &Value,
        out: &mut Transcript,
        judge: Judge,
    ) -> Reading {
        if matches!(kind, "message" | "session_message") {
            self.is_undone = record["is_undone"].is_true();
            self.typed.clear();
            out.forget_turn("prompt");
            out.at(record["time_created"]
                .time()
                .or(record["data"]["time"]["created"].time()));
            out.mark(UNDONE);
        }
        let reading = match kind {
            "session" => Reading::Known,
            "message" => self.message(record, out),
            "part" => self.part(record, out, judge),
            "session_message" => self.whole_message(record["type"].text(), &record["data"], out),
            _ => Reading::Unknown,
        };
        if self.is_undone {
            out.rewind_to(UNDONE);
        }
        reading
    }

    fn message(&mut self, row: &Value, out: &mut Transcript) -> Reading {
        let message = &row["data"];
        self.voice = match message["role"].text() {
            _ if subagent(row).is_some() && !out.is_subagent() => Voice::Other,
            _ if message["synthetic"].is_true() => Voice::Host,
            "user" => Voice::Person,
            "assistant" if message["summary"].is_true() => Voice::Summary,
            "assistant" => Voice::Model,
            _ => {
                self.voice = Voice::Other;
                return Reading::Unknown;
            }
        };
        // The oldest messages hold their parts.
        self.parts(&message["parts"], out)
    }

    /// A message of 2.x.
    fn whole_message(&mut self, kind: &str, message: &Value, out: &mut Transcript) -> Reading {
        match kind {
            "user" => out.user(&unquoted(message["text"].text())),
            "assistant" => {
                self.voice = Voice::Model;
                return self.parts(&message["content"], out);
            }
            "compaction" => out.compaction(message["summary"].text()),
            "shell" => {
                let output = &message["output"];
                let outcome = message["exit"].exit().unwrap_or(Outcome::Unknown);
                let output = output.some().unwrap_or(output["output"].text());
                out.ran(message["command"].text(), outcome, output);
            }
            _ if SILENT_MESSAGES.contains(&kind) || kind.ends_with("-switched") => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }

    fn parts(&mut self, parts: &Value, out: &mut Transcript) -> Reading {
        let mut reading = Reading::Known;
        for part in parts.list() {
            reading = reading.and(self.part(part, out, judge));
        }
        reading
    }

    fn part(&mut self, part: &Value, out: &mut Transcript, judge: Judge) -> Reading {
        let text = part["text"].text();
        match (part["type"].text(), self.voice) {
            (_, Voice::Other) | ("text", Voice::Host) => {}
            ("text", _) if part["synthetic"].is_true() || part["ignored"].is_true() => {}
            ("text", Voice::Person) => {
                self.typed.extend([&*unquoted(text), "\n"]);
                out.turn("prompt", Role::User, &self.typed);
            }
            ("text", Voice::Model) => out.assistant(text),
            ("text", Voice::Summary) => out.compaction(text),
            ("tool", _) => tool(part, out, judge),
            (kind, _) if SILENT_PARTS.contains(&kind) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

/// MiMo's sub-agents write into their parent's session. Parts follow their message.
pub fn author(kind: &str, json: &str) -> Author {
    match kind {
        "part" => Author::Same,
        _ => json::parse_if_set(json, r#""agent_id""#)
            .as_ref()
            .and_then(subagent)
            .map_or(Author::Parent, Author::Subagent),
    }
}

fn subagent(message: &Value) -> Option<String> {
    message["agent_id"].owned_unless(&["main"])
}

/// `opencode run` puts quotes round an argument of several words, and escapes those within it.
fn unquoted(prompt: &str) -> Cow<'_, str> {
    let inside = prompt
        .trim()
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match inside {
        Some(inside) if inside.contains(' ') && !inside.replace("\\\"", "").contains('"') => {
            inside.replace("\\\"", "\"").into()
        }
        _ => prompt.into(),
    }
}

/// A part holds a call and its result, so the call needs no id.
fn tool(part: &Value, out: &mut Transcript, judge: Judge) {
    let state = &part["state"];
    out.call("", part.first_of(&["tool", "name"]).text(), &state["input"]);
    let error = state["error"]
        .some()
        .unwrap_or(state["error"]["message"].text());
    let text = [
        state["output"].prose(),
        state["content"].prose(),
        error.into(),
    ]
    .into_iter()
    .find(|text| !text.is_empty());
    let text = text.unwrap_or_default();
    let (stated, output) = judge(state, &text);
    let otherwise = match state["status"].text() {
        "completed" => Outcome::Ran,
        "error" | "failed" if markup::starts_with_any(error, REFUSALS) => Outcome::Refused,
        // A command that ran to its end has an exit code.
        "error" | "failed" if out.is_command("") => Outcome::Unknown,
        "error" | "failed" => Outcome::Failed,
        _ => return,
    };
    out.result("", stated.unwrap_or(otherwise), output);
}

fn judge<'a>(state: &Value, text: &'a str) -> (Option<Outcome>, &'a str) {
    // Plugins append to the text. The metadata's copy is clean, but may lack the start.
    let exit = state["metadata"]["exit"].exit();
    // Until a command has ended, an empty copy says nothing.
    let clean = state["metadata"]["output"]
        .as_str()
        .filter(|clean| !clean.is_empty() || exit.is_some());
    let clean = clean.map(|clean| clean.strip_prefix("...\n\n").unwrap_or(clean));
    let end = clean
        .and_then(|clean| Some(text.find(clean)? + clean.len()))
        .unwrap_or(text.len());
    (exit, shapes::without_exit_line(&text[..end]))
}
