//! TRAE's rollouts, which are Codex's with a few more kinds of record.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Codex;
use crate::model::Identity;
use crate::normalize::json::Json;
use crate::normalize::{Normalizer, Reading, Transcript};

/// TRAE also writes items in batches, and may have a reply in no event.
#[derive(Default, Serialize, Deserialize)]
pub struct Trae(Codex);

impl Normalizer for Trae {
    fn identify(kind: &str, record: &Value) -> Identity {
        Codex::identify(kind, record)
    }

    fn read(&mut self, kind: &str, record: &Value, out: &mut Transcript) -> Reading {
        let payload = &record["payload"];
        let items = match (record["type"].text(), payload["operation"].text()) {
            ("response_item", _) => std::slice::from_ref(payload),
            ("history_mutation", "append") => payload["items"].list(),
            ("history_mutation", "replace") => &[],
            _ => return self.0.read(kind, record, out),
        };
        if self.0.is_inherited(record) {
            return Reading::Known;
        }
        out.at(record["timestamp"].time());
        if payload["compaction_response_id"].is_string() {
            out.compaction("");
        }
        let mut reading = Reading::Known;
        for item in items {
            if item["type"] == "message" && item["role"] == "assistant" {
                self.0.reply(&item["content"].prose(), out);
            } else {
                reading = reading.and(self.0.response(item, out));
            }
        }
        reading
    }
}
