//! Qwen Code's JSON lines: an envelope like Claude Code's around Gemini's parts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::gemini;
use super::pi::Tree;
use crate::model::Identity;
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript};

#[derive(Default, Serialize, Deserialize)]
pub struct Qwen {
    tree: Tree,
}

impl Normalizer for Qwen {
    fn identify(_: &str, record: &Value) -> Identity {
        Identity {
            cwd: record["cwd"].owned(),
            ..Identity::default()
        }
    }

    fn read(&mut self, _: &str, record: &Value, out: &mut Transcript) -> Reading {
        let parts = &record["message"]["parts"];
        let payload = &record["systemPayload"];
        out.at(record["timestamp"].time());
        out.branch(record["gitBranch"].text());
        out.directory(record["cwd"].text());
        if let Some(id) = record["uuid"].some() {
            let is_rewind = record["subtype"] == "rewind";
            let parent = is_rewind.then_some(record["parentUuid"].text());
            self.tree.step(id, parent, out);
        }
        match (record["type"].text(), record["subtype"].text()) {
            ("user", "notification" | "cron") => {}
            ("user", subtype) => {
                let is_persons = matches!(record["provenance"].text(), "" | "real_user");
                if is_persons || subtype == "mid_turn_user_message" {
                    out.user(&typed(&payload["displayText"], parts));
                }
            }
            ("assistant", _) => {
                out.assistant(&parts.prose());
                for call in parts_of(parts, "functionCall") {
                    gemini::call(call["id"].text(), call, out);
                }
            }
            ("tool_result", _) => {
                let state = &record["toolCallResult"];
                for answer in parts_of(parts, "functionResponse") {
                    let id = answer["id"].some().unwrap_or(state["callId"].text());
                    gemini::result(id, state, &answer["response"], out);
                }
            }
            ("system", "chat_compression") => {
                out.compaction(gemini::summary(
                    payload["compressedHistory"][0]["parts"][0]["text"].text(),
                ));
            }
            ("system", "custom_title") => out.title(payload["customTitle"].text()),
            ("system", _) => {}
            _ => return Reading::Unknown,
        }
        Reading::Known
    }
}

fn parts_of<'a>(parts: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    parts.list().iter().filter_map(move |part| part.get(kind))
}

/// Only the first text counts. Hooks add further parts, with no wrapper in older versions.
fn typed(shown: &Value, parts: &Value) -> String {
    let texts = [shown].into_iter().chain(parts_of(parts, "text"));
    let mut typed = texts.map(|text| gemini::typed(text.text()));
    typed.find(|text| !text.is_empty()).unwrap_or_default()
}
