//! Grok Build's session updates, and the messages in the database of grok-dev, another program.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Body, Edit, Identity, Outcome, Role};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks, markup, shapes};

const HOST_SPANS: &[&str] = &["fork-context", "resume-context"];
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "turn_completed", "subagent_spawned", "subagent_progress", "subagent_finished", "plan", "available_commands_update",
    "current_mode_update", "session_info_update", "usage_update", "config_option_update",
];
/// The id of the turn whose chunks are arriving.
const OPEN_TURN: &str = "open";

#[derive(Default, Serialize, Deserialize)]
pub struct Grok {
    /// Whose chunks `text` holds, and the number of their prompt if they give one.
    speaker: Option<(Role, Option<u64>)>,
    text: String,
    /// The number that the next prompt has unless it says otherwise.
    next_prompt: u64,
}

impl Normalizer for Grok {
    fn identify(kind: &str, record: &Value) -> Identity {
        if kind == "cwd" {
            return Identity {
                cwd: record.owned(),
                ..Identity::default()
            };
        }
        let is_subagent = record["session_kind"].text().starts_with("subagent");
        let parent = record["parent_session_id"]
            .some()
            .unwrap_or(Identity::UNKNOWN_PARENT);
        Identity {
            cwd: record["info"]["cwd"].owned(),
            parent: is_subagent.then(|| parent.to_owned()),
            title: record
                .first_of(&["generated_title", "session_summary"])
                .owned(),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let parameters = record.get("params").unwrap_or(record);
        let update = &parameters["update"];
        let kind = parameters["update"]["sessionUpdate"].text();
        out.at(parameters["_meta"]["agentTimestampMs"]
            .time()
            .or(record["timestamp"].time()));
        match kind {
            "user_message_chunk" => self.user(update, out),
            "agent_message_chunk" => {
                self.open((Role::Assistant, None), out);
                self.say(
                    Role::Assistant,
                    update["content"]["text"].text(),
                    update,
                    out,
                );
            }
            "agent_thought_chunk" => {}
            _ => {
                let reading = self.event(kind, update, out);
                if matches!(
                    kind,
                    "tool_call" | "turn_completed" | "rewind_marker" | "compaction_checkpoint"
                ) {
                    self.speaker = None;
                }
                return reading;
            }
        }
        Reading::Known
    }
}

impl Grok {
    /// True if this starts a new turn.
    fn open(&mut self, speaker: (Role, Option<u64>), out: &mut Transcript) -> bool {
        let is_new = self.speaker.replace(speaker) != Some(speaker);
        if is_new {
            self.text.clear();
            out.forget_turn(OPEN_TURN);
        }
        is_new
    }

    fn say(&mut self, role: Role, chunk: &str, update: &Value, out: &mut Transcript) {
        let is_hosts = update["_meta"]["hideFromScrollback"].is_true()
            || update["_meta"]["hostTurn"].is_true();
        if !is_hosts {
            self.text += chunk;
            out.turn(OPEN_TURN, role, &markup::without(&self.text, HOST_SPANS));
        }
    }

    fn user(&mut self, update: &Value, out: &mut Transcript) {
        let content = &update["content"];
        let stated = update["_meta"]["promptIndex"].as_u64();
        if self.open((Role::User, stated), out) && !update["_meta"]["hostTurn"].is_true() {
            let number = stated.unwrap_or(self.next_prompt);
            self.next_prompt = number.saturating_add(1);
            out.mark(&number.to_string());
        }
        let text = content["_meta"]["displayText"]
            .some()
            .unwrap_or(content["text"].text());
        let escape = &content["_meta"]["bash_command"];
        if escape.is_null() {
            self.say(Role::User, text, update, out);
        } else {
            let command = escape.some().unwrap_or(text.trim_start_matches('!'));
            out.ran(command, Outcome::Unknown, "");
        }
    }

    fn event(&mut self, kind: &str, update: &Value, out: &mut Transcript) -> Reading {
        let id = update["toolCallId"].text();
        match kind {
            "tool_call" => {
                let name = update["_meta"]["x.ai/tool"]["name"]
                    .some()
                    .unwrap_or(update["title"].text());
                out.call(id, name, &update["rawInput"]);
                finish(id, update, out);
            }
            "tool_call_update" => finish(id, update, out),
            "compaction_checkpoint" => out.compaction(""),
            "rewind_marker" => {
                self.next_prompt = update["target_prompt_index"]
                    .as_u64()
                    .unwrap_or(self.next_prompt);
                out.rewind_to(&self.next_prompt.to_string());
            }
            _ if BOOKKEEPING.contains(&kind) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

/// Earlier updates of a call carry its description, and an exit code that is always 0.
fn finish(id: &str, update: &Value, out: &mut Transcript) {
    let is_completed = update["status"] == "completed";
    if !is_completed && update["status"] != "failed" {
        return;
    }
    let edit = |diff: &Value| {
        let new = diff["newText"].as_str().map(str::to_owned);
        Edit::new(diff["path"].text(), diff["oldText"].owned(), new)
    };
    let edits: Vec<_> = blocks::of_type(&update["content"], "diff")
        .map(edit)
        .collect();
    if !edits.is_empty() && !out.answered(id) {
        out.edits(id, edits);
    }
    let outcome = match (out.called(id), update["rawOutput"]["exit_code"].exit()) {
        (Some(Body::Command(_)), Some(exit)) if is_completed => exit,
        // It went to the background.
        (Some(Body::Command(_)), _) if is_completed => Outcome::Unknown,
        _ => Outcome::from_ok(is_completed),
    };
    let texts = update["content"]
        .list()
        .iter()
        .map(|block| &block["content"]["text"]);
    out.result(id, outcome, &shapes::lines_of(texts));
}

#[derive(Default, Serialize, Deserialize)]
pub struct GrokDev;

impl Normalizer for GrokDev {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["cwd_last"].owned(),
            title: record["title"].owned(),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let content = &record["message"]["content"];
        out.at(record["created_at"].time());
        match record["message"]["role"].text() {
            "user" => out.user(&content.prose()),
            "assistant" => out.assistant(&content.prose()),
            "tool" | "system" => {}
            _ if record["summary"].is_string() => out.compaction(record["summary"].text()),
            _ if kind == "session" => {}
            _ => return Reading::Unknown,
        }
        for part in content.list() {
            let id = part["toolCallId"].text();
            let result = &part["output"]["value"];
            match part["type"].text() {
                "tool-call" => out.call(id, part["toolName"].text(), &part["input"]),
                "tool-result" => {
                    let outcome = result["success"]
                        .as_bool()
                        .map_or(Outcome::Unknown, Outcome::from_ok);
                    let output = shapes::lines_of([result, &result["output"], &result["error"]]);
                    out.result(id, outcome, &output);
                }
                _ => {}
            }
        }
        Reading::Known
    }
}
