//! pi's tree of entries, which several other agents share and extend with tools of their own.

mod calls;
mod edits;
mod tree;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::tree::Tree;
use crate::model::{Identity, Outcome, SessionId};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup};

#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "model_change", "thinking_level_change", "service_tier_change", "mode_change", "label", "usage", "custom",
    "custom_message", "context_edit", "branch_summary", "session_init", "child_usage_attributed", "session_state",
    "agent_status", "git_state",
];
/// What `/skill:name` and `@file` put in front of a prompt.
const ATTACHMENTS: &[&str] = &["skill", "file"];

#[derive(Default, Serialize, Deserialize)]
pub struct Pi {
    tree: Tree,
    /// The line that is overwritten with the current title outranks all entries.
    has_title_line: bool,
}

impl Normalizer for Pi {
    fn identify(_: &str, record: &Value) -> Identity {
        if record["type"] != "session" {
            return Identity::default();
        }
        let is_subagent = record["rlmDepth"].as_u64().is_some_and(|depth| depth > 0);
        Identity {
            id: record["id"].owned(),
            cwd: record["cwd"].owned(),
            parent: if is_subagent {
                id_in_path(record["parentSession"].text())
            } else {
                None
            },
            title: record["title"].owned(),
            started: record["timestamp"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        self.tree.enter(record, out);
        match record["type"].text() {
            "message" => return message(&record["message"], out),
            "compaction" => out.compaction(record["summary"].text()),
            "title" => {
                self.has_title_line = record["title"].some().is_some();
                out.title(record["title"].text());
            }
            "title_change" if !self.has_title_line => out.title(record["title"].text()),
            "session_info" => out.title(record["name"].text()),
            "session" | "title_change" => {}
            kind if BOOKKEEPING.contains(&kind) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

/// The session id in the name of a file `[<time>_]<id>.jsonl`.
pub fn id_in_path(path: &str) -> Option<String> {
    let stem = path.rsplit(['/', '\\']).next()?.strip_suffix(".jsonl")?;
    Some(stem.split_once("Z_").map_or(stem, |(_, id)| id).to_owned())
}

/// One message object, whatever holds it.
pub fn message(message: &Value, out: &mut Transcript) -> Reading {
    out.at(message["timestamp"].time());
    let content = &message["content"];
    match message["role"].text() {
        "user" if !matches!(message["attribution"].text(), "" | "user") => {}
        "user" => out.user(markup::after_leading(&content.prose(), ATTACHMENTS)),
        "assistant" => {
            out.assistant(&blocks::joined(content));
            for call in blocks::of_type(content, "toolCall") {
                calls::call(call, out);
            }
        }
        "toolResult" => calls::result(message, out),
        "bashExecution" => {
            let outcome = match message["exitCode"].exit() {
                Some(exit) if !message["cancelled"].is_true() => exit,
                _ => Outcome::Unknown,
            };
            out.ran(message["command"].text(), outcome, message["output"].text());
        }
        "compactionSummary" => out.compaction(message["summary"].text()),
        "system" | "developer" | "custom" | "hookMessage" | "branchSummary" | "fileMention" => {}
        _ => return Reading::Unknown,
    }
    Reading::Known
}

/// Senpi's first run takes over pi's sessions, ids and all.
#[derive(Default, Serialize, Deserialize)]
pub struct Senpi(Pi);

impl Normalizer for Senpi {
    fn identify(kind: &str, record: &Value) -> Identity {
        let identity = Pi::identify(kind, record);
        Identity {
            supersedes: identity.id.as_deref().map(|id| SessionId::new("pi", id)),
            ..identity
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        self.0.read(kind, record, out)
    }
}

/// Kimchi's planner sends prompts of its own as the person's.
#[derive(Default, Serialize, Deserialize)]
pub struct Kimchi(Pi);

impl Normalizer for Kimchi {
    fn identify(kind: &str, record: &Value) -> Identity {
        Pi::identify(kind, record)
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let text = record["message"]["content"].prose();
        let after_step = text
            .strip_prefix("Retry step ")
            .and_then(|rest| rest.split_once(' '));
        let is_retry =
            after_step.is_some_and(|(_, rest)| rest.starts_with("with this revised approach:"));
        if is_retry && record["message"]["role"] == "user" {
            self.0.tree.enter(record, out);
            return Reading::Known;
        }
        self.0.read(kind, record, out)
    }
}
