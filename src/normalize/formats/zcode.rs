//! ZCode: opencode's tables with Claude Code's tools, and the plain messages of its older stores.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::opencode::{Opencode, Voice};
use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, markup, shapes};

#[derive(Default, Serialize, Deserialize)]
pub struct Zcode(Opencode);

impl Normalizer for Zcode {
    fn identify(kind: &str, record: &Value) -> Identity {
        let mut identity = Opencode::identify(kind, record);
        if record["task_type"] == "fork" {
            identity.parent = None;
        }
        identity
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let reading = self.0.record(kind, record, out, judge);
        if kind != "message" {
            return reading;
        }
        let message = &record["data"];
        match (
            message["semantics"]["origin"].text(),
            message["semantics"]["kind"].text(),
        ) {
            (_, "compact_summary") => {
                out.compaction(message["summary"]["body"].text());
                self.0.voice = Voice::Host;
            }
            (_, "slash_command" | "timeline_event" | "rewind_notice" | "fork_notice") => {
                self.0.voice = Voice::Host
            }
            ("" | "real_user", _) | ("migration", "user_prompt") => {}
            _ if self.0.voice == Voice::Person => self.0.voice = Voice::Host,
            _ => {}
        }
        reading
    }
}

fn judge<'a>(state: &Value, text: &'a str) -> (Option<Outcome>, &'a str) {
    if let Some(exit) = text.strip_prefix("Exit code ").and_then(markup::exit_code) {
        return (Some(exit), shapes::after_first_line(text));
    }
    let has_ended =
        state["status"] == "completed" && !state["input"]["run_in_background"].is_true();
    (has_ended.then_some(Outcome::Passed), text)
}

/// Snapshots and flat lines, which hold only the turns.
#[derive(Default, Serialize, Deserialize)]
pub struct ZcodeMessages;

impl Normalizer for ZcodeMessages {
    fn identify(_: &str, record: &Value) -> Identity {
        let meta = &record["meta"];
        Identity {
            id: [&meta["acpSessionId"], &meta["taskId"], &record["sessionId"]]
                .into_iter()
                .find_map(Json::owned),
            cwd: meta["workspacePath"].owned(),
            title: meta["title"].owned(),
            started: meta["createdAt"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        out.at(record["timestamp"].time());
        match record["role"].text() {
            "user" => out.user(&markup::without(
                &record["content"].prose(),
                &["system-reminder"],
            )),
            "assistant" => out.assistant(&record["content"].prose()),
            "system" => {}
            _ if record["meta"].is_object() => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}
