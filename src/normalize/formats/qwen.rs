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
        let (parts, payload) = (&record["message"]["parts"], &record["systemPayload"]);
        out.at(record["timestamp"].time());
        out.branch(record["gitBranch"].text());
        out.directory(record["cwd"].text());
        if let Some(id) = record["uuid"].some() {
            self.tree.step(
                id,
                (record["subtype"] == "rewind").then(|| record["parentUuid"].text()),
                out,
            );
        }
        match (record["type"].text(), record["subtype"].text()) {
            ("user", "notification" | "cron") => {}
            ("user", subtype) => {
                if subtype == "mid_turn_user_message"
                    || matches!(record["provenance"].text(), "" | "real_user")
                {
                    // Hooks add further parts, with no wrapper in older versions.
                    let texts = [&payload["displayText"]]
                        .into_iter()
                        .chain(parts.list().iter().map(|part| &part["text"]));
                    let typed = texts
                        .map(|text| gemini::typed(text.text()))
                        .find(|text| !text.is_empty());
                    out.user(&typed.unwrap_or_default());
                }
            }
            ("assistant", _) => {
                out.assistant(&parts.prose());
                for call in parts
                    .list()
                    .iter()
                    .filter_map(|part| part.get("functionCall"))
                {
                    gemini::call(call["id"].text(), call, out);
                }
            }
            ("tool_result", _) => {
                let state = &record["toolCallResult"];
                for answer in parts
                    .list()
                    .iter()
                    .filter_map(|part| part.get("functionResponse"))
                {
                    gemini::result(
                        answer["id"].some().unwrap_or(state["callId"].text()),
                        state,
                        &answer["response"],
                        out,
                    );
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
