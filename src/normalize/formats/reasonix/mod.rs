//! Reasonix. Every generation stores the same messages, each in an envelope of its own: events from
//! frames, a log of whole lists, a graph, bare lines, and the events of 0.x.

mod calls;
mod compaction;
mod identity;
mod prompt;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::calls::unwrap_capability;
pub use self::compaction::Compaction;
pub use self::identity::{desktop_imports, desktop_workspaces, imported_from};
pub use self::prompt::typed;
use crate::model::{Identity, Role, Time, digest};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup};

/// The kind of a record from `events.frames`.
pub const EVENT: &str = "event";
/// The kind of the first line of an `.events.jsonl`, which starts anew whenever the file is rewritten.
pub const OPENING: &str = "opening";
/// The kind of a [`Compaction`]. It may come before the messages that it covers.
pub const COMPACTION: &str = "compaction";

/// Families of events that only repeat the messages, or keep the host's state.
const BOOKKEEPING: &[&str] = &[
    "tool",
    "turn",
    "assistant",
    "session",
    "plan",
    "interaction",
    "goal",
    "todo",
    "step",
    "runtime",
];
const EARLY_BOOKKEEPING: &[&str] = &[
    "model",
    "tool",
    "session",
    "slash",
    "status",
    "error",
    "hook",
    "effect",
    "plan",
    "checkpoint",
    "policy",
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reasonix {
    /// The current list of messages, to tell what a new list adds.
    list: Vec<Listed>,
    /// The graph has several heads, so file order is no longer one conversation.
    has_forks: bool,
    /// How many messages came as bare lines, which are in no list.
    bare_lines: usize,
    /// Those whose place among the messages has not been reached.
    compactions: Vec<Compaction>,
    /// A hash of each summary that was met.
    summaries: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Listed {
    /// A hash of what all copies of the message share.
    hash: u64,
    is_prompt: bool,
}

impl Listed {
    fn of(message: &Value) -> Self {
        let typed = prompt::of(message);
        let summary = prompt::summary(message);
        let said = match message["role"].text() {
            "user" => typed.as_deref().or(summary).unwrap_or(""),
            "assistant" => message["content"].text(),
            _ => message["tool_call_id"].text(),
        };
        let parts = [
            message["role"].text(),
            said,
            message["tool_calls"][0]["id"].text(),
        ];
        Self {
            hash: digest(&parts.map(str::as_bytes)),
            is_prompt: typed.is_some(),
        }
    }
}

impl Normalizer for Reasonix {
    fn identify(kind: &str, record: &Value) -> Identity {
        identity::of(kind, record)
    }

    fn last_active(kind: &str, record: &Value) -> Option<Time> {
        match kind {
            "meta" => record["updated_at"].time(),
            _ => None,
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        if kind == OPENING {
            // The pipeline matches a rewritten file's items with the earlier ones.
            self.list.clear();
        }
        if kind == COMPACTION {
            let Ok(compaction) = Compaction::deserialize(record) else {
                return Reading::Unknown;
            };
            self.expect_compaction(compaction, out);
            Reading::Known
        } else if kind == EVENT {
            self.event(record, out)
        } else if record["schema_version"].is_number() {
            self.entry(record, out)
        } else if record["role"].is_string() {
            write(record, "", out);
            self.bare_lines += 1;
            self.place_compactions(out);
            Reading::Known
        } else {
            self.early_event(record, out)
        }
    }
}

impl Reasonix {
    fn event(&mut self, record: &Value, out: &mut Transcript) -> Reading {
        let kind = record["kind"].text();
        let payload = &record["payload"];
        let message = &payload["message"];
        let id = payload["message"]["id"].text();
        out.at(record["createdAt"].time());
        match kind {
            "message/upsert" if !out.first_time(id) => revise(message, id, out),
            "message/complete" | "message/upsert" => self.append(message, id, out),
            "history/replace" | "legacy/import" => {
                self.replace_from(0, payload["messages"].list(), out)
            }
            "model/context-replace" if payload["reason"] == "summary" => {
                let mut latest_first = payload["messages"].list().iter().rev();
                out.compaction(latest_first.find_map(prompt::summary).unwrap_or(""));
            }
            "session/title" => out.title(payload["title"].text()),
            "tool/call" | "tool/result" => {
                calls::by_the_person(payload, kind == "tool/result", out)
            }
            "model/context-replace" | "message/retract" => {}
            _ if kind
                .split_once('/')
                .is_some_and(|(prefix, _)| BOOKKEEPING.contains(&prefix)) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }

    /// A line of a versioned `.events.jsonl`.
    fn entry(&mut self, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["created_at"].time().or(record["at"].time()));
        let messages = record["messages"].list();
        match record["type"].text() {
            "replace" => self.replace_from(0, messages, out),
            "append" => {
                let index = record["message_index"]
                    .as_u64()
                    .and_then(|index| usize::try_from(index).ok());
                let overlap = index.map_or(0, |index| self.list.len().saturating_sub(index));
                self.replace_from(index.unwrap_or(usize::MAX), messages, out);
                // These are no copies, unlike a whole list's, whose results may have been cut down.
                for message in messages.iter().take(overlap) {
                    if message["role"] == "tool" {
                        calls::result(message, out);
                    }
                }
            }
            "message" => {
                let id = record["id"].text();
                if self.list.is_empty() {
                    out.mark("after ");
                }
                for message in record["msgs"].list() {
                    self.append(message, id, out);
                }
                out.mark(&format!("after {id}"));
            }
            "rewind" if !self.has_forks => out.return_to(&format!("after {}", record["to"].text())),
            "fork" => self.has_forks = true,
            "patch" => revise(&record["msgs"][0], record["target"].text(), out),
            "redact" => {
                for (id, messages) in record["targets"].fields() {
                    redact(&messages[0], id, out);
                }
            }
            "rewind" | "select" | "retire" => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }

    fn early_event(&mut self, record: &Value, out: &mut Transcript) -> Reading {
        let kind = record["type"].text();
        let message = match kind {
            "user.message" => json!({"role": "user", "content": record["text"]}),
            "model.final" => {
                json!({"role": "assistant", "content": record["content"], "tool_calls": record["toolCalls"]})
            }
            "tool.result" => {
                json!({"role": "tool", "tool_call_id": record["callId"], "content": record["output"]})
            }
            _ if EARLY_BOOKKEEPING.contains(&markup::before_any(kind, &["."])) => {
                return Reading::Known;
            }
            _ => return Reading::Unknown,
        };
        out.at(record["ts"].time());
        self.append(&message, "", out);
        Reading::Known
    }

    fn append(&mut self, message: &Value, id: &str, out: &mut Transcript) {
        self.list.push(Listed::of(message));
        // The host's own messages may reuse a prompt's id.
        if !out.first_time(id) && !prompt::is_by_host(message) {
            out.forget_turn(id);
        }
        write(message, id, out);
        self.place_compactions(out);
    }

    fn expect_compaction(&mut self, compaction: Compaction, out: &mut Transcript) {
        // Trimming tool output later moves the count and keeps the summary.
        let summary = digest(&[compaction.summary.as_bytes()]);
        if !self.summaries.contains(&summary) {
            self.summaries.push(summary);
            self.compactions.push(compaction);
            self.place_compactions(out);
        }
    }

    fn place_compactions(&mut self, out: &mut Transcript) {
        let messages = self.list.len() + self.bare_lines;
        let is_reached = |compaction: &mut Compaction| compaction.covered_count <= messages;
        for compaction in self.compactions.extract_if(.., is_reached) {
            out.compaction(&compaction.summary);
        }
    }

    /// Swaps the end of the list. Messages that it held are not said again, and a list that merely
    /// got shorter was rewound.
    fn replace_from(&mut self, index: usize, messages: &[Value], out: &mut Transcript) {
        let old = self.list.split_off(index.min(self.list.len()));
        let new: Vec<_> = messages.iter().map(Listed::of).collect();
        if !new.is_empty()
            && let Some(dropped) = old.strip_prefix(new.as_slice())
        {
            out.rewind_prompts(dropped.iter().filter(|listed| listed.is_prompt).count());
        }
        let mut held: HashMap<u64, usize> = HashMap::new();
        for listed in &old {
            *held.entry(listed.hash).or_default() += 1;
        }
        for (message, listed) in messages.iter().zip(new) {
            match held.get_mut(&listed.hash) {
                Some(left @ 1..) => {
                    *left -= 1;
                    self.list.push(listed);
                }
                _ => self.append(message, message["id"].text(), out),
            }
        }
    }
}

/// A new message. Its turn can be revised by `id`.
fn write(message: &Value, id: &str, out: &mut Transcript) {
    out.at(message["createdAt"].time());
    if let Some(summary) = prompt::summary(message) {
        return out.compaction(summary);
    }
    if prompt::approves_plan(message) {
        out.approve_latest_reply();
    }
    say(message, id, out);
    for call in message["tool_calls"].list() {
        calls::call(call, out);
    }
    // A sub-agent's results lie among the parent's.
    if message["role"] == "tool" && !out.answered(message["tool_call_id"].text()) {
        calls::result(message, out);
    }
}

fn revise(message: &Value, id: &str, out: &mut Transcript) {
    say(message, id, out);
    for call in message["tool_calls"].list() {
        if !out.answered(call["id"].text()) {
            calls::call(call, out);
        }
    }
    if message["role"] == "tool" {
        calls::result(message, out);
    }
}

/// A revision whose point is that the earlier words go, even if nothing takes their place.
fn redact(message: &Value, id: &str, out: &mut Transcript) {
    if out.said(id).is_some() {
        let role = if message["role"] == "user" {
            Role::User
        } else {
            Role::Assistant
        };
        out.turn(id, role, "[redacted]");
    }
    for call in message["tool_calls"].list() {
        calls::reword(call, out);
    }
    revise(message, id, out);
}

fn say(message: &Value, id: &str, out: &mut Transcript) {
    if let Some(typed) = prompt::of(message) {
        out.turn(id, Role::User, &typed);
    } else if message["role"] == "assistant" && !prompt::is_by_host(message) {
        out.turn(id, Role::Assistant, &message["content"].prose());
    }
}
