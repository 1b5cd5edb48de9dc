//! The nodes of a Devin conversation, in order.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Identity, Outcome};
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript, blocks};

#[derive(Default, Serialize, Deserialize)]
pub struct Devin;

impl Normalizer for Devin {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["working_directory"].owned(),
            parent: record["parent_id"].owned(),
            title: record["title"].owned(),
            started: record["created_at"].time(),
            ..Identity::default()
        }
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let message = &record["chat_message"];
        let text = message["content"].prose();
        let metadata = &message["metadata"];
        let times = [
            &metadata["created_at"],
            &record["created_at"],
            &record["timestamp"],
        ];
        out.at(times.into_iter().find_map(Json::time));
        match (kind, message["role"].text()) {
            ("shell", _) => {
                let command = record["content"].text().trim_start_matches('!');
                out.ran(command, Outcome::Unknown, "");
            }
            (_, "user") if metadata["is_user_input"].is_true() => out.user(&text),
            (_, "assistant") if record["metadata"]["summarized_from"].is_number() => {
                out.compaction(&text)
            }
            (_, "assistant") => {
                out.assistant(&text);
                blocks::function_calls(&message["tool_calls"], out);
            }
            (_, "tool") => result(
                message["tool_call_id"].text(),
                &metadata["extensions"],
                &text,
                out,
            ),
            ("session", _) | (_, "user" | "system") => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn result(id: &str, extensions: &Value, text: &str, out: &mut Transcript) {
    let terminal = &extensions["chisel/terminal_output"];
    let has_failed = extensions["chisel/tool_result_meta"]["success"] == false
        || extensions.get("chisel/tool_failure").is_some();
    let otherwise = if out.is_command(id) && !has_failed {
        Outcome::Unknown
    } else {
        Outcome::from_ok(!has_failed)
    };
    out.result(
        id,
        terminal["exit"]["exit_code"].exit().unwrap_or(otherwise),
        terminal["text"].some().unwrap_or(text),
    );
}
